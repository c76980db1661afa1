#include "unknowns/variant.h"

enum { ZERO = SINEW_GRAPH_ZERO, ONE = SINEW_GRAPH_ONE };

// ---- Arithmetic that leaves out zeros and ones ----

static uint32_t multiply(sinew_graph *graph, uint32_t a, uint32_t b) {
    const uint32_t low = a < b ? a : b, high = a < b ? b : a;
    if (sinew_graph_holds_number(graph, a, 0) || sinew_graph_holds_number(graph, b, 0)) return ZERO;
    return low == ONE ? high : sinew_graph_operate(graph, SINEW_OP_MULTIPLY, low, high, 0);
}

static uint32_t operate(sinew_graph *graph, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
    const bool no_a = sinew_graph_holds_number(graph, a, 0), no_b = sinew_graph_holds_number(graph, b, 0);
    if (opcode == SINEW_OP_MULTIPLY) return multiply(graph, a, b);
    if ((opcode == SINEW_OP_ADD || opcode == SINEW_OP_SUBTRACT) && no_b) return a;
    if (opcode == SINEW_OP_ADD && no_a) return b;
    if (opcode == SINEW_OP_SUBTRACT && a == b) return ZERO;
    if ((opcode == SINEW_OP_DIVIDE || opcode == SINEW_OP_NEGATE) && no_a) return ZERO;
    if (opcode == SINEW_OP_IF && b == c) return b;
    if (opcode == SINEW_OP_COPY || (opcode == SINEW_OP_DIVIDE && b == ONE)) return a;
    return sinew_graph_operate(graph, opcode, a, b, c);
}

// ---- Choices that constants settle ----

typedef struct settling {
    sinew_graph graph;
    uint32_t *places; // by node of the law, as are the rest
    double *values;
    bool *known, *decided;
} settling;

static bool is_known_as(const settling *work, uint32_t node, double number) {
    return work->known[node] && work->values[node] == number;
}

// Where an infinite limit leaves no choice: the node that it comes to, or else UINT32_MAX.
static uint32_t settle_by_limit(const settling *work, const sinew_graph_node *node) {
    const uint32_t a = node->operands[0], b = node->operands[1];
    const bool a_most = is_known_as(work, a, INFINITY) || is_known_as(work, b, -INFINITY),
               b_most = is_known_as(work, b, INFINITY) || is_known_as(work, a, -INFINITY);
    if (a_most == b_most) return UINT32_MAX;
    switch (node->opcode) {
    case SINEW_OP_LESS:
    case SINEW_OP_LESS_EQUAL:
    case SINEW_OP_C_LESS:
    case SINEW_OP_C_LESS_EQUAL: return b_most ? ONE : ZERO;
    case SINEW_OP_GREATER:
    case SINEW_OP_GREATER_EQUAL: return a_most ? ONE : ZERO;
    case SINEW_OP_MIN:
    case SINEW_OP_SMALLER: return work->places[a_most ? b : a];
    case SINEW_OP_MAX:
    case SINEW_OP_LARGER: return work->places[a_most ? a : b];
    default: return UINT32_MAX;
    }
}

// Constants keep their places in sums and products, so that there are still derivatives by them.
static uint32_t settle_operation(settling *work, const sinew_graph_node *node, size_t index) {
    const uint32_t *of = node->operands, limited = settle_by_limit(work, node);
    work->known[index] = work->known[of[0]] && work->known[of[1]] && work->known[of[2]];
    if (work->known[index])
        work->values[index] =
            sinew_operations[node->opcode].scalar(work->values[of[0]], work->values[of[1]], work->values[of[2]]);
    const bool jumps = work->known[index] && sinew_jump_of(node->opcode) && node->opcode != SINEW_OP_IF;
    work->decided[index] = jumps || limited != UINT32_MAX;
    if (jumps) return sinew_graph_number(&work->graph, work->values[index] + 0.0);
    if (limited != UINT32_MAX) return limited;
    return operate(&work->graph, node->opcode, work->places[of[0]], work->places[of[1]], work->places[of[2]]);
}

