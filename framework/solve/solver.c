#include "solve/solver.h"

#include "base/suggest.h"
#include "model/cells.h"
#include "model/declare/declare.h"

#include <math.h>
#include <sinew/machinery.h>
#include <sinew/vec.h>

static const sinew_integrator *const integrators[] = {
    &sinew_euler,  &sinew_heun,          &sinew_midpoint, &sinew_rk3,  &sinew_rk4, &sinew_dopri5,
    &sinew_dop853, &sinew_semi_implicit, &sinew_verlet,   &sinew_abm4, &sinew_bdf, &sinew_auto,
};

const sinew_integrator *sinew_integrator_at(size_t index) {
    return index < sizeof integrators / sizeof(const sinew_integrator *) ? integrators[index] : NULL;
}

static const sinew_integrator *integrator_named(sinew_model *model, const sinew_value *given) {
    const char *name = sinew_expect_text(&model->fault, given);
    sinew_suggestion suggestion = {.wanted = name};
    for (size_t k = 0; sinew_integrator_at(k); k++) {
        if (sinew_same_text(integrators[k]->name, name)) return integrators[k];
        sinew_consider(&suggestion, integrators[k]->name);
    }
    sinew_refuse(&model->fault, &given->place, "unknown integrator '%s'%s", name, sinew_advice(&suggestion));
}

static void check_tolerances(sinew_model *model) {
    const sinew_run_settings *run = &model->run;
    if (!(run->rtol >= 1e-15 && run->rtol < 1))
        sinew_refuse(&model->fault, &model->run_values[SINEW_RUN_RTOL]->place,
                     "'rtol' must be below 1, and at least 1e-15 since doubles hold no more; it is %g", run->rtol);
    if (!(run->atol > 0 && isfinite(run->atol)))
        sinew_refuse(
            &model->fault, &model->run_values[SINEW_RUN_ATOL]->place,
            "'atol' must be positive and finite, since it is the error allowed in a state that is zero; it is %g",
            run->atol);
}

const sinew_integrator *sinew_choose_integrator(sinew_model *model) {
    const sinew_value *given = model->run.integrator, *const *values = model->run_values;
    const sinew_integrator *integrator = given                  ? integrator_named(model, given)
                                         : values[SINEW_RUN_DT] ? &sinew_rk4
                                                                : &sinew_auto;
    if (integrator->controlled) {
        check_tolerances(model);
        return integrator;
    }
    if (!values[SINEW_RUN_DT])
        sinew_refuse(&model->fault, given ? &given->place : &model->origin,
                     "%s takes fixed steps, so the model needs run.dt", integrator->name);
    const sinew_value *tolerance = values[SINEW_RUN_RTOL] ? values[SINEW_RUN_RTOL] : values[SINEW_RUN_ATOL];
    if (tolerance)
        sinew_refuse(&model->fault, &tolerance->key_place, "'%s' means nothing to %s, which takes fixed steps",
                     tolerance->key, integrator->name);
    return integrator;
}

static double scaled_atol(const sinew_solver *solver) {
    return fmin(1e-7 * sinew_largest_of(solver, solver->states), solver->plan->model->run.atol);
}

void sinew_follow_scale(sinew_solver *solver) {
    solver->atol = fmax(solver->atol, scaled_atol(solver));
}

// States that have died away by the time of a new build say nothing of the model's scale.
static void choose_atol(sinew_solver *solver, double earlier) {
    const sinew_model *model = solver->plan->model;
    if (!solver->integrator->controlled || model->run_values[SINEW_RUN_ATOL] || solver->count == 0) return;
    const double from_rest = 1e-16; // any less, and the rounding of forces that balance could set the step
    const double scaled = scaled_atol(solver), atol = model->running ? earlier : scaled > 1e-100 ? scaled : from_rest;
    if (atol > 0 && atol < solver->atol) solver->atol = atol;
}

