// Run one model many times: over products of values and random draws, or in search of the best values.
//
// Both calls run copies of the model from its start, and leave the simulation itself where it is. They use its output
// folder and its threads, and sinew_stop() interrupts them. Callbacks come on the calling thread. What a result points
// to lasts until the next of these calls on the simulation.
#ifndef SINEW_SWEEP_H
#define SINEW_SWEEP_H

#include <sinew/sinew.h>

// Lists of these end with an entry whose `text` is NULL. A NULL list is empty.
typedef struct sinew_named_text {
    const char *name, *text;
} sinew_named_text;

// ---- Sweeps ----

typedef struct sinew_sweep_request {
    // Each name is a path, as sinew_set() takes. The cases are the product of `vary`, the last changing fastest, and
    // `samples` cases for each of those.
    const sinew_named_text *vary; // {"k", "[1, 2, 5]"}, "linspace(1, 5, 9)" or "geomspace(1, 100, 3)"
    const sinew_named_text *draw; // {"m", "normal(1, 0.1)"}, drawn anew for each case and each element
    uint64_t samples;
    const sinew_named_text *measure; // {"x", "body.s"}, at the end of each case; a variable needs no name
    bool track;                      // modules write their files for each case, in a folder case_N
    bool mpi;                        // every rank of MPI_COMM_WORLD makes this call, and rank 0 gets the results

    void *context;
    sinew_progress_callback *on_progress;
    // Gets each case in order, resumed ones too, with a number for each column. A failed one's measures are NaN.
    // The result's counts of cases and columns are set by then.
    void (*on_case)(void *context, uint64_t index, const double *numbers, bool ok);
} sinew_sweep_request;

// The statistics are of the finite values in the cases that did not fail, and NaN if there are none.
typedef struct sinew_sweep_column {
    const char *name;
    uint64_t count;
    double mean, deviation, min, max;
    double p5, median, p95;    // of the kept rows
    const double *kept;        // by kept row
    const sinew_value *values; // the list of an input that gives places in it; or NULL
} sinew_sweep_column;

typedef struct sinew_sweep_result {
    const char *path;                      // of sweep.csv; NULL if it was not written, as on other ranks
    uint64_t cases, done, failed, resumed; // `done` includes the failed and the resumed
    int threads, ranks;                    // the threads of all ranks
    int lanes;                             // the most cases that a thread runs side by side
    // The inputs, then the measures. An input whose values are not plain numbers gives their places in its list.
    const sinew_sweep_column *columns;
    size_t input_count, column_count;
    size_t kept;                // rows: every case that did not fail, or in a large sweep an even random sample of them
    const uint64_t *kept_cases; // by kept row
} sinew_sweep_result;

// Writes sweep.csv, or goes on with that of the same sweep if it was interrupted. Returns SINEW_FAILED if a case
// failed or a stop came, and the result is then filled in too. An old file is replaced only once a case succeeds.
SINEW_API sinew_status sinew_run_sweep(sinew_sim *sim, const sinew_sweep_request *request, sinew_sweep_result *result);

// ---- Optimising ----

typedef struct sinew_optimize_request {
    const sinew_named_text *fit; // {"k", "10:150"}: a path and its range
    const char *objective;       // an expression, at the end of a run
    bool maximize;
    uint64_t samples;   // the runs of the first sampling; 0 chooses by the cost of a run
    uint64_t most_runs; // that the last polish may take to converge; 0 means 2000 for each fitted value

    void *context;
    sinew_progress_callback *on_progress;
} sinew_optimize_request;

typedef struct sinew_fitted {
    const char *name;
    double value, low, high;
    bool idle; // the objective is the same with it at either end of its range
} sinew_fitted;

typedef struct sinew_optimum {
    const char *path; // of optimum.csv; NULL without an output folder
    const sinew_fitted *fitted;
    size_t count;
    double objective;
    uint64_t runs, failed_runs;
} sinew_optimum;

// Searches the whole ranges, and writes optimum.csv. Returns SINEW_FAILED, and no optimum, if no run gives a finite
// objective, if the objective never changes, or if the search does not converge.
SINEW_API sinew_status sinew_optimize(sinew_sim *sim, const sinew_optimize_request *request, sinew_optimum *optimum);

#endif
