#include "oscillator.h"

#include <sinew/fit.h>
#include <unistd.h>

#define RECORDS(...) ((const sinew_fit_record[]){__VA_ARGS__, {NULL, NULL}})

static void enter_scratch(void) {
    cr_assert_eq(chdir(scratch_path(".")), 0);
}

TestSuite(fit, .init = enter_scratch);

static const char *const line =
    "params: {a: 0, b: 1, c: 1}\nrun: {end: 4}\nmodules: {e: {type: Equations, states: {x: a}, der: {x: b*c}}}\n";

static const char *fit(const char *yaml, int threads, sinew_status expected, sinew_fit_request request,
                       sinew_fit_result *found) {
    sinew_sim *sim = load(yaml);
    OK(sim, sinew_set_threads(sim, threads));
    const sinew_status status = sinew_fit(sim, &request, found);
    if (status != SINEW_OK && strstr(sinew_error(sim), "this build cannot")) cr_skip_test("built without CMinpack");
    cr_assert_eq(status, expected, "%s", sinew_error(sim));
    return status == SINEW_OK ? read_file(scratch_path("fit.csv")) : sinew_error(sim);
}

static sinew_fit_request line_request(void) {
    static const sinew_fit_record data[] = {{"line.csv", NULL}, {0}};
    static const sinew_named_text match[] = {{"y", "e.x"}, {0}}, values[] = {{"a", ""}, {"b", ""}, {0}};
    write_file("line.csv", "time;y;spread\n3;4,0;0,5\n0;1,0;0,5\n1;3,0;0,5\n1;NA;\n2;2,0;0,5\n4;;\n");
    return (sinew_fit_request){.data = data, .match = match, .fit = values};
}

// By the textbook's formulas for a straight line, whose residuals here have a sum of squares of 1.8.
Test(fit, gives_the_errors_of_a_regression) {
    sinew_fit_request request = line_request();
    sinew_fit_result found;
    fit(line, 1, SINEW_OK, request, &found);
    NEAR(found.estimates[0].value, 1.3, 1e-9);
    NEAR(found.estimates[1].value, 0.8, 1e-9);
    NEAR(found.estimates[1].std_error, sqrt(0.9 / 5), 1e-9);
    NEAR(found.estimates[1].high, 0.8 + 4.302652729749 * sqrt(0.9 / 5), 1e-8);
    NEAR(found.correlations[1], -1.5 / sqrt(3.5), 1e-9);
    cr_assert(found.residual_count == 4 && strstr(read_file(scratch_path("residuals.csv")), "\n0,3,y,4,3."));

    request.sigma = LIST({"y", "spread"});
    fit(line, 1, SINEW_OK, request, &found);
    NEAR(found.estimates[1].std_error, 0.5 / sqrt(5), 1e-9);
}

Test(fit, stops_at_a_bound) {
    sinew_fit_request request = line_request();
    sinew_fit_result found;
    request.fit = LIST({"a", ":0.5"}, {"b", "0:"});
    fit(line, 1, SINEW_OK, request, &found);
    cr_assert(found.estimates[0].at_bound && !found.estimates[1].at_bound);
    NEAR(found.estimates[1].value, 16.0 / 14, 1e-9);
}

static const char *write_ringing(const char *name, double k, double c) {
    const char *data = "t,x\n";
    for (int row = 0; row < 25; row++)
        data = format("%s%.17g,%.17g\n", data, row * 0.04, position_at(row * 0.04, k, c));
    write_file(name, data);
    return name;
}

Test(fit, takes_records_with_their_own_settings) {
    sinew_fit_result found;
    const sinew_fit_request request = {
        .data = RECORDS({write_ringing("a.csv", 120, 1), NULL}, {write_ringing("b.csv", 120, 6), LIST({"c", "6"})}),
        .match = LIST({"x", "b.s"}),
        .fit = LIST({"k", ""}),
        .curve_points = 3};
    fit(OSCILLATOR, 1, SINEW_OK, request, &found);
    NEAR(found.estimates->value, 120, 1e-5);
    NEAR(found.curves[9], position_at(0.48, 120, 6), 1e-8);
}

Test(fit, starts_from_many_points_on_any_threads) {
    sinew_fit_result found;
    const sinew_fit_request request = {.data = RECORDS({write_ringing("a.csv", 900, 1), NULL}),
                                       .match = LIST({"x", "b.s"}),
                                       .fit = LIST({"k", "10:1500"}),
                                       .starts = 5};
    const char *text = fit(OSCILLATOR, 1, SINEW_OK, request, &found);
    NEAR(found.estimates->value, 900, 1e-3);
    cr_assert(found.starts_agreeing < 5);
    cr_assert_str_eq(fit(OSCILLATOR, 3, SINEW_OK, request, &found), text);
}

