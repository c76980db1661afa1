#include "model/nodes/rate.h"

#include "expr/derivative.h"
#include "model/cells.h"
#include "model/expand/definition.h"
#include "model/nodes/convert.h"
#include "model/nodes/writers.h"
#include "model/table.h"

#define NO_RATE UINT32_MAX

typedef struct deriver {
    sinew_model *model;
    sinew_rules rules;
    sinew_writers writers;
    uint32_t *first_rates; // by node of the writers: a cell, once it has been derived; else 0
    bool *done;            // likewise
    uint32_t one;          // a cell
    sinew_indices waiting; // nodes whose rates are wanted, the most urgent last
} deriver;

// ---- Wires ----

// One that has not been derived is put in line, and has no rate for now.
static uint32_t rate_of_writer(deriver *work, sinew_writer writer) {
    const uint32_t first = work->first_rates[writer.node];
    if (!first) SINEW_APPEND(&work->model->scratch, work->waiting, writer.node);
    if (!first || first == NO_RATE) return NO_RATE;
    return first + writer.component * (uint32_t)work->writers.nodes.items[writer.node]->count + writer.element;
}

static uint32_t rate_of_cell(deriver *work, uint32_t cell) {
    const sinew_model *model = work->model;
    const uint32_t writer = work->writers.first[cell];
    if (cell == SINEW_TIME_CELL) return work->one;
    if (writer) return rate_of_writer(work, work->writers.list.items[writer - 1]);
    if (sinew_holds_still(model, cell)) return SINEW_ZERO_CELL;
    const sinew_variable *state = sinew_variable_at(model, cell);
    // What an update computes may well depend on the rate that is being found.
    if (!state->derivative || state->derivative->field.role == SINEW_OUTPUT) return NO_RATE;
    state->derivative->read = true;
    return state->derivative->cell + (cell - state->cell);
}

// NULL if none of them moves.
static const uint32_t *rates_of_cells(deriver *work, const uint32_t *cells, size_t count, bool *known) {
    uint32_t *rates = SINEW_NEW(&work->model->scratch, uint32_t, count), any = 0;
    for (size_t k = 0; k < count; k++) {
        any |= rates[k] = rate_of_cell(work, cells[k]);
        *known &= rates[k] != NO_RATE;
    }
    return any ? rates : NULL;
}

// A slope is infinite only at the edge of a domain, as that of a root is at zero, where it must not spoil the run.
static sinew_term *times_slope(const sinew_binder *binder, sinew_term *rate, sinew_term *slope) {
    sinew_term *is_finite = sinew_operate(binder, sinew_function_named("isfinite"), slope, NULL, NULL);
    slope = sinew_operate(binder, SINEW_OP_IF, is_finite, slope, sinew_number_term(binder, 0));
    return sinew_operate(binder, SINEW_OP_MULTIPLY, rate, slope, NULL);
}

// This and the next return the first of the new cells, which go component by component.
static uint32_t derive_wire(deriver *work, const sinew_node *node) {
    sinew_model *model = work->model;
    const sinew_binder binder = sinew_binder_like(model, node);
    sinew_wire_graph wire = sinew_graph_of_wire(node, &model->scratch);
    sinew_term **rates = SINEW_NEW(&model->scratch, sinew_term *, wire.inputs.count);
    bool *moves = SINEW_NEW(&model->scratch, bool, wire.inputs.count), known = true;
    for (size_t k = 0; k < wire.inputs.count; k++) {
        const sinew_term *input = wire.inputs.items[k];
        const uint32_t *cells = rates_of_cells(work, input->cells, sinew_load_count(node, input), &known);
        if ((moves[k] = cells != NULL)) rates[k] = sinew_load_term(&binder, cells, input->uniform);
    }
    if (!known) return NO_RATE;
    const sinew_partials partials = sinew_differentiate(&work->rules, &wire.graph, wire.results, node->width, moves);
    bool *wanted = SINEW_NEW(&model->scratch, bool, wire.graph.nodes.count);
    for (size_t k = 0; k < partials.count; k++) wanted[partials.items[k].node] = true;
    sinew_term **terms = sinew_terms_of_graph(&binder, &wire.graph, wire.inputs.items, wanted);
    sinew_terms results = sinew_new_terms(&binder, node->width);
    for (size_t k = 0; k < node->width; k++) results.at[k] = sinew_number_term(&binder, 0);
    for (const sinew_partial *each = partials.items; each < partials.items + partials.count; each++) {
        sinew_term *part = times_slope(&binder, rates[each->input], terms[each->node]);
        results.at[each->result] = sinew_operate(&binder, SINEW_OP_ADD, results.at[each->result], part, NULL);
    }
    const uint32_t first = sinew_add_cells(model, node->count * node->width, NULL);
    sinew_add_wire(&binder, results, sinew_cell_run(model, first, node->count), (uint32_t)node->count, node->value);
    return first;
}

