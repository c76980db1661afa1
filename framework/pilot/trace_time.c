// The lookouts of the time: for operations on what depends on it alone, and for the breaks that modules declare.
#include "model/cells.h"
#include "model/hooks/hook.h"
#include "model/table.h"
#include "pilot/trace.h"

#include <math.h>

static void inspect_operation(sinew_tracer *work, const sinew_term *term, uint32_t element, sinew_branch *inside) {
    if (term->opcode == SINEW_OP_IF) { // its branches may depend on anything
        if (sinew_trace_term(work, term->operands[0], element).dependence == SINEW_ON_TIME)
            sinew_guard_of(work, &(sinew_branch){inside, term->operands[0], true, 0}, element);
    } else if (sinew_trace_term(work, term->opcode == SINEW_OP_DIVIDE ? term->operands[1] : term, element).dependence ==
               SINEW_ON_TIME) {
        sinew_look_out_for(work, term, element, inside);
    }
}

// ---- Modules' own breaks ----

// Returns a signal that depends on all that the module will see.
static uint32_t prepare_call(sinew_tracer *work, const sinew_breaks *breaks, sinew_caller *caller) {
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
            if (sinew_trace_cell(work, cell).dependence != SINEW_ON_CONSTANTS) continue;
            const uint32_t signal = sinew_signal_of_cell(work, cell);
            SINEW_APPEND(&model->build, caller->slots, use->slot + component);
            SINEW_APPEND(&model->build, caller->signals, signal);
            all = sinew_operation_signal(work->signals, SINEW_OP_ADD, (uint32_t[]){all, signal, all}, SINEW_ALWAYS);
        }
    return all;
}

static void inspect_breaks(sinew_tracer *work, sinew_breaks *breaks) {
    breaks->followed_cell = 0;
    if (breaks->gap || (breaks->kind != SINEW_JUMPS && !work->controlled)) return;
    uint32_t operand = SINEW_THE_TIME;
    sinew_caller *caller = breaks->next ? SINEW_NEW(&work->model->build, sinew_caller, 1) : NULL;
    if (caller) operand = prepare_call(work, breaks, caller);
    if (breaks->input) {
        uint32_t cell = sinew_cell_of(sinew_variable_named(breaks->array->table, breaks->input), 0,
                                      sinew_row_of(breaks->array, breaks->element));
        sinew_dependence on = sinew_trace_cell(work, cell).dependence;
        if (breaks->kind == SINEW_LANDMARKS && on == SINEW_ON_ANYTHING) breaks->followed_cell = cell;
        if (on != SINEW_ON_TIME) return;
        operand = sinew_signal_of_cell(work, cell);
    }
    if (breaks->kind == SINEW_LANDMARKS) return;
    sinew_add_break_lookout(work->signals, breaks, operand)->caller = caller;
}

// ---- The whole model ----

static bool reads_time(const sinew_node *node) {
    for (size_t k = 0; k < node->terms.count; k++)
        for (uint32_t element = 0; element < sinew_load_count(node, node->terms.items[k]); element++)
            if (sinew_is_time(node->terms.items[k]->cells[element])) return true;
    for (size_t k = 0; node->starts && k < node->starts[node->count]; k++)
        if (sinew_is_time(node->sources[k])) return true;
    return false;
}

static bool worth_tracing(const sinew_tracer *work) {
    const sinew_model *model = work->model;
    if (model->breaks.count > 0) return true;
    bool time = false, operation = sinew_any_wire_matters(work);
    for (size_t k = 0; k < model->nodes.count && operation && !time; k++)
        time = sinew_is_running_wire(model->nodes.items[k]) && reads_time(model->nodes.items[k]);
    for (size_t k = 0; k < model->law_wires.count && !time; k++) time = reads_time(model->law_wires.items[k]);
    return time;
}

void sinew_trace_time(sinew_signals *signals, sinew_model *model, bool controlled) {
    sinew_arena mark = model->scratch;
    sinew_begin_signals(signals, model);
    sinew_tracer work = {.signals = signals, .model = model, .inspect = inspect_operation, .controlled = controlled};
    if (worth_tracing(&work)) {
        sinew_note_writers(&work);
        for (size_t k = 0; k < model->nodes.count; k++) sinew_inspect_wire(&work, model->nodes.items[k]);
        for (size_t k = 0; k < model->law_wires.count; k++) sinew_inspect_wire(&work, model->law_wires.items[k]);
        for (size_t k = 0; k < model->breaks.count; k++) inspect_breaks(&work, model->breaks.items[k]);
    }
    sinew_keep_signals(signals);
    sinew_rewind(&model->scratch, mark);
}
