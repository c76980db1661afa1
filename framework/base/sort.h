// A stable sort, which qsort is not, and linear on input that is already in order.
#ifndef SINEW_BASE_SORT_H
#define SINEW_BASE_SORT_H

#include "base/arena.h"

typedef struct sinew_keyed {
    uint64_t key;
    uint32_t value;
} sinew_keyed;

void sinew_sort(sinew_arena *scratch, sinew_keyed *items, size_t count);
// A key that sorts as the number does.
uint64_t sinew_key_of_number(double number);

#endif
