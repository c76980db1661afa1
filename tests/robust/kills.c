// HDF5 files of runs that die: at each write, at random times, and while rows come slowly. h5py reads them back.
#include "../support.h"

#include <math.h>
#include <signal.h>
#include <sinew/module.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, CHUNK_ROWS = 2048 };

static void need_hdf5(void) {
    const char *built = getenv("SINEW_HAS_HDF5");
    if (!built || strcmp(built, "true") != 0 || !getenv("SINEW_H5PY")) cr_skip_test("needs HDF5 and h5py");
    cr_assert_eq(chdir(scratch_path("")), 0);
}

TestSuite(kills, .init = need_hdf5);

static const char model[] = "run: {dt: 1, end: inf}\nmodules:\n"
                            "  out: {type: Tracker, file: out.h5, track: {x: t + 1, y: '[-t, 7]'}}\n";

static void command(const char *text) {
    cr_assert_eq(system(text), 0, "%s", text); // NOLINT(cert-env33-c): the text is the test's own
}

// Keeps a copy of out.h5, which must hold from `fewest` to `most` rows, `period` apart.
static void keep_for_h5py(double period, double fewest, double most) {
    static int count;
    command(format("cp out.h5 %d.kept && echo %d.kept %g %.0f %.0f >> kept", count, count, period, fewest, most));
    count++;
}

static void h5py_agrees(void) {
    write_file("check.py", "import h5py, numpy as np\n"
                           "for name, period, fewest, most in map(str.split, open('kept')):\n"
                           "    with h5py.File(name) as f:\n"
                           "        t, x, y = f['t'][:], f['x'][:], f['y'][:]\n"
                           "    assert float(fewest) <= len(t) <= float(most), (name, len(t), fewest, most)\n"
                           "    assert np.array_equal(t, float(period) * np.arange(len(t))), name\n"
                           "    assert np.array_equal(x, t + 1) and np.array_equal(y[:, 0], -t), name\n"
                           "    assert (y[:, 1] == 7).all(), name\n");
    command("\"$SINEW_H5PY\" check.py");
}

// Returns whether it was killed; otherwise it must have succeeded.
static bool was_killed(pid_t child) {
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL), "its status is %d", status);
    return status != 0;
}

static void sleep_for(double seconds) {
    nanosleep(&(struct timespec){(time_t)seconds, (long)(1e9 * fmod(seconds, 1))}, NULL);
}

// ---- At each write ----

static long writes_left = -1;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
ssize_t __real_pwrite64(int file, const void *bytes, size_t size, off_t at);

// A signal can end a write between pages. Whole chunks are spared that, to keep the trials few.
ssize_t __wrap_pwrite64(int file, const void *bytes, size_t size, off_t at) {
    if (writes_left >= 0 && writes_left-- == 0) raise(SIGKILL);
    const size_t in_page = PAGE - (size_t)at % PAGE;
    return __real_pwrite64(file, bytes, size > in_page && size < CHUNK_ROWS * sizeof(double) ? in_page : size, at);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

// Runs to `end` in another process, which dies before the write numbered `fatal` unless that is negative.
static bool run_apart(bool resuming, double end, long fatal) {
    const pid_t child = fork();
    if (child != 0) return was_killed(child);
    sinew_sim *sim = load(model);
    writes_left = fatal;
    _exit(sinew_set_number(sim, "run.end", end) || (resuming && sinew_resume(sim, "run.ckpt")) || sinew_run(sim));
}

Test(kills, an_old_file_stays_until_the_new_one_has_a_row) {
    run_apart(false, 10, -1);
    long fatal = 0;
    for (; run_apart(false, 3000, fatal); fatal++) keep_for_h5py(1, 1, 3000);
    cr_assert_gt(fatal, 20);
    command("! ls | grep part");
    h5py_agrees();
}

// A resumed run cuts its file back, and then grows it.
static void kill_at_each_write(double saved_chunks, double earlier_chunks, double chunks) {
    const double saved = saved_chunks * CHUNK_ROWS, earlier = earlier_chunks * CHUNK_ROWS, end = chunks * CHUNK_ROWS;
    sinew_sim *sim = load(model);
    OK(sim, sinew_run_until(sim, saved));
    OK(sim, sinew_save(sim, "run.ckpt"));
    run_apart(true, earlier, -1);
    command("cp out.h5 earlier.h5");
    long fatal = 0;
    for (; run_apart(true, end, fatal); fatal++) {
        keep_for_h5py(1, saved + 1, fmax(earlier, end) + 1);
        run_apart(true, end, -1);
        keep_for_h5py(1, end + 1, end + 1);
        command("cp earlier.h5 out.h5");
    }
    cr_assert_gt(fatal, 10);
    h5py_agrees();
}

// A node of a dataset's index holds 64 chunks, and keeps 57 when it splits.
Test(kills, while_the_root_of_an_index_splits) {
    kill_at_each_write(63.5, 63.75, 64.5);
}

Test(kills, while_a_leaf_of_an_index_goes_and_splits_off_again) {
    kill_at_each_write(120.5, 122.5, 121.5);
}

// ---- At random ----

// SINEW_KILLS asks for more.
Test(kills, at_random_times) {
    const char *asked = getenv("SINEW_KILLS");
    uint64_t seed = 1;
    for (long left = asked ? strtol(asked, NULL, 10) : 12; left > 0; left--) {
        unlink("out.h5");
        const pid_t child = fork();
        if (child == 0) _exit(sinew_run(load(model)));
        while (access("out.h5", F_OK) != 0 && waitpid(child, NULL, WNOHANG) == 0) sleep_for(1e-3);
        sleep_for(0.02 * next_random(&seed));
        kill(child, SIGKILL);
        cr_assert(was_killed(child));
        keep_for_h5py(1, 1, INFINITY);
    }
    h5py_agrees();
}

// ---- When rows come slowly ----

SINEW_MODULE(Doom, "Takes its time over steps, and then dies", INPUT(real, from, "s", "when steps turn slow"),
             INPUT(real, at, "s", "when it dies"))
SINEW_STEP(Doom) {
    if (sinew_time(module) > self->from) sleep_for(0.1);
    if (sinew_time(module) >= self->at) raise(SIGKILL);
}

static void die_slowly(double period, double from, double at) {
    const pid_t child = fork();
    if (child == 0) {
        sinew_sim *sim = new_sim();
        const char *text =
            format("%s  doom: {type: Doom, from: %g, at: %g}\nset: {out.every: %g}\n", model, from, at, period);
        _exit(sinew_register(sim, &sinew_type_Doom) || sinew_load_text(sim, "model.yaml", text) || sinew_run(sim));
    }
    cr_assert(was_killed(child));
    keep_for_h5py(period, floor((at - 10) / period) + 1, INFINITY); // ten steps take a second at least
    h5py_agrees();
}

Test(kills, after_steps_have_turned_slow) {
    die_slowly(1, 5000, 5015);
}

Test(kills, long_after_the_latest_row) {
    die_slowly(12, 0, 23);
}
