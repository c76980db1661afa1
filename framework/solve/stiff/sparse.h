// LU factors of a sparse matrix whose pattern is known ahead, pivoting on the diagonal.
//
// The pattern is made symmetric and ordered by minimum degree, or by nested dissection if that fills less. Consecutive
// pivots with the same rows form a supernode, which is stored as two dense panels by columns: its part of L, and its
// part of U transposed. U's panels follow all of L's in the opposite order, so that a solve reads straight through the
// memory.
//
// This is kept in place of KLU, which has no supernodes: on cloths and lattices it factors 7 to 40 times as fast, and
// solves 3 to 16 times as fast. On a rod KLU factors faster but solves slower, which over a run gains nothing.
#ifndef SINEW_SOLVE_STIFF_SPARSE_H
#define SINEW_SOLVE_STIFF_SPARSE_H

#include "base/arena.h"
#include <sinew/descriptor.h>

enum { SINEW_LOOK_AHEAD = 1024 }; // how far past their place in the values the kernels may point

typedef struct sinew_entry {
    uint32_t row, column;
} sinew_entry;

typedef struct sinew_supernode {
    size_t rows, lower, upper;     // where they start
    uint32_t first, width, height; // its pivots are also its first rows
    uint32_t done, next, waiting;  // while factoring: rows used up, and the lists of those that update each supernode
} sinew_supernode;

typedef struct sinew_sparse {
    sinew_isa isa;
    size_t size, node_count, value_count;
    uint32_t *position; // by unknown: its place in the order
    sinew_supernode *nodes;
    uint32_t *node_of, *rows, *local; // all in that order
    double *values, *workspace;
    float *singles;  // NULL, unless the user gives room for the values and SINEW_LOOK_AHEAD more
    double products; // in one factoring
    bool complete;   // or the factors would have been too large, and entries between clusters were dropped
} sinew_sparse;

// Lays out the factors, in `arena`. Entries may repeat, and the diagonal is implied. With `whole`, they are
// complete if they fit in the memory, however long they take.
sinew_sparse sinew_lay_out_sparse(size_t size, const sinew_entry *entries, size_t count, bool whole, sinew_isa isa,
                                  sinew_arena *arena, sinew_arena *scratch);
// Where an entry goes in `values`. Those that were dropped go to `value_count`.
size_t sinew_sparse_slot(const sinew_sparse *matrix, sinew_entry entry);

// Factors `values` in place. Fails if a pivot is zero or not finite, but goes on, since that spoils no other block.
bool sinew_factor_sparse(sinew_sparse *matrix);
// Solves in place. The vector is in the order of `position`.
void sinew_solve_sparse(const sinew_sparse *matrix, double *vector);
// Copies the factors into `singles`, from which a solve reads large ones 1.5 times as fast.
void sinew_round_sparse(sinew_sparse *matrix);
void sinew_solve_rounded(const sinew_sparse *matrix, double *vector);

#endif
