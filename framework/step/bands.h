// Bands: how far the tolerances of the states move some functions of them. What a function does within its band is
// noise, whatever its scale.
#ifndef SINEW_STEP_BANDS_H
#define SINEW_STEP_BANDS_H

#include "step/problem.h"

// Start it with the first four members.
typedef struct sinew_shaker {
    sinew_solver *solver;
    void (*compute)(void *context, double *values); // at the plan's states and time
    void *context;
    size_t count;
    double *states, *moves, *values[2]; // made when first needed
} sinew_shaker;

// For a `share` of the tolerances, at the plan's states and time, which it leaves as they are. Returns the functions
// there, which last until the next call.
const double *sinew_find_bands(sinew_shaker *shaker, double share, double *bands);

#endif
