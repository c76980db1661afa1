// Explicit Runge-Kutta methods that choose their steps to meet the tolerances.
#include "solve/explicit.h"

#include "solve/combination.h"
#include "solve/stall.h"
#include "solve/tolerance.h"

#include <float.h>
#include <sinew/vec.h>

static const double SAFETY = 0.9, MOST_GROWTH = 10, MOST_SHRINKAGE = 0.2, LEAST_LOG_ERROR = -9;
static const double MEMORY = 0.04; // how much the previous step's error counts in choosing the next

static const double NUDGE = 0x1p-12;    // of a step's length, to round it anew
static const double WILD_TERM = 1e5;    // in tolerances
static const double SHEER_ERROR = 1e-3; // of a state itself
static const double NEAR_MISS = 30;     // in tolerances

typedef struct stepper {
    const sinew_tableau *table;
    sinew_slopes slopes;
    sinew_combination stages[SINEW_MOST_STAGES]; // the one after the result estimates the error
    sinew_sink *sinks[SINEW_MOST_STAGES];
    sinew_combination stiffness, turn, dense_start, dense_terms;
    double *after;
    const uint32_t *parts; // by state, if the estimates are tempered and there are several
    size_t part_count;
    double (*readings)[SINEW_READINGS]; // by part
    sinew_stall stall;

    double next_length;              // or 0
    double latest_length, log_error; // of the latest step that counted
    bool continuing;                 // the slope at the end of the latest step is the slope now
    bool after_saved;
    int dense_rows; // that are fit for use, or -1 until the latest step's dense stages are taken
} stepper;

static void make_norms(sinew_solver *solver, stepper *own) {
    const sinew_tableau *table = own->table;
    const int last = table->stages;
    double crude_error[SINEW_MOST_STAGES] = {0}, slope_gap[SINEW_MOST_STAGES] = {0}, state_gap[SINEW_MOST_STAGES] = {0};
    for (int k = 0; k < last; k++) {
        if (table->crude_result[0] != 0) crude_error[k] = table->rows[last][k] - table->crude_result[k];
        state_gap[k] = table->rows[last][k] - table->rows[last - 1][k];
    }
    sinew_make_norm(&own->stages[last], solver, &own->slopes, last, table->error, crude_error);
    // The last two stages share their time, so their slopes differ only because their states do.
    slope_gap[last] = 1, slope_gap[last - 1] = -1;
    sinew_make_norm(&own->stiffness, solver, &own->slopes, last, slope_gap, state_gap);
    if (table->dense_stages > 0)
        sinew_make_norm(&own->dense_terms, solver, &own->slopes, last + table->dense_stages,
                        table->dense[SINEW_MOST_DENSE_ROWS - 1], table->dense[0]);
    slope_gap[last - 1] = 0, slope_gap[0] = -1;
    sinew_make_norm(&own->turn, solver, &own->slopes, last, slope_gap, table->rows[last]);
}

static void create(sinew_solver *solver) {
    stepper *own = solver->data = SINEW_NEW(solver->problem.arena, stepper, 1);
    const sinew_tableau *table = own->table = solver->integrator->table;
    const int last = table->stages, count = last + 1 + table->dense_stages;
    own->slopes = (sinew_slopes){.states = solver->states,
                                 .before = sinew_new_vector(solver),
                                 .rtol = solver->rtol,
                                 .floors = solver->tolerance->floors};
    own->after = sinew_new_vector(solver);
    for (int k = 0; k < count; k++) {
        own->slopes.at[k] = sinew_new_vector(solver);
        own->sinks[k] = &own->stages[k].sink;
        if (k + 1 < count)
            sinew_make_update(k == last ? &own->dense_start : &own->stages[k], solver, &own->slopes, k,
                              table->rows[k + 1], k == 0 ? SINEW_STARTING : SINEW_MOVING);
    }
    make_norms(solver, own);
    if (table->crude_result[0] != 0) own->parts = solver->problem.calls->find_parts(solver, &own->part_count);
    own->readings = sinew_take(solver->problem.arena, own->part_count, sizeof *own->readings);
    own->log_error = LEAST_LOG_ERROR;
}

