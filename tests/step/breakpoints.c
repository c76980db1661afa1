// Steps land on what switches with time, and error control steps over no pulse.
#include "../support.h"

#include <math.h>

static const char *const controlled[] = {"integrator: dopri5", "integrator: dop853", "integrator: bdf",
                                         "integrator: auto"};
enum { CONTROLLED_COUNT = sizeof controlled / sizeof *controlled };

typedef struct integral {
    const char *rate;
    double exact; // from 0 to 10
} integral;

static sinew_sim *integrating(const char *settings, const char *rate) {
    return load(
        format("run: {%s}\nmodules:\n  p: {type: Equations, states: {x: 0}, der: {x: \"%s\"}}\n", settings, rate));
}

static uint64_t steps_of(sinew_sim *sim) {
    OK(sim, sinew_run(sim));
    return sinew_get_statistics(sim).steps;
}

static void expect_integrals(const char *settings, const integral *cases, size_t count, double tolerance) {
    for (const integral *at = cases; at < cases + count; at++) {
        sinew_sim *sim = integrating(format("end: 10, %s", settings), at->rate);
        sinew_status status = sinew_run(sim);
        cr_expect(status == SINEW_OK, "%s, %s: %s", settings, at->rate, sinew_error(sim));
        double got = get(sim, "p.x");
        cr_expect(fabs(got - at->exact) <= tolerance * fmax(fabs(at->exact), 0.01), "%s, %s: %.15g, not %.15g",
                  settings, at->rate, got, at->exact);
    }
}

static void expect_under_control(const integral *cases, size_t count) {
    for (size_t k = 0; k < CONTROLLED_COUNT; k++) expect_integrals(controlled[k], cases, count, 2e-5);
}

// Each is a polynomial between its switches, so that RK4 is exact if each step sees its own side.
Test(breakpoints, steps_land_on_jumps_however_they_are_written) {
    const integral cases[] = {
        {"t - 5.05 > 0", 4.95},
        {"2*t < 1", 0.5},
        {"1.23 >= t", 1.23},
        {"t != 5", 10},
        {"t == 5", 0},
        {"abs(t - 5) > 0", 10},
        {"(t - 5)^2 > 0", 10},
        {"abs(t - 5) < 0.01", 0.02},
        {"t % 1 < 0.01", 0.1},
        {"(t + 1000.25) % 0.1 < 0.01", 1},
        {"t - floor(t) < 0.01", 0.1},
        {"-t % 2 > 1.99", 0.05},
        {"sin(t) > 0.999", 4 * acos(0.999)},
        {"t*t - 10*t + 24.9999 < 0", 0.02},
        {"floor(t) % 10 == 0", 1},
        {"sign(sin(t))", 4 * M_PI - 10},
        {"sin(2*pi*t) > 0", 5},
        {"t % 1", 5},
        {"fmod(t - 4.5, 2)", 2 * 1.5 * 1.5 / 4 - 0.125},
        {"remainder(t, 4)", 2},
        {"ceil(t) + round(t) + trunc(t - 5)", 55 + 50},
        {"copysign(2, 3.3 - t)", 2 * (3.3 - 6.7)},
        {"atan2(sin(t), cos(t))", (pow(10 - 4 * M_PI, 2)) / 2},
        {"tan(t) > 0", 10 - 1.5 * M_PI},
        {"max(0, t - 5.05) > 0", 4.95},
        {"if(max(0, 0.01 - abs(t - 5)), 1, 0)", 0.02},
        {"not (t > 2 and t < 2.01 or t > 9.99)", 9.98},
        {"t > 5 and sqrt(t - 5) > 1", 4},
        {"abs(sin(t)) == sin(t)", 2 * M_PI},
        {"exp(-((t - 5)/0.001)^2) > 0.5", 0.002 * sqrt(log(2))},
        {"sin(t) + cos(t) > 1.5", 0},
        {"(t > 5)*min(1, sin(t)^2 + cos(t)^2) + max(0, 1 - sin(t)^2 - cos(t)^2)", 5},
        {"t > inf or t % inf < 2", 2},
        {"if(t > 0.3, floor(1/t), 0)", 3 * (1 / 3.0 - 0.3) + 2 * (1 / 2.0 - 1 / 3.0) + 0.5},
        {"if(x > -1, t % 1 < 0.01, 5)", 0.1},
    };
    enum { COUNT = sizeof cases / sizeof *cases };
    expect_integrals("dt: 0.1", cases, COUNT, 1e-9);
    expect_integrals("dt: 0.7", cases, COUNT, 1e-9);
    expect_under_control(cases, COUNT);
}

