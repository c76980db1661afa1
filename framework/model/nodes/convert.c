#include "model/nodes/convert.h"

typedef struct mention {
    sinew_name entry;
    size_t input;
} mention;

// Each mention of a variable is a term of its own, but they must move as one input.
static size_t input_for(sinew_wire_graph *made, sinew_name **mentions, const sinew_node *wire, sinew_term *term) {
    sinew_arena *arena = made->graph.arena;
    const size_t size = sinew_load_count(wire, term) * sizeof *term->cells;
    const mention *found = size > 0 ? sinew_names_find_bytes(*mentions, term->cells, size) : NULL;
    if (found) return found->input;
    mention *first = SINEW_NEW(arena, mention, 1);
    if (size > 0) sinew_names_add_bytes(arena, mentions, &first->entry, term->cells, size);
    SINEW_APPEND(arena, made->inputs, term);
    return first->input = made->inputs.count - 1;
}

static sinew_wire_graph convert(const sinew_node *wire, bool exact, sinew_arena *arena) {
    sinew_wire_graph made = {.graph = sinew_make_graph(arena), .results = SINEW_NEW(arena, uint32_t, wire->width)};
    uint32_t *nodes = SINEW_NEW(arena, uint32_t, wire->terms.count + 1); // by position
    sinew_name *mentions = NULL;
    for (size_t k = 1; k <= wire->terms.count; k++) {
        sinew_term *term = wire->terms.items[k - 1];
        if (term->kind == SINEW_OPERATION) {
            uint32_t at[3] = {0};
            for (int j = 0; j < sinew_operations[term->opcode].arity; j++)
                at[j] = nodes[(exact ? sinew_exact_operand(term, j) : term->operands[j])->position];
            nodes[k] = sinew_graph_operate(&made.graph, term->opcode, at[0], at[1], at[2]);
        } else if (term->kind == SINEW_NUMBER) {
            nodes[k] = sinew_graph_number(&made.graph, term->number);
        } else {
            nodes[k] = sinew_graph_input(&made.graph, input_for(&made, &mentions, wire, term));
        }
    }
    for (size_t k = 0; k < wire->width; k++) made.results[k] = nodes[wire->results[k]->position];
    return made;
}

sinew_wire_graph sinew_graph_of_wire(const sinew_node *wire, sinew_arena *arena) {
    return convert(wire, false, arena);
}

sinew_wire_graph sinew_exact_graph_of_wire(const sinew_node *wire, sinew_arena *arena) {
    return convert(wire, true, arena);
}

sinew_binder sinew_binder_like(sinew_model *model, const sinew_node *node) {
    return (sinew_binder){.model = model,
                          .mode = SINEW_FOR_WIRE,
                          .array = node->array,
                          .elements = node->elements,
                          .count = node->count,
                          .key = node->key,
                          .nodes = &model->graph->nodes};
}

sinew_term **sinew_terms_of_graph(const sinew_binder *binder, const sinew_graph *graph, sinew_term *const *inputs,
                                  bool *wanted) {
    sinew_arena *scratch = &binder->model->scratch;
    sinew_term **terms = SINEW_NEW(scratch, sinew_term *, graph->nodes.count);
    sinew_mark_operands(graph, wanted);
    for (size_t k = 0; k < graph->nodes.count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        if (!wanted[k]) continue;
        if (node->kind == SINEW_GRAPH_OPERATION) {
            sinew_term *at[3] = {0};
            for (int j = 0; j < sinew_operations[node->opcode].arity; j++) at[j] = terms[node->operands[j]];
            terms[k] = sinew_operate(binder, node->opcode, at[0], at[1], at[2]);
        } else if (node->kind == SINEW_GRAPH_NUMBER) {
            terms[k] = sinew_number_term(binder, node->number);
        } else {
            terms[k] = sinew_duplicate(scratch, inputs[node->input], 1, sizeof **terms);
            terms[k]->position = 0;
        }
    }
    return terms;
}
