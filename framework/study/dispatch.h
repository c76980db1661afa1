// Handing out cases as threads and ranks come free, and delivering their rows in order, in bounded memory.
#ifndef SINEW_STUDY_DISPATCH_H
#define SINEW_STUDY_DISPATCH_H

#include "study/cluster.h"

typedef struct sinew_dispatch {
    const sinew_experiment *experiment;
    sinew_workers *workers;
    sinew_cluster *cluster; // with no MPI, one rank
    uint64_t first, end;    // of the cases
    void *context;
    void (*fill)(void *context, uint64_t index, double *row); // with its inputs
    void (*deliver)(void *context, const sinew_case_chunk *chunk);
    void (*report)(void *context); // some times a second
} sinew_dispatch;

// This process alone.
sinew_cluster sinew_lone_cluster(const sinew_experiment *experiment);
// For rank 0. Returns false if a stop came first. After that or a fault, the workers still have items.
bool sinew_dispatch_cases(const sinew_dispatch *dispatch);
// For the other ranks.
void sinew_serve_cases(const sinew_dispatch *dispatch);

#endif
