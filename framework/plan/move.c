#include "plan/move.h"

#include <sinew/machinery.h>

SINEW_INLINE void gather(const sinew_move *move) {
    for (const sinew_transfer *transfer = move->steps, *last = transfer + move->step_count; transfer < last;
         transfer += SINEW_LANES) {
        size_t at[SINEW_LANES], place = transfer->to;
        for (size_t lane = 0; lane < SINEW_LANES; lane++) at[lane] = transfer[lane].from;
        for (const sinew_column_pair *pair = move->pairs, *end = pair + move->pair_count; pair < end; pair++) {
            const double *from = pair->column;
            const double numbers[] = {from[at[0]], from[at[1]], from[at[2]], from[at[3]],
                                      from[at[4]], from[at[5]], from[at[6]], from[at[7]]};
            for (size_t lane = 0; lane < SINEW_LANES; lane++) pair->buffer[place + lane] = numbers[lane];
        }
    }
}

// An overlapping tail is summed first and stored last. The rows that it shares then get the same sum twice over.
SINEW_INLINE void add_streams(const sinew_move *move) {
    for (const sinew_block_stream *step = move->steps, *last = step + move->step_count; step < last; step++)
        for (const sinew_column_pair *pair = move->pairs, *end = pair + move->pair_count; pair < end; pair++) {
            double *to = pair->column + step->row, tail[SINEW_LANES];
            const double *from = pair->buffer + step->place % SINEW_NEGATED, sign = sinew_sign_of(step->place);
            const size_t whole = (size_t)step->whole / SINEW_LANES * SINEW_LANES, shift = step->tail;
            SINEW_EACH_LANE
            for (size_t lane = 0; lane < SINEW_LANES; lane++)
                tail[lane] = to[shift + lane] + sign * from[(shift ? whole : 0) + lane];
            SINEW_EACH_LANE
            for (size_t k = shift ? 0 : SINEW_LANES; k < whole; k++) to[k] += sign * from[k];
            SINEW_EACH_LANE
            for (size_t lane = 0; lane < SINEW_LANES; lane++) to[shift + lane] = tail[lane];
        }
}

SINEW_INLINE void add_transfers_of(const sinew_move *move, const sinew_column_pair *pairs, size_t columns) {
    const sinew_column_pair x = pairs[0], y = pairs[columns > 1], z = pairs[columns - 1];
    for (const sinew_transfer *transfer = move->steps, *end = transfer + move->step_count; transfer < end; transfer++) {
        static const double signs[] = {1, -1}; // without a branch
        const double sign = signs[transfer->from / SINEW_NEGATED];
        const size_t from = transfer->from % SINEW_NEGATED, to = transfer->to;
        x.column[to] += sign * x.buffer[from];
        if (columns > 1) y.column[to] += sign * y.buffer[from];
        if (columns > 2) z.column[to] += sign * z.buffer[from];
    }
}

static void add_transfers(const void *data) {
    const sinew_move *move = data;
    size_t done = 0;
    for (; done + 3 <= move->pair_count; done += 3) add_transfers_of(move, move->pairs + done, 3);
    if (move->pair_count - done == 2) add_transfers_of(move, move->pairs + done, 2);
    if (move->pair_count - done == 1) add_transfers_of(move, move->pairs + done, 1);
}

SINEW_FOR_EACH_ISA(SINEW_KERNEL_OF, gather)
SINEW_FOR_EACH_ISA(SINEW_KERNEL_OF, add_streams)

static sinew_kernel *const gatherers[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, gather);
static sinew_kernel *const stream_adders[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, add_streams);

static void route_addition(sinew_arena *scratch, sinew_traffic *traffic, const sinew_row_ref *targets,
                           const sinew_block *block, uint32_t place, bool consecutive, bool follows) {
    uint32_t row = targets[block->row].row;
    sinew_block_stream *open = consecutive && follows && traffic->streams.count > 0
                                   ? &traffic->streams.items[traffic->streams.count - 1]
                                   : NULL;
    if (open && !open->tail && open->place + open->whole == place && open->row + open->whole == row + block->repeated)
        *open = (sinew_block_stream){open->row, open->place, open->whole + (block->repeated ? 0 : SINEW_LANES),
                                     block->repeated ? row - open->row : 0};
    else if (consecutive && block->repeated == 0)
        SINEW_APPEND(scratch, traffic->streams, (sinew_block_stream){row, place, SINEW_LANES, 0});
    else
        for (uint32_t lane = block->repeated; lane < SINEW_LANES; lane++)
            SINEW_APPEND(scratch, traffic->transfers, (sinew_transfer){place + lane, targets[block->row + lane].row});
}

void sinew_route(sinew_arena *scratch, sinew_traffic *traffic, const sinew_row_ref *targets, const sinew_block *blocks,
                 size_t count, uint32_t place, bool consecutive) {
    for (const sinew_block *block = blocks; block < blocks + count; block++, place += SINEW_LANES) {
        bool follows = block > blocks && block->row + block->repeated == block[-1].row + SINEW_LANES;
        if (traffic->adding) route_addition(scratch, traffic, targets, block, place, consecutive, follows);
        for (uint32_t lane = 0; !traffic->adding && lane < SINEW_LANES; lane++)
            SINEW_APPEND(scratch, traffic->transfers, (sinew_transfer){targets[block->row + lane].row, place + lane});
    }
}

bool sinew_share_columns(const sinew_traffic *first, const sinew_traffic *second, uint32_t *distance) {
    const sinew_column_pair *a = first->pairs.items, *b = second->pairs.items;
    if (first->adding != second->adding || first->pairs.count != second->pairs.count || b->buffer < a->buffer)
        return false;
    for (size_t k = 0; k < first->pairs.count; k++)
        if (a[k].column != b[k].column || b[k].buffer - a[k].buffer != b->buffer - a->buffer) return false;
    *distance = (uint32_t)(b->buffer - a->buffer);
    return true;
}

void sinew_add_move(sinew_emitter *emitter, sinew_program *moves, sinew_kernel *run, sinew_move move) {
    SINEW_APPEND(&emitter->model->scratch, *moves,
                 (sinew_call){run, sinew_duplicate(emitter->arena, &move, 1, sizeof move)});
}

void sinew_plan_moves(sinew_emitter *emitter, const sinew_traffic *traffic, sinew_program *moves) {
    sinew_arena *arena = emitter->arena;
    size_t pair_count = traffic->pairs.count, streams = traffic->streams.count, transfers = traffic->transfers.count;
    const sinew_column_pair *pairs = sinew_duplicate(arena, traffic->pairs.items, pair_count, sizeof *pairs);
    if (streams > 0 && !sinew_plan_windows(emitter, traffic, pairs, moves))
        sinew_add_move(emitter, moves, stream_adders[emitter->isa],
                       (sinew_move){pairs, pair_count,
                                    sinew_duplicate(arena, traffic->streams.items, streams, sizeof(sinew_block_stream)),
                                    streams});
    if (transfers > 0 && !sinew_plan_hub(emitter, traffic, pairs, moves) &&
        !sinew_plan_shuffles(emitter, traffic, pairs, moves))
        sinew_add_move(emitter, moves, traffic->adding ? add_transfers : gatherers[emitter->isa],
                       (sinew_move){pairs, pair_count,
                                    sinew_duplicate(arena, traffic->transfers.items, transfers, sizeof(sinew_transfer)),
                                    transfers});
}
