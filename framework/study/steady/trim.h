// Finding the inputs at which an equilibrium meets some targets.
#ifndef SINEW_STUDY_STEADY_TRIM_H
#define SINEW_STUDY_STEADY_TRIM_H

#include <sinew/linear.h>

// Sets the request's inputs, if it has any, and moves the states there. It builds the model anew.
void sinew_trim(sinew_sim *sim, const sinew_steady_request *request);

#endif
