// A descent by the objective's gradient, from near a minimum in the unit cube.
#ifndef SINEW_STUDY_OPTIMIZE_SLOPES_H
#define SINEW_STUDY_OPTIMIZE_SLOPES_H

#include "study/optimize/search.h"

typedef struct sinew_slope_descent sinew_slope_descent;

sinew_slope_descent *sinew_plan_slope_descent(sinew_optimization *search);
// Moves `point`, and counts its runs in `runs`. Returns whether the gradient has all but vanished there, which it does
// not on a crease, in noise, or where the model has none. Any thread may call it, and it raises nothing.
bool sinew_descend_slopes(sinew_slope_descent *own, const atomic_bool *cancelled, uint64_t most_runs, double *point,
                          uint64_t *runs);

#endif
