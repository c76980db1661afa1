// Modes are found for each connected part of A alone, so that like parts cannot hide each other's.
#ifndef SINEW_STUDY_LINEAR_MODES_H
#define SINEW_STUDY_LINEAR_MODES_H

#include "study/eigen.h"
#include "study/linear/linearization.h"

typedef struct sinew_modal_part {
    uint32_t *states;  // their places in the linear model
    sinew_matrix a;    // among those
    double *projector; // onto the changes that the constraints allow, by columns; or NULL
    sinew_spectrum spectrum;
    size_t count;      // of its eigenvalues
    bool is_sensitive; // rounding decides the lowest modes that ARPACK finds
} sinew_modal_part;

// Fills in the spectrum with at least the `wanted` lowest modes and their vectors, in scratch memory.
void sinew_find_lowest_modes(sinew_linearization *job, sinew_modal_part *part, size_t wanted);

// Free motion is a double zero, which rounding splits into two small opposites. This makes them zero again.
void sinew_mend_zeros(const sinew_spectrum *spectrum, size_t count);
// The product of a matrix and `count` vectors, all by columns, in scratch memory.
double *sinew_combine(const double *matrix, size_t rows, size_t columns, const double *vectors, size_t count,
                      sinew_arena *scratch);

#endif
