#include "model/nodes/writers.h"

void sinew_add_writer(sinew_writers *writers, uint32_t cell, uint32_t node, uint32_t element, uint32_t component) {
    SINEW_APPEND(writers->arena, writers->list, (sinew_writer){node, element, component, writers->first[cell]});
    writers->first[cell] = (uint32_t)writers->list.count;
}

static bool has_read_output(const sinew_node *node) {
    for (size_t k = 0; k < node->uses.count; k++)
        if (node->uses.items[k].kind == SINEW_WRITES && node->uses.items[k].variable->read) return true;
    return false;
}

static bool is_within(const sinew_node *node, sinew_writers_scope scope) {
    if (scope == SINEW_ALL_WRITERS) return true;
    if (scope == SINEW_EXPRESSIONS) return sinew_is_expression(node);
    return node->table ? has_read_output(node) : node->kind != SINEW_ORDER_NODE;
}

static void add_node(sinew_model *model, sinew_writers *writers, uint32_t index, bool sums, sinew_accesses *accesses) {
    const sinew_node *node = writers->nodes.items[index];
    for (uint32_t element = 0; element < node->count; element++) {
        accesses->count = 0;
        sinew_list_accesses(model, node, element, false, &model->scratch, accesses);
        for (uint32_t k = 0, component = 0; k < accesses->count; k++)
            if (accesses->items[k].kind == SINEW_WRITES || (sums && accesses->items[k].kind == SINEW_ADDS))
                sinew_add_writer(writers, accesses->items[k].cell, index, element, component++);
    }
}

sinew_nodes sinew_running_nodes(const sinew_model *model, sinew_arena *arena) {
    const sinew_model_graph *graph = model->graph;
    sinew_nodes nodes = {0};
    for (size_t k = 0; k < graph->nodes.count; k++)
        if (!graph->nodes.items[k]->once) SINEW_APPEND(arena, nodes, graph->nodes.items[k]);
    for (size_t k = 0; graph->triggers && k < graph->triggers->formulas.count; k++) {
        const sinew_formula *formula = graph->triggers->formulas.items[k];
        // Those of conditions are among the plan's.
        for (size_t j = 0; formula->wire->once && j < formula->nodes.count; j++)
            SINEW_APPEND(arena, nodes, formula->nodes.items[j]);
    }
    return nodes;
}

sinew_writers sinew_find_writers(sinew_model *model, sinew_arena *arena, sinew_writers_scope scope) {
    sinew_writers writers = {.arena = arena,
                             .nodes = sinew_running_nodes(model, arena),
                             .first = SINEW_NEW(arena, uint32_t, model->graph->cell_count)};
    sinew_accesses accesses = {0};
    for (uint32_t k = 0; k < writers.nodes.count; k++)
        if (is_within(writers.nodes.items[k], scope))
            add_node(model, &writers, k, scope == SINEW_ALL_WRITERS, &accesses);
    return writers;
}
