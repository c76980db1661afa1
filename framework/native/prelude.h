// The words that a compiled plan is written in; only such plans include this.
#ifndef SINEW_NATIVE_PRELUDE_H
#define SINEW_NATIVE_PRELUDE_H

#include "native/binding.h"
#include <sinew/elementary.h>

// clang-format off
#if PLAN_ISA == 2
#define PLAN_TARGET __attribute__((target("avx512f,avx512dq,avx512vl")))
#elif PLAN_ISA == 1
#define PLAN_TARGET __attribute__((target("avx2")))
#else
#define PLAN_TARGET
#endif
#define PLAN_ENTRY_POINT PLAN_TARGET __attribute__((flatten, visibility("default")))
#define PLAN_INLINE PLAN_TARGET SINEW_INLINE
#define PLAN_APART PLAN_TARGET static __attribute__((noinline, unused)) // for what is outside the steps
#define PLAN_PRAGMA(...) _Pragma(#__VA_ARGS__)

// ---- Vectors ----

typedef double plan_lanes __attribute__((vector_size(8 * PLAN_WIDTH)));
typedef int64_t plan_mask __attribute__((vector_size(8 * PLAN_WIDTH)));
typedef double plan_loose_lanes __attribute__((vector_size(8 * PLAN_WIDTH), aligned(8)));
#define PLAN_AT(address) (*(plan_loose_lanes *)(address))
#define PLAN_EACH_LANE for (size_t lane = 0; lane < PLAN_WIDTH; lane++)

#ifdef __clang__
#define PLAN_SHUFFLE __builtin_shufflevector
#else
// As integers, since gcc 12 takes some shuffles of eight doubles for ones that stay within pairs of lanes.
#define PLAN_SHUFFLE(a, b, ...) ((plan_lanes)__builtin_shuffle((plan_mask)(a), (plan_mask)(b), (plan_mask){__VA_ARGS__}))
#endif

#if PLAN_WIDTH == 2
#define PLAN_FOR_LANES(each) each(0), each(1)
#elif PLAN_WIDTH == 4
#define PLAN_FOR_LANES(each) each(0), each(1), each(2), each(3)
#else
#define PLAN_FOR_LANES(each) each(0), each(1), each(2), each(3), each(4), each(5), each(6), each(7)
#endif

PLAN_INLINE plan_lanes plan_wide(double number) {
#define PLAN_SAME(lane) number
    return (plan_lanes){PLAN_FOR_LANES(PLAN_SAME)};
}

PLAN_INLINE plan_lanes plan_select(plan_mask mask, plan_lanes yes, plan_lanes no) {
    return (plan_lanes)((mask & (plan_mask)yes) | (~mask & (plan_mask)no));
}

// As a choice of zero. Written as that, gcc computes the numbers twice with AVX-512, once with the mask.
PLAN_INLINE plan_lanes plan_unless(plan_mask mask, plan_lanes numbers) {
    return (plan_lanes)(~mask & (plan_mask)numbers);
}

PLAN_INLINE plan_lanes plan_abs(plan_lanes a) {
    return (plan_lanes)((plan_mask)a & INT64_MAX);
}

// The header of the intrinsics would take longer to read than a plan does to compile.
PLAN_INLINE plan_lanes plan_sqrt(plan_lanes a) {
#if PLAN_ISA > 0
    __asm__("vsqrtpd %1, %0" : "=v"(a) : "v"(a));
#else
    PLAN_EACH_LANE a[lane] = sqrt(a[lane]);
#endif
    return a;
}

// Lanes past `count` repeat the last.
PLAN_INLINE plan_lanes plan_gather(double *const *homes, size_t count) {
#define PLAN_FROM_HOME(lane) *homes[lane < count ? lane : count - 1]
    return (plan_lanes){PLAN_FOR_LANES(PLAN_FROM_HOME)};
}

#define PLAN_BEYOND(home, distance) (double *)((intptr_t)(home) + (distance))

