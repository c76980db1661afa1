// Eigenvalues of a dense matrix, by LAPACK. It is loaded when first needed, since it would slow every start.
#ifndef SINEW_STUDY_EIGEN_H
#define SINEW_STUDY_EIGEN_H

#include "base/arena.h"

typedef struct sinew_spectrum {
    double *real, *imaginary; // a conjugate pair is side by side, with its positive part first
    double *vectors;          // if asked for, one after another; those of a pair are its real and imaginary parts
    double radius;
    const char *problem; // why there are none, or NULL
} sinew_spectrum;

// Overwrites `matrix`, which is by columns.
sinew_spectrum sinew_find_spectrum(double *matrix, size_t size, bool with_vectors, sinew_arena *arena);

#endif
