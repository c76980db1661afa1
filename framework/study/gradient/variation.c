// The variational equations, which the tangents of the states obey, as a problem for the solvers. Its vector has the
// lanes of each state side by side, and its Jacobian is the model's for each lane.
#include "study/gradient/tangents.h"

#include "model/cells.h"
#include "solve/tolerance.h"

#include <sinew/vec.h>

enum { MOST_ITERATIONS = 100 }; // of a step that is longer than a delay

static const double NUDGE = 0x1p-17;
static const double SHARE = 0.1; // of the tolerance of a tangent's peak, and of its state's over the input

typedef struct sinew_variation {
    sinew_solver solver;
    sinew_statistics statistics;
    sinew_pool *no_pool;
    bool evaluated;
    double *slopes, *floors, *peaks;
    double *sizes; // by lane: of its input, for the tolerance
    double largest_state;
    double earliest, latest; // the times that the model is read between
    double weighed_at;       // or NaN
    bool sharp_start;
    sinew_sparsity pattern; // the model's
    uint32_t *entries;      // of that, by entry of the tangents'
} variation;

// A method may ask through a solver of its own, which shares only the problem.
static sinew_tangents *run_of(const sinew_solver *solver) {
    return (sinew_tangents *)((sinew_sim *)solver->plan->model)->companion;
}

static void copy_to_rows(sinew_tangents *run) {
    const double *tangents = run->variation->solver.states;
    const size_t lanes = run->lanes;
    for (size_t k = 0; k < run->states.count; k++, tangents += lanes) {
        double *row = sinew_row_at(run, run->states.items[k]);
        for (size_t lane = 0; lane < lanes; lane++) row[lane] = tangents[lane];
    }
}

static void copy_from_rows(sinew_tangents *run) {
    for (size_t k = 0; k < run->states.count; k++)
        memcpy(run->variation->solver.states + k * run->lanes, sinew_row_at(run, run->states.items[k]),
               run->lanes * sizeof(double));
}

static double time_within(const variation *own, double time) {
    return time < own->earliest ? own->earliest : time > own->latest ? own->latest : time;
}

// ---- The problem ----

static void derive(sinew_solver *solver, double time, sinew_sink *sink) {
    sinew_tangents *run = run_of(solver);
    variation *own = run->variation;
    time = time_within(own, time);
    const bool again = time == own->weighed_at;
    if (!again) sinew_move_model(run, own->weighed_at = time);
    copy_to_rows(run);
    sinew_find_tangent_slopes(run, again, own->slopes);
    own->statistics.evaluations++;
    sink->take(sink, &(sinew_segment){solver->states, own->slopes, solver->count}, 1);
}

static sinew_sparsity find_sparsity(sinew_solver *solver, size_t widest) {
    sinew_tangents *run = run_of(solver);
    variation *own = run->variation;
    const size_t lanes = run->lanes;
    const sinew_sparsity *base = &own->pattern;
    own->pattern = run->model_solver.problem.calls->find_sparsity(&run->model_solver, widest);
    uint32_t *places = SINEW_NEW(&run->arena, uint32_t, base->count);
    for (uint32_t k = 0; k < run->states.count; k++) places[run->states.items[k] - SINEW_FIRST_STATE] = k;
    const size_t count = base->starts[base->count] * lanes;
    size_t *starts = SINEW_NEW(&run->arena, size_t, solver->count + 1), next = 0;
    uint32_t *rows = SINEW_NEW(&run->arena, uint32_t, count);
    bool *is_cut = SINEW_NEW(&run->arena, bool, solver->count);
    own->entries = SINEW_NEW(&run->arena, uint32_t, count);
    for (size_t column = 0; column < solver->count; starts[++column] = next) {
        if (column >= run->states.count * lanes) continue;
        const size_t state = run->states.items[column / lanes] - SINEW_FIRST_STATE;
        is_cut[column] = base->is_cut[state];
        for (size_t entry = base->starts[state]; entry < base->starts[state + 1]; entry++) {
            rows[next] = (uint32_t)(places[base->rows[entry]] * lanes + column % lanes);
            own->entries[next++] = (uint32_t)entry;
        }
    }
    return (sinew_sparsity){solver->count,  starts, rows, SINEW_NEW(&run->arena, double, count),
                            base->complete, is_cut, NULL};
}

