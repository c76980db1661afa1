// Searching a step for the first moment at which a condition turns true, on the solver's dense output.
//
// A condition can change only where one of its guards changes sign. A fixed step is judged by its two ends. An
// error-controlled step may be far longer than the guards' own features, so the locator cuts it into panels
// (step/conditions.h).
#include "event/events.h"

#include <sinew/elementary.h>
#include <sinew/machinery.h>

// Contacts are costly to read. Unless `all` is set, they keep their present guards.
static void read_guards(sinew_events *events, double *guards, bool all) {
    const sinew_stride *stride = &events->solver->stride;
    sinew_read_guards(events, guards);
    if (all)
        sinew_guard_contacts(&events->contacts, guards, stride->to - stride->from);
    else
        sinew_copy_contact_guards(&events->contacts, guards, events->present.values);
}

static void compute_guards(void *events, double *guards) {
    read_guards(events, guards, true);
}

static void read_at(sinew_events *events, sinew_reading *reading, double time, bool all) {
    sinew_move_within(events->solver, reading->time = time);
    read_guards(events, reading->values, all);
}

static sinew_phase phase_of(const sinew_events *events, sinew_instance instance) {
    return (sinew_phase)*sinew_memory_of(events->model, instance, SINEW_PHASE);
}

void sinew_remember(sinew_events *events, sinew_instance instance, sinew_memory_slot slot, double value) {
    double *memory = sinew_memory_of(events->model, instance, slot);
    if (events->searched && *memory != value)
        SINEW_APPEND(&events->model->build, events->formers,
                     (sinew_former_value){sinew_memory_cell(instance, slot), *memory});
    *memory = value;
}

void sinew_forget_search(sinew_events *events) {
    for (size_t k = events->searched ? events->formers.count : 0; k-- > 0;)
        events->model->state.cells[events->formers.items[k].cell] = events->formers.items[k].value;
    events->searched = events->released = false;
    events->firings.count = 0;
}

// ---- From the present reading to a later one, with no guard crossing twice ----

// A guard that is on another side in the later reading. Start with all zero.
typedef struct crossing {
    size_t next; // among the active
    sinew_comparison own;
} crossing;

enum { SCANNED_AT_ONCE = 32 };

// Passes over whole blocks in which the product of the two readings is positive, as nearly all are.
SINEW_INLINE size_t skip_unchanged(const double *now, const double *later, size_t index, size_t count) {
    for (; index + SCANNED_AT_ONCE <= count; index += SCANNED_AT_ONCE) {
        uint64_t doubts = 0;
        for (size_t k = 0; k < SCANNED_AT_ONCE; k++) {
            const uint64_t bits = sinew_bits_of(now[index + k] * later[index + k]);
            doubts |= bits | (bits - 1) | (sinew_bits_of(INFINITY) - bits);
        }
        if (doubts >> 63) break;
    }
    return index;
}

#define SKIPPER(name, isa, attributes)                                                                                 \
    attributes static size_t name##_##isa(const double *now, const double *later, size_t index, size_t count) {        \
        return name(now, later, index, count);                                                                         \
    }

SINEW_FOR_EACH_ISA(SKIPPER, skip_unchanged)
static size_t (*const skippers[SINEW_ISA_COUNT])(const double *, const double *, size_t,
                                                 size_t) = SINEW_BY_ISA(SINEW_ISA_NAME, skip_unchanged);

// Only those that are not on one side of zero in both of these can cross: the ends of a fixed step, or a panel's
// bounds.
static void list_active(sinew_events *events, const double *a, const double *b) {
    const size_t count = events->triggers->guard_count;
    events->active.count = 0;
    for (size_t index = 0; index < count; index++) {
        if (index % SCANNED_AT_ONCE == 0 && count - index >= SCANNED_AT_ONCE)
            index = skippers[events->plan->isa](a, b, index, count);
        if (index == count || a[index] * b[index] > 0 || (a[index] == 0 && b[index] == 0)) continue;
        SINEW_APPEND(&events->model->build, events->active, sinew_comparison_at(events, index));
    }
}

static bool next_difference(const sinew_events *events, const double *now, const double *later, crossing *found) {
    while (found->next < events->active.count) {
        found->own = events->active.items[found->next++];
        if (sinew_side_of(now[found->own.index]) != sinew_side_of(later[found->own.index])) return true;
    }
    return false;
}

