// Following the roots of nonlinear equations through an error-controlled step, by continuation.
//
// The step's length suits the states, and may be far too long for Newton's method to keep to one root. So the roots are
// found along the dense output, each from the one before, at times close enough to rule out a hop to another. Whoever
// looks into the step then gets guesses from that path. A step is cut only where a root vanishes, or the path is very
// long.
#ifndef SINEW_STEP_ROOTS_H
#define SINEW_STEP_ROOTS_H

#include "step/problem.h"

// Gives the solver its `guide`, unless it takes fixed steps or the unknowns are all linear.
void sinew_make_guide(sinew_solver *solver);
// With the states at the end of the latest stride, where it leaves them. Returns how far the step may go, and fails if
// one vanishes at the start.
double sinew_follow_roots(sinew_solver *solver);

#endif
