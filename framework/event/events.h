// Ticks and events as the run goes. The run asks when the next timed one is, has each step searched for conditions
// that turn true, and then lets everything happen that belongs to the instant it has reached.
//
// All that the future depends on is in the model's cells or follows from the time. So this can be made anew between
// any two steps.
#ifndef SINEW_EVENT_EVENTS_H
#define SINEW_EVENT_EVENTS_H

#include "event/agenda.h"
#include "event/rest.h"
#include "step/bands.h"
#include "step/breakpoints/breakpoints.h"
#include "step/conditions.h"

// A condition of one instance that has turned true.
typedef struct sinew_firing {
    sinew_instance instance;
    bool located; // within a step, at the zero of its boundary guard
    bool on_boundary;
    sinew_series approach; // of that guard, before anything was written
    bool dying;            // it is a bounce that loses speed, and so will come to rest
    bool crept;            // it fired for barely exceeding the rate that its margin tolerates
} sinew_firing;

typedef struct sinew_change {
    uint32_t cell;
    double number;
    const sinew_variable *variable;
    const sinew_act *act;
    const sinew_value *value; // or NULL, from a hook
} sinew_change;

// It decides only whether the run fails, so it need not outlive a build.
typedef struct sinew_chatter {
    double origin, since; // when the counting began, and its latest window
    uint64_t count;       // of firings in that window
    double pace;          // the mean interval, when it last halved or doubled
    int doublings, repeats;
    double latest;
    sinew_instance suspect;
} sinew_chatter;

// An instance with its cells at hand, for the passes over all of them.
typedef struct sinew_watched {
    sinew_instance instance;
    uint32_t phase, margin;
    uint32_t lone_guard;   // its index, if the instance is one comparison with no alternative; else UINT32_MAX
    sinew_logic_kind kind; // of that
} sinew_watched;

// All conditions as one, so that reading them costs the same whether they were counted or written one by one.
typedef struct sinew_roster {
    sinew_program program;
    bool needs_evaluation;
    uint32_t *cells, *conditions; // by guard
    SINEW_LIST_OF(sinew_watched) watched;
    SINEW_LIST_OF(sinew_instance) marginal; // those that are not at rest, and may have a margin
} sinew_roster;

// One comparison of one instance.
typedef struct sinew_comparison {
    size_t index; // among all
    uint32_t guard;
    sinew_instance instance;
} sinew_comparison;

// A cell of a condition's memory, as it was before a search changed it.
typedef struct sinew_former_value {
    uint32_t cell;
    double value;
} sinew_former_value;

typedef struct sinew_events {
    sinew_conditions conditions; // first, so that the locator's calls can get back from it
    sinew_model *model;
    sinew_plan *plan;
    sinew_solver *solver;
    sinew_breakpoints *breakpoints; // or NULL
    sinew_triggers *triggers;
    sinew_agenda agenda;
    sinew_contacts contacts;
    sinew_roster roster;

    bool searching;                         // some condition can change within a step
    sinew_reading present, end, bracket[2]; // of the guards
    sinew_shaker shaker;
    double *bands, *wavers, *last_guards; // by guard
    // Of the present step.
    bool searched, happens;
    bool banded, end_known, wavers_known; // those belong to it
    SINEW_LIST_OF(sinew_former_value) formers;
    SINEW_LIST_OF(sinew_comparison) active; // those that may cross in the present panel

    SINEW_LIST_OF(sinew_firing) firings;
    SINEW_LIST_OF(sinew_instance) sunk; // those whose memory says so
    SINEW_LIST_OF(sinew_act *) due;
    SINEW_LIST_OF(sinew_change) changes; // of this round
    size_t changes_made;
    uint32_t *change_of; // by cell, from 1
    const sinew_act *acting;
    struct sinew_ticking **tickings; // by table, made when first needed
    uint64_t batches;
    bool released; // some contacts have ended, but are still listed
    bool changed;  // the model or its contacts, since the run last heard

    void (*before_ticks)(void *context); // or NULL: runs at an instant, between its timed events and its clocks
    void *ticks_context;
    void (*before_acts)(void *context); // or NULL: runs before those that are due read anything
    void *acts_context;

    sinew_chatter chatter;
} sinew_events;

// NULL if the model has no triggers.
sinew_events *sinew_make_events(sinew_solver *solver, sinew_breakpoints *breakpoints, double time);

// Of the solver's latest stride, up to `time`, which the locator has searched unless it is a fixed step. If something
// happens in it, returns true and the first such `time`. The caller must then put the states there with the solver's
// `interpolate`.
bool sinew_search_step(sinew_events *events, double *time);
// Gives the conditions the memory that they had before that.
void sinew_forget_search(sinew_events *events);
// Once the states are at the end of the step, or at that time, and before anything else changes them.
void sinew_end_step(sinew_events *events);

typedef enum sinew_arrival {
    SINEW_SMOOTHLY, // at the end of a step
    SINEW_AT_JUMP,  // likewise, where something switches with time
    SINEW_AFRESH,   // at the start, or after the model was changed from outside
} sinew_arrival;