static bool find_jacobian(sinew_solver *solver, double time, const sinew_sparsity *pattern, double least) {
    sinew_tangents *run = run_of(solver);
    variation *own = run->variation;
    own->weighed_at = NAN;
    sinew_move_model(run, time = time_within(own, time));
    run->model_solver.stride = run->sim->solver.stride;
    if (!run->model_solver.problem.calls->find_jacobian(&run->model_solver, time, &own->pattern, least)) return false;
    for (size_t k = 0; k < pattern->starts[pattern->count]; k++)
        pattern->values[k] = own->pattern.values[own->entries[k]];
    return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the callback's type gives it
static const uint32_t *find_no_parts(sinew_solver *solver, size_t *count) {
    (void)solver, (void)count;
    return NULL;
}

static const uint32_t *find_no_peers(sinew_solver *solver) {
    (void)solver;
    return NULL;
}

static const bool *find_no_linear_states(sinew_solver *solver) {
    (void)solver;
    return NULL;
}

static double count_work(const sinew_solver *solver) {
    const sinew_tangents *run = run_of(solver);
    return (8 + (double)run->lanes / 2) * run->model_solver.problem.calls->count_work(&run->model_solver);
}

static void prepare_chain(sinew_solver *solver, const sinew_chain *chain) {
    (void)solver, (void)chain;
}

static void take_chain(sinew_solver *solver, sinew_chain *chain) {
    for (int k = 0; k < chain->stages; k++)
        derive(solver, sinew_time_of_node(&solver->stride, chain->burst.nodes[k]), chain->sinks[k]);
}

static const char *name_state(sinew_solver *solver, size_t state, const sinew_place **place) {
    const sinew_tangents *run = run_of(solver);
    const size_t index = state / run->lanes < run->states.count ? state / run->lanes : 0;
    return sinew_print(&run->model->scratch, "the derivative of %s by %s",
                       sinew_cell_name(run->model, run->states.items[index], place),
                       run->request->replica->experiment->inputs.items[state % run->lanes].given.key);
}

static const char *explain_not_finite(sinew_solver *solver) {
    sinew_tangents *run = run_of(solver);
    const double *slopes = run->variation->slopes;
    size_t found = solver->count;
    for (int end = 0; end < 2 && found == solver->count; end++) {
        sinew_find_slopes(solver, end ? solver->stride.to : solver->stride.from,
                          SINEW_NEW(&run->arena, double, solver->count));
        found = sinew_first_not_finite(solver, slopes);
    }
    if (found == solver->count) return "";
    const sinew_place *place = NULL;
    const char *name = sinew_cell_name(run->model, run->states.items[found / run->lanes], &place);
    const sinew_table *table = run->slopeless ? run->slopeless->table : NULL;
    if (table && table->law->opaque)
        sinew_deny_derivative(run, found % run->lanes, sinew_place_of(table->arrays.items[0]),
                              "differences find no slope of the law of %s, as at a jump or a kink, and the rate of %s "
                              "needs one. That law is opaque: it %s",
                              table->name, name, table->law->opaque);
    sinew_deny_derivative(run, found % run->lanes, place,
                          "the least change makes the rate of %s jump, or takes a function out of its domain", name);
}

// The tangents have no positions and velocities to tell apart, and keep no past steps over an instant.
static const sinew_integrator *method_for(const sinew_integrator *model) {
    if (model == &sinew_bdf) return &sinew_auto;
    return model == &sinew_verlet || model == &sinew_semi_implicit || model == &sinew_abm4 ? &sinew_rk4 : model;
}

void sinew_begin_variation(sinew_tangents *run) {
    static const sinew_callbacks calls = {.derive = derive,
                                          .find_sparsity = find_sparsity,
                                          .find_jacobian = find_jacobian,
                                          .find_parts = find_no_parts,
                                          .find_peers = find_no_peers,
                                          .find_linear_states = find_no_linear_states,
                                          .count_work = count_work,
                                          .prepare_chain = prepare_chain,
                                          .take_chain = take_chain,
                                          .name_state = name_state,
                                          .explain_not_finite = explain_not_finite};
    const sinew_solver *model = &run->sim->solver;
    const size_t used = run->states.count * run->lanes, count = used ? used + -used % SINEW_LANES : SINEW_LANES;
    variation *own = run->variation = SINEW_NEW(&run->arena, variation, 1);
    own->slopes = sinew_take_aligned(&run->arena, count, sizeof(double));
    own->floors = SINEW_NEW(&run->arena, double, count);
    own->peaks = SINEW_NEW(&run->arena, double, count);
    own->solver = (sinew_solver){.problem = {.calls = &calls,
                                             .start = model->problem.start,
                                             .end = model->problem.end,
                                             .isa = model->problem.isa,
                                             .arena = &run->arena,
                                             .scratch = model->problem.scratch,
                                             .fault = model->problem.fault,
                                             .pool = &own->no_pool,
                                             .evaluated = &own->evaluated,
                                             .evaluations = &own->statistics.evaluations,
                                             .floors = own->floors},
                                 .plan = model->plan,
                                 .states = sinew_take_aligned(&run->arena, count, sizeof(double)),
                                 .count = count,
                                 .rtol = model->rtol,
                                 .longest_step = model->integrator->controlled ? INFINITY : model->longest_step,
                                 .statistics = &own->statistics};
    run->nudges = sinew_new_rows(run, 1, &run->arena);
    own->sizes = sinew_new_rows(run, 1, &run->arena);
    copy_from_rows(run);
    sinew_start_solver(&own->solver, method_for(model->integrator));
    own->sharp_start = true;
    sinew_choose_floors(run);
}

void sinew_end_variation(sinew_tangents *run) {
    if (run->variation) sinew_release_solver(&run->variation->solver);
}

void sinew_restart_variation(sinew_tangents *run) {
    copy_from_rows(run);
    sinew_restart_solver(&run->variation->solver);
    run->variation->sharp_start = true;
}

// ---- Scales ----

// A nudge moves the input by a small part of itself, or the states by that much of theirs if that is less.
static void choose_nudges(sinew_tangents *run) {
    variation *own = run->variation;
    const size_t lanes = run->lanes;
    double *largest = memset(run->nudges, 0, lanes * sizeof(double));
    for (size_t k = 0; k < run->states.count; k++) {
        own->largest_state = larger(own->largest_state, fabs(run->model->state.cells[run->states.items[k]]));
        for (size_t lane = 0; lane < lanes; lane++)
            largest[lane] = larger(largest[lane], fabs(own->solver.states[k * lanes + lane]));
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        const double reach =
            largest[lane] * run->scales[lane] > own->largest_state ? own->largest_state / largest[lane] : INFINITY;
        run->nudges[lane] = NUDGE * smaller(run->scales[lane], larger(reach, 1e-4 * run->scales[lane]));
    }
    const double length = run->sim->solver.stride.length, span = run->sim->time - run->model->run.start;
    run->nudges[lanes] = NUDGE * (length > 0 ? larger(length, 1e-4 * span) : 1e-3);
}

void sinew_choose_floors(sinew_tangents *run) {
    variation *own = run->variation;
    const size_t lanes = run->lanes;
    choose_nudges(run);
    if (!own->solver.tolerance) return;
    double *sizes = memset(own->sizes, 0, lanes * sizeof(double));
    for (size_t at = 0; at < run->states.count * lanes; at += lanes)
        for (size_t lane = 0; lane < lanes; lane++) {
            own->peaks[at + lane] = larger(own->peaks[at + lane], fabs(own->solver.states[at + lane]));
            sizes[lane] = larger(sizes[lane], own->peaks[at + lane]);
        }
    // A small input that hardly moves the states counts as one of zero does, or its tangents would have no tolerance.
    for (size_t lane = 0; lane < lanes; lane++)
        sizes[lane] =
            larger(run->scales[lane], sizes[lane] > own->largest_state ? own->largest_state / sizes[lane] : 1);
    for (size_t k = 0; k < run->states.count; k++) {
        const double allowed = sinew_tolerance_of(&run->sim->solver, run->states.items[k] - SINEW_FIRST_STATE);
        for (size_t lane = 0, at = k * lanes; lane < lanes; lane++, at++)
            own->floors[at] = SHARE * (allowed / sizes[lane] + own->solver.rtol * own->peaks[at]);
    }
    own->solver.tolerance->stale = true;
}

// ---- Steps ----

void sinew_move_tangents(sinew_tangents *run, double time) {
    variation *own = run->variation;
    const sinew_stride *stride = &own->solver.stride;
    if (stride->length > 0)
        own->solver.integrator->interpolate(&own->solver, fmin(fmax(time, stride->from), stride->to));
    copy_to_rows(run);
    own->weighed_at = NAN;
    sinew_move_model(run, time_within(own, time));
}

static void take_steps(sinew_tangents *run, double from, double to) {
    sinew_solver *solver = &run->variation->solver;
    while (from < to) {
        sinew_check_cancelled(run);
        const bool too_short =
            !sinew_earlier(from + 2 * sinew_shortest_step(&run->sim->solver), to, solver->problem.start);
        solver->stride = sinew_stride_of(from, to, too_short ? 0 : to - from);
        run->variation->weighed_at = NAN;
        if (!too_short) solver->integrator->step(solver);
        if (!too_short) sinew_record_pasts(run, from, solver->stride.to);
        sinew_measure_before(run, solver->stride.to);
        if (too_short)
            sinew_restart_solver(solver);
        else
            solver->integrator->interpolate(solver, solver->stride.to);
        from = solver->stride.to;
    }
}

static bool has_settled(const variation *own, const double *earlier) {
    for (size_t k = 0; k < own->solver.count; k++) {
        const double now = own->solver.states[k];
        if (!(fabs(now - earlier[k]) <= 4 * (own->floors[k] + own->solver.rtol * fabs(now)))) return false;
    }
    return true;
}

// An echo may read the stretch itself. That is then taken again, each time from the past that the time before left.
static void iterate(sinew_tangents *run, double from, double to) {
    variation *own = run->variation;
    const sinew_arena mark = run->model->scratch;
    const size_t count = own->solver.count, measured = run->measured;
    const double *start = sinew_duplicate(&run->model->scratch, own->solver.states, count, sizeof(double));
    double *earlier = SINEW_NEW(&run->model->scratch, double, count);
    sinew_has_guessed(run);
    for (int tries = 1;; tries++) {
        take_steps(run, from, to);
        if (!sinew_has_guessed(run) || (tries > 2 && has_settled(own, earlier))) break;
        if (tries == MOST_ITERATIONS)
            sinew_raise(&run->model->fault, SINEW_FAILED, NULL,
                        "at t = %.9g the derivatives through a delay do not converge; give a run.dt nearer the delay",
                        to);
        memcpy(earlier, own->solver.states, count * sizeof(double));
        sinew_rewind_pasts(run, from);
        sinew_set_states(&own->solver, start);
        sinew_restart_solver(&own->solver);
        run->measured = measured;
    }
    sinew_rewind(&run->model->scratch, mark);
}

void sinew_advance_tangents(sinew_tangents *run, double from, double to, bool sharp_end) {
    variation *own = run->variation;
    const double margin = fmin(sinew_margin_of(run), (to - from) / 2);
    own->earliest = own->sharp_start ? from + margin : from;
    own->latest = sharp_end ? to - margin : to;
    own->sharp_start = false;
    (run->pasts.count > 0 ? iterate : take_steps)(run, from, to);
    copy_to_rows(run);
}
