#include "step/series.h"

#include "model/cells.h"
#include "model/hooks/hook.h"

#include <math.h>

enum { DEEPEST = 400, MOST_VISITS = 1 << 20, KNOWN_CELLS = 256 };

// A cache of the series that one call has found, since a body's force is read many times over.
typedef struct sinew_known_series {
    uint64_t call;
    uint32_t cell;
    int order;
    sinew_series series;
} known_series;

static const sinew_series unknown = {NAN, NAN, NAN, 0, true};

sinew_flow sinew_make_flow(sinew_model *model, bool through_sums) {
    return (sinew_flow){
        .model = model,
        .writers = sinew_find_writers(model, &model->build, through_sums ? SINEW_ALL_WRITERS : SINEW_READ_OUTPUTS),
        .through_sums = through_sums,
        .rules = sinew_make_rules(&model->build),
        .partials = SINEW_NEW(&model->build, const struct sinew_operation_partials *, sinew_operation_count),
        .rates = sinew_find_rate_cells(model, &model->build),
        .pushes = SINEW_NEW(&model->build, double, model->graph->states_end)};
}

static sinew_series unknown_at(double value) {
    return (sinew_series){value, NAN, NAN, fabs(value), true};
}

static sinew_series constant(double value) {
    return (sinew_series){.value = value, .size = fabs(value)};
}

// ---- Laws that cannot be read ----

typedef struct black_box {
    sinew_frame frame;
    const sinew_series *inputs; // by slot
    size_t count;
    uint32_t result;
} black_box;

