// The switches between the pairs of a group. They are too many to list, so each stretch of a step has its own list: the
// pairs that the group finds near, given bounds on what it reads. Those are then located as any others are.
//
// A step holds them all, and ends at the first crossing. Where they crowd so that error control would pass several in a
// step, it is left to do so, and the step is taken again only if a pair has come and gone within it.
#ifndef SINEW_STEP_PAIRS_H
#define SINEW_STEP_PAIRS_H

#include "plan/group.h"
#include "step/locator.h"

typedef struct sinew_pair_locator sinew_pair_locator;

// In the model's build; NULL if there is nothing to locate.
sinew_pair_locator *sinew_make_pair_locator(sinew_solver *solver);

// Before each attempt at a step. Unless it `may_pass` them, it holds them however they crowd.
void sinew_open_paired_step(sinew_pair_locator *locator, bool may_pass);
// For the solver's latest stride, as far as `end`. It leaves the states anywhere in that.
sinew_step_verdict sinew_locate_pairs(sinew_pair_locator *locator, double end);
// Whether a step that ends at this time ends on a crossing.
bool sinew_lands_on_pair(const sinew_pair_locator *locator, double time);
// Lets go of the switches, and returns the same.
bool sinew_close_paired_step(sinew_pair_locator *locator, double time);
// After anything may have jumped. The next step finds the sides anew.
void sinew_unsettle_pairs(sinew_pair_locator *locator);

// A pair that has begun or ceased to act.
typedef struct sinew_switched_pair {
    sinew_group_call *call;
    sinew_listed_pair pair;
} sinew_switched_pair;

typedef SINEW_LIST_OF(sinew_switched_pair) sinew_switched_pairs;

// Finds the sides at once, if that is due. Returns the pairs that the latest step landed on.
sinew_switched_pairs sinew_settle_pairs(sinew_pair_locator *locator);

#endif
