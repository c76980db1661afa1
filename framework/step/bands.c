#include "step/bands.h"

#include "step/panel.h"

#include <sinew/vec.h>

// By their tolerances, and by what the rounding of the time makes of them.
static void choose_moves(sinew_shaker *shaker, double share) {
    sinew_solver *solver = shaker->solver;
    const double *cells = solver->plan->model->state.cells, time = cells[SINEW_TIME_CELL];
    const double moment = 64 * (sinew_shortest_step(solver) + sinew_resolution_at(&solver->stride, time));
    const double held_time = solver->stride.held_time;
    solver->stride.held_time = cells[SINEW_HELD_TIME_CELL];
    sinew_find_slopes(solver, time, shaker->moves);
    solver->stride.held_time = held_time;
    for (size_t k = 0; k < solver->count; k++) {
        const double size = share * sinew_tolerance_of(solver, k) + moment * fabs(shaker->moves[k]);
        shaker->moves[k] = size * (2 * sinew_scatter(k) + copysign(1, sinew_scatter(k)));
    }
}

static void read_moved(sinew_shaker *shaker, int way, double share, double *values) {
    sinew_solver *solver = shaker->solver;
    sinew_move_states(solver, shaker->states, way, shaker->moves);
    sinew_shake_followed(solver, way * share, 0);
    if (solver->problem.jitter) *solver->problem.jitter = 2 * shaker->draws + (way > 0);
    shaker->compute(shaker->context, values);
}

static bool has_zero(const double *values, size_t count) {
    bool found = false;
    for (size_t k = 0; k < count; k++) found |= values[k] == 0;
    return found;
}

// The states move both ways. The smaller change counts, since the other may have passed a jump. From a sign() of
// exactly zero both have, so then they move further too.
const double *sinew_find_bands(sinew_shaker *shaker, double share, double *bands) {
    sinew_solver *solver = shaker->solver;
    if (!shaker->states) {
        for (size_t k = 0; k < 3; k++)
            shaker->values[k] = SINEW_NEW(&solver->plan->model->build, double, shaker->count);
        shaker->moves = sinew_new_vector(solver), shaker->states = sinew_new_vector(solver);
    }
    double *here = shaker->values[0], *there = shaker->values[1], *further = shaker->values[2];
    shaker->compute(shaker->context, here);
    memcpy(shaker->states, solver->states, solver->count * sizeof(double));
    choose_moves(shaker, share * (1 + sinew_scatter(shaker->draws++) / 4));
    for (int way = -1; way <= 1; way += 2) {
        read_moved(shaker, way, share, there);
        for (size_t k = 0; k < shaker->count; k++) {
            const double change = fabs(there[k] - here[k]);
            bands[k] = way < 0 ? change : shaker->generous ? larger(change, bands[k]) : smaller(change, bands[k]);
        }
    }
    if (!shaker->generous && has_zero(here, shaker->count)) {
        read_moved(shaker, 2, share, further);
        for (size_t k = 0; k < shaker->count; k++)
            if (here[k] != 0) bands[k] = smaller(bands[k], 4 * fabs(further[k] - there[k]));
    }
    for (size_t k = 0; k < shaker->count; k++) bands[k] = isfinite(bands[k]) ? bands[k] : 0;
    sinew_set_states(solver, shaker->states);
    sinew_shake_followed(solver, 0, 0);
    memset(shaker->moves, 0, solver->count * sizeof(double));
    return here;
}
