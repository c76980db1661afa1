// The rule for tolerances.
#include "../support.h"
#include "solve/solver.h"

#include <math.h>
#include <sinew/module.h>

static sinew_sim *solved(const char *settings, const char *states, const char *slopes) {
    return run(
        format("run: {%s}\nmodules:\n  e: {type: Equations, states: {%s}, der: {%s}}\n", settings, states, slopes));
}

static uint64_t steps_of(sinew_sim *sim) {
    return sinew_get_statistics(sim).steps;
}

Test(tolerance, what_dies_away_and_grows_again_comes_back_right) {
    NEAR(get(solved("end: 2*pi", "x: 1", "x: -40*sin(t)*x"), "e.x"), 1, 1e-5);
    NEAR(get(solved("end: 40, integrator: dopri5", "x: 1, y: 5", "x: (t - 20)*x, y: 1 - y"), "e.x"), 1, 1e-4);
    NEAR(get(solved("end: 200", "x: 1", "x: '(2*(t > 100) - 1)*x'"), "e.x"), 1, 1e-4);
    NEAR(get(solved("end: 4e4", "x: 1, m: -0.004", "x: m*x, m: 2e-7"), "e.x"), 1, 1e-5);
    sinew_sim *stiff = solved("end: 40", "x: 1, y: 5", "x: (t - 20)*x, y: 1e4*(cos(t) - y)");
    NEAR(get(stiff, "e.x"), 1, 1e-5);
    cr_assert_gt(sinew_get_statistics(stiff).stiff_steps, 0);
}

Test(tolerance, a_slow_passage_through_a_hopf_bifurcation) {
    sinew_sim *sim = solved("end: 60", "x: 1, y: 0, z: 7", "x: 0.1*(t - 30)*x - 10*y, y: 0.1*(t - 30)*y + 10*x, z: 0");
    NEAR(get(sim, "e.x"), cos(600), 1e-4);
}

Test(tolerance, predators_and_prey_keep_their_invariant_through_near_extinction) {
    NEAR(get(solved("end: 300", "x: 80, y: 1", "x: x*(1 - y), y: y*(x - 1)"), "e.x + e.y - log(e.x*e.y)"), 81 - log(80),
         1e-4);
}

Test(tolerance, a_seed_grows_beside_a_large_state) {
    NEAR(get(solved("end: 40", "x: 1e-20, y: 1", "x: x, y: 0"), "e.x") / (1e-20 * exp(40)), 1, 1e-5);
}

Test(tolerance, the_tiniest_oscillator_keeps_its_digits) {
    NEAR(get(solved("end: 20*pi", "x: 1e-250, v: 0", "x: v, v: -x"), "e.x") * 1e250, 1, 1e-6);
}

Test(tolerance, a_force_may_set_in_with_a_jump) {
    const char *slopes = "x: '-(3 + (t < 1))*x + (y > 80)', y: 1";
    NEAR(get(solved("end: 100", "x: 1, y: 0", slopes), "e.x"), 1.0 / 3, 1e-8);
    if (sinew_bdf.step) NEAR(get(solved("end: 100, integrator: bdf", "x: 1, y: 0", slopes), "e.x"), 1.0 / 3, 1e-8);
}

// Linear equations are let go, and others are followed down to their rounding.
Test(tolerance, coming_to_rest_stays_cheap) {
    const char *const slopes[] = {"x: v, v: -x - 0.2*v", "x: v, v: 9.8 - x - 0.2*v", "x: v, v: 0.5 - sin(x) - 0.2*v"};
    for (size_t k = 0; k < 3; k++)
        cr_assert_lt(steps_of(solved("end: 1e4", "x: 1, v: 0", slopes[k])),
                     (k < 2 ? 2 : 4) * steps_of(solved("end: 1e4, atol: 1e-10", "x: 1, v: 0", slopes[k])));
}

// ---- Scale and independence ----

static const char *const methods[] = {"auto", "dopri5", "bdf"};
#define EACH_METHOD(name)                                                                                              \
    for (const char *const *(name) = methods; (name) < methods + (sinew_bdf.step ? 3 : 2); (name)++)

enum { RING = 5 };

