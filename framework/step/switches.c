#include "step/switches.h"

#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/nodes/convert.h"
#include "model/table.h"

uint32_t sinew_input_cell(sinew_model *model, const sinew_switched *source, size_t input, size_t element) {
    const sinew_source_input *own = &source->inputs[input];
    uint32_t row = (uint32_t)element;
    if (own->term) return own->term->kind == SINEW_LOAD ? sinew_cell_loaded(own->term, row) : SINEW_ZERO_CELL;
    if (!own->use) return SINEW_TIME_CELL;
    const sinew_variable *variable = sinew_reach_of(model, own->use, &row);
    return variable->absent ? SINEW_ZERO_CELL : sinew_cell_of(variable, own->component, row);
}

const double *sinew_input_address(sinew_model *model, const sinew_switched *source, size_t input, size_t element) {
    const sinew_term *term = source->inputs[input].term;
    return term && term->kind == SINEW_DATA ? &term->data[element]
                                            : &model->state.cells[sinew_input_cell(model, source, input, element)];
}

bool *sinew_find_wanted_nodes(const sinew_switched *source, sinew_arena *arena) {
    bool *wanted = SINEW_NEW(arena, bool, source->pieces.graph.nodes.count);
    for (size_t k = 0; k < source->result_count; k++) wanted[source->pieces.results[k]] |= source->wanted[k];
    sinew_mark_operands(&source->pieces.graph, wanted);
    return wanted;
}

static sinew_switched new_source(sinew_model *model, const sinew_node *node, sinew_pieces pieces, size_t results,
                                 size_t inputs) {
    return (sinew_switched){.node = node,
                            .count = node->count,
                            .pieces = pieces,
                            .result_count = results,
                            .wanted = SINEW_NEW(&model->scratch, bool, results),
                            .inputs = SINEW_NEW(&model->scratch, sinew_source_input, inputs),
                            .input_count = inputs};
}

// ---- Wires ----

sinew_switched sinew_source_of_wire(sinew_switches *all, const sinew_node *wire) {
    sinew_model *model = all->plan->model;
    const sinew_wire_graph whole = sinew_exact_graph_of_wire(wire, &model->scratch);
    const sinew_pieces pieces =
        sinew_cut_into_pieces(&all->rules, &whole.graph, whole.results, wire->width, &model->scratch);
    sinew_switched source = new_source(model, wire, pieces, wire->width, whole.inputs.count);
    for (size_t k = 0; k < whole.inputs.count; k++) source.inputs[k].term = whole.inputs.items[k];
    memset(source.wanted, true, wire->width);
    return source;
}

static bool has_switch(const sinew_switches *all, const sinew_node *wire) {
    for (size_t k = 0; k < wire->terms.count; k++) {
        const sinew_term *term = wire->terms.items[k];
        if (term->kind == SINEW_OPERATION &&
            (all->controlled ? sinew_may_switch(term->opcode) : sinew_jump_of(term->opcode)))
            return true;
    }
    return false;
}

// ---- Traced laws ----

static bool may_move(const sinew_source_input *input) {
    const sinew_use *use = input->use;
    return !use || use->link || use->variable->field.role == SINEW_STATE || sinew_is_computed(use->variable);
}

// Without a look at each row, which would slow the loading of a million springs.
static bool may_cross(const sinew_switches *all, const sinew_switched *source) {
    sinew_arena *scratch = &all->plan->model->scratch;
    const sinew_pieces *pieces = &source->pieces;
    const bool *wanted = sinew_find_wanted_nodes(source, scratch);
    bool *moves = SINEW_NEW(scratch, bool, pieces->graph.nodes.count);
    for (size_t k = 0; k < pieces->graph.nodes.count; k++) {
        const sinew_graph_node *node = &pieces->graph.nodes.items[k];
        const uint32_t *of = node->operands;
        moves[k] = node->kind == SINEW_GRAPH_INPUT ? may_move(&source->inputs[node->input])
                                                   : moves[of[0]] || moves[of[1]] || moves[of[2]];
    }
    for (const sinew_graph_switch *own = pieces->switches.items; own < pieces->switches.items + pieces->switches.count;
         own++)
        if (wanted[own->node] && moves[own->function] && !own->faint && (all->controlled || own->kind == SINEW_JUMP))
            return true;
    return false;
}

