// Between a wire's terms and a graph.
#ifndef SINEW_MODEL_NODES_CONVERT_H
#define SINEW_MODEL_NODES_CONVERT_H

#include "model/nodes/node.h"

typedef struct sinew_wire_graph {
    sinew_graph graph;
    SINEW_LIST_OF(sinew_term *) inputs; // the terms that load cells, or have a number for each element
    uint32_t *results;                  // by component
} sinew_wire_graph;

sinew_wire_graph sinew_graph_of_wire(const sinew_node *wire, sinew_arena *arena);
// Without the allowances for the rounding of the time.
sinew_wire_graph sinew_exact_graph_of_wire(const sinew_node *wire, sinew_arena *arena);
// For more work on the elements of a node.
sinew_binder sinew_binder_like(sinew_model *model, const sinew_node *node);
// By node, in scratch memory: the terms for the nodes marked as `wanted` and all that they need, which it marks too.
sinew_term **sinew_terms_of_graph(const sinew_binder *binder, const sinew_graph *graph, sinew_term *const *inputs,
                                  bool *wanted);

#endif
