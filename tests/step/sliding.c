// A state that both sides of a jump push onto it stays there, until one side lets go.
#include "../support.h"

#include <math.h>
#include <sinew/module.h>

static const char *const methods[] = {"auto", "dopri5", "dop853", "bdf"};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare
#define EACH_METHOD(method) for (const char *const *method = methods; method < methods + 4; method++)

static sinew_sim *model(const char *method, double end, const char *modules) {
    return load(format("run: {end: %.17g, integrator: %s}\nmodules:\n%s", end, method, modules));
}

static sinew_sim *equations(const char *method, double end, const char *fields) {
    return model(method, end, format("  e: {type: Equations, %s}\n", fields));
}

static uint64_t steps_of(const sinew_sim *sim) {
    return sinew_get_statistics(sim).steps;
}

// Each half swing is shorter by twice the friction: 1.05, -0.85, 0.65, -0.45, 0.25, -0.05.
Test(sliding, dry_friction_sticks_however_it_is_written) {
    const char *const frictions[] = {
        "sign(v)",        "if(v > 0, 1, -1)",   "if(v > 0, 1, if(v < 0, -1, 0))", "((v > 0) - (v < 0))",
        "copysign(1, v)", "if(forward, 1, -1)", "(sign(2*v) + sign(v/3))/2"};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof frictions / sizeof *frictions; k++) {
            sinew_sim *sim = run_to_end(
                equations(*method, 40,
                          format("states: {x: 1.05, v: 0}, vars: {forward: v >= 0}, der: {x: v, v: '-x - 0.1*%s'}",
                                 frictions[k])));
            NEAR(get(sim, "e.x"), -0.05, 1e-5);
            NEAR(get(sim, "e.v"), 0, 1e-9);
            cr_expect_lt(steps_of(sim), 2000, "%s, %s", *method, frictions[k]);
        }
}

Test(sliding, a_clutch_shows_the_torque_that_it_carries_and_slips_again) {
    EACH_METHOD(method) {
        sinew_sim *sim = equations(*method, 12,
                                   "states: {w0: 10, w1: 0}, vars: {torque: 2*sign(w0 - w1), load: '5*max(t - 6, 0)'},"
                                   "der: {w0: -torque, w1: (torque - load)/4}");
        OK(sim, sinew_run_until(sim, 5));
        NEAR(get(sim, "e.w0"), 2, 1e-7);
        NEAR(get(sim, "e.torque"), 0, 1e-9);
        OK(sim, sinew_run_until(sim, 7));
        NEAR(get(sim, "e.torque"), 1, 1e-9);
        NEAR(get(run_to_end(sim), "e.w0"), -8, 1e-6);
    }
}

// It breaks free at 2 sin(t) = 1.
Test(sliding, a_block_at_rest_waits_for_a_force_that_tops_the_friction) {
    EACH_METHOD(method) {
        sinew_sim *sim = equations(*method, 2, "states: {v: 0}, der: {v: 2*sin(t) - sign(v)}");
        OK(sim, sinew_run_until(sim, 0.5));
        cr_assert_eq(get(sim, "e.v"), 0);
        NEAR(get(run_to_end(sim), "e.v"), 2 * (cos(M_PI / 6) - cos(2)) - (2 - M_PI / 6), 1e-6);
    }
}

Test(sliding, a_relay_follows_a_moving_level_and_a_curved_one) {
    EACH_METHOD(method) {
        sinew_sim *sim =
            run_to_end(equations(*method, 9, "states: {x: 1}, vars: {u: 'if(x > sin(t), -2, 2)'}, der: {x: u}"));
        NEAR(get(sim, "e.x"), sin(9), 1e-6);
        NEAR(get(sim, "e.u"), cos(9), 1e-9);
        sim = run_to_end(
            equations(*method, 9,
                      "states: {x: 2, y: 0}, vars: {r: 'hypot(x, y)', u: sign(1 - r)}, der: {x: u*x - y, y: u*y + x}"));
        NEAR(get(sim, "e.x"), cos(9), 1e-5);
    }
}