static void restart(sinew_solver *solver) {
    stepper *own = solver->data;
    own->continuing = false;
    own->latest_length = 0;
}

// ---- Starting a step ----

static void find_first_slope(sinew_solver *solver, stepper *own) {
    double **first = &own->slopes.at[0], **last = &own->slopes.at[own->table->stages], *spare = *first;
    if (own->continuing) {
        *first = *last;
        *last = spare;
    } else {
        sinew_note_move(solver);
        sinew_find_slopes(solver, solver->stride.from, *first);
    }
    own->continuing = false;
}

// The largest of a - b, or of a alone, measured in the tolerances. Without an `atol`, a state at zero has none yet.
static double size_of(const sinew_solver *solver, const sinew_slopes *slopes, const double *a, const double *b) {
    double size = 0;
    for (size_t k = 0; k < solver->count; k++) {
        const double allowed = solver->atol + slopes->rtol * fabs(slopes->before[k]), gap = fabs(a[k] - (b ? b[k] : 0));
        if (allowed > 0 && gap > size * allowed) size = gap / allowed;
    }
    return size;
}

// Hairer's rule: a small Euler step estimates the second derivative, which with the first stands in for the error's
// term.
static double first_length(sinew_solver *solver, stepper *own) {
    sinew_slopes *slopes = &own->slopes;
    const double from = solver->stride.from, *first = slopes->at[0];
    memcpy(slopes->before, solver->states, solver->count * sizeof(double));
    const double size = size_of(solver, slopes, slopes->before, NULL), speed = size_of(solver, slopes, first, NULL);
    const double guess = size < 1e-5 || speed < 1e-5 ? 1e-6 : 0.01 * size / speed;
    const double probe = fmin(guess, fmin(solver->stride.to - from, solver->longest_step));
    sinew_move_states(solver, slopes->before, probe, first);
    sinew_find_slopes(solver, from + probe, slopes->at[1]);
    sinew_set_states(solver, slopes->before);
    const double change = fmax(speed, size_of(solver, slopes, slopes->at[1], first) / probe);
    const double length = fmin(speed < 1e-5 ? 1e-3 : 100 * guess, pow(0.01 / change, 1.0 / own->table->order));
    return fmax(length, 1e-6 * fmin(solver->stride.to - from, 1)); // a state near zero would ask for far too little
}

// ---- Stepping ----

// The estimate of order 5 is tempered by the crude one. Beyond step*|eigenvalue| = 4 that falls a hundred times short
// of the error in the dense output, which the gap between the last two slopes then shows, tempered in the same way.
static double tempered(const double readings[SINEW_READINGS]) {
    const double fine = readings[SINEW_FIRST_SUM], crude = readings[SINEW_SECOND_SUM], gap = readings[SINEW_GAP];
    const double at_end = fine > 0 ? fine / sqrt(1 + 0.01 * (crude / fine) * (crude / fine)) : fine;
    const double within = gap > 0 ? gap / (0.5 + 30 * crude / gap) : 0;
    return within > at_end ? within : at_end;
}

// Returns the error in tolerances, which is not finite if a stage was not. One part must not temper another's.
static double try_step(sinew_solver *solver, stepper *own) {
    const int last = own->table->stages;
    sinew_combination *norm = &own->stages[last];
    own->slopes.length = solver->stride.length;
    sinew_apply_combination(solver, &own->stages[0]);
    sinew_take_stages(solver, own->table, own->sinks, 1, last + 1);
    double readings[SINEW_READINGS];
    sinew_read_norm(norm, readings);
    if (solver->tolerance->stale) {
        sinew_update_floors(solver, own->slopes.before, solver->states,
                            (const double *[]){own->slopes.at[0], own->slopes.at[last]}, own->slopes.length);
        sinew_apply_combination(solver, norm);
        sinew_read_norm(norm, readings);
    }
    if (own->table->crude_result[0] == 0 || !isfinite(readings[0])) return readings[0];
    double error = readings[SINEW_BARE_GAP];
    if (!own->parts) return larger(tempered(readings), error);
    sinew_read_norm_by_part(norm, solver, own->parts, own->part_count, own->readings);
    for (size_t k = 0; k < own->part_count; k++)
        if (own->readings[k][0] > error || 2 * own->readings[k][SINEW_GAP] > error)
            error = larger(tempered(own->readings[k]), error);
    return error;
}

