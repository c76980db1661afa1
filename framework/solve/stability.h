// A fixed step outside its method's region of stability gives finite nonsense, which is bounded if the model's laws
// saturate. So a check looks for a state that the step does not resolve, finds the fastest mode in that state, and ends
// the run if the method amplifies it for several steps. A mode that nothing has excited, or that stays faint, is let
// be.
#ifndef SINEW_SOLVE_STABILITY_H
#define SINEW_SOLVE_STABILITY_H

#include "solve/solver.h"

typedef struct sinew_stability {
    sinew_solver *solver;
    sinew_arena *scratch;
    uint16_t *sizes;           // by state: the leading bits of the largest that it has been at a check
    int evidence;              // that the step is unstable; while there is any, every step is checked
    size_t suspect;            // the state that gave the first of it
    double suspect_size, rate; // its size then; and the latest unstable eigenvalue's
    uint32_t gap;
} sinew_stability;

// The first check is due after `gap` steps.
sinew_stability sinew_make_stability(sinew_solver *solver, sinew_arena *arena, sinew_arena *scratch);
// With the states at `time`. Returns how many steps may pass until the next check, if this is not the last.
uint32_t sinew_check_stability(sinew_stability *check, double time, bool last);

#endif
