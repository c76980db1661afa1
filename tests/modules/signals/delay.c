#include "blocks.h"

#include <complex.h>
#include <stdlib.h>

static const char *decay(const char *delay) {
    return format("modules:\n  p: {type: Equations, states: {x: 1}, der: {x: -late.y}}\n"
                  "  late: {type: Delay, u: p.x, delay: %s, initial: 1}\n",
                  delay);
}

// x' = -x(t - delay), by the method of steps.
static double by_steps(double t, double delay) {
    double sum = 1;
    for (int k = 1; t > (k - 1) * delay && k < 60; k++) sum += pow(-(t - (k - 1) * delay), k) / tgamma(k + 1);
    return sum;
}

Test(delay, of_any_length_meets_the_tolerance) {
    const double delays[] = {1, 0.237, 0.013, 1e-3, 1e-7, 0};
    EACH_METHOD(method) {
        for (size_t k = 0; k < 6; k++) {
            sinew_sim *sim = run_with(*method, 3, decay(format("%g", delays[k])));
            CLOSE(sim, "p.x", by_steps(3, delays[k]), 1e-7, format("%s, delay %g", *method, delays[k]));
            cr_assert_lt(sinew_get_statistics(sim).steps, strstr(*method, "bdf") ? 20000 : 1600, "%s, delay %g",
                         *method, delays[k]);
        }
    }
}

// x' = gain*(sin(t) - x(t - delay)), through two Delays that share the delay.
static const char *stiff_loop(const char *gain, double delay) {
    return format("modules:\n  p: {type: Equations, states: {x: 0}, der: {x: %s*(sin(t) - second.y)}}\n"
                  "  first: {type: Delay, u: p.x, delay: %g}\n  second: {type: Delay, u: first.y, delay: %g}\n",
                  gain, delay / 4, 3 * delay / 4);
}

static double settled_loop(double t, double gain, double delay) {
    return cimag(gain * cexp(I * t) / (I + gain * cexp(-I * delay)));
}

Test(delay, a_short_one_in_a_stiff_loop_costs_few_steps) {
    static const char *const methods[] = {"integrator: auto", "integrator: bdf"};
    for (size_t k = 0; k < 2; k++) {
        const uint64_t undelayed = sinew_get_statistics(run_with(methods[k], 100, stiff_loop("1e5", 0))).steps;
        for (int decade = -12; decade <= -6; decade += 3) {
            sinew_sim *sim = run_with(methods[k], 100, stiff_loop("1e5", pow(10, decade)));
            CLOSE(sim, "p.x", settled_loop(100, 1e5, pow(10, decade)), 1e-7, methods[k]);
            cr_assert_lt(sinew_get_statistics(sim).steps, 2 * undelayed, "%s, 1e%d", methods[k], decade);
        }
    }
}

Test(delay, also_beside_one_that_breaks_a_cycle_in_another_part) {
    const char *other = "  ring: {type: Delay, u: ring.y/2 + 1, delay: 1}\n"
                        "  q: {type: Equations, states: {x: 0}, der: {x: ring.y}}\n";
    const char *loop = stiff_loop("1e5", 1e-9) + strlen("modules:\n");
    sinew_sim *sim = run_with("integrator: auto", 3, format("modules:\n%s%s", other, loop));
    CLOSE(sim, "p.x", settled_loop(3, 1e5, 1e-9), 1e-7, "auto");
    CLOSE(sim, "q.x", 1 + 1.5, 1e-7, "auto");
    cr_assert_lt(sinew_get_statistics(sim).steps, 1000);
}

Test(delay, nor_does_it_upset_a_fixed_step) {
    CLOSE(run_with("dt: 1e-3", 2, stiff_loop("1000", 1e-5)), "p.x", settled_loop(2, 1000, 1e-5), 1e-7, "rk4");
}