Test(breakpoints, error_control_steps_over_no_pulse) {
    const double gauss = 0.001 * sqrt(M_PI);
    const integral cases[] = {
        {"max(0, 1 - abs(t - 5)/0.01)", 0.01},
        {"clamp((t - 5)/0.01, 0, 1) - clamp((t - 5.02)/0.01, 0, 1)", 0.02},
        {"max(0, 1 - ((t - 5.3)/0.01)^2)", 0.04 / 3},
        {"1000*max(0, sin(t) - 0.9999)", 4000 * (sqrt(1 - 0.9999 * 0.9999) - 0.9999 * acos(0.9999))},
        {"exp(-((t - 5)/0.001)^2)", gauss},
        {"1e6*exp(-((t - 5.3)/1e-6)^2)", sqrt(M_PI)},
        {"2.718281828459045^(-((t - 5.3)/0.001)^2)", gauss},
        {"exp(-((t % 1 - 0.3)/0.001)^2)", 10 * gauss},
        {"exp(-abs(t - 5.3)/0.001)", 0.002},
        {"exp(-((t - 5.3)/0.01)^8)", 0.02 * tgamma(1.125)},
        {"0*x + tanh((t - 5.3)/1e-4) - 0*x - tanh((t - 5.31)/1e-4)", 0.02},
        {"1/(1 + exp((5.3 - t)/1e-4)) - 1/(1 + exp((5.31 - t)/1e-4))", 0.01},
        {"(1 + 0*x)/(1 + ((t - 5.3)/0.001)^4)", 0.001 * M_PI / sqrt(2)},
        {"1/cosh((t - 5.3)/0.001)^2", 0.002},
        {"sin(t)^100000", 3 * sqrt(M_PI) * exp(lgamma(50000.5) - lgamma(50001))},
        {"if(t > 5, (t - 5)*1e3*exp((5 - t)*1e3), 0)", 0.001},
        {"(t > 5)*((t - 5)*100)^2*exp((5 - t)*100)", 0.02},
    };
    expect_under_control(cases, sizeof cases / sizeof *cases);
}

Test(breakpoints, a_branch_is_never_evaluated_outside_its_condition) {
    const integral cases[] = {
        {"if(t > 0.1*3, sqrt(t - 0.1*3)^2, 0)", 9.7 * 9.7 / 2},
        {"if(sin(t) > 0, sqrt(sin(t))^2, 0)", 4},
        {"if(t > 0, t/t, 0)", 10},
        {"sqrt(t % 0.1)^2", 0.5},
    };
    expect_integrals("dt: 0.1", cases, sizeof cases / sizeof *cases, 1e-6);
    expect_under_control(cases, sizeof cases / sizeof *cases);
}

Test(breakpoints, instants_that_differ_by_rounding_are_one) {
    const char *rates[] = {"t > 3*0.1", "t - 0.1 > 0.2", "t % 0.3 < 0.1", "floor(t/0.1)", "sin(10*pi*t) > 0"};
    for (size_t k = 0; k < sizeof rates / sizeof *rates; k++)
        cr_expect_eq(steps_of(integrating("dt: 0.1, end: 100", rates[k])), 1000, "%s", rates[k]);
    sinew_sim *sim = integrating("dt: 1, end: 4", "t % 1 < 0.01");
    OK(sim, sinew_step(sim, 7));
    NEAR(sinew_get_progress(sim).time, 3.01, 5e-16);
}

Test(breakpoints, time_is_followed_through_wires_components_and_sums) {
    const char *model =
        "run: {end: 10, %s}\n"
        "components:\n"
        "  Gate: {params: {clock: 0}, states: {x: 0}, der: {x: abs(clock - 5 - i0) < 0.01}, vars: {i0: 1}}\n"
        "modules:\n"
        "  p: {type: Equations, states: {x: 0}, der: {x: on}, vars: {phase: t %% 1, on: phase < 0.01}}\n"
        "  gate: {type: Gate, count: 20, clock: t + i/10}\n"
        "  ramp: {type: Equations, count: 5, vars: {u: i*t}}\n"
        "  q: {type: Equations, states: {x: 0}, der: {x: \"abs(sum(ramp[*].u) - 33) < 0.1\"}}\n"
        "set:\n  gate[3].clock: p.x\n";
    for (size_t k = 0; k <= CONTROLLED_COUNT; k++) {
        sinew_sim *sim = run(format(model, k < CONTROLLED_COUNT ? controlled[k] : "dt: 0.25"));
        NEAR(get(sim, "p.x"), 0.1, 1e-8);
        NEAR(get(sim, "q.x"), 0.02, 1e-8);
        NEAR(get(sim, "sum(gate[*].x)"), 19 * 0.02, 1e-8);
    }
}

