// The substitution of an elimination, from the factors that its steps left.
#ifndef SINEW_SOLVE_SUBSTITUTION_H
#define SINEW_SOLVE_SUBSTITUTION_H

#include "solve/elimination.h"

typedef struct sinew_factor_term {
    uint32_t slot, index; // a factor, and the row or column that it is in
} sinew_factor_term;

typedef struct sinew_elimination_step {
    uint32_t row, column, inverse;
    uint32_t first_lower, first_upper, end; // in the terms
} sinew_elimination_step;

typedef struct sinew_triangular_factors {
    SINEW_LIST_OF(sinew_factor_term) terms;
    SINEW_LIST_OF(sinew_elimination_step) steps;
} sinew_triangular_factors;

// The vector takes its slots from the program's `slot_count` on.
void sinew_record_substitution(const sinew_pattern *pattern, const sinew_triangular_factors *factors,
                               sinew_elimination *program, sinew_arena *scratch);

#endif
