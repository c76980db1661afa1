#include "solve/combination.h"

#include <math.h>
#include <sinew/machinery.h>

enum { MOST_OLDER = 11 };

#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// A combination's numbers, copied to where no store can alias them.
typedef struct terms {
    const double *older[MOST_OLDER];
    double weights[2][MOST_OLDER + 1];
    double *newest, *before;
    const double *floors;
    double length, rtol;
    int64_t largest[SINEW_READINGS];
} terms;

// As integers, sizes keep their order and NaN is the largest of all.
SINEW_INLINE int64_t larger_size(int64_t largest, double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits &= INT64_MAX;
    return bits > largest ? bits : largest;
}

SINEW_INLINE void combine_one(terms *own, double *state, double rate, size_t at, int count, sinew_combination_aim aim) {
    double first = -0.0, second = -0.0; // adding to -0 is free
    UNROLLED
    for (int k = 0; k <= count; k++) {
        double slope = k < count ? own->older[k][at] : rate;
        first += own->weights[0][k] * slope;
        second += own->weights[1][k] * slope;
    }
    own->newest[at] = rate;
    if (aim == SINEW_STARTING) own->before[at] = *state;
    if (aim != SINEW_MEASURING) {
        *state = own->before[at] + own->length * first;
        if (aim == SINEW_ENDING) own->largest[0] = larger_size(own->largest[0], 0 * *state);
        return;
    }
    double was = fabs(own->before[at]), is = fabs(*state);
    double scale = 1 / (own->floors[at] + own->rtol * (was > is ? was : is)) + 0 * is;
    own->largest[0] = larger_size(own->largest[0], own->length * first * scale);
    own->largest[1] = larger_size(own->largest[1], own->length * second * scale);
    if (count == 0) return;
    const double gap = fabs(own->length * (rate - own->older[count - 1][at]) * scale);
    const double motion =
        (own->length * (fabs(own->older[0][at]) + fabs(rate)) + fabs(*state - own->before[at])) * scale;
    own->largest[SINEW_GAP] = larger_size(own->largest[SINEW_GAP], gap);
    own->largest[SINEW_BARE_GAP] = larger_size(own->largest[SINEW_BARE_GAP], gap * gap / (1e-100 + gap / 2 + motion));
}

