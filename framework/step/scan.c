// Going through a step, panel by panel, for the crossings and the peaks of the switching functions.
#include "step/crossings.h"

#include <float.h>

enum { DEGREE = SINEW_PANEL_POINTS - 1 };
enum { MANY_PANELS = 256 };      // may be the dense output's own fault, where its stages have run up an exponential
static const double AMPLE = 100; // times a band, which is found from one random move
static const double UNDEFINED = 1e-3; // of a step: how closely the edge of a function's domain is looked into

typedef struct scan {
    sinew_locator *locator;
    double end; // for the conditions
    sinew_step_verdict verdict;
    bool over;
} scan;

static const sinew_switch_column *column_of(const sinew_locator *locator, size_t index) {
    return sinew_column_of(&locator->functions, index);
}

static void end_at(scan *work, double time, bool stands) {
    const sinew_solver *solver = work->locator->solver;
    const double margin = 8 * sinew_shortest_step(solver);
    if (!stands && (time < solver->stride.from + margin || time > solver->stride.to - margin)) return;
    if (!work->over || time < work->verdict.end) work->verdict = (sinew_step_verdict){time, stands};
    work->over = true;
}

// ---- Noise ----

static double band_of(sinew_locator *locator, size_t index) {
    const sinew_stride *stride = &locator->solver->stride;
    if (!locator->banded) {
        sinew_read_functions(locator, &locator->spare[0], stride->from + (stride->to - stride->from) * M_1_PI);
        sinew_find_bands(&locator->shaker, 1, locator->bands);
    }
    locator->banded = true;
    return locator->bands[index];
}

// How far rounding moves it in the present panel, as it may be far larger elsewhere in the step.
static double rounding_of(sinew_locator *locator, size_t index) {
    if (locator->rounded_at != locator->panel.at[2].time) {
        sinew_read_functions(locator, &locator->spare[0], locator->rounded_at = locator->panel.at[2].time);
        sinew_find_bands(&locator->shaker, sinew_rounding_share(locator->solver), locator->rounding);
    }
    return locator->rounding[index];
}

// Or has stairs that are finer than the tolerances. An explicit method leaves some tolerances of noise in stiff states,
// and an implicit one damps it.
static bool is_noise(sinew_locator *locator, size_t index) {
    const double band = band_of(locator, index);
    return locator->spreads[index] <= locator->floors[index] + (sinew_was_implicit(locator) ? 0.01 : 16) * band ||
           (column_of(locator, index)->stairs && AMPLE * band >= 1);
}

static bool is_still(sinew_locator *locator, size_t index) {
    return !locator->holds.hold_of[index] && is_noise(locator, index);
}

// ---- Whether a panel is resolved ----

static double height_of(const sinew_graph_switch *pulse, double value) {
    if (pulse->kind == SINEW_POWER) return pulse->exponent * log(fabs(value));
    return fmax(pulse->kind == SINEW_PEAK ? value : -fabs(value), pulse->least);
}

// Whether its bounds leave no room for a crossing, or for a peak. Not if they are NaN.
static bool is_clear(const sinew_switch_column *column, double low, double high) {
    const sinew_graph_switch *own = &column->own;
    const bool has_zero = !(low > 0 || high < 0);
    if (own->kind <= SINEW_KINK && !column->stairs) return !has_zero;
    if (own->kind == SINEW_WAVE) return high - low <= M_PI;
    if (own->kind < SINEW_PEAK) return sinew_side_of_value(column, low) == sinew_side_of_value(column, high);
    const double ends[2] = {height_of(own, low), height_of(own, high)}, middle = has_zero ? height_of(own, 0) : ends[0];
    return !isnan(low) &&
           fmax(fabs(ends[0] - ends[1]), fmax(fabs(middle - ends[0]), fabs(middle - ends[1]))) <= SINEW_SHOULDER;
}

