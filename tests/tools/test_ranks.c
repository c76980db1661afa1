// `sinew sweep` under the launchers of MPI.
#include "base/machine.h"
#include "shell.h"

#include <stdlib.h>

#define SWEEP "sinew sweep model.yaml --vary 'damper.c=[1, 2]' --draw 'body1.m=normal(1, 0.5)' --measure x=body1.s "
#define CALM_SWEEP "sinew sweep model.yaml --vary 'spring.k=linspace(1, 2, 4096)' --measure body1.s "

static const char open_mpi[] = "mpirun.openmpi --allow-run-as-root --oversubscribe", mpich[] = "mpiexec.mpich";

static void prepare(void) {
    copy_example();
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1); // MPI never frees some of its memory
    setenv("OMPI_MCA_btl", "self,vader", 1);
}

TestSuite(ranks, .init = prepare);

static bool built_with(const char *mpi) {
    const char *mpis = getenv("SINEW_MPIS");
    return mpis && strstr(mpis, mpi);
}

static void need(const char *mpi, const char *launcher) {
    if (!built_with(mpi)) cr_skip_test("built without %s", mpi);
    if (!*shell(0, format("set -- %s; command -v $1 || true", launcher))) cr_skip_test("no launcher");
}

static void expect_one_sweep(const char *launcher) {
    const char *const methods[] = {"rk4", "dopri5"};
    for (size_t k = 0; k < 2; k++) {
        const char *sweep = format(SWEEP "--samples 400 --set run.integrator=%s", methods[k]);
        shell(1, format("%s --threads 1 --out alone", sweep)); // some masses are negative
        const int cpus = sinew_machine_cpus();
        CONTAINS(shell(0, format("%s -n 3 %s || true", launcher, sweep)),
                 format("3 ranks, %d threads", cpus > 3 ? cpus : 3));
        shell(0, "cmp sweep.csv alone/sweep.csv");
    }
}

Test(ranks, write_the_same_file_under_open_mpi) {
    need("open_mpi", open_mpi);
    expect_one_sweep(open_mpi);
}

Test(ranks, write_the_same_file_under_mpich) {
    need("mpich", mpich);
    expect_one_sweep(mpich);
}

Test(ranks, use_every_cpu_however_mpirun_binds_them) {
    need("open_mpi", open_mpi);
    const int cpus = sinew_machine_cpus();
    if (cpus < 2) cr_skip_test("one CPU");
    write_file("wrapper", CALM_SWEEP "\ntrue\n");
    CONTAINS(shell(0, format("%s --bind-to core -n 1 " CALM_SWEEP, open_mpi)), format("(%d threads", cpus));
    CONTAINS(shell(0, format("%s --bind-to core -n 1 sh wrapper", open_mpi)), format("(%d threads", cpus));
    CONTAINS(shell(0, format("%s -n 2 " CALM_SWEEP, open_mpi)), format("2 ranks, %d threads", cpus));
}

// These variables are all that is left of a launcher that MPI cannot talk to.
Test(ranks, that_cannot_reach_each_other_run_nothing) {
    if (!built_with("open_mpi") && !built_with("mpich")) cr_skip_test("built without MPI");
    const char *const marks[] = {"PMI_SIZE=4", "SLURM_STEP_NUM_TASKS=4"};
    for (size_t k = 0; k < 2; k++) {
        const char *output = shell(2, format("%s " CALM_SWEEP, marks[k]));
        CONTAINS(output, format("several processes were started (%s)", marks[k]));
        cr_assert(!exists("sweep.csv"));
    }
}

Test(ranks, a_batch_script_or_a_single_task_is_no_cluster) {
    cr_assert_null(strstr(shell(0, "SLURM_NTASKS=4 " CALM_SWEEP), "ranks"));
    cr_assert_null(strstr(shell(0, "SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 " CALM_SWEEP), "ranks"));
}
