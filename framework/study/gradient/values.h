// The values that a gradient is by, or that a fit moves.
#ifndef SINEW_STUDY_GRADIENT_VALUES_H
#define SINEW_STUDY_GRADIENT_VALUES_H

#include "study/replica.h"

enum { SINEW_MOST_TUNED = 1000 };

typedef SINEW_LIST_OF(double) sinew_tuned_values;

// Adds a tuned input for each number that the path names, and appends what it is at the start. The elements of a
// selection move as one. `plain` is a replica with no inputs, and errors blame `option`.
void sinew_add_tuned_inputs(sinew_experiment *experiment, sinew_replica *plain, const char *option,
                            sinew_named_text given, sinew_tuned_values *values);

#endif
