// Error control in dopri5 and dop853.
#include "solve/explicit.h"

#include "../support.h"
#include "api/sim.h"

#include <math.h>

static const char *const names[] = {"dopri5", "dop853"};
#define FOR_BOTH(name) for (const char *const *(name) = names; (name) < names + 2; (name)++)

static sinew_sim *equations(const char *name, const char *settings, const char *keys) {
    return load(format("run: {integrator: %s, %s}\nmodules:\n  p: {type: Equations, %s}\n", name, settings, keys));
}

static const char *failure(sinew_sim *sim) {
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    cr_assert_lt(sinew_get_statistics(sim).steps, 50000);
    return sinew_error(sim);
}

#define OSCILLATOR "states: {x: 0, v: 1}, der: {x: v, v: -x}"

Test(explicit, the_error_follows_the_tolerance) {
    FOR_BOTH(name)
    for (int digits = 4; digits <= 12; digits += 2) {
        sinew_sim *sim =
            run_to_end(equations(*name, format("end: 10, rtol: 1e-%d, atol: 1e-%d", digits, digits), OSCILLATOR));
        NEAR(get(sim, "p.x"), sin(10), 10 * pow(10, -digits));
    }
}

// The period and the start are Hairer's.
Test(explicit, arenstorf_orbit_closes) {
    FOR_BOTH(name) {
        sinew_sim *sim = run_to_end(
            equations(*name, "end: 17.065216560157964, rtol: 1e-11, atol: 1e-12",
                      "states: {s: [0.994, 0], v: [0, -2.0015851063790824]}, vars: {mu: 0.012277471, earth: 's + [mu, "
                      "0]', moon: 'earth - [1, 0]'}, "
                      "der: {s: v, v: 's + 2*[v.y, -v.x] - (1 - mu)*earth/norm(earth)^3 - mu*moon/norm(moon)^3'}"));
        NEAR(get(sim, "p.s.x"), 0.994, 1e-8);
        NEAR(get(sim, "p.s.y"), 0, 1e-8);
    }
}

// From the Test Set for IVP Solvers.
Test(explicit, pleiades_end_where_published) {
    FOR_BOTH(name) {
        sinew_sim *sim =
            run(format("run: {integrator: %s, end: 3, rtol: 1e-11, atol: 1e-12}\n"
                       "params:\n"
                       "  x0: [3, 3, -1, -3, 2, -2, 2]\n  y0: [3, -3, 2, 0, 0, -4, 4]\n"
                       "  u0: [0, 0, 0, 0, 0, 1.75, -1.5]\n  v0: [0, 0, 0, -1.25, 1, 0, 0]\n"
                       "modules:\n"
                       "  star:\n"
                       "    type: Equations\n"
                       "    count: 7\n"
                       "    states: {s: '[x0[i], y0[i]]', v: '[u0[i], v0[i]]'}\n"
                       "    vars: {m: i + 1}\n"
                       "    der: {s: v, v: 'sum(star[*].m*(star[*].s - s)/max(norm(star[*].s - s), 1e-9)^3)'}\n",
                       *name));
        NEAR(get(sim, "star[0].s.x"), 0.37061391439705, 1e-8);
        NEAR(get(sim, "star[6].v.y"), -1.94702043426329, 1e-8);
    }
}

Test(explicit, quiet_states_do_not_dilute_the_error) {
    FOR_BOTH(name) {
        const char *keys = "count: %d, states: {x: 0, v: i == 0}, der: {x: v, v: -x}";
        sinew_sim *alone = run_to_end(equations(*name, "end: 1, rtol: 1e-6", format(keys, 1)));
        sinew_sim *crowd = run_to_end(equations(*name, "end: 1, rtol: 1e-6", format(keys, 50000)));
        cr_assert_eq(get(crowd, "p[0].x"), get(alone, "p[0].x"));
    }
}

Test(explicit, dt_caps_the_step) {
    FOR_BOTH(name) {
        sinew_sim *sim = equations(*name, "end: 1, dt: 0.01", OSCILLATOR);
        while (!sinew_get_progress(sim).finished) {
            const double time = sinew_get_progress(sim).time;
            OK(sim, sinew_step(sim, 1));
            cr_assert_leq(sinew_get_progress(sim).time - time, 0.01 + 1e-10);
        }
        cr_assert_leq(sinew_get_statistics(sim).steps, 103);
    }
}

Test(explicit, slivers_and_restarts_keep_the_step_size) {
    FOR_BOTH(name) {
        sinew_sim *sim = equations(*name, "end: 10", OSCILLATOR);
        OK(sim, sinew_step(sim, 10));
        const double length = sinew_explicit_step_size(&sim->solver);
        for (int k = 0; k < 20; k++) {
            OK(sim, sinew_run_until(sim, sinew_get_progress(sim).time + 1e-9));
            sinew_restart_solver(&sim->solver);
        }
        cr_assert_eq(sinew_explicit_step_size(&sim->solver), length);
    }
}

Test(explicit, any_scale_of_time_will_do) {
    FOR_BOTH(name)
    for (int power = -15; power <= 15; power += 10) {
        sinew_sim *sim = run_to_end(
            equations(*name, format("end: 1e%d", power), format("states: {x: 1}, der: {x: -x/1e%d}", power)));
        NEAR(get(sim, "p.x"), exp(-1), 1e-8);
        cr_assert_lt(sinew_get_statistics(sim).steps, 50);
    }
}

