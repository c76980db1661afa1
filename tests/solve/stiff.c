// The stiff methods and the switching between methods, on small models.
#include "stiff.h"

// These three have their published values from the Test Set for IVP Solvers.
Test(stiff, robertson) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = solved(equations(way, "end: 1e11, rtol: 1e-9, atol: 1e-20",
                                          "states: {a: 1, b: 0, c: 0}, der: {a: -0.04*a + 1e4*b*c, "
                                          "b: 0.04*a - 3e7*b^2 - 1e4*b*c, c: 3e7*b^2}",
                                          ""),
                                8000);
        NEAR(get(sim, "p[0].a/2.08334014970126e-8"), 1, 2e-6);
        NEAR(get(sim, "p[0].b/8.33336077033471e-14"), 1, 2e-6);
    }
}

// Late on, b is slaved to a and a' = -4.8e-4*a^2, so a*t tends to 1/4.8e-4. By the end, the term that does this is ten
// roundings of the others.
Test(stiff, robertson_is_followed_down_to_its_rounding) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = solved(equations(way, "end: 1e16",
                                          "states: {a: 1, b: 0, c: 0}, der: {a: -0.04*a + 1e4*b*c, "
                                          "b: 0.04*a - 3e7*b^2 - 1e4*b*c, c: 3e7*b^2}",
                                          ""),
                                8000);
        NEAR(get(sim, "p[0].a") * 4.8e-4 * 1e16, 1, 0.3);
        NEAR(get(sim, "p[0].c"), 1, 1e-8);
    }
}

// Beyond that the slope of `a` is rounding alone, and from below zero it would run away.
Test(stiff, rounding_does_not_carry_robertson_across_zero) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = solved(equations(way, "end: 1e18",
                                          "states: {a: 1, b: 0, c: 0}, der: {a: -0.04*a + 1e4*b*c, "
                                          "b: 0.04*a - 3e7*b^2 - 1e4*b*c, c: 3e7*b^2}",
                                          ""),
                                8000);
        NEAR(get(sim, "p[0].a"), 1e-14, 1e-14);
        NEAR(get(sim, "p[0].c"), 1, 1e-8);
    }
}

// Under the parachute a swing that has died away holds explicit steps far below their stability: 3,000 of them.
Test(stiff, a_mode_that_costs_accuracy_alone_prompts_a_trial) {
    sinew_sim *sim = load_example("rocket");
    OK(sim, sinew_step(sim, 1200));
    cr_assert(sinew_get_progress(sim).stopped);
}

Test(stiff, van_der_pol) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = solved(equations(way, "end: 2000, rtol: 1e-10, atol: 1e-11",
                                          "states: {x: 2, v: 0}, der: {x: v, v: 1000*(1 - x^2)*v - x}", ""),
                                10000);
        NEAR(get(sim, "p[0].x"), 1.70616773217047, 1e-6);
        NEAR(get(sim, "p[0].v"), -0.000892809701024812, 1e-9);
    }
}

Test(stiff, hires) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim =
            solved(equations(way, "end: 321.8122, rtol: 1e-10, atol: 1e-12",
                             "states: {a: 1, b: 0, c: 0, d: 0, e: 0, f: 0, g: 0, h: 0.0057}, der: {"
                             "a: -1.71*a + 0.43*b + 8.32*c + 0.0007, b: 1.71*a - 8.75*b, "
                             "c: -10.03*c + 0.43*d + 0.035*e, d: 8.32*b + 1.71*c - 1.12*d, e: -1.745*e + 0.43*(f + g), "
                             "f: -280*f*h + 0.69*d + 1.71*e - 0.43*f + 0.69*g, g: 280*f*h - 1.81*g, "
                             "h: 1.81*g - 280*f*h}",
                             ""),
                   3000);
        NEAR(get(sim, "p[0].a"), 0.000737131257332567, 1e-10);
        NEAR(get(sim, "p[0].f"), 0.0062389682527428, 1e-8);
    }
}

#define SLAVED "states: {y: 0}, der: {y: cos(t) - 1e8*(y - sin(t))}"

Test(stiff, rows_between_steps_are_right_and_change_nothing) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = solved(equations(way, "end: 20", SLAVED, "  out: {type: Tracker, track: ['p[0].y']}\n"), 1500);
        table rows = read_table("out.csv");
        cr_assert_eq(rows.rows, 1001);
        for (long k = 0; k < 1001; k++) NEAR(cell(rows, k, "p[0].y"), sin(cell(rows, k, "t")), 5e-8);
        cr_assert_eq(get(sim, "p[0].y"), get(solved(equations(way, "end: 20", SLAVED, ""), 1500), "p[0].y"));
    }
}