Test(breakpoints, a_long_chain_of_wires_is_followed_either_way) {
    const char *model = "run: {end: 10, dt: 1}\nmodules:\n"
                        "  stage: {type: Equations, count: 20000, vars: {begins: \"%s\"}}\n"
                        "  p: {type: Equations, states: {x: 0}, der: {x: \"t > stage[%d].begins\"}}\n"
                        "  q: {type: Equations, states: {x: 0}, der: {x: \"sum(t > stage[*].begins + 20)\"}}\n";
    NEAR(get(run(format(model, "if(i == 0, 0, stage[i - 1].begins + 0.01)", 555)), "p.x"), 4.45, 1e-10);
    NEAR(get(run(format(model, "if(i == 19999, 0, stage[i + 1].begins + 0.01)", 19999 - 555)), "p.x"), 4.45, 1e-10);
}

Test(breakpoints, a_written_input_moves_its_switch) {
    const char *model =
        "run: {end: 10, %s}\nmodules:\n"
        "  p: {type: Equations, states: {x: 0}, der: {x: t > t0 and t < t0 + 0.01}, vars: {t0: 2.22}}\n";
    for (size_t k = 0; k <= CONTROLLED_COUNT; k++) {
        sinew_sim *sim = load(format(model, k < CONTROLLED_COUNT ? controlled[k] : "dt: 0.25"));
        sinew_handle t0;
        OK(sim, sinew_find(sim, "p.t0", &t0));
        OK(sim, sinew_run_until(sim, 3));
        OK(sim, sinew_write(sim, t0, 7.77));
        OK(sim, sinew_run_until(sim, 8));
        OK(sim, sinew_write(sim, t0, 8));
        OK(sim, sinew_run(sim));
        NEAR(get(sim, "p.x"), 0.03, 1e-9);
    }
}

Test(breakpoints, events_and_samples_move_switches_and_pulses) {
    const char *model =
        "run: {end: 10, %s}\nmodules:\n"
        "  ramp: {type: Equations, states: {x: 0}, der: {x: 1}}\n"
        "  hit: {type: Event, when: ramp.x > 1.234, set: {p.t0: t + 3}}\n"
        "  clock: {type: Equations, every: 1, vars: {latest: ramp.x}}\n"
        "  strobe: {type: Event, when: t %% 1 > 0.3 and t %% 1 < 0.301}\n"
        "  p:\n    type: Equations\n    vars: {t0: inf}\n    states: {a: 0, b: 0, c: 0, d: 0}\n    der:\n"
        "      a: t > hit.time + 2\n"
        "      b: abs(t - t0) < 0.01\n"
        "      c: abs(t - clock.latest - 0.33) < 0.01\n"
        "      d: exp(-((t - hit.time - 5)/0.001)^2)\n";
    for (size_t k = 0; k <= CONTROLLED_COUNT; k++) {
        sinew_sim *sim = run(format(model, k < CONTROLLED_COUNT ? controlled[k] : "dt: 0.25"));
        NEAR(get(sim, "p.a"), 10 - 3.234, 1e-7);
        NEAR(get(sim, "p.b"), 0.02, 1e-8);
        NEAR(get(sim, "p.c"), 0.2, 1e-8);
        NEAR(get(sim, "strobe.fired"), 10, 0);
        if (k < CONTROLLED_COUNT) NEAR(get(sim, "p.d"), 0.001 * sqrt(M_PI), 1e-7);
    }
}

static sinew_sim *array_of(size_t count, const char *settings, const char *rate) {
    return load(format("run: {%s}\nmodules:\n  p: {type: Equations, count: %zu, states: {x: 0}, der: {x: \"%s\"}}\n",
                       settings, count, rate));
}

Test(breakpoints, each_element_has_its_own_instant) {
    sinew_sim *sim = array_of(100000, "dt: 0.1, end: 0.5", "t > i*0.01");
    cr_assert_eq(steps_of(sim), 50);
    NEAR(get(sim, "sum(p[*].x)"), 0.01 * 50 * 51 / 2, 1e-12);
}

Test(breakpoints, a_crowd_of_kinks_or_pulses_shares_steps_and_loses_none) {
    sinew_sim *sim = array_of(2000, "end: 10, integrator: dopri5, atol: 1e-10", "exp(-((t - 4 - i*0.001)/0.5)^2)");
    cr_assert_lt(steps_of(sim), 300);
    NEAR(get(sim, "min(p[*].x)"), 0.5 * sqrt(M_PI), 1e-6);
    sim = array_of(2000, "end: 2*pi, integrator: dopri5, rtol: 1e-5, atol: 1e-5", "max(0, sin(t + i))");
    cr_assert_lt(steps_of(sim), 1000);
    sim = array_of(100, "end: 10, integrator: dopri5", "max(0, 1 - ((t - 0.05 - i*0.1)/0.001)^2)");
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "min(p[*].x)"), 0.004 / 3, 1e-6);
}

