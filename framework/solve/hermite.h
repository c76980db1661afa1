// Cubic Hermite interpolation over the latest stride, for methods with no dense output of their own.
#ifndef SINEW_SOLVE_HERMITE_H
#define SINEW_SOLVE_HERMITE_H

#include "solve/solver.h"

typedef struct sinew_hermite {
    double *after, *slopes[2];
    bool ready; // the method clears this at each step
} sinew_hermite;

void sinew_interpolate_hermite(sinew_solver *solver, sinew_hermite *hermite, const double *before, double time);

#endif
