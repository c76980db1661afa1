// The derivatives of a run by the model's values, and fitting those values to measurements.
//
// As in sweep.h, these calls run copies of the model from its start, use the simulation's output folder and threads,
// and can be interrupted by sinew_stop(). What a result points to lasts until the next such call on the simulation.
#ifndef SINEW_FIT_H
#define SINEW_FIT_H

#include <sinew/sweep.h>

// ---- Gradients ----

typedef struct sinew_gradient_request {
    const sinew_named_text *measure; // {"x", "body.s"}, at the end of the run; a variable needs no name
    const char *const *by;           // params, constants and start values, up to a NULL; a vector gives its components

    void *context;
    sinew_progress_callback *on_progress;
} sinew_gradient_request;

typedef struct sinew_derivatives {
    const char *path; // of gradient.csv, or NULL if the simulation has no folder
    const char *const *by, *const *measures;
    size_t by_count, measure_count;
    const double *values;      // by measure
    const double *derivatives; // [by][measure]
    bool left_fixed_steps;     // the model jumps with its states, so `auto` has run it
} sinew_derivatives;

// Writes gradient.csv. Returns SINEW_FAILED if the run fails, or if a derivative does not exist.
SINEW_API sinew_status sinew_gradient(sinew_sim *sim, const sinew_gradient_request *request, sinew_derivatives *result);

// ---- Fitting ----

typedef struct sinew_fit_record {
    const char *file;             // its first column is the time
    const sinew_named_text *with; // {"body.v", "-3"}: paths, and their values in this experiment
} sinew_fit_record;

typedef struct sinew_fit_request {
    const sinew_fit_record *data;  // up to one whose `file` is NULL
    const sinew_named_text *match; // {"x", "body.s"}: a column, and what it measures
    const sinew_named_text *fit;   // {"k", "10:150"}: a path and its bounds, either of which may be left out, or ""
    const sinew_named_text *sigma; // {"x", "0.1"}: a column, and its standard deviation or a column of those
    uint64_t starts;               // the model's own values, and then points spread over the bounds; 0 means 1
    size_t curve_points;           // how many times each of the result's curves has, or 0

    void *context;
    sinew_progress_callback *on_progress;
} sinew_fit_request;

typedef struct sinew_estimate {
    const char *name;
    double value, std_error, low, high; // the last two bound a 95% interval
    bool at_bound;
} sinew_estimate;

typedef struct sinew_residual {
    size_t record, column; // places in `data` and `match`
    double time, measured, model, sigma;
} sinew_residual;

typedef struct sinew_fit_result {
    const char *path, *residuals_path, *correlations_path; // NULL if the simulation has no folder
    const sinew_estimate *estimates;
    size_t count;
    const double *correlations;      // [count][count]
    const sinew_residual *residuals; // record by record, in the order of the files' rows
    size_t residual_count;
    double sum_of_squares; // of (measured - model)/sigma
    const double *curves;  // [record][point][the time, then each column]
    uint64_t runs, failed_runs;
    uint64_t starts, starts_agreeing; // those that came to the best fit
    bool left_fixed_steps;
} sinew_fit_result;

// Bounded least squares. Writes fit.csv, residuals.csv and correlations.csv. Returns SINEW_FAILED, and writes nothing,
// if it does not converge or if the data cannot tell some values apart.
SINEW_API sinew_status sinew_fit(sinew_sim *sim, const sinew_fit_request *request, sinew_fit_result *result);

#endif
