#include "solve/stability.h"

#include "solve/leading_bits.h"
#include "solve/tableau.h"

#include <complex.h>
#include <math.h>

enum { BISECTIONS = 8, MOST_PRODUCTS = 20, HIT = 8, PROOF = 5 * HIT };
enum { LONGEST_GAP = 1021 }; // prime, lest it keep step with a period

// A state is unresolved if its slope turns round within a step, and by enough to move it this share of its size.
static const double UNRESOLVED = 1.0 / 16;
// In step*|eigenvalue|. Slower modes are followed, however coarsely, as a vibration is that `euler` slowly feeds. A law
// that is faster only in a thin layer acts as a switch, and chatter about a switch is the method's own result.
static const double SLOW = 0.9, SWITCH = 32;
// An unstable step may throw a state so far that no later one meets the steep part of its law. So this much growth
// beyond its largest, soon after one, is proof too.
static const double THROWN = 4;

static double size_of(const sinew_stability *check, size_t state) {
    return sinew_from_leading_bits(check->sizes[state]);
}

// With where a trial has taken it.
static double size_beside(const sinew_stability *check, size_t state, const double *values) {
    return fmax(size_of(check, state), fabs(values[state]));
}

static void note_sizes(sinew_stability *check) {
    const double *states = check->solver->states;
    uint16_t *sizes = check->sizes;
    for (size_t k = 0, count = check->solver->count; k < count; k++)
        sizes[k] = sinew_leading_bits(states[k]) > sizes[k] ? sinew_leading_bits(states[k]) : sizes[k];
}

static double *borrow_vector(const sinew_stability *check, size_t which) {
    const sinew_solver *solver = check->solver;
    return solver->spares[which] ? solver->spares[which] : SINEW_NEW(check->scratch, double, solver->count);
}

sinew_stability sinew_make_stability(sinew_solver *solver, sinew_arena *arena, sinew_arena *scratch) {
    sinew_stability check = {solver, scratch, .sizes = SINEW_NEW(arena, uint16_t, solver->count)};
    note_sizes(&check);
    return check;
}

// ---- What the methods do to y' = λy, where z = step*λ ----

static double runge_kutta_gain(const sinew_tableau *table, double complex z) {
    double complex stages[SINEW_MOST_STAGES];
    for (int k = 0; k <= table->stages; k++) {
        stages[k] = 1;
        for (int j = 0; j < k; j++) stages[k] += z * table->rows[k][j] * stages[j];
    }
    return cabs(stages[table->stages]);
}

// The largest root of the recurrence, by running it.
static double adams_gain(double complex z) {
    enum { STEPS = 400 };
    double complex y[4] = {1};
    double growth = 0;
    for (int k = -STEPS; k < STEPS; k++) {
        const double complex predicted = y[0] + z * (55 * y[0] - 59 * y[1] + 37 * y[2] - 9 * y[3]) / 24;
        const double complex next = y[0] + z * (9 * predicted + 19 * y[0] - 5 * y[1] + y[2]) / 24;
        const double size = cabs(next);
        y[3] = y[2] / size, y[2] = y[1] / size, y[1] = y[0] / size, y[0] = next / size;
        if (k >= 0) growth += log(size) / STEPS;
    }
    return exp(growth);
}

// For a symplectic method, z and its conjugate are those of x'' = -ω²x - cx'. It is stable while (step*ω)² + 2 step*c
// is below 4, and `verlet`, whose forces see a predicted velocity, bears half that damping.
static bool is_amplified(const sinew_integrator *method, double complex z) {
    if (!(cabs(z) > SLOW)) return false;
    if (method == &sinew_semi_implicit || method == &sinew_verlet) {
        const bool pair = cimag(z) != 0;
        return pair * cabs(z) * cabs(z) - (method == &sinew_verlet ? 4 : 2) * (1 + pair) * creal(z) > 4;
    }
    return (method == &sinew_abm4 ? adams_gain(z) : runge_kutta_gain(method->table, z)) >
           1.001 * fmax(1, exp(creal(z)));
}

