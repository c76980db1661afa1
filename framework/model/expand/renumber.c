#include "model/expand/renumber.h"

enum { REMEMBERED_STRIDES = 16 };

typedef struct graph {
    uint32_t *starts, *neighbours;
    uint8_t *visits; // by vertex: how many searches have reached it
} graph;

static bool touches_hub(sinew_vertex_pair edge, const bool *hubs) {
    return hubs && (hubs[edge.a] || hubs[edge.b]);
}

static bool is_regular(const sinew_vertex_pair *edges, size_t count, const bool *hubs) {
    uint32_t strides[REMEMBERED_STRIDES] = {0};
    size_t surprises = 0;
    for (size_t k = 0; k < count; k++) {
        bool known = touches_hub(edges[k], hubs);
        for (size_t j = 0; j < REMEMBERED_STRIDES; j++) known |= strides[j] == edges[k].b - edges[k].a;
        if (!known) strides[surprises++ % REMEMBERED_STRIDES] = edges[k].b - edges[k].a;
    }
    return surprises <= REMEMBERED_STRIDES + count / 8;
}

static graph connect(sinew_arena *scratch, uint32_t vertices, const sinew_vertex_pair *edges, size_t count,
                     const bool *hubs) {
    graph net = {SINEW_NEW(scratch, uint32_t, vertices + 2), SINEW_NEW(scratch, uint32_t, 2 * count),
                 SINEW_NEW(scratch, uint8_t, vertices)};
    for (size_t k = 0; k < count; k++) {
        if (touches_hub(edges[k], hubs)) continue;
        net.starts[edges[k].a + 2]++;
        net.starts[edges[k].b + 2]++;
    }
    for (uint32_t vertex = 0; vertex < vertices; vertex++) net.starts[vertex + 2] += net.starts[vertex + 1];
    for (size_t k = 0; k < count; k++) {
        if (touches_hub(edges[k], hubs)) continue;
        net.neighbours[net.starts[edges[k].a + 1]++] = edges[k].b;
        net.neighbours[net.starts[edges[k].b + 1]++] = edges[k].a;
    }
    return net;
}

// Lists the piece of the network that holds `root`, and returns its size.
static size_t search(const graph *net, uint32_t root, uint32_t *order) {
    uint8_t visit = ++net->visits[root];
    size_t count = 1;
    order[0] = root;
    for (size_t next = 0; next < count; next++)
        for (uint32_t k = net->starts[order[next]]; k < net->starts[order[next] + 1]; k++) {
            uint32_t neighbour = net->neighbours[k];
            if (net->visits[neighbour] == visit) continue;
            net->visits[neighbour] = visit;
            order[count++] = neighbour;
        }
    return count;
}

uint32_t *sinew_renumber(sinew_arena *scratch, uint32_t vertices, const sinew_vertex_pair *edges, size_t count,
                         const bool *hubs) {
    if (is_regular(edges, count, hubs)) return NULL;
    graph net = connect(scratch, vertices, edges, count, hubs);
    uint32_t *order = SINEW_NEW(scratch, uint32_t, vertices), *next = order;
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        if (net.visits[vertex]) continue;
        // Starting again from the farthest vertex keeps the fronts narrow.
        size_t size = search(&net, vertex, next);
        next += search(&net, next[size - 1], next);
    }
    return order;
}
