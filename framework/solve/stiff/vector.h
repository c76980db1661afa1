// CVODE's vectors, with operations of our own: SUNDIALS's are scalar, and some systems ship them unoptimised.
// Their "root mean square" is in fact the largest entry, so that quiet states cannot hide the error in one that moves.
#ifndef SINEW_SOLVE_STIFF_VECTOR_H
#define SINEW_SOLVE_STIFF_VECTOR_H

#include "base/arena.h"
#include <sinew/descriptor.h>
#include <sundials/sundials_nvector.h>

// One in which failures come back as flags. Before version 7, each solver must also be told to print nothing.
bool sinew_make_sundials_context(SUNContext *context);
// Zeroed, or NULL if memory ran out. The arena owns it and its clones. N_VClone() crashes on NULL, so a clone that
// finds no memory is the original: see that the fault is not exhausted before using any.
N_Vector sinew_new_cvode_vector(sinew_arena *arena, SUNContext context, size_t count, sinew_isa isa);

static inline double *sinew_numbers_of(N_Vector vector) {
    return vector->content;
}

#endif
