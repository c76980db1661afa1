// GMRES, by SUNDIALS, for when the factors are not those of the whole matrix. They precondition from the right, so the
// residual that it tests is the true one, however poor they are.
#ifndef SINEW_SOLVE_STIFF_KRYLOV_H
#define SINEW_SOLVE_STIFF_KRYLOV_H

#include "solve/stiff/linear.h"

// The whole matrix times a vector. It may raise no fault but those that an evaluation does.
typedef void sinew_product(void *context, const double *vector, double *product);

typedef struct sinew_krylov {
    const sinew_linear *linear;
    sinew_product *multiply;
    void *context;
    struct sinew_gmres *gmres;
} sinew_krylov;

// Mostly from the problem's arena. It must not move afterwards, and must be released even if this fails.
void sinew_make_krylov(sinew_krylov *krylov, const sinew_linear *linear, sinew_product *product, void *context);
// Also for one that is all zeros.
void sinew_release_krylov(sinew_krylov *krylov);
// Solves in place, until the length of the residual times `weights` is within `tolerance`. Returns whether it got
// there.
bool sinew_solve_krylov(const sinew_krylov *krylov, const double *weights, double tolerance, double *vector);

#endif
