// Solves (I - gamma J) x = b, the linear system of an implicit step.
#ifndef SINEW_SOLVE_STIFF_LINEAR_H
#define SINEW_SOLVE_STIFF_LINEAR_H

#include "solve/stiff/jacobian.h"
#include "solve/stiff/sparse.h"

// A state whose slope depends on one other state alone, as a position's on its velocity. It is substituted out.
typedef struct sinew_dependent {
    uint32_t state, leader;
    size_t entry; // of the Jacobian
} sinew_dependent;

typedef struct sinew_linear {
    const sinew_jacobian *jacobian;
    sinew_arena *arena;
    double gamma; // of the factors
    bool exact;   // otherwise they leave something out, and are only a preconditioner
    double factor_work, solve_work;

    double *dense; // by rows, if the model is small; or else NULL, and the rest is used
    uint32_t *pivots;

    sinew_sparse sparse;
    SINEW_LIST_OF(sinew_dependent) dependents;
    uint32_t *places;        // by state: in `reduced`; dependents share a spare one at the end
    size_t *slots;           // in the sparse values: by entry of the Jacobian, then for the diagonal
    double *gains, *reduced; // by state: how far it moves with the unknown that stands for it
} sinew_linear;

// From the problem's arena.
sinew_linear sinew_make_linear(const sinew_jacobian *jacobian);
// The same, but sparse at any size, so that the pivots lie on the diagonal. `whole` is as in sinew_lay_out_sparse().
sinew_linear sinew_make_sparse_linear(const sinew_jacobian *jacobian, bool whole);
// Call it whenever the Jacobian has changed. Fails if the matrix is singular.
bool sinew_factor_linear(sinew_linear *linear, double gamma);
void sinew_solve_linear(const sinew_linear *linear, double *vector);
// By sparse factors that sinew_round_sparse() has copied.
void sinew_solve_roughly(const sinew_linear *linear, double *vector);

// Of sparse factors, by state: whether they leave out an entry in its column, and the sign of its pivot if it has one.
bool sinew_is_column_cut(const sinew_linear *linear, size_t state);
bool sinew_is_pivot_positive(const sinew_linear *linear, size_t state);

#endif
