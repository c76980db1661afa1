#include "base/sort.h"

#include <string.h>

static void merge_sort(sinew_keyed *items, size_t count, sinew_keyed *spare) {
    if (count < 2) return;
    size_t half = count / 2;
    merge_sort(items, half, spare);
    merge_sort(items + half, count - half, spare);
    if (items[half - 1].key <= items[half].key) return;

    memcpy(spare, items, half * sizeof *items);
    for (size_t left = 0, right = half, out = 0; left < half; out++)
        items[out] = right < count && items[right].key < spare[left].key ? items[right++] : spare[left++];
}

void sinew_sort(sinew_arena *scratch, sinew_keyed *items, size_t count) {
    size_t sorted = 1;
    while (sorted < count && items[sorted - 1].key <= items[sorted].key) sorted++;
    if (sorted >= count) return;
    sinew_arena mark = *scratch;
    merge_sort(items, count, SINEW_NEW(scratch, sinew_keyed, count / 2));
    sinew_rewind(scratch, mark);
}

uint64_t sinew_key_of_number(double number) {
    uint64_t bits = 0;
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}
