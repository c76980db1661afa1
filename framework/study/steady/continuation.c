// The implicit steps of the descent, and when they end.
#include "model/cells.h"
#include "plan/constrain.h"
#include "solve/stiff/implicit.h"
#include "study/steady/descent.h"

enum {
    CAREFUL_STEPS = 200,
    MOST_COASTING_STEPS = 1000,
    WARNINGS_BETWEEN_PUSHES = 16,
    MOST_ESCAPES = 50,
    MOST_REJECTIONS = 60
};

// Steps are in units of 1/rate, and sizes are relative.
static const double FIRST_STEP = 0.5, TESTING_STEP = 1e6, AGES = 1e15, LONGEST_STEP = 1e40;
static const double CAREFUL_MOVE = 0.02, POLISHED_FROM = 1e-4, STILL = 1e-9, NUDGE = 1e-8, PUSH = 1e-5, RUNAWAY = 1e9;

typedef struct progress {
    size_t steps, warnings;
    double growth;  // of the next step over this one
    double fastest; // of the rates so far
    double energy;  // of the motion after the latest step
    bool on_ridge;  // the states have not yet got away from an unstable equilibrium
} progress;

static bool has_run_away(const sinew_descent *descent, size_t state) {
    const bool position = descent->frozen->kinds[state] == SINEW_POSITION;
    return fabs(descent->states[state]) > (position ? RUNAWAY * descent->reach : 1e100);
}

static _Noreturn void give_up(sinew_descent *descent, const char *verdict) {
    sinew_model *model = descent->frozen->model;
    size_t state = sinew_first_not_finite(&descent->frozen->solver, descent->slopes);
    if (state == descent->count) state = sinew_heaviest_state(descent->slopes, descent->weights, descent->count);
    for (size_t k = 0; k < descent->count; k++)
        if (has_run_away(descent, k)) state = k;
    const sinew_place *place = NULL;
    const char *name = sinew_cell_name(model, (uint32_t)state + SINEW_FIRST_STATE, &place);
    sinew_raise(&model->fault, SINEW_FAILED, place, "%s: %s is at %.6g, and its rate of change is %.3g", verdict, name,
                descent->states[state], descent->slopes[state]);
}

static void stop_motion(sinew_descent *descent) {
    for (size_t k = 0; k < descent->count; k++)
        if (descent->frozen->kinds[k] == SINEW_VELOCITY) descent->states[k] = 0;
}

// Along the mode, to the side that the states are leaning to.
static void push(sinew_descent *descent, const double *leaning, double size) {
    double agreement = 0;
    for (size_t k = 0; k < descent->count; k++)
        agreement += leaning[k] * descent->weights[k] * descent->mode[k] * descent->weights[k];
    if (agreement == 0)
        agreement = descent->mode[sinew_heaviest_state(descent->mode, descent->weights, descent->count)];
    sinew_move_descent(descent, descent->mode, copysign(size, agreement));
    sinew_frozen_slopes(descent->frozen, descent->states, descent->slopes);
}

// ---- One step ----

// A step longer than a growing mode's time would climb to the ridge. This shortens it, and nudges the states off.
static bool factor_downhill(sinew_descent *descent, progress *way) {
    if (!sinew_factor_step(descent, descent->step)) return false;
    if (!descent->trusts_pivots || !sinew_pivots_warn(descent)) return true;
    if (way->warnings++ % WARNINGS_BETWEEN_PUSHES != 0) return false;
    const double wanted = descent->step;
    descent->trusts_pivots = sinew_find_growing_mode(descent);
    if (!descent->trusts_pivots) return sinew_factor_step(descent, wanted);
    push(descent, descent->slopes, NUDGE);
    way->growth = 1;
    return true;
}

// Short moves at first, so as not to jump over a thin obstacle.
static bool is_reckless(const sinew_descent *descent, const progress *way) {
    for (size_t k = 0; way->steps < CAREFUL_STEPS && descent->moving <= SINEW_LARGE_DESCENT && k < descent->count; k++)
        if (descent->frozen->kinds[k] == SINEW_POSITION &&
            fabs(descent->move[k]) > CAREFUL_MOVE * fmax(descent->scales[k], 1))
            return true;
    return false;
}

