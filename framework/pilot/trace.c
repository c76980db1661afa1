#include "pilot/trace.h"

#include "model/cells.h"
#include "pilot/patch.h"

// Operations between a value and its sources. It bounds the stack, and the work for a long chain of wires.
enum { DEEPEST = 3000 };

static const sinew_ancestry unknowable = {SINEW_ON_ANYTHING, 0};

// ---- What a value depends on ----

static sinew_ancestry joined(sinew_ancestry a, sinew_ancestry b) {
    return (sinew_ancestry){a.dependence > b.dependence ? a.dependence : b.dependence,
                            a.depth > b.depth ? a.depth : b.depth};
}

static sinew_ancestry deeper(sinew_ancestry a) {
    return a.depth >= DEEPEST ? unknowable : (sinew_ancestry){a.dependence, (uint16_t)(a.depth + 1)};
}

sinew_ancestry sinew_trace_term(sinew_tracer *work, const sinew_term *term, uint32_t element) {
    if (term->kind == SINEW_LOAD) return sinew_trace_cell(work, sinew_cell_loaded(term, element));
    sinew_ancestry found = {SINEW_ON_CONSTANTS, 0};
    if (term->kind != SINEW_OPERATION) return found;
    work->depth++;
    for (int k = 0; k < 3 && sinew_exact_operand(term, k) && found.dependence != SINEW_ON_ANYTHING; k++)
        found = joined(found, work->depth > DEEPEST ? unknowable
                                                    : sinew_trace_term(work, sinew_exact_operand(term, k), element));
    work->depth--;
    bool opaque =
        found.dependence >= SINEW_ON_TIME && sinew_effect_of(work->signals, term->opcode) == SINEW_UNKNOWN_EFFECT;
    return opaque ? unknowable : deeper(found);
}

static sinew_ancestry trace_writer(sinew_tracer *work, const sinew_traced_cell *cell) {
    const sinew_node *node = cell->writer;
    if (node->kind == SINEW_WIRE_NODE) return sinew_trace_term(work, node->results[cell->component], cell->element);
    // Through a sum over a crowd, each of its readers would read all.
    if (work->surveying && node->starts[cell->element + 1] - node->starts[cell->element] > SINEW_CROWD)
        return unknowable;
    sinew_ancestry found = {SINEW_ON_CONSTANTS, 0};
    for (size_t k = node->starts[cell->element]; k < node->starts[cell->element + 1]; k++) {
        found = joined(found, sinew_trace_cell(work, node->sources[k]));
        if (found.dependence == SINEW_ON_ANYTHING) break;
    }
    return deeper(found);
}

static sinew_ancestry trace_origin(sinew_tracer *work, uint32_t cell) {
    sinew_traced_cell *traced = &work->cells[cell];
    if (sinew_is_time(cell)) return (sinew_ancestry){SINEW_ON_TIME, 0};
    if (!traced->writer)
        return sinew_holds_still(work->model, cell) ? (sinew_ancestry){SINEW_ON_CONSTANTS, 0} : unknowable;
    if (traced->ancestry.dependence != SINEW_UNTRACED) return traced->ancestry;
    if (work->depth >= DEEPEST) return unknowable;
    work->depth++;
    traced->ancestry = trace_writer(work, traced);
    work->depth--;
    return traced->ancestry;
}

sinew_ancestry sinew_trace_cell(sinew_tracer *work, uint32_t cell) {
    sinew_traced_cell *traced = &work->cells[cell];
    if (traced->sampled) return (sinew_ancestry){SINEW_ON_STATES, 0};
    const sinew_ancestry found = trace_origin(work, cell);
    traced->sampled = work->surveying && found.dependence == SINEW_ON_ANYTHING;
    return traced->sampled ? (sinew_ancestry){SINEW_ON_STATES, 0} : found;
}

// ---- The signals of values that could be traced ----

static uint32_t signal_of_term(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside);

static uint32_t combine(sinew_tracer *work, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t guard) {
    return sinew_operation_signal(work->signals, opcode, (uint32_t[]){a, b, a}, guard);
}

uint32_t sinew_guard_of(sinew_tracer *work, sinew_branch *inside, uint32_t element) {
    if (!inside) return SINEW_ALWAYS;
    if (inside->guard) return inside->guard - 1;
    uint32_t guard = sinew_guard_of(work, inside->outer, element);
    if (sinew_trace_term(work, inside->condition, element).dependence != SINEW_ON_ANYTHING) {
        uint32_t taken = signal_of_term(work, inside->condition, element, inside->outer);
        if (!inside->taken_if) taken = combine(work, SINEW_OP_NOT, taken, taken, guard);
        guard = combine(work, SINEW_OP_AND, guard, taken, guard);
    }
    inside->guard = guard + 1;
    return guard;
}

static void find_operands(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside,
                          uint32_t signals[3]) {
    signals[0] = signals[1] = signals[2] = signal_of_term(work, term->operands[0], element, inside);
    for (int k = 1; k < 3 && sinew_exact_operand(term, k); k++) {
        sinew_branch inner = {inside, term->operands[0], k == 1, 0};
        if (sinew_exact_operand(term, k) != term->operands[0])
            signals[k] = signal_of_term(work, sinew_exact_operand(term, k), element,
                                        term->opcode == SINEW_OP_IF ? &inner : inside);
    }
}

