// Least squares within bounds: MINPACK's Levenberg-Marquardt method on the values that no bound holds, and then
// Gauss-Newton steps, which get closer than a sum of squares with the solver's noise in it can tell.
#ifndef SINEW_STUDY_FIT_SQUARES_H
#define SINEW_STUDY_FIT_SQUARES_H

#include "base/arena.h"
#include <sinew/sweep.h>

typedef struct sinew_minpack sinew_minpack;

typedef enum sinew_evaluation { SINEW_EVALUATED, SINEW_UNUSABLE, SINEW_CALLED_OFF } sinew_evaluation;

typedef struct sinew_squares {
    const sinew_minpack *minpack;
    size_t count, residual_count;
    const sinew_fitted *ranges;
    double noise; // the norm of the error that the residuals may have
    double rtol;  // of the columns of the Jacobian
    // `jacobian` is by columns, or NULL. It may raise nothing.
    sinew_evaluation (*evaluate)(void *context, const double *values, double *residuals, double *jacobian);
    void *context;

    double *values;                     // the start, and then the best
    double *residuals, *jacobian, cost; // there
} sinew_squares;

typedef enum sinew_convergence { SINEW_CONVERGED, SINEW_UNCONVERGED, SINEW_NO_START } sinew_convergence;

const sinew_minpack *sinew_load_minpack(sinew_arena *arena);
// The residuals and the Jacobian are then in `arena`.
sinew_convergence sinew_solve_squares(sinew_squares *problem, sinew_arena *arena);
// Fills in the inverse of J'J, or else marks the values that the Jacobian does not determine.
// `sizes` are those of the values.
void sinew_find_covariance(const sinew_squares *problem, const double *sizes, double *covariance, bool *undetermined,
                           sinew_arena *arena);

#endif