static void list_active(sinew_locator *locator) {
    const sinew_panel *panel = &locator->panel;
    const sinew_switch_column *column = locator->functions.columns.items,
                              *end = column + locator->functions.columns.count;
    locator->active.count = 0;
    for (; column < end; column++)
        for (size_t index = column->first, left = column->kept->source.count; left > 0; left--, index++) {
            if (panel->low[index] == panel->high[index] || is_clear(column, panel->low[index], panel->high[index]))
                continue;
            bool taken = locator->holds.hold_of[index] != 0;
            for (int k = 0; k <= DEGREE && !taken; k++) taken = sinew_is_taken(column, index, &panel->at[k]);
            if (taken) locator->active.items[locator->active.count++] = (uint32_t)index;
        }
}

static double spread_of(const sinew_panel *panel, size_t index) {
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k <= DEGREE; k++) {
        low = sinew_minimum(low, panel->at[k].values[index]);
        high = sinew_maximum(high, panel->at[k].values[index]);
    }
    return high - low;
}

static void note_spreads(sinew_locator *locator) {
    for (size_t k = 0; k < locator->functions.count; k++) locator->spreads[k] = INFINITY, locator->floors[k] = 0;
    for (size_t k = 0; k < locator->active.count; k++)
        locator->spreads[locator->active.items[k]] = spread_of(&locator->panel, locator->active.items[k]);
}

static bool readings_are_monotonic(const sinew_panel *panel, size_t index) {
    bool rises = false, falls = false;
    for (int k = 0; k < DEGREE; k++) {
        const double change = panel->at[k + 1].values[index] - panel->at[k].values[index];
        rises |= change > SINEW_SHOULDER, falls |= change < -SINEW_SHOULDER;
    }
    return !(rises && falls);
}

// What equations solve for has sharp knees, as where a diode begins to conduct, and may be noise while it blocks. No
// polynomial fits those, so there the readings themselves must show that it has no peak.
static bool shows_peaks(const sinew_panel *panel, const sinew_switch_column *column, size_t index) {
    const double error = panel->error[index], least = column->own.least;
    double highest = -INFINITY;
    for (int k = 0; k <= DEGREE; k++) highest = sinew_maximum(highest, panel->at[k].values[index]);
    if (error <= SINEW_PROMINENCE) return sinew_shows_peaks(panel, index, least, SINEW_SHOULDER);
    if (column->kept->source.node->in_equations) {
        if (highest <= least && error > spread_of(panel, index)) return true;
        if (readings_are_monotonic(panel, index)) return sinew_shows_peaks(panel, index, least, SINEW_PROMINENCE);
    }
    return highest + error < least && sinew_shows_peaks(panel, index, least - error, SINEW_SHOULDER);
}

static bool is_plain(const sinew_panel *panel, const sinew_switch_column *column, size_t index) {
    const double first = panel->at[0].values[index], last = panel->at[DEGREE].values[index];
    const sinew_switch_kind kind = column->own.kind;
    if (kind <= SINEW_KINK && !column->stairs) return sinew_shows_zeros(panel, index, false);
    if (kind == SINEW_PEAK) return shows_peaks(panel, column, index);
    if (panel->steadiness[index] < 0 || kind == SINEW_WAVE) return false;
    if (kind == SINEW_POWER && first * last > 0) return panel->error[index] <= fmin(fabs(first), fabs(last));
    return kind < SINEW_PEAK || sinew_shows_zeros(panel, index, false);
}

// Where terms cancel, the bands may be zero by chance. So a short panel is looked into anyway, and what has proved to
// be rounding once counts as that for the rest of the step. A function of the time alone has no band, but its own last
// digits are rounding too.
static bool is_rounding(sinew_locator *locator, size_t index) {
    const sinew_panel *panel = &locator->panel;
    const double spread = spread_of(panel, index), width = panel->at[DEGREE].time - panel->at[0].time;
    if (spread <= locator->floors[index] + 8 * DBL_EPSILON * fabs(panel->at[0].values[index])) return true;
    if (AMPLE * band_of(locator, index) < spread &&
        (width > locator->solver->stride.length / 16 || panel->error[index] < spread))
        return false;
    if (AMPLE * rounding_of(locator, index) < spread) return false;
    locator->floors[index] = 4 * spread;
    return true;
}

