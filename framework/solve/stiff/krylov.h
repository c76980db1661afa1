// GMRES on (I - gamma J) x = b, for when the factors leave part of the Jacobian out. They precondition from the right,
// so the residual that it tests is the true one, however poor they are.
#ifndef SINEW_SOLVE_STIFF_KRYLOV_H
#define SINEW_SOLVE_STIFF_KRYLOV_H

#include "solve/stiff/linear.h"

enum { SINEW_MOST_DIRECTIONS = 30 };

typedef struct sinew_krylov {
    const sinew_linear *linear;
    double *basis[SINEW_MOST_DIRECTIONS + 1], *trial; // the basis is scaled by the weights
} sinew_krylov;

// From the model's build.
sinew_krylov sinew_make_krylov(const sinew_linear *linear);
// Solves in place, until the length of the residual times `weights` is within `tolerance`. Returns whether it got
// there.
bool sinew_solve_krylov(const sinew_krylov *krylov, const sinew_point *point, double gamma, const double *weights,
                        double tolerance, double *vector);
// Takes out of a vector of the basis its `parts` along the earlier ones, and then its length, which is the last part.
void sinew_orthonormalise(double *const *basis, size_t index, size_t count, double *parts);

#endif
