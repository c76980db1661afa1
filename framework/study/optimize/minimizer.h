// One search by NLopt for a minimum in the unit cube. Its methods use no random numbers.
#ifndef SINEW_STUDY_OPTIMIZE_MINIMIZER_H
#define SINEW_STUDY_OPTIMIZE_MINIMIZER_H

#include "base/arena.h"

typedef struct sinew_nlopt sinew_nlopt;

typedef struct sinew_minimizer {
    bool global;            // DIRECT-L over the whole cube, or else Nelder-Mead from `point`
    double step, tolerance; // the first size of the simplex, and the size at which it has converged
    uint64_t most_runs;
    size_t count;
    double *point, cost;                                // the best that it has seen; the cost may start as infinite
    double (*cost_at)(void *context, const double *at); // NaN calls the search off
    // With this it takes SLSQP in place of Nelder-Mead. It gives the gradient where the latest cost was.
    void (*gradient_at)(void *context, double *gradient);
    void *context;
    sinew_fault *fault; // only marked as exhausted, if memory runs out
} sinew_minimizer;

const sinew_nlopt *sinew_load_nlopt(sinew_arena *arena);
// Returns whether it converged. Any thread may call it, and it raises nothing.
bool sinew_minimize(const sinew_nlopt *nlopt, sinew_minimizer *minimizer);

#endif
