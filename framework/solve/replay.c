// Running the program of an elimination.
#include "solve/elimination.h"
#include "solve/pivoting.h"

#include <math.h>
#include <sinew/machinery.h>

// In a row that has been divided by its pivot. The choice of pivots leaves room below this.
static const double largest_ratio = 1e7;
// Of a dropped pivot, as sinew_least_pivot() measures it, within a step.
static const double most_left_in_step = 1e-4;

typedef double lane_vector __attribute__((vector_size(SINEW_LANES * sizeof(double))));

void sinew_set_constant_slots(double *slots, size_t lanes) {
    for (size_t lane = 0; lane < lanes; lane++)
        slots[SINEW_ZERO_SLOT * lanes + lane] = 0, slots[SINEW_ONE_SLOT * lanes + lane] = 1,
                                        slots[SINEW_MINUS_ONE_SLOT * lanes + lane] = -1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and attributes
#define DEFINE_RUN(Number, name, attributes)                                                                           \
    attributes static void run_##name(const sinew_product *products, size_t count, const sinew_pivot *pivots,          \
                                      size_t pivot_count, void *numbers) {                                             \
        Number *slots = numbers;                                                                                       \
        for (size_t k = 0, next = 0; k <= pivot_count; k++) {                                                          \
            for (const size_t end = k < pivot_count ? pivots[k].first : count; next < end; next++) {                   \
                const sinew_product each = products[next];                                                             \
                slots[each.to] = slots[each.plus] + slots[each.a] * slots[each.b];                                     \
            }                                                                                                          \
            if (k < pivot_count) slots[pivots[k].inverse] = -1 / slots[pivots[k].slot];                                \
        }                                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_RUN(double, alone, )
SINEW_FOR_EACH_ISA(DEFINE_RUN, lane_vector)

static void run(const sinew_product *products, size_t count, const sinew_pivot *pivots, size_t pivot_count,
                double *slots, size_t lanes, sinew_isa isa) {
    static void (*const in_lanes[SINEW_ISA_COUNT])(const sinew_product *, size_t, const sinew_pivot *, size_t, void *) =
        SINEW_BY_ISA(SINEW_ISA_NAME, run);
    (lanes == 1 ? run_alone : in_lanes[isa])(products, count, pivots, pivot_count, slots);
}

void sinew_factor_slots(const sinew_elimination *program, double *slots, size_t lanes, sinew_isa isa) {
    run(program->factoring, program->factoring_count, program->pivots, program->pivot_count, slots, lanes, isa);
}

void sinew_substitute(const sinew_elimination *program, double *slots, size_t lanes, sinew_isa isa) {
    run(program->substitution, program->substitution_count, NULL, 0, slots, lanes, isa);
}

void sinew_substitute_lane(const sinew_elimination *program, double *slots, size_t lanes, bool transposed) {
    const size_t count = program->substitution_count;
    for (size_t k = 0; k < count; k++) {
        const sinew_product each = program->substitution[transposed ? count - 1 - k : k];
        slots[(transposed ? each.b : each.to) * lanes] +=
            slots[each.a * lanes] * slots[(transposed ? each.to : each.b) * lanes];
    }
}

bool sinew_pivots_hold(const sinew_elimination *program, const double *slots, size_t lanes, bool strictly) {
    bool hold = true;
    for (uint32_t k = 0; k < program->pivot_count; k++) {
        const sinew_pivot *pivot = &program->pivots[k];
        hold &=
            fabs(slots[pivot->slot * lanes]) > sinew_least_pivot(pivot->redundant) * fabs(slots[pivot->before * lanes]);
        // They have new slots, one after another.
        for (uint32_t j = 1; j <= pivot->ratios; j++)
            hold &= fabs(slots[(pivot->inverse + j) * lanes]) <= largest_ratio;
    }
    for (uint32_t k = 0; k < program->left_count; k++) {
        const sinew_pivot *left = &program->dropped[k];
        const double most = left->redundant && !strictly ? most_left_in_step : 100 * sinew_least_pivot(left->redundant);
        hold &= fabs(slots[left->slot * lanes]) <= most * fabs(slots[left->before * lanes]);
    }
    return hold;
}