static double moved_value(const black_box *box, bool along_curves, double step) {
    const sinew_frame *frame = &box->frame;
    for (size_t k = 0; k < box->count; k++) {
        const sinew_series *input = &box->inputs[k];
        frame->slots[k] = input->value + (step == 0 ? 0 : step * (along_curves ? input->curve : input->rate));
    }
    sinew_update_frame(frame);
    return frame->slots[box->result];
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

static sinew_series series_of_box(const black_box *box, int order) {
    sinew_series series = constant(moved_value(box, false, 0));
    for (size_t k = 0; k < box->count; k++) series.moves |= box->inputs[k].moves;
    series.rate = difference(box, false, false, series.value);
    if (order > 1)
        series.curve = difference(box, true, false, series.value) + difference(box, false, true, series.value);
    return series;
}

// ---- Operations ----

// The first and second partials of one operation, from the table.
typedef struct sinew_operation_partials {
    sinew_graph graph;
    uint32_t firsts[3];
    sinew_partials seconds;
    double *values; // by node
} partials;

static const partials *partials_of(sinew_flow *flow, sinew_opcode opcode) {
    sinew_arena *build = &flow->model->build;
    if (flow->partials[opcode]) return flow->partials[opcode];
    partials made = {.graph = sinew_make_graph(build)};
    const int arity = sinew_operations[opcode].arity;
    uint32_t at[3] = {0};
    for (int k = 0; k < arity; k++) at[k] = sinew_graph_input(&made.graph, (size_t)k);
    const uint32_t result = sinew_graph_operate(&made.graph, opcode, at[0], at[1], at[2]);
    for (int k = 0; k < arity; k++) made.firsts[k] = sinew_partial_of(&flow->rules, &made.graph, result, k);
    made.seconds = sinew_differentiate(&flow->rules, &made.graph, made.firsts, 3, (bool[]){true, true, true});
    made.values = SINEW_NEW(build, double, made.graph.nodes.count);
    return flow->partials[opcode] = sinew_duplicate(build, &made, 1, sizeof made);
}

// What is not there counts for nothing, even beside a rate that is unknown.
static double product(double a, double b) {
    return a == 0 || b == 0 ? 0 : a * b;
}

// On a kink, the slopes are those of the side that the operands are moving to.
static void leave_kink(const sinew_series at[3], double inputs[3]) {
    const double speed = fmax(fabs(at[0].rate), fabs(at[1].rate));
    if (!(speed > 0) || (inputs[0] != inputs[1] && inputs[0] != 0)) return;
    const double moment = (0x1p-40 * fabs(inputs[0]) + 1e-200) / speed;
    for (size_t k = 0; k < 2; k++) inputs[k] += moment * at[k].rate;
}

static sinew_series apply(sinew_flow *flow, sinew_opcode opcode, const sinew_series at[3]) {
    const sinew_operation *operation = &sinew_operations[opcode];
    double inputs[3] = {at[0].value, at[1].value, at[2].value};
    sinew_series series = constant(operation->scalar(inputs[0], inputs[1], inputs[2]));
    if (!at[0].moves && !at[1].moves && !at[2].moves) return series;
    if (operation->boundary && !operation->jump) leave_kink(at, inputs);
    const partials *own = partials_of(flow, opcode);
    sinew_evaluate_graph(&own->graph, 0, inputs, own->values);
    double size = 0;
    for (size_t k = 0; k < 3; k++) {
        const double slope = own->values[own->firsts[k]];
        series.rate += product(slope, at[k].rate), series.curve += product(slope, at[k].curve);
        flow->steep |= at[k].moves && isinf(slope);
        size += isfinite(slope) ? fabs(slope) * at[k].size : 0;
    }
    for (const sinew_partial *second = own->seconds.items; second < own->seconds.items + own->seconds.count; second++)
        series.curve += product(own->values[second->node], product(at[second->result].rate, at[second->input].rate));
    series.size = fmax(series.size, size);
    series.moves = true;
    return series;
}

static bool is_linear(sinew_opcode opcode, const sinew_series at[3]) {
    return opcode <= SINEW_OP_SUBTRACT || (opcode == SINEW_OP_MULTIPLY && !(at[0].moves && at[1].moves)) ||
           (opcode == SINEW_OP_DIVIDE && !at[1].moves);
}

static bool is_choice(sinew_opcode opcode, sinew_series a, sinew_series b) {
    return (opcode == SINEW_OP_MIN || opcode == SINEW_OP_MAX) && a.moves && b.moves;
}

// ---- Following the model ----

static sinew_series series_of_cell(sinew_flow *flow, uint32_t cell, int order);

// A guard's own way to keep infinities apart, which at a tie still moves as the difference does.
static bool is_distance(const sinew_term *term) {
    if (term->opcode != SINEW_OP_IF) return false;
    const sinew_term *tie = term->operands[0], *zero = term->operands[1], *gap = term->operands[2];
    return tie->opcode == SINEW_OP_EQUAL && gap->opcode == SINEW_OP_SUBTRACT && zero->kind == SINEW_NUMBER &&
           zero->number == 0 && tie->operands[0] == gap->operands[0] && tie->operands[1] == gap->operands[1];
}

static sinew_series series_of_term(sinew_flow *flow, const sinew_term *term, uint32_t element, int order) {
    if (sinew_is_constant(term)) return constant(sinew_constant_at(term, element));
    if (term->kind == SINEW_LOAD) return series_of_cell(flow, sinew_cell_loaded(term, element), order);
    if (flow->depth > DEEPEST || --flow->visits_left < 0) return unknown;
    if (is_distance(term)) term = term->operands[2];
    sinew_series at[3] = {{0}};
    flow->depth++;
    for (size_t k = 0; k < 3 && term->operands[k]; k++) at[k] = series_of_term(flow, term->operands[k], element, order);
    flow->depth--;
    flow->bent |= (at[0].moves || at[1].moves || at[2].moves) && !is_linear(term->opcode, at);
    flow->chose |= is_choice(term->opcode, at[0], at[1]);
    return apply(flow, term->opcode, at);
}

static sinew_series series_of_reduction(sinew_flow *flow, const sinew_node *node, uint32_t element, int order) {
    sinew_series total = constant(0);
    flow->bent |= node->opcode != SINEW_OP_ADD;
    for (uint32_t first = node->starts[element], k = first; k < node->starts[element + 1]; k++) {
        sinew_series item = series_of_cell(flow, node->sources[k], order);
        flow->chose |= is_choice(node->opcode, total, item);
        total = k == first ? item : apply(flow, node->opcode, (sinew_series[3]){total, item});
    }
    return total;
}

static sinew_series series_of_address(sinew_flow *flow, const double *address, int order) {
    const sinew_model *model = flow->model;
    return sinew_is_cell(model, address) ? series_of_cell(flow, (uint32_t)(address - model->state.cells), order)
                                         : constant(*address);
}

// Only the inputs that the result needs are followed.
static sinew_series series_of_graph(sinew_flow *flow, const sinew_graph_element *own, uint32_t result, int order) {
    sinew_arena *scratch = &flow->model->scratch;
    const sinew_arena mark = *scratch;
    const sinew_graph *graph = own->graph;
    bool *needed = SINEW_NEW(scratch, bool, graph->nodes.count);
    sinew_series *nodes = SINEW_NEW(scratch, sinew_series, result + 1);
    needed[result] = true;
    for (size_t k = 0; own->equals && k <= result; k++)
        if (own->equals[k]) needed[own->equals[k] - 1] = true;
    sinew_mark_operands(graph, needed);
    for (size_t k = 0; k <= result; k++) {
        if (!needed[k]) continue;
        const sinew_graph_node *node = &graph->nodes.items[k];
        const uint32_t *of = node->operands;
        if (node->kind == SINEW_GRAPH_NUMBER)
            nodes[k] = constant(node->number);
        else if (node->kind == SINEW_GRAPH_INPUT)
            nodes[k] = series_of_address(flow, own->addresses[node->input * own->stride], order);
        else
            nodes[k] = apply(flow, node->opcode, (sinew_series[]){nodes[of[0]], nodes[of[1]], nodes[of[2]]});
        if (!own->equals || !own->equals[k]) continue;
        const sinew_graph_node *other = &graph->nodes.items[own->equals[k] - 1];
        nodes[k] = other->kind == SINEW_GRAPH_NUMBER ? constant(other->number) : nodes[own->equals[k] - 1];
        nodes[k].moves = true;
    }
    const sinew_series series = nodes[result];
    sinew_rewind(scratch, mark);
    return series;
}

static sinew_series series_of_opaque(sinew_flow *flow, const sinew_node *node, const double *const *addresses,
                                     uint32_t result, int order) {
    sinew_model *model = flow->model;
    const size_t count = node->table->type->slot_count;
    sinew_series *inputs = SINEW_NEW(&model->scratch, sinew_series, count);
    for (size_t k = 0; k < count; k++) inputs[k] = series_of_address(flow, addresses[k], order);
    return series_of_box(&(black_box){sinew_new_frame(model, node), inputs, count, result}, order);
}

// Gives the addresses that an update reads, by slot. Returns the slot of the cell.
static uint32_t find_slots(sinew_model *model, sinew_cell_writer writer, uint32_t cell, const double **addresses) {
    const sinew_node *node = writer.node;
    uint32_t result = 0;
    for (size_t k = 0; k < node->table->type->slot_count; k++)
        addresses[k] = &model->state.cells[k == 0 ? SINEW_TIME_CELL : SINEW_ZERO_CELL];
    for (const sinew_use *use = node->uses.items; use < node->uses.items + node->uses.count; use++) {
        uint32_t row = writer.element;
        const sinew_variable *variable = sinew_reach_of(model, use, &row);
        for (uint32_t component = 0; component < use->width; component++) {
            const uint32_t reached = sinew_cell_of(variable, component, row);
            if (reached == cell && (use->kind == SINEW_WRITES || use->kind == SINEW_ADDS))
                result = use->slot + component;
            if (use->kind == SINEW_READS) addresses[use->slot + component] = &model->state.cells[reached];
        }
    }
    return result;
}

static sinew_series series_of_writer(sinew_flow *flow, sinew_cell_writer writer, uint32_t cell, int order) {
    const sinew_node *node = writer.node;
    if (node->member || node->pairs) return unknown_at(flow->model->state.cells[cell]);
    if (node->starts) return series_of_reduction(flow, node, writer.element, order);
    sinew_graph_element own = {0};
    if (flow->replace) own = flow->replace(flow->context, node, writer.element);
    if (!node->table)
        return own.graph ? series_of_graph(flow, &own, own.results[writer.component], order)
                         : series_of_term(flow, node->results[writer.component], writer.element, order);
    const sinew_law *law = node->table->law;
    const double **addresses = SINEW_NEW(&flow->model->scratch, const double *, node->table->type->slot_count);
    const uint32_t slot = find_slots(flow->model, writer, cell, addresses);
    flow->bent = true;
    if (!sinew_is_traced(law) || law->may_iterate) return series_of_opaque(flow, node, addresses, slot, order);
    if (!own.graph) own = (sinew_graph_element){&law->graph, addresses, 1, law->results, NULL};
    return series_of_graph(flow, &own, own.results[slot], order);
}

// A law that adds to it through two links at once is not followed.
static sinew_series series_of_sum(sinew_flow *flow, uint32_t cell, int order) {
    const sinew_writers *writers = &flow->writers;
    sinew_series sum = constant(flow->model->state.cells[cell]);
    sinew_cell_writer previous = {0};
    for (uint32_t next = writers->first[cell]; next; next = writers->list.items[next - 1].next) {
        const sinew_writer *found = &writers->list.items[next - 1];
        const sinew_cell_writer writer = {writers->nodes.items[found->node], found->element, found->component};
        if (writer.node == previous.node && writer.element == previous.element) return unknown_at(sum.value);
        const sinew_series term = series_of_writer(flow, previous = writer, cell, order);
        sum.rate += term.rate, sum.curve += term.curve, sum.size += term.size, sum.moves |= term.moves;
    }
    return sum;
}

static void meet(sinew_flow *flow, uint32_t cell) {
    if (flow->met_count > SINEW_MOST_MET) return;
    for (size_t k = 0; k < flow->met_count; k++)
        if (flow->met[k] == cell) return;
    if (flow->met_count++ < SINEW_MOST_MET) flow->met[flow->met_count - 1] = cell;
}

static sinew_series series_of_state(sinew_flow *flow, uint32_t cell, int order) {
    const double *cells = flow->model->state.cells;
    sinew_series series = {.value = cells[cell], .rate = flow->pushes[cell], .size = fabs(cells[cell]), .moves = true};
    if (flow->frozen) return series;
    series.rate += cells[flow->rates[cell]];
    if (order > 1) series.curve = series_of_cell(flow, flow->rates[cell], 1).rate;
    return series;
}

typedef struct sinew_open_cell {
    const struct sinew_open_cell *outer;
    uint32_t cell;
    int order;
} open_cell;

// In a loop of wires a cell leads back to itself. It is solved for, as an unknown is.
static bool is_open(const sinew_flow *flow, uint32_t cell, int order) {
    for (const open_cell *each = flow->open; each; each = each->outer)
        if (each->cell == cell && each->order == order) return true;
    return false;
}

static sinew_series series_of_cell(sinew_flow *flow, uint32_t cell, int order) {
    sinew_model *model = flow->model;
    const double value = model->state.cells[cell];
    if (cell == SINEW_TIME_CELL || sinew_is_state(model, cell)) meet(flow, cell);
    if (cell == SINEW_TIME_CELL) return (sinew_series){value, !flow->frozen, 0, fabs(value), true};
    flow->bent |= cell == SINEW_HELD_TIME_CELL || (cell >= model->graph->states_end && cell < model->graph->sums_end);
    if (cell < SINEW_FIRST_STATE) return constant(value);
    if (cell < model->graph->states_end) return series_of_state(flow, cell, order);
    const bool is_sum = cell < model->graph->sums_end;
    const sinew_cell_writer writer = sinew_writer_of(&flow->writers, cell);
    if (is_sum && !flow->through_sums) return unknown_at(value);
    if (!is_sum && !writer.node) return sinew_holds_still(model, cell) ? constant(value) : unknown_at(value);
    if (flow->depth > DEEPEST || --flow->visits_left < 0) return unknown;
    if (is_open(flow, cell, order)) return unknown_at(value);
    if (!flow->known) flow->known = SINEW_NEW(&model->build, known_series, KNOWN_CELLS);
    known_series *known = &flow->known[(2 * cell + (uint32_t)order) * 2654435761U / (UINT32_MAX / KNOWN_CELLS + 1)];
    if (known->call == flow->calls && known->cell == cell && known->order == order) return known->series;
    const sinew_arena mark = model->scratch;
    const open_cell own = {flow->open, cell, order};
    flow->depth++, flow->open = &own;
    const sinew_series series = is_sum ? series_of_sum(flow, cell, order) : series_of_writer(flow, writer, cell, order);
    flow->depth--, flow->open = own.outer;
    sinew_rewind(&model->scratch, mark);
    *known = (known_series){flow->calls, cell, order, series};
    return series;
}

static void begin_call(sinew_flow *flow) {
    flow->depth = 0, flow->open = NULL;
    flow->visits_left = MOST_VISITS;
    flow->calls++;
}

sinew_series sinew_series_of(sinew_flow *flow, const sinew_node *wire, uint32_t component, uint32_t element,
                             int order) {
    begin_call(flow);
    return series_of_term(flow, wire->results[component], element, order);
}

sinew_series sinew_series_of_node(sinew_flow *flow, const sinew_graph_element *element, uint32_t node) {
    begin_call(flow);
    return series_of_graph(flow, element, node, 2);
}