Test(sliding, a_state_sticks_on_a_stair) {
    EACH_METHOD(method)
        NEAR(get(run_to_end(equations(*method, 9, "states: {x: 0.2}, der: {x: 2.5 - floor(x)}")), "e.x"), 3, 1e-7);
}

Test(sliding, tanks_level_out_and_follow_an_inflow) {
    EACH_METHOD(method) {
        sinew_sim *sim = equations(
            *method, 600,
            "states: {a: 1, b: 0}, vars: {q: sign(a - b)*sqrt(abs(a - b))}, der: {a: 0.2*(t > 500) - q, b: q}");
        OK(sim, sinew_run_until(sim, 499));
        NEAR(get(sim, "e.a"), 0.5, 1e-7);
        cr_expect_lt(steps_of(sim), 1000, "%s", *method);
        NEAR(get(run_to_end(sim), "e.a - e.b"), 0.1 * 0.1, 1e-5);
    }
}

Test(sliding, a_flow_comes_to_rest_at_zero_however_it_is_written) {
    const char *const flows[] = {"sign(x)*sqrt(abs(x))", "copysign(sqrt(abs(x)), x)", "if(x < 0, -1, 1)*sqrt(abs(x))",
                                 "if(x > 0, sqrt(x), -sqrt(-x))"};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof flows / sizeof *flows; k++) {
            sinew_sim *sim = equations(*method, 9, format("states: {x: 1}, der: {x: '0.1*(t > 5) - %s'}", flows[k]));
            OK(sim, sinew_step(sim, 3000));
            cr_assert_eq(get(sim, "t"), 9, "%s, %s", *method, flows[k]);
            NEAR(get(sim, "e.x"), 0.01, 1e-8);
        }
}

Test(sliding, beside_a_stiff_state_that_it_drives) {
    for (int k = 0; k < 4; k += 3) {
        sinew_sim *sim = run_to_end(
            equations(methods[k], 5, "states: {y: 1, z: 0}, der: {y: 0.5*z - sign(y), z: 1e7*(cos(t) + y - z)}"));
        NEAR(get(sim, "e.y"), 0, 1e-7);
        NEAR(get(sim, "e.z"), cos(5), 1e-6);
        cr_expect_lt(steps_of(sim), 2000);
    }
}

// Thirty discs in a row share the momentum of the first, and then each clutch carries the load of those after it.
Test(sliding, clutches_in_a_row_lock_together) {
    sinew_sim *sim = run_to_end(model("auto", 100,
                                      "  w: {type: Body, count: 30, m: 1, v: 30*(i == 0)}\n"
                                      "  c: {type: Equations, count: 29, vars: {f: 'sign(w[i].v - w[i + 1].v)'}}\n"
                                      "  on: {type: Force, count: 29, body: 'w[i + 1]', f: 'c[i].f'}\n"
                                      "  back: {type: Force, count: 29, body: 'w[i]', f: '-c[i].f'}\n"
                                      "  push: {type: Force, body: 'w[0]', f: 0.6*(t > 90)}\n"));
    NEAR(get(sim, "min(w[*].v)"), 1.2, 1e-6);
    NEAR(get(sim, "max(w[*].v)"), 1.2, 1e-6);
    NEAR(get(sim, "c[9].f"), 0.6 * 20 / 30, 1e-9);
}

Test(sliding, three_that_rub_on_each_other_lock_although_their_loads_are_not_determined) {
    sinew_sim *sim =
        run_to_end(equations("auto", 20,
                             "states: {a: 3, b: 0, c: -6}, vars: {ab: sign(a - b), bc: sign(b - c), ca: sign(c - a)},"
                             "der: {a: ca - ab + 2.7*(t > 10), b: ab - bc, c: bc - ca}"));
    NEAR(get(sim, "e.a"), -1 + 9, 1e-6);
    NEAR(get(sim, "e.c"), -1 + 9, 1e-6);
    cr_expect_lt(steps_of(sim), 200);
}

