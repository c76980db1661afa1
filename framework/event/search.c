// Searching a step for the first moment at which a condition turns true, on the solver's dense output.
//
// A condition can change only where one of its guards changes sign. A fixed step is judged by its two ends. An
// error-controlled step may be far longer than the guards' own features, so it is cut into panels (step/panel.h).
#include "event/events.h"

#include <sinew/elementary.h>
#include <sinew/machinery.h>

enum { FEWEST_PANELS = 128 };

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

void sinew_prepare_search(sinew_events *events) {
    sinew_arena *build = &events->model->build;
    const size_t count = events->triggers->guard_count;
    events->present = sinew_new_reading(count, build);
    for (size_t k = 0; k < 2; k++) events->bracket[k] = sinew_new_reading(count, build);
    events->panel = sinew_make_panel(count, events->plan->isa, build);
    events->panel_width = events->widest_panel = INFINITY;
    events->shaker =
        (sinew_shaker){.solver = events->solver, .compute = compute_guards, .context = events, .count = count};
    events->bands = SINEW_NEW(build, double, count);
}

static void read_at(sinew_events *events, sinew_reading *reading, double time, bool all) {
    sinew_move_within(events->solver, reading->time = time);
    read_guards(events, reading->values, all);
}

static sinew_phase phase_of(const sinew_events *events, sinew_instance instance) {
    return (sinew_phase)*sinew_memory_of(events->model, instance, SINEW_PHASE);
}

// ---- From the present reading to a later one, with no guard crossing twice ----

