#include "unknowns/routine.h"

#include <sinew/machinery.h>
#include <string.h>

#define SIGN_BIT (UINT64_C(1) << 63)

// ---- Making one ----

// A change of sign costs no instruction: such a node stands for its `base`, and a register may hold the opposite.
typedef struct node_plan {
    uint32_t base, uses, place;
    bool negated, opposite;
    bool absorbed; // it is the product in the instruction of its only reader
} node_plan;

typedef struct operand {
    uint32_t place;
    bool negated;
} operand;

typedef struct making {
    const sinew_graph *graph;
    sinew_arena *arena;
    sinew_routine routine;
    node_plan *plans;
    sinew_indices spare;
    uint32_t nothing; // the register of -0, which changes no number that it is added to
} making;

static int arity_of(const sinew_graph_node *node) {
    return node->kind == SINEW_GRAPH_OPERATION ? sinew_operations[node->opcode].arity : 0;
}

static void find_base(const making *work, uint32_t index) {
    const sinew_graph_node *node = &work->graph->nodes.items[index];
    const uint32_t *of = node->operands;
    const bool product = node->opcode == SINEW_OP_MULTIPLY,
               by_first = product && sinew_graph_holds_number(work->graph, of[0], -1);
    node_plan *plan = &work->plans[index];
    plan->base = index;
    if (node->opcode == SINEW_OP_NEGATE || by_first || (product && sinew_graph_holds_number(work->graph, of[1], -1)))
        plan->base = work->plans[of[by_first]].base, plan->negated = !work->plans[of[by_first]].negated;
    for (int k = 0; plan->base == index && k < arity_of(node); k++) work->plans[work->plans[of[k]].base].uses++;
}

static bool absorb(const making *work, uint32_t reader, int which, bool magnitudes) {
    const uint32_t base = work->plans[work->graph->nodes.items[reader].operands[which]].base;
    const sinew_opcode opcode = work->graph->nodes.items[base].opcode;
    return work->plans[base].absorbed =
               work->plans[base].uses == 1 && (opcode == SINEW_OP_MULTIPLY || (magnitudes && opcode == SINEW_OP_ABS));
}

static operand take(making *work, uint32_t node) {
    const uint32_t index = work->plans[node].base;
    node_plan *base = &work->plans[index];
    if (--base->uses == 0 && work->graph->nodes.items[index].kind != SINEW_GRAPH_NUMBER)
        SINEW_APPEND(work->arena, work->spare, base->place);
    return (operand){base->place, work->plans[node].negated != base->opposite};
}

static uint32_t free_register(making *work) {
    return work->spare.count > 0 ? work->spare.items[--work->spare.count] : work->routine.register_count++;
}

// The product that a node comes to. With `open`, it is the node's own operation.
static sinew_multiply_add product_of(making *work, uint32_t index, bool open) {
    const node_plan *plan = &work->plans[index];
    const sinew_graph_node *node = &work->graph->nodes.items[plan->base];
    const uint64_t flip = plan->negated ? SIGN_BIT : 0;
    if (!open && !work->plans[plan->base].absorbed) {
        const operand only = take(work, index);
        return (sinew_multiply_add){
            .a = only.place, .b = SINEW_GRAPH_ONE, .mask = UINT64_MAX, .flip = only.negated ? SIGN_BIT : 0};
    }
    if (node->opcode == SINEW_OP_ABS) {
        sinew_multiply_add inner = product_of(work, node->operands[0], false);
        inner.mask = ~SIGN_BIT, inner.flip = flip;
        return inner;
    }
    const operand a = take(work, node->operands[0]), b = take(work, node->operands[1]);
    return (sinew_multiply_add){
        .a = a.place, .b = b.place, .mask = UINT64_MAX, .flip = a.negated != b.negated ? flip ^ SIGN_BIT : flip};
}

