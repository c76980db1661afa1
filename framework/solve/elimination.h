// Sparse Gaussian elimination, recorded as a program that other numbers in the same pattern can run through.
//
// The pivots are chosen for some numbers, by Markowitz's count. Rows that depend on others, and as many columns, are
// left without a pivot. KLU can do neither that nor run several matrices in vector lanes.
//
// A program works on one array of slots: constants, the entries, the factors, and then a vector. It solves A x + b = 0.
// Vector instructions serve it in one of two ways, with the same results. Several matrices may run in lanes, and each
// slot then has a number for each. Or columns that fill in alike form a *panel*, and a row's part of that is a *tile*
// of consecutive slots, which one product works on.
#ifndef SINEW_SOLVE_ELIMINATION_H
#define SINEW_SOLVE_ELIMINATION_H

#include "base/arena.h"

#include <sinew/descriptor.h>

// The 1 has zeros on both sides, so a tile that begins just before it is a unit vector.
enum { SINEW_ZERO_SLOT, SINEW_ONE_SLOT = SINEW_LANES, SINEW_MINUS_ONE_SLOT = 2 * SINEW_LANES, SINEW_FIRST_ENTRY };

// Entries in one place add up.
typedef struct sinew_pattern_entry {
    uint32_t row, column, slot;
} sinew_pattern_entry;

typedef struct sinew_row_plan {
    uint32_t diagonal;  // the column that it should pivot on
    uint32_t redundant; // it may well depend on other rows, so a pivot must stand further out from rounding
} sinew_row_plan;

// The first rows are equations. Each of the rest defines its diagonal column, has -1 there, and has no right-hand side.
typedef struct sinew_pattern {
    uint32_t row_count, equation_count;
    uint32_t column_count, wanted_count; // the first columns are wanted
    uint32_t entry_count, slot_count;
    const sinew_pattern_entry *entries;
    const sinew_row_plan *rows;
    const uint32_t *panels; // by wanted column: the first of its panel, which has at most SINEW_LANES; or NULL
} sinew_pattern;

// to = plus + a*b. In factoring, `a` is one slot and the others are tiles.
typedef struct sinew_product {
    uint32_t to, plus, a, b;
} sinew_product;

typedef struct sinew_pivot {
    uint32_t slot, before; // the second holds it as it was before it could cancel
    uint32_t redundant;
    uint32_t inverse; // gets -1/pivot, before the product `first`
    // That and the next, so many in all, divide the row by the pivot into the tiles that follow the inverse's. In them,
    // `plus` has a bit for each column of the tile that is kept.
    uint32_t first, ratios;
} sinew_pivot;

// Compiled code for a stretch of a program, and the slots that it is to use. A list of them ends with a NULL.
typedef struct sinew_compiled_fragment {
    void (*run)(void *slots, const uint32_t *places);
    const uint32_t *places;
} sinew_compiled_fragment;

typedef struct sinew_elimination_code {
    uint32_t lanes; // that it was compiled for, or 0
    const sinew_compiled_fragment *factoring, *substitution;
} sinew_elimination_code;

typedef struct sinew_elimination {
    uint32_t width; // of a tile: 1, SINEW_LANES or half of that
    uint32_t first_tile, first_of_vector, slot_count;
    uint32_t factoring_count, pivot_count, substitution_count, dropped_count, free_count, equation_count, wanted_count;
    const sinew_product *factoring, *substitution;
    const sinew_pivot *pivots, *dropped; // of the rows without one, `first` is the row
    uint32_t left_count;                 // of `dropped`, with the other elements of those rows that follow
    const uint32_t *free_columns, *free_slots;
    const uint32_t *equation_slots, *wanted_slots; // in the vector
    sinew_elimination_code code;
} sinew_elimination;

// `numbers` has the slots up to the last entry. A program that is `alone` cannot run in lanes. It is in scratch memory.
sinew_elimination sinew_eliminate(const sinew_pattern *pattern, const double *numbers, bool alone,
                                  sinew_arena *scratch);
size_t sinew_elimination_size(const sinew_elimination *program);
// Copies its lists into that many bytes.
void sinew_move_elimination(sinew_elimination *program, void *bytes);

// ---- Running one. `lanes` is 1 or SINEW_LANES. The slots are aligned to the second. ----

void sinew_set_constant_slots(double *slots, size_t lanes);
void sinew_factor_slots(const sinew_elimination *program, double *slots, size_t lanes, sinew_isa isa);
// Whether the pivots suit the numbers of the lane that `slots` begins with. Unless `strictly`, a row that was dropped
// may have come some way from depending on the others, as it does within a step.
bool sinew_pivots_hold(const sinew_elimination *program, const double *slots, size_t lanes, bool strictly,
                       sinew_isa isa);
// Clear the vector, and then fill in the equations' right-hand sides, and any free columns. Afterwards, a dropped
// equation's slot holds what is left of it.
void sinew_substitute(const sinew_elimination *program, double *slots, size_t lanes, sinew_isa isa);
// The same for one lane; or its transpose.
void sinew_substitute_lane(const sinew_elimination *program, double *slots, size_t lanes, bool transposed);

#endif