// The solution, 1/(1 - p*t), has a pole within the run for any p above 1.
Test(fit, shortens_a_step_whose_run_fails) {
    sinew_fit_result found;
    write_file("pole.csv", "t,x\n0.5,1.9801980198019802\n1,100\n");
    fit("params: {p: 0.7}\nrun: {end: 1}\nmodules: {e: {type: Equations, states: {x: 1}, der: {x: p*x^2}}}\n", 1,
        SINEW_OK,
        (sinew_fit_request){.data = RECORDS({"pole.csv", NULL}), .match = LIST({"x", "e.x"}), .fit = LIST({"p", ""})},
        &found);
    cr_assert(found.failed_runs > 0);
    NEAR(found.estimates->value, 0.99, 1e-6);
}

// NIST's BoxBOD from its far start, with the certified values.
Test(fit, solves_a_hard_problem) {
    sinew_fit_result found;
    write_file("bod.csv", "t,y\n1,109\n2,149\n3,149\n5,191\n7,213\n10,224\n");
    fit("params: {a: 1, b: 1}\nrun: {end: 10}\nmodules: {e: {type: Equations, states: {y: 0}, der: {y: b*(a - y)}}}\n",
        1, SINEW_OK,
        (sinew_fit_request){
            .data = RECORDS({"bod.csv", NULL}), .match = LIST({"y", "e.y"}), .fit = LIST({"a", ""}, {"b", ""})},
        &found);
    NEAR(found.estimates[0].value, 213.80940889, 1e-3);
    NEAR(found.estimates[1].std_error, 0.10455993237, 1e-6);
}

// The rate does nothing at either start, or next to nothing beside large data.
Test(fit, gives_the_same_digits_at_any_scale) {
    for (int power = -24; power <= 24; power += 12)
        for (int start = 0; start < 2; start++) {
            const double scale = pow(10, power);
            const char *data = "t,y\n";
            for (int row = 0; row < 12; row++) data = format("%s%d,%.17g\n", data, row, scale * 2 * exp(-0.7 * row));
            write_file("decay.csv", data);
            sinew_fit_result found;
            fit(format("params: {k: 1, rest: 0}\nrun: {end: 11}\n"
                       "modules: {e: {type: Equations, states: {x: %d}, der: {x: k*(rest - x)}}}\n",
                       start),
                1, SINEW_OK,
                (sinew_fit_request){.data = RECORDS({"decay.csv", NULL}),
                                    .match = LIST({"y", "e.x"}),
                                    .fit = LIST({"e.x", ""}, {"k", ""}, {"rest", ""})},
                &found);
            NEAR(found.estimates[0].value / scale, 2, 1e-6);
            NEAR(found.estimates[1].value, 0.7, 1e-6);
            NEAR(found.estimates[2].value / scale, 0, 1e-6);
        }
}