static void emit_arithmetic(making *work, uint32_t index) {
    const sinew_graph_node *node = &work->graph->nodes.items[index];
    const bool is_sum = node->opcode == SINEW_OP_ADD || node->opcode == SINEW_OP_SUBTRACT;
    const int term = is_sum && !work->plans[work->plans[node->operands[0]].base].absorbed;
    sinew_multiply_add made = product_of(work, is_sum ? node->operands[term] : index, !is_sum);
    operand plus = is_sum ? take(work, node->operands[!term]) : (operand){work->nothing, false};
    if (node->opcode == SINEW_OP_SUBTRACT && term == 1) made.flip ^= SIGN_BIT;
    if (node->opcode == SINEW_OP_SUBTRACT && term == 0) plus.negated = !plus.negated;
    if (plus.negated) made.flip ^= SIGN_BIT;
    made.plus = plus.place;
    made.to = work->plans[index].place = free_register(work);
    work->plans[index].opposite = plus.negated;
    SINEW_APPEND(work->arena, work->routine.sums, made);
}

static void emit_other(making *work, uint32_t index) {
    const sinew_graph_node *node = &work->graph->nodes.items[index];
    sinew_plain_operation made = {.opcode = node->opcode};
    bool turned[3] = {false};
    for (int k = 0; k < arity_of(node); k++) {
        const node_plan *plan = &work->plans[node->operands[k]], *base = &work->plans[plan->base];
        turned[k] = plan->negated != base->opposite;
        made.operands[k] = turned[k] ? free_register(work) : base->place;
        if (turned[k])
            SINEW_APPEND(work->arena, work->routine.sums,
                         (sinew_multiply_add){made.operands[k], work->nothing, base->place, SINEW_GRAPH_ONE, UINT64_MAX,
                                              SIGN_BIT});
    }
    for (int k = 0; k < arity_of(node); k++) {
        take(work, node->operands[k]);
        if (turned[k]) SINEW_APPEND(work->arena, work->spare, made.operands[k]);
    }
    made.first = (uint32_t)work->routine.sums.count;
    made.to = work->plans[index].place = free_register(work);
    SINEW_APPEND(work->arena, work->routine.others, made);
}

static void place_leaves(making *work, sinew_graph_kind kind) {
    for (uint32_t k = 0; k < work->graph->nodes.count; k++) {
        const sinew_graph_node *node = &work->graph->nodes.items[k];
        if (node->kind != kind || (k > SINEW_GRAPH_ONE && work->plans[k].uses == 0)) continue;
        work->plans[k].place = work->routine.register_count++;
        if (kind == SINEW_GRAPH_NUMBER)
            SINEW_APPEND(work->arena, work->routine.numbers, node->number);
        else
            SINEW_APPEND(work->arena, work->routine.inputs, (uint32_t)node->input);
    }
}