Test(sliding, an_event_or_a_program_knocks_it_loose) {
    sinew_sim *sim = model("auto", 9,
                           "  e: {type: Equations, states: {x: 0, v: 1}, vars: {f: sign(v)}, der: {x: v, v: -f}}\n"
                           "  kick: {type: Event, at: 2, set: {e.v: -2}}\n");
    OK(sim, sinew_run_until(sim, 5));
    NEAR(get(sim, "e.x"), 0.5 - 2, 1e-9);
    cr_assert_eq(get(sim, "e.f"), 0);
    write_number(sim, "e.v", 3);
    cr_assert_eq(get(sim, "e.f"), 1);
    NEAR(get(run_to_end(sim), "e.x"), 0.5 - 2 + 4.5, 1e-9);
}

Test(sliding, a_run_resumes_on_the_switch) {
    const char *fields = "states: {x: 1, v: 1}, der: {x: v, v: 0.3*sin(t) - sign(v)}";
    sinew_sim *first = equations("auto", 9, fields), *second = equations("auto", 9, fields);
    OK(first, sinew_run_until(first, 4));
    OK(first, sinew_save(first, scratch_path("stuck")));
    OK(second, sinew_resume(second, scratch_path("stuck")));
    NEAR(get(run_to_end(second), "e.x"), get(first, "e.x"), 1e-12);
    cr_expect_lt(steps_of(second), steps_of(first) + 50);
}

// ---- Switches that multiply ----

// On its switch, each sign has the mean that balances its own state: 0.5, 0.2 and -0.4.
Test(sliding, a_product_of_switches_is_the_product_of_their_means) {
    const struct {
        const char *law;
        double mean;
    } products[] = {{"sign(a)*sign(b)", 0.5 * 0.2},
                    {"first*sign(b)*sign(c)", 0.5 * 0.2 * -0.4},
                    {"first*(sign(b) - sign(c))", 0.5 * 0.6},
                    {"(a > 0 and b > 0 or c > 0)", 1 - (1 - 0.75 * 0.6) * 0.7},
                    {"first^2*sign(b)", 0.2},
                    {"2*max(t - 6, 0)*first*sign(b)", 0.5 * 0.2}};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof products / sizeof *products; k++) {
            sinew_sim *sim = equations(*method, 7,
                                       format("states: {a: 1, b: 1, c: 1, z: 0}, vars: {first: sign(a)}, der: {"
                                              "a: 0.5 - first, b: 0.2 - sign(b), c: -0.4 - sign(c), z: '(t > 6)*%s'}",
                                              products[k].law));
            NEAR(get(run_to_end(sim), "e.z"), products[k].mean, 1e-7);
        }
}

Test(sliding, relays_in_series_hold_both_levels) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_to_end(equations(*method, 9,
                                              "states: {x: 1, y: 1}, vars: {inner: x > 0, both: inner*(y > 0)},"
                                              "der: {x: 0.2 - both, y: 0.3 - (y > 0)}"));
        NEAR(get(sim, "hypot(e.x, e.y)"), 0, 1e-7);
        NEAR(get(sim, "e.inner"), 0.2 / 0.3, 1e-9);
    }
}

static sinew_sim *relays(int count, const char *law) {
    return model(
        "auto", 7,
        format("  r: {type: Equations, count: %d, states: {a: 1 + i/99, b: 1}, vars: {u: sign(a), w: u*sign(b)},"
               "der: {a: 0.5 - u, b: 0.2 - sign(b)}}\n"
               "  e: {type: Equations, states: {z: 0}, der: {z: '(t > 6)*%s'}}\n",
               count, law));
}

// The square of a sum of n signs, each with a mean m, has a mean of n + n(n - 1)m^2.
Test(sliding, many_products_add_up_but_one_expression_may_join_only_six) {
    NEAR(get(run_to_end(relays(20, "sum(r[*].w)")), "e.z"), 20 * 0.5 * 0.2, 1e-9);
    NEAR(get(run_to_end(relays(6, "sum(r[*].u)^2")), "e.z"), 6 + 30 * 0.25, 1e-9);
    sinew_sim *sim = relays(7, "sum(r[*].u)^2");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "more than five others");
}

// ---- Switches on an acceleration ----

