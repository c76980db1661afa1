// Going through a step, panel by panel, for the crossings and the peaks of the switching functions.
#include "step/crossings.h"

enum { DEGREE = SINEW_PANEL_POINTS - 1 };
enum { MANY_PANELS = 256 }; // may be the dense output's own fault, where its stages have run up an exponential

typedef struct scan {
    sinew_locator *locator;
    double end; // for the conditions
    sinew_step_verdict verdict;
    bool over;
} scan;

static void end_at(scan *work, double time, bool stands) {
    const sinew_solver *solver = work->locator->solver;
    const double margin = 8 * sinew_shortest_step(solver);
    if (!stands && (time < solver->stride.from + margin || time > solver->stride.to - margin)) return;
    if (!work->over || time < work->verdict.end) work->verdict = (sinew_step_verdict){time, stands};
    work->over = true;
}

// ---- Crossings ----

static sinew_crossing crossing_of(uint32_t index, const sinew_reading *a, const sinew_reading *b) {
    return (sinew_crossing){index, {a->time, b->time}, {a->values[index], b->values[index]}};
}

static bool crosses(const sinew_locator *locator, uint32_t index, const sinew_reading *a, const sinew_reading *b) {
    const sinew_switch_column *column = sinew_column_of(&locator->functions, index);
    return column->own.kind < SINEW_PEAK && sinew_changes_sides(column, a->values[index], b->values[index]) &&
           (sinew_is_taken(column, index, a) || sinew_is_taken(column, index, b) || locator->holds.hold_of[index]);
}

typedef struct sought {
    sinew_locator *locator;
    uint32_t index;
    double start;
} sought;

static sinew_trial_point probe_function(void *context, double time) {
    const sought *own = context;
    sinew_read_functions(own->locator, &own->locator->spare[0], time);
    const double value = own->locator->spare[0].values[own->index];
    return (sinew_trial_point){
        value, sinew_changes_sides(sinew_column_of(&own->locator->functions, own->index), own->start, value), false};
}

void sinew_narrow_crossing(sinew_locator *locator, sinew_crossing *crossing) {
    const sinew_switch_column *column = sinew_column_of(&locator->functions, crossing->index);
    sinew_narrow_bracket(&locator->solver->stride, crossing->times, crossing->values,
                         sinew_level_towards(column, crossing->values[0], crossing->values[1]), probe_function,
                         &(sought){locator, crossing->index, crossing->values[0]});
}

// Narrows to the first crossing between two readings, of the switches that are held or else of the jumps. Returns
// false if there is none.
static bool find_first(sinew_locator *locator, const sinew_reading *a, const sinew_reading *b, bool held,
                       sinew_crossing *first) {
    bool found = false;
    for (size_t k = 0; k < locator->active.count; k++) {
        const uint32_t index = locator->active.items[k];
        if ((held ? !locator->holds.hold_of[index]
                  : sinew_column_of(&locator->functions, index)->own.kind != SINEW_JUMP) ||
            !crosses(locator, index, a, b) || sinew_is_still(locator, index))
            continue;
        *first = crossing_of(index, a, b);
        sinew_narrow_crossing(locator, first);
        sinew_read_functions(locator, &locator->spare[1], first->times[0]);
        b = &locator->spare[1];
        found = true;
    }
    return found;
}

// A pulse between two crossings may have had no stage of the step in it.
static void part(scan *work, sinew_crossing first, sinew_crossing second) {
    sinew_locator *locator = work->locator;
    const sinew_switch_column *columns[2] = {sinew_column_of(&locator->functions, first.index),
                                             sinew_column_of(&locator->functions, second.index)};
    if ((columns[0]->own.holdable || first.times[1] == locator->solver->stride.from) && columns[1]->own.holdable) {
        if (!sinew_hold_crossings(locator)) return;
        work->verdict = (sinew_step_verdict){sinew_time_past(&locator->solver->stride, second.times[1]), false};
        work->over = true;
        return;
    }
    if (first.times[1] == locator->solver->stride.from) {
        sinew_narrow_crossing(locator, &second);
        end_at(work, (first.times[1] + second.times[1]) / 2, false);
        return;
    }
    const bool same = first.index == second.index && first.times[0] == second.times[0];
    sinew_narrow_crossing(locator, &first);
    if (same) second.times[0] = first.times[1], second.values[0] = first.values[1];
    if (!sinew_changes_sides(columns[1], second.values[0], second.values[1])) return;
    sinew_narrow_crossing(locator, &second);
    const double earlier = fmin(first.times[1], second.times[1]), later = fmax(first.times[1], second.times[1]);
    if (later - earlier > 1e-9 * locator->solver->stride.length + 32 * sinew_shortest_step(locator->solver))
        end_at(work, (earlier + later) / 2, false);
}

