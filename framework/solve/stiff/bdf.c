// Backward differentiation formulas. CVODE chooses the steps and orders and keeps the history; the vectors and the
// corrector are ours. Nothing that it calls back may raise a fault.
#include "solve/stall.h"
#include "solve/stiff/implicit.h"
#include "solve/stiff/newton.h"
#include "solve/stiff/review.h"
#include "solve/stiff/vector.h"

#include <cvode/cvode.h>
#include <float.h>
#include <math.h>

enum {
    MOST_FAILURES = 40,   // of each kind in one step, each of which shortens it
    MOST_DOUBTS = 2,      // attempts in one step that are refused for crossing zero
    STARTING_STEPS = 100, // and among them,
    STARTING_FACTORS = 25,
};

static const double GROWTH_REACH = 0.1; // step*|eigenvalue| that follows a growing mode
static const double SHORTEST_SHARE = 1e-10;

typedef struct stepper {
    sinew_solver *solver;
    SUNContext context;
    void *cvode;
    SUNNonlinearSolver corrector;
    N_Vector before, after, between;
    double *start; // of CVODE's own step: a stride takes several if they are too short to move the time
    sinew_review review;
    sinew_newton newton;
    sinew_stall stall;
    // CVODE counts time from the latest restart, where its steps are shortest, so that they do not drown in rounding.
    double origin, reached;
    double tried_length; // in the present step, or 0
    int doubts;          // likewise
    bool running;
    uint64_t attempts, edge_attempt; // the latest to meet a slope that was not finite, or 0
    size_t edge_state;               // whose slope it was
} stepper;

// ---- What CVODE calls ----

static int find_slopes(double time, N_Vector states, N_Vector slopes, void *data) {
    stepper *own = data;
    sinew_solver *solver = own->solver;
    N_VConst(0, slopes); // for the states' padding
    sinew_set_states(solver, sinew_numbers_of(states));
    sinew_find_slopes(solver, own->origin + time, sinew_numbers_of(slopes));
    const size_t found = sinew_first_not_finite(solver, sinew_numbers_of(slopes));
    if (found == solver->count) return 0;
    own->edge_attempt = ++own->attempts, own->edge_state = found;
    return 1; // asks for a shorter step
}

// The corrector finds them anew in each attempt, since they depend on where it ends.
static int find_weights(N_Vector states, N_Vector weights, void *data) {
    const stepper *own = data;
    const double *numbers = sinew_numbers_of(states);
    if (own->reached == 0) sinew_find_weights(own->solver, numbers, numbers, 1, sinew_numbers_of(weights));
    return 0;
}

// Whether a state that dies away has crossed zero, by many tolerances, at a slope that is only rounding. That can match
// the prediction to the last bit, so that no error shows, and a concentration may run away from the other side.
static bool crosses_by_rounding(const stepper *own, const sinew_corrector *equation, const double *correction) {
    for (size_t k = 0, count = own->solver->count; k < count; k++) {
        const double before = equation->before[k], after = equation->predicted[k] + correction[k];
        if (before * after < 0 && fabs(after - before) * equation->weights[k] > 10 &&
            fabs(after - before) <= equation->length * own->newton.noise[k] &&
            sinew_is_dying_away(own->solver, k, before))
            return true;
    }
    return false;
}

// CVODE takes the correction for its estimate of the error, so a rate that is too far off adds to its weight.
static void weigh_for_error(stepper *own, const sinew_corrector *equation, const double *correction) {
    const sinew_newton *newton = &own->newton;
    sinew_ease_weights(own->solver, equation->before, newton->states, equation->length, equation->weights);
    if (!own->review.rate_noise) return;
    sinew_multiply_jacobian(&newton->jacobian, correction, newton->change);
    for (size_t k = 0; k < own->solver->count; k++) {
        const double allowed = sinew_allowed_rate_error(&own->review, k, equation->length, equation->weights);
        const double least = 64 * DBL_EPSILON * fabs(newton->states[k]); // or CVODE would refuse it
        if (correction[k] != 0)
            equation->weights[k] =
                fmax(equation->weights[k], 1 / fmax(allowed * fabs(correction[k] / newton->change[k]), least));
    }
}

