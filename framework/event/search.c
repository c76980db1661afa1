// Searching a step for the first moment at which a condition turns true, on the solver's dense output.
//
// A condition can change only where one of its guards changes sign. A fixed step is judged by its two ends. An
// error-controlled step may be far longer than the guards' own features, so it is cut into panels, in each of which a
// polynomial shows every guard that matters to be monotonic or clear of zero.
#include "event/events.h"
#include "plan/constrain.h"

#include <float.h>
#include <sinew/elementary.h>
#include <sinew/machinery.h>

enum { DEGREE = SINEW_PANEL_POINTS - 1, FEWEST_PANELS = 128, MOST_PANELS = 1 << 20 };

// Contacts are costly to read. Unless `all` is set, they keep their present guards.
static void read_at(sinew_events *events, sinew_reading *reading, double time, bool all) {
    sinew_solver *solver = events->solver;
    solver->integrator->interpolate(solver, time);
    sinew_normalise_quaternions(solver->plan);
    sinew_set_plan_time(events->plan, time, solver->stride.held_time);
    events->plan->evaluated = false;
    reading->time = time;
    sinew_read_guards(events, reading->guards);
    if (all)
        sinew_guard_contacts(&events->contacts, reading->guards, solver->stride.to - solver->stride.from);
    else
        sinew_copy_contact_guards(&events->contacts, reading->guards, events->present.guards);
}

static void swap(sinew_reading *a, sinew_reading *b) {
    sinew_reading kept = *a;
    *a = *b;
    *b = kept;
}