static void note_crossing(scan *work, sinew_crossing crossing) {
    sinew_locator *locator = work->locator;
    SINEW_APPEND(&locator->functions.plan->model->build, locator->crossings, crossing);
    const sinew_crossing *partner = sinew_find_partner(locator);
    if (partner) part(work, *partner, crossing);
}

static bool passes_several(const sinew_switch_column *column, const sinew_crossing *crossing) {
    return (column->stairs || column->own.kind == SINEW_LEVELS) &&
           fabs(sinew_side_of_value(column, crossing->values[1]) - sinew_side_of_value(column, crossing->values[0])) >
               1;
}

// Whether no switch that is not held crosses in the rest of the step.
static bool is_quiet_beyond(const sinew_locator *locator, const sinew_reading *landing) {
    const sinew_panel *panel = &locator->panel;
    for (size_t k = 0; k < locator->active.count; k++)
        for (int j = 1; j <= DEGREE && !locator->holds.hold_of[locator->active.items[k]]; j++)
            if (panel->at[j].time > landing->time && crosses(locator, locator->active.items[k], landing, &panel->at[j]))
                return false;
    return panel->at[DEGREE].time == locator->solver->stride.to;
}

// Between two readings, no function crosses a level and comes back. It goes through all, so that they are held
// together.
static void note_crossings(scan *work, const sinew_reading *a, const sinew_reading *b) {
    sinew_locator *locator = work->locator;
    sinew_crossing first;
    const size_t earlier = locator->crossings.count;
    const bool lands = locator->holds.list.count > 0 && find_first(locator, a, b, true, &first);
    if (lands) sinew_read_functions(locator, &locator->spare[1], first.times[1]), b = &locator->spare[1];
    for (size_t k = 0; k < locator->active.count; k++) {
        const uint32_t index = locator->active.items[k];
        if (!crosses(locator, index, a, b)) continue;
        if (sinew_has_listed_kinks(sinew_column_of(&locator->functions, index))) {
            locator->in_doubt = true;
            continue;
        }
        const sinew_crossing crossing = crossing_of(index, a, b);
        if (sinew_is_still(locator, index) || sinew_is_leaving(locator, &crossing)) {
            locator->hovering |= sinew_column_of(&locator->functions, index)->own.kind == SINEW_JUMP;
            continue;
        }
        note_crossing(work, crossing);
        if (passes_several(sinew_column_of(&locator->functions, index), &crossing)) note_crossing(work, crossing);
    }
    if (!lands || work->over) return;
    end_at(work, locator->landing = first.times[1], true);
    for (size_t k = earlier; k < locator->crossings.count; k++) {
        const uint32_t index = locator->crossings.items[k].index;
        SINEW_APPEND(&locator->functions.plan->model->build, locator->landed, index);
        locator->hovering |= sinew_is_noise(locator, index);
    }
    locator->quiet_beyond = is_quiet_beyond(locator, b);
}

// ---- Peaks ----

static void climb_to(scan *work, sinew_climb *own, double height, double time) {
    if (own->crest > fmax(own->valley, height) + SINEW_PROMINENCE) end_at(work, own->summit, false);
    if (height < own->valley)
        own->valley = own->crest = height;
    else if (height > own->crest)
        own->crest = height, own->summit = time;
}

// The height is monotonic between the two readings, or nearly; but for an edge, whose function passes zero.
static void climb_between(scan *work, uint32_t index, const sinew_reading *a, const sinew_reading *b) {
    sinew_locator *locator = work->locator;
    const sinew_switch_column *column = sinew_column_of(&locator->functions, index);
    sinew_climb *own = &locator->climbs[index];
    if (a->time == locator->solver->stride.from)
        own->valley = own->crest = sinew_height_of(&column->own, a->values[index]);
    if (!sinew_is_taken(column, index, b)) own->valley = own->crest = INFINITY;
    if (column->own.kind == SINEW_EDGE && a->values[index] * b->values[index] < 0 && own->valley < -SINEW_PROMINENCE) {
        sinew_crossing zero = crossing_of(index, a, b);
        sinew_narrow_crossing(locator, &zero);
        climb_to(work, own, sinew_height_of(&column->own, zero.values[1]), zero.times[1]);
    }
    climb_to(work, own, sinew_height_of(&column->own, b->values[index]), b->time);
}

