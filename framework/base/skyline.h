// A linear system whose entries lie near the diagonal, as those of a stack or a chain do. Only its skyline is kept:
// each row from its first entry to the diagonal, and the mirror image of that. There is no pivoting.
#ifndef SINEW_BASE_SKYLINE_H
#define SINEW_BASE_SKYLINE_H

#include "base/arena.h"

typedef struct sinew_skyline_row {
    size_t first; // column
    size_t start; // of its pairs
    double pivot; // the diagonal entry, until it is factored
    double value; // the right-hand side, and then the solution
} sinew_skyline_row;

// Start it with the arena alone. Its memory is used again for each system.
typedef struct sinew_skyline {
    sinew_arena *arena;
    SINEW_LIST_OF(sinew_skyline_row) rows;
    SINEW_LIST_OF(struct sinew_skyline_entry) entries; // off the diagonal
    SINEW_LIST_OF(struct sinew_skyline_pair) pairs;
} sinew_skyline;

void sinew_begin_skyline(sinew_skyline *matrix, size_t size);
void sinew_add_to_skyline(sinew_skyline *matrix, size_t row, size_t column, double value);
// Returns false if some row adds nothing to those before it. Its pivot is then infinite, and its unknown zero.
bool sinew_factor_skyline(sinew_skyline *matrix);
void sinew_solve_skyline(sinew_skyline *matrix);

#endif
