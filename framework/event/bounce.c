// What becomes of a condition that fires at its boundary: it gets a margin, comes to rest, or is found to be wrong.
#include "event/events.h"

#include <float.h>

// How far past zero a guard may be at the instant that is taken for its crossing. One whose rate is unknown may have
// been solved for, and so has more noise than rounding gives.
static double overshoot_of(const sinew_events *events, sinew_series series) {
    const sinew_model *model = events->model;
    if (isnan(series.rate)) return 1024 * sinew_noise_of(series);
    double rounding = 4 * SINEW_ROUNDING * (fabs(model->state.cells[SINEW_TIME_CELL]) + fabs(model->run.start));
    return sinew_noise_of(series) + fabs(series.rate) * rounding;
}

// A condition that fires between steps is on a boundary only if it is within its margin, or exactly at zero. One that
// fires as it leaves its margin is just beyond that.
static void note_approach(sinew_events *events, sinew_firing *firing) {
    const sinew_model *model = events->model;
    sinew_instance instance = firing->instance;
    double *margin = sinew_memory_of(model, instance, SINEW_MARGIN);
    bool known = firing->located || *margin > 0;
    for (uint32_t guard = 0; guard < instance.condition->guards.count && !firing->on_boundary; guard++) {
        if (known ? guard != sinew_boundary_of(model, instance) : !sinew_is_inequality(instance.condition, guard))
            continue;
        sinew_series series = sinew_guard_series(&events->contacts, instance, guard, 1);
        double reach = known ? 2 * *margin + overshoot_of(events, series) +
                                   sinew_negligible_gap(&events->contacts, instance, series)
                             : 0;
        if (!series.moves || !(fabs(series.value) <= reach)) continue;
        *sinew_memory_of(model, instance, SINEW_BOUNDARY) = guard;
        const bool crept = series.rate > 0 && series.rate <= 2 * *sinew_memory_of(model, instance, SINEW_RATE_MARGIN);
        *firing = (sinew_firing){instance, firing->located, true, series, .crept = crept};
        double *impact = sinew_impact_of(&events->contacts, instance);
        if (events->solver->integrator->controlled) *impact = fmax(*impact, fabs(series.rate));
    }
    *margin = *sinew_memory_of(model, instance, SINEW_RATE_MARGIN) = *sinew_memory_of(model, instance, SINEW_SUNK) = 0;
}

void sinew_note_approaches(sinew_events *events) {
    if (events->firings.count > 0) sinew_find_pushes(&events->contacts);
    for (size_t k = 0; k < events->firings.count; k++) note_approach(events, &events->firings.items[k]);
}

// Under error control: a share of the highest that the fastest impact could throw it, unless the run gives an `atol`.
static double negligible_height(const sinew_events *events, sinew_instance instance, sinew_series after) {
    const sinew_solver *solver = events->solver;
    const double impact = *sinew_impact_of(&events->contacts, instance);
    const double still = sinew_negligible_rate(&events->contacts, instance, after);
    if (solver->atol > 0) return solver->atol;
    return (SINEW_NEGLIGIBLE_SHARE * solver->rtol * impact * impact + still * still) / fabs(2 * after.curve) +
           sinew_negligible_gap(&events->contacts, instance, after);
}

// Whether the next bounce is too small for the solver to follow.
static bool is_last_bounce(const sinew_events *events, sinew_instance instance, sinew_series before,
                           sinew_series after) {
    const sinew_solver *solver = events->solver;
    double height = after.rate * after.rate / (2 * after.curve), flight = 2 * fabs(after.rate) / after.curve;
    double loss = before.rate * before.rate - after.rate * after.rate;
    if (height <= 64 * overshoot_of(events, before)) return true;
    if (loss <= 1e-9 * before.rate * before.rate) return false;
    if (solver->integrator->controlled) return height <= negligible_height(events, instance, after);
    // Euler's method adds energy in every flight, and in the end as much as a bounce takes.
    if (solver->integrator == &sinew_euler && flight < 50 * solver->longest_step)
        return loss <= 4 * after.curve * solver->longest_step * (fabs(after.rate) + after.curve * solver->longest_step);
    return flight <= 1e-3 * solver->longest_step;
}

double sinew_gentle_speed(sinew_events *events) {
    double speed = 0;
    for (size_t k = 0; k < events->firings.count; k++) {
        const sinew_firing *firing = &events->firings.items[k];
        if (!firing->on_boundary || !(firing->approach.rate > speed)) continue;
        sinew_find_pushes(&events->contacts);
        const uint32_t guard = sinew_boundary_of(events->model, firing->instance);
        sinew_series rebound = sinew_guard_series(&events->contacts, firing->instance, guard, 2);
        rebound.rate = firing->approach.rate / 2;
        if (rebound.curve > 0 && is_last_bounce(events, firing->instance, firing->approach, rebound))
            speed = firing->approach.rate;
    }
    return speed;
}

static bool is_turned_back(const sinew_events *events, const sinew_contact *contact, sinew_series before,
                           sinew_series after) {
    return before.rate > 0 && after.rate <= 1e-9 * before.rate + 1e-14 * sinew_speed_scale(&events->contacts, contact);
}

static bool comes_to_rest(const sinew_events *events, const sinew_contact *contact, sinew_series before,
                          sinew_series after) {
    if (contact->order == 1) return after.rate > 0;
    if (before.rate > 0)
        return after.curve > 0 && is_turned_back(events, contact, before, after) &&
               is_last_bounce(events, contact->instance, before, after);
    // It crossed with no speed to reverse: it began there, or the bounce was lost in the solver's error.
    return sinew_stops(contact);
}

