#include "wireframe.h"

#include <string.h>

// Open addressing, at most half full. A slot holds the index of an item that was kept, plus one.
typedef struct index_set {
    uint32_t *slots;
    size_t size;
} index_set;

static index_set new_set(sinew_module *module, size_t count) {
    return (index_set){sinew_scratch(module, 2 * count + 1, sizeof(uint32_t)), 2 * count + 1};
}

// The halves are folded together first, since round coordinates differ only in their highest bits.
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash ^= word;
    return (hash ^ hash >> 32) * 0x9E3779B97F4A7C15U;
}

static size_t first_slot(index_set set, uint64_t hash) {
    return (size_t)((mix(hash, 0) >> 32) * set.size >> 32);
}

static size_t next_slot(index_set set, size_t slot) {
    return slot + 1 < set.size ? slot + 1 : 0;
}

static uint64_t hash_point(const double point[3]) {
    uint64_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        double number = point[axis] + 0.0; // makes -0 into 0
        uint64_t bits;
        memcpy(&bits, &number, sizeof bits);
        hash = mix(hash, bits);
    }
    return hash;
}

static bool same_point(const double a[3], const double b[3]) {
    return a[0] == b[0] && a[1] == b[1] && a[2] == b[2];
}

// Returns each point's new index.
static const uint32_t *weld_points(sinew_module *module, sinew_wireframe *frame) {
    uint32_t *indices = sinew_scratch(module, frame->point_count, sizeof *indices), kept = 0;
    index_set set = new_set(module, frame->point_count);
    for (size_t k = 0; k < frame->point_count; k++) {
        const double *point = frame->points[k];
        size_t slot = first_slot(set, hash_point(point));
        while (set.slots[slot] && !same_point(frame->points[set.slots[slot] - 1], point)) slot = next_slot(set, slot);
        if (!set.slots[slot]) {
            memmove(frame->points[kept], point, sizeof *frame->points);
            set.slots[slot] = ++kept;
        }
        indices[k] = set.slots[slot] - 1;
    }
    frame->point_count = kept;
    return indices;
}

// The same in both directions.
static uint64_t edge_key(const uint32_t ends[2]) {
    bool falling = ends[0] > ends[1];
    return (uint64_t)ends[falling] << 32 | ends[!falling];
}

void sinew_weld_edges(sinew_module *module, sinew_wireframe *frame) {
    enum { AHEAD = 16 }; // a large table misses the cache at every look-up, unless it is asked early
    index_set set = new_set(module, frame->edge_count);
    uint32_t kept = 0;
    for (size_t k = 0; k < frame->edge_count; k++) {
        if (k + AHEAD < frame->edge_count)
            __builtin_prefetch(&set.slots[first_slot(set, mix(0, edge_key(frame->edges[k + AHEAD])))]);
        const uint32_t *ends = frame->edges[k];
        uint64_t key = edge_key(ends);
        size_t slot = first_slot(set, mix(0, key));
        while (set.slots[slot] && edge_key(frame->edges[set.slots[slot] - 1]) != key) slot = next_slot(set, slot);
        if (set.slots[slot] || ends[0] == ends[1]) continue;
        memmove(frame->edges[kept], ends, sizeof *frame->edges);
        set.slots[slot] = ++kept;
    }
    frame->edge_count = kept;
}

void sinew_weld(sinew_module *module, sinew_wireframe *frame) {
    const uint32_t *indices = weld_points(module, frame);
    for (size_t k = 0; k < frame->edge_count; k++)
        for (int end = 0; end < 2; end++) frame->edges[k][end] = indices[frame->edges[k][end]];
    for (size_t k = 0; k < frame->corner_count; k++) frame->corners[k] = indices[frame->corners[k]];
    sinew_weld_edges(module, frame);
}
