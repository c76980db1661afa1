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

// Covers the plan's nodes and the triggers' formulas. Without `sums`, it leaves out what is added through links.
sinew_writers sinew_find_writers(sinew_model *model, sinew_arena *arena, bool sums);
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
