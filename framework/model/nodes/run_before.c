// run_before, as a flow of data: each module that takes part waits on one cell and announces its end in another.
#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/expand/definition.h"
#include "model/nodes/give.h"

static uint32_t done_cell(const sinew_array *array, uint32_t element) {
    return array->order_cell + array->count + element;
}

static void add_edges(const sinew_binder *binder, const uint32_t *sources, const uint32_t *targets,
                      const sinew_value *value) {
    sinew_add_node(binder, SINEW_ORDER_NODE, targets, value)->sources =
        sinew_duplicate(&binder->model->build, sources, binder->count, sizeof *sources);
}

static void enlist(sinew_model *model, sinew_array *array, const sinew_value *value);

static void enlist_child(sinew_model *model, sinew_array *child, const sinew_value *value) {
    enlist(model, child, value);
    sinew_binder binder = sinew_binder_for(model, child, "run_before");
    binder.nodes = &model->graph->nodes;
    uint32_t *waits = SINEW_NEW(&model->scratch, uint32_t, child->count),
             *ends = SINEW_NEW(&model->scratch, uint32_t, child->count);
    for (uint32_t k = 0; k < child->count; k++) {
        waits[k] = child->parent->order_cell + sinew_parent_element(child, k);
        ends[k] = done_cell(child->parent, sinew_parent_element(child, k));
    }
    add_edges(&binder, sinew_cell_run(model, done_cell(child, 0), child->count), ends, value);
    if (child->is_members) add_edges(&binder, waits, sinew_cell_run(model, child->order_cell, child->count), value);
}

// A module with an update is done when that is. Any other is done when its wires and its children are.
static void enlist(sinew_model *model, sinew_array *array, const sinew_value *value) {
    if (array->order_cell) return;
    array->order_cell = sinew_add_cells(model, 2 * (size_t)array->count, NULL);
    array->table->ordered = true;
    SINEW_EACH_NAMED(sinew_array, child, array->children) enlist_child(model, child, value);
    if (array->members) enlist_child(model, array->members, value);
    if (sinew_has_update(array->table->type) && !array->members) return;

    sinew_binder binder = sinew_binder_for(model, array, "run_before");
    binder.nodes = &model->graph->nodes;
    const uint32_t *ends = sinew_cell_run(model, done_cell(array, 0), array->count);
    add_edges(&binder, sinew_cell_run(model, array->order_cell, array->count), ends, value);
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) {
        if (!variable->wired || array->members) continue;
        uint32_t *cells = SINEW_NEW(&model->scratch, uint32_t, array->count);
        for (uint32_t k = 0; k < array->count; k++) cells[k] = sinew_cell_of(variable, 0, sinew_row_of(array, k));
        add_edges(&binder, cells, ends, value);
    }
}

// Each of the binder's elements goes before its group of `later`. Through a cell in between, all before all is linear.
static void order(const sinew_binder *binder, const sinew_path_walk *later, const sinew_value *value) {
    sinew_model *model = binder->model;
    enlist(model, binder->array, value);
    size_t groups = later->uniform ? 1 : binder->count;
    uint32_t between = sinew_add_cells(model, groups, NULL);
    uint32_t *sources = SINEW_NEW(&model->scratch, uint32_t, binder->count + later->ref_count);
    uint32_t *targets = SINEW_NEW(&model->scratch, uint32_t, binder->count + later->ref_count);
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, binder->count + later->ref_count);
    size_t count = 0;
    for (; count < binder->count; count++) {
        elements[count] = binder->elements[count];
        sources[count] = done_cell(binder->array, elements[count]);
        targets[count] = between + (later->uniform ? 0 : (uint32_t)count);
    }
    for (uint32_t group = 0; group < groups; group++)
        for (size_t k = sinew_group_start(later, group); k < sinew_group_start(later, group + 1); k++, count++) {
            sinew_array *array = model->graph->arrays.items[later->refs[k].array];
            enlist(model, array, value);
            elements[count] = binder->elements[group];
            sources[count] = between + group;
            targets[count] = array->order_cell + later->refs[k].element;
        }
    sinew_binder edges = *binder;
    edges.elements = elements;
    edges.count = count;
    add_edges(&edges, sources, targets, value);
}

static void order_piece(void *context, const sinew_definition *definition, sinew_binder *binder) {
    (void)context;
    const sinew_value *list = sinew_as_list(&binder->model->build, definition->value);
    binder->inside = false;
    for (size_t k = 0; k < list->count; k++) {
        sinew_path_walk later = sinew_find_modules(binder, &list->items[k]);
        order(binder, &later, &list->items[k]);
    }
}

static void add_called_ordering(sinew_model *model, sinew_ordering ordering) {
    sinew_binder top = sinew_binder_at(model, &model->graph->root, 0, "run_before");
    sinew_path_walk first = sinew_find_modules(&top, ordering.first), later = sinew_find_modules(&top, ordering.second);
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, first.ref_count);
    for (size_t k = 0; k < first.ref_count; k++) elements[k] = first.refs[k].element;
    sinew_binder binder = {.model = model,
                           .array = first.array,
                           .elements = elements,
                           .count = first.ref_count,
                           .key = "run_before",
                           .nodes = &model->graph->nodes};
    if (binder.count > 0) order(&binder, &later, ordering.second);
}

void sinew_add_orderings(sinew_model *model) {
    sinew_arena mark = model->scratch;
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (!array->is_members && sinew_first_with_key(array->definitions, "run_before"))
            sinew_each_piece(model, array, array->definitions, "run_before", -1, order_piece, NULL);
    }
    for (size_t k = 0; k < model->spec->orderings.count; k++)
        add_called_ordering(model, model->spec->orderings.items[k]);
    sinew_rewind(&model->scratch, mark);
}
