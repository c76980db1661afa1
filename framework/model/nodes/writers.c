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

static void add_node(sinew_model *model, sinew_writers *writers, sinew_node *node, bool sums,
                     sinew_accesses *accesses) {
    if (!sums && (node->kind == SINEW_ORDER_NODE || (node->table && !has_read_output(node)))) return;
    SINEW_APPEND(writers->arena, writers->nodes, node);
    for (uint32_t element = 0; element < node->count; element++) {
        accesses->count = 0;
        sinew_list_accesses(model, node, element, false, &model->scratch, accesses);
        for (uint32_t k = 0, component = 0; k < accesses->count; k++)
            if (accesses->items[k].kind == SINEW_WRITES || (sums && accesses->items[k].kind == SINEW_ADDS))
                sinew_add_writer(writers, accesses->items[k].cell, (uint32_t)writers->nodes.count - 1, element,
                                 component++);
    }
}

sinew_writers sinew_find_writers(sinew_model *model, sinew_arena *arena, bool sums) {
    sinew_writers writers = {.arena = arena, .first = SINEW_NEW(arena, uint32_t, model->graph->cell_count)};
    sinew_accesses accesses = {0};
    for (size_t k = 0; k < model->graph->nodes.count; k++)
        if (!model->graph->nodes.items[k]->once)
            add_node(model, &writers, model->graph->nodes.items[k], sums, &accesses);
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->formulas.count; k++) {
        const sinew_formula *formula = model->graph->triggers->formulas.items[k];
        // Those of conditions are among the model's.
        for (size_t j = 0; formula->wire->once && j < formula->nodes.count; j++)
            add_node(model, &writers, formula->nodes.items[j], sums, &accesses);
    }
    return writers;
}
