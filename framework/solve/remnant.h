// Remnants: states far below the automatic `atol` that keep to themselves, as the infected do between two epidemics.
// One may grow again, and its error with it, so it is held to a tolerance that follows its size.
#ifndef SINEW_SOLVE_REMNANT_H
#define SINEW_SOLVE_REMNANT_H

#include "solve/solver.h"

#include <math.h>

struct sinew_remnants {
    bool any;
    int wait;                // steps until the next look
    double length;           // of the latest step
    double *atols, *peaks;   // by state; the first is infinite for what is no remnant
    bool *crossed, *retired; // it has changed sign; it can only go on dying away
    uint8_t *traits;         // see plan/dependence.h; these two are found when first needed
    bool autonomous;
    double *here, *slopes, *shrunk_slopes;
};

// NULL for a model in which none are followed.
sinew_remnants *sinew_make_remnants(sinew_solver *solver);
// Brings the remnants up to date, and takes a controlled method's step.
void sinew_step_with_remnants(sinew_solver *solver, void (*step)(void *solver));

// What a state is allowed, if the method would allow it `atol`.
static inline double sinew_state_atol(const sinew_solver *solver, size_t state, double atol) {
    const sinew_remnants *remnants = solver->remnants;
    return remnants && remnants->any && remnants->atols[state] < atol ? remnants->atols[state] : atol;
}

#endif
