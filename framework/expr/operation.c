// Each operation is one row below. Macros make its scalar function, its column functions and its entry in the table.
#include "expr/operation.h"

#include "base/hash.h"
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

// The family (where its columns come from), a tag, the name, the arity and the law.
// clang-format off
#define OPCODES(row) \
    row(VECTOR, COPY, "copy", 1, a) \
    row(VECTOR, NEGATE, "-", 1, -a) \
    row(VECTOR, ADD, "+", 2, a + b) \
    row(VECTOR, SUBTRACT, "-", 2, a - b) \
    row(VECTOR, MULTIPLY, "*", 2, a * b) \
    row(VECTOR, DIVIDE, "/", 2, a / b) \
    row(VECTOR, LESS, "<", 2, sinew_verdict(a < b, a, b)) \
    row(VECTOR, LESS_EQUAL, "<=", 2, sinew_verdict(a <= b, a, b)) \
    row(VECTOR, GREATER, ">", 2, sinew_verdict(a > b, a, b)) \
    row(VECTOR, GREATER_EQUAL, ">=", 2, sinew_verdict(a >= b, a, b)) \
    row(VECTOR, EQUAL, "==", 2, sinew_verdict(a == b, a, b)) \
    row(VECTOR, NOT_EQUAL, "!=", 2, sinew_verdict(a != b, a, b)) \
    row(VECTOR, AND, "and", 2, sinew_choice(a, sinew_verdict(b != 0, b, b), 0)) \
    row(VECTOR, OR, "or", 2, sinew_choice(a, 1, sinew_verdict(b != 0, b, b))) \
    row(VECTOR, NOT, "not", 1, sinew_verdict(a == 0, a, a)) \
    row(VECTOR, IF, "if", 3, sinew_choice(a, b, c)) \
    row(VECTOR, MIN, "min", 2, sinew_minimum(a, b)) \
    row(VECTOR, MAX, "max", 2, sinew_maximum(a, b)) \
    row(VECTOR, SQRT, "sqrt", 1, sqrt(a)) \
    row(VECTOR, ABS, "abs", 1, fabs(a)) \
    row(LIBM, MODULO, "%", 2, modulo(a, b)) \
    row(LIBM, POWER, "^", 2, pow(a, b))

#define UNARY(row, family, name) row(family, name, #name, 1, name(a))
#define BINARY(row, family, name) row(family, name, #name, 2, name(a, b))
#define FUNCTIONS(row) \
    UNARY(row, SLEEF, sin) UNARY(row, SLEEF, cos) UNARY(row, SLEEF, tan) \
    UNARY(row, LIBM, asin) UNARY(row, LIBM, acos) UNARY(row, SLEEF, atan) BINARY(row, SLEEF, atan2) \
    UNARY(row, LIBM, sinh) UNARY(row, LIBM, cosh) UNARY(row, SLEEF, tanh) \
    UNARY(row, LIBM, asinh) UNARY(row, LIBM, acosh) UNARY(row, LIBM, atanh) \
    UNARY(row, SLEEF, exp) UNARY(row, LIBM, exp2) UNARY(row, LIBM, expm1) \
    UNARY(row, LIBM, log) UNARY(row, LIBM, log2) UNARY(row, LIBM, log10) UNARY(row, LIBM, log1p) UNARY(row, LIBM, logb) \
    BINARY(row, LIBM, pow) UNARY(row, SLEEF, cbrt) BINARY(row, LIBM, hypot) \
    UNARY(row, LIBM, erf) UNARY(row, LIBM, erfc) UNARY(row, LIBM, tgamma) \
    UNARY(row, VECTOR, floor) UNARY(row, VECTOR, ceil) UNARY(row, VECTOR, trunc) \
    UNARY(row, LIBM, round) UNARY(row, LIBM, rint) UNARY(row, LIBM, nearbyint) \
    BINARY(row, LIBM, fmod) BINARY(row, LIBM, remainder) BINARY(row, LIBM, fdim) BINARY(row, LIBM, nextafter) \
    UNARY(row, VECTOR, fabs) BINARY(row, VECTOR, copysign) \
    row(VECTOR, fmin, "fmin", 2, isnan(a) ? b : smaller(a, b)) \
    row(VECTOR, fmax, "fmax", 2, isnan(a) ? b : larger(a, b)) \
    row(LIBM, fma, "fma", 3, fma(a, b, c)) \
    row(LIBM, lgamma, "lgamma", 1, log_gamma(a)) \
    row(LIBM, ldexp, "ldexp", 2, scale_by_two(a, b)) \
    row(VECTOR, is_nan, "isnan", 1, isnan(a) ? 1.0 : 0.0) \
    row(VECTOR, is_inf, "isinf", 1, fabs(a) == HUGE_VAL ? 1.0 : 0.0) \
    row(VECTOR, is_finite, "isfinite", 1, fabs(a) < HUGE_VAL ? 1.0 : 0.0) \
    row(VECTOR, sign, "sign", 1, isnan(a) ? a : (a > 0 ? 1.0 : 0.0) - (a < 0 ? 1.0 : 0.0)) \
    row(LIBM, draw, "(draw)", 2, fresh_draw(a, b)) \
    row(VECTOR, clamp, "clamp", 3, sinew_minimum(sinew_maximum(a, b), c))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are attributes, types and parts of names
