// A binary heap of numbers, which gives the least first.
#ifndef SINEW_BASE_HEAP_H
#define SINEW_BASE_HEAP_H

#include "base/arena.h"

typedef SINEW_LIST_OF(uint64_t) sinew_heap;

static inline void sinew_push_heap(sinew_arena *arena, sinew_heap *heap, uint64_t key) {
    SINEW_APPEND(arena, *heap, key);
    size_t at = heap->count - 1;
    for (; at > 0 && heap->items[(at - 1) / 2] > key; at = (at - 1) / 2) heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = key;
}

static inline uint64_t sinew_pop_heap(sinew_heap *heap) {
    uint64_t *keys = heap->items;
    const size_t count = --heap->count;
    const uint64_t least = keys[0], last = keys[count];
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && keys[child + 1] < keys[child];
        if (last <= keys[child]) break;
        keys[at] = keys[child];
    }
    keys[at] = last;
    return least;
}

#endif
