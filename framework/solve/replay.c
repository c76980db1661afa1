// Running the program of an elimination.
#include "solve/elimination.h"
#include "solve/pivoting.h"

#include <math.h>
#include <sinew/machinery.h>

// In a row that has been divided by its pivot. The choice of pivots leaves room below this.
static const double largest_ratio = 1e7;
// Of a dropped pivot, as sinew_least_pivot() measures it, within a step.
static const double most_left_in_step = 1e-4;

void sinew_set_constant_slots(double *slots, size_t lanes) {
    for (size_t k = 0; k < SINEW_FIRST_ENTRY * lanes; k++)
        slots[k] = k / lanes == SINEW_ONE_SLOT ? 1 : k / lanes == SINEW_MINUS_ONE_SLOT ? -1 : 0;
}

typedef double whole_vector __attribute__((vector_size(SINEW_LANES * sizeof(double)), aligned(8), may_alias));
typedef double half_vector __attribute__((vector_size(SINEW_LANES / 2 * sizeof(double)), aligned(8), may_alias));

#define KEEP_ALL(Tile, numbers, columns) (numbers)
#define KEEP_SOME(Tile, numbers, columns)                                                                              \
    (Tile)((Tile##_bits)(numbers) & ((*(const Tile##_bits *)bit_of_column & (columns)) != 0))
typedef int64_t whole_vector_bits __attribute__((vector_size(sizeof(whole_vector)), aligned(8), may_alias));
typedef int64_t half_vector_bits __attribute__((vector_size(sizeof(half_vector)), aligned(8), may_alias));
static const int64_t bit_of_column[SINEW_LANES] = {1, 2, 4, 8, 16, 32, 64, 128};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types, names and attributes
#define DEFINE_RUN(name, Slot, Tile, keep, level, attributes)                                                          \
    attributes static void name##_##level(const sinew_product *next, size_t count, const sinew_pivot *pivot,           \
                                          size_t pivot_count, void *numbers) {                                         \
        const sinew_product *products = next;                                                                          \
        Slot *slots = numbers;                                                                                         \
        for (;; pivot++, pivot_count--) {                                                                              \
            for (const sinew_product *end = products + (pivot_count ? pivot->first : count); next < end; next++)       \
                *(Tile *)&slots[next->to] = *(Tile *)&slots[next->plus] + slots[next->a] * *(Tile *)&slots[next->b];   \
            if (!pivot_count) return;                                                                                  \
            const Slot inverse = slots[pivot->inverse] = -1 / slots[pivot->slot];                                      \
            for (const sinew_product *end = next + pivot->ratios; next < end; next++)                                  \
                *(Tile *)&slots[next->to] = keep(Tile, inverse * *(Tile *)&slots[next->b], next->plus);                \
        }                                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_RUN(run, double, double, KEEP_ALL, plainly, )
SINEW_FOR_EACH_ISA(DEFINE_RUN, run_in_lanes, whole_vector, whole_vector, KEEP_ALL)
SINEW_FOR_EACH_ISA(DEFINE_RUN, run_whole_tiles, double, whole_vector, KEEP_SOME)
SINEW_FOR_EACH_ISA(DEFINE_RUN, run_half_tiles, double, half_vector, KEEP_SOME)

typedef void runner(const sinew_product *products, size_t count, const sinew_pivot *pivots, size_t pivot_count,
                    void *slots);

static runner *runner_for(size_t lanes, size_t width, sinew_isa isa) {
    static runner *const in_lanes[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, run_in_lanes),
                         *const whole[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, run_whole_tiles),
                         *const half[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, run_half_tiles);
    return lanes > 1 ? in_lanes[isa] : width == 1 ? run_plainly : width == SINEW_LANES ? whole[isa] : half[isa];
}

static void run_code(const sinew_compiled_fragment *next, double *slots) {
    for (; next->run; next++) next->run(slots, next->places);
}

void sinew_factor_slots(const sinew_elimination *program, double *slots, size_t lanes, sinew_isa isa) {
    if (program->code.lanes == lanes)
        run_code(program->code.factoring, slots);
    else
        runner_for(lanes, program->width, isa)(program->factoring, program->factoring_count, program->pivots,
                                               program->pivot_count, slots);
}

void sinew_substitute(const sinew_elimination *program, double *slots, size_t lanes, sinew_isa isa) {
    if (program->code.lanes == lanes)
        run_code(program->code.substitution, slots);
    else
        runner_for(lanes, 1, isa)(program->substitution, program->substitution_count, NULL, 0, slots);
}

void sinew_substitute_lane(const sinew_elimination *program, double *slots, size_t lanes, bool transposed) {
    const size_t count = program->substitution_count;
    for (size_t k = 0; k < count; k++) {
        const sinew_product each = program->substitution[transposed ? count - 1 - k : k];
        slots[(transposed ? each.b : each.to) * lanes] +=
            slots[each.a * lanes] * slots[(transposed ? each.to : each.b) * lanes];
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and attributes
#define DEFINE_CHECK(name, width, level, attributes)                                                                   \
    attributes static bool name##_##level(const sinew_elimination *program, const double *slots, size_t lanes) {       \
        typedef double tile __attribute__((vector_size((width) * sizeof(double)), aligned(8), may_alias));             \
        __typeof__((tile){0} < 0) moderate = (tile){0} == 0;                                                           \
        bool hold = true;                                                                                              \
        for (const sinew_pivot *pivot = program->pivots; pivot < program->pivots + program->pivot_count; pivot++) {    \
            hold &= fabs(slots[pivot->slot * lanes]) >                                                                 \
                    sinew_least_pivot(pivot->redundant) * fabs(slots[pivot->before * lanes]);                          \
            for (size_t k = 1; k <= pivot->ratios; k++) {                                                              \
                const tile ratios = *(const tile *)&slots[(pivot->inverse + k * (width)) * lanes];                     \
                moderate &= ratios * ratios <= largest_ratio * largest_ratio;                                          \
            }                                                                                                          \
        }                                                                                                              \
        for (size_t j = 0; j < (width); j++) hold &= moderate[j] != 0;                                                 \
        return hold;                                                                                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_CHECK(check, 1, plainly, )
SINEW_FOR_EACH_ISA(DEFINE_CHECK, check_whole_tiles, SINEW_LANES)
SINEW_FOR_EACH_ISA(DEFINE_CHECK, check_half_tiles, SINEW_LANES / 2)

bool sinew_pivots_hold(const sinew_elimination *program, const double *slots, size_t lanes, bool strictly,
                       sinew_isa isa) {
    typedef bool check(const sinew_elimination *, const double *, size_t);
    static check *const whole[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, check_whole_tiles),
                        *const half[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, check_half_tiles);
    bool hold = (program->width == 1             ? check_plainly
                 : program->width == SINEW_LANES ? whole[isa]
                                                 : half[isa])(program, slots, lanes);
    for (uint32_t k = 0; k < program->left_count; k++) {
        const sinew_pivot *left = &program->dropped[k];
        const double most = left->redundant && !strictly ? most_left_in_step : 100 * sinew_least_pivot(left->redundant);
        hold &= fabs(slots[left->slot * lanes]) <= most * fabs(slots[left->before * lanes]);
    }
    return hold;
}
