// The linear system for the multipliers of some constraints: the shares of sliding switches, and the loads of contacts
// at rest. Each multiplier has effects, which a unit of it adds to cells. Each constraint has terms, which tell how its
// residual answers to the cells.
#ifndef SINEW_STEP_MULTIPLIERS_H
#define SINEW_STEP_MULTIPLIERS_H

#include "base/skyline.h"
#include "model/model.h"

typedef struct sinew_weighted_cell {
    uint32_t cell;
    double weight;
} sinew_weighted_cell;

typedef SINEW_LIST_OF(sinew_weighted_cell) sinew_weighted_cells;

// Start it as all zero.
typedef struct sinew_multipliers {
    sinew_skyline matrix; // with a row for each
    SINEW_LIST_OF(struct sinew_incidence) effects, terms;
    uint32_t *first_effect; // by cell, from 1
} sinew_multipliers;

// Its memory is in the model's build, and is used again for each system.
void sinew_begin_multipliers(sinew_multipliers *system, sinew_model *model, size_t count);
// Returns the row of one more.
size_t sinew_add_multiplier(sinew_multipliers *system);
void sinew_add_effect(sinew_multipliers *system, size_t row, uint32_t cell, double weight);
void sinew_add_term(sinew_multipliers *system, size_t row, uint32_t cell, double weight);
// Fills the matrix, which can then be factored.
void sinew_couple_multipliers(sinew_multipliers *system);
// What the rows from `first` on add to a cell, at their present values.
double sinew_effect_on(const sinew_multipliers *system, uint32_t cell, size_t first);

#endif
