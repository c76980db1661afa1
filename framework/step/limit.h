// Groups say how long a step may be for it to miss nothing of theirs.
#ifndef SINEW_STEP_LIMIT_H
#define SINEW_STEP_LIMIT_H

#include "step/problem.h"

// `limit` is the one at the present states, or 0 to find that out. The first returns the latest time at which the
// solver's stride should end, and the second, once it has been taken, where it should have.
double sinew_end_within_limit(sinew_solver *solver, double *limit);
double sinew_check_limit(sinew_solver *solver, double *limit);

// Fails if a group needs the coming fixed step to be shorter. Returns whether none ever will, with its present inputs.
bool sinew_check_fixed_step(sinew_solver *solver);

#endif
