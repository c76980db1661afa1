// A magnitude in 16 bits, rounded down, for remembering one for each state. They compare as the magnitudes do.
#ifndef SINEW_SOLVE_LEADING_BITS_H
#define SINEW_SOLVE_LEADING_BITS_H

#include <math.h>
#include <sinew/elementary.h>
#include <stdint.h>

static inline uint16_t sinew_leading_bits(double number) {
    return (uint16_t)(sinew_bits_of(fabs(number)) >> 48);
}

static inline double sinew_from_leading_bits(uint16_t bits) {
    return sinew_from_bits((uint64_t)bits << 48);
}

#endif
