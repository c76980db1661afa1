#include "event/jet.h"

#include "model/cells.h"
#include "model/hooks/hook.h"

#include <math.h>

enum { DEEPEST = 400, MOST_VISITS = 1 << 20 };

static const sinew_jet unknown = {NAN, NAN, NAN, 0, true};

sinew_flow sinew_make_flow(sinew_model *model) {
    return (sinew_flow){.model = model,
                        .writers = sinew_find_writers(model, &model->build, false),
                        .rates = sinew_find_rate_cells(model, &model->build),
                        .pushes = SINEW_NEW(&model->build, double, model->states_end)};
}

static sinew_jet constant(double value) {
    return (sinew_jet){.value = value, .size = fabs(value)};
}

// ---- Functions known only by their values ----

typedef struct black_box {
    double (*run)(const void *context, const double *inputs);
    const void *context;
    const sinew_jet *inputs;
    double *moved;
    size_t count;
} black_box;

static double moved_value(const black_box *box, bool along_curves, double step) {
    for (size_t k = 0; k < box->count; k++) {
        const sinew_jet *input = &box->inputs[k];
        box->moved[k] = input->value + (step == 0 ? 0 : step * (along_curves ? input->curve : input->rate));
    }
    return box->run(box->context, box->moved);
}

// The first or second central difference along the inputs' rates or curves.
static double difference(const black_box *box, bool along_curves, bool second, double middle) {
    double scale = 1e-2, speed = 0;
    for (size_t k = 0; k < box->count; k++) {
        double rate = along_curves ? box->inputs[k].curve : box->inputs[k].rate;
        if (isnan(rate)) return rate;
        if (rate != 0) scale = fmax(scale, fabs(box->inputs[k].value));
        speed = fmax(speed, fabs(rate));
    }
    if (speed < 1e-100) return 0;
    double step = (second ? 0x1p-13 : 0x1p-17) * scale / speed;
    double ahead = moved_value(box, along_curves, step), behind = moved_value(box, along_curves, -step);
    return second ? (ahead - 2 * middle + behind) / (step * step) : (ahead - behind) / (2 * step);
}

static sinew_jet jet_of_box(const black_box *box, int order) {
    sinew_jet jet = constant(moved_value(box, false, 0));
    for (size_t k = 0; k < box->count; k++) jet.moves |= box->inputs[k].moves;
    jet.rate = difference(box, false, false, jet.value);
    if (order > 1) jet.curve = difference(box, true, false, jet.value) + difference(box, false, true, jet.value);
    return jet;
}

static double run_operation(const void *operation, const double *inputs) {
    return ((const sinew_operation *)operation)->scalar(inputs[0], inputs[1], inputs[2]);
}

// ---- Operations ----

static sinew_jet add(sinew_jet a, double sign, sinew_jet b) {
    return (sinew_jet){a.value + sign * b.value, a.rate + sign * b.rate, a.curve + sign * b.curve, a.size + b.size,
                       a.moves || b.moves};
}

static sinew_jet multiply(sinew_jet a, sinew_jet b) {
    return (sinew_jet){a.value * b.value, a.rate * b.value + a.value * b.rate,
                       a.curve * b.value + 2 * a.rate * b.rate + a.value * b.curve,
                       a.size * fabs(b.value) + fabs(a.value) * b.size, a.moves || b.moves};
}

// f(a), from f and its two derivatives there.
static sinew_jet chain(sinew_jet a, double value, double slope, double bend) {
    return (sinew_jet){value, slope * a.rate, slope * a.curve + bend * a.rate * a.rate,
                       fabs(value) + fabs(slope) * a.size, a.moves};
}

// At a tie, the one that is about to be larger.
static sinew_jet extreme(sinew_jet a, sinew_jet b, bool largest) {
    return (a.value != b.value ? a.value > b.value : a.rate > b.rate) == largest ? a : b;
}