// ---- The state that is least resolved ----

// Two sinks, so that a check which finds nothing needs one vector.
typedef struct trial {
    sinew_sink sink;
    sinew_stability *check;
    double *start, reach; // the second is a part of the step
} trial;

static void take_euler_step(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    const trial *own = (trial *)sink;
    const sinew_solver *solver = own->check->solver;
    for (const sinew_segment *at = segments; at < segments + count; at++) {
        memcpy(own->start + (at->states - solver->states), at->states, at->count * sizeof(double));
        for (size_t k = 0; k < at->count; k++) at->states[k] += own->reach * solver->longest_step * at->rates[k];
    }
}

// Leaves in each state how far the turn of its slope would move it, or 0 if the slope keeps its sign.
static void measure_turns(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    const trial *own = (trial *)sink;
    const sinew_solver *solver = own->check->solver;
    for (const sinew_segment *at = segments; at < segments + count; at++) {
        const double *start = own->start + (at->states - solver->states), step = solver->longest_step;
        for (size_t k = 0; k < at->count; k++) {
            const double first = (at->states[k] - start[k]) / own->reach, second = step * at->rates[k];
            at->states[k] = (first < 0) != (second < 0) && first != 0 ? fabs(second - first) : 0;
        }
    }
}

// Returns `count` if all are resolved. It saves the states in `start`, and overwrites them.
// NOLINTNEXTLINE(readability-non-const-parameter): the sink writes them
static size_t find_unresolved(sinew_stability *check, double time, double *start, double reach) {
    sinew_solver *solver = check->solver;
    sinew_derive_into(solver, time, &(trial){{take_euler_step}, check, start, reach}.sink);
    sinew_derive_into(solver, time, &(trial){{measure_turns}, check, start, reach}.sink);
    size_t found = solver->count;
    double worst = UNRESOLVED;
    for (size_t k = 0; k < solver->count; k++) {
        const double size = solver->states[k] > 0 ? size_beside(check, k, start) : 0;
        if (solver->states[k] > worst * size && size > 0) worst = solver->states[k] / size, found = k;
    }
    return found;
}

// ---- Its fastest mode ----

// The larger root of the recurrence of two terms that four numbers obey (Prony's method).
static double complex larger_root(const double *terms) {
    const double determinant = terms[1] * terms[1] - terms[0] * terms[2];
    if (fabs(determinant) <= 1e-4 * terms[1] * terms[1]) return terms[3] / terms[2];
    const double mean = (terms[1] * terms[2] - terms[0] * terms[3]) / determinant / 2;
    const double square = mean * mean - (terms[2] * terms[2] - terms[1] * terms[3]) / determinant;
    return square < 0 ? mean + I * sqrt(-square) : mean + copysign(sqrt(square), mean);
}

// The search holds two vectors, and keeps its mode in the states themselves. It touches only the cone of its state.
typedef struct search {
    sinew_sink sink;
    sinew_stability *check;
    double time, *centre, *slopes;
    sinew_cone cone;
    size_t state, partner; // the second answers most to a change in the first
    double size, slope;    // of the first
} search;

static void derive(search *own, void (*take)(sinew_sink *, const sinew_segment *, size_t)) {
    sinew_solver *solver = own->check->solver;
    own->sink.take = take;
    solver->problem.calls->derive_cone(solver, own->time, &own->cone, &own->sink);
}

// To base + distance*direction.
static void move_states(const search *own, const double *base, double distance, const double *direction) {
    double *states = own->check->solver->states;
    for (const sinew_segment *at = own->cone.segments; at < own->cone.segments + own->cone.count; at++)
        for (size_t k = (size_t)(at->states - states), end = k + at->count; k < end; k++)
            states[k] = base[k] + distance * direction[k];
}

static void take_slopes(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    const search *own = (search *)sink;
    for (const sinew_segment *at = segments; at < segments + count; at++)
        memcpy(own->slopes + (at->states - own->check->solver->states), at->rates, at->count * sizeof(double));
}