Test(sliding, a_relay_on_a_position_settles_and_carries_its_load) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_to_end(equations(
            *method, 50, "states: {x: 0, v: 0}, vars: {u: sign(1 - x)}, der: {x: v, v: u - 5*v + 0.2*sin(t)}"));
        NEAR(get(sim, "e.x"), 1, 1e-12);
        NEAR(get(sim, "e.v"), 0, 1e-12);
        NEAR(get(sim, "e.u"), -0.2 * sin(50), 1e-9);
        cr_expect_lt(steps_of(sim), 6000, "%s", *method);
    }
}

// The load tops both switches together at t = 18.
Test(sliding, a_twisting_controller_comes_to_rest_and_is_pulled_off) {
    EACH_METHOD(method) {
        sinew_sim *sim =
            equations(*method, 20, "states: {x: 1, v: 0}, der: {x: v, v: '-2*sign(x) - sign(v) + 0.3*max(t - 8, 0)'}");
        OK(sim, sinew_run_until(sim, 17.9));
        NEAR(get(sim, "hypot(e.x, e.v)"), 0, 1e-12);
        NEAR(get(run_to_end(sim), "e.x"), 0.3 * 8 / 6, 1e-6);
    }
}

Test(sliding, a_relay_on_a_position_follows_a_path_through_a_momentum) {
    sinew_sim *sim = run_to_end(equations(
        "auto", 30, "states: {x: 1, p: 0}, vars: {u: 5*sign(sin(t) - x)}, der: {x: p/2, p: u - 9*(p/2 - cos(t))}"));
    NEAR(get(sim, "e.x"), sin(30), 1e-7);
    NEAR(get(sim, "e.u"), -2 * sin(30), 1e-7);
}

// Each quarter swing from a height of 1 takes sqrt(2).
Test(sliding, swings_that_do_not_die_away_go_on_and_a_kick_ends_rest) {
    NEAR(get(run_to_end(equations("auto", 40 * M_SQRT2, "states: {x: 1, v: 0}, der: {x: v, v: -sign(x)}")), "e.x"), 1,
         1e-7);
    sinew_sim *sim = model("auto", 3,
                           "  e: {type: Equations, states: {x: 0, v: 0}, der: {x: v, v: 0.5 - sign(x)}}\n"
                           "  kick: {type: Event, at: 2, set: {e.v: 1}}\n");
    NEAR(get(run_to_end(sim), "e.x"), 1 - 0.25, 1e-9);
}

// It brings x and its rate to zero in a finite time, and from then on v cancels the disturbance.
Test(sliding, a_super_twisting_controller_rejects_a_disturbance_however_it_is_written) {
    const char *const laws[] = {"vars: {s: sign(x), root: s*sqrt(abs(x))}", "vars: {s: sign(x), root: 9*s*abs(x)^0.5}",
                                "vars: {s: 'if(x > 0, 1, -1)', root: 'if(x > 0, sqrt(x), -sqrt(-x))'}"};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof laws / sizeof *laws; k++) {
            sinew_sim *sim =
                equations(*method, 20,
                          format("states: {x: 1, v: 0}, %s, der: {x: v - 1.5*root + 0.5*sin(t), v: -1.1*s}", laws[k]));
            if (k == 1 && method != methods) continue; // so high a gain is stiff
            NEAR(get(run_to_end(sim), "e.x"), 0, 1e-9);
            NEAR(get(sim, "e.v"), -0.5 * sin(20), 1e-6);
            NEAR(get(sim, "e.s"), 0.5 * cos(20) / 1.1, 1e-6);
            cr_expect_lt(steps_of(sim), 6000, "%s, %s", *method, laws[k]);
        }
}

Test(sliding, a_super_twisting_controller_follows_a_signal_and_drives_a_body) {
    sinew_sim *sim = run_to_end(equations("auto", 20,
                                          "states: {x: 1, v: 0}, vars: {d: x - sin(t)},"
                                          "der: {x: 'v - 2*copysign(sqrt(abs(d)), d)', v: -1.5*sign(d)}"));
    NEAR(get(sim, "e.v"), cos(20), 1e-6);
    sim = model("auto", 20,
                "  b: {type: Body, m: 2, v: 1}\n"
                "  f: {type: Force, body: b, f: e.w - 3*sign(e.d)*sqrt(abs(e.d))}\n"
                "  e: {type: Equations, states: {w: 0}, vars: {d: b.v - sin(t)}, der: {w: -4*sign(d)}}\n");
    NEAR(get(run_to_end(sim), "e.w"), 2 * cos(20), 1e-6);
}

