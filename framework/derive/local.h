// One pass, or one group, as a function from cells to cells with the partials of each element.
#ifndef SINEW_DERIVE_LOCAL_H
#define SINEW_DERIVE_LOCAL_H

#include "derive/linearized.h"

// Where the weights of one partial lie. Those of one result are together, element after element, as a walk reads them.
typedef struct sinew_weight_column {
    double *first;
    size_t stride;
} sinew_weight_column;

typedef struct sinew_local_function {
    const sinew_pass *pass;
    size_t count, input_count, result_count; // an update has an input for each slot
    uint32_t *cells, *targets;               // [element][input] and [element][result]; the zero cell for none
    const double **data;                     // by input of a wire: its numbers by element, in place of cells; or NULL
    bool *dependent;                         // by input: in some element
    uint32_t *results;                       // nodes of the graph, or for an opaque update, slots

    sinew_graph graph; // empty if it is opaque, or may iterate
    size_t own_nodes;  // before those of the derivatives
    sinew_partials partials;
    sinew_weight_column *weights; // by partial; a reduction has one, like its sources
    uint32_t boundary;            // a condition: the chain rule may not hold
    sinew_cells schedule;         // the nodes to compute
    uint32_t *columns;            // by node: its place in the schedule
    sinew_scalar_program program; // that does the same for a single element, more quickly

    sinew_call group;
    struct sinew_implicit_function *implicit; // for the unknowns, in place of all the rest
} sinew_local_function;

static inline double *sinew_input_of(const sinew_linearized *graph, const sinew_local_function *local, size_t element,
                                     size_t input) {
    if (local->data && local->data[input])
        return (double *)&local->data[input][sinew_pass_element(local->pass, element)];
    return sinew_address_of(graph, local->cells[element * local->input_count + input]);
}

static inline double *sinew_weight_at(const sinew_local_function *local, size_t element, size_t partial) {
    return local->weights[partial].first + element * local->weights[partial].stride;
}

// Elements whose partials are computed together.
enum { SINEW_LOCAL_CHUNK = 32 };

// Finds the weights of one element by other means than the local's graph, which leaves them as a first guess.
void sinew_difference_element(sinew_linearized *graph, const sinew_local_function *local, size_t index, double least);

// Returns whether any of the sources is dependent. If none is, or without weights, it adds no edges.
bool sinew_add_edges(sinew_linearized *graph, uint32_t target, const uint32_t *sources, const double *weights,
                     size_t count);

// The unknowns' own cells come last among the spare ones.
size_t sinew_count_implicit_cells(const sinew_plan *plan);
struct sinew_implicit_function *sinew_add_implicit_function(sinew_linearized *graph, const sinew_node *node);
void sinew_weigh_implicit_function(sinew_linearized *graph, const struct sinew_implicit_function *own);

#endif
