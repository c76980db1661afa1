// A plan as a problem for the solvers, and the choice among them.
#ifndef SINEW_STEP_PROBLEM_H
#define SINEW_STEP_PROBLEM_H

#include "plan/plan.h"
#include "solve/solver.h"

// The methods, then NULL.
const sinew_integrator *sinew_integrator_at(size_t index);
// Whether the method will be controlled, which is known before the model is built.
bool sinew_asks_for_error_control(sinew_model *model);
// Chooses the method from the model's run settings, and refuses those that do not fit it.
const sinew_integrator *sinew_choose_integrator(sinew_model *model);

// With the plan's states and the run's settings, but no method yet: enough for derivatives and Jacobians.
sinew_solver sinew_pose_problem(sinew_plan *plan, sinew_statistics *statistics);
void sinew_create_solver(sinew_solver *solver, const sinew_integrator *integrator, sinew_plan *plan,
                         sinew_statistics *statistics);

// Puts the states and the time at a place in the latest stride, from the dense output.
void sinew_move_within(sinew_solver *solver, double time);

#endif
