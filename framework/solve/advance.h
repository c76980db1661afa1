// What a chained Runge-Kutta stage does to one state; stage.h explains it. Compiled plans include this too.
#ifndef SINEW_SOLVE_ADVANCE_H
#define SINEW_SOLVE_ADVANCE_H

#include <sinew/vec.h>

SINEW_INLINE void sinew_advance_state(double *state, double *before, double *change, double rate, double weight,
                                      double advance, bool first, bool last) {
    const double start = first ? *state : *before, total = first ? weight * rate : *change + weight * rate;
    if (first) *before = start;
    if (!last) *change = total;
    *state = start + (last ? total : advance * rate);
}

#endif
