// Error control steps over no feature in a state.
#include "../support.h"

#include <math.h>

static const char *const methods[] = {"auto", "dopri5", "dop853", "bdf"};
enum { METHOD_COUNT = sizeof methods / sizeof *methods };

static sinew_sim *run_to_100(const char *method, const char *modules) {
    return run(format("run: {end: 100, integrator: %s}\nmodules:\n%s", method, modules));
}

static uint64_t steps_with(const char *modules) {
    return sinew_get_statistics(run_to_100("auto", modules)).steps;
}

Test(locator, pulses_in_a_state_are_integrated_however_they_are_written) {
    const double root_pi = sqrt(M_PI);
    const struct {
        const char *rate;
        double exact;
    } cases[] = {
        {"c > 50 and c < 51", 1},
        {"1e3*(c > 50 and c < 50.001)", 1},
        {"(c > 50) - (c > 51)", 1},
        {"late*early", 1},
        {"if(c > 50, if(c < 51, 1, 0), 0)", 1},
        {"abs(c - 50) < 0.01", 0.02},
        {"(c - 50)^2 < 1e-4", 0.02},
        {"(c - 50)*(c - 50.01)*(c - 50.03) < 0", 50.02},
        {"c % 10 < 0.1", 1},
        {"floor(c) == 73", 1},
        {"sin(c) > 0.9999", 16 * 2 * acos(0.9999)},
        {"t > c/2 + 25 and t < c/2 + 25.5", 1},
        {"arc > 2499.99", 0.2},
        {"max(0, 1 - abs(c - 50))", 1},
        {"max(0, 1 - (c - 50)^2)", 4.0 / 3},
        {"clamp(c - 50, 0, 1) - clamp(c - 51, 0, 1)", 1},
        {"norm([c - 50, 0.3]) < 0.5", 0.8},
        {"exp(-((c - 50)/0.1)^2)", 0.1 * root_pi},
        {"1e3*exp(-((c - 61.7)/1e-3)^2)", root_pi},
        {"exp(-((c % 10 - 5)/0.01)^2)", 0.1 * root_pi},
        {"exp(-100*abs(c - 50))", 0.02},
        {"1/cosh(100*(c - 50))", M_PI / 100},
        {"1/(1 + (100*(c - 50))^2)^3", 0.03 * M_PI / 8},
        {"(1e-4 + (c - 50)*(c - 50))^-1.5", 2e4},
        {"1/hypot(1, 100*(c - 50))^5", 0.04 / 3},
        {"(c - 50)/sqrt((c - 50)^2 + 1e-8) - (c - 51)/sqrt((c - 51)^2 + 1e-8)", 2},
        {"1/(1 + (10*(c - 50))^20)", 0.2 * (M_PI / 20) / sin(M_PI / 20)},
        {"1/(1 + (100*(c - 50))^2)", 0.02 * atan(5000)},
        {"tanh(100*(c - 50)) - tanh(100*(c - 51))", 2},
    };
    for (size_t m = 0; m < METHOD_COUNT; m++)
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
            const char *model =
                "  e: {type: Equations, states: {c: 0, arc: 0, x: 0}, vars: {late: c > 50, early: c < 51},\n"
                "      der: {c: 1, arc: 100 - 2*c, x: \"%s\"}}\n";
            double got = get(run_to_100(methods[m], format(model, cases[k].rate)), "e.x");
            cr_expect(fabs(got / cases[k].exact - 1) < 2e-3, "%s, %s: %.12g, not %.12g", methods[m], cases[k].rate, got,
                      cases[k].exact);
        }
}

Test(locator, a_coasting_body_bounces_off_a_narrow_barrier) {
    for (size_t m = 0; m < METHOD_COUNT; m++) {
        sinew_sim *sim =
            run_to_100(methods[m], "  b: {type: Body, m: 1, v: 1}\n  wall: {type: Body, s: 50}\n"
                                   "  f: {type: Force, body: b, f: \"-1000*max(0, 1 - abs(b.s - wall.s))\"}\n");
        NEAR(get(sim, "b.v"), -1, 1e-5);
        NEAR(get(sim, "b.s"), 49 - (51 - M_PI / sqrt(1000)), 1e-3);
    }
}