static bool is_resolved(sinew_locator *locator, size_t index) {
    const sinew_panel *panel = &locator->panel;
    const sinew_stride *stride = &locator->solver->stride;
    if (!isnan(panel->low[index]))
        return is_plain(panel, column_of(locator, index), index) || is_still(locator, index) ||
               is_rounding(locator, index);
    int undefined = 0;
    for (int k = 0; k <= DEGREE; k++) undefined += isnan(panel->at[k].values[index]) != 0;
    return undefined % SINEW_PANEL_POINTS == 0 ||
           panel->at[DEGREE].time - panel->at[0].time < UNDEFINED * (stride->to - stride->from);
}

// A step errs by the tolerances at its ends, all along. Where terms cancel, that can hide a whole excursion over a
// level, which a shorter step would show.
static bool grazes_within_error(sinew_locator *locator, size_t index) {
    const sinew_panel *panel = &locator->panel;
    const sinew_stride *stride = &locator->solver->stride;
    const double spread = spread_of(panel, index), whole = locator->spreads[index];
    if (column_of(locator, index)->own.kind > SINEW_KINK || !(64 * spread < whole && isfinite(whole))) return false;
    for (int end = 0; end < 2 && !locator->ends_banded; end++) {
        sinew_move_within(locator->solver, end ? stride->to : stride->from);
        sinew_find_bands(&locator->shaker, 1, locator->end_bands[end]);
    }
    locator->ends_banded = true;
    const double band = fmax(locator->end_bands[0][index], locator->end_bands[1][index]);
    return band > spread / 64 && band > 1e3 * locator->solver->rtol * whole;
}

// The index of one that is not, or else the count.
static size_t find_unresolved(sinew_locator *locator, const sinew_crossing *jump) {
    const sinew_panel *panel = &locator->panel;
    if (sinew_is_finest(&locator->solver->stride, panel->at[0].time, panel->at[DEGREE].time))
        return locator->functions.count;
    for (size_t k = 0; k < locator->active.count; k++) {
        const uint32_t index = locator->active.items[k];
        const bool ends_on_jump = panel->at[DEGREE].time == jump->times[0] && index == jump->index;
        if (!(ends_on_jump && panel->steadiness[index] >= 0) && !is_resolved(locator, index)) return index;
    }
    return locator->functions.count;
}

// ---- Crossings ----

static sinew_crossing crossing_of(uint32_t index, const sinew_reading *a, const sinew_reading *b) {
    return (sinew_crossing){index, {a->time, b->time}, {a->values[index], b->values[index]}};
}

static bool crosses(const sinew_locator *locator, uint32_t index, const sinew_reading *a, const sinew_reading *b) {
    const sinew_switch_column *column = column_of(locator, index);
    return column->own.kind < SINEW_PEAK && sinew_changes_sides(column, a->values[index], b->values[index]) &&
           (sinew_is_taken(column, index, a) || sinew_is_taken(column, index, b) || locator->holds.hold_of[index]);
}

void sinew_narrow_crossing(sinew_locator *locator, sinew_crossing *crossing) {
    const sinew_switch_column *column = column_of(locator, crossing->index);
    double *times = crossing->times, *values = crossing->values, third = NAN, third_time = NAN;
    const double level = sinew_level_towards(column, values[0], values[1]);
    for (sinew_narrowing narrowing = {0};;) {
        const double width = times[1] - times[0], least = sinew_resolution_at(&locator->solver->stride, times[1]);
        if (!(width > 2 * least)) return;
        const double guess =
            sinew_guess_crossing(values[0] - level, values[1] - level, third - level, (third_time - times[0]) / width);
        sinew_read_functions(locator, &locator->spare[0],
                             sinew_next_trial(&narrowing, times[0], times[1], guess, least));
        const double value = locator->spare[0].values[crossing->index];
        const bool passed = sinew_changes_sides(column, values[0], value);
        third = values[passed], third_time = times[passed];
        values[passed] = value, times[passed] = locator->spare[0].time;
    }
}

