// The model's own path, with the time held still. It decides the basin, and the place along any neutral mode.
#include "solve/stiff/implicit.h"
#include "step/limit.h"
#include "study/steady/descent.h"

// The budget is in evaluations times states. Bodies can be damped instead, so they get no more than that, and nothing
// if it is too little to matter. For other models the path is all there is.
enum { BUDGET = 20000000, OVERHEAD = 60, FEWEST_WORTH_MAKING = 2000, FEWEST_WITHOUT_BODIES = 40000 };

// Steps are in units of 1/rate, and sizes are relative.
static const double RESTING_STEP = 1e4, LONGEST_STEP = 1e40, TOLERANCE = 1e-10, FADED = 0.03;

typedef struct journey {
    sinew_descent *descent;
    sinew_solver solver;
    uint64_t budget;
    double *before, *whole, *late; // the last two: how far each state has been from the start, and from `mark`
    double *mark;                  // the states when the last quarter of the budget began, or NULL until then
    bool at_rest;
} journey;

static uint64_t budget_of(const sinew_descent *descent) {
    const uint64_t affordable = BUDGET / (descent->moving + OVERHEAD);
    if (descent->has_bodies) return affordable < FEWEST_WORTH_MAKING ? 0 : affordable;
    return affordable < FEWEST_WITHOUT_BODIES ? FEWEST_WITHOUT_BODIES : affordable;
}

static void widen(double *restrict widths, const double *restrict states, const double *restrict from, size_t count) {
    for (size_t k = 0; k < count; k++) {
        const double width = fabs(states[k] - from[k]);
        widths[k] = width > widths[k] ? width : widths[k];
    }
}

static void note_step(journey *way) {
    sinew_descent *descent = way->descent;
    const sinew_solver *solver = &way->solver;
    widen(way->whole, solver->states, descent->states, solver->count);
    if (way->mark) widen(way->late, solver->states, way->mark, solver->count);
    if (solver->stride.length * descent->rate < RESTING_STEP) return;
    sinew_widen_scales(descent, solver->states);
    for (size_t k = 0; k < solver->count; k++)
        descent->move[k] = sinew_is_moving(descent->frozen, k) ? solver->states[k] - way->before[k] : 0;
    way->at_rest = sinew_relative_size(descent, descent->move) < TOLERANCE;
}

static void travel(void *context) {
    journey *way = context;
    sinew_solver *solver = &way->solver;
    sinew_sim *sim = way->descent->frozen->sim;
    const uint64_t first = sim->plan.evaluations;
    sinew_create_solver(solver, &sinew_auto, &sim->plan, &sim->statistics);
    double limit = 0;
    while (!way->at_rest && solver->stride.to * way->descent->rate < LONGEST_STEP) {
        const uint64_t spent = sim->plan.evaluations - first;
        if (spent > way->budget || __atomic_load_n(&sim->model.stop_requested, __ATOMIC_RELAXED)) return;
        if (!way->mark && spent > way->budget / 4 * 3)
            way->mark = memcpy(sinew_new_vector(solver), solver->states, solver->count * sizeof(double));
        memcpy(way->before, solver->states, solver->count * sizeof(double));
        solver->stride = (sinew_stride){solver->stride.to, INFINITY, INFINITY, sim->time};
        for (const bool limited = sim->plan.limiters.count > 0;; sinew_undo_step(solver, solver->stride.from)) {
            if (limited) solver->stride.to = sinew_end_within_limit(solver, &limit);
            solver->integrator->step(solver);
            if (!limited || sinew_check_limit(solver, &limit) == solver->stride.to) break;
        }
        note_step(way);
    }
}

// The solver gets a clock of its own that never ends, and the model sees every time as the present.
static sinew_status travel_frozen(journey *way) {
    sinew_sim *sim = way->descent->frozen->sim;
    sinew_model *model = &sim->model;
    const sinew_run_settings run = model->run;
    const double rtol = way->descent->moving > SINEW_LARGE_DESCENT ? run.rtol : fmin(run.rtol, TOLERANCE);
    model->run = (sinew_run_settings){.end = INFINITY, .rtol = rtol, .atol = run.atol * rtol / run.rtol};
    model->unbroken.known = true;
    model->unbroken.from = model->unbroken.to = sim->time;
    const sinew_status status = sinew_try(&model->fault, travel, way);
    sinew_release_solver(&way->solver);
    model->unbroken.known = false;
    model->run = run;
    return status;
}

static bool has_faded(const journey *way) {
    const sinew_descent *descent = way->descent;
    for (size_t k = 0; k < descent->count; k++)
        if (!sinew_is_moving(descent->frozen, k)) way->whole[k] = way->late[k] = 0;
    return way->mark && sinew_relative_size(descent, way->late) < FADED * sinew_relative_size(descent, way->whole);
}

sinew_outcome sinew_follow_motion(sinew_descent *descent) {
    sinew_solver *frozen = &descent->frozen->solver;
    journey way = {.descent = descent, .budget = budget_of(descent)};
    if (way.budget == 0 || (descent->moving > SINEW_LARGE_DESCENT && sinew_is_linear(descent)))
        return SINEW_NOT_FOLLOWED;
    way.before = sinew_new_vector(frozen), way.whole = sinew_new_vector(frozen), way.late = sinew_new_vector(frozen);
    sinew_find_rate(descent);
    sinew_set_states(frozen, descent->states);
    if (travel_frozen(&way) != SINEW_OK || !(way.at_rest || way.mark)) return SINEW_NOT_FOLLOWED;
    memcpy(descent->states, frozen->states, descent->count * sizeof(double));
    sinew_widen_scales(descent, descent->states);
    if (!way.at_rest && !has_faded(&way)) return SINEW_STILL_MOVING;
    descent->past_rate = descent->rate;
    return SINEW_DIED_DOWN;
}
