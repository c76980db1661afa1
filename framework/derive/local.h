// One pass, or one group, as a function from cells to cells with the partials of each element.
#ifndef SINEW_DERIVE_LOCAL_H
#define SINEW_DERIVE_LOCAL_H

#include "derive/linearized.h"

typedef struct sinew_local_function {
    const sinew_pass *pass;
    size_t count, input_count, result_count; // an update has an input for each slot
    double **inputs;                         // [element][input]
    uint32_t *input_cells, *targets;         // likewise, and [element][result]; the zero cell for none
    bool *dependent;                         // by input: in some element
    uint32_t *results;                       // nodes of the graph, or for an opaque update, slots

    sinew_graph graph; // empty if it is opaque
    size_t own_nodes;  // before those of the derivatives
    sinew_partials partials;
    uint32_t boundary;    // a condition: the chain rule may not hold
    sinew_cells schedule; // the nodes to compute
    uint32_t *columns;    // by node: its place in the schedule

    sinew_call group;
    double *weights; // [element][partial]; for a reduction, like its sources
} sinew_local_function;

// Elements whose partials are computed together.
enum { SINEW_LOCAL_CHUNK = 32 };

// Finds the weights of one element by other means than the local's graph, which leaves them as a first guess.
void sinew_difference_element(sinew_linearized *graph, const sinew_local_function *local, size_t element, double least);

#endif
