// Rows in bounded memory. Those that stay are whole and true: some evenly spaced, and in each of many stretches those
// where a column is lowest or highest.
#ifndef SINEW_VIEWER_THINNING_H
#define SINEW_VIEWER_THINNING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct thinned_rows {
    double *numbers; // row after row
    size_t columns, count, capacity;
    uint64_t seen;
    bool lacks_peaks; // there were more of them than rows could be kept

    uint64_t *indices;         // by row: its place among all that were seen
    uint64_t spacing, stretch; // powers of two, so that what a longer one needs has been kept for the shorter ones
    uint32_t *votes;           // by row: the peaks that it holds
    size_t settled;            // the rows of the stretches that are over, whose votes stand
    size_t *lowest, *highest;  // by column
} thinned_rows;

// The first column is the time. Adding a row allocates nothing.
thinned_rows make_rows(size_t columns, size_t capacity);
void keep_row(thinned_rows *rows, const double *row);
void free_rows(thinned_rows *rows);

#endif
