#include "oscillator.h"

#include <sinew/services.h>

static const char *sweep(const char *yaml, int threads, sinew_status expected, sinew_sweep_request request,
                         sinew_sweep_result *result) {
    sinew_sim *sim = load(yaml);
    OK(sim, sinew_set_threads(sim, threads));
    cr_assert_eq(sinew_run_sweep(sim, &request, result), expected, "%s", sinew_error(sim));
    return expected == SINEW_OK ? read_file(scratch_path("sweep.csv")) : sinew_error(sim);
}

Test(sweep, the_last_varies_fastest) {
    sinew_sweep_result result;
    const char *text =
        sweep(OSCILLATOR, 2, SINEW_OK,
              (sinew_sweep_request){.vary = LIST({"k", "linspace(10, 50, 5)"}, {"spring.c", "[0, c, 2]"}),
                                    .measure = LIST({"x", "b.s"}, {"moved", "b.s - initial(b.s)"})},
              &result);
    CONTAINS(text, "case,k,spring.c,x,moved,status\n0,10,0,");
    CONTAINS(text, ",ok\n14,50,2,");
    for (int k = 0; k < 15; k++) {
        const int row = k / 3;
        NEAR(result.columns[2].kept[k], position_at(1, 10 + 10 * row, k % 3), 1e-9);
        NEAR(result.columns[3].kept[k], position_at(1, 10 + 10 * row, k % 3) - 1, 1e-9);
    }
    NEAR(result.columns[0].mean, 30, 1e-12);
    NEAR(result.columns[0].deviation, sqrt(3000.0 / 14), 1e-12);
    NEAR(result.columns[0].median, 30, 0);
    cr_assert_null(read_file(scratch_path("sweep.unfinished")));
}

Test(sweep, values_need_not_be_numbers) {
    sinew_sweep_result result;
    const char *text =
        sweep("dimensions: 2\nrun: {dt: 0.5, end: 1}\nmodules: {b: {type: Body, m: 1}, g: {type: Gravity, g: 8}}", 2,
              SINEW_OK,
              (sinew_sweep_request){.vary = LIST({"run.integrator", "[euler, rk4]"}, {"b.v", "[[1, 0], [2, 1]]"}),
                                    .measure = LIST({NULL, "b.s"})},
              &result);
    CONTAINS(text, "b.v,b.s.x,b.s.y,status\n0,euler,\"[1, 0]\",1,-2,ok\n1,euler,\"[2, 1]\",2,-1,ok\n");
    NEAR(result.columns[3].kept[3], -3, 1e-12);
}

Test(sweep, a_failure_spoils_no_other_case) {
    sinew_sweep_result result;
    const char *error = sweep(OSCILLATOR, 1, SINEW_FAILED,
                              (sinew_sweep_request){.vary = LIST({"m", "[-1, 1]"}, {"k", "[10, 1e12, 20, 30, 40, 50]"}),
                                                    .measure = LIST({"x", "b.s"})},
                              &result);
    CONTAINS(error, "7 of 12 cases failed, among them case 0 (m=-1, k=10)");
    CONTAINS(error, "b.m must not be negative");
    CONTAINS(read_file(scratch_path("sweep.csv")), "\n7,1,1000000000000,,failed\n");
    for (int k = 0; k < 5; k++) NEAR(result.columns[2].kept[k], position_at(1, 10 + 10 * k, 1), 1e-9);
}

Test(sweep, draws_follow_their_laws_on_any_threads) {
    const char *model = OSCILLATOR "set: {run.end: 0.002}\n";
    const sinew_sweep_request request = {
        .draw = LIST({"k", "normal(k, 5)"}, {"c", "uniform(0, 2)"}, {"m", "k + uniform(0, 1)"}),
        .samples = 4000,
        .measure = LIST({"gap", "b.m - spring.k"})};
    sinew_sweep_result result;
    const char *text = sweep(model, 1, SINEW_OK, request, &result);
    NEAR(result.columns[0].mean, 100, 0.3);
    NEAR(result.columns[0].deviation, 5, 0.2);
    NEAR(result.columns[0].p95, 100 + 5 * 1.645, 0.6);
    NEAR(result.columns[1].p5, 0.1, 0.03);
    NEAR(result.columns[3].min, 0, 0.01);
    NEAR(result.columns[3].max, 1, 0.01);
    cr_assert_str_eq(sweep(model, 3, SINEW_OK, request, &result), text);
    cr_assert_str_neq(sweep(OSCILLATOR "set: {run.end: 0.002, run.seed: 1}\n", 1, SINEW_OK, request, &result), text);
}

