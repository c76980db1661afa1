// The table of operations, with one row for each. Only operation.c includes it.
//
// A row has the family that its columns come from, a tag, the name, the arity, the value in C, the partial derivatives
// by a, b and c, and then any other members of sinew_operation. The partials, boundary and pieces are in the language
// of models, of the operands and the result y. The first partial must be C as well. A row with no rule for units takes
// and gives pure numbers.
#ifndef SINEW_EXPR_TABLE_H
#define SINEW_EXPR_TABLE_H

// clang-format off
#define SMOOTH(rule) .enclosure = SINEW_ENCLOSE_##rule
#define MONOTONE_IN(low, high) SMOOTH(MONOTONE), .domain = {low, high}
#define MONOTONE MONOTONE_IN(-INFINITY, INFINITY)
#define UNBOUNDED .enclosure = SINEW_NO_ENCLOSURE
#define KINK(where) .boundary = #where
#define JUMP(kind, where) .jump = SINEW_##kind, .boundary = #where
#define PIECES(form) .pieces = #form
#define PULSE(kind) .pulse = SINEW_PULSE_OF_##kind
#define UNITS(...) .units = {__VA_ARGS__}
#define ALIKE UNITS({1, 0}, {1, 0}, {1, 0}, {1, 0})
#define RATIO UNITS({0, 0}, {1, 0}, {1, 0})
#define TRUTH UNITS({0, 0}, {1, 0}, {0, 1})
#define RAISED(power) UNITS({power, 0}, {1, 0})
// A third operand marks a comparison that only picks between the pieces of something continuous.
#define LEAST ALIKE, KINK(a - b), PIECES(if(less(b, a, 1), b, a))
#define MOST ALIKE, KINK(a - b), PIECES(if(less(a, b, 1), b, a))
#define MAGNITUDE ALIKE, KINK(a), PIECES(if(less(a, 0, 1), -a, a))
#define REMAINDER(rounded) ALIKE, PIECES(if(rounded(a / b), a - b * rounded(a / b), a)) // b may be infinite
#define COMPARISON(row, tag, name, value) row(VECTOR, tag, name, 2, value, 0, 0, 0, RATIO, JUMP(COMPARISON, a - b))

