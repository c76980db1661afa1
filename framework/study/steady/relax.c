// Dynamic relaxation with kinetic damping: leapfrog near its limit of stability, stopped dead whenever the motion has
// passed its peak. It needs no damping coefficient, and one evaluation for each step.
#include "plan/group.h"
#include "solve/stiff/implicit.h"
#include "study/steady/descent.h"
#include "study/steady/leap.h"

enum { STEPS_BETWEEN_CHECKS = 200, STIRRED_STOPS = 6, HASTY_STEPS = 4, STEPS_FOR_ROOT = 400, MOST_ROUNDS = 8 };

static const double STEP_TIMES_RATE = 1.5, AT_REST = 1e-7, STIR = 1e-7, FARTHEST = 1e3, CALM = 1e-3, SHIFTING = 1e-6;
static const double AT_REST_UNAIDED = 1e-11; // without exact factors to finish the job

typedef struct relaxation {
    sinew_descent *descent;
    double *states; // the plan's own
    sinew_leaper *leaper;
    double step, caution;
    double longest_step;                        // for contacts, which show in the rate only once they have closed
    double energy, highest_energy, late_energy; // the last is the highest in a round's final tenth
    size_t stops, since_stop, hasty_stops;
} relaxation;

static void stop(relaxation *work, double back) {
    sinew_halt(work->leaper, back);
    work->energy = 0;
    work->since_stop = 0;
}

// Keeps the states as the descent's, and fits the step to the fastest mode there. Fails if they have run away.
static bool check(relaxation *work) {
    sinew_descent *descent = work->descent;
    sinew_solver *solver = &descent->frozen->solver;
    if (!(sinew_relative_size(descent, work->states) < 1e6)) return false;
    memcpy(descent->states, work->states, descent->count * sizeof(double));
    sinew_widen_scales(descent, descent->states);
    const sinew_point point = {descent->frozen->sim->time, descent->states, descent->slopes};
    solver->plan->evaluated = false;
    sinew_find_slopes(solver, point.time, descent->slopes);
    for (int round = 0; round < (work->step > 0 ? 1 : 5); round++)
        sinew_find_eigenvalue(&descent->jacobian, &point, descent->weights);
    if (isnormal(descent->jacobian.eigenvalue)) descent->rate = descent->jacobian.eigenvalue;
    const double step = fmin(STEP_TIMES_RATE / descent->rate, work->longest_step) / work->caution;
    work->step = work->step > 0 ? fmin(step, 2 * work->step) : step;
    sinew_set_states(solver, descent->states);
    return true;
}

// Breaks a symmetry that would hold the model on a ridge. The push is what the model's own forces make of a random
// displacement, so it keeps momentum, rails and fixed bodies.
static void stir(relaxation *work) {
    sinew_descent *descent = work->descent;
    const sinew_frozen *frozen = descent->frozen;
    if (!check(work)) return;
    for (size_t k = 0; k < descent->count; k++)
        descent->trial[k] = frozen->kinds[k] == SINEW_POSITION ? STIR * sinew_scatter(k) / descent->weights[k] : 0;
    const sinew_point point = {frozen->sim->time, descent->states, descent->slopes};
    sinew_apply_jacobian(&descent->jacobian, &point, descent->trial, descent->move);
    sinew_set_states(&descent->frozen->solver, descent->states);
    for (size_t k = 0; k < descent->count; k++)
        if (frozen->kinds[k] == SINEW_VELOCITY) work->states[k] += work->step * descent->move[k];
}

// Stops that come at once, again and again, mean that the step is unstable. Returns whether all is at rest.
static bool pass_peak(relaxation *work) {
    const sinew_descent *descent = work->descent;
    const double calm = descent->linear.exact ? AT_REST : AT_REST_UNAIDED;
    const double rounding = 1e-15 * descent->reach * descent->rate;
    const double least = fmax(calm * calm * work->highest_energy, (double)descent->moving * rounding * rounding);
    const bool at_rest = work->stops >= STIRRED_STOPS && work->energy <= least;
    work->hasty_stops = work->since_stop <= HASTY_STEPS ? work->hasty_stops + 1 : 0;
    stop(work, work->step);
    if (work->hasty_stops % 8 == 7) {
        work->caution *= 1.25;
        work->step /= 1.25;
    }
    if (work->stops++ < STIRRED_STOPS) stir(work);
    return at_rest;
}

