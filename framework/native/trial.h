// Trying a plan's programs, to compare compiled code with the kernels before it takes over. Compilers have faults too.
#ifndef SINEW_NATIVE_TRIAL_H
#define SINEW_NATIVE_TRIAL_H

#include "plan/plan.h"

// A hash of an evaluation and of a step from states near the present ones, which it leaves as they are. The `stepper`,
// if not NULL, takes that step.
uint64_t sinew_try_plan(sinew_plan *plan, struct sinew_stepper *stepper);

#endif