static int correct(SUNNonlinearSolver corrector, N_Vector guess, N_Vector correction, N_Vector weights,
                   double tolerance, sunbooleantype set_up, void *cvode) {
    (void)guess, (void)set_up;
    stepper *own = corrector->content;
    sinew_corrector equation = {
        .before = own->start, .review = &own->review, .weights = sinew_numbers_of(weights), .tolerance = tolerance};
    N_Vector predicted, history, unused;
    void *data;
    CVodeGetNonlinearSystemData(cvode, &equation.time, &predicted, &unused, &unused, &equation.gamma, &equation.share,
                                &history, &data);
    equation.length = equation.gamma / equation.share;
    if (own->tried_length > 0) sinew_reject_step(own->solver, equation.length);
    own->tried_length = equation.length;
    equation.time += own->origin;
    if (equation.time > own->solver->stride.to) equation.time = own->solver->stride.to;
    equation.predicted = sinew_numbers_of(predicted);
    equation.history = sinew_numbers_of(history);
    own->attempts++;
    if (sinew_correct(&own->newton, &equation, sinew_numbers_of(correction))) {
        if (own->doubts == MOST_DOUBTS || !crosses_by_rounding(own, &equation, sinew_numbers_of(correction))) {
            weigh_for_error(own, &equation, sinew_numbers_of(correction));
            return 0;
        }
        own->doubts++;
    }
    if (own->newton.not_finite) own->edge_attempt = own->attempts, own->edge_state = own->newton.suspect;
    return SUN_NLS_CONV_RECVR;
}

static SUNNonlinearSolver_Type corrector_type(SUNNonlinearSolver corrector) {
    (void)corrector;
    return SUNNONLINEARSOLVER_ROOTFIND;
}

// The corrector forms the residual itself, in one pass.
static int ignore_residual(SUNNonlinearSolver corrector, SUNNonlinSolSysFn residual) {
    (void)corrector, (void)residual;
    return 0;
}

// ---- Setting up ----

static bool set_up(stepper *own) {
    const sinew_solver *solver = own->solver;
    sinew_arena *arena = solver->problem.arena;
    if (!sinew_make_sundials_context(&own->context)) return false;
    own->cvode = CVodeCreate(CV_BDF, own->context);
    if (!own->cvode) return false;
#if SUNDIALS_VERSION_MAJOR < 7
    CVodeSetErrFile(own->cvode, NULL);
#endif
    own->before = sinew_new_cvode_vector(arena, own->context, solver->count, solver->problem.isa);
    own->after = sinew_new_cvode_vector(arena, own->context, solver->count, solver->problem.isa);
    own->between = sinew_new_cvode_vector(arena, own->context, solver->count, solver->problem.isa);
    own->corrector = SUNNonlinSolNewEmpty(own->context);
    if (!own->before || !own->after || !own->between || !own->corrector) return false;
    own->corrector->content = own;
    own->corrector->ops->gettype = corrector_type;
    own->corrector->ops->setsysfn = ignore_residual;
    own->corrector->ops->solve = correct;
    void *cvode = own->cvode;
    return CVodeInit(cvode, find_slopes, 0, own->after) == 0 && CVodeSetUserData(cvode, own) == 0 &&
           CVodeWFtolerances(cvode, find_weights) == 0 && CVodeSetNonlinearSolver(cvode, own->corrector) == 0 &&
           CVodeSetMaxErrTestFails(cvode, MOST_FAILURES) == 0 && CVodeSetMaxConvFails(cvode, MOST_FAILURES) == 0 &&
           CVodeSetMaxHnilWarns(cvode, -1) == 0;
}

