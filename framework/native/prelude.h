// The words that a compiled plan is written in; only such plans include this. For one case a slot is a plain variable.
// For a sweep's cases it is a short array, and each stage is a loop over them.
#ifndef SINEW_NATIVE_PRELUDE_H
#define SINEW_NATIVE_PRELUDE_H

#define SINEW_INLINING
#include "native/binding.h"
#include "solve/advance.h"
#include <sinew/module.h>

// clang-format off
#if PLAN_ISA == 2
#define PLAN_ENTRY_POINT SINEW_TARGET_AVX512 __attribute__((flatten, visibility("default")))
#elif PLAN_ISA == 1
#define PLAN_ENTRY_POINT SINEW_TARGET_AVX2 __attribute__((flatten, visibility("default")))
#else
#define PLAN_ENTRY_POINT __attribute__((flatten, visibility("default")))
#endif

#if PLAN_IN_LANES
#define PLAN_WIDTH SINEW_CASES_AT_ONCE
#define PLAN_HELPER static __attribute__((noinline)) // there is a call for each slot, and all are outside the steps
#define PLAN_LANE lane
#define PLAN_OWN(name) name.at[lane]
#define PLAN_EACH_CASE SINEW_EACH_LANE for (size_t lane = 0; lane < PLAN_WIDTH; lane++)
#define PLAN_CALL_OPERATION(out, a, b, c, opcode) \
    } binding->operations[opcode].columns[PLAN_ISA](PLAN_WIDTH, v##out.at, v##a.at, v##b.at, v##c.at); PLAN_EACH_CASE {
#define PLAN_CALL_ONCE(out, a, b, c, opcode) \
    } const double once##out = binding->operations[opcode].scalar(*v##a.at, *v##b.at, *v##c.at); \
    PLAN_EACH_CASE { PLAN_V(out) = once##out;
#define PLAN_STORE_STATE(slot) PLAN_STORE(slot)
typedef struct { _Alignas(64) double at[PLAN_WIDTH]; } sinew_held;
#else
#define PLAN_WIDTH 1
#define PLAN_HELPER SINEW_INLINE
#define PLAN_LANE 0
#define PLAN_OWN(name) name
#define PLAN_EACH_CASE
#define PLAN_CALL_OPERATION(out, a, b, c, opcode) v##out = binding->operations[opcode].scalar(v##a, v##b, v##c);
#define PLAN_STORE_STATE(slot) PLAN_STORE(slot) burst->before[homes[slot] - burst->states] = before##slot;
typedef double sinew_held;
#endif

// ---- Slots ----

PLAN_HELPER sinew_held sinew_fetch(double *const *homes) {
    sinew_held held;
    PLAN_EACH_CASE PLAN_OWN(held) = *homes[PLAN_LANE];
    return held;
}

PLAN_HELPER void sinew_send(sinew_held held, double *const *homes) {
    PLAN_EACH_CASE *homes[PLAN_LANE] = PLAN_OWN(held);
}

PLAN_HELPER bool sinew_differs(double *const *homes, double number) {
    bool differs = false;
    PLAN_EACH_CASE differs |= sinew_bits_of(*homes[PLAN_LANE]) != sinew_bits_of(number);
    return differs;
}

PLAN_HELPER bool sinew_is_broken(sinew_held held) {
    bool broken = false;
    PLAN_EACH_CASE broken |= !isfinite(PLAN_OWN(held));
    return broken;
}

#define PLAN_V(slot) PLAN_OWN(v##slot)
#define PLAN_LOCAL(slot) sinew_held v##slot;
#define PLAN_LOAD(slot) sinew_held v##slot = sinew_fetch(homes + slot * PLAN_WIDTH);
#define PLAN_STORE(slot) sinew_send(v##slot, homes + slot * PLAN_WIDTH);
#define PLAN_STATE(slot) PLAN_LOAD(slot) sinew_held before##slot, change##slot;
// One test follows them all. After many, the compiler would take the steps for cold code.
#define PLAN_FOLD(slot, number) PLAN_LOCAL(slot) failed |= sinew_differs(homes + slot * PLAN_WIDTH, number);
// Once is enough, since a state never becomes finite again.
#define PLAN_CHECK_FINITE(slot) failed |= sinew_is_broken(v##slot);
#define PLAN_UNLESS_FAILED(outcome) if (__builtin_expect(failed, false)) return outcome;

// ---- Actions ----

#define PLAN_INLINE_OPERATION(out, first, second, third, ...) \
    { const double a = PLAN_V(first), b = PLAN_V(second), c = PLAN_V(third); PLAN_V(out) = __VA_ARGS__; }
#define PLAN_INLINE_UPDATE(T, dimensions, full, time, ...) \
    T##_once((double *const[]){0, __VA_ARGS__}, *time, dimensions, full);
#define PLAN_CALL_UPDATE(index, time, ...) \
    binding->kernels[index](&(sinew_batch){(double *const[]){0, __VA_ARGS__}, NULL, 1, time});

// ---- Functions ----

#define PLAN_PIECE(number) PLAN_ENTRY_POINT void sinew_piece_##number(const void *data)
#define PLAN_BEGIN_PIECE const sinew_binding *const binding = data; double *const *const homes = binding->homes;

#define PLAN_STEPS PLAN_ENTRY_POINT sinew_burst_outcome sinew_steps(const sinew_binding *binding, const sinew_burst *restrict burst)
#define PLAN_EACH_GROUP(slots) \
    for (double *const *homes = binding->homes; homes < binding->homes + binding->groups * slots * PLAN_WIDTH; homes += slots * PLAN_WIDTH)
#define PLAN_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define PLAN_EACH_STAGE(stages, unrolled) \
    const int last_stage = stages - 1; \
    size_t step = 0; \
    do PLAN_PRAGMA(GCC unroll unrolled) for (int stage = 0; stage < stages; stage++)
#define PLAN_END_STAGES while (++step < burst->steps);
#define PLAN_TIME(slot, held) const double time##slot = sinew_time_in_burst(burst, step, stage, held);
#define PLAN_ADVANCE(state, rate) \
    sinew_advance_state(&PLAN_V(state), &PLAN_OWN(before##state), &PLAN_OWN(change##state), PLAN_V(rate), \
                        burst->weights[stage], burst->advances[stage], stage == 0, stage == last_stage);
// clang-format on

#endif
