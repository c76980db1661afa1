// Reverse accumulation along the edges. A cell is followed once all its readers have been, which is the order of its
// latest edges.
#include "derive/linearized.h"
#include "model/cells.h"

static void reach(sinew_linearized *graph, uint32_t cell) {
    graph->is_reached[cell] = true;
    graph->adjoints[cell] = 0;
    SINEW_APPEND(graph->arena, graph->reached, cell);
    if (graph->first_edges[cell])
        sinew_push_heap(graph->arena, &graph->waiting, (uint64_t)~graph->first_edges[cell] << 32 | cell);
}

// A jump does not matter where it is multiplied by zero.
static void pass_back(sinew_linearized *graph, const sinew_edges edges, double adjoint) {
    const uint8_t *traits = graph->traits, wanted = graph->closely ? SINEW_MOVING : SINEW_DEPENDENT;
    const bool *is_reached = graph->is_reached;
    double *adjoints = graph->adjoints;
    for (uint32_t k = 0; k < edges.count; k++) {
        const uint32_t source = edges.sources[k];
        if (!is_reached[source] && !(traits[source] & wanted)) continue;
        if (!is_reached[source]) reach(graph, source);
        if (adjoint != 0) adjoints[source] += adjoint * edges.weights[k];
    }
}

bool sinew_walk_back(sinew_linearized *graph, uint32_t start, size_t budget) {
    for (size_t k = 0; k < graph->reached.count; k++) graph->is_reached[graph->reached.items[k]] = false;
    graph->reached.count = graph->visits.count = 0;
    reach(graph, start);
    graph->adjoints[start] = 1;
    size_t spent = 0;
    while (graph->waiting.count > 0) {
        const uint32_t cell = (uint32_t)sinew_pop_heap(&graph->waiting);
        const double adjoint = graph->adjoints[cell];
        for (uint32_t next = graph->first_edges[cell]; next; next = graph->edges.items[next].next) {
            const sinew_edges *edges = &graph->edges.items[next];
            if ((spent += edges->count) > budget && !sinew_share_a_module(graph->plan->model, cell, start)) break;
            pass_back(graph, *edges, adjoint);
            SINEW_APPEND(graph->arena, graph->visits, (sinew_visit){cell, next});
        }
    }
    return spent <= budget;
}
