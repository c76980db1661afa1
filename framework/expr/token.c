#include "expr/token.h"

#include "expr/letter.h"
#include "expr/syntax.h"
#include <sinew/services.h>
#include <stdio.h>
#include <string.h>

void sinew_refuse_text(const sinew_scanner *scanner, size_t offset, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    sinew_refuse_within(scanner->fault, scanner->value, offset, cause);
}

// What people bring from other languages, and what word processors put in place of what they typed.
static const struct {
    const char *characters, *advice;
} slips[] = {
    {"=", "compare with '=='"},
    {"&∧", "write 'and'"},
    {"|∨", "write 'or', or abs(x) for a magnitude"},
    {"!~¬", "write 'not', or '!=' for unequal"},
    {"?", "write if(condition, a, b)"},
    {";，", "separate items with ','"},
    {"{}", "group with ( ), and write a vector as [a, b]"},
    {"$", "a name needs no mark before it"},
    {"#", "a comment goes after a space, outside any quotes"},
    {"\"'`‘’“”„«»", "an expression holds no quotes; to quote all of it in YAML, use plain \" marks"},
    {"−–—‐‑‒－", "write a plain '-' for minus"},
    {"×·⋅∙∗•", "write '*' to multiply"},
    {"÷∕⁄\\", "write '/' to divide"},
    {"⁰¹²³⁴⁵⁶⁷⁸⁹⁻ˆ", "write a power with '^', as in x^2"},
    {"≤", "write '<='"},
    {"≥", "write '>='"},
    {"≠", "write '!='"},
    {"°", "put a space before a unit, as in 30 deg or 20 degC"},
    {"√", "write sqrt(x)"},
    {"∞", "write inf"},
    {"\u00A0\u2002\u2003\u2007\u2009\u200A\u202F\u3000", "it is a non-breaking or typographic space; use a plain one"},
    {"\u00AD\u200B\u200C\u200D\u2060\uFEFF", "it is invisible; delete it"},
};

_Noreturn static void refuse_character(const sinew_scanner *scanner, size_t offset) {
    const char *text = scanner->value->text + offset, *advice = NULL;
    sinew_character character = sinew_decode(text);
    if (character.size == 0) sinew_refuse_text(scanner, offset, "the byte 0x%02X is not UTF-8", character.code);
    if (character.code < ' ' || (character.code >= 0x7F && character.code < 0xA0))
        sinew_refuse_text(scanner, offset, "unexpected control character U+%04X", character.code);

    char spelling[5] = "", code[16] = "";
    memcpy(spelling, text, (size_t)character.size);
    for (size_t k = 0; k < sizeof slips / sizeof *slips; k++)
        if (strstr(slips[k].characters, spelling)) advice = slips[k].advice;
    if (*text == '\'' && offset > 0 && !strchr(text + 1, '\'')) advice = "write transpose(A)";
    if (character.size > 1) snprintf(code, sizeof code, " (U+%04X)", character.code);
    if ((*text == '&' || *text == '|') && text[1] == *text) spelling[1] = *text;
    sinew_refuse_text(scanner, offset, "unexpected '%s'%s%s%s", spelling, code, advice ? "; " : "",
                      advice ? advice : "");
}

static sinew_opcode keyword(const char *text, size_t length) {
    if (length == 2 && memcmp(text, "or", 2) == 0) return SINEW_OP_OR;
    if (length == 3 && memcmp(text, "and", 3) == 0) return SINEW_OP_AND;
    if (length == 3 && memcmp(text, "not", 3) == 0) return SINEW_OP_NOT;
    return SINEW_OP_COPY;
}

bool sinew_is_name(const char *text) {
    size_t length = sinew_word_length(text);
    return length > 0 && !text[length] && keyword(text, length) == SINEW_OP_COPY;
}

bool sinew_is_word(const sinew_scanner *scanner, sinew_token token, const char *word) {
    return token.kind == SINEW_TOKEN_NAME && token.length == strlen(word) &&
           memcmp(scanner->value->text + token.offset, word, token.length) == 0;
}

static void scan_symbol(sinew_scanner *scanner, const char *text) {
    static const struct {
        char first, second;
        sinew_opcode opcode;
    } symbols[] = {
        {'*', '*', SINEW_OP_POWER},      {'*', 0, SINEW_OP_MULTIPLY},    {'+', 0, SINEW_OP_ADD},
        {'-', 0, SINEW_OP_SUBTRACT},     {'/', 0, SINEW_OP_DIVIDE},      {'^', 0, SINEW_OP_POWER},
        {'<', '=', SINEW_OP_LESS_EQUAL}, {'<', 0, SINEW_OP_LESS},        {'>', '=', SINEW_OP_GREATER_EQUAL},
        {'>', 0, SINEW_OP_GREATER},      {'!', '=', SINEW_OP_NOT_EQUAL}, {'=', '=', SINEW_OP_EQUAL},
        {'%', 0, SINEW_OP_MODULO},
    };
    sinew_token *token = &scanner->token;
    token->length = 1;
    token->kind = (unsigned char)*text;
    if (strchr("()[],:.", *text)) return;
    for (size_t k = 0; k < sizeof symbols / sizeof *symbols; k++) {
        if (symbols[k].first != text[0] || (symbols[k].second && symbols[k].second != text[1])) continue;
        token->kind = SINEW_TOKEN_OPERATOR;
        token->opcode = symbols[k].opcode;
        token->length += symbols[k].second != 0;
        return;
    }
    refuse_character(scanner, token->offset);
}

void sinew_scan(sinew_scanner *scanner) {
    sinew_token *token = &scanner->token;
    const char *start = scanner->value->text, *text = start + token->offset + token->length;
    while (sinew_is_space(*text)) text++;
    scanner->previous = *token;
    *token = (sinew_token){.kind = SINEW_TOKEN_END, .offset = (size_t)(text - start)};
    if (!*text) return;

    if (sinew_is_digit(text[*text == '.'])) {
        token->kind = SINEW_TOKEN_NUMBER;
        token->length = (size_t)(sinew_scan_number(text, start + scanner->size, &token->number) - text);
        if (token->length == 0)
            sinew_refuse_text(scanner, token->offset, "this number is out of range: the largest is 1.7e308");
        return;
    }
    token->length = sinew_word_length(text);
    token->opcode = keyword(text, token->length);
    token->kind = token->opcode == SINEW_OP_COPY ? SINEW_TOKEN_NAME : SINEW_TOKEN_OPERATOR;
    if (token->length == 0) scan_symbol(scanner, text);
}

void sinew_scan_start(sinew_scanner *scanner, const sinew_value *value) {
    *scanner = (sinew_scanner){.fault = scanner->fault, .value = value, .size = strlen(value->text)};
    sinew_scan(scanner);
}