// An equality has no side to stay on, so its bounces cannot be followed to their end.
static void check_equality(sinew_events *events, sinew_instance instance, sinew_series before, sinew_series after) {
    const sinew_solver *solver = events->solver;
    if (!(before.rate * after.rate <= 0 && before.rate * after.curve > 0)) return;
    if (solver->integrator->controlled
            ? after.rate * after.rate <= 2e3 * negligible_height(events, instance, after) * fabs(after.curve)
            : fabs(after.rate) <= solver->longest_step * fabs(after.curve))
        sinew_blame_firing(events, instance, "for a bounce to come to rest, write its condition with < or >, not ==");
}

// Whether the event writes a state that has no part in this contact.
static bool has_idle_state(const sinew_contact *contact) {
    for (size_t k = 0; k < contact->count; k++)
        if (contact->pushed[k].gradient == 0 && contact->pushed[k].direction == 0) return true;
    return false;
}

_Noreturn static void blame_crowd(sinew_events *events, sinew_instance instance) {
    sinew_blame_firing(events, instance,
                       sinew_print(&events->model->scratch,
                                   "to come to rest, an event may set up to %d states and have up to %d alternatives, "
                                   "with any min() or max() compared directly; give each body an event of its own, as "
                                   "in {count: 20, when: \"ball[i].s < 0\", set: {\"ball[i].v\": \"-0.7*ball[i].v\"}}",
                                   SINEW_MOST_PUSHED, SINEW_MOST_ALTERNATIVES));
}

// A bounce that fires as the states leave its boundary throws them through it, and its condition then stays true.
static void check_leaving(sinew_events *events, const sinew_contact *contact, sinew_series before, sinew_series after) {
    if (contact->order != 2 ||
        !(before.rate < 0 && after.rate > sinew_negligible_rate(&events->contacts, contact->instance, after)) ||
        !(after.curve >= 0) || !sinew_reverses(contact))
        return;
    sinew_blame_event(events, contact->instance, "bounces the wrong way",
                      "its condition is true on the boundary although the motion leads away, so the body would pass "
                      "through; write < or > in place of <= or >=, or add the direction, as in 'and ball.v < 0'");
}

// Returns whether it comes to rest.
static bool note_departure(sinew_events *events, sinew_firing *firing, sinew_contact *contact) {
    const sinew_model *model = events->model;
    sinew_instance instance = firing->instance;
    uint32_t guard = sinew_boundary_of(model, instance);
    events->contacts.flow.chose = false;
    sinew_series before = firing->approach, after = sinew_guard_series(&events->contacts, instance, guard, 2);
    const bool chose = events->contacts.flow.chose;
    double margin = 2 * fabs(before.value) + overshoot_of(events, before);
    if (!(fabs(after.value) <= margin) || instance.condition->guards.items[guard] == SINEW_NOT_ZERO) return false;
    if (instance.condition->guards.items[guard] == SINEW_ZERO) check_equality(events, instance, before, after);
    bool holds = sinew_is_inequality(instance.condition, guard) &&
                 sinew_plan_contact(&events->contacts, instance, guard, contact);
    const double still = sinew_negligible_rate(&events->contacts, instance, after);
    bool rests = holds && (firing->located || before.rate >= -still) && comes_to_rest(events, contact, before, after);
    if (holds && !firing->located) check_leaving(events, contact, before, after);
    if (rests && (instance.condition->crowded || (chose && has_idle_state(contact)))) blame_crowd(events, instance);
    if (contact->overflows && before.rate > 0 && after.rate <= 0 && after.curve > 0 &&
        is_last_bounce(events, instance, before, after))
        blame_crowd(events, instance);
    bool put_back = after.value <= 0 && after.value != before.value && !(after.rate <= 0);
    // With no rate to go by, a margin would hide a return that the event itself has caused.
    const bool passes = isnan(before.rate) ? contact->count == 0 : before.rate > 0;
    if (rests || (passes && !put_back) || instance.condition->guards.items[guard] == SINEW_ZERO)
        *sinew_memory_of(model, instance, SINEW_MARGIN) =
            margin + (rests ? sinew_negligible_gap(&events->contacts, instance, before) : 0);
    if (rests) {
        *sinew_memory_of(model, instance, SINEW_PHASE) = SINEW_RESTING;
    } else if (holds && is_turned_back(events, contact, before, after)) {
        *sinew_memory_of(model, instance, SINEW_PHASE) = SINEW_FALSE;
        // What creeps back with no load to rest under is the solver's error. It fires next when it leaves the margin.
        *sinew_memory_of(model, instance, SINEW_RATE_MARGIN) =
            firing->crept && after.curve <= 0 ? DBL_MAX : fmax(still, 2 * after.rate);
    }
    firing->dying = holds && fabs(after.rate) < (1 - 1e-9) * before.rate;
    return rests;
}

void sinew_note_departures(sinew_events *events) {
    sinew_arena *scratch = &events->model->scratch, mark = *scratch;
    SINEW_LIST_OF(sinew_contact) resting = {0};
    for (size_t k = 0; k < events->firings.count; k++) {
        if (!events->firings.items[k].on_boundary) {
            sinew_note_depth(events, events->firings.items[k].instance);
            continue;
        }
        sinew_contact contact = {0};
        sinew_find_pushes(&events->contacts);
        if (note_departure(events, &events->firings.items[k], &contact)) SINEW_APPEND(scratch, resting, contact);
    }
    for (size_t k = 0; k < resting.count; k++) sinew_add_contact(&events->contacts, &resting.items[k]);
    if (resting.count > 0) sinew_stop_contacts(&events->contacts);
    events->changed |= resting.count > 0;
    sinew_rewind(scratch, mark);
}