static bool next_crossing(const sinew_events *events, const double *later, crossing *found) {
    return next_difference(events, events->present.values, later, found);
}

// A condition that only turns false need not be located.
static bool matters(const sinew_events *events, sinew_instance instance, const double *later) {
    const double *now = events->present.values;
    sinew_phase phase = phase_of(events, instance);
    if (phase == SINEW_RESTING) return true;
    size_t crossings = 0;
    for (size_t guard = 0; guard < instance.condition->guards.count; guard++) {
        size_t index = sinew_guard_index(instance, guard);
        if (isnan(later[index]) && !isnan(now[index])) return true;
        crossings += sinew_side_of(now[index]) != sinew_side_of(later[index]);
    }
    return phase == SINEW_TRUE ? crossings > 1 : sinew_may_hold(instance, now, later);
}

// How far along one guard crosses.
static double guess(const sinew_events *events, size_t index, const sinew_reading *later, const sinew_reading *third) {
    const sinew_reading *now = &events->present;
    return sinew_guess_crossing(now->values[index], later->values[index], third ? third->values[index] : NAN,
                                third ? (third->time - now->time) / (later->time - now->time) : NAN);
}

// The least guess among the crossings that matter, or -1 if there is none. `third` is a reading outside the two, or
// NULL.
static double first_guess(const sinew_events *events, const sinew_reading *later, const sinew_reading *third) {
    double first = -1;
    for (crossing found = {0}; next_crossing(events, later->values, &found);) {
        if (!matters(events, found.own.instance, later->values)) continue;
        const double part = guess(events, found.own.index, later, third);
        if (first < 0 || part < first) first = part;
    }
    return first;
}

static bool any_matters(const sinew_events *events, const double *later) {
    for (crossing found = {0}; next_crossing(events, later, &found);)
        if (matters(events, found.own.instance, later)) return true;
    return false;
}

// Its boundary is the first of its guards that has crossed.
static void locate(sinew_events *events, sinew_firing *firing, const double *later) {
    for (uint32_t guard = 0; guard < firing->instance.condition->guards.count && !firing->located; guard++) {
        size_t index = sinew_guard_index(firing->instance, guard);
        if (sinew_side_of(events->present.values[index]) == sinew_side_of(later[index])) continue;
        if (sinew_boundary_of(events->model, firing->instance) != guard)
            sinew_remember(events, firing->instance, SINEW_MARGIN, 0);
        sinew_remember(events, firing->instance, SINEW_BOUNDARY, guard);
        firing->located = true;
    }
}

// Judges the conditions whose guards have crossed. Returns whether something happens.
static bool judge_crossings(sinew_events *events, const double *later) {
    bool happens = false;
    size_t next = events->firings.count;
    for (crossing found = {0}; next_crossing(events, later, &found);)
        happens |= sinew_judge(events, found.own.instance, later);
    for (; next < events->firings.count; next++) locate(events, &events->firings.items[next], later);
    return happens;
}

// Whether its change within the narrowed bracket is too little for a jump, beside that on to a `far` reading.
static bool is_continuous(sinew_events *events, sinew_comparison own, const sinew_reading *high, const double *far) {
    const double now = events->present.values[own.index], change = fabs(high->values[own.index] - now);
    if (change <= 1e-6 * fabs(far[own.index] - now)) return true;
    sinew_move_within(events->solver, high->time);
    sinew_find_pushes(&events->contacts);
    const sinew_series series = sinew_guard_series(&events->contacts, own.instance, own.guard, 1);
    return change <= 64 * sinew_noise_of(series) + fmax(0, 4 * fabs(series.rate) * (high->time - events->present.time));
}

// An equality between numbers that move holds at the moment when they pass each other.
static void pass_through_zero(sinew_events *events, sinew_reading *high, const double *far) {
    for (crossing found = {0}; next_crossing(events, high->values, &found);)
        if (found.own.instance.condition->guards.items[found.own.guard] == SINEW_ZERO &&
            events->present.values[found.own.index] != 0 && is_continuous(events, found.own, high, far))
            high->values[found.own.index] = 0;
}

static void copy_guards(const sinew_events *events, double *to, const double *from) {
    memcpy(to, from, events->triggers->guard_count * sizeof *to);
}

