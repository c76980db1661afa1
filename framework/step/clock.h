// Evenly spaced instants, start + n*period, which never drift and read as they were typed; or a module's list.
#ifndef SINEW_STEP_CLOCK_H
#define SINEW_STEP_CLOCK_H

#include "model/hooks/instants.h"
#include "solve/burst.h"

#include <math.h>

// When start and period are short decimals, they are held as whole numbers over a power of ten. One rounding then
// gives the double nearest to the decimal instant: 0.3, not 0.30000000000000004.
typedef struct sinew_clock {
    double start, period, scale;
    double tick, time;     // the next tick's number and instant
    sinew_instants listed; // in place of the period
} sinew_clock;

// The clock's next tick is the first at `time` or after it, up to rounding.
sinew_clock sinew_make_clock(double start, double period, double time);

sinew_clock sinew_follow_instants(sinew_model *model, sinew_ref source, const sinew_value *naming, double time);
void sinew_advance_listed(sinew_clock *clock);

static inline sinew_grid sinew_grid_of(const sinew_clock *clock) {
    return (sinew_grid){clock->start, clock->period, clock->scale};
}

static inline double sinew_tick_time(const sinew_clock *clock, double tick) {
    return sinew_grid_time(sinew_grid_of(clock), tick);
}

static inline void sinew_advance_clock(sinew_clock *clock) {
    if (__builtin_expect(clock->listed.times != NULL, false))
        sinew_advance_listed(clock);
    else
        clock->time = sinew_tick_time(clock, ++clock->tick);
}

// Whether `a` is earlier than `b` by more than rounding, in a run that began at `start`.
static inline bool sinew_earlier(double a, double b, double start) {
    return b - a > SINEW_ROUNDING * (fabs(a) + fabs(start));
}

#endif
