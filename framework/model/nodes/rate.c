#include "model/nodes/rate.h"

#include "model/cells.h"
#include "model/expand/definition.h"
#include "model/nodes/node.h"
#include "model/table.h"

#define UNKNOWN UINT32_MAX

enum { DEEPEST = 500 };

typedef struct written_cell {
    const sinew_node *node;
    uint32_t rate; // the cell that holds it, once the node has been derived; else 0
} written_cell;

typedef struct deriver {
    sinew_model *model;
    written_cell *cells;
    uint32_t one; // a cell
    int depth;
} deriver;

// ---- Operations ----

// A rate of NULL is zero. The macros need `binder`.
#define NUMBER(value) sinew_number_term(binder, value)
#define OF(opcode, a, b) sinew_operate(binder, SINEW_OP_##opcode, a, b, NULL)
#define CALL(name, a) sinew_operate(binder, sinew_function_named(name), a, NULL, NULL)

static sinew_term *plus(const sinew_binder *binder, sinew_term *rate, sinew_term *other) {
    return !rate ? other : !other ? rate : OF(ADD, rate, other);
}

static sinew_term *times(const sinew_binder *binder, sinew_term *rate, sinew_term *factor) {
    return rate ? OF(MULTIPLY, rate, factor) : NULL;
}

static sinew_term *either(const sinew_binder *binder, sinew_term *condition, sinew_term *rate, sinew_term *other) {
    return sinew_operate(binder, SINEW_OP_IF, condition, rate ? rate : NUMBER(0), other ? other : NUMBER(0));
}

static bool is_named(const sinew_term *term, const char *name) {
    return sinew_same_text(sinew_operations[term->opcode].name, name);
}

// By its first operand; NULL if that is not known.
static sinew_term *slope_of(const sinew_binder *binder, sinew_term *term) {
    sinew_term *a = term->operands[0], *b = term->operands[1], *one = NUMBER(1);
    if (term->opcode == SINEW_OP_COPY || sinew_jump_of(term->opcode) == SINEW_SAWTOOTH) return one;
    if (term->opcode == SINEW_OP_NEGATE) return NUMBER(-1);
    if (is_named(term, "^") || is_named(term, "pow")) return OF(MULTIPLY, b, OF(POWER, a, OF(SUBTRACT, b, one)));
    if (is_named(term, "abs") || is_named(term, "fabs")) return CALL("sign", a);
    if (is_named(term, "sqrt")) return either(binder, term, OF(DIVIDE, NUMBER(0.5), term), NULL);
    if (is_named(term, "exp")) return term;
    if (is_named(term, "log")) return OF(DIVIDE, one, a);
    if (is_named(term, "sin")) return CALL("cos", a);
    if (is_named(term, "cos")) return OF(NEGATE, CALL("sin", a), NULL);
    if (is_named(term, "tan")) return OF(ADD, one, OF(MULTIPLY, term, term));
    if (is_named(term, "atan")) return OF(DIVIDE, one, OF(ADD, one, OF(MULTIPLY, a, a)));
    if (is_named(term, "sinh")) return CALL("cosh", a);
    if (is_named(term, "cosh")) return CALL("sinh", a);
    if (is_named(term, "tanh")) return OF(SUBTRACT, one, OF(MULTIPLY, term, term));
    return NULL;
}

