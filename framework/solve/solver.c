#include "solve/solver.h"

#include "model/cells.h"
#include "model/nodes/undecided.h"
#include "solve/tolerance.h"

#include <float.h>

void sinew_create_solver(sinew_solver *solver, const sinew_integrator *integrator, sinew_plan *plan,
                         sinew_statistics *statistics) {
    const sinew_model *model = plan->model;
    *solver = (sinew_solver){.integrator = integrator,
                             .plan = plan,
                             .states = model->cells + SINEW_FIRST_STATE,
                             .count = model->states_end - SINEW_FIRST_STATE,
                             .rtol = model->run.rtol,
                             .atol = model->spec->run_values[SINEW_RUN_ATOL] ? model->run.atol : 0,
                             .longest_step = model->run.dt > 0 ? model->run.dt : INFINITY,
                             .statistics = statistics};
    if (integrator->controlled) solver->tolerance = sinew_make_tolerance(solver);
    if (integrator->create) integrator->create(solver);
}

void sinew_create_inner_solver(sinew_solver *solver, const sinew_integrator *integrator, const sinew_solver *whole) {
    *solver = (sinew_solver){.integrator = integrator,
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
    if (solver->integrator && !solver->integrator->controlled) { // only fixed steps ask these of the plan
        memset(solver->plan->companions, 0, sizeof solver->plan->companions);
        solver->plan->fused_stages = 0;
        solver->plan->stepper = NULL;
    }
    solver->integrator = NULL;
}

void sinew_restart_solver(sinew_solver *solver) {
    if (solver->tolerance) sinew_restart_tolerance(solver);
    if (solver->integrator->restart) solver->integrator->restart(solver);
}

void sinew_evaluate_within(sinew_solver *solver, double time) {
    solver->integrator->interpolate(solver, time);
    solver->plan->evaluated = false;
    sinew_set_plan_time(solver->plan, time, solver->stride.held_time);
    sinew_evaluate(solver->plan);
}

void sinew_undo_step(sinew_solver *solver, double from) {
    solver->integrator->interpolate(solver, from);
    solver->plan->evaluated = false;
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
    return (double *)sinew_take_aligned(&solver->plan->model->build, solver->count + offset, sizeof(double)) + offset;
}

// An odd number of cache lines, so that the vectors start at different offsets in a page.
static size_t remembered_length(const sinew_solver *solver) {
    return ((solver->count + SINEW_LANES - 1) / SINEW_LANES | 1) * SINEW_LANES;
}

void sinew_make_memory(sinew_solver *solver, size_t vectors) {
    solver->memory_size = SINEW_LANES + vectors * remembered_length(solver);
    solver->memory = sinew_take_aligned(&solver->plan->model->build, solver->memory_size, sizeof(double));
}

double *sinew_remembered_vector(const sinew_solver *solver, size_t index) {
    return solver->memory + SINEW_LANES + index * remembered_length(solver);
}

void sinew_set_states(sinew_solver *solver, const double *values) {
    memcpy(solver->states, values, solver->count * sizeof *values);
    solver->plan->evaluated = false;
}

void sinew_move_states(sinew_solver *solver, const double *base, double distance, const double *direction) {
    for (size_t k = 0, count = solver->count; k < count; k++) solver->states[k] = base[k] + distance * direction[k];
    solver->plan->evaluated = false;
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
    sinew_set_plan_time(solver->plan, time, solver->stride.held_time);
    sinew_derive(solver->plan, &(copier){{copy_rates}, solver->states, slopes}.sink);
}

void sinew_derive_into(sinew_solver *solver, double time, sinew_sink *sink) {
    solver->plan->evaluated = false;
    sinew_set_plan_time(solver->plan, time, solver->stride.held_time);
    sinew_derive(solver->plan, sink);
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
    solver->plan->evaluated = false;
    if (solver->count <= SINEW_SHARE)
        sink->take(sink, &(sinew_segment){solver->states, rates, solver->count}, 1);
    else
        sinew_pool_run(solver->plan->pool, (solver->count + SINEW_SHARE - 1) / SINEW_SHARE, feed_share,
                       &(feeding){solver, sink, rates});
}

size_t sinew_first_not_finite(const sinew_solver *solver, const double *values) {
    size_t k = 0;
    while (k < solver->count && isfinite(values[k])) k++;
    return k;
}

void sinew_blame_state(sinew_solver *solver, const char *before, size_t state, const char *format, ...) {
    sinew_model *model = solver->plan->model;
    const sinew_place *place = NULL;
    const char *name = sinew_cell_name(model, SINEW_FIRST_STATE + (uint32_t)state, &place);
    va_list arguments;
    va_start(arguments, format);
    const char *rest = sinew_print_list(&model->scratch, format, arguments);
    va_end(arguments);
    sinew_raise(&model->fault, SINEW_FAILED, place, "%s%s %s", before, name, rest);
}

static void check_decided(void *model) {
    sinew_check_decided(model, &((sinew_model *)model)->nodes);
}

// The step's later stages are NaN throughout. So this goes straight ahead from its start, to where the first appears.
static void check_decided_ahead(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    if (!sinew_has_conditions(&model->nodes)) return;
    const size_t count = solver->count;
    const double *here = sinew_duplicate(&model->scratch, solver->states, count, sizeof(double));
    double *slopes = SINEW_NEW(&model->scratch, double, count), *ahead = SINEW_NEW(&model->scratch, double, count);
    const double from = solver->stride.from, reach = fmin(solver->stride.to, model->run.end) - from;
    solver->plan->evaluated = false;
    sinew_find_slopes(solver, from, slopes);
    bool found = sinew_first_not_finite(solver, slopes) < count;
    for (int power = -DBL_MANT_DIG; !found && power <= 1; power++) {
        sinew_move_states(solver, here, ldexp(reach, power), slopes);
        sinew_find_slopes(solver, from + ldexp(reach, power), ahead);
        found = sinew_first_not_finite(solver, ahead) < count;
    }
    sinew_evaluate(solver->plan);
    const sinew_status status = found ? sinew_try(&model->fault, check_decided, model) : SINEW_OK;
    sinew_set_states(solver, here);
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
}

void sinew_blame_not_finite(sinew_solver *solver, const char *before, size_t state) {
    check_decided_ahead(solver);
    const char *causes = "a division by zero or a root of a negative number";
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
    sinew_blame_state(
        solver, "", state,
        "changes too fast to follow at t = %.15g, where it is %g: the step shrank to the rounding of the time. Look "
        "for a division by zero or a growth without bound, or try a looser run.rtol or run.atol",
        solver->stride.from, solver->states[state]);
}

double sinew_shortest_step(const sinew_solver *solver) {
    return 2 * SINEW_ROUNDING * (fabs(solver->stride.from) + fabs(solver->plan->model->run.start)) + 1e-200;
}
