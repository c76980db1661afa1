// A sum over pairs: each element of a node adds up one formula over the same selection, as in an N-body problem.
// Spelled out, that is a wire with an element for each pair. This node keeps the formula once, and so needs memory only
// in proportion to the elements and the selected.
//
// What is selected is copied into *columns* of consecutive cells. The node's terms are no formula, but what an element
// reads: first each input of the graph, then the range of the columns that it sums, and last a total of all the
// columns, through which it waits for them.
#ifndef SINEW_MODEL_NODES_PAIRS_H
#define SINEW_MODEL_NODES_PAIRS_H

#include "model/nodes/node.h"

typedef struct sinew_pairs {
    sinew_graph graph;
    const uint32_t *results; // by component
    const bool *is_column;   // by input; its term then loads the column's first cell
    uint32_t input_count, column_length;
    bool switches; // error control would have to watch each pair
} sinew_pairs;

static inline uint32_t sinew_first_partner(const sinew_node *node, uint32_t element) {
    return (uint32_t)node->terms.items[node->pairs->input_count]->data[element];
}

static inline uint32_t sinew_end_of_partners(const sinew_node *node, uint32_t element) {
    return (uint32_t)node->terms.items[node->pairs->input_count + 1]->data[element];
}

#endif
