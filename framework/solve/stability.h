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
    uint16_t *sizes;         // by state: the leading bits of the largest that it has been at a check
    int evidence;            // that the step is unstable; while there is any, every step is checked
    size_t suspects[2];      // states in the mode that gave the first of it
    double suspect_sizes[2]; // theirs then
    double rate;             // the size of the latest unstable eigenvalue
    uint32_t gap;
} sinew_stability;

// An instant is the start, a jump or an event. A single step from there may throw a state clear of its stiff part.
typedef enum sinew_check_timing {
    SINEW_CHECK_AT_INSTANT,
    SINEW_CHECK_ON_THE_WAY,
    SINEW_CHECK_AT_END
} sinew_check_timing;

sinew_stability sinew_make_stability(sinew_solver *solver, sinew_arena *arena, sinew_arena *scratch);
// With the states at `time`. Returns how many steps may pass until the next check, if this is not the last.
uint32_t sinew_check_stability(sinew_stability *check, double time, sinew_check_timing timing);

#endif
