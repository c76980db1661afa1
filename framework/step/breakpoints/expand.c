// From the switching functions that depend on the time alone, back through the wires that they read, to signals.
#include "model/hooks/hook.h"
#include "model/nodes/writers.h"
#include "model/table.h"
#include "step/breakpoints/signal.h"

enum { MOST_KINKS = 64 }; // each takes a step of its own

typedef struct expansion {
    sinew_signals *signals;
    sinew_switches *all;
    sinew_writers writers;    // found when first needed
    sinew_switched **sources; // by the writers' nodes, likewise
    uint32_t *cell_signals;   // plus one
} expansion;

// One element of a source.
typedef struct instance {
    const sinew_switched *source;
    uint32_t element;
    const sinew_ancestry *ancestry; // by node
    uint32_t *signals;              // likewise, plus one
} instance;

static instance instance_of(const expansion *work, const sinew_switched *source, uint32_t element) {
    return (instance){source, element, sinew_find_ancestry(work->all, source, element, 1),
                      SINEW_NEW(&work->signals->model->scratch, uint32_t, source->pieces.graph.nodes.count)};
}

static uint32_t signal_of_cell(expansion *work, uint32_t cell);
static uint32_t signal_of_node(expansion *work, const instance *own, uint32_t index);

static uint32_t combine(expansion *work, sinew_opcode opcode, uint32_t a, uint32_t b) {
    return sinew_operation_signal(work->signals, opcode, a, b, a);
}

// A branch that the states choose may be taken at any time.
static uint32_t signal_of_branch(expansion *work, const instance *own, uint32_t taken) {
    if (taken == SINEW_GRAPH_ONE) return SINEW_ALWAYS;
    const uint32_t *of = own->source->pieces.graph.nodes.items[taken].operands;
    const uint32_t outer = signal_of_branch(work, own, of[0]);
    if (own->ancestry[of[1]].dependence == SINEW_ON_STATES) return outer;
    return combine(work, SINEW_OP_AND, outer, signal_of_node(work, own, of[1]));
}

static uint32_t detect(expansion *work, const instance *own, const sinew_graph_switch *found) {
    const uint32_t function = signal_of_node(work, own, found->function),
                   taken = signal_of_branch(work, own, found->taken);
    work->signals->source = (sinew_provenance){own->source->node, sinew_node_element(own->source, own->element)};
    return sinew_detect(work->signals, found, function, taken);
}

static uint32_t signal_of_input(expansion *work, const instance *own, size_t input) {
    sinew_model *model = work->signals->model;
    const double *address = sinew_input_address(model, own->source, input, own->element);
    return sinew_is_cell(model, address) ? signal_of_cell(work, (uint32_t)(address - model->state.cells))
                                         : sinew_number_signal(work->signals, *address);
}

static uint32_t signal_of_operation(expansion *work, const instance *own, uint32_t index) {
    const sinew_pieces *pieces = &own->source->pieces;
    const sinew_graph_node *node = &pieces->graph.nodes.items[index];
    if (index < pieces->own_nodes && pieces->switch_of[index])
        return detect(work, own, &pieces->switches.items[pieces->switch_of[index] - 1]);
    uint32_t at[3];
    for (int k = 0; k < 3; k++)
        at[k] = signal_of_node(work, own, node->operands[k < sinew_operations[node->opcode].arity ? k : 0]);
    return sinew_operation_signal(work->signals, node->opcode, at[0], at[1], at[2]);
}

static uint32_t signal_of_node(expansion *work, const instance *own, uint32_t index) {
    const sinew_graph_node *node = &own->source->pieces.graph.nodes.items[index];
    if (!own->signals[index])
        own->signals[index] = 1 + (node->kind == SINEW_GRAPH_NUMBER  ? sinew_number_signal(work->signals, node->number)
                                   : node->kind == SINEW_GRAPH_INPUT ? signal_of_input(work, own, node->input)
                                                                     : signal_of_operation(work, own, index));
    return own->signals[index] - 1;
}

