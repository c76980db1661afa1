// The data of a fit, and the model's misfit to them.
#ifndef SINEW_STUDY_FIT_RECORDS_H
#define SINEW_STUDY_FIT_RECORDS_H

#include "study/fit/squares.h"
#include "study/gradient/values.h"

#include <sinew/fit.h>
#include <stdatomic.h>

// One file, and the experiment that it comes from: the fitted inputs, then its own, and a measure for each column.
typedef struct sinew_data_record {
    const char *file;
    sinew_experiment experiment;
    const char **units;  // by column: that its numbers were converted from, or NULL
    const double *times; // ascending, each once
    size_t time_count;
    size_t first, end; // of its residuals
} sinew_data_record;

typedef struct sinew_fit_data {
    SINEW_LIST_OF(sinew_data_record) records;
    size_t value_count, column_count;
    SINEW_LIST_OF(sinew_residual) residuals;
    SINEW_LIST_OF(size_t) places; // by residual: of its number among those that its record measures
    bool all_weighted;            // every column has a sigma
    double rtol;
} sinew_fit_data;

// `fitted` has the fitted inputs, which begin at `start`, and `plain` is a replica with none. Refuses what is wrong
// with the files, the columns or the records' settings.
sinew_fit_data sinew_read_fit_data(const sinew_experiment *fitted, sinew_replica *plain,
                                   const sinew_fit_request *request, const double *start);

// What one thread needs to run the records. It lives in an arena of that thread's.
typedef struct sinew_misfit {
    const sinew_fit_data *data;
    const atomic_bool *cancelled;
    atomic_uint_fast64_t *runs, *failed_runs;
    sinew_replica *replicas; // by record
    double *inputs, *values, *slopes;
    size_t failed; // the record whose replica has the latest error
    bool left_fixed_steps;
} sinew_misfit;

// It needs its first four members. Close it even after a fault.
void sinew_open_misfit(sinew_misfit *misfit, sinew_arena *arena);
void sinew_close_misfit(sinew_misfit *misfit);
// As sinew_squares wants it. A residual is (model - measured)/sigma.
sinew_evaluation sinew_evaluate_misfit(void *context, const double *values, double *residuals, double *jacobian);
// The measures of one record at any times, [time][column].
bool sinew_sample_record(sinew_misfit *misfit, size_t record, const double *values, const double *times, size_t count,
                         double *measures);

#endif
