// Patches: lookouts that could make a pulse between them, so that no step may pass two of their crossings. A small
// model is one patch. In a crowd that would give every crossing a step of its own, at a cost of the size squared.
#ifndef SINEW_PILOT_PATCH_H
#define SINEW_PILOT_PATCH_H

#include "pilot/signal.h"

enum { SINEW_CROWD = 64 }; // more lookouts than this

typedef struct sinew_patch {
    const uint32_t *lookouts; // their indices among the lookouts
    const uint32_t *signals;  // those and all that they read, operands first, but no numbers
    uint32_t lookout_count, signal_count;
} sinew_patch;

typedef SINEW_LIST_OF(sinew_patch) sinew_patches;

// From the model's build. Every lookout is in one or more. Clears `whole` if too many read the same cells to be
// kept together.
sinew_patches sinew_make_patches(sinew_signals *signals, bool *whole);

#endif
