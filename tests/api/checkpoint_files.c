// What is refused, and what becomes of the files.
#include "../modules/output/limit.h"
#include "base/hash.h"
#include "resuming.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char model[] = "params: {stiffness: 4, long: 10, unused: 1}\n"
                            "run: {dt: 0.01, end: long}\nmodules:\n"
                            "  wall: {type: Body}\n"
                            "  mass: {type: Body, m: 1, s: 2, v: 2}\n"
                            "  spring: {type: Spring, b0: wall, b1: mass, k: stiffness}\n"
                            "  mesh: {type: Mesh, file: mesh.obj, body: {m: 1}, spring: {k: 1}}\n"
                            "  log: {type: Tracker, every: 0.3, track: {s: mass.s, v: mass.v}}\n";

static void write_mesh(void) {
    write_file("mesh.obj", "v 0 0 0\nv 1 0 0\nl 1 2\n");
}

static void run_first_leg(void) {
    write_mesh();
    save(run_to_end(load_into("out", model, 4)));
}

TestSuite(saved, .init = run_first_leg);

Test(saved, another_model_is_refused_by_what_differs) {
    static const char *const changes[][3] = {
        {"stiffness: 4", "stiffness: 5", "spring.k has changed"},
        {"k: stiffness", "k: stiffness*(1 + t)", "spring.k has changed"},
        {"s: 2,", "s: 3,", "mass.s has changed"},
        {", v: 2", "", "mass.v was in that one"},
        {"k: stiffness", "k: stiffness, c: 1", "spring.c was not in that one"},
        {"b0: wall, b1: mass", "b0: mass, b1: wall", "spring.b0 has changed"},
        {"  wall:", "  extra: {type: Body}\n  wall:", "extra was not in that one"},
        {"modules:", "set: {\"mesh.body[1].m\": 2}\nmodules:", "mesh.body.m has changed"},
        {"every: 0.3", "every: 0.2", "log.every has changed"},
        {"s: mass.s, v: mass.v", "v: mass.v, s: mass.s", "its columns are not those"},
        {"dt: 0.01", "dt: 0.02", "dt has changed"},
        {"dt: 0.01", "dt: 0.01, seed: 2", "seed has changed"},
        {"dt: 0.01", "dt: 0.01, integrator: heun", "integrator has changed"},
        {"long: 10", "long: 3", "past run.end"},
    };
    for (size_t k = 0; k < sizeof changes / sizeof *changes; k++)
        refuses_to_resume(load(replaced(model, changes[k][0], changes[k][1])), changes[k][2]);
    resume(load(replaced(model, "long: 10, unused: 1", "long: 20")));
    write_file("mesh.obj", "v 0 0 0\nv 2 0 0\nl 1 2\n");
    refuses_to_resume(load(model), "the input file of mesh has changed");
}

Test(saved, every_cut_and_every_changed_byte_is_refused) {
    sinew_sim *sim = resume(load_into("out", model, 10));
    unsigned char *bytes = NULL;
    size_t size = 0;
    OK(sim, sinew_save_to_memory(sim, (void **)&bytes, &size));
    sim = load_into("out", model, 10);
    for (size_t k = 1; k < size; k++) {
        cr_assert_eq(sinew_resume_from_memory(sim, bytes, k), SINEW_INVALID);
        CONTAINS(sinew_error(sim), "truncated");
        bytes[k] ^= 1U << k % 8;
        cr_assert_eq(sinew_resume_from_memory(sim, bytes, size), SINEW_INVALID);
        if (k == 8) CONTAINS(sinew_error(sim), "reads only version 1");
        bytes[k] ^= 1U << k % 8;
    }
    cr_assert_eq(get(sim, "t"), 0);
    OK(sim, sinew_resume_from_memory(sim, bytes, size));
    free(bytes);
    write_file("run.ckpt", "t,x\n");
    refuses_to_resume(sim, "not a sinew checkpoint");
}

Test(saved, later_rows_are_replaced_and_the_closing_row_is_taken_back) {
    const char *first_leg = read_file(scratch_path("out/log.csv"));
    cr_assert_eq(cell(read_table("out/log.csv"), -1, "t"), 4);
    run_to_end(load_into("whole", model, 10));
    run_to_end(resume(load_into("out", model, 20)));
    run_to_end(resume(load_into("out", model, 10)));
    SAME_FILES("out/log.csv", "whole/log.csv");
    OK(NULL, sinew_flush(resume(load_into("out", model, 10))));
    SAME_FILES("out/log.csv", "whole/log.csv");
    run_to_end(resume(load_into("out", model, 4)));
    cr_assert_str_eq(read_file(scratch_path("out/log.csv")), first_leg);
}

Test(saved, a_missing_file_starts_at_the_last_row_before_the_checkpoint) {
    run_to_end(load_into("whole", model, 10));
    const char *rows = strstr(read_file(scratch_path("whole/log.csv")), "\n3.9,");
    for (int pass = 0; pass < 2; pass++) {
        run_to_end(resume(load_into("new", model, 10)));
        cr_assert_str_eq(read_file(scratch_path("new/log.csv")), format("t,s,v%s", rows));
    }
}

