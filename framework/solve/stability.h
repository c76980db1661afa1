// A fixed step outside its method's region of stability gives finite nonsense, so it ends the run.
#ifndef SINEW_SOLVE_STABILITY_H
#define SINEW_SOLVE_STABILITY_H

#include "solve/solver.h"

typedef struct sinew_stability sinew_stability;

sinew_stability *sinew_make_stability(sinew_solver *solver, sinew_arena *arena);
// With the states at `time`. Returns how many steps may pass until the next check, at most.
uint32_t sinew_check_stability(sinew_stability *check, double time, bool last);

#endif