// The load tops the relay at t = 11, and v = 0.05 (t - 11)^2 from there.
Test(sliding, a_super_twisting_controller_lets_go_and_is_knocked_off) {
    const char *const controller = "  e: {type: Equations, states: {x: 0, v: 0}, "
                                   "der: {x: v - 1.5*sign(x)*sqrt(abs(x)), v: 0.1*t - 1.1*sign(x)}}\n";
    NEAR(get(run_to_end(model("auto", 20, controller)), "e.v"), 0.05 * 81, 1e-6);
    const char *kicked = format("%s  kick: {type: Event, at: 1, set: {e.v: 2}}\n", controller);
    NEAR(get(run_to_end(model("auto", 2, kicked)), "e.v"), 2 + 0.15 - 1.1, 1e-6);
}

// Its swings grow ever quicker, but no lower.
Test(sliding, a_relay_that_switches_ever_faster_and_cannot_slide_is_named) {
    sinew_sim *sim = equations("auto", 1000, "states: {a: 0, x: 0}, der: {a: 'min(exp(t), 1e5)', x: sign(sin(a))}");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "chatters at t = ");
}

// ---- Beside an Event at rest ----

// The second mass goes on at 1.5 against the friction of the first, which has come to rest, and then hangs from it.
Test(sliding, a_clutch_carries_a_load_to_an_end_stop) {
    EACH_METHOD(method) {
        sinew_sim *sim =
            run_to_end(model(*method, 10,
                             "  e: {type: Equations, states: {x: 0.75, v: 0, y: 0, w: 0}, vars: {f: 3*sign(v - w)},"
                             "der: {x: v, v: -2 - f, y: w, w: f - 1}}\n"
                             "  stop: {type: Event, when: e.x < 0, set: {e.v: 0}}\n"));
        NEAR(get(sim, "e.x"), 0, 1e-7);
        NEAR(get(sim, "e.y"), -0.75 - 1.5 * 1.5 / (2 * 2), 1e-6);
        NEAR(get(sim, "e.f"), 1, 1e-9);
    }
}

// On a slope of 3 in 4 it takes a level force of 7.5 to hold a weight of 10.
Test(sliding, friction_holds_a_body_that_rests_on_a_slope) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_to_end(model(
            *method, 10,
            "  e: {type: Equations, states: {x: 0, v: 1, y: 0.1, w: 0}, vars: {n: 0.6*v + 0.8*w, f: 9*sign(v)},"
            "der: {x: v, v: -f, y: w, w: -10}}\n"
            "  hit: {type: Event, when: 0.6*e.x + 0.8*e.y < 0, set: {e.v: e.v - 0.9*e.n, e.w: e.w - 1.2*e.n}}\n"));
        NEAR(get(sim, "hypot(e.v, e.w)"), 0, 1e-7);
        NEAR(get(sim, "e.f"), 7.5, 1e-9);
    }
}

// Two masses on springs, with every kind of switch. Several lie on their levels at once, and which of them hold depends
// on the others. Short fixed steps chatter their way to the same result.
Test(sliding, switches_that_hold_the_same_masses_share_the_load) {
    const char *const forces[][2] = {{"-0.81 - 0.56*x + 0.97*sin(0.61*t) - 1.39*v - 1.87*sign(x - 0.33) + 0.2*f",
                                      "0.02 - 0.85*y + 0.55*sin(0.43*t) - 1.37*w - 0.32*sign(w) - 0.2*f"},
                                     {"-1.12 - 0.95*x + 1.5*sin(0.59*t) - 1.89*v - 1.63*sign(x - 0.13) + 0.33*f",
                                      "-1.91 - 0.96*y + 0.26*sin(1.28*t) - 1.77*w - 0.33*f"},
                                     {"0.72 - 0.19*x + 0.69*sin(1.23*t) - 2.77*v - 2.14*sign(x - 0.37) + 0.6*f",
                                      "0.33 - 0.59*y + 0.86*sin(1.03*t) - 0.8*w - 0.6*f"}};
    for (size_t k = 0; k < 3; k++) {
        const char *modules =
            format("  e: {type: Equations, states: {x: 0.5, v: 0, y: 0.5, w: 0}, vars: {f: sign(w - v)},"
                   "der: {x: v, v: '%s', y: w, w: '%s'}}\n"
                   "  stop: {type: Event, when: e.y < 0, set: {e.w: 0}}\n",
                   forces[k][0], forces[k][1]);
        sinew_sim *fixed = run(format("run: {end: 12, dt: 2e-4}\nmodules:\n%s", modules));
        EACH_METHOD(method) {
            sinew_sim *sim = model(*method, 12, modules);
            OK(sim, sinew_step(sim, 20000));
            NEAR(get(sim, "e.x"), get(fixed, "e.x"), 2e-3);
            NEAR(get(sim, "e.y"), get(fixed, "e.y"), 2e-3);
        }
    }
}

