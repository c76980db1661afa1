// Eigenvalues of a dense matrix, by LAPACK. It is loaded when first needed, since it would slow every start.
#ifndef SINEW_STUDY_EIGEN_H
#define SINEW_STUDY_EIGEN_H

#include "base/arena.h"

typedef struct sinew_spectrum {
    double *real, *imaginary; // a conjugate pair is side by side, with its positive part first
    double *vectors;          // if asked for, one after another; those of a pair are its real and imaginary parts
    double *errors;           // that rounding may have left in each, if they were checked
    double radius;
    const char *problem; // why there are none, or NULL
} sinew_spectrum;

// `matrix` is by columns.
sinew_spectrum sinew_find_spectrum(const double *matrix, size_t size, bool with_vectors, sinew_arena *arena);
// Gives that spectrum its errors, which takes as long again. If they are large, as in a flow that carries a quantity
// far, it tries for a better one by balancing the matrix fully.
void sinew_check_spectrum(sinew_spectrum *spectrum, const double *matrix, size_t size, sinew_arena *arena);
// From a point to the nearest eigenvalue.
double sinew_distance_to_spectrum(const sinew_spectrum *spectrum, size_t count, double real, double imaginary);

#endif