static sinew_term *rate_of_operation(const sinew_binder *binder, sinew_term *term, sinew_term *const rates[3],
                                     bool *known) {
    sinew_term *a = term->operands[0], *b = term->operands[1], *c = term->operands[2];
    if ((!rates[0] && !rates[1] && !rates[2]) || (term->opcode >= SINEW_OP_LESS && term->opcode <= SINEW_OP_NOT) ||
        sinew_jump_of(term->opcode) == SINEW_STAIRS)
        return NULL;
    switch (term->opcode) {
    case SINEW_OP_ADD: return plus(binder, rates[0], rates[1]);
    case SINEW_OP_SUBTRACT: return plus(binder, rates[0], times(binder, rates[1], NUMBER(-1)));
    case SINEW_OP_MULTIPLY: return plus(binder, times(binder, rates[0], b), times(binder, rates[1], a));
    case SINEW_OP_DIVIDE: return OF(DIVIDE, plus(binder, rates[0], times(binder, rates[1], OF(NEGATE, term, NULL))), b);
    case SINEW_OP_IF: return either(binder, a, rates[1], rates[2]);
    case SINEW_OP_MIN: return either(binder, OF(LESS, a, b), rates[0], rates[1]);
    case SINEW_OP_MAX: return either(binder, OF(LESS, a, b), rates[1], rates[0]);
    default: break;
    }
    if (is_named(term, "clamp"))
        return either(binder, OF(LESS, a, b), rates[1], either(binder, OF(LESS, a, c), rates[0], rates[2]));
    sinew_term *slope = rates[1] || rates[2] ? NULL : slope_of(binder, term);
    *known &= slope != NULL;
    return slope ? times(binder, rates[0], slope) : NULL;
}

// ---- Wires ----

static void derive_node(deriver *work, const sinew_node *node);

static uint32_t rate_of_cell(deriver *work, uint32_t cell) {
    const sinew_model *model = work->model;
    const written_cell *written = &work->cells[cell];
    if (cell == SINEW_TIME_CELL) return work->one;
    if (written->node && !written->rate) derive_node(work, written->node);
    if (written->node) return written->rate;
    if (sinew_holds_still(model, cell)) return SINEW_ZERO_CELL;
    const sinew_variable *state = model->regions.items[sinew_region_of(model, cell)].variable;
    // What an update computes may well depend on the rate that is being found.
    if (!state->derivative || state->derivative->field.role == SINEW_OUTPUT) return UNKNOWN;
    state->derivative->read = true;
    return state->derivative->cell + (cell - state->cell);
}

// NULL if none of them moves.
static const uint32_t *rates_of_cells(deriver *work, const uint32_t *cells, size_t count, bool *known) {
    uint32_t *rates = SINEW_NEW(&work->model->scratch, uint32_t, count), any = 0;
    for (size_t k = 0; k < count; k++) {
        any |= rates[k] = rate_of_cell(work, cells[k]);
        *known &= rates[k] != UNKNOWN;
    }
    return any ? rates : NULL;
}

static sinew_binder binder_like(sinew_model *model, const sinew_node *node) {
    return (sinew_binder){.model = model,
                          .mode = SINEW_FOR_WIRE,
                          .array = node->array,
                          .elements = node->elements,
                          .count = node->count,
                          .key = node->key,
                          .nodes = &model->nodes};
}

// This and the next return the first of the new cells, which go component by component.
static uint32_t derive_wire(deriver *work, const sinew_node *node) {
    sinew_model *model = work->model;
    const sinew_binder binder = binder_like(model, node);
    sinew_term **copies = SINEW_NEW(&model->scratch, sinew_term *, node->terms.count + 1); // by position
    sinew_term **rates = SINEW_NEW(&model->scratch, sinew_term *, node->terms.count + 1);
    bool known = true;
    for (size_t k = 1; k <= node->terms.count; k++) {
        sinew_term *term = copies[k] = sinew_duplicate(&model->scratch, node->terms.items[k - 1], 1, sizeof *term);
        sinew_term *of_operands[3] = {0};
        term->position = 0;
        for (size_t j = 0; j < 3 && term->operands[j]; j++) {
            of_operands[j] = rates[term->operands[j]->position];
            term->operands[j] = copies[term->operands[j]->position];
        }
        const size_t loaded = term->kind != SINEW_LOAD ? 0 : term->uniform ? 1 : node->count;
        const uint32_t *cells = rates_of_cells(work, term->cells, loaded, &known);
        rates[k] = cells ? sinew_load_term(&binder, cells, term->uniform)
                         : rate_of_operation(&binder, term, of_operands, &known);
    }
    if (!known) return UNKNOWN;
    sinew_terms results = sinew_new_terms(&binder, node->width);
    for (size_t k = 0; k < node->width; k++) {
        sinew_term *rate = rates[node->results[k]->position];
        results.at[k] = rate ? rate : sinew_number_term(&binder, 0);
    }
    const uint32_t first = sinew_add_cells(model, node->count * node->width, NULL);
    sinew_add_wire(&binder, results, sinew_cell_run(model, first, node->count), (uint32_t)node->count, node->value);
    return first;
}

