// What the ways of finding a matrix's entries share.
#ifndef SINEW_STUDY_LINEAR_DIFFERENCING_H
#define SINEW_STUDY_LINEAR_DIFFERENCING_H

#include "study/linear/ladder.h"
#include "study/linear/matrices.h"

#include <math.h>

#define SINEW_DROPPED UINT32_MAX

typedef SINEW_LIST_OF(sinew_matrix_entry) sinew_matrix_entries;

// A response is the derivatives of the kept states, and then the outputs.
typedef struct sinew_differencing {
    sinew_linearization *job;
    sinew_model *model;
    sinew_solver *solver;
    size_t state_count, response_count;
    uint32_t *places;     // by state: among the kept, or SINEW_DROPPED
    uint32_t *rate_cells; // by kept state
    double *point;        // the states
    double *sizes;        // by response
    double *base, *above, *below, *target;
    sinew_matrix_entries a, b, c, d;
} sinew_differencing;

// An entry of the matrix on its way down the ladder.
typedef struct sinew_climb {
    sinew_ladder ladder;
    uint32_t response, column; // the second counts within the colour
    uint32_t row;              // of the pattern, for a derivative
    double above, below;
} sinew_climb;

// Puts the ladder's result in its matrix, or fails if there is none.
void sinew_note_entry(sinew_differencing *work, size_t response, uint32_t column, bool of_input,
                      const sinew_ladder *ladder);

// Either finds A and C, once the plan and the circuit have run at the point. The second may decline.
void sinew_difference_by_colours(sinew_differencing *work);
bool sinew_difference_about_hub(sinew_differencing *work);

static inline void sinew_take_value(sinew_climb *own, double value) {
    own->above = own->below;
    own->below = value;
}

static inline double sinew_rung_width(double at, double step) {
    return (at + step) - (at - step);
}

#endif