Test(locator, two_forces_make_one_pulse) {
    sinew_sim *sim = run_to_100("auto", "  b: {type: Body, m: 1, v: 1}\n"
                                        "  on: {type: Force, body: b, f: 4*(b.s > 50)}\n"
                                        "  off: {type: Force, body: b, f: -4*(b.s > 51)}\n");
    NEAR(get(sim, "b.v"), sqrt(1 + 2 * 4), 1e-5);
}

Test(locator, a_bump_in_the_ground_throws_a_body_up) {
    sinew_sim *sim = run("dimensions: 2\nrun: {end: 100}\nmodules:\n  b: {type: Body, m: 1, s: [0, 0.1], v: [1, 0]}\n"
                         "  g: {type: Ground, body: b, k: 1e4, height: \"0.2*(abs(b.s.x - 50) < 0.5)\"}\n");
    NEAR(get(sim, "b.v.y"), 0.1 * sqrt(1e4), 1e-4);
}

// Left alone it would turn 0.1 below the floor, which it meets at a speed of sqrt(2*0.1).
Test(locator, a_body_that_only_dips_into_the_ground_bounces) {
    const double speed = sqrt(0.2), flight = 100 - (50 - speed), height = speed * flight + flight * flight / 2;
    const char *const ups[] = {"%g", "[0, %g]", "[0, 0, %g]"};
    for (int k = 0; k < 3; k++) {
        sinew_sim *sim = run(format("dimensions: %d\nrun: {end: 100}\nmodules:\n"
                                    "  b: {type: Body, m: 1, radius: 1, s: %s, v: %s}\n"
                                    "  f: {type: Force, body: b, f: %s}\n  g: {type: Ground, height: -1, k: 1e10}\n",
                                    k + 1, format(ups[k], 1249.9), format(ups[k], -50.0), format(ups[k], 1.0)));
        NEAR(get(sim, "norm(b.s)"), height, 0.01);
    }
}

Test(locator, each_of_a_crowd_meets_its_pulse) {
    const char *const rates[] = {"c > 50 and c < 50.001", "(c > 50)*(twin < 50.001)", "late*early",
                                 "max(0, 1 - abs(c - 50)/1e-3)", "exp(-pi*((c - 50)/1e-3)^2)"};
    for (size_t k = 0; k < sizeof rates / sizeof *rates; k += SANITIZED ? 2 : 1) {
        sinew_sim *sim = run_to_100("auto", format("  e: {type: Equations, count: 70, der: {c: 1, twin: 1, x: '%s'},\n"
                                                   "      states: {c: i/7, twin: i/7, x: 0},\n"
                                                   "      vars: {late: c > 50, early: c < 50.001}}\n",
                                                   rates[k]));
        NEAR(get(sim, "min(e[*].x)"), 1e-3, 3e-8);
        NEAR(get(sim, "max(e[*].x)"), 1e-3, 3e-8);
    }
}

Test(locator, two_arrays_of_forces_make_a_pulse_for_each_body) {
    sinew_sim *sim =
        run_to_100("auto", "  b: {type: Body, count: 70, m: 1, s: i/7, v: 1}\n  wall: {type: Body, s: 50}\n"
                           "  on: {type: Force, body: b, f: 4e3*(body.s > 50)}\n"
                           "  off: {type: Force, body: b, f: -4e3*(body.s > wall.s + 1e-3)}\n");
    NEAR(get(sim, "min(b[*].v)"), sqrt(1 + 2 * 4), 1e-4);
}