Test(fit, names_what_is_wrong) {
    const sinew_fit_request good = line_request();
    write_file("late.csv", "t,y\n1,1\n5,2\n");
    write_file("hollow.csv", "t,y,z\n1,1,\n2,2,NA\n");
    write_file("short.csv", "t,y\n1,1\n");
    const struct {
        sinew_fit_request request;
        sinew_status status;
        const char *words;
    } cases[] = {
        {{.data = good.data, LIST({"z", "e.x"}), good.fit}, SINEW_INVALID, "'z'"},
        {{.data = RECORDS({"late.csv", NULL}), good.match, good.fit}, SINEW_INVALID, "t = 5, outside the run"},
        {{.data = RECORDS({"hollow.csv", NULL}), LIST({"y", "e.x"}, {"z", "e.x"}), good.fit},
         SINEW_INVALID,
         "'z' has no numbers"},
        {{.data = RECORDS({"short.csv", NULL}), good.match, good.fit}, SINEW_INVALID, "more values to fit"},
        {{.data = good.data, good.match, LIST({"b", "2:3"})}, SINEW_INVALID, "outside its bounds"},
        {{.data = good.data, good.match, good.fit, LIST({"y", "0"})}, SINEW_INVALID, "must be positive"},
        {{.data = good.data, good.match, good.fit, .starts = 2}, SINEW_INVALID, "needs both"},
        {{.data = RECORDS({"line.csv", LIST({"a", "1"})}), good.match, good.fit}, SINEW_INVALID, "it is fitted"},
        {{.data = good.data, good.match, LIST({"a", ""}, {"b", ""}, {"c", ""})},
         SINEW_FAILED,
         "cannot tell b and c apart"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *error = fit(line, 1, cases[k].status, cases[k].request, &(sinew_fit_result){0});
        cr_expect(strstr(error, cases[k].words), "%s", error);
        cr_expect_null(read_file(scratch_path("fit.csv")));
    }
}

static void stop_sim(void *context, double part) {
    (void)part;
    sinew_stop(context);
}

static const char *fit_in_units(const char *header, const char *measure, sinew_status expected,
                                sinew_fit_result *found) {
    write_file("units.csv", format("%s\n1000,2,0.5\n2000,4,0.5\n", header));
    const sinew_fit_request request = {.data = RECORDS({"units.csv", NULL}),
                                       .match = LIST({"y", measure}),
                                       .fit = LIST({"speed", ""}),
                                       .sigma = LIST({"y", "spread"})};
    return fit("params: {speed: 1}\nrun: {end: 2}\nmodules: {b: {type: Body, m: 1, v: speed}}", 1, expected, request,
               found);
}

Test(fit, converts_columns_and_takes_a_sigma_for_a_difference) {
    sinew_fit_result found;
    static const char *const cases[][2] = {{"t [ms],y [mm],spread [cm]", "b.s"},
                                           {"t (ms),y (mm),spread (cm)", "b.s"},
                                           {"t (ms),y (mm),spread [cm]", "b.s in ft"}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        fit_in_units(cases[k][0], cases[k][1], SINEW_OK, &found);
        NEAR(found.estimates->value, 0.002, 1e-12);
        NEAR(found.estimates->std_error, 0.005 / sqrt(5), 1e-12);
    }
    fit_in_units("t [ms],y [deg C],spread [degC]", "273.15 + 1*b.s", SINEW_OK, &found);
    NEAR(found.estimates->value, 2, 1e-7);
    NEAR(found.estimates->std_error, 0.5 / sqrt(5), 1e-9);
}

Test(fit, takes_a_bare_sigma_in_the_unit_of_its_measure) {
    write_file("mm.csv", "t,y (mm)\n1,2\n2,4\n");
    for (int stated = 0; stated < 2; stated++) {
        sinew_fit_result found;
        const sinew_fit_request request = {.data = RECORDS({"mm.csv", NULL}),
                                           .match = LIST({"y", "b.s in mm"}),
                                           .fit = LIST({"speed", ""}),
                                           .sigma = LIST({"y", stated ? "0.5 cm" : "5"})};
        fit("params: {speed: 1}\nrun: {end: 2}\nmodules: {b: {type: Body, m: 1, v: speed}}", 1, SINEW_OK, request,
            &found);
        NEAR(found.estimates->value, 0.002, 1e-12);
        NEAR(found.estimates->std_error, 0.005 / sqrt(5), 1e-12);
    }
}

Test(fit, refuses_units_that_would_scale_the_answer) {
    static const char *const cases[][3] = {
        {"t [msec],y,spread", "b.s", "units.csv:1:1: error: the unit 'msec' of column 1 is in doubt"},
        {"t [mS],y,spread", "b.s", "mS is no unit of time"},
        {"t [ms],y [mm],spread", "b.s", "the header of 'spread' needs a unit"},
        {"t [ms],y [mm],spread [%]", "b.s", "the header of 'spread' needs a unit"},
        {"t [ms],y [mm],spread [mm]", "b.v", "is in mm, but 'b.v' is in m/s"},
        {"t,y (mm),spread (mm)", "1000*b.s", "seems to convert to mm"},
        {"t,y (rpm),spread (rpm)", "1 - b.v*60/(2*pi)", "seems to convert to rpm"},
        {"t,y (degC),spread (K)", "b.s - 273", "seems to convert to degC"},
        {"t,y (degF),spread (K)", "(b.s - 273.15)*9/5 + 32", "seems to convert to degF"},
        {"t,y (degC),spread (K)", "b.s * 1 K/m - 20 degC", "is a difference"},
        {"t (msec),y,spread", "b.s", "the unit 'msec' of column 1 is in doubt"},
        {"t,y (mm),spread (mm)", "b.v in km/h", "is in mm, but 'b.v in km/h' is in km/h"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *message = fit_in_units(cases[k][0], cases[k][1], SINEW_INVALID, &(sinew_fit_result){0});
        CONTAINS(message, cases[k][2]);
    }
}

Test(fit, can_be_stopped) {
    sinew_sim *sim = load("params: {a: 0, b: 1}\nrun: {dt: 1e-9, end: 4}\nmodules: {e: {type: Equations, states: {x: "
                          "a}, der: {x: b}}}\n");
    sinew_fit_request request = line_request();
    request.context = sim, request.on_progress = stop_sim;
    cr_assert_neq(sinew_fit(sim, &request, &(sinew_fit_result){0}), SINEW_OK);
    cr_assert(strstr(sinew_error(sim), "stopped") || strstr(sinew_error(sim), "this build cannot"), "%s",
              sinew_error(sim));
}

Test(fit, stats_count_every_row_of_a_table) {
    write_file("rows.csv", "t,y,w\n0,1,1\n0,2,1\n1,3,1\n1,5,2\n1,7,1\n2,1,1\n2,0,3\n");
    sinew_sim *sim = run(
        "run: {end: 2}\nmodules:\n  y: {type: Table, file: rows.csv}\n  w: {type: Table, file: rows.csv, column: w}\n"
        "  m: {type: Stats, u: w.y*(y.y - t), every: y}\n  tick: {type: Event, every: y, set: {}}\n");
    cr_assert(get(sim, "m.samples") == 7 && get(sim, "tick.fired") == 3 && get(sim, "m.max") == 8);
    NEAR(get(sim, "m.mean"), (1 + 2 + 2 + 8 + 6 - 1 - 6) / 7.0, 1e-15);
}
