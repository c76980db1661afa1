// The lookouts of the states: for operations in the wires that drive them, and for the switches that modules declare.
#include "model/bind/bind.h"
#include "model/nodes/trigger.h"
#include "model/table.h"
#include "pilot/patch.h"
#include "pilot/trace.h"

#include <math.h>

enum { STEEP_POWER = 4 };

static bool is_named(const sinew_term *term, const char *name) {
    return term->kind == SINEW_OPERATION && sinew_same_text(sinew_operations[term->opcode].name, name);
}

static bool is_power(const sinew_term *term) {
    return is_named(term, "^") || is_named(term, "pow");
}

// Whether it has a cosh or a high power, in itself or in a wire that it reads.
static bool is_steep(const sinew_tracer *work, const sinew_term *term, uint32_t element, int depth) {
    if (depth == 0 || sinew_is_constant(term)) return false;
    if (term->kind == SINEW_LOAD) {
        const sinew_traced_cell *cell = &work->cells[sinew_cell_loaded(term, element)];
        return cell->writer && cell->writer->kind == SINEW_WIRE_NODE &&
               is_steep(work, cell->writer->results[cell->component], cell->element, depth - 1);
    }
    if (is_named(term, "cosh")) return true;
    if (is_power(term) &&
        (!sinew_is_constant(term->operands[1]) || fabs(sinew_constant_at(term->operands[1], element)) >= STEEP_POWER))
        return true;
    for (int k = 0; k < 3 && sinew_exact_operand(term, k); k++)
        if (is_steep(work, sinew_exact_operand(term, k), element, depth - 1)) return true;
    return false;
}

// Error control feels an inverse square or the like from afar, and those are too common to pay for a survey.
static void survey_operation(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside) {
    const bool quotient = term->opcode == SINEW_OP_DIVIDE;
    const sinew_term *subject = quotient ? term->operands[1] : term;
    if (term->opcode == SINEW_OP_IF || ((quotient || is_power(term)) && !is_steep(work, subject, element, 6))) return;
    sinew_dependence on = sinew_trace_term(work, subject, element).dependence;
    work->blind |= on == SINEW_ON_ANYTHING;
    if (on == SINEW_ON_STATES) sinew_look_out_for(work, term, element, inside);
}

// ---- The wires that drive the states ----

typedef SINEW_LIST_OF(const sinew_node *) drivers;

static void add_driver(sinew_tracer *work, drivers *found, const sinew_node *wire) {
    if (!wire || work->cells[*wire->targets].drives) return;
    work->cells[*wire->targets].drives = true;
    SINEW_APPEND(&work->model->scratch, *found, wire);
}

static void add_sources(sinew_tracer *work, drivers *found, const sinew_node *node) {
    for (size_t k = 0; node->starts && k < node->starts[node->count]; k++)
        add_driver(work, found, work->cells[node->sources[k]].writer);
    for (size_t k = 0; k < node->terms.count; k++) {
        const sinew_term *term = node->terms.items[k];
        for (uint32_t element = 0; element < sinew_load_count(node, term); element++)
            add_driver(work, found, work->cells[term->cells[element]].writer);
    }
}

// The search for events sees a condition's own comparisons, but not those in the variables that it reads.
static void add_hidden_conditions(sinew_tracer *work, drivers *found) {
    const sinew_triggers *triggers = work->model->triggers;
    drivers read = {0};
    for (size_t k = 0; triggers && k < triggers->conditions.count; k++)
        add_sources(work, &read, triggers->conditions.items[k].formula->wire);
    for (size_t next = 0; next < read.count; next++)
        if (read.items[next]->variable)
            SINEW_APPEND(&work->model->scratch, *found, read.items[next]);
        else
            add_sources(work, &read, read.items[next]);
}