_Noreturn static void give_up(sinew_solver *solver, stepper *own, double error) {
    const int last = own->table->stages;
    if (!isfinite(error)) sinew_blame_blow_up(solver, own->slopes.before, own->slopes.at, last + 1);
    const size_t worst = sinew_worst_state(&own->stages[last], solver);
    sinew_set_states(solver, own->slopes.before);
    sinew_blame_underflow(solver, worst);
}

// Stretches a step a little rather than leave a sliver before the horizon.
static void fit_stride(sinew_solver *solver, double length, double horizon, bool may_stretch) {
    sinew_stride *stride = &solver->stride;
    const double longest = solver->longest_step, stretched = may_stretch ? 1.01 * length : length;
    const double reach = stretched < longest ? stretched : longest * (1 + 1e-9);
    stride->to = stride->from + reach >= horizon ? horizon : stride->from + (length < longest ? length : longest);
    stride->length = stride->to - stride->from;
}

// Proportional-integral control; and while the steps shrink, Gustafsson's prediction that they will go on doing so,
// which saves a rejection at every other one.
static double growth_after(const stepper *own, double length, double log_error, bool cut_short) {
    const double gain = 1.0 / own->table->order;
    const double growth = SAFETY * exp(MEMORY * own->log_error - (gain - 0.75 * MEMORY) * log_error);
    if (cut_short || length >= own->latest_length) return growth;
    const double predicted = SAFETY * length / own->latest_length * exp(gain * (own->log_error - 2 * log_error));
    return fmin(growth, fmax(predicted, MOST_SHRINKAGE));
}

// A step that was cut short says little about longer ones, unless it barely passed.
static void choose_next_length(stepper *own, double length, double error, bool was_rejected) {
    const bool cut_short = length < 0.99 * own->next_length;
    const double log_error = log(error + 1e-30), growth = growth_after(own, length, log_error, cut_short);
    const double most = was_rejected ? 1 : MOST_GROWTH, next = length * (growth < most ? growth : most);
    if (cut_short && growth >= 1 && next < own->next_length) return;
    own->next_length = next;
    own->latest_length = length;
    own->log_error = log_error > LEAST_LOG_ERROR ? log_error : LEAST_LOG_ERROR;
}

// ---- Noise ----

static double estimate_of(const stepper *own, size_t state) {
    double sum = 0;
    for (int k = 0; k <= own->table->stages; k++)
        if (own->table->error[k] != 0) sum += own->table->error[k] * own->slopes.at[k][state];
    return own->slopes.length * sum;
}

// Takes the step once more than is needed, rounded differently, and leaves its estimates of the error in `after`.
static void rehearse(sinew_solver *solver, stepper *own, double nudge) {
    const sinew_stride stride = solver->stride;
    const size_t count = solver->count, draw = solver->tolerance->steps;
    solver->stride.to -= nudge * stride.length;
    own->slopes.length = solver->stride.length = solver->stride.to - stride.from;
    sinew_apply_combination(solver, &own->stages[0]);
    for (int stage = 1; stage <= own->table->stages; stage++) {
        sinew_jitter_states(solver, own->slopes.at[0], draw + (size_t)stage * count);
        sinew_take_stages(solver, own->table, own->sinks, stage, stage + 1);
    }
    sinew_read_norm(&own->stages[own->table->stages], (double[SINEW_READINGS]){0});
    sinew_set_states(solver, own->slopes.before);
    sinew_shake_followed(solver, 0, 0);
    for (size_t k = 0; k < solver->count; k++) own->after[k] = estimate_of(own, k);
    solver->stride = stride;
}

