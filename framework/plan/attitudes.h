// The rates of attitudes, without an evaluation of the whole model. A symplectic method needs them in mid-step.
#ifndef SINEW_PLAN_ATTITUDES_H
#define SINEW_PLAN_ATTITUDES_H

#include "plan/plan.h"

// Whether a quaternion's rate follows from the states and constants of its own instance, as a RigidBody's does.
bool sinew_turns_by_itself(const sinew_plan *plan, const sinew_variable *attitude);
// Brings the rates of all such up to date, and leaves the other rates of their instances meaningless.
void sinew_find_attitude_rates(sinew_plan *plan);

#endif
