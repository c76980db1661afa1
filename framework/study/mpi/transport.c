// The build defines SINEW_TRANSPORT, SINEW_MPI_NAME and SINEW_MPI_LIBRARY to go with the mpi.h that it offers.
#include "study/mpi/transport.h"

#include "base/library.h"

#include <mpi.h>

// clang-format off
#define FUNCTIONS(X) \
    X(MPI_Initialized) X(MPI_Finalized) X(MPI_Init_thread) X(MPI_Finalize) X(MPI_Comm_dup) X(MPI_Comm_split_type) \
    X(MPI_Comm_free) X(MPI_Comm_rank) X(MPI_Comm_size) X(MPI_Allgather) X(MPI_Send) X(MPI_Isend) X(MPI_Wait) \
    X(MPI_Iprobe) X(MPI_Recv) X(MPI_Get_count)
// clang-format on
#define POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define SYMBOL(name) {#name, offsetof(sinew_mpi, name)},

struct sinew_mpi {
    FUNCTIONS(POINTER)
    MPI_Comm world, own[SINEW_SCOPE_COUNT];
    MPI_Datatype byte;
    MPI_Info no_info;
    bool started_here;
    sinew_arena *arena;
    MPI_Request *sends; // by tag
};

static sinew_mpi *load(sinew_arena *arena) {
    sinew_mpi *mpi = SINEW_NEW(arena, sinew_mpi, 1);
#ifdef OPEN_MPI // whose constants are addresses in the library
    static const sinew_symbol symbols[] = {{"ompi_mpi_comm_world", offsetof(sinew_mpi, world)},
                                           {"ompi_mpi_byte", offsetof(sinew_mpi, byte)},
                                           {"ompi_mpi_info_null", offsetof(sinew_mpi, no_info)},
                                           FUNCTIONS(SYMBOL){0}};
#else
    static const sinew_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    *mpi = (sinew_mpi){.world = MPI_COMM_WORLD, .byte = MPI_BYTE, .no_info = MPI_INFO_NULL};
#endif
    sinew_load_library(arena->fault, "a sweep over these ranks needs " SINEW_MPI_NAME, SINEW_MPI_LIBRARY, symbols, mpi);
    mpi->arena = arena;
    return mpi;
}

static sinew_mpi *join(sinew_arena *arena) {
    sinew_mpi *mpi = load(arena);
    int started = 0, ended = 0, level = 0;
    mpi->MPI_Initialized(&started);
    mpi->MPI_Finalized(&ended);
    if (ended)
        sinew_refuse(arena->fault, NULL, "MPI has ended; for several sweeps, call MPI_Init_thread() before the first");
    if (!started) mpi->MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    mpi->started_here = !started;
    mpi->MPI_Comm_dup(mpi->world, &mpi->own[SINEW_WORLD]);
    mpi->MPI_Comm_split_type(mpi->own[SINEW_WORLD], MPI_COMM_TYPE_SHARED, 0, mpi->no_info, &mpi->own[SINEW_MACHINE]);
    return mpi;
}

static void leave(sinew_mpi *mpi) {
    for (int scope = 0; scope < SINEW_SCOPE_COUNT; scope++) mpi->MPI_Comm_free(&mpi->own[scope]);
    if (mpi->started_here) mpi->MPI_Finalize();
}

static int rank(const sinew_mpi *mpi, sinew_scope scope) {
    int own = 0;
    mpi->MPI_Comm_rank(mpi->own[scope], &own);
    return own;
}

static int ranks(const sinew_mpi *mpi, sinew_scope scope) {
    int count = 0;
    mpi->MPI_Comm_size(mpi->own[scope], &count);
    return count;
}

static void *gather(const sinew_mpi *mpi, sinew_scope scope, const void *own, size_t size) {
    void *all = sinew_take(mpi->arena, (size_t)ranks(mpi, scope), size);
    mpi->MPI_Allgather(own, (int)size, mpi->byte, all, (int)size, mpi->byte, mpi->own[scope]);
    return all;
}

static void send(const sinew_mpi *mpi, sinew_envelope to, const void *bytes) {
    mpi->MPI_Send(bytes, to.size, mpi->byte, to.rank, to.tag, mpi->own[SINEW_WORLD]);
}

static void open_tags(sinew_mpi *mpi, size_t tags) {
    mpi->sends = SINEW_NEW(mpi->arena, MPI_Request, tags);
}

static void begin_send(const sinew_mpi *mpi, sinew_envelope to, const void *bytes) {
    mpi->MPI_Isend(bytes, to.size, mpi->byte, to.rank, to.tag, mpi->own[SINEW_WORLD], &mpi->sends[to.tag]);
}

static void end_send(const sinew_mpi *mpi, int tag) {
    mpi->MPI_Wait(&mpi->sends[tag], MPI_STATUS_IGNORE);
}

static bool probe(const sinew_mpi *mpi, sinew_envelope *from) {
    int found = 0;
    MPI_Status status;
    mpi->MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, mpi->own[SINEW_WORLD], &found, &status);
    if (!found) return false;
    *from = (sinew_envelope){.rank = status.MPI_SOURCE, .tag = status.MPI_TAG};
    mpi->MPI_Get_count(&status, mpi->byte, &from->size);
    return true;
}

static void receive(const sinew_mpi *mpi, sinew_envelope from, void *bytes) {
    mpi->MPI_Recv(bytes, from.size, mpi->byte, from.rank, from.tag, mpi->own[SINEW_WORLD], MPI_STATUS_IGNORE);
}

const sinew_transport SINEW_TRANSPORT = {.name = SINEW_MPI_NAME,
                                         .file = SINEW_MPI_LIBRARY,
                                         .join = join,
                                         .leave = leave,
                                         .rank = rank,
                                         .ranks = ranks,
                                         .gather = gather,
                                         .send = send,
                                         .open_tags = open_tags,
                                         .begin_send = begin_send,
                                         .end_send = end_send,
                                         .probe = probe,
                                         .receive = receive};
