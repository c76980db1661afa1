// Index reduction. An equation that says nothing new of the unknowns is a condition on the states, so its derivative
// takes its place. That is Pantelides's algorithm, but by rank and not by matching: two capacitors in parallel can be
// matched to two nodes, yet say the same of them. The rank is taken with arbitrary numbers, so it is that of almost
// any.
#include "base/hash.h"
#include "base/sort.h"
#include "model/cells.h"
#include "unknowns/system.h"

// Of the magnitudes that went into it, below which a number of a null vector is rounding.
static const double least_part = 1e-9;
// Likewise of a free column's own part, since a factor that is all rounding shows no cancellation of its own.
static const double least_freedom = 1e-13;

static bool is_solved(const sinew_equation *equation, uint32_t order) {
    return equation->roles[order] == SINEW_SOLVED;
}

static void fix_at_zero(const sinew_unknowns *system, uint32_t unknown) {
    *sinew_quantity_at(system, unknown) =
        (sinew_quantity){.value = sinew_quantity_at(system, SINEW_ZERO_QUANTITY)->value};
}

static void differentiate(sinew_unknowns *system, uint32_t index, uint32_t order) {
    sinew_equation *equation = &system->equations.items[index];
    if (order + 1 == SINEW_ORDERS) {
        const sinew_place *place = NULL;
        const char *name = sinew_equation_name(system, index, 0, &place), *hints = "";
        const char *unknown = sinew_list_cells(system->model, &equation->unknown, 1, &hints);
        sinew_refuse(
            &system->model->fault, place,
            "nothing can hold %s at zero, which leaves %s without an equation: no unknown acts on it, or on its "
            "first two derivatives%s",
            name, unknown, hints);
    }
    if (equation->roles[order + 1] != SINEW_UNUSED) return;
    equation->roles[order + 1] = SINEW_SOLVED;
    equation->values[order + 1] = sinew_residual_of(system, equation, order + 1);
}

// ---- Equations that read no unknown ----

// A joint may hold what cannot move anyway, such as the angle of a body that does not turn.
static bool is_idle(const sinew_unknowns *system, const sinew_equation *equation, uint32_t order) {
    return equation->values[order] == SINEW_ZERO_QUANTITY &&
           sinew_variable_at(system->model, equation->residual)->field.role == SINEW_OUTPUT;
}

static bool differentiate_inactive(sinew_unknowns *system) {
    const size_t known = system->quantities.count;
    bool any = false;
    for (uint32_t k = 0; k < system->equations.count; k++)
        for (uint32_t order = SINEW_ORDERS; order-- > 0;) {
            sinew_equation *equation = &system->equations.items[k];
            if (!is_solved(equation, order) || equation->values[order] >= known ||
                sinew_quantity_at(system, equation->values[order])->active)
                continue;
            any = true;
            equation->on_states |= order == 0;
            equation->roles[order] = is_idle(system, equation, order) ? SINEW_UNUSED : SINEW_INVARIANT;
            if (equation->roles[order] == SINEW_UNUSED)
                fix_at_zero(system, sinew_quantity_of(system, equation->unknown, 0));
            else
                differentiate(system, k, order);
        }
    return any;
}

// ---- Arbitrary partials ----

typedef struct sampling {
    const sinew_graph *graph;
    double *inputs, *values;
    uint32_t *stamps, item;
} sampling;

static double arbitrary(uint64_t seed, const void *bytes, size_t size) {
    return 1 + sinew_uniform_from(sinew_mix_bytes(seed, bytes, size));
}

// Only arithmetic is real, so what cancels for any numbers cancels for these. A choice takes some of each branch.
static double sample_operation(sinew_opcode opcode, const double *at) {
    const double share = arbitrary(0, at, sizeof *at) / 3;
    if (opcode == SINEW_OP_IF) return share * at[1] + (1 - share) * at[2];
    const double result = opcode <= SINEW_OP_DIVIDE ? sinew_operations[opcode].scalar(at[0], at[1], at[2]) : NAN;
    return isfinite(result) ? result : arbitrary(opcode, at, 3 * sizeof *at);
}

