// One step of the Radau method on a small model: the polynomial whose slopes are the model's at the nodes.
#ifndef SINEW_SOLVE_STIFF_COLLOCATION_H
#define SINEW_SOLVE_STIFF_COLLOCATION_H

#include "solve/stiff/implicit.h"
#include "solve/stiff/review.h"
#include "solve/stiff/shifted.h"

enum { SINEW_RADAU_STAGES = 5 };

// Where a step starts or ends.
typedef struct sinew_endpoint {
    double time, states[SINEW_FEW_STATES], slopes[SINEW_FEW_STATES];
} sinew_endpoint;

typedef struct sinew_polynomial {
    double length;
    double stages[SINEW_FEW_STATES][SINEW_RADAU_STAGES]; // the changes from the start
} sinew_polynomial;

typedef struct sinew_collocation {
    sinew_solver *solver;
    const sinew_review *review;
    sinew_jacobian jacobian;
    sinew_shifted matrix;
    double weights[SINEW_FEW_STATES]; // of the latest attempt
    double factored_length;           // or 0
    double caution;                   // the error that Newton's method left lately, over its last change
    int iterations;                   // in the latest step
    bool rates_hold;                  // before the last of them
    uint64_t factorings, solves;
    size_t suspect;  // the state that the latest failure points to
    bool not_finite; // its slope
} sinew_collocation;

// Fills in the rest from the time and the states, and takes the Jacobian there, with `weights` as they are. Fails if a
// slope is not finite.
bool sinew_evaluate_endpoint(sinew_collocation *work, sinew_endpoint *at);
// Solves for `curve` over its length, guessing from the step that ended at `start` unless that is NULL. Returns its
// error in tolerances, or NaN if there is no solution.
double sinew_collocate(sinew_collocation *work, const sinew_endpoint *start, const sinew_polynomial *previous,
                       sinew_polynomial *curve);
// The same for the curve's end, judged by the Jacobian there, which it factors for a step of `next_length`.
double sinew_end_error(sinew_collocation *work, const sinew_endpoint *end, const sinew_polynomial *curve,
                       double next_length);
// Multiplies by the inverse of I - gamma J, for the gamma of the present factors.
void sinew_resolve_collocation(sinew_collocation *work, double *vector);
double sinew_gamma_of(const sinew_collocation *work);
// The states at a part of the step, from 0 to 1.
void sinew_polynomial_at(const sinew_polynomial *curve, const sinew_endpoint *start, double part, size_t count,
                         double *states);

#endif
