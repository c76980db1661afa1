#include "../support.h"

#include <math.h>
#include <sinew/services.h>
#include <stdlib.h>

Test(number, printed_numbers_read_back_exactly) {
    uint64_t seed = 6;
    char text[SINEW_NUMBER_SIZE + 1];
    for (int exponent = -320; exponent < 308; exponent++) {
        double number = strtod(format("%.17fe%d", 2 * next_random(&seed) - 1, exponent), NULL), again = 0;
        char *end = sinew_print_number(text, number);
        *end = '\0';
        cr_assert(strtod(text, NULL) == number, "%s", text);
        cr_assert(sinew_scan_number(text, end, &again) == end && again == number, "%s", text);
    }
    *sinew_print_number(text, 0.3) = '\0';
    cr_assert_str_eq(text, "0.3");
}

Test(number, scanning_takes_decimals_alone) {
    static const struct {
        const char *text;
        long length;
        double number;
    } cases[] = {{"010", 3, 10}, {"+.5x", 3, 0.5}, {"-5.", 3, -5}, {"2e", 1, 2},   {"0x10", 1, 0}, {"1,5", 1, 1},
                 {"", 0, 0},     {"+-1", 0, 0},    {"inf", 0, 0},  {"-nan", 0, 0}, {"1e999", 0, 0}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *text = cases[k].text;
        double number = 0;
        cr_assert_eq(sinew_scan_number(text, text + strlen(text), &number) - text, cases[k].length, "%s", text);
        cr_assert(number == cases[k].number, "%s", text);
    }
}

Test(number, one_too_small_is_zero_and_one_too_large_is_none) {
    const char *const texts[] = {"1e-400",
                                 "-1E-400",
                                 "2e-324",
                                 "3e-324",
                                 "1e-99999999999999999999",
                                 "1e+99999999999999999999",
                                 format("0.%0500d", 1),
                                 format("0.%0500de100", 1),
                                 format("0.%0500de900", 1),
                                 format("1%0500d", 0),
                                 format("1%0500de-100", 0),
                                 format("1%0500d.5e-900", 0)};
    for (size_t k = 0; k < sizeof texts / sizeof *texts; k++) {
        const char *text = texts[k], *end = text + strlen(text);
        double number = 7, expected = strtod(text, NULL);
        cr_assert(sinew_scan_number(text, end, &number) == (isinf(expected) ? text : end), "%s", text);
        cr_assert(isinf(expected) || (number == expected && !signbit(number) == !signbit(expected)), "%s", text);
    }
    NEAR(get(load("params: {a: 1e-400}\nrun: {end: 1}\n"), "a + 2e-999"), 0, 0);
}
