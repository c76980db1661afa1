// Searching ahead for the next thing that one detector waits for.
#ifndef SINEW_STEP_BREAKPOINTS_SEARCH_H
#define SINEW_STEP_BREAKPOINTS_SEARCH_H

#include "step/breakpoints/tape.h"

typedef struct sinew_searcher {
    sinew_tape tape;
    double start, end; // of the run
    double unit;       // a time that is short for this run, but far from rounding
    double grid;       // the fixed step, or 0
} sinew_searcher;

// Some step must end between `opens` and `closes`.
typedef struct sinew_window {
    double opens, closes;
    bool crossing; // at `closes`; before `opens` no rounding can make it seem to have happened
} sinew_window;

// What a detector that waits for a crossing finds.
typedef struct sinew_forecast {
    sinew_window next;
    double value;
    double settled; // if there is a crossing right now, when it is surely over; otherwise -inf
} sinew_forecast;

sinew_searcher sinew_make_searcher(sinew_signals *signals, bool controlled);
// How far apart two instants near `time` can be by rounding alone.
double sinew_rounding_near(const sinew_searcher *searcher, double time);

// The work is bounded: a search that has found nothing for long names an instant at which to go on.
sinew_forecast sinew_find_crossing(sinew_searcher *searcher, sinew_detector *detector, double time);
// Names a stretch of the next peak's falling flank. With `fresh`, a peak may be under way.
sinew_window sinew_find_peak(sinew_searcher *searcher, sinew_detector *detector, double time, bool fresh);

#endif
