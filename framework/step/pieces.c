#include "step/pieces.h"

enum { ALWAYS = SINEW_GRAPH_ONE };

static bool is_stepped(sinew_opcode opcode) {
    return sinew_jump_of(opcode) == SINEW_COMPARISON || sinew_jump_of(opcode) == SINEW_STAIRS;
}

static bool is_logic(sinew_opcode opcode) {
    return opcode >= SINEW_OP_AND && opcode <= SINEW_OP_NOT;
}

bool sinew_may_switch(sinew_opcode opcode) {
    return sinew_operations[opcode].boundary || sinew_operations[opcode].pulse;
}

static uint32_t operate(sinew_graph *graph, sinew_opcode opcode, uint32_t a, uint32_t b) {
    return sinew_graph_operate(graph, opcode, a, b, 0);
}

// ---- Rewriting ----

static uint32_t truth_of(sinew_graph *graph, uint32_t node) {
    const sinew_graph_node *own = &graph->nodes.items[node];
    const bool stepped = own->kind == SINEW_GRAPH_OPERATION && (is_stepped(own->opcode) || is_logic(own->opcode));
    return stepped ? node : operate(graph, SINEW_OP_NOT_EQUAL, node, SINEW_GRAPH_ZERO);
}

static uint32_t rewrite(sinew_rules *rules, sinew_graph *graph, sinew_opcode opcode, uint32_t at[3]) {
    if (is_logic(opcode) || opcode == SINEW_OP_IF) at[0] = truth_of(graph, at[0]);
    if (opcode == SINEW_OP_AND || opcode == SINEW_OP_OR) at[1] = truth_of(graph, at[1]);
    const uint32_t node = sinew_graph_operate(graph, opcode, at[0], at[1], at[2]);
    const bool folded = graph->nodes.items[node].kind == SINEW_GRAPH_NUMBER;
    return sinew_operations[opcode].pieces && !folded ? sinew_pieces_of(rules, graph, node) : node;
}

// Returns the new place of each node.
static uint32_t *rewrite_all(sinew_rules *rules, const sinew_graph *whole, sinew_graph *graph) {
    uint32_t *places = SINEW_NEW(graph->arena, uint32_t, whole->nodes.count);
    for (size_t k = 0; k < whole->nodes.count; k++) {
        const sinew_graph_node *node = &whole->nodes.items[k];
        uint32_t at[3] = {places[node->operands[0]], places[node->operands[1]], places[node->operands[2]]};
        places[k] = node->kind == SINEW_GRAPH_OPERATION ? rewrite(rules, graph, node->opcode, at)
                    : node->kind == SINEW_GRAPH_INPUT   ? sinew_graph_input(graph, node->input)
                                                        : sinew_graph_number(graph, node->number);
    }
    return places;
}

// Whether the node is a magnitude, a square, a root, or a power of those.
static bool is_never_negative(const sinew_graph *graph, uint32_t index) {
    const sinew_graph_node *nodes = graph->nodes.items;
    while (nodes[index].kind == SINEW_GRAPH_OPERATION && nodes[index].opcode == SINEW_OP_POWER)
        index = nodes[index].operands[0];
    if (nodes[index].kind != SINEW_GRAPH_OPERATION) return false;
    const uint32_t *of = nodes[index].operands;
    if (nodes[index].opcode != SINEW_OP_IF)
        return nodes[index].opcode == SINEW_OP_SQRT || (nodes[index].opcode == SINEW_OP_MULTIPLY && of[0] == of[1]);
    const sinew_graph_node *test = &nodes[of[0]], *negated = &nodes[of[1]];
    return test->opcode == SINEW_OP_C_LESS && test->operands[0] == of[2] && test->operands[1] == SINEW_GRAPH_ZERO &&
           negated->opcode == SINEW_OP_NEGATE && negated->operands[0] == of[2];
}

// ---- The branches that each node lies in ----

// The innermost branch that holds both.
static uint32_t enclosing(const sinew_graph *graph, uint32_t a, uint32_t b) {
    while (a && a != b) *(a > b ? &a : &b) = graph->nodes.items[a > b ? a : b].operands[0];
    return b;
}

static uint32_t branch_of(sinew_graph *graph, uint32_t outer, uint32_t condition, int operand) {
    if (operand == 0) return outer;
    return operate(graph, SINEW_OP_AND, outer, operand == 1 ? condition : operate(graph, SINEW_OP_NOT, condition, 0));
}

// `taken` is by node, and stays 0 where no result needs it.
static void pass_branches_back(sinew_graph *graph, uint32_t *taken, size_t count) {
    for (size_t k = count; k-- > 0;) {
        const sinew_graph_node node = graph->nodes.items[k];
        if (node.kind != SINEW_GRAPH_OPERATION || !taken[k]) continue;
        for (int j = 0; j < sinew_operations[node.opcode].arity; j++) {
            const uint32_t branch = branch_of(graph, taken[k], node.operands[0], node.opcode == SINEW_OP_IF ? j : 0);
            taken[node.operands[j]] = enclosing(graph, taken[node.operands[j]], branch);
        }
    }
}

// ---- The switches ----

