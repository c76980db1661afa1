// Nested dissection: an order of pivots in which each separator follows the two halves that it parts. In a solid it
// leaves half the fill of minimum degree, and a third of the arithmetic.
//
// METIS is not used, since it draws on the process's random numbers and handles its signals.
#ifndef SINEW_SOLVE_STIFF_DISSECTION_H
#define SINEW_SOLVE_STIFF_DISSECTION_H

#include "base/arena.h"

// Symmetric and without its diagonal, in the integers that AMD takes.
typedef struct sinew_adjacency {
    int size;
    int *starts, *neighbours;
} sinew_adjacency;

// Fills `order`, and returns a bound on the number of entries that L then has. The bound is close for a mesh, and very
// large for a graph that has no small separators.
double sinew_dissect(const sinew_adjacency *graph, int *order, sinew_arena *scratch);

#endif
