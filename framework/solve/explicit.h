// What a solver that switches methods needs from dopri5 and dop853. `solver` is one created with either of them.
#ifndef SINEW_SOLVE_EXPLICIT_H
#define SINEW_SOLVE_EXPLICIT_H

#include "solve/solver.h"

// Hairer's estimate of the model's largest |eigenvalue| in the latest step, in 1/s; 0 if the step showed none. Ask with
// the states at the step's end. It costs no evaluation, and about as much arithmetic as one stage.
double sinew_explicit_eigenvalue(sinew_solver *solver);
// Likewise, how quickly the solution itself bent in that step. The model is stiff if this is far less.
double sinew_explicit_motion_rate(sinew_solver *solver);
// Steps are unstable beyond this step*|eigenvalue|. On a stiff model they hover near it.
double sinew_explicit_stability_limit(const sinew_solver *solver);

// The length that the next step will try, horizons and `dt` apart. A restart keeps it; 0 has it chosen afresh.
double sinew_explicit_step_size(const sinew_solver *solver);
void sinew_set_explicit_step_size(sinew_solver *solver, double length);

#endif
