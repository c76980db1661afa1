// A track: the dense output of a source, recorded for the islands that follow it.
//
// It has an entry for each step, and one without length wherever a value jumps. A follower's steps end where the
// entries do, so they do not depend on how far ahead the source has run.
#ifndef SINEW_ISLAND_TRACK_H
#define SINEW_ISLAND_TRACK_H

#include "island/extract.h"
#include "step/problem.h"

typedef struct sinew_track {
    sinew_model *model; // the source
    double *latest;     // the values of its followed cells where the latest entry ends
    SINEW_LIST_OF(double) entries;
    size_t dropped; // entries, from the front
} sinew_track;

typedef struct sinew_tap_of_feed {
    const sinew_island_input *input;
    uint32_t column; // among the followed cells
} sinew_tap_of_feed;

// What one island takes from one track.
typedef struct sinew_feed {
    const sinew_track *track;
    uint32_t source;
    SINEW_LIST_OF(sinew_tap_of_feed) taps;
    size_t next, loaded; // entries: the first that is not past, and one more than the one in the island's cells
} sinew_feed;

// Once it has all its cells.
void sinew_begin_track(sinew_track *track);
// The solver's latest step, as far as `end`. This moves its states.
void sinew_record_step(sinew_track *track, sinew_solver *solver, double end);
// Once all has happened at that time. It also cuts off a step that was to go further.
void sinew_record_instant(sinew_track *track, double time);
// Forgets the entries before that one.
void sinew_trim_track(sinew_track *track, size_t next);

// Gives the island the values that have jumped by `time`. Returns whether there were any.
bool sinew_take_jumps(sinew_feed *feed, sinew_model *island, double time);
// After that: gives it the curves that go on from there, and returns where they end. `changed` is set if they are new.
double sinew_take_curves(sinew_feed *feed, sinew_model *island, bool *changed);

#endif