// Only a peak's function may turn within a panel.
static void follow_climbs(scan *work) {
    const sinew_locator *locator = work->locator;
    const sinew_stride *stride = &locator->solver->stride;
    const sinew_reading *at = locator->panel.at;
    const sinew_switch_column *column = locator->functions.columns.items,
                              *end = column + locator->functions.columns.count;
    const bool whole = at[0].time == stride->from && at[DEGREE].time == stride->to;
    for (; column < end; column++) {
        const int leap = column->own.kind == SINEW_PEAK && locator->active.count > 0 ? 1 : DEGREE;
        if (!sinew_is_pulse(&column->own) || (whole && leap == DEGREE && column->own.kind != SINEW_EDGE)) continue;
        for (uint32_t index = (uint32_t)column->first; index < column->first + column->kept->source.count; index++)
            for (int k = 0; k < DEGREE; k += leap) climb_between(work, index, &at[k], &at[k + leap]);
    }
}

// ---- The step ----

static double *guards_in(const sinew_locator *locator, const sinew_reading *reading) {
    return reading->values + locator->functions.count;
}

static void read_all(void *context, sinew_reading *reading, double time) {
    sinew_locator *locator = context;
    sinew_read_functions(locator, reading, time);
    if (locator->watching) locator->conditions->read(locator->conditions, guards_in(locator, reading));
}

// Switches need a first panel over the whole step. Where its readings evaluate the model anyway, they serve the
// quadrature too.
static void read_first_panel(void *context, sinew_reading *reading, double time) {
    sinew_locator *locator = context;
    read_all(locator, reading, time);
    if (locator->functions.needs_evaluation && !sinew_was_implicit(locator))
        sinew_add_to_quadrature(&locator->quadrature, time, locator->solver->stride.to);
}

// A function that is already off the side that it is held on has jumped between the steps, and so crosses at once.
static void put_back_held(const sinew_locator *locator, double *values) {
    const sinew_holds *holds = &locator->holds;
    for (const sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++) {
        const sinew_switch_column *column = sinew_column_of(&locator->functions, hold->index);
        const double level = sinew_level_near(column, hold->value);
        if (hold->surface ? values[hold->index] < level - 0.01
                          : sinew_changes_sides(column, values[hold->index], hold->value + hold->offset))
            values[hold->index] = hold->surface ? level + 0.25 : hold->value + hold->offset;
    }
}

// One that starts on a level has not crossed it by leaving.
static void read_start(sinew_locator *locator) {
    const sinew_stride *stride = &locator->solver->stride;
    sinew_reading *start = &locator->start, *soon = NULL;
    locator->watching = false;
    start->time = stride->from;
    if (sinew_count_switches(locator) > 0) read_first_panel(locator, start, stride->from);
    if ((locator->watching = locator->conditions != NULL))
        locator->conditions->begin(locator->conditions, guards_in(locator, start));
    for (size_t index = 0; index < locator->functions.count; index++) {
        if (start->values[index] != sinew_level_near(sinew_column_of(&locator->functions, index), start->values[index]))
            continue;
        if (!soon)
            sinew_read_functions(locator, soon = &locator->spare[0],
                                 stride->from + 0x1p-30 * (stride->to - stride->from));
        if (!locator->holds.hold_of[index]) start->values[index] = soon->values[index];
    }
    put_back_held(locator, start->values);
    locator->panel.at[0].time = start->time;
    memcpy(locator->panel.at[0].values, start->values, locator->functions.length * sizeof(double));
}

static bool are_guards_resolved(sinew_locator *locator, size_t panels) {
    if (!locator->watching) return true;
    const sinew_panel guards =
        sinew_part_of_panel(&locator->panel, locator->functions.count, locator->conditions->guard_count);
    const double from = guards.at[0].time, to = guards.at[DEGREE].time;
    const bool finest = sinew_is_finest(&locator->solver->stride, from, to);
    return (finest || to - from <= 1.02 * locator->widest_panel) &&
           (locator->conditions->are_resolved(locator->conditions, &guards, !finest && panels > SINEW_MOST_PANELS) ||
            finest);
}

