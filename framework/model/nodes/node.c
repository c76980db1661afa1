#include "model/nodes/node.h"

#include "model/cells.h"
#include "model/declare/type.h"

// ---- Nodes of tables ----

static bool is_initialised(const sinew_variable *variable) {
    return (variable->field.role == SINEW_HELD && !variable->hidden) || variable->field.inferred;
}

// An output runs ahead of the rest only if the model reads it; otherwise one pass gives everything.
static bool runs_early(const sinew_variable *variable) {
    return variable->field.role == SINEW_OUTPUT && variable->field.from && variable->read;
}

static bool depends_on(const sinew_node *node, const char *link, const char *name) {
    if (node->early) return sinew_from_lists(node->early->field.from, link, name);
    if (node->kind != SINEW_INIT_NODE) return true;
    bool writes = false;
    SINEW_EACH_NAMED(sinew_variable, variable, node->table->variable_names) {
        if (!is_initialised(variable)) continue;
        if (!variable->field.from || sinew_from_lists(variable->field.from, link, name)) return true;
        writes = true;
    }
    return !writes;
}

static sinew_access_kind own_access(const sinew_node *node, const sinew_variable *variable) {
    sinew_role role = variable->field.role;
    if (node->kind == SINEW_HOOK_NODE) return role == SINEW_STATE || role == SINEW_HELD ? SINEW_WRITES : SINEW_READS;
    if (node->kind == SINEW_FINISH_NODE)
        return role == SINEW_STATE || role == SINEW_SUM || variable->is_derivative ? SINEW_READS : SINEW_DISCARDED;
    if (role == SINEW_PRIVATE) return SINEW_READS;
    if (node->kind == SINEW_INIT_NODE && is_initialised(variable)) return SINEW_WRITES;
    if (node->kind == SINEW_INIT_NODE && (role == SINEW_SUM || role == SINEW_OUTPUT)) return SINEW_HIDDEN;
    if (role == SINEW_OUTPUT)
        return (node->early ? variable == node->early : !runs_early(variable)) ? SINEW_WRITES : SINEW_DISCARDED;
    return depends_on(node, NULL, variable->field.name) ? SINEW_READS : SINEW_HIDDEN;
}

sinew_node *sinew_table_node(sinew_model *model, sinew_table *table, sinew_node_kind kind,
                             const sinew_variable *early) {
    sinew_node *node = SINEW_NEW(&model->build, sinew_node, 1);
    *node = (sinew_node){
        .kind = kind, .count = table->rows, .once = kind == SINEW_INIT_NODE, .table = table, .early = early};
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.slot > 0 || kind == SINEW_FINISH_NODE) // the rest are not in the struct
            SINEW_APPEND(&model->build, node->uses,
                         (sinew_use){.variable = variable,
                                     .slot = variable->field.slot,
                                     .width = variable->width,
                                     .shape = variable->field.shape,
                                     .kind = own_access(node, variable)});
    for (size_t k = 0; kind != SINEW_FINISH_NODE && k < table->links.count; k++) {
        sinew_link_slot *link = &table->links.items[k];
        for (uint32_t port = 0; port < link->port_count; port++) {
            const sinew_field *field = &link->ports[port];
            sinew_use use = {.link = link,
                             .port = port,
                             .slot = field->slot,
                             .shape = field->shape,
                             .width = sinew_width_of(field->shape, model->dimensions)};
            if (field->role == SINEW_ADD)
                use.kind = kind == SINEW_UPDATE_NODE && !early && !table->off ? SINEW_ADDS : SINEW_DISCARDED;
            else
                use.kind = depends_on(node, link->field.name, field->name) ? SINEW_READS : SINEW_HIDDEN;
            SINEW_APPEND(&model->build, node->uses, use);
        }
    }
    return node;
}

static sinew_node *group_node(sinew_model *model, sinew_array *members) {
    sinew_node *node = SINEW_NEW(&model->build, sinew_node, 1);
    *node = (sinew_node){.kind = SINEW_GROUP_NODE,
                         .count = members->parent->count,
                         .array = members,
                         .member = sinew_table_node(model, members->table, SINEW_UPDATE_NODE, NULL)};
    return node;
}

// The main updates go first, so that nothing added for an observer can change the order of their additions.
void sinew_add_table_nodes(sinew_model *model) {
    sinew_nodes nodes = {0};
    for (size_t k = 0; k < model->tables.count; k++) {
        sinew_table *table = model->tables.items[k];
        if (table->rows == 0) continue;
        if (sinew_has_update(table->type))
            SINEW_APPEND(&model->build, nodes, sinew_table_node(model, table, SINEW_UPDATE_NODE, NULL));
        for (size_t j = 0; sinew_has_group_update(table->type) && j < table->arrays.count; j++)
            if (table->arrays.items[j]->count > 0)
                SINEW_APPEND(&model->build, nodes, group_node(model, table->arrays.items[j]));
        if (sinew_hook_of(table->type, SINEW_ON_INIT))
            SINEW_APPEND(&model->build, model->nodes, sinew_table_node(model, table, SINEW_INIT_NODE, NULL));
        SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
            if (runs_early(variable))
                SINEW_APPEND(&model->build, model->nodes, sinew_table_node(model, table, SINEW_UPDATE_NODE, variable));
    }
    for (size_t k = 0; k < model->nodes.count; k++) SINEW_APPEND(&model->build, nodes, model->nodes.items[k]);
    model->nodes = nodes;
}

