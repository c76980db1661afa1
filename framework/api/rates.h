// An input that is declared RATE_OF another, and is not its derivative, gives finite nonsense. So it ends the run.
#ifndef SINEW_API_RATES_H
#define SINEW_API_RATES_H

#include "step/problem.h"

typedef struct sinew_rates sinew_rates;

// From the model's build, or NULL if there are none to check.
sinew_rates *sinew_find_claimed_rates(sinew_solver *solver);
// With the states at `time`, in the latest stride.
void sinew_check_rates(sinew_rates *rates, double time);

#endif