static uint32_t derive_reduction(deriver *work, const sinew_node *node) {
    const sinew_binder binder = binder_like(work->model, node);
    bool known = true;
    const uint32_t *rates = rates_of_cells(work, node->sources, node->starts[node->count], &known);
    if (!rates) return sinew_add_cells(work->model, node->count, NULL);
    if (!known || node->opcode != SINEW_OP_ADD) return UNKNOWN;
    return sinew_add_reduction(&binder, SINEW_OP_ADD, rates, node->starts, node->count, node->value);
}

static void note_targets(deriver *work, const sinew_node *node, uint32_t first_rate) {
    for (uint32_t k = 0; k < node->width * node->count; k++)
        work->cells[node->targets[k % node->count] + k / node->count * node->stride] =
            (written_cell){node, first_rate == 0 || first_rate == UNKNOWN ? first_rate : first_rate + k};
}

static void derive_node(deriver *work, const sinew_node *node) {
    note_targets(work, node, UNKNOWN); // in case it reads itself
    if (work->depth == DEEPEST) return;
    work->depth++;
    note_targets(work, node, (node->starts ? derive_reduction : derive_wire)(work, node));
    work->depth--;
}

// ---- Inputs ----

bool sinew_is_rate_given(sinew_model *model, const sinew_variable *rate, uint32_t row) {
    const sinew_ref ref = sinew_ref_at(rate->table, row);
    sinew_array *array = model->arrays.items[ref.array];
    return sinew_definition_at(model, array, array->values[rate->index], rate->field.name, ref.element) != NULL;
}

static void begin(deriver *work) {
    sinew_model *model = work->model;
    work->one = sinew_add_cells(model, 1, NULL);
    model->cells[work->one] = 1;
    work->cells = SINEW_NEW(&model->scratch, written_cell, model->cell_count);
    for (size_t k = 0; k < model->nodes.count; k++)
        if (!model->nodes.items[k]->once) note_targets(work, model->nodes.items[k], 0);
}

static void wire_rate(deriver *work, const sinew_node *wire, sinew_variable *rate) {
    sinew_model *model = work->model;
    uint32_t *elements = SINEW_NEW(&model->scratch, uint32_t, 3 * wire->count), *sources = elements + wire->count,
             *targets = sources + wire->count;
    sinew_binder binder = binder_like(model, wire);
    binder.elements = elements;
    binder.key = rate->field.name;
    binder.count = 0;
    for (size_t k = 0; k < wire->count; k++) {
        const uint32_t row = wire->targets[k] - wire->variable->cell;
        if (sinew_is_rate_given(model, rate, row)) continue;
        if (!work->cells) begin(work);
        if ((sources[binder.count] = rate_of_cell(work, wire->targets[k])) == UNKNOWN) return;
        model->origins[targets[binder.count] = rate->cell + row] = SINEW_WIRED;
        elements[binder.count++] = wire->elements[k];
    }
    if (binder.count == 0) return;
    rate->wired = true;
    const sinew_terms terms = sinew_scalar(&binder, sinew_load_term(&binder, sources, false));
    sinew_add_wire(&binder, terms, targets, rate->table->stride, wire->value)->variable = rate;
}

void sinew_derive_rates(sinew_model *model) {
    const sinew_arena mark = model->scratch;
    deriver work = {.model = model};
    for (size_t k = 0, count = model->nodes.count; k < count; k++) {
        const sinew_node *wire = model->nodes.items[k];
        if (wire->once || !wire->variable || wire->variable->value) continue;
        SINEW_EACH_NAMED(sinew_variable, rate, wire->variable->table->variable_names)
            if (rate->field.rate_of && rate->field.shape == SINEW_REAL &&
                sinew_same_text(rate->field.rate_of, wire->variable->field.name))
                wire_rate(&work, wire, rate);
    }
    sinew_rewind(&model->scratch, mark);
}
