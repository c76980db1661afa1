// Solves (shift I - J) x = b for a small Jacobian and four complex shifts at once, one in each lane.
#ifndef SINEW_SOLVE_STIFF_SHIFTED_H
#define SINEW_SOLVE_STIFF_SHIFTED_H

#include "solve/stiff/jacobian.h"
#include "solve/stiff/quad.h"

typedef struct sinew_complexes {
    sinew_quad real, imaginary;
} sinew_complexes;

typedef struct sinew_shifted {
    const sinew_jacobian *jacobian;
    sinew_complexes *factors; // by rows, with the diagonal inverted
    uint32_t *pivots;
} sinew_shifted;

// From the problem's arena.
sinew_shifted sinew_make_shifted(const sinew_jacobian *jacobian);
// Fails if a matrix is singular.
bool sinew_factor_shifted(const sinew_shifted *matrix, const sinew_complexes *shifts);
void sinew_solve_shifted(const sinew_shifted *matrix, sinew_complexes *vector);

SINEW_INLINE void sinew_subtract_product(sinew_complexes *to, const sinew_complexes *a, const sinew_complexes *b) {
    to->real -= a->real * b->real - a->imaginary * b->imaginary;
    to->imaginary -= a->real * b->imaginary + a->imaginary * b->real;
}

SINEW_INLINE void sinew_multiply_by(sinew_complexes *a, const sinew_complexes *b) {
    *a = (sinew_complexes){a->real * b->real - a->imaginary * b->imaginary,
                           a->real * b->imaginary + a->imaginary * b->real};
}

#endif