static uint32_t difference(sinew_graph *graph, uint32_t a, uint32_t b) {
    return b == SINEW_GRAPH_ZERO ? a : operate(graph, SINEW_OP_SUBTRACT, a, b);
}

// Each side rises with its function.
static sinew_graph_switch switch_of_step(sinew_graph *graph, sinew_graph_node node, sinew_graph_switch found) {
    const uint32_t a = node.operands[0], b = node.operands[1];
    found.holdable = true;
    switch (node.opcode) {
    case SINEW_OP_LESS:
    case SINEW_OP_C_LESS: found.side = SINEW_OP_GREATER, found.function = difference(graph, b, a); break;
    case SINEW_OP_LESS_EQUAL:
    case SINEW_OP_C_LESS_EQUAL: found.side = SINEW_OP_GREATER_EQUAL, found.function = difference(graph, b, a); break;
    default: found.side = node.opcode, found.function = difference(graph, a, b);
    }
    found.faint = node.opcode == SINEW_OP_EQUAL || node.opcode == SINEW_OP_NOT_EQUAL || node.opcode == SINEW_OP_C_EQUAL;
    // One that only touches zero would take many panels to tell from a crossing.
    found.faint |= node.opcode == SINEW_OP_C_LESS && b == SINEW_GRAPH_ZERO && is_never_negative(graph, a);
    return found;
}

static sinew_graph_switch switch_of_power(sinew_graph *graph, sinew_graph_node node, sinew_graph_switch found) {
    found.exponent = sinew_exponent_of(graph, found.node);
    found.faint = !sinew_is_high_power(node.opcode, found.exponent);
    found.kind = isinf(found.exponent) ? SINEW_PEAK : SINEW_POWER;
    if (found.kind == SINEW_POWER) return found;
    const uint32_t size =
        operate(graph, sinew_function_named("log"), operate(graph, SINEW_OP_ABS, found.function, 0), 0);
    const uint32_t high =
        operate(graph, SINEW_OP_OR, operate(graph, SINEW_OP_LESS, node.operands[1], SINEW_GRAPH_ZERO),
                operate(graph, SINEW_OP_GREATER_EQUAL, node.operands[1], sinew_graph_number(graph, SINEW_HIGH_POWER)));
    found.function = operate(graph, SINEW_OP_MULTIPLY, node.operands[1], size);
    found.taken_high = operate(graph, SINEW_OP_AND, found.taken, high);
    return found;
}

static void add(sinew_pieces *pieces, sinew_graph_switch found, sinew_switch_kind kind) {
    found.kind = kind;
    SINEW_APPEND(pieces->graph.arena, pieces->switches, found);
}

static void add_switches(sinew_pieces *pieces, uint32_t index, uint32_t taken) {
    sinew_graph *graph = &pieces->graph;
    const sinew_graph_node node = graph->nodes.items[index];
    const sinew_operation *operation = &sinew_operations[node.opcode];
    sinew_graph_switch found = {.side = SINEW_OP_GREATER,
                                .node = index,
                                .function = node.operands[0],
                                .taken = taken,
                                .least = SINEW_NEGLIGIBLE};
    if (is_stepped(node.opcode)) {
        add(pieces, switch_of_step(graph, node, found), node.operands[2] ? SINEW_KINK : SINEW_JUMP);
        pieces->switch_of[index] = (uint32_t)pieces->switches.count;
    } else if (operation->enclosure == SINEW_ENCLOSE_ANGLE) {
        found.faint = true;
        add(pieces, found, SINEW_JUMP);
    } else if (operation->pulse == SINEW_PULSE_OF_POWER) {
        found = switch_of_power(graph, node, found);
        add(pieces, found, found.kind);
    } else if (operation->pulse == SINEW_PULSE_OF_QUOTIENT) {
        found.function = node.operands[1], found.exponent = -1, found.faint = true;
        add(pieces, found, SINEW_POWER);
    } else if (operation->pulse == SINEW_PULSE_OF_WAVE) {
        found.faint = true;
        add(pieces, found, SINEW_WAVE);
    } else if (operation->pulse) {
        if (operation->pulse == SINEW_PULSE_OF_EXPONENTIAL) add(pieces, found, SINEW_PEAK);
        add(pieces, found, SINEW_EDGE);
    }
}

sinew_pieces sinew_cut_into_pieces(sinew_rules *rules, const sinew_graph *whole, const uint32_t *results, size_t count,
                                   sinew_arena *arena) {
    sinew_pieces pieces = {.graph = sinew_make_graph(arena), .results = SINEW_NEW(arena, uint32_t, count)};
    const uint32_t *places = rewrite_all(rules, whole, &pieces.graph);
    const size_t size = pieces.own_nodes = pieces.graph.nodes.count;
    uint32_t *taken = SINEW_NEW(arena, uint32_t, size);
    for (size_t k = 0; k < count; k++) taken[pieces.results[k] = places[results[k]]] = ALWAYS;
    pass_branches_back(&pieces.graph, taken, size);
    pieces.switch_of = SINEW_NEW(arena, uint32_t, size);
    for (uint32_t k = 0; k < size; k++)
        if (taken[k] && pieces.graph.nodes.items[k].kind == SINEW_GRAPH_OPERATION) add_switches(&pieces, k, taken[k]);
    return pieces;
}
