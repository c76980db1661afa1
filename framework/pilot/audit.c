// The audit. Either fault that it looks for would give finite nonsense.
#include "pilot/pilot.h"

#include "model/cells.h"
#include "model/nodes/rate.h"
#include "model/table.h"

#include <float.h>
#include <math.h>
#include <sinew/elementary.h>

enum { LONGEST_GAP = 127, LONG_RUN = 1 << 18, LONGEST_GAP_IN_LONG_RUN = 1021, NUDGES = 3, ITERATIONS = 8 };
enum { MANY_STATES = 20000, FIRST_GAP_OF_MANY = 61 }; // an audit of these takes as long as a few steps

// One component of a wired input, and of the one that is given as its rate.
typedef struct claim {
    uint32_t cell, rate_cell;
    double value, rate;   // now
    double found[NUDGES]; // the true rate, by differences
    double swing;         // of the given rate over the nudges
    double peak;          // of the true rate so far
    bool is_false;
} claim;

struct sinew_audit {
    sinew_solver *solver;
    SINEW_LIST_OF(claim) claims;
    double *states, *slopes, *direction; // made when first needed
    uint32_t gap;
    double size;     // of the largest state, when it had last grown tenfold
    bool suspect;    // the step looked too long then
    uint16_t *sizes; // likewise for each state, abridged, and negative if the step looked too long
};

// The sign, the exponent and four more bits.
static uint16_t abridge(double number) {
    return (uint16_t)(sinew_bits_of(number) >> 48);
}

static double size_of(const sinew_audit *audit, size_t state) {
    return sinew_from_bits((uint64_t)audit->sizes[state] << 48);
}

static void add_claims(sinew_audit *audit, const sinew_variable *rate) {
    sinew_model *model = audit->solver->plan->model;
    const sinew_variable *moved = sinew_variable_named(rate->table, rate->field.rate_of);
    if (!moved || moved->width != rate->width)
        sinew_refuse(&model->fault, NULL, "the RATE_OF in %s.%s must name an input of the same shape",
                     rate->table->name, rate->field.name);
    for (uint32_t component = 0; moved->wired && component < moved->width; component++)
        for (uint32_t row = 0; row < moved->table->rows; row++) {
            const claim added = {.cell = sinew_cell_of(moved, component, row),
                                 .rate_cell = sinew_cell_of(rate, component, row)};
            if (model->origins[added.cell] == SINEW_WIRED &&
                (rate->field.shape != SINEW_REAL || sinew_is_rate_given(model, rate, row)))
                SINEW_APPEND(&model->build, audit->claims, added);
        }
}

sinew_audit *sinew_make_audit(sinew_solver *solver) {
    sinew_model *model = solver->plan->model;
    sinew_audit *audit = SINEW_NEW(&model->build, sinew_audit, 1);
    *audit = (sinew_audit){.solver = solver, .size = sinew_largest_of(solver, solver->states)};
    if (!solver->integrator->controlled) audit->sizes = SINEW_NEW(&model->build, uint16_t, solver->count);
    for (size_t k = 0; audit->sizes && k < solver->count; k++) audit->sizes[k] = abridge(fabs(solver->states[k]));
    for (size_t k = 0; k < model->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->tables.items[k]->variable_names)
            if (variable->field.rate_of) add_claims(audit, variable);
    if (solver->count > MANY_STATES && audit->claims.count == 0) audit->gap = FIRST_GAP_OF_MANY;
    return audit;
}

uint32_t sinew_steps_to_first_audit(const sinew_audit *audit) {
    return audit->gap > 0 ? audit->gap : 1;
}

// ---- Looking about the present states ----

static void begin_looking(sinew_audit *audit, double time) {
    sinew_solver *solver = audit->solver;
    if (!audit->states) {
        audit->slopes = sinew_new_vector(solver);
        audit->states = sinew_new_vector(solver);
        if (audit->sizes) audit->direction = sinew_new_vector(solver);
    }
    memcpy(audit->states, solver->states, solver->count * sizeof(double));
    solver->plan->evaluated = false;
    sinew_find_slopes(solver, time, audit->slopes);
}

// ---- Stability ----

// Multiplies the direction by the Jacobian, and returns by how much that stretched it.
static double stretch(sinew_audit *audit, double time, double distance) {
    sinew_solver *solver = audit->solver;
    double *direction = audit->direction;
    const double length = sinew_largest_of(solver, direction);
    if (!(length > 0)) return 0;
    sinew_move_states(solver, audit->states, distance / length, direction);
    sinew_find_slopes(solver, time, direction);
    for (size_t k = 0; k < solver->count; k++) direction[k] = (direction[k] - audit->slopes[k]) / distance;
    return sinew_largest_of(solver, direction);
}