static void create(sinew_solver *solver) {
    stepper *own = solver->data = SINEW_NEW(solver->problem.arena, stepper, 1);
    own->solver = solver;
    own->start = sinew_new_vector(solver);
    sinew_make_newton(&own->newton, solver);
    own->review = sinew_make_review(&own->newton.jacobian);
    if (!set_up(own) || solver->problem.fault->exhausted) sinew_out_of_memory(solver->problem.fault);
}

static void release(sinew_solver *solver) {
    stepper *own = solver->data;
    if (!own) return;
    sinew_release_krylov(&own->newton.krylov);
    CVodeFree(&own->cvode);
    if (own->corrector) SUNNonlinSolFreeEmpty(own->corrector);
    if (own->context) SUNContext_Free(&own->context);
}

static void restart(sinew_solver *solver) {
    ((stepper *)solver->data)->running = false;
}

// ---- Stepping ----

_Noreturn static void give_up(stepper *own, int flag) {
    sinew_solver *solver = own->solver;
    const sinew_newton *newton = &own->newton;
    own->running = false;
    sinew_set_states(solver, sinew_numbers_of(own->before));
    if (own->edge_attempt > 0 && own->attempts - own->edge_attempt < MOST_FAILURES)
        sinew_blame_not_finite(solver, "the derivative of ", own->edge_state);
    if (flag == CV_CONV_FAILURE)
        sinew_blame_state(
            solver, "", newton->suspect,
            "has no implicit step that converges at t = %.15g, where it is %g. Look for a derivative that "
            "jumps back and forth, and smooth it, as with tanh(v/1e-3) for sign(v); or try dopri5",
            solver->stride.from, solver->states[newton->suspect]);
    CVodeGetEstLocalErrors(own->cvode, own->between);
    CVodeGetErrWeights(own->cvode, own->after);
    sinew_blame_underflow(
        solver, sinew_heaviest_state(sinew_numbers_of(own->between), sinew_numbers_of(own->after), solver->count));
}

// The first step moves no state by much more than the root of its tolerance. CVODE shortens it if it must.
static void start(stepper *own) {
    sinew_solver *solver = own->solver;
    own->origin = solver->stride.from;
    own->reached = 0;
    own->newton.life = 0;
    own->review.checked_length = 0;
    memcpy(sinew_numbers_of(own->before), solver->states, solver->count * sizeof(double));
    if (find_slopes(0, own->before, own->between, own)) give_up(own, CV_RHSFUNC_FAIL);
    find_weights(own->before, own->after, own);
    const double span = fmin(solver->stride.to - own->origin, fmin(solver->longest_step, 1));
    const double length =
        fmin(sqrt(solver->rtol) * span, 0.1 / sqrt(solver->rtol) / N_VWrmsNorm(own->between, own->after));
    CVodeReInit(own->cvode, 0, own->before);
    CVodeSetInitStep(own->cvode, fmax(length, solver->rtol * span));
    own->running = true;
}

static void resolve(void *method, double *vector) {
    sinew_resolve_newton(&((stepper *)method)->newton, vector);
}

static void go_back(void *method, double part) {
    const stepper *own = method;
    const bool found = CVodeGetDky(own->cvode, own->reached - part * own->tried_length, 0, own->between) == CV_SUCCESS;
    sinew_set_states(own->solver, sinew_numbers_of(found ? own->between : own->after));
}

