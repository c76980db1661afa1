// Renumbering an irregular network so that neighbours lie near each other in memory.
#ifndef SINEW_MODEL_EXPAND_RENUMBER_H
#define SINEW_MODEL_EXPAND_RENUMBER_H

#include "base/arena.h"

typedef struct sinew_vertex_pair {
    uint32_t a, b;
} sinew_vertex_pair;

// The vertices in breadth-first order, in `scratch`; or NULL if the edges already follow a few regular strides, as a
// grid's do. Edges to a hub are ignored. `hubs` may be NULL.
uint32_t *sinew_renumber(sinew_arena *scratch, uint32_t vertices, const sinew_vertex_pair *edges, size_t count,
                         const bool *hubs);

#endif
