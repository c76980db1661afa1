// A Runge-Kutta stage that builds on the one before it alone. Compiled plans include this too.
#ifndef SINEW_SOLVE_ADVANCE_H
#define SINEW_SOLVE_ADVANCE_H

#include <stdbool.h>

// The first stage saves the states in `before`. Each adds weight*rate to `change`, and leaves the states at
// before + advance*rate; the last leaves them at before + change.
typedef struct sinew_advance {
    const double *states;
    double *before, *change;
    double weight, advance; // both times the step
    bool first, last;
} sinew_advance;

// For one state, or a vector of them.
#define SINEW_ADVANCE_STATE(state, before, change, rate, weight, advance, first, last)                                 \
    {                                                                                                                  \
        const __typeof__((state) + 0) slope = (rate), start = (first) ? (state) : (before),                            \
                                      total = (first) ? (weight)*slope : (change) + (weight)*slope;                    \
        if (first) (before) = start;                                                                                   \
        if (!(last)) (change) = total;                                                                                 \
        (state) = start + ((last) ? total : (advance)*slope);                                                          \
    }

#endif
