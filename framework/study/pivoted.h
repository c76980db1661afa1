// Sparse LU factors by KLU, which is loaded when first needed. It is slower than the solvers' own, but it is complex
// and pivots, as a resonance or a ring of integrators needs.
#ifndef SINEW_STUDY_PIVOTED_H
#define SINEW_STUDY_PIVOTED_H

#include "solve/stiff/sparse.h"

#include <complex.h>

// Start one zeroed. It must be released, and must not be used after its arena is rewound.
typedef struct sinew_pivoted {
    struct sinew_klu *klu;
    sinew_fault *fault;
    size_t size, term_count;
    int *starts, *rows;
    size_t *slots; // by term
    double complex *values, *terms;
} sinew_pivoted;

// Terms at one place add up. The diagonal must be among them.
void sinew_lay_out_pivoted(sinew_pivoted *matrix, size_t size, const sinew_entry *places, size_t count,
                           sinew_arena *arena);
// From the `terms`. Fails if the matrix is singular.
bool sinew_factor_pivoted(sinew_pivoted *matrix);
void sinew_solve_pivoted(const sinew_pivoted *matrix, double complex *vector);
void sinew_release_pivoted(sinew_pivoted *matrix);

#endif
