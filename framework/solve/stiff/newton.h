// Newton's method for the equation of an implicit step. It keeps the Jacobian and its factors while they serve.
#ifndef SINEW_SOLVE_STIFF_NEWTON_H
#define SINEW_SOLVE_STIFF_NEWTON_H

#include "solve/stiff/krylov.h"
#include "solve/stiff/review.h"

// correction + share*history = gamma*slopes(time, predicted + correction)
typedef struct sinew_corrector {
    double time, length, gamma, share;
    const double *before, *predicted, *history;
    const sinew_review *review;
    double *weights;  // get the inverses of the states' tolerances
    double tolerance; // for the correction's error times the weights
} sinew_corrector;

typedef struct sinew_newton {
    sinew_solver *solver;
    sinew_jacobian jacobian;
    sinew_linear linear;
    sinew_krylov krylov;      // unless `linear` is exact
    sinew_corrector equation; // the latest
    double *states, *slopes, *residual, *earlier, *change;
    double *noise; // in the slopes, from the rounding of the states
    int life;      // solves that the Jacobian has left
    double rate;   // of convergence with these factors
    bool rounds;   // they serve in single precision

    double work;        // in linear algebra so far, in the units of solve/stiff/implicit.h
    double factored_at; // that work, after the latest factoring
    size_t suspect;     // the state that the latest failure points to
    bool not_finite;    // its slope
} sinew_newton;

// From the problem's arena. It must not move afterwards, and its Krylov solver must be released.
void sinew_make_newton(sinew_newton *newton, sinew_solver *solver);
// Overwrites the solver's states, and raises nothing. If it fails, a shorter step may do.
bool sinew_correct(sinew_newton *newton, const sinew_corrector *equation, double *correction);
// Multiplies by the inverse of I - gamma J, for the gamma of `linear` if that is exact, or else of the latest equation.
void sinew_resolve_newton(sinew_newton *newton, double *vector);

#endif
