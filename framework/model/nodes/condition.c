// Taking a condition apart into guards, which change smoothly where its truth can only jump.
#include "model/bind/bind.h"
#include "model/nodes/trigger.h"

#include <math.h>

typedef struct splitting {
    const sinew_binder *binder;
    SINEW_LIST_OF(sinew_term *) guards;
    bool opens_extremes; // min(a, b) < c becomes a < c or b < c
} splitting;

static const sinew_logic *keep(const splitting *work, sinew_logic logic) {
    return sinew_duplicate(&work->binder->model->build, &logic, 1, sizeof logic);
}

static const sinew_logic *add_guard(splitting *work, sinew_logic_kind kind, sinew_term *guard) {
    SINEW_APPEND(&work->binder->model->scratch, work->guards, guard);
    return keep(work, (sinew_logic){.kind = kind, .guard = (uint32_t)work->guards.count - 1});
}

// Finite constants, the time and the states.
static bool is_always_finite(const sinew_binder *binder, const sinew_term *term) {
    for (size_t k = 0; k < (term->uniform ? 1 : binder->count); k++)
        if (sinew_is_constant(term) ? !isfinite(sinew_constant_at(term, k))
                                    : term->kind != SINEW_LOAD || term->cells[k] >= binder->model->graph->states_end)
            return false;
    return true;
}

// a - b, but 0 between equal infinities: the time of an event that has not fired is one.
static sinew_term *distance(const sinew_binder *binder, sinew_term *a, sinew_term *b) {
    sinew_term *difference = sinew_operate(binder, SINEW_OP_SUBTRACT, a, b, NULL);
    if (is_always_finite(binder, a) || is_always_finite(binder, b)) return difference;
    return sinew_operate(binder, SINEW_OP_IF, sinew_operate(binder, SINEW_OP_EQUAL, a, b, NULL),
                         sinew_number_term(binder, 0), difference);
}

// The node that computes the term as min() or max() of a few items, as many for each element; or NULL.
static const sinew_node *short_reduction(const sinew_binder *binder, const sinew_term *term, sinew_opcode opcode) {
    for (size_t k = 0; term->kind == SINEW_LOAD && k < binder->nodes->count; k++) {
        const sinew_node *node = binder->nodes->items[k];
        bool fits = node->kind == SINEW_REDUCE_NODE && node->opcode == opcode && node->count > 0 &&
                    node->count == (term->uniform ? 1 : binder->count) && node->starts[1] > 0 &&
                    node->starts[1] <= SINEW_MOST_ALTERNATIVES;
        for (size_t j = 0; fits && j < node->count; j++)
            fits = node->targets[j] == term->cells[j] && node->starts[j + 1] - node->starts[j] == node->starts[1];
        if (fits) return node;
    }
    return NULL;
}

// What the term is the least or the largest of. Returns how many items there are, or 0.
static size_t items_of(const sinew_binder *binder, const sinew_term *term, sinew_opcode opcode, sinew_term **items) {
    if (term->kind == SINEW_OPERATION && term->opcode == opcode) {
        items[0] = term->operands[0], items[1] = term->operands[1];
        return 2;
    }
    const sinew_node *node = short_reduction(binder, term, opcode);
    if (!node) return 0;
    for (size_t item = 0; item < node->starts[1]; item++) {
        uint32_t *cells = SINEW_NEW(&binder->model->scratch, uint32_t, node->count);
        for (size_t k = 0; k < node->count; k++) cells[k] = node->sources[node->starts[k] + item];
        items[item] = sinew_load_term(binder, cells, term->uniform);
    }
    return node->starts[1];
}

static const sinew_logic *split_inequality(splitting *work, sinew_logic_kind kind, sinew_term *high, sinew_term *low) {
    sinew_term *items[SINEW_MOST_ALTERNATIVES];
    bool opens = work->opens_extremes && work->guards.count <= 16 * SINEW_MOST_ALTERNATIVES;
    size_t highs = opens ? items_of(work->binder, high, SINEW_OP_MAX, items) : 0;
    size_t count = highs == 0 && opens ? items_of(work->binder, low, SINEW_OP_MIN, items) : highs;
    if (count == 0) return add_guard(work, kind, distance(work->binder, high, low));
    const sinew_logic *any = NULL;
    for (size_t k = 0; k < count; k++) {
        const sinew_logic *next = split_inequality(work, kind, highs ? items[k] : high, highs ? low : items[k]);
        any = any ? keep(work, (sinew_logic){.kind = SINEW_EITHER, .sides = {any, next}}) : next;
    }
    return any;
}

static const sinew_logic *split_comparison(splitting *work, const sinew_term *term, bool negated) {
    sinew_opcode opcode = term->opcode;
    sinew_term *const *sides = term->operands;
    if (opcode == SINEW_OP_EQUAL || opcode == SINEW_OP_NOT_EQUAL)
        return add_guard(work, (opcode == SINEW_OP_EQUAL) != negated ? SINEW_ZERO : SINEW_NOT_ZERO,
                         distance(work->binder, sides[0], sides[1]));
    bool first_larger = (opcode == SINEW_OP_GREATER || opcode == SINEW_OP_GREATER_EQUAL) != negated;
    bool strict = (opcode == SINEW_OP_LESS || opcode == SINEW_OP_GREATER) != negated;
    return split_inequality(work, strict ? SINEW_ABOVE : SINEW_NOT_BELOW, sides[!first_larger], sides[first_larger]);
}

static const sinew_logic *split(splitting *work, sinew_term *term, bool negated);

