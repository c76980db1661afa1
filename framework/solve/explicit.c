// Explicit Runge-Kutta methods that choose their steps to meet the tolerances.
#include "solve/explicit.h"

#include "solve/blend.h"
#include "solve/remnant.h"
#include "solve/stall.h"

#include <float.h>
#include <math.h>

static const double SAFETY = 0.9, MOST_GROWTH = 10, MOST_SHRINKAGE = 0.2, LEAST_LOG_ERROR = -9;
static const double MEMORY = 0.04; // how much the previous step's error counts in choosing the next

enum { STEPS_FOR_BLUR = 64 };
static const double BLUR_GAIN = 48;   // on one rounding
static const double MOST_BLUR = 100;  // times `atol`
static const double BLUR_KEPT = 0.75; // of the last finding, since a random shake misses some states
static const double SHAKE = 0x1p-30;  // relative

typedef struct stepper {
    const sinew_tableau *table;
    sinew_slopes slopes;
    sinew_blend stages[SINEW_MOST_STAGES]; // the one after the result gauges the error
    sinew_sink *sinks[SINEW_MOST_STAGES];
    sinew_blend stiffness, dense_start;
    double *after, *blur, *atols;
    size_t steps;
    sinew_stall stall;

    double next_length;              // or 0
    double latest_length, log_error; // of the latest step that counted
    bool continuing;                 // the slope at the end of the latest step is the slope now
    bool after_saved;
    int dense_rows; // that are fit for use, or -1 until the latest step's dense stages are taken
} stepper;

static void make_gauges(sinew_solver *solver, stepper *own) {
    const sinew_tableau *table = own->table;
    const int last = table->stages;
    double crude_error[SINEW_MOST_STAGES] = {0}, slope_gap[SINEW_MOST_STAGES] = {0}, state_gap[SINEW_MOST_STAGES] = {0};
    for (int k = 0; k < last; k++) {
        if (table->crude_result[0] != 0) crude_error[k] = table->rows[last][k] - table->crude_result[k];
        state_gap[k] = table->rows[last][k] - table->rows[last - 1][k];
    }
    sinew_make_gauge(&own->stages[last], solver, &own->slopes, last, table->error, crude_error);
    // The last two stages share their time, so their slopes differ only because their states do.
    slope_gap[last] = 1, slope_gap[last - 1] = -1;
    sinew_make_gauge(&own->stiffness, solver, &own->slopes, last, slope_gap, state_gap);
}

static void create(sinew_solver *solver) {
    stepper *own = solver->data = SINEW_NEW(&solver->plan->model->build, stepper, 1);
    const sinew_tableau *table = own->table = solver->integrator->table;
    const int last = table->stages, count = last + 1 + table->dense_stages;
    own->slopes = (sinew_slopes){
        .states = solver->states, .before = sinew_new_vector(solver), .rtol = solver->rtol, .atol = solver->atol};
    own->after = sinew_new_vector(solver);
    if (solver->remnants) own->atols = sinew_new_vector(solver);
    own->slopes.blur = own->blur = sinew_new_vector(solver);
    for (int k = 0; k < count; k++) {
        own->slopes.at[k] = sinew_new_vector(solver);
        own->sinks[k] = &own->stages[k].sink;
        if (k + 1 < count)
            sinew_make_mover(k == last ? &own->dense_start : &own->stages[k], solver, &own->slopes, k,
                             table->rows[k + 1], k == 0 ? SINEW_STARTING : SINEW_MOVING);
    }
    make_gauges(solver, own);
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
        solver->plan->evaluated = false;
        sinew_find_slopes(solver, solver->stride.from, *first);
    }
    own->continuing = false;
}

// The largest of a - b, or of a alone, measured in the tolerances.
static double size_of(const sinew_solver *solver, const sinew_slopes *slopes, const double *a, const double *b) {
    double size = 0;
    for (size_t k = 0; k < solver->count; k++) {
        double part = fabs(a[k] - (b ? b[k] : 0)) / (solver->atol + slopes->rtol * fabs(slopes->before[k]));
        if (part > size) size = part;
    }
    return size;
}

// Hairer's rule: a small Euler step gauges the second derivative, which with the first stands in for the error's term.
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
    const double length = fmin(100 * guess, pow(0.01 / change, 1.0 / own->table->order));
    return length > 0 ? length : 1e-6;
}

