// What a run may do to the files of another: an earlier one, or one that is still going.
#include "limit.h"

#include <glob.h>
#include <sinew/linear.h>
#include <sinew/sweep.h>
#include <sys/stat.h>

static const char *const good_rows = "t,p.x\n0,1\n1,3\n2,5\n";

// x = 1 + t sqrt(a).
static sinew_sim *rooted(const char *a, const char *tracker_keys) {
    return load(format("params: {a: %s}\nrun: {dt: 1, end: 2, integrator: euler}\nmodules:\n"
                       "  p: {type: Equations, states: {x: 1}, der: {x: sqrt(a + 0*x)}}\n"
                       "  out: {type: Tracker, track: p.x, %s}\n",
                       a, tracker_keys));
}

static const char *text_of(const char *name) {
    return read_file(scratch_path(name));
}

static bool has_drafts(void) {
    glob_t found;
    const bool any = glob(scratch_path("*.part"), 0, NULL, &found) == 0;
    globfree(&found);
    return any;
}

Test(replacing, a_run_that_fails_at_its_start_leaves_the_old_file) {
    run_to_end(rooted("4", ""));
    sinew_sim *sim = sinew_create();
    OK(sim, sinew_set_output_folder(sim, scratch_path("")));
    OK(sim, sinew_load_file(sim, scratch_path("model.yaml")));
    OK(sim, sinew_set(sim, "a", "-1"));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    OK(sim, sinew_flush(sim));
    sinew_destroy(sim);
    cr_assert_str_eq(text_of("out.csv"), good_rows);
    cr_assert(!has_drafts());
}

Test(replacing, with_no_old_file_it_shows_its_first_row) {
    cr_assert_eq(sinew_run(rooted("-1", "")), SINEW_FAILED);
    cr_assert_str_eq(text_of("out.csv"), "t,p.x\n0,1\n");
}

Test(replacing, a_run_that_fails_later_shows_how_far_it_came) {
    write_file("out.csv", "old");
    sinew_sim *sim = rooted("4", "");
    OK(sim, sinew_set(sim, "p.der.x", "sqrt(2 - x)*2"));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    cr_assert_str_eq(text_of("out.csv"), "t,p.x\n0,1\n1,3\n");
}

Test(replacing, a_full_disk_at_the_start_leaves_the_old_file) {
    write_file("out.csv", "old");
    sinew_sim *sim = rooted("4", "");
    const rlim_t before = set_limit(RLIMIT_FSIZE, 8);
    const sinew_status status = sinew_run(sim);
    set_limit(RLIMIT_FSIZE, before);
    cr_assert_eq(status, SINEW_FAILED);
    cr_assert_str_eq(text_of("out.csv"), "old");
}

Test(replacing, the_new_file_has_the_old_permissions) {
    cr_assert_eq(chmod(write_file("out.csv", "old"), 0640), 0);
    run_to_end(rooted("4", ""));
    struct stat status;
    cr_assert_eq(stat(scratch_path("out.csv"), &status), 0);
    cr_assert_eq(status.st_mode & 0777, 0640);
}

Test(replacing, a_tracker_that_is_removed_before_a_step_keeps_its_row) {
    sinew_sim *sim = rooted("4", "");
    OK(sim, sinew_step(sim, 0));
    OK(sim, sinew_remove(sim, "out"));
    cr_assert_str_eq(text_of("out.csv"), "t,p.x\n0,1\n");
}

Test(replacing, a_linear_model_replaces_all_its_files_or_none) {
    write_file("A.csv", "old");
    write_file("B.csv", "old");
    const sinew_linear_request request = {.outputs = (const char *[]){"a_name_that_is_too_long_for_the_disk=p.x", NULL},
                                          .write_files = true};
    sinew_sim *sim = rooted("4", "");
    const rlim_t before = set_limit(RLIMIT_FSIZE, 40);
    const sinew_status status = sinew_linearize(sim, &request, &(sinew_linear_model){0});
    set_limit(RLIMIT_FSIZE, before);
    cr_assert_eq(status, SINEW_FAILED);
    CONTAINS(sinew_error(sim), "C.csv': File too large");
    cr_assert(strcmp(text_of("A.csv"), "old") == 0 && strcmp(text_of("B.csv"), "old") == 0 && !has_drafts());
    OK(sim, sinew_linearize(sim, &request, &(sinew_linear_model){0}));
    cr_assert_str_eq(text_of("A.csv"), "name,p.x\np.x,0\n");
}