// The integral leaves zero as the PID leaves its limit, and bdf creeps up to that in steps near the rounding of the
// time.
Test(sliding, a_limited_pid_drives_a_mass_against_friction) {
    const char *modules =
        "  pid: {type: PID, error: (t % 2.24 < 1) - e.x, kp: 1.59, ki: 1.17, min: -1.68, max: 1.37}\n"
        "  e: {type: Equations, states: {x: 0, v: 0}, der: {x: v, v: pid.y - 0.9*x - 4.04*v - 0.43*sign(v)}}\n";
    const double expected = get(run(format("run: {end: 8, dt: 2e-4}\nmodules:\n%s", modules)), "e.x");
    EACH_METHOD(method) NEAR(get(run_to_end(model(*method, 8, modules)), "e.x"), expected, 1e-4);
}

// The chatter makes its position and its velocity disagree, so it leaves the floor's margin while it seems to rise.
Test(sliding, chatter_under_fixed_steps_does_not_shake_a_body_through_its_stop) {
    sinew_sim *sim =
        run("run: {end: 6, dt: 2e-4}\nmodules:\n  e: {type: Equations, states: {x0: 0.27, v0: 0.91, x1: 0.77, v1: "
            "0.88}, der: {"
            "x0: v0, v0: -1.73 - 0.79*x0 + 0.33*sin(0.6*t) - 1.3*v0 + 1.65*sign(v1 - v0), x1: v1, "
            "v1: -1.1 - 0.28*x1 + 0.44*sin(0.53*t) - 2.77*v1 - 3.53*sign(x1 - 0.28) - 1.65*sign(v1 - v0)}}\n"
            "  stop: {type: Event, when: e.x0 < 0, set: {e.v0: 0}}\n");
    NEAR(get(sim, "e.x0"), 0, 1e-6);
}

// ---- What cannot slide ----

// It chooses by an index, so its law cannot be read.
SINEW_MODULE(Brake, "Dry friction that hides its switch", INPUT(real, v, "m/s", "speed"), OUTPUT(real, f, "N", "force"))

SINEW_UPDATE(Brake) {
    static const double forces[] = {1, -1};
    self->f = forces[self->v > 0];
}

Test(sliding, chatter_about_a_layer_that_is_thinner_than_rounding_is_named) {
    sinew_sim *sim = equations("dopri5", 100, "states: {x: 0, y: 0}, der: {x: 1, y: t/4 - y/(abs(y) + 1e-300)}");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "e.y chatters");
}

Test(sliding, chatter_inside_an_opaque_law_is_named) {
    EACH_METHOD(method) {
        sinew_sim *sim = new_sim();
        OK(sim, sinew_register(sim, &sinew_type_Brake));
        OK(sim, sinew_load_file(
                    sim, write_file("model.yaml", format("run: {end: 100, integrator: %s, atol: 1e-10}\nmodules:\n"
                                                         "  e: {type: Equations, states: {v: 1}, der: {v: 0.5 + "
                                                         "brake.f}}\n  brake: {type: Brake, v: e.v}\n",
                                                         *method))));
        cr_assert_eq(sinew_run(sim), SINEW_FAILED);
        CONTAINS(sinew_error(sim), "e.v chatters at t = 2");
    }
}
