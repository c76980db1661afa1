// Forward sensitivities: one run of a replica, with the derivatives of its measures by its tuned inputs.
//
// Every cell has a *tangent*, with a lane for each of those inputs. The run takes its own steps. After each, a second
// solver takes the states' tangents over it, along the dense output, with slopes from the linearised graph. Where a
// derivative jumps at a time that moves with the inputs, the tangents jump by the product of the two (a saltation).
// What the graph does not hold is differenced by itself: the build, a hook, and an evaluation that slides or rests.
#ifndef SINEW_STUDY_GRADIENT_SENSITIVITY_H
#define SINEW_STUDY_GRADIENT_SENSITIVITY_H

#include "study/replica.h"

#include <stdatomic.h>

typedef struct sinew_sensitivity_request {
    sinew_replica *replica; // its tuned inputs come first
    const double *inputs;
    size_t lanes;
    bool apart;          // the tuned inputs are the model's own values, and each lane changes only its one
    bool keeps_method;   // it fails, where it would leave fixed steps
    const double *times; // ascending, at which to measure; or NULL for where the run ends
    size_t time_count;
    double *values; // [time][measured number]
    double *slopes; // [time][measured number][lane], or NULL for the values alone
    const atomic_bool *cancelled;
    _Atomic double *progress; // or NULL: gets the part of the run that is done
    bool left_fixed_steps;    // a result: the model jumps with its states, so error control has run it
} sinew_sensitivity_request;

// It raises nothing: the replica's simulation has the error.
sinew_status sinew_find_sensitivities(sinew_sensitivity_request *request);

#endif
