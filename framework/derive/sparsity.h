// The derivatives of the rates by the states, as a sparse matrix.
#ifndef SINEW_DERIVE_SPARSITY_H
#define SINEW_DERIVE_SPARSITY_H

#include "derive/linearized.h"

// Sums over a whole model would make the pattern quadratic. So unless the model has at most `widest` states, a
// reduction or group that reads more than `widest` numbers counts as a constant, and a derivative that still depends on
// more than `widest` states keeps only those of its own module.
sinew_sparsity sinew_find_sparsity(sinew_plan *plan, size_t widest, sinew_arena *arena);
// Finds its values, once the plan is evaluated. `least` is for sinew_difference_quickly().
void sinew_fill_sparsity(const sinew_sparsity *pattern, double least);

#endif