Test(explicit, a_trial_outside_the_domain_is_only_rejected) {
    FOR_BOTH(name) {
        sinew_sim *sim = equations(*name, "end: 1.99", "states: {x: 1}, der: {x: -sqrt(x)}");
        OK(sim, sinew_prepare(sim));
        sinew_set_explicit_step_size(&sim->solver, 100);
        NEAR(get(run_to_end(sim), "p.x"), 0.005 * 0.005, 1e-9);
        cr_assert_gt(sinew_get_statistics(sim).rejected_steps, 0);
    }
}

Test(explicit, growth_without_bound_is_named) {
    FOR_BOTH(name) {
        sinew_sim *sim = equations(*name, "end: 2", "states: {a: 1, x: 1, b: 1}, der: {a: -a, x: x^2, b: 1}");
        CONTAINS(failure(sim), "p.x changes too fast to follow at t = ");
        NEAR(get(sim, "t"), 1, 1e-7);
    }
}

Test(explicit, a_derivative_that_is_never_finite_is_named) {
    FOR_BOTH(name)
    CONTAINS(failure(equations(*name, "end: 1", "states: {a: 1, x: 0}, der: {a: x, x: 1/x}")),
             "the derivative of p.x stopped being finite at t = 0,");
}

// Steps too short to change x succeed, and all others fail.
Test(explicit, a_state_at_the_edge_of_the_domain_is_named) {
    FOR_BOTH(name)
    CONTAINS(failure(equations(*name, "end: 2", "states: {x: 1}, der: {x: 1e-5 + sqrt(1 - x)}")),
             "the derivative of p.x stopped being finite");
}

Test(explicit, crawling_on_a_stiff_model_is_no_error) {
    FOR_BOTH(name) {
        sinew_sim *sim = equations(*name, "end: 1e6", "states: {x: 1}, der: {x: 1e6*(cos(t) - x)}");
        OK(sim, sinew_step(sim, 30000));
        NEAR(get(sim, "p.x - cos(t)"), 0, 1e-6);
        const double eigenvalue = sinew_explicit_eigenvalue(&sim->solver);
        NEAR(eigenvalue, 1e6, 1e3);
        NEAR(eigenvalue * get(sim, "t") / 30000, sinew_explicit_stability_limit(&sim->solver), 0.3);
    }
}

Test(explicit, jumps_that_are_passed_are_no_error) {
    FOR_BOTH(name) {
        sinew_sim *sim = equations(*name, "end: 1e9", "states: {x: 0, v: 1}, der: {x: v, v: -sign(x)}");
        OK(sim, sinew_step(sim, 30000));
        NEAR(get(sim, "abs(p.x) + p.v^2/2"), 0.5, 1e-2);
    }
}

Test(explicit, bad_tolerances_are_refused) {
    const char *bad[] = {"rtol: 0", "rtol: -1e-6", "rtol: 1e-20", "rtol: 1", "atol: 0", "atol: -1", "atol: inf"};
    for (size_t k = 0; k < sizeof bad / sizeof *bad; k++)
        CONTAINS(refusal(format("run: {end: 1, %s}", bad[k])),
                 format("model.yaml:1:21: error: '%.4s' must be", bad[k]));
    CONTAINS(refusal("run: {end: 1, dt: 0.1, rtol: 1e-6}"), "'rtol' means nothing to rk4");
    CONTAINS(refusal("run: {end: 1, integrator: verlet}"), "needs run.dt");
}

Test(tiny, a_model_keeps_its_digits_at_any_scale) {
    const char *const names[] = {"auto", "dopri5", "bdf"};
    for (size_t m = 0; m < 3; m++)
        for (int power = 6; power <= 24; power += 6) {
            const double size = pow(10, -power);
            const char *head = format("params: {a: %g}\nrun: {end: 10, integrator: %s}\nmodules:\n", size, names[m]);
            sinew_sim *sim = run(format("%s  e: {type: Equations, states: {x: a, v: 0}, der: {x: v, v: -x}}", head));
            NEAR(get(sim, "e.x") / size, cos(10), 1e-4);
            sim = run(format("%s  e: {type: Equations, states: {x: a}, der: {x: 5*x}}", head));
            NEAR(get(sim, "e.x") / size / exp(50), 1, 1e-3);
            sim = run(format("%s  g: {type: Gravity, g: a/10}\n  b: {type: Body, m: 1, s: 1.25*a}\n"
                             "  e: {type: Event, when: b.s < 0, set: {b.v: -0.75*b.v}}",
                             head));
            NEAR(get(sim, "b.s") / size, 0.375 * 5 - 0.05 * 25, 1e-4);
        }
}

Test(tiny, a_large_jump_may_follow_a_tiny_start) {
    sinew_sim *sim = run("run: {end: 3}\nmodules:\n"
                         "  e: {type: Equations, states: {x: 1e-15, late: 0}, der: {x: 1e-15, late: x > 2e-15}}");
    NEAR(get(sim, "e.late"), 2, 1e-5);
}

Test(tiny, a_model_may_start_from_rest) {
    sinew_sim *sim = run("run: {end: 1}\nmodules:\n  e: {type: Equations, states: {q: 0}, der: {q: 1e-9*cos(50*t)}}");
    NEAR(get(sim, "e.q") * 50e9, sin(50), 1e-4);
    sim = run("run: {end: 10}\nmodules:\n  e: {type: Equations, states: {x: 0, v: 0},\n"
              "      der: {x: v, v: 9.81 - 70*(x + 9.81/70)*(sin(t)^2 + cos(t)^2)}}");
    cr_assert(sinew_get_statistics(sim).steps < 2000);
}