// Rounding the positions shakes the velocities on stiff springs, and among many states the worst of that noise would
// set the step. So this finds how far a random rounding moves each state in a step, and allows it that much. It
// compares two shakes in one direction, so that a jump on which the states sit does not pass for noise.
static void find_blur(sinew_solver *solver, stepper *own) {
    double *states = solver->states, *const *slopes = own->slopes.at;
    const double *before = memcpy(own->slopes.before, states, solver->count * sizeof(double));
    for (int shake = 1; shake <= 2; shake++) {
        for (size_t k = 0; k < solver->count; k++)
            states[k] = before[k] * (1 + shake * SHAKE * sinew_scatter(k + own->steps));
        solver->plan->evaluated = false;
        sinew_find_slopes(solver, solver->stride.from, slopes[shake]);
    }
    sinew_set_states(solver, before);
    const double gain = BLUR_GAIN * DBL_EPSILON / SHAKE * own->latest_length, most = MOST_BLUR * solver->atol;
    for (size_t k = 0; k < solver->count; k++) {
        const double found = gain * fabs(slopes[2][k] - slopes[1][k]), kept = BLUR_KEPT * own->blur[k];
        own->blur[k] = found > kept ? (found < most ? found : most) : kept > DBL_EPSILON * most ? kept : 0;
    }
}

// ---- Stepping ----

static void set_tolerances(const sinew_solver *solver, stepper *own) {
    const bool followed = solver->remnants && solver->remnants->any;
    own->slopes.atol = followed ? 0 : solver->atol;
    own->slopes.blur = followed ? own->atols : own->blur;
    for (size_t k = 0; followed && k < solver->count; k++)
        own->atols[k] = sinew_state_atol(solver, k, solver->atol + own->blur[k]);
}

// Returns the error in tolerances, which is not finite if a stage was not.
static double try_step(sinew_solver *solver, stepper *own) {
    const int last = own->table->stages;
    own->slopes.length = solver->stride.length;
    set_tolerances(solver, own);
    sinew_apply_blend(solver, &own->stages[0]);
    sinew_take_stages(solver, own->table, own->sinks, 1, last + 1);
    double errors[2];
    sinew_read_gauge(&own->stages[last], errors);
    if (errors[1] == 0 || errors[0] == 0) return errors[0];
    const double ratio = errors[1] / errors[0];
    return errors[0] / sqrt(1 + 0.01 * ratio * ratio);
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

static void take_step(void *context) {
    sinew_solver *solver = context;
    stepper *own = solver->data;
    const double horizon = solver->stride.to < DBL_MAX ? solver->stride.to : DBL_MAX;
    const double shortest = sinew_shortest_step(solver);
    sinew_watch_for_stall(solver, &own->stall);
    find_first_slope(solver, own);
    if (solver->count > SINEW_FEW_STATES && ++own->steps % STEPS_FOR_BLUR == 0) find_blur(solver, own);
    if (own->next_length == 0) own->next_length = first_length(solver, own);
    for (bool was_rejected = false;; was_rejected = true) {
        if (own->next_length < shortest) own->next_length = shortest;
        fit_stride(solver, own->next_length, horizon, !was_rejected);
        const double length = solver->stride.length, error = try_step(solver, own);
        if (error <= 1) {
            choose_next_length(own, length, error, was_rejected);
            break;
        }
        solver->statistics->rejected_steps++;
        if (own->next_length <= shortest) {
            if (solver->atol >= solver->plan->model->run.atol) give_up(solver, own, error);
            solver->atol = solver->plan->model->run.atol; // the model is not so tiny after all
        }
        sinew_set_states(solver, own->slopes.before);
        own->next_length =
            fmin(length, own->next_length) * fmax(SAFETY * pow(error, -1.0 / own->table->order), MOST_SHRINKAGE);
    }
    own->continuing = true;
    own->after_saved = false;
    own->dense_rows = -1;
}

static void step(sinew_solver *solver) {
    sinew_step_with_remnants(solver, take_step);
}

// ---- Dense output ----

// The extra stages were no part of the error's test, so they can leave the model's domain. Then the cubic must do.
static int take_dense_stages(sinew_solver *solver, stepper *own) {
    const sinew_tableau *table = own->table;
    const int first = table->stages + 1, last = table->stages + table->dense_stages;
    if (last < first) return 1;
    sinew_apply_blend(solver, &own->dense_start);
    sinew_take_stages(solver, table, own->sinks, first, last);
    sinew_find_slopes(solver, sinew_time_of_node(&solver->stride, table->nodes[last]), own->slopes.at[last]);
    for (int k = first; k <= last; k++)
        if (sinew_first_not_finite(solver, own->slopes.at[k]) < solver->count) return 0;
    return SINEW_MOST_DENSE_ROWS;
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
    sinew_blend blend;
    const int newest = own->table->stages + (own->dense_rows > 0 ? own->table->dense_stages : 0);
    sinew_make_mover(&blend, solver, &own->slopes, newest, weights, SINEW_MOVING);
    sinew_apply_blend(solver, &blend);
}

// ---- For a solver that switches methods ----

double sinew_explicit_eigenvalue(sinew_solver *solver) {
    stepper *own = solver->data;
    const bool evaluated = solver->plan->evaluated;
    double gaps[2];
    sinew_apply_blend(solver, &own->stiffness);
    sinew_read_gauge(&own->stiffness, gaps);
    solver->plan->evaluated = evaluated; // a gauge moves nothing
    return gaps[1] > 0 ? gaps[0] / (gaps[1] * own->slopes.length) : 0;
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