// A ring of damped, driven states, some from zero and some stiff. The model holds state k times scales[k].
static sinew_sim *ring(uint64_t seed, const char *method, const double *scales, const char *more) {
    const char *states = "", *slopes = "", *vars = "";
    for (int k = 0; k < RING; k++) {
        const double start = next_random(&seed) < 0.5 ? 0 : next_random(&seed), rate = pow(300, next_random(&seed));
        const char *comma = k > 0 ? ", " : "";
        states = format("%s%sq%d: %.17g", states, comma, k, start * scales[k]);
        vars = format("%s%sy%d: q%d/%g", vars, comma, k, k, scales[k]);
        slopes = format("%s%sq%d: %g*%.3f*(%.3f*sin(y%d) - y%d - y%d^3 + %d*sin(3*t))", slopes, comma, k, scales[k],
                        rate, next_random(&seed), (k + 1) % RING, k, k, k == 0);
    }
    return run(format("run: {end: 2, integrator: %s}\nmodules:\n"
                      "  e: {type: Equations, states: {%s}, vars: {%s}, der: {%s}}\n%s",
                      method, states, vars, slopes, more));
}

static void expect_alike(sinew_sim *sim, sinew_sim *reference) {
    for (int k = 0; k < RING; k++) {
        const double expected = get(reference, format("e.y%d", k));
        NEAR(get(sim, format("e.y%d", k)), expected, 1e-5 * fabs(expected));
    }
}

Test(tolerance, rescaling_a_state_changes_nothing_else) {
    for (uint64_t seed = 1; seed <= 10; seed++)
        EACH_METHOD(method) {
            double scales[RING] = {1, 1, 1, 1, 1};
            sinew_sim *plain = ring(seed, *method, scales, "");
            scales[seed % RING] = seed % 2 ? 1e12 : 1e-12;
            sinew_sim *scaled = ring(seed, *method, scales, "");
            expect_alike(scaled, plain);
            cr_assert_lt(steps_of(scaled), 1.3 * (double)steps_of(plain), "seed %d, %s", (int)seed, *method);
        }
}

// Radau takes up to 32 states, and bdf the rest. The wire keeps them all in one solver.
Test(tolerance, neighbours_change_nothing_on_either_side_of_32_states) {
    static const double tiny[RING] = {1e-12, 1, 1e-12, 1, 1e12};
    for (uint64_t seed = 1; seed <= 4; seed++) {
        sinew_sim *alone = ring(seed, "auto", tiny, "");
        for (int count = 16; count <= (sinew_bdf.step ? 32 : 16); count += 16)
            expect_alike(ring(seed, "auto", tiny,
                              format("  big: {type: Equations, count: %d, states: {z: 0},\n"
                                     "        der: {z: 1e5*(1e9 + e.y0 - z)}}\n",
                                     count)),
                         alone);
    }
}

// One source does not make peers of them.
Test(tolerance, picocoulombs_keep_their_digits_beside_coulombs) {
    sinew_sim *sim = run("run: {end: 1e-5}\nmodules:\n  source: {type: Equations, vars: {u: sin(6e6*t)}}\n"
                         "  rc: {type: Equations, count: 2, states: {q: 0}, vars: {C: '1e-12^i', V: q/C},\n"
                         "       der: {q: '(source.u - V)*C/1e-6^i'}}\n");
    NEAR(get(sim, "rc[1].V"), (sin(60) - 6 * cos(60) + 6 * exp(-10)) / 37, 1e-7);
}

Test(tolerance, a_trace_that_a_large_state_feeds_keeps_its_digits) {
    NEAR(get(solved("end: 100", "bath: 5, n: 0", "bath: -0.01*bath, n: 2.5e-14*bath - n"), "e.n") / 2.5e-14,
         5 / 0.99 * (exp(-1) - exp(-100)), 1e-6);
}

Test(tolerance, a_species_comes_back_among_thriving_peers) {
    sinew_sim *sim = run("run: {end: 40}\nmodules:\n  p: {type: Equations, count: 3, states: {x: 1},\n"
                         "      der: {x: '(i == 0)*(t - 20)*x*p[(i + 1) % 3].x + 0*p[(i + 2) % 3].x'}}\n");
    NEAR(get(sim, "p[0].x"), 1, 1e-4);
}