static void add_law(sinew_switches *all, const sinew_node *update) {
    sinew_model *model = all->plan->model;
    const sinew_law *law = update->table->special_law;
    const size_t slots = law->type->slot_count;
    uint32_t *results = SINEW_NEW(&model->scratch, uint32_t, slots);
    const sinew_use *first = update->uses.items, *end = first + update->uses.count;
    for (const sinew_use *use = first; use < end; use++)
        if (use->kind == SINEW_WRITES || use->kind == SINEW_ADDS)
            memcpy(results + use->slot, law->results + use->slot, use->width * sizeof *results);
    const sinew_pieces pieces = sinew_cut_into_pieces(&all->rules, &law->graph, results, slots, &model->scratch);
    const sinew_switched source = new_source(model, update, pieces, slots, slots);
    for (const sinew_use *use = first; use < end; use++)
        for (uint32_t k = 0; k < use->width; k++) {
            source.inputs[use->slot + k] = (sinew_source_input){.use = use, .component = k};
            source.wanted[use->slot + k] =
                use->kind == SINEW_ADDS ||
                (use->kind == SINEW_WRITES && (use->variable->read || use->variable->is_derivative));
        }
    if (may_cross(all, &source)) SINEW_APPEND(&model->scratch, all->sources, source);
}

// ---- Switching functions that are given apart from what they switch, and so cannot be held ----

// Each result of the wire becomes one.
static sinew_switched *add_functions(sinew_switches *all, const sinew_node *wire, const sinew_node *node,
                                     const uint32_t *elements, sinew_switch_kind kind) {
    sinew_model *model = all->plan->model;
    sinew_switched source = sinew_source_of_wire(all, wire);
    source.node = node;
    source.elements = sinew_duplicate(&model->build, elements, wire->count, sizeof *elements);
    for (size_t k = 0; k < source.pieces.switches.count; k++) source.pieces.switches.items[k].holdable = false;
    for (size_t k = 0; k < wire->width; k++) {
        const uint32_t function = source.pieces.results[k];
        SINEW_APPEND(&model->scratch, source.pieces.switches,
                     (sinew_graph_switch){kind, SINEW_OP_GREATER_EQUAL, function, function, .taken = SINEW_GRAPH_ONE});
    }
    SINEW_APPEND(&model->scratch, all->sources, source);
    return &all->sources.items[all->sources.count - 1];
}

// No plan runs it.
static const sinew_node *loose_wire(sinew_binder binder, sinew_terms terms, const sinew_value *value) {
    sinew_nodes nodes = {0};
    binder.nodes = &nodes;
    return sinew_add_wire(&binder, terms, binder.elements, 0, value);
}

// An item of min() or max() leads while it equals the result.
static void add_extreme(sinew_switches *all, const sinew_node *node) {
    sinew_model *model = all->plan->model;
    const size_t count = node->starts[node->count];
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, count),
             *results = SINEW_NEW(&model->scratch, uint32_t, count);
    for (uint32_t element = 0; element < node->count; element++)
        for (size_t k = node->starts[element]; k < node->starts[element + 1]; k++)
            elements[k] = element, results[k] = node->targets[element];
    const sinew_binder binder = {
        .model = model, .mode = SINEW_FOR_WIRE, .array = node->array, .elements = elements, .count = count};
    sinew_term *sides[2] = {sinew_load_term(&binder, results, false), sinew_load_term(&binder, node->sources, false)};
    const bool largest = node->opcode == SINEW_OP_MAX;
    sinew_term *lead = sinew_operate(&binder, SINEW_OP_SUBTRACT, sides[largest], sides[!largest], NULL);
    if (count > 0)
        add_functions(all, loose_wire(binder, sinew_scalar(&binder, lead), node->value), node, elements, SINEW_KINK);
}

static sinew_switched *add_announced(sinew_switches *all, sinew_binder binder, const char *text,
                                     sinew_switch_kind kind) {
    sinew_model *model = all->plan->model;
    const sinew_value value = {.text = text, .place = *sinew_place_of(binder.array)};
    sinew_nodes nodes = {0};
    binder.mode = SINEW_FOR_WIRE;
    binder.inside = binder.observing = true;
    binder.nodes = &nodes;
    const sinew_terms functions = sinew_bind_value(&binder, &value);
    if (nodes.count > 0) sinew_refuse(&model->fault, &value.place, "%s cannot use sum() or its kin", binder.key);
    uint32_t *rows = SINEW_NEW(&model->scratch, uint32_t, binder.count);
    for (size_t k = 0; k < binder.count; k++) rows[k] = sinew_row_of(binder.array, binder.elements[k]);
    return add_functions(all, loose_wire(binder, functions, binder.array->written),
                         sinew_table_node(model, binder.array->table, SINEW_UPDATE_NODE, NULL), rows, kind);
}

