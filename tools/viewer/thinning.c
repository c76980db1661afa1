#include "thinning.h"

#include "../cli/text.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

thinned_rows make_rows(size_t columns, size_t capacity) {
    return (thinned_rows){.numbers = zeroed(capacity * columns, sizeof(double)),
                          .columns = columns,
                          .capacity = capacity,
                          .indices = zeroed(capacity, sizeof(uint64_t)),
                          .spacing = 1,
                          .stretch = 1,
                          .votes = zeroed(capacity, sizeof(uint32_t)),
                          .lowest = zeroed(columns, sizeof(size_t)),
                          .highest = zeroed(columns, sizeof(size_t))};
}

void free_rows(thinned_rows *rows) {
    free(rows->numbers);
    free(rows->indices);
    free(rows->votes);
    free(rows->lowest);
    free(rows->highest);
}

// Of the stretch that begins at the row `first`. Returns its end.
static size_t vote_in_stretch(const thinned_rows *rows, size_t first) {
    const size_t columns = rows->columns;
    const double *numbers = rows->numbers;
    size_t end = first + 1, *lowest = rows->lowest, *highest = rows->highest;
    for (size_t k = 1; k < columns; k++) lowest[k] = highest[k] = first;
    for (; end < rows->count && (rows->indices[end] ^ rows->indices[first]) < rows->stretch; end++)
        for (size_t k = 1; k < columns; k++) {
            const double number = numbers[end * columns + k], low = numbers[lowest[k] * columns + k];
            if (number < low || isnan(low)) lowest[k] = end;
            if (number > numbers[highest[k] * columns + k] || isnan(low)) highest[k] = end;
        }
    for (size_t k = 1; k < columns; k++) rows->votes[lowest[k]]++, rows->votes[highest[k]]++;
    return end;
}

// Anew from the row `first`, which begins a stretch. Returns how many of all the rows hold a peak.
static size_t vote(const thinned_rows *rows, size_t first) {
    size_t chosen = 0;
    memset(rows->votes + first, 0, (rows->count - first) * sizeof *rows->votes);
    while (first < rows->count) first = vote_in_stretch(rows, first);
    for (size_t row = 0; row < rows->count; row++) chosen += rows->votes[row] > 0;
    return chosen;
}

static void pass_over_weakest(thinned_rows *rows) {
    uint32_t *weakest = NULL;
    for (uint32_t *votes = rows->votes; votes < rows->votes + rows->count; votes++)
        if (*votes > 0 && (!weakest || *votes < *weakest)) weakest = votes;
    if (weakest) *weakest = 0;
    rows->lacks_peaks = true;
}

// Peaks get half of the room, and the evenly spaced rows a quarter.
static void thin(thinned_rows *rows) {
    size_t chosen = vote(rows, rows->settled), kept = 0;
    for (; chosen > rows->capacity / 2 && rows->stretch < rows->seen; chosen = vote(rows, 0)) rows->stretch *= 2;
    for (; chosen > rows->capacity / 2; chosen--) pass_over_weakest(rows);
    while (rows->seen / rows->spacing >= rows->capacity / 4) rows->spacing *= 2;
    for (size_t row = 0; row < rows->count; row++) {
        if (rows->votes[row] == 0 && (rows->indices[row] & (rows->spacing - 1)) != 0) continue;
        if (kept < row)
            memcpy(rows->numbers + kept * rows->columns, rows->numbers + row * rows->columns,
                   rows->columns * sizeof *rows->numbers);
        rows->votes[kept] = rows->votes[row];
        rows->indices[kept++] = rows->indices[row];
    }
    rows->count = kept;
    while (kept > 0 && (rows->indices[kept - 1] ^ (rows->seen - 1)) < rows->stretch) kept--;
    rows->settled = kept;
}

void keep_row(thinned_rows *rows, const double *row) {
    if (rows->count == rows->capacity) thin(rows);
    memcpy(rows->numbers + rows->count * rows->columns, row, rows->columns * sizeof *row);
    rows->indices[rows->count++] = rows->seen++;
}
