// The stiff method that `auto` uses on small models. It takes several times fewer steps than bdf, and needs no run-up
// after an event. Each step has a fresh Jacobian, which at this size costs about as much as an iteration.
#include "solve/stall.h"
#include "solve/stiff/collocation.h"
#include "solve/stiff/review.h"

#include <float.h>
#include <math.h>

enum { ERROR_ORDER = 6, STEPS_FOR_EIGENVALUE = 4, STARTING_STEPS = 20 };

static const double MOST_GROWTH = 6, MOST_SHRINKAGE = 0.1, SHRINKAGE_UNSOLVED = 0.4, LEAST_LENGTH = 1e-140;
static const double GROWTH_REACH = 1; // step*|eigenvalue| that follows a growing mode
static const double POLE_ERROR = 0.1; // in tolerances

typedef struct stepper {
    sinew_collocation work;
    sinew_endpoint endpoints[2], *start, *end; // of the latest step
    sinew_polynomial curves[2], *curve, *trial;
    double before[SINEW_FEW_STATES];
    sinew_review review;
    sinew_stall stall;
    double next_length, log_error; // 0 at first
    double elapsed;                // of the stride: it takes several steps if they are too short to move the time
    bool running, has_curve;
    uint64_t steps;
} stepper;

static void create(sinew_solver *solver) {
    stepper *own = solver->data = SINEW_NEW(solver->problem.arena, stepper, 1);
    own->work = (sinew_collocation){
        .solver = solver, .review = &own->review, .jacobian = sinew_make_jacobian(solver, SINEW_FEW_STATES)};
    own->work.matrix = sinew_make_shifted(&own->work.jacobian);
    own->review = sinew_make_review(&own->work.jacobian);
    own->start = own->endpoints, own->end = own->endpoints + 1;
    own->curve = own->curves, own->trial = own->curves + 1;
}

static void restart(sinew_solver *solver) {
    ((stepper *)solver->data)->running = false;
}

_Noreturn static void give_up(sinew_solver *solver, stepper *own) {
    own->running = false;
    own->next_length = 0;
    sinew_set_states(solver, own->before);
    if (own->work.not_finite) sinew_blame_not_finite(solver, "the derivative of ", own->work.suspect);
    sinew_blame_underflow(solver, own->work.suspect);
}

// Steps end on a time that a double can hold, and stretch a little rather than leave a sliver before the horizon.
// Returns the end, or the stride's start if the step is too short for that.
static double fit_step(const sinew_solver *solver, stepper *own) {
    const sinew_stride *stride = &solver->stride;
    const double length = own->next_length < solver->longest_step ? own->next_length : solver->longest_step;
    const double stretch = 1.01 * length < solver->longest_step ? 1.01 : 1 + 1e-9;
    const bool arrives = own->elapsed + stretch * length >= stride->to - stride->from;
    const bool seen = arrives || own->elapsed + length >= 4 * sinew_shortest_step(solver);
    const double to = arrives ? stride->to : stride->from + (own->elapsed + length);
    const double fitted = to - stride->from - own->elapsed;
    own->trial->length = seen && fitted > length / 2 && fitted < 1.5 * length ? fitted : arrives ? fitted : length;
    return seen ? to : stride->from;
}

// Gustafsson's rule also follows the trend of the errors. A step that was cut short says little about longer ones.
static double next_length(const stepper *own, double log_error, double most) {
    const double length = own->trial->length, safety = 0.9 * 21 / (20 + own->work.iterations);
    double growth = safety * exp(-log_error / ERROR_ORDER);
    if (length < own->next_length / 2 && growth >= 1) return fmax(own->next_length, length * fmin(growth, most));
    if (own->has_curve)
        growth *= fmin(1, length / own->curve->length * exp((fmax(own->log_error, -5) - log_error) / ERROR_ORDER));
    return length * fmax(fmin(growth, most), MOST_SHRINKAGE);
}

// A Jacobian from where the model was stiffer, before a contact opened say, smothers both Newton's changes and the
// estimate of the error. So the Jacobian at the end, which the next step needs anyway, must pass the step too.
static bool try_step(sinew_solver *solver, stepper *own, double most_growth) {
    sinew_collocation *work = &own->work;
    const double length = own->trial->length;
    const bool guided = own->has_curve && length < 2 * MOST_GROWTH * own->curve->length;
    const double asked = fmin(length, own->next_length); // or fitting could undo the shrinkage for ever
    const double error = sinew_collocate(work, own->start, guided ? own->curve : NULL, own->trial);
    if (!(error <= 1)) {
        own->next_length =
            asked * (isnan(error) ? SHRINKAGE_UNSOLVED : fmax(0.8 * pow(error, -1.0 / ERROR_ORDER), MOST_SHRINKAGE));
        return false;
    }
    const double log_error = log(error + 1e-30), next = next_length(own, log_error, most_growth);
    own->end->time = own->start->time + length;
    for (size_t k = 0; k < solver->count; k++)
        own->end->states[k] = own->start->states[k] + own->trial->stages[k][SINEW_RADAU_STAGES - 1];
    const bool finite = sinew_evaluate_endpoint(work, own->end);
    if (finite && sinew_end_error(work, own->end, own->trial, fmin(next, MOST_GROWTH * length)) <= 1) {
        own->next_length = next;
        own->log_error = log_error;
        return true;
    }
    if (finite) sinew_evaluate_endpoint(work, own->start);
    own->next_length = asked * SHRINKAGE_UNSOLVED;
    return false;
}

