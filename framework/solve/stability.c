#include "solve/stability.h"

#include <math.h>
#include <sinew/elementary.h>

enum { ITERATIONS = 8 };

struct sinew_stability {
    sinew_solver *solver;
    double *states, *slopes, *direction; // made when first needed
    double size;                         // of the largest state, when it had last grown tenfold
    bool suspect;                        // the step looked too long then
    uint16_t *sizes;                     // likewise for each state, abridged, and negative if the step looked too long
};

// The sign, the exponent and four more bits.
static uint16_t abridge(double number) {
    return (uint16_t)(sinew_bits_of(number) >> 48);
}

static double size_of(const sinew_stability *check, size_t state) {
    return sinew_from_bits((uint64_t)check->sizes[state] << 48);
}

sinew_stability *sinew_make_stability(sinew_solver *solver, sinew_arena *arena) {
    sinew_stability *check = SINEW_NEW(arena, sinew_stability, 1);
    *check = (sinew_stability){.solver = solver,
                               .size = sinew_largest_of(solver, solver->states),
                               .sizes = SINEW_NEW(arena, uint16_t, solver->count)};
    for (size_t k = 0; k < solver->count; k++) check->sizes[k] = abridge(fabs(solver->states[k]));
    return check;
}

static void begin_looking(sinew_stability *check, double time) {
    sinew_solver *solver = check->solver;
    if (!check->states) {
        check->slopes = sinew_new_vector(solver);
        check->states = sinew_new_vector(solver);
        check->direction = sinew_new_vector(solver);
    }
    memcpy(check->states, solver->states, solver->count * sizeof(double));
    sinew_set_states(solver, check->states);
    sinew_find_slopes(solver, time, check->slopes);
}

// Multiplies the direction by the Jacobian, and returns by how much that stretched it.
static double stretch(sinew_stability *check, double time, double distance) {
    sinew_solver *solver = check->solver;
    double *direction = check->direction;
    const double length = sinew_largest_of(solver, direction);
    if (!(length > 0)) return 0;
    sinew_move_states(solver, check->states, distance / length, direction);
    sinew_find_slopes(solver, time, direction);
    for (size_t k = 0; k < solver->count; k++) direction[k] = (direction[k] - check->slopes[k]) / distance;
    return sinew_largest_of(solver, direction);
}

// The rate of the fastest motion, by power iteration; or 0 if a step changes the largest states but little. Positions
// and velocities swap at each product, so these count in pairs.
static double find_wild_rate(sinew_stability *check, double time) {
    sinew_solver *solver = check->solver;
    memcpy(check->direction, check->slopes, solver->count * sizeof(double));
    const double step = solver->longest_step, change = step * sinew_largest_of(solver, check->slopes);
    double latest = stretch(check, time, 1e-7 * check->size), before = 0;
    if (change * fmax(1, step * latest) < check->size / 2) return 0;
    for (int k = 1; k < ITERATIONS; k++) before = latest, latest = stretch(check, time, 1e-7 * check->size);
    return sqrt(before * latest);
}

_Noreturn static void blame_step(sinew_solver *solver, size_t state, double time, double rate) {
    sinew_blame_state(solver, "", state,
                      "has grown to %.3g by t = %.15g, since run.dt = %g is too long for the fastest motion to be "
                      "stable; try a smaller step, such as %.1g, or none",
                      solver->states[state], time, solver->longest_step, 0.5 / rate);
}

// States may rightly grow, and a stiff moment may do no harm. It takes both to fail.
static void check_stability(sinew_stability *check, double time) {
    sinew_solver *solver = check->solver;
    const double size = sinew_largest_of(solver, solver->states), step = solver->longest_step;
    if (!(size > 10 * check->size)) return;
    const bool from_nothing = check->size == 0;
    check->size = size;
    if (from_nothing) return;
    begin_looking(check, time);
    const double rate = find_wild_rate(check, time), surely_unstable = 3,
                 maybe_unstable = solver->integrator == &sinew_abm4 ? 0.9 : 1.9;
    sinew_set_states(solver, check->states);
    if (rate * step > (check->suspect ? maybe_unstable : surely_unstable) && isfinite(rate)) {
        size_t state = 0;
        while (fabs(solver->states[state]) < size) state++;
        blame_step(solver, state, time, rate);
    }
    check->suspect = rate * step > maybe_unstable;
}

static bool has_grown(const sinew_stability *check, size_t state) {
    return fabs(check->solver->states[state]) > 10 * fabs(size_of(check, state));
}

// The rate of the fastest motion that a state stirs up, if the method is unstable at it; else 0.
static double find_unstable_rate(sinew_stability *check, size_t state, double time) {
    sinew_solver *solver = check->solver;
    const sinew_integrator *method = solver->integrator;
    const double reach = method == &sinew_rk4 ? 2.83 : method == &sinew_rk3 ? 2.52 : method == &sinew_abm4 ? 1.3 : 2;
    const double limit = reach / solver->longest_step, distance = 1e-4 * fabs(solver->states[state]);
    begin_looking(check, time);
    memset(check->direction, 0, solver->count * sizeof(double));
    check->direction[state] = 1;
    double latest = stretch(check, time, distance), rate = INFINITY;
    for (int k = 1; k < ITERATIONS && rate > limit / 3; k++) {
        const double before = latest;
        latest = stretch(check, time, distance);
        rate = sqrt(before * latest);
    }
    sinew_set_states(solver, check->states);
    return rate > limit && isfinite(rate) ? rate : 0;
}

// A larger state must not hide one that runs away. But small states often grow tenfold, so here it takes a step that
// is surely unstable, twice running.
static bool check_smaller_states(sinew_stability *check, double time, bool last) {
    sinew_solver *solver = check->solver;
    int64_t count = 0;
    for (size_t k = 0; k < solver->count; k++) count += has_grown(check, k);
    if (count == 0) return false;
    size_t worst = 0;
    double size = 0;
    for (size_t k = 0; k < solver->count; k++)
        if (has_grown(check, k) && check->sizes[k] != 0 && fabs(solver->states[k]) > size)
            worst = k, size = fabs(solver->states[k]);
    const bool can_fail = !last || size_of(check, worst) < 0;
    const double rate = size > 0 && can_fail ? find_unstable_rate(check, worst, time) : 0;
    if (rate > 0 && size_of(check, worst) < 0) blame_step(solver, worst, time, rate);
    for (size_t k = 0; k < solver->count; k++)
        if (has_grown(check, k)) check->sizes[k] = abridge(copysign(solver->states[k], rate > 0 ? -1 : 1));
    return rate > 0;
}

uint32_t sinew_check_stability(sinew_stability *check, double time, bool last) {
    check_stability(check, time);
    if (check_smaller_states(check, time, last)) return 1;
    return check->suspect ? 7 : UINT32_MAX;
}
