// A precedence-climbing parser.
#include "expr/syntax.h"

#include "base/names.h"
#include "expr/letter.h"
#include "expr/token.h"
#include "expr/unit.h"

#include <string.h>

enum { DEEPEST = 200, HIGHEST = 5000, FREE_REPEATS = 1000, REPEATS_PER_NODE = 4, LONGEST_QUOTE = 60 };

typedef enum precedence { NONE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER } precedence;

static const precedence infix_precedence[SINEW_OP_FIRST_FUNCTION] = {
    [SINEW_OP_OR] = OR,
    [SINEW_OP_AND] = AND,
    [SINEW_OP_LESS] = COMPARISON,
    [SINEW_OP_LESS_EQUAL] = COMPARISON,
    [SINEW_OP_GREATER] = COMPARISON,
    [SINEW_OP_GREATER_EQUAL] = COMPARISON,
    [SINEW_OP_EQUAL] = COMPARISON,
    [SINEW_OP_NOT_EQUAL] = COMPARISON,
    [SINEW_OP_ADD] = SUM,
    [SINEW_OP_SUBTRACT] = SUM,
    [SINEW_OP_MULTIPLY] = PRODUCT,
    [SINEW_OP_DIVIDE] = PRODUCT,
    [SINEW_OP_MODULO] = PRODUCT,
    [SINEW_OP_POWER] = POWER,
};

typedef struct call_count {
    sinew_name name;
    uint32_t count;
} call_count;

typedef struct parser {
    sinew_arena *arena;
    sinew_scanner scanner;
    sinew_name *calls;
    int depth;
    size_t nodes, repeats; // made, and visited again because a chain of comparisons shares them
} parser;

typedef const sinew_syntax *tree;

static tree parse_expression(parser *self, precedence lowest);

// ---- Errors ----

// The arguments of "%.*s" for a token's text.
#define SPELLING(scanner, token)                                                                                       \
    (int)((token).length < LONGEST_QUOTE ? (token).length : LONGEST_QUOTE), (scanner)->value->text + (token).offset

_Noreturn static void refuse_missing_value(const sinew_scanner *scanner) {
    sinew_token token = scanner->token, previous = scanner->previous;
    if (token.kind == SINEW_TOKEN_END && previous.length == 0)
        sinew_refuse_text(scanner, 0, "the value is empty; give a number or an expression");
    if (token.kind == SINEW_TOKEN_END)
        sinew_refuse_text(scanner, previous.offset, "expected a value after '%.*s'%s", SPELLING(scanner, previous),
                          previous.opcode == SINEW_OP_MODULO ? ", which is the remainder; write 5% as 0.05" : "");
    if (token.opcode == SINEW_OP_NOT) sinew_refuse_text(scanner, token.offset, "'not' needs brackets here: (not ...)");
    if (token.opcode == SINEW_OP_GREATER && previous.opcode == SINEW_OP_LESS)
        sinew_refuse_text(scanner, previous.offset, "write '!=' for unequal");
    sinew_refuse_text(scanner, token.offset, "expected a value before '%.*s'%s", SPELLING(scanner, token),
                      token.kind == '.' ? "; infinity is written inf" : "");
}

_Noreturn static void refuse_comma(const sinew_scanner *scanner) {
    size_t offset = scanner->token.offset;
    if (scanner->previous.kind == SINEW_TOKEN_NUMBER && sinew_is_digit(scanner->value->text[offset + 1]))
        sinew_refuse_text(scanner, offset, "a number cannot hold a comma: write 1.5 for a decimal, 2000 for thousands");
    sinew_refuse_text(scanner, offset, "unexpected comma; a vector is written [a, b], and an element a[i]");
}

