// Sine, cosine and the exponential for updates. Unlike libm's they inline and vectorise. They only add and multiply,
// so they give the same bits on every instruction set.
#ifndef SINEW_ELEMENTARY_H
#define SINEW_ELEMENTARY_H

#include <sinew/vec.h>
#include <string.h>

#define SINEW_PI 3.14159265358979323846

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
    const real log2_high = 0x1.62e42fefap-1, log2_low = 0x1.cf79abc9e3b3ap-40;
    x = smaller(larger(x, -746), 710); // these already underflow and overflow
    real n = sinew_nearest_whole(x * 1.4426950408889634), r = x - n * log2_high - n * log2_low;
    real r2 = r * r, r4 = r2 * r2;
    real low = (0.1666666666666667 + 0.04166666666666667 * r) + r2 * (0.008333333333326136 + 0.0013888888888883748 * r);
    real middle = (0.00019841269874815837 + 2.4801587325544544e-05 * r) +
                  r2 * (2.7557255406281266e-06 + 2.7557273647209286e-07 * r);
    real high = 2.510521447632311e-08 + 2.091468525100242e-09 * r;
    real y = 1 + (r + r2 * (0.5 + r * (low + r4 * (middle + r4 * high))));
    real half = sinew_nearest_whole(n / 2); // 2^n alone may not be a normal double
    return y * sinew_two_to_the(half) * sinew_two_to_the(n - half);
}

// 1/sqrt(x) within 4%, by halving the exponent, at a tenth of the cost.
SINEW_INLINE real sinew_rough_inverse_root(real x) {
    return sinew_from_bits(0x5fe6eb50c7b537a9 - (sinew_bits_of(x) >> 1));
}

#endif

#endif