static void settle_node(settling *work, const sinew_graph_node *node, size_t index, const uint8_t *traits) {
    if (node->kind == SINEW_GRAPH_OPERATION) {
        work->places[index] = settle_operation(work, node, index);
    } else if (node->kind == SINEW_GRAPH_NUMBER) {
        work->places[index] = sinew_graph_number(&work->graph, node->number);
    } else if (traits[node->input] != SINEW_IGNORED) {
        const uint8_t trait = traits[node->input];
        work->places[index] = sinew_graph_input(&work->graph, node->input);
        work->known[index] = trait >= SINEW_IS_ZERO;
        work->values[index] = trait == SINEW_IS_ZERO ? 0 : trait == SINEW_IS_INFINITE ? INFINITY : -INFINITY;
    }
    const sinew_graph_node *made = &work->graph.nodes.items[work->places[index]];
    if (made->kind == SINEW_GRAPH_NUMBER) work->known[index] = true, work->values[index] = made->number;
}

static sinew_variant begin_variant(sinew_rules *rules, const uint8_t *traits, uint32_t slot_count) {
    return (sinew_variant){.rules = rules,
                           .slot_count = slot_count,
                           .traits = sinew_duplicate(rules->arena, traits, slot_count, sizeof *traits),
                           .results = SINEW_NEW(rules->arena, sinew_result *, (size_t)SINEW_FORMS * slot_count)};
}

sinew_variant sinew_make_variant(sinew_rules *rules, const sinew_graph *graph, const uint32_t *nodes,
                                 const uint8_t *traits, uint32_t slot_count, bool *decisive) {
    sinew_arena *arena = rules->arena;
    const size_t count = graph->nodes.count;
    settling work = {sinew_make_graph(arena), SINEW_NEW(arena, uint32_t, count), SINEW_NEW(arena, double, count),
                     SINEW_NEW(arena, bool, count), SINEW_NEW(arena, bool, count)};
    for (size_t k = 0; k < count; k++) settle_node(&work, &graph->nodes.items[k], k, traits);
    sinew_mark_operands(graph, work.decided);
    for (size_t k = 0; decisive && k < count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        if (node->kind == SINEW_GRAPH_INPUT && work.decided[k])
            decisive[node->input] = traits[node->input] >= SINEW_IS_ZERO;
    }
    uint32_t *own = SINEW_NEW(arena, uint32_t, slot_count);
    for (size_t slot = 0; slot < slot_count; slot++) own[slot] = work.places[nodes[slot]];
    sinew_variant variant = begin_variant(rules, traits, slot_count);
    variant.graph = sinew_extract_graph(&work.graph, own, slot_count, arena);
    variant.nodes = own;
    return variant;
}

sinew_variant sinew_make_opaque_variant(sinew_rules *rules, const sinew_law *law, const uint8_t *traits) {
    sinew_variant variant = begin_variant(rules, traits, law->type->slot_count);
    variant.opaque = law;
    return variant;
}

// ---- Derivatives in time, and sizes ----

static uint32_t find_rate(sinew_variant *variant, uint32_t index) {
    sinew_graph *graph = &variant->graph;
    const sinew_graph_node node = graph->nodes.items[index];
    const uint32_t *rates = variant->rates.items, *of = node.operands;
    if (node.kind == SINEW_GRAPH_INPUT && variant->traits[node.input % variant->slot_count] == SINEW_MOVES)
        return sinew_graph_input(graph, node.input + variant->slot_count);
    if (node.kind != SINEW_GRAPH_OPERATION) return ZERO;
    if (node.opcode == SINEW_OP_IF) return operate(graph, SINEW_OP_IF, of[0], rates[of[1]] - 1, rates[of[2]] - 1);
    uint32_t sum = ZERO;
    for (int k = 0; k < 3; k++)
        if (rates[of[k]] - 1 != ZERO)
            sum = operate(graph, SINEW_OP_ADD, sum,
                          multiply(graph, sinew_partial_of(variant->rules, graph, index, k), rates[of[k]] - 1), 0);
    return sum;
}

