// Change propagation: what follows from changing a few cells of an evaluated plan, at the cost of only the elements
// that it reaches. A sum takes the change in each term, so a hub costs no more than any other reader.
#ifndef SINEW_PLAN_PROPAGATION_H
#define SINEW_PLAN_PROPAGATION_H

#include "base/heap.h"
#include "plan/plan.h"

enum { SINEW_UNMARKED = -1 };

// May change the `results` of a marked element: the components of a wire, or the slots of an update. With `as_before`,
// they are those that it gave before this propagation began.
typedef void sinew_amender(void *context, int64_t mark, bool as_before, double *results);

typedef struct sinew_propagation {
    sinew_model *model;
    sinew_arena *arena;
    SINEW_LIST_OF(struct sinew_dependent_element) elements; // in the plan's order
    SINEW_LIST_OF(struct sinew_reading_link) links;
    uint32_t *first_link; // by cell, from 1
    sinew_heap waiting;   // elements
    SINEW_LIST_OF(uint32_t)
    reached;        // cells, whether or not their values changed, in an order that values do not affect
    double *before; // by cell, for those
    bool *is_reached;
    sinew_name *nodes;      // their places among the elements
    uint32_t *copies;       // by sum, or NULL: the cell that has its terms from before the unknowns, or 0
    uint32_t first_solving; // among the elements
    const bool *pinned;     // by cell, or NULL: no change reaches it
    sinew_amender *amend;
    void *context;
} sinew_propagation;

sinew_propagation *sinew_make_propagation(const sinew_plan *plan, sinew_arena *arena);
void sinew_mark_element(sinew_propagation *propagation, const sinew_node *node, uint32_t element, int64_t mark);
int64_t sinew_mark_of(sinew_propagation *propagation, const sinew_node *node, uint32_t element);
// Appends the accesses of all that reads the cell.
void sinew_list_readers(const sinew_propagation *propagation, uint32_t cell, sinew_arena *arena, sinew_accesses *list);

static inline double sinew_value_before(const sinew_propagation *propagation, uint32_t cell) {
    return (propagation->is_reached[cell] ? propagation->before : propagation->model->state.cells)[cell];
}

// Either of these begins a change.
void sinew_recompute(sinew_propagation *propagation, const sinew_node *node, uint32_t element);
void sinew_change_cell(sinew_propagation *propagation, uint32_t cell, double value);
// Returns false if it came to a group, which cannot be run in part.
bool sinew_propagate(sinew_propagation *propagation);
// Makes it ready for the next changes.
void sinew_end_propagation(sinew_propagation *propagation);

#endif