// Derivatives and modules' own inputs, with all that they read. What is only observed must not change the steps.
static drivers find_drivers(sinew_tracer *work) {
    drivers found = {0};
    for (size_t k = 0; k < work->model->nodes.count; k++) {
        const sinew_node *node = work->model->nodes.items[k];
        if (sinew_is_running_wire(node) && node->variable && (node->variable->is_derivative || !node->variable->value))
            add_driver(work, &found, node);
    }
    size_t next = 0;
    while (next < found.count) add_sources(work, &found, found.items[next++]);
    add_hidden_conditions(work, &found);
    while (next < found.count) add_sources(work, &found, found.items[next++]);
    return found;
}

// Nor does it see a bump that is flat on both sides.
static void survey_conditions(sinew_tracer *work) {
    const sinew_triggers *triggers = work->model->triggers;
    work->pulses_only = true;
    for (size_t k = 0; triggers && k < triggers->conditions.count; k++)
        sinew_inspect_wire(work, triggers->conditions.items[k].formula->wire);
    work->pulses_only = false;
}

// ---- Modules' own switches ----

static const char *switch_of(const sinew_table *table) {
    const sinew_type *type = table->type;
    return type && type->switch_at_zero && table->rows > 0 ? *type->switch_at_zero : NULL;
}

static void survey_switch(sinew_tracer *work, sinew_binder binder, const char *text) {
    const sinew_value value = {.text = text, .place = *sinew_place_of(binder.array)};
    sinew_nodes nodes = {0};
    if (!work->cells) sinew_note_writers(work);
    binder.mode = SINEW_FOR_WIRE;
    binder.inside = binder.observing = true;
    binder.nodes = &nodes;
    const sinew_terms gaps = sinew_bind_value(&binder, &value);
    if (nodes.count > 0) sinew_refuse(&work->model->fault, &value.place, "%s cannot use sum() or its kin", binder.key);
    for (sinew_term **gap = gaps.at; gap < gaps.at + gaps.width; gap++) {
        const sinew_term *side = sinew_operate(&binder, SINEW_OP_LESS, *gap, sinew_number_term(&binder, 0), NULL);
        for (uint32_t k = 0; k < binder.count; k++) {
            work->signals->source = (sinew_provenance){NULL, binder.elements[k]};
            sinew_inspect_term(work, side, k, NULL);
        }
    }
}

static void survey_switches(sinew_tracer *work, const sinew_table *table) {
    if (table->rows > SINEW_CROWD && *table->type->step_limit) { // its own limit sees to them, at far less cost
        work->blind = true;
        return;
    }
    for (size_t k = 0; k < table->arrays.count; k++)
        if (table->arrays.items[k]->count > 0)
            survey_switch(work, sinew_binder_for(work->model, table->arrays.items[k], "SINEW_SWITCH_AT_ZERO"),
                          switch_of(table));
}

static void survey_breaks(sinew_tracer *work, const sinew_breaks *breaks) {
    if (breaks->gap)
        survey_switch(work, sinew_binder_at(work->model, breaks->array, breaks->element, "sinew_break_at_zero()"),
                      breaks->gap);
}

bool sinew_trace_states(sinew_signals *signals, sinew_model *model) {
    sinew_arena mark = model->scratch;
    sinew_begin_signals(signals, model);
    sinew_tracer work = {
        .signals = signals, .model = model, .inspect = survey_operation, .controlled = true, .surveying = true};
    if (sinew_any_wire_matters(&work)) {
        sinew_note_writers(&work);
        const drivers wires = find_drivers(&work);
        for (size_t k = 0; k < wires.count; k++) sinew_inspect_wire(&work, wires.items[k]);
        for (size_t k = 0; k < model->law_wires.count; k++) sinew_inspect_wire(&work, model->law_wires.items[k]);
        survey_conditions(&work);
    }
    for (size_t k = 0; k < model->tables.count; k++)
        if (switch_of(model->tables.items[k])) survey_switches(&work, model->tables.items[k]);
    for (size_t k = 0; k < model->breaks.count; k++) survey_breaks(&work, model->breaks.items[k]);
    sinew_keep_signals(signals);
    sinew_rewind(&model->scratch, mark);
    return !work.blind && !model->has_unwritten_law;
}