static uint32_t signal_of_term(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside) {
    if (sinew_is_constant(term)) return sinew_number_signal(work->signals, sinew_constant_at(term, element));
    if (term->kind == SINEW_LOAD) return sinew_signal_of_cell(work, sinew_cell_loaded(term, element));
    uint32_t operands[3];
    find_operands(work, term, element, inside, operands);
    return sinew_operation_signal(work->signals, term->opcode, operands, sinew_guard_of(work, inside, element));
}

// By halves, so that the result is shallow.
static uint32_t signal_of_group(sinew_tracer *work, sinew_opcode opcode, const uint32_t *cells, size_t count) {
    if (count <= 1) return count ? sinew_signal_of_cell(work, *cells) : SINEW_ZERO_SIGNAL;
    uint32_t first = signal_of_group(work, opcode, cells, count / 2);
    return combine(work, opcode, first, signal_of_group(work, opcode, cells + count / 2, count - count / 2),
                   SINEW_ALWAYS);
}

uint32_t sinew_signal_of_cell(sinew_tracer *work, uint32_t cell) {
    sinew_traced_cell *traced = &work->cells[cell];
    const sinew_node *node = traced->writer;
    if (sinew_is_time(cell)) return SINEW_THE_TIME;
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

static bool matters(const sinew_tracer *work, sinew_opcode opcode) {
    sinew_effect effect = sinew_effect_of(work->signals, opcode);
    if (work->pulses_only) return effect == SINEW_PULSE;
    return effect == SINEW_JUMP || (work->controlled && effect > SINEW_JUMP);
}

void sinew_look_out_for(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside) {
    uint32_t operands[3] = {SINEW_ALWAYS, SINEW_ALWAYS, SINEW_ALWAYS}, guard = sinew_guard_of(work, inside, element);
    if (term->opcode == SINEW_OP_DIVIDE) // its numerator may depend on anything
        operands[1] = signal_of_term(work, term->operands[1], element, inside);
    else
        find_operands(work, term, element, inside, operands);
    if (sinew_effect_of(work->signals, term->opcode) == SINEW_PULSE)
        sinew_add_peak_lookout(work->signals, term->opcode, operands, guard);
    else
        sinew_operation_signal(work->signals, term->opcode, operands, guard);
}

void sinew_inspect_term(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside) {
    if (term->kind != SINEW_OPERATION) return;
    if (matters(work, term->opcode)) work->inspect(work, term, element, inside);
    for (int k = 0; k < 3 && sinew_exact_operand(term, k); k++) {
        sinew_branch inner = {inside, term->operands[0], k == 1, 0};
        if (k == 0 || sinew_exact_operand(term, k) != term->operands[0])
            sinew_inspect_term(work, sinew_exact_operand(term, k), element,
                               term->opcode == SINEW_OP_IF && k > 0 ? &inner : inside);
    }
}

static bool has_what_matters(const sinew_tracer *work, const sinew_node *node) {
    for (size_t k = 0; sinew_is_running_wire(node) && k < node->terms.count; k++)
        if (node->terms.items[k]->kind == SINEW_OPERATION && matters(work, node->terms.items[k]->opcode)) return true;
    return false;
}

void sinew_inspect_wire(sinew_tracer *work, const sinew_node *node) {
    if (!has_what_matters(work, node)) return;
    bool uniform = true;
    for (size_t component = 0; component < node->width; component++) uniform &= node->results[component]->uniform;
    for (uint32_t element = 0; element < (uniform ? 1 : node->count); element++) {
        work->signals->source = (sinew_provenance){node, element};
        for (size_t component = 0; component < node->width; component++)
            sinew_inspect_term(work, node->results[component], element, NULL);
    }
}

// ---- The whole model ----

bool sinew_any_wire_matters(const sinew_tracer *work) {
    for (size_t k = 0; k < work->model->nodes.count; k++)
        if (has_what_matters(work, work->model->nodes.items[k])) return true;
    return work->model->law_wires.count > 0;
}

static void note_targets(sinew_tracer *work, const sinew_node *node) {
    for (uint32_t component = 0; component < node->width; component++)
        for (uint32_t element = 0; element < node->count; element++)
            work->cells[node->targets[element] + component * node->stride] =
                (sinew_traced_cell){.writer = node, .element = element, .component = component};
}

void sinew_note_writers(sinew_tracer *work) {
    sinew_model *model = work->model;
    work->cells = SINEW_NEW(&model->scratch, sinew_traced_cell, model->cell_count);
    for (size_t k = 0; k < model->nodes.count; k++)
        if (sinew_is_running_wire(model->nodes.items[k])) note_targets(work, model->nodes.items[k]);
}

void sinew_keep_signals(sinew_signals *signals) {
    sinew_arena *build = &signals->model->build;
    signals->all.items = sinew_duplicate(build, signals->all.items, signals->all.count, sizeof(sinew_signal));
    signals->lookouts.items =
        sinew_duplicate(build, signals->lookouts.items, signals->lookouts.count, sizeof(sinew_lookout));
}
