// Holding switches on one side, so that a step sees a smooth law; and sliding, where a jump is held between its sides.
//
// The plan runs as ever. Then the few elements with a held switch are computed again from their pieces, and the
// change is passed on to what reads them.
#ifndef SINEW_STEP_HOLD_H
#define SINEW_STEP_HOLD_H

#include "base/skyline.h"
#include "derive/linearized.h"
#include "plan/propagation.h"
#include "step/functions.h"

#include <float.h>

typedef struct sinew_hold {
    uint32_t index;   // of its function
    uint32_t surface; // from 1, if it slides
    double
        sides[2];  // it is held on the first; if it slides, they belong to the lower and the upper side of the surface
    double offset; // keeps the function on that side, where drift or rounding has left it just off
    double value;  // of the function, after the latest step
    double band;   // how far from that it can be without having jumped
    bool needs_side; // if it cannot slide: it did, or its own value does not tell where it is going
    bool lapsed;     // it has jumped, or been carried past its level
} sinew_hold;

typedef struct sinew_weighted_cell {
    uint32_t cell;
    double weight;
} sinew_weighted_cell;

typedef SINEW_LIST_OF(sinew_weighted_cell) sinew_weighted_cells;

// Where one or more switching functions are zero, with the motion on either side leading onto it. Filippov's solution
// mixes the two sides so that it stays there.
typedef struct sinew_surface {
    uint32_t leader; // the function whose rate is kept at zero
    double share;    // of the upper side; it slides while this is between 0 and 1
    double margin;   // positive until then
    double response; // of that rate to the share; negative where both sides can lead onto the surface
    size_t first_member, first_term,
        first_effect; // in the lists of those; each surface's end where the next one's begin
} sinew_surface;

typedef struct sinew_holds {
    sinew_amendment amendment; // first, so that the plan's call can get back from it
    sinew_functions *functions;
    sinew_propagation *propagation; // made when first needed
    SINEW_LIST_OF(sinew_hold) list;
    uint32_t *hold_of; // by function, from 1
    bool stepping;     // if not, the states may have been changed from outside
    // While amending: the surface that is turned to its upper side, from 1; or 0 while the holds are first applied.
    uint32_t turned;

    SINEW_LIST_OF(sinew_surface) surfaces; // with one more to end the lists
    size_t surface_count;
    sinew_cells members;           // holds
    sinew_weighted_cells terms;    // the leaders' rates, as sums over the cells of derivatives
    sinew_weighted_cells effects;  // what turning each surface adds to cells
    sinew_skyline matrix;          // of what each effect does to each rate
    struct sinew_sliding *sliding; // made when first needed
} sinew_holds;

sinew_holds sinew_make_holds(sinew_functions *functions);
sinew_propagation *sinew_propagation_of(sinew_holds *holds);

static inline sinew_hold *sinew_hold_of(const sinew_holds *holds, size_t index) {
    return holds->hold_of[index] ? &holds->list.items[holds->hold_of[index] - 1] : NULL;
}

// On the side of that value. The hold lasts until it lapses.
sinew_hold *sinew_hold_switch(sinew_holds *holds, size_t index, double value);
// After any change to the list: takes out those that have lapsed, and has the plan amended while any are left.
void sinew_renew_holds(sinew_holds *holds);

// ---- Between the files of this folder ----

#define SINEW_SUM_NOISE (16 * DBL_EPSILON) // against its terms

// Leaves the nodes of the function's element in its source's `values`, with no switch held.
void sinew_evaluate_around(const sinew_holds *holds, size_t index);
// Leaves the function's rate as the only `terms`. `first` says that it is the first since an evaluation.
void sinew_find_gradient(sinew_holds *holds, size_t index, bool first);
// Appends what turning a surface would add to the cells.
void sinew_find_effects(sinew_holds *holds, uint32_t surface);
// With all surfaces on their lower sides: finds their shares, and mixes the cells.
void sinew_mix_sides(sinew_holds *holds);

// ---- Sliding ----

// Decides which jumps slide from here, among those that did and those within `bands` of a level. Any that lets go, or
// lies exactly on a level, is held on the side that it is leaving for. Returns whether a derivative may have changed.
bool sinew_find_surfaces(sinew_holds *holds, const double *values, const double *bands);

#endif