// The rate of the fastest motion, by power iteration; or 0 if a step changes the largest states but little. Positions
// and velocities swap at each product, so these count in pairs.
static double find_wild_rate(sinew_audit *audit, double time) {
    sinew_solver *solver = audit->solver;
    memcpy(audit->direction, audit->slopes, solver->count * sizeof(double));
    const double step = solver->longest_step, change = step * sinew_largest_of(solver, audit->slopes);
    double latest = stretch(audit, time, 1e-7 * audit->size), before = 0;
    if (change * fmax(1, step * latest) < audit->size / 2) return 0;
    for (int k = 1; k < ITERATIONS; k++) before = latest, latest = stretch(audit, time, 1e-7 * audit->size);
    return sqrt(before * latest);
}

_Noreturn static void blame_step(sinew_solver *solver, size_t state, double time, double rate) {
    sinew_blame_state(solver, "", state,
                      "has grown to %.3g by t = %.15g, since run.dt = %g is too long for the fastest motion to be "
                      "stable; try a smaller step, such as %.1g, or none",
                      solver->states[state], time, solver->longest_step, 0.5 / rate);
}

// States may rightly grow, and a stiff moment may do no harm. It takes both to fail.
static void check_stability(sinew_audit *audit, double time) {
    sinew_solver *solver = audit->solver;
    const double size = sinew_largest_of(solver, solver->states), step = solver->longest_step;
    if (!(size > 10 * audit->size)) return;
    const bool from_nothing = audit->size == 0;
    audit->size = size;
    if (from_nothing) return;
    begin_looking(audit, time);
    const double rate = find_wild_rate(audit, time), surely_unstable = 3,
                 maybe_unstable = solver->integrator == &sinew_abm4 ? 0.9 : 1.9;
    sinew_set_states(solver, audit->states);
    if (rate * step > (audit->suspect ? maybe_unstable : surely_unstable) && isfinite(rate)) {
        size_t state = 0;
        while (fabs(solver->states[state]) < size) state++;
        blame_step(solver, state, time, rate);
    }
    audit->suspect = rate * step > maybe_unstable;
}

static bool has_grown(const sinew_audit *audit, size_t state) {
    return fabs(audit->solver->states[state]) > 10 * fabs(size_of(audit, state));
}

// The rate of the fastest motion that a state stirs up, if the method is unstable at it; else 0.
static double find_unstable_rate(sinew_audit *audit, size_t state, double time) {
    sinew_solver *solver = audit->solver;
    const sinew_integrator *method = solver->integrator;
    const double reach = method == &sinew_rk4 ? 2.83 : method == &sinew_rk3 ? 2.52 : method == &sinew_abm4 ? 1.3 : 2;
    const double limit = reach / solver->longest_step, distance = 1e-4 * fabs(solver->states[state]);
    begin_looking(audit, time);
    memset(audit->direction, 0, solver->count * sizeof(double));
    audit->direction[state] = 1;
    double latest = stretch(audit, time, distance), rate = INFINITY;
    for (int k = 1; k < ITERATIONS && rate > limit / 3; k++) {
        const double before = latest;
        latest = stretch(audit, time, distance);
        rate = sqrt(before * latest);
    }
    sinew_set_states(solver, audit->states);
    return rate > limit && isfinite(rate) ? rate : 0;
}

// A larger state must not hide one that runs away. But small states often grow tenfold, so here it takes a step that
// is surely unstable, twice running.
static void check_smaller_states(sinew_audit *audit, double time) {
    sinew_solver *solver = audit->solver;
    int64_t count = 0;
    for (size_t k = 0; k < solver->count; k++) count += has_grown(audit, k);
    if (count == 0) return;
    size_t worst = 0;
    double size = 0;
    for (size_t k = 0; k < solver->count; k++)
        if (has_grown(audit, k) && audit->sizes[k] != 0 && fabs(solver->states[k]) > size)
            worst = k, size = fabs(solver->states[k]);
    const bool can_fail = time < solver->plan->model->run.end || size_of(audit, worst) < 0;
    const double rate = size > 0 && can_fail ? find_unstable_rate(audit, worst, time) : 0;
    if (rate > 0 && size_of(audit, worst) < 0) blame_step(solver, worst, time, rate);
    for (size_t k = 0; k < solver->count; k++)
        if (has_grown(audit, k)) audit->sizes[k] = abridge(copysign(solver->states[k], rate > 0 ? -1 : 1));
    if (rate > 0) audit->gap = 0;
}

// ---- Rates ----

static const double *evaluate_at(sinew_audit *audit, double time, double nudge) {
    sinew_plan *plan = audit->solver->plan;
    sinew_move_states(audit->solver, audit->states, -nudge, audit->slopes);
    sinew_set_plan_time(plan, time - nudge, audit->solver->stride.held_time);
    sinew_evaluate(plan);
    return plan->model->cells;
}

