// Finishing rows: their derivatives go to the sink, and their sums are zeroed for the next evaluation.
#ifndef SINEW_PLAN_FINISH_H
#define SINEW_PLAN_FINISH_H

#include "plan/plan.h"
#include "plan/schedule.h"

// Makes the lean and the full call from the units at `first`, and returns the first that it left.
const sinew_unit *sinew_emit_finishing(sinew_plan *plan, const sinew_unit *first, const sinew_unit *end,
                                       sinew_call calls[2]);

#endif
