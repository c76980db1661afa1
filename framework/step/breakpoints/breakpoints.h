// Breakpoints: the jumps, kinks and narrow pulses of whatever depends on the time alone. They are found ahead, by
// interval arithmetic, so that a step can end on them.
#ifndef SINEW_STEP_BREAKPOINTS_H
#define SINEW_STEP_BREAKPOINTS_H

#include "step/switches.h"

typedef struct sinew_breakpoints sinew_breakpoints;

typedef struct sinew_horizon {
    double time; // no step may pass it
    bool jump;   // something switches there, so the solver must restart and the model be evaluated anew
} sinew_horizon;

// In the model's build; NULL if there are none. Fixed steps are told only of jumps.
sinew_breakpoints *sinew_make_breakpoints(sinew_switches *all);

// The first horizon later than `time` by more than rounding, or else `limit`. Everything that switches with time holds
// still before it, as this also sets `model->state.unbroken`. Constant inputs count at their present values, so ask
// again when one has changed. Raises a fault if the switches come too thick to follow.
sinew_horizon sinew_next_horizon(sinew_breakpoints *breakpoints, double time, double limit);

// A time for comparisons with `t` to see, so that they read as they do just after `time`. `breakpoints` may be NULL.
double sinew_time_after(sinew_breakpoints *breakpoints, double time);

#endif
