// What a cluster needs of MPI. Open MPI and MPICH share no binary interface, so transport.c is compiled once for each,
// and a run loads the one that it needs. Only the calling thread uses MPI, whose errors end the job.
#ifndef SINEW_STUDY_MPI_TRANSPORT_H
#define SINEW_STUDY_MPI_TRANSPORT_H

#include "base/arena.h"

typedef struct sinew_mpi sinew_mpi;

// All the ranks, or those that share this one's memory.
typedef enum sinew_scope { SINEW_WORLD, SINEW_MACHINE, SINEW_SCOPE_COUNT } sinew_scope;

typedef struct sinew_envelope {
    int rank, tag, size;
} sinew_envelope;

typedef struct sinew_transport {
    const char *name, *file;
    // Loads MPI, and starts it unless the program has. Only then does `leave` end it.
    sinew_mpi *(*join)(sinew_arena *arena);
    void (*leave)(sinew_mpi *mpi);
    int (*rank)(const sinew_mpi *mpi, sinew_scope scope);
    int (*ranks)(const sinew_mpi *mpi, sinew_scope scope);
    // Returns every rank's `own`, in order.
    void *(*gather)(const sinew_mpi *mpi, sinew_scope scope, const void *own, size_t size);

    void (*send)(const sinew_mpi *mpi, sinew_envelope to, const void *bytes);
    // Sending without waiting, one message at a time for each tag below `tags`.
    void (*open_tags)(sinew_mpi *mpi, size_t tags);
    void (*begin_send)(const sinew_mpi *mpi, sinew_envelope to, const void *bytes);
    void (*end_send)(const sinew_mpi *mpi, int tag);
    bool (*probe)(const sinew_mpi *mpi, sinew_envelope *from);
    void (*receive)(const sinew_mpi *mpi, sinew_envelope from, void *bytes);
} sinew_transport;

// One that the build lacks has only its name.
extern const sinew_transport sinew_open_mpi, sinew_mpich;

#endif
