// Large models skip all that follows from an update whose rows are idle, as a Ground's are under bodies in the air.
//
// Nothing else reads the states of such rows, so they are finished in the same call as their update. That call then
// knows when there is nothing to add, and when a Runge-Kutta stage would leave the states as they are.
#ifndef SINEW_PLAN_IDLE_H
#define SINEW_PLAN_IDLE_H

#include "plan/move.h"
#include "plan/plan.h"
#include "plan/schedule.h"

// By table, in scratch memory: whether the minimal program finishes its rows so.
const bool *sinew_find_skippable(const sinew_plan *plan);
// Wraps the minimal call for some units. `batch` is that of their blocks, or NULL for single rows.
sinew_call sinew_skip_when_idle(sinew_plan *plan, const sinew_unit *first, const sinew_unit *end, sinew_call update,
                                sinew_block_batch *batch);

#endif
