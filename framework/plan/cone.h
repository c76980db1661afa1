// In a large model, a change in one state takes many evaluations to travel far. So what becomes of that state over a
// few of them can be found from the jobs around it alone.
#ifndef SINEW_PLAN_CONE_H
#define SINEW_PLAN_CONE_H

#include "plan/plan.h"

// As in sinew_callbacks, for the state at `cell`.
sinew_cone sinew_find_cone(sinew_plan *plan, uint32_t cell, int evaluations);
void sinew_derive_cone(sinew_plan *plan, const sinew_cone *cone, sinew_sink *sink);

#endif
