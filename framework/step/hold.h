// Holding switches on one side, so that a step sees a smooth law; or between their sides, while they slide.
//
// The plan runs as ever. Then the few elements with a held switch are computed again from their pieces, and the
// change is passed on to what reads them.
#ifndef SINEW_STEP_HOLD_H
#define SINEW_STEP_HOLD_H

#include "derive/linearized.h"
#include "plan/propagation.h"
#include "step/functions.h"

typedef struct sinew_hold {
    uint32_t index;   // of its function
    uint32_t surface; // from 1, if it slides
    double
        sides[2];  // it is held on the first; if it slides, they belong to the lower and the upper side of the surface
    double offset; // keeps the function on that side, where drift or rounding has left it just off
    double value;  // of the function, after the latest step; NaN if it is known to have jumped
    double band;   // how far from that it can be without having jumped
    bool has_arrived; // on its level, and is not just within the band of that
    bool lapsed;      // it has jumped, or been carried past its level
} sinew_hold;

// Where one or more switching functions are zero, and slide (step/sliding.h).
typedef struct sinew_surface {
    uint32_t leader; // the function that is kept still
    int order;       // of its derivative that the switch acts on: 1 for friction, 2 for a relay on a position
    double share;    // of the upper side; it slides while this is between 0 and 1
    double margin;   // positive until then
    double response; // of that derivative to the share; negative where both sides can lead onto the surface
    double residual; // what is left of that derivative
    int bound;       // while the surfaces are being chosen: -1 or 1 if its share is kept at that side
    bool freed;      // likewise: it has been set free of a side
    bool turned;     // to its upper side, while its effect is found
    bool was_second; // it was of second order until they were chosen anew
    bool crowded;    // too many others act with it in one expression
    size_t first_member, first_term; // in the lists of those; each surface's end where the next one's begin
} sinew_surface;

typedef struct sinew_holds {
    sinew_amendment amendment; // first, so that the plan's call can get back from it
    sinew_functions *functions;
    sinew_propagation *propagation; // made when first needed
    SINEW_LIST_OF(sinew_hold) list;
    uint32_t *hold_of; // by function, from 1
    bool stepping;     // if not, the states may have been changed from outside
    bool turning;      // while amending: some surfaces are turned, after the holds have been applied

    SINEW_LIST_OF(sinew_surface) surfaces; // with one more to end the lists
    size_t surface_count;
    sinew_cells members;           // holds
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

// Leaves the nodes of the function's element in its source's `values`, with no switch held.
void sinew_evaluate_around(const sinew_holds *holds, size_t index);
// On a surface of second order, what its switches compare is taken to be equal, or a root of the difference would turn
// the least drift into a steep slope. By node of the function's element, in scratch memory: one more than the number or
// the earlier node that stands for it, or 0. NULL if there is none.
const uint32_t *sinew_find_equal_nodes(const sinew_holds *holds, size_t index);
// Changes the evaluation to that with some surfaces on their upper sides. The caller must put the cells back, and end
// the propagation.
sinew_propagation *sinew_turn_surfaces(sinew_holds *holds, const uint32_t *surfaces, size_t count);

#endif