// A whole value has been read, and what follows neither continues nor ends it.
_Noreturn static void refuse_leftover(const sinew_scanner *scanner) {
    sinew_token token = scanner->token, previous = scanner->previous;
    if (token.kind == ',') refuse_comma(scanner);
    if (token.kind == ')' || token.kind == ']')
        sinew_refuse_text(scanner, token.offset, "this '%c' closes no bracket", token.kind);
    if (token.kind == ':')
        sinew_refuse_text(scanner, token.offset, "unexpected ':'; a selection is written a[first:end], with no step");
    if (sinew_is_word(scanner, token, "in"))
        sinew_refuse_text(scanner, token.offset, "'in' and a unit may stand only at the end of the whole value");
    if (previous.kind == SINEW_TOKEN_NUMBER && token.kind == SINEW_TOKEN_NAME && !previous.has_unit)
        sinew_refuse_text(scanner, token.offset,
                          "unexpected '%.*s' after a number; put a space before a unit, or multiply with '*'",
                          SPELLING(scanner, token));
    if (previous.has_unit && token.kind == SINEW_TOKEN_NAME)
        sinew_refuse_text(scanner, token.offset, "unexpected '%.*s'; a unit holds no spaces, as in 5 N*m or 2 N*s/m",
                          SPELLING(scanner, token));
    if (previous.kind == SINEW_TOKEN_NUMBER && !previous.has_unit && token.kind == SINEW_TOKEN_NUMBER &&
        strncmp(scanner->value->text + token.offset, "1/", 2) == 0)
        sinew_refuse_text(scanner, token.offset, "a unit starts with a name; write 1/s as s^-1");
    if (sinew_is_word(scanner, previous, "if") || sinew_is_word(scanner, token, "if"))
        sinew_refuse_text(scanner, token.offset, "a choice is written if(condition, a, b)");
    const char *hint = previous.kind == SINEW_TOKEN_NUMBER && token.kind == SINEW_TOKEN_NUMBER
                           ? "; a list is written [1, 2], and a matrix [[1, 2], [3, 4]]"
                       : previous.kind == SINEW_TOKEN_NAME && token.kind == '('
                           ? "; an index is written s[0], and a function has no prefix, as in sin(x)"
                           : "";
    sinew_refuse_text(scanner, token.offset, "expected an operator, such as '*', between '%.*s' and '%.*s'%s",
                      SPELLING(scanner, previous), SPELLING(scanner, token), hint);
}

// ---- Tokens and nodes ----

static sinew_token take(parser *self) {
    sinew_scan(&self->scanner);
    return self->scanner.previous;
}

static bool next_is(const parser *self, int kind) {
    return self->scanner.token.kind == kind;
}

static bool accept(parser *self, int kind) {
    if (!next_is(self, kind)) return false;
    take(self);
    return true;
}

static int closer_of(sinew_token opener) {
    return opener.kind == '(' ? ')' : ']';
}

static void close_bracket(parser *self, sinew_token opener) {
    const sinew_scanner *scanner = &self->scanner;
    if (accept(self, closer_of(opener))) return;
    if (next_is(self, SINEW_TOKEN_END))
        sinew_refuse_text(scanner, opener.offset, "this '%c' is never closed: a '%c' is missing", opener.kind,
                          closer_of(opener));
    if (next_is(self, ')') || next_is(self, ']'))
        sinew_refuse_text(scanner, scanner->token.offset, "expected '%c' to close '%c', not '%c'", closer_of(opener),
                          opener.kind, scanner->token.kind);
    refuse_leftover(scanner);
}

static const char *text_of(parser *self, sinew_token token) {
    return sinew_copy_text(self->arena, self->scanner.value->text + token.offset, token.length);
}