Test(sweep, trackers_write_only_if_asked) {
    const char *model = OSCILLATOR "  log: {type: Tracker, every: 0.5, track: [b.s]}\n";
    sinew_sweep_request request = {.vary = LIST({"k", "[10, 20]"}), .measure = LIST({"x", "b.s"})};
    sinew_sweep_result result;
    const char *text = sweep(model, 2, SINEW_OK, request, &result);
    cr_assert(!read_file(scratch_path("log.csv")) && !read_file(scratch_path("case_0/log.csv")));
    request.track = true;
    cr_assert_str_eq(sweep(model, 2, SINEW_OK, request, &result), text);
    NEAR(cell(read_table("case_1/log.csv"), 1, "b.s"), position_at(0.5, 20, 1), 1e-9);
}

static void stop_early(void *sim, uint64_t index, const double *numbers, bool ok) {
    (void)numbers, (void)ok;
    if (index == 200) sinew_stop(sim);
}

// Leaves a row torn, as a crash might.
static void interrupt(const char *model, sinew_sweep_request request) {
    sinew_sim *sim = request.context = load(model);
    sinew_sweep_result result;
    request.on_case = stop_early;
    OK(sim, sinew_set_threads(sim, 1));
    cr_assert_eq(sinew_run_sweep(sim, &request, &result), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "run it again");
    const char *text = read_file(scratch_path("sweep.csv"));
    write_file("sweep.csv", format("%.*s", (int)strlen(text) - 9, text));
}

Test(sweep, only_the_same_sweep_resumes) {
    write_file("gain.csv", "0,1\n1,2\n");
    const char *model = OSCILLATOR "  gain: {type: Table, file: gain.csv}\nset: {run.end: 0.01}\n";
    const sinew_sweep_request request = {.draw = LIST({"m", "normal(1, 0.6)"}),
                                         .samples = 1500,
                                         .measure =
                                             LIST({"x", "b.s*gain.y"}, {"odd", "log(b.m - 1)"}, {"big", "-inf"})};
    sinew_sweep_result whole, result;
    sweep(model, 2, SINEW_FAILED, request, &whole);
    const char *text = read_file(scratch_path("sweep.csv"));
    interrupt(model, request);
    sweep(model, 2, SINEW_FAILED, request, &result);
    cr_assert(result.resumed >= 200 && result.resumed < 1500 && result.failed == whole.failed);
    cr_assert_str_eq(read_file(scratch_path("sweep.csv")), text);
    NEAR(result.columns[1].mean, whole.columns[1].mean, 0);

    interrupt(model, request);
    sweep(format("%s# the same\n", model), 2, SINEW_FAILED,
          (sinew_sweep_request){
              .draw = request.draw, .samples = 1500, .measure = LIST({"x", "b.v"}, {"odd", "1"}, {"big", "2"})},
          &result);
    cr_assert_eq(result.resumed, 0);
    interrupt(model, request);
    write_file("gain.csv", "0,1\n1,3\n");
    sweep(model, 2, SINEW_FAILED, request, &result);
    cr_assert_eq(result.resumed, 0);
}

Test(sweep, wrong_requests_touch_nothing) {
    const struct {
        sinew_sweep_request request;
        const char *cause;
    } wrong[] = {
        {{.vary = LIST({"sprng.k", "[1, 2]"})}, "did you mean 'spring'"},
        {{.vary = LIST({"k", "[1, two]"})}, "unknown name 'two'"},
        {{.vary = LIST({"k", "[1 -2]"})}, "looks like two"},
        {{.vary = LIST({"k", "1,2,5"})}, "k=[1, 2, 5]"},
        {{.vary = LIST({"k", "[1]"}), .measure = LIST({"peak", "2*max(b.s)"})}, "Stats"},
        {{.vary = LIST({"k", "[]"})}, "empty"},
        {{.vary = LIST({"k", "linspace(1, 2, 0)"})}, "1 or more"},
        {{.vary = LIST({"k", "geomspace(0, 2, 3)"})}, "one sign"},
        {{.vary = LIST({"k", "linspace(1, 2, 1e5)"}, {"c", "linspace(1, 2, 1e5)"})}, "the limit is"},
        {{.vary = LIST({"k", "[1]"}, {"params.k", "[2]"})}, "two columns"},
        {{.vary = LIST({"b.a", "[1]"})}, "computes 'a'"},
        {{.vary = LIST({"k", "[1]"}), .measure = LIST({"x", "b.z"})}, "no variable 'z'"},
        {{.vary = LIST({"k", "[1]"}), .samples = 3}, "needs --draw"},
        {{.draw = LIST({"k", "normal(1, 2)"})}, "needs --samples"},
        {{.draw = LIST({"k", "normal(b.s, 2)"}), .samples = 3}, "may use params"},
        {{.measure = LIST({"x", "b.s"})}, "needs --vary"},
    };
    sinew_sweep_result result;
    for (size_t k = 0; k < sizeof wrong / sizeof *wrong; k++) {
        const char *error = sweep(OSCILLATOR, 1, SINEW_INVALID, wrong[k].request, &result);
        CONTAINS(error, wrong[k].cause);
    }
    cr_assert_null(read_file(scratch_path("sweep.csv")));
    write_file("sweep.csv", "0,1\n1,2\n");
    const char *error = sweep(OSCILLATOR "  data: {type: Table, file: sweep.csv}\n", 1, SINEW_INVALID,
                              (sinew_sweep_request){.vary = LIST({"k", "[1]"})}, &result);
    CONTAINS(error, "is an input");
}