// Adding 0*x hides the time from the search.
Test(breakpoints, broad_forcing_takes_the_solvers_own_steps) {
    const char *forcings[] = {"sin(7*%s)", "exp(sin(7*%s))", "1/(2 + sin(7*%s))", "exp(-%s/5)*sin(t)",
                              "tanh(3*sin(%s))"};
    for (size_t k = 0; k < sizeof forcings / sizeof *forcings; k++) {
        const char *settings = "end: 100, integrator: dopri5";
        uint64_t steps = steps_of(integrating(settings, format("%s - x", format(forcings[k], "t"))));
        uint64_t own = steps_of(integrating(settings, format("%s - x", format(forcings[k], "(t + 0*x)"))));
        cr_expect_leq(steps, own + own / 20, "%s: %lu steps, not %lu", forcings[k], (unsigned long)steps,
                      (unsigned long)own);
    }
}

Test(breakpoints, a_long_search_keeps_the_fixed_grid) {
    cr_assert_eq(steps_of(integrating("dt: 0.7, end: 7000", "sin(t) + cos(t) > 1.5")), 10000);
}

Test(breakpoints, a_resumed_run_lands_on_the_same_instants) {
    const char *rate = "(sin(7*t) > 0.3) + (t*t - 10*t + 24.9 < 0) + (t + 0.1) % 0.41 + sqrt(t % 2)*sin(x)";
    sinew_sim *whole = integrating("dt: 0.1, end: 10", rate);
    OK(whole, sinew_run(whole));
    for (int k = 1; k < 100; k += 3) {
        sinew_sim *first = integrating(format("dt: 0.1, end: %g", k / 10.0), rate);
        OK(first, sinew_run(first));
        OK(first, sinew_save(first, scratch_path("saved")));
        sinew_sim *second = integrating("dt: 0.1, end: 10", rate);
        OK(second, sinew_resume(second, scratch_path("saved")));
        OK(second, sinew_run(second));
        NEAR(get(second, "p.x"), get(whole, "p.x"), 0);
    }
}

Test(breakpoints, tracking_changes_no_bit) {
    const char *model =
        "run: {end: 10, %s}\nmodules:\n"
        "  p: {type: Equations, states: {x: 0}, der: {x: u - x}, vars: {u: t*(t %% 0.3 < 0.1) + sign(t)}}\n%s";
    const char *tracker = "  out: {type: Tracker, every: 0.05, track: [p.u]}\n";
    for (size_t k = 0; k <= CONTROLLED_COUNT; k++) {
        const char *settings = k < CONTROLLED_COUNT ? controlled[k] : "dt: 0.1";
        double alone = get(run(format(model, settings, "")), "p.x");
        NEAR(get(run(format(model, settings, tracker)), "p.x"), alone, 0);
    }
}

Test(breakpoints, tracking_adds_no_steps) {
    sinew_sim *sim = load("run: {dt: 0.1, end: 1}\nmodules:\n"
                          "  out: {type: Tracker, track: [{on: t % 0.25 < 0.01}, {late: t > 0.55}]}\n");
    cr_assert_eq(steps_of(sim), 10);
}

Test(breakpoints, a_run_without_end_finds_its_next_switch) {
    for (size_t k = 0; k <= CONTROLLED_COUNT; k++) {
        sinew_sim *sim = integrating(format("end: inf, %s", k < CONTROLLED_COUNT ? controlled[k] : "dt: 10"),
                                     "(abs(t - 500) < 0.01) + (sin(t) + cos(t) > 1.5) + (exp(-t) > 2)");
        OK(sim, sinew_run_until(sim, 1000));
        NEAR(get(sim, "p.x"), 0.02, 1e-9);
    }
}

Test(breakpoints, endless_switching_ends_the_run) {
    const char *rates[] = {"sin(1/t) > 0", "floor(1/t) % 2"};
    for (size_t k = 0; k < 4; k++) {
        sinew_sim *sim = integrating(k % 2 ? "end: 1, dt: 0.1" : "end: 1, integrator: dopri5", rates[k / 2]);
        cr_assert_eq(sinew_run(sim), SINEW_FAILED, "%s", rates[k / 2]);
        CONTAINS(sinew_error(sim), "switches without end");
        CONTAINS(sinew_error(sim), "model.yaml:3");
    }
}
