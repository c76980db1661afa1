#include "expr/syntax.h"
#include "../support.h"

#include <stdio.h>

static sinew_fault fault;
static sinew_arena arena = {.fault = &fault};
static const sinew_syntax *parsed;

static void clear(void) {
    sinew_clear(&arena);
}

TestSuite(syntax, .fini = clear);

static void parse_value(void *value) {
    parsed = sinew_parse(&arena, value);
}

// Parses the text as the whole of a file.
static sinew_status parse(const char *text) {
    static sinew_source source;
    static sinew_value value;
    source = (sinew_source){"m", text, strlen(text)};
    value = (sinew_value){.text = text, .place = {&source, 1, 1}};
    return sinew_try(&fault, parse_value, &value);
}

// The tree in prefix notation.
static const char *show(const sinew_syntax *node) {
    static const char *const heads[] = {"", "", ".", "index", "slice", "call:", "", "list"};
    if (!node) return "_";
    if (node->kind == SINEW_SYNTAX_NUMBER) return sinew_print(&arena, "%g", node->number);
    if (node->kind == SINEW_SYNTAX_NAME) return node->name;
    const char *name = node->kind == SINEW_SYNTAX_OPERATION ? sinew_operations[node->opcode].name : node->name;
    const char *text = sinew_print(&arena, "%s%s", heads[node->kind], name ? name : "");
    for (size_t k = 0; k < node->count; k++) text = sinew_print(&arena, "%s %s", text, show(node->items[k]));
    return sinew_print(&arena, "(%s)", text);
}

static void check_tree(const char *text, const char *expected) {
    cr_assert_eq(parse(text), SINEW_OK, "%s", fault.message);
    const char *got = show(parsed);
    cr_assert_str_eq(got, expected, "%s gives %s, not %s", text, got, expected);
}

