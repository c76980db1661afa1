// Nodes: the pieces of work in a model, each over many elements, and the cells that each element reads and writes.
#ifndef SINEW_MODEL_NODES_NODE_H
#define SINEW_MODEL_NODES_NODE_H

#include "model/bind/term.h"

typedef enum sinew_node_kind {
    SINEW_UPDATE_NODE, // a type's update over the rows of its table
    SINEW_INIT_NODE,
    SINEW_HOOK_NODE,   // CHECK, STEP or TICK; never scheduled
    SINEW_FINISH_NODE, // hands a table's derivatives to the solver and zeroes its sums
    SINEW_WIRE_NODE,
    SINEW_REDUCE_NODE,
    SINEW_PAIRS_NODE, // see pairs.h
    SINEW_GROUP_NODE, // a type's update over all members of an instance; its elements are the instances
    SINEW_ORDER_NODE, // run_before: does nothing, but seems to read one cell and write another
    SINEW_SOLVE_NODE, // finds the unknowns; only a plan has one
} sinew_node_kind;

typedef enum sinew_access_kind {
    SINEW_READS,
    SINEW_WRITES,
    SINEW_ADDS,
    SINEW_HIDDEN,    // an input that the node's results do not depend on
    SINEW_DISCARDED, // a result that another node provides
} sinew_access_kind;

// What a node does with one field of the module's struct.
typedef struct sinew_use {
    sinew_link_slot *link; // NULL for one of its own variables
    uint32_t port;
    const sinew_variable *variable; // its own
    uint32_t slot, width;
    sinew_shape shape;
    sinew_access_kind kind;
} sinew_use;

struct sinew_node {
    sinew_node_kind kind;
    size_t count;
    bool once;         // it runs at the start only
    bool gives_states; // those of another island, from the time; their switches are located as any state's are
    bool stops_time;   // initial(): its result does not move with what it reads

    bool in_formula;   // a trigger runs it too
    bool in_equations; // the unknowns are found from its law, so none of its switches can be held

    // A node of a table, whose elements are rows.
    sinew_table *table;
    const sinew_variable *early; // the first output that this update provides; NULL for the main update
    SINEW_LIST_OF(sinew_use) uses;

    // A node of groups has `array`, which holds the members, and this for what it does with each of their rows.
    const sinew_node *member;

    const struct sinew_solving *solving; // of the node for unknowns

    // A node of an expression.
    sinew_array *array;
    const uint32_t *elements; // of the array, by element of the node
    const char *key;
    const sinew_value *value;
    const sinew_variable *variable; // that it gives a value, or NULL
    const uint32_t *targets;        // by element; further components follow at `stride`
    uint32_t width, stride;
    SINEW_LIST_OF(sinew_term *) terms; // operands before their operations
    sinew_term **results;              // by component
    const uint32_t *sources, *starts;  // to reduce, or to order after
    sinew_opcode opcode;
    const struct sinew_pairs *pairs;
    const sinew_node *const *parts; // by element, if several wires were made into this one: those; or NULL
};

// The node whose `array`, `key` and `value` are those of the element.
static inline const sinew_node *sinew_part_of(const sinew_node *node, size_t element) {
    return node->parts ? node->parts[element] : node;
}

// How many `cells` a term of the node has.
static inline size_t sinew_load_count(const sinew_node *node, const sinew_term *term) {
    return term->kind != SINEW_LOAD ? 0 : term->uniform ? 1 : node->count;
}

static inline uint32_t sinew_cell_loaded(const sinew_term *load, uint32_t element) {
    return load->cells[load->uniform ? 0 : element];
}

// Where an element of an expression leaves one component of its result.
static inline uint32_t sinew_result_cell(const sinew_node *node, size_t element, uint32_t component) {
    return node->targets[element] + component * node->stride;
}

typedef struct sinew_access {
    uint32_t cell;
    sinew_access_kind kind;
} sinew_access;

