// The search for an experiment's best inputs, over a unit cube that stands for their ranges:
//   1. a sampling of evenly spread cases, run as a sweep is;
//   2. side by side, DIRECT-L over the whole cube, and rough descents from the best of the sampling's valleys;
//   3. a polish of the best point: by its gradient, or else by a simplex that is started afresh until it stays.
// No stage depends on the threads.
#ifndef SINEW_STUDY_OPTIMIZE_SEARCH_H
#define SINEW_STUDY_OPTIMIZE_SEARCH_H

#include "study/dispatch.h"
#include "study/optimize/minimizer.h"

typedef struct sinew_optimization {
    sinew_experiment experiment;
    const sinew_optimize_request *request;
    const sinew_nlopt *nlopt;
    sinew_fitted *fitted;
    sinew_cluster cluster;
    sinew_workers *workers;
    atomic_uint_fast64_t runs, failed_runs;
    double expected_runs;
} sinew_optimization;

// The inputs of a case of the sampling.
void sinew_spread_inputs(const sinew_optimization *search, uint64_t index, double *row);
// Fills in `fitted` and returns the objective there, or raises a fault.
double sinew_find_optimum(sinew_optimization *search);

#endif
