// Moving numbers between the columns that links reach and the buffers of a kernel.
#ifndef SINEW_PLAN_MOVE_H
#define SINEW_PLAN_MOVE_H

#include "plan/program.h"

typedef struct sinew_column_pair {
    double *column, *buffer; // a buffer has SINEW_LANES numbers for each block
} sinew_column_pair;

typedef struct sinew_move {

    const sinew_column_pair *pairs;
    size_t pair_count;
    const void *steps;
    size_t step_count;
} sinew_move;

// One number's way, between a row of the columns and a place in the buffers.
typedef struct sinew_hop {
    uint32_t from, to;
} sinew_hop;

// Blocks whose targets run on from each other.
typedef struct sinew_stream {
    uint32_t row, place; // of its first number
    uint32_t whole;      // numbers in its whole blocks
    uint32_t tail;       // if not 0, one more block starts this many rows on, and so overlaps the one before
} sinew_stream;

// What moves in one direction for one link, or for several that reach the same columns. Its lists are scratch memory.
typedef struct sinew_traffic {
    bool adding;
    bool shufflable; // whole aligned vectors of the columns may be touched, though only some of their lanes matter
    SINEW_LIST_OF(sinew_column_pair) pairs;
    SINEW_LIST_OF(sinew_stream) streams;
    SINEW_LIST_OF(sinew_hop) hops;
} sinew_traffic;

// Adds the ways to or from the targets of some blocks, whose buffers begin at `place`.
void sinew_route(sinew_arena *scratch, sinew_traffic *traffic, const sinew_row_ref *targets, const sinew_block *blocks,
                 size_t count, uint32_t place, bool consecutive);
// How far beyond the buffers of `first` those of `second` lie, if both have the same columns; else 0.
uint32_t sinew_distance_between(const sinew_traffic *first, const sinew_traffic *second);
void sinew_plan_moves(sinew_emitter *emitter, const sinew_traffic *traffic, sinew_program *moves);

// Appends to a program in scratch memory.
void sinew_add_move(sinew_emitter *emitter, sinew_program *moves, sinew_kernel *run, sinew_move move);

// Does the hops as one, if they join consecutive places to a single row. Returns whether it did.
bool sinew_plan_hub(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                    sinew_program *moves);
// Does the hops with vector shuffles, in the same order for each destination, if the processor has them and they pay.
// Returns whether it did.
bool sinew_plan_shuffles(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                         sinew_program *moves);

#endif