typedef SINEW_LIST_OF(sinew_access) sinew_accesses;

// An element of the node for unknowns is a set of them that act on each other, but one call finds them all.
typedef struct sinew_solving {
    struct sinew_unknowns *system;
    sinew_kernel *solve;    // takes that
    const uint32_t *starts; // by element, in the accesses
    const sinew_access *accesses;
    // It reads these sums before the unknowns' own terms are in them, and so from copies in a run of cells.
    const uint32_t *sums;
    uint32_t first_copy, copy_count;
    double *cells;
} sinew_solving;

// Such a node may touch any cell.
static inline bool sinew_runs_alone(const sinew_node *node) {
    return node->member || node->solving;
}

// Appends what one element reads, writes and adds to, leaving out outputs that nothing reads. `starting` asks for what
// matters at the start, when constants too have writers; otherwise, for what matters during the run.
void sinew_list_accesses(sinew_model *model, const sinew_node *node, size_t element, bool starting, sinew_arena *arena,
                         sinew_accesses *list);
// Whether a node of a table goes ahead without waiting for one of its own inputs, in this row.
bool sinew_is_spared(const sinew_node *node, const sinew_variable *input, uint32_t row, bool starting);
// The variable that a use reaches from one row, and the row that it is in.
const sinew_variable *sinew_reach_of(sinew_model *model, const sinew_use *use, uint32_t *row);
// Makes the inputs hidden that its results do not depend on, by that law.
void sinew_hide_unread(sinew_model *model, sinew_node *update, const sinew_law *law);
// Copies what a row of an update reads into the slots of its struct.
void sinew_load_slots(sinew_model *model, const sinew_node *update, uint32_t row, double *slots);
// Whether two rows link to the same tables.
bool sinew_links_alike(const sinew_table *table, uint32_t a, uint32_t b);
// Whether two elements touch the same columns in the same ways, so that either may stand for both.
static inline bool sinew_touch_alike(const sinew_node *node, uint32_t a, uint32_t b) {
    return node->table && !node->table->ordered && !node->table->withholds && sinew_links_alike(node->table, a, b);
}

// "spring[3]", "spring[3].k".
const char *sinew_node_name(sinew_model *model, const sinew_node *node, size_t element, const sinew_place **place);

sinew_node *sinew_add_node(const sinew_binder *binder, sinew_node_kind kind, const uint32_t *targets,
                           const sinew_value *value);
sinew_node *sinew_add_wire(const sinew_binder *binder, sinew_terms terms, const uint32_t *targets, uint32_t stride,
                           const sinew_value *value);
// Gets a copy of the term at that position, whose operands have been rewritten. Returns it, or what is to replace it.
typedef sinew_term *sinew_term_rewriter(void *context, sinew_term *term, uint32_t position);
// It works in scratch memory.
void sinew_rewrite_wire(sinew_model *model, sinew_node *wire, sinew_term_rewriter *rewrite, void *context);
bool sinew_may_jump(const sinew_node *wire);
// All the terms of a wire for one element, by position, in scratch memory.
const double *sinew_evaluate_terms(sinew_model *model, const sinew_node *wire, uint32_t element);
// One result of a wire, from the present cells, at a cost that does not grow with the wire's length.
double sinew_evaluate_element(sinew_model *model, const sinew_node *wire, uint32_t element, uint32_t component);
// The cell that holds the term for each element, adding a wire if need be.
const uint32_t *sinew_cells_holding(const sinew_binder *binder, sinew_term *term, const sinew_value *value);
// Adds a wire for an operation, and returns a load of its result.
sinew_term *sinew_load_from_own_wire(const sinew_binder *binder, sinew_term *term, const sinew_value *value);
// Returns the first of the cells that get the groups' results.
uint32_t sinew_add_reduction(const sinew_binder *binder, sinew_opcode opcode, const uint32_t *sources,
                             const uint32_t *starts, size_t groups, const sinew_value *value);

#endif
