#include "pilot/trace.h"

#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/hooks/hook.h"
#include "model/nodes/trigger.h"
#include "model/table.h"
#include "pilot/patch.h"

#include <math.h>

// Operations between a value and its sources. It bounds the stack, and the work for a long chain of wires.
enum { DEEPEST = 3000 };
enum { STEEP_POWER = 4 };

typedef enum dependence { UNTRACED, ON_CONSTANTS, ON_TIME, ON_STATES, ON_ANYTHING } dependence;

typedef struct ancestry {
    uint16_t dependence, depth;
} ancestry;

typedef struct traced_cell {
    const sinew_node *writer;
    uint32_t element, component;
    ancestry ancestry;
    uint32_t signal; // plus one
    bool sampled;    // for a survey: it cannot be traced, and so is fitted as a state is
    bool drives;     // for the first target of a wire: some derivative may depend on that wire
} traced_cell;

typedef struct tracer {
    sinew_signals *signals;
    sinew_model *model;
    bool controlled;
    bool surveying; // it looks for features in the states, and not in the time
    bool pulses_only;
    bool blind; // to some of those
    traced_cell *cells;
    uint32_t depth;
} tracer;

// A branch of an `if`, inside others.
typedef struct branch {
    struct branch *outer;
    const sinew_term *condition;
    bool taken_if;
    uint32_t guard; // plus one: the signal that says whether it is taken
} branch;

static const ancestry unknowable = {ON_ANYTHING, 0};

static bool is_time(uint32_t cell) {
    return cell == SINEW_TIME_CELL || cell == SINEW_HELD_TIME_CELL;
}

static uint32_t cell_at(const sinew_term *load, uint32_t element) {
    return load->cells[load->uniform ? 0 : element];
}

// ---- What a value depends on ----

static ancestry joined(ancestry a, ancestry b) {
    return (ancestry){a.dependence > b.dependence ? a.dependence : b.dependence, a.depth > b.depth ? a.depth : b.depth};
}

static ancestry deeper(ancestry a) {
    return a.depth >= DEEPEST ? unknowable : (ancestry){a.dependence, (uint16_t)(a.depth + 1)};
}

static ancestry trace_cell(tracer *work, uint32_t cell);

static ancestry trace_term(tracer *work, const sinew_term *term, uint32_t element) {
    if (term->kind == SINEW_LOAD) return trace_cell(work, cell_at(term, element));
    ancestry found = {ON_CONSTANTS, 0};
    if (term->kind != SINEW_OPERATION) return found;
    work->depth++;
    for (int k = 0; k < 3 && sinew_exact_operand(term, k) && found.dependence != ON_ANYTHING; k++)
        found =
            joined(found, work->depth > DEEPEST ? unknowable : trace_term(work, sinew_exact_operand(term, k), element));
    work->depth--;
    bool opaque = found.dependence >= ON_TIME && sinew_effect_of(work->signals, term->opcode) == SINEW_UNKNOWN_EFFECT;
    return opaque ? unknowable : deeper(found);
}

static ancestry trace_writer(tracer *work, const traced_cell *cell) {
    const sinew_node *node = cell->writer;
    if (node->kind == SINEW_WIRE_NODE) return trace_term(work, node->results[cell->component], cell->element);
    // Through a sum over a crowd, each of its readers would read all.
    if (work->surveying && node->starts[cell->element + 1] - node->starts[cell->element] > SINEW_CROWD)
        return unknowable;
    ancestry found = {ON_CONSTANTS, 0};
    for (size_t k = node->starts[cell->element]; k < node->starts[cell->element + 1]; k++) {
        found = joined(found, trace_cell(work, node->sources[k]));
        if (found.dependence == ON_ANYTHING) break;
    }
    return deeper(found);
}

static ancestry trace_origin(tracer *work, uint32_t cell) {
    traced_cell *traced = &work->cells[cell];
    if (is_time(cell)) return (ancestry){ON_TIME, 0};
    if (!traced->writer) return sinew_holds_still(work->model, cell) ? (ancestry){ON_CONSTANTS, 0} : unknowable;
    if (traced->ancestry.dependence != UNTRACED) return traced->ancestry;
    if (work->depth >= DEEPEST) return unknowable;
    work->depth++;
    traced->ancestry = trace_writer(work, traced);
    work->depth--;
    return traced->ancestry;
}

static ancestry trace_cell(tracer *work, uint32_t cell) {
    traced_cell *traced = &work->cells[cell];
    if (traced->sampled) return (ancestry){ON_STATES, 0};
    const ancestry found = trace_origin(work, cell);
    traced->sampled = work->surveying && found.dependence == ON_ANYTHING;
    return traced->sampled ? (ancestry){ON_STATES, 0} : found;
}

