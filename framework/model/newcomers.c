// Modules that join a built model go through the first steps of a build, and then take over the rows of others.
#include "model/build.h"
#include "model/expand/expand.h"
#include "model/expand/link.h"
#include "model/expand/settle.h"
#include "model/nodes/give.h"
#include "model/nodes/node.h"
#include "model/table.h"

void sinew_shape_newcomers(sinew_model *model, sinew_declarations newcomers) {
    sinew_model_graph *graph = model->graph;
    const size_t array_count = graph->arrays.count, table_count = graph->tables.count;
    const double bytes_needed = model->bytes_needed;
    model->linked = false;
    for (size_t k = 0; k < newcomers.count; k++) sinew_expand_alone(model, newcomers.items[k]);
    sinew_link_arrays(model, array_count);
    sinew_settle_tables(model, table_count);
    for (size_t id = array_count; id < graph->arrays.count; id++) {
        sinew_array *array = graph->arrays.items[id];
        if (array->members || array->table->id >= table_count) continue;
        array->table->rows -= array->count;
        array->table->arrays.count--;
    }
    graph->tables.count = table_count;
    model->bytes_needed = bytes_needed;
}

// The params of a component lie in its table, [component][instance].
static void borrow_rows(sinew_array *array, const sinew_array *old) {
    SINEW_EACH_NAMED(sinew_variable, param, old->table->variable_names) {
        if (!param->constant) continue;
        const double *own = array->table->variables.items[param->index]->constant + array->first;
        for (uint32_t k = 0; k < param->width; k++)
            memcpy((double *)param->constant + (size_t)k * old->table->rows + old->first,
                   own + (size_t)k * array->table->rows, array->count * sizeof *own);
    }
    array->table = old->table;
    array->first = old->first;
}

sinew_nodes sinew_give_newcomers(sinew_model *model, sinew_array *const *arrays, sinew_array *const *old,
                                 size_t count) {
    sinew_nodes *nodes = &model->graph->nodes;
    const size_t node_count = nodes->count, cell_count = model->graph->cell_count;
    for (size_t k = 0; k < count; k++) borrow_rows(arrays[k], old[k]);
    model->snapping = false;
    for (size_t k = 0; k < count; k++)
        if (!arrays[k]->members) sinew_give_array(model, arrays[k]);
    model->snapping = true;
    if (model->graph->cell_count != cell_count) // they may have moved, under the plan
        sinew_refuse(&model->fault, sinew_place_of(*arrays), "%s needs a new build", (*arrays)->name);
    const sinew_nodes made = {nodes->items + node_count, nodes->count - node_count, 0};
    nodes->count = node_count;
    return made;
}

static void renumber_targets(const sinew_array *array, uint32_t first_id, sinew_array *const *old) {
    for (size_t k = 0; k < array->table->links.count; k++) {
        if (array->table->type && array->table->links.items[k].field.reach == SINEW_ONE) array->targets[k] = NULL;
        for (uint32_t element = 0; array->targets[k] && element < array->count; element++) {
            uint32_t *id = &array->targets[k][element].array;
            if (*id >= first_id) *id = old[*id - first_id]->id;
        }
    }
}

void sinew_adopt_newcomers(sinew_model *model, sinew_array *const *arrays, sinew_array *const *old, size_t count) {
    const uint32_t first_id = (*arrays)->id;
    for (size_t k = 0; k < count; k++) {
        sinew_array *array = arrays[k];
        renumber_targets(array, first_id, old);
        model->graph->arrays.items[array->id = old[k]->id] = old[k]->successor = array;
        if (!array->members) array->table->arrays.items[sinew_place_in_table(array->table, array->first)] = array;
    }
    model->graph->arrays.count = first_id;
    sinew_clear(&model->linking);
}
