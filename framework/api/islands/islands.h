// Stepping a model's islands apart, under error control.
//
// Each island is a simulation of its own, and none takes notice of a time at which the whole is wanted: the step that
// passes it stays open, and its dense output is shown. The whole only gathers their memory then, and is evaluated for
// its observers. So no bit depends on those times, or on the threads.
//
// A step that is closed cannot be taken back. So the islands that may stop the run, or that have hooks of the user's,
// go first and take turns in the order of time. The rest then catch up on threads, a window of steps at a time.
//
// Patches (island/partition.h) are right only for an interval, after which all islands are made anew from the whole.
// For the same reason, copies of them first take the interval on trial, to see that they agree on their seams.
#ifndef SINEW_API_ISLANDS_ISLANDS_H
#define SINEW_API_ISLANDS_ISLANDS_H

#include "api/lookahead.h"
#include "island/track.h"

#include <stdatomic.h>

typedef struct sinew_island {
    sinew_sim sim;
    sinew_lookahead ahead;
    sinew_island_map map;
    sinew_track track; // empty, unless it is a source
    SINEW_LIST_OF(sinew_feed) feeds;
    size_t weight;
    bool may_be_cut, is_patch, takes_turns;
    bool writes_links;     // a hook may write any of its constants
    bool has_side_effects; // as the program's latest write left it
    uint64_t paced_steps;  // within the length that the pace is taken over

    // Of the present window.
    uint64_t steps;
    sinew_status status;
    double failure_time;
} sinew_island;

typedef struct sinew_cell_value {
    uint32_t cell;
    double value;
} sinew_cell_value;

typedef SINEW_LIST_OF(sinew_island *) sinew_island_list;

typedef struct sinew_islands {
    sinew_restraint restraint; // the whole's, which shows those of the islands
    sinew_sim *whole;
    sinew_arena arena;
    sinew_island_list all; // sources first
    size_t source_count, weight;
    SINEW_LIST_OF(sinew_cell_value) fixed; // what the fixtures hold, in the whole
    sinew_pool *pool;
    int threads, cpus;

    // Each island is in one of these.
    sinew_island_list in_turn, free_sources, free_others;
    double *ends; // of the open steps of the first

    double pace;              // the length of a step in the busiest of those that are free, or 0
    double paced_length;      // of the latest windows, which that is the mean over
    double effort;            // the weight of all steps in the latest window
    _Atomic double deadline;  // by sinew_seconds(), for a stop that waits on an island; or 0
    sinew_statistics counted; // what the whole's counts hold of theirs
    struct sinew_propagation *propagation;
    char *torn; // the message of a failure that some had already passed, or NULL
} sinew_islands;

typedef struct sinew_patching {
    sinew_arena arena; // has the partition, and the extractor's tables
    sinew_partition partition;
    sinew_extractor *extractor;
    int depth;         // of the ghosts, or 0 while there is no partition
    bool deepens;      // they are to be deeper in the next trial
    double overhead;   // of a step, in the vertices of the crowded part
    double rate;       // of the steps, before the patches
    double interval;   // to try next
    double start, end; // of the present one; infinite if no patches are stepping
    bool spoiled;      // a program has written to a patch, and its ghosts do not know
    sinew_islands trial;
} sinew_patching;

// Of all the patches, over one interval.
typedef struct sinew_trial {
    double error; // on the seams, in tolerances
    double steps; // of the busiest
    double gain;  // what stepping them as one would cost, over their cost with this trial
} sinew_trial;

// ---- For the rest of the library ----

// Divides a model that is ready and committed, unless it has been tried since the build.
void sinew_divide(sinew_sim *sim);
// For a simulation that is crowded, or whose islands have asked for it. It may make islands, or replace them.
void sinew_review_patches(sinew_sim *sim);
// These three are for a model that has islands. The first is in place of sinew_settle_instant().
void sinew_settle_islands(sinew_sim *sim);
// Advances to `goal`, the next observation or a stop, or until an island has taken about `count` steps. No step passes
// `until`. Returns the most that any took.
uint64_t sinew_step_islands(sinew_sim *sim, double goal, double until, uint64_t count);
// The rest of sinew_advance_to().
bool sinew_advance_islands(sinew_lookahead *ahead, double time, double slack);
// Gives the whole all that the future depends on. Their steps stay open, and no later bit changes.
void sinew_gather_memory(sinew_sim *sim);
// Frees them. The whole must then be built again before it runs.
void sinew_drop_islands(sinew_sim *sim);

// ---- Between the files of this folder ----

// Makes the partition's islands, in place of any others.
void sinew_make_islands(sinew_sim *sim, const sinew_partition *partition, sinew_extractor *extractor);
// Appends one of them, or its trial. It cannot step until it has been prepared.
sinew_island *sinew_add_island(sinew_islands *islands, sinew_extractor *extractor, size_t index, bool on_trial);
void sinew_prepare_island(void *context);
// Frees the islands, but keeps the threads.
void sinew_clear_islands(sinew_islands *islands);
// Ends all their steps at the whole's time, and shows them there.
void sinew_end_islands_steps(sinew_islands *islands);
// Whether the islands must be reviewed before they go on.
bool sinew_is_review_due(const sinew_sim *sim);
// Takes the patches from the whole's time to `end`. The error is NaN if a stop cuts that short.
sinew_trial sinew_try_patches(sinew_patching *patching, double end);
// Gives them as many threads as the whole may use, up to `most`.
void sinew_choose_island_threads(sinew_islands *islands, size_t most);
// Chooses who takes turns, and the threads.
void sinew_arrange_islands(sinew_islands *islands);
// The context of these three is an island. The first runs the ticks and events of its present instant, if it has not,
// and passes jumps on.
void sinew_settle_island(void *context);
// Ends an open step at the time shown.
void sinew_end_island_step(void *context);
// A callback for its events.
void sinew_take_inputs_at_ticks(void *context);
// Runs `work` on an island, and raises its fault as the whole's.
void sinew_on_island(sinew_islands *islands, sinew_island *island, void (*work)(void *));
_Noreturn void sinew_raise_from(sinew_islands *islands, const sinew_island *island);

// Gives the whole what its observers can read of an island. It is safe on any thread.
void sinew_show_island(const sinew_island *island);
// Once all have been shown at that time.
void sinew_gather_islands(sinew_islands *islands, double time);
void sinew_copy_impacts(const sinew_island *island, bool to_whole);
// Gives the islands what a program has written in the whole.
void sinew_pass_writes(sinew_islands *islands);
void sinew_show_restraints(sinew_restraint *restraint);

#endif