// It is unstable once gain*delay passes pi/2, at t = 1.72, and long implicit steps would hide that.
Test(delay, a_loop_that_it_makes_unstable_runs_away) {
    sinew_sim *sim = load_with("integrator: auto", 4, stiff_loop("500*exp(2*t)", 1e-4));
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    cr_assert_gt(get(sim, "t"), 1.72);
    cr_assert_lt(get(sim, "t"), 2.5);
}

static double error_of_rk4(double dt, double delay) {
    return fabs(get(run_with(format("dt: %g", dt), 6, decay(format("%g", delay))), "p.x") - by_steps(6, delay));
}

// With no delay the error is 6 exp(-6) dt^4/120. A short one adds a part of the other sign, so no ratio is steady.
Test(delay, keeps_the_order_of_rk4) {
    cr_assert_gt(error_of_rk4(0.1, 0.777) / error_of_rk4(0.025, 0.777), 100);
    for (int parts = 10; parts <= 40; parts *= 2)
        cr_assert_lt(error_of_rk4(1.0 / parts, 0.0031), 2 * 6 * exp(-6) * pow(parts, -4) / 120);
}

Test(delay, works_with_methods_of_low_order) {
    const char *methods[] = {"euler", "heun", "midpoint", "rk3", "semi_implicit", "verlet"};
    for (size_t k = 0; k < 6; k++) {
        sinew_sim *sim = run_with(format("integrator: %s, dt: 1e-3", methods[k]), 3, decay("0.7771"));
        CLOSE(sim, "p.x", by_steps(3, 0.7771), 1e-3, methods[k]);
        cr_assert_lt(sinew_get_statistics(sim).steps, 3020);
    }
}

static double late_square(double t) {
    return t < 0.3 - 1e-9 ? 5 : fmod(t - 0.3 + 1e-9, 1) < 0.4;
}

Test(delay, jumps_come_out_sharp) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 3,
                                  "modules:\n  a: {type: Delay, u: t % 1 < 0.4, delay: 0.1234, initial: 5}\n"
                                  "  b: {type: Delay, u: a.y, delay: 0.1766, initial: 5}\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: b.y}}\n"
                                  "  out: {type: Tracker, track: [b.y], every: 0.05}\n");
        CLOSE(sim, "p.x", 1.5 + 1.2, 1e-9, *method);
        check_rows("b.y", late_square, 1e-12, *method);
    }
}

static double late_sine(double t) {
    return t < 0.001 ? 0 : sin(5 * (t - 0.001));
}

Test(delay, needs_no_state_to_be_accurate) {
    EACH_METHOD(method) {
        run_with(*method, 20,
                 "modules:\n  late: {type: Delay, count: 9, u: sin(5*t), delay: 0.001}\n"
                 "  out: {type: Tracker, track: ['late[8].y'], every: 0.037}\n");
        check_rows("late[8].y", late_sine, 1e-7, *method);
    }
}

Test(delay, a_narrow_pulse_is_not_stepped_over) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 40,
                                  "modules:\n  late: {type: Delay, u: 'max(0, 1 - abs(t - 7)/0.01)', delay: 20}\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: late.y}}\n");
        CLOSE(sim, "p.x", 0.01, strstr(*method, "abm4") ? 1e-4 : 1e-7, *method);
    }
}

Test(delay, nor_is_a_smooth_one_on_a_slope) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 40,
                                  "modules:\n  late: {type: Delay, u: 't + exp(-((t - 7)/0.05)^2)', delay: 20}\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: late.y}}\n");
        CLOSE(sim, "p.x", 200 + 0.05 * sqrt(M_PI), 1e-5, *method);
    }
}

static double swaying_step(double t) {
    return t - 2 - 1.5 * sin(3 * t) >= 1;
}

