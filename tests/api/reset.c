// Going back to the start, running without files, and reports of progress.
#include "support.h"

#include <math.h>
#include <sinew/inspect.h>
#include <sinew/sweep.h>
#include <unistd.h>

#define BUSY                                                                                                           \
    "params: {k: 4}\nmodules:\n"                                                                                       \
    "  noise: {type: Noise, sigma: 1, every: 0.1}\n"                                                                   \
    "  x: {type: Equations, count: 3, states: {x: 1 + i}, der: {x: -k*x + noise.y}}\n"                                 \
    "  late: {type: Delay, u: 'x[0].x', delay: 0.3}\n"                                                                 \
    "  ball: {type: Body, m: 1, v: 1}\n"                                                                               \
    "  wall: {type: Event, when: ball.s > 0.5, set: {ball.v: -ball.v}}\n"                                              \
    "  log: {type: Tracker, every: 0.05, track: ['x[*].x', late.y, ball.s, wall.fired]}\n"

Test(reset, gives_the_bytes_and_counts_of_a_new_run) {
    const char *const runs[] = {"{dt: 0.01, end: 1}", "{end: 1}"};
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = run(format("run: %s\n" BUSY, runs[k]));
        const char *first = read_file(scratch_path("log.csv"));
        const sinew_statistics counts = sinew_get_statistics(sim);
        OK(sim, sinew_reset(sim));
        cr_assert_eq(sinew_get_progress(sim).time, 0);
        write_number(sim, "ball.v", 7);
        OK(sim, sinew_run_until(sim, 0.37));
        cr_assert_str_neq(read_file(scratch_path("log.csv")), first);
        sinew_stop(sim);
        OK(sim, sinew_reset(sim));
        OK(sim, sinew_run(sim));
        cr_assert_str_eq(read_file(scratch_path("log.csv")), first);
        cr_assert_eq(sinew_get_statistics(sim).evaluations, counts.evaluations);
    }
}

Test(reset, keeps_handles_and_settings_and_frees_the_params) {
    sinew_sim *sim = load("params: {k: 1}\nrun: {end: 1}\nmodules:\n"
                          "  e: {type: Equations, states: {x: 1}, der: {x: -k*x}}\n");
    sinew_handle x;
    double number = 0;
    OK(sim, sinew_find(sim, "e.x", &x));
    OK(sim, sinew_run(sim));
    OK(sim, sinew_set(sim, "e.x", "3"));
    cr_assert_eq(sinew_set(sim, "k", "2"), SINEW_INVALID);
    OK(sim, sinew_reset(sim));
    OK(sim, sinew_set(sim, "k", "2"));
    OK(sim, sinew_run(sim));
    OK(sim, sinew_read(sim, x, &number));
    NEAR(number, 3 * exp(-2), 1e-7);
}

Test(reset, mends_a_failed_run_and_takes_a_new_folder) {
    sinew_sim *sim = load("params: {k: 1}\nrun: {end: 2}\nmodules:\n"
                          "  e: {type: Equations, states: {x: 1}, der: {x: k*x^2}}\n"
                          "  log: {type: Tracker, every: 0.25, track: [e.x]}\n");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    const char *failed = read_file(scratch_path("log.csv"));
    OK(sim, sinew_reset(sim));
    OK(sim, sinew_set(sim, "k", "-1"));
    OK(sim, sinew_set_output_folder(sim, scratch_path("second")));
    OK(sim, sinew_run(sim));
    NEAR(cell(read_table("second/log.csv"), -1, "e.x"), 1.0 / 3, 1e-7);
    cr_assert_str_eq(read_file(scratch_path("log.csv")), failed);
}

Test(reset, a_run_without_a_folder_writes_nothing) {
    sinew_sim *sim = load("run: {dt: 0.01, end: 1}\n" BUSY);
    cr_assert_eq(chdir(scratch_path("")), 0);
    OK(sim, sinew_set_output_folder(sim, NULL));
    OK(sim, sinew_step(sim, 10));
    cr_assert_eq(sinew_set_output_folder(sim, "."), SINEW_INVALID);
    OK(sim, sinew_run(sim));
    cr_assert_null(read_file("log.csv"));
    OK(sim, sinew_reset(sim));
    OK(sim, sinew_set_output_folder(sim, "."));
    OK(sim, sinew_run(sim));
    cr_assert_eq(read_table("log.csv").rows, 21);
}

Test(reset, a_sweep_without_a_folder_writes_nothing) {
    sinew_sim *sim = load("run: {end: 2}\nmodules: {b: {type: Body, m: 1}}\n");
    cr_assert_eq(chdir(scratch_path("")), 0);
    OK(sim, sinew_set_output_folder(sim, NULL));
    sinew_sweep_request request = {.vary = (sinew_named_text[]){{"b.v", "[1, 4]"}, {0}},
                                   .measure = (sinew_named_text[]){{NULL, "b.s"}, {0}}};
    sinew_sweep_result result;
    OK(sim, sinew_run_sweep(sim, &request, &result));
    NEAR(result.columns[1].mean, 5, 1e-9);
    cr_assert(!result.path && !read_file("sweep.csv"));
    request.track = true;
    cr_assert_eq(sinew_run_sweep(sim, &request, &result), SINEW_INVALID);
}

static void stop_when_under_way(void *sim, double fraction) {
    cr_assert_eq(fraction, sinew_get_progress(sim).time / 1e9);
    if (sinew_get_progress(sim).steps > 10) sinew_stop(sim);
}

Test(reset, a_report_of_progress_may_stop_the_run) {
    sinew_sim *sim = load("run: {dt: 0.001, end: 1e9}\nmodules: {b: {type: Body, m: 1, v: 1}}\n");
    sinew_set_progress_callback(sim, stop_when_under_way, sim);
    OK(sim, sinew_run(sim));
    cr_assert(sinew_get_progress(sim).stopped);
    const uint64_t steps = sinew_get_progress(sim).steps;
    sinew_set_progress_callback(sim, NULL, NULL);
    sinew_stop(sim);
    sinew_withdraw_stop(sim);
    OK(sim, sinew_step(sim, 5));
    cr_assert_eq(sinew_get_progress(sim).steps, steps + 5);
}

static void ignore_row(void *context, size_t log, const double *numbers) {
    (void)context, (void)log, (void)numbers;
}

Test(reset, rows_for_a_spectator_are_checked_as_those_for_a_file) {
    sinew_sim *sim = load("run: {dt: 0.5, end: 2}\nmodules:\n"
                          "  log: {type: Tracker, track: [{x: 'if(sqrt(1 - t) > 0, 1, 2)'}]}\n");
    const sinew_log *logs = NULL;
    size_t count = 0;
    OK(sim, sinew_list_logs(sim, &logs, &count));
    cr_assert(count == 1 && logs->columns == 2 && strcmp(logs->labels[1], "x") == 0);
    sinew_spectate(sim, (sinew_spectator){.row = ignore_row, .instead_of_files = true});
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
}
