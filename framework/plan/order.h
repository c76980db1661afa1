// Ordering the model's nodes by the flow of data.
#ifndef SINEW_PLAN_ORDER_H
#define SINEW_PLAN_ORDER_H

#include "model/nodes/update.h"

// Elements of one node that do not depend on each other.
typedef struct sinew_pass {
    sinew_node *node;
    const uint32_t *elements; // ascending, or NULL for all
    size_t count;
    bool needed; // for the derivatives, and not only by observers
    bool full;   // if needed: more than derivatives is read from it
} sinew_pass;

typedef SINEW_LIST_OF(sinew_pass) sinew_passes;

static inline uint32_t sinew_pass_element(const sinew_pass *pass, size_t k) {
    return pass->elements ? pass->elements[k] : (uint32_t)k;
}

typedef struct sinew_orders {
    sinew_passes running, starting; // of an evaluation, and those that find the initial values
    sinew_passes torn;              // wires in loops, which are in neither. What they give is unknown.
    bool starts_from_unknowns;      // an initial value may need one
} sinew_orders;

// A cycle that has no wire to tear is refused.
sinew_orders sinew_order(sinew_model *model);
// Marks as `current` the withheld inputs of opaque laws that close no cycle. If it returns true, order the model again.
bool sinew_keep_inputs_current(sinew_model *model, sinew_passes running);

// Nodes that seem to form a cycle, since each reads a column that another writes.
typedef struct sinew_tangle {
    sinew_model *model;
    bool starting;
    uint32_t *writers_left, *first_reader; // by cell; zero between tangles
    sinew_passes *torn;                    // gets the wires that are torn in an evaluation; or NULL if none may be
    bool *torn_cells;                      // what those give
    const sinew_pass *members;
    size_t count;
} sinew_tangle;

// Orders them element by element.
void sinew_untangle(const sinew_tangle *tangle, sinew_passes *passes);

// Runs those that find the initial values.
void sinew_find_initial_values(sinew_model *model, sinew_passes passes);

#endif