// Just past a crossing, rounding can put a guard back on its old side for a moment. And one may waver.
static void steady(sinew_events *events, sinew_reading *middle, const double *later) {
    for (crossing found = {0}; next_crossing(events, middle->values, &found);) {
        const double now = events->present.values[found.own.index], end = later[found.own.index];
        double *value = &middle->values[found.own.index];
        const bool stays = sinew_side_of(now) == sinew_side_of(end);
        if (sinew_side_of(*value) == sinew_side_of(end) || !(now == 0 || stays)) continue;
        if (fabs(*value) < 1e-6 * fabs(end) || sinew_wavers(events, found.own, middle->time, *value)) *value = now;
    }
}

// Closes the present reading and `high` in on the first crossing that matters.
static void narrow(sinew_events *events, sinew_reading *high) {
    sinew_reading *low = &events->present, *middle = &events->bracket[1];
    bool ends_rest = false;
    for (crossing found = {0}; next_crossing(events, high->values, &found);)
        ends_rest |= phase_of(events, found.own.instance) == SINEW_RESTING;
    for (sinew_narrowing narrowing = {0};;) {
        const double least = sinew_resolution_at(&events->solver->stride, high->time);
        const double part =
            high->time - low->time > 2 * least ? first_guess(events, high, narrowing.round > 0 ? middle : NULL) : -1;
        if (part < 0) return;
        read_at(events, middle, sinew_next_trial(&narrowing, low->time, high->time, part, least), ends_rest);
        steady(events, middle, high->values);
        const bool passed = any_matters(events, middle->values);
        if (!passed) judge_crossings(events, middle->values);
        sinew_swap_readings(passed ? high : low, middle);
    }
}

static bool is_undecided(sinew_events *events) {
    if (!sinew_any_nan(events, events->present.values)) return false;
    read_at(events, &events->bracket[1], events->present.time, false);
    return sinew_find_undecided(events).condition != NULL;
}

static const double *without_wavers(sinew_events *events, double time, const double *later) {
    for (crossing found = {0}; next_crossing(events, later, &found);) {
        const size_t index = found.own.index;
        if (!sinew_wavers(events, found.own, time, later[index])) continue;
        if (later != events->end.values) copy_guards(events, events->end.values, later);
        later = events->end.values, events->end.values[index] = events->present.values[index];
    }
    return later;
}

// Moves the present reading on to `time`, or to the first moment before it at which something happens.
static bool advance(sinew_conditions *conditions, double time, const double *guards) {
    sinew_events *events = (sinew_events *)conditions;
    sinew_reading *high = &events->bracket[0];
    if (!guards) read_at(events, &events->end, time, true), guards = events->end.values;
    guards = without_wavers(events, time, guards);
    while (events->present.time < time && any_matters(events, guards)) {
        high->time = time;
        copy_guards(events, high->values, guards);
        narrow(events, high);
        pass_through_zero(events, high, guards);
        const bool happens = judge_crossings(events, high->values);
        sinew_swap_readings(&events->present, high);
        if (happens || is_undecided(events)) return events->happens = true;
    }
    judge_crossings(events, guards);
    events->present.time = time;
    copy_guards(events, events->present.values, guards);
    return false;
}

// ---- Panels ----

// A graze within a hundredth of the tolerances is not looked for.
static bool is_noise(sinew_events *events, const sinew_panel *panel, sinew_instance instance, uint32_t guard) {
    const size_t index = sinew_guard_index(instance, guard);
    const double spread = panel->high[index] - panel->low[index];
    if (!events->banded) sinew_find_bands(&events->shaker, 0.01, events->bands);
    events->banded = true;
    if (spread <= events->bands[index]) return true;
    sinew_find_pushes(&events->contacts);
    if (spread < 1e-3 && spread <= 64 * sinew_noise_of(sinew_guard_series(&events->contacts, instance, guard, 1)))
        return true;
    return spread <= sinew_rounding_near_start(events, index, panel->at[SINEW_PANEL_POINTS - 1].time);
}