static void take_centre(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    const search *own = (search *)sink;
    take_slopes(sink, segments, count);
    for (const sinew_segment *at = segments; at < segments + count; at++)
        memcpy(own->centre + (at->states - own->check->solver->states), at->states, at->count * sizeof(double));
}

static void take_differences(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    const search *own = (search *)sink;
    for (const sinew_segment *at = segments; at < segments + count; at++) {
        const double *slopes = own->slopes + (at->states - own->check->solver->states);
        for (size_t k = 0; k < at->count; k++) at->states[k] = at->rates[k] - slopes[k];
    }
}

static void take_one_slope(sinew_sink *sink, const sinew_segment *segments, size_t count) {
    search *own = (search *)sink;
    for (const sinew_segment *at = segments; at < segments + count; at++) {
        const size_t index = own->state - (size_t)(at->states - own->check->solver->states);
        if (index < at->count) own->slope = at->rates[index];
    }
}

// With the answers in the states.
static size_t find_partner(const search *own) {
    const double *states = own->check->solver->states;
    size_t found = own->state;
    double most = 0;
    for (const sinew_segment *at = own->cone.segments; at < own->cone.segments + own->cone.count; at++)
        for (size_t k = (size_t)(at->states - states), end = k + at->count; k < end; k++) {
            const double size = states[k] != 0 ? size_beside(own->check, k, own->centre) : 0, answer = fabs(states[k]);
            if (k != own->state && size > 0 && answer > most * size) most = answer / size, found = k;
        }
    return found;
}

// By power iteration about the present states, from one state and watching it alone, so that no other's scale matters.
// Returns step*eigenvalue, or 0 if that is small or does not settle.
static double complex find_fastest_mode(search *own, double distance) {
    sinew_solver *solver = own->check->solver;
    double terms[4] = {0, 0, 0, 1};
    double complex earlier = NAN;
    derive(own, take_centre);
    solver->states[own->state] += distance;
    for (int round = 1; round <= MOST_PRODUCTS; round++) {
        derive(own, take_differences);
        if (round == 1) own->partner = find_partner(own);
        const double term = solver->longest_step / distance * solver->states[own->state];
        const double size = fmax(fabs(term), fabs(terms[3]));
        if (!isnormal(size)) break;
        move_states(own, own->centre, solver->longest_step / size, solver->states);
        for (int k = 0; k < 4; k++) terms[k] = (k < 3 ? terms[k + 1] : term) / size;
        const double complex root = round >= 3 ? larger_root(terms) : NAN;
        if (cabs(root - earlier) < 0.01 * cabs(root)) return root;
        if (cabs(root) < SLOW / 2 && cabs(earlier) < SLOW / 2) break; // a mode that is to blame would show by now
        earlier = root;
    }
    return 0;
}

// Where a law saturates, the steps leap over its steep part. So this looks where the state's slope turns, which is
// where the true solution passes. Returns the mode there if the method amplifies it, or else 0.
static double complex find_unstable_mode(search *own, const double *start, double part) {
    sinew_solver *solver = own->check->solver;
    const double turn = solver->states[own->state], step = solver->longest_step;
    if (!own->slopes) own->slopes = SINEW_NEW(own->check->scratch, double, solver->count);
    own->size = size_beside(own->check, own->state, start);
    sinew_set_states(solver, start);
    own->cone = solver->problem.calls->find_cone(solver, own->state, MOST_PRODUCTS);
    derive(own, take_slopes);
    const double first = own->slopes[own->state], secant = turn / fabs(step * first);
    double reach = part * step / 2;
    for (int k = 0; k < BISECTIONS; k++) {
        move_states(own, start, reach, own->slopes);
        derive(own, take_one_slope);
        reach += part * ldexp((own->slope < 0) == (first < 0) ? step : -step, -2 - k);
    }
    move_states(own, start, reach, own->slopes);
    const double complex z = find_fastest_mode(own, 1e-6 * own->size);
    if (!(cabs(z) < SWITCH + 2 * secant && is_amplified(solver->integrator, z))) return 0;
    // A state that is itself only rounding may tip the rounding of a sum. Unlike a mode, that jump fades with distance.
    move_states(own, own->centre, 0, own->centre);
    return cabs(find_fastest_mode(own, 4e-6 * own->size) - z) < cabs(z) / 4 ? z : 0;
}

