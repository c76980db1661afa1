#include "expr/operation.h"
#include "../support.h"
#include "base/machine.h"

#include <math.h>

enum { SPECIALS = 12, COUNT = SPECIALS * SPECIALS * SPECIALS + 1000 };

static double a[COUNT], b[COUNT], c[COUNT];

// Every triple of awkward numbers, then random ones of all sizes.
static void fill(void) {
    static const double special[SPECIALS] = {0, -0.0, 1, -1, 0.5, -2.5, 720, 1e300, 5e-324, INFINITY, -INFINITY, NAN};
    uint64_t seed = 3;
    for (size_t k = 0; k < COUNT; k++) {
        double *operands[] = {a, b, c};
        size_t digits = k;
        for (int n = 0; n < 3; n++, digits /= SPECIALS) {
            double size = pow(10, k % 2 ? 1 : 24 * next_random(&seed) - 8);
            operands[n][k] = k < COUNT - 1000 ? special[digits % SPECIALS] : size * (next_random(&seed) - 0.5);
        }
    }
}

TestSuite(operation, .init = fill);

// Which NaN comes out is the processor's choice.
static bool same(double x, double y) {
    return isnan(x) ? isnan(y) : x == y && !signbit(x) == !signbit(y);
}

static const sinew_operation *find(const char *name) {
    size_t k = 0;
    while (k < sinew_operation_count && strcmp(sinew_operations[k].name, name) != 0) k++;
    cr_assert(k < sinew_operation_count, "no operation %s", name);
    return &sinew_operations[k];
}

static void check_results(const sinew_operation *operation, const double *results) {
    size_t k = 0;
    while (k < COUNT - 1 && same(results[k], operation->scalar(a[k], b[k], c[k]))) k++;
    cr_assert(same(results[k], operation->scalar(a[k], b[k], c[k])), "%s(%a, %a, %a) gives %a", operation->name, a[k],
              b[k], c[k], results[k]);
}

Test(operation, columns_give_the_scalar_bits_in_place_at_any_length) {
    static double out[COUNT];
    for (size_t opcode = 0; opcode < sinew_operation_count; opcode++)
        for (int isa = 0; isa <= (int)sinew_machine_isa(); isa++) {
            memcpy(out, a, sizeof out);
            for (size_t at = 0, length = 0; at < COUNT; at += length++) {
                if (length > COUNT - at) length = COUNT - at;
                sinew_operations[opcode].columns[isa](length, out + at, out + at, b + at, c + at);
            }
            check_results(&sinew_operations[opcode], out);
        }
}

Test(operation, programs_give_the_scalar_bits) {
    static double out[COUNT];
    static sinew_instruction instructions[COUNT];
    for (size_t opcode = 0; opcode < sinew_operation_count; opcode++) {
        for (size_t k = 0; k < COUNT; k++)
            instructions[k] = (sinew_instruction){(sinew_opcode)opcode, out + k, a + k, b + k, c + k};
        sinew_run_scalar_program(&(sinew_scalar_program){instructions, COUNT});
        check_results(&sinew_operations[opcode], out);
    }
}

static void check_close(const char *name, double x, double got, long double exact) {
    double expected = (double)exact, ulp = nextafter(fabs(expected), INFINITY) - fabs(expected);
    cr_assert(same(got, expected) || fabs(got - expected) <= 2 * ulp, "%s(%a) is %a, not %a", name, x, got, expected);
}

Test(operation, functions_agree_with_extended_precision) {
    static const struct {
        const char *name;
        long double (*exact)(long double);
    } functions[] = {{"sin", sinl},   {"cos", cosl},   {"tan", tanl},     {"atan", atanl},  {"tanh", tanhl},
                     {"exp", expl},   {"log", logl},   {"cbrt", cbrtl},   {"erf", erfl},    {"asin", asinl},
                     {"sqrt", sqrtl}, {"ceil", ceill}, {"floor", floorl}, {"round", roundl}};
    for (size_t n = 0; n < sizeof functions / sizeof *functions; n++) {
        const sinew_operation *operation = find(functions[n].name);
        for (size_t k = 0; k < COUNT; k += 7)
            check_close(operation->name, a[k], operation->scalar(a[k], 0, 0), functions[n].exact(a[k]));
    }
    const sinew_operation *angle = find("atan2");
    for (size_t k = 0; k < COUNT; k++) check_close("atan2", a[k], angle->scalar(a[k], b[k], 0), atan2l(a[k], b[k]));
}

Test(operation, laws) {
    static const struct {
        const char *name;
        double a, b, c, expected;
    } cases[] = {
        {"%", -1, 3, 0, 2},       {"%", 1, -3, 0, -2},       {"%", -6, 3, 0, 0},       {"%", 1, 0, 0, NAN},
        {"^", 2, 9, 0, 512},      {"<", 1, 1, 0, 0},         {"<=", 1, 1, 0, 1},       {">", 2, 1, 0, 1},
        {">=", 0, 1, 0, 0},       {"==", NAN, NAN, 0, NAN},  {"!=", 1, 2, 0, 1},       {"and", 2, -3, 0, 1},
        {"and", 2, 0, 0, 0},      {"and", 0, NAN, 0, 0},     {"and", 1, NAN, 0, NAN},  {"and", NAN, 0, 0, NAN},
        {"or", 2, NAN, 0, 1},     {"or", 0, NAN, 0, NAN},    {"or", NAN, 1, 0, NAN},   {"not", NAN, 0, 0, NAN},
        {"if", NAN, 1, 1, NAN},   {"<", 1, NAN, 0, NAN},     {"!=", NAN, 1, 0, NAN},   {"<=", INFINITY, INFINITY, 0, 1},
        {"or", 0, 5, 0, 1},       {"not", 3, 0, 0, 0},       {"if", 1, 2, NAN, 2},     {"if", 0, NAN, 3, 3},
        {"min", 2, 1, 0, 1},      {"min", NAN, 1, 0, NAN},   {"min", 1, NAN, 0, NAN},  {"max", 1, 2, 0, 2},
        {"max", NAN, 1, 0, NAN},  {"max", 1, NAN, 0, NAN},   {"fmin", NAN, 1, 0, 1},   {"fmax", 1, NAN, 0, 1},
        {"sign", -3, 0, 0, -1},   {"sign", 0, 0, 0, 0},      {"sign", NAN, 0, 0, NAN}, {"clamp", 5, 0, 1, 1},
        {"clamp", -5, 0, 1, 0},   {"clamp", NAN, 0, 1, NAN}, {"ldexp", 3, 2, 0, 12},   {"ldexp", 1, -1e99, 0, 0},
        {"lgamma", 2, 0, 0, 0},   {"hypot", 3, 4, 0, 5},     {"exp", 0, 0, 0, 1},      {"trunc", -2.5, 0, 0, -2},
        {"log10", 1000, 0, 0, 3},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        double got = find(cases[k].name)->scalar(cases[k].a, cases[k].b, cases[k].c);
        cr_assert(same(got, cases[k].expected), "%s(%g, %g) is %g", cases[k].name, cases[k].a, cases[k].b, got);
    }
}
