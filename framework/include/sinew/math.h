// With this header, the functions of libm that it names inline, vectorise and give the same bits on every instruction
// set. module.h does not include it. In C++, include it after the standard headers.
#ifndef SINEW_MATH_H
#define SINEW_MATH_H

#include <sinew/elementary.h>

SINEW_INLINE real sinew_tan(real x) {
    return sine(x) / cosine(x);
}

SINEW_INLINE real sinew_asin(real x) {
    return sinew_atan(x / sqrt((1 - x) * (1 + x)));
}

SINEW_INLINE real sinew_acos(real x) {
    return 2 * sinew_atan(sqrt((1 - x) / (1 + x)));
}

SINEW_INLINE real sinew_sinh(real x) {
    return (sinew_expm1(x) - sinew_expm1(-x)) / 2;
}

SINEW_INLINE real sinew_cosh(real x) {
    return (exponential(x) + exponential(-x)) / 2;
}

SINEW_INLINE real sinew_acosh(real x) {
    return 2 * sinew_asinh(sqrt((x - 1) / 2));
}

SINEW_INLINE real sinew_atanh(real x) {
    return (sinew_log1p(x) - sinew_log1p(-x)) / 2;
}

#define sin(x) sine(x)
#define cos(x) cosine(x)
#define exp(x) exponential(x)
#define exp2(x) sinew_pow(2, x)
#define log(x) sinew_logarithm(x)
#define log2(x) (sinew_logarithm(x) / SINEW_LOG2)
#define log10(x) (sinew_logarithm(x) / 2.30258509299404568402)
#define tan(x) sinew_tan(x)
#define asin(x) sinew_asin(x)
#define acos(x) sinew_acos(x)
#define atan(x) sinew_atan(x)
#define sinh(x) sinew_sinh(x)
#define cosh(x) sinew_cosh(x)
#define tanh(x) sinew_tanh(x)
#define asinh(x) sinew_asinh(x)
#define acosh(x) sinew_acosh(x)
#define atanh(x) sinew_atanh(x)
#define expm1(x) sinew_expm1(x)
#define log1p(x) sinew_log1p(x)
#define cbrt(x) sinew_cbrt(x)
#define pow(a, b) sinew_pow(a, b)
#define atan2(a, b) sinew_atan2(a, b)
#define hypot(a, b) sinew_hypot(a, b)
#define fmin(a, b) sinew_fmin(a, b)
#define fmax(a, b) sinew_fmax(a, b)

#endif
