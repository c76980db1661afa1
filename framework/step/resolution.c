// Whether the readings of a panel show all that its switching functions do, and what of that is only noise.
#include "step/crossings.h"

#include <float.h>

enum { DEGREE = SINEW_PANEL_POINTS - 1 };
static const double AMPLE = 100;      // times a band, which is found from one random move
static const double UNDEFINED = 1e-3; // of a step: how closely the edge of a function's domain is looked into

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
bool sinew_is_noise(sinew_locator *locator, size_t index) {
    const double band = band_of(locator, index);
    return locator->spreads[index] <= locator->floors[index] + (sinew_was_implicit(locator) ? 0.01 : 16) * band ||
           (sinew_column_of(&locator->functions, index)->stairs && AMPLE * band >= 1);
}

bool sinew_is_still(sinew_locator *locator, size_t index) {
    return !locator->holds.hold_of[index] && sinew_is_noise(locator, index);
}

// A function that begins within the tolerances of its level may waver before it gets clear.
bool sinew_is_leaving(sinew_locator *locator, const sinew_crossing *crossing) {
    const sinew_stride *stride = &locator->solver->stride;
    const double reached = fmax(fabs(locator->start.values[crossing->index]), fabs(crossing->values[0]));
    const double share = (crossing->times[1] - stride->from) / stride->length;
    if (share > 0x1p-10 || locator->holds.hold_of[crossing->index]) return false;
    // The dense output is rounded at the scale of the whole step, and shows corners below that which are not there.
    if (share <= 1024 * DBL_EPSILON && sinew_column_of(&locator->functions, crossing->index)->own.kind == SINEW_KINK)
        return true;
    return locator->began.count == 0 && reached < band_of(locator, crossing->index) &&
           reached <= AMPLE * rounding_of(locator, crossing->index);
}

// ---- Whether a panel is resolved ----

double sinew_height_of(const sinew_graph_switch *pulse, double value) {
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
    const double ends[2] = {sinew_height_of(own, low), sinew_height_of(own, high)},
                 middle = has_zero ? sinew_height_of(own, 0) : ends[0];
    return !isnan(low) &&
           fmax(fabs(ends[0] - ends[1]), fmax(fabs(middle - ends[0]), fabs(middle - ends[1]))) <= SINEW_SHOULDER;
}

void sinew_list_active(sinew_locator *locator) {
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

void sinew_note_spreads(sinew_locator *locator) {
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
    // The readings could fall in step with many stairs, and show a sawtooth that is made of them as smooth.
    if (kind == SINEW_JUMP && fabs(last - first) > 2) return false;
    if (kind == SINEW_PEAK) return shows_peaks(panel, column, index);
    if (panel->steadiness[index] < 0 || kind == SINEW_WAVE) return false;
    if (kind == SINEW_POWER && first * last > 0) return panel->error[index] <= fmin(fabs(first), fabs(last));
    return kind < SINEW_PEAK || sinew_shows_zeros(panel, index, false);
}

// Where terms cancel, the bands may be zero by chance. So a short panel is looked into anyway, and what has proved to
// be rounding once counts as that for the rest of the step. A function of the time alone has no band, but its own last
// digits are rounding too. So is the dense output early in a step over which a state grows from next to nothing.
static bool is_rounding(sinew_locator *locator, size_t index) {
    const sinew_panel *panel = &locator->panel;
    const double spread = spread_of(panel, index), width = panel->at[DEGREE].time - panel->at[0].time;
    if (spread <= locator->floors[index] + 8 * DBL_EPSILON * fabs(panel->at[0].values[index])) return true;
    const sinew_stride *stride = &locator->solver->stride;
    if (sinew_is_early(stride, panel->at[DEGREE].time) && spread <= DBL_EPSILON * locator->spreads[index] &&
        isfinite(locator->spreads[index]))
        return true;
    if (AMPLE * band_of(locator, index) < spread && (width > stride->length / 16 || panel->error[index] < spread))
        return false;
    if (AMPLE * rounding_of(locator, index) < spread) return false;
    locator->floors[index] = 4 * spread;
    return true;
}

static bool is_resolved(sinew_locator *locator, size_t index) {
    const sinew_panel *panel = &locator->panel;
    const sinew_stride *stride = &locator->solver->stride;
    if (!isnan(panel->low[index]))
        return is_plain(panel, sinew_column_of(&locator->functions, index), index) || sinew_is_still(locator, index) ||
               is_rounding(locator, index);
    int undefined = 0;
    for (int k = 0; k <= DEGREE; k++) undefined += isnan(panel->at[k].values[index]) != 0;
    return undefined % SINEW_PANEL_POINTS == 0 ||
           panel->at[DEGREE].time - panel->at[0].time < UNDEFINED * (stride->to - stride->from);
}

// A step errs by the tolerances at its ends, all along. Where terms cancel, that can hide a whole excursion over a
// level, which a shorter step would show.
bool sinew_grazes_within_error(sinew_locator *locator, size_t index) {
    const sinew_panel *panel = &locator->panel;
    const sinew_stride *stride = &locator->solver->stride;
    const double spread = spread_of(panel, index), whole = locator->spreads[index];
    if (sinew_column_of(&locator->functions, index)->own.kind > SINEW_KINK || !(64 * spread < whole && isfinite(whole)))
        return false;
    for (int end = 0; end < 2 && !locator->ends_banded; end++) {
        sinew_move_within(locator->solver, end ? stride->to : stride->from);
        sinew_find_bands(&locator->shaker, 1, locator->end_bands[end]);
    }
    locator->ends_banded = true;
    const double band = fmax(locator->end_bands[0][index], locator->end_bands[1][index]);
    return band > spread / 64 && band > 1e3 * locator->solver->rtol * whole;
}

// The index of one that is not, or else the count.
size_t sinew_find_unresolved(sinew_locator *locator, const sinew_crossing *jump) {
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
