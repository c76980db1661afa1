// Finishing rows: their derivatives go to the sink, and their sums are zeroed for the next evaluation.
#ifndef SINEW_PLAN_FINISH_H
#define SINEW_PLAN_FINISH_H

#include "plan/plan.h"
#include "plan/schedule.h"

// Makes the minimal and the full call from the units at `first`, and returns the first that it left. The minimal one
// leaves out the tables that are `skippable`: see idle.h.
const sinew_unit *sinew_emit_finishing(sinew_plan *plan, const sinew_unit *first, const sinew_unit *end,
                                       const bool *skippable, sinew_call calls[2]);

bool sinew_is_finishing(const sinew_plan *plan, sinew_call call);
// These take such a call.
sinew_sink *const *sinew_sink_of_finishing(sinew_call call);
// Returns whether it finishes these rows. If so, `others` does all the rest, and runs nothing if there is none.
bool sinew_finish_others(sinew_plan *plan, sinew_call call, const sinew_table *table, uint32_t first, uint32_t count,
                         sinew_call *others);

#endif