PLAN_APART void plan_scatter(double *const *homes, size_t count, plan_lanes numbers, intptr_t distance) {
    for (size_t lane = 0; lane < count; lane++) *PLAN_BEYOND(homes[lane], distance) = numbers[lane];
}

// ---- Operations ----

#define PLAN_IN_ARRAYS(first, second, third, ...) ({ \
        double as[PLAN_WIDTH], bs[PLAN_WIDTH], cs[PLAN_WIDTH], ys[PLAN_WIDTH]; \
        PLAN_AT(as) = first, PLAN_AT(bs) = second, PLAN_AT(cs) = third; \
        __VA_ARGS__; \
        PLAN_AT(ys); \
    })
#define PLAN_BY_LANE(first, second, third, ...) PLAN_IN_ARRAYS(first, second, third, PLAN_PRAGMA(GCC unroll 1) PLAN_EACH_LANE { \
        const double a = as[lane], b = bs[lane], c = cs[lane]; \
        ys[lane] = __VA_ARGS__; \
    })
#define PLAN_CALL_WIDE(a, b, c, opcode) \
    PLAN_IN_ARRAYS(a, b, c, binding->operations[opcode].columns[PLAN_ISA](PLAN_WIDTH, ys, as, bs, cs))
#define PLAN_CALL(a, b, c, opcode) binding->operations[opcode].scalar(a, b, c)
#define PLAN_BATCH(node, ...) double *const columns##node[] = {__VA_ARGS__}; sinew_batch batch##node = {columns##node, NULL, 1, n##node};
#define PLAN_CALL_KERNEL(index, node) batch##node.type = binding->kernels[index].type, binding->kernels[index].run(&batch##node);

// ---- Pieces ----

#define PLAN_PIECE(number) PLAN_ENTRY_POINT void sinew_piece_##number(const void *data)
#define PLAN_BEGIN_PIECE const sinew_binding *const binding = data; double *const *const homes = binding->homes;

// ---- Steps ----

#define PLAN_STEPS PLAN_ENTRY_POINT bool sinew_steps(const sinew_binding *binding, const sinew_burst *restrict burst)
#define PLAN_EACH_GROUP(count) \
    for (double *const *homes = binding->homes; homes < binding->homes + binding->groups * count; homes += count)

