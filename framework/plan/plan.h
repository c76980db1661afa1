// The plan: a model compiled into programs that evaluate it.
#ifndef SINEW_PLAN_PLAN_H
#define SINEW_PLAN_PLAN_H

#include "base/pool.h"
#include "plan/order.h"
#include "plan/program.h"
#include "solve/problem.h"

// Changes some derivatives between an evaluation and the sink, and then puts back what must not stay changed.
typedef struct sinew_restraint sinew_restraint;
struct sinew_multipliers;
struct sinew_restraint {
    void (*apply)(sinew_restraint *restraint), (*undo)(sinew_restraint *restraint);
    void (*show)(sinew_restraint *restraint); // changes those that are outputs, and all that follows from them
    void (*join)(sinew_restraint *restraint, struct sinew_multipliers *system); // adds its constraints and residuals
    bool read_back; // the model itself reads such an output, and not only its observers
};

// Changes some cells, and all that follows from them, as the last part of every evaluation.
typedef struct sinew_amendment sinew_amendment;
struct sinew_amendment {
    void (*amend)(sinew_amendment *amendment);
    bool slides; // it mixes two sides of a switch, which the graph knows nothing of
};

// A program in phases, each made of tasks that may run side by side.
typedef struct sinew_phased_program {
    sinew_program calls;
    SINEW_LIST_OF(size_t) task_ends;  // in calls
    SINEW_LIST_OF(size_t) phase_ends; // in tasks
} sinew_phased_program;

// The subdomains of a large model can be at different stages of a step, so each has its own time and sink.
typedef struct sinew_subdomain {
    _Alignas(64) double time;
    sinew_sink *sink;
} sinew_subdomain;

// How far a plan is on its way to compiled code.
typedef struct sinew_translation {
    uint64_t next_look;       // in evaluations; UINT64_MAX once the code has had its chance to take the place of calls
    double began, first_time; // the clock and the model's time when it began to step, or zeros
    bool may_return;          // it has had that chance, and would get another for new work
} sinew_translation;

enum { SINEW_COMPANIONS = 2 };

typedef struct sinew_plan {
    sinew_model *model;
    sinew_arena arena;
    sinew_arena notes; // what only planning reads, kept apart so that the data of the calls lie close together
    sinew_isa isa;
    sinew_passes passes;
    sinew_phased_program minimal;   // what the derivatives need, and the finishing
    sinew_phased_program full;      // every variable, and no finishing
    sinew_phased_program finishing; // alone, after `full`
    sinew_phased_program fused;     // `minimal` for each stage of a step; only for a large model
    uint32_t fused_stages;
    const double *stage_times;
    sinew_sink *const *stage_sinks;
    struct sinew_jobs *jobs;                 // NULL for a small model
    uint32_t subdomain_count, *subdomain_of; // by tile
    sinew_subdomain *subdomains;
    SINEW_LIST_OF(struct sinew_group_call *) limiters; // the groups with a say in the step
    bool drafting;                                     // those that remember pairs write new records
    sinew_pool *pool;                                  // or NULL
    sinew_sink *sink;
    // Vectors like the states that the sink will touch, to prefetch; or NULL.
    const double *companions[SINEW_COMPANIONS];
    sinew_restraint *restraint;                        // or NULL
    struct sinew_projector *projector;                 // or NULL without unknowns
    sinew_amendment *amendment;                        // or NULL
    SINEW_LIST_OF(const sinew_variable *) quaternions; // those that are states
    sinew_program turning;                             // finds their rates alone; made when first needed
    sinew_nodes constraints;                           // of the CONSTRAIN hooks that may have work to do
    bool grouped;                                      // a group's update is among the calls, and it may raise a fault
    bool steered;                                      // a wire may move one of these constraints
    struct sinew_stepper *stepper;                     // compiled code that takes whole fixed steps, or NULL
    sinew_translation translation;
    bool sums_in_use; // `full` has run since they were zeroed
    bool evaluated;   // and every variable still belongs to the present states and time
    bool shown;       // and the restraint has been shown in them
    uint64_t evaluations;
} sinew_plan;

