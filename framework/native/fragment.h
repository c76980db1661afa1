// An elimination, cut into fragments that can be compiled. It may have millions of products, but along a chain or a
// ladder the same few fragments come again and again, on other slots.
#ifndef SINEW_NATIVE_FRAGMENT_H
#define SINEW_NATIVE_FRAGMENT_H

#include "base/names.h"
#include "solve/elimination.h"

// Each makes a value, which later ones know by its place in the fragment. Loads and stores take the next of the slots
// that a call gives.
typedef enum sinew_fragment_opcode {
    SINEW_LOAD_SLOT,
    SINEW_LOAD_TILE,
    SINEW_CONSTANT_SLOT, // at the slot a
    SINEW_CONSTANT_TILE,
    SINEW_TAKE_LANE,   // b of the tile a
    SINEW_SCALE_TILE,  // a*b
    SINEW_ADD_TILES,   // a + b
    SINEW_INVERT_SLOT, // -1/a
    SINEW_KEEP_LANES,  // of the tile a, those with a bit in b
    SINEW_STORE_SLOT,  // a
    SINEW_STORE_TILE,
} sinew_fragment_opcode;

typedef struct sinew_fragment_step {
    uint32_t opcode, a, b;
} sinew_fragment_step;

typedef struct sinew_fragment {
    sinew_name entry;
    uint32_t number; // once it is written, from 1
    uint32_t lanes, width, count;
    sinew_fragment_step steps[];
} sinew_fragment;

typedef struct sinew_fragment_use {
    sinew_fragment *fragment;
    size_t first_slot;
} sinew_fragment_use;

typedef struct sinew_fragments {
    sinew_name *names;
    size_t step_count; // in all of them
} sinew_fragments;

// The factoring or the substitution.
typedef struct sinew_cut_program {
    SINEW_LIST_OF(sinew_fragment_use) uses;
    SINEW_LIST_OF(uint32_t) slots;
} sinew_cut_program;

// Gives the factoring, and then the substitution. Returns false if the known fragments would exceed `most_steps`.
bool sinew_cut_elimination(const sinew_elimination *program, uint32_t lanes, sinew_fragments *known, size_t most_steps,
                           sinew_cut_program cut[2], sinew_arena *scratch);

#endif