// Returns CVODE's flag. The horizon is in its time.
static int advance(stepper *own, double horizon) {
    sinew_solver *solver = own->solver;
    const double from = own->reached, longest = fmin(solver->longest_step, GROWTH_REACH / own->review.growing);
    CVodeSetMaxStep(own->cvode, isfinite(longest) ? longest : 0);
    memcpy(own->start, solver->states, solver->count * sizeof(double));
    own->tried_length = own->doubts = 0;
    const int flag = CVode(own->cvode, horizon, own->after, &own->reached, CV_ONE_STEP);
    if (flag < 0) return flag;
    if (flag != CV_TSTOP_RETURN && own->reached - from <= 2 * DBL_EPSILON * from) return CV_ERR_FAILURE;
    // CVODE extrapolates to a horizon within its rounding, and its next step might then end before this one.
    own->running &= own->tried_length > 0;
    // A diode's turn-off must be resolved far below the rounding of that time, so it calls for a new origin early.
    own->running &= !solver->problem.iterates || own->tried_length > SHORTEST_SHARE * own->reached;
    if (own->tried_length > 0)
        sinew_review_step(
            &own->review,
            &(sinew_taken){own->start, sinew_numbers_of(own->after), own->newton.equation.time, own->tried_length,
                           own->newton.linear.exact ? own->newton.linear.gamma : own->newton.equation.gamma, own,
                           resolve, go_back});
    sinew_set_states(solver, sinew_numbers_of(own->after));
    return flag;
}

// Takes steps until they move the time, and shortens the stride to them. Returns CVODE's flag.
static int take_stride(stepper *own) {
    sinew_stride *stride = &own->solver->stride;
    const double horizon = stride->to < DBL_MAX / 4 ? stride->to - own->origin : DBL_MAX / 4;
    const double earliest = stride->from + sinew_shortest_step(own->solver);
    CVodeSetStopTime(own->cvode, horizon);
    for (int unseen = 0; unseen <= SINEW_MOST_UNSEEN_STEPS; unseen++) {
        const int flag = advance(own, horizon);
        if (flag < 0 || flag == CV_TSTOP_RETURN || own->origin + own->reached >= stride->to) return flag;
        if (own->origin + own->reached < earliest) continue;
        stride->to = own->origin + own->reached;
        return flag;
    }
    return CV_ERR_FAILURE;
}

static void step(sinew_solver *solver) {
    stepper *own = solver->data;
    sinew_stride *stride = &solver->stride;
    sinew_watch_for_stall(solver, &own->stall);
    N_Vector spare = own->before;
    own->before = own->after;
    own->after = spare;
    if (!own->running) start(own);
    int flag = take_stride(own);
    // From a new origin, the steps can shrink further.
    if (flag < 0 && own->origin < stride->from) {
        sinew_set_states(solver, sinew_numbers_of(own->before));
        start(own);
        flag = take_stride(own);
    }
    if (flag < 0) give_up(own, flag);
    stride->length = stride->to - stride->from;
    solver->statistics->stiff_steps++;
}

// CVODE refuses a time before its latest step, which can then only be within rounding of the stride's start.
static void interpolate(sinew_solver *solver, double time) {
    stepper *own = solver->data;
    N_Vector source = time == solver->stride.to ? own->after : own->before;
    if (time != solver->stride.to && time != solver->stride.from &&
        CVodeGetDky(own->cvode, fmin(time - own->origin, own->reached), 0, own->between) == CV_SUCCESS)
        source = own->between;
    sinew_set_states(solver, sinew_numbers_of(source));
}

static sinew_implicit_report report(const sinew_solver *solver) {
    const stepper *own = solver->data;
    const sinew_linear *linear = &own->newton.linear;
    const double step_work = 300 + 8 * (double)solver->count;
    return (sinew_implicit_report){.work = own->newton.work + (double)own->attempts * step_work,
                                   .start_work =
                                       STARTING_STEPS * (step_work + (linear->exact ? 2 : 4) * linear->solve_work) +
                                       STARTING_FACTORS * linear->factor_work,
                                   .eigenvalue = own->newton.jacobian.eigenvalue};
}

const sinew_integrator sinew_bdf = {.name = "bdf",
                                    .controlled = true,
                                    .table = &(const sinew_implicit){report},
                                    .create = create,
                                    .release = release,
                                    .restart = restart,
                                    .step = step,
                                    .interpolate = interpolate};
