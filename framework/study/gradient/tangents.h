// What the files of this folder share in one run.
#ifndef SINEW_STUDY_GRADIENT_TANGENTS_H
#define SINEW_STUDY_GRADIENT_TANGENTS_H

#include "base/archive.h"
#include "derive/linearized.h"
#include "law/difference.h"
#include "model/hooks/following.h"
#include "model/hooks/hook.h"
#include "step/crossings.h"
#include "step/pairs.h"
#include "study/gradient/sensitivity.h"

struct sinew_images;

// The cells whose tangents a sweep finds.
typedef enum sinew_sweep_kind { SINEW_OF_RATES, SINEW_OF_MEASURES, SINEW_OF_ALL, SINEW_SWEEP_KINDS } sinew_sweep_kind;

// The private data of an instance, as doubles, with a row of tangents for each.
typedef struct sinew_memory {
    sinew_module module;
    double *tangents;
    size_t count, capacity;
    struct sinew_past *past; // in place of those, if it has echoes
} sinew_memory;

// A row has a number for each lane, then one for the rate in time, then padding.
typedef struct sinew_tangents {
    sinew_companion companion; // first, so that the run's calls can get back from it
    sinew_sensitivity_request *request;
    sinew_sim *sim;
    sinew_model *model;
    sinew_arena arena;
    size_t lanes, width;
    double *scales; // by lane: the size of its input, or less if the start bends within that
    double *nudges; // by lane and for the time: how far a difference moves

    size_t cell_count;     // with those of the unknowns' own quantities
    double *rows;          // by cell
    sinew_cells states;    // without the padding
    sinew_cells seeds;     // the other cells that nothing computes, and whose tangents may not be zero
    bool *is_seed;         // by cell, for both
    const uint32_t *rates; // by the cell of a state
    double *cue_rows;      // of the periods of the ticks, the times of the alarms, and last the end of the run

    sinew_solver model_solver; // with no method, for the model's slopes
    double *slopes;            // those, like its states
    struct sinew_sweep *sweeps[SINEW_SWEEP_KINDS];
    bool solves_with_memory; // private data that has tangents lies on the way to an unknown
    bool differenced;        // the latest tangents of the computed cells
    sinew_memory **memories; // by table, or NULL, and by row
    sinew_archive archive;
    SINEW_LIST_OF(struct sinew_past *) pasts;
    SINEW_LIST_OF(struct sinew_followed_group *) groups; // that act by pairs
    struct sinew_jumps *jumps;
    const sinew_node *slopeless; // as the graph of the latest sweep has it
    struct sinew_instant *instant;
    struct sinew_scan *scan;
    struct sinew_variation *variation;
    size_t measured; // of the request's times
} sinew_tangents;

static inline double *sinew_row_at(const sinew_tangents *run, uint32_t cell) {
    return run->rows + cell * run->width;
}

static inline double *sinew_new_rows(const sinew_tangents *run, size_t count, sinew_arena *arena) {
    return SINEW_NEW(arena, double, count * run->width);
}

static inline sinew_locator *sinew_locator_of(const sinew_tangents *run) {
    return run->sim->timeline.locator;
}

static inline sinew_holds *sinew_holds_of(const sinew_tangents *run) {
    return sinew_locator_of(run) ? &sinew_locator_of(run)->holds : NULL;
}

// How far from an instant the two sides of it are read.
static inline double sinew_margin_of(const sinew_tangents *run) {
    return 1e-11 * run->sim->solver.stride.length + 16 * sinew_shortest_step(&run->sim->solver);
}

// ---- sensitivity.c ----

// Puts the model at a time in its latest step. Beyond the ends of that, only the time moves.
void sinew_move_model(sinew_tangents *run, double time);
// Takes the measures that are due before `time`, within the latest steps of the model and of its tangents.
void sinew_measure_before(sinew_tangents *run, double time);
void sinew_check_cancelled(const sinew_tangents *run);
// "There is no derivative by <the lane's input> at t = ...: <the rest>".
_Noreturn __attribute__((format(printf, 4, 5))) void
sinew_deny_derivative(const sinew_tangents *run, size_t lane, const sinew_place *place, const char *format, ...);

// ---- start.c ----

// Builds the model and runs its first instant; with lanes, it also finds all the tangents there.
void sinew_start_tangents(sinew_tangents *run);

// ---- forward.c ----

