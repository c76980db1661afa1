// From each row of the table, macros make a scalar function, column functions and an entry.
#include "expr/operation.h"

#include "base/hash.h"
#include "expr/table.h"

#include <sinew/elementary.h>
#include <sinew/machinery.h>
#include <string.h>

static double modulo(double a, double b) {
    double rest = fmod(a, b);
    if (rest == 0) return copysign(0, b);
    return (rest < 0) == (b < 0) ? rest : rest + b;
}

// lgamma() writes a global.
static double log_gamma(double a) {
    int sign = 0;
    return lgamma_r(a, &sign);
}

// C leaves a conversion undefined when the number does not fit. Past these limits the result is 0 or infinite anyway.
static double scale_by_two(double a, double exponent) {
    return isnan(exponent) ? exponent : ldexp(a, (int)larger(-5000, smaller(exponent, 5000)));
}

static double fresh_draw(double key, double count) {
    return sinew_uniform_from(sinew_mix(sinew_bits_of(key), sinew_bits_of(count)));
}

// By its asymptotic series, from 12 up.
static double digamma(double a) {
    if (a < 0) return digamma(1 - a) - M_PI / tan(M_PI * (a - rint(a)));
    double shift = 0;
    for (int k = 0; k < 12; k++) shift += 1 / (a + k);
    const double x = a + 12, z = 1 / (x * x);
    const double tail = 1.0 / 240 - z * (1.0 / 132 - z * (691.0 / 32760 - z / 12));
    return log(x) - 0.5 / x - z * (1.0 / 12 - z * (1.0 / 120 - z * (1.0 / 252 - z * tail))) - shift;
}

// For the partials, which must be C too.
static double sign(double a) {
    return (a > 0) - (a < 0);
}

static double equal(double a, double b) {
    return a == b;
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are attributes, types and parts of names
#define SCALAR(tag, law) \
    static inline double scalar_##tag(double a, double b, double c) { \
        (void)a, (void)b, (void)c; \
        return law; \
    }
#define COLUMN(tag, isa) \
    static void column_##tag##_##isa(size_t count, double *out, const double *a, const double *b, const double *c)
#define EACH_FROM(first, tag, arity) \
    for (size_t k = first; k < count; k++) out[k] = scalar_##tag(a[k], arity > 1 ? b[k] : 0, arity > 2 ? c[k] : 0);
#define COLUMN_NAME(tag, isa) column_##tag##_##isa
#define BASELINE_NAME(tag, isa) column_##tag##_baseline

// VECTOR: the compiler vectorises the law for each instruction set.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" // it cannot under a sanitizer, nor floor() before SSE4
#endif
#define VECTOR_COLUMN(tag, arity, isa, target) target COLUMN(tag, isa) { SINEW_EACH_LANE EACH_FROM(0, tag, arity) }
#define DEFINE_VECTOR(tag, arity, law) SCALAR(tag, law) SINEW_FOR_EACH_ISA(VECTOR_COLUMN, tag, arity)
#define COLUMNS_VECTOR(tag) SINEW_BY_ISA(COLUMN_NAME, tag)

// LIBM: a call for each number, so one loop serves every instruction set.
#define DEFINE_LIBM(tag, arity, law) SCALAR(tag, law) COLUMN(tag, baseline) { EACH_FROM(0, tag, arity) }
#define COLUMNS_LIBM(tag) SINEW_BY_ISA(BASELINE_NAME, tag)