// A constant may stand in for a rate that nothing feels, as with a spring that has no damping.
static bool is_any_felt(sinew_audit *audit, const claim *claims, size_t count, double time) {
    sinew_model *model = audit->solver->plan->model;
    sinew_arena mark = model->scratch;
    const double *before =
        sinew_duplicate(&model->scratch, evaluate_at(audit, time, 0), model->variables_end, sizeof(double));
    for (size_t k = 0; k < count; k++)
        if (claims[k].is_false) model->cells[claims[k].rate_cell] = claims[k].found[0];
    evaluate_at(audit, time, 0);
    for (size_t k = 0; k < count; k++) model->cells[claims[k].rate_cell] = claims[k].rate;
    bool felt = false;
    for (uint32_t cell = model->states_end; cell < model->variables_end; cell++)
        felt |= model->cells[cell] != before[cell] && !isnan(before[cell]);
    sinew_rewind(&model->scratch, mark);
    return felt;
}

// Differences that disagree have met a jump or rounding, and prove nothing. What has never moved is a belt.
static bool is_false(claim *own, double nudge) {
    const double *found = own->found;
    const double doubt =
        4 * (fabs(found[1] - found[0]) + fabs(found[2] - found[0])) + 16 * DBL_EPSILON * fabs(own->value) / nudge;
    own->peak = fmax(own->peak, fabs(found[0]) - doubt);
    return own->peak > 0 && fabs(own->rate - found[0]) > 0.01 * own->peak + doubt + own->swing;
}

_Noreturn static void blame_claim(sinew_audit *audit, const claim *own, double time) {
    sinew_model *model = audit->solver->plan->model;
    const sinew_place *place = NULL;
    const char *name = sinew_cell_name(model, own->rate_cell, &place);
    sinew_set_states(audit->solver, audit->states);
    sinew_raise(&model->fault, SINEW_FAILED, place,
                "%s must be the derivative of %s, but at t = %.15g it is %.4g and the derivative is %.4g", name,
                sinew_cell_name(model, own->cell, NULL), time, own->rate, own->found[0]);
}

static void check_constants(sinew_audit *audit, const claim *claims, size_t count, double time) {
    if (!is_any_felt(audit, claims, count, time)) return;
    if (count == 1) blame_claim(audit, claims, time);
    check_constants(audit, claims, count / 2, time);
    check_constants(audit, claims + count / 2, count - count / 2, time);
}

static void check_rates(sinew_audit *audit, double time) {
    static const double multiples[NUDGES] = {1, M_E, M_E * M_E};
    const sinew_model *model = audit->solver->plan->model;
    claim *const claims = audit->claims.items, *const end = claims + audit->claims.count;
    const double length = time - audit->solver->stride.from, least = fmax(1e-5 * length, 1e-12 * fabs(time));
    if (!(length > 10 * least)) return;
    begin_looking(audit, time);
    const double *cells = evaluate_at(audit, time, 0), now = cells[SINEW_TIME_CELL];
    for (claim *own = claims; own < end; own++)
        own->value = cells[own->cell], own->rate = cells[own->rate_cell], own->swing = 0;
    for (size_t k = 0; k < NUDGES; k++) {
        const double nudge = now - (now - least * multiples[k]);
        evaluate_at(audit, now, nudge);
        for (claim *own = claims; own < end; own++) {
            own->found[k] = (own->value - cells[own->cell]) / nudge;
            own->swing = fmax(own->swing, fabs(cells[own->rate_cell] - own->rate));
        }
    }
    bool any_false = false;
    for (claim *own = claims; own < end; own++) {
        any_false |= own->is_false = is_false(own, least);
        if (own->is_false && model->origins[own->rate_cell] == SINEW_WIRED) blame_claim(audit, own, time);
    }
    if (any_false) check_constants(audit, claims, audit->claims.count, now);
    sinew_set_states(audit->solver, audit->states);
}

// Often at first, and then ever more seldom. The longest gaps are prime, lest they keep step with a period.
uint32_t sinew_audit_step(sinew_audit *audit, double time) {
    if (audit->claims.count > 0) check_rates(audit, time);
    if (!audit->solver->integrator->controlled) {
        check_stability(audit, time);
        check_smaller_states(audit, time);
    }
    audit->gap += 1 + audit->gap / 2;
    const bool is_long = audit->solver->statistics->steps > LONG_RUN && audit->claims.count == 0;
    const uint32_t longest = is_long ? LONGEST_GAP_IN_LONG_RUN : LONGEST_GAP;
    if (audit->gap > longest) audit->gap = longest;
    return audit->suspect && audit->gap > 7 ? 7 : audit->gap;
}