// Two Newton iterations of an implicit Euler step, into `move`. Returns the second's size over the first's.
static double try_step(sinew_descent *descent, const progress *way) {
    double *move = descent->move, *correction = descent->correction;
    for (size_t k = 0; k < descent->count; k++) move[k] = descent->step * descent->slopes[k];
    if (!sinew_solve_step(descent, move) || is_reckless(descent, way)) return INFINITY;
    for (size_t k = 0; k < descent->count; k++) descent->trial[k] = descent->states[k] + move[k];
    sinew_frozen_slopes(descent->frozen, descent->trial, correction);
    for (size_t k = 0; k < descent->count; k++) correction[k] = descent->step * correction[k] - move[k];
    if (!sinew_solve_step(descent, correction)) return INFINITY;
    const double first = sinew_relative_size(descent, move), second = sinew_relative_size(descent, correction);
    for (size_t k = 0; k < descent->count; k++) descent->trial[k] += correction[k];
    for (size_t k = 0; k < descent->count; k++) move[k] += correction[k];
    sinew_frozen_slopes(descent->frozen, descent->trial, correction);
    if (sinew_first_not_finite(&descent->frozen->solver, correction) < descent->count) return INFINITY;
    return second / (first + 1e-2 * STILL);
}

static void take_step(sinew_descent *descent, progress *way) {
    for (int rejections = 0; rejections < MOST_REJECTIONS; rejections++) {
        const double bend = factor_downhill(descent, way) ? try_step(descent, way) : INFINITY;
        if (bend <= 0.5) {
            way->growth = fmin(1.5 * way->growth, bend < 0.02 ? 4 : bend < 0.2 ? 1.5 : 1.1);
            sinew_move_descent(descent, descent->move, 1);
            return;
        }
        descent->step /= 3;
        way->growth = 0.8;
    }
    give_up(descent, "the search for an equilibrium did not converge");
}

// ---- The way down ----

