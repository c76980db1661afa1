// Adding streams vector by vector. Several streams reach each vector of the columns, as a cloth's eight do. With masks
// it can be loaded once, take a window of each stream's buffer, and be stored once.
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

static const double signs[] = {1, -1}; // a product with these is exact, so fusing it changes no bit

// Each instruction set has a type for SINEW_LANES sums, and functions to load it, add a window to it and store it.
#define TARGET_avx512 SINEW_TARGET_AVX512
#define TARGET_avx2 __attribute__((target("avx2,fma")))
#define load_avx512 _mm512_loadu_pd
#define store_avx512 _mm512_storeu_pd
typedef __m512d sums_avx512;

TARGET_avx512 SINEW_INLINE sums_avx512 add_avx512(sums_avx512 sums, const double *buffer, window step) {
    return _mm512_mask3_fmadd_pd(_mm512_set1_pd(signs[step.negated]), _mm512_loadu_pd(buffer + step.from), sums,
                                 step.lanes);
}

typedef struct sums_avx2 {
    __m256d low, high;
} sums_avx2;

TARGET_avx2 SINEW_INLINE sums_avx2 load_avx2(const double *from) {
    return (sums_avx2){_mm256_loadu_pd(from), _mm256_loadu_pd(from + 4)};
}

TARGET_avx2 SINEW_INLINE void store_avx2(double *to, sums_avx2 sums) {
    _mm256_storeu_pd(to, sums.low);
    _mm256_storeu_pd(to + 4, sums.high);
}

// The other lanes add -0, which changes nothing. A blend looks at the top bit of each lane.
TARGET_avx2 SINEW_INLINE sums_avx2 add_avx2(sums_avx2 sums, const double *buffer, window step) {
    const __m256d sign = _mm256_set1_pd(signs[step.negated]), nothing = _mm256_andnot_pd(sign, _mm256_set1_pd(-0.0));
    sums_avx2 more = load_avx2(buffer + step.from);
    if (__builtin_expect(step.lanes != UINT8_MAX, false)) {
        const __m256i lanes = _mm256_set1_epi8((char)step.lanes);
        const __m256i low = _mm256_sllv_epi64(lanes, _mm256_setr_epi64x(63, 62, 61, 60)),
                      high = _mm256_sllv_epi64(lanes, _mm256_setr_epi64x(59, 58, 57, 56));
        more = (sums_avx2){_mm256_blendv_pd(nothing, more.low, _mm256_castsi256_pd(low)),
                           _mm256_blendv_pd(nothing, more.high, _mm256_castsi256_pd(high))};
    }
    return (sums_avx2){_mm256_fmadd_pd(sign, more.low, sums.low), _mm256_fmadd_pd(sign, more.high, sums.high)};
}

// clang-format off
#define ADDER(isa, columns) \
    TARGET_##isa static void add_windows_##isa##_##columns(const void *data) { \
        const sinew_move *move = data; \
        sinew_column_pair pairs[columns]; \
        sums_##isa sums[columns]; \
        for (size_t k = 0; k < (columns); k++) pairs[k] = move->pairs[k]; \
        for (const window *next = move->steps, *end = next + move->step_count; next < end;) { \
            const size_t to = next->to; \
            if (next->repeats) { \
                const window first = next[0], second = next[1]; \
                for (size_t k = 0; k < (columns); k++) \
                    for (size_t at = 0; at < (size_t)first.repeats * SINEW_LANES; at += SINEW_LANES) { \
                        const sums_##isa once = add_##isa(load_##isa(pairs[k].column + to + at), pairs[k].buffer + at, first); \
                        store_##isa(pairs[k].column + to + at, add_##isa(once, pairs[k].buffer + at, second)); \
                    } \
                next += 2; \
                continue; \
            } \
            for (size_t k = 0; k < (columns); k++) sums[k] = load_##isa(pairs[k].column + to); \
            do for (size_t k = 0; k < (columns); k++) sums[k] = add_##isa(sums[k], pairs[k].buffer, *next); \
            while (!next++->closes); \
            for (size_t k = 0; k < (columns); k++) store_##isa(pairs[k].column + to, sums[k]); \
        } \
    }
#define ADDERS(isa) ADDER(isa, 1) ADDER(isa, 2) ADDER(isa, 3)
#define ADDER_NAMES(isa) {add_windows_##isa##_1, add_windows_##isa##_2, add_windows_##isa##_3}

ADDERS(avx2)
ADDERS(avx512)
// clang-format on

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
    static sinew_kernel *const adders[SINEW_ISA_COUNT][3] = {{NULL}, ADDER_NAMES(avx2), ADDER_NAMES(avx512)};
    if (emitter->isa == SINEW_BASELINE || !traffic->shufflable || traffic->streams.count < 2) return false;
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
    bool shared = false;
    for (size_t k = 0; k < all.count; k++) {
        sorted[k] = all.items[order[k].value];
        sorted[k].closes = k + 1 == all.count || order[k + 1].key != order[k].key;
        shared |= !sorted[k].closes;
    }
    if (!shared && emitter->isa == SINEW_AVX2) return false; // its masks are not free
    const size_t count = join_repeats(sorted, all.count);
    const window *kept = sinew_duplicate(emitter->arena, sorted, count, sizeof *sorted);
    for (size_t left = traffic->pairs.count, columns; left > 0; left -= columns, pairs += columns) {
        columns = left > 3 ? 3 : left;
        sinew_add_move(emitter, moves, adders[emitter->isa][columns - 1], (sinew_move){pairs, columns, kept, count});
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
