// At some places in a step, an explicit method's estimate is blind to a kink or to the flank of a pulse, and passes
// thousands of tolerances. This is a second opinion, from Clenshaw and Curtis's quadrature of the derivatives along the
// dense output, at the points of a panel.
#ifndef SINEW_STEP_QUADRATURE_H
#define SINEW_STEP_QUADRATURE_H

#include "step/problem.h"

typedef struct sinew_quadrature {
    sinew_solver *solver;
    double *slopes, *sum; // like the states; made when first needed
    int summed;           // points so far; to be zeroed for each step
} sinew_quadrature;

// Takes the next point of a panel from the step's start to `end`, with the states there.
void sinew_add_to_quadrature(sinew_quadrature *own, double time, double end);
// Whether it passes the step up to `end`. It takes the points that are missing.
bool sinew_quadrature_agrees(sinew_quadrature *own, double end);

#endif
