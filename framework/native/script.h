// A script: what some work does to memory, as one graph. It is made by running the work on nodes in place of numbers.
//
// A node is a single number, or *wide*: a vector with like numbers of several instances in its lanes. The graph's
// inputs are *leaves*. Addresses, called *homes*, stay outside the graph, so that the same code serves every model of a
// shape.
#ifndef SINEW_NATIVE_SCRIPT_H
#define SINEW_NATIVE_SCRIPT_H

#include "native/binding.h"
#include "plan/plan.h"

#include <sinew/elementary.h>

// One number.
typedef struct sinew_spot {
    uint32_t node, lane;
} sinew_spot;

// Where the first lanes of a node come from or go to. Any further lanes mean nothing.
typedef struct sinew_dock {
    uint32_t node;
    uint32_t first, count; // among the homes
    uint32_t consecutive;  // whether those follow each other
    uint32_t since;        // of a store: how many nodes came before it; of a state: the node of its rate
} sinew_dock;

typedef SINEW_LIST_OF(sinew_dock) sinew_docks;

typedef enum sinew_leaf_kind {
    SINEW_LOADED,      // from the dock `index` of `loads`
    SINEW_STEPPING,    // the state `index`
    SINEW_TIME,        // in a step; `index` is 1 for the held time
    SINEW_PICKED,      // a lane of each source
    SINEW_CALLED,      // the kernel `index`, run on a source for each slot
    SINEW_RETURNED,    // the slot `index` after such a call
    SINEW_IN_COLUMN,   // the slot `index` in the rows that `port` reaches
    SINEW_OF_ALL_ROWS, // the same, read once
    SINEW_IN_REGISTER, // `index`, of a routine
} sinew_leaf_kind;

typedef struct sinew_leaf {
    sinew_leaf_kind kind;
    uint32_t index, port;
    uint32_t first, count; // among the sources
    uint8_t lanes[SINEW_LANES];
} sinew_leaf;

// A constant that code counts on.
typedef struct sinew_premise {
    const double *cell;
    uint64_t bits;
} sinew_premise;

typedef SINEW_LIST_OF(sinew_premise) sinew_premises;

static inline bool sinew_premises_hold(const sinew_premises *premises) {
    uint64_t changes = 0;
    for (size_t k = 0; k < premises->count; k++)
        changes |= sinew_bits_of(*premises->items[k].cell) ^ premises->items[k].bits;
    return changes == 0;
}

// Make one with sinew_make_script(). It is in scratch memory.
typedef struct sinew_script {
    sinew_model *model;
    bool of_rates; // the sums start at zero
    bool stepping; // it will run in every stage of whole steps
    bool folding;  // it may count on the constants that are now 0, 1 or -1
    sinew_graph graph;
    SINEW_LIST_OF(bool) wide; // by node
    SINEW_LIST_OF(sinew_leaf) leaves;
    SINEW_LIST_OF(uint32_t) sources;
    SINEW_LIST_OF(double *) homes;
    SINEW_LIST_OF(sinew_called_kernel) kernels;
    sinew_docks loads, stores, states;
    sinew_premises premises;
    struct sinew_memory *memory;
    size_t memory_size, remembered;
} sinew_script;

sinew_script sinew_make_script(sinew_model *model);

// The lanes of a vector register.
static inline uint32_t sinew_width_for(sinew_isa isa) {
    return 2U << isa;
}

static inline bool sinew_is_wide(const sinew_script *script, uint32_t node) {
    return node < script->wide.count && script->wide.items[node];
}

// NULL for an operation or a number.
static inline const sinew_leaf *sinew_leaf_of(const sinew_script *script, uint32_t node) {
    const sinew_graph_node *own = &script->graph.nodes.items[node];
    return own->kind == SINEW_GRAPH_INPUT ? &script->leaves.items[own->input] : NULL;
}

// Marks, by node, all that the marked ones need; or all that need them.
void sinew_mark_sources(const sinew_script *script, bool *marks);
void sinew_mark_users(const sinew_script *script, bool *marks);

uint32_t sinew_add_leaf(sinew_script *script, sinew_leaf leaf, const uint32_t *sources, bool wide);
uint32_t sinew_add_operation(sinew_script *script, sinew_opcode opcode, const uint32_t operands[3]);

// These take a home for each of the first lanes.
uint32_t sinew_fetch(sinew_script *script, double *const *homes, size_t count);
// Returns whether they hold a constant that it may count on. If so it does, and gives the node of that number.
bool sinew_fold_constant(sinew_script *script, double *const *homes, size_t count, uint32_t *node);
void sinew_assign(sinew_script *script, double *const *homes, size_t count, uint32_t node);
void sinew_declare_state(sinew_script *script, double *const *homes, size_t count);
// The addition is made when the sum is fetched, side by side with those to the other lanes.
void sinew_add_to_sum(sinew_script *script, double *home, sinew_spot number);

// Whether its graph has the bits of its kernels.
static inline bool sinew_is_inlinable(const sinew_table *table) {
    return sinew_is_traced(table->law) && !table->law->calls_libm;
}

// By slot: whether a minimal or a full kernel gives it.
bool *sinew_results_of(sinew_model *model, const sinew_table *table, bool full);
// Returns, by slot, the nodes of what a kernel gives. `input` is asked for the slots that those need; its `field` is
// NULL for the time. A law that is not inlinable takes single numbers only.
typedef uint32_t sinew_slot_reader(void *context, const sinew_field *field, uint32_t slot);
uint32_t *sinew_apply_law(sinew_script *script, const sinew_table *table, bool full, sinew_slot_reader *input,
                          void *context);

// Those of all the scripts.
sinew_premises sinew_keep_premises(sinew_arena *arena, const sinew_script *scripts, size_t count);
// Whether the two differ only in their homes.
bool sinew_are_alike(const sinew_script *a, const sinew_script *b);

#endif
