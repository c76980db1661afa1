// Bands: how far the tolerances of the states move some functions of them. What a function does within its band is
// noise, whatever its scale.
#ifndef SINEW_STEP_BANDS_H
#define SINEW_STEP_BANDS_H

#include "step/problem.h"

#include <float.h>
#include <math.h>

// Start it with the first four or five members.
typedef struct sinew_shaker {
    sinew_solver *solver;
    void (*compute)(void *context, double *values); // at the plan's states and time
    void *context;
    size_t count;
    bool generous;                      // the larger change counts
    size_t draws;                       // each moves by other amounts, or some roundings would never change
    double *states, *moves, *values[3]; // made when first needed
} sinew_shaker;

// Of the tolerances: a move that shows little more than rounding.
static inline double sinew_rounding_share(const sinew_solver *solver) {
    return fmax(1e-5, 16 * DBL_EPSILON / solver->rtol);
}

// For a `share` of the tolerances, at the plan's states and time, which it leaves as they are. Returns the functions
// there, which last until the next call.
const double *sinew_find_bands(sinew_shaker *shaker, double share, double *bands);

#endif
