// PID and TransferFunction.
#include "blocks.h"

Test(pid, a_loop_follows_its_closed_form) {
    // (4s + 3)/(s^2 + 5s + 3), by partial fractions.
    const double a = (-5 + sqrt(13)) / 2, b = (-5 - sqrt(13)) / 2;
    const double exact = 1 + (4 * a + 3) / (a * (a - b)) * exp(2 * a) + (4 * b + 3) / (b * (b - a)) * exp(2 * b);
    EACH_METHOD(method) {
        sinew_sim *sim =
            run_with(*method, 2,
                     "modules:\n  pid: {type: PID, count: 11, error: '1 - plant[i].y', kp: 4, ki: 3}\n"
                     "  plant: {type: TransferFunction, count: 11, u: 'pid[i].y', num: [2], den: [2, 2]}\n");
        CLOSE(sim, "plant[0].y", exact, 1e-7, *method);
        CLOSE(sim, "plant[10].y", exact, 1e-7, *method);
    }
}

static double filtered_ramp(double t) {
    return 6 * (1 - exp(-2 * t));
}

Test(pid, the_derivative_starts_without_a_kick) {
    EACH_METHOD(method) {
        run_with(*method, 1,
                 "modules:\n  pid: {type: PID, error: 1 + 3*t, kd: 2, filter_time: 0.5}\n"
                 "  out: {type: Tracker, track: [pid.y], every: 0.1}\n");
        check_rows("pid.y", filtered_ramp, 1e-6, *method);
    }
}

Test(pid, nor_does_a_tick_at_the_start_kick_it) {
    sinew_sim *sim = run_with("dt: 0.01", 0.5,
                              "modules:\n  outer: {type: PID, error: 1, kp: 3, every: 1}\n"
                              "  inner: {type: PID, error: outer.y, kp: 1, kd: 2, filter_time: 0.5}\n"
                              "  s: {type: Stats, u: inner.y}\n");
    NEAR(get(sim, "s.max"), 3, 0);
}

Test(pid, it_leaves_a_limit_as_soon_as_the_error_turns) {
    EACH_METHOD(method) {
        for (int sampled = 0; sampled < 2; sampled++) {
            const char *model =
                format("modules:\n  pid: {type: PID, error: 'if(t < 50, 1, -1)', kp: 1, ki: 1, max: 2%s}\n",
                       sampled ? ", every: 0.01" : "");
            CLOSE(run_with(*method, 49, model), "pid.y", 2, 0, *method);
            CLOSE(run_with(*method, 50.5, model), "pid.y", -0.5, 0.03, *method);
        }
    }
}

Test(pid, a_step_that_overshoots_a_limit_leaves_no_windup) {
    const char *model =
        "modules:\n  pid: {type: PID, error: '%d*if(t < 5, 100, -1)', kp: %g, ki: 3, min: -1, max: 1}\n";
    for (int sign = -1; sign <= 1; sign += 2)
        for (int k = 0; k < 2; k++) {
            double kp = 0.001 * k, stopped_at = 1 - 0.98 * 100 * kp;
            NEAR(get(run_with("dt: 0.01", 5.3, format(model, sign, kp)), "pid.y"), sign * (stopped_at - kp - 0.9),
                 1e-5);
        }
}

Test(pid, an_integral_that_an_event_sets_stands) {
    sinew_sim *sim = run_with("dt: 0.01", 1,
                              "modules:\n  pid: {type: PID, error: 1, ki: 1, max: 1}\n"
                              "  e: {type: Event, at: 0.5, set: {pid.integral: 7}}\n");
    NEAR(get(sim, "pid.integral"), 7, 0);
}

Test(pid, an_output_that_rides_its_limit_does_not_stall_the_run) {
    EACH_METHOD(method) {
        sinew_sim *sim =
            run_with(*method, 30,
                     "modules:\n  pid: {type: PID, error: 1 - plant.y, kp: 2, ki: 4, min: -1.2, max: 1.2}\n"
                     "  plant: {type: TransferFunction, u: pid.y, num: 1, den: [2, 1]}\n");
        CLOSE(sim, "plant.y", 1, 1e-6, *method);
        cr_assert_leq(sinew_get_statistics(sim).steps, 15000);
    }
}

Test(pid, samples_follow_the_difference_equations) {
    double x = 0, integral = 0, before = 1, y = 0;
    for (int k = 0; k <= 10; k++) {
        x += 0.1 * y;
        double error = 1 - x;
        y = 2 * error + 3 * integral + 0.05 * (error - before) / 0.1;
        integral += 0.1 * error;
        before = error;
    }
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1.05,
                                  "modules:\n  pid: {type: PID, error: 1 - p.x, kp: 2, ki: 3, kd: 0.05, every: 0.1}\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: pid.y}}\n");
        CLOSE(sim, "pid.y", y, 1e-8, *method);
    }
}

