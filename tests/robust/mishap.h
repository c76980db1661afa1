// Makes one call to the allocator or the system go wrong. This program defines malloc() and its kin, and the linker's
// --wrap stands in front of the arenas and the system, so the product needs no hooks.
#ifndef SINEW_TESTS_ROBUST_MISHAP_H
#define SINEW_TESTS_ROBUST_MISHAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum mishap_kind {
    NO_MEMORY, // ENOMEM
    NO_THREAD, // EAGAIN
    BAD_DISK,  // EIO from anything that opens, reads, writes or closes
    KILLED,    // the process ends with KILLED_STATUS at such a call
} mishap_kind;

enum { MOST_CHANCES = 1 << 17, KILLED_STATUS = 99 };

typedef struct mishap {
    mishap_kind kind;
    size_t at;    // which chance to take, from 0
    bool lasting; // and every later one
    // What came of it.
    _Atomic size_t chances;
    _Atomic long held; // blocks, mappings and threads that were not given back
    bool lost_data;    // a write was lost, so success would be a lie
    uint64_t *sites;   // if not NULL, gets a number for each chance that tells where in the code it was
} mishap;

// NULL ends it. Libraries that are loaded by then and cannot survive a failed allocation are spared those.
void arrange_mishap(mishap *plan);

#endif
