// From a cell back to the elements of nodes that compute it.
#ifndef SINEW_MODEL_NODES_WRITERS_H
#define SINEW_MODEL_NODES_WRITERS_H

#include "model/nodes/trigger.h"

typedef struct sinew_writer {
    uint32_t node, element;
    uint32_t component; // of a wire
    uint32_t next;      // of the same cell, from 1
} sinew_writer;

typedef struct sinew_writers {
    sinew_arena *arena;
    sinew_nodes nodes;
    uint32_t *first; // by cell, from 1
    SINEW_LIST_OF(sinew_writer) list;
} sinew_writers;

static inline bool sinew_is_expression(const sinew_node *node) {
    return !node->table && !node->member && node->kind != SINEW_ORDER_NODE;
}

// Each takes in more of the work than the one before.
typedef enum sinew_writers_scope {
    SINEW_EXPRESSIONS,
    SINEW_READ_OUTPUTS, // of updates
    SINEW_ALL_WRITERS,  // also what is added through links, and the cells of run_before
} sinew_writers_scope;

// The nodes that run after the start: the plan's, then those of ticks.
sinew_nodes sinew_running_nodes(const sinew_model *model, sinew_arena *arena);
// Its `nodes` are the running ones.
sinew_writers sinew_find_writers(sinew_model *model, sinew_arena *arena, sinew_writers_scope scope);
void sinew_add_writer(sinew_writers *writers, uint32_t cell, uint32_t node, uint32_t element, uint32_t component);

typedef struct sinew_cell_writer {
    const sinew_node *node; // or NULL
    uint32_t element, component;
} sinew_cell_writer;

// Of a cell that is no sum.
static inline sinew_cell_writer sinew_writer_of(const sinew_writers *writers, uint32_t cell) {
    if (!writers->first[cell]) return (sinew_cell_writer){0};
    const sinew_writer *found = &writers->list.items[writers->first[cell] - 1];
    return (sinew_cell_writer){writers->nodes.items[found->node], found->element, found->component};
}

#endif