static sinew_status sweep_over(sinew_sim *sim, const char *values) {
    const sinew_sweep_request request = {.vary = (sinew_named_text[]){{"a", values}, {0}},
                                         .measure = (sinew_named_text[]){{NULL, "p.x"}, {0}}};
    return sinew_run_sweep(sim, &request, &(sinew_sweep_result){0});
}

Test(replacing, a_sweep_needs_one_case_that_succeeds) {
    write_file("sweep.csv", "old");
    sinew_sim *sim = rooted("4", "");
    cr_assert_eq(sweep_over(sim, "[-1, -2]"), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "sweep.csv' is left as it was");
    cr_assert(strcmp(text_of("sweep.csv"), "old") == 0 && !text_of("sweep.unfinished") && !has_drafts());
    cr_assert_eq(sweep_over(sim, "[-1, 4]"), SINEW_FAILED);
    cr_assert_str_eq(text_of("sweep.csv"), "case,a,p.x,status\n0,-1,,failed\n1,4,5,ok\n");
}

// ---- Two at once ----

Test(locks, a_second_run_is_refused_until_the_first_ends) {
    sinew_sim *first = rooted("4", ""), *second = rooted("9", "");
    OK(second, sinew_add(second, "more", "Tracker") || sinew_set(second, "more.track", "t"));
    OK(first, sinew_step(first, 1));
    cr_assert_eq(sinew_run(second), SINEW_INVALID);
    CONTAINS(sinew_error(second), format("another run is writing '%s'", sinew_output_at(first, 0)));
    cr_assert(!text_of("more.csv") && !has_drafts());
    OK(first, sinew_run(first));
    cr_assert_str_eq(text_of("out.csv"), good_rows);
    OK(second, sinew_run(second));
    cr_assert_str_eq(text_of("out.csv"), "t,p.x\n0,1\n1,4\n2,7\n");
}

Test(locks, a_file_is_one_however_it_is_reached) {
    sinew_sim *first = rooted("4", "file: deep/out.csv"), *second = rooted("9", "");
    OK(second, sinew_set_output_folder(second, scratch_path("deep/../deep")));
    OK(first, sinew_step(first, 1));
    cr_assert_eq(sinew_run(second), SINEW_INVALID);
}

Test(locks, other_files_of_the_folder_are_free) {
    sinew_sim *first = rooted("4", "count: 3");
    OK(first, sinew_step(first, 1));
    const char *names[] = {"out.csv", "out[3].csv", "out[01].csv", "out[1].txt", "put[1].csv", "out[-1].csv"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) run_to_end(rooted("9", format("file: '%s'", names[k])));
    cr_assert_eq(sinew_run(rooted("9", "file: 'out[1].csv'")), SINEW_INVALID);
    OK(first, sinew_run(first));
    cr_assert_str_eq(text_of("out[1].csv"), good_rows);
}

Test(locks, a_study_leaves_a_running_trackers_file_alone) {
    sinew_sim *first = rooted("4", "file: sweep.csv"), *second = rooted("4", "file: A.csv"), *study = rooted("4", "");
    OK(first, sinew_step(first, 1));
    OK(second, sinew_step(second, 1));
    cr_assert_eq(sweep_over(study, "[1]"), SINEW_INVALID);
    cr_assert_eq(sinew_linearize(study, &(sinew_linear_request){.write_files = true}, &(sinew_linear_model){0}),
                 SINEW_INVALID);
    CONTAINS(sinew_error(study), "another run is writing");
}

Test(locks, a_run_that_was_stopped_does_not_go_on_in_anothers_file) {
    sinew_sim *first = rooted("9", "");
    sinew_stop(first);
    OK(first, sinew_run(first));
    run_to_end(rooted("4", ""));
    cr_assert_eq(sinew_run(first), SINEW_FAILED);
    CONTAINS(sinew_error(first), "another file has taken its place");
    cr_assert_str_eq(text_of("out.csv"), good_rows);
}
