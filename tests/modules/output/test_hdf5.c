#include "limit.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static bool built_with_hdf5(void) {
    const char *answer = getenv("SINEW_HAS_HDF5");
    return answer && strcmp(answer, "true") == 0;
}

static void need_hdf5(void) {
    if (!built_with_hdf5() || !getenv("SINEW_H5PY")) cr_skip_test("needs HDF5 and h5py");
}

// Runs Python statements with the file open as `f`.
static void h5py_agrees(const char *name, const char *statements) {
    const char *script =
        format("import h5py, numpy as np\nf = h5py.File('%s', 'r')\n%s", scratch_path(name), statements);
    const char *command = format("'%s' '%s'", getenv("SINEW_H5PY"), write_file("check.py", script));
    cr_assert_eq(system(command), 0); // NOLINT(cert-env33-c): an independent reader is the point
}

// 5001 rows, which is several chunks, of s = [i + t, 2t].
static const char *gliders(const char *file) {
    return format("dimensions: 2\nrun: {dt: 0.001, end: 5}\nmodules:\n"
                  "  b: {type: Body, count: 3, m: 2, s: [i, 0], v: [1, 2]}\n"
                  "  out:\n    type: Tracker\n    file: %s\n    track:\n      - t\n      - b[*].s\n      - b[0].v\n"
                  "      - b[1:2].m\n      - b[1:1].s\n      - θ: 2*t\n",
                  file);
}

static const char *const glider_rows = "t = f['t'][:]\n"
                                       "assert (t == np.arange(len(t)) / 1000).all()\n"
                                       "assert all(len(d) == len(t) for d in f.values())\n"
                                       "s = np.array([[i + t, 2*t] for i in range(3)]).transpose(2, 0, 1)\n"
                                       "assert abs(f['b[*].s'][:] - s).max() < 1e-9\n"
                                       "assert np.allclose(f['θ'][:], 2*t) and (f['b[0].v'][:] == [1, 2]).all()\n";

Test(hdf5, each_entry_is_a_chunked_dataset_with_units) {
    need_hdf5();
    run(gliders("sub/out.HDF5"));
    h5py_agrees("sub/out.HDF5",
                format("%sassert {name: (d.shape, d.attrs['units']) for name, d in f.items()} == {\n"
                       "  't': ((5001,), 's'), 'b[*].s': ((5001, 3, 2), 'm'), 'b[0].v': ((5001, 2), 'm/s'),\n"
                       "  'b[1:2].m': ((5001, 1), 'kg'), 'b[1:1].s': ((5001, 0, 2), 'm'), 'θ': ((5001,), '')}\n"
                       "assert all(d.chunks and d.maxshape[0] is None for d in f.values())\n",
                       glider_rows));
}

Test(hdf5, the_file_can_be_read_between_runs) {
    need_hdf5();
    sinew_sim *sim = load(gliders("out.h5"));
    OK(sim, sinew_run_until(sim, 1));
    h5py_agrees("out.h5", format("%sassert len(t) == 1001\n", glider_rows));
    OK(sim, sinew_run(sim));
    h5py_agrees("out.h5", format("%sassert len(t) == 5001\n", glider_rows));
}

Test(hdf5, a_blow_up_keeps_the_rows_so_far) {
    need_hdf5();
    sinew_sim *sim = load("run: {dt: 0.01, end: 2}\nmodules:\n  p: {type: Equations, states: {x: 1}, der: {x: x^2}}\n"
                          "  out: {type: Tracker, track: p.x, file: out.h5}\n");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    h5py_agrees("out.h5", "assert abs(f['p.x'][50] - 2) < 1e-6 and abs(f['t'][-1] - 1) < 0.05\n");
}

Test(hdf5, a_failure_at_the_start_leaves_the_old_file) {
    need_hdf5();
    run(gliders("out.h5"));
    sinew_sim *sim = load(format("%s  p: {type: Equations, states: {x: -1}, der: {x: sqrt(x)}}\n", gliders("out.h5")));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    h5py_agrees("out.h5", format("%sassert len(t) == 5001\n", glider_rows));
}