// A guard that is on another side in the later reading. Start with all zero.
typedef struct crossing {
    size_t next, index;
    uint32_t guard;
    sinew_instance instance;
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

static bool next_difference(const sinew_events *events, const double *now, const double *later, crossing *found) {
    const size_t count = events->triggers->guard_count;
    for (size_t index = found->next; index < count; index++) {
        if (index % SCANNED_AT_ONCE == 0 && count - index >= SCANNED_AT_ONCE)
            index = skippers[events->plan->isa](now, later, index, count);
        if (index == count) break;
        if (now[index] * later[index] > 0 || sinew_side_of(now[index]) == sinew_side_of(later[index])) continue;
        const sinew_condition *condition = &events->triggers->conditions.items[events->roster.conditions[index]];
        const uint32_t offset = (uint32_t)(index - condition->first), elements = (uint32_t)condition->count;
        *found = (crossing){index + 1, index, offset / elements, {condition, offset % elements}};
        return true;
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
        if (!matters(events, found.instance, later->values)) continue;
        const double part = guess(events, found.index, later, third);
        if (first < 0 || part < first) first = part;
    }
    return first;
}

static bool any_matters(const sinew_events *events, const double *later) {
    for (crossing found = {0}; next_crossing(events, later, &found);)
        if (matters(events, found.instance, later)) return true;
    return false;
}

// Its boundary is the first of its guards that has crossed.
static void locate(sinew_events *events, sinew_firing *firing, const double *later) {
    for (uint32_t guard = 0; guard < firing->instance.condition->guards.count && !firing->located; guard++) {
        size_t index = sinew_guard_index(firing->instance, guard);
        if (sinew_side_of(events->present.values[index]) == sinew_side_of(later[index])) continue;
        double *boundary = sinew_memory_of(events->model, firing->instance, SINEW_BOUNDARY);
        if (*boundary != guard) *sinew_memory_of(events->model, firing->instance, SINEW_MARGIN) = 0;
        *boundary = guard;
        firing->located = true;
    }
}

// Judges the conditions whose guards have crossed. Returns whether something happens.
static bool judge_crossings(sinew_events *events, const double *later) {
    bool happens = false;
    size_t next = events->firings.count;
    for (crossing found = {0}; next_crossing(events, later, &found);)
        happens |= sinew_judge(events, found.instance, later);
    for (; next < events->firings.count; next++) locate(events, &events->firings.items[next], later);
    return happens;
}

// An equality between numbers that move holds at the moment when they pass each other.
static void pass_through_zero(const sinew_events *events, double *later) {
    const double *now = events->present.values;
    for (crossing found = {0}; next_crossing(events, later, &found);)
        if (found.instance.condition->guards.items[found.guard] == SINEW_ZERO && now[found.index] != 0 &&
            fabs(later[found.index] - now[found.index]) < 1e-6)
            later[found.index] = 0;
}

static void copy_reading(const sinew_events *events, sinew_reading *to, const sinew_reading *from) {
    to->time = from->time;
    memcpy(to->values, from->values, events->triggers->guard_count * sizeof(double));
}

// Just past a crossing, rounding can put a guard back on its old side for a moment.
static void steady(const sinew_events *events, double *middle, const double *later) {
    const double *now = events->present.values;
    for (crossing found = {0}; next_crossing(events, middle, &found);)
        if (sinew_side_of(middle[found.index]) != sinew_side_of(later[found.index]) &&
            (now[found.index] == 0 || sinew_side_of(now[found.index]) == sinew_side_of(later[found.index])) &&
            fabs(middle[found.index]) < 1e-6 * fabs(later[found.index]))
            middle[found.index] = now[found.index];
}

// Closes the present reading and `high` in on the first crossing that matters.
static void narrow(sinew_events *events, sinew_reading *high) {
    sinew_reading *low = &events->present, *middle = &events->bracket[1];
    bool ends_rest = false;
    for (crossing found = {0}; next_crossing(events, high->values, &found);)
        ends_rest |= phase_of(events, found.instance) == SINEW_RESTING;
    for (sinew_narrowing narrowing = {0};;) {
        const double least = sinew_resolution_at(&events->solver->stride, high->time);
        const double part =
            high->time - low->time > 2 * least ? first_guess(events, high, narrowing.round > 0 ? middle : NULL) : -1;
        if (part < 0) return;
        read_at(events, middle, sinew_next_trial(&narrowing, low->time, high->time, part, least), ends_rest);
        steady(events, middle->values, high->values);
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

// Moves the present reading on to `end`, or to the first moment before it at which something happens.
static bool advance_to(sinew_events *events, sinew_reading *end) {
    sinew_reading *high = &events->bracket[0];
    while (events->present.time < end->time && any_matters(events, end->values)) {
        copy_reading(events, high, end);
        narrow(events, high);
        pass_through_zero(events, high->values);
        bool happens = judge_crossings(events, high->values);
        sinew_swap_readings(&events->present, high);
        if (happens || is_undecided(events)) return true;
    }
    judge_crossings(events, end->values);
    sinew_swap_readings(&events->present, end);
    return false;
}

// ---- Panels ----

// A graze within a hundredth of the tolerances is not looked for.
static bool is_noise(sinew_events *events, sinew_instance instance, uint32_t guard, double spread) {
    if (!events->banded) sinew_find_bands(&events->shaker, 0.01, events->bands);
    events->banded = true;
    if (spread <= events->bands[sinew_guard_index(instance, guard)]) return true;
    sinew_find_pushes(&events->contacts);
    return spread < 1e-3 && spread <= 64 * sinew_noise_of(sinew_guard_series(&events->contacts, instance, guard, 1));
}

static bool is_instance_resolved(sinew_events *events, sinew_instance instance) {
    const sinew_panel *panel = &events->panel;
    bool resolved = true;
    for (uint32_t guard = 0; guard < instance.condition->guards.count; guard++) {
        const size_t index = sinew_guard_index(instance, guard);
        if (isnan(panel->low[index])) panel->low[index] = -1, panel->high[index] = 1;
        resolved &= panel->low[index] > 0 || panel->high[index] < 0 || isnan(panel->steadiness[index]) ||
                    sinew_shows_zeros(panel, index) ||
                    is_noise(events, instance, guard, panel->high[index] - panel->low[index]);
    }
    return resolved || !sinew_may_hold(instance, panel->low, panel->high);
}

// Only a guard whose bounds lie on different sides needs a look.
// To go on unresolved could miss a firing, so at the last of the panels that fails the run.
static bool is_panel_resolved(sinew_events *events, size_t panels) {
    for (crossing found = {0}; next_difference(events, events->panel.low, events->panel.high, &found);) {
        if (is_instance_resolved(events, found.instance)) continue;
        if (panels > SINEW_MOST_PANELS)
            sinew_blame_event(
                events, found.instance, "cannot be followed",
                "its condition swings too often within one step; keep the steps short with both run.dt and "
                "'integrator: auto'");
        return false;
    }
    return true;
}

static void read_all(void *events, sinew_reading *reading, double time) {
    read_at(events, reading, time, true);
}

static bool search_panels(sinew_events *events, double end) {
    const sinew_stride *stride = &events->solver->stride;
    double width = fmax(events->panel_width, 1e-6 * (stride->to - stride->from));
    // A narrow bump can leave no trace at the points, so a step over much of the run gets more of them.
    const sinew_run_settings *run = &events->model->run;
    const double widest = fmin((run->end - run->start) / FEWEST_PANELS, events->widest_panel);
    for (size_t panels = 0; events->present.time < end; panels++) {
        width = fmin(width, widest);
        const double from = events->present.time, to = from + 1.01 * width < end ? from + width : end;
        copy_reading(events, &events->panel.at[0], &events->present);
        sinew_read_panel(&events->panel, to, read_all, events);
        if (!sinew_is_finest(stride, from, to) && !is_panel_resolved(events, panels)) {
            width = (to - from) / 2;
            continue;
        }
        events->panel_width = width = 2 * (to - from);
        for (int k = 1; k < SINEW_PANEL_POINTS; k++)
            if (advance_to(events, &events->panel.at[k])) return true;
    }
    events->panel_width = INFINITY;
    return false;
}

bool sinew_search_step(sinew_events *events, double *time) {
    const sinew_solver *solver = events->solver;
    bool happens = false;
    events->present.time = solver->stride.from;
    events->banded = false;
    sinew_find_margins(events);
    if (solver->integrator->controlled) {
        happens = search_panels(events, *time);
    } else {
        read_at(events, &events->panel.at[1], *time, true);
        happens = advance_to(events, &events->panel.at[1]);
    }
    if (!happens) sinew_leave_margins(events, events->present.values);
    *time = events->present.time;
    return happens;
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
    for (size_t k = 0; k < events->firings.count; k++) widen_margin(events, events->firings.items[k].instance, guards);
    for (crossing found = {0}; next_crossing(events, guards, &found);) {
        if (phase_of(events, found.instance) != SINEW_FALSE || !(guards[found.index] >= 0) ||
            !sinew_is_inequality(found.instance.condition, found.guard))
            continue;
        *sinew_memory_of(events->model, found.instance, SINEW_BOUNDARY) = found.guard;
        widen_margin(events, found.instance, guards);
    }
}
