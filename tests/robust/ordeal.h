// Puts a use of the library through every mishap in turn, each in a process of its own. After each one:
// - it has failed with the true cause, or has written what it does unhindered;
// - it has not crashed or hung, and has given back all memory, threads and descriptors;
// - each file in the folder `out` is as it was before, or complete, or a table that stops after a whole row;
// - doing it again unhindered gives the right files.
//
// A place in the code fails only on its first visit. With SINEW_EVERY_MISHAP set, it fails on each.
#ifndef SINEW_TESTS_ROBUST_ORDEAL_H
#define SINEW_TESTS_ROBUST_ORDEAL_H

#include "../support.h"

// It runs in the temporary folder, on a new simulation that writes into `out`, and cannot assert.
typedef bool library_use(sinew_sim *sim);

// Notes a failure, and tells whether to try the call again, as a program might once the disk works.
bool note_failure(sinew_sim *sim);

#define TRY(call)                                                                                                      \
    if ((call) != SINEW_OK && (!note_failure(sim) || (call) != SINEW_OK)) return false

// `earlier` makes the files that are there before, and may be NULL.
void put_through_ordeal(library_use *earlier, library_use *use);

#endif
