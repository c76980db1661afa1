// The work of sinew_linearize(): the matrices, and then what is asked of them.
#ifndef SINEW_STUDY_LINEAR_LINEARIZATION_H
#define SINEW_STUDY_LINEAR_LINEARIZATION_H

#include "study/linear/ports.h"
#include "study/pivoted.h"

typedef struct sinew_delay {
    uint32_t input, output; // cells
    double time;
} sinew_delay;

typedef struct sinew_linearization {
    sinew_sim *sim;
    const sinew_linear_request *request;
    sinew_linear_model *result;
    sinew_arena *lasting;
    bool settles; // it moves to an equilibrium first
    sinew_frozen frozen;
    sinew_ports ports;
    SINEW_LIST_OF(uint32_t) kept; // the states of the linear model, in the user's order
    SINEW_LIST_OF(sinew_delay) delays;
    sinew_pivoted factors; // of the latest transfer, which must be released
} sinew_linearization;

// The outputs of the delays follow the states. Their rows give the delays' inputs, in place of rates.
typedef struct sinew_system {
    sinew_matrix a, b, c, d;
} sinew_system;

// Between the ports. It also notes in the result whether this is an equilibrium.
sinew_system sinew_find_matrices(sinew_linearization *job);
// From what the readers of the loop's cell get, round to what is computed for that cell.
sinew_system sinew_open_loop(sinew_linearization *job);

// These fill in their parts of the result. The first gives shapes to the `shaped` lowest modes.
void sinew_find_modes(sinew_linearization *job, size_t shaped);
sinew_response sinew_find_response(sinew_linearization *job, const sinew_system *system, const double *frequencies,
                                   size_t count);
sinew_margins sinew_find_loop_margins(sinew_linearization *job, const sinew_system *open);
void sinew_release_transfer(sinew_linearization *job);

// Reserves the files that suit the request and the result's size, and touches none. They are released with the result
// as their group.
sinew_output **sinew_claim_linear_files(const sinew_linearization *job);
void sinew_write_linear_files(const sinew_linearization *job, sinew_output *const *outputs);

#endif
