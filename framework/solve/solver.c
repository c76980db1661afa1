#include "solve/solver.h"

#include "base/machine.h"
#include "solve/tolerance.h"

void sinew_start_solver(sinew_solver *solver, const sinew_integrator *integrator) {
    solver->integrator = integrator;
    if (integrator->controlled) solver->tolerance = sinew_make_tolerance(solver);
    if (integrator->create) integrator->create(solver);
}

void sinew_create_inner_solver(sinew_solver *solver, const sinew_integrator *integrator, const sinew_solver *whole) {
    *solver = (sinew_solver){.integrator = integrator,
                             .problem = whole->problem,
                             .plan = whole->plan,
                             .states = whole->states,
                             .count = whole->count,
                             .rtol = whole->rtol,
                             .atol = whole->atol,
                             .longest_step = whole->longest_step,
                             .tolerance = whole->tolerance,
                             .statistics = whole->statistics};
    integrator->create(solver);
}

void sinew_release_solver(sinew_solver *solver) {
    if (solver->integrator && solver->integrator->release) solver->integrator->release(solver);
    solver->integrator = NULL;
}

void sinew_restart_solver(sinew_solver *solver) {
    if (solver->tolerance) sinew_restart_tolerance(solver);
    if (solver->guide) solver->guide->stale = true;
    if (solver->integrator->restart) solver->integrator->restart(solver);
}

// The dense output may take evaluations of its own, whose guesses must not depend on who looked before.
void sinew_interpolate(sinew_solver *solver, double time) {
    if (solver->guide) solver->guide->move(solver->guide, solver->stride.to);
    solver->integrator->interpolate(solver, time);
    if (solver->guide) solver->guide->move(solver->guide, time);
}

void sinew_undo_step(sinew_solver *solver, double from) {
    sinew_interpolate(solver, from);
    sinew_note_move(solver);
    solver->statistics->rejected_steps++;
    sinew_restart_solver(solver);
}

double sinew_tolerance_of(const sinew_solver *solver, size_t state) {
    return solver->tolerance ? sinew_allowed_error(solver, state, solver->states[state], 0)
                             : solver->rtol * fabs(solver->states[state]);
}

// Each long vector starts at its own offset in a page, but lines up with the states within a cache line.
double *sinew_new_vector(sinew_solver *solver) {
    size_t offset = solver->count > 512 ? ++solver->vector_count * 11 % 64 * SINEW_LANES : 0;
    return (double *)sinew_take_aligned(solver->problem.arena, solver->count + offset, sizeof(double)) + offset;
}

// An odd number of cache lines, so that the vectors start at different offsets in a page.
static size_t remembered_length(const sinew_solver *solver) {
    return ((solver->count + SINEW_LANES - 1) / SINEW_LANES | 1) * SINEW_LANES;
}

void sinew_make_memory(sinew_solver *solver, size_t vectors) {
    solver->memory_size = SINEW_LANES + vectors * remembered_length(solver);
    solver->memory = sinew_take_aligned(solver->problem.arena, solver->memory_size, sizeof(double));
}

double *sinew_remembered_vector(const sinew_solver *solver, size_t index) {
    return solver->memory + SINEW_LANES + index * remembered_length(solver);
}

void sinew_set_states(sinew_solver *solver, const double *values) {
    memcpy(solver->states, values, solver->count * sizeof *values);
    sinew_note_move(solver);
}

void sinew_move_states(sinew_solver *solver, const double *base, double distance, const double *direction) {
    for (size_t k = 0, count = solver->count; k < count; k++) solver->states[k] = base[k] + distance * direction[k];
    sinew_note_move(solver);
}

void sinew_shake_followed(sinew_solver *solver, double share, size_t draw) {
    const sinew_problem *problem = &solver->problem;
    if (problem->jitter && share == 0) *problem->jitter = 0;
    for (size_t k = 0; k < problem->followed.count; k++) {
        const double scatter = sinew_scatter(draw + solver->count + k);
        problem->followed.offsets[k] = share * problem->followed.errors[k] * (2 * scatter + copysign(1, scatter));
        sinew_note_move(solver);
    }
}

typedef struct copier {
    sinew_sink sink;
    const double *states;
    double *slopes;
} copier;