Test(syntax, trees) {
    static const char *const cases[][2] = {
        {"010", "10"},
        {".5 + 5. + 1e-3", "(+ (+ 0.5 5) 0.001)"},
        {"-1", "(- 1)"},
        {"+-+x", "(- x)"},
        {"-2^2", "(- (^ 2 2))"},
        {"2^-1*3", "(* (^ 2 (- 1)) 3)"},
        {"2**3^2", "(^ 2 (^ 3 2))"},
        {"-a % b", "(% (- a) b)"},
        {"not a == b and c or d", "(or (and (not (== a b)) c) d)"},
        {"a < b <= c != d", "(and (and (< a b) (<= b c)) (!= c d))"},
        {"(a < b) < c", "(< (< a b) c)"},
        {"nothing + order*android", "(+ nothing (* order android))"},
        {"θ_1 + é + x₀ + 質量", "(+ (+ (+ θ_1 é) x₀) 質量)"},
        {"rope.body[i + 1].s.x", "(.x (.s (index (.body rope) (+ i 1))))"},
        {"[a[*], a[:], a[1:], a[:-1]]", "(list (slice a _ _) (slice a _ _) (slice a 1 _) (slice a _ (- 1)))"},
        {"if(a, [1, 2,], [])[0]", "(index (call:if a (list 1 2) (list)) 0)"},
        {" 1\n+\t2 ", "(+ 1 2)"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) check_tree(cases[k][0], cases[k][1]);
}

Test(syntax, errors_name_the_slip_and_its_column) {
    static const struct {
        const char *text;
        int column;
        const char *part;
    } cases[] = {
        {"", 1, "empty"},
        {"1,5", 2, "comma"},
        {"2*(1,5)", 5, "comma"},
        {"a, b", 2, "comma"},
        {"a[1, 2]", 4, "comma"},
        {"5kg", 2, "a space before a unit"},
        {"2x", 2, "'*'"},
        {"2(x)", 2, "'*'"},
        {"a = 1", 3, "'=='"},
        {"a && b", 3, "'and'"},
        {"a || b", 3, "'or'"},
        {"!a", 1, "'not'"},
        {"θ−1", 2, "minus"},
        {"a×b", 2, "multiply"},
        {"“a”", 1, "quotes"},
        {"x²", 2, "x^2"},
        {"a\u00A0+ b", 2, "space"},
        {"a\u200B", 2, "invisible"},
        {"30°", 3, "deg"},
        {"a\xFF", 2, "UTF-8"},
        {"a\x01", 2, "control"},
        {"2*(a + b", 3, "closed"},
        {"max(a", 4, "closed"},
        {"a)", 2, "closes no"},
        {"(a]", 3, "expected ')'"},
        {"1 + 1e999", 5, "range"},
        {"a +", 3, "after '+'"},
        {"a * / b", 5, "before '/'"},
        {"1 + not a", 5, "brackets"},
        {"a.", 2, "name"},
        {"a[1:2:3]", 6, "step"},
        {"a[]", 3, "before ']'"},
        {"5%", 2, "0.05"},
        {".inf", 1, "written inf"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        cr_assert_eq(parse(cases[k].text), SINEW_INVALID, "%s", cases[k].text);
        CONTAINS(fault.message, sinew_print(&arena, "m:1:%d: error", cases[k].column));
        CONTAINS(fault.message, cases[k].part);
    }
}

static const char *nest(const char *before, const char *core, const char *after, size_t times) {
    char *text = sinew_take(&arena, times * (strlen(before) + strlen(after)) + strlen(core) + 1, 1), *end = text;
    for (size_t k = 0; k < times; k++) end = stpcpy(end, before);
    end = stpcpy(end, core);
    for (size_t k = 0; k < times; k++) end = stpcpy(end, after);
    return text;
}

Test(syntax, long_expressions_pass_and_absurd_ones_do_not) {
    cr_assert_eq(parse(nest("", "1", "+1", 4000)), SINEW_OK);
    cr_assert_eq(parsed->height, 4000);
    cr_assert_eq(parse(nest("", "1", "<a+b", 2000)), SINEW_OK);
    cr_assert_eq(parse(nest("(", "1", ")", 100)), SINEW_OK);
    static const char *const absurd[][2] = {{"", "+1"}, {"(", ")"}, {"[", "]"},  {"-", ""}, {"not ", ""},
                                            {"2^", ""}, {"", ".x"}, {"f(", ")"}, {"", "<1"}};
    for (size_t k = 0; k < sizeof absurd / sizeof *absurd; k++)
        cr_assert_eq(parse(nest(absurd[k][0], "a", absurd[k][1], 100000)), SINEW_INVALID);
    cr_assert_eq(parse(nest("0<(", "a", ")<1", 40)), SINEW_INVALID);
    CONTAINS(fault.message, "comparisons");
}

Test(syntax, calls_are_numbered_across_a_list) {
    sinew_value items[] = {{.text = "f(g(1), f(2))"}, {.text = "f(3)"}};
    sinew_value list = {.kind = SINEW_LIST, .count = 2, .items = items};
    cr_assert_eq(sinew_try(&fault, parse_value, &list), SINEW_OK);
    const sinew_syntax *first = parsed->items[0], *second = parsed->items[1];
    cr_assert(first->ordinal == 0 && first->items[0]->ordinal == 0);
    cr_assert(first->items[1]->ordinal == 1 && second->ordinal == 2);
    cr_assert(parsed->value == &list && second->value == &items[1]);

    items[1].text = "2m";
    cr_assert_eq(sinew_try(&fault, parse_value, &list), SINEW_INVALID);
    CONTAINS(fault.message, "in \"2m\"");
    items[1] = (sinew_value){.kind = SINEW_MAP};
    cr_assert_eq(sinew_try(&fault, parse_value, &list), SINEW_INVALID);
    CONTAINS(fault.message, "not a map");
}

Test(syntax, names) {
    cr_assert(sinew_is_name("_a1") && sinew_is_name("θ") && sinew_is_name("µ") && sinew_is_name("on"));
    static const char *const wrong[] = {"", "1a", "a b", "a-b", "a.b", "and", "not", "a×", "a\xC3", "\xC1\x81"};
    for (size_t k = 0; k < sizeof wrong / sizeof *wrong; k++) cr_assert(!sinew_is_name(wrong[k]), "%s", wrong[k]);
}

typedef struct sample {
    const char *text, *tree;
} sample;

// A random tree, written with only the brackets that Python's grammar needs where level `context` is expected.
static sample generate(uint64_t *seed, int depth, int context) {
    static const struct {
        const char *name;
        int level, left, right; // `left` is 0 for a prefix
    } rules[] = {{"or", 1, 1, 2}, {"and", 2, 2, 3}, {"not", 3, 0, 3}, {"<", 4, 5, 5}, {"==", 4, 5, 5}, {"+", 5, 5, 6},
                 {"-", 5, 5, 6},  {"*", 6, 6, 7},   {"/", 6, 6, 7},   {"%", 6, 6, 7}, {"-", 7, 0, 7},  {"^", 8, 9, 7}};
    size_t pick = (size_t)(next_random(seed) * 12);
    if (depth == 0 || next_random(seed) < 0.15) {
        const char *leaf = sinew_print(&arena, "%s%zu", pick % 2 ? "x" : "", pick);
        return (sample){leaf, leaf};
    }
    bool prefix = rules[pick].left == 0;
    sample left = prefix ? (sample){"", ""} : generate(seed, depth - 1, rules[pick].left);
    sample right = generate(seed, depth - 1, rules[pick].right);
    const char *text = sinew_print(&arena, "%s %s %s", left.text, rules[pick].name, right.text);
    return (sample){rules[pick].level < context ? sinew_print(&arena, "(%s)", text) : text,
                    sinew_print(&arena, "(%s %s%s%s)", rules[pick].name, left.tree, prefix ? "" : " ", right.tree)};
}

Test(syntax, random_trees_read_back) {
    uint64_t seed = 1;
    for (int k = 0; k < 2000; k++) {
        sample expected = generate(&seed, 5, 1);
        check_tree(expected.text, expected.tree);
        clear();
    }
}

Test(syntax, random_text_is_parsed_or_refused_with_a_place) {
    static const char *const pieces[] = {"(", ")", "[", "]", ",", ":", ".", "*",
                                         "-", "<", "=", "1", "e", "θ", " ", "\xE2"};
    uint64_t seed = 2;
    for (int k = 0; k < 20000; k++) {
        const char *text = "";
        for (int n = 0; n < k % 8; n++)
            text = sinew_print(&arena, "%s%s", text, pieces[(int)(next_random(&seed) * 16)]);
        cr_assert(parse(text) == SINEW_OK || strncmp(fault.message, "m:1:", 4) == 0, "%s", fault.message);
        clear();
    }
}
