#include "step/sliding.h"

typedef struct place {
    sinew_kept_source *kept;
    size_t element;
} place;

static place place_of(const sinew_holds *holds, size_t index) {
    const sinew_switch_column *column = sinew_column_of(holds->functions, index);
    return (place){column->kept, index - column->first};
}

// ---- One element ----

// A piece may have no value beyond its switch, as in if(x > 0, sqrt(x), 0). It then keeps the one at its edge.
static double operate(const sinew_operation *operation, double a, double b, double c, bool held) {
    const double value = operation->scalar(a, b, c);
    if (!held || !isnan(value) || isnan(a)) return value;
    if (operation->enclosure == SINEW_ENCLOSE_MONOTONE)
        return operation->scalar(fmin(fmax(a, operation->domain.low), operation->domain.high), b, c);
    return operation->enclosure == SINEW_ENCLOSE_POWER ? operation->scalar(0, b, c) : value;
}

const uint32_t *sinew_find_equal_nodes(const sinew_holds *holds, size_t index) {
    const place at = place_of(holds, index);
    const sinew_graph *graph = &at.kept->source.pieces.graph;
    uint32_t *equals = NULL;
    for (size_t k = 0; k < at.kept->column_count && holds->surface_count > 0; k++) {
        const sinew_switch_column *column = &holds->functions->columns.items[at.kept->first_column + k];
        const sinew_hold *hold = sinew_hold_of(holds, column->first + at.element);
        if (!hold || hold->lapsed || !hold->surface || column->stairs) continue;
        if (holds->surfaces.items[hold->surface - 1].order < 2) continue;
        if (!equals) equals = SINEW_NEW(&holds->functions->plan->model->scratch, uint32_t, graph->nodes.count);
        const uint32_t *of = graph->nodes.items[column->own.node].operands;
        const int later = of[1] > of[0], moved = later ^ (graph->nodes.items[of[later]].kind == SINEW_GRAPH_NUMBER);
        equals[of[moved]] = of[!moved] + 1;
    }
    return equals;
}

// There the plan may round otherwise than the pieces do. The function of stairs is their `operand`.
static bool is_on_level(const sinew_switch_column *column, const sinew_hold *hold, double operand) {
    return hold->surface || hold->offset != 0 ||
           (column->stairs && fabs(operand - sinew_level_near(column, operand)) <= SINEW_SUM_NOISE * fabs(operand));
}

// With `turning`, the surfaces that are turned are on their upper sides. Returns whether any switch is off its own
// side.
static bool evaluate(const sinew_holds *holds, size_t index, bool held, bool turning, bool as_before) {
    sinew_model *model = holds->functions->plan->model;
    const sinew_arena mark = model->scratch;
    const place at = place_of(holds, index);
    const uint32_t *equals = held ? sinew_find_equal_nodes(holds, index) : NULL;
    const sinew_pieces *pieces = &at.kept->source.pieces;
    const sinew_switch_column *column = &holds->functions->columns.items[at.kept->first_column],
                              *end = column + at.kept->column_count;
    double *values = at.kept->values;
    bool differs = false;
    for (size_t k = 0; k < (held ? pieces->own_nodes : pieces->graph.nodes.count); k++) {
        const sinew_graph_node *node = &pieces->graph.nodes.items[k];
        const uint32_t *of = node->operands;
        if (equals && equals[k]) {
            const sinew_graph_node *other = &pieces->graph.nodes.items[equals[k] - 1];
            values[k] = other->kind == SINEW_GRAPH_NUMBER ? other->number : values[equals[k] - 1];
        } else if (node->kind == SINEW_GRAPH_INPUT) {
            const double *address = sinew_kept_input(at.kept, node->input, at.element);
            values[k] = as_before && sinew_is_cell(model, address)
                            ? sinew_value_before(holds->propagation, (uint32_t)(address - model->state.cells))
                            : *address;
        } else {
            values[k] = node->kind == SINEW_GRAPH_NUMBER ? node->number
                                                         : operate(&sinew_operations[node->opcode], values[of[0]],
                                                                   values[of[1]], values[of[2]], held);
        }
        for (; held && column < end && column->own.node == k; column++) {
            const sinew_hold *hold = sinew_hold_of(holds, column->first + at.element);
            if (!hold || hold->lapsed || (hold->surface && column->own.kind == SINEW_KINK)) continue;
            const double side =
                hold->sides[turning && hold->surface && holds->surfaces.items[hold->surface - 1].turned];
            differs |= side != values[k] || is_on_level(column, hold, values[of[0]]);
            values[k] = side;
        }
    }
    sinew_rewind(&model->scratch, mark);
    return differs || equals;
}

void sinew_evaluate_around(const sinew_holds *holds, size_t index) {
    evaluate(holds, index, false, false, false);
}

// Where either the held piece or the true one is not finite, the true one stands.
static void amend_element(void *context, int64_t index, bool as_before, double *results) {
    const sinew_holds *holds = context;
    const place at = place_of(holds, (size_t)index);
    if (as_before && !holds->turning) return;
    if (!evaluate(holds, (size_t)index, true, !as_before && holds->turning, as_before)) return;
    const sinew_switched *source = &at.kept->source;
    for (size_t k = 0; k < source->result_count; k++)
        if (isfinite(at.kept->values[source->pieces.results[k]]) != isfinite(results[k])) return;
    for (size_t k = 0; k < source->result_count; k++) results[k] = at.kept->values[source->pieces.results[k]];
}