static bool is_instance_resolved(sinew_events *events, const sinew_panel *panel, sinew_instance instance) {
    const bool has_fired = *sinew_memory_of(events->model, instance, SINEW_MARGIN) > 0;
    bool resolved = true;
    for (uint32_t guard = 0; guard < instance.condition->guards.count; guard++) {
        const size_t index = sinew_guard_index(instance, guard);
        if (isnan(panel->low[index])) panel->low[index] = -1, panel->high[index] = 1;
        resolved &= panel->low[index] > 0 || panel->high[index] < 0 || isnan(panel->steadiness[index]) ||
                    sinew_shows_zeros(panel, index, has_fired && guard == sinew_boundary_of(events->model, instance)) ||
                    is_noise(events, panel, instance, guard);
    }
    return resolved || !sinew_may_hold(instance, panel->low, panel->high);
}

// Only a guard whose bounds lie on different sides needs a look.
static bool are_resolved(sinew_conditions *conditions, const sinew_panel *panel, bool must) {
    sinew_events *events = (sinew_events *)conditions;
    list_active(events, panel->low, panel->high);
    for (crossing found = {0}; next_difference(events, panel->low, panel->high, &found);) {
        if (is_instance_resolved(events, panel, found.own.instance)) continue;
        if (must)
            sinew_blame_event(
                events, found.own.instance, "cannot be followed",
                "its condition swings too often within one step; keep the steps short with both run.dt and "
                "'integrator: auto'");
        return false;
    }
    return true;
}

// ---- A step ----

static void begin_search(sinew_events *events) {
    events->searched = true;
    events->happens = events->banded = events->end_known = events->wavers_known = false;
    events->formers.count = 0;
    events->present.time = events->solver->stride.from;
    sinew_find_margins(events);
}

// The locator keeps the guards of the step's start for a second attempt.
static void begin(sinew_conditions *conditions, double *guards) {
    sinew_events *events = (sinew_events *)conditions;
    if (events->searched)
        sinew_forget_search(events), copy_guards(events, events->present.values, guards);
    else
        copy_guards(events, guards, events->present.values);
    begin_search(events);
    sinew_review_dead_bands(events);
}

static void read_for_locator(sinew_conditions *conditions, double *guards) {
    compute_guards(conditions, guards);
}

void sinew_prepare_search(sinew_events *events) {
    sinew_arena *build = &events->model->build;
    const size_t count = events->triggers->guard_count;
    events->conditions = (sinew_conditions){count, begin, read_for_locator, are_resolved, advance};
    events->present = sinew_new_reading(count, build), events->end = sinew_new_reading(count, build);
    for (size_t k = 0; k < 2; k++) events->bracket[k] = sinew_new_reading(count, build);
    events->shaker =
        (sinew_shaker){.solver = events->solver, .compute = compute_guards, .context = events, .count = count};
    events->bands = SINEW_NEW(build, double, count), events->wavers = SINEW_NEW(build, double, count);
    events->last_guards = SINEW_NEW(build, double, count);
}

bool sinew_search_step(sinew_events *events, double *time) {
    if (!events->solver->integrator->controlled) {
        begin_search(events);
        read_at(events, &events->end, *time, true);
        list_active(events, events->present.values, events->end.values);
        advance(&events->conditions, *time, events->end.values);
    }
    if (!events->happens) sinew_leave_margins(events, events->present.values);
    *time = events->present.time;
    return events->happens;
}

static void widen_margin(const sinew_events *events, sinew_instance instance, const double *guards) {
    size_t guard = sinew_boundary_of(events->model, instance);
    double *margin = sinew_memory_of(events->model, instance, SINEW_MARGIN);
    *margin = fmax(*margin, 2 * fabs(guards[sinew_guard_index(instance, guard)]));
}

void sinew_allow_for_correction(sinew_events *events) {
    double *guards = events->bracket[0].values;
    sinew_find_margins(events);
    sinew_read_guards(events, guards);
    list_active(events, events->present.values, guards);
    for (size_t k = 0; k < events->firings.count; k++) widen_margin(events, events->firings.items[k].instance, guards);
    for (crossing found = {0}; next_crossing(events, guards, &found);) {
        if (phase_of(events, found.own.instance) != SINEW_FALSE || !(guards[found.own.index] >= 0) ||
            !sinew_is_inequality(found.own.instance.condition, found.own.guard))
            continue;
        *sinew_memory_of(events->model, found.own.instance, SINEW_BOUNDARY) = found.own.guard;
        widen_margin(events, found.own.instance, guards);
    }
}
