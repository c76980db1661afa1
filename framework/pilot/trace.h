// Tracing the time, or the states, through a model's wires.
#ifndef SINEW_PILOT_TRACE_H
#define SINEW_PILOT_TRACE_H

#include "model/nodes/node.h"
#include "pilot/signal.h"

// The struct that a module gets when it is asked for its next break, and the signals that fill it.
typedef struct sinew_caller {
    double *self;
    SINEW_LIST_OF(uint32_t) slots, signals;
} sinew_caller;

// Makes a lookout for each jump; for a controlled run, for each kink and pulse too. All is in the model's build.
void sinew_trace_time(sinew_signals *signals, sinew_model *model, bool controlled);
// Likewise for the states, in the wires that drive them. What cannot be traced back to them, such as a module's output,
// moves as a cell of its own. Returns false if it had to leave some switch out.
bool sinew_trace_states(sinew_signals *signals, sinew_model *model);

// ---- The walk that those two share ----

typedef enum sinew_dependence {
    SINEW_UNTRACED,
    SINEW_ON_CONSTANTS,
    SINEW_ON_TIME,
    SINEW_ON_STATES,
    SINEW_ON_ANYTHING
} sinew_dependence;

typedef struct sinew_ancestry {
    uint16_t dependence, depth;
} sinew_ancestry;

typedef struct sinew_traced_cell {
    const sinew_node *writer;
    uint32_t element, component;
    sinew_ancestry ancestry;
    uint32_t signal; // plus one
    bool sampled;    // for a survey: it cannot be traced, and so is fitted as a state is
    bool drives;     // for the first target of a wire: some derivative may depend on that wire
} sinew_traced_cell;

// A branch of an `if`, inside others.
typedef struct sinew_branch {
    struct sinew_branch *outer;
    const sinew_term *condition;
    bool taken_if;
    uint32_t guard; // plus one: the signal that says whether it is taken
} sinew_branch;

typedef struct sinew_tracer {
    sinew_signals *signals;
    sinew_model *model;
    // Is shown each operation that matters.
    void (*inspect)(struct sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside);
    bool controlled;
    bool surveying; // it looks for features in the states, and not in the time
    bool pulses_only;
    bool blind; // to some of those
    sinew_traced_cell *cells;
    uint32_t depth;
} sinew_tracer;

// Call this before tracing anything, and the next at the end, while the scratch memory is still there.
void sinew_note_writers(sinew_tracer *work);
void sinew_keep_signals(sinew_signals *signals);

sinew_ancestry sinew_trace_cell(sinew_tracer *work, uint32_t cell);
sinew_ancestry sinew_trace_term(sinew_tracer *work, const sinew_term *term, uint32_t element);
// Of a cell that has been traced, and does not depend on anything unknown.
uint32_t sinew_signal_of_cell(sinew_tracer *work, uint32_t cell);
// The signal that says whether a branch is taken. Making it makes the lookouts of its condition.
uint32_t sinew_guard_of(sinew_tracer *work, sinew_branch *inside, uint32_t element);
void sinew_look_out_for(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside);

bool sinew_any_wire_matters(const sinew_tracer *work);
void sinew_inspect_wire(sinew_tracer *work, const sinew_node *node);
void sinew_inspect_term(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside);

static inline bool sinew_is_time(uint32_t cell) {
    return cell == SINEW_TIME_CELL || cell == SINEW_HELD_TIME_CELL;
}

static inline bool sinew_is_running_wire(const sinew_node *node) {
    return !node->once && (node->kind == SINEW_WIRE_NODE || node->kind == SINEW_REDUCE_NODE);
}

#endif