static sinew_syntax *new_node(parser *self, sinew_syntax_kind kind, size_t offset, const tree *items, size_t count) {
    sinew_syntax *node = SINEW_NEW(self->arena, sinew_syntax, 1);
    node->kind = kind;
    node->value = self->scanner.value;
    node->offset = offset;
    node->count = (uint32_t)count;
    self->nodes++;
    if (count > 0) node->items = SINEW_NEW(self->arena, tree, count);
    for (size_t k = 0; k < count; k++) {
        node->items[k] = items[k];
        if (!items[k]) continue;
        node->weight += items[k]->weight + 1;
        if (items[k]->height >= node->height) node->height = items[k]->height + 1;
    }
    if (node->height > HIGHEST)
        sinew_refuse_text(&self->scanner, offset, "this expression is too long: over %d operations in a row", HIGHEST);
    return node;
}

static tree new_operation(parser *self, sinew_opcode opcode, size_t offset, tree left, tree right) {
    sinew_syntax *node = new_node(self, SINEW_SYNTAX_OPERATION, offset, (tree[]){left, right}, right ? 2 : 1);
    node->opcode = opcode;
    return node;
}

static void descend(parser *self, size_t offset) {
    if (++self->depth > DEEPEST) sinew_refuse_text(&self->scanner, offset, "this value nests over %d deep", DEEPEST);
}

// ---- The grammar ----

static sinew_syntax *parse_items(parser *self, sinew_syntax_kind kind, size_t offset, sinew_token opener) {
    SINEW_LIST_OF(tree) items = {0};
    while (!next_is(self, closer_of(opener)) && !next_is(self, SINEW_TOKEN_END)) {
        tree item = parse_expression(self, OR);
        SINEW_APPEND(self->arena, items, item);
        if (!accept(self, ',')) break;
    }
    close_bracket(self, opener);
    return new_node(self, kind, offset, items.items, items.count);
}

static tree parse_name_or_call(parser *self) {
    sinew_token token = take(self);
    const char *name = text_of(self, token);
    if (!next_is(self, '(')) {
        sinew_syntax *node = new_node(self, SINEW_SYNTAX_NAME, token.offset, NULL, 0);
        node->name = name;
        return node;
    }
    call_count *calls = sinew_names_make(self->arena, &self->calls, name, sizeof *calls);
    uint32_t ordinal = calls->count++;
    sinew_syntax *call = parse_items(self, SINEW_SYNTAX_CALL, token.offset, take(self));
    call->name = name;
    call->ordinal = ordinal;
    return call;
}

// The unit that starts at `start`, which joins the token at hand.
static void add_unit(parser *self, sinew_syntax *node, const char *start) {
    sinew_scanner *scanner = &self->scanner;
    const sinew_unit_reading reading = sinew_scan_unit(start, false);
    const size_t end = (size_t)(reading.end - scanner->value->text);
    char advice[SINEW_UNIT_ADVICE_SIZE];
    if (reading.unknown) {
        const int length = (int)(reading.unknown < LONGEST_QUOTE ? reading.unknown : LONGEST_QUOTE);
        const bool product = node->kind == SINEW_SYNTAX_NUMBER && reading.end == start;
        sinew_refuse_text(scanner, end, "unknown unit '%.*s'%s", length, reading.end,
                          *sinew_advise_unit(advice, reading.end, reading.unknown) ? advice
                          : product ? "; to multiply by a name, write '*' before it"
                          : reading.end == start
                              ? ""
                              : "; a unit runs on to the next space, so end it with one, as in 2 kg * g");
    }
    if (reading.trouble) sinew_refuse_text(scanner, end, "%s", reading.trouble);
    node->unit = sinew_duplicate(self->arena, &reading.conversion, 1, sizeof reading.conversion);
    node->unit_text = sinew_copy_text(self->arena, start, (size_t)(reading.end - start));
    scanner->token.length = end - scanner->token.offset;
    scanner->token.has_unit = true;
}

// The name that follows after a space, unless it is an operator; else NULL.
static const char *name_after(const char *text) {
    const char *name = text + strspn(text, " \t\r\n");
    const size_t length = sinew_unit_name_length(name);
    const bool joins = (length == 2 && memcmp(name, "or", 2) == 0) || (length == 3 && memcmp(name, "and", 3) == 0);
    return name > text && length > 0 && !joins ? name : NULL;
}

