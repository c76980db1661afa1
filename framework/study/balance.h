// Balancing: the diagonal similarity that gives a matrix its least Frobenius norm, and so brings it as near to a normal
// one as scaling can. Osborne's iteration, which LAPACK stops early, needs n^2 sweeps to carry a tilt along a chain of
// n states. This is Newton's method on the same sum, whose Hessian is the Laplacian of the matrix's graph.
#ifndef SINEW_STUDY_BALANCE_H
#define SINEW_STUDY_BALANCE_H

#include "base/arena.h"

#include <sinew/linear.h>

// The balanced entry is that of the matrix times 2^(exponents[column] - exponents[row]). The powers themselves may lie
// beyond the range of a double.
typedef struct sinew_balancing {
    int *exponents;
    const uint32_t *order; // of the states, in which the matrix is block upper triangular
} sinew_balancing;

sinew_balancing sinew_balance_fully(sinew_matrix a, sinew_arena *arena);
// Takes a balanced vector back to the matrix's own units, with its largest entry near 1. `imaginary` may be NULL.
void sinew_unbalance_vector(const int *exponents, size_t count, double *real, double *imaginary);

#endif