// SLEEF: its `finz` functions give the same bits at every width, and those chosen keep up with libm even on single
// numbers. They need FMA, as the AVX2 and AVX-512 columns do; an older processor uses libm throughout. The `cinz`
// family runs anywhere, but took 3 to 10 times as long as libm on single numbers.
// sleef.h hides the wide functions from a file that is not compiled wholly for their instruction set: hence prototypes.
#ifdef SINEW_WITH_SLEEF
#define FIRST_1(a, b) a
#define FIRST_2(a, b) a, b
#define SLEEF_COLUMN(tag, arity, isa, target, width, function) \
    typedef double tag##_##isa __attribute__((vector_size(width * sizeof(double)))); \
    target tag##_##isa function(FIRST_##arity(tag##_##isa, tag##_##isa)); \
    target COLUMN(tag, isa) { \
        size_t done = 0; \
        for (tag##_##isa x, y; done + width <= count; done += width) { \
            memcpy(&x, a + done, sizeof x); \
            if (arity > 1) memcpy(&y, b + done, sizeof y); \
            x = function(FIRST_##arity(x, y)); \
            memcpy(out + done, &x, sizeof x); \
        } \
        EACH_FROM(done, tag, arity) \
    }
#define DEFINE_SLEEF(tag, arity, law) \
    double Sleef_finz_##tag##d1_u10purecfma(FIRST_##arity(double, double)); \
    DEFINE_LIBM(tag, arity, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") \
                                ? Sleef_finz_##tag##d1_u10purecfma(FIRST_##arity(a, b)) : law) \
    SLEEF_COLUMN(tag, arity, avx2, SINEW_TARGET_AVX2, 4, Sleef_finz_##tag##d4_u10avx2) \
    SLEEF_COLUMN(tag, arity, avx512, SINEW_TARGET_AVX512, 8, Sleef_finz_##tag##d8_u10avx512f)
#define COLUMNS_SLEEF COLUMNS_VECTOR
#else
#define DEFINE_SLEEF DEFINE_LIBM
#define COLUMNS_SLEEF COLUMNS_LIBM
#endif

#define DEFINE(family, tag, name, arity, law, by_a, ...) \
    DEFINE_##family(tag, arity, law) \
    static double slope_##tag(double a, double b, double c) { \
        const double y = scalar_##tag(a, b, c); \
        (void)y; \
        return by_a; \
    }
OPCODES(DEFINE)
FUNCTIONS(DEFINE)

#define TEXT_VECTOR(law) #law
#define TEXT_LIBM(law) NULL
#define TEXT_SLEEF(law) NULL
#define ENTRY(family, tag, name_, arity, law, by_a, by_b, by_c, ...) \
    {.name = name_, arity, scalar_##tag, COLUMNS_##family(tag), TEXT_##family(law), {#by_a, #by_b, #by_c}, slope_##tag, \
     __VA_ARGS__},
#define OPCODE_ENTRY(family, tag, ...) [SINEW_OP_##tag] = ENTRY(family, tag, __VA_ARGS__)
const sinew_operation sinew_operations[] = {OPCODES(OPCODE_ENTRY) [SINEW_OP_FIRST_FUNCTION] = FUNCTIONS(ENTRY)};
const size_t sinew_operation_count = sizeof sinew_operations / sizeof *sinew_operations;

#define CASE(family, tag, name, arity, ...) \
    case SINEW_OP_##tag: \
        do *at->out = scalar_##tag(*at->a, arity > 1 ? *at->b : 0, arity > 2 ? *at->c : 0); \
        while (in_runs && at + 1 < end && at[1].opcode == SINEW_OP_##tag && ++at); \
        break;
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

SINEW_INLINE void run_instructions(const sinew_instruction *at, size_t count, bool in_runs) {
    for (const sinew_instruction *end = at + count; at < end; at++) {
        switch (at->opcode) {
            OPCODES(CASE)
        default: *at->out = sinew_operations[at->opcode].scalar(*at->a, *at->b, *at->c);
        }
    }
}

// Looking for runs of one operation pays only in a long program.
void sinew_run_scalar_program(const void *program) {
    const sinew_scalar_program *whole = program;
    if (whole->count < 64)
        run_instructions(whole->instructions, whole->count, false);
    else
        run_instructions(whole->instructions, whole->count, true);
}

size_t sinew_find_operation(const char *name, int arity) {
    size_t opcode = 0;
    for (; opcode < sinew_operation_count; opcode++) {
        const sinew_operation *operation = &sinew_operations[opcode];
        if ((arity == 0 || operation->arity == arity) && *operation->name == *name && !strcmp(operation->name, name))
            break;
    }
    return opcode;
}