// Whether each slope is within the rounding of its terms. A position's is its velocity, which the last move tests.
static bool is_balanced(sinew_descent *descent, const progress *way) {
    const sinew_sparsity *pattern = &descent->jacobian.pattern;
    double *terms = memset(descent->correction, 0, descent->count * sizeof(double));
    for (size_t column = 0; column < descent->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            terms[pattern->rows[k]] += fabs(descent->jacobian.values[k]) / descent->weights[column];
    sinew_frozen_slopes(descent->frozen, descent->states, descent->slopes);
    for (size_t k = 0; k < descent->count; k++) {
        const double rounding = fmax(terms[k], (pattern->complete ? 1e-8 : 1) * way->fastest / descent->weights[k]);
        if (descent->frozen->kinds[k] != SINEW_POSITION && !(fabs(descent->slopes[k]) <= 2e-14 * rounding))
            return false;
    }
    return true;
}

static void check_progress(sinew_descent *descent, const progress *way) {
    sinew_model *model = descent->frozen->model;
    if ((descent->stopped = __atomic_exchange_n(&model->stop_requested, false, __ATOMIC_RELAXED)))
        sinew_raise(&model->fault, SINEW_FAILED, NULL, "the search for an equilibrium was stopped");
    bool away = descent->step * descent->rate > LONGEST_STEP ||
                sinew_first_not_finite(&descent->frozen->solver, descent->slopes) < descent->count;
    for (size_t k = 0; k < descent->count; k++) away |= has_run_away(descent, k);
    if (away) give_up(descent, "found no equilibrium");
    if (way->steps > (descent->coasts ? MOST_COASTING_STEPS : 500 + 40000000 / (descent->moving + 2000)))
        give_up(descent, "the search for an equilibrium did not converge");
}

// Whether the model itself slows a uniform motion, and so decides where that ends.
static bool has_drag(sinew_descent *descent) {
    const sinew_sparsity *pattern = &descent->jacobian.pattern;
    const uint8_t *kinds = descent->frozen->kinds;
    double *sums = memset(descent->move, 0, descent->count * sizeof(double)), largest = 0;
    for (size_t column = 0; column < descent->count; column++)
        for (size_t k = pattern->starts[column]; kinds[column] == SINEW_VELOCITY && k < pattern->starts[column + 1];
             k++) {
            if (kinds[pattern->rows[k]] != SINEW_VELOCITY) continue;
            sums[pattern->rows[k]] += descent->jacobian.values[k];
            largest = fmax(largest, fabs(descent->jacobian.values[k]));
        }
    for (size_t k = 0; k < descent->count; k++)
        if (fabs(sums[k]) > 1e-4 * largest) return true;
    return false;
}

// What is left of a motion that has died down is rounding, which long steps would turn into a drift.
static bool has_died_down(const sinew_descent *descent) {
    for (size_t k = 0; k < descent->count; k++)
        if (descent->frozen->kinds[k] == SINEW_VELOCITY && fabs(descent->states[k]) > 1e-10 * descent->scales[k])
            return false;
    return true;
}

// Kinetic damping, as in the relaxation. A motion that only keeps its speed is stopped too.
static bool has_passed_peak(const sinew_descent *descent, progress *way) {
    double energy = 0;
    for (size_t k = 0; k < descent->count; k++)
        if (descent->frozen->kinds[k] == SINEW_VELOCITY) energy += descent->states[k] * descent->states[k];
    const bool passed = energy <= 1.0001 * way->energy;
    way->energy = passed ? 0 : energy;
    return passed;
}

// Returns whether the factors belong to the place where it ends.
static bool descend(sinew_descent *descent, double first_step, bool on_ridge) {
    for (progress way = {.growth = 2, .fastest = descent->past_rate, .on_ridge = on_ridge};; way.steps++) {
        sinew_examine_descent(descent);
        if (way.steps == 0 && descent->coasts) descent->coasts = has_drag(descent);
        if (way.steps == 0 && !descent->coasts && !has_died_down(descent)) {
            stop_motion(descent);
            sinew_examine_descent(descent);
        }
        way.fastest = fmax(way.fastest, descent->rate);
        descent->step = way.steps == 0 ? first_step / descent->rate : way.growth * descent->step;
        check_progress(descent, &way);
        take_step(descent, &way);
        if (descent->coasts ? has_died_down(descent) : has_passed_peak(descent, &way)) stop_motion(descent);
        const double size = sinew_relative_size(descent, descent->move);
        way.on_ridge &= size < POLISHED_FROM;
        // Polishing heads for the nearest equilibrium of any kind, so it must wait for long steps.
        const bool polished = size < POLISHED_FROM && descent->step * descent->rate > 100 && way.growth > 2 &&
                              !way.on_ridge && sinew_polish(descent);
        if ((polished || size < STILL) && (is_balanced(descent, &way) || descent->step * way.fastest > AGES))
            return size < POLISHED_FROM / 100;
    }
}

static bool is_unstable(sinew_descent *descent, bool surveyed) {
    const double step = TESTING_STEP / descent->rate;
    if (!surveyed) sinew_examine_descent(descent);
    if ((!surveyed || descent->step < step / 2) && !sinew_factor_step(descent, step)) return false;
    return sinew_pivots_warn(descent) && sinew_find_growing_mode(descent);
}

// Long implicit steps are beyond GMRES on partial factors, so there the relaxation goes all the way.
static bool needs_no_steps(sinew_descent *descent) {
    if (descent->linear.exact) return false;
    sinew_examine_descent(descent);
    return sinew_relative_size(descent, descent->slopes) < 1e-12 * descent->rate;
}

// A mode that only seems to grow, by the Jacobian's errors, is known by the states staying where they were pushed.
static void settle(sinew_descent *descent, const double *start) {
    double *ridge = sinew_new_vector(&descent->frozen->solver);
    double step = FIRST_STEP;
    for (int escapes = 0; escapes < MOST_ESCAPES; escapes++) {
        const bool relaxed = sinew_relax(descent);
        if (relaxed && needs_no_steps(descent)) {
            sinew_check_oscillations(descent);
            return;
        }
        if (relaxed) step = TESTING_STEP;
        const bool surveyed = descend(descent, step, escapes > 0);
        for (size_t k = 0; k < descent->count; k++) descent->move[k] = descent->states[k] - ridge[k];
        const bool stayed = escapes > 0 && sinew_relative_size(descent, descent->move) < 10 * PUSH;
        if (stayed) memcpy(descent->states, ridge, descent->count * sizeof *ridge);
        if (stayed || !is_unstable(descent, surveyed)) {
            sinew_check_oscillations(descent);
            return;
        }
        memcpy(ridge, descent->states, descent->count * sizeof *ridge);
        for (size_t k = 0; k < descent->count; k++) descent->move[k] = start[k] - ridge[k];
        push(descent, descent->move, PUSH);
        step = descent->step * descent->rate / 2;
        descent->trusts_pivots = true;
    }
    sinew_raise(&descent->frozen->model->fault, SINEW_FAILED, NULL, "found only equilibria that are unstable");
}

// ---- Attempts ----

typedef struct attempt {
    sinew_frozen *frozen;
    sinew_descent descent;
    double *start;
    int attempts;
} attempt;

static void make_attempt(void *context) {
    attempt *work = context;
    sinew_descent *descent = &work->descent;
    if (!descent->frozen) sinew_make_descent(descent, work->frozen);
    sinew_start_descent(descent, work->start);
    descent->past_rate = 0;
    const bool first = work->attempts++ == 0;
    descent->coasts = first && descent->moving <= SINEW_LARGE_DESCENT && descent->has_bodies;
    const sinew_outcome outcome = first ? sinew_follow_motion(descent) : SINEW_NOT_FOLLOWED;
    const double *reached =
        sinew_duplicate(&work->frozen->model->scratch, descent->states, descent->count, sizeof(double));
    if (outcome != SINEW_DIED_DOWN) sinew_start_descent(descent, work->start);
    settle(descent, work->start);
    sinew_check_shortcut(descent, outcome == SINEW_DIED_DOWN ? reached : work->start);
    if (outcome == SINEW_STILL_MOVING && !descent->has_bodies && !sinew_is_linear(descent))
        sinew_raise(&work->frozen->model->fault, SINEW_FAILED, NULL,
                    "this model has an equilibrium, but did not settle for as long as steady followed it from its "
                    "start; run it instead, or start it nearer");
    for (size_t k = 0; k < descent->count; k++) {
        if (work->frozen->kinds[k] == SINEW_VELOCITY) descent->states[k] = 0;
        if (!sinew_is_moving(work->frozen, k)) descent->states[k] = work->start[k];
    }
    sinew_set_states(&work->frozen->solver, descent->states);
    sinew_normalise_quaternions(work->frozen->solver.plan);
}

static void check_fixed_bodies(sinew_frozen *frozen) {
    double *slopes = SINEW_NEW(&frozen->model->scratch, double, frozen->count);
    sinew_frozen_slopes(frozen, frozen->solver.states, slopes);
    for (size_t k = 0; k < frozen->count; k++) {
        if (frozen->kinds[k] != SINEW_FIXED || slopes[k] == 0) continue;
        const sinew_place *place = NULL;
        const char *name = sinew_cell_name(frozen->model, (uint32_t)k + SINEW_FIRST_STATE, &place);
        sinew_raise(&frozen->model->fault, SINEW_FAILED, place,
                    "there is no equilibrium: %s changes at a rate of %g, and no force can stop it", name, slopes[k]);
    }
}

// Coasting may have no end, so a second attempt goes without.
void sinew_search_equilibrium(sinew_frozen *frozen) {
    sinew_model *model = frozen->model;
    check_fixed_bodies(frozen);
    bool moving = false;
    for (size_t k = 0; k < frozen->count; k++) moving |= sinew_is_moving(frozen, k);
    if (!moving) return;
    attempt work = {.frozen = frozen,
                    .start = sinew_duplicate(&model->scratch, frozen->solver.states, frozen->count, sizeof(double))};
    const sinew_arena mark = model->build;
    sinew_status status = sinew_try(&model->fault, make_attempt, &work);
    if (status != SINEW_OK && work.descent.coasts && !work.descent.stopped)
        status = sinew_try(&model->fault, make_attempt, &work);
    if (!frozen->sim->plan.restraint) sinew_rewind(&model->build, mark); // contacts grow their lists there
    if (status != SINEW_OK) sinew_raise_again(&model->fault);
}