static double sample(sampling *work, uint32_t index) {
    const sinew_graph_node *node = &work->graph->nodes.items[index];
    if (node->kind == SINEW_GRAPH_INPUT) return work->inputs[node->input];
    if (node->kind == SINEW_GRAPH_NUMBER) {
        const double size = fabs(node->number);
        return size == 0 || (size > 0.05 && size < 20) ? node->number
                                                       : copysign(arbitrary(0, &size, sizeof size), node->number);
    }
    if (work->stamps[index] == work->item) return work->values[index];
    const double at[] = {sample(work, node->operands[0]), sample(work, node->operands[1]),
                         sample(work, node->operands[2])};
    work->stamps[index] = work->item;
    return work->values[index] = sample_operation(node->opcode, at);
}

static void sample_partials(const sinew_unknowns *system, sampling *work, uint32_t quantity) {
    const sinew_quantity *own = sinew_quantity_at(system, quantity);
    const uint32_t first = system->starts.items[quantity];
    work->graph = &own->variant->graph, work->item = own->item;
    SINEW_EACH_EDGE(edge, system, quantity) {
        const uint32_t input = system->inputs.items[edge];
        work->inputs[own->result->inputs[edge - first]] =
            input <= SINEW_ONE_QUANTITY ? input : arbitrary(1, &input, sizeof input);
    }
    SINEW_EACH_EDGE(edge, system, quantity)
    if (system->wanted_edges[edge])
        system->partials[edge] =
            own->variant->opaque ? arbitrary(2, &edge, sizeof edge) : sample(work, own->result->partials[edge - first]);
}

static void sample_all(const sinew_unknowns *system, const sinew_equation_block *whole) {
    sinew_arena *scratch = &system->model->scratch;
    SINEW_LIST_OF(sinew_keyed) results = {0};
    size_t nodes = 0, slots = 0;
    for (uint32_t k = 0; k < whole->member_count; k++) {
        const sinew_quantity *own = sinew_quantity_at(system, whole->members[k]);
        if (own->kind != SINEW_RESULT_QUANTITY) continue;
        SINEW_APPEND(scratch, results, (sinew_keyed){own->item, whole->members[k]});
        if (own->variant->graph.nodes.count > nodes) nodes = own->variant->graph.nodes.count;
        if (own->variant->slot_count > slots) slots = own->variant->slot_count;
    }
    sinew_sort(scratch, results.items, results.count);
    sampling work = {NULL, SINEW_NEW(scratch, double, SINEW_FORMS *slots), SINEW_NEW(scratch, double, nodes),
                     SINEW_NEW(scratch, uint32_t, nodes), 0};
    for (size_t k = 0; k < results.count; k++) sample_partials(system, &work, results.items[k].value);
}

// ---- The rank ----

typedef struct ranking {
    sinew_unknowns *system;
    sinew_equation_block whole;
    sinew_elimination program;
    double *slots;
    bool all_read; // every unknown is in some equation
} ranking;

static void list_rows(sinew_unknowns *system) {
    system->rows.count = 0;
    for (uint32_t k = 0; k < system->equations.count; k++)
        for (uint32_t order = 0; order < SINEW_ORDERS; order++) {
            const sinew_equation *equation = &system->equations.items[k];
            if (is_solved(equation, order))
                SINEW_APPEND(system->arena, system->rows,
                             (sinew_equation_row){k, order, equation->values[order],
                                                  sinew_quantity_of(system, equation->unknown, 0), 0});
        }
}

static sinew_equation_block whole_block(const sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    sinew_quantities members = {0}, goals = {0};
    for (uint32_t k = 0; k < system->quantities.count; k++)
        if (sinew_quantity_at(system, k)->kind == SINEW_UNKNOWN_QUANTITY) SINEW_APPEND(scratch, members, k);
    const uint32_t unknowns = (uint32_t)members.count;
    for (size_t k = 0; k < system->rows.count; k++) SINEW_APPEND(scratch, goals, system->rows.items[k].residual);
    const sinew_quantities needed = sinew_collect(system, goals, NULL);
    for (size_t k = 0; k < needed.count; k++)
        if (sinew_quantity_at(system, needed.items[k])->active) SINEW_APPEND(scratch, members, needed.items[k]);
    return (sinew_equation_block){.rows = system->rows.items,
                                  .row_count = (uint32_t)system->rows.count,
                                  .members = members.items,
                                  .member_count = (uint32_t)members.count,
                                  .wanted_count = unknowns};
}