static uint32_t derive_reduction(deriver *work, const sinew_node *node) {
    const sinew_binder binder = sinew_binder_like(work->model, node);
    bool known = true;
    const uint32_t *rates = rates_of_cells(work, node->sources, node->starts[node->count], &known);
    if (!rates) return sinew_add_cells(work->model, node->count, NULL);
    if (!known || node->opcode != SINEW_OP_ADD) return NO_RATE;
    return sinew_add_reduction(&binder, SINEW_OP_ADD, rates, node->starts, node->count, node->value);
}

// A list in place of recursion, since a chain of wires can be as long as the model. A node that has had to wait is
// tried again, and until then counts as having no rate, in case it reads itself.
static uint32_t derive_cell(deriver *work, uint32_t cell) {
    rate_of_cell(work, cell);
    while (work->waiting.count > 0) {
        const size_t waiting = work->waiting.count;
        const uint32_t index = work->waiting.items[waiting - 1];
        const sinew_node *node = work->writers.nodes.items[index];
        if (!work->done[index]) {
            work->first_rates[index] = NO_RATE;
            if (!node->pairs) work->first_rates[index] = (node->starts ? derive_reduction : derive_wire)(work, node);
        }
        if (work->waiting.count == waiting) work->done[index] = true, work->waiting.count--;
    }
    return rate_of_cell(work, cell);
}

// ---- Inputs ----

bool sinew_is_rate_given(sinew_model *model, const sinew_variable *rate, uint32_t row) {
    const sinew_ref ref = sinew_ref_at(rate->table, row);
    const sinew_module at = sinew_in_whole(
        &(sinew_module){.model = model, .array = model->graph->arrays.items[ref.array], .element = ref.element});
    return sinew_definition_at(at.model, at.array, at.array->values[rate->index], rate->field.name, at.element) != NULL;
}

static void begin(deriver *work) {
    sinew_model *model = work->model;
    work->rules = sinew_make_rules(&model->scratch);
    work->one = sinew_add_cells(model, 1, NULL);
    model->state.cells[work->one] = 1;
    work->writers = sinew_find_writers(model, &model->scratch, SINEW_EXPRESSIONS);
    work->first_rates = SINEW_NEW(&model->scratch, uint32_t, work->writers.nodes.count);
    work->done = SINEW_NEW(&model->scratch, bool, work->writers.nodes.count);
}

static void wire_rate(deriver *work, const sinew_node *wire, sinew_variable *rate) {
    sinew_model *model = work->model;
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, 3 * wire->count), *sources = elements + wire->count,
             *targets = sources + wire->count;
    sinew_binder binder = sinew_binder_like(model, wire);
    binder.elements = elements;
    binder.key = rate->field.name;
    binder.count = 0;
    for (size_t k = 0; k < wire->count; k++) {
        const uint32_t row = wire->targets[k] - wire->variable->cell;
        if (sinew_is_rate_given(model, rate, row)) continue;
        if (!work->first_rates) begin(work);
        if ((sources[binder.count] = derive_cell(work, wire->targets[k])) == NO_RATE) return;
        model->graph->origins[targets[binder.count] = rate->cell + row] = SINEW_WIRED;
        elements[binder.count++] = wire->elements[k];
    }
    if (binder.count == 0) return;
    rate->wired = true;
    const sinew_terms terms = sinew_scalar(&binder, sinew_load_term(&binder, sources, false));
    sinew_add_wire(&binder, terms, targets, rate->table->stride, wire->value)->variable = rate;
}

void sinew_derive_rates(sinew_model *model) {
    const sinew_arena mark = model->scratch;
    deriver work = {.model = model};
    for (size_t k = 0, count = model->graph->nodes.count; k < count; k++) {
        const sinew_node *wire = model->graph->nodes.items[k];
        if (wire->once || !wire->variable || wire->variable->value) continue;
        SINEW_EACH_NAMED(sinew_variable, rate, wire->variable->table->variable_names)
            if (rate->field.rate_of && rate->field.shape == SINEW_REAL &&
                sinew_same_text(rate->field.rate_of, wire->variable->field.name))
                wire_rate(&work, wire, rate);
    }
    sinew_rewind(&model->scratch, mark);
}