Test(stiff, dt_caps_the_step) {
    FOR_EACH_ROUTE(way)
    cr_assert_geq(sinew_get_statistics(solved(equations(way, "end: 1, dt: 1e-3", SLAVED, ""), 1200)).steps, 1000);
}

Test(stiff, stopping_on_the_way_lands_there) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = equations(way, "end: 3", SLAVED, "");
        for (int k = 1; k <= 30; k++) {
            OK(sim, sinew_run_until(sim, k / 10.0));
            NEAR(get(sim, "t"), k / 10.0, 1e-15);
            NEAR(get(sim, "p[0].y"), sin(k / 10.0), 5e-8);
        }
    }
}

Test(stiff, a_state_that_is_let_go_stops_following) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = solved(
            equations(way, "end: 10", "states: {y: 0, c: 0}, der: {c: 1, y: 'if(c < 3, 1e9*(sin(c) - y), 0)'}", ""),
            2000);
        NEAR(get(sim, "p[0].y"), sin(3), 1e-7);
    }
}

Test(stiff, a_transient_may_be_shorter_than_the_rounding_of_time) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim =
            solved(equations(way, "end: 1e6 + 1", "states: {y: 0}, der: {y: -1e15*(y - (t > 1e6) - 1e-6*t)}", ""), 500);
        NEAR(get(sim, "p[0].y"), 2.000001, 1e-7);
    }
}

// z sums the area under y, which each tick raises by 1.
Test(stiff, each_kick_restarts) {
    FOR_EACH_ROUTE(way) {
        sinew_sim *sim = solved(equations(way, "end: 4.95", "states: {y: 0, z: 0}, der: {y: -1e7*y, z: 1e7*y}",
                                          "  kick: {type: Event, every: 0.1, set: {'p[0].y': 'p[0].y + 1'}}\n"),
                                30000);
        NEAR(get(sim, "p[0].z"), 50, 1e-6);
    }
}

Test(stiff, failures_name_the_state_and_the_time) {
    const char *cases[][2] = {
        {"states: {y: 1}, der: {y: y^2}", "].y changes too fast to follow at t = "},
        {"states: {y: 1, z: 0}, der: {y: -1, z: sqrt(y)}", "].z stopped being finite at t = "},
        {"states: {y: -1}, der: {y: sqrt(y)}", "].y stopped being finite at t = 0,"},
    };
    FOR_EACH_ROUTE(way)
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        sinew_sim *sim = equations(way, "end: 5", cases[k][0], "");
        cr_assert_eq(sinew_step(sim, 50000), SINEW_FAILED);
        CONTAINS(sinew_error(sim), cases[k][1]);
        cr_assert(isfinite(get(sim, "p[0].y")));
    }
}

Test(stiff, a_model_may_have_no_states) {
    FOR_EACH_ROUTE(way) NEAR(get(solved(equations(way, "end: 2", "vars: {x: t^2}", ""), 100), "p[0].x"), 4, 0);
}

Test(stiff, bdf_without_sundials_is_refused) {
    if (sinew_bdf.step) cr_skip_test("built with SUNDIALS");
    CONTAINS(refusal("run: {end: 1, integrator: bdf}\nmodules: {b: {type: Body}}\n"), "bdf needs SUNDIALS");
}

Test(stiff, the_chemistry_example_matches_hairer_and_wanner) {
    sinew_sim *sim = load_example("stiff_chemistry");
    NEAR(get(solved(sim, 500), "mix.a"), 0.7158270687, 1e-8);
}

Test(switching, a_fast_vibration_is_not_stiff) {
    sinew_sim *sim = solved(equations(routes, "end: 0.1", "states: {x: 1, v: 0}, der: {x: v, v: -1e8*x}", ""), 3000);
    NEAR(get(sim, "p[0].x"), cos(1e3), 1e-6);
    cr_assert_eq(sinew_get_statistics(sim).jacobians, 0);
}