void sinew_add_seed(sinew_tangents *run, uint32_t cell);
// Finds the tangents of computed cells, and their rates in time, at the present states and time.
void sinew_sweep_forward(sinew_tangents *run, sinew_sweep_kind kind);
// The slopes of the states' tangents there, [state][lane]. With `again`, nothing has changed since but the tangents.
void sinew_find_tangent_slopes(sinew_tangents *run, bool again, double *slopes);
void sinew_compute_measures(sinew_tangents *run);
void sinew_find_model_slopes(sinew_tangents *run, double *slopes);

// A function of some numbers, each of which has a row of tangents. It is in scratch memory.
typedef struct sinew_differencing {
    SINEW_LIST_OF(sinew_perturbation) inputs;
    SINEW_LIST_OF(const double *) rows;
    const double *states; // if the results are their rates, in which terms of their size may cancel; or NULL
} sinew_differencing;

void sinew_add_nudge(const sinew_tangents *run, sinew_differencing *work, double *input, const double *row);
// Of the states, the seeds and the time.
void sinew_nudge_model(const sinew_tangents *run, sinew_differencing *work);
// Puts the inputs `step` along a lane from where they were.
void sinew_nudge_along(const sinew_differencing *work, size_t lane, double step);
// Returns a row for each of the `count` results, of which the first `lanes` numbers are found.
double *sinew_difference_lanes(const sinew_tangents *run, const sinew_differencing *work,
                               void (*function)(void *, double *), void *context, size_t count, size_t lanes);

// All that an evaluation changes. It is in scratch memory.
typedef struct sinew_saved_cells {
    double *cells;
    bool evaluated, shown, sums_in_use, stepping;
} sinew_saved_cells;

sinew_saved_cells sinew_save_cells(const sinew_tangents *run);
void sinew_restore_cells(const sinew_tangents *run, const sinew_saved_cells *saved);

// ---- memory.c ----

typedef struct sinew_image {
    double *words;
    size_t count;
} sinew_image;

sinew_holdings sinew_holdings_of(const sinew_module *module);
// In scratch memory; empty if it has no private data, or follows its inputs.
sinew_image sinew_read_image(sinew_tangents *run, sinew_module *module);
// The word as a number, or 0 if it is rather a count, an address or an infinity.
double sinew_number_in(double word);
sinew_memory *sinew_memory_at(sinew_tangents *run, const sinew_table *table, uint32_t row);
void sinew_keep_memory_rows(sinew_tangents *run, sinew_memory *memory, const double *rows, size_t count);
// Whether its update reads private data that may have tangents.
bool sinew_remembers(const sinew_tangents *run, const sinew_table *table);
// Finds the tangents of the results of such updates.
void sinew_difference_updates(sinew_tangents *run, const sinew_pass *pass, size_t lanes);
// Adds the memories of those tables, whose offsets and words `function` then sees moved.
void sinew_nudge_memories(sinew_tangents *run, sinew_differencing *work, struct sinew_images **list);
void sinew_write_images(sinew_tangents *run, const struct sinew_images *list);

// A number that is about to be written, and its tangent at a time that moves with the writing.
typedef struct sinew_pending_write {
    uint32_t cell;
    const double *total, *timing;
} sinew_pending_write;

typedef SINEW_LIST_OF(sinew_pending_write) sinew_writes;

// The tangent in a row, seen from a time that moves by `timing`. It is in scratch memory.
double *sinew_total_of(const sinew_tangents *run, const double *row, const double *timing);
// Tries the hook, and takes back all that it does. Appends what it will write, and gives its memory its new tangents.
// Returns whether it stops the run.
bool sinew_difference_hook(sinew_tangents *run, const sinew_frame *frame, sinew_module module, const double *timing,
                           sinew_writes *writes);

// ---- pairs.c ----

void sinew_begin_pairs(sinew_tangents *run);
// Whether the node is of groups that give their switches and tangents.
bool sinew_is_followed_by_pairs(const sinew_node *node);
// Finds the tangents of the results of a pass of such groups.
void sinew_pass_groups(sinew_tangents *run, const sinew_pass *pass, size_t lanes);
// After a jump: settles their switches, and gives a cause for each that the latest step landed on. The tangents of the
// vacant slots become zero, and so do their `slopes` from before the jump.
void sinew_follow_pairs(sinew_tangents *run, double *slopes);

// ---- history.c ----