static sinew_jet apply(sinew_opcode opcode, const sinew_jet at[3], int order) {
    const sinew_operation *operation = &sinew_operations[opcode];
    const sinew_jet a = at[0], b = at[1];
    const double value = operation->scalar(a.value, b.value, at[2].value);
    switch (opcode) {
    case SINEW_OP_COPY: return a;
    case SINEW_OP_NEGATE: return add(constant(0), -1, a);
    case SINEW_OP_ADD: return add(a, 1, b);
    case SINEW_OP_SUBTRACT: return add(a, -1, b);
    case SINEW_OP_MULTIPLY: return multiply(a, b);
    case SINEW_OP_DIVIDE:
        return multiply(a, chain(b, 1 / b.value, -1 / (b.value * b.value), 2 / (b.value * b.value * b.value)));
    case SINEW_OP_MIN:
    case SINEW_OP_MAX: return extreme(a, b, opcode == SINEW_OP_MAX);
    case SINEW_OP_ABS: return extreme(a, add(constant(0), -1, a), true);
    case SINEW_OP_SQRT: return chain(a, value, 0.5 / value, -0.25 / (value * a.value));
    case SINEW_OP_IF: return a.value != 0 ? b : at[2];
    default: break;
    }
    if (opcode >= SINEW_OP_LESS && opcode <= SINEW_OP_NOT) return (sinew_jet){.value = value, .moves = true};
    if (sinew_same_text(operation->name, "sin")) return chain(a, value, cos(a.value), -value);
    if (sinew_same_text(operation->name, "cos")) return chain(a, value, -sin(a.value), -value);
    double moved[3];
    return jet_of_box(&(black_box){run_operation, operation, at, moved, 3}, order);
}

static bool is_linear(sinew_opcode opcode, const sinew_jet at[3]) {
    return opcode <= SINEW_OP_SUBTRACT || (opcode == SINEW_OP_MULTIPLY && !(at[0].moves && at[1].moves)) ||
           (opcode == SINEW_OP_DIVIDE && !at[1].moves);
}

static bool is_choice(sinew_opcode opcode, sinew_jet a, sinew_jet b) {
    return (opcode == SINEW_OP_MIN || opcode == SINEW_OP_MAX) && a.moves && b.moves;
}

// ---- Following the model ----

static sinew_jet jet_of_cell(sinew_flow *flow, uint32_t cell, int order);

// A guard's own way to keep infinities apart, which at a tie still moves as the difference does.
static bool is_distance(const sinew_term *term) {
    if (term->opcode != SINEW_OP_IF) return false;
    const sinew_term *tie = term->operands[0], *zero = term->operands[1], *gap = term->operands[2];
    return tie->opcode == SINEW_OP_EQUAL && gap->opcode == SINEW_OP_SUBTRACT && zero->kind == SINEW_NUMBER &&
           zero->number == 0 && tie->operands[0] == gap->operands[0] && tie->operands[1] == gap->operands[1];
}

static sinew_jet jet_of_term(sinew_flow *flow, const sinew_term *term, uint32_t element, int order) {
    if (sinew_is_constant(term)) return constant(sinew_constant_at(term, element));
    if (term->kind == SINEW_LOAD) return jet_of_cell(flow, sinew_cell_loaded(term, element), order);
    if (flow->depth > DEEPEST || --flow->visits_left < 0) return unknown;
    if (is_distance(term)) term = term->operands[2];
    sinew_jet at[3] = {{0}};
    flow->depth++;
    for (size_t k = 0; k < 3 && term->operands[k]; k++) at[k] = jet_of_term(flow, term->operands[k], element, order);
    flow->depth--;
    if (!at[0].moves && !at[1].moves && !at[2].moves)
        return constant(sinew_operations[term->opcode].scalar(at[0].value, at[1].value, at[2].value));
    flow->bent |= !is_linear(term->opcode, at);
    flow->chose |= is_choice(term->opcode, at[0], at[1]);
    return apply(term->opcode, at, order);
}

static sinew_jet jet_of_reduction(sinew_flow *flow, const sinew_node *node, uint32_t element, int order) {
    sinew_jet total = constant(0);
    flow->bent |= node->opcode != SINEW_OP_ADD;
    for (uint32_t first = node->starts[element], k = first; k < node->starts[element + 1]; k++) {
        sinew_jet item = jet_of_cell(flow, node->sources[k], order);
        flow->chose |= is_choice(node->opcode, total, item);
        total = k == first ? item : apply(node->opcode, (sinew_jet[3]){total, item}, order);
    }
    return total;
}

typedef struct update_call {
    sinew_frame frame;
    const uint32_t *slots; // of the inputs
    size_t count;
    uint32_t result;
} update_call;