static inline void raise_to(int64_t *shared, int64_t value) { // NOLINT(readability-non-const-parameter)
    int64_t seen = __atomic_load_n(shared, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(shared, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

SINEW_INLINE void take(sinew_combination *combination, const sinew_segment *segment, size_t segments, int count,
                       sinew_combination_aim aim) {
    const sinew_slopes *slopes = combination->slopes;
    terms own;
    UNROLLED
    for (int k = 0; k <= count; k++) {
        if (k < count) own.older[k] = slopes->at[combination->which[k]];
        own.weights[0][k] = combination->weights[0][k];
        own.weights[1][k] = combination->weights[1][k];
    }
    own.newest = slopes->at[combination->which[count]], own.before = slopes->before, own.floors = slopes->floors;
    own.length = slopes->length, own.rtol = slopes->rtol;
    own.largest[0] = own.largest[1] = own.largest[2] = own.largest[3] = 0;

    for (; segments > 0; segments--, segment++) {
        double *states = segment->states;
        const double *rates = segment->rates;
        const size_t offset = (size_t)(states - slopes->states), size = segment->count;
        if (size == 1) {
            combine_one(&own, states, *rates, offset, count, aim);
            continue;
        }
        SINEW_EACH_LANE
        for (size_t k = 0; k < size; k++) combine_one(&own, &states[k], rates[k], offset + k, count, aim);
    }
    const int readings = aim == SINEW_MEASURING ? SINEW_READINGS : aim == SINEW_ENDING;
    UNROLLED
    for (int k = 0; k < readings; k++) raise_to(&combination->largest[k], own.largest[k]);
}

// A loop for each number of slopes, so that the sum stays in registers.
// clang-format off
#define FEW(make, ...) make(0, __VA_ARGS__) make(1, __VA_ARGS__) make(2, __VA_ARGS__) make(3, __VA_ARGS__)
#define ALL(make, ...) \
    FEW(make, __VA_ARGS__) make(4, __VA_ARGS__) make(5, __VA_ARGS__) make(6, __VA_ARGS__) make(7, __VA_ARGS__) \
    make(8, __VA_ARGS__) make(9, __VA_ARGS__) make(10, __VA_ARGS__) make(11, __VA_ARGS__)
#define EACH_KIND(make, ...) \
    ALL(make, MOVING, __VA_ARGS__) FEW(make, STARTING, __VA_ARGS__) FEW(make, ENDING, __VA_ARGS__) \
    ALL(make, MEASURING, __VA_ARGS__)
#define SINK(older, aim, isa, attributes) \
    attributes static void take_##aim##_##older##_##isa(sinew_sink *sink, const sinew_segment *segments, size_t count) { \
        take((sinew_combination *)sink, segments, count, older, SINEW_##aim); \
    }
#define NAME(older, aim, isa) [SINEW_##aim][older] = {take_##aim##_##older##_##isa},
#define NAMES(make, isa) {EACH_KIND(make, isa)}
SINEW_FOR_EACH_KERNEL_ISA(EACH_KIND, SINK)
static const sinew_sink sinks[SINEW_ISA_COUNT][SINEW_MEASURING + 1][MOST_OLDER + 1] = SINEW_BY_KERNEL_ISA(NAMES, NAME);
// clang-format on

static void list_terms(sinew_combination *combination, const sinew_slopes *slopes, int newest, const double *first,
                       const double *second) {
    int count = 0;
    for (int k = 0; k <= newest; k++) {
        if (k < newest && first[k] == 0 && second[k] == 0) continue;
        combination->which[count] = (uint8_t)k;
        combination->weights[0][count] = first[k];
        combination->weights[1][count++] = second[k];
    }
    combination->slopes = slopes;
    combination->count = count - 1;
}

void sinew_make_update(sinew_combination *combination, const sinew_solver *solver, const sinew_slopes *slopes,
                       int newest, const double *weights, sinew_combination_aim aim) {
    list_terms(combination, slopes, newest, weights, weights);
    combination->sink = sinks[solver->problem.isa][aim][combination->count];
}

bool sinew_blew_up(sinew_combination *update) {
    const bool blew_up = update->largest[0] != 0;
    update->largest[0] = 0;
    return blew_up;
}

void sinew_make_norm(sinew_combination *combination, const sinew_solver *solver, const sinew_slopes *slopes, int newest,
                     const double *first, const double *second) {
    list_terms(combination, slopes, newest, first, second);
    combination->sink = sinks[solver->problem.isa][SINEW_MEASURING][combination->count];
    memset(combination->largest, 0, sizeof combination->largest);
}

void sinew_read_norm(sinew_combination *norm, double readings[SINEW_READINGS]) {
    for (int k = 0; k < SINEW_READINGS; k++) {
        memcpy(&readings[k], &norm->largest[k], sizeof(double));
        norm->largest[k] = 0;
    }
}

static const double *newest_of(const sinew_combination *combination) {
    return combination->slopes->at[combination->which[combination->count]];
}

SINEW_INLINE void read_by_part(const sinew_combination *norm, size_t count, const uint32_t *parts,
                               double (*readings)[SINEW_READINGS]) {
    enum { CHUNK = 128 };
    const sinew_slopes *slopes = norm->slopes;
    for (size_t first = 0; first < count; first += CHUNK) {
        const size_t size = count - first < CHUNK ? count - first : CHUNK;
        const double *newest = newest_of(norm) + first, *older = slopes->at[norm->which[norm->count - 1]] + first;
        double sums[SINEW_GAP + 1][CHUNK];
        for (size_t k = 0; k < size; k++) sums[0][k] = sums[1][k] = 0, sums[2][k] = newest[k] - older[k];
        for (int term = 0; term <= norm->count; term++) {
            const double *slope = slopes->at[norm->which[term]] + first;
            const double weights[] = {norm->weights[0][term], norm->weights[1][term]};
            for (size_t k = 0; k < size; k++) sums[0][k] += weights[0] * slope[k], sums[1][k] += weights[1] * slope[k];
        }
        for (size_t k = 0, at = first; k < size; k++, at++) {
            const double was = fabs(slopes->before[at]), is = fabs(slopes->states[at]);
            const double scale = 1 / (slopes->floors[at] + slopes->rtol * (was > is ? was : is));
            for (int which = 0; which <= SINEW_GAP; which++)
                sums[which][k] = fabs(slopes->length * sums[which][k] * scale);
        }
        for (size_t k = 0; k < size; k++) {
            double *largest = readings[parts[first + k]];
            for (int which = 0; which <= SINEW_GAP; which++)
                largest[which] = sums[which][k] > largest[which] ? sums[which][k] : largest[which];
        }
    }
}

#define READER(name, isa, attributes)                                                                                  \
    attributes static void name##_##isa(const sinew_combination *norm, size_t count, const uint32_t *parts,            \
                                        double(*readings)[SINEW_READINGS]) {                                           \
        name(norm, count, parts, readings);                                                                            \
    }
SINEW_FOR_EACH_ISA(READER, read_by_part)

void sinew_read_norm_by_part(const sinew_combination *norm, const sinew_solver *solver, const uint32_t *parts,
                             size_t part_count, double (*readings)[SINEW_READINGS]) {
    static void (*const readers[SINEW_ISA_COUNT])(const sinew_combination *, size_t, const uint32_t *,
                                                  double(*)[SINEW_READINGS]) =
        SINEW_BY_ISA(SINEW_ISA_NAME, read_by_part);
    readers[solver->problem.isa](norm, solver->count, parts, memset(readings, 0, part_count * sizeof *readings));
}

size_t sinew_worst_state(sinew_combination *norm, const sinew_solver *solver) {
    size_t worst = 0;
    for (size_t k = 0; k < solver->count; k++) {
        int64_t largest = norm->largest[0];
        norm->sink.take(&norm->sink, &(sinew_segment){solver->states + k, newest_of(norm) + k, 1}, 1);
        if (norm->largest[0] > largest) worst = k;
    }
    memset(norm->largest, 0, sizeof norm->largest);
    return worst;
}

void sinew_apply_combination(sinew_solver *solver, sinew_combination *combination) {
    sinew_feed_sink(solver, &combination->sink, newest_of(combination));
}