// Every stage is like a middle one, since adding to -0 changes nothing. So they need not be written out.
#define PLAN_EACH_STEP size_t step = 0; do
#define PLAN_UNTIL_LAST_STEP while (++step < burst->steps);
#define PLAN_EACH_STAGE(stages, unrolled) PLAN_PRAGMA(GCC unroll unrolled) for (int stage = 0; stage < stages; stage++)
#define PLAN_BEGIN_STEP(k, ...) before##k = state##k, change##k = -(__typeof__(state##k)){0};
#define PLAN_ADVANCE(k, rate, ...) \
    SINEW_ADVANCE_STATE(state##k, before##k, change##k, rate, burst->weights[stage], burst->advances[stage], false, false)
#define PLAN_END_STEP(k, ...) state##k = before##k + change##k;

// A product with 0 is a zero, or else NaN, which no further bits can undo.
#define PLAN_NOTE_BROKEN(numbers) zeros = (plan_lanes)((plan_mask)zeros | (plan_mask)(0 * (numbers)));

PLAN_INLINE bool plan_has_nan(plan_lanes numbers) {
    const plan_mask odd = numbers != numbers;
    int64_t any = 0;
    PLAN_PRAGMA(GCC unroll 8) PLAN_EACH_LANE any |= odd[lane];
    return any;
}

// Once is enough, since a state never becomes finite again. One test follows them all: after many, the compiler would
// take the steps for cold code.
#define PLAN_LANE_NUMBER(lane) lane
#define PLAN_CHECK_FINITE(k, rate, count) \
    PLAN_NOTE_BROKEN(plan_select((plan_mask){PLAN_FOR_LANES(PLAN_LANE_NUMBER)} < count, state##k - plan_wide(0), plan_wide(0)))
#define PLAN_UNLESS_BROKEN if (__builtin_expect(plan_has_nan(zeros), false)) return false;
#define PLAN_TO_BEFORE ((intptr_t)burst->before - (intptr_t)burst->states)

// ---- Loops ----

#define PLAN_COLUMN(slot) double *const column##slot = rows->batch.columns[slot];
#define PLAN_EACH_VECTOR(unrolled) PLAN_PRAGMA(GCC unroll unrolled) for (size_t row = 0; row < whole; row += PLAN_WIDTH)
#define PLAN_ROW(port) (ports ? offsets[block * ports + port] + row : row)
#define PLAN_CONSECUTIVE enum { ports = 0, block = 0 }; const uint32_t *const offsets = NULL;
#define PLAN_STORE(slot, numbers) PLAN_AT(column##slot + PLAN_ROW(0)) = numbers;
#define PLAN_LOOP(number) PLAN_ENTRY_POINT bool sinew_loop_##number(const sinew_rows *rows, const sinew_advance *advance)

// Here `row` counts from the start of a block. At the end, the nodes that are ahead do some of the last block again.
#define PLAN_PIPELINED(number, port_count) \
    PLAN_LOOP(number) { \
        enum { ports = port_count }; \
        const uint32_t *restrict const offsets = rows->batch.offsets; \
        const size_t blocks = rows->batch.count;
#define PLAN_EACH_IN_BLOCKS \
    for (size_t own_block = 0; own_block < blocks; own_block++) \
        PLAN_PRAGMA(GCC unroll 4) for (size_t own_row = 0; own_row < SINEW_LANES; own_row += PLAN_WIDTH)
#define PLAN_FIRST_VECTOR const size_t block = 0, row = 0;
#define PLAN_OWN_VECTOR const size_t block = own_block, row = own_row;
#define PLAN_NEXT_VECTOR \
    const size_t row = (own_row + PLAN_WIDTH) % SINEW_LANES, block = own_block + (row == 0 && own_block + 1 < blocks);
#define PLAN_CARRY(node) plan_lanes ahead##node;
#define PLAN_HAND_ON(node) ahead##node = n##node;
#define PLAN_TAKE_OVER(node) const plan_lanes n##node = ahead##node;
#define PLAN_ADD_LATER(slot, numbers) PLAN_AT(column##slot + block * SINEW_LANES + row) = numbers;

// The rows that fill no vector come from a last one that overlaps the one before.
#define PLAN_ADDING(number, ...) \
    PLAN_LOOP(number) { \
        PLAN_CONSECUTIVE \
        const size_t rest = rows->count % PLAN_WIDTH, whole = rows->count - rest;
#define PLAN_SUM(slot) double *const sum##slot = rows->sums[slot]; plan_lanes previous##slot = plan_wide(-0.0);
#define PLAN_LAST_VECTOR const size_t row = rows->count - PLAN_WIDTH;
#define PLAN_ADD(slot, numbers) PLAN_AT(sum##slot + row) += numbers;
#define PLAN_ADD_LAST(slot, numbers) if (rest) plan_add_last(sum##slot + row, numbers, rest);

// A follower's numbers move one lane on, and the last waits for the next vector.
#define PLAN_LANE_BEFORE(lane) PLAN_WIDTH - 1 + lane
#define PLAN_ADD_PAIR(slot, numbers, following) \
    PLAN_AT(sum##slot + row) = PLAN_AT(sum##slot + row) + numbers + \
                               PLAN_SHUFFLE(previous##slot, following, PLAN_FOR_LANES(PLAN_LANE_BEFORE)); \
    previous##slot = following;
#define PLAN_ADD_PAIR_LAST(slot, numbers, following) \
    PLAN_ADD_LAST(slot, numbers) plan_add_last(sum##slot + row + 1, following, rest + 1);

PLAN_INLINE void plan_add_last(double *sums, plan_lanes numbers, size_t count) {
    double lanes[PLAN_WIDTH];
    PLAN_AT(lanes) = numbers;
    for (size_t lane = PLAN_WIDTH - count; lane < PLAN_WIDTH; lane++) {
        sums[lane] += lanes[lane];
        __asm__("" : "+r"(lane)); // too short to vectorise
    }
}

#define PLAN_STAGING(number, ...) \
    PLAN_INLINE bool plan_stage_##number(const sinew_rows *rows, const sinew_advance advance, bool first, bool last) { \
        PLAN_CONSECUTIVE \
        const size_t whole = rows->count; \
        plan_lanes zeros = {0};
#define PLAN_BESIDE(slot, vector) PLAN_AT(advance.vector + (column##slot - advance.states) + row)
#define PLAN_ADVANCE_SLOT(slot, rate) { \
        plan_lanes state = PLAN_AT(column##slot + row); \
        SINEW_ADVANCE_STATE(state, PLAN_BESIDE(slot, before), PLAN_BESIDE(slot, change), rate, advance.weight, \
                            advance.advance, first, last) \
        PLAN_STORE(slot, state) \
        if (last) PLAN_NOTE_BROKEN(state) \
    }
#define PLAN_END_STAGING(number, stages) \
        return last && plan_has_nan(zeros); \
    } \
    PLAN_LOOP(number) { \
        if (stages == 1 || advance->first) return plan_stage_##number(rows, *advance, true, stages == 1); \
        if (stages == 2 || advance->last) return plan_stage_##number(rows, *advance, false, true); \
        return plan_stage_##number(rows, *advance, false, false); \
    }

// ---- Unknowns ----

// These are long and straight, and so gain nothing by the passes that take most of gcc's time.
#ifdef __clang__
#define PLAN_STRAIGHT PLAN_ENTRY_POINT
#else
#define PLAN_STRAIGHT PLAN_ENTRY_POINT __attribute__((optimize("O1", "fp-contract=off", "no-math-errno", "no-trapping-math")))
#endif

#define PLAN_ROUTINE(number, Numbers) \
    PLAN_STRAIGHT void sinew_routine_##number(double *registers, size_t count, const sinew_operation *operations) { \
        typedef Numbers numbers; \
        const sinew_binding *const binding = &(sinew_binding){.operations = operations}; \
        for (size_t lane = 0; lane < count; lane += sizeof(numbers) / sizeof(double)) {
#define PLAN_REGISTER(index) *(numbers *)(registers + index * SINEW_LANES + lane)

typedef double plan_numbers_1;
typedef double plan_numbers_4 __attribute__((vector_size(32), aligned(8), may_alias));
typedef double plan_numbers_8 __attribute__((vector_size(64), aligned(8), may_alias));

#define PLAN_FRAGMENT(number, Slot, Tile) \
    PLAN_STRAIGHT void sinew_fragment_##number(Slot *slots, const uint32_t *places) { \
        typedef Slot slot; \
        typedef Tile tile; \
        typedef int64_t mask __attribute__((vector_size(sizeof(tile))));
#define PLAN_LOAD_SLOT(k, ...) const slot v##k = slots[*places++];
#define PLAN_LOAD_TILE(k, ...) const tile v##k = *(tile *)&slots[*places++];
#define PLAN_FIXED_SLOT(k, a, ...) const slot v##k = slots[a];
#define PLAN_FIXED_TILE(k, a, ...) const tile v##k = *(tile *)&slots[a];
#define PLAN_TAKE_LANE(k, a, b) const slot v##k = v##a[b];
#define PLAN_SCALE(k, a, b) const tile v##k = v##a * v##b;
#define PLAN_ADD_TILES(k, a, b) const tile v##k = v##a + v##b;
#define PLAN_INVERT(k, a, ...) const slot v##k = -1 / v##a;
#define PLAN_KEEP(k, a, b) const tile v##k = (tile)((mask)v##a & (((mask){1, 2, 4, 8, 16, 32, 64, 128} & b) != 0));
#define PLAN_STORE_SLOT(k, a, ...) slots[*places++] = v##a;
#define PLAN_STORE_TILE(k, a, ...) *(tile *)&slots[*places++] = v##a;
// clang-format on

#endif