static bool take_step(relaxation *work) {
    const double energy = sinew_leap(work->leaper, work->since_stop++ == 0 ? work->step / 2 : work->step, work->step);
    if (energy <= work->energy) return pass_peak(work);
    work->energy = energy;
    work->highest_energy = fmax(work->highest_energy, energy);
    return false;
}

// Further on, rounding would blur the shape of whatever is falling.
static void check_distance(const relaxation *work) {
    const sinew_descent *descent = work->descent;
    for (size_t k = 0; k < descent->count; k++)
        if (descent->frozen->kinds[k] == SINEW_POSITION && descent->scales[k] > FARTHEST * descent->reach)
            sinew_raise(&descent->frozen->model->fault, SINEW_FAILED, NULL,
                        "found no equilibrium: the model has moved %g times its size, and nothing has stopped it",
                        FARTHEST);
}

static void check_or_go_back(relaxation *work) {
    if (!check(work)) {
        sinew_set_states(&work->descent->frozen->solver, work->descent->states);
        stop(work, 0);
        work->caution *= 2;
        work->step /= 2;
        work->highest_energy = 0;
    }
    check_distance(work);
}

// Without exact factors no long steps can follow, and short ones would get nowhere that these have not.
static void check_calm(const relaxation *work) {
    sinew_model *model = work->descent->frozen->model;
    if (!work->descent->linear.exact && work->late_energy > CALM * work->highest_energy)
        sinew_raise(&model->fault, SINEW_FAILED, NULL,
                    "found no equilibrium: the model is still moving as the search ends, so it may be falling or "
                    "sliding for ever");
}

static bool is_stopped(const relaxation *work) {
    return __atomic_load_n(&work->descent->frozen->model->stop_requested, __ATOMIC_RELAXED);
}

// Returns whether it came to rest. The steps that a sheet needs grow as its width.
static bool take_round(relaxation *work) {
    sinew_descent *descent = work->descent;
    const size_t most = STEPS_FOR_ROOT * (size_t)sqrt((double)descent->moving);
    work->late_energy = 0;
    for (size_t steps = 0; steps < most && !is_stopped(work); steps++) {
        if (steps % STEPS_BETWEEN_CHECKS == 0) check_or_go_back(work);
        if (take_step(work)) return true;
        if (steps > most / 10 * 9) work->late_energy = fmax(work->late_energy, work->energy);
    }
    return false;
}

// Wrinkles and heaps go on shifting when all else is still. Implicit steps follow that at far greater cost, so a model
// that is so nearly at rest, and still passing peaks, gets further rounds.
bool sinew_relax(sinew_descent *descent) {
    sinew_frozen *frozen = descent->frozen;
    if (descent->moving <= SINEW_LARGE_DESCENT) return false;
    relaxation work = {
        .descent = descent, .states = frozen->solver.states, .leaper = sinew_make_leaper(frozen), .caution = 1};
    if (!work.leaper) return false;
    sinew_set_states(&frozen->solver, descent->states);
    work.longest_step = sinew_step_for_all(frozen->solver.plan);
    stop(&work, 0);
    bool at_rest = false, shifting = true;
    for (int round = 0; round < MOST_ROUNDS && shifting && !at_rest; round++) {
        const size_t stops = work.stops;
        at_rest = take_round(&work);
        shifting = work.stops > stops && work.late_energy < SHIFTING * work.highest_energy;
    }
    if (at_rest)
        stop(&work, 0);
    else if (!is_stopped(&work))
        check_calm(&work);
    return check(&work) && at_rest;
}