static ranking find_rank(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    ranking work = {system, whole_block(system), .all_read = true};
    const uint32_t *edges = NULL;
    const sinew_pattern pattern = sinew_pattern_of(system, &work.whole, &edges);
    sample_all(system, &work.whole);
    double *numbers = SINEW_NEW(scratch, double, pattern.slot_count);
    sinew_set_constant_slots(numbers, 1);
    for (uint32_t k = SINEW_FIRST_ENTRY; k < pattern.slot_count; k++)
        numbers[k] = system->partials[edges[k - SINEW_FIRST_ENTRY]];
    bool *read = SINEW_NEW(scratch, bool, pattern.column_count);
    for (uint32_t k = 0; k < pattern.entry_count; k++) read[pattern.entries[k].column] = true;
    work.all_read = !memchr(read, false, pattern.wanted_count);
    // Arbitrary numbers leave more rounding than a model's would.
    for (uint32_t k = 0; k < pattern.row_count; k++) ((sinew_row_plan *)pattern.rows)[k].redundant = true;
    work.program = sinew_eliminate(&pattern, numbers, false, scratch);
    work.slots =
        memcpy(SINEW_NEW(scratch, double, work.program.slot_count), numbers, pattern.slot_count * sizeof *numbers);
    sinew_factor_slots(&work.program, work.slots, 1, SINEW_BASELINE);
    return work;
}

// Returns by slot whether it has a part in a null vector that has the slots marked in `seeds`.
static const bool *null_vector(const ranking *work, const bool *seeds, bool of_rows) {
    sinew_arena *scratch = &work->system->model->scratch;
    const uint32_t count = work->program.slot_count;
    double *values = sinew_duplicate(scratch, work->slots, count, sizeof *values),
           *sizes = SINEW_NEW(scratch, double, count);
    for (uint32_t k = 0; k < count; k++) sizes[k] = fabs(values[k] = seeds[k] ? arbitrary(3, &k, sizeof k) : values[k]);
    sinew_substitute_lane(&work->program, values, 1, of_rows);
    sinew_substitute_lane(&work->program, sizes, 1, of_rows);
    bool *parts = SINEW_NEW(scratch, bool, count);
    for (uint32_t k = 0; k < count; k++)
        parts[k] = fabs(values[k]) > least_part * sizes[k] + (of_rows ? 0 : least_freedom);
    return parts;
}

static sinew_quantities list_undetermined(const ranking *work) {
    sinew_arena *scratch = &work->system->model->scratch;
    bool *seeds = SINEW_NEW(scratch, bool, work->program.slot_count);
    for (uint32_t k = 0; k < work->program.free_count; k++) seeds[work->program.free_slots[k]] = true;
    const bool *parts = null_vector(work, seeds, false);
    sinew_quantities cells = {0};
    for (uint32_t k = 0; k < work->whole.wanted_count; k++) {
        const sinew_quantity *unknown = sinew_quantity_at(work->system, work->whole.members[k]);
        if (unknown->form == 0 && parts[work->program.wanted_slots[k]]) SINEW_APPEND(scratch, cells, unknown->cell);
    }
    return cells;
}

_Noreturn static void refuse_singular(const ranking *work, const bool *dependent) {
    sinew_unknowns *system = work->system;
    sinew_model *model = system->model;
    sinew_quantities equations = {0};
    bool loop = true;
    for (uint32_t k = 0; dependent && k < work->whole.row_count; k++) {
        const sinew_equation *equation = &system->equations.items[work->whole.rows[k].equation];
        const uint32_t cell = equation->residual ? equation->residual : equation->unknown;
        if (!dependent[work->program.equation_slots[k]] ||
            (equations.count && equations.items[equations.count - 1] == cell))
            continue;
        SINEW_APPEND(&model->scratch, equations, cell);
        loop &= !equation->residual;
    }
    const sinew_quantities unknowns = list_undetermined(work);
    const sinew_place *place = NULL;
    const char *hints = "", *left = sinew_list_cells(model, unknowns.items, unknowns.count, &hints);
    const char *named = sinew_list_cells(model, equations.items, equations.count, NULL);
    if (unknowns.count + equations.count > 0)
        sinew_cell_name(model, *(unknowns.count ? unknowns : equations).items, &place);
    if (equations.count > 0 && loop)
        sinew_refuse(&model->fault, place, "the loop through %s is singular: it has no single answer", named);
    sinew_refuse(&model->fault, place, "the equations are singular: too few of them determine %s%s%s%s", left,
                 equations.count == 0   ? ""
                 : equations.count == 1 ? ", and nothing is learnt from "
                                        : ", and too many say the same: ",
                 named, hints);
}

