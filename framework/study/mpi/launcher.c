#include "study/mpi/launcher.h"

#include "base/machine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OPEN_MPI_MARK "OMPI_COMM_WORLD_SIZE"

typedef struct launcher {
    const char *variable;
    bool counts;                              // it holds the number of processes, and not this one's rank
    const sinew_transport *likeliest, *other; // that can talk to it; the second may be NULL
} launcher;

// A launcher may run under a later one, or set its variables too.
static const launcher launchers[] = {
    {OPEN_MPI_MARK, true, &sinew_open_mpi, NULL},
    {"PMI_SIZE", true, &sinew_mpich, &sinew_open_mpi}, // MPICH's mpiexec, and srun --mpi=pmi2
    {"PMI_ID", false, &sinew_mpich, NULL},             // mpiexec -pmi-port
    {"SLURM_STEP_NUM_TASKS", true, &sinew_open_mpi, &sinew_mpich},
    {"PMIX_RANK", false, &sinew_open_mpi, &sinew_mpich},
    {NULL, true, &sinew_open_mpi, &sinew_mpich},
};

static const launcher *find_launcher(void) {
    const launcher *found = launchers;
    while (found->variable && !getenv(found->variable)) found++;
    return found;
}

static long fewest_processes(const launcher *by) {
    const char *text = by->variable ? getenv(by->variable) : NULL;
    return text ? strtol(text, NULL, 10) + (by->counts ? 0 : 1) : 1;
}

bool sinew_launched_with_others(void) {
    const launcher *by = find_launcher();
    return !by->counts || fewest_processes(by) > 1;
}

// ---- Choosing an MPI ----

static bool is_loaded(const sinew_transport *transport) {
    void *library = transport->file ? dlopen(transport->file, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (library) dlclose(library);
    return library != NULL;
}

const sinew_transport *sinew_choose_transport(sinew_fault *fault) {
    if (is_loaded(&sinew_mpich)) return &sinew_mpich;
    if (is_loaded(&sinew_open_mpi)) return &sinew_open_mpi;
    if (dlsym(RTLD_DEFAULT, "MPI_Init_thread"))
        sinew_refuse(fault, NULL, "this program has loaded an MPI that sinew was not built with");
    const launcher *by = find_launcher();
    if (by->likeliest->join) return by->likeliest;
    if (by->other && by->other->join) return by->other;
    sinew_refuse(fault, NULL,
                 "this build cannot share a sweep between these ranks: install %s (libopenmpi-dev or libmpich-dev) and "
                 "build with -Dmpi=enabled",
                 by->likeliest->name);
}

void sinew_check_launch(sinew_fault *fault, const sinew_transport *transport, int ranks) {
    const launcher *by = find_launcher();
    if (ranks > 1 || fewest_processes(by) <= 1) return;
    sinew_refuse(fault, NULL, "several processes were started (%s=%s), but %s cannot reach the others: %s",
                 by->variable, getenv(by->variable), transport->name,
                 !by->likeliest->join
                     ? "use its own launcher, or build sinew with the launcher's MPI (libopenmpi-dev or libmpich-dev)"
                     : "use its own launcher, or give srun --mpi=pmix for Open MPI and --mpi=pmi2 for MPICH");
}

// ---- Binding ----

// Looks among the records of a process's file for one that begins with `key`, and gives the number that follows.
static bool find_record(pid_t process, const char *name, int separator, const char *key, long *number) {
    char path[64], *record = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", (int)process, name);
    FILE *file = fopen(path, "re");
    if (!file) return false;
    bool found = false;
    for (size_t room = 0; !found && getdelim(&record, &room, separator, file) > 0;)
        found = strncmp(record, key, strlen(key)) == 0;
    if (found) *number = strtol(record + strlen(key), NULL, 10);
    free(record);
    fclose(file);
    return found;
}

// A rank may be a script that runs this process. mpirun is the nearest ancestor that is no rank.
static pid_t find_mpirun(void) {
    long process = getppid(), ranks = 0;
    while (find_record((pid_t)process, "environ", '\0', OPEN_MPI_MARK "=", &ranks) &&
           find_record((pid_t)process, "status", '\n', "PPid:", &process))
        continue;
    return (pid_t)process;
}

void sinew_unbind_rank(int threads) {
    if (!getenv(OPEN_MPI_MARK) || (threads > 0 && threads <= sinew_machine_cpus())) return;
    const sinew_cpu_mask allowed = sinew_cpus_of(find_mpirun()), bound = sinew_cpus_of(0);
    if (sinew_count_cpus(&allowed) >= sinew_count_cpus(&bound)) sched_setaffinity(0, sizeof allowed, allowed.sets);
}
