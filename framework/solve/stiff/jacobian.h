// Derivatives of the slopes with respect to the states.
#ifndef SINEW_SOLVE_STIFF_JACOBIAN_H
#define SINEW_SOLVE_STIFF_JACOBIAN_H

#include "solve/solver.h"

// Where to differentiate. None of these vectors may be the solver's states, which are overwritten.
typedef struct sinew_point {
    double time;
    const double *states, *slopes;
} sinew_point;

typedef struct sinew_jacobian {
    sinew_solver *solver;
    sinew_sparsity pattern;
    double *values;     // like the pattern's rows
    double *increments; // by state, for differences: the caller sets these, none of them zero
    double *near, *direction;
    uint32_t *columns;
    double eigenvalue, *mode; // the largest in size, as far as it is known
} sinew_jacobian;

// From the problem's arena.
sinew_jacobian sinew_make_jacobian(sinew_solver *solver, size_t widest);
// Sets increments that suit the tolerances, of which `weights` are the inverses.
void sinew_choose_increments(sinew_jacobian *jacobian, const double *states, const double *weights);
// Fills `values`: exactly, but for opaque laws and resting contacts. An entry that is not finite becomes 0.
void sinew_find_jacobian(sinew_jacobian *jacobian, const sinew_point *point);
// The `values` times a vector.
void sinew_multiply_jacobian(const sinew_jacobian *jacobian, const double *vector, double *product);
// The whole Jacobian, with what the pattern leaves out, times a vector: one evaluation, of first order.
void sinew_apply_jacobian(const sinew_jacobian *jacobian, const sinew_point *point, const double *vector,
                          double *product);
// Improves `eigenvalue`, in a few evaluations. The weights set the states' scales.
void sinew_find_eigenvalue(sinew_jacobian *jacobian, const sinew_point *point, const double *weights);

#endif