static double resolution_at(const sinew_events *events, double time) {
    const sinew_stride *stride = &events->solver->stride;
    return DBL_EPSILON * (fabs(time) + 1e-3 * (stride->to - stride->from));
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

static bool next_crossing(const sinew_events *events, const double *later, crossing *found) {
    const double *now = events->present.guards;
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

// A condition that only turns false need not be located.
static bool matters(const sinew_events *events, sinew_instance instance, const double *later) {
    const double *now = events->present.guards;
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

// Where the parabola through three values rises through zero between the first two, which are at 0 and 1; or NaN.
static double root_of_parabola(double near, double far, double third, double third_place) {
    const double bend = ((third - near) / third_place - (far - near)) / (third_place - 1), slope = far - near - bend;
    const double root = sqrt(slope * slope - 4 * bend * near);
    const double part = slope > 0 ? -2 * near / (slope + root) : (root - slope) / (2 * bend);
    return part >= 0 && part <= 1 ? part : NAN;
}

// How far along one guard crosses. In a margin, DBL_MIN gives only its side.
static double guess(const sinew_events *events, size_t index, const sinew_reading *later, const sinew_reading *third) {
    const sinew_reading *now = &events->present;
    const double near = fabs(now->guards[index]), far = fabs(later->guards[index]);
    if (far == DBL_MIN || !isfinite(near + far)) return 0.5;
    const double scale = copysign(near + far, later->guards[index] - now->guards[index]);
    const double part =
        third ? root_of_parabola(now->guards[index] / scale, later->guards[index] / scale, third->guards[index] / scale,
                                 (third->time - now->time) / (later->time - now->time))
              : NAN;
    if (near == DBL_MIN) return part > 1e-9 ? part : 0.5;
    return isnan(part) ? near / (near + far) : part;
}

// The least guess among the crossings that matter, or -1 if there is none. `third` is a reading outside the two, or
// NULL.
static double first_guess(const sinew_events *events, const sinew_reading *later, const sinew_reading *third) {
    double first = -1;
    for (crossing found = {0}; next_crossing(events, later->guards, &found);) {
        if (!matters(events, found.instance, later->guards)) continue;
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
        if (sinew_side_of(events->present.guards[index]) == sinew_side_of(later[index])) continue;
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
    const double *now = events->present.guards;
    for (crossing found = {0}; next_crossing(events, later, &found);)
        if (found.instance.condition->guards.items[found.guard] == SINEW_ZERO && now[found.index] != 0 &&
            fabs(later[found.index] - now[found.index]) < 1e-6)
            later[found.index] = 0;
}

static void copy_reading(const sinew_events *events, sinew_reading *to, const sinew_reading *from) {
    to->time = from->time;
    memcpy(to->guards, from->guards, events->triggers->guard_count * sizeof(double));
}

// Just past a crossing, rounding can put a guard back on its old side for a moment.
static void steady(const sinew_events *events, double *middle, const double *later) {
    const double *now = events->present.guards;
    for (crossing found = {0}; next_crossing(events, middle, &found);)
        if (sinew_side_of(middle[found.index]) != sinew_side_of(later[found.index]) &&
            (now[found.index] == 0 || sinew_side_of(now[found.index]) == sinew_side_of(later[found.index])) &&
            fabs(middle[found.index]) < 1e-6 * fabs(later[found.index]))
            middle[found.index] = now[found.index];
}

// Closes the present reading and `high` in on the first crossing that matters, by Muller's method, which is exact for a
// ball in flight. Bisection takes over where the moves or the gap are slow to shrink, as at a jump.
static void narrow(sinew_events *events, sinew_reading *high) {
    enum { PATIENCE = 6 };
    sinew_reading *low = &events->present, *middle = &events->bracket[1];
    double moves[2] = {INFINITY, INFINITY}, former_width = INFINITY;
    bool ends_rest = false;
    for (crossing found = {0}; next_crossing(events, high->guards, &found);)
        ends_rest |= phase_of(events, found.instance) == SINEW_RESTING;
    for (int round = 0;; round++) {
        double width = high->time - low->time, least = resolution_at(events, high->time);
        double part = width > 2 * least ? first_guess(events, high, round > 0 ? middle : NULL) : -1;
        if (part < 0) return;
        if (fmin(part, 1 - part) * width > moves[round % 2] / 2 && round > 3) part = 0.5;
        if (round % PATIENCE == 0 && width > former_width / 2) part = 0.5;
        if (round % PATIENCE == 0) former_width = width;
        moves[round % 2] = fmin(part, 1 - part) * width;
        read_at(events, middle, low->time + fmax(least, fmin(part * width, width - least)), ends_rest);
        steady(events, middle->guards, high->guards);
        const bool passed = any_matters(events, middle->guards);
        if (!passed) judge_crossings(events, middle->guards);
        swap(passed ? high : low, middle);
    }
}

static bool is_undecided(sinew_events *events) {
    if (!sinew_any_nan(events, events->present.guards)) return false;
    read_at(events, &events->bracket[1], events->present.time, false);
    return sinew_find_undecided(events).condition != NULL;
}

// Moves the present reading on to `end`, or to the first moment before it at which something happens.
static bool advance_to(sinew_events *events, sinew_reading *end) {
    sinew_reading *high = &events->bracket[0];
    while (events->present.time < end->time && any_matters(events, end->guards)) {
        copy_reading(events, high, end);
        narrow(events, high);
        pass_through_zero(events, high->guards);
        bool happens = judge_crossings(events, high->guards);
        swap(&events->present, high);
        if (happens || is_undecided(events)) return true;
    }
    judge_crossings(events, end->guards);
    swap(&events->present, end);
    return false;
}

// ---- Panels ----

// cos(k pi / DEGREE), over a whole period.
#define ROOT 0.86602540378443864676
static const double cosines[2 * DEGREE] = {1, ROOT, 0.5, 0, -0.5, -ROOT, -1, -ROOT, -0.5, 0, 0.5, ROOT};

// Bounds a guard over the panel by its Chebyshev series. The last terms stand for all that the points have missed, with
// a wide margin. Returns whether the guard can cross zero only where the points show it.
static bool is_resolved(const sinew_events *events, size_t index, double *lowest, double *highest) {
    double values[SINEW_PANEL_POINTS] = {events->present.guards[index]}, terms[SINEW_PANEL_POINTS];
    bool flat = true, finite = isfinite(values[0]);
    for (int k = 1; k <= DEGREE; k++) {
        values[k] = events->panel[k].guards[index];
        flat &= values[k] == values[0];
        finite &= isfinite(values[k]);
    }
    *lowest = *highest = values[0];
    if (flat) return true;
    *lowest = -1, *highest = 1;
    if (!finite) return true;
#pragma GCC unroll 7
    for (int degree = 0; degree <= DEGREE; degree++) {
        double sum = (values[0] + cosines[degree * DEGREE % (2 * DEGREE)] * values[DEGREE]) / 2;
#pragma GCC unroll 7
        for (int k = 1; k < DEGREE; k++) sum += cosines[degree * k % (2 * DEGREE)] * values[k];
        terms[degree] = sum * (degree % DEGREE == 0 ? 1.0 : 2.0) / DEGREE;
    }
    double tail = fabs(terms[4]) + fabs(terms[5]) + fabs(terms[6]);
    double reach = fabs(terms[1]) + fabs(terms[2]) + fabs(terms[3]) + 30 * tail;
    *lowest = terms[0] - reach, *highest = terms[0] + reach;
    return fabs(terms[0]) > reach || fabs(terms[1]) > 4 * fabs(terms[2]) + 9 * fabs(terms[3]) + 300 * tail ||
           reach <= events->solver->atol;
}

static bool is_noise(sinew_events *events, sinew_instance instance, uint32_t guard, double spread) {
    return spread < 1e-3 && spread <= 64 * sinew_noise_of(sinew_guard_jet(&events->contacts, instance, guard, 1));
}

static bool is_instance_resolved(sinew_events *events, sinew_instance instance) {
    double *lowest = events->bracket[0].guards, *highest = events->bracket[1].guards;
    bool resolved = true;
    for (uint32_t guard = 0; guard < instance.condition->guards.count; guard++) {
        size_t index = sinew_guard_index(instance, guard);
        resolved &= is_resolved(events, index, &lowest[index], &highest[index]) ||
                    is_noise(events, instance, guard, highest[index] - lowest[index]);
    }
    return resolved || !sinew_may_hold(instance, lowest, highest);
}

// To go on unresolved could miss a firing, so at the last of the panels that fails the run.
static bool is_panel_resolved(sinew_events *events, size_t panels) {
    for (size_t k = 0; k < events->roster.watched.count; k++) {
        const sinew_instance instance = events->roster.watched.items[k].instance;
        if (is_instance_resolved(events, instance)) continue;
        if (panels > MOST_PANELS)
            sinew_blame_event(
                events, instance, "cannot be followed",
                "its condition swings too often within one step; keep the steps short with both run.dt and "
                "'integrator: auto'");
        return false;
    }
    return true;
}

static bool search_panels(sinew_events *events) {
    const sinew_stride *stride = &events->solver->stride;
    double width = fmax(events->panel_width, 1e-6 * (stride->to - stride->from));
    // A narrow bump can leave no trace at the points, so a step over much of the run gets more of them.
    const sinew_run_settings *run = &events->model->run;
    const double widest = (run->end - run->start) / FEWEST_PANELS;
    for (size_t panels = 0; events->present.time < stride->to; panels++) {
        width = fmin(width, widest);
        double from = events->present.time, to = from + 1.01 * width < stride->to ? from + width : stride->to;
        for (int k = 1; k <= DEGREE; k++)
            read_at(events, &events->panel[k], k == DEGREE ? to : from + (to - from) * (1 - cosines[k]) / 2, true);
        const bool at_jump = to - from < 256 * resolution_at(events, to); // which would be split without end
        if (!at_jump && !is_panel_resolved(events, panels)) {
            width = (to - from) / 2;
            continue;
        }
        events->panel_width = width = 2 * (to - from);
        for (int k = 1; k <= DEGREE; k++)
            if (advance_to(events, &events->panel[k])) return true;
    }
    events->panel_width = INFINITY;
    return false;
}

bool sinew_search_step(sinew_events *events, double *time) {
    const sinew_solver *solver = events->solver;
    bool happens = false;
    events->present.time = solver->stride.from;
    sinew_find_margins(events);
    if (solver->integrator->controlled) {
        happens = search_panels(events);
    } else {
        read_at(events, &events->panel[1], solver->stride.to, true);
        happens = advance_to(events, &events->panel[1]);
    }
    if (!happens) sinew_leave_margins(events, events->present.guards);
    *time = events->present.time;
    return happens;
}

static void widen_margin(const sinew_events *events, sinew_instance instance, const double *guards) {
    size_t guard = sinew_boundary_of(events->model, instance);
    double *margin = sinew_memory_of(events->model, instance, SINEW_MARGIN);
    *margin = fmax(*margin, 2 * fabs(guards[sinew_guard_index(instance, guard)]));
}

void sinew_allow_for_correction(sinew_events *events) {
    double *guards = events->bracket[0].guards;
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