Test(pid, samples_at_one_instant_follow_the_flow_of_data) {
    sinew_sim *sim =
        run_with("dt: 0.1", 0.5,
                 "modules:\n  s: {type: Stats, u: 'pid[0].y - 8*n.y', every: 0.1}\n"
                 "  pid: {type: PID, count: 3, error: 'if(i == 2, n.y, pid[i + 1].y)', kp: 2, every: 0.1}\n"
                 "  n: {type: Noise, sigma: 1, every: 0.1}\n");
    NEAR(get(sim, "s.rms"), 0, 0);
    cr_assert_neq(get(sim, "n.y"), 0);
}

Test(pid, it_breaks_a_cycle_unless_it_acts_at_once) {
    const char *model = "modules:\n  pid: {type: PID, error: 1 - pid.y, %s}\n";
    NEAR(get(run_with("rtol: 1e-10", 1, format(model, "ki: 1")), "pid.y"), 1 - exp(-1), 1e-9);
    NEAR(get(run_with("dt: 0.1", 0.15, format(model, "kp: 0.5, every: 0.1")), "pid.y"), 0.25, 0);
    CONTAINS(refused_block("type: PID, error: 1 - block.y, kp: 1, max: 1"), "cycle");
}

Test(pid, a_gain_written_later_takes_effect) {
    sinew_sim *sim = load_with("dt: 0.1", 2,
                               "modules:\n  pid: {type: PID, error: t, ki: 1}\n"
                               "  p: {type: Equations, states: {x: 0}, der: {x: pid.y}}\n");
    OK(sim, sinew_run_until(sim, 1));
    write_number(sim, "pid.kp", 2);
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "p.x"), 8.0 / 6 + 3, 1e-12);
}

Test(pid, bad_values_are_refused) {
    CONTAINS(refused_block("type: PID, error: t, kd: 1"), "needs 'filter_time'");
    CONTAINS(refused_block("type: PID, error: t, min: 2, max: 1"), "above 'max'");
    CONTAINS(refused_block("type: PID, error: t, y: 1"), "computes 'y'");
}

Test(transfer_function, a_high_order_from_params_with_leading_zeros) {
    double tail = 0, term = 1; // the step response of 1/(s + 1)^8 is the Erlang distribution
    for (int k = 0; k < 8; k++) {
        tail += term * exp(-6);
        term *= 6.0 / (k + 1);
    }
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 6,
                                  "params: {den: [0, 1, 8, 28, 56, 70, 56, 28, 8, 1]}\nmodules:\n"
                                  "  lag: {type: TransferFunction, u: 1, num: [0, 0, 1], den: den}\n");
        CLOSE(sim, "lag.y", 1 - tail, 1e-7, *method);
    }
}

Test(transfer_function, the_scale_of_time_does_not_matter) {
    for (int power = -6; power <= 6; power += 6) {
        sinew_sim *sim = run(format("params: {T: 1e%d}\nrun: {end: 2*T}\nmodules:\n"
                                    "  lag: {type: TransferFunction, u: 1, num: 1, den: [T^3, 3*T^2, 3*T, 1]}\n",
                                    power));
        NEAR(get(sim, "lag.y"), 1 - 5 * exp(-2), 1e-7);
    }
}

Test(transfer_function, instances_differ_in_order_and_feed_through) {
    // A ring of a gain, a lead-lag and a lag: 2 (s + 1)/(s + 3) 1/(s + 1), closed.
    sinew_sim *sim =
        run_with("rtol: 1e-10", 0.4,
                 "components:\n  Block:\n    params: {u: 0, num: [0, 1], den: [1, 1]}\n    vars: {y: law.y}\n"
                 "    modules:\n      law: {type: TransferFunction, u: u, num: num, den: den}\n"
                 "modules:\n  b: {type: Block, count: 3, u: 'if(i == 0, 1 - b[2].y, b[i - 1].y)'}\n"
                 "set:\n  b[0].num: [0, 2]\n  b[0].den: [0, 1]\n  b[1].num: [1, 1]\n  b[1].den: [1, 3]\n");
    NEAR(get(sim, "b[2].y"), 0.4 * (1 - exp(-2)), 1e-9);
}

Test(transfer_function, bad_ones_are_refused) {
    CONTAINS(refused_block("type: TransferFunction, u: t, num: [1, 0, 0], den: [0, 1, 1]"), "degree 2");
    CONTAINS(refused_block("type: TransferFunction, u: t, num: 1, den: [0, 0]"), "not zero");
    CONTAINS(refused_block("type: TransferFunction, u: t, num: 1, den: [t, 1]"), "constant");
    CONTAINS(refused_block("type: TransferFunction, u: block.y, num: [1, 0], den: [1, 1]"), "singular");
    CONTAINS(refused_block("type: TransferFunction, u: t, num: 1, den: 1, y: 2"), "computes 'y'");
    CONTAINS(refused_block("type: TransferFunction, u: [1, 2], num: 1, den: 1"), "number");
}

Test(pid, a_limit_that_only_an_event_sets_leaves_no_windup) {
    sinew_sim *sim = run_with("dt: 0.01", 5.3,
                              "modules:\n  pid: {type: PID, error: 'if(t < 5, 100, -1)', ki: 3}\n"
                              "  e: {type: Event, at: 0, set: {pid.max: 1}}\n");
    NEAR(get(sim, "pid.y"), 1 - 3 * 0.3, 1e-5);
}
