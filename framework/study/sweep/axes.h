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

#endif