// The body flies past the anchor at a distance of 0.003, so that the length turns sharply.
Test(locator, pulses_in_an_output_are_integrated) {
    const char *model =
        "dimensions: 2\nrun: {end: 100, integrator: %s}\nmodules:\n  a: {type: Body}\n"
        "  b: {type: Body, s: [-50.037, 0.003], v: [1, 0]}\n  link: {type: Spring, b0: a, b1: b, k: 0}\n"
        "  e: {type: Equations, states: {x: 0, y: 0}, der: {x: link.length < 0.005, y: abs(link.length - 20) < "
        "1e-3}}\n";
    for (size_t m = 0; m < METHOD_COUNT; m++) {
        sinew_sim *sim = run(format(model, methods[m]));
        NEAR(get(sim, "e.x"), 2 * 0.004, 1e-6);
        NEAR(get(sim, "e.y"), 2 * 0.002, 1e-6);
    }
}

Test(locator, an_event_sees_a_window_that_a_variable_hides) {
    for (size_t m = 0; m < METHOD_COUNT; m++) {
        sinew_sim *sim = run_to_100(
            methods[m], "  e: {type: Equations, states: {c: 0}, der: {c: 1}, vars: {inside: abs(c - 61.73) < 1e-3}}\n"
                        "  hit: {type: Event, when: e.inside}\n"
                        "  bump: {type: Event, when: exp(-((e.c - 31.37)/1e-3)^2) > exp(-1)}\n");
        NEAR(get(sim, "hit.time"), 61.73 - 1e-3, 1e-9);
        NEAR(get(sim, "bump.time"), 31.37 - 1e-3, 1e-9);
    }
}

Test(locator, switches_that_drive_nothing_or_never_cross_cost_no_steps) {
    const char *model = "  e: {type: Equations, states: {c: 0, twin: 0, x: 0}, der: {c: 1, twin: 1, x: \"%s\"}, vars: "
                        "{seen: \"%s\"}}\n";
    const uint64_t plain = steps_with(format(model, "0", "0"));
    cr_assert(steps_with(format(model, "0", "c % 1 < 0.5")) == plain);
    cr_assert(steps_with(format(model, "max(0, c - 200) + abs(c - twin)", "0")) == plain);
}

Test(locator, a_state_that_dies_away_on_a_kink_is_let_be) {
    const char *model = "  e: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -1e4*x - 200*v - %s}}\n";
    cr_assert(steps_with(format(model, "v*abs(v)")) < 2 * steps_with(format(model, "-v*v")));
}

// The parabola 1 - 100 u^2 has an area of 2/15 above zero.
Test(locator, a_pid_that_leaves_its_limit_for_a_moment_is_seen) {
    static const char *const controllers[] = {"error: 1 - 100*(p.c - 61.73)^2, kp: 1, min: 0",
                                              "error: 1 - 100*(t - 61.73)^2, kp: 1, min: 0",
                                              "error: 1 - 100*(p.c - 61.73)^2, kp: -1, max: 0",
                                              "error: p.c - 100*(p.c - 61.73)^3/3, kd: 1, filter_time: 1e-5, min: 0"};
    for (size_t k = 0; k < 4; k++)
        for (size_t method = 0; method < METHOD_COUNT; method++) {
            if (k == 3 && strncmp(methods[method], "dop", 3) == 0) continue; // it is stiff
            const char *modules = format("  p: {type: Equations, states: {c: 0, x: 0}, der: {c: 1, x: pid.y}}\n"
                                         "  pid: {type: PID, %s}\n",
                                         controllers[k]);
            NEAR(fabs(get(run_to_100(methods[method], modules), "p.x")), 2.0 / 15, k == 3 ? 1e-3 : 1e-6);
        }
}

// The rows are those of a spring that stiffens. Error control alone would reject three steps at each.
Test(locator, steps_aim_at_the_rows_of_a_table_that_a_state_sweeps) {
    const char *rows = "u,y\n";
    for (int k = -50; k <= 50; k++) rows = format("%s%g,%.17g\n", rows, k / 40.0, k / 40.0 + pow(k / 40.0, 3));
    write_file("spring.csv", rows);
    sinew_sim *sim = run_to_100("auto", "  e: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -f.y}}\n"
                                        "  f: {type: Table, file: spring.csv, u: e.x}\n"
                                        "  speed: {type: Stats, u: e.v}\n");
    // The trapezoid rule gives the energy.
    NEAR(pow(get(sim, "speed.max"), 2) / 2, 0.75 + 1 / (4.0 * 40 * 40), 1e-5);
    const sinew_statistics counts = sinew_get_statistics(sim);
    cr_assert_lt(counts.rejected_steps, counts.steps / 4);
}

