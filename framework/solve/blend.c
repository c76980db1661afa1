#include "solve/blend.h"

#include <math.h>
#include <sinew/machinery.h>

enum { MOST_OLDER = 11 };

#ifdef __clang__
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

// A blend's numbers, copied to where no store can alias them.
typedef struct terms {
    const double *older[MOST_OLDER];
    double weights[2][MOST_OLDER + 1];
    double *newest, *before;
    const double *blur;
    double length, rtol, atol;
    int64_t largest[2];
} terms;

// As integers, sizes keep their order and NaN is the largest of all.
SINEW_INLINE int64_t larger_size(int64_t largest, double number) {
    int64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits &= INT64_MAX;
    return bits > largest ? bits : largest;
}

SINEW_INLINE void blend_one(terms *own, double *state, double rate, size_t at, int count, sinew_blend_aim aim) {
    double first = -0.0, second = -0.0; // adding to -0 is free
    UNROLLED
    for (int k = 0; k <= count; k++) {
        double slope = k < count ? own->older[k][at] : rate;
        first += own->weights[0][k] * slope;
        second += own->weights[1][k] * slope;
    }
    own->newest[at] = rate;
    if (aim == SINEW_STARTING) own->before[at] = *state;
    if (aim != SINEW_GAUGING) {
        *state = own->before[at] + own->length * first;
        if (aim == SINEW_ENDING) own->largest[0] = larger_size(own->largest[0], 0 * *state);
        return;
    }
    double was = fabs(own->before[at]), is = fabs(*state);
    double scale = own->length / (own->atol + own->blur[at] + own->rtol * (was > is ? was : is)) + 0 * is;
    own->largest[0] = larger_size(own->largest[0], scale * first);
    own->largest[1] = larger_size(own->largest[1], scale * second);
}

static inline void raise_to(int64_t *shared, int64_t value) { // NOLINT(readability-non-const-parameter)
    int64_t seen = __atomic_load_n(shared, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(shared, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

SINEW_INLINE void take(sinew_blend *blend, const sinew_segment *segment, size_t segments, int count,
                       sinew_blend_aim aim) {
    const sinew_slopes *slopes = blend->slopes;
    terms own;
    UNROLLED
    for (int k = 0; k <= count; k++) {
        if (k < count) own.older[k] = slopes->at[blend->which[k]];
        own.weights[0][k] = blend->weights[0][k];
        own.weights[1][k] = blend->weights[1][k];
    }
    own.newest = slopes->at[blend->which[count]], own.before = slopes->before, own.blur = slopes->blur;
    own.length = slopes->length, own.rtol = slopes->rtol, own.atol = slopes->atol;
    own.largest[0] = own.largest[1] = 0;

    for (; segments > 0; segments--, segment++) {
        double *states = segment->states;
        const double *rates = segment->rates;
        const size_t offset = (size_t)(states - slopes->states), size = segment->count;
        if (size == 1) {
            blend_one(&own, states, *rates, offset, count, aim);
            continue;
        }
        SINEW_EACH_LANE
        for (size_t k = 0; k < size; k++) blend_one(&own, &states[k], rates[k], offset + k, count, aim);
    }
    for (int k = 0; aim >= SINEW_ENDING && k < 2; k++) raise_to(&blend->largest[k], own.largest[k]);
}

// A loop for each number of slopes, so that the sum stays in registers.
// clang-format off
#define FEW(make, ...) make(0, __VA_ARGS__) make(1, __VA_ARGS__) make(2, __VA_ARGS__) make(3, __VA_ARGS__)
#define ALL(make, ...) \
    FEW(make, __VA_ARGS__) make(4, __VA_ARGS__) make(5, __VA_ARGS__) make(6, __VA_ARGS__) make(7, __VA_ARGS__) \
    make(8, __VA_ARGS__) make(9, __VA_ARGS__) make(10, __VA_ARGS__) make(11, __VA_ARGS__)
#define EACH_KIND(make, ...) \
    ALL(make, MOVING, __VA_ARGS__) FEW(make, STARTING, __VA_ARGS__) FEW(make, ENDING, __VA_ARGS__) \
    ALL(make, GAUGING, __VA_ARGS__)
#define SINK(older, aim, isa, attributes) \
    attributes static void take_##aim##_##older##_##isa(sinew_sink *sink, const sinew_segment *segments, size_t count) { \
        take((sinew_blend *)sink, segments, count, older, SINEW_##aim); \
    }
#define NAME(older, aim, isa) [SINEW_##aim][older] = {take_##aim##_##older##_##isa},
#define NAMES(make, isa) {EACH_KIND(make, isa)}
SINEW_FOR_EACH_ISA(EACH_KIND, SINK)
static const sinew_sink sinks[SINEW_ISA_COUNT][SINEW_GAUGING + 1][MOST_OLDER + 1] = SINEW_BY_ISA(NAMES, NAME);
// clang-format on

static void list_terms(sinew_blend *blend, const sinew_slopes *slopes, int newest, const double *first,
                       const double *second) {
    int count = 0;
    for (int k = 0; k <= newest; k++) {
        if (k < newest && first[k] == 0 && second[k] == 0) continue;
        blend->which[count] = (uint8_t)k;
        blend->weights[0][count] = first[k];
        blend->weights[1][count++] = second[k];
    }
    blend->slopes = slopes;
    blend->count = count - 1;
}

void sinew_make_mover(sinew_blend *blend, const sinew_solver *solver, const sinew_slopes *slopes, int newest,
                      const double *weights, sinew_blend_aim aim) {
    list_terms(blend, slopes, newest, weights, weights);
    blend->sink = sinks[solver->plan->isa][aim][blend->count];
}

bool sinew_blew_up(sinew_blend *mover) {
    const bool blew_up = mover->largest[0] != 0;
    mover->largest[0] = 0;
    return blew_up;
}

void sinew_make_gauge(sinew_blend *blend, const sinew_solver *solver, const sinew_slopes *slopes, int newest,
                      const double *first, const double *second) {
    list_terms(blend, slopes, newest, first, second);
    blend->sink = sinks[solver->plan->isa][SINEW_GAUGING][blend->count];
    blend->largest[0] = blend->largest[1] = 0;
}

void sinew_read_gauge(sinew_blend *gauge, double readings[2]) {
    for (int k = 0; k < 2; k++) {
        memcpy(&readings[k], &gauge->largest[k], sizeof(double));
        gauge->largest[k] = 0;
    }
}

static const double *newest_of(const sinew_blend *blend) {
    return blend->slopes->at[blend->which[blend->count]];
}

size_t sinew_worst_state(sinew_blend *gauge, const sinew_solver *solver) {
    size_t worst = 0;
    for (size_t k = 0; k < solver->count; k++) {
        int64_t largest = gauge->largest[0];
        gauge->sink.take(&gauge->sink, &(sinew_segment){solver->states + k, newest_of(gauge) + k, 1}, 1);
        if (gauge->largest[0] > largest) worst = k;
    }
    gauge->largest[0] = gauge->largest[1] = 0;
    return worst;
}

void sinew_apply_blend(sinew_solver *solver, sinew_blend *blend) {
    sinew_feed_sink(solver, &blend->sink, newest_of(blend));
}
