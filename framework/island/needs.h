// What each piece of a model's work needs of the others. A vertex is a row of a table, or an element of an expression.
//
// A row has memory if the future depends on more than its inputs: on its states, what ticks write in it, or its hooks.
// Such a row is in just one island. Any other vertex can be repeated wherever it is needed.
#ifndef SINEW_ISLAND_NEEDS_H
#define SINEW_ISLAND_NEEDS_H

#include "base/sets.h"
#include "model/nodes/writers.h"

enum {
    SINEW_HAS_MEMORY = 1,
    SINEW_LIVELY = 2,       // it has states, triggers or followers, and so is worth steps of its own
    SINEW_ROUGH = 4,        // it ends steps early
    SINEW_TRIGGERED = 8,    // it acts at instants
    SINEW_UNFORESEEN = 16,  // and not only at times that are known ahead
    SINEW_BOUNCES = 32,     // it may set a state on a condition, and so come to rest
    SINEW_HOOK_WRITES = 64, // a TICK hook may write its inputs through a link
    SINEW_NEEDED = 128,
    SINEW_FIXTURE = 256,
};

typedef enum sinew_attachment_kind {
    SINEW_ALSO_NEEDS, // the vertex `index`
    SINEW_SETS,       // the row `index`, at its ticks
    // The rest give an index in the model's list of their kind.
    SINEW_HAS_TICK,
    SINEW_HAS_ALARM,
    SINEW_HAS_CONDITION,
    SINEW_HAS_BREAKS,
    SINEW_HAS_FOLLOWING,
} sinew_attachment_kind;

typedef struct sinew_attachment {
    sinew_attachment_kind kind;
    uint32_t index, next; // from 1
} sinew_attachment;

typedef struct sinew_need {
    uint32_t vertex;
    bool memory;           // only a state or a held value of that row is read, and none of its work
    sinew_link_slot *link; // that leads to it, or NULL
} sinew_need;

typedef SINEW_LIST_OF(sinew_need) sinew_needs;
// It is in the model's scratch memory.
typedef struct sinew_work {
    sinew_model *model;
    uint32_t row_count, count;  // rows come first
    uint32_t *table_firsts;     // by table, and one more
    sinew_nodes nodes;          // all that run after the start: the model's, then those of ticks
    size_t planned_count;       // of the model's
    uint32_t *node_firsts;      // by those, and one more; a table's node has no vertices of its own
    sinew_indices *table_nodes; // by table
    uint16_t *traits;           // by vertex
    uint32_t *joined;           // by vertex: a forest of those that must be in one island
    sinew_writers writers;      // of the expressions
    uint32_t *first_attachment; // by row
    SINEW_LIST_OF(sinew_attachment) attachments;
    sinew_indices fixed_cells; // the states and inputs of the fixtures, which must keep their values
} sinew_work;

// Marks the rows with memory, and joins those that a glance shows to be connected. It costs little.
sinew_work sinew_list_work(sinew_model *model, bool with_fixtures);
void sinew_find_fixtures(sinew_work *work);
// Prepares the next.
void sinew_connect_work(sinew_work *work);
void sinew_append_needs(const sinew_work *work, uint32_t vertex, sinew_needs *needs);
// Only the rows that a row's links lead to.
void sinew_append_links(const sinew_work *work, uint32_t row, sinew_needs *needs);
// Whether its hooks may do more than change the instance, as to stop the run.
bool sinew_has_side_effects(const sinew_model *model, const sinew_table *table, uint32_t row);

sinew_row_ref sinew_row_at(const sinew_work *work, uint32_t vertex);
sinew_ref sinew_ref_of_vertex(const sinew_work *work, uint32_t vertex);
// The index in `nodes`.
uint32_t sinew_node_at(const sinew_work *work, uint32_t vertex);
uint32_t sinew_row_holding(const sinew_work *work, const sinew_variable *variable, uint32_t cell);
static inline bool sinew_moves(const sinew_work *work, const sinew_variable *variable, uint32_t cell) {
    return variable->field.role == SINEW_STATE &&
           work->traits[sinew_row_holding(work, variable, cell)] & SINEW_HAS_MEMORY;
}

// That of the expression which writes the cell, or 0.
static inline uint32_t sinew_vertex_writing(const sinew_work *work, uint32_t cell) {
    if (!work->writers.first[cell]) return 0;
    const sinew_writer *found = &work->writers.list.items[work->writers.first[cell] - 1];
    return work->node_firsts[found->node] + found->element;
}

// Whether it changes at instants: by a tick, or by a hook.
bool sinew_is_held(const sinew_work *work, const sinew_variable *variable, uint32_t cell);

static inline uint32_t sinew_vertex_of(const sinew_work *work, const sinew_array *array, uint32_t element) {
    return work->table_firsts[array->table->id] + sinew_row_of(array, element);
}

static inline uint32_t sinew_root_of(const sinew_work *work, uint32_t vertex) {
    return sinew_set_of(work->joined, vertex);
}

// The lowest vertex stays the root. Returns whether they were apart.
static inline bool sinew_unite(const sinew_work *work, uint32_t a, uint32_t b) {
    a = sinew_root_of(work, a), b = sinew_root_of(work, b);
    work->joined[a > b ? a : b] = a > b ? b : a;
    return a != b;
}

#endif
