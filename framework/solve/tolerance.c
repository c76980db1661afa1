#include "solve/tolerance.h"

#include "base/machine.h"
#include "solve/leading_bits.h"

#include <float.h>
#include <sinew/vec.h>

enum { STEPS_FOR_FLOORS = 4, NOISY_WAIT = 16, QUIET_WAIT = 64, WAIT_FOR_REJECTION = 4 };
enum { RECOVERY_STEPS = 2000 };

static const double SHARE = 0.01;         // of rtol times the size beside which a state cannot matter
static const double LEAST_FLOOR = 1e-290; // leaves room above underflow
static const double MOST_NOISE = 0.01;    // of a state that dies away, which must not be carried across zero
// In roundings of the time: a step that is the last resort, the error that is then allowed, a step that barely moves
// the time, and one that has recovered.
static const double SHORTEST = 16, TIME_ERROR = 128, BRIEF = 0x1p14, RECOVERED = 0x1p24;

typedef struct sinew_past {
    uint16_t peak;                             // the leading bits of the largest that it has been seen
    bool positive : 1, negative : 1, zero : 1; // it has been seen so
    bool projected : 1;                        // a fall may be the projection's doing
    bool suspect : 1;                          // the latest sample showed noise
} past;

static void note_sign(past *seen, double state) {
    seen->positive |= state > 0, seen->negative |= state < 0, seen->zero |= state == 0;
}

// A population or a concentration that starts above zero never has.
static bool has_met_zero(past *seen, double state) {
    if (!seen->zero) note_sign(seen, state);
    return seen->zero || (seen->positive && seen->negative);
}

bool sinew_is_dying_away(const sinew_solver *solver, size_t state, double value) {
    past *seen = &solver->tolerance->pasts[state];
    note_sign(seen, value);
    return !seen->projected && !solver->problem.iterates && !(seen->positive && seen->negative) &&
           sinew_leading_bits(100 * value) < seen->peak;
}

void sinew_declare_projected(sinew_solver *solver, size_t state) {
    solver->tolerance->pasts[state].projected = true;
}

sinew_tolerance *sinew_make_tolerance(sinew_solver *solver) {
    sinew_tolerance *own = SINEW_NEW(solver->problem.arena, sinew_tolerance, 1);
    *own = (sinew_tolerance){.floors = sinew_new_vector(solver),
                             .stale = true,
                             .pasts = SINEW_NEW(solver->problem.arena, past, solver->count),
                             .wait = NOISY_WAIT};
    for (size_t k = 0; k < solver->count; k++) {
        own->floors[k] = solver->atol + LEAST_FLOOR;
        note_sign(&own->pasts[k], solver->states[k]);
        own->pasts[k].peak = sinew_leading_bits(solver->states[k]);
    }
    if (solver->atol > 0) return own;
    own->peers = solver->problem.calls->find_peers(solver);
    own->linear = solver->problem.calls->find_linear_states(solver);
    if (own->linear) own->peaks = sinew_new_vector(solver);
    return own;
}

void sinew_restart_tolerance(sinew_solver *solver) {
    sinew_tolerance *own = solver->tolerance;
    if (own->peaks) memset(own->peaks, 0, solver->count * sizeof *own->peaks);
    own->stale |= own->peers || own->peaks;
    own->runs_away = false;
}

double sinew_peak_of(const sinew_solver *solver, size_t state) {
    return sinew_from_leading_bits(solver->tolerance->pasts[state].peak);
}

// ---- The floors ----

