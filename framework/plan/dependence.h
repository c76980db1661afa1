// How each derivative depends on the states and on the time, as far as the expressions show.
#ifndef SINEW_PLAN_DEPENDENCE_H
#define SINEW_PLAN_DEPENDENCE_H

#include "plan/plan.h"

// The traits of a derivative, or of any cell. A constant has none.
enum {
    SINEW_OF_TIME = 1, // or of something that changes between steps
    SINEW_OF_STATES = 2,
    SINEW_CURVED = 4,   // not known to be linear in the states, with constant factors
    SINEW_OF_WIRES = 8, // not from modules with constant inputs alone
};

// Finds the traits of each state's derivative.
// Returns whether the model seems autonomous: no events, ticks or expression of the time. A module may still read that.
bool sinew_find_dependence(const sinew_plan *plan, uint8_t *traits);

#endif