static void add_announced_by_type(sinew_switches *all, const sinew_table *table) {
    const char *text = table->type && table->type->switch_at_zero ? *table->type->switch_at_zero : NULL;
    for (size_t k = 0; text && !sinew_is_traced(table->law) && k < table->arrays.count; k++)
        if (table->arrays.items[k]->count > 0)
            add_announced(all, sinew_binder_for(all->plan->model, table->arrays.items[k], "SINEW_SWITCH_AT_ZERO"), text,
                          SINEW_KINK);
}

static void add_announced_by_instance(sinew_switches *all, const sinew_breaks *breaks) {
    if (sinew_is_traced(breaks->array->table->law) || !(breaks->gap || breaks->input)) return;
    const sinew_binder binder =
        sinew_binder_at(all->plan->model, breaks->array, breaks->element, "sinew_break_at_zero()");
    if (breaks->gap)
        add_announced(all, binder, breaks->gap, SINEW_KINK);
    else
        add_announced(all, binder, breaks->input, SINEW_LEVELS)->levels = breaks;
}

// ---- The whole model ----

static bool reads_time(const sinew_node *node) {
    for (size_t k = 0; k < node->terms.count; k++)
        for (size_t j = 0; j < sinew_load_count(node, node->terms.items[k]); j++)
            if (sinew_is_time(node->terms.items[k]->cells[j])) return true;
    for (size_t k = 0; node->starts && k < node->starts[node->count]; k++)
        if (sinew_is_time(node->sources[k])) return true;
    return false;
}

// The unknowns would not see a switch being held. And where expm1() is flat, as for a diode that blocks, rounding may
// leave its operand undetermined, so only a rise well above zero counts as a pulse.
static void suit_equations(sinew_pieces *pieces) {
    for (size_t k = 0; k < pieces->switches.count; k++) {
        sinew_graph_switch *own = &pieces->switches.items[k];
        own->holdable = false;
        if (pieces->graph.nodes.items[own->node].opcode != sinew_function_named("expm1")) continue;
        own->least = 3;
        if (own->kind == SINEW_EDGE) own->function = SINEW_GRAPH_ZERO;
    }
}

sinew_switches *sinew_list_switches(sinew_plan *plan, bool controlled) {
    sinew_model *model = plan->model;
    sinew_switches *all = SINEW_NEW(&model->scratch, sinew_switches, 1);
    *all = (sinew_switches){.plan = plan, .controlled = controlled, .rules = sinew_make_rules(&model->scratch)};
    bool wires_matter = controlled;
    for (size_t k = 0; k < model->graph->nodes.count && !wires_matter; k++)
        wires_matter = !model->graph->nodes.items[k]->once && reads_time(model->graph->nodes.items[k]);
    for (size_t k = 0; k < model->graph->nodes.count; k++) {
        const sinew_node *node = model->graph->nodes.items[k];
        if (node->once) continue;
        if (node->kind == SINEW_WIRE_NODE && wires_matter && has_switch(all, node))
            SINEW_APPEND(&model->scratch, all->sources, sinew_source_of_wire(all, node));
        if (node->kind == SINEW_REDUCE_NODE && controlled && node->opcode != SINEW_OP_ADD) add_extreme(all, node);
        if (node->kind == SINEW_UPDATE_NODE && sinew_is_traced(node->table->law)) add_law(all, node);
    }
    for (size_t k = 0; controlled && k < model->graph->tables.count; k++)
        add_announced_by_type(all, model->graph->tables.items[k]);
    for (size_t k = 0; controlled && k < model->graph->breaks.count; k++)
        add_announced_by_instance(all, model->graph->breaks.items[k]);
    for (size_t k = 0; k < all->sources.count; k++)
        if (all->sources.items[k].node->in_equations) suit_equations(&all->sources.items[k].pieces);
    if (all->sources.count == 0 && model->graph->breaks.count == 0) return NULL;
    sinew_trace_ancestry(all);
    return all;
}
