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

// In a place of the buffers, this bit says that its number is subtracted.
enum { SINEW_NEGATED = 1 << 30 };

static inline double sinew_sign_of(uint32_t place) {
    return place & SINEW_NEGATED ? -1 : 1;
}

// One number's way, between a row of the columns and a place in the buffers.
typedef struct sinew_transfer {
    uint32_t from, to;
} sinew_transfer;

// Blocks whose targets run on from each other.
typedef struct sinew_block_stream {
    uint32_t row, place; // of its first number
    uint32_t whole;      // numbers in its whole blocks
    uint32_t tail;       // if not 0, one more block starts this many rows on, and so overlaps the one before
} sinew_block_stream;

// What moves in one direction for one link, or for several that reach the same columns. Its lists are scratch memory.
typedef struct sinew_traffic {
    bool adding;
    bool shufflable; // whole aligned vectors of the columns may be touched, though only some of their lanes matter
    SINEW_LIST_OF(sinew_column_pair) pairs;
    SINEW_LIST_OF(sinew_block_stream) streams;
    SINEW_LIST_OF(sinew_transfer) transfers;
} sinew_traffic;

// The data of a kernel for blocks, with what compiled code needs to do without the moves that follow it.
typedef struct sinew_block_batch {
    sinew_batch batch;
    size_t rows;         // if they follow each other in every column; else 0
    double *const *sums; // then, by slot, where the first row's additions go; NULL if it makes none, or drops some
    size_t adders;       // the calls that make them
} sinew_block_batch;

// Adds the ways to or from the targets of some blocks, whose buffers begin at `place`.
void sinew_route(sinew_arena *scratch, sinew_traffic *traffic, const sinew_row_ref *targets, const sinew_block *blocks,
                 size_t count, uint32_t place, bool consecutive);
// Whether both go the same way with the same columns, and how far beyond the buffers of `first` those of `second` lie.
bool sinew_share_columns(const sinew_traffic *first, const sinew_traffic *second, uint32_t *distance);
void sinew_plan_moves(sinew_emitter *emitter, const sinew_traffic *traffic, sinew_program *moves);

// Appends to a program in scratch memory.
void sinew_add_move(sinew_emitter *emitter, sinew_program *moves, sinew_kernel *run, sinew_move move);

// Does the transfers as one, if they join consecutive places to a single row. Returns whether it did.
bool sinew_plan_hub(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                    sinew_program *moves);
// Does the transfers with vector shuffles, in the same order for each destination, if the processor has them and they
// pay. Returns whether it did.
bool sinew_plan_shuffles(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                         sinew_program *moves);
// Likewise for the streams, by visiting each vector of the columns once.
bool sinew_plan_windows(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                        sinew_program *moves);

#endif
