// Finding where functions of the solver's dense output cross zero, from their values alone.
//
// A step is cut into panels, in each of which a polynomial through a few readings shows every function that matters to
// be monotonic or clear of its levels. Two neighbouring readings then bracket each crossing.
#ifndef SINEW_STEP_PANEL_H
#define SINEW_STEP_PANEL_H

#include "base/arena.h"
#include "solve/burst.h"

#include <math.h>
#include <sinew/descriptor.h>

enum { SINEW_PANEL_POINTS = 7, SINEW_MOST_PANELS = 1 << 20 };

// All the functions at one time.
typedef struct sinew_reading {
    double time, *values;
} sinew_reading;

typedef struct sinew_panel {
    size_t count;
    sinew_isa isa;
    sinew_reading at[SINEW_PANEL_POINTS];
    // By function. All are NaN if a reading is not finite.
    double *low, *high;
    double *error;      // of the polynomial, with a wide margin
    double *steadiness; // not negative if that is monotonic
} sinew_panel;

sinew_reading sinew_new_reading(size_t count, sinew_arena *arena);
sinew_panel sinew_make_panel(size_t count, sinew_isa isa, sinew_arena *arena);

// Some of its functions, from that index on, in the same memory.
sinew_panel sinew_part_of_panel(const sinew_panel *panel, size_t first, size_t count);

static inline void sinew_swap_readings(sinew_reading *a, sinew_reading *b) {
    const sinew_reading kept = *a;
    *a = *b;
    *b = kept;
}

typedef void sinew_reader(void *context, sinew_reading *reading, double time);

double sinew_time_in_panel(double from, double to, int point);
// Takes the readings after the first, which is given, and bounds the functions.
void sinew_read_panel(sinew_panel *panel, double to, sinew_reader *read, void *context);

// Whether the readings show every time that a function with finite bounds crosses zero.
bool sinew_shows_zeros(const sinew_panel *panel, size_t index, bool has_just_crossed);
// Whether its polynomial stays within `margin` of the higher reading on either side, or else of `least`.
bool sinew_shows_peaks(const sinew_panel *panel, size_t index, double least, double margin);

// How closely a time in the step can be told.
double sinew_resolution_at(const sinew_stride *stride, double time);

// Too short a panel to be halved, as at a jump.
static inline bool sinew_is_finest(const sinew_stride *stride, double from, double to) {
    return to - from < 256 * sinew_resolution_at(stride, to);
}

// ---- Closing in on a crossing ----

// Start it as all zero.
typedef struct sinew_narrowing {
    int round;
    double moves[2], former_width;
} sinew_narrowing;

// How far from `near` to `far` a function is zero, by Muller's method, which is exact for a ball in flight. The places
// of those two are 0 and 1. Without a `third` value, which is NaN then, it is the secant's.
double sinew_guess_crossing(double near, double far, double third, double third_place);

// The time to read next, given that guess. Bisection takes over where the moves or the gap are slow to shrink.
double sinew_next_trial(sinew_narrowing *narrowing, double from, double to, double guess, double resolution);

// A function's value at some time, and whether that is past its crossing, or near enough to stop at.
typedef struct sinew_trial_point {
    double value;
    bool passed, suffices;
} sinew_trial_point;

// Closes two times in on where one function crosses `level`, and keeps its values there. One that suffices is the
// second.
void sinew_narrow_bracket(const sinew_stride *stride, double times[2], double values[2], double level,
                          sinew_trial_point (*probe)(void *context, double time), void *context);

static inline bool sinew_is_early(const sinew_stride *stride, double time) {
    return time <= stride->from + (stride->to - stride->from) / 64;
}

#endif