// An estimate of a true error barely differs between the two, and one that is noise differs by as much as itself.
static void compare_with_rehearsal(sinew_solver *solver, stepper *own) {
    for (size_t k = 0; k < solver->count; k++) {
        const double estimate = estimate_of(own, k), gap = fabs(estimate - own->after[k]);
        own->after[k] = gap < fabs(estimate) / 4 ? 0 : gap;
    }
    sinew_note_noise(solver, own->slopes.before, solver->states, own->after);
}

// A state that leaves zero by rounding alone fails every step, however short. If the step just tried suits all others,
// a jitter tells whether the rest are of that kind; it needs no nudge, which could show more than rounding. Returns
// whether any is, and then leaves the states at the start.
static bool find_noise_at_zero(sinew_solver *solver, stepper *own) {
    const double *before = own->slopes.before;
    for (size_t k = 0; k < solver->count; k++)
        if (before[k] != 0 &&
            !(fabs(estimate_of(own, k)) < NEAR_MISS * sinew_allowed_error(solver, k, before[k], solver->states[k])))
            return false;
    const sinew_arena mark = *solver->problem.scratch;
    double *estimates = SINEW_NEW(solver->problem.scratch, double, solver->count);
    for (size_t k = 0; k < solver->count; k++) estimates[k] = estimate_of(own, k);
    sinew_set_states(solver, before);
    rehearse(solver, own, 0);
    bool found = false;
    for (size_t k = 0; k < solver->count; k++) {
        const double gap = fabs(estimates[k] - own->after[k]);
        if (before[k] != 0 || !(gap > fabs(estimates[k]) / 4) || !isfinite(gap)) continue;
        sinew_declare_noise(solver, k, SINEW_NOISE_GAIN * gap);
        found = true;
    }
    sinew_rewind(solver->problem.scratch, mark);
    return found;
}

// ---- A step ----

static void step(sinew_solver *solver) {
    stepper *own = solver->data;
    const double horizon = solver->stride.to < DBL_MAX ? solver->stride.to : DBL_MAX;
    const double shortest = sinew_shortest_step(solver);
    sinew_watch_for_stall(solver, &own->stall);
    find_first_slope(solver, own);
    if (own->next_length == 0) own->next_length = first_length(solver, own);
    int sheer_errors = 0;
    for (bool was_rejected = false, hopeless = false;; was_rejected = true) {
        if (own->next_length < shortest) own->next_length = shortest;
        fit_stride(solver, own->next_length, horizon, !was_rejected);
        const double length = solver->stride.length;
        // What a step that is far too long fails to resolve would pass for noise.
        const bool rehearsed =
            sinew_wants_noise(solver, length) && !hopeless &&
            (solver->tolerance->noise || solver->tolerance->troubled || own->log_error > LEAST_LOG_ERROR);
        if (rehearsed) rehearse(solver, own, NUDGE);
        const double error = try_step(solver, own);
        hopeless = !(error < NEAR_MISS);
        if (rehearsed && !hopeless) compare_with_rehearsal(solver, own);
        if (error <= 1) {
            choose_next_length(own, length, error, was_rejected);
            break;
        }
        bool eased = sinew_reject_step(solver, length);
        if (!eased && own->next_length <= shortest) give_up(solver, own, error);
        if (error > SHEER_ERROR / solver->rtol && ++sheer_errors % 4 == 1) eased |= find_noise_at_zero(solver, own);
        sinew_set_states(solver, own->slopes.before);
        if (!eased)
            own->next_length =
                fmin(length, own->next_length) * fmax(SAFETY * pow(error, -1.0 / own->table->order), MOST_SHRINKAGE);
    }
    sinew_accept_step(solver, own->slopes.before, solver->states, solver->stride.length);
    own->continuing = true;
    own->after_saved = false;
    own->dense_rows = -1;
}