Test(delay, may_be_a_wire) {
    double pantograph = 0, term = 1; // x' = -x(t/2), by its series
    for (int k = 0; k < 30; k++) pantograph += term, term *= -3 / ((k + 1) * pow(2, k));
    double area = 0;
    for (int k = 0; k < 6000000; k++) area += 1e-6 * swaying_step((k + 0.5) * 1e-6);
    EACH_METHOD(method) {
        CLOSE(run_with(*method, 3, decay("t/2")), "p.x", pantograph, 1e-7, *method);
        CLOSE(run_with(*method, 3, decay("0*t")), "p.x", exp(-3), 1e-7, *method);
        sinew_sim *sim = run_with(*method, 6,
                                  "modules:\n  late: {type: Delay, u: t >= 1, delay: 2 + 1.5*sin(3*t)}\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: late.y}}\n"
                                  "  out: {type: Tracker, track: [late.y], every: 0.07}\n");
        CLOSE(sim, "p.x", area, 3e-6, *method);
        check_rows("late.y", swaying_step, 0, *method);
    }
}

Test(delay, breaks_a_cycle_unless_it_is_zero) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1.05, "modules:\n  echo: {type: Delay, u: echo.y + 1, delay: 0.1}\n");
        CLOSE(sim, "echo.y", 10, 0, *method);
    }
    CONTAINS(refused_block("type: Delay, u: block.y + 1, delay: 0"), "cycle");
    CONTAINS(refused_block("type: Delay, u: t, delay: inf"), "finite");
    CONTAINS(refused_block("type: Delay, u: t, delay: -1"), "negative");
}

Test(delay, keeps_only_what_it_needs) {
    sinew_sim *sim = run_with("dt: 0.01", 100, decay("0.5"));
    void *bytes = NULL;
    size_t size = 0;
    OK(sim, sinew_save_to_memory(sim, &bytes, &size));
    free(bytes);
    cr_assert_lt(size, 10000);
    OK(sim, sinew_set(sim, "run.end", "101"));
    write_number(sim, "late.delay", 5);
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "kept only from");
}

Test(delay, an_event_sees_a_brief_pulse_come_out) {
    EACH_METHOD(method)
        CLOSE(run_with(*method, 3,
                       "modules:\n  d: {type: Delay, u: t > 1 and t < 1.0001, delay: 1.00031}\n"
                       "  seen: {type: Event, when: d.y > 0.5}\n"),
              "seen.time", 2.00031, 1e-12, *method);
}

Test(delay, an_input_that_is_rounding_noise_costs_few_steps) {
    sinew_sim *sim = load("run: {end: 10}\nmodules:\n"
                          "  e: {type: Equations, states: {x: 1, v: 0, z: 0}, vars: {gap: (x + 0.3) - 0.3 - x},\n"
                          "      der: {x: v, v: -x, z: late.y}}\n"
                          "  late: {type: Delay, u: e.gap, delay: 0.5}\n  s: {type: Stats, u: e.x^2 + e.v^2 - 1}\n");
    OK(sim, sinew_step(sim, 1000));
    cr_assert_eq(get(sim, "t"), 10);
    NEAR(get(sim, "e.z"), 0, 1e-14);
    NEAR(get(sim, "s.max"), 0, 1e-6);
}

// The body leaves zero as a parabola, whose delayed copies are mere rounding at first.
Test(delay, of_a_delay_that_leaves_zero_is_not_chased) {
    sinew_sim *sim = run("run: {end: 3}\nmodules:\n"
                         "  b: {type: Body, m: 1}\n"
                         "  push: {type: Force, body: b, f: t > 0.026}\n"
                         "  first: {type: Delay, u: b.s, delay: 0.783}\n"
                         "  second: {type: Delay, u: first.y, delay: 1.169}\n"
                         "  e: {type: Equations, states: {z: 0, w: 0}, der: {z: first.y, w: second.y}}\n");
    NEAR(get(sim, "e.w"), pow(3 - 0.026 - 0.783 - 1.169, 3) / 6, 1e-7);
    cr_expect_lt(sinew_get_statistics(sim).evaluations, 500000);
}