// ---- The signals of values that could be traced ----

static uint32_t signal_of_term(tracer *work, const sinew_term *term, uint32_t element, branch *inside);
static uint32_t signal_of_cell(tracer *work, uint32_t cell);

static uint32_t combine(tracer *work, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t guard) {
    return sinew_operation_signal(work->signals, opcode, (uint32_t[]){a, b, a}, guard);
}

static uint32_t guard_of(tracer *work, branch *inside, uint32_t element) {
    if (!inside) return SINEW_ALWAYS;
    if (inside->guard) return inside->guard - 1;
    uint32_t guard = guard_of(work, inside->outer, element);
    if (trace_term(work, inside->condition, element).dependence != ON_ANYTHING) {
        uint32_t taken = signal_of_term(work, inside->condition, element, inside->outer);
        if (!inside->taken_if) taken = combine(work, SINEW_OP_NOT, taken, taken, guard);
        guard = combine(work, SINEW_OP_AND, guard, taken, guard);
    }
    inside->guard = guard + 1;
    return guard;
}

static void find_operands(tracer *work, const sinew_term *term, uint32_t element, branch *inside, uint32_t signals[3]) {
    signals[0] = signals[1] = signals[2] = signal_of_term(work, term->operands[0], element, inside);
    for (int k = 1; k < 3 && sinew_exact_operand(term, k); k++) {
        branch inner = {inside, term->operands[0], k == 1, 0};
        if (sinew_exact_operand(term, k) != term->operands[0])
            signals[k] = signal_of_term(work, sinew_exact_operand(term, k), element,
                                        term->opcode == SINEW_OP_IF ? &inner : inside);
    }
}

static uint32_t signal_of_term(tracer *work, const sinew_term *term, uint32_t element, branch *inside) {
    if (sinew_is_constant(term)) return sinew_number_signal(work->signals, sinew_constant_at(term, element));
    if (term->kind == SINEW_LOAD) return signal_of_cell(work, cell_at(term, element));
    uint32_t operands[3];
    find_operands(work, term, element, inside, operands);
    return sinew_operation_signal(work->signals, term->opcode, operands, guard_of(work, inside, element));
}

// By halves, so that the result is shallow.
static uint32_t signal_of_group(tracer *work, sinew_opcode opcode, const uint32_t *cells, size_t count) {
    if (count <= 1) return count ? signal_of_cell(work, *cells) : SINEW_ZERO_SIGNAL;
    uint32_t first = signal_of_group(work, opcode, cells, count / 2);
    return combine(work, opcode, first, signal_of_group(work, opcode, cells + count / 2, count - count / 2),
                   SINEW_ALWAYS);
}

static uint32_t signal_of_cell(tracer *work, uint32_t cell) {
    traced_cell *traced = &work->cells[cell];
    const sinew_node *node = traced->writer;
    if (is_time(cell)) return SINEW_THE_TIME;
    if (cell == SINEW_ZERO_CELL) return SINEW_ZERO_SIGNAL;
    if (!node || traced->sampled) return sinew_cell_signal(work->signals, cell, traced->sampled);
    if (traced->signal) return traced->signal - 1;
    sinew_provenance reader = work->signals->source;
    work->signals->source = (sinew_provenance){node, traced->element};
    const uint32_t *start = node->starts ? &node->starts[traced->element] : NULL;
    uint32_t signal = start ? signal_of_group(work, node->opcode, node->sources + start[0], start[1] - start[0])
                            : signal_of_term(work, node->results[traced->component], traced->element, NULL);
    work->signals->source = reader;
    traced->signal = signal + 1;
    return signal;
}

// ---- Finding what to look out for ----

static bool matters(const tracer *work, sinew_opcode opcode) {
    sinew_effect effect = sinew_effect_of(work->signals, opcode);
    if (work->pulses_only) return effect == SINEW_PULSE;
    return effect == SINEW_JUMP || (work->controlled && effect > SINEW_JUMP);
}

static void look_out_for(tracer *work, const sinew_term *term, uint32_t element, branch *inside) {
    uint32_t operands[3] = {SINEW_ALWAYS, SINEW_ALWAYS, SINEW_ALWAYS}, guard = guard_of(work, inside, element);
    if (term->opcode == SINEW_OP_DIVIDE) // its numerator may depend on anything
        operands[1] = signal_of_term(work, term->operands[1], element, inside);
    else
        find_operands(work, term, element, inside, operands);
    if (sinew_effect_of(work->signals, term->opcode) == SINEW_PULSE)
        sinew_add_peak_lookout(work->signals, term->opcode, operands, guard);
    else
        sinew_operation_signal(work->signals, term->opcode, operands, guard);
}

