// The inputs of a sweep's cases: a product of lists and ranges, and random draws.
#ifndef SINEW_STUDY_SWEEP_AXES_H
#define SINEW_STUDY_SWEEP_AXES_H

#include "study/replica.h"

typedef struct sinew_axes {
    sinew_experiment *experiment;
    SINEW_LIST_OF(struct sinew_axis) varied;
    SINEW_LIST_OF(struct sinew_draw) drawn;
    uint64_t samples, cases;
} sinew_axes;

// Adds the inputs to the experiment. Close the axes even if this raises a fault.
void sinew_open_axes(sinew_axes *axes, sinew_experiment *experiment, const sinew_sweep_request *request);
void sinew_close_axes(sinew_axes *axes);
// They depend on the index and run.seed alone.
void sinew_case_inputs(sinew_axes *axes, uint64_t index, double *row);

// The numbers of a list or a range that is written as for one axis, in scratch memory.
const double *sinew_list_numbers(sinew_sim *sim, const sinew_value *given, size_t most, size_t *count);

#endif
