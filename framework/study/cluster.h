// The ranks of an MPI job. Rank 0 sends chunks to the others, and each comes back to the place that it left.
#ifndef SINEW_STUDY_CLUSTER_H
#define SINEW_STUDY_CLUSTER_H

#include "study/workers.h"

typedef struct sinew_cluster {
    int rank, ranks;
    int *threads; // by rank
    const struct sinew_transport *transport;
    struct sinew_mpi *mpi; // NULL until it is joined
    const sinew_experiment *experiment;
    sinew_work_item *slots;
} sinew_cluster;

// Loads MPI, and starts it unless the program has. Refuses ranks whose experiments differ. Even then, leave afterwards.
void sinew_join_cluster(sinew_cluster *cluster, const sinew_experiment *experiment);
// Rank 0 recalls the others, and drops the chunks that they still have.
void sinew_leave_cluster(sinew_cluster *cluster);

// For rank 0: makes room for chunks in `slots` places, sends the chunk of one, and takes one back if any has come.
void sinew_open_slots(sinew_cluster *cluster, sinew_work_item *slots, size_t count);
void sinew_send_chunk(sinew_cluster *cluster, int rank, size_t slot);
sinew_work_item *sinew_receive_chunk(sinew_cluster *cluster);
// For the others: has the workers run what comes, in the chunks of these items, until rank 0 leaves.
void sinew_serve_cluster(sinew_cluster *cluster, sinew_workers *workers, sinew_work_item *items, size_t count);

#endif