// By node, up to this one: 0 for a constant leaf, and else one more than the highest derivative that it reads.
static const uint8_t *find_orders(const sinew_variant *variant, uint32_t last) {
    uint8_t *orders = SINEW_NEW(variant->graph.arena, uint8_t, last + 1);
    for (uint32_t k = 0; k <= last; k++) {
        const sinew_graph_node *node = &variant->graph.nodes.items[k];
        if (node->kind == SINEW_GRAPH_INPUT && variant->traits[node->input % variant->slot_count] == SINEW_MOVES)
            orders[k] = (uint8_t)(1 + node->input / variant->slot_count);
        if (node->kind != SINEW_GRAPH_OPERATION) continue;
        orders[k] = 1;
        for (size_t j = 0; j < 3; j++)
            if (orders[node->operands[j]] > orders[k]) orders[k] = orders[node->operands[j]];
    }
    return orders;
}

// A product has the size of one factor times the other. That is the factor with the higher derivative, whose terms
// cancel where an invariant holds; or else the one that came later, such as a difference.
static uint32_t find_size(sinew_variant *variant, uint32_t index, const uint8_t *orders) {
    sinew_graph *graph = &variant->graph;
    const sinew_graph_node node = graph->nodes.items[index];
    const uint32_t *sizes = variant->sizes.items, *of = node.operands,
                   later = orders[of[1]] > 0 && orders[of[1]] >= orders[of[0]];
    uint32_t signed_size = index;
    if (node.kind == SINEW_GRAPH_INPUT)
        signed_size = sinew_graph_input(graph, node.input + (size_t)SINEW_ORDERS * variant->slot_count);
    else if (node.opcode == SINEW_OP_ADD || node.opcode == SINEW_OP_SUBTRACT || node.opcode == SINEW_OP_NEGATE)
        return operate(graph, SINEW_OP_ADD, sizes[of[0]] - 1, sizes[of[1]] - 1, 0);
    else if (node.opcode == SINEW_OP_IF)
        return operate(graph, SINEW_OP_IF, of[0], sizes[of[1]] - 1, sizes[of[2]] - 1);
    else if (node.opcode == SINEW_OP_MULTIPLY)
        signed_size = multiply(graph, sizes[of[later]] - 1, of[!later]);
    else if (node.opcode == SINEW_OP_DIVIDE)
        signed_size = operate(graph, SINEW_OP_DIVIDE, sizes[of[0]] - 1, of[1], 0);
    return sinew_graph_operate(graph, SINEW_OP_ABS, signed_size, 0, 0);
}

static bool *needs_of(const sinew_variant *variant, uint32_t node) {
    sinew_graph part = variant->graph;
    part.nodes.count = node + 1;
    bool *needed = SINEW_NEW(part.arena, bool, part.nodes.count);
    needed[node] = needed[ZERO] = true;
    sinew_mark_operands(&part, needed);
    return needed;
}

static uint32_t derive(sinew_variant *variant, uint32_t node, bool size) {
    const bool *needed = needs_of(variant, node);
    const uint8_t *orders = size ? find_orders(variant, node) : NULL;
    sinew_indices *found = size ? &variant->sizes : &variant->rates;
    while (found->count <= node) SINEW_APPEND(variant->graph.arena, *found, 0);
    for (uint32_t k = 0; k <= node; k++)
        if (needed[k] && !found->items[k])
            found->items[k] = 1 + (size ? find_size(variant, k, orders) : find_rate(variant, k));
    return found->items[node] - 1;
}

// ---- Results ----

static void list_opaque_inputs(const sinew_variant *variant, uint32_t order, sinew_indices *inputs) {
    for (uint32_t index = 0; index < (order + 1) * variant->slot_count; index++) {
        const uint8_t trait = variant->traits[index % variant->slot_count];
        if (index < variant->slot_count ? trait != SINEW_IGNORED : trait == SINEW_MOVES)
            SINEW_APPEND(variant->rules->arena, *inputs, index);
    }
}

