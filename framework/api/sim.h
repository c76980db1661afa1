// A simulation: a model, its plan, and how far it has run.
#ifndef SINEW_API_SIM_H
#define SINEW_API_SIM_H

#include "api/audit.h"
#include "api/host.h"
#include "api/vacancies/vacancies.h"
#include "event/events.h"
#include "model/hooks/hook.h"
#include "model/nodes/watch.h"
#include "native/native.h"
#include "step/clock.h"
#include "step/follow.h"
#include "step/locator.h"
#include <sinew/inspect.h>

typedef struct sinew_timed_observer {
    sinew_observer *observer;
    sinew_clock clock;
} sinew_timed_observer;

// What a run needs of the prepared model, per build.
typedef struct sinew_timeline {
    double step;                      // run.dt, unless a module has changed it
    double step_limit;                // what the groups allow from the present states; 0 if they have not been asked
    uint32_t carefree_steps;          // fixed steps to take before asking the groups what they need
    uint32_t steps_to_audit;          // at least 1
    sinew_audit *audit;               // for faults that give finite nonsense
    sinew_clock grid;                 // of fixed steps
    bool on_grid;                     // the time is a tick of it
    sinew_breakpoints *breakpoints;   // or NULL
    sinew_locator *locator;           // or NULL
    struct sinew_pair_locator *pairs; // or NULL
    sinew_events *events;             // or NULL
    sinew_horizon horizon;            // the next breakpoint, tick or timed event, or else the end
    bool horizon_known;
    double inputs_end;          // an island knows what it follows only so far
    sinew_followers *followers; // or NULL
    bool jumped;                // since they last heard
    bool settled;               // all that belongs to the present instant has happened
    bool eventful;              // there is more to do after a step than to observe
    SINEW_LIST_OF(sinew_timed_observer) observers;
    SINEW_LIST_OF(double) bands; // when each run of those is next due
    double next_observation;
    SINEW_LIST_OF(sinew_frame) step_hooks;
    sinew_nodes bounded_wires;
    sinew_nodes handed_wires; // to laws in C, which may swallow the NaN of a condition
    bool committed;           // every module is marked as running
    bool divided;             // islands have been looked for
    uint64_t instants;        // steps that something has ended early
    uint64_t patience;        // how many of those call for patches; UINT64_MAX if none do
    double first_instant;     // of those, and the count of steps there
    uint64_t first_step;
    struct sinew_inspection *inspection; // or NULL
    struct sinew_logs *logs;             // or NULL
} sinew_timeline;

typedef struct sinew_flushing {
    bool under_way;     // a step has been completed
    bool failed;        // in the latest call that ran, so no old file is replaced
    double due, looked; // by the wall clock
    uint64_t steps_between_looks, steps_to_look;
} sinew_flushing;

// Goes along with each step of a whole model, as a gradient does. It must leave the cells as it finds them.
typedef struct sinew_companion sinew_companion;
struct sinew_companion {
    void (*after_step)(sinew_companion *companion);   // once its end is known, and before anything happens there
    void (*before_hooks)(sinew_companion *companion); // those of SINEW_STEP
};

struct sinew_sim {
    sinew_model model; // first, so that a service can get from its module to the simulation
    sinew_spec spec;
    sinew_model_graph graph;
    sinew_plan plan;
    sinew_solver solver;
    sinew_timeline timeline;
    sinew_vacancies vacancies;
    sinew_plugins plugins;
    sinew_native native;
    sinew_jit jit;
    sinew_name *handle_names;
    SINEW_LIST_OF(struct sinew_handle_slot *) handles;
    sinew_arena description;
    sinew_arena findings; // of the latest sweep or search

    bool accepts_new_code; // on resuming
    bool unusable;         // a built-in type was refused, and so is every call
    bool built;            // the latest build succeeded
    bool changed;          // since then
    bool grown;            // by more than removals
    sinew_name *mentioned; // the words in those changes
    int mentions_lost;
    bool replan;
    uint64_t builds;
    int threads, pool_threads;
    sinew_pacer *pacer; // or NULL
    void *pacer_context;
    sinew_progress_callback *on_progress; // or NULL
    void *progress_context;
    double progress_due;                // by the wall clock
    void (*before_cues)(void *context); // or NULL: runs at an instant of ticks or timed events, before anything happens
    void *cues_context;
    sinew_companion *companion;      // or NULL
    struct sinew_islands *islands;   // that step in its place, or NULL
    struct sinew_patching *patching; // or NULL
    bool moves_fixtures;             // the program has written to a wall or the like, so islands may not count on any
    struct sinew_coupling *coupling; // or NULL
    bool paused;                     // between two calls of couple.h, where a step may be open
    sinew_spectator spectator;
    double next_frame;
    sinew_flushing flushing;

    double time;
    sinew_statistics statistics;
    bool stopped;
};

