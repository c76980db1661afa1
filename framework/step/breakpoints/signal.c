#include "step/breakpoints/signal.h"

#include <math.h>

// ---- One signal for each node of the graph ----

// Gives the node that signal, if it is new. The graph has computed what is constant.
static uint32_t describe(sinew_signals *signals, uint32_t node, sinew_signal signal) {
    const sinew_graph_node *own = &signals->graph.nodes.items[node];
    if (node < signals->all.count) return node;
    if (own->kind == SINEW_GRAPH_NUMBER)
        signal = (sinew_signal){.kind = SINEW_NUMBER_SIGNAL, .linear = true, .value = own->number};
    if (signal.kind >= SINEW_ZERO_DETECTOR) {
        signal.detail = (uint32_t)signals->detectors.count;
        SINEW_APPEND(&signals->model->scratch, signals->detectors,
                     (sinew_detector){.signal = node, .source = signals->source});
    }
    SINEW_APPEND(&signals->model->scratch, signals->all, signal);
    return node;
}

uint32_t sinew_number_signal(sinew_signals *signals, double number) {
    return describe(signals, sinew_graph_number(&signals->graph, number), (sinew_signal){0});
}

uint32_t sinew_cell_signal(sinew_signals *signals, uint32_t cell) {
    return describe(signals, sinew_graph_input(&signals->graph, cell),
                    (sinew_signal){.kind = SINEW_CELL_SIGNAL, .linear = true, .detail = cell});
}

static bool moves(const sinew_signals *signals, uint32_t signal) {
    return signals->all.items[signal].moving;
}

static bool keeps_linear(sinew_opcode opcode, const sinew_signal *a, const sinew_signal *b) {
    if (opcode == SINEW_OP_MULTIPLY) return !a->moving || !b->moving;
    if (opcode == SINEW_OP_DIVIDE) return !b->moving;
    return opcode == SINEW_OP_NEGATE || opcode == SINEW_OP_ADD || opcode == SINEW_OP_SUBTRACT || opcode == SINEW_OP_IF;
}

static uint32_t operation(sinew_signals *signals, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
    const sinew_signal *x = &signals->all.items[a], *y = &signals->all.items[b], *z = &signals->all.items[c];
    if (opcode == SINEW_OP_IF && x->kind == SINEW_NUMBER_SIGNAL) return x->value != 0 ? b : c;
    bool moving = x->moving || y->moving || z->moving;
    bool linear = !moving || (x->linear && y->linear && z->linear && keeps_linear(opcode, x, y));
    const int arity = sinew_operations[opcode].arity;
    return describe(signals, sinew_graph_operate(&signals->graph, opcode, a, arity > 1 ? b : 0, arity > 2 ? c : 0),
                    (sinew_signal){SINEW_OPERATION_SIGNAL, moving, linear, opcode, .operands = {a, b, c}});
}

static uint32_t binary(sinew_signals *signals, sinew_opcode opcode, uint32_t a, uint32_t b) {
    return operation(signals, opcode, a, b, a);
}

static uint32_t unary(sinew_signals *signals, sinew_opcode opcode, uint32_t a) {
    return operation(signals, opcode, a, a, a);
}

static uint32_t log_of_power(sinew_signals *signals, uint32_t base, uint32_t exponent) {
    const uint32_t size = unary(signals, sinew_function_named("log"), unary(signals, SINEW_OP_ABS, base));
    return binary(signals, SINEW_OP_MULTIPLY, exponent, size);
}

uint32_t sinew_operation_signal(sinew_signals *signals, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
    if (opcode == SINEW_OP_COPY) return a;
    if (opcode == SINEW_OP_POWER && moves(signals, b))
        return unary(signals, sinew_function_named("exp"), log_of_power(signals, a, b));
    return operation(signals, opcode, a, b, c);
}

// ---- Detectors ----

// Its logarithm. A line makes no peak, unless it passes zero.
static uint32_t height_of(sinew_signals *signals, const sinew_graph_switch *pulse, uint32_t function) {
    if (pulse->kind == SINEW_EDGE) return unary(signals, SINEW_OP_NEGATE, unary(signals, SINEW_OP_ABS, function));
    if (signals->all.items[function].linear) return SINEW_ZERO_SIGNAL;
    if (pulse->kind == SINEW_PEAK) return function;
    return log_of_power(signals, function, sinew_number_signal(signals, pulse->exponent));
}

static sinew_signal_kind detector_for(const sinew_graph_switch *own) {
    if (own->kind >= SINEW_PEAK) return SINEW_PEAK_DETECTOR;
    if (!sinew_has_stairs(own)) return SINEW_ZERO_DETECTOR;
    double (*side)(double, double, double) = sinew_operations[own->side].scalar;
    return side(0.25, 0, 0) == side(0.75, 0, 0) ? SINEW_WHOLE_DETECTOR : SINEW_HALF_DETECTOR;
}

// To the graph it is an input, which is numbered after the cells by what it does and what it reads.
static uint32_t detector(sinew_signals *signals, sinew_signal signal, uint64_t task, uint32_t operand) {
    signal.linear = true, signal.operands[0] = operand;
    return describe(signals, sinew_graph_input(&signals->graph, (task + 1) << 32 | operand), signal);
}

uint32_t sinew_detect(sinew_signals *signals, const sinew_graph_switch *own, uint32_t function, uint32_t taken) {
    const sinew_signal_kind kind = detector_for(own);
    const sinew_opcode opcode = kind == SINEW_PEAK_DETECTOR ? SINEW_OP_COPY : own->side;
    if (kind == SINEW_PEAK_DETECTOR) function = height_of(signals, own, function);
    function = operation(signals, SINEW_OP_IF, taken, function, SINEW_NO_NUMBER);
    if (!moves(signals, function)) return binary(signals, opcode, function, SINEW_ZERO_SIGNAL);
    return detector(signals, (sinew_signal){.kind = kind, .opcode = opcode}, opcode, function);
}

sinew_detector *sinew_add_break_detector(sinew_signals *signals, const sinew_breaks *breaks, uint32_t operand) {
    detector(signals, (sinew_signal){.kind = breaks->next ? SINEW_CALLED_DETECTOR : SINEW_LISTED_DETECTOR},
             sinew_operation_count + signals->detectors.count, operand);
    sinew_detector *added = &signals->detectors.items[signals->detectors.count - 1];
    added->breaks = breaks;
    return added;
}

void sinew_begin_signals(sinew_signals *signals, sinew_model *model) {
    *signals = (sinew_signals){.model = model, .graph = sinew_make_graph(&model->scratch)};
    sinew_number_signal(signals, 0);
    sinew_number_signal(signals, 1);
    sinew_number_signal(signals, NAN);
    describe(signals, sinew_graph_input(&signals->graph, SINEW_TIME_CELL),
             (sinew_signal){.kind = SINEW_TIME_SIGNAL, .moving = true, .linear = true});
}