// Narrows to the first crossing between two readings, of the switches that are held or else of the jumps. Returns
// false if there is none.
static bool find_first(sinew_locator *locator, const sinew_reading *a, const sinew_reading *b, bool held,
                       sinew_crossing *first) {
    bool found = false;
    for (size_t k = 0; k < locator->active.count; k++) {
        const uint32_t index = locator->active.items[k];
        if ((held ? !locator->holds.hold_of[index] : column_of(locator, index)->own.kind != SINEW_JUMP) ||
            !crosses(locator, index, a, b) || is_still(locator, index))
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
    const sinew_switch_column *columns[2] = {column_of(locator, first.index), column_of(locator, second.index)};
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

// A function that begins within the tolerances of its level may waver before it gets clear.
static bool is_leaving(sinew_locator *locator, const sinew_crossing *crossing) {
    const sinew_stride *stride = &locator->solver->stride;
    const double reached = fmax(fabs(locator->start.values[crossing->index]), fabs(crossing->values[0]));
    if (crossing->times[1] > stride->from + 0x1p-10 * stride->length || locator->holds.hold_of[crossing->index] ||
        locator->began.count > 0)
        return false;
    return reached < band_of(locator, crossing->index) && reached <= AMPLE * rounding_of(locator, crossing->index);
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
        if (sinew_has_listed_kinks(column_of(locator, index))) {
            locator->in_doubt = true;
            continue;
        }
        const sinew_crossing crossing = crossing_of(index, a, b);
        if (is_still(locator, index) || is_leaving(locator, &crossing)) {
            locator->hovering |= column_of(locator, index)->own.kind == SINEW_JUMP;
            continue;
        }
        note_crossing(work, crossing);
        if (passes_several(column_of(locator, index), &crossing)) note_crossing(work, crossing);
    }
    if (!lands || work->over) return;
    end_at(work, locator->landing = first.times[1], true);
    for (size_t k = earlier; k < locator->crossings.count; k++) {
        const uint32_t index = locator->crossings.items[k].index;
        SINEW_APPEND(&locator->functions.plan->model->build, locator->landed, index);
        locator->hovering |= is_noise(locator, index);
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
    const sinew_switch_column *column = column_of(locator, index);
    sinew_climb *own = &locator->climbs[index];
    if (a->time == locator->solver->stride.from) own->valley = own->crest = height_of(&column->own, a->values[index]);
    if (!sinew_is_taken(column, index, b)) own->valley = own->crest = INFINITY;
    if (column->own.kind == SINEW_EDGE && a->values[index] * b->values[index] < 0 && own->valley < -SINEW_PROMINENCE) {
        sinew_crossing zero = crossing_of(index, a, b);
        sinew_narrow_crossing(locator, &zero);
        climb_to(work, own, height_of(&column->own, zero.values[1]), zero.times[1]);
    }
    climb_to(work, own, height_of(&column->own, b->values[index]), b->time);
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
        if (start->values[index] != 0) continue;
        if (!soon)
            sinew_read_functions(locator, soon = &locator->spare[0],
                                 stride->from + 0x1p-30 * (stride->to - stride->from));
        if (!locator->holds.hold_of[index]) start->values[index] = soon->values[index];
    }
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
        work->locator->in_doubt |= sinew_is_pulse(&column_of(work->locator, work->locator->active.items[k])->own);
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
        list_active(locator);
        if (panels == 0) note_spreads(locator);
        const size_t unresolved = find_unresolved(locator, &jump);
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
            locator->solver->integrator->interpolate(locator->solver, stride->from);
            sinew_blame_switch(locator, unresolved, stride->from, "cannot be followed",
                               "a switch in it swings too often within one step; keep the steps short with both "
                               "run.dt and 'integrator: auto'");
        } else if (!find_jump(locator, &jump)) {
            if (grazes_within_error(locator, unresolved)) end_at(&work, (stride->from + stride->to) / 2, false);
            width = (to - from) / 2;
        }
    }
    return work.verdict;
}
