// What this process may use of the machine.
#ifndef SINEW_BASE_MACHINE_H
#define SINEW_BASE_MACHINE_H

#include <sinew/descriptor.h>

// The widest instruction set that runs here, or a narrower one named by SINEW_ISA: baseline, avx2 or avx512.
sinew_isa sinew_machine_isa(void);
// At least 1. Respects the affinity mask and a control group's quota.
int sinew_machine_cpus(void);
// In bytes. Respects resource limits and a control group's.
size_t sinew_machine_memory(void);
// Monotonic.
double sinew_seconds(void);

// The control groups' limits alone, or UINT64_MAX for none. `root` is the folder that holds proc and sys: "" for /.
uint64_t sinew_group_cpus(const char *root);
uint64_t sinew_group_memory(const char *root);

#endif
