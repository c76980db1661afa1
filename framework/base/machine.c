#include "base/machine.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static uint64_t lower_of(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static sinew_isa widest_isa(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return SINEW_BASELINE;
    bool wide =
        __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    return wide ? SINEW_AVX512 : SINEW_AVX2;
#else
    return SINEW_BASELINE;
#endif
}

sinew_isa sinew_machine_isa(void) {
    static const char *const names[SINEW_ISA_COUNT] = {"baseline", "avx2", "avx512"};
    const char *wanted = getenv("SINEW_ISA"); // NOLINT(concurrency-mt-unsafe): the library never sets a variable
    sinew_isa widest = widest_isa();
    for (int isa = 0; wanted && isa < (int)widest; isa++)
        if (strcmp(wanted, names[isa]) == 0) return (sinew_isa)isa;
    return widest;
}

// ---- Control groups ----

// The number at `position` (0 or 1) in a file. 0 if it is missing, or is "max" or -1, which mean no limit.
static uint64_t read_number(const char *folder, const char *name, int position) {
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    const char *text = fgets(line, sizeof line, file);
    fclose(file);
    if (text && position > 0) text = strchr(text, ' ');
    long long number = text ? strtoll(text, NULL, 10) : 0;
    return number > 0 ? (uint64_t)number : 0;
}

// Each returns a group's own limit, or 0 for none. `unified` tells version 2 from version 1.
typedef uint64_t limit_reader(const char *folder, bool unified);

static uint64_t read_cpus(const char *folder, bool unified) {
    uint64_t quota = read_number(folder, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota == 0) return 0;
    uint64_t period = read_number(folder, unified ? "cpu.max" : "cpu.cfs_period_us", unified);
    return period ? (quota + period - 1) / period : 0;
}

static uint64_t read_memory(const char *folder, bool unified) {
    return read_number(folder, unified ? "memory.max" : "memory.limit_in_bytes", 0);
}

// Every group above binds too. In a container only the topmost folder may exist.
static uint64_t limit_upward(const char *root, const char *controller, const char *group, limit_reader *reader) {
    char folder[PATH_MAX];
    size_t top = (size_t)snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controller);
    if (top >= sizeof folder) return UINT64_MAX;
    snprintf(folder + top, sizeof folder - top, "%s", strcmp(group, "/") == 0 ? "" : group);
    for (uint64_t lowest = UINT64_MAX;;) {
        uint64_t limit = reader(folder, !*controller);
        if (limit > 0) lowest = lower_of(lowest, limit);
        char *slash = strrchr(folder + top, '/');
        if (!slash) return lowest;
        *slash = '\0';
    }
}

static bool lists(char *names, const char *wanted) {
    while (names)
        if (strcmp(strsep(&names, ","), wanted) == 0) return true;
    return false;
}

// Lines read "4:cpu,cpuacct:/group" in version 1, and "0::/group" in version 2.
static uint64_t group_limit(const char *root, const char *controller, limit_reader *reader) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "re");
    uint64_t lowest = UINT64_MAX;
    if (!file) return lowest;
    while (fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        if (!group) continue;
        bool unified = !*controllers;
        if (unified || lists(controllers, controller))
            lowest = lower_of(lowest, limit_upward(root, unified ? "" : controller, group, reader));
    }
    fclose(file);
    return lowest;
}

uint64_t sinew_group_cpus(const char *root) {
    return group_limit(root, "cpu", read_cpus);
}

uint64_t sinew_group_memory(const char *root) {
    return group_limit(root, "memory", read_memory);
}

// ---- Affinity ----

sinew_cpu_mask sinew_cpus_of(pid_t process) {
    sinew_cpu_mask mask = {0};
    sched_getaffinity(process, sizeof mask, mask.sets);
    return mask;
}

int sinew_count_cpus(const sinew_cpu_mask *mask) {
    return CPU_COUNT_S(sizeof *mask, mask->sets);
}

// Each CPU goes to the process that has fewest of those that may use it, and among equals to that with least choice.
void sinew_share_cpus(const sinew_cpu_mask *masks, size_t count, uint64_t quota, int *shares) {
    memset(shares, 0, count * sizeof *shares);
    uint64_t dealt = 0;
    for (size_t cpu = 0; cpu < SINEW_MOST_CPUS; cpu++) {
        size_t taker = count;
        for (size_t k = 0; k < count; k++) {
            if (!CPU_ISSET_S(cpu, sizeof *masks, masks[k].sets)) continue;
            if (taker == count || shares[k] < shares[taker] ||
                (shares[k] == shares[taker] && sinew_count_cpus(&masks[k]) < sinew_count_cpus(&masks[taker])))
                taker = k;
        }
        if (taker < count) shares[taker]++, dealt++;
    }
    for (; dealt > quota; dealt--) {
        size_t richest = 0;
        for (size_t k = 1; k < count; k++)
            if (shares[k] >= shares[richest]) richest = k;
        shares[richest]--;
    }
}

// ---- All limits together ----

int sinew_machine_cpus(void) {
    const sinew_cpu_mask mask = sinew_cpus_of(0);
    const long cpus = sinew_count_cpus(&mask) > 0 ? sinew_count_cpus(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
    return cpus > 1 ? (int)lower_of((uint64_t)cpus, sinew_group_cpus("")) : 1;
}

size_t sinew_machine_memory(void) {
    uint64_t bytes = lower_of(SIZE_MAX, sinew_group_memory(""));
    long pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0) bytes = lower_of(bytes, (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE));
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) bytes = lower_of(bytes, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0) bytes = lower_of(bytes, limit.rlim_cur);
    return (size_t)bytes;
}

double sinew_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
