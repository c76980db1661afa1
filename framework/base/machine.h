// What this process may use of the machine.
#ifndef SINEW_BASE_MACHINE_H
#define SINEW_BASE_MACHINE_H

#include <sched.h>
#include <sinew/descriptor.h>

// Instants this close, relative to their size, differ only by rounding and are one instant.
#define SINEW_ROUNDING 0x1p-50

// The widest instruction set that runs here, or a narrower one named by SINEW_ISA: baseline, avx2 or avx512.
sinew_isa sinew_machine_isa(void);
// At least 1. Respects the affinity mask and a control group's quota.
int sinew_machine_cpus(void);
// In bytes. Respects resource limits and a control group's.
size_t sinew_machine_memory(void);
// Monotonic.
double sinew_seconds(void);

enum { SINEW_MOST_CPUS = 8192 };

typedef struct sinew_cpu_mask {
    cpu_set_t sets[SINEW_MOST_CPUS / CPU_SETSIZE];
} sinew_cpu_mask;

// The affinity of a process, or of the calling thread for 0. It is empty if that cannot be told.
sinew_cpu_mask sinew_cpus_of(pid_t process);
int sinew_count_cpus(const sinew_cpu_mask *mask);
// Divides the CPUs between processes whose masks may overlap, and at most `quota` of them in all. A share may be 0.
void sinew_share_cpus(const sinew_cpu_mask *masks, size_t count, uint64_t quota, int *shares);

// The control groups' limits alone, or UINT64_MAX for none. `root` is the folder that holds proc and sys: "" for /.
uint64_t sinew_group_cpus(const char *root);
uint64_t sinew_group_memory(const char *root);

#endif
