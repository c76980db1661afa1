#include "step/limit.h"

#include "plan/group.h"

#include <math.h>

// At steady rates, what is left of the limit after such a step is still longer than the step.
static const double SHARE = 0.45;

// Wires do not say how fast they change, so the groups see them a moment away too, on the step's own side of `time`.
static double nudge_from(sinew_solver *solver, double time) {
    const sinew_stride stride = solver->stride;
    const double size = fmax(1e-7 * fmin(stride.to - stride.from, 1), fmax(1e-13 * fabs(time), 1e-15));
    const double then = time > stride.from ? time - size : time + size;
    if (!solver->nudge[0])
        for (size_t k = 0; k < 2; k++) solver->nudge[k] = sinew_new_vector(solver);
    double *states = solver->nudge[0], *slopes = solver->nudge[1];
    memcpy(states, solver->states, solver->count * sizeof *states);
    sinew_find_slopes(solver, time, slopes);
    sinew_move_states(solver, states, then - time, slopes);
    sinew_set_plan_time(solver->plan, then, stride.held_time);
    sinew_note_nudged_values(solver->plan);
    sinew_set_states(solver, states);
    return then - time;
}

// Leaves the plan at `time`. Returns the nudge, or 0 if none is needed.
static double look_around(sinew_solver *solver, double time) {
    const double nudge = sinew_limiters_read_wires(solver->plan) ? nudge_from(solver, time) : 0;
    sinew_set_plan_time(solver->plan, time, solver->stride.held_time);
    return nudge;
}

static double limit_at(sinew_solver *solver, double time) {
    return sinew_find_step_limit(solver->plan, look_around(solver, time), false);
}

bool sinew_check_fixed_step(sinew_solver *solver) {
    if (sinew_step_suits_all(solver->plan, solver->longest_step)) return true;
    sinew_check_step_need(solver->plan, solver->longest_step, look_around(solver, solver->stride.from));
    return false;
}

static double least_length(const sinew_solver *solver) {
    return 64 * sinew_shortest_step(solver);
}

double sinew_end_within_limit(sinew_solver *solver, double *limit) {
    const sinew_stride *stride = &solver->stride;
    if (*limit == 0) *limit = limit_at(solver, stride->from);
    const double end = stride->from + fmax(SHARE * *limit, least_length(solver));
    return end + least_length(solver) < stride->to ? end : stride->to;
}

// The limit at the start knows nothing of accelerations: a body at rest has none. So the end must agree too.
double sinew_check_limit(sinew_solver *solver, double *limit) {
    const sinew_stride *stride = &solver->stride;
    const double taken = stride->to - stride->from;
    *limit = limit_at(solver, stride->to);
    if (taken <= *limit || taken <= 4 * least_length(solver)) return stride->to;
    *limit = fmax(*limit, taken / (8 * SHARE));
    return stride->from + SHARE * *limit;
}
