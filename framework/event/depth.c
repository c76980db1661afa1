// Bounces whose body is found past the boundary, without having been seen to cross it.
//
// A condition fires only as it turns true, so nothing would stop such a body from going deeper. One that is there by
// rounding is taken to be on the boundary. Any other must get clear, or the run fails.
#include "event/events.h"

// Whether the event would slow the body that crosses this guard, which becomes its boundary.
static bool is_bounce(sinew_events *events, sinew_instance instance, uint32_t guard, sinew_contact *contact) {
    *sinew_memory_of(events->model, instance, SINEW_BOUNDARY) = guard;
    return sinew_plan_contact(&events->contacts, instance, guard, contact) && contact->order == 2;
}

// ---- By rounding ----

// Of a start such as 0.3 - 0.1 - 0.2 only the small result is left, so the rounding of numbers near 1 is allowed too.
static bool touches(const sinew_events *events, sinew_instance instance, sinew_series series) {
    return series.moves && series.value >= 0 &&
           series.value <=
               sinew_noise_of(series) + fmax(sinew_negligible_gap(&events->contacts, instance, series), SINEW_ROUNDING);
}

static void give_margin(const sinew_model *model, sinew_instance instance, sinew_series series) {
    *sinew_memory_of(model, instance, SINEW_MARGIN) = 2 * series.value + sinew_noise_of(series);
    *sinew_memory_of(model, instance, SINEW_RATE_MARGIN) = 0;
}

// Gives a margin to a bounce that touches its boundary. Returns whether its condition is true only by rounding.
static bool forgive(sinew_events *events, sinew_instance instance) {
    const sinew_condition *condition = instance.condition;
    sinew_find_pushes(&events->contacts);
    for (uint32_t guard = 0; guard < condition->guards.count; guard++) {
        if (!sinew_is_inequality(condition, guard)) continue;
        const sinew_series series = sinew_guard_series(&events->contacts, instance, guard, 1);
        sinew_contact contact;
        if (!touches(events, instance, series) || !is_bounce(events, instance, guard, &contact)) continue;
        give_margin(events->model, instance, series);
        return series.value > 0 && (condition->guards.items[guard] == SINEW_ABOVE ? series.rate <= 0 : series.rate < 0);
    }
    return false;
}

void sinew_forgive_rounding(sinew_events *events) {
    size_t kept = 0;
    for (size_t k = 0; k < events->firings.count; k++) {
        const sinew_firing firing = events->firings.items[k];
        if (!firing.located && *sinew_memory_of(events->model, firing.instance, SINEW_MARGIN) == 0 &&
            forgive(events, firing.instance))
            *sinew_memory_of(events->model, firing.instance, SINEW_PHASE) = SINEW_FALSE;
        else
            events->firings.items[kept++] = firing;
    }
    events->firings.count = kept;
}

// ---- By more ----

// In the memory. A kick, or a bounce with abs() in `set`, looks like a brake until the body is on its way in.
enum { CLEAR, MAY_BOUNCE, BOUNCES };

_Noreturn static void blame_depth(sinew_events *events, sinew_instance instance, double depth) {
    sinew_blame_event(events, instance, "cannot bounce",
                      sinew_print(&events->model->scratch,
                                  "the body is already %.3g past the boundary, and would fall on through; start it "
                                  "on the free side, or have 'set' put its position back too",
                                  depth));
}

void sinew_note_depth(sinew_events *events, sinew_instance instance) {
    const sinew_condition *condition = instance.condition;
    if (condition->guards.count != 1 || !sinew_is_inequality(condition, 0) || events->model->state.stop_requested)
        return;
    sinew_find_pushes(&events->contacts);
    const sinew_series after = sinew_guard_series(&events->contacts, instance, 0, 2);
    sinew_contact contact;
    if (!(after.value > 0) || !sinew_plan_contact(&events->contacts, instance, 0, &contact)) return;
    if (touches(events, instance, after)) { // `set` has put it back, but for rounding
        give_margin(events->model, instance, after);
        *sinew_memory_of(events->model, instance, SINEW_PHASE) = SINEW_FALSE;
        return;
    }
    if (contact.order != 2) return;
    const bool returns = after.rate < 0 && after.rate * after.rate > 2 * after.curve * after.value;
    const bool bounces = sinew_reverses(&contact);
    if (bounces && after.curve >= 0 && !returns) blame_depth(events, instance, after.value);
    *sinew_memory_of(events->model, instance, SINEW_SUNK) = bounces ? BOUNCES : MAY_BOUNCE;
    SINEW_APPEND(&events->model->build, events->sunk, instance);
}

void sinew_find_sunk(sinew_events *events) {
    for (size_t k = 0; k < events->roster.watched.count; k++) {
        const sinew_instance instance = events->roster.watched.items[k].instance;
        if (*sinew_memory_of(events->model, instance, SINEW_SUNK) != CLEAR)
            SINEW_APPEND(&events->model->build, events->sunk, instance);
    }
}

static bool is_still_sunk(sinew_events *events, sinew_instance instance) {
    if (*sinew_memory_of(events->model, instance, SINEW_PHASE) != SINEW_TRUE) return false;
    sinew_find_pushes(&events->contacts);
    const sinew_series series = sinew_guard_series(&events->contacts, instance, 0, 2);
    if (!(series.rate > sinew_negligible_rate(&events->contacts, instance, series))) return true;
    sinew_contact contact;
    if (*sinew_memory_of(events->model, instance, SINEW_SUNK) == BOUNCES ||
        (is_bounce(events, instance, 0, &contact) && sinew_reverses(&contact)))
        blame_depth(events, instance, series.value);
    return false;
}

void sinew_check_sunk(sinew_events *events) {
    for (size_t k = events->sunk.count; k-- > 0;) {
        double *sunk = sinew_memory_of(events->model, events->sunk.items[k], SINEW_SUNK);
        if (*sunk != CLEAR && is_still_sunk(events, events->sunk.items[k])) continue;
        *sunk = CLEAR;
        events->sunk.items[k] = events->sunk.items[--events->sunk.count];
    }
}
