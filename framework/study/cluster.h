// The ranks of an MPI job. Rank 0 sends lots to the others, and each comes back to the place that it left.
#ifndef SINEW_STUDY_CLUSTER_H
#define SINEW_STUDY_CLUSTER_H

#include "study/crew.h"

typedef struct sinew_cluster {
    int rank, ranks;
    int *threads; // by rank
    const struct sinew_transport *transport;
    struct sinew_mpi *mpi; // NULL until it is joined
    const sinew_experiment *experiment;
    sinew_errand *slots;
} sinew_cluster;

// Loads MPI, and starts it unless the program has. Refuses ranks whose experiments differ. Even then, leave afterwards.
void sinew_join_cluster(sinew_cluster *cluster, const sinew_experiment *experiment);
// Rank 0 recalls the others, and drops the lots that they still have.
void sinew_leave_cluster(sinew_cluster *cluster);

// For rank 0: makes room for lots in `slots` places, sends the lot of one, and takes one back if any has come.
void sinew_open_slots(sinew_cluster *cluster, sinew_errand *slots, size_t count);
void sinew_send_lot(sinew_cluster *cluster, int rank, size_t slot);
sinew_errand *sinew_receive_lot(sinew_cluster *cluster);
// For the others: has the crew run what comes, in the lots of these errands, until rank 0 leaves.
void sinew_serve_cluster(sinew_cluster *cluster, sinew_crew *crew, sinew_errand *errands, size_t count);

#endif
