// What counts as a pivot, both when one is chosen and when it is used again.
#ifndef SINEW_SOLVE_PIVOTING_H
#define SINEW_SOLVE_PIVOTING_H

#include <stdbool.h>

// Against the terms that cancelled in it. A redundant constraint leaves the square of an error in the geometry.
static inline double sinew_least_pivot(bool redundant) {
    return redundant ? 1e-10 : 1e-14;
}

#endif