Test(sweep, a_spreadsheet_keeps_text_as_text) {
    const char *const cells[][2] = {
        {"-t+5", "'-t+5"}, {"=1+1", "'=1+1"}, {" +t", "' +t"}, {"@a", "'@a"},      {"1/2", "'1/2"},
        {"'a", "''a"},     {"a;=1", "a;'=1"}, {"-5", "-5"},    {"+1e-3", "+1e-3"}, {"-f(a, b)", "\"'-f(a, b)\""},
        {"2*t", "2*t"},    {"", ""}};
    for (size_t k = 0; k < sizeof cells / sizeof *cells; k++) {
        char text[32] = "";
        sinew_print_label(text, cells[k][0]);
        cr_assert_str_eq(text, cells[k][1]);
    }
}

Test(sweep, guarded_text_is_resumed) {
    const char *model = OSCILLATOR "  push: {type: Force, body: b, f: 0}\nset: {run.end: 0.01}\n";
    const sinew_sweep_request request = {.vary = LIST({"k", "linspace(1, 500, 500)"}, {"push.f", "[-t+5, -5, t]"}),
                                         .measure = LIST({"-x", "-1"})};
    sinew_sweep_result result;
    const char *text = sweep(model, 2, SINEW_OK, request, &result);
    CONTAINS(text, "case,k,push.f,'-x,status\n0,1,'-t+5,-1,ok\n1,1,-5,-1,ok\n2,1,t,-1,ok\n");
    interrupt(model, request);
    cr_assert_str_eq(sweep(model, 2, SINEW_OK, request, &result), text);
    cr_assert_geq(result.resumed, 200);
}

static const char beads[] =
    "params: {n: 3}\nrun: {dt: 1, end: 1}\nmodules:\n  b: {type: Body, count: n, m: 1, v: 1}\n"
    "  rope: {type: Chain, bodies: 3, from: 0, to: 1, pin: i == 0, body: {m: 1}, spring: {k: 1}}\n";

Test(sweep, each_element_has_its_own_draw) {
    const sinew_sweep_request request = {.draw = LIST({"b[*].s", "normal(0, 1)"}),
                                         .samples = 2000,
                                         .measure = LIST({NULL, "b[0].s"}, {"total", "sum(b[*].s)"})};
    sinew_sweep_result result;
    const char *text = sweep(beads, 1, SINEW_OK, request, &result);
    CONTAINS(text, "case,initial(b[0].s),b[1].s,b[2].s,b[0].s,total,status\n");
    NEAR(result.columns[4].deviation, sqrt(3), 0.1);
    const sinew_sweep_column *columns = result.columns;
    for (size_t row = 0; row < 2000; row++)
        NEAR(columns[4].kept[row], columns[0].kept[row] + columns[1].kept[row] + columns[2].kept[row] + 3, 1e-12);
    cr_assert_str_eq(sweep(beads, 3, SINEW_OK, request, &result), text);
}

Test(sweep, a_draw_reaches_the_elements_that_set_would) {
    const char *const headers[][2] = {{"b.m", "case,b[0].m,b[1].m,b[2].m,status"},
                                      {"b[1:].s.x", "case,b[1].s.x,b[2].s.x,status"},
                                      {"b[-1].m", "case,b[-1].m,status"},
                                      {"rope.body.m", "case,rope.body[1].m,rope.body[2].m,status"},
                                      {"rope.body[:2].m", "case,rope.body[0].m,rope.body[1].m,status"},
                                      {"run.end", "case,run.end,status"}};
    sinew_sweep_result result;
    for (size_t k = 0; k < sizeof headers / sizeof *headers; k++) {
        const char *text =
            sweep(beads, 1, SINEW_OK,
                  (sinew_sweep_request){.draw = LIST({headers[k][0], "uniform(1, 2)"}), .samples = 2}, &result);
        CONTAINS(text, headers[k][1]);
    }
    const char *error = sweep(
        beads, 1, SINEW_FAILED,
        (sinew_sweep_request){.vary = LIST({"n", "[3, 4]"}), .draw = LIST({"b[*].m", "uniform(1, 2)"}), .samples = 8},
        &result);
    CONTAINS(error, "8 of 16 cases failed");
    CONTAINS(error, "this case has other elements here");
}
