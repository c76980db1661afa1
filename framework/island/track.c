#include "island/track.h"

#include "step/clock.h"

// An entry starts with these, and then has the coefficients and the tolerance of each cell.
enum { FROM, TO, RATE, HEAD, TERMS = SINEW_CURVE_DEGREE + 1, COLUMN = TERMS + 1 };

// The extrema of the Chebyshev polynomial of that degree, from 0 to 1.
static const double places[TERMS] = {0,   0.03806023374435663, 0.14644660940672624, 0.30865828381745514,
                                     0.5, 0.6913417161825449,  0.8535533905932737,  0.9619397662556434,
                                     1};

static size_t width_of(const sinew_track *track) {
    return track->model->graph->border.followed.count;
}

static uint32_t cell_of(const sinew_track *track, size_t column) {
    return track->model->graph->border.followed.items[column];
}

static size_t entry_size(const sinew_track *track) {
    return HEAD + COLUMN * width_of(track);
}

static size_t entry_count(const sinew_track *track) {
    return track->dropped + track->entries.count / entry_size(track);
}

static double *entry_at(const sinew_track *track, size_t index) {
    return track->entries.items + (index - track->dropped) * entry_size(track);
}

// ---- The source ----

void sinew_begin_track(sinew_track *track) {
    track->latest = SINEW_NEW(&track->model->build, double, width_of(track));
    for (size_t k = 0; k < width_of(track); k++) track->latest[k] = track->model->state.cells[cell_of(track, k)];
}

static double *add_entry(sinew_track *track, double from, double to) {
    for (size_t k = entry_size(track); k > 0; k--) SINEW_APPEND(&track->model->build, track->entries, 0);
    double *entry = entry_at(track, entry_count(track) - 1);
    entry[FROM] = from, entry[TO] = to, entry[RATE] = to > from ? 1 / (to - from) : 0;
    return entry;
}

// From samples to coefficients, through Newton's divided differences. The first value and a constant stay exact.
static void interpolate(const double *at, double *terms) {
    for (int order = 1; order < TERMS; order++)
        for (int k = TERMS - 1; k >= order; k--) terms[k] = (terms[k] - terms[k - 1]) / (at[k] - at[k - order]);
    for (int order = TERMS - 2; order >= 0; order--)
        for (int k = order; k < TERMS - 1; k++) terms[k] -= at[order] * terms[k + 1];
}

void sinew_record_step(sinew_track *track, sinew_solver *solver, double end) {
    const double from = solver->stride.from;
    double *entry = add_entry(track, from, end), at[TERMS];
    bool distinct = true;
    for (int sample = 0; sample < TERMS; sample++) {
        const double time = sample < TERMS - 1 ? from + (end - from) * places[sample] : end;
        at[sample] = (time - from) * entry[RATE]; // as rounding has left it
        distinct &= sample == 0 || at[sample] > at[sample - 1];
        sinew_interpolate(solver, time);
        for (size_t k = 0; k < width_of(track); k++)
            entry[HEAD + k * COLUMN + sample] = track->latest[k] = track->model->state.cells[cell_of(track, k)];
    }
    solver->plan->evaluated = false;
    for (size_t k = 0; k < width_of(track); k++) {
        const uint32_t cell = cell_of(track, k);
        if (sinew_is_state(track->model, cell))
            entry[HEAD + k * COLUMN + TERMS] = sinew_tolerance_of(solver, cell - SINEW_FIRST_STATE);
    }
    for (double *terms = entry + HEAD; terms < entry + entry_size(track); terms += COLUMN) {
        const double rise = terms[TERMS - 1] - terms[0];
        if (distinct) interpolate(at, terms);
        for (int k = 1; !distinct && k < TERMS; k++) terms[k] = k == 1 ? rise : 0;
    }
}

void sinew_record_instant(sinew_track *track, double time) {
    const double *cells = track->model->state.cells;
    double *last = track->entries.count > 0 ? entry_at(track, entry_count(track) - 1) : NULL;
    if (last && last[TO] > time) last[TO] = time;
    bool jumps = false;
    for (size_t k = 0; k < width_of(track); k++) jumps |= cells[cell_of(track, k)] != track->latest[k];
    if (!jumps) return;
    double *entry = add_entry(track, time, time);
    for (size_t k = 0; k < width_of(track); k++) entry[HEAD + k * COLUMN] = track->latest[k] = cells[cell_of(track, k)];
}

void sinew_trim_track(sinew_track *track, size_t next) {
    const size_t gone = (next - track->dropped) * entry_size(track);
    if (gone == 0) return;
    memmove(track->entries.items, track->entries.items + gone, (track->entries.count -= gone) * sizeof(double));
    track->dropped = next;
}

// ---- A follower ----

static void load(sinew_feed *feed, sinew_model *island) {
    const size_t stride = island->graph->border.count;
    const double *entry = entry_at(feed->track, feed->next);
    for (const sinew_tap_of_feed *tap = feed->taps.items; tap < feed->taps.items + feed->taps.count; tap++) {
        const double *terms = entry + HEAD + (size_t)tap->column * COLUMN;
        double *curve = island->state.cells + tap->input->curve;
        island->state.cells[tap->input->cell] = *terms;
        if (!tap->input->curve) continue;
        curve[SINEW_FROM * stride] = entry[FROM], curve[SINEW_RATE * stride] = entry[RATE];
        curve[SINEW_ERROR * stride] = terms[TERMS];
        for (size_t k = 0; k < TERMS; k++) curve[(SINEW_COEFFICIENTS + k) * stride] = terms[k];
    }
    feed->loaded = feed->next + 1;
}

bool sinew_take_jumps(sinew_feed *feed, sinew_model *island, double time) {
    bool jumped = false;
    for (; feed->next < entry_count(feed->track); feed->next++) {
        const double *entry = entry_at(feed->track, feed->next);
        if (sinew_earlier(time, entry[TO], island->run.start)) break;
        if (entry[RATE] != 0) continue;
        load(feed, island);
        jumped = true;
    }
    return jumped;
}

double sinew_take_curves(sinew_feed *feed, sinew_model *island, bool *changed) {
    if (feed->next == entry_count(feed->track)) return -INFINITY;
    if (feed->loaded != feed->next + 1) load(feed, island), *changed = true;
    return entry_at(feed->track, feed->next)[TO];
}
