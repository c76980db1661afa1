#include "model/nodes/separate.h"

#include "model/cells.h"
#include "model/nodes/convert.h"

static bool has_unknowns(const sinew_table *table) {
    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        if (variable->field.zero && variable->wired) return true;
    return false;
}

// The laws have not been read yet, so any output of such a module may hang on its unknowns. NULL if there are none.
static bool *mark_results(sinew_model *model) {
    bool *hangs = NULL;
    for (size_t k = 0; k < model->graph->tables.count; k++) {
        const sinew_table *table = model->graph->tables.items[k];
        if (!has_unknowns(table)) continue;
        if (!hangs) hangs = SINEW_NEW(&model->scratch, bool, model->graph->cell_count);
        SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names) {
            if (variable->absent || !(variable->field.zero || variable->field.role == SINEW_OUTPUT)) continue;
            for (uint32_t j = 0; j < variable->width; j++)
                memset(&hangs[sinew_cell_of(variable, j, 0)], true, table->rows);
        }
    }
    return hangs;
}

static bool loads_any(const sinew_node *wire, const sinew_term *term, const bool *cells) {
    for (size_t k = 0; term->kind == SINEW_LOAD && k < sinew_load_count(wire, term); k++)
        if (cells[term->cells[k]]) return true;
    return false;
}

static bool reads_any(const sinew_node *wire, const bool *cells) {
    for (size_t k = 0; wire->kind == SINEW_WIRE_NODE && !wire->once && k < wire->terms.count; k++)
        if (loads_any(wire, wire->terms.items[k], cells)) return true;
    return false;
}

// The wires are in no order yet. A few rounds reach the names that stand between a load and its friction.
static void spread(const sinew_model *model, bool *hangs) {
    enum { ROUNDS = 4 };
    const sinew_nodes nodes = model->graph->nodes;
    for (size_t k = 0; k < ROUNDS * nodes.count; k++) {
        const sinew_node *wire = nodes.items[k % nodes.count];
        if (!reads_any(wire, hangs)) continue;
        for (size_t j = 0; j < wire->count * wire->width; j++)
            hangs[wire->targets[j % wire->count] + j / wire->count * wire->stride] = true;
    }
}

// Otherwise the sign is part of one function of its operand, as in sign(d)*sqrt(abs(d)).
static bool has_other_load(const sinew_node *wire, const sinew_wire_graph *own, const bool *of_sign,
                           const bool *hangs) {
    for (size_t k = 0; k < own->graph.nodes.count; k++) {
        const sinew_graph_node *node = &own->graph.nodes.items[k];
        if (!of_sign[k] && node->kind == SINEW_GRAPH_INPUT && node->input < own->inputs.count &&
            loads_any(wire, own->inputs.items[node->input], hangs))
            return true;
    }
    return false;
}

static void separate(sinew_model *model, sinew_node *wire, const bool *hangs) {
    const sinew_binder binder = sinew_binder_like(model, wire);
    sinew_wire_graph own = sinew_graph_of_wire(wire, &model->scratch);
    const sinew_wire_graph whole = own;
    const size_t count = own.graph.nodes.count;
    for (size_t k = 0; k < count; k++) {
        sinew_graph_node *node = &own.graph.nodes.items[k];
        if (node->kind != SINEW_GRAPH_OPERATION || node->opcode != sinew_function_named("sign")) continue;
        bool *wanted = SINEW_NEW(&model->scratch, bool, count);
        wanted[k] = true;
        sinew_term *sign = sinew_terms_of_graph(&binder, &own.graph, own.inputs.items, wanted)[k];
        if (!has_other_load(wire, &whole, wanted, hangs)) continue;
        sinew_term *loaded = sinew_load_term(&binder, sinew_cells_holding(&binder, sign, wire->value), false);
        *node = (sinew_graph_node){.kind = SINEW_GRAPH_INPUT, .input = own.inputs.count};
        SINEW_APPEND(&model->scratch, own.inputs, loaded);
    }
    if (own.inputs.count == whole.inputs.count) return;
    bool *wanted = SINEW_NEW(&model->scratch, bool, count);
    for (size_t k = 0; k < wire->width; k++) wanted[own.results[k]] = true;
    sinew_term **terms = sinew_terms_of_graph(&binder, &own.graph, own.inputs.items, wanted);
    const sinew_terms results = sinew_new_terms(&binder, wire->width);
    for (size_t k = 0; k < wire->width; k++) results.at[k] = terms[own.results[k]];
    sinew_give_terms(model, wire, results);
}

void sinew_separate_signs(sinew_model *model) {
    const sinew_arena mark = model->scratch;
    bool *hangs = mark_results(model);
    if (!hangs) return;
    spread(model, hangs);
    for (size_t k = 0, count = model->graph->nodes.count; k < count; k++)
        if (reads_any(model->graph->nodes.items[k], hangs)) separate(model, model->graph->nodes.items[k], hangs);
    sinew_rewind(&model->scratch, mark);
}