#define OPCODES(row) \
    row(VECTOR, COPY, "copy", 1, a, 1, 0, 0, UNBOUNDED, ALIKE) \
    row(VECTOR, NEGATE, "-", 1, -a, -1, 0, 0, SMOOTH(NEGATION), ALIKE) \
    row(VECTOR, ADD, "+", 2, a + b, 1, 1, 0, SMOOTH(SUM), ALIKE) \
    row(VECTOR, SUBTRACT, "-", 2, a - b, 1, -1, 0, SMOOTH(DIFFERENCE), ALIKE) \
    row(VECTOR, MULTIPLY, "*", 2, a * b, b, a, 0, SMOOTH(PRODUCT), UNITS({1, 1}, {1, 0}, {0, 1})) \
    row(VECTOR, DIVIDE, "/", 2, a / b, 1 / b, -y / b, 0, SMOOTH(QUOTIENT), PULSE(QUOTIENT), \
        UNITS({1, -1}, {1, 0}, {0, 1})) \
    row(LIBM, MODULO, "%", 2, modulo(a, b), 1, rint((y - a) / b), 0, JUMP(SAWTOOTH, y), REMAINDER(floor)) \
    row(LIBM, POWER, "^", 2, pow(a, b), b * pow(a, b - 1), y * log(a), 0, SMOOTH(POWER), PULSE(POWER), RAISED(NAN)) \
    COMPARISON(row, LESS, "<", sinew_verdict(a < b, a, b)) \
    COMPARISON(row, LESS_EQUAL, "<=", sinew_verdict(a <= b, a, b)) \
    COMPARISON(row, GREATER, ">", sinew_verdict(a > b, a, b)) \
    COMPARISON(row, GREATER_EQUAL, ">=", sinew_verdict(a >= b, a, b)) \
    COMPARISON(row, EQUAL, "==", sinew_verdict(a == b, a, b)) \
    COMPARISON(row, NOT_EQUAL, "!=", sinew_verdict(a != b, a, b)) \
    row(VECTOR, AND, "and", 2, sinew_choice(a, sinew_verdict(b != 0, b, b), 0), 0, 0, 0, JUMP(OTHER_JUMP, y), TRUTH) \
    row(VECTOR, OR, "or", 2, sinew_choice(a, 1, sinew_verdict(b != 0, b, b)), 0, 0, 0, JUMP(OTHER_JUMP, y), TRUTH) \
    row(VECTOR, NOT, "not", 1, sinew_verdict(a == 0, a, a), 0, 0, 0, JUMP(OTHER_JUMP, a), TRUTH) \
    row(VECTOR, IF, "if", 3, sinew_choice(a, b, c), 0, a != 0, a == 0, JUMP(OTHER_JUMP, a), \
        UNITS({1, 0}, {0, 1}, {1, 0}, {1, 0})) \
    row(VECTOR, MIN, "min", 2, sinew_minimum(a, b), a < b, a >= b, 0, LEAST) \
    row(VECTOR, MAX, "max", 2, sinew_maximum(a, b), a >= b, a < b, 0, MOST) \
    COMPARISON(row, C_LESS, "less", a < b ? 1.0 : 0.0) \
    COMPARISON(row, C_LESS_EQUAL, "less_equal", a <= b ? 1.0 : 0.0) \
    COMPARISON(row, C_EQUAL, "equal", a == b ? 1.0 : 0.0) \
    row(VECTOR, SMALLER, "smaller", 2, smaller(a, b), a <= b, a > b, 0, LEAST) \
    row(VECTOR, LARGER, "larger", 2, larger(a, b), a >= b, a < b, 0, MOST) \
    row(VECTOR, INVERSE, "inverse", 1, inverse(a), -y * y, 0, 0, JUMP(OTHER_JUMP, a), PIECES(if(a != 0, 1 / a, 0)), \
        RAISED(-1)) \
    row(VECTOR, INVERSE_SQUARE, "inverse_of_square", 1, sinew_inverse_of_square(a), -y * y, 0, 0, UNBOUNDED, \
        RAISED(-1)) \
    row(VECTOR, ROUGH_INVERSE_ROOT, "rough_inverse_root", 1, sinew_rough_inverse_root(a), \
        -exp2(logb(y) - logb(a) - 1), 0, 0, UNBOUNDED, RAISED(-0.5)) \
    row(VECTOR, SINE, "sine", 1, sine(a), cosine(a), 0, 0, SMOOTH(SINE), PULSE(WAVE)) \
    row(VECTOR, COSINE, "cosine", 1, cosine(a), -sine(a), 0, 0, SMOOTH(COSINE), PULSE(WAVE)) \
    row(VECTOR, SINE_OF_TURNS, "sine_of_turns", 1, sine_of_turns(a), \
        2 * acos(-1) * sine_of_turns(0.25 - fabs(a - rint(a))), 0, 0, PIECES(sin(2 * acos(-1) * a)), PULSE(WAVE)) \
    row(VECTOR, EXPONENTIAL, "exponential", 1, exponential(a), y, 0, 0, MONOTONE, PULSE(EXPONENTIAL)) \
    row(LIBM, DIGAMMA, "digamma", 1, digamma(a), 0.0 / 0.0, 0, 0, UNBOUNDED) \
    row(VECTOR, SQRT, "sqrt", 1, sqrt(a), 0.5 / y, 0, 0, MONOTONE_IN(0, INFINITY), RAISED(0.5)) \
    row(VECTOR, ABS, "abs", 1, fabs(a), sign(a), 0, 0, SMOOTH(MAGNITUDE), MAGNITUDE)

