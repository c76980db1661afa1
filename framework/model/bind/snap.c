#include "model/bind/snap.h"

#include "model/bind/roundoff.h"
#include "model/nodes/node.h"
#include "model/nodes/trigger.h"

typedef struct snapper {
    const sinew_binder *binder;
    sinew_motion motion;
    sinew_term *roundoff;
} snapper;

static sinew_term *operate(const snapper *work, sinew_opcode opcode, sinew_term *a, sinew_term *b) {
    return sinew_operate(work->binder, opcode, a, b, NULL);
}

static sinew_term *number(const snapper *work, double value) {
    return sinew_number_term(work->binder, value);
}

// Subtracts `excess` if `distance` is within the roundoff. Steps land on the jumps of what runs with the time, and each
// must see its own side. So that is snapped at instants only, and the search for its jumps is shown no correction.
static sinew_term *corrected(const snapper *work, sinew_term *value, sinew_term *excess, sinew_term *distance) {
    const sinew_binder *binder = work->binder;
    sinew_term *near = operate(work, SINEW_OP_LESS, operate(work, SINEW_OP_ABS, distance, NULL), work->roundoff);
    near = operate(work, sinew_function_named("fmax"), near, number(work, 0)); // between infinities it is NaN
    bool running = work->motion == SINEW_RUNNING;
    if (running && !binder->once && binder->mode == SINEW_FOR_WIRE)
        near = operate(work, SINEW_OP_AND, near,
                       operate(work, SINEW_OP_EQUAL, sinew_time_term(binder, SINEW_TIME_CELL),
                               sinew_time_term(binder, SINEW_HELD_TIME_CELL)));
    sinew_term *correction = sinew_operate(binder, SINEW_OP_IF, near, excess, number(work, 0));
    return sinew_operate(binder, SINEW_OP_SUBTRACT, value, correction, running ? number(work, 0) : NULL);
}

static sinew_term *snapped_to(const snapper *work, sinew_term *value, sinew_term *level) {
    sinew_term *excess = operate(work, SINEW_OP_SUBTRACT, value, level);
    return corrected(work, value, excess, excess);
}

// Every kind of stairs has its edges on whole numbers or halfway between.
static sinew_term *nearest_half(const snapper *work, sinew_term *value) {
    sinew_term *twice = operate(work, SINEW_OP_MULTIPLY, value, number(work, 2));
    twice = operate(work, sinew_function_named("floor"), operate(work, SINEW_OP_ADD, twice, number(work, 0.5)), NULL);
    return operate(work, SINEW_OP_MULTIPLY, twice, number(work, 0.5));
}

// A rest of nearly nothing, or of nearly the whole divisor, is zero.
static sinew_term *snapped_rest(const snapper *work, sinew_term *rest, sinew_term *divisor) {
    sinew_term *size = operate(work, SINEW_OP_ABS, rest, NULL);
    sinew_term *lack = operate(work, SINEW_OP_SUBTRACT, operate(work, SINEW_OP_ABS, divisor, NULL), size);
    return corrected(work, rest, rest, operate(work, SINEW_OP_MIN, size, lack));
}

// NULL if there is nothing to snap.
static sinew_term *snap(const sinew_binder *binder, sinew_opcode opcode, sinew_term *a, sinew_term *b) {
    sinew_jump_kind jump = sinew_jump_of(opcode);
    if (jump == SINEW_NO_JUMP || jump == SINEW_OTHER_JUMP || binder->count == 0) return NULL;
    sinew_rounded first = sinew_find_roundoff(binder, a);
    if (first.motion == SINEW_UNTIMELY) return NULL;
    sinew_rounded second = b ? sinew_find_roundoff(binder, b) : (sinew_rounded){0};
    if (second.motion == SINEW_UNTIMELY) return NULL;
    if (first.motion == SINEW_TOO_DEEP || second.motion == SINEW_TOO_DEEP)
        sinew_refuse(&binder->model->fault, sinew_place_of(binder->array),
                     "'%s' jumps with a function of the time that takes over %d operations in a row, too many to tell "
                     "on which side rounding leaves it; group them with brackets",
                     binder->key, SINEW_DEEPEST_ROUNDOFF);
    if (!first.roundoff && !second.roundoff) return NULL;
    const snapper work = {binder, first.motion > second.motion ? first.motion : second.motion,
                          sinew_add_roundoffs(binder, first.roundoff, second.roundoff)};
    if (jump == SINEW_SAWTOOTH) return snapped_rest(&work, operate(&work, opcode, a, b), b);
    return operate(&work, opcode, snapped_to(&work, a, b ? b : nearest_half(&work, a)), b);
}

sinew_term *sinew_operate_snapped(const sinew_binder *binder, sinew_opcode opcode, sinew_term *a, sinew_term *b) {
    sinew_term *term = binder->model->snapping && binder->mode != SINEW_FOR_SHAPE ? snap(binder, opcode, a, b) : NULL;
    return term ? term : sinew_operate(binder, opcode, a, b, NULL);
}

// ---- The wires that were bound before all could be seen through ----

static sinew_term *snap_term(void *binder, sinew_term *term, uint32_t position) {
    (void)position;
    sinew_term *const *at = term->operands;
    sinew_term *snapped = at[0] && !at[2] ? snap(binder, term->opcode, at[0], at[1]) : NULL;
    return snapped ? snapped : term;
}

static void snap_wire(sinew_model *model, sinew_node *node) {
    if (!sinew_may_jump(node)) return;
    const sinew_arena mark = model->scratch;
    sinew_binder binder = {.model = model,
                           .mode = SINEW_FOR_WIRE,
                           .count = node->count,
                           .once = node->once,
                           .array = node->array,
                           .key = node->key};
    sinew_rewrite_wire(model, node, snap_term, &binder);
    sinew_rewind(&model->scratch, mark);
}

void sinew_snap_wires(sinew_model *model) {
    for (size_t k = 0; k < model->graph->nodes.count; k++) snap_wire(model, model->graph->nodes.items[k]);
    for (size_t k = 0; model->graph->triggers && k < model->graph->triggers->formulas.count; k++) {
        const sinew_nodes *nodes = &model->graph->triggers->formulas.items[k]->nodes;
        for (size_t j = 0; j < nodes->count; j++) snap_wire(model, nodes->items[j]);
    }
    model->snapping = true;
}
