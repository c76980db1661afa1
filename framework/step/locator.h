// The locator, for switches, pulses and conditions in the states, which nothing foretells.
//
// After each error-controlled step it finds the crossings of the switching functions on the dense output. The step
// ends at the first crossing of a switch that is held. It stands if error control has seen the rest. If not, it is
// taken again: with the switches that it crossed held, or to the top of a pulse. The conditions of Events are
// searched in the same pass, and keep the first time at which one turns true.
#ifndef SINEW_STEP_LOCATOR_H
#define SINEW_STEP_LOCATOR_H

#include "step/conditions.h"
#include "step/problem.h"
#include "step/switches.h"

typedef struct sinew_step_verdict {
    double end;
    bool stands; // up to there; if not, it is to be taken again, no further
} sinew_step_verdict;

typedef struct sinew_locator sinew_locator;

// In the model's build; NULL if there is nothing to locate. Either of the lists may be NULL.
sinew_locator *sinew_make_locator(sinew_solver *solver, sinew_switches *all, sinew_conditions *conditions);
// Its switching functions, without the guards; and the surfaces on which some slide. It may be NULL.
size_t sinew_count_switches(const sinew_locator *locator);
size_t sinew_count_surfaces(const sinew_locator *locator);

// Before a step: the latest time at which it should end.
double sinew_open_located_step(sinew_locator *locator);
// For the solver's latest stride, which is to end by `end`. It leaves the states anywhere in that.
sinew_step_verdict sinew_locate(sinew_locator *locator, double end);
// With the states at `time`, where the step ends. Returns whether the solver must restart.
bool sinew_close_located_step(sinew_locator *locator, double time);
// With the plan just after an instant at which anything may have jumped. Returns the same.
bool sinew_settle_switches(sinew_locator *locator);

#endif
