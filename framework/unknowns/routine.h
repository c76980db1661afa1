// A routine computes some nodes of a graph for many elements, a few vectors at a time.
//
// Nearly all its instructions have one form, a product added to something, so they run with no branch between them.
#ifndef SINEW_UNKNOWNS_ROUTINE_H
#define SINEW_UNKNOWNS_ROUTINE_H

#include "expr/graph.h"

// to = plus + a*b, where the bits of the product are first masked and then flipped.
typedef struct sinew_multiply_add {
    uint32_t to, plus, a, b;
    uint64_t mask, flip;
} sinew_multiply_add;

// Any other operation. It comes before the multiply-add `first`.
typedef struct sinew_plain_operation {
    uint32_t first, opcode, to, operands[3];
} sinew_plain_operation;

typedef struct sinew_routine_output {
    uint32_t from;
    double sign;
} sinew_routine_output;

// Its first registers hold the numbers, and the next ones the inputs.
typedef struct sinew_routine {
    SINEW_LIST_OF(double) numbers;
    sinew_indices inputs; // of the graph
    SINEW_LIST_OF(sinew_multiply_add) sums;
    SINEW_LIST_OF(sinew_plain_operation) others;
    sinew_routine_output *outputs;
    uint32_t output_count, register_count;
    bool shared; // some call has more than one element
    // Compiled code in place of the instructions, or NULL. Each register has SINEW_LANES numbers.
    void (*code)(double *registers, size_t count, const sinew_operation *operations);
} sinew_routine;

typedef SINEW_LIST_OF(sinew_routine *) sinew_routines;

enum { SINEW_WIDEST_ROUTINE = 2 * SINEW_LANES };

// The inputs or the outputs of some elements, which are taken SINEW_LANES at a time.
typedef struct sinew_addresses {
    double *const *firsts;    // by group, and then by input or output; NULL unless the others follow it in memory
    double *const *scattered; // all those of a group, for each NULL
} sinew_addresses;

typedef struct sinew_routine_call {
    const sinew_routine *routine;
    size_t count;
    sinew_addresses sources, targets;
    double *const *registers; // with room for SINEW_WIDEST_ROUTINE numbers in each, and aligned
    sinew_isa isa;
} sinew_routine_call;

sinew_routine sinew_make_routine(const sinew_graph *graph, const uint32_t *outputs, uint32_t count,
                                 sinew_arena *scratch);
// From a table with `width` addresses for each of `count` elements.
sinew_addresses sinew_group_addresses(double *const *table, size_t count, size_t width, sinew_arena *arena);
// A kernel, for a sinew_routine_call.
void sinew_run_routine(const void *data);

#endif