void sinew_create_solver(sinew_solver *solver, const sinew_integrator *integrator, sinew_plan *plan,
                         sinew_statistics *statistics) {
    const sinew_model *model = plan->model;
    const double earlier_atol = solver->atol;
    *solver = (sinew_solver){.integrator = integrator,
                             .plan = plan,
                             .states = model->cells + SINEW_FIRST_STATE,
                             .count = model->states_end - SINEW_FIRST_STATE,
                             .rtol = model->run.rtol,
                             .atol = model->run.atol,
                             .longest_step = model->run.dt > 0 ? model->run.dt : INFINITY,
                             .statistics = statistics};
    choose_atol(solver, earlier_atol);
    if (integrator->create) integrator->create(solver);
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

typedef struct sweep {
    const sinew_solver *solver;
    sinew_sink *sink;
    const double *rates;
} sweep;

static void sweep_share(void *context, size_t index) {
    const sweep *work = context;
    const size_t first = index * SINEW_SHARE, left = work->solver->count - first;
    sinew_segment segment = {work->solver->states + first, work->rates + first,
                             left < SINEW_SHARE ? left : SINEW_SHARE};
    work->sink->take(work->sink, &segment, 1);
}

void sinew_sweep(sinew_solver *solver, sinew_sink *sink, const double *rates) {
    solver->plan->evaluated = false;
    if (solver->count <= SINEW_SHARE)
        sink->take(sink, &(sinew_segment){solver->states, rates, solver->count}, 1);
    else
        sinew_pool_run(solver->plan->pool, (solver->count + SINEW_SHARE - 1) / SINEW_SHARE, sweep_share,
                       &(sweep){solver, sink, rates});
}

double sinew_largest_of(const sinew_solver *solver, const double *values) {
    double largest[SINEW_LANES] = {0};
    const size_t whole = solver->count / SINEW_LANES * SINEW_LANES;
    for (size_t k = 0; k < whole; k += SINEW_LANES)
        for (size_t lane = 0; lane < SINEW_LANES; lane++) largest[lane] = larger(fabs(values[k + lane]), largest[lane]);
    for (size_t k = whole; k < solver->count; k++) largest[0] = larger(fabs(values[k]), largest[0]);
    for (size_t lane = 1; lane < SINEW_LANES; lane++) largest[0] = larger(largest[lane], largest[0]);
    return largest[0];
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

void sinew_blame_not_finite(sinew_solver *solver, const char *before, size_t state) {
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

static void prepare_hermite(sinew_solver *solver, sinew_hermite *hermite, const double *before) {
    if (!hermite->after)
        *hermite =
            (sinew_hermite){sinew_new_vector(solver), {sinew_new_vector(solver), sinew_new_vector(solver)}, false};
    solver->plan->evaluated = false;
    sinew_find_slopes(solver, solver->stride.to, hermite->slopes[1]);
    memcpy(hermite->after, solver->states, solver->count * sizeof(double));
    sinew_set_states(solver, before);
    sinew_find_slopes(solver, solver->stride.from, hermite->slopes[0]);
    hermite->ready = true;
}

typedef struct cubic {
    const double *before, *after, *first, *second;
    double rise, early, late;
} cubic;

SINEW_INLINE void follow_cubic(double *states, size_t count, const cubic *given) {
    const cubic at = *given;
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++)
        states[k] =
            at.before[k] + (at.rise * (at.after[k] - at.before[k]) + at.early * at.first[k] + at.late * at.second[k]);
}

#define FOLLOWER(name, isa, attributes)                                                                                \
    attributes static void name##_##isa(double *states, size_t count, const cubic *at) {                               \
        name(states, count, at);                                                                                       \
    }

SINEW_FOR_EACH_ISA(FOLLOWER, follow_cubic)

void sinew_interpolate_hermite(sinew_solver *solver, sinew_hermite *hermite, const double *before, double time) {
    static void (*const followers[SINEW_ISA_COUNT])(double *, size_t, const cubic *) =
        SINEW_BY_ISA(SINEW_ISA_NAME, follow_cubic);
    const sinew_stride *stride = &solver->stride;
    if (!hermite->ready && time == stride->to) return;
    if (!hermite->ready) prepare_hermite(solver, hermite, before);
    if (time == stride->to || time == stride->from) {
        sinew_set_states(solver, time == stride->to ? hermite->after : before);
        return;
    }
    const double step = stride->to - stride->from, part = (time - stride->from) / step, rest = 1 - part;
    followers[solver->plan->isa](solver->states, solver->count,
                                 &(cubic){before, hermite->after, hermite->slopes[0], hermite->slopes[1],
                                          part * part * (3 - 2 * part), step * part * rest * rest,
                                          -step * part * part * rest});
    solver->plan->evaluated = false;
}