// The tangent of a followed input, over as much of the past as its echoes need.
typedef struct sinew_past sinew_past;

void sinew_begin_pasts(sinew_tangents *run);
// Adds the offsets of its echoes, as they are at the present cells.
void sinew_nudge_echoes(sinew_tangents *run, sinew_past *past, sinew_differencing *work);
uint32_t sinew_followed_cell(const sinew_past *past);
// Over the tangents' latest step.
void sinew_record_pasts(sinew_tangents *run, double from, double to);
// Whether an echo has read beyond what was recorded, since this was last asked. If so, what was recorded after `from`
// becomes the guess for another try.
bool sinew_has_guessed(sinew_tangents *run);
void sinew_rewind_pasts(sinew_tangents *run, double from);
// On the two sides of an instant, once the tangents are swept. `timing_of` may give NULL.
void sinew_open_seams(sinew_tangents *run);
void sinew_close_seams(sinew_tangents *run, double time, const double *(*timing_of)(sinew_tangents *, uint32_t cell));
// The first time between these at which an echo passes a seam, or infinity.
double sinew_next_echoed_seam(sinew_tangents *run, double from, double to);
// Gives a cause for each echo that passes a jump within `reach` of the present time.
void sinew_find_echoed_jumps(sinew_tangents *run, double reach);
void sinew_forget_pasts(sinew_tangents *run);

// ---- variation.c: the equations of the states' tangents, and their solver ----

void sinew_begin_variation(sinew_tangents *run);
void sinew_end_variation(sinew_tangents *run);
// Once in each of the model's steps.
void sinew_choose_floors(sinew_tangents *run);
// Takes the rows of the states over a smooth stretch of the model's latest step. An end is `sharp` at an instant.
void sinew_advance_tangents(sinew_tangents *run, double from, double to, bool sharp_end);
// Puts the model and the rows of the states at a time in the latest step of that.
void sinew_move_tangents(sinew_tangents *run, double time);
// The rows of the states have jumped, or their slopes have.
void sinew_restart_variation(sinew_tangents *run);

// ---- scan.c: what happens inside a step ----

void sinew_begin_scan(sinew_tangents *run);
// Takes the tangents over the model's latest step, up to the simulation's time. At an instant, it leaves the model
// just before that.
void sinew_cross_step(sinew_tangents *run, bool at_instant);

// ---- instant.c ----

void sinew_begin_instants(sinew_tangents *run);
// With the model just before an instant. `switches` says that some may be crossed there, and `landed` that one is.
void sinew_open_instant(sinew_tangents *run, bool switches, bool landed);
// With the model just after it. It does nothing unless one is open.
void sinew_close_instant(sinew_tangents *run, bool ends_step);
// Before the hooks of SINEW_STEP.
void sinew_pass_step_hooks(sinew_companion *companion);
// What an element of a node computes jumps at this instant, whose time moves by `timing`. `node` may be NULL.
void sinew_add_cause(sinew_tangents *run, const sinew_node *node, uint32_t element, const double *timing);
// That of the end of the run. It notes the end as an instant.
const double *sinew_final_timing(sinew_tangents *run);
// Ends the run if a rate jumps in the present step, at a time that moves. NULL takes that back.
void sinew_note_graze(sinew_tangents *run, const char *name, const sinew_place *place);

// ---- causes.c ----

// The timing of the zero of a function with this row, in scratch memory.
double *sinew_timing_of_zero(const sinew_tangents *run, const double *row);
void sinew_list_jumps(sinew_tangents *run);
const sinew_nodes *sinew_nodes_with_jumps(const sinew_tangents *run);
// By lane, in scratch memory: it moves a switch that is exactly at a jump. The tangents of all cells must be swept.
const bool *sinew_find_lanes_off_jumps(sinew_tangents *run, size_t lanes);
// Adds a cause for each switch and guard that is at its level, within `reach` of the time; with `landed`, at least one.
void sinew_find_causes(sinew_tangents *run, double reach, bool landed);
// Puts the tangents on the surfaces that slide.
void sinew_keep_to_surfaces(sinew_tangents *run);
// For judging jumps: a state that has been zero so far has no tolerance to speak of.
double sinew_least_tolerance(const sinew_tangents *run, const double *slopes);
// The saltation of a jump in the slopes that no switch explains, with the model just before it.
void sinew_pass_hidden_jump(sinew_tangents *run, const double *before, const double *after);

#endif
