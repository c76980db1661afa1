// The inputs and outputs of a linear model.
#ifndef SINEW_STUDY_LINEAR_PORTS_H
#define SINEW_STUDY_LINEAR_PORTS_H

#include "study/frozen.h"

typedef SINEW_LIST_OF(const char *) sinew_texts;

typedef struct sinew_disturbance {
    const sinew_variable *variable;
    const uint32_t *cells; // several, if the members of a link to many share the value
    size_t count;
} sinew_disturbance;

typedef struct sinew_ports {
    sinew_sim *sim;
    SINEW_LIST_OF(sinew_disturbance) inputs;
    SINEW_LIST_OF(uint32_t) outputs;       // their cells
    sinew_nodes nodes;                     // that compute those, outside the plan
    size_t spare_cells;                    // which they write, past the model's last
    sinew_texts input_names, output_names; // an output for each number of each expression
    uint32_t loop;                         // the cell at which a loop is opened, or 0
} sinew_ports;

// Refuses what is wrong in the request's ports. The names go in `lasting`, and the rest in scratch memory.
sinew_ports sinew_open_ports(sinew_sim *sim, const sinew_linear_request *request, sinew_arena *lasting);

#endif