Test(locator, a_brief_dip_into_the_atmosphere_is_seen) {
    const char *modules = "  p: {type: Equations, states: {c: 0, x: 0}, der: {c: 1, x: air.density}}\n"
                          "  air: {type: Atmosphere, altitude: 1e7*(p.c - 61.73)^2}\n";
    const double expected =
        get(run(format("run: {start: 61, end: 62.5, dt: 1e-4}\nset: {p.c: 61}\nmodules:\n%s", modules)), "p.x");
    for (size_t method = 0; method < METHOD_COUNT; method++)
        NEAR(get(run_to_100(methods[method], modules), "p.x"), expected, 1e-6);
}

// A force that tops the friction by a - b u^2 moves a unit mass by 9 a^2/(4 b) before it stops.
Test(locator, a_block_that_slips_for_a_moment_is_seen) {
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        const char *across = dimensions == 3 ? "0, " : "";
        sinew_sim *sim = run(
            format("dimensions: %d\nrun: {end: 100, integrator: bdf}\nmodules:\n"
                   "  gravity: {type: Gravity, g: 10}\n  ground: {type: Ground, k: 1e5, c: 500, friction: 0.5}\n"
                   "  block: {type: Body, m: 1, s: [0, %s-1e-4]}\n  p: {type: Equations, states: {c: 0}, der: {c: 1}}\n"
                   "  push: {type: Force, body: block, f: [5.01 - 0.001*(p.c - 61.73)^2, %s0]}\n",
                   dimensions, across, across));
        NEAR(get(sim, "block.s.x"), 9 * 0.01 * 0.01 / (4 * 0.001), 1e-4);
    }
}

// A few readings of a step can miss a dip anywhere, so many places and widths are tried.
Test(locator, pulses_are_found_wherever_they_lie) {
    uint64_t seed = 16;
    for (int trial = 0; trial < 12; trial++) {
        const double at = 20 + 60 * next_random(&seed), width = pow(10, -1 - 2 * next_random(&seed));
        const double turns = floor(3 + 100 * next_random(&seed));
        const struct {
            const char *rate;
            double exact;
        } cases[] = {
            {"abs(u) < 1", 2},
            {"hypot(u, 1) < 1.25", 1.5},
            {"u^4 < 1", 2},
            {"1/(1 + u^2) > 0.5", 2},
            {"min(abs(u), abs(u - 30)) < 1", 4},
            {"max(abs(u) - 1, 0) == 0", 2},
            {"max(p[*].bump) > 0", 2},
            {"max(0, 1 - u^2)", 4.0 / 3},
            {"exp(-u^2)", sqrt(M_PI)},
            {"1/(1 + u^8)", M_PI / 4 / sin(M_PI / 8)},
            {format("sin(2*pi*%g*c/100) > cos(%.17g)", turns, width), 100 / M_PI},
        };
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
            const char *model =
                "  e: {type: Equations, states: {c: 0, x: 0}, vars: {u: (c - %.17g)/%.17g}, der: {c: 1, x: '%s'}}\n"
                "  p: {type: Equations, count: 70, vars: {bump: 'if(i == 37, 1 - e.u^2, -1 - i)'}}\n";
            const double got =
                get(run_to_100(methods[trial % METHOD_COUNT], format(model, at, width, cases[k].rate)), "e.x");
            cr_expect(fabs(got / width / cases[k].exact - 1) < 1e-3, "%s at %.17g, %.17g wide: %g, not %g",
                      cases[k].rate, at, width, got / width, cases[k].exact);
        }
    }
}