// Peers share their noise too. The second loop runs backwards, since the first of the peers holds their largest until
// its own turn.
static void find_negligible_sizes(const sinew_solver *solver, const double *before, const double *after) {
    const sinew_tolerance *own = solver->tolerance;
    const uint32_t *peers = own->peers;
    const double per_share = 1 / (SHARE * solver->rtol);
    double *sizes = memset(own->floors, 0, solver->count * sizeof *sizes);
    for (size_t k = 0; peers && k < solver->count; k++) {
        const double size = larger(fabs(after[k]), fabs(before[k])) + (own->noise ? per_share * own->noise[k] : 0);
        if (size > sizes[peers[k]]) sizes[peers[k]] = size;
    }
    for (size_t k = peers ? solver->count : 0; k-- > 0;)
        sizes[k] = has_met_zero(&own->pasts[k], before[k]) ? sizes[peers[k]] : 0;
    for (size_t k = 0; own->linear && k < solver->count; k++)
        if (own->linear[k]) sizes[k] = larger(own->peaks[k] = larger(fabs(before[k]), own->peaks[k]), sizes[k]);
}

// An unstable step overshoots, and ends with a steep slope back; or a stage meets a wall in nonlinear equations, and
// throws the state far faster than either end moves it. That is no motion of the state's.
static double speed_of(const sinew_solver *solver, double mean, double first, double last) {
    const bool overshoots = mean != 0 && last / mean < -4 && fabs(last) > 4 * fabs(first);
    const bool thrown = solver->problem.iterates && first != 0 && fabs(mean) > 1e3 * larger(fabs(first), fabs(last));
    return overshoots ? 0 : larger(thrown ? fabs(first) : fabs(mean), fabs(last));
}

void sinew_update_floors(sinew_solver *solver, const double *before, const double *after, const double *const slopes[2],
                         double length) {
    const sinew_tolerance *own = solver->tolerance;
    if (!own->stale) return;
    const size_t count = solver->count;
    const double least = solver->atol + LEAST_FLOOR, share = SHARE * solver->rtol;
    double *floors = own->floors;
    find_negligible_sizes(solver, before, after);
    for (size_t k = 0; k < count; k++) floors[k] = least + share * floors[k];
    for (size_t k = 0; solver->problem.floors && k < count; k++) floors[k] += solver->problem.floors[k];
    for (size_t k = 0; own->noise && k < count; k++) {
        if (own->noise[k] <= floors[k]) continue;
        const double most = sinew_is_dying_away(solver, k, before[k]) ? MOST_NOISE * fabs(before[k]) : INFINITY;
        floors[k] = larger(floors[k], smaller(own->noise[k], most));
    }
    for (size_t k = 0; own->time_error > 0 && k < count; k++) {
        if (!slopes && own->may_be_thrown && own->may_be_thrown[k] && before[k] != 0) continue;
        floors[k] += own->time_error * speed_of(solver, (after[k] - before[k]) / length, slopes ? slopes[0][k] : 0,
                                                slopes ? slopes[1][k] : 0);
    }
}

// ---- The rounding of the time ----

// At t = 0 there is none, and a state that rises as a high power of t would meet no step short enough.
static double time_rounding(const sinew_solver *solver) {
    return larger(sinew_shortest_step(solver),
                  SINEW_ROUNDING * smaller(solver->problem.end - solver->problem.start, 1));
}

// A state's rate of growth rises towards a pole, whereas it falls as a state leaves zero.
static bool runs_away(const sinew_solver *solver, const double *before, const double *after, double length) {
    sinew_tolerance *own = solver->tolerance;
    double growth = 0;
    if (own->time_error == 0 && length < BRIEF * time_rounding(solver))
        for (size_t k = 0; k < solver->count; k++)
            if (before[k] != 0) growth = larger(growth, after[k] / before[k] - 1);
    const double rate = growth > 1e-5 ? growth / length : 0;
    if (rate < own->least_growth || own->least_growth == 0) own->least_growth = rate;
    return rate > 2 * own->least_growth;
}

void sinew_accept_step(sinew_solver *solver, const double *before, const double *after, double length) {
    sinew_tolerance *own = solver->tolerance;
    const double rounding = time_rounding(solver);
    own->steps++;
    own->stale = own->noise_changed || own->time_error > 0 ||
                 (own->steps % STEPS_FOR_FLOORS == 0 && (own->peers || own->peaks || own->noise));
    own->runs_away = runs_away(solver, before, after, length);
    if (own->time_error > 0 && (length > RECOVERED * rounding || --own->steps_left == 0)) own->time_error = 0;
    own->noise_changed = own->rejected = false;
    own->wait--;
}