Test(tolerance, an_event_reads_a_decay_rightly_however_small) {
    sinew_sim *sim = run("run: {end: 200}\nmodules:\n"
                         "  e: {type: Equations, states: {x: 1, v: 0, y: 1}, der: {x: v, v: -x - 3*v, y: -y}}\n"
                         "  under: {type: Event, when: e.x < 0}\n  low: {type: Event, when: e.y < 1e-50}\n");
    NEAR(get(sim, "under.fired"), 0, 0);
    NEAR(get(sim, "low.time"), 50 * log(10), 1e-5);
}

Test(tolerance, a_delay_reads_a_tiny_state_rightly) {
    sinew_sim *sim = run("run: {end: 10}\nmodules:\n"
                         "  e: {type: Equations, states: {x: 1e-14, v: 0}, der: {x: v, v: -x}}\n"
                         "  small: {type: Delay, u: e.x^3*1e28, delay: 1}\n");
    NEAR(get(sim, "small.y") * 1e14, pow(cos(9), 3), 1e-6);
}

// The last bounce of a ball with e = 0.5 is at three times its first fall.
Test(tolerance, a_ball_bounces_and_rests_alike_at_any_scale) {
    static const char *const settings[] = {"integrator: auto", "dt: 0.01"};
    for (size_t k = 0; k < 2; k++) {
        double bounces = 0;
        for (int power = 0; power <= 12; power += 6) {
            sinew_sim *sim =
                run(format("params: {a: 1e-%d}\nrun: {end: 5, %s}\nmodules:\n"
                           "  e: {type: Equations, states: {s: a, v: 0, far: 1e9}, der: {s: v, v: -2*a, far: 1}}\n"
                           "  hit: {type: Event, when: e.s < 0, set: {e.v: -0.5*e.v}}\n",
                           power, settings[k]));
            if (power == 0) bounces = get(sim, "hit.fired");
            NEAR(get(sim, "hit.fired"), bounces, 0);
            NEAR(get(sim, "hit.time"), 3, 1e-3);
            NEAR(get(sim, "e.s/a"), 0, 1e-9);
        }
    }
}

// ---- What must not hold up the steps ----

// A balanced vehicle, whose roll is rounding noise.
Test(tolerance, rounding_is_not_chased) {
    for (int height = 10; height < 14; height++) {
        sinew_sim *sim = run(format(
            "run: {end: 20}\nmodules:\n  q:\n    type: Equations\n    states: {z: 0, v: 0, a: 0, w: 0, L: 0, R: 0}\n"
            "    vars: {T: 4.905 + 2*(%d - z) - 2*v, u: 5*a + 0.75*w}\n"
            "    der: {z: v, v: L + R - 9.81, a: w, w: 20*R - 20.000000000000004*L, L: (T + u - L)/0.02,\n"
            "          R: (T - u - R)/0.02}\n",
            height));
        NEAR(get(sim, "q.z"), height, 1e-6);
        cr_assert_lt(steps_of(sim), 1000);
    }
}

// At first x moves so slowly that its roundings come one at a time, and each looks like a jump.
Test(tolerance, nor_is_it_chased_from_rest) {
    EACH_METHOD(method)
        for (int start = 0; start < 2; start++) {
            sinew_sim *sim = load(format("run: {start: %d, end: 10, integrator: %s}\nmodules:\n"
                                         "  e: {type: Equations, states: {x: 1, v: 0, z: 0},\n"
                                         "      der: {x: v, v: -x, z: (x + 0.1) - 0.1 - x}}\n",
                                         start, *method));
            OK(sim, sinew_step(sim, 3000));
            cr_assert(sinew_get_progress(sim).finished, "%s from %d", *method, start);
            NEAR(get(sim, "e.z"), 0, 1e-13);
        }
}

Test(tolerance, nor_is_it_chased_in_a_delay) {
    static const char *const inputs[] = {"(e.x + 0.1) - 0.1 - e.x", "exp(-5*t) + 1 - 1 + 0*e.x",
                                         "max(e.x - 0.5, 0)^1.5"};
    for (size_t k = 0; k < 3; k++) {
        sinew_sim *sim = load(format("run: {end: 10}\nmodules:\n"
                                     "  e: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -x}}\n"
                                     "  d: {type: Delay, u: '%s', delay: 1}\n",
                                     inputs[k]));
        OK(sim, sinew_step(sim, 1000));
        cr_assert(sinew_get_progress(sim).finished, "%s", inputs[k]);
        NEAR(get(sim, "d.y"), 0, 1e-15);
    }
}

