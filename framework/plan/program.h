// Programs: flat lists of calls in which every address is already resolved.
#ifndef SINEW_PLAN_PROGRAM_H
#define SINEW_PLAN_PROGRAM_H

#include "model/nodes/update.h"

typedef struct sinew_call {
    sinew_kernel *run;
    const void *data;
} sinew_call;

typedef struct sinew_program {
    sinew_call *items;
    size_t count, capacity;
} sinew_program;

static inline void sinew_run_calls(const sinew_call *call, size_t count) {
    for (; count > 0; count--, call++) call->run(call->data);
}

// For SINEW_FOR_EACH_ISA: makes an inlined function into a kernel for each instruction set.
#define SINEW_KERNEL_OF(name, isa, attributes)                                                                         \
    attributes static void name##_##isa(const void *data) {                                                            \
        name(data);                                                                                                    \
    }

// A call whose data is a whole program.
void sinew_run_program(const void *program);

// What calls are made with. Those from one emitter share its workspace, so they must not run at the same time.
typedef struct sinew_emitter {
    sinew_model *model;
    sinew_arena *arena;
    sinew_isa isa;
    const double *time; // in place of the time cell, or NULL
    double *workspace;
    size_t workspace_size;
    sinew_name *numbers; // the columns that repeat one
} sinew_emitter;

enum {
    SINEW_WIRE_CHUNK = 128,
    SINEW_MOST_BLOCKS = 64,   // in one call of a kernel
    SINEW_WIDEST_SPAN = 1024, // rows from the first of those to the last
};

static inline const double *sinew_address_to_read(const sinew_emitter *emitter, uint32_t cell) {
    return cell == SINEW_TIME_CELL && emitter->time ? emitter->time : &emitter->model->state.cells[cell];
}

double *sinew_workspace(sinew_emitter *emitter, size_t size);

// A call for up to SINEW_WIRE_CHUNK elements of a wire, or for any number of a reduction.
sinew_call sinew_emit_expression(sinew_emitter *emitter, const sinew_node *node, const uint32_t *elements,
                                 size_t count);
sinew_call sinew_emit_pairs(sinew_emitter *emitter, const sinew_node *node, const uint32_t *elements, size_t count);
// Appends calls for some elements of such a node, or with NULL, for the first `count`.
void sinew_emit_all(sinew_emitter *emitter, sinew_program *program, const sinew_node *node, const uint32_t *elements,
                    size_t count);
// A program for all elements of some such nodes, in order.
sinew_program *sinew_emit_nodes(sinew_emitter *emitter, const sinew_nodes *nodes);
// Appends a call, or a program's calls one by one. Scalar expressions that follow each other become one call.
void sinew_append_call(sinew_arena *arena, sinew_program *program, size_t first_joinable, sinew_call call);
// Speeds up the scalar expressions of a program that is complete.
struct sinew_plan;
void sinew_tighten(const struct sinew_plan *plan, sinew_program *program);

// SINEW_LANES consecutive rows of an update, or one row.
typedef struct sinew_block {
    uint32_t row;
    uint32_t repeated; // leading rows that another block provides
} sinew_block;

// The minimal and the full call for some blocks, whose rows ascend and link to the same tables. `gathered` has a bit
// for each link whose targets are not consecutive in them. `at_home` says that no other thread adds near their targets.
struct sinew_block_batch *sinew_emit_blocks(sinew_emitter *emitter, const sinew_node *node, const sinew_block *blocks,
                                            size_t count, uint64_t gathered, bool at_home, sinew_call calls[2]);
void sinew_emit_rows(sinew_emitter *emitter, const sinew_node *node, const sinew_block *rows, size_t count,
                     sinew_call calls[2]);

// Whether a `uniform` kernel reads it once.
static inline bool sinew_is_shared_if_uniform(const sinew_field *field) {
    return (field->role == SINEW_INPUT || field->role == SINEW_HELD) && !field->inferred;
}

// What a row of an update leaves in a slot, on its way to a sum.
typedef struct sinew_addition {
    double *sum;
    uint32_t row, slot;
    bool negated;
} sinew_addition;

typedef SINEW_LIST_OF(sinew_addition) sinew_additions;

// Appends those that the calls above make, in an order that is the same as theirs for each sum.
void sinew_list_block_additions(sinew_emitter *emitter, const sinew_node *node, const sinew_block *blocks, size_t count,
                                uint64_t gathered, sinew_additions *list);
void sinew_list_row_additions(sinew_model *model, const sinew_node *node, uint32_t row, sinew_additions *list);

#endif