// By halves, so that the result is shallow.
static uint32_t signal_of_items(expansion *work, sinew_opcode opcode, const uint32_t *cells, size_t count) {
    if (count <= 1) return count ? signal_of_cell(work, *cells) : SINEW_ZERO_SIGNAL;
    const uint32_t a = signal_of_items(work, opcode, cells, count / 2),
                   b = signal_of_items(work, opcode, cells + count / 2, count - count / 2);
    if (opcode == SINEW_OP_ADD) return combine(work, opcode, a, b);
    const sinew_graph_switch order = {.kind = SINEW_KINK,
                                      .side = opcode == SINEW_OP_MAX ? SINEW_OP_GREATER : SINEW_OP_LESS};
    const uint32_t leads = sinew_detect(work->signals, &order, combine(work, SINEW_OP_SUBTRACT, a, b), SINEW_ALWAYS);
    return sinew_operation_signal(work->signals, SINEW_OP_IF, leads, a, b);
}

static uint32_t signal_of_writer(expansion *work, sinew_writer writer) {
    const sinew_node *node = work->writers.nodes.items[writer.node];
    if (node->starts) {
        const uint32_t *start = &node->starts[writer.element];
        work->signals->source = (sinew_provenance){node, writer.element};
        return signal_of_items(work, node->opcode, node->sources + start[0], start[1] - start[0]);
    }
    sinew_switched **source = &work->sources[writer.node];
    if (!*source)
        *(*source = SINEW_NEW(&work->signals->model->scratch, sinew_switched, 1)) =
            sinew_source_of_wire(work->all, node);
    const instance own = instance_of(work, *source, writer.element);
    return signal_of_node(work, &own, (*source)->pieces.results[writer.component]);
}

static uint32_t signal_of_cell(expansion *work, uint32_t cell) {
    sinew_model *model = work->signals->model;
    if (sinew_is_time(cell)) return SINEW_THE_TIME;
    if (cell == SINEW_ZERO_CELL) return SINEW_ZERO_SIGNAL;
    if (!work->sources) {
        work->writers = sinew_find_writers(model, &model->scratch, SINEW_READ_OUTPUTS);
        work->sources = SINEW_NEW(&model->scratch, sinew_switched *, work->writers.nodes.count);
        work->cell_signals = SINEW_NEW(&model->scratch, uint32_t, model->graph->cell_count);
    }
    const uint32_t first = work->writers.first[cell];
    if (!first) return sinew_cell_signal(work->signals, cell);
    if (!work->cell_signals[cell])
        work->cell_signals[cell] = signal_of_writer(work, work->writers.list.items[first - 1]) + 1;
    return work->cell_signals[cell] - 1;
}

// ---- The switches ----

static bool reads_time_alone(const expansion *work, const sinew_switched *source, size_t element) {
    const sinew_graph *graph = &source->pieces.graph;
    for (const sinew_graph_node *node = graph->nodes.items; node < graph->nodes.items + source->pieces.own_nodes;
         node++)
        if (node->kind == SINEW_GRAPH_INPUT &&
            work->all->ancestry[sinew_input_cell(work->signals->model, source, node->input, element)].dependence ==
                SINEW_ON_TIME)
            return true;
    return false;
}

static bool may_vary(const sinew_switched *source) {
    for (size_t k = 0; k < source->input_count; k++)
        if (!source->inputs[k].term || !source->inputs[k].term->uniform) return true;
    return false;
}

// Of its kinks, or of its other switches; returns how many. Most elements of an array add no signal, and their memory
// must not pile up.
static size_t expand_source(expansion *work, const sinew_switched *source, bool kinks, bool counting) {
    size_t found = 0;
    sinew_arena *scratch = &work->signals->model->scratch;
    const sinew_switch_list *switches = &source->pieces.switches;
    const bool *wanted = sinew_find_wanted_nodes(source, scratch);
    for (uint32_t element = 0, count = may_vary(source) ? (uint32_t)source->count : 1; element < count; element++) {
        if (!reads_time_alone(work, source, element)) continue;
        const sinew_arena mark = *scratch;
        const instance own = instance_of(work, source, element);
        bool added = false;
        for (const sinew_graph_switch *each = switches->items; each < switches->items + switches->count; each++) {
            if (!wanted[each->node] || own.ancestry[each->function].dependence != SINEW_ON_TIME) continue;
            if (each->kind == SINEW_LEVELS || each->kind == SINEW_WAVE ||
                (each->kind != SINEW_JUMP && !work->all->controlled))
                continue;
            if ((each->kind == SINEW_KINK) != kinks) continue;
            if (!counting) detect(work, &own, each);
            added = !counting;
            found++;
        }
        if (!added) sinew_rewind(scratch, mark);
    }
    return found;
}

