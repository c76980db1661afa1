#include "base/components.h"

typedef struct vertex {
    uint32_t next_edge;
    uint32_t index, low; // 0 before the search comes; `index` is UINT32_MAX once its component is closed
} vertex;

typedef struct search {
    sinew_digraph graph;
    vertex *vertices;
    uint32_t *path, *open;
    size_t depth, open_count;
    uint32_t visited;
    sinew_components found;
} search;

static void enter(search *walk, uint32_t index) {
    walk->visited++;
    walk->vertices[index] = (vertex){walk->graph.starts[index], walk->visited, walk->visited};
    walk->path[walk->depth++] = walk->open[walk->open_count++] = index;
}

static void close_component(search *walk, uint32_t root) {
    sinew_components *found = &walk->found;
    uint32_t end = found->starts[found->count];
    for (uint32_t index = UINT32_MAX; index != root;) {
        index = found->vertices[end++] = walk->open[--walk->open_count];
        walk->vertices[index].index = UINT32_MAX;
    }
    found->starts[++found->count] = end;
}

static void search_from(search *walk, uint32_t root) {
    vertex *vertices = walk->vertices;
    enter(walk, root);
    while (walk->depth > 0) {
        const uint32_t index = walk->path[walk->depth - 1];
        vertex *here = &vertices[index];
        if (here->next_edge < walk->graph.starts[index + 1]) {
            const uint32_t to = walk->graph.targets[here->next_edge++];
            if (!vertices[to].index)
                enter(walk, to);
            else if (vertices[to].index < here->low)
                here->low = vertices[to].index;
            continue;
        }
        walk->depth--;
        if (here->low == here->index)
            close_component(walk, index);
        else if (here->low < vertices[walk->path[walk->depth - 1]].low)
            vertices[walk->path[walk->depth - 1]].low = here->low;
    }
}

sinew_components sinew_find_components(sinew_arena *arena, sinew_digraph graph, const bool *roots) {
    search walk = {.graph = graph,
                   .found = {0, SINEW_NEW(arena, uint32_t, graph.count + 1), SINEW_NEW(arena, uint32_t, graph.count)}};
    const sinew_arena mark = *arena;
    walk.vertices = SINEW_NEW(arena, vertex, graph.count);
    walk.path = SINEW_NEW(arena, uint32_t, graph.count);
    walk.open = SINEW_NEW(arena, uint32_t, graph.count);
    for (uint32_t k = 0; k < graph.count; k++)
        if (!walk.vertices[k].index && (!roots || roots[k])) search_from(&walk, k);
    sinew_rewind(arena, mark);
    return walk.found;
}