#define SCALAR(tag, law) \
    static inline double scalar_##tag(double a, double b, double c) { \
        (void)b, (void)c; \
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

#define DEFINE(family, tag, name, arity, law) DEFINE_##family(tag, arity, law)
OPCODES(DEFINE)
FUNCTIONS(DEFINE)

#define TEXT_VECTOR(law) #law
#define TEXT_LIBM(law) NULL
#define TEXT_SLEEF(law) NULL
#define ENTRY(family, tag, name, arity, law) {name, arity, scalar_##tag, COLUMNS_##family(tag), TEXT_##family(law)},
#define OPCODE_ENTRY(family, tag, ...) [SINEW_OP_##tag] = ENTRY(family, tag, __VA_ARGS__)
const sinew_operation sinew_operations[] = {OPCODES(OPCODE_ENTRY) [SINEW_OP_FIRST_FUNCTION] = FUNCTIONS(ENTRY)};
const size_t sinew_operation_count = sizeof sinew_operations / sizeof *sinew_operations;

#define CASE(family, tag, name, arity, law) \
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

sinew_opcode sinew_function_named(const char *name) {
    size_t opcode = SINEW_OP_FIRST_FUNCTION;
    while (strcmp(sinew_operations[opcode].name, name) != 0) opcode++;
    return (sinew_opcode)opcode;
}

static bool is_among(sinew_opcode opcode, const char *const *names) {
    while (*names && strcmp(sinew_operations[opcode].name, *names) != 0) names++;
    return *names != NULL;
}

sinew_jump_kind sinew_jump_of(sinew_opcode opcode) {
    static const char *const stairs[] = {"floor", "ceil", "trunc", "round", "rint", "nearbyint", "sign", NULL};
    static const char *const others[] = {"atan2", "copysign", "remainder", "logb", "ldexp",
                                         "isnan", "isinf",    "isfinite",  NULL};
    if (sinew_is_comparison(opcode)) return SINEW_COMPARISON;
    if (opcode >= SINEW_OP_AND && opcode <= SINEW_OP_IF) return SINEW_OTHER_JUMP;
    if (opcode < SINEW_OP_FIRST_FUNCTION) return opcode == SINEW_OP_MODULO ? SINEW_SAWTOOTH : SINEW_NO_JUMP;
    if (strcmp(sinew_operations[opcode].name, "fmod") == 0) return SINEW_SAWTOOTH;
    return is_among(opcode, stairs) ? SINEW_STAIRS : is_among(opcode, others) ? SINEW_OTHER_JUMP : SINEW_NO_JUMP;
}