// Runs the ticks and events of the instant until all is quiet. Returns whether the solver must restart.
bool sinew_meet_instant(sinew_events *events, double time, sinew_arrival arrival);

// A state, an input or a held variable has jumped.
void sinew_note_change(sinew_events *events);

// The services of a TICK hook.
bool sinew_is_cause(const sinew_events *events, sinew_module *module, const char *name);
void sinew_queue_linked(sinew_events *events, sinew_module *module, const char *path, const double *numbers);

// ---- Between the files of this folder ----

void sinew_prepare_search(sinew_events *events);
// Changes a condition's memory, in a way that the forgetting of a search undoes.
void sinew_remember(sinew_events *events, sinew_instance instance, sinew_memory_slot slot, double value);
void sinew_make_roster(sinew_events *events);
// Lists the instances that have margins. Whoever reads guards must call this first, if any may have got one since.
void sinew_find_margins(sinew_events *events);
// Reads the guards at the plan's states and time. Those of contacts must then be replaced.
void sinew_read_guards(sinew_events *events, double *guards);
// Whether the condition holds. With `other`, whether it may hold anywhere between the two readings.
bool sinew_may_hold(sinew_instance instance, const double *guards, const double *other);
// Moves an instance and its alternatives to the phases that the guards give. Returns whether that fires any, or ends
// its rest.
bool sinew_judge(sinew_events *events, sinew_instance instance, const double *guards);
// Judges all that are in a phase from `first` to `last`.
void sinew_judge_phases(sinew_events *events, const double *guards, sinew_phase first, sinew_phase last);
bool sinew_any_nan(const sinew_events *events, const double *guards);
// An instance whose condition was NaN at the latest reading, or else all zero.
sinew_instance sinew_find_undecided(const sinew_events *events);
// Ends the margins of the guards that have left them.
void sinew_leave_margins(sinew_events *events, const double *guards);

// After an instant, under error control: gives a dead band to each guard that lies flat on zero.
void sinew_open_dead_bands(sinew_events *events);
// Before a step is searched: widens them to hold its errors.
void sinew_review_dead_bands(sinew_events *events);
// Whether a guard that seems to have crossed to this value at `time`, within the step, counts as not having moved.
bool sinew_wavers(sinew_events *events, sinew_comparison own, double time, double value);
// Early in a step over which a guard grows from next to nothing: the rounding of the dense output. Later, 0.
double sinew_rounding_near_start(sinew_events *events, size_t index, double time);

// Correcting a contact may move its neighbours a little way over their boundaries. This gives them margins.
void sinew_allow_for_correction(sinew_events *events);

// Before and after the writes of the firings: each may come to rest, or else gets its margin.
void sinew_note_approaches(sinew_events *events);
void sinew_note_departures(sinew_events *events);

// Between those two: the highest speed of approach that is too low for a bounce to be followed, or 0.
double sinew_gentle_speed(sinew_events *events);

// Before the firings: a bounce that is only a rounding error deep is on its boundary, and so may not fire yet.
void sinew_forgive_rounding(sinew_events *events);
// After a firing away from the boundary. A bounce must get the body clear, and is watched until it has.
void sinew_note_depth(sinew_events *events, sinew_instance instance);
void sinew_find_sunk(sinew_events *events);
// Ends the run if one of those has turned to go deeper.
void sinew_check_sunk(sinew_events *events);

// Ends the run if it would never get through the firings.
void sinew_check_chatter(sinew_events *events, const sinew_firing *firing, double time);
_Noreturn void sinew_blame_event(sinew_events *events, sinew_instance instance, const char *deed, const char *problem);
_Noreturn void sinew_blame_firing(sinew_events *events, sinew_instance instance, const char *problem);

void sinew_make_due(sinew_events *events, sinew_act *act, uint32_t field);
// With nothing else due. If the cue's module counts every row, it ticks for all of this instant's but the last.
void sinew_tick_at_other_rows(sinew_events *events, const sinew_cue *cue, double time);
// Runs the due acts. All of them read before any writes.
void sinew_run_due(sinew_events *events);
// Changes of one round may not contradict each other.
void sinew_end_round(sinew_events *events);

static inline sinew_comparison sinew_comparison_at(const sinew_events *events, size_t index) {
    const sinew_condition *condition = &events->triggers->conditions.items[events->roster.conditions[index]];
    const uint32_t offset = (uint32_t)(index - condition->first), elements = (uint32_t)condition->count;
    return (sinew_comparison){index, offset / elements, {condition, offset % elements}};
}

static inline bool sinew_is_inequality(const sinew_condition *condition, size_t guard) {
    return condition->guards.items[guard] <= SINEW_NOT_BELOW;
}

static inline bool sinew_has_dead_band(const sinew_model *model, sinew_instance instance) {
    return *sinew_memory_of(model, instance, SINEW_MARGIN) > 0 &&
           *sinew_memory_of(model, instance, SINEW_RATE_MARGIN) == INFINITY;
}

// -1, 0 or 1; 2 for NaN.
static inline int sinew_side_of(double guard) {
    return guard > 0 ? 1 : guard < 0 ? -1 : guard == 0 ? 0 : 2;
}

#endif