static bool is_in(const char *name) {
    return name && sinew_word_length(name) == 2 && memcmp(name, "in", 2) == 0;
}

// In "2 in mm" the word converts, and in "2 in in mm" the first one is inches.
static const char *unit_after(const char *text) {
    const char *name = name_after(text), *next = is_in(name) ? name_after(name + 2) : NULL;
    return next && !(is_in(next) && name_after(next + 2)) ? NULL : name;
}

static const char *after_token(const parser *self) {
    return self->scanner.value->text + self->scanner.token.offset + self->scanner.token.length;
}

// A minus before a temperature is part of it, since the scale does not start at zero.
static tree parse_number(parser *self, bool negative) {
    const sinew_token token = self->scanner.token;
    sinew_syntax *node = new_node(self, SINEW_SYNTAX_NUMBER, token.offset, NULL, 0);
    const char *unit = unit_after(after_token(self));
    if (unit) add_unit(self, node, unit);
    node->number = unit ? sinew_to_si(node->unit, negative ? -token.number : token.number) : token.number;
    if (isinf(node->number))
        sinew_refuse_text(&self->scanner, token.offset, "this number is out of range: the largest is 1.7e308");
    take(self);
    return node;
}

static bool next_is_temperature(const parser *self) {
    const char *unit = next_is(self, SINEW_TOKEN_NUMBER) ? unit_after(after_token(self)) : NULL;
    return unit && sinew_scan_unit(unit, false).conversion.offset != 0;
}

static tree parse_atom(parser *self) {
    sinew_token token = self->scanner.token;
    if (next_is(self, SINEW_TOKEN_NAME)) return parse_name_or_call(self);
    if (accept(self, '[')) return parse_items(self, SINEW_SYNTAX_LIST, token.offset, token);
    if (accept(self, '(')) {
        tree inside = parse_expression(self, OR);
        close_bracket(self, token);
        return inside;
    }
    if (!next_is(self, SINEW_TOKEN_NUMBER)) refuse_missing_value(&self->scanner);
    return parse_number(self, false);
}

static tree parse_field(parser *self, tree owner) {
    sinew_token dot = take(self), token = self->scanner.token;
    if (!accept(self, SINEW_TOKEN_NAME))
        sinew_refuse_text(&self->scanner, dot.offset, "expected a name after '.'%s",
                          token.kind == SINEW_TOKEN_OPERATOR ? "; '*' and '/' already go item by item" : "");
    sinew_syntax *node = new_node(self, SINEW_SYNTAX_FIELD, token.offset, &owner, 1);
    node->name = text_of(self, token);
    return node;
}

static tree parse_subscript(parser *self, tree owner) {
    sinew_token opener = take(self);
    tree items[3] = {owner};
    bool slice = self->scanner.token.opcode == SINEW_OP_MULTIPLY;
    if (slice) {
        take(self);
    } else {
        if (!next_is(self, ':')) items[1] = parse_expression(self, OR);
        slice = accept(self, ':');
        if (slice && !next_is(self, ']') && !next_is(self, ':')) items[2] = parse_expression(self, OR);
    }
    if (next_is(self, ','))
        sinew_refuse_text(&self->scanner, self->scanner.token.offset,
                          "an index is one number, with no comma; an entry of a matrix is A[i][j]");
    close_bracket(self, opener);
    return new_node(self, slice ? SINEW_SYNTAX_SLICE : SINEW_SYNTAX_INDEX, opener.offset, items, slice ? 3 : 2);
}

