// The sink of a chained Runge-Kutta stage. It overwrites the states tile by tile, and needs only two vectors besides
// them.
#ifndef SINEW_SOLVE_STAGE_H
#define SINEW_SOLVE_STAGE_H

#include "solve/advance.h"
#include "solve/problem.h"

typedef struct sinew_stage {
    sinew_sink sink;
    sinew_advance advance;
    bool blown_up; // the last stage left a state that is not finite
} sinew_stage;

sinew_sink sinew_stage_sink(sinew_isa isa);

#endif
