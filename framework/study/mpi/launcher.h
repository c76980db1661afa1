// What started this process: mpirun, mpiexec, srun or none of them. It must be known before MPI can be asked anything,
// since it decides which MPI to load.
#ifndef SINEW_STUDY_MPI_LAUNCHER_H
#define SINEW_STUDY_MPI_LAUNCHER_H

#include "study/mpi/transport.h"

// Whether a launcher started, or may have started, other processes along with this one.
bool sinew_launched_with_others(void);
// The MPI that the program has loaded, or else the one that suits the launcher. Refuses if the build lacks it.
const sinew_transport *sinew_choose_transport(sinew_fault *fault);
// An MPI that cannot talk to the launcher makes each process a job of its own. This refuses that.
void sinew_check_launch(sinew_fault *fault, const sinew_transport *transport, int ranks);
// Open MPI binds a rank to as little as one core, as for a program without threads. Unless that is enough for
// `threads`, this gives the calling thread the CPUs that mpirun has. 0 threads means as many as can be had.
void sinew_unbind_rank(int threads);

#endif