sinew_routine sinew_make_routine(const sinew_graph *graph, const uint32_t *outputs, uint32_t count,
                                 sinew_arena *scratch) {
    const size_t size = graph->nodes.count;
    making work = {graph, graph->arena, .plans = SINEW_NEW(scratch, node_plan, size)};
    bool *needed = SINEW_NEW(scratch, bool, size);
    for (uint32_t k = 0; k < count; k++) needed[outputs[k]] = true;
    sinew_mark_operands(graph, needed);
    for (uint32_t k = 0; k < size; k++)
        if (needed[k]) find_base(&work, k);
    for (uint32_t k = 0; k < count; k++) work.plans[work.plans[outputs[k]].base].uses += 2;
    place_leaves(&work, SINEW_GRAPH_NUMBER);
    work.nothing = work.routine.register_count++;
    SINEW_APPEND(work.arena, work.routine.numbers, -0.0);
    place_leaves(&work, SINEW_GRAPH_INPUT);
    for (uint32_t k = 0; k < size; k++) {
        const sinew_opcode opcode = needed[k] ? graph->nodes.items[k].opcode : SINEW_OP_COPY;
        if (opcode == SINEW_OP_ABS) absorb(&work, k, 0, false);
        if ((opcode == SINEW_OP_ADD || opcode == SINEW_OP_SUBTRACT) && !absorb(&work, k, 1, true))
            absorb(&work, k, 0, true);
    }
    for (uint32_t k = 0; k < size; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        if (!needed[k] || node->kind != SINEW_GRAPH_OPERATION || work.plans[k].base != k || work.plans[k].absorbed)
            continue;
        const bool arithmetic =
            (node->opcode >= SINEW_OP_ADD && node->opcode <= SINEW_OP_MULTIPLY) || node->opcode == SINEW_OP_ABS;
        (arithmetic ? emit_arithmetic : emit_other)(&work, k);
    }
    work.routine.output_count = count;
    work.routine.outputs = SINEW_NEW(work.arena, sinew_routine_output, count);
    for (uint32_t k = 0; k < count; k++) {
        const node_plan *plan = &work.plans[outputs[k]], *base = &work.plans[plan->base];
        work.routine.outputs[k] = (sinew_routine_output){base->place, plan->negated != base->opposite ? -1 : 1};
    }
    return work.routine;
}

// ---- Addresses ----

static size_t group_size(size_t count, size_t first) {
    return count - first < SINEW_LANES ? count - first : SINEW_LANES;
}

static bool follow_each_other(double *const *column, size_t count, size_t width) {
    for (size_t lane = 1; lane < count; lane++)
        if ((uintptr_t)column[lane * width] != (uintptr_t)*column + lane * sizeof(double)) return false;
    return true;
}

sinew_addresses sinew_group_addresses(double *const *table, size_t count, size_t width, sinew_arena *arena) {
    double **firsts = SINEW_NEW(arena, double *, (count + SINEW_LANES - 1) / SINEW_LANES * width);
    size_t strays = 0;
    for (size_t first = 0, next = 0; first < count; first += SINEW_LANES)
        for (size_t k = 0; k < width; k++, next++)
            if (follow_each_other(table + first * width + k, group_size(count, first), width))
                firsts[next] = table[first * width + k];
            else
                strays += group_size(count, first);
    double **scattered = SINEW_NEW(arena, double *, strays);
    for (size_t first = 0, next = 0, stray = 0; first < count; first += SINEW_LANES)
        for (size_t k = 0; k < width; k++, next++)
            for (size_t lane = 0; !firsts[next] && lane < group_size(count, first); lane++)
                scattered[stray++] = table[(first + lane) * width + k];
    return (sinew_addresses){firsts, scattered};
}

// ---- Running one ----

// Called with a constant `count`, these become whole vectors or single numbers.
SINEW_INLINE void load_group(const sinew_routine *routine, sinew_addresses *next, double *restrict registers,
                             size_t count, size_t width) {
    double *to = registers + routine->numbers.count * width;
    for (double *const *end = next->firsts + routine->inputs.count; next->firsts < end; next->firsts++, to += width) {
        const double *first = *next->firsts;
        if (first)
            for (size_t lane = 0; lane < count; lane++) to[lane] = first[lane];
        else
            for (size_t lane = 0; lane < count; lane++) to[lane] = **next->scattered++;
    }
}

SINEW_INLINE void store_group(const sinew_routine *routine, sinew_addresses *next, const double *restrict registers,
                              size_t count, size_t width) {
    for (const sinew_routine_output *each = routine->outputs; each < routine->outputs + routine->output_count; each++) {
        const double *from = registers + each->from * width, sign = each->sign;
        double *first = *next->firsts++;
        if (first)
            for (size_t lane = 0; lane < count; lane++) first[lane] = sign * from[lane];
        else
            for (size_t lane = 0; lane < count; lane++) **next->scattered++ = sign * from[lane];
    }
}