// ---- Nodes of expressions ----

sinew_node *sinew_add_node(const sinew_binder *binder, sinew_node_kind kind, const uint32_t *targets,
                           const sinew_value *value) {
    sinew_arena *build = &binder->model->build;
    sinew_node *node = SINEW_NEW(build, sinew_node, 1);
    *node = (sinew_node){.kind = kind,
                         .count = binder->count,
                         .once = binder->once,
                         .array = binder->array,
                         .elements = sinew_duplicate(build, binder->elements, binder->count, sizeof *binder->elements),
                         .key = binder->key,
                         .value = value,
                         .width = 1,
                         .targets = sinew_duplicate(build, targets, binder->count, sizeof *targets)};
    if (node->count > 0) SINEW_APPEND(build, *binder->nodes, node);
    return node;
}

static sinew_term *keep_term(sinew_arena *build, sinew_node *node, sinew_term *term) {
    if (term->position && node->terms.items) return node->terms.items[term->position - 1];
    sinew_term *copy = sinew_duplicate(build, term, 1, sizeof *term);
    for (size_t k = 0; k < 3 && term->operands[k]; k++) copy->operands[k] = keep_term(build, node, term->operands[k]);
    if (term->data) copy->data = sinew_duplicate(build, term->data, node->count, sizeof *term->data);
    if (term->cells)
        copy->cells = sinew_duplicate(build, term->cells, term->uniform ? 1 : node->count, sizeof *term->cells);
    SINEW_APPEND(build, node->terms, copy);
    copy->position = term->position = (uint32_t)node->terms.count;
    return copy;
}

static void forget_position(sinew_term *term) {
    if (!term || !term->position) return;
    term->position = 0;
    for (size_t k = 0; k < 3; k++) forget_position(term->operands[k]);
}

void sinew_give_terms(sinew_model *model, sinew_node *wire, sinew_terms terms) {
    memset(&wire->terms, 0, sizeof wire->terms);
    wire->width = terms.width;
    wire->results = SINEW_NEW(&model->build, sinew_term *, terms.width);
    for (size_t k = 0; k < terms.width; k++) wire->results[k] = keep_term(&model->build, wire, terms.at[k]);
    for (size_t k = 0; k < terms.width; k++) forget_position(terms.at[k]);
}

sinew_node *sinew_add_wire(const sinew_binder *binder, sinew_terms terms, const uint32_t *targets, uint32_t stride,
                           const sinew_value *value) {
    sinew_node *node = sinew_add_node(binder, SINEW_WIRE_NODE, targets, value);
    node->stride = stride;
    sinew_give_terms(binder->model, node, terms);
    return node;
}

const uint32_t *sinew_cells_holding(const sinew_binder *binder, sinew_term *term, const sinew_value *value) {
    sinew_model *model = binder->model;
    if (term->kind == SINEW_LOAD && (!term->uniform || binder->count <= 1)) return term->cells;
    const uint32_t *cells = sinew_cell_run(model, sinew_add_cells(model, binder->count, NULL), binder->count);
    sinew_add_wire(binder, sinew_scalar(binder, term), cells, 0, value);
    return cells;
}

uint32_t sinew_add_reduction(const sinew_binder *binder, sinew_opcode opcode, const uint32_t *sources,
                             const uint32_t *starts, size_t groups, const sinew_value *value) {
    sinew_model *model = binder->model;
    uint32_t first = sinew_add_cells(model, groups, NULL);
    sinew_binder grouped = *binder;
    grouped.count = groups;
    sinew_node *node = sinew_add_node(&grouped, SINEW_REDUCE_NODE, sinew_cell_run(model, first, groups), value);
    node->opcode = opcode;
    node->sources = sinew_duplicate(&model->build, sources, starts[groups], sizeof *sources);
    node->starts = sinew_duplicate(&model->build, starts, groups + 1, sizeof *starts);
    return first;
}

const double *sinew_evaluate_terms(sinew_model *model, const sinew_node *wire, uint32_t element) {
    double *values = SINEW_NEW(&model->scratch, double, wire->terms.count + 1);
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        double at[3] = {0};
        for (size_t j = 0; j < 3 && term->operands[j]; j++) at[j] = values[term->operands[j]->position];
        values[k + 1] = sinew_is_constant(term)    ? sinew_constant_at(term, element)
                        : term->kind == SINEW_LOAD ? model->cells[term->cells[term->uniform ? 0 : element]]
                                                   : sinew_operations[term->opcode].scalar(at[0], at[1], at[2]);
    }
    return values;
}

double sinew_evaluate_element(sinew_model *model, const sinew_node *wire, uint32_t element, uint32_t component) {
    sinew_arena mark = model->scratch;
    double result = sinew_evaluate_terms(model, wire, element)[wire->results[component]->position];
    sinew_rewind(&model->scratch, mark);
    return result;
}
