// Contacts that lean on each other, as in a stack, solved together.
//
// Sweeps pass a load on by one contact at a time, so a stack of n needs about n^2 of them. This factors the matrix of
// what each contact's load does to each guard. Only its envelope is kept, which for a stack is a narrow band.
#ifndef SINEW_EVENT_LEAN_H
#define SINEW_EVENT_LEAN_H

#include "base/arena.h"

typedef struct sinew_lean_row {
    size_t contact;
    size_t first; // the earliest row that it shares a state with
    size_t start; // of its pairs, one for each row from `first` up to itself
    double pivot, load;
} sinew_lean_row;

// An entry of the lower factor, and its mirror image in the upper.
typedef struct sinew_lean_pair {
    double lower, upper;
} sinew_lean_pair;

typedef struct sinew_leaning {
    SINEW_LIST_OF(sinew_lean_row) rows; // empty if there are no factors
    SINEW_LIST_OF(sinew_lean_pair) pairs;
} sinew_leaning;

struct sinew_contacts;

// The pushes must be zero. Leaves no factors if the contacts share nothing, are too tangled, or some are redundant.
void sinew_factor_leaning(struct sinew_contacts *contacts);
// Replaces the rows' loads, given as if each contact were alone, by those that they take together.
void sinew_share_loads(sinew_leaning *leaning);

#endif
