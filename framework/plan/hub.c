// Moves whose transfers all meet in one row, as the spokes of a star do. One by one, each addition would wait for the
// store of the one before.
#include "plan/move.h"

#include <sinew/machinery.h>

enum { FEWEST_TRANSFERS = 16 };

SINEW_INLINE void spread(const sinew_move *move) {
    const sinew_transfer *transfer = move->steps;
    const size_t count = move->step_count / SINEW_LANES * SINEW_LANES;
    for (const sinew_column_pair *pair = move->pairs, *end = pair + move->pair_count; pair < end; pair++) {
        const double number = pair->column[transfer->from];
        double *to = pair->buffer + transfer->to;
        SINEW_EACH_LANE
        for (size_t k = 0; k < count; k++) to[k] = number;
    }
}

// In the order of the transfers, so that a sum does not depend on how it was planned.
SINEW_INLINE void add_columns(const sinew_move *move, const sinew_column_pair *pairs, size_t width) {
    const sinew_transfer *transfer = move->steps;
    const double sign = sinew_sign_of(transfer->from);
    double sums[3];
    for (size_t k = 0; k < width; k++) sums[k] = pairs[k].column[transfer->to];
    for (size_t place = transfer->from % SINEW_NEGATED, end = place + move->step_count; place < end; place++)
        for (size_t k = 0; k < width; k++) sums[k] += sign * pairs[k].buffer[place];
    for (size_t k = 0; k < width; k++) pairs[k].column[transfer->to] = sums[k];
}

static void collect(const void *data) {
    const sinew_move *move = data;
    const sinew_column_pair *pairs = move->pairs, *end = pairs + move->pair_count;
    for (; end - pairs >= 3; pairs += 3) add_columns(move, pairs, 3);
    if (end - pairs == 2) add_columns(move, pairs, 2);
    if (end - pairs == 1) add_columns(move, pairs, 1);
}

SINEW_FOR_EACH_ISA(SINEW_KERNEL_OF, spread)

bool sinew_plan_hub(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                    sinew_program *moves) {
    static sinew_kernel *const spreaders[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, spread);
    const sinew_transfer *transfers = traffic->transfers.items;
    if (traffic->transfers.count < FEWEST_TRANSFERS) return false;
    for (size_t k = 1; k < traffic->transfers.count; k++)
        if (transfers[k].from != transfers[k - 1].from + traffic->adding ||
            transfers[k].to != transfers[k - 1].to + !traffic->adding)
            return false;
    sinew_add_move(emitter, moves, traffic->adding ? collect : spreaders[emitter->isa],
                   (sinew_move){pairs, traffic->pairs.count,
                                sinew_duplicate(emitter->arena, transfers, 1, sizeof *transfers),
                                traffic->transfers.count});
    return true;
}
