// What the stiff methods share, and what `auto` needs to know of them.
#ifndef SINEW_SOLVE_STIFF_IMPLICIT_H
#define SINEW_SOLVE_STIFF_IMPLICIT_H

#include "solve/tolerance.h"

#include <float.h>
#include <math.h>

enum { SINEW_MOST_UNSEEN_STEPS = 2000 }; // in a row that are too short to move the time

// Work is counted and never timed, so that what is decided from it repeats on any machine and any number of threads. A
// unit is roughly a nanosecond of one core.
typedef struct sinew_implicit_report {
    double work;       // so far, evaluations apart
    double start_work; // what it may take to get up to speed
    double eigenvalue; // the model's largest in size, lately, in 1/s
} sinew_implicit_report;

// The `table` of a stiff integrator.
typedef struct sinew_implicit {
    sinew_implicit_report (*report)(const sinew_solver *solver);
} sinew_implicit;

// For models of at most SINEW_FEW_STATES.
extern const sinew_integrator sinew_radau;

// The inverses of the states' tolerances, in an attempt at a step.
void sinew_find_weights(sinew_solver *solver, const double *before, const double *after, double length,
                        double *weights);

// The allowance for the rounding of the time grows with the move, so a state that a diode throws would excuse itself.
// Where the model iterates, one that reads itself therefore takes shorter steps instead. Unless it is at zero, it gets
// the allowance only here, for the test of the error, and only as it leaves zero.
void sinew_ease_weights(const sinew_solver *solver, const double *before, const double *after, double length,
                        double *weights);

// The largest of |values*weights|, or NaN if one is; and where it is.
double sinew_weighted_size(sinew_isa isa, const double *values, const double *weights, size_t count);
size_t sinew_heaviest_state(const double *values, const double *weights, size_t count);

#endif