sinew_propagation *sinew_propagation_of(sinew_holds *holds) {
    if (holds->propagation) return holds->propagation;
    holds->propagation = sinew_make_propagation(holds->functions->plan, &holds->functions->plan->model->build);
    holds->propagation->amend = amend_element, holds->propagation->context = holds;
    return holds->propagation;
}

static void recompute(sinew_holds *holds, uint32_t index) {
    const place at = place_of(holds, index);
    sinew_recompute(holds->propagation, at.kept->source.node, (uint32_t)at.element);
}

// ---- The whole model ----

static bool has_jumped(const sinew_holds *holds, const sinew_hold *hold) {
    const sinew_switch_column *column = sinew_column_of(holds->functions, hold->index);
    sinew_evaluate_around(holds, hold->index);
    return !(fabs(column->kept->values[column->own.function] - hold->value) <= hold->band);
}

static void amend(sinew_amendment *amendment) {
    sinew_holds *holds = (sinew_holds *)amendment;
    for (sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++) {
        if (!holds->stepping) hold->lapsed = has_jumped(holds, hold);
        if (!hold->lapsed && evaluate(holds, hold->index, true, false, false)) recompute(holds, hold->index);
    }
    sinew_propagate(holds->propagation);
    sinew_end_propagation(holds->propagation);
    if (holds->surface_count > 0) sinew_mix_sides(holds->sliding);
}

sinew_propagation *sinew_turn_surfaces(sinew_holds *holds, const uint32_t *surfaces, size_t count) {
    for (size_t k = 0; k < count; k++) {
        sinew_surface *own = &holds->surfaces.items[surfaces[k]];
        own->turned = !sinew_hold_of(holds, own->leader)->lapsed;
        for (size_t member = own->first_member; own->turned && member < own[1].first_member; member++)
            recompute(holds, holds->list.items[holds->members.items[member]].index);
    }
    holds->turning = true;
    sinew_propagate(holds->propagation);
    holds->turning = false;
    for (size_t k = 0; k < count; k++) holds->surfaces.items[surfaces[k]].turned = false;
    return holds->propagation;
}

// ---- The list ----

sinew_holds sinew_make_holds(sinew_functions *functions) {
    return (sinew_holds){.amendment = {amend, false},
                         .functions = functions,
                         .hold_of = SINEW_NEW(&functions->plan->model->build, uint32_t, functions->count)};
}

sinew_hold *sinew_hold_switch(sinew_holds *holds, size_t index, double value) {
    if (!holds->hold_of[index]) {
        SINEW_APPEND(&holds->functions->plan->model->build, holds->list, (sinew_hold){0});
        holds->hold_of[index] = (uint32_t)holds->list.count;
    }
    const double side = sinew_side_of_value(sinew_column_of(holds->functions, index), value);
    sinew_hold *hold = sinew_hold_of(holds, index);
    *hold = (sinew_hold){.index = (uint32_t)index, .sides = {side, side}, .value = value};
    return hold;
}

static void mark_element(sinew_holds *holds, uint32_t index, int64_t mark) {
    const place at = place_of(holds, index);
    sinew_mark_element(sinew_propagation_of(holds), at.kept->source.node, (uint32_t)at.element, mark);
}

// Each surface's members, by counting.
static void list_members(sinew_holds *holds) {
    sinew_surface *surfaces = holds->surfaces.items;
    holds->members.count = 0;
    for (size_t k = 0; k <= holds->surface_count; k++) surfaces[k].first_member = 0;
    for (const sinew_hold *hold = holds->list.items; hold < holds->list.items + holds->list.count; hold++) {
        if (!hold->surface) continue;
        surfaces[hold->surface - 1].first_member++;
        SINEW_APPEND(&holds->functions->plan->model->build, holds->members, 0);
    }
    for (size_t k = 0; k < holds->surface_count; k++) surfaces[k + 1].first_member += surfaces[k].first_member;
    for (uint32_t k = 0; k < holds->list.count; k++)
        if (holds->list.items[k].surface)
            holds->members.items[--surfaces[holds->list.items[k].surface - 1].first_member] = k;
}

void sinew_renew_holds(sinew_holds *holds) {
    sinew_plan *plan = holds->functions->plan;
    size_t kept = 0;
    for (size_t k = 0; k < holds->list.count; k++) {
        const sinew_hold hold = holds->list.items[k];
        mark_element(holds, hold.index, SINEW_UNMARKED);
        if (!hold.lapsed) holds->list.items[kept++] = hold;
        holds->hold_of[hold.index] = hold.lapsed ? 0 : (uint32_t)kept;
    }
    holds->list.count = kept;
    for (size_t k = 0; k < kept; k++) mark_element(holds, holds->list.items[k].index, holds->list.items[k].index);
    if (holds->surface_count > 0) list_members(holds);
    holds->amendment.slides = holds->surface_count > 0;
    plan->amendment = kept > 0 ? &holds->amendment : NULL;
    plan->evaluated = false;
}