static const sinew_logic *join(splitting *work, bool both, sinew_term *a, bool not_a, sinew_term *b, bool not_b) {
    const sinew_logic *first = split(work, a, not_a), *second = split(work, b, not_b);
    return keep(work, (sinew_logic){.kind = both ? SINEW_BOTH : SINEW_EITHER, .sides = {first, second}});
}

static const sinew_logic *split(splitting *work, sinew_term *term, bool negated) {
    sinew_opcode opcode = term->kind == SINEW_OPERATION ? term->opcode : SINEW_OP_COPY;
    sinew_term *const *sides = term->operands;
    if (sinew_is_comparison(opcode)) return split_comparison(work, term, negated);
    if (opcode == SINEW_OP_NOT) return split(work, sides[0], !negated);
    if (opcode == SINEW_OP_AND || opcode == SINEW_OP_OR)
        return join(work, (opcode == SINEW_OP_AND) != negated, sides[0], negated, sides[1], negated);
    if (opcode != SINEW_OP_IF) return add_guard(work, negated ? SINEW_ZERO : SINEW_NOT_ZERO, term);
    // The choice stays whole, or a chain of them would double at each link.
    sinew_term *choice = sinew_operate(work->binder, SINEW_OP_COPY, sides[0], NULL, NULL);
    const sinew_logic *first = join(work, true, choice, false, sides[1], negated),
                      *second = join(work, true, choice, true, sides[2], negated);
    return keep(work, (sinew_logic){.kind = SINEW_EITHER, .sides = {first, second}});
}

// ---- Alternatives ----

enum { WHOLE = SINEW_MOST_ALTERNATIVES + 1 };

// With every `and` multiplied out; or WHOLE if there are too many.
static uint32_t count_alternatives(const sinew_logic *logic) {
    if (logic->kind < SINEW_BOTH) return 1;
    uint32_t a = count_alternatives(logic->sides[0]), b = count_alternatives(logic->sides[1]);
    uint32_t count = logic->kind == SINEW_BOTH ? a * b : a + b;
    return count < WHOLE ? count : WHOLE;
}

// Copies one alternative, or the WHOLE, and gives its guards to `part` and their kinds to the condition.
static const sinew_logic *pick(const splitting *all, const sinew_logic *logic, uint32_t which, splitting *part,
                               sinew_condition *condition) {
    if (logic->kind < SINEW_BOTH) {
        SINEW_APPEND(&all->binder->model->build, condition->guards, logic->kind);
        return add_guard(part, logic->kind, all->guards.items[logic->guard]);
    }
    uint32_t choices[2] = {WHOLE, WHOLE};
    if (which != WHOLE) {
        uint32_t count = count_alternatives(logic->sides[0]);
        if (logic->kind == SINEW_EITHER)
            return pick(all, logic->sides[which >= count], which >= count ? which - count : which, part, condition);
        choices[0] = which % count, choices[1] = which / count;
    }
    sinew_logic copy = {.kind = logic->kind};
    for (size_t k = 0; k < 2; k++) copy.sides[k] = pick(all, logic->sides[k], choices[k], part, condition);
    return keep(part, copy);
}

static void add_alternative(const splitting *all, const sinew_logic *logic, sinew_term *truth, const sinew_value *value,
                            sinew_condition condition) {
    sinew_binder binder = *all->binder;
    sinew_model *model = binder.model;
    sinew_nodes nodes = {0};
    for (size_t k = 0; k < binder.nodes->count; k++) SINEW_APPEND(&model->build, nodes, binder.nodes->items[k]);
    binder.nodes = &nodes;
    splitting part = {.binder = &binder};
    condition.logic = pick(all, logic, condition.crowded ? WHOLE : condition.alternative, &part, &condition);
    // The comparisons themselves join the model's nodes, so that steps land on those that depend on the time alone.
    if (condition.alternative == 0) SINEW_APPEND(&model->scratch, part.guards, truth);
    condition.formula =
        sinew_add_formula(&binder, (sinew_terms){.at = part.guards.items, .width = (uint32_t)part.guards.count}, value);
    if (binder.count > 0 && nodes.items) SINEW_APPEND(&model->build, model->graph->nodes, nodes.items[nodes.count - 1]);
    condition.first = model->graph->triggers->guard_count;
    model->graph->triggers->guard_count += condition.guards.count * condition.count;
    SINEW_APPEND(&model->build, model->graph->triggers->conditions, condition);
}

void sinew_bind_condition(sinew_binder binder, const sinew_value *value, sinew_condition common) {
    sinew_model *model = binder.model;
    sinew_nodes nodes = {0};
    binder.mode = SINEW_FOR_WIRE;
    binder.nodes = &nodes;
    sinew_terms truth = sinew_bind_value(&binder, value);
    if (truth.width != 1)
        sinew_refuse(&model->fault, &value->place, "'%s' must be one condition; join several with 'and' or 'or'",
                     binder.key);
    splitting work = {.binder = &binder, .opens_extremes = true};
    const sinew_logic *logic = split(&work, truth.at[0], false);
    if (count_alternatives(logic) == WHOLE) {
        work = (splitting){.binder = &binder};
        logic = split(&work, truth.at[0], false);
    }
    for (size_t k = 0; k < nodes.count; k++) SINEW_APPEND(&model->build, model->graph->nodes, nodes.items[k]);
    common.crowded = count_alternatives(logic) == WHOLE;
    common.alternative_count = common.crowded ? 1 : count_alternatives(logic);
    for (; common.alternative < common.alternative_count; common.alternative++) {
        add_alternative(&work, logic, truth.at[0], value, common);
        uint32_t *next = SINEW_NEW(&model->build, uint32_t, common.count);
        for (size_t k = 0; k < common.count; k++)
            next[k] = common.memory[k] + SINEW_MEMORY_SLOTS * common.memory_stride;
        common.memory = next;
    }
}