bool sinew_reject_step(sinew_solver *solver, double length) {
    sinew_tolerance *own = solver->tolerance;
    const double rounding = time_rounding(solver);
    const bool last_resort = length <= SHORTEST * rounding && own->time_error == 0 && !own->runs_away;
    solver->statistics->rejected_steps++;
    if (last_resort) own->time_error = TIME_ERROR * rounding, own->steps_left = RECOVERY_STEPS;
    own->stale |= last_resort || own->peers;
    own->wait = own->rejected ? 0 : own->wait - WAIT_FOR_REJECTION;
    own->troubled = own->rejected = true;
    return last_resort;
}

// ---- Noise ----

// Near a pole the rounding of the time would pass for noise, and carry the steps through.
bool sinew_wants_noise(const sinew_solver *solver, double length) {
    const sinew_tolerance *own = solver->tolerance;
    return own->wait <= 0 && (!own->runs_away || length > BRIEF * sinew_shortest_step(solver));
}

void sinew_declare_noise(sinew_solver *solver, size_t state, double noise) {
    sinew_tolerance *own = solver->tolerance;
    if (!own->noise) own->noise = sinew_new_vector(solver);
    own->stale |= noise > own->noise[state];
    own->noise[state] = larger(own->noise[state], noise);
    own->pasts[state].positive = own->pasts[state].negative = true;
}

void sinew_jitter_states(sinew_solver *solver, const double *slopes, size_t draw) {
    double *states = solver->states;
    for (size_t k = 0, count = solver->count; k < count; k++)
        states[k] += slopes[k] != 0 ? states[k] * (0x1p-51 * sinew_scatter(draw + k)) : 0;
    if (solver->problem.jitter) *solver->problem.jitter = draw + 1;
    sinew_shake_followed(solver, 0x1p-53 / solver->rtol, draw);
    sinew_note_move(solver);
}

// Noise counts once it shows twice in a row, which a jump or a kink does not. Short steps can hide it, so it is
// forgotten only while no step is rejected, and not in a state that is itself little more than noise.
void sinew_note_noise(sinew_solver *solver, const double *before, const double *after, const double *sample) {
    sinew_tolerance *own = solver->tolerance;
    bool noisy = false, rising = false, suspected = false;
    for (size_t k = 0; k < solver->count; k++) {
        past *seen = &own->pasts[k];
        const double size = larger(fabs(before[k]), fabs(after[k])), allowed = sinew_allowed_error(solver, k, size, 0);
        const double found = SINEW_NOISE_GAIN * smaller(fabs(sample[k]), allowed), old = own->noise ? own->noise[k] : 0;
        const bool shows = isfinite(sample[k]) && fabs(sample[k]) > 256 * DBL_EPSILON * size && found > allowed / 4;
        const bool counts = shows && (seen->suspect || old > 0);
        suspected |= shows && !counts && found > allowed;
        seen->suspect = shows;
        note_sign(seen, before[k]);
        if (sinew_leading_bits(before[k]) > seen->peak) seen->peak = sinew_leading_bits(before[k]);
        if (!counts && old == 0) continue;
        if (!own->noise) own->noise = sinew_new_vector(solver);
        if (counts)
            own->noise[k] = larger(found, old);
        else if (!own->troubled && size > 1e3 * old)
            own->noise[k] = old > allowed / 100 ? old / 4 : 0;
        rising |= counts && found > 4 * allowed && found > old;
        noisy = own->stale = own->noise_changed = true;
    }
    own->troubled = false;
    own->hurried = suspected && !own->hurried;
    own->wait = rising || own->hurried ? 0 : noisy ? NOISY_WAIT : QUIET_WAIT;
}
