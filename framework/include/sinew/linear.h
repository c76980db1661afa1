// Where a model settles, and how it behaves near a state.
//
// These calls hold the time still, after the events of the present instant. They refuse a model whose memory is not
// all in its states: one with a sampled block, or with a delay unless they say otherwise. sinew_stop() interrupts them.
// What a result points to lasts until the next of these calls, or of sinew_describe().
#ifndef SINEW_LINEAR_H
#define SINEW_LINEAR_H

#include <sinew/sinew.h>

// ---- Equilibrium ----

// Moves the states to the stable equilibrium that damping would reach, and has each Tracker write that row. A run may
// go on from there. If none is found it returns SINEW_FAILED, with the states and the files as they were.
SINEW_API sinew_status sinew_steady(sinew_sim *sim);

// Each list ends with NULL, and may be NULL.
typedef struct sinew_steady_request {
    bool nearest; // find the equilibrium nearest the present states, stable or not. Delays then pass their inputs on.
    // Before a run, these find values for some inputs at which as many targets are met, and imply `nearest`. The
    // inputs are then set to those values, which sinew_get() reads.
    const char *const *trim;    // "throttle" or "push.f.x": a param or an input, of one number
    const char *const *targets; // "car.v=30"
} sinew_steady_request;

// The same, with these choices.
SINEW_API sinew_status sinew_find_equilibrium(sinew_sim *sim, const sinew_steady_request *request);

// ---- Linear models ----

// Past this many states the files are sparse, and only the lowest modes can be had, up to the second limit.
enum { SINEW_MOST_MODAL_STATES = 2000, SINEW_MOST_LOWEST_MODES = 400 };

// Each list ends with NULL, and may be NULL.
typedef struct sinew_linear_request {
    const char *const *inputs;  // "body.f": a disturbance is added to it. A vector makes an input of each component.
    const char *const *outputs; // "gap=b.s - a.s", or a variable or selection alone
    bool steady;                // move to the equilibrium first
    bool write_files;           // in the output folder
    size_t modes;               // find only this many, the lowest, with their shapes; 0 for all, without

    // With either of these, delays are taken exactly. A model that has one then gets no matrices and no modes.
    const char *frequencies; // in Hz: "[0.1, 1]", "linspace(1, 5, 9)" or "geomspace(0.1, 100, 50)"; or NULL
    const char *loop;        // "pid.y": the number at which a loop is opened, for its margins; or NULL

    bool for_plots;              // also find the shapes and a response that were not asked for, and write neither
    sinew_steady_request search; // if it asks for anything, that implies `steady`
} sinew_linear_request;

typedef struct sinew_matrix_entry {
    uint32_t row, column;
    double value;
} sinew_matrix_entry;

typedef struct sinew_labels {
    const char *const *names;
    size_t count;
} sinew_labels;

typedef struct sinew_matrix {
    sinew_labels rows, columns;
    const sinew_matrix_entry *entries; // those that are not zero, row after row
    size_t entry_count;
} sinew_matrix;

typedef struct sinew_mode {
    double real, imaginary; // in 1/s; of a pair, the one with the positive part
    double frequency;       // in Hz, undamped
    double damping_ratio;
} sinew_mode;

// A row of complex numbers for each of the lowest modes.
typedef struct sinew_shapes {
    sinew_labels columns;
    size_t count;
    const double *real, *imaginary; // row after row
} sinew_shapes;

// By frequency, then input, then output.
typedef struct sinew_response {
    const double *frequencies; // in Hz
    size_t count;
    const double *magnitudes, *phases; // the second in degrees, over -180 and up to 180
} sinew_response;

// Where there are several crossovers, of the one that is nearest to instability. With none the margin is infinite, and
// its frequency NaN.
typedef struct sinew_margins {
    double gain, phase;                     // a ratio, and degrees
    double gain_frequency, phase_frequency; // in Hz, at which each is measured
    sinew_response loop;                    // the loop's gain, at all the frequencies that were searched
} sinew_margins;

// x' = A x + B u and y = C x + D u, for small changes x of the states, u of the inputs and y of the outputs.
typedef struct sinew_linear_model {
    sinew_matrix a, b, c, d;
    const sinew_mode *modes; // by rising frequency
    size_t mode_count;
    const char *why_no_modes; // or NULL
    sinew_labels files;       // the paths that were written

    bool has_delays;      // so the matrices have their labels alone
    sinew_shapes shapes;  // in the outputs, or else the positions; the largest entry of each is 1
    sinew_shapes vectors; // the same in all the states, to the same scale unless a shape is zero
    sinew_response response;
    sinew_margins margins;

    // Away from an equilibrium, the state that changes fastest, and its rate. Otherwise NULL and 0.
    const char *unsteady;
    double residual;
} sinew_linear_model;

// Linearises about the present states.
SINEW_API sinew_status sinew_linearize(sinew_sim *sim, const sinew_linear_request *request, sinew_linear_model *result);

#endif
