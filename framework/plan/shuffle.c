// Gathering and scattering by shuffles. After renumbering, the targets of a block lie in a few aligned vectors, and
// AVX-512 picks any eight numbers out of two vectors in one instruction.
#include "base/sort.h"
#include "plan/move.h"

#include <sinew/machinery.h>

#ifdef __x86_64__
#include <immintrin.h>

enum { MOST_COLUMNS = 6 };

// Brings some lanes of one destination vector from two source vectors.
typedef struct shuffle {
    uint32_t from[2], to;
    uint8_t picks[SINEW_LANES]; // by lane: 0 to 15
    uint8_t lanes, negated;     // those that it brings, and those that it subtracts, as bits
    bool closes;                // it is the last for its destination
} shuffle;

SINEW_TARGET_AVX512 SINEW_INLINE __m512d pick(const double *from, const shuffle *step) {
    const __m512i picks = _mm512_cvtepu8_epi64(_mm_loadl_epi64((const __m128i *)step->picks));
    return _mm512_permutex2var_pd(_mm512_loadu_pd(from + step->from[0]), picks, _mm512_loadu_pd(from + step->from[1]));
}

// A loop for each column count. Its numbers stay in registers from one shuffle to the next.
SINEW_TARGET_AVX512 SINEW_INLINE void shuffle_columns(const sinew_move *move, size_t columns, bool adding) {
    sinew_column_pair pairs[MOST_COLUMNS];
    __m512d held[MOST_COLUMNS];
    for (size_t k = 0; k < columns; k++) pairs[k] = move->pairs[k];
    for (const shuffle *next = move->steps, *end = next + move->step_count; next < end;) {
        const size_t to = next->to;
        for (size_t k = 0; k < columns; k++)
            held[k] = adding ? _mm512_loadu_pd(pairs[k].column + to) : pick(pairs[k].column, next);
        for (bool closes = !adding && next++->closes; !closes; closes = next++->closes)
            for (size_t k = 0; k < columns; k++) {
                const __m512d picked = pick(adding ? pairs[k].buffer : pairs[k].column, next);
                const __m512d with_sign = _mm512_mask_xor_pd(picked, next->negated, picked, _mm512_set1_pd(-0.0));
                held[k] = adding ? _mm512_mask_add_pd(held[k], next->lanes, held[k], with_sign)
                                 : _mm512_mask_mov_pd(held[k], next->lanes, picked);
            }
        for (size_t k = 0; k < columns; k++)
            _mm512_storeu_pd((adding ? pairs[k].column : pairs[k].buffer) + to, held[k]);
    }
}

#define UNROLLED(name, columns, adding)                                                                                \
    SINEW_TARGET_AVX512 static void name##_##columns(const void *move) {                                               \
        shuffle_columns(move, columns, adding);                                                                        \
    }

UNROLLED(gather, 1, false)
UNROLLED(gather, 2, false)
UNROLLED(gather, 3, false)
UNROLLED(gather, 4, false)
UNROLLED(gather, 5, false)
UNROLLED(gather, 6, false)
UNROLLED(add, 1, true)
UNROLLED(add, 2, true)
UNROLLED(add, 3, true)

static uint32_t vector_of(uint32_t place) {
    return place % SINEW_NEGATED / SINEW_LANES * SINEW_LANES;
}

// Takes what one shuffle can of the transfers to one destination, and returns how many are left.
static size_t fill_shuffle(shuffle *step, sinew_transfer *transfers, size_t count) {
    step->from[0] = step->from[1] = vector_of(transfers[0].from);
    step->to = vector_of(transfers[0].to);
    size_t left = 0;
    unsigned met = 0; // a lane's later transfers wait for its earlier ones
    for (size_t k = 0; k < count; k++) {
        uint32_t lane = transfers[k].to % SINEW_LANES, source = vector_of(transfers[k].from);
        bool next_in_lane = !(met >> lane & 1);
        met |= 1U << lane;
        if (next_in_lane && step->from[1] == step->from[0]) step->from[1] = source;
        if (next_in_lane && (source == step->from[0] || source == step->from[1])) {
            step->picks[lane] =
                (uint8_t)(transfers[k].from % SINEW_LANES + (source == step->from[0] ? 0 : SINEW_LANES));
            step->lanes |= (uint8_t)(1U << lane);
            step->negated |= (uint8_t)(transfers[k].from / SINEW_NEGATED << lane);
        } else {
            transfers[left++] = transfers[k];
        }
    }
    return left;
}

// Returns how many shuffles do the transfers, or 0 if that would take more than `most`.
static size_t find_shuffles(sinew_arena *scratch, const sinew_transfer *transfers, size_t count, shuffle *steps,
                            size_t most) {
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, count);
    sinew_transfer *group = SINEW_NEW(scratch, sinew_transfer, count);
    for (uint32_t k = 0; k < count; k++) order[k] = (sinew_keyed){vector_of(transfers[k].to), k};
    sinew_sort(scratch, order, count);
    size_t step_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && order[end].key == order[first].key; end++)
            group[end - first] = transfers[order[end].value];
        for (size_t left = end - first; left > 0; step_count++) {
            if (step_count == most) return 0;
            left = fill_shuffle(&steps[step_count], group, left);
            steps[step_count].closes = left == 0;
        }
    }
    return step_count;
}

bool sinew_plan_shuffles(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                         sinew_program *moves) {
    static sinew_kernel *const movers[2][MOST_COLUMNS] = {{gather_1, gather_2, gather_3, gather_4, gather_5, gather_6},
                                                          {add_1, add_2, add_3}};
    if (emitter->isa != SINEW_AVX512 || !traffic->shufflable) return false;
    sinew_arena *scratch = &emitter->model->scratch;
    // A shuffle costs about as much as two single additions, or three single loads.
    size_t most = traffic->transfers.count / (traffic->adding ? 2 : 3);
    shuffle *steps = SINEW_NEW(scratch, shuffle, most);
    size_t count = find_shuffles(scratch, traffic->transfers.items, traffic->transfers.count, steps, most);
    if (count == 0) return false;

    const shuffle *kept = sinew_duplicate(emitter->arena, steps, count, sizeof *steps);
    for (size_t left = traffic->pairs.count, columns; left > 0; left -= columns, pairs += columns) {
        columns = left > (traffic->adding ? 3 : MOST_COLUMNS) ? 3 : left;
        sinew_add_move(emitter, moves, movers[traffic->adding][columns - 1], (sinew_move){pairs, columns, kept, count});
    }
    return true;
}

#else

bool sinew_plan_shuffles(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                         sinew_program *moves) {
    (void)emitter, (void)traffic, (void)pairs, (void)moves;
    return false;
}

#endif
