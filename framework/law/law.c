// Questions to a law, and its check against the kernel.
#include "law/law.h"

#include <alloca.h>
#include <sinew/elementary.h>
#include <sinew/machinery.h>

void sinew_run_update(const sinew_type *type, int dimensions, double *slots) {
    double **columns = (double **)alloca(type->slot_count * sizeof *columns);
    for (size_t slot = 0; slot < type->slot_count; slot++) columns[slot] = &slots[slot];
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        if (field->role == SINEW_ADD) memset(&slots[field->slot], 0, sinew_slots_of(field, dimensions) * sizeof *slots);
    type->update->one[dimensions - 1][true](&(sinew_batch){columns, NULL, 1, slots, false, type, NULL});
}

// A hook that was traced calls no service, and so needs no module.
static void run_compiled(const sinew_law *law, double *slots) {
    if (law->subject == SINEW_OF_UPDATE) {
        sinew_run_update(law->type, law->dimensions, slots);
        return;
    }
    sinew_complete_struct(law->type, law->dimensions, slots);
    (*law->type->hooks[law->subject == SINEW_OF_INIT ? SINEW_ON_INIT : SINEW_ON_CONSTRAIN])(slots, NULL);
    sinew_collect_members(law->type, slots);
}

// The table's sin and its kin are not libm's, and a difference can magnify their last bit.
static bool is_near(double a, double b, bool loosely) {
    return a == b || (isnan(a) && isnan(b)) || (loosely && fabs(a - b) <= 1e-9 * (fabs(a) + fabs(b)) + 1e-13);
}

bool sinew_law_agrees(const sinew_law *law, const double *slots, sinew_arena *scratch) {
    const sinew_type *type = law->type;
    const sinew_arena mark = *scratch;
    double *values = SINEW_NEW(scratch, double, law->graph.nodes.count);
    double *results = sinew_duplicate(scratch, slots, type->slot_count, sizeof *slots);
    sinew_evaluate_graph(&law->graph, 0, slots, values);
    run_compiled(law, results);
    bool agrees = true;
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++)
        for (uint32_t k = 0; sinew_law_gives(law, field) && k < sinew_slots_of(field, law->dimensions); k++)
            agrees &= is_near(values[law->results[field->slot + k]], results[field->slot + k], law->calls_libm);
    sinew_rewind(scratch, mark);
    return agrees;
}

void sinew_find_reads(const sinew_law *law, const bool *wanted, const bool *fixed, const double *values, bool *reads,
                      sinew_arena *scratch) {
    const sinew_graph *graph = &law->graph;
    const sinew_arena mark = *scratch;
    const bool *varies = fixed ? sinew_find_readers(graph, graph->nodes.count, fixed, false, scratch) : NULL;
    bool *needed = SINEW_NEW(scratch, bool, graph->nodes.count);
    double *results = SINEW_NEW(scratch, double, graph->nodes.count);
    if (values) sinew_evaluate_graph(graph, 0, values, results);
    for (size_t slot = 0; slot < law->type->slot_count; slot++) needed[law->results[slot]] |= wanted[slot];
    for (size_t k = graph->nodes.count; k-- > 0;) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        const uint32_t *of = node->operands;
        if (!needed[k]) continue;
        if (node->kind == SINEW_GRAPH_INPUT) reads[node->input] = true;
        const bool chosen = node->opcode == SINEW_OP_IF && varies && !varies[of[0]];
        needed[of[0]] = true;
        needed[of[1]] |= !chosen || (values && results[of[0]] != 0);
        needed[of[2]] |= !chosen || (values && results[of[0]] == 0);
    }
    sinew_rewind(scratch, mark);
}

bool sinew_is_idle(const sinew_law *hook, const bool *zero, sinew_arena *scratch) {
    const sinew_graph_node *nodes = hook->graph.nodes.items;
    const sinew_arena mark = *scratch;
    const bool *varies = sinew_find_readers(&hook->graph, hook->graph.nodes.count, zero, false, scratch);
    double *values = SINEW_NEW(scratch, double, hook->graph.nodes.count);
    sinew_evaluate_graph(&hook->graph, 0, SINEW_NEW(scratch, double, hook->type->slot_count), values);
    bool idle = true;
    for (const sinew_field *field = hook->type->fields; field < hook->type->fields + hook->type->field_count; field++)
        for (uint32_t k = 0; sinew_law_gives(hook, field) && k < sinew_slots_of(field, hook->dimensions); k++) {
            const sinew_graph_node *left = &nodes[hook->results[field->slot + k]];
            while (left->kind == SINEW_GRAPH_OPERATION && left->opcode == SINEW_OP_IF && !varies[*left->operands])
                left = &nodes[left->operands[values[*left->operands] != 0 ? 1 : 2]];
            idle &= left->kind == SINEW_GRAPH_INPUT && left->input == field->slot + k;
        }
    sinew_rewind(scratch, mark);
    return idle;
}

sinew_law sinew_specialize_law(const sinew_law *whole, const bool *fixed, const double *values, sinew_arena *arena,
                               sinew_arena *scratch) {
    sinew_law law = *whole;
    sinew_graph graph = sinew_make_graph(scratch);
    uint32_t *places = SINEW_NEW(scratch, uint32_t, whole->graph.nodes.count);
    for (size_t k = 0; k < whole->graph.nodes.count; k++) {
        const sinew_graph_node *node = &whole->graph.nodes.items[k];
        const uint32_t a = places[node->operands[0]], b = places[node->operands[1]], c = places[node->operands[2]];
        if (node->kind == SINEW_GRAPH_NUMBER)
            places[k] = sinew_graph_number(&graph, node->number);
        else if (node->kind == SINEW_GRAPH_INPUT)
            places[k] = fixed[node->input] ? sinew_graph_number(&graph, values[node->input])
                                           : sinew_graph_input(&graph, node->input);
        else if (node->opcode == SINEW_OP_C_LESS &&
                 (sinew_graph_holds_number(&graph, a, INFINITY) || sinew_graph_holds_number(&graph, b, -INFINITY)))
            places[k] = SINEW_GRAPH_ZERO;
        else
            places[k] = sinew_graph_operate(&graph, node->opcode, a, b, c);
    }
    law.results = SINEW_NEW(arena, uint32_t, law.type->slot_count);
    for (size_t slot = 0; slot < law.type->slot_count; slot++) law.results[slot] = places[whole->results[slot]];
    law.graph = sinew_extract_graph(&graph, law.results, law.type->slot_count, arena);
    return law;
}