// After a kick to one of an endless row of masses, the velocity of the one n places on is J_2n(2t).
Test(tolerance, a_wave_front_runs_into_resting_bodies) {
    const char *model =
        "run: {end: 100%s}\nmodules:\n"
        "  c: {type: Chain, bodies: 601, from: 0, to: 600, body: {m: 1, v: 0.01*(i == 300)}, spring: {k: 1}}\n";
    sinew_sim *sim = run(format(model, ""));
    NEAR(get(sim, "c.body[390].v"), 0.01 * jn(180, 200), 1e-9);
    cr_assert_lt(steps_of(sim), 2 * steps_of(run(format(model, ", atol: 1e-12"))));
}

// It chooses by an index, so its law cannot be read.
SINEW_MODULE(Valve, "Opens unannounced", INPUT(real, u, "1", "setting"), OUTPUT(real, y, "1", "flow"))

SINEW_UPDATE(Valve) {
    static const double flows[] = {0, 1};
    self->y = flows[self->u > 1];
}

Test(tolerance, states_at_zero_get_past_an_unannounced_jump) {
    EACH_METHOD(method)
        for (int k = 1; k <= 8; k++) {
            sinew_sim *sim = new_sim();
            OK(sim, sinew_register(sim, &sinew_type_Valve));
            OK(sim,
               sinew_load_file(
                   sim, write_file("model.yaml",
                                   format("run: {end: 10, integrator: %s}\nmodules:\n  valve: {type: Valve, u: e.c}\n"
                                          "  e: {type: Equations, states: {c: 0, v: 0, x: 0}, der: {c: 1/%d, v: "
                                          "1e-9*valve.y, x: v}}\n",
                                          *method, k))));
            NEAR(get(run_to_end(sim), "e.x") * 1e9, (10 - k) * (10 - k) / 2.0, 1e-5);
            cr_assert_lt(steps_of(sim), 1000);
        }
}

// ---- Between and below the steps ----

// x - 1 stays between 0 and 1e-7, so the steps could grow far beyond their stability.
Test(tolerance, rows_of_a_settled_state_are_as_good_as_the_steps) {
    run("run: {end: 48}\nmodules:\n  e: {type: Equations, states: {dose: 100, x: 1},\n"
        "      der: {dose: -0.1*dose, x: 0.05*dose*(1 + 1e-7 - x) - 2*(x - 1)}}\n"
        "  out: {type: Tracker, every: 0.04, track: [gap: e.x - 1]}\n");
    const table rows = read_table("out.csv");
    for (long k = 0; k < (long)rows.rows; k++) NEAR(cell(rows, k, "gap"), 5e-8, 1e-7);
}

// Each seed is far below its tolerance. The first grows to the logistic curve's top, the second to a unit circle.
Test(tolerance, an_implicit_method_does_not_damp_a_mode_that_grows) {
    static const char *const seeds[][3] = {{"x: 1e-14", "x: '10*x*(1 - x)*s[0].y'", "e.x"},
                                           {"x: 1 + 1e-12", "x: '10*(x - 1)*(2 - x)*s[0].y'", "e.x - 1"},
                                           {"x: 1e-14, v: 0",
                                            "x: '(2 - 2*x^2 - 2*v^2)*x + 9*v*s[0].y', v: (2 - 2*x^2 - 2*v^2)*v - 9*x",
                                            "hypot(e.x, e.v)"}};
    for (size_t k = 0; k < 3; k++)
        for (int count = 1; count <= (sinew_bdf.step ? 40 : 1); count += 39) {
            sinew_sim *sim =
                run(format("run: {end: 30, atol: 1e-8}\nmodules:\n  e: {type: Equations, states: {%s}, der: {%s}}\n"
                           "  s: {type: Equations, count: %d, states: {y: 0}, der: {y: 1e6*(1 - y) + 0*e.x}}\n",
                           seeds[k][0], seeds[k][1], count));
            cr_assert_gt(sinew_get_statistics(sim).stiff_steps, 0);
            cr_assert(fabs(get(sim, seeds[k][2]) - 1) < 1e-5, "%s among %d: %g", seeds[k][0], count,
                      get(sim, seeds[k][2]));
        }
}
