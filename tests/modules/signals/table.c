#include "../../support.h"

#include <math.h>
#include <stdio.h>

static sinew_sim *with_table(const char *contents, const char *keys) {
    write_file("data.csv", contents);
    return load(format("run: {end: 1}\nmodules:\n  f: {type: Table, file: data.csv, %s}\n", keys));
}

Test(table, interpolates_steps_and_holds_its_ends) {
    const char *rising = "0,1\n2,5\n2,-1\n3,1\n", *falling = "3,1\n2,-1\n2,5\n0,1\n";
    static const double cases[][3] = {{-INFINITY, 1, 0}, {-1, 1, 0},  {0, 1, 2}, {1.5, 4, 2},
                                      {2, -1, 2},        {2.5, 0, 2}, {3, 1, 0}, {1e300, 1, 0}};
    for (size_t k = 0; k < 2 * sizeof cases / sizeof *cases; k++) {
        sinew_sim *sim = with_table(k % 2 ? falling : rising, format("u: %g", cases[k / 2][0]));
        NEAR(get(sim, "f.y"), cases[k / 2][1], 0);
        NEAR(get(sim, "f.slope"), cases[k / 2][2], 0);
    }
    NEAR(get(with_table("4,7", "u: 1"), "f.y"), 7, 0);
}

static double spaced(int kind, int row, uint64_t *seed, double before) {
    if (kind == 0) return pow(10, row / 100.0 - 10);
    if (kind == 1) return pow(10, row / 4.0 - 250);
    return before + (row % 500 == 0 ? 1e6 : 1e-3 * (0.01 + next_random(seed)));
}

// The second column is the row's number, so a look-up shows which rows it took.
Test(table, finds_the_row_however_the_rows_are_spaced) {
    enum { ROWS = 2000 };
    uint64_t seed = 1;
    for (int kind = 0; kind < 3; kind++) {
        FILE *file = fopen(scratch_path("data.csv"), "w"), *middles = fopen(scratch_path("middles.csv"), "w");
        double x = 0;
        for (int row = 0; row < ROWS; row++) {
            double before = x;
            fprintf(file, "%.17g,%d\n", x = spaced(kind, row, &seed, x), row);
            if (row) fprintf(middles, "%d,%.17g,%.17g\n", row - 1, before, (before + x) / 2);
        }
        fclose(file), fclose(middles);
        sinew_sim *sim = load("run: {end: 1}\nmodules:\n"
                              "  x: {type: Table, count: 1999, file: middles.csv, u: i, column: 2 + i % 2}\n"
                              "  f: {type: Table, count: 1999, file: data.csv, u: 'x[i].y'}\n"
                              "  miss: {type: Equations, count: 1999, vars: {by: 'abs(f[i].y - i - i % 2/2)'}}\n");
        NEAR(get(sim, "max(miss[*].by)"), 0, 1e-4);
    }
}

static double integral(const char *contents, const char *settings, const char *of) {
    write_file("data.csv", contents);
    return get(run(format("run: {end: 1000, %s}\nmodules:\n  f: {type: Table, file: data.csv}\n"
                          "  p: {type: Equations, states: {x: 0}, der: {x: %s}}\n",
                          settings, of)),
               "p.x");
}

Test(table, no_bump_is_stepped_over) {
    NEAR(integral("0,0\n50,0\n50.01,5\n50.02,0\n1000,0\n", "", "f.y"), 0.05, 1e-9);
    NEAR(integral("0,0\n50,0\n50.01,5\n50.02,3\n1000,3\n", "", "f.slope"), 3, 1e-6);
}

// A car passes a bump whose area is 0.05, after a long level road.
Test(table, nor_is_one_that_a_state_comes_upon) {
    write_file("data.csv", "0,0\n50,0\n50.01,5\n50.02,0\n1000,0\n");
    static const char *const methods[] = {"auto", "dopri5", "dop853", "bdf"};
    const struct {
        const char *place;
        double passes;
    } cases[] = {{"car.s - 317", 1}, {"900 - car.s", 1}, {"car.s % 300", 4}, {"49.999 + (car.s + 1) % 300", 3}};
    for (size_t method = 0; method < 4; method++)
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
            sinew_sim *sim = run(format("run: {end: 100, integrator: %s}\nmodules:\n  car: {type: Body, v: 10}\n"
                                        "  f: {type: Table, file: data.csv, u: %s}\n"
                                        "  p: {type: Equations, states: {area: 0}, der: {area: f.y*car.v}}\n",
                                        methods[method], cases[k].place));
            NEAR(get(sim, "p.area"), 0.05 * cases[k].passes, 1e-6);
        }
}

