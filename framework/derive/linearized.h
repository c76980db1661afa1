// The model's graph, linearised: an edge from each computed cell to each cell that it reads, weighted with the partial
// derivative. Wires and traced laws give exact weights, for many elements at a time, and an opaque law gives its
// tangents or is differenced alone. A row of a Jacobian is then one walk back from a cell, so its cost does not depend
// on the rest of the model.
#ifndef SINEW_DERIVE_LINEARIZED_H
#define SINEW_DERIVE_LINEARIZED_H

#include "base/heap.h"
#include "expr/derivative.h"
#include "plan/plan.h"

// Of a cell.
enum {
    SINEW_INDEPENDENT = 1, // the derivatives are by it
    SINEW_DEPENDENT = 2,   // it is, or reads, such a cell
    SINEW_MOVING = 4,      // and does so through a branch that is taken
};

// The edges of a cell that one element writes or adds to.
typedef struct sinew_edges {
    const uint32_t *sources;
    const double *weights;
    uint32_t count;
    uint32_t next; // of the same cell, or 0. Earlier work has lower numbers.
} sinew_edges;

typedef sinew_indices sinew_cells;

typedef struct sinew_visit {
    uint32_t cell, edges;
} sinew_visit;

typedef struct sinew_linearized {
    sinew_plan *plan;
    sinew_arena *arena;
    size_t cell_count; // those past the model's belong to nodes outside the plan
    double *spare_cells;
    uint8_t *traits;
    // Without this, the weights need only suit Newton's method. With it, every output has edges, a kink has the mean of
    // its slopes, and a jump has NaN.
    bool closely;
    bool for_steps;   // set it before adding passes: only what the model reads has edges, and weights are found often
    bool strictly;    // slopes that do not add up where several inputs move at once are NaN too
    bool has_corners; // some local may be at a kink or a jump
    const sinew_nodes *flat;     // or NULL: on a jump, these keep the slopes of the side that they are on
    const sinew_node *slopeless; // or NULL: its differences found no slope in the latest weighing; an opaque one if any
    size_t widest;               // a reduction or a group that reads more gets no edges
    bool complete;               // none did
    sinew_rules rules;
    SINEW_LIST_OF(struct sinew_local_function *) locals;
    SINEW_LIST_OF(sinew_edges) edges;
    uint32_t *first_edges; // by cell
    double *workspace;
    size_t workspace_size;
    double *changes; // by cell, or NULL: zeros, between the tangents of groups

    // Of the latest walk.
    double *adjoints; // by cell
    bool *is_reached;
    sinew_cells reached;
    sinew_heap waiting; // cells, the one with the latest edges first
    SINEW_LIST_OF(sinew_visit) visits;
} sinew_linearized;

// Then mark the independent cells, and add the passes in their order.
sinew_linearized *sinew_begin_linearizing(sinew_plan *plan, size_t spare_cells, size_t widest, bool closely,
                                          sinew_arena *arena);
static inline void sinew_mark_independent(sinew_linearized *graph, uint32_t cell) {
    graph->traits[cell] = SINEW_INDEPENDENT | SINEW_DEPENDENT | SINEW_MOVING;
}
void sinew_linearize_pass(sinew_linearized *graph, const sinew_pass *pass);
// Those that are outside the plan, such as a probe's.
void sinew_linearize_nodes(sinew_linearized *graph, const sinew_nodes *nodes);

// The plan must be evaluated. It also gives the spare cells their values. `least` is for sinew_difference_quickly().
void sinew_find_weights_of_edges(sinew_linearized *graph, double least);

// Lists in `reached` the cells that this one depends on, and leaves its derivatives by them in `adjoints`. After
// `budget` edges it follows only the variables of the cell's own module, and returns false.
bool sinew_walk_back(sinew_linearized *graph, uint32_t cell, size_t budget);

static inline double *sinew_address_of(const sinew_linearized *graph, uint32_t cell) {
    const sinew_model *model = graph->plan->model;
    return cell < model->graph->cell_count ? &model->state.cells[cell]
                                           : &graph->spare_cells[cell - model->graph->cell_count];
}

#endif