// Sizes on both sides of a chunk of columns, and of the kinks in the time that are found ahead.
Test(locator, any_number_of_gates_on_one_track_open) {
    const int counts[] = {1, 32, 33, 64, 65, 129};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        sinew_sim *sim = run_to_100(
            "auto",
            format(
                "  car: {type: Body, v: 1}\n"
                "  edge: {type: Equations, count: 2*%d, vars: {on: car.s > 5.05 + 0.7*floor(i/2) + 0.01*(i %% 2)}}\n"
                "  gate: {type: Equations, count: %d, vars: {open: 'edge[2*i].on - edge[2*i + 1].on', tent: 'max(0, 1 "
                "- ((t - 5 - 0.7*i)/0.01)^2)'}}\n"
                "  e: {type: Equations, states: {x: 0, y: 0}, der: {x: 'sum(gate[*].open)', y: 'sum(gate[*].tent)'}}\n",
                counts[k], counts[k]));
        NEAR(get(sim, "e.x"), 0.01 * counts[k], 1e-6);
        NEAR(get(sim, "e.y"), 0.04 / 3 * counts[k], 1e-6);
    }
}

// Each mass swings freely between its limits, and falls evenly beyond them.
Test(locator, a_chain_of_clamps_takes_a_step_or_two_for_each_kink) {
    sinew_sim *sim = run_to_100("auto", "  e: {type: Equations, count: 20, states: {x: 2, v: 0},\n"
                                        "      der: {x: v, v: '-(1 + i/7)*clamp(x, -1, 1) + 1e-30*e[0].x'}}\n");
    NEAR(get(sim, "e[19].v^2/2/(1 + 19/7) + if(abs(e[19].x) < 1, e[19].x^2/2, abs(e[19].x) - 0.5)"), 1.5, 1e-6);
    double kinks = 0;
    for (int i = 0; i < 20; i++) kinks += 100 * sqrt(1 + i / 7.0) / (sqrt(2) + asin(1 / sqrt(3)));
    const sinew_statistics counts = sinew_get_statistics(sim);
    cr_assert_lt(counts.steps + counts.rejected_steps, 2 * kinks);
}

Test(locator, a_function_that_is_only_rounding_is_let_be) {
    const char *const rates[] = {"abs(gap)", "max(gap, 0)", "1e-30*sign(gap)", "abs(x*0.1*10 - x)"};
    for (size_t k = 0; k < sizeof rates / sizeof *rates; k++) {
        const char *model =
            "  e: {type: Equations, states: {x: 1, v: 0}, vars: {gap: (x + 0.3) - 0.3 - x}, der: {x: v, v: '%s - x'}}\n"
            "  never: {type: Event, when: abs(e.gap) > 1e-10}\n";
        sinew_sim *sim = run_to_100("auto", format(model, rates[k]));
        NEAR(get(sim, "e.x"), cos(100), 1e-6);
        cr_expect_lt(sinew_get_statistics(sim).steps, 1000, "%s", rates[k]);
    }
}

// ---- Pulses in what equations solve for ----

static sinew_sim *peak_detector(const char *settings) {
    return run(format("run: {end: 0.8, %s}\nmodules:\n"
                      "  earth: {type: Node, v: 0}\n  mains: {type: Node, v: 12*sin(100*pi*t)}\n"
                      "  inner: {type: Node}\n  out: {type: Node}\n"
                      "  wire: {type: Resistor, p: mains, n: inner, R: 1}\n"
                      "  diode: {type: Diode, p: inner, n: out, Is: 1e-12, Vt: 0.026}\n"
                      "  store: {type: Capacitor, p: out, n: earth, C: 1e-5}\n"
                      "  load: {type: Resistor, p: out, n: earth, R: 1e7}\n",
                      settings));
}

// Between its pulses nothing would keep a step from spanning many periods. Steps of 0.2 ms meet every pulse.
Test(locator, a_diode_that_conducts_briefly_does_so_in_every_period) {
    sinew_sim *sim = peak_detector("rtol: 1e-7");
    NEAR(get(sim, "out.v"), get(peak_detector("rtol: 1e-7, integrator: auto, dt: 2e-4"), "out.v"), 1e-4);
    const sinew_statistics counts = sinew_get_statistics(sim);
    cr_expect_lt(counts.evaluations, 30 * (counts.steps + counts.rejected_steps));
}

