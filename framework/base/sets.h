// Disjoint sets of the numbers from 0, by union-find. A set goes by its least member.
#ifndef SINEW_BASE_SETS_H
#define SINEW_BASE_SETS_H

#include "base/arena.h"

// Each number starts alone.
static inline uint32_t *sinew_new_sets(sinew_arena *arena, size_t count) {
    uint32_t *parents = SINEW_NEW(arena, uint32_t, count);
    for (size_t k = 0; k < count; k++) parents[k] = (uint32_t)k;
    return parents;
}

static inline uint32_t sinew_set_of(uint32_t *parents, uint32_t member) {
    for (; parents[member] != member; member = parents[member]) parents[member] = parents[parents[member]];
    return member;
}

static inline void sinew_join_sets(uint32_t *parents, uint32_t a, uint32_t b) {
    a = sinew_set_of(parents, a), b = sinew_set_of(parents, b);
    parents[a > b ? a : b] = a > b ? b : a;
}

// Replaces each member's parent by the number of its set, counting the sets from 0. Returns how many there are.
static inline size_t sinew_number_sets(uint32_t *parents, size_t count) {
    uint32_t sets = 0;
    for (size_t k = 0; k < count; k++) // a parent comes before its child, and so has its number already
        parents[k] = parents[k] == k ? sets++ : parents[parents[k]];
    return sets;
}

#endif
