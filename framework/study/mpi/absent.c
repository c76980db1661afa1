// Stands in for transport.c, once for each MPI that the build lacks.
#include "study/mpi/transport.h"

const sinew_transport SINEW_TRANSPORT = {.name = SINEW_MPI_NAME};
