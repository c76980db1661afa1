// Triggers: when modules tick, and what they assign then. They come from the EVERY, AT, WHEN and ASSIGNS fields, and
// are bound anew in each build. The folder event/ runs them.
#ifndef SINEW_MODEL_NODES_TRIGGER_H
#define SINEW_MODEL_NODES_TRIGGER_H

#include "model/nodes/node.h"

// An expression for many elements, with cells of its own for the results.
typedef struct sinew_formula {
    sinew_nodes nodes; // to run in order; the last is `wire`
    const sinew_node *wire;
    bool needs_evaluation;
    struct sinew_program *program;
    uint64_t batch; // in which the program last ran
} sinew_formula;

// One number that is assigned, and the result of a formula that gives it.
typedef struct sinew_target {
    uint32_t cell, element, component;
    const sinew_variable *variable;
    sinew_formula *formula;
} sinew_target;

// What one instance does at a tick; or the sampling of one of its variables.
typedef struct sinew_act {
    sinew_array *array;
    const sinew_node *hook; // or NULL
    const sinew_target *targets;
    uint32_t element, target_count;
    uint32_t tally;  // the cell that counts its assignments, or 0
    uint64_t causes; // while it is due: a bit for each field that triggered it
    bool is_sample, is_event;
    bool is_ghost; // another island has the real one
} sinew_act;

// A clock's tick or a timed event, for one act.
typedef struct sinew_cue {
    sinew_act *act;
    double time;     // for a clock, the period
    uint64_t rank;   // ticks at one instant run by rising rank, and together if it is equal
    uint32_t memory; // the cell with the time that it last came
    uint32_t field;
    // For a clock that follows a module's instants: that module, and the value that named it.
    sinew_ref source;
    const sinew_value *naming;
} sinew_cue;

typedef enum sinew_logic_kind {
    SINEW_ABOVE, // these compare a guard with zero
    SINEW_NOT_BELOW,
    SINEW_ZERO,
    SINEW_NOT_ZERO,
    SINEW_BOTH,
    SINEW_EITHER,
} sinew_logic_kind;

typedef struct sinew_logic {
    sinew_logic_kind kind;
    uint32_t guard;
    const struct sinew_logic *sides[2];
} sinew_logic;

enum { SINEW_MOST_ALTERNATIVES = 12 };

// What the run remembers of each element of each alternative, as the components of a hidden HELD variable.
typedef enum sinew_memory_slot {
    SINEW_PHASE,       // a sinew_phase
    SINEW_BOUNDARY,    // the guard at whose zero it last fired
    SINEW_MARGIN,      // while that guard is this near zero, its rate tells which side it is on; 0 once it has left
    SINEW_RATE_MARGIN, // a rate up to this tells nothing; infinity makes the margin a dead band
    SINEW_SUNK,        // not 0 if it last fired well past the boundary, and the body has yet to get clear
    SINEW_MEMORY_SLOTS,
} sinew_memory_slot;

typedef enum sinew_phase { SINEW_UNSEEN, SINEW_FALSE, SINEW_TRUE, SINEW_RESTING } sinew_phase;

// A condition for some elements of an array. Its guards are the signed distances of its comparisons, turned so that a
// larger one never makes it false. They are the first results of its formula.
//
// Each side of an `or` can rest by itself. So a WHEN becomes a run of conditions, its alternatives, and holds if any
// does.
typedef struct sinew_condition {
    sinew_formula *formula;
    const sinew_logic *logic;
    SINEW_LIST_OF(sinew_logic_kind) guards;
    size_t count;    // of elements
    size_t first;    // of its guards among all, which are laid out guard after guard
    sinew_act *acts; // by element of the array
    const uint32_t *memory;
    uint32_t memory_stride, field;
    uint32_t alternative, alternative_count;
    bool crowded; // it has too many alternatives to be taken apart, and so cannot rest
} sinew_condition;

typedef struct sinew_triggers {
    SINEW_LIST_OF(sinew_act *) samples;
    SINEW_LIST_OF(sinew_cue) ticks, alarms;
    SINEW_LIST_OF(sinew_condition) conditions;
    SINEW_LIST_OF(sinew_formula *) formulas;
    sinew_variables step_settings;
    size_t guard_count;
} sinew_triggers;

// Binds every trigger. The model's `triggers` stay NULL if there is none.
void sinew_add_triggers(sinew_model *model);
// Whether the array's `vars` sample and hold.
bool sinew_is_sampled(const sinew_array *array);
// Has each tick store `terms`, which were bound into `binder->nodes`, at `cells`.
void sinew_add_sample(const sinew_binder *binder, sinew_terms terms, const uint32_t *cells, const sinew_value *value);
void sinew_note_tick_write(sinew_model *model, sinew_variable *variable, uint32_t cell, sinew_tick_write write);

static inline sinew_tick_write sinew_tick_write_of(const sinew_model *model, uint32_t cell) {
    return model->graph->tick_writes ? (sinew_tick_write)model->graph->tick_writes[cell] : SINEW_UNWRITTEN;
}

// Whether a tick or a program may write the cell: it is a state or a constant input.
bool sinew_is_writable(const sinew_model *model, const sinew_variable *variable, uint32_t cell);
// Besides those, held values.
bool sinew_program_may_write(const sinew_model *model, const sinew_variable *variable, uint32_t cell);

// ---- Between the files that bind triggers ----

sinew_triggers *sinew_triggers_of(sinew_model *model);
sinew_formula *sinew_add_formula(const sinew_binder *binder, sinew_terms terms, const sinew_value *value);
// Adds the alternatives to the triggers. `common` has what they share, and the memory of the first.
void sinew_bind_condition(sinew_binder binder, const sinew_value *value, sinew_condition common);
// Gives the acts of the binder's elements their targets.
void sinew_bind_assignments(sinew_binder binder, const sinew_value *value, sinew_act *acts);

#endif
