#include "step/breakpoints/signal.h"

#include <math.h>

// ---- One signal for each distinct expression ----

static bool same_signal(const sinew_signal *a, const sinew_signal *b) {
    if (a->kind != b->kind || a->opcode != b->opcode) return false;
    if (a->kind == SINEW_NUMBER_SIGNAL) return a->value == b->value || (isnan(a->value) && isnan(b->value));
    if (a->kind == SINEW_CELL_SIGNAL) return a->detail == b->detail;
    return memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

// The entry that holds the signal's index plus one, or else the free entry for it.
static uint32_t *entry_for(const sinew_signals *signals, const sinew_signal *signal) {
    const uint64_t golden = 0x9E3779B97F4A7C15U;
    uint64_t hash = signal->kind == SINEW_CELL_SIGNAL ? signal->detail : signal->opcode;
    if (signal->kind == SINEW_NUMBER_SIGNAL) memcpy(&hash, &signal->value, sizeof hash);
    for (size_t k = 0; k < 3; k++) hash = ((hash ^ (hash >> 32)) + signal->operands[k]) * golden;
    for (size_t k = hash >> 32;; k++) {
        uint32_t *entry = &signals->table[k & (signals->table_size - 1)];
        if (!*entry || same_signal(&signals->all.items[*entry - 1], signal)) return entry;
    }
}

static uint32_t append(sinew_signals *signals, sinew_signal signal) {
    uint32_t index = (uint32_t)signals->all.count;
    if (signal.kind >= SINEW_ZERO_DETECTOR) {
        signal.detail = (uint32_t)signals->detectors.count;
        SINEW_APPEND(&signals->model->scratch, signals->detectors,
                     (sinew_detector){.signal = index, .source = signals->source});
    }
    SINEW_APPEND(&signals->model->scratch, signals->all, signal);
    return index;
}

static uint32_t intern(sinew_signals *signals, sinew_signal signal) {
    if (2 * signals->all.count >= signals->table_size) {
        signals->table_size = signals->table_size ? 4 * signals->table_size : 64;
        signals->table = SINEW_NEW(&signals->model->scratch, uint32_t, signals->table_size);
        for (uint32_t k = 0; k < signals->all.count; k++) *entry_for(signals, &signals->all.items[k]) = k + 1;
    }
    uint32_t *entry = entry_for(signals, &signal);
    if (!*entry) *entry = append(signals, signal) + 1;
    return *entry - 1;
}

uint32_t sinew_number_signal(sinew_signals *signals, double number) {
    return intern(signals, (sinew_signal){.kind = SINEW_NUMBER_SIGNAL, .linear = true, .value = number});
}

uint32_t sinew_cell_signal(sinew_signals *signals, uint32_t cell) {
    return intern(signals, (sinew_signal){.kind = SINEW_CELL_SIGNAL, .linear = true, .detail = cell});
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
    if (x->kind == SINEW_NUMBER_SIGNAL && y->kind == SINEW_NUMBER_SIGNAL && z->kind == SINEW_NUMBER_SIGNAL)
        return sinew_number_signal(signals, sinew_operations[opcode].scalar(x->value, y->value, z->value));
    bool moving = x->moving || y->moving || z->moving;
    bool linear = !moving || (x->linear && y->linear && z->linear && keeps_linear(opcode, x, y));
    return intern(signals, (sinew_signal){SINEW_OPERATION_SIGNAL, moving, linear, opcode, .operands = {a, b, c}});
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

uint32_t sinew_detect(sinew_signals *signals, const sinew_graph_switch *own, uint32_t function, uint32_t taken) {
    const sinew_signal_kind kind = detector_for(own);
    const sinew_opcode opcode = kind == SINEW_PEAK_DETECTOR ? SINEW_OP_COPY : own->side;
    if (kind == SINEW_PEAK_DETECTOR) function = height_of(signals, own, function);
    function = operation(signals, SINEW_OP_IF, taken, function, SINEW_NO_NUMBER);
    if (!moves(signals, function)) return binary(signals, opcode, function, SINEW_ZERO_SIGNAL);
    return intern(signals, (sinew_signal){.kind = kind, .linear = true, .opcode = opcode, .operands = {function}});
}

sinew_detector *sinew_add_break_detector(sinew_signals *signals, const sinew_breaks *breaks, uint32_t operand) {
    append(signals,
           (sinew_signal){.kind = breaks->next ? SINEW_CALLED_DETECTOR : SINEW_LISTED_DETECTOR, .operands = {operand}});
    sinew_detector *detector = &signals->detectors.items[signals->detectors.count - 1];
    detector->breaks = breaks;
    return detector;
}

void sinew_begin_signals(sinew_signals *signals, sinew_model *model) {
    *signals = (sinew_signals){.model = model};
    sinew_number_signal(signals, 1);
    sinew_number_signal(signals, 0);
    sinew_number_signal(signals, NAN);
    intern(signals, (sinew_signal){.kind = SINEW_TIME_SIGNAL, .moving = true, .linear = true});
}