static void copy_rates(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    const copier *own = (copier *)sink;
    for (const sinew_segment *segment = segments; count > 0; count--, segment++) {
        double *slopes = own->slopes + (segment->states - own->states);
        if (segment->count == 1)
            *slopes = *segment->rates; // not worth a call
        else
            memcpy(slopes, segment->rates, segment->count * sizeof *slopes);
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): the sink writes them
void sinew_find_slopes(sinew_solver *solver, double time, double *slopes) {
    solver->problem.calls->derive(solver, time, &(copier){{copy_rates}, solver->states, slopes}.sink);
}

void sinew_derive_into(sinew_solver *solver, double time, sinew_sink *sink) {
    sinew_note_move(solver);
    solver->problem.calls->derive(solver, time, sink);
}

typedef struct feeding {
    const sinew_solver *solver;
    sinew_sink *sink;
    const double *rates;
} feeding;

static void feed_share(void *context, size_t index) {
    const feeding *work = context;
    const size_t first = index * SINEW_SHARE, left = work->solver->count - first;
    sinew_segment segment = {work->solver->states + first, work->rates + first,
                             left < SINEW_SHARE ? left : SINEW_SHARE};
    work->sink->take(work->sink, &segment, 1);
}

void sinew_feed_sink(sinew_solver *solver, sinew_sink *sink, const double *rates) {
    sinew_note_move(solver);
    if (solver->count <= SINEW_SHARE)
        sink->take(sink, &(sinew_segment){solver->states, rates, solver->count}, 1);
    else
        sinew_pool_run(*solver->problem.pool, (solver->count + SINEW_SHARE - 1) / SINEW_SHARE, feed_share,
                       &(feeding){solver, sink, rates});
}

size_t sinew_first_not_finite(const sinew_solver *solver, const double *values) {
    size_t k = 0;
    while (k < solver->count && isfinite(values[k])) k++;
    return k;
}

void sinew_blame_state(sinew_solver *solver, const char *before, size_t state, const char *format, ...) {
    const sinew_place *place = NULL;
    const char *name = solver->problem.calls->name_state(solver, state, &place);
    va_list arguments;
    va_start(arguments, format);
    const char *rest = sinew_print_list(solver->problem.scratch, format, arguments);
    va_end(arguments);
    sinew_raise(solver->problem.fault, SINEW_FAILED, place, "%s%s %s", before, name, rest);
}

void sinew_blame_not_finite(sinew_solver *solver, const char *before, size_t state) {
    const char *origin = solver->problem.calls->explain_not_finite(solver);
    const char *causes =
        sinew_print(solver->problem.scratch, "a division by zero or a root of a negative number%s", origin);
    if (solver->integrator->controlled)
        sinew_blame_state(solver, before, state,
                          "stopped being finite at t = %.15g, however short the step; look for %s", solver->stride.from,
                          causes);
    sinew_blame_state(
        solver, before, state,
        "stopped being finite in the step from t = %.15g; try a smaller step than run.dt = %g, or look for %s",
        solver->stride.from, solver->longest_step, causes);
}

void sinew_blame_blow_up(sinew_solver *solver, const double *before, double *const *slopes, int count) {
    const size_t state = sinew_first_not_finite(solver, solver->states);
    sinew_set_states(solver, before);
    for (int k = 0; k < count; k++) {
        const size_t found = sinew_first_not_finite(solver, slopes[k]);
        if (found < solver->count) sinew_blame_not_finite(solver, "the derivative of ", found);
    }
    sinew_blame_not_finite(solver, "", state < solver->count ? state : 0);
}

void sinew_blame_underflow(sinew_solver *solver, size_t state) {
    solver->problem.calls->explain_underflow(solver, state);
    sinew_blame_state(
        solver, "", state,
        "changes too fast to follow at t = %.15g, where it is %g: the step shrank to the rounding of the time. Look "
        "for a division by zero or a growth without bound, or try a looser run.rtol or run.atol",
        solver->stride.from, solver->states[state]);
}

double sinew_shortest_step(const sinew_solver *solver) {
    return 2 * SINEW_ROUNDING * (fabs(solver->stride.from) + fabs(solver->problem.start)) + 1e-200;
}