static void inspect_operation(tracer *work, const sinew_term *term, uint32_t element, branch *inside) {
    if (term->opcode == SINEW_OP_IF) { // its branches may depend on anything
        if (trace_term(work, term->operands[0], element).dependence == ON_TIME)
            guard_of(work, &(branch){inside, term->operands[0], true, 0}, element);
    } else if (trace_term(work, term->opcode == SINEW_OP_DIVIDE ? term->operands[1] : term, element).dependence ==
               ON_TIME) {
        look_out_for(work, term, element, inside);
    }
}

static bool is_named(const sinew_term *term, const char *name) {
    return term->kind == SINEW_OPERATION && sinew_same_text(sinew_operations[term->opcode].name, name);
}

static bool is_power(const sinew_term *term) {
    return is_named(term, "^") || is_named(term, "pow");
}

// Whether it has a cosh or a high power, in itself or in a wire that it reads.
static bool is_steep(const tracer *work, const sinew_term *term, uint32_t element, int depth) {
    if (depth == 0 || sinew_is_constant(term)) return false;
    if (term->kind == SINEW_LOAD) {
        const traced_cell *cell = &work->cells[cell_at(term, element)];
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
static void survey_operation(tracer *work, const sinew_term *term, uint32_t element, branch *inside) {
    const bool quotient = term->opcode == SINEW_OP_DIVIDE;
    const sinew_term *subject = quotient ? term->operands[1] : term;
    if (term->opcode == SINEW_OP_IF || ((quotient || is_power(term)) && !is_steep(work, subject, element, 6))) return;
    dependence on = trace_term(work, subject, element).dependence;
    work->blind |= on == ON_ANYTHING;
    if (on == ON_STATES) look_out_for(work, term, element, inside);
}

static void inspect_term(tracer *work, const sinew_term *term, uint32_t element, branch *inside) {
    if (term->kind != SINEW_OPERATION) return;
    if (matters(work, term->opcode))
        (work->surveying ? survey_operation : inspect_operation)(work, term, element, inside);
    for (int k = 0; k < 3 && sinew_exact_operand(term, k); k++) {
        branch inner = {inside, term->operands[0], k == 1, 0};
        if (k == 0 || sinew_exact_operand(term, k) != term->operands[0])
            inspect_term(work, sinew_exact_operand(term, k), element,
                         term->opcode == SINEW_OP_IF && k > 0 ? &inner : inside);
    }
}

static bool is_running_wire(const sinew_node *node) {
    return !node->once && (node->kind == SINEW_WIRE_NODE || node->kind == SINEW_REDUCE_NODE);
}

static bool has_what_matters(const tracer *work, const sinew_node *node) {
    for (size_t k = 0; is_running_wire(node) && k < node->terms.count; k++)
        if (node->terms.items[k]->kind == SINEW_OPERATION && matters(work, node->terms.items[k]->opcode)) return true;
    return false;
}

static void inspect_wire(tracer *work, const sinew_node *node) {
    bool uniform = true;
    for (size_t component = 0; component < node->width; component++) uniform &= node->results[component]->uniform;
    for (uint32_t element = 0; element < (uniform ? 1 : node->count); element++) {
        work->signals->source = (sinew_provenance){node, element};
        for (size_t component = 0; component < node->width; component++)
            inspect_term(work, node->results[component], element, NULL);
    }
}

// ---- Modules' own breaks ----

// Returns a signal that depends on all that the module will see.
static uint32_t prepare_call(tracer *work, const sinew_breaks *breaks, sinew_caller *caller) {
    sinew_model *model = work->model;
    sinew_table *table = breaks->array->table;
    sinew_frame frame = sinew_new_frame(model, sinew_table_node(model, table, SINEW_HOOK_NODE, NULL));
    caller->self = sinew_duplicate(&model->build, frame.slots, table->type->slot_count, sizeof(double));
    uint32_t all = SINEW_ZERO_SIGNAL, row = sinew_row_of(breaks->array, breaks->element);
    for (const sinew_use *use = frame.node->uses.items; use < frame.node->uses.items + frame.node->uses.count; use++)
        for (uint32_t component = 0; component < use->width; component++) {
            caller->self[use->slot + component] = NAN;
            if (use->link) continue;
            uint32_t cell = sinew_cell_of(use->variable, component, row);
            if (trace_cell(work, cell).dependence != ON_CONSTANTS) continue;
            SINEW_APPEND(&model->build, caller->slots, use->slot + component);
            SINEW_APPEND(&model->build, caller->signals, signal_of_cell(work, cell));
            all = combine(work, SINEW_OP_ADD, all, signal_of_cell(work, cell), SINEW_ALWAYS);
        }
    return all;
}

static void inspect_breaks(tracer *work, sinew_breaks *breaks) {
    breaks->followed_cell = 0;
    if (breaks->gap || (breaks->kind != SINEW_JUMPS && !work->controlled)) return;
    uint32_t operand = SINEW_THE_TIME;
    sinew_caller *caller = breaks->next ? SINEW_NEW(&work->model->build, sinew_caller, 1) : NULL;
    if (caller) operand = prepare_call(work, breaks, caller);
    if (breaks->input) {
        uint32_t cell = sinew_cell_of(sinew_variable_named(breaks->array->table, breaks->input), 0,
                                      sinew_row_of(breaks->array, breaks->element));
        dependence on = trace_cell(work, cell).dependence;
        if (breaks->kind == SINEW_LANDMARKS && on == ON_ANYTHING) breaks->followed_cell = cell;
        if (on != ON_TIME) return;
        operand = signal_of_cell(work, cell);
    }
    if (breaks->kind == SINEW_LANDMARKS) return;
    sinew_add_break_lookout(work->signals, breaks, operand)->caller = caller;
}

// ---- The whole model ----

static bool reads_time(const sinew_node *node) {
    for (size_t k = 0; k < node->terms.count; k++)
        if (node->terms.items[k]->kind == SINEW_LOAD)
            for (uint32_t element = 0; element < (node->terms.items[k]->uniform ? 1 : node->count); element++)
                if (is_time(node->terms.items[k]->cells[element])) return true;
    for (size_t k = 0; node->starts && k < node->starts[node->count]; k++)
        if (is_time(node->sources[k])) return true;
    return false;
}

static bool any_wire_matters(const tracer *work) {
    for (size_t k = 0; k < work->model->nodes.count; k++)
        if (has_what_matters(work, work->model->nodes.items[k])) return true;
    return false;
}

static bool worth_tracing(const tracer *work) {
    const sinew_model *model = work->model;
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->declarations)
        if (declaration->breaks.count > 0) return true;
    bool time = false, operation = any_wire_matters(work);
    for (size_t k = 0; k < model->nodes.count && operation && !time; k++)
        time = is_running_wire(model->nodes.items[k]) && reads_time(model->nodes.items[k]);
    return time;
}

static void note_targets(tracer *work, const sinew_node *node) {
    for (uint32_t component = 0; component < node->width; component++)
        for (uint32_t element = 0; element < node->count; element++)
            work->cells[node->targets[element] + component * node->stride] =
                (traced_cell){.writer = node, .element = element, .component = component};
}

static void note_writers(tracer *work) {
    sinew_model *model = work->model;
    work->cells = SINEW_NEW(&model->scratch, traced_cell, model->cell_count);
    for (size_t k = 0; k < model->nodes.count; k++)
        if (is_running_wire(model->nodes.items[k])) note_targets(work, model->nodes.items[k]);
}

static void keep_signals(sinew_signals *signals) {
    sinew_arena *build = &signals->model->build;
    signals->all.items = sinew_duplicate(build, signals->all.items, signals->all.count, sizeof(sinew_signal));
    signals->lookouts.items =
        sinew_duplicate(build, signals->lookouts.items, signals->lookouts.count, sizeof(sinew_lookout));
}

void sinew_trace_time(sinew_signals *signals, sinew_model *model, bool controlled) {
    sinew_arena mark = model->scratch;
    sinew_begin_signals(signals, model);
    tracer work = {.signals = signals, .model = model, .controlled = controlled};
    if (worth_tracing(&work)) {
        note_writers(&work);
        for (size_t k = 0; k < model->nodes.count; k++)
            if (has_what_matters(&work, model->nodes.items[k])) inspect_wire(&work, model->nodes.items[k]);
        SINEW_EACH_NAMED(sinew_declaration, declaration, model->declarations)
            for (size_t k = 0; k < declaration->breaks.count; k++) inspect_breaks(&work, declaration->breaks.items[k]);
    }
    keep_signals(signals);
    sinew_rewind(&model->scratch, mark);
}

// ---- The wires that drive the states ----

typedef SINEW_LIST_OF(const sinew_node *) drivers;

static void add_driver(tracer *work, drivers *found, const sinew_node *wire) {
    if (!wire || work->cells[*wire->targets].drives) return;
    work->cells[*wire->targets].drives = true;
    SINEW_APPEND(&work->model->scratch, *found, wire);
}

static void add_sources(tracer *work, drivers *found, const sinew_node *node) {
    for (size_t k = 0; node->starts && k < node->starts[node->count]; k++)
        add_driver(work, found, work->cells[node->sources[k]].writer);
    for (size_t k = 0; k < node->terms.count; k++) {
        const sinew_term *term = node->terms.items[k];
        for (uint32_t element = 0; term->kind == SINEW_LOAD && element < (term->uniform ? 1 : node->count); element++)
            add_driver(work, found, work->cells[term->cells[element]].writer);
    }
}

// The search for events sees a condition's own comparisons, but not those in the variables that it reads.
static void add_hidden_conditions(tracer *work, drivers *found) {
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
static drivers find_drivers(tracer *work) {
    drivers found = {0};
    for (size_t k = 0; k < work->model->nodes.count; k++) {
        const sinew_node *node = work->model->nodes.items[k];
        if (is_running_wire(node) && node->variable && (node->variable->is_derivative || !node->variable->value))
            add_driver(work, &found, node);
    }
    size_t next = 0;
    while (next < found.count) add_sources(work, &found, found.items[next++]);
    add_hidden_conditions(work, &found);
    while (next < found.count) add_sources(work, &found, found.items[next++]);
    return found;
}

// Nor does it see a bump that is flat on both sides.
static void survey_conditions(tracer *work) {
    const sinew_triggers *triggers = work->model->triggers;
    work->pulses_only = true;
    for (size_t k = 0; triggers && k < triggers->conditions.count; k++)
        if (has_what_matters(work, triggers->conditions.items[k].formula->wire))
            inspect_wire(work, triggers->conditions.items[k].formula->wire);
    work->pulses_only = false;
}

// ---- Modules' own switches ----

static const char *switch_of(const sinew_table *table) {
    const sinew_type *type = table->type;
    return type && type->switch_at_zero && table->rows > 0 ? *type->switch_at_zero : NULL;
}

static void survey_switch(tracer *work, sinew_binder binder, const char *text) {
    const sinew_value value = {.text = text, .place = *sinew_place_of(binder.array)};
    sinew_nodes nodes = {0};
    if (!work->cells) note_writers(work);
    binder.mode = SINEW_FOR_WIRE;
    binder.inside = binder.observing = true;
    binder.nodes = &nodes;
    const sinew_terms gaps = sinew_bind_value(&binder, &value);
    if (nodes.count > 0) sinew_refuse(&work->model->fault, &value.place, "%s cannot use sum() or its kin", binder.key);
    for (sinew_term **gap = gaps.at; gap < gaps.at + gaps.width; gap++) {
        const sinew_term *side = sinew_operate(&binder, SINEW_OP_LESS, *gap, sinew_number_term(&binder, 0), NULL);
        for (uint32_t k = 0; k < binder.count; k++) {
            work->signals->source = (sinew_provenance){NULL, binder.elements[k]};
            inspect_term(work, side, k, NULL);
        }
    }
}

static void survey_switches(tracer *work, const sinew_table *table) {
    if (table->rows > SINEW_CROWD && *table->type->step_limit) { // its own limit sees to them, at far less cost
        work->blind = true;
        return;
    }
    for (size_t k = 0; k < table->arrays.count; k++)
        if (table->arrays.items[k]->count > 0)
            survey_switch(work, sinew_binder_for(work->model, table->arrays.items[k], "SINEW_SWITCH_AT_ZERO"),
                          switch_of(table));
}

static void survey_breaks(tracer *work, const sinew_breaks *breaks) {
    if (breaks->gap)
        survey_switch(work, sinew_binder_at(work->model, breaks->array, breaks->element, "sinew_break_at_zero()"),
                      breaks->gap);
}

bool sinew_trace_states(sinew_signals *signals, sinew_model *model) {
    sinew_arena mark = model->scratch;
    sinew_begin_signals(signals, model);
    tracer work = {.signals = signals, .model = model, .controlled = true, .surveying = true};
    if (any_wire_matters(&work)) {
        note_writers(&work);
        const drivers wires = find_drivers(&work);
        for (size_t k = 0; k < wires.count; k++)
            if (has_what_matters(&work, wires.items[k])) inspect_wire(&work, wires.items[k]);
        survey_conditions(&work);
    }
    for (size_t k = 0; k < model->tables.count; k++)
        if (switch_of(model->tables.items[k])) survey_switches(&work, model->tables.items[k]);
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->declarations)
        for (size_t k = 0; k < declaration->breaks.count; k++) survey_breaks(&work, declaration->breaks.items[k]);
    keep_signals(signals);
    sinew_rewind(&model->scratch, mark);
    return !work.blind;
}