// Its rate is unknown, and just past the crossing its sign is the noise of Newton's method.
Test(locator, an_event_on_a_voltage_that_is_solved_for_fires_once_in_each_period) {
    sinew_sim *sim = run("run: {start: 1.6, end: 2, integrator: bdf}\nmodules:\n"
                         "  earth: {type: Node, v: 0}\n  mains: {type: Node, v: 12*sin(100*pi*t)}\n  a: {type: Node}\n"
                         "  wire: {type: Resistor, p: mains, n: a, R: 100}\n"
                         "  diode: {type: Diode, p: a, n: earth, Is: 1e-12, Vt: 0.026}\n"
                         "  top: {type: Event, when: a.v > 0.66}\n");
    cr_assert_eq(get(sim, "top.fired"), 20);
}

// It cannot come to rest, for lack of a rate, and so must not be let through either.
Test(locator, an_event_that_puts_back_a_voltage_that_is_solved_for_fails) {
    sinew_sim *sim = load("run: {end: 0.01}\nmodules:\n"
                          "  earth: {type: Node, v: 0}\n  supply: {type: Node, v: 10}\n  a: {type: Node}\n"
                          "  wire: {type: Resistor, p: supply, n: a, R: 1000}\n"
                          "  store: {type: Capacitor, p: a, n: earth, C: 1e-6}\n"
                          "  top: {type: Event, when: a.v > 5, set: {store.v: 5}}\n");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "top fires without end");
}

// The extra stages of the dense output can overshoot so far that it swings wildly.
Test(locator, a_step_whose_dense_output_runs_up_an_exponential_is_taken_again) {
    sinew_sim *sim = run("run: {end: 0.2, rtol: 1e-2}\nmodules:\n"
                         "  e: {type: Equations, states: {v: 11.5},\n"
                         "      der: {v: (1e-12*expm1((12*sin(314*t) - v)/0.026) - v/1e7)/1e-5}}\n");
    NEAR(get(sim, "e.v"), 11.5, 0.15);
}

Test(locator, stairs_that_are_only_sampled_cost_no_step) {
    const char *const loop = "  cart: {type: Body, m: 2}\n  motor: {type: Force, body: cart, f: pid.y}\n"
                             "  pid: {type: PID, every: 0.5, error: 0.5 - %s, kp: 0.1, kd: 1, min: -10, max: 10}\n";
    cr_assert_leq(steps_with(format(loop, "round(cart.s/0.001)*0.001")), steps_with(format(loop, "cart.s")) + 2);
}

// Bouc and Wen's hysteresis, with the exponent as a variable and as a number.
Test(locator, a_low_power_of_a_magnitude_costs_the_same_however_it_is_written) {
    const char *const law = "  e: {type: Equations, count: 2, states: {z: 0}, vars: {n: 2 + 1e-9*i},\n"
                            "    der: {z: 'cos(t) - abs(cos(t))*%s'}}\n";
    sinew_sim *plain = run_to_100("auto", format(law, "z*abs(z)")),
              *general = run_to_100("auto", format(law, "copysign(abs(z)^n, z)"));
    NEAR(get(general, "e[0].z"), get(plain, "e[0].z"), 1e-6);
    cr_assert_lt(sinew_get_statistics(general).evaluations, 3 * sinew_get_statistics(plain).evaluations);
}

// The value is from SciPy's DOP853. At t = 1e-19 the dense output rounds v to nothing, and the power overtakes it.
Test(locator, a_corner_that_only_rounding_shows_at_the_start_of_a_step_is_passed) {
    sinew_sim *sim = run("run: {end: 1}\nmodules:\n  e: {type: Equations, states: {v: 0, y: 0.3, x: 1},\n"
                         "      der: {v: -9.81, x: 0, y: 'tanh(min(x + t, if(t > 0.4, 0.6, 1))/\n"
                         "        (1 + min(abs(t)^1.5*cos(t), if(t > 0.4, 0.6, abs(v)))^2)) - y'}}\n");
    NEAR(get(sim, "e.y"), 0.455276133994, 1e-8);
}