static void resolve(void *method, double *vector) {
    sinew_resolve_collocation(&((stepper *)method)->work, vector);
}

static void go_back(void *method, double part) {
    const stepper *own = method;
    sinew_polynomial_at(own->curve, own->start, 1 - part, own->work.solver->count, own->work.solver->states);
}

// Returns the time that it reached, as fit_step() does.
static double advance(sinew_solver *solver, stepper *own) {
    sinew_endpoint *start = own->end;
    own->end = own->start;
    own->start = start;
    start->time = solver->stride.from + own->elapsed;
    if (own->steps++ % STEPS_FOR_EIGENVALUE == 0)
        sinew_find_eigenvalue(&own->work.jacobian, &(sinew_point){start->time, start->states, start->slopes},
                              own->work.weights);
    if (own->next_length == 0) own->next_length = fmin(1 / own->work.jacobian.eigenvalue, 1e-3);
    double to = fit_step(solver, own);
    for (int failures = 0; !try_step(solver, own, failures > 0 ? 1 : MOST_GROWTH); failures++) {
        sinew_reject_step(solver, own->trial->length);
        if (own->next_length < LEAST_LENGTH + DBL_EPSILON * own->elapsed) give_up(solver, own);
        to = fit_step(solver, own);
    }
    sinew_polynomial *spare = own->curve;
    own->curve = own->trial;
    own->trial = spare;
    own->has_curve = true;
    own->elapsed += own->curve->length;
    sinew_review_step(&own->review,
                      &(sinew_taken){start->states, own->end->states, fmin(own->end->time, solver->stride.to),
                                     own->curve->length, sinew_gamma_of(&own->work), own, resolve, go_back});
    if (own->review.growing > 0) own->next_length = fmin(own->next_length, GROWTH_REACH / own->review.growing);
    return to;
}

// Steps too short for the time suit a fast transient. But they would carry a state through a pole in time, as of
// tan(t), whose slopes are finite at every double. There the rounding of the time alone moves a state by much of its
// tolerance, and unlike at a jump it does so twice in a row.
static bool outruns_time(sinew_solver *solver, stepper *own) {
    const double tick = sinew_shortest_step(solver), span = 4 * tick / (1 + 4 * tick * own->work.jacobian.eigenvalue);
    double slopes[3][SINEW_FEW_STATES] = {{0}};
    sinew_set_states(solver, own->end->states);
    for (int k = 0; k < 3; k++) sinew_find_slopes(solver, solver->stride.to - k * tick, slopes[k]);
    for (size_t k = 0; k < solver->count; k++) {
        const double least = POLE_ERROR / (span * own->work.weights[k]);
        if (!(fabs(slopes[0][k] - slopes[1][k]) > least && fabs(slopes[1][k] - slopes[2][k]) > least)) continue;
        own->work.suspect = k;
        own->work.not_finite = false;
        return true;
    }
    return false;
}

static void step(sinew_solver *solver) {
    stepper *own = solver->data;
    sinew_stride *stride = &solver->stride;
    sinew_watch_for_stall(solver, &own->stall);
    memcpy(own->before, solver->states, solver->count * sizeof(double));
    if (!own->running) {
        own->end->time = stride->from;
        memcpy(own->end->states, solver->states, solver->count * sizeof(double));
        sinew_find_weights(solver, own->before, own->before, 1, own->work.weights);
        own->review.checked_length = 0;
        if (!sinew_evaluate_endpoint(&own->work, own->end)) give_up(solver, own);
        own->running = true;
        own->has_curve = false;
        own->work.caution = 1;
    }
    own->elapsed = 0;
    double to = advance(solver, own);
    for (int unseen = 0; to == stride->from; unseen++) {
        if (unseen == SINEW_MOST_UNSEEN_STEPS) give_up(solver, own);
        to = advance(solver, own);
    }
    stride->to = to;
    stride->length = to - stride->from;
    if (stride->length < 16 * sinew_shortest_step(solver) && outruns_time(solver, own)) give_up(solver, own);
    sinew_set_states(solver, own->end->states);
    solver->statistics->stiff_steps++;
}

static void interpolate(sinew_solver *solver, double time) {
    const stepper *own = solver->data;
    const double part = 1 - (solver->stride.to - time) / own->curve->length;
    sinew_set_states(solver, time == solver->stride.from ? own->before : own->end->states);
    if (time != solver->stride.from && time != solver->stride.to)
        sinew_polynomial_at(own->curve, own->start, part > 0 ? part : 0, solver->count, solver->states);
}

static sinew_implicit_report report(const sinew_solver *solver) {
    const stepper *own = solver->data;
    const double size = (double)solver->count, solve = 20 + size * (size + 8),
                 factor = 20 + size * size * (size / 4 + 3);
    return (sinew_implicit_report){.work = (double)own->work.solves * solve + (double)own->work.factorings * factor,
                                   .start_work = STARTING_STEPS * (5 * solve + factor),
                                   .eigenvalue = own->work.jacobian.eigenvalue};
}

const sinew_integrator sinew_radau = {.name = "radau",
                                      .controlled = true,
                                      .table = &(const sinew_implicit){report},
                                      .create = create,
                                      .restart = restart,
                                      .step = step,
                                      .interpolate = interpolate};
