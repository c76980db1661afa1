// Adding streams vector by vector. Several streams reach each vector of the columns, as a cloth's eight do. With masks
// it can be loaded once, take a window of each stream's buffer, and be stored once.
#include "base/sort.h"
#include "plan/move.h"

#include <sinew/machinery.h>

#ifdef __x86_64__
#include <immintrin.h>

typedef struct window {
    uint32_t to;
    int32_t from;     // the place of the first lane, which may lie before the stream's
    uint8_t lanes[2]; // as bits; the second are for the next vector
    bool closes;      // it is the last for its vector
    bool negated;
    bool doubled;    // it covers the next vector too, as do the others of its own
    uint8_t repeats; // if not 0, it and the next are alone in this many vectors running, as in a chain
} window;

typedef SINEW_LIST_OF(window) windows;

static const double signs[] = {1, -1}; // a product with these is exact, so fusing it changes no bit

// Each instruction set has a type for SINEW_LANES sums, and functions to load it, add a window to it and store it. Only
// AVX-512 has the registers to gain by doubled windows.
#define DOUBLES_avx512 true
#define DOUBLES_avx2 false
#define TARGET_avx512 SINEW_TARGET_AVX512
#define TARGET_avx2 __attribute__((target("avx2,fma")))
#define load_avx512 _mm512_loadu_pd
#define store_avx512 _mm512_storeu_pd
typedef __m512d sums_avx512;

TARGET_avx512 SINEW_INLINE sums_avx512 add_avx512(sums_avx512 sums, const double *buffer, window step, size_t half) {
    return _mm512_mask3_fmadd_pd(_mm512_set1_pd(signs[step.negated]), _mm512_loadu_pd(buffer + step.from), sums,
                                 step.lanes[half]);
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

#define MASK(bits)                                                                                                     \
    { -((bits)&1), -((bits) >> 1 & 1), -((bits) >> 2 & 1), -((bits) >> 3) }
#define FOUR_MASKS(first) MASK(first), MASK((first) + 1), MASK((first) + 2), MASK((first) + 3)
static const __m256i masks[] = {FOUR_MASKS(0), FOUR_MASKS(4), FOUR_MASKS(8), FOUR_MASKS(12)};

// For the intrinsic, gcc would first compare the mask with zero.
TARGET_avx2 SINEW_INLINE __m256d blend(__m256d old, __m256d new, unsigned lanes) {
    __asm__("vblendvpd %2, %1, %0, %0" : "+x"(old) : "x"(new), "x"(masks[lanes]));
    return old;
}

TARGET_avx2 SINEW_INLINE sums_avx2 add_avx2(sums_avx2 sums, const double *buffer, window step, size_t half) {
    const __m256d sign = _mm256_set1_pd(signs[step.negated]);
    const sums_avx2 more = load_avx2(buffer + step.from),
                    all = {_mm256_fmadd_pd(sign, more.low, sums.low), _mm256_fmadd_pd(sign, more.high, sums.high)};
    const unsigned lanes = step.lanes[half];
    if (__builtin_expect(lanes == UINT8_MAX, true)) return all;
    return (sums_avx2){blend(sums.low, all.low, lanes & 15), blend(sums.high, all.high, lanes >> 4)};
}

// clang-format off
#define EACH_SUM(vectors, columns) \
    for (size_t j = 0, at = 0; j < (vectors); j++, at += SINEW_LANES) for (size_t k = 0; k < (columns); k++)
#define ADD_WINDOWS(isa, vectors, columns) { \
        sums_##isa sums[vectors][columns]; \
        EACH_SUM(vectors, columns) sums[j][k] = load_##isa(pairs[k].column + to + at); \
        do EACH_SUM(vectors, columns) sums[j][k] = add_##isa(sums[j][k], pairs[k].buffer + at, *next, j); \
        while (!next++->closes); \
        EACH_SUM(vectors, columns) store_##isa(pairs[k].column + to + at, sums[j][k]); \
    }
#define ADDER(isa, columns) \
    TARGET_##isa static void add_windows_##isa##_##columns(const void *data) { \
        const sinew_move *move = data; \
        sinew_column_pair pairs[columns]; \
        for (size_t k = 0; k < (columns); k++) pairs[k] = move->pairs[k]; \
        for (const window *next = move->steps, *end = next + move->step_count; next < end;) { \
            const size_t to = next->to; \
            if (next->repeats) { \
                const window first = next[0], second = next[1]; \
                for (size_t k = 0; k < (columns); k++) \
                    for (size_t at = 0; at < (size_t)first.repeats * SINEW_LANES; at += SINEW_LANES) { \
                        const sums_##isa once = add_##isa(load_##isa(pairs[k].column + to + at), pairs[k].buffer + at, first, 0); \
                        store_##isa(pairs[k].column + to + at, add_##isa(once, pairs[k].buffer + at, second, 0)); \
                    } \
                next += 2; \
            } else if (DOUBLES_##isa && next->doubled) ADD_WINDOWS(isa, 2, columns) \
            else ADD_WINDOWS(isa, 1, columns) \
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
            next.lanes[0] |= (uint8_t)((to + lane >= row && to + lane < end) << lane);
        SINEW_APPEND(scratch, *list, next);
    }
}

// Whether the `count` windows of a vector run on into the one that lies `distance` vectors further.
static bool run_on(const window *group, size_t count, size_t distance, const window *end, bool same_lanes) {
    if ((size_t)(end - group) < (distance + 1) * count) return false;
    for (const window *own = group, *later = group + distance * count; own < group + count; own++, later++)
        if (later->to != own->to + distance * SINEW_LANES || later->closes != own->closes ||
            later->from != own->from + (int32_t)(distance * SINEW_LANES) || later->negated != own->negated ||
            (same_lanes && *later->lanes != *own->lanes))
            return false;
    return true;
}

// Returns how many are left.
static size_t join_runs(window *list, const window *end, bool may_double) {
    size_t kept = 0;
    for (const window *group = list; group < end;) {
        size_t count = 1, vectors = 1;
        while (!group[count - 1].closes) count++;
        while (count == 2 && vectors < UINT8_MAX && run_on(group, count, vectors, end, true)) vectors++;
        const bool doubled = may_double && vectors == 1 && run_on(group, count, 1, end, false);
        for (size_t k = 0; k < count; k++) {
            window next = group[k];
            next.repeats = vectors > 1 ? (uint8_t)vectors : 0;
            if (doubled) next.doubled = true, next.lanes[1] = *group[count + k].lanes;
            list[kept++] = next;
        }
        group += (vectors + doubled) * count;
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
    for (size_t k = 0; k < all.count; k++) {
        sorted[k] = all.items[order[k].value];
        sorted[k].closes = k + 1 == all.count || order[k + 1].key != order[k].key;
    }
    const size_t count = join_runs(sorted, sorted + all.count, emitter->isa == SINEW_AVX512);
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