static tree parse_operand(parser *self, precedence lowest) {
    sinew_token token = self->scanner.token;
    if (token.opcode == SINEW_OP_NOT && lowest <= NOT) {
        take(self);
        return new_operation(self, SINEW_OP_NOT, token.offset, parse_expression(self, NOT), NULL);
    }
    if (token.opcode == SINEW_OP_ADD || token.opcode == SINEW_OP_SUBTRACT) {
        take(self);
        if (token.opcode == SINEW_OP_SUBTRACT && next_is_temperature(self)) return parse_number(self, true);
        tree operand = parse_expression(self, SIGN);
        return token.opcode == SINEW_OP_ADD ? operand
                                            : new_operation(self, SINEW_OP_NEGATE, token.offset, operand, NULL);
    }
    tree node = parse_atom(self);
    while (next_is(self, '.') || next_is(self, '['))
        node = next_is(self, '.') ? parse_field(self, node) : parse_subscript(self, node);
    return node;
}

// A walk visits `middle` twice, so chains nested in the middle of chains would double its work at each level.
static tree extend_chain(parser *self, tree chain, tree middle, sinew_token token, tree right) {
    self->repeats += middle->weight + 1;
    if (self->repeats > FREE_REPEATS + REPEATS_PER_NODE * self->nodes)
        sinew_refuse_text(&self->scanner, token.offset,
                          "chains of comparisons nest too deep here; join them with 'and'");
    tree link = new_operation(self, token.opcode, token.offset, middle, right);
    return new_operation(self, SINEW_OP_AND, token.offset, chain, link);
}

static tree parse_expression(parser *self, precedence lowest) {
    descend(self, self->scanner.token.offset);
    tree left = parse_operand(self, lowest), compared = NULL;
    while (infix_precedence[self->scanner.token.opcode] >= lowest) {
        sinew_token token = take(self);
        precedence level = infix_precedence[token.opcode];
        tree right = parse_expression(self, level == POWER ? SIGN : (precedence)(level + 1));
        left = compared && level == COMPARISON ? extend_chain(self, left, compared, token, right)
                                               : new_operation(self, token.opcode, token.offset, left, right);
        compared = level == COMPARISON ? right : NULL;
    }
    self->depth--;
    return left;
}

static tree parse_conversion(parser *self, tree value) {
    const char *unit = after_token(self) + strspn(after_token(self), " ");
    sinew_syntax *node = new_node(self, SINEW_SYNTAX_CALL, self->scanner.token.offset, &value, 1);
    node->name = "in";
    if (!*unit) sinew_refuse_text(&self->scanner, node->offset, "expected a unit after 'in'");
    add_unit(self, node, unit);
    take(self);
    return node;
}

static tree parse_value(parser *self, const sinew_value *value) {
    if (value->kind == SINEW_MAP)
        sinew_refuse(self->arena->fault, &value->place, "expected a number, an expression or a list, not a map%s",
                     value->count > 0 && strcmp(value->items->key, "start") == 0
                         ? "; the value of a state is its start, as in s: 1"
                         : "");
    if (value->kind == SINEW_TEXT) {
        sinew_scan_start(&self->scanner, value);
        tree whole = parse_expression(self, OR);
        if (sinew_is_word(&self->scanner, self->scanner.token, "in")) whole = parse_conversion(self, whole);
        if (!next_is(self, SINEW_TOKEN_END)) refuse_leftover(&self->scanner);
        return whole;
    }
    self->scanner.value = value;
    descend(self, 0);
    tree *items = SINEW_NEW(self->arena, tree, value->count);
    for (size_t k = 0; k < value->count; k++) items[k] = parse_value(self, &value->items[k]);
    self->depth--;
    self->scanner.value = value;
    return new_node(self, SINEW_SYNTAX_LIST, 0, items, value->count);
}

const sinew_syntax *sinew_parse(sinew_arena *arena, const sinew_value *value) {
    parser self = {.arena = arena, .scanner = {.fault = arena->fault}};
    return parse_value(&self, value);
}

bool sinew_mentions_name(const sinew_syntax *syntax) {
    bool found = syntax && syntax->kind == SINEW_SYNTAX_NAME;
    for (size_t k = 0; syntax && k < syntax->count; k++) found |= sinew_mentions_name(syntax->items[k]);
    return found;
}
