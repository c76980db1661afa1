#include "base/fault.h"
#include "../support.h"

static sinew_fault fault;

static void refuse(void *place) {
    sinew_refuse(&fault, place, "bad %s", "\x1B[value");
}

static const char *message_at(const char *text, uint32_t line, uint32_t column) {
    sinew_source source = {"m.yaml", text, strlen(text)};
    cr_assert_eq(sinew_try(&fault, refuse, &(sinew_place){&source, line, column}), SINEW_INVALID);
    return fault.message;
}

Test(fault, a_message_shows_its_line_without_control_codes) {
    cr_assert_str_eq(message_at("a\r\nθ:\tx\r\nc", 2, 4), "m.yaml:2:4: error: bad  [value\n    θ: x\n       ^");
    cr_assert_str_eq(message_at("a", 0, 0), "m.yaml: error: bad  [value");
    cr_assert_str_eq(message_at("a", 9, 1), "m.yaml:9:1: error: bad  [value");
}

Test(fault, a_message_is_utf8_whatever_the_file_holds) {
    CONTAINS(message_at("caf\xE9 \xC2\x9B \xED\xA0\x80 é", 1, 1), "\n    caf?   ?\?\? é\n");
}

Test(fault, a_long_line_is_cut_around_the_caret) {
    const char *line = strchr(message_at(format("%9000s%9000s", "X", ""), 1, 9000), '\n');
    const char *caret = strrchr(line, '\n');
    cr_assert_lt(strlen(line), 400);
    cr_assert_eq(strchr(line, 'X') - line, strchr(caret, '^') - caret);
}

static void catch_and_raise_again(void *inner) {
    *(sinew_status *)inner = sinew_try(&fault, refuse, NULL);
    sinew_raise_again(&fault);
}

Test(fault, handlers_nest) {
    sinew_status inner = SINEW_OK;
    cr_assert_eq(sinew_try(&fault, catch_and_raise_again, &inner), SINEW_INVALID);
    cr_assert(inner == SINEW_INVALID && !fault.handler);
}

Test(fault, places_within_a_value_count_characters_unless_it_was_escaped) {
    sinew_source source = {.name = "m", .text = "k: θ + x"};
    sinew_value value = {.text = "θ + x", .place = {&source, 1, 4}};
    cr_assert_eq(sinew_place_within(&value, 5).column, 8);
    source.text = "k: \\u03B8 + x";
    cr_assert_eq(sinew_place_within(&value, 5).column, 4);
}
