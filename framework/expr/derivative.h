// Derivatives of a graph, as more nodes of it, by the partials in the table of operations.
#ifndef SINEW_EXPR_DERIVATIVE_H
#define SINEW_EXPR_DERIVATIVE_H

#include "expr/graph.h"

// The table's expressions, each parsed when it is first needed. Many graphs can share them.
typedef struct sinew_rules {
    sinew_arena *arena;
    const struct sinew_syntax **parsed;
} sinew_rules;

sinew_rules sinew_make_rules(sinew_arena *arena);
// Of an operation, by one of its operands.
uint32_t sinew_partial_of(sinew_rules *rules, sinew_graph *graph, uint32_t node, int operand);
// The same operation, written as its `pieces`.
uint32_t sinew_pieces_of(sinew_rules *rules, sinew_graph *graph, uint32_t node);

typedef struct sinew_partial {
    uint32_t result, input; // the first is a place among the results
    uint32_t node;
    uint32_t condition; // under which the input has a say, if only with a slope of zero
} sinew_partial;

typedef SINEW_LIST_OF(sinew_partial) sinew_partials;

// The partials of each result in turn, by those of its inputs that `move`. What lies in a branch that is not taken has
// no part in them, even if it is NaN.
sinew_partials sinew_differentiate(sinew_rules *rules, sinew_graph *graph, const uint32_t *results, size_t count,
                                   const bool *move);
// A condition: one of the first `count` nodes is at a jump or a kink, which the inputs that `move` could take it off.
uint32_t sinew_on_boundary(sinew_rules *rules, sinew_graph *graph, size_t count, const bool *move);

#endif
