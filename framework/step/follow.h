// Followers: the modules that are told about each step. sinew/follow.h has their side of it.
#ifndef SINEW_STEP_FOLLOW_H
#define SINEW_STEP_FOLLOW_H

#include "step/problem.h"

typedef struct sinew_followers sinew_followers;

// In the model's build; NULL if there are none.
sinew_followers *sinew_make_followers(sinew_solver *solver);

// With the plan just after the instant. Returns whether any are left.
bool sinew_settle_followers(sinew_followers *all, double time, bool jumped);
// Before the solver takes its stride: the latest time at which they would have it end.
double sinew_open_followed_step(sinew_followers *all);
// Gives them the curves of their inputs over the latest stride, up to `end`. Returns where it should have ended.
double sinew_pass_curves(sinew_followers *all, double end);
// With the states at `time`, where the step ends. Returns whether the solver must restart.
bool sinew_close_followed_step(sinew_followers *all, double time);

#endif