// ---- Dense output ----

// The extra stages were no part of the error's test, so they can leave the model's domain, or fall into a pulse that
// the step has missed. The terms of the polynomial then do not fall off, and the cubic must do.
static int take_dense_stages(sinew_solver *solver, stepper *own) {
    const sinew_tableau *table = own->table;
    const int first = table->stages + 1, last = table->stages + table->dense_stages;
    if (last < first) return 1;
    sinew_apply_combination(solver, &own->dense_start);
    sinew_take_stages(solver, table, own->sinks, first, last);
    sinew_derive_into(solver, sinew_time_of_node(&solver->stride, table->nodes[last]), &own->dense_terms.sink);
    double terms[SINEW_READINGS];
    sinew_read_norm(&own->dense_terms, terms);
    const double highest = terms[SINEW_FIRST_SUM], lowest = terms[SINEW_SECOND_SUM];
    return highest <= larger(WILD_TERM, lowest / 4) && isfinite(highest) ? SINEW_MOST_DENSE_ROWS : 0;
}

static void interpolate(sinew_solver *solver, double time) {
    stepper *own = solver->data;
    const sinew_stride *stride = &solver->stride;
    if (!own->after_saved && time == stride->to) return;
    if (!own->after_saved) memcpy(own->after, solver->states, solver->count * sizeof(double));
    own->after_saved = true;
    if (time == stride->to || time == stride->from) {
        sinew_set_states(solver, time == stride->to ? own->after : own->slopes.before);
        return;
    }
    if (own->dense_rows < 0) own->dense_rows = take_dense_stages(solver, own);
    double weights[SINEW_MOST_STAGES];
    sinew_dense_weights(own->table, own->dense_rows, (time - stride->from) / own->slopes.length, weights);
    sinew_combination combination;
    const int newest = own->table->stages + (own->dense_rows > 0 ? own->table->dense_stages : 0);
    sinew_make_update(&combination, solver, &own->slopes, newest, weights, SINEW_MOVING);
    sinew_apply_combination(solver, &combination);
}

// ---- For a solver that switches methods ----

// From the change in the slopes between two points, over that in the states.
static double rate_between(sinew_solver *solver, sinew_combination *norm) {
    const stepper *own = solver->data;
    const bool evaluated = *solver->problem.evaluated;
    double gaps[SINEW_READINGS];
    sinew_apply_combination(solver, norm);
    sinew_read_norm(norm, gaps);
    *solver->problem.evaluated = evaluated; // a norm moves nothing
    return gaps[1] > 0 ? gaps[0] / (gaps[1] * own->slopes.length) : 0;
}

double sinew_explicit_eigenvalue(sinew_solver *solver) {
    return rate_between(solver, &((stepper *)solver->data)->stiffness);
}

double sinew_explicit_motion_rate(sinew_solver *solver) {
    return rate_between(solver, &((stepper *)solver->data)->turn);
}

double sinew_explicit_stability_limit(const sinew_solver *solver) {
    return ((const stepper *)solver->data)->table->stability_limit;
}

double sinew_explicit_step_size(const sinew_solver *solver) {
    return ((const stepper *)solver->data)->next_length;
}

void sinew_set_explicit_step_size(sinew_solver *solver, double length) {
    ((stepper *)solver->data)->next_length = length;
}

#define METHOD(name_)                                                                                                  \
    const sinew_integrator sinew_##name_ = {.name = #name_,                                                            \
                                            .controlled = true,                                                        \
                                            .table = &sinew_##name_##_table,                                           \
                                            .create = create,                                                          \
                                            .restart = restart,                                                        \
                                            .step = step,                                                              \
                                            .interpolate = interpolate}

METHOD(dopri5);
METHOD(dop853);
