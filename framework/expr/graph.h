// A graph of operations on single numbers. A law in C and a wire both become one, and dependencies, derivatives and
// switches are passes over it.
//
// Operands come before their operations, and equal nodes are stored once. Nothing is simplified that could change a
// bit.
#ifndef SINEW_EXPR_GRAPH_H
#define SINEW_EXPR_GRAPH_H

#include "base/arena.h"
#include "expr/operation.h"

typedef enum sinew_graph_kind { SINEW_GRAPH_NUMBER, SINEW_GRAPH_INPUT, SINEW_GRAPH_OPERATION } sinew_graph_kind;

// Every graph begins with these numbers.
enum { SINEW_GRAPH_ZERO, SINEW_GRAPH_ONE };

typedef struct sinew_graph_node {
    uint16_t kind, opcode;
    uint32_t operands[3]; // zero past the arity
    union {
        double number;
        uint64_t input;
    };
} sinew_graph_node;

typedef struct sinew_graph {
    sinew_arena *arena;
    SINEW_LIST_OF(sinew_graph_node) nodes;
    uint32_t *lookup; // of nodes plus one, by their hashes
    size_t lookup_size;
} sinew_graph;

sinew_graph sinew_make_graph(sinew_arena *arena);
uint32_t sinew_graph_number(sinew_graph *graph, double number);
uint32_t sinew_graph_input(sinew_graph *graph, size_t input);
// What is constant is computed on the spot.
uint32_t sinew_graph_operate(sinew_graph *graph, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t c);
static inline bool sinew_graph_holds_number(const sinew_graph *graph, uint32_t node, double number) {
    return graph->nodes.items[node].kind == SINEW_GRAPH_NUMBER && graph->nodes.items[node].number == number;
}

// The same nodes in the same places.
sinew_graph sinew_copy_graph(const sinew_graph *graph, sinew_arena *arena);
// A new graph with only what the results need. They are renumbered to suit it.
sinew_graph sinew_extract_graph(const sinew_graph *graph, uint32_t *results, size_t count, sinew_arena *arena);

// Marks, by node, all that the marked ones need.
void sinew_mark_operands(const sinew_graph *graph, bool *marks);
// By node, for the first `count`: whether it needs an input whose entry in `marks` is `wanted`.
bool *sinew_find_readers(const sinew_graph *graph, size_t count, const bool *marks, bool wanted, sinew_arena *arena);
// Gives values to the nodes from `first` on.
void sinew_evaluate_graph(const sinew_graph *graph, size_t first, const double *inputs, double *values);

#endif
