// A system's response at one frequency after another.
#ifndef SINEW_STUDY_LINEAR_TRANSFER_H
#define SINEW_STUDY_LINEAR_TRANSFER_H

#include "study/linear/linearization.h"
#include "study/linear/pencil.h"

// It is in scratch memory, and only the latest can be used.
typedef struct sinew_transfer {
    sinew_linearization *job;
    sinew_system system; // without the unknowns that no input reaches or no output sees
    size_t size;
    double *delays; // by unknown; NaN for a state
    sinew_pencil pencil;
    double complex *diagonal, *reduced;
} sinew_transfer;

sinew_transfer sinew_make_transfer(sinew_linearization *job, const sinew_system *system);
// In rad/s. Fails at a pole.
bool sinew_factor_transfer(sinew_transfer *transfer, double rate);
void sinew_solve_transfer(const sinew_transfer *transfer, double complex *vector);
// Sets the vector to an input's column of a matrix.
void sinew_take_column(sinew_matrix matrix, size_t input, double complex *vector);
// In degrees, over -180 and up to 180.
double sinew_phase_of(double complex gain);

#endif