Test(saved, a_file_that_was_not_being_written_is_refused_and_kept) {
    const char *ours = read_file(scratch_path("out/log.csv"));
    const char *const others[] = {"notes\n", replaced(ours, "\n0.6,", "\n0.7,"), format("%.100s", ours)};
    for (size_t k = 0; k < sizeof others / sizeof *others; k++) {
        sinew_sim *sim = load_into("out", model, 10);
        write_file("out/log.csv", others[k]);
        refuses_to_resume(sim, "does not hold the rows");
        OK(sim, sinew_flush(sim));
        cr_assert_str_eq(read_file(scratch_path("out/log.csv")), others[k]);
        cr_assert_eq(get(sim, "t + mass.s"), 2);
    }
}

Test(saved, a_running_simulation_goes_on_after_a_refusal) {
    run_to_end(load_into("whole", model, 10));
    sinew_sim *sim = load_into("short", model, 10);
    OK(sim, sinew_run_until(sim, 1));
    refuses_to_resume(sim, "does not hold the rows");
    cr_assert_eq(get(sim, "t"), 1);
    run_to_end(sim);
    SAME_FILES("short/log.csv", "whole/log.csv");
}

Test(saved, a_path_with_another_use_is_refused) {
    static const char *const paths[][2] = {
        {"model.yaml", "an input"}, {"link", "an input"}, {"out/../new/log.csv", "log writes"},
        {"new", "log writes"},      {"out", "a folder"},  {"mesh.obj/x", "not a folder"}};
    sinew_sim *sim = load_into("new", model, 10);
    cr_assert_eq(symlink("mesh.obj", scratch_path("link")), 0);
    for (size_t k = 0; k < sizeof paths / sizeof *paths; k++) {
        cr_assert_eq(sinew_check_save(sim, scratch_path(paths[k][0])), SINEW_INVALID, "%s", paths[k][0]);
        CONTAINS(sinew_error(sim), paths[k][1]);
    }
    OK(sim, sinew_check_save(sim, scratch_path("new/deep/run.ckpt")));
    cr_assert_neq(access(scratch_path("new"), F_OK), 0);
    OK(sim, sinew_save(sim, scratch_path("new/deep/run.ckpt")));
}

Test(saved, a_failed_save_leaves_the_old_one) {
    sinew_sim *sim = run_to_end(resume(load_into("out", model, 5)));
    rlim_t before = set_limit(RLIMIT_FSIZE, 100);
    sinew_status status = sinew_save(sim, CHECKPOINT);
    set_limit(RLIMIT_FSIZE, before);
    cr_assert_eq(status, SINEW_FAILED);
    CONTAINS(sinew_error(sim), "File too large");
    cr_assert_eq(get(resume(load_into("out", model, 10)), "t"), 4);
    glob_t drafts;
    cr_assert_eq(glob(scratch_path("*.part"), 0, NULL, &drafts), GLOB_NOMATCH);
}

// Every release must open this file as it is. Never save it again.
Test(stored, version_1_still_resumes) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_load_file(sim, source_path("tests/api/version_1.yaml")));
    OK(sim, sinew_set(sim, "run.end", "2"));
    OK(sim, sinew_resume(sim, source_path("tests/api/version_1.ckpt")));
    cr_assert_eq(get(sim, "t"), 1);
    run_to_end(sim);
    NEAR(get(sim, "wave[2].x"), 3 + sin(4), 1e-6);
    cr_assert_eq(cell(read_table("log.csv"), 0, "t"), 0.9);
}

// Puts each of some hostile words at each place in a record, mends the checksum, resumes and takes a few steps.
// Returns how many were refused.
static int forge(const char *yaml, const char *title) {
    static const uint64_t words[] = {UINT64_MAX, 0x7FE0000000000000, 1000};
    sinew_sim *sim = load(yaml);
    char *bytes = NULL;
    size_t size = 0;
    uint64_t length = 0, kept = 0;
    OK(sim, sinew_step(sim, 3));
    OK(sim, sinew_save_to_memory(sim, (void **)&bytes, &size));
    char *record = memmem(bytes, size, title, strlen(title) + 1);
    cr_assert(record);
    record += strlen(title) + 1 + sizeof length;
    memcpy(&length, record - sizeof length, sizeof length);
    int refusals = 0;
    for (char *at = record; at < record + length; at += sizeof kept) {
        memcpy(&kept, at, sizeof kept);
        for (size_t k = 0; k < sizeof words / sizeof *words; k++) {
            memcpy(at, &words[k], sizeof kept);
            memcpy(bytes + size - sizeof kept, &(uint64_t){sinew_mix_bytes(0, bytes, size - sizeof kept)}, sizeof kept);
            sinew_sim *other = load(yaml);
            bool refused = sinew_resume_from_memory(other, bytes, size) != SINEW_OK;
            sinew_status stepped = sinew_step(other, 2);
            cr_assert(!refused || stepped == SINEW_OK, "%s", sinew_error(other));
            refusals += refused;
        }
        memcpy(at, &kept, sizeof kept);
    }
    free(bytes);
    return refusals;
}

Test(forged, a_right_checksum_does_not_make_an_index_safe) {
    cr_assert_gt(forge("run: {end: 9}\nmodules: {late: {type: Delay, u: sin(t), delay: 1}}", "data late"), 0);
    forge("run: {end: 9}\nmodules: {late: {type: Delay, u: t, delay: 0.1}}", "data late"); // 1000 is a denormal time
    forge("run: {dt: 0.1, end: 9, integrator: abm4}\nmodules: {b: {type: Body, m: 1, v: 1}}", "run solver");
}