static double run_update(const void *context, const double *inputs) {
    const update_call *call = context;
    const sinew_frame *frame = &call->frame;
    for (size_t k = 0; k < call->count; k++) frame->slots[call->slots[k]] = inputs[k];
    frame->node->table->type->update->one[frame->model->dimensions - 1][true](
        &(sinew_batch){frame->columns, NULL, 1, frame->slots, false});
    return frame->slots[call->result];
}

static sinew_jet jet_of_output(sinew_flow *flow, const sinew_node *node, uint32_t own_row, uint32_t cell, int order) {
    sinew_model *model = flow->model;
    sinew_arena mark = model->scratch;
    size_t most = node->table->type->slot_count;
    sinew_jet *inputs = SINEW_NEW(&model->scratch, sinew_jet, most);
    uint32_t *slots = SINEW_NEW(&model->scratch, uint32_t, most);
    update_call call = {.frame = sinew_new_frame(model, node), .slots = slots, .count = 1};
    inputs[0] = jet_of_cell(flow, SINEW_TIME_CELL, order);
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t row = own_row;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        for (uint32_t component = 0; component < use->width; component++) {
            uint32_t reached = sinew_cell_of(variable, component, row);
            if (reached == cell) call.result = use->slot + component;
            if (use->kind != SINEW_READS) continue;
            slots[call.count] = use->slot + component;
            inputs[call.count++] = jet_of_cell(flow, reached, order);
        }
    }
    double *moved = SINEW_NEW(&model->scratch, double, most);
    sinew_jet jet = jet_of_box(&(black_box){run_update, &call, inputs, moved, call.count}, order);
    sinew_rewind(&model->scratch, mark);
    flow->bent = true;
    return jet;
}

static void meet(sinew_flow *flow, uint32_t cell) {
    if (flow->met_count > SINEW_MOST_MET) return;
    for (size_t k = 0; k < flow->met_count; k++)
        if (flow->met[k] == cell) return;
    if (flow->met_count++ < SINEW_MOST_MET) flow->met[flow->met_count - 1] = cell;
}

static sinew_jet jet_of_state(sinew_flow *flow, uint32_t cell, int order) {
    const double *cells = flow->model->cells;
    sinew_jet jet = {.value = cells[cell], .rate = flow->pushes[cell], .size = fabs(cells[cell]), .moves = true};
    if (flow->frozen) return jet;
    jet.rate += cells[flow->rates[cell]];
    if (order > 1) jet.curve = jet_of_cell(flow, flow->rates[cell], 1).rate;
    return jet;
}

static sinew_jet jet_of_cell(sinew_flow *flow, uint32_t cell, int order) {
    const sinew_model *model = flow->model;
    const double value = model->cells[cell];
    if (cell == SINEW_TIME_CELL || sinew_is_state(model, cell)) meet(flow, cell);
    if (cell == SINEW_TIME_CELL) return (sinew_jet){value, !flow->frozen, 0, fabs(value), true};
    flow->bent |= cell == SINEW_HELD_TIME_CELL || (cell >= model->states_end && cell < model->sums_end);
    if (cell < SINEW_FIRST_STATE) return constant(value);
    if (cell < model->states_end) return jet_of_state(flow, cell, order);
    if (cell < model->sums_end) return (sinew_jet){value, NAN, NAN, fabs(value), true};
    if (!flow->writers.first[cell]) return constant(value);
    if (flow->depth > DEEPEST || --flow->visits_left < 0) return unknown;

    const sinew_writer *writer = &flow->writers.list.items[flow->writers.first[cell] - 1];
    const sinew_node *node = flow->writers.nodes.items[writer->node];
    if (node->member || node->pairs) return (sinew_jet){value, NAN, NAN, fabs(value), true};
    uint32_t component = node->width > 1 ? (cell - node->targets[writer->element]) / node->stride : 0;
    flow->depth++;
    sinew_jet jet = node->table    ? jet_of_output(flow, node, writer->element, cell, order)
                    : node->starts ? jet_of_reduction(flow, node, writer->element, order)
                                   : jet_of_term(flow, node->results[component], writer->element, order);
    flow->depth--;
    return jet;
}

sinew_jet sinew_jet_of(sinew_flow *flow, const sinew_node *wire, uint32_t component, uint32_t element, int order) {
    flow->depth = 0;
    flow->visits_left = MOST_VISITS;
    return jet_of_term(flow, wire->results[component], element, order);
}