// At some places in a step, an explicit method's own estimate is blind to a kink.
Test(table, a_row_that_a_state_passes_costs_no_accuracy) {
    write_file("data.csv", "-9,-9\n0,0\n9,27\n");
    for (int k = 1; k < 200; k++) {
        const double level = k / 200.0;
        sinew_sim *sim = run(format("run: {end: 2*pi}\nmodules:\n  f: {type: Table, file: data.csv, u: p.x - %g}\n"
                                    "  p: {type: Equations, states: {x: 0, v: 1, y: 0}, der: {x: v, v: -x, y: f.y}}\n",
                                    level));
        NEAR(get(sim, "p.y"), 4 * (sqrt(1 - level * level) - level * acos(level)) - 2 * M_PI * level, 3e-6);
    }
}

Test(table, nor_is_one_that_a_swing_passes_again_and_again) {
    write_file("data.csv", "0,0\n50,0\n50.01,5\n50.02,0\n1000,0\n");
    sinew_sim *sim = run("run: {end: 20*pi}\nmodules:\n  car: {type: Body, v: 1}\n"
                         "  f: {type: Table, file: data.csv, u: 60*sin(car.s)}\n"
                         "  p: {type: Equations, states: {area: 0}, der: {area: f.y*60*abs(cos(car.s))}}\n");
    NEAR(get(sim, "p.area"), 20 * 0.05, 1e-5);
}

Test(table, fixed_steps_land_on_its_steps) {
    NEAR(integral("0,0\n50.25,0\n50.25,2\n50.5,2\n50.5,0\n", "dt: 10", "f.y"), 0.5, 1e-10);
}

Test(table, a_column_goes_by_name_number_or_expression) {
    write_file("data.csv", "t,k,Height (m),1\n0,10,20,30\n");
    const char *model =
        "params: {k: 4, which: 3}\nrun: {end: 1}\nmodules:\n  f: {type: Table, file: data.csv, column: %s}";
    const struct {
        const char *column;
        double y;
    } cases[] = {{"k", 10}, {"Height (m)", 20}, {"height", 20},   {"(1)", 0},
                 {"4", 30}, {"which", 20},      {"which + 1", 30}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        NEAR(get(load(format(model, cases[k].column)), "f.y"), cases[k].y, 0);
    CONTAINS(refusal(format(model, "hight")), "no column 'hight'; it has 't', 'k', 'Height (m)', '1'");
    CONTAINS(refusal(format(model, "5")), "has 4 columns");
    CONTAINS(refusal(format(model, "0")), "1 or more");
    write_file("data.csv", "t,a,a\n0,1,2\n");
    CONTAINS(refusal(format(model, "a")), "both column 2 and column 3");
    write_file("data.csv", "0,1,2\n");
    CONTAINS(refusal(format(model, "a")), "no header");
}

Test(table, one_added_later_sees_the_file_as_it_is_then) {
    sinew_sim *sim = with_table("0,1\n", "");
    OK(sim, sinew_run_until(sim, 0.5));
    write_file("data.csv", "0,2\n");
    OK(sim, sinew_load_file(sim, write_file("more.yaml", "modules: {g: {type: Table, file: data.csv}}")));
    NEAR(get(sim, "g.y"), 2, 0);
    NEAR(get(sim, "f.y"), 1, 0);
}

Test(table, its_file_is_never_overwritten) {
    write_file("data.csv", "0,1\n");
    CONTAINS(refusal("run: {end: 1}\nmodules:\n  f: {type: Table, file: data.csv}\n"
                     "  data: {type: Tracker, track: [f.y]}\n"),
             "an input of this model");
}

Test(table, the_skyhook_example_rides_its_road_more_gently) {
    sinew_sim *sim = load_example("skyhook");
    OK(sim, sinew_run(sim));
    cr_assert_lt(get(sim, "controlled.ride.rms"), 0.75 * get(sim, "passive.ride.rms"));
}