Test(hdf5, a_full_disk_leaves_a_readable_file) {
    need_hdf5();
    sinew_sim *sim = load(gliders("out.h5"));
    rlim_t before = set_limit(RLIMIT_FSIZE, 400000);
    sinew_status status = sinew_run(sim);
    set_limit(RLIMIT_FSIZE, before);
    cr_assert_eq(status, SINEW_FAILED);
    CONTAINS(sinew_error(sim), "out.h5': File too large");
    h5py_agrees("out.h5", format("%sassert 0 < len(t) < 5001\n", glider_rows));
}

Test(hdf5, a_damaged_file_fails_the_run) {
    need_hdf5();
    sinew_sim *sim = load(gliders("out.h5"));
    OK(sim, sinew_run_until(sim, 1));
    write_file("out.h5", "something else");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "out.h5': HDF5 reports: ");
}

Test(hdf5, a_slash_cannot_name_a_dataset) {
    need_hdf5();
    CONTAINS(refusal("run: {dt: 1, end: 1}\nmodules:\n  out: {type: Tracker, file: out.h5, track: {m/s: 1}}\n"),
             "'m/s' cannot name an HDF5 dataset");
}

static void *run_in_pieces(void *sim) {
    for (int piece = 1; piece <= 50; piece++)
        if (sinew_run_until(sim, piece / 10.0) != SINEW_OK) return sim;
    return NULL;
}

Test(hdf5, two_simulations_write_side_by_side) {
    need_hdf5();
    sinew_sim *first = load(gliders("first.h5")), *second = load(gliders("second.h5"));
    pthread_t thread;
    void *failed = NULL;
    cr_assert_eq(pthread_create(&thread, NULL, run_in_pieces, first), 0);
    cr_expect_null(run_in_pieces(second), "%s", sinew_error(second));
    cr_assert(pthread_join(thread, &failed) == 0 && !failed, "%s", sinew_error(first));
    h5py_agrees("first.h5",
                format("%sassert len(t) == 5001\nassert open(f.filename, 'rb').read() == open('%s', 'rb').read()\n",
                       glider_rows, scratch_path("second.h5")));
}

Test(hdf5, a_build_without_it_says_so) {
    if (built_with_hdf5() || !getenv("SINEW_HAS_HDF5")) cr_skip_test("needs a build without HDF5");
    CONTAINS(refusal(gliders("out.h5")), "built without HDF5");
}

static sinew_status resume_gliders(const char *end) {
    sinew_sim *sim = load(gliders("out.h5"));
    OK(sim, sinew_set(sim, "run.end", end));
    sinew_status status = sinew_resume(sim, scratch_path("run.ckpt"));
    return status == SINEW_OK ? sinew_run(sim) : status;
}

Test(hdf5, a_resumed_run_continues_its_own_file_and_no_other) {
    need_hdf5();
    sinew_sim *sim = load(gliders("out.h5"));
    OK(sim, sinew_run_until(sim, 2.5005));
    sinew_stop(sim);
    OK(sim, sinew_run(sim));
    OK(sim, sinew_save(sim, scratch_path("run.ckpt")));
    cr_assert(resume_gliders("9") == SINEW_OK && resume_gliders("5") == SINEW_OK);
    h5py_agrees("out.h5", format("%sassert len(t) == 5001\n", glider_rows));

    cr_assert_eq(remove(scratch_path("out.h5")), 0);
    cr_assert(resume_gliders("9") == SINEW_OK && resume_gliders("5") == SINEW_OK);
    h5py_agrees("out.h5", "assert (f['t'][:] == np.arange(2500, 5001) / 1000).all()\n");

    sim = load(gliders("out.h5"));
    OK(sim, sinew_set(sim, "b[1].v", "0"));
    OK(sim, sinew_run(sim));
    cr_assert_eq(resume_gliders("5"), SINEW_INVALID);
    write_file("out.h5", "notes\n");
    cr_assert_eq(resume_gliders("5"), SINEW_INVALID);
    cr_assert_str_eq(read_file(scratch_path("out.h5")), "notes\n");
}