// Up to a reading, or to a landing before it.
static void advance_conditions(scan *work, const sinew_reading *next) {
    sinew_locator *locator = work->locator;
    if (!locator->watching || !work->verdict.stands) return;
    const double end = fmin(work->verdict.end, work->end), time = fmin(end, next->time);
    if (locator->conditions->advance(locator->conditions, time, time < next->time ? NULL : guards_in(locator, next)))
        locator->likely_width = 2 * (locator->panel.at[DEGREE].time - locator->panel.at[0].time);
    else if (time < end)
        return;
    locator->watching = false;
    work->over |= sinew_count_switches(locator) == 0;
}

static void pass_panel(scan *work) {
    sinew_panel *panel = &work->locator->panel;
    for (int k = 0; k < DEGREE && !work->over; k++) {
        if (work->locator->active.count > 0) note_crossings(work, &panel->at[k], &panel->at[k + 1]);
        advance_conditions(work, &panel->at[k + 1]);
    }
    for (size_t k = 0; k < work->locator->active.count; k++)
        work->locator->in_doubt |=
            sinew_is_pulse(&sinew_column_of(&work->locator->functions, work->locator->active.items[k])->own);
    follow_climbs(work);
    sinew_swap_readings(&panel->at[0], &panel->at[DEGREE]);
}

// A jump in one function is often what keeps another from being resolved, and halving would be slow to get past it.
static bool find_jump(sinew_locator *locator, sinew_crossing *jump) {
    for (int k = 0; k < DEGREE; k++)
        if (find_first(locator, &locator->panel.at[k], &locator->panel.at[k + 1], false, jump)) return true;
    return false;
}

sinew_step_verdict sinew_scan_step(sinew_locator *locator, double end) {
    const sinew_stride *stride = &locator->solver->stride;
    sinew_panel *panel = &locator->panel;
    scan work = {.locator = locator, .end = end, .verdict = {stride->to, true}};
    sinew_crossing jump = {.times = {-INFINITY, -INFINITY}};
    const double first_width =
        fmin(fmax(locator->likely_width, 1e-6 * (stride->to - stride->from)), locator->widest_panel);
    double width = sinew_count_switches(locator) > 0 ? INFINITY : first_width;
    bool judged = false;
    locator->likely_width = INFINITY;
    read_start(locator);
    for (size_t panels = 0; !work.over && panel->at[0].time < stride->to; panels++) {
        const double from = panel->at[0].time;
        const double limit = from < jump.times[0] ? jump.times[0] : from < jump.times[1] ? jump.times[1] : stride->to;
        const double to = from + 1.01 * width < limit ? from + width : limit;
        sinew_read_panel(panel, to, panels == 0 ? read_first_panel : read_all, locator);
        sinew_list_active(locator);
        if (panels == 0) sinew_note_spreads(locator);
        const size_t unresolved = sinew_find_unresolved(locator, &jump);
        const bool resolved = unresolved == locator->functions.count;
        if (resolved && are_guards_resolved(locator, panels)) {
            pass_panel(&work);
            width = fmin(fmax(width, 2 * (to - from)), locator->watching ? locator->widest_panel : INFINITY);
        } else if (resolved) {
            if (!find_jump(locator, &jump)) width = fmin((to - from) / 2, panels == 0 ? first_width : INFINITY);
        } else if (!judged && panels >= MANY_PANELS) {
            judged = true;
            if (!sinew_is_accurate(locator, stride->to)) end_at(&work, (stride->from + stride->to) / 2, false);
        } else if (panels > SINEW_MOST_PANELS) {
            sinew_interpolate(locator->solver, stride->from);
            sinew_blame_switch(locator, unresolved, stride->from, "cannot be followed",
                               "a switch in it swings too often within one step; keep the steps short with both "
                               "run.dt and 'integrator: auto'");
        } else if (!find_jump(locator, &jump)) {
            if (sinew_grazes_within_error(locator, unresolved)) end_at(&work, (stride->from + stride->to) / 2, false);
            width = (to - from) / 2;
        }
    }
    return work.verdict;
}