sinew_result *sinew_result_of(sinew_variant *variant, uint32_t index) {
    if (variant->results[index]) return variant->results[index];
    sinew_arena *arena = variant->rules->arena;
    const uint32_t slots = variant->slot_count, form = index / slots;
    sinew_indices inputs = {0};
    uint32_t node = index;
    if (variant->opaque) {
        list_opaque_inputs(variant, form % SINEW_ORDERS, &inputs);
    } else {
        const bool size = form >= SINEW_ORDERS;
        node = form == 0
                   ? variant->nodes[index]
                   : derive(variant, sinew_result_of(variant, index - (size ? SINEW_ORDERS : 1) * slots)->node, size);
        const bool *needed = needs_of(variant, node);
        for (uint32_t k = 0; k <= node; k++)
            if (needed[k] && variant->graph.nodes.items[k].kind == SINEW_GRAPH_INPUT)
                SINEW_APPEND(arena, inputs, (uint32_t)variant->graph.nodes.items[k].input);
    }
    sinew_result *result = variant->results[index] = SINEW_NEW(arena, sinew_result, 1);
    *result =
        (sinew_result){node, (uint32_t)inputs.count, inputs.items, SINEW_NEW(arena, uint32_t, inputs.count), NULL};
    memset(result->partials, 0xFF, inputs.count * sizeof *result->partials);
    return result;
}

static bool *marks_by_index(const sinew_variant *variant, const sinew_result *result, const bool *marks) {
    bool *by_index = SINEW_NEW(variant->graph.arena, bool, (size_t)SINEW_FORMS * variant->slot_count);
    for (uint32_t k = 0; k < result->count; k++) by_index[result->inputs[k]] = marks[k];
    return by_index;
}

void sinew_find_partials(sinew_variant *variant, sinew_result *result, const bool *wanted) {
    bool missing = false;
    for (uint32_t k = 0; k < result->count; k++) missing |= wanted[k] && result->partials[k] == UINT32_MAX;
    if (!missing || variant->opaque) return;
    const sinew_partials found =
        sinew_differentiate(variant->rules, &variant->graph, &result->node, 1, marks_by_index(variant, result, wanted));
    uint32_t *nodes = SINEW_NEW(variant->graph.arena, uint32_t, (size_t)SINEW_FORMS * variant->slot_count);
    for (size_t k = 0; k < found.count; k++) nodes[found.items[k].input] = found.items[k].node;
    for (uint32_t k = 0; k < result->count; k++)
        if (wanted[k] && result->partials[k] == UINT32_MAX) result->partials[k] = nodes[result->inputs[k]];
}

// 0, 1, or 2 for anything that is not linear.
static int degree_of(sinew_opcode opcode, int a, int b, int c) {
    const int most = b > c ? b : c;
    if (opcode == SINEW_OP_MULTIPLY) return a && b ? 2 : a + b;
    if (opcode == SINEW_OP_DIVIDE) return b ? 2 : a;
    if (opcode == SINEW_OP_IF) return a ? 2 : most;
    return opcode <= SINEW_OP_SUBTRACT ? (a > b ? a : b) : a || most ? 2 : 0;
}

typedef struct verdict {
    sinew_name entry;
    bool known, linear;
} verdict;

bool sinew_is_linear(const sinew_variant *variant, sinew_result *result, const bool *unknown) {
    if (variant->opaque) return false;
    sinew_arena *arena = variant->graph.arena;
    verdict *found = sinew_names_make_bytes(arena, &result->verdicts, unknown, result->count, sizeof *found);
    if (found->known) return found->linear;
    const bool *marks = marks_by_index(variant, result, unknown);
    uint8_t *degrees = SINEW_NEW(arena, uint8_t, result->node + 1);
    for (uint32_t k = 0; k <= result->node; k++) {
        const sinew_graph_node *node = &variant->graph.nodes.items[k];
        const uint32_t *of = node->operands;
        if (node->kind == SINEW_GRAPH_OPERATION)
            degrees[k] = (uint8_t)degree_of(node->opcode, degrees[of[0]], degrees[of[1]], degrees[of[2]]);
        else
            degrees[k] = node->kind == SINEW_GRAPH_INPUT && marks[node->input];
    }
    found->known = true;
    return found->linear = degrees[result->node] < 2;
}