// Constraints on the states may be redundant. But where an unknown is still unread, they may hide a higher index.
static bool is_redundant(const ranking *work, const sinew_equation_row *row) {
    return work->system->equations.items[row->equation].on_states && (work->all_read || row->order + 1 == SINEW_ORDERS);
}

// Returns by slot the rows that depend on each other, and marks the one of each set that has no pivot; or NULL.
static const bool *find_dependent(const ranking *work, bool *dropped) {
    const sinew_unknowns *system = work->system;
    bool any = false, hopeless = false;
    for (uint32_t k = 0; k < work->program.dropped_count; k++) {
        const uint32_t index = work->program.dropped[k].first;
        if (index >= work->whole.row_count) refuse_singular(work, NULL);
        const sinew_equation_row *row = &work->whole.rows[index];
        if (is_redundant(work, row)) continue;
        any = dropped[work->program.equation_slots[index]] = true;
        hopeless |= row->order + 1 == SINEW_ORDERS || !system->equations.items[row->equation].residual;
    }
    if (hopeless) refuse_singular(work, null_vector(work, dropped, true));
    return any ? null_vector(work, dropped, true) : NULL;
}

// The derivative of an unknown may be left free, as where only that of a difference matters.
static void settle_free_columns(const ranking *work) {
    if (work->program.free_count == 0 || !work->whole.members) return;
    if (work->program.dropped_count == 0 && list_undetermined(work).count > 0) refuse_singular(work, NULL);
    size_t left = 0;
    for (uint32_t k = 0; k < work->program.free_count; k++) {
        const uint32_t member = work->whole.members[work->program.free_columns[k]];
        const sinew_quantity *own = sinew_quantity_at(work->system, member);
        if (own->kind == SINEW_UNKNOWN_QUANTITY && own->form > 0)
            fix_at_zero(work->system, member);
        else
            left++;
    }
    if (left != work->program.dropped_count) refuse_singular(work, NULL);
}

static bool differentiate_dependent(sinew_unknowns *system) {
    sinew_arena *scratch = &system->model->scratch;
    list_rows(system);
    uint8_t *verdicts = SINEW_NEW(scratch, uint8_t, system->rows.count);
    const sinew_arena mark = *scratch;
    const ranking work = find_rank(system);
    bool *dropped = SINEW_NEW(scratch, bool, work.program.slot_count);
    const bool *dependent = find_dependent(&work, dropped);
    if (!dependent) settle_free_columns(&work);
    for (uint32_t k = 0; dependent && k < system->rows.count; k++) {
        const uint32_t slot = work.program.equation_slots[k];
        verdicts[k] = dropped[slot] ? SINEW_INVARIANT : dependent[slot] ? SINEW_SOLVED : SINEW_UNUSED;
    }
    sinew_rewind(scratch, mark);
    for (uint32_t k = 0; k < system->rows.count; k++) {
        const sinew_equation_row row = system->rows.items[k];
        if (verdicts[k] == SINEW_UNUSED) continue;
        system->equations.items[row.equation].roles[row.order] = verdicts[k];
        differentiate(system, row.equation, row.order);
    }
    return dependent != NULL;
}

void sinew_reduce_index(sinew_unknowns *system) {
    for (sinew_equation *each = system->equations.items; each < system->equations.items + system->equations.count;
         each++) {
        const uint32_t unknown = sinew_quantity_of(system, each->unknown, 0);
        sinew_quantity_at(system, unknown)->guess = each->guess;
        each->values[0] = sinew_residual_of(system, each, 0);
        each->roles[0] = SINEW_SOLVED;
    }
    do sinew_complete_quantities(system);
    while (differentiate_inactive(system) || differentiate_dependent(system));
}
