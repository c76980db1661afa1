// Elementary functions for updates. Unlike libm's they inline and vectorise. They use only operations that round
// exactly, so they give the same bits on every instruction set. math.h gives them libm's names.
#ifndef SINEW_ELEMENTARY_H
#define SINEW_ELEMENTARY_H

#include <sinew/vec.h>
#include <string.h>

#define SINEW_PI 3.14159265358979323846
#define SINEW_LOG2 0.69314718055994530942

// A trace records each function as one operation.
#ifndef SINEW_TRACING

// ---- Parts ----

// Added to a number below 2^51, this rounds it to a whole one, which the sum's low bits then hold.
#define SINEW_ROUNDER 0x1.8p52

SINEW_INLINE uint64_t sinew_bits_of(real x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

SINEW_INLINE real sinew_from_bits(uint64_t bits) {
    real x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

SINEW_INLINE real sinew_nearest_whole(real x) {
    return (x + SINEW_ROUNDER) - SINEW_ROUNDER;
}

// sin(r + half_turns*pi), for whole half_turns and |r| <= 0.51 pi. The polynomials here are Chebyshev fits, with their
// terms paired to shorten the chain of dependent operations.
SINEW_INLINE real sinew_sine_near(real half_turns, real r) {
    real z = r * r, z2 = z * z, z4 = z2 * z2;
    real low =
        (0.00833333333333331 - 0.00019841269841251003 * z) + z2 * (2.7557319218112503e-06 - 2.5052107485885176e-08 * z);
    real high = (1.6058968982311192e-10 - 7.643709637264542e-13 * z) + z2 * 2.728258980834901e-15;
    real y = r + r * z * (-0.16666666666666666 + z * (low + z4 * high));
    return sinew_from_bits(sinew_bits_of(y) ^ (sinew_bits_of(half_turns + SINEW_ROUNDER) << 63));
}

// x - n*pi. Both n and pi are cut into pieces short enough for their products to be exact.
SINEW_INLINE real sinew_less_half_turns(real x, real n) {
    const real a = 0x1.921fb5p+1, b = 0x1.110b46p-25, c = 0x1.1a626p-53, d = 0x1.98a2e03707345p-76;
    real high = (n + 0x1p24 * SINEW_ROUNDER) - 0x1p24 * SINEW_ROUNDER, low = n - high;
    real r = x - high * a - low * a - high * b - low * b - high * c - low * c - n * d;
    return fabs(x) <= 1e14 ? r : (real)NAN;
}

// For a whole n from -1022 to 1023.
SINEW_INLINE real sinew_two_to_the(real n) {
    return sinew_from_bits(sinew_bits_of(n + (SINEW_ROUNDER + 1023)) << 52);
}

// What SINEW_PI lacks; and log(2) in two parts, of which the first has exact products with exponents.
#define SINEW_PI_LOW 1.2246467991473532e-16
#define SINEW_LOG2_HIGH 0x1.62e42fefap-1
#define SINEW_LOG2_LOW 0x1.cf79abc9e3b3ap-40

// exp(x - n log(2)) - 1, for the nearest whole n.
SINEW_INLINE real sinew_expm1_near(real x, real n) {
    real r = x - n * SINEW_LOG2_HIGH - n * SINEW_LOG2_LOW, r2 = r * r, r4 = r2 * r2;
    real low = (0.1666666666666667 + 0.04166666666666667 * r) + r2 * (0.008333333333326136 + 0.0013888888888883748 * r);
    real middle = (0.00019841269874815837 + 2.4801587325544544e-05 * r) +
                  r2 * (2.7557255406281266e-06 + 2.7557273647209286e-07 * r);
    real high = 2.510521447632311e-08 + 2.091468525100242e-09 * r;
    return r + r2 * (0.5 + r * (low + r4 * (middle + r4 * high)));
}

// Of an even number of terms, from the lowest power up.
SINEW_INLINE real sinew_polynomial(const real *terms, int count, real z) {
    real sum = terms[count - 2] + terms[count - 1] * z;
    for (int k = count - 4; k >= 0; k -= 2) sum = (terms[k] + terms[k + 1] * z) + z * z * sum;
    return sum;
}

// The m of x = m 2^n, between the roots of 1/2 and 2, for a positive and finite x.
SINEW_INLINE real sinew_fraction_of(real x, real *n) {
    const uint64_t root_of_half = 0x3fe6a09e667f3bcd, one = 0x3ff0000000000000;
    const uint64_t bits = sinew_bits_of(x < DBL_MIN ? x * 0x1p54 : x) + (one - root_of_half);
    *n = sinew_from_bits(sinew_bits_of(0x1p52) | bits >> 52) - (x < DBL_MIN ? 0x1p52 + 1077 : 0x1p52 + 1023);
    return sinew_from_bits((bits << 12 >> 12) + root_of_half);
}

// log(m)/s - 2, where s = (m - 1)/(m + 1) and z is its square.
SINEW_INLINE real sinew_log_tail(real z) {
    static const real terms[] = {0.6666666666666666, 0.40000000000000896, 0.285714285707929,   0.22222222394081534,
                                 0.1818179539245811, 0.15386252931250757, 0.13268424423504332, 0.1309022274000801};
    return z * sinew_polynomial(terms, 8, z);
}

SINEW_INLINE real sinew_log_or_limit(real x, real logarithm) {
    return x > 0 && x < HUGE_VAL ? logarithm : x == 0 ? -HUGE_VAL : x < 0 ? (real)NAN : x;
}

// Its first 26 bits, so that the product of two such is exact.
SINEW_INLINE real sinew_upper_half(real x) {
    return sinew_from_bits(sinew_bits_of(x) >> 27 << 27);
}

// How far a size is from the nearest whole number.
SINEW_INLINE real sinew_beyond_whole(real size) {
    return size >= 0x1p52 ? 0 : fabs(((size + 0x1p52) - 0x1p52) - size);
}

SINEW_INLINE real exponential(real x);

// The exponential magnifies any error in y log(size), so that is carried in two parts.
SINEW_INLINE real sinew_power_of_size(real size, real y) {
    real n, m = sinew_fraction_of(size, &n), share = 1 / (m + 1), s = (m - 1) * share;
    real s_high = sinew_upper_half(s), sum_high = sinew_upper_half(m + 1);
    real s_low = ((m - 1 - s_high * sum_high) - s_high * (m - (sum_high - 1))) * share;
    real rest = 2 * s_low + (s_high + s_low) * sinew_log_tail((s_high + s_low) * (s_high + s_low)) + n * SINEW_LOG2_LOW;
    real high = sinew_upper_half(n * SINEW_LOG2_HIGH + 2 * s_high + rest);
    real low = ((n * SINEW_LOG2_HIGH - high) + 2 * s_high) + rest, rough = y * sinew_log_or_limit(size, high);
    real first = sinew_upper_half(y) * high, second = (y - sinew_upper_half(y)) * high + y * low, sum = first + second;
    real power = exponential(fabs(rough) < 800 ? sum : rough), missing = power * ((first - sum) + second);
    return power + (fabs(missing) < HUGE_VAL ? missing : 0);
}

// ---- The functions ----

// Beyond 1e14, where doubles are a degree apart, these two give NaN.
SINEW_INLINE real sine(real x) {
    real n = sinew_nearest_whole(x * (1 / SINEW_PI));
    return sinew_sine_near(n, sinew_less_half_turns(x, n));
}

SINEW_INLINE real cosine(real x) {
    real n = sinew_nearest_whole(x * (1 / SINEW_PI) + 0.5);
    return sinew_sine_near(n, sinew_less_half_turns(x, n - 0.5));
}

// sin(2*pi*turns), up to 1e15 turns. It is cheaper than sine(), since whole turns come off exactly.
SINEW_INLINE real sine_of_turns(real turns) {
    real n = sinew_nearest_whole(2 * turns);
    return sinew_sine_near(n, fabs(turns) <= 1e15 ? SINEW_PI * (2 * turns - n) : (real)NAN);
}

SINEW_INLINE real exponential(real x) {
    x = smaller(larger(x, -746), 710); // these already underflow and overflow
    real n = sinew_nearest_whole(x * 1.4426950408889634), y = 1 + sinew_expm1_near(x, n);
    real half = sinew_nearest_whole(n / 2); // 2^n alone may not be a normal double
    return y * sinew_two_to_the(half) * sinew_two_to_the(n - half);
}

SINEW_INLINE real sinew_expm1(real x) {
    x = smaller(larger(x, -40), 710);
    real n = sinew_nearest_whole(x * 1.4426950408889634), half = sinew_two_to_the(n - 1);
    return 2 * (half * sinew_expm1_near(x, n) + (half - 0.5));
}

SINEW_INLINE real sinew_tanh(real x) {
    real grown = sinew_expm1(2 * smaller(fabs(x), 20));
    return copysign(grown / (grown + 2), x);
}

SINEW_INLINE real sinew_logarithm(real x) {
    real n, f = sinew_fraction_of(x, &n) - 1, s = f / (2 + f), half_square = f * f / 2;
    real rest = s * (half_square + sinew_log_tail(s * s)) + n * SINEW_LOG2_LOW;
    return sinew_log_or_limit(x, n * SINEW_LOG2_HIGH + (f - (half_square - rest)));
}

SINEW_INLINE real sinew_log1p(real x) {
    real sum = 1 + x, lost = (x - (sum - 1)) / sum;
    return sinew_logarithm(sum) + (fabs(lost) < 1 ? lost : 0);
}

SINEW_INLINE real sinew_pow(real x, real y) {
    const real size = fabs(x), power = sinew_power_of_size(size, y);
    const real fraction = sinew_beyond_whole(fabs(y)), odd = sinew_beyond_whole(fabs(y) / 2);
    // These choices are kept apart, as numbers, since gcc does not vectorise them when they are nested.
    const real sign = copysign(1, odd == 0.5 ? x : 1),
               refused = (x + (size - size)) * (fraction == 0 ? 0 : 1) < 0 ? (real)NAN : 1;
    const real usual = size == 1 ? 1 : power;
    return y == 2 ? x * x : (y == 0 ? 1 : usual) * sign * refused;
}

SINEW_INLINE real sinew_cbrt(real x) {
    real size = fabs(x), root = exponential(sinew_logarithm(size) * (1.0 / 3));
    return (size > 0) && (size < HUGE_VAL) ? copysign(root - (root - size / (root * root)) * (1.0 / 3), x) : x;
}

SINEW_INLINE real sinew_asinh(real x) {
    const real size = fabs(x), square = size * size;
    const bool large = size > 1e18;
    return copysign(sinew_log1p(large ? size : size + square / (1 + sqrt(1 + square))) + (large ? SINEW_LOG2 : 0), x);
}

// The argument is turned back by an eighth or a quarter of a turn, to within tan(pi/8).
SINEW_INLINE real sinew_atan(real x) {
    static const real terms[] = {-0.3333333333333333,  0.1999999999999981,    -0.14285714285661094,
                                 0.11111111105269593,  -0.09090908758775827,  0.07692296517303977,
                                 -0.06666427278780258, 0.058789548548018836,  -0.05230633784277601,
                                 0.045523672318843474, -0.034589424565783594, 0.016305609740121043};
    const real size = fabs(x), eighths = size > 2.414213562373095 ? 2 : size > 0.41421356237309503 ? 1 : 0;
    const real r = (eighths == 2 ? -1 : size - eighths) / (eighths == 2 ? size : 1 + eighths * size), z = r * r;
    const real small = r * z * sinew_polynomial(terms, 12, z) + eighths * (SINEW_PI_LOW / 4);
    return copysign(eighths * (SINEW_PI / 4) + (r + small), x);
}

SINEW_INLINE real sinew_atan2(real y, real x) {
    const real angle = sinew_atan(fabs(x) == fabs(y) ? (y == 0 ? 0 : 1) : fabs(y / x));
    return copysign(copysign(1, x) < 0 ? SINEW_PI - (angle - SINEW_PI_LOW) : angle, y);
}

SINEW_INLINE real sinew_hypot(real x, real y) {
    const real size = larger(fabs(x), fabs(y)), down = size > 0x1p400 ? 0x1p-600 : size < 0x1p-400 ? 0x1p600 : 1;
    const real length = sqrt(x * down * (x * down) + y * down * (y * down)) / down;
    return (fabs(x) == HUGE_VAL) || (fabs(y) == HUGE_VAL) ? HUGE_VAL : length;
}

SINEW_INLINE real sinew_fmin(real a, real b) {
    return isnan(a) ? b : smaller(a, b);
}

SINEW_INLINE real sinew_fmax(real a, real b) {
    return isnan(a) ? b : larger(a, b);
}

// 1/sqrt(x) within 4%, by halving the exponent, at a tenth of the cost.
SINEW_INLINE real sinew_rough_inverse_root(real x) {
    return sinew_from_bits(0x5fe6eb50c7b537a9 - (sinew_bits_of(x) >> 1));
}

#endif

#endif