// Frees the programs and all that goes with them.
void sinew_clear_plan(sinew_plan *plan);
// Compiles `passes`. Call it again if a variable marked `alike` or `dormant` no longer is.
void sinew_compile_plan(sinew_plan *plan);

// For initial values that read unknowns: finds the two in turn, until they agree.
void sinew_iterate_initial_values(sinew_plan *plan, sinew_passes starting);

// Prepares sinew_derive_stages(), for this plan and any compiled later.
void sinew_fuse_stages(sinew_plan *plan, uint32_t stages);
// Those of a pass in a model of one tile, in the plan's order for each sum. They are in scratch memory.
sinew_additions sinew_list_additions(sinew_emitter *emitter, const sinew_pass *pass);
// Marks, by cell, all that the marked cells are computed from. Returns by pass, in scratch memory, whether it has a
// part.
bool *sinew_mark_upstream(const sinew_plan *plan, bool *cells);
// The same, without what only the branches read that constants rule out.
void sinew_mark_influences(const sinew_plan *plan, bool *cells);

static inline bool sinew_slides(const sinew_plan *plan) {
    return plan->amendment && plan->amendment->slides;
}

// For building a program. The first appends the minimal calls for all the rows of an update, for one thread.
void sinew_emit_whole_update(sinew_plan *plan, const sinew_node *node, sinew_program *program);
void sinew_append_to_task(sinew_plan *plan, sinew_phased_program *program, sinew_call call);
void sinew_end_task(sinew_plan *plan, sinew_phased_program *program, bool end_phase);

// At an end of a step, where something may switch, the time moves a few roundings inward, so that every expression and
// module sees the step's own side of the switch.
static inline double sinew_time_within(const sinew_model *model, double time, double held_time) {
    if (!model->state.unbroken.known || held_time < model->state.unbroken.from || held_time > model->state.unbroken.to)
        return time;
    return time < model->state.unbroken.from ? model->state.unbroken.from
           : time > model->state.unbroken.to ? model->state.unbroken.to
                                             : time;
}

// Comparisons with `t` see `held_time`.
static inline void sinew_set_plan_time(sinew_plan *plan, double time, double held_time) {
    const double within = sinew_time_within(plan->model, time, held_time);
    if (within != time) plan->evaluated = false;
    plan->model->state.cells[SINEW_TIME_CELL] = within;
    plan->model->state.cells[SINEW_HELD_TIME_CELL] = held_time;
}

// Gives `sink` the derivatives at the present states and time.
void sinew_derive(sinew_plan *plan, sinew_sink *sink);
// In a small model the bookkeeping rivals the work. While the first of these holds, the second is all that
// sinew_derive() does, and leaves it holding.
static inline bool sinew_derives_plainly(const sinew_plan *plan) {
    return !(plan->evaluated | plan->sums_in_use | (plan->minimal.calls.count == 0) |
             ((uintptr_t)plan->restraint | (uintptr_t)plan->amendment | (uintptr_t)plan->pool | (uintptr_t)plan->jobs));
}

static inline void sinew_derive_plainly(sinew_plan *plan, sinew_sink *sink) {
    plan->evaluations++;
    plan->sink = sink;
    const sinew_call *call = plan->minimal.calls.items, *last = call + plan->minimal.calls.count - 1;
    for (; call < last; call++) call->run(call->data);
    last->run(last->data); // apart, to be a tail call
}

// As sinew_derive() at each of the times in turn, with sinks that leave the states for the next, but in one sweep.
void sinew_derive_stages(sinew_plan *plan, const double *times, sinew_sink *const *sinks);
static inline bool sinew_can_derive_stages(const sinew_plan *plan) {
    return plan->fused.calls.count > 0 && !plan->restraint;
}
// Brings every variable up to date. Whoever then changes a state, an input or the time must clear `evaluated`.
void sinew_evaluate(sinew_plan *plan);
// The same with the restraint's changes, which is how an observer must see them.
void sinew_evaluate_shown(sinew_plan *plan);
// Likewise for a part of the model, which in most models cannot tell the difference.
static inline void sinew_evaluate_for_model(sinew_plan *plan) {
    (plan->restraint && plan->restraint->read_back ? sinew_evaluate_shown : sinew_evaluate)(plan);
}

#endif
