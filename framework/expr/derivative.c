#include "expr/derivative.h"

#include "expr/syntax.h"

#include <stdlib.h>

enum { NEVER = SINEW_GRAPH_ZERO, ALWAYS = SINEW_GRAPH_ONE };
enum { BOUNDARY = 3, PIECES, RULES_IN_ROW }; // these follow the three partials

// ---- The table's expressions ----

sinew_rules sinew_make_rules(sinew_arena *arena) {
    return (sinew_rules){arena, SINEW_NEW(arena, const sinew_syntax *, RULES_IN_ROW *sinew_operation_count)};
}

static uint32_t apply(sinew_graph *graph, const sinew_syntax *rule, uint32_t node) {
    if (rule->kind == SINEW_SYNTAX_NUMBER) return sinew_graph_number(graph, rule->number);
    if (rule->kind == SINEW_SYNTAX_NAME)
        return *rule->name == 'y' ? node : graph->nodes.items[node].operands[*rule->name - 'a'];
    uint32_t at[3] = {0};
    for (size_t k = 0; k < rule->count; k++) at[k] = apply(graph, rule->items[k], node);
    const sinew_opcode opcode = rule->kind == SINEW_SYNTAX_CALL ? sinew_function_named(rule->name) : rule->opcode;
    return sinew_graph_operate(graph, opcode, at[0], at[1], at[2]);
}

static const sinew_syntax *rule_of(sinew_rules *rules, sinew_opcode opcode, int which) {
    const sinew_operation *operation = &sinew_operations[opcode];
    const sinew_syntax **rule = &rules->parsed[RULES_IN_ROW * opcode + which];
    if (*rule) return *rule;
    sinew_value *text = SINEW_NEW(rules->arena, sinew_value, 1);
    text->text = which == BOUNDARY ? operation->boundary
                 : which == PIECES ? operation->pieces
                                   : operation->partials[which];
    return *rule = sinew_parse(rules->arena, text);
}

uint32_t sinew_partial_of(sinew_rules *rules, sinew_graph *graph, uint32_t node, int operand) {
    return apply(graph, rule_of(rules, graph->nodes.items[node].opcode, operand), node);
}

uint32_t sinew_pieces_of(sinew_rules *rules, sinew_graph *graph, uint32_t node) {
    return apply(graph, rule_of(rules, graph->nodes.items[node].opcode, PIECES), node);
}

// ---- Conditions ----

static uint32_t operate(sinew_graph *graph, sinew_opcode opcode, uint32_t a, uint32_t b) {
    return sinew_graph_operate(graph, opcode, a, b, 0);
}

static uint32_t both(sinew_graph *graph, uint32_t a, uint32_t b) {
    if (a == NEVER || b == NEVER) return NEVER;
    return a == ALWAYS || a == b ? b : b == ALWAYS ? a : operate(graph, SINEW_OP_AND, a, b);
}

static uint32_t either(sinew_graph *graph, uint32_t a, uint32_t b) {
    if (a == ALWAYS || b == ALWAYS) return ALWAYS;
    return a == NEVER || a == b ? b : b == NEVER ? a : operate(graph, SINEW_OP_OR, a, b);
}

// A partial that is a comparison, as those of `if` and `max` are, picks an operand and is no factor.
static bool picks(sinew_rules *rules, const sinew_graph *graph, uint32_t node, int operand) {
    const sinew_syntax *rule = rule_of(rules, graph->nodes.items[node].opcode, operand);
    return rule->kind == SINEW_SYNTAX_OPERATION && sinew_is_comparison(rule->opcode);
}

static uint32_t passes(sinew_rules *rules, sinew_graph *graph, uint32_t node, int operand) {
    const sinew_syntax *rule = rule_of(rules, graph->nodes.items[node].opcode, operand);
    if (rule->kind == SINEW_SYNTAX_NUMBER && rule->number == 0) return NEVER;
    return picks(rules, graph, node, operand) ? apply(graph, rule, node) : ALWAYS;
}

// By node: the condition under which it moves with the inputs.
static uint32_t *find_motion(sinew_rules *rules, sinew_graph *graph, size_t count, const bool *move) {
    uint32_t *moves = SINEW_NEW(graph->arena, uint32_t, count);
    for (uint32_t k = 0; k < count; k++) {
        const sinew_graph_node node = graph->nodes.items[k];
        if (node.kind == SINEW_GRAPH_INPUT && move[node.input]) moves[k] = ALWAYS;
        for (int j = 0; j < 3 && moves[k] != ALWAYS; j++)
            if (moves[node.operands[j]] != NEVER)
                moves[k] = either(graph, moves[k], both(graph, passes(rules, graph, k, j), moves[node.operands[j]]));
    }
    return moves;
}

