// Which states each derivative depends on, from what the plan's passes read and write.
#ifndef SINEW_PLAN_SPARSITY_H
#define SINEW_PLAN_SPARSITY_H

#include "plan/plan.h"

// The Jacobian's pattern, by column. Rows and columns count from the first state.
typedef struct sinew_sparsity {
    size_t count, row_count;
    const size_t *starts; // by column, and one more
    const uint32_t *rows; // ascending within a column
    // Columns of one colour share no row, so one difference finds them all. Empty columns have no colour.
    size_t colour_count;
    const uint32_t *colour_starts, *by_colour;
    size_t widest;
    bool complete; // nothing was left out for being too wide
} sinew_sparsity;

// Sums over a whole model would make the pattern quadratic. So unless the model has at most `widest` states, a
// reduction or group that reads more than `widest` numbers counts as a constant (see `held_beyond` in the model), and a
// derivative that still depends on more than `widest` states keeps only those of its own module.
sinew_sparsity sinew_find_sparsity(const sinew_plan *plan, size_t widest, sinew_arena *arena);
// The same for some cells in place of the derivatives. A row is a place among them. A pattern that is not complete
// is of no use.
sinew_sparsity sinew_find_sparsity_of(const sinew_plan *plan, const uint32_t *cells, size_t count, size_t widest,
                                      sinew_arena *arena);

#endif
