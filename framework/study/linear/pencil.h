// The matrix D - A of a sparse square A, for any diagonal D, with its velocities substituted out.
//
// Where a row of A only copies another unknown, as a position's does its velocity, that unknown is eliminated. This
// halves a mechanical system and divides by nothing, so it holds at zero frequency too.
#ifndef SINEW_STUDY_LINEAR_PENCIL_H
#define SINEW_STUDY_LINEAR_PENCIL_H

#include "solve/stiff/sparse.h"
#include <sinew/linear.h>

#include <complex.h>

typedef struct sinew_pencil {
    sinew_matrix a;
    size_t size;           // of the reduced system
    uint32_t *places;      // by unknown: in the reduced system; a position and its velocity share one
    uint32_t *position_of; // by unknown: of a velocity; else the unknown itself
    bool *is_position;
    SINEW_LIST_OF(sinew_matrix_entry) damping; // A's columns of velocities, by reduced row and by position
    sinew_entry *terms;                        // where each entry of A goes, and then each of D
    size_t term_count;
} sinew_pencil;

sinew_pencil sinew_make_pencil(sinew_matrix a, sinew_arena *arena);
// What to add to the reduced matrix at terms[term].
double complex sinew_pencil_term(const sinew_pencil *pencil, const double complex *diagonal, size_t term);
// A solve goes through these two, with the reduced system's between them. `vector` is the right-hand side until the
// second makes it the solution.
void sinew_reduce_vector(const sinew_pencil *pencil, const double complex *diagonal, const double complex *vector,
                         double complex *reduced);
void sinew_expand_vector(const sinew_pencil *pencil, const double complex *diagonal, const double complex *reduced,
                         double complex *vector);

// Adds the matrix times the vector.
void sinew_add_product(sinew_matrix matrix, const double complex *vector, double complex *sum);
// Scales for the unknowns that make the rows and columns of A alike in size. Returns a bound on its eigenvalues.
double sinew_balance(sinew_matrix a, double *scales, sinew_arena *scratch);

#endif