// The state is a suspect, and so is the one that answers to it most: either may be the one that is thrown.
static void note_suspects(const search *own) {
    sinew_stability *check = own->check;
    for (size_t k = 0; k < 2; k++) {
        const size_t state = check->suspects[k] = k == 0 ? own->state : own->partner;
        check->suspect_sizes[k] = size_beside(check, state, own->centre);
    }
}

// A vibration that is at its far end reaches the steep part only with the speed that the first step gives it. So this
// also looks on from there, and a shorter way too, since a law that is periodic can turn a slope twice in a step.
// Returns the rate of the mode that it finds, with its state; or else 0.
static double find_unstable_rate(sinew_stability *check, double time, const double *start, size_t *state) {
    static const double reaches[] = {1, 1.0 / 8};
    sinew_solver *solver = check->solver;
    search own = {.check = check, .time = time, .centre = borrow_vector(check, 1)};
    double complex z = (own.state = *state) < solver->count ? find_unstable_mode(&own, start, 1) : 0;
    for (size_t k = 0; k < 2 && z == 0; k++) {
        sinew_set_states(solver, start);
        sinew_derive_into(solver, time, &(trial){{take_euler_step}, check, own.centre, 1}.sink);
        own.state = find_unresolved(check, time, own.centre, reaches[k]);
        if (own.state < solver->count) z = find_unstable_mode(&own, own.centre, reaches[k]);
    }
    if (z == 0) return 0;
    *state = own.state;
    if (check->evidence == 0) note_suspects(&own);
    return cabs(z) / solver->longest_step;
}

// Or `count`.
static size_t find_thrown(const sinew_stability *check) {
    for (size_t k = 0; k < 2 && check->evidence > 0; k++)
        if (size_of(check, check->suspects[k]) > THROWN * check->suspect_sizes[k]) return check->suspects[k];
    return check->solver->count;
}

uint32_t sinew_check_stability(sinew_stability *check, double time, sinew_check_timing timing) {
    sinew_solver *solver = check->solver;
    const sinew_arena mark = *check->scratch;
    double *start = borrow_vector(check, 0);
    note_sizes(check);
    const size_t thrown = find_thrown(check);
    size_t state = find_unresolved(check, time, start, 1);
    const bool doubtful = state < solver->count || timing == SINEW_CHECK_AT_INSTANT || check->evidence > 0;
    const double rate = doubtful ? find_unstable_rate(check, time, start, &state) : 0;
    sinew_set_states(solver, start);
    sinew_rewind(check->scratch, mark);
    if (rate > 0) check->evidence += HIT, check->rate = rate;
    const size_t blamed = thrown < solver->count ? thrown : state;
    if (thrown < solver->count || (rate > 0 && (check->evidence >= PROOF || timing == SINEW_CHECK_AT_END)))
        sinew_blame_state(solver, "", blamed,
                          "has gone astray to %.3g by t = %.15g, since run.dt = %g is too long for the fastest motion "
                          "to be stable; try a smaller step, such as %.1g, or none",
                          solver->states[blamed], time, solver->longest_step, 0.5 / check->rate);
    if (rate == 0 && check->evidence > 0) check->evidence--;
    if (check->evidence > 0) return 1;
    if (state < solver->count)
        check->sizes[state] = sinew_leading_bits(2 * size_of(check, state)); // so that others get a turn
    check->gap += 1 + check->gap / 2;
    return check->gap = check->gap < LONGEST_GAP ? check->gap : LONGEST_GAP;
}