// ---- Modules' own breaks ----

// Returns a signal that depends on all that the module will see.
static uint32_t prepare_call(expansion *work, const sinew_breaks *breaks, sinew_caller *caller) {
    sinew_model *model = work->signals->model;
    sinew_table *table = breaks->array->table;
    sinew_frame frame = sinew_new_frame(model, sinew_table_node(model, table, SINEW_HOOK_NODE, NULL));
    caller->self = sinew_duplicate(&model->build, frame.slots, table->type->slot_count, sizeof(double));
    uint32_t all = SINEW_ZERO_SIGNAL, row = sinew_row_of(breaks->array, breaks->element);
    for (const sinew_use *use = frame.node->uses.items; use < frame.node->uses.items + frame.node->uses.count; use++)
        for (uint32_t component = 0; component < use->width; component++) {
            caller->self[use->slot + component] = NAN;
            if (use->link) continue;
            const uint32_t cell = sinew_cell_of(use->variable, component, row);
            if (work->all->ancestry[cell].dependence != SINEW_ON_CONSTANTS) continue;
            const uint32_t signal = signal_of_cell(work, cell);
            SINEW_APPEND(&model->build, caller->slots, use->slot + component);
            SINEW_APPEND(&model->build, caller->signals, signal);
            all = combine(work, SINEW_OP_ADD, all, signal);
        }
    return all;
}

static void expand_breaks(expansion *work, const sinew_breaks *breaks) {
    if (breaks->gap || breaks->kind == SINEW_LANDMARKS || (breaks->kind != SINEW_JUMPS && !work->all->controlled))
        return;
    sinew_caller *caller = breaks->next ? SINEW_NEW(&work->signals->model->build, sinew_caller, 1) : NULL;
    uint32_t operand = caller ? prepare_call(work, breaks, caller) : SINEW_THE_TIME;
    if (breaks->input) {
        const uint32_t cell = sinew_cell_of(sinew_variable_named(breaks->array->table, breaks->input), 0,
                                            sinew_row_of(breaks->array, breaks->element));
        if (work->all->ancestry[cell].dependence != SINEW_ON_TIME) return;
        operand = signal_of_cell(work, cell);
    }
    sinew_add_break_detector(work->signals, breaks, operand)->caller = caller;
}

void sinew_expand_switches(sinew_signals *signals, sinew_switches *all) {
    sinew_model *model = all->plan->model;
    expansion work = {.signals = signals, .all = all};
    sinew_begin_signals(signals, model);
    size_t kinks = 0;
    for (size_t k = 0; k < all->sources.count; k++) expand_source(&work, &all->sources.items[k], false, false);
    for (size_t k = 0; all->controlled && k < all->sources.count; k++)
        kinks += expand_source(&work, &all->sources.items[k], true, true);
    all->locates_kinks = kinks > MOST_KINKS;
    for (size_t k = 0; kinks > 0 && !all->locates_kinks && k < all->sources.count; k++)
        expand_source(&work, &all->sources.items[k], true, false);
    for (size_t k = 0; k < model->graph->breaks.count; k++) expand_breaks(&work, model->graph->breaks.items[k]);
    signals->all.items = sinew_duplicate(&model->build, signals->all.items, signals->all.count, sizeof(sinew_signal));
    signals->detectors.items =
        sinew_duplicate(&model->build, signals->detectors.items, signals->detectors.count, sizeof(sinew_detector));
}
