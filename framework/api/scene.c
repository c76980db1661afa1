// The tables of a model as kinds, with their columns, names and drawings.
#include "api/inspection.h"
#include "model/table.h"

static sinew_column column_of(const sinew_variable *variable) {
    sinew_role role = variable->field.role;
    const sinew_variable *rate = variable->derivative;
    return (sinew_column){.name = variable->field.name,
                          .unit = variable->field.unit ? variable->field.unit : "",
                          .rate = rate && rate->field.role == SINEW_STATE ? rate->field.name : NULL,
                          .first = variable->cell,
                          .width = variable->width,
                          .stride = variable->table->stride,
                          .role = role,
                          .shape = variable->field.shape,
                          .columns = variable->columns,
                          .varies = sinew_is_computed(variable) || variable->assigned || role == SINEW_STATE ||
                                    role == SINEW_HELD};
}

static void list_columns(sinew_model *model, const sinew_table *table, sinew_kind *kind) {
    kind->columns = SINEW_NEW(&model->build, sinew_column, table->variables.count);
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (!variable->hidden && !variable->constant && variable->width > 0)
            kind->columns[kind->column_count++] = column_of(variable);
}

static void list_namings(sinew_model *model, const sinew_table *table, sinew_kind *kind) {
    SINEW_LIST_OF(sinew_naming) namings = {0};
    for (size_t k = 0; k < table->arrays.count; k++) {
        const sinew_array *array = table->arrays.items[k];
        for (uint32_t outer = 0; array->parent && outer < array->parent->count; outer++) {
            uint32_t first = sinew_first_child(array, outer), count = sinew_first_child(array, outer + 1) - first;
            if (count == 0) continue;
            char *path = sinew_print(&model->build, "%s", sinew_instance_path(&model->scratch, array, first));
            bool indexed = array->counted && !array->is_members;
            if (indexed) *strrchr(path, '[') = '\0';
            SINEW_APPEND(&model->build, namings, (sinew_naming){path, count, indexed});
        }
    }
    kind->namings = namings.items;
    kind->naming_count = namings.count;
}

// ---- Drawings ----

static void give_part(sinew_model *model, const sinew_table *drawn, const sinew_kind *kind, const char *name,
                      sinew_part part) {
    for (sinew_column *column = kind->columns; column < kind->columns + kind->column_count; column++) {
        if (!sinew_same_text(column->name, name)) continue;
        if (part > column->part) column->part = part;
        return;
    }
    sinew_refuse(&model->fault, NULL, "the SINEW_DRAW of %s names '%s', but %s has no such variable", drawn->name, name,
                 kind->type);
}

static sinew_operand find_operand(sinew_model *model, const sinew_table *table, const sinew_kind *kinds,
                                  const char *text, sinew_part part) {
    const char *dot = strchr(text, '.');
    if (!dot) {
        give_part(model, table, &kinds[table->id], text, part);
        return (sinew_operand){text, NULL};
    }
    const char *link_name = sinew_copy_text(&model->scratch, text, (size_t)(dot - text));
    const sinew_link_slot *link = sinew_link_named(table, link_name);
    if (!link)
        sinew_refuse(&model->fault, NULL, "the SINEW_DRAW of %s names '%s', which is not one of its links", table->name,
                     link_name);
    if (!link->targets) return (sinew_operand){NULL, NULL};
    sinew_thing *targets = SINEW_NEW(&model->build, sinew_thing, table->rows);
    for (uint32_t row = 0; row < table->rows; row++) {
        targets[row] = (sinew_thing){link->targets[row].table, link->targets[row].row};
        if (row == 0 || targets[row].kind != targets[row - 1].kind)
            give_part(model, table, &kinds[targets[row].kind], dot + 1, part);
    }
    return (sinew_operand){dot + 1, targets};
}

static sinew_part part_in(const sinew_drawn_mark *mark, int operand) {
    bool arrow = sinew_same_text(mark->figure, "velocity") || sinew_same_text(mark->figure, "force");
    return arrow ? SINEW_IN_ARROW : operand == SINEW_MARK_COLOUR ? SINEW_IN_COLOUR : SINEW_IN_SHAPE;
}

static void list_drawings(sinew_model *model, const sinew_table *table, sinew_kind *kinds) {
    SINEW_LIST_OF(sinew_drawing) drawings = {0};
    const sinew_drawn_mark *mark = table->type && table->type->marks && table->rows > 0 ? *table->type->marks : NULL;
    for (; mark && mark->figure; mark++) {
        sinew_drawing drawing = {.figure = mark->figure};
        bool whole = true;
        for (int k = 0; k < SINEW_MARK_OPERANDS; k++) {
            if (!mark->operands[k]) continue;
            drawing.operands[k] = find_operand(model, table, kinds, mark->operands[k], part_in(mark, k));
            whole &= drawing.operands[k].name != NULL;
        }
        if (whole && !table->off) SINEW_APPEND(&model->build, drawings, drawing);
    }
    kinds[table->id].drawings = drawings.items;
    kinds[table->id].drawing_count = drawings.count;
}

static void inspect_kinds(sinew_model *model, sinew_scene *scene) {
    sinew_kind *kinds = SINEW_NEW(&model->build, sinew_kind, model->graph->tables.count);
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        kinds[k] = (sinew_kind){.type = table->name, .rows = table->rows, .instances = table->instance_of};
        list_columns(model, table, &kinds[k]);
        list_namings(model, table, &kinds[k]);
    }
    for (size_t k = 0; k < model->graph->tables.count; k++) list_drawings(model, model->graph->tables.items[k], kinds);
    scene->kinds = kinds;
    scene->kind_count = model->graph->tables.count;
}

// ---- The calls ----

static void inspect(void *context) {
    sinew_sim *sim = context;
    sinew_model *model = &sim->model;
    sinew_make_ready(sim);
    if (sim->timeline.inspection) {
        sinew_read_knobs(model, sim->timeline.inspection);
        return;
    }
    sinew_inspection *inspection = SINEW_NEW(&model->build, sinew_inspection, 1);
    inspection->scene.dimensions = model->dimensions;
    inspection->scene.step = sim->solver.integrator->controlled ? 0 : sim->timeline.step;
    inspect_kinds(model, &inspection->scene);
    sinew_inspect_logs(sim, &inspection->scene);
    sinew_inspect_graph(sim, &inspection->scene);
    sinew_inspect_knobs(model, inspection);
    sim->timeline.inspection = inspection;
}

sinew_status sinew_inspect(sinew_sim *sim, const sinew_scene **scene) {
    sinew_status status = sinew_guard(sim, inspect, sim);
    *scene = status == SINEW_OK ? &sim->timeline.inspection->scene : NULL;
    return status;
}

static void look(void *context) {
    sinew_sim *sim = context;
    sinew_make_ready(sim);
    sinew_evaluate_shown(&sim->plan);
}

const double *sinew_look(sinew_sim *sim) {
    return sinew_guard(sim, look, sim) == SINEW_OK ? sim->model.state.cells : NULL;
}
