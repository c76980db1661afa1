// The strongly connected components of a directed graph, by Tarjan's search without recursion.
#ifndef SINEW_BASE_COMPONENTS_H
#define SINEW_BASE_COMPONENTS_H

#include "base/arena.h"

// The edges of vertex k lead to targets[starts[k]] and on, up to starts[k + 1].
typedef struct sinew_digraph {
    uint32_t count;
    const uint32_t *starts, *targets;
} sinew_digraph;

// Each component comes after all that its edges lead to. Its vertices are those from starts[k] up to starts[k + 1].
typedef struct sinew_components {
    uint32_t count;
    uint32_t *starts, *vertices;
} sinew_components;

// Of all that can be reached from the vertices marked in `roots`, which are taken in turn; or with NULL, of all.
sinew_components sinew_find_components(sinew_arena *arena, sinew_digraph graph, const bool *roots);

#endif
