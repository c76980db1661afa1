// Adding streams vector by vector. Several streams reach each vector of the columns, as a cloth's eight do. With
// AVX-512's masks it can be loaded once, take a window of each stream's buffer, and be stored once.
#include "base/sort.h"
#include "plan/move.h"

#include <sinew/machinery.h>

#ifdef __x86_64__
#include <immintrin.h>

typedef struct window {
    uint32_t to;
    int32_t from;  // the place of the first lane, which may lie before the stream's
    uint8_t lanes; // as bits
    bool closes;   // it is the last for its vector
    bool negated;
    uint8_t repeats; // if not 0, it and the next are alone in this many vectors running, as in a chain
} window;

typedef SINEW_LIST_OF(window) windows;

// The product is exact, so fusing it changes no bit.
SINEW_TARGET_AVX512 SINEW_INLINE __m512d add_window(__m512d sum, const double *buffer, window step) {
    static const double signs[] = {1, -1};
    return _mm512_mask3_fmadd_pd(_mm512_set1_pd(signs[step.negated]), _mm512_loadu_pd(buffer + step.from), sum,
                                 step.lanes);
}

SINEW_TARGET_AVX512 SINEW_INLINE void add_repeats(sinew_column_pair pair, window first, window second) {
    for (size_t at = 0; at < (size_t)first.repeats * SINEW_LANES; at += SINEW_LANES) {
        double *sum = pair.column + first.to + at;
        _mm512_storeu_pd(
            sum, add_window(add_window(_mm512_loadu_pd(sum), pair.buffer + at, first), pair.buffer + at, second));
    }
}

SINEW_TARGET_AVX512 SINEW_INLINE void add_windows(const sinew_move *move, size_t columns) {
    sinew_column_pair pairs[3];
    __m512d sums[3];
    for (size_t k = 0; k < columns; k++) pairs[k] = move->pairs[k];
    for (const window *next = move->steps, *end = next + move->step_count; next < end;) {
        const size_t to = next->to;
        if (next->repeats) {
            for (size_t k = 0; k < columns; k++) add_repeats(pairs[k], next[0], next[1]);
            next += 2;
            continue;
        }
        for (size_t k = 0; k < columns; k++) sums[k] = _mm512_loadu_pd(pairs[k].column + to);
        do
            for (size_t k = 0; k < columns; k++) sums[k] = add_window(sums[k], pairs[k].buffer, *next);
        while (!next++->closes);
        for (size_t k = 0; k < columns; k++) _mm512_storeu_pd(pairs[k].column + to, sums[k]);
    }
}

#define UNROLLED(columns)                                                                                              \
    SINEW_TARGET_AVX512 static void add_windows_##columns(const void *move) {                                          \
        add_windows(move, columns);                                                                                    \
    }

UNROLLED(1)
UNROLLED(2)
UNROLLED(3)

static void cut_windows(sinew_arena *scratch, windows *list, uint32_t row, uint32_t end, uint32_t place) {
    for (uint32_t to = row - row % SINEW_LANES; to < end; to += SINEW_LANES) {
        window next = {.to = to, .from = (int32_t)(place % SINEW_NEGATED + to - row), .negated = place & SINEW_NEGATED};
        for (uint32_t lane = 0; lane < SINEW_LANES; lane++)
            next.lanes |= (uint8_t)((to + lane >= row && to + lane < end) << lane);
        SINEW_APPEND(scratch, *list, next);
    }
}

static bool continues(window run, window next, size_t vectors) {
    return next.to == run.to + vectors * SINEW_LANES && next.from == run.from + (int32_t)(vectors * SINEW_LANES) &&
           next.lanes == run.lanes && next.closes == run.closes && next.negated == run.negated;
}

// Returns how many are left.
static size_t join_repeats(window *list, size_t count) {
    size_t kept = 0;
    for (size_t k = 0; k < count;) {
        const bool is_pair = (k == 0 || list[k - 1].closes) && !list[k].closes && list[k + 1].closes;
        size_t vectors = 1;
        while (is_pair && vectors < UINT8_MAX && k + 2 * vectors + 1 < count &&
               continues(list[k], list[k + 2 * vectors], vectors) &&
               continues(list[k + 1], list[k + 2 * vectors + 1], vectors))
            vectors++;
        list[k].repeats = vectors > 1 ? (uint8_t)vectors : 0;
        list[kept++] = list[k];
        if (vectors > 1) list[kept++] = list[k + 1];
        k += vectors > 1 ? 2 * vectors : 1;
    }
    return kept;
}

bool sinew_plan_windows(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                        sinew_program *moves) {
    static sinew_kernel *const adders[] = {add_windows_1, add_windows_2, add_windows_3};
    if (emitter->isa != SINEW_AVX512 || !traffic->shufflable || traffic->streams.count < 2) return false;
    sinew_arena *scratch = &emitter->model->scratch;
    windows all = {0};
    for (const sinew_block_stream *each = traffic->streams.items;
         each < traffic->streams.items + traffic->streams.count; each++) {
        const uint32_t end = each->row + each->whole;
        cut_windows(scratch, &all, each->row, end, each->place);
        if (each->tail)
            cut_windows(scratch, &all, end, each->row + each->tail + SINEW_LANES,
                        each->place + 2 * each->whole - each->tail);
    }
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, all.count);
    for (uint32_t k = 0; k < all.count; k++) order[k] = (sinew_keyed){all.items[k].to, k};
    sinew_sort(scratch, order, all.count);
    window *sorted = SINEW_NEW(scratch, window, all.count);
    for (size_t k = 0; k < all.count; k++) {
        sorted[k] = all.items[order[k].value];
        sorted[k].closes = k + 1 == all.count || order[k + 1].key != order[k].key;
    }
    const size_t count = join_repeats(sorted, all.count);
    const window *kept = sinew_duplicate(emitter->arena, sorted, count, sizeof *sorted);
    for (size_t left = traffic->pairs.count, columns; left > 0; left -= columns, pairs += columns) {
        columns = left > 3 ? 3 : left;
        sinew_add_move(emitter, moves, adders[columns - 1], (sinew_move){pairs, columns, kept, count});
    }
    return true;
}

#else

bool sinew_plan_windows(sinew_emitter *emitter, const sinew_traffic *traffic, const sinew_column_pair *pairs,
                        sinew_program *moves) {
    (void)emitter, (void)traffic, (void)pairs, (void)moves;
    return false;
}

#endif