uint32_t sinew_on_boundary(sinew_rules *rules, sinew_graph *graph, size_t count, const bool *move) {
    const uint32_t *moves = find_motion(rules, graph, count, move);
    const sinew_opcode hypotenuse = sinew_function_named("hypot");
    uint32_t any = NEVER;
    for (uint32_t k = 0; k < count; k++) {
        const sinew_graph_node node = graph->nodes.items[k];
        const uint32_t *of = node.operands;
        if (node.kind != SINEW_GRAPH_OPERATION) continue;
        const bool is_norm = node.opcode == SINEW_OP_SQRT || node.opcode == hypotenuse; // with a corner at zero
        if (!is_norm && !sinew_operations[node.opcode].boundary) continue;
        const uint32_t others = node.opcode == SINEW_OP_IF ? NEVER : either(graph, moves[of[1]], moves[of[2]]);
        const uint32_t moving = either(graph, moves[of[0]], others);
        if (moving == NEVER) continue;
        const uint32_t gap = is_norm ? k : apply(graph, rule_of(rules, node.opcode, BOUNDARY), k);
        any = either(graph, any, both(graph, operate(graph, SINEW_OP_C_EQUAL, gap, SINEW_GRAPH_ZERO), moving));
    }
    return any;
}

// ---- Reverse accumulation ----

// The partial of a result by a node. It counts only under its condition, so that zero never has to cancel a NaN.
typedef struct adjoint {
    uint32_t condition, value;
} adjoint;

typedef struct sweep {
    sinew_rules *rules;
    sinew_graph *graph;
    const bool *moves;
    adjoint *adjoints;
    uint32_t *reached; // by the present result
    bool *is_reached;
} sweep;

static uint32_t value_of(sinew_graph *graph, adjoint part) {
    return sinew_graph_operate(graph, SINEW_OP_IF, part.condition, part.value, SINEW_GRAPH_ZERO);
}

static adjoint sum_of(sinew_graph *graph, adjoint a, adjoint b) {
    if (a.condition == NEVER || b.condition == NEVER) return a.condition == NEVER ? b : a;
    if (a.condition == b.condition) return (adjoint){a.condition, operate(graph, SINEW_OP_ADD, a.value, b.value)};
    const uint32_t first = value_of(graph, a), second = value_of(graph, b);
    return (adjoint){either(graph, a.condition, b.condition), operate(graph, SINEW_OP_ADD, first, second)};
}

static uint32_t product_of(sinew_graph *graph, uint32_t a, uint32_t b) {
    return a == SINEW_GRAPH_ONE ? b : b == SINEW_GRAPH_ONE ? a : operate(graph, SINEW_OP_MULTIPLY, a, b);
}

static void pass_back(const sweep *work, uint32_t node, int operand) {
    sinew_graph *graph = work->graph;
    const uint32_t source = graph->nodes.items[node].operands[operand];
    if (!work->moves[source]) return;
    adjoint part = work->adjoints[node];
    part.condition = both(graph, part.condition, passes(work->rules, graph, node, operand));
    if (part.condition != NEVER && !picks(work->rules, graph, node, operand))
        part.value = product_of(graph, part.value, sinew_partial_of(work->rules, graph, node, operand));
    work->adjoints[source] = sum_of(graph, work->adjoints[source], part);
}

static int descending(const void *a, const void *b) {
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first < second) - (first > second);
}

// Lists the moving nodes that the result needs, readers first. A wire of many results visits only these for each.
static size_t reach(const sweep *work, uint32_t result) {
    size_t count = 0;
    work->reached[count++] = result;
    for (size_t k = 0; k < count; k++)
        for (size_t j = 0; j < 3; j++) {
            const uint32_t source = work->graph->nodes.items[work->reached[k]].operands[j];
            if (!work->moves[source] || work->is_reached[source]) continue;
            work->is_reached[source] = true;
            work->reached[count++] = source;
        }
    qsort(work->reached, count, sizeof *work->reached, descending);
    return count;
}

sinew_partials sinew_differentiate(sinew_rules *rules, sinew_graph *graph, const uint32_t *results, size_t count,
                                   const bool *move) {
    size_t size = 0;
    for (size_t k = 0; k < count; k++) size = results[k] < size ? size : results[k] + 1;
    const sweep work = {.rules = rules,
                        .graph = graph,
                        .moves = sinew_find_readers(graph, size, move, true, graph->arena),
                        .adjoints = SINEW_NEW(graph->arena, adjoint, size),
                        .reached = SINEW_NEW(graph->arena, uint32_t, size),
                        .is_reached = SINEW_NEW(graph->arena, bool, size)};
    sinew_partials partials = {0};
    for (uint32_t result = 0; result < count; result++) {
        if (!work.moves[results[result]]) continue;
        work.adjoints[results[result]] = (adjoint){ALWAYS, SINEW_GRAPH_ONE};
        for (size_t k = 0, reached = reach(&work, results[result]); k < reached; k++) {
            const uint32_t node = work.reached[k];
            const sinew_graph_node own = graph->nodes.items[node];
            if (own.kind == SINEW_GRAPH_INPUT) {
                const adjoint total = work.adjoints[node];
                const sinew_partial found = {result, (uint32_t)own.input, value_of(graph, total), total.condition};
                SINEW_APPEND(graph->arena, partials, found);
            }
            for (int operand = 0; operand < 3; operand++) pass_back(&work, node, operand);
            work.adjoints[node] = (adjoint){NEVER, SINEW_GRAPH_ZERO};
            work.is_reached[node] = false;
        }
    }
    return partials;
}
