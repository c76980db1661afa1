// The cells that each element of a node touches. All ordering is derived from this.
#include "model/cells.h"
#include "model/nodes/node.h"
#include "model/table.h"

const sinew_variable *sinew_reach_of(sinew_model *model, const sinew_use *use, uint32_t *row) {
    if (!use->link) return use->variable;
    sinew_row_ref target = use->link->targets[*row];
    const sinew_table *table = model->graph->tables.items[target.table];
    const sinew_variable *variable =
        (use->link->fitted_table == table ? use->link->fitted : sinew_fit_ports(use->link, table))[use->port];
    *row = variable->absent ? 0 : target.row;
    return variable;
}

void sinew_load_slots(sinew_model *model, const sinew_node *update, uint32_t own_row, double *slots) {
    slots[0] = model->state.cells[SINEW_TIME_CELL];
    for (const sinew_use *use = update->uses.items; use < update->uses.items + update->uses.count; use++) {
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        for (uint32_t k = 0; (use->kind == SINEW_READS || use->kind == SINEW_HIDDEN) && k < use->width; k++)
            slots[use->slot + k] = model->state.cells[sinew_cell_of(variable, k, row)];
    }
}

bool sinew_links_alike(const sinew_table *table, uint32_t a, uint32_t b) {
    for (size_t k = 0; k < table->links.count; k++) {
        const sinew_row_ref *targets = table->links.items[k].targets;
        if (targets && targets[a].table != targets[b].table) return false;
    }
    return true;
}

bool sinew_is_spared(const sinew_node *node, const sinew_variable *input, uint32_t row, bool starting) {
    if (!input->withheld || !input->withheld[row]) return false;
    if (node->kind == SINEW_INIT_NODE) return input->field.feeds_through || sinew_is_traced(node->table->init_law);
    // It is withheld only from the outputs that are read. A split gives early runs to derivatives and the rest too.
    if (!node->early || !node->early->read || (node->early->is_derivative && sinew_is_traced(node->table->law)))
        return false;
    return starting || !input->current || !input->current[row];
}

static void list_uses(sinew_model *model, const sinew_node *node, uint32_t own_row, bool starting, sinew_arena *arena,
                      sinew_accesses *list) {
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        if (use->kind == SINEW_DISCARDED) continue;
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        if (variable->absent) continue;
        if (!use->link && sinew_is_spared(node, variable, row, starting)) continue;
        // A kernel loads the hidden states too, so the solver must not move them meanwhile.
        if (use->kind == SINEW_HIDDEN && (starting || variable->field.role != SINEW_STATE)) continue;
        if (!starting && variable->field.role != SINEW_STATE && !sinew_is_computed(variable)) continue;
        if (use->kind == SINEW_WRITES && node->kind == SINEW_UPDATE_NODE && !variable->read && !variable->is_derivative)
            continue;
        for (uint32_t component = 0; component < use->width; component++) {
            uint32_t cell = sinew_cell_of(variable, component, row);
            if (use->kind == SINEW_WRITES && node->kind == SINEW_INIT_NODE &&
                model->graph->origins[cell] != SINEW_UNGIVEN)
                continue;
            SINEW_APPEND(arena, *list, (sinew_access){cell, use->kind == SINEW_HIDDEN ? SINEW_READS : use->kind});
        }
    }
    if (!node->table->ordered || node->kind != SINEW_UPDATE_NODE || node->early || starting) return;
    sinew_ref ref = sinew_ref_at(node->table, own_row);
    const sinew_array *array = model->graph->arrays.items[ref.array];
    if (!array->order_cell) return;
    SINEW_APPEND(arena, *list, (sinew_access){array->order_cell + ref.element, SINEW_READS});
    SINEW_APPEND(arena, *list, (sinew_access){array->order_cell + array->count + ref.element, SINEW_WRITES});
}

void sinew_list_accesses(sinew_model *model, const sinew_node *node, size_t element, bool starting, sinew_arena *arena,
                         sinew_accesses *list) {
    if (node->table) {
        list_uses(model, node, (uint32_t)element, starting, arena, list);
        return;
    }
    for (uint32_t k = node->solving ? node->solving->starts[element] : 0;
         node->solving && k < node->solving->starts[element + 1]; k++)
        SINEW_APPEND(arena, *list, node->solving->accesses[k]);
    if (node->member)
        for (uint32_t k = node->array->starts[element]; k < node->array->starts[element + 1]; k++)
            list_uses(model, node->member, sinew_row_of(node->array, k), starting, arena, list);
    for (size_t k = 0; k < node->terms.count; k++) {
        const sinew_term *term = node->terms.items[k];
        if (term->kind == SINEW_LOAD)
            SINEW_APPEND(arena, *list, (sinew_access){sinew_cell_loaded(term, (uint32_t)element), SINEW_READS});
    }
    if (node->kind == SINEW_ORDER_NODE) SINEW_APPEND(arena, *list, (sinew_access){node->sources[element], SINEW_READS});
    for (size_t k = node->starts ? node->starts[element] : 0; node->starts && k < node->starts[element + 1]; k++)
        SINEW_APPEND(arena, *list, (sinew_access){node->sources[k], SINEW_READS});
    for (uint32_t component = 0; component < node->width; component++)
        SINEW_APPEND(arena, *list, (sinew_access){sinew_result_cell(node, element, component), SINEW_WRITES});
}

const char *sinew_node_name(sinew_model *model, const sinew_node *node, size_t element, const sinew_place **place) {
    sinew_arena *scratch = &model->scratch;
    if (node->solving) {
        const sinew_access *at = node->solving->accesses + node->solving->starts[element],
                           *last = node->solving->accesses + node->solving->starts[element + 1] - 1;
        while (at < last && at->kind != SINEW_WRITES) at++;
        return sinew_cell_name(model, at->cell, place);
    }
    if (node->member) {
        *place = sinew_place_of(node->array->parent);
        return sinew_instance_path(scratch, node->array->parent, (uint32_t)element);
    }
    if (!node->table) {
        const sinew_node *part = sinew_part_of(node, element);
        *place = &part->value->place;
        return sinew_variable_path(scratch, part->array, node->elements[element], part->key);
    }
    sinew_ref ref = sinew_ref_at(node->table, (uint32_t)element);
    const sinew_array *array = model->graph->arrays.items[ref.array];
    *place = sinew_place_of(array);
    if (node->early) return sinew_variable_path(scratch, array, ref.element, node->early->field.name);
    return sinew_instance_path(scratch, array, ref.element);
}
