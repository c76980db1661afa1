// Sliding, after Filippov. Where one or more switching functions are zero, and the motion on either side leads onto
// that surface, the two sides are mixed so that the states stay on it.
//
// A surface's effect is what turning it from its lower to its upper side adds to the cells. With several surfaces the
// mix is linear in each one's share. The shares that keep every function still are solved for in each evaluation.
#ifndef SINEW_STEP_SLIDING_H
#define SINEW_STEP_SLIDING_H

#include "derive/linearized.h"
#include "step/hold.h"
#include "step/multipliers.h"
#include "step/series.h"

#include <float.h>

#define SINEW_SUM_NOISE (16 * DBL_EPSILON) // against its terms

enum { SINEW_MOST_FACTORS = 6 };

// A term of the mix: some effects, times the shares of some surfaces. Most have one alone.
typedef struct sinew_monomial {
    uint32_t count, surfaces[SINEW_MOST_FACTORS];
    uint32_t next; // with the same first surface, or 0
    size_t first_effect, end_effect;
    double added; // how much of them the cells hold
} sinew_monomial;

typedef struct sinew_sliding {
    sinew_holds *holds;
    sinew_model *model;
    sinew_flow flow;
    // By order, for a function that reads computed cells. Each is made when first needed.
    struct {
        sinew_linearized *graph;
        bool weighed; // in this evaluation
    } linearized[2];
    double *speeds; // by function: the fastest that a switch on an acceleration has been crossed
    bool *recorded; // by cell, or NULL: a module follows it, and does not just delay it
    bool stopping;  // on surfaces of second order, which needs their functions' true rates

    sinew_weighted_cells terms, effects;
    SINEW_LIST_OF(sinew_monomial) products; // first each surface alone; empty when those have changed
    struct sinew_tally *tallies;            // by cell
    sinew_multipliers system;
} sinew_sliding;

typedef enum sinew_settlement {
    SINEW_UNCHANGED,
    SINEW_CHANGED, // a derivative may have
    SINEW_STOPPED, // so have the states, which may put more switches on their levels
} sinew_settlement;

// Decides which jumps slide from here, among those that did and those within `bands` of a level. Any that lets go, or
// lies exactly on a level, is held on the side that it is leaving for.
sinew_settlement sinew_find_surfaces(sinew_holds *holds, const double *values, const double *bands, double rtol);

// ---- Between the files of this folder ----

// Made when first needed.
sinew_sliding *sinew_sliding_of(sinew_holds *holds);
// Call it when the plan has been evaluated anew, before any gradients.
void sinew_forget_gradients(sinew_sliding *own);
// Appends to `terms` what the function's derivative of that order gets from cells: for 0 from the states and the time,
// and for 1 or 2 from the derivatives of states.
void sinew_find_gradient(sinew_sliding *own, size_t index, int order);
sinew_series sinew_series_of_function(sinew_sliding *own, size_t index);

// With all surfaces on their lower sides: lists the products, and their effects.
void sinew_find_products(sinew_sliding *own);
void sinew_add_effects(sinew_sliding *own, const sinew_monomial *product, double share);
// Likewise: finds their shares, and mixes the cells.
void sinew_mix_sides(sinew_sliding *own);
// Moves the states onto the surfaces of second order, and takes away their speed across them.
void sinew_stop_on_surfaces(sinew_sliding *own);

#endif
