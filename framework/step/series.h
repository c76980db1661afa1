// Taylor series in the time: a value with its first two derivatives, found by following an expression back through the
// model's wires and updates to the states. A derivative that cannot be followed, such as that of an unknown, is NaN.
#ifndef SINEW_STEP_SERIES_H
#define SINEW_STEP_SERIES_H

#include "expr/derivative.h"
#include "model/nodes/writers.h"

typedef struct sinew_series {
    double value, rate, curve;
    double size; // of the numbers that it was made from, which tells its rounding error
    bool moves;  // it depends on a state or the time
} sinew_series;

enum { SINEW_MOST_MET = 4 };

static const double SINEW_NEGLIGIBLE_SHARE = 0.01; // times rtol: the share of a motion's scale that counts as none

// One element of a graph.
typedef struct sinew_graph_element {
    const sinew_graph *graph;
    const double *const *addresses; // of its inputs, `stride` apart
    size_t stride;
    const uint32_t *results;
    const uint32_t *equals; // as sinew_find_equal_nodes() gives them
} sinew_graph_element;

// How the states move. The plan must be evaluated.
typedef struct sinew_flow {
    sinew_model *model;
    sinew_writers writers;
    bool through_sums; // such as those of forces, which takes a list of all that adds to them
    sinew_rules rules;
    const struct sinew_operation_partials **partials; // by opcode, made when first needed
    uint32_t *rates;                                  // by the cell of a state: that of its derivative
    double *pushes;                                   // likewise: what is added to its derivative
    bool frozen;                                      // time stands still, and the pushes alone move the states
    bool bent;                                        // set when a series is not linear in the states
    bool steep;                                       // set when a series meets an infinite slope, as of a root at zero
    bool chose;                   // set when a series follows one of several moving items of a min() or max()
    uint32_t met[SINEW_MOST_MET]; // the first states, or the time, that series have come to
    size_t met_count;
    // Or NULL. Gives a graph that stands for an element of a node, or none.
    sinew_graph_element (*replace)(void *context, const sinew_node *node, uint32_t element);
    void *context;
    int depth;
    long visits_left;
    const struct sinew_open_cell *open; // the innermost of those that are being followed
    struct sinew_known_series *known;   // made when first needed
    uint64_t calls;
} sinew_flow;

sinew_flow sinew_make_flow(sinew_model *model, bool through_sums);
// One result of a wire, up to its rate if `order` is 1 and its curve if 2.
sinew_series sinew_series_of(sinew_flow *flow, const sinew_node *wire, uint32_t component, uint32_t element, int order);
// A node of a graph, up to its curve.
sinew_series sinew_series_of_node(sinew_flow *flow, const sinew_graph_element *element, uint32_t node);

#endif