// Runs `work(context)` as a public call: it sets the floating-point mode, catches faults and frees scratch memory.
sinew_status sinew_guard(sinew_sim *sim, void (*work)(void *), void *context);
// The same for work whose result comes from updates. It fails if one of those has written a static, and gives that as
// the cause of any other failure.
sinew_status sinew_guard_updates(sinew_sim *sim, void (*work)(void *), void *context);
// Makes the run an ordinary one again, at the host's time; or only lets go of what the pause holds.
sinew_status sinew_end_pause(sinew_sim *sim);
void sinew_forget_pause(sinew_sim *sim);
// These raise faults.
void sinew_make_ready(sinew_sim *sim);
// The same for running, or for reading or writing what an expression names; see vacancies/. `expression` may be NULL.
void sinew_make_ready_for(sinew_sim *sim, const char *expression);
static inline void sinew_go_native(sinew_sim *sim) {
    const bool wanted = sim->native.demanded || (sim->native.automatic && !sim->pacer);
    if (wanted && sim->plan.evaluations >= sim->plan.translation.next_look)
        sinew_consider_native(&sim->native, &sim->plan, sim->time);
}
// From now on the modules keep their running values when the model changes.
void sinew_commit(sinew_sim *sim);
// Undoes that. The model must be built again.
void sinew_start_afresh(sinew_sim *sim);
// Calls the program's callback, if that is due.
void sinew_report_progress(sinew_sim *sim, double fraction);
// The plan and the laws may have counted on the old value of a constant.
void sinew_note_new_value(sinew_sim *sim, const sinew_variable *variable, uint32_t cell, bool in_every_row);
// After cells were written from outside.
void sinew_note_write(sinew_sim *sim);
// The variable and the cells of what sinew_find() takes.
const sinew_variable *sinew_find_cells(sinew_sim *sim, const char *path, const uint32_t **cells, size_t *count);
// Applies an entry of `set` to a running model with no new build. Returns false, having done nothing, unless it gives
// a plain number to one state or constant input, and no hook would have to check it.
bool sinew_set_in_place(sinew_sim *sim, const sinew_value *entry);

// Refuses to run while another is writing one of the files.
void sinew_begin_writing(sinew_sim *sim);
// When the run has ended, stopped or failed with `status`: flushes, and frees the files for others. It raises nothing.
sinew_status sinew_end_writing(sinew_sim *sim, sinew_status status);
// As sinew_take_steps(), with the flushes that fall due.
void sinew_step_and_flush(sinew_sim *sim, double until, uint64_t count);
// Call it only once the run is under way.
void sinew_flush_if_due(sinew_sim *sim);
void sinew_flush_below(sinew_sim *sim, sinew_array *array);

void sinew_make_timeline(sinew_sim *sim);
// Runs the ticks and events of the present instant, at the start or after a change from outside.
void sinew_settle_instant(sinew_sim *sim);
// Fewer than `count` if they reach `until`, or the run is stopped.
void sinew_take_steps(sinew_sim *sim, double until, uint64_t count);
// The parts of a step, for api/lookahead.c, which searches and observes between the last two.
double sinew_farthest_step_end(sinew_sim *sim);
void sinew_begin_step(sinew_sim *sim, double until);
void sinew_finish_step(sinew_sim *sim, bool cut_short);
// For a step that ends at the simulation's time after all. What it saw beyond is forgotten, and the instant must then
// be settled.
void sinew_abandon_step(sinew_sim *sim);

void sinew_schedule_observers(sinew_sim *sim);
// Brings the cells of a watch up to date.
void sinew_compute_watch(sinew_sim *sim, sinew_watch *watch);
// Raises a fault if a NaN among them comes from a condition.
void sinew_copy_watch(sinew_model *model, const sinew_watch *watch, double *numbers);
// Calls the observers that are due at `time`, whose states are in place; with `all`, every one that has not seen it.
void sinew_observe(sinew_sim *sim, double time, bool all);
// Calls those that are due within the latest step, before the simulation's time. Then puts the states at `end`.
// A pacer may end the step sooner, which leaves the simulation's time there and the instant not settled.
void sinew_observe_within(sinew_sim *sim, double end);

// The most threads to use, or 0 for one on each CPU.
static inline int sinew_threads_wanted(const sinew_sim *sim) {
    return sim->model.spec->one_thread ? 1 : sim->threads;
}

static inline void sinew_pass_on(sinew_sim *sim, sinew_status status) {
    if (status != SINEW_OK) sinew_raise_again(&sim->model.fault);
}

static inline bool sinew_is_stopping(const sinew_sim *sim) {
    return __atomic_load_n(&sim->model.state.stop_requested, __ATOMIC_RELAXED);
}

// Whether some condition can change within a step.
static inline bool sinew_is_watching(const sinew_sim *sim) {
    return sim->timeline.events && sim->timeline.events->searching;
}

// Whether so many steps have ended early that it might do better in patches.
static inline bool sinew_is_crowded(const sinew_sim *sim) {
    return sim->timeline.instants >= sim->timeline.patience;
}

// By more than rounding.
static inline bool sinew_precedes(const sinew_sim *sim, double a, double b) {
    return sinew_earlier(a, b, sim->model.run.start);
}

// Puts the states at `time`, where a step that has been searched is to end, and observes on the way.
static inline void sinew_arrive(sinew_sim *sim, double time, bool paced) {
    if (paced || sinew_precedes(sim, sim->timeline.next_observation, sim->time))
        sinew_observe_within(sim, time);
    else
        sinew_interpolate(&sim->solver, time);
    if (sim->model.state.cells[SINEW_TIME_CELL] != time) sim->plan.evaluated = false;
    sinew_set_plan_time(&sim->plan, time, sim->solver.stride.held_time);
}

#endif
