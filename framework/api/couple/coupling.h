// What the library keeps behind couple.h. offers.c reads the model, ports.c wires it, dependencies.c and choices.c find
// what feeds through, jacobian.c by how much, and exchange.c runs it.
#ifndef SINEW_API_COUPLE_COUPLING_H
#define SINEW_API_COUPLE_COUPLING_H

#include "api/lookahead.h"
#include <sinew/couple.h>

// The module that holds the inputs, as u0, u1 and so on.
#define SINEW_INPUTS "_coupled_inputs"

typedef struct sinew_coupling {
    sinew_lookahead ahead;
    double time, slack; // of the latest advance
    size_t input_count;
    sinew_handle *handles;
    double *applied;                  // the inputs that the model has
    const sinew_declaration *outputs; // its watches are the ports, in order
} sinew_coupling;

// Refuses a simulation that has none.
sinew_coupling *sinew_coupling_of(sinew_sim *sim);

size_t sinew_count_outputs(const sinew_coupling *coupling);
const uint32_t *sinew_find_input_cells(sinew_sim *sim, sinew_arena *arena);
void sinew_differentiate_outputs(sinew_sim *sim, double *jacobian);
// The type that adds to a body's sum of this name, or NULL.
const char *sinew_adder_of(const char *sum);

// What other values of the params could connect to any input.
typedef struct sinew_choices {
    sinew_indices cells;
    const bool *outputs; // by output
    bool shape;          // they may change a count or a link, and so anything
} sinew_choices;

// In scratch memory. Where the params decide whether an input feeds through, it is withheld no longer.
sinew_choices sinew_find_choices(sinew_sim *sim);

#endif
