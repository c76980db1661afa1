// The one rule for tolerances. A step may err in a state by rtol*|state|, plus the state's floor. That comes from:
//
// - The `atol` that the run gives. Without one, 0.01*rtol of a size beside which the state cannot matter: the present
//   largest of its peers, once it has been at zero or across it; or its own peak, if it is linear.
// - Its rounding noise, which the methods measure now and then in their own estimates of the error.
// - How far it moves in the rounding of the time, from when no step is short enough until the steps have recovered.
//   This takes a state at zero over a jump in its derivative.
//
// Each term has the state's own unit and comes from its own part of the model.
#ifndef SINEW_SOLVE_TOLERANCE_H
#define SINEW_SOLVE_TOLERANCE_H

#include "solve/solver.h"

#include <math.h>

enum { SINEW_NOISE_GAIN = 64 }; // of a floor over a sample, so that the worst of many leaves the steps room to grow

struct sinew_tolerance {
    double *floors;
    bool stale; // the floors must be found again, for each attempt at this step
    uint64_t steps;

    const uint32_t *peers;    // by state, the first of them; or NULL
    const bool *linear;       // by state, or NULL
    double *peaks;            // since the latest restart, if any state is linear
    struct sinew_past *pasts; // by state

    double *noise;           // or NULL until there is some
    bool noise_changed;      // in this step
    int wait;                // steps until it is measured again
    bool rejected, troubled; // an attempt has failed at this step; and since the latest sample
    bool hurried;            // that was cut short, to confirm what was seen for the first time

    double time_error;   // or 0
    int steps_left;      // for which that is allowed
    bool *may_be_thrown; // by state, or NULL: see sinew_ease_weights()
    bool runs_away;      // a state grows ever faster in steps that barely move the time, as it does at a pole
    double least_growth; // its least rate, over such steps in a row; or 0
};

sinew_tolerance *sinew_make_tolerance(sinew_solver *solver);
void sinew_restart_tolerance(sinew_solver *solver);
// Roughly the largest that the state has been, from a look now and then.
double sinew_peak_of(const sinew_solver *solver, size_t state);

// Finds the floors for an attempt at a step, if they are stale. An explicit method also gives the slopes at its ends.
void sinew_update_floors(sinew_solver *solver, const double *before, const double *after, const double *const slopes[2],
                         double length);
void sinew_accept_step(sinew_solver *solver, const double *before, const double *after, double length);
// Returns whether the floors have just risen by the rounding of the time, so that the same length may now do.
bool sinew_reject_step(sinew_solver *solver, double length);

bool sinew_wants_noise(const sinew_solver *solver, double length);
// Takes a random sample of what rounding does to each state's estimated error, in an attempt at a step.
void sinew_note_noise(sinew_solver *solver, const double *before, const double *after, const double *sample);
// For noise that the caller knows of.
void sinew_declare_noise(sinew_solver *solver, size_t state, double noise);
// Whether it has kept one sign, and is now far below its peak.
bool sinew_is_dying_away(const sinew_solver *solver, size_t state, double value);
// Such a state never counts as dying away. Where constraints lock it, it is only noise that each projection takes away.
void sinew_declare_projected(sinew_solver *solver, size_t state);
// Draws the last digit of each state anew, unless it has no slope. It shakes those that are followed too.
void sinew_jitter_states(sinew_solver *solver, const double *slopes, size_t draw);

static inline double sinew_allowed_error(const sinew_solver *solver, size_t state, double before, double after) {
    return solver->tolerance->floors[state] + solver->rtol * (fabs(before) > fabs(after) ? fabs(before) : fabs(after));
}

#endif