#define EACH_GROUP(move, routine, next, registers, count, width)                                                       \
    for (size_t lane = 0; lane < (count); lane += SINEW_LANES)                                                         \
        if ((size_t)(width) >= SINEW_LANES && (count)-lane >= SINEW_LANES)                                             \
            move(routine, next, (registers) + lane, SINEW_LANES, width);                                               \
        else if ((count)-lane == 1)                                                                                    \
            move(routine, next, (registers) + lane, 1, width);                                                         \
        else                                                                                                           \
            move(routine, next, (registers) + lane, ((count)-lane) % SINEW_LANES, width)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and attributes
#define DEFINE_KERNEL(name, width, piece, level, attributes)                                                           \
    attributes static void name##_##level(const void *data) {                                                          \
        typedef double numbers __attribute__((vector_size(piece * sizeof(double)), may_alias));                        \
        typedef uint64_t bits __attribute__((vector_size(piece * sizeof(double))));                                    \
        const sinew_routine_call *call = data;                                                                         \
        const sinew_routine routine = *call->routine;                                                                  \
        sinew_addresses sources = call->sources, targets = call->targets;                                              \
        double *registers = *call->registers;                                                                          \
        numbers(*at)[width / piece] = (numbers(*)[width / piece]) registers;                                           \
        for (size_t k = 0; !routine.code && k < routine.numbers.count; k++)                                            \
            for (size_t j = 0; j < width; j++) registers[k * width + j] = routine.numbers.items[k];                    \
        for (size_t first = 0; first < call->count; first += width) {                                                  \
            const size_t count = call->count - first < width ? call->count - first : width;                            \
            EACH_GROUP(load_group, &routine, &sources, registers, count, width);                                       \
            if (routine.code) routine.code(registers, count, sinew_operations);                                        \
            for (size_t k = 0, next = 0; !routine.code && k <= routine.others.count; k++) {                            \
                const sinew_plain_operation *other = k < routine.others.count ? &routine.others.items[k] : NULL;       \
                for (const size_t end = other ? other->first : routine.sums.count; next < end; next++) {               \
                    const sinew_multiply_add each = routine.sums.items[next];                                          \
                    for (size_t j = 0; j < width / piece; j++)                                                         \
                        at[each.to][j] = at[each.plus][j] +                                                            \
                                         (numbers)(((bits)(at[each.a][j] * at[each.b][j]) & each.mask) ^ each.flip);   \
                }                                                                                                      \
                if (other) run_other(other, registers, count, width, call->isa);                                       \
            }                                                                                                          \
            EACH_GROUP(store_group, &routine, &targets, registers, count, width);                                      \
        }                                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

SINEW_INLINE void run_other(const sinew_plain_operation *other, double *registers, size_t count, size_t width,
                            sinew_isa isa) {
    const uint32_t *of = other->operands;
    sinew_operations[other->opcode].columns[isa](count, registers + other->to * width, registers + of[0] * width,
                                                 registers + of[1] * width, registers + of[2] * width);
}

enum { PIECE_baseline = 2, PIECE_avx2 = 4, PIECE_avx512 = 8 };
#define DEFINE_FOR_ISA(name, width, level, attributes) DEFINE_KERNEL(name, width, PIECE_##level, level, attributes)

DEFINE_KERNEL(run, 2, 2, pairs, )
SINEW_FOR_EACH_ISA(DEFINE_FOR_ISA, run_narrow, SINEW_LANES)
SINEW_FOR_EACH_ISA(DEFINE_FOR_ISA, run_wide, SINEW_WIDEST_ROUTINE)

void sinew_run_routine(const void *data) {
    static sinew_kernel *const narrow[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, run_narrow),
                               *const wide[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, run_wide);
    const sinew_routine_call *call = data;
    if (call->routine->code)
        narrow[call->isa](call);
    else
        (call->count <= 2 ? run_pairs : (call->count <= SINEW_LANES ? narrow : wide)[call->isa])(call);
}