Test(switching, it_goes_back_when_stiffness_fades) {
    FOR_EACH_ROUTE(way) {
        if (strcmp(way->integrator, "auto") != 0) continue;
        sinew_sim *sim = equations(way, "end: 200",
                                   "states: {y: 0, x: 1, v: 0}, der: {y: v + 1e7*exp(-t)*(x - y), x: v, v: -x}", "");
        OK(sim, sinew_run_until(sim, 60));
        const uint64_t stiff_steps = sinew_get_statistics(sim).stiff_steps;
        cr_assert_gt(stiff_steps, 0);
        cr_assert_eq(sinew_get_statistics(solved(sim, 1000)).stiff_steps, stiff_steps);
        NEAR(get(sim, "p[0].y"), cos(200), 1e-5);
    }
}

// The ticks keep every step short, and the stiff method would have to start afresh at each.
Test(switching, trials_that_do_not_pay_grow_rare) {
    need_bdf();
    sinew_sim *sim = solved(equations(routes + 1, "end: 5", "states: {y: 0}, der: {y: 2e4*(held.u - y)}",
                                      "  held: {type: Equations, every: 1e-3, vars: {u: sin(t)}}\n"),
                            200000);
    const sinew_statistics counts = sinew_get_statistics(sim);
    cr_assert_lt(counts.stiff_steps, counts.steps / 4);
    NEAR(get(sim, "p[0].y"), sin(5 - 1e-3), 1e-7);
}

Test(stiff, a_pole_in_time_ends_the_run_there) {
    static const struct {
        const char *module, *name;
        double time;
    } poles[] = {{"e: {type: Equations, states: {x: 0}, der: {x: tan(t)}}", "e.x", M_PI_2},
                 {"e: {type: Equations, states: {x: 0}, der: {x: 1/(1.1 - t)^2}}", "e.x", 1.1},
                 {"e: {type: Body, m: 1 - 0.7*t}\n  push: {type: Force, body: e, f: 100}", "e.", 1 / 0.7}};
    for (size_t k = 0; k < sizeof poles / sizeof *poles; k++)
        for (int digits = 4; digits <= 10; digits++) {
            sinew_sim *sim = load(format("run: {end: 2, rtol: 1e-%d}\nmodules:\n  %s\n", digits, poles[k].module));
            cr_assert_eq(sinew_run(sim), SINEW_FAILED, "%s, 1e-%d", poles[k].module, digits);
            CONTAINS(sinew_error(sim), format("error: %s", poles[k].name));
            NEAR(sinew_get_progress(sim).time, poles[k].time, 1e-6);
        }
}

Test(stiff, the_padding_beside_an_array_is_not_read) {
    for (int count = 7; count <= 25; count++) {
        sinew_sim *sim = run(format("run: {end: 3}\nmodules:\n"
                                    "  fast: {type: Equations, states: {y: 0}, der: {y: 1e6*(1 - y)}}\n"
                                    "  lag: {type: Equations, count: %d, states: {x: 0}, der: {x: 1 - x}}\n",
                                    count));
        NEAR(get(sim, "fast.y"), 1, 1e-7);
        NEAR(get(sim, "lag[0].x"), 1 - exp(-3), 1e-7);
    }
}

// The first ball is at rest, and its speeds rise from zero as different powers of the time. None of that is a pole.
Test(stiff, states_that_leave_zero_are_not_taken_to_run_away) {
    need_bdf();
    const char *model = "dimensions: 3\nrun: {end: 0.26, integrator: %s}\nmodules:\n"
                        "  ball: {type: Body, count: 9, m: 1, radius: 0.3, s: '[9.041, 9.431, 9.619 + 0.59*i]',"
                        "v: '[-0.062, -0.024, -0.085]*sin(i*i)'}\n  hit: {type: Collide, body: 'ball[*]', k: 100}\n";
    NEAR(get(run(format(model, "bdf")), "ball[0].v.z"), get(run(format(model, "dop853")), "ball[0].v.z"), 1e-6);
}

// Far up its exponential, each of Newton's changes is as small as a loose tolerance. The diode holds 0.66 V at most.
Test(stiff, a_diode_clamps_its_node_at_a_loose_tolerance) {
    const char *const tolerances[] = {"1e-2", "3.16e-3", "1e-3"};
    FOR_EACH_ROUTE(way)
    for (size_t k = 0; k < 3; k++) {
        sinew_sim *sim = solved(equations(way, format("end: 0.045, rtol: %s, atol: %s", tolerances[k], tolerances[k]),
                                          "states: {v: 0}, "
                                          "der: {v: ((12*sin(100*pi*t) - v)/100 - 1e-12*expm1(v/0.026))/1e-7}",
                                          ""),
                                8000);
        NEAR(get(sim, "p[0].v"), 0.026 * log((12 - 0.66) / 100 / 1e-12), 0.03);
    }
}
