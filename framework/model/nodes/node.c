#include "model/nodes/node.h"

#include "model/cells.h"
#include "model/prototype.h"

sinew_node *sinew_add_node(const sinew_binder *binder, sinew_node_kind kind, const uint32_t *targets,
                           const sinew_value *value) {
    sinew_arena *build = &binder->model->build;
    sinew_node *node = SINEW_NEW(build, sinew_node, 1);
    *node = (sinew_node){
        .kind = kind,
        .count = binder->count,
        .once = binder->once,
        .array = binder->array,
        .elements = sinew_keep_constant(binder->model, binder->elements, binder->count, sizeof *binder->elements),
        .key = binder->key,
        .value = value,
        .width = 1,
        .targets = sinew_keep_constant(binder->model, targets, binder->count, sizeof *targets)};
    if (node->count > 0) SINEW_APPEND(build, *binder->nodes, node);
    return node;
}

static sinew_term *keep_term(sinew_model *model, sinew_node *node, sinew_term *term) {
    if (term->position && node->terms.items) return node->terms.items[term->position - 1];
    sinew_term *copy = sinew_duplicate(&model->build, term, 1, sizeof *term);
    for (size_t k = 0; k < 3 && term->operands[k]; k++) copy->operands[k] = keep_term(model, node, term->operands[k]);
    if (term->data) copy->data = sinew_keep_constant(model, term->data, node->count, sizeof *term->data);
    if (term->cells)
        copy->cells = sinew_keep_constant(model, term->cells, term->uniform ? 1 : node->count, sizeof *term->cells);
    SINEW_APPEND(&model->build, node->terms, copy);
    copy->position = term->position = (uint32_t)node->terms.count;
    return copy;
}

static void forget_position(sinew_term *term) {
    if (!term || !term->position) return;
    term->position = 0;
    for (size_t k = 0; k < 3; k++) forget_position(term->operands[k]);
}

// Copies them into the build, in place of those that the wire had.
static void give_terms(sinew_model *model, sinew_node *wire, sinew_terms terms) {
    memset(&wire->terms, 0, sizeof wire->terms);
    wire->width = terms.width;
    wire->results = SINEW_NEW(&model->build, sinew_term *, terms.width);
    for (size_t k = 0; k < terms.width; k++) wire->results[k] = keep_term(model, wire, terms.at[k]);
    for (size_t k = 0; k < terms.width; k++) forget_position(terms.at[k]);
}

sinew_node *sinew_add_wire(const sinew_binder *binder, sinew_terms terms, const uint32_t *targets, uint32_t stride,
                           const sinew_value *value) {
    sinew_node *node = sinew_add_node(binder, SINEW_WIRE_NODE, targets, value);
    node->stride = stride;
    give_terms(binder->model, node, terms);
    return node;
}

void sinew_rewrite_wire(sinew_model *model, sinew_node *wire, sinew_term_rewriter *rewrite, void *context) {
    sinew_term **fresh = SINEW_NEW(&model->scratch, sinew_term *, wire->terms.count + 1);
    bool changed = false;
    for (uint32_t k = 1; k <= wire->terms.count; k++) {
        sinew_term *term = sinew_duplicate(&model->scratch, wire->terms.items[k - 1], 1, sizeof *term);
        term->position = 0;
        for (size_t j = 0; j < 3 && term->operands[j]; j++) term->operands[j] = fresh[term->operands[j]->position];
        fresh[k] = rewrite(context, term, k);
        changed |= fresh[k] != term;
    }
    const sinew_terms results = {.at = SINEW_NEW(&model->scratch, sinew_term *, wire->width), .width = wire->width};
    for (size_t k = 0; changed && k < wire->width; k++) results.at[k] = fresh[wire->results[k]->position];
    if (changed) give_terms(model, wire, results);
}

bool sinew_may_jump(const sinew_node *wire) {
    for (size_t k = 0; k < wire->terms.count; k++)
        if (wire->terms.items[k]->kind == SINEW_OPERATION && sinew_jump_of(wire->terms.items[k]->opcode)) return true;
    return false;
}

static uint32_t take_cells(const sinew_binder *binder, size_t count) {
    if (!binder->spare_cells) return sinew_add_cells(binder->model, count, NULL);
    *binder->spare_cells += count;
    return (uint32_t)(binder->model->graph->cell_count + *binder->spare_cells - count);
}

const uint32_t *sinew_cells_holding(const sinew_binder *binder, sinew_term *term, const sinew_value *value) {
    sinew_model *model = binder->model;
    if (term->kind == SINEW_LOAD && (!term->uniform || binder->count <= 1)) return term->cells;
    const uint32_t *cells = sinew_cell_run(model, take_cells(binder, binder->count), binder->count);
    sinew_add_wire(binder, sinew_scalar(binder, term), cells, 0, value);
    return cells;
}

sinew_term *sinew_load_from_own_wire(const sinew_binder *binder, sinew_term *term, const sinew_value *value) {
    sinew_binder own = *binder;
    if (term->uniform) own.count = 1;
    return sinew_load_term(binder, sinew_cells_holding(&own, term, value), term->uniform);
}

uint32_t sinew_add_reduction(const sinew_binder *binder, sinew_opcode opcode, const uint32_t *sources,
                             const uint32_t *starts, size_t groups, const sinew_value *value) {
    sinew_model *model = binder->model;
    uint32_t first = take_cells(binder, groups);
    sinew_binder grouped = *binder;
    grouped.count = groups;
    sinew_node *node = sinew_add_node(&grouped, SINEW_REDUCE_NODE, sinew_cell_run(model, first, groups), value);
    node->opcode = opcode;
    node->sources = sinew_keep_constant(model, sources, starts[groups], sizeof *sources);
    node->starts = sinew_keep_constant(model, starts, groups + 1, sizeof *starts);
    return first;
}

const double *sinew_evaluate_terms(sinew_model *model, const sinew_node *wire, uint32_t element) {
    double *values = SINEW_NEW(&model->scratch, double, wire->terms.count + 1);
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        double at[3] = {0};
        for (size_t j = 0; j < 3 && term->operands[j]; j++) at[j] = values[term->operands[j]->position];
        values[k + 1] = sinew_is_constant(term)    ? sinew_constant_at(term, element)
                        : term->kind == SINEW_LOAD ? model->state.cells[sinew_cell_loaded(term, element)]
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
