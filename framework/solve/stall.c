#include "solve/stall.h"

#include <math.h>

enum {
    WINDOW = 1024,             // steps
    FEWEST_REJECTIONS = 32,    // in a window, for the steps to be short by need
    STEPS_AHEAD = 16,          // where to look for the wall
    HALVINGS = 12,             // that a jump outlasts, and a stiff slope does not
    STRIKES = 16,              // two for each window that faces the wall, less one for each that has its back to it
    HOPELESS_STEPS = 10000000, // to the end; with fewer the run may as well push through
};

// Leaves in `ahead` the slopes after an Euler step.
static void look_ahead(sinew_solver *solver, sinew_stall *stall, double length) {
    sinew_move_states(solver, stall->here, length, stall->slopes);
    sinew_find_slopes(solver, solver->stride.from + length, stall->ahead);
    sinew_set_states(solver, stall->here);
}

// In tolerances per second.
static double change_of(const sinew_solver *solver, const sinew_stall *stall, size_t state) {
    return fabs(stall->ahead[state] - stall->slopes[state]) / sinew_tolerance_of(solver, state);
}

static bool stands_still(const sinew_solver *solver, const sinew_stall *stall, double step) {
    for (size_t k = 0; k < solver->count; k++)
        if (step * fabs(stall->slopes[k]) > 0.01 * sinew_tolerance_of(solver, k)) return false;
    return true;
}

// Whether the suspect's slope makes its change within `reach` all at once.
static bool jumps(sinew_solver *solver, sinew_stall *stall, double reach) {
    double near = 0, far = reach, near_slope = stall->slopes[stall->suspect], far_slope = stall->ahead[stall->suspect];
    const double change = fabs(far_slope - near_slope);
    for (int k = 0; k < HALVINGS; k++) {
        const double middle = (near + far) / 2;
        look_ahead(solver, stall, middle);
        const double slope = stall->ahead[stall->suspect];
        if (fabs(slope - near_slope) > fabs(far_slope - slope))
            far = middle, far_slope = slope;
        else
            near = middle, near_slope = slope;
        if (!(fabs(far_slope - near_slope) > change / 2)) return false;
    }
    return true;
}

static bool faces_wall(sinew_solver *solver, sinew_stall *stall, double step) {
    if (!stall->here) {
        stall->here = sinew_new_vector(solver);
        stall->slopes = sinew_new_vector(solver);
        stall->ahead = sinew_new_vector(solver);
    }
    const double reach = fmin(STEPS_AHEAD * step, solver->stride.to - solver->stride.from);
    memcpy(stall->here, solver->states, solver->count * sizeof(double));
    sinew_note_move(solver);
    sinew_find_slopes(solver, solver->stride.from, stall->slopes);
    look_ahead(solver, stall, reach);
    if (sinew_first_not_finite(solver, stall->ahead) < solver->count) return stands_still(solver, stall, step);
    for (size_t k = 0; stall->strikes == 0 && k < solver->count; k++)
        if (change_of(solver, stall, k) > change_of(solver, stall, stall->suspect)) stall->suspect = k;
    // A jump that sets the step costs roughly a tolerance in each. One that is passed now and then costs far more.
    const double cost = step * change_of(solver, stall, stall->suspect);
    return cost > 1e-3 && cost < 1e4 && jumps(solver, stall, reach);
}

void sinew_watch_for_stall(sinew_solver *solver, sinew_stall *stall) {
    if (++stall->steps < WINDOW) return;
    const double time = solver->stride.from, step = (time - stall->since) / WINDOW;
    // Steps can also settle into a cycle around the wall in which none is rejected.
    const bool by_need = solver->statistics->rejected_steps - stall->rejections >= FEWEST_REJECTIONS ||
                         STEPS_AHEAD * step < fmin(solver->stride.to - time, solver->longest_step);
    const bool crawls = by_need && step > 0 && solver->problem.end - time > HOPELESS_STEPS * step;
    stall->steps = 0;
    stall->rejections = solver->statistics->rejected_steps;
    stall->since = time;
    if (!crawls)
        stall->strikes = 0;
    else
        stall->strikes += faces_wall(solver, stall, step) ? 2 : -(stall->strikes > 0);
    if (stall->strikes < STRIKES) return;
    stall->strikes = 0;
    const size_t found = sinew_first_not_finite(solver, stall->ahead);
    if (found < solver->count) sinew_blame_not_finite(solver, "the derivative of ", found);
    sinew_blame_state(
        solver, "", stall->suspect,
        "chatters at t = %.15g: its derivative jumps back and forth, which holds the step at %.2g. Smooth the switch, "
        "as with tanh(v/1e-3) for sign(v), give it hysteresis with Events, or take fixed steps",
        time, step);
}
