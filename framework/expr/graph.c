#include "expr/graph.h"

#include <string.h>

// ---- Building ----

static bool are_equal(const sinew_graph_node *a, const sinew_graph_node *b) {
    return a->kind == b->kind && a->opcode == b->opcode && a->input == b->input &&
           memcmp(a->operands, b->operands, sizeof a->operands) == 0;
}

static uint32_t *place_in_lookup(const sinew_graph *graph, const sinew_graph_node *node) {
    uint64_t hash = node->input ^ node->opcode;
    for (size_t k = 0; k < 3; k++) hash = ((hash ^ (hash >> 32)) + node->operands[k]) * 0x9E3779B97F4A7C15U;
    for (size_t k = hash >> 32;; k++) {
        uint32_t *place = &graph->lookup[k & (graph->lookup_size - 1)];
        if (*place == 0 || are_equal(&graph->nodes.items[*place - 1], node)) return place;
    }
}

static uint32_t intern(sinew_graph *graph, sinew_graph_node node) {
    if (2 * graph->nodes.count >= graph->lookup_size) {
        graph->lookup_size = graph->lookup_size ? 4 * graph->lookup_size : 64;
        graph->lookup = SINEW_NEW(graph->arena, uint32_t, graph->lookup_size);
        for (uint32_t k = 0; k < graph->nodes.count; k++) *place_in_lookup(graph, &graph->nodes.items[k]) = k + 1;
    }
    uint32_t *place = place_in_lookup(graph, &node);
    if (*place == 0) {
        SINEW_APPEND(graph->arena, graph->nodes, node);
        *place = (uint32_t)graph->nodes.count;
    }
    return *place - 1;
}

sinew_graph sinew_make_graph(sinew_arena *arena) {
    sinew_graph graph = {.arena = arena};
    sinew_graph_number(&graph, 0);
    sinew_graph_number(&graph, 1);
    return graph;
}

uint32_t sinew_graph_number(sinew_graph *graph, double number) {
    return intern(graph, (sinew_graph_node){.kind = SINEW_GRAPH_NUMBER, .number = number});
}

uint32_t sinew_graph_input(sinew_graph *graph, size_t input) {
    return intern(graph, (sinew_graph_node){.kind = SINEW_GRAPH_INPUT, .input = input});
}

uint32_t sinew_graph_operate(sinew_graph *graph, sinew_opcode opcode, uint32_t a, uint32_t b, uint32_t c) {
    const sinew_graph_node *x = &graph->nodes.items[a], *y = &graph->nodes.items[b], *z = &graph->nodes.items[c];
    if (x->kind == SINEW_GRAPH_NUMBER && y->kind == SINEW_GRAPH_NUMBER && z->kind == SINEW_GRAPH_NUMBER)
        return sinew_graph_number(graph, sinew_operations[opcode].scalar(x->number, y->number, z->number));
    if (opcode == SINEW_OP_IF && x->kind == SINEW_GRAPH_NUMBER && !isnan(x->number)) return x->number != 0 ? b : c;
    return intern(graph, (sinew_graph_node){SINEW_GRAPH_OPERATION, (uint16_t)opcode, {a, b, c}, {0}});
}

sinew_graph sinew_copy_graph(const sinew_graph *graph, sinew_arena *arena) {
    sinew_graph copy = {.arena = arena};
    for (size_t k = 0; k < graph->nodes.count; k++) intern(&copy, graph->nodes.items[k]);
    return copy;
}

sinew_graph sinew_extract_graph(const sinew_graph *graph, uint32_t *results, size_t count, sinew_arena *arena) {
    sinew_graph copy = sinew_make_graph(arena);
    bool *needed = SINEW_NEW(graph->arena, bool, graph->nodes.count);
    uint32_t *places = SINEW_NEW(graph->arena, uint32_t, graph->nodes.count);
    for (size_t k = 0; k < count; k++) needed[results[k]] = true;
    sinew_mark_operands(graph, needed);
    for (size_t k = 0; k < graph->nodes.count; k++) {
        sinew_graph_node node = graph->nodes.items[k];
        for (size_t j = 0; j < 3; j++) node.operands[j] = places[node.operands[j]];
        if (needed[k]) places[k] = intern(&copy, node);
    }
    for (size_t k = 0; k < count; k++) results[k] = places[results[k]];
    return copy;
}

// ---- Passes ----

void sinew_mark_operands(const sinew_graph *graph, bool *marks) {
    for (size_t k = graph->nodes.count; k-- > 0;)
        for (size_t j = 0; marks[k] && j < 3; j++) marks[graph->nodes.items[k].operands[j]] = true;
}

bool *sinew_find_readers(const sinew_graph *graph, size_t count, const bool *marks, bool wanted, sinew_arena *arena) {
    bool *reads = SINEW_NEW(arena, bool, count);
    for (size_t k = 0; k < count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        const uint32_t *of = node->operands;
        reads[k] = node->kind == SINEW_GRAPH_INPUT ? marks[node->input] == wanted
                                                   : reads[of[0]] || reads[of[1]] || reads[of[2]];
    }
    return reads;
}

void sinew_evaluate_graph(const sinew_graph *graph, size_t first, const double *inputs, double *values) {
    for (size_t k = first; k < graph->nodes.count; k++) {
        const sinew_graph_node *node = &graph->nodes.items[k];
        const uint32_t *of = node->operands;
        if (node->kind == SINEW_GRAPH_OPERATION)
            values[k] = sinew_operations[node->opcode].scalar(values[of[0]], values[of[1]], values[of[2]]);
        else
            values[k] = node->kind == SINEW_GRAPH_INPUT ? inputs[node->input] : node->number;
    }
}
