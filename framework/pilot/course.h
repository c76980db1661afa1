// The courses of signals that depend on the states, over a span in which their lookouts may cross.
#ifndef SINEW_PILOT_COURSE_H
#define SINEW_PILOT_COURSE_H

#include "pilot/signal.h"

enum { SINEW_QUARTIC_DEGREE = 4 };

typedef struct sinew_quartic {
    uint32_t signal;
    double misfit; // how far it may be from the truth
    double terms[SINEW_QUARTIC_DEGREE + 1];
} sinew_quartic;

// Turns its values at 0, 1, ... 4 into its coefficients. It is constant if none is further than `noise` from the first.
void sinew_fit_quartic(sinew_quartic *quartic, double noise);
double sinew_quartic_at(const sinew_quartic *quartic, double position);
sinew_course sinew_quartic_course(const sinew_quartic *quartic, double from, double to);

// Fills in the course of an operation or a lookout from those of its operands.
void sinew_enclose_signal(const sinew_signals *signals, uint32_t index, sinew_course *courses, double length);
// How many of the lookout's levels part two values of its operand.
double sinew_levels_between(const sinew_signal *lookout, double a, double b);
bool sinew_may_cross(const sinew_signal *lookout, const sinew_course *operand);

#endif