#define UNARY(row, family, name, slope, ...) row(family, name, #name, 1, name(a), slope, 0, 0, __VA_ARGS__)
#define BINARY(row, family, name, by_a, by_b, ...) row(family, name, #name, 2, name(a, b), by_a, by_b, 0, __VA_ARGS__)
// A function of libm that elementary.h has too, which a trace records under its name in brackets.
#define TWINS(row, family, name, twin, arity, operands, by_a, by_b, ...) \
    row(family, name, #name, arity, name operands, by_a, by_b, 0, __VA_ARGS__) \
    row(VECTOR, own_##name, "(" #name ")", arity, sinew_##twin operands, by_a, by_b, 0, __VA_ARGS__)
#define AT_WHOLES JUMP(STAIRS, a - rint(a))
#define AT_HALVES JUMP(STAIRS, abs(a - rint(a)) - 0.5)

#define FUNCTIONS(row) \
    UNARY(row, SLEEF, sin, cos(a), SMOOTH(SINE), PULSE(WAVE)) \
    UNARY(row, SLEEF, cos, -sin(a), SMOOTH(COSINE), PULSE(WAVE)) \
    UNARY(row, SLEEF, tan, 1 + y * y, SMOOTH(TANGENT), PULSE(WAVE)) \
    UNARY(row, LIBM, asin, 1 / sqrt((1 - a) * (1 + a)), MONOTONE_IN(-1, 1)) \
    UNARY(row, LIBM, acos, -1 / sqrt((1 - a) * (1 + a)), MONOTONE_IN(-1, 1)) \
    TWINS(row, SLEEF, atan, atan, 1, (a), 1 / (1 + a * a), 0, MONOTONE, PULSE(EDGE)) \
    TWINS(row, SLEEF, atan2, atan2, 2, (a, b), b / hypot(a, b) / hypot(a, b), -a / hypot(a, b) / hypot(a, b), SMOOTH(ANGLE), \
           JUMP(OTHER_JUMP, abs(a) + max(b, 0)), RATIO) \
    UNARY(row, LIBM, sinh, cosh(a), MONOTONE) \
    UNARY(row, LIBM, cosh, sinh(a), MONOTONE, PULSE(EDGE)) \
    TWINS(row, SLEEF, tanh, tanh, 1, (a), 1 / (cosh(a) * cosh(a)), 0, MONOTONE, PULSE(EDGE)) \
    TWINS(row, LIBM, asinh, asinh, 1, (a), 1 / hypot(a, 1), 0, MONOTONE) \
    UNARY(row, LIBM, acosh, 1 / (sqrt(a - 1) * sqrt(a + 1)), MONOTONE_IN(1, INFINITY)) \
    UNARY(row, LIBM, atanh, 1 / ((1 - a) * (1 + a)), MONOTONE_IN(-1, 1)) \
    UNARY(row, SLEEF, exp, y, MONOTONE, PULSE(EXPONENTIAL)) \
    UNARY(row, LIBM, exp2, y * log(2), MONOTONE, PULSE(EXPONENTIAL)) \
    TWINS(row, LIBM, expm1, expm1, 1, (a), exp(a), 0, MONOTONE, PULSE(EXPONENTIAL)) \
    TWINS(row, LIBM, log, logarithm, 1, (a), 1 / a, 0, MONOTONE_IN(0, INFINITY)) \
    UNARY(row, LIBM, log2, 1 / (a * log(2)), MONOTONE_IN(0, INFINITY)) \
    UNARY(row, LIBM, log10, 1 / (a * log(10)), MONOTONE_IN(0, INFINITY)) \
    TWINS(row, LIBM, log1p, log1p, 1, (a), 1 / (1 + a), 0, MONOTONE_IN(-1, INFINITY)) \
    UNARY(row, LIBM, logb, 0, JUMP(OTHER_JUMP, abs(a) - exp2(y))) \
    TWINS(row, LIBM, pow, pow, 2, (a, b), b * pow(a, b - 1), y * log(a), PIECES(a ^ b), PULSE(POWER), RAISED(NAN)) \
    TWINS(row, SLEEF, cbrt, cbrt, 1, (a), 1 / (3 * y * y), 0, MONOTONE, RAISED(1.0 / 3)) \
    TWINS(row, LIBM, hypot, hypot, 2, (a, b), a / y, b / y, PIECES(sqrt(a * a + b * b)), ALIKE) \
    UNARY(row, LIBM, erf, 2 / sqrt(acos(-1)) * exp(-a * a), MONOTONE, PULSE(EDGE)) \
    UNARY(row, LIBM, erfc, -2 / sqrt(acos(-1)) * exp(-a * a), MONOTONE, PULSE(EDGE)) \
    UNARY(row, LIBM, tgamma, y * digamma(a), UNBOUNDED) \
    UNARY(row, VECTOR, floor, 0, AT_WHOLES) \
    UNARY(row, VECTOR, ceil, 0, AT_WHOLES) \
    UNARY(row, VECTOR, trunc, 0, AT_WHOLES) \
    UNARY(row, LIBM, round, 0, AT_HALVES) \
    UNARY(row, LIBM, rint, 0, AT_HALVES) \
    UNARY(row, LIBM, nearbyint, 0, AT_HALVES) \
    BINARY(row, LIBM, fmod, 1, rint((y - a) / b), JUMP(SAWTOOTH, y), REMAINDER(trunc)) \
    BINARY(row, LIBM, remainder, 1, rint((y - a) / b), JUMP(OTHER_JUMP, 2 * abs(y) - abs(b)), REMAINDER(rint)) \
    BINARY(row, LIBM, fdim, a > b, -(a > b), KINK(a - b), PIECES(if(less(b, a, 1), a - b, 0)), ALIKE) \
    BINARY(row, LIBM, nextafter, 1, 0, UNBOUNDED, ALIKE) \
    UNARY(row, VECTOR, fabs, sign(a), MAGNITUDE) \
    BINARY(row, VECTOR, copysign, sign(a) * sign(y), 0, JUMP(OTHER_JUMP, min(abs(a), abs(b))), \
           PIECES(if(b < 0, -1, 1) * if(less(a, 0, 1), -a, a)), UNITS({1, 0}, {1, 0}, {0, 1})) \
    row(VECTOR, fmin, "fmin", 2, sinew_fmin(a, b), equal(y, a), not equal(y, a), 0, LEAST) \
    row(VECTOR, fmax, "fmax", 2, sinew_fmax(a, b), equal(y, a), not equal(y, a), 0, MOST) \
    row(LIBM, fma, "fma", 3, fma(a, b, c), b, a, 1, PIECES(a * b + c), UNITS({1, 1}, {1, 0}, {0, 1}, {1, 1})) \
    row(LIBM, lgamma, "lgamma", 1, log_gamma(a), digamma(a), 0, 0, UNBOUNDED) \
    row(LIBM, ldexp, "ldexp", 2, scale_by_two(a, b), exp2(trunc(b)), 0, 0, JUMP(OTHER_JUMP, b - rint(b)), RAISED(1)) \
    row(VECTOR, is_nan, "isnan", 1, isnan(a) ? 1.0 : 0.0, 0, 0, 0, .jump = SINEW_OTHER_JUMP, TRUTH) \
    row(VECTOR, is_inf, "isinf", 1, fabs(a) == HUGE_VAL ? 1.0 : 0.0, 0, 0, 0, .jump = SINEW_OTHER_JUMP, TRUTH) \
    row(VECTOR, is_finite, "isfinite", 1, fabs(a) < HUGE_VAL ? 1.0 : 0.0, 0, 0, 0, .jump = SINEW_OTHER_JUMP, TRUTH) \
    row(VECTOR, sign, "sign", 1, isnan(a) ? a : (a > 0 ? 1.0 : 0.0) - (a < 0 ? 1.0 : 0.0), 0, 0, 0, JUMP(STAIRS, a), \
        TRUTH) \
    row(LIBM, draw, "(draw)", 2, fresh_draw(a, b), 0, 0, 0, UNBOUNDED) \
    row(LIBM, no_item, "(no item)", 2, (double)NAN, 0, 0, 0, UNBOUNDED, TRUTH) \
    row(VECTOR, clamp, "clamp", 3, sinew_minimum(sinew_maximum(a, b), c), (a >= b) * (a < c), (a < b) * (b < c), \
        max(a, b) >= c, KINK(min(abs(a - b), abs(max(a, b) - c))), \
        PIECES(if(less(a, b, 1), if(less(c, b, 1), c, b), if(less(c, a, 1), c, a))), ALIKE)
// clang-format on

#endif
