// Loops of wires, and unknowns in Equations and in C.
#include "support.h"

#include <math.h>
#include <sinew/module.h>
#include <stdlib.h>

static const char *model(const char *settings, const char *modules) {
    return format("run: {%s}\nmodules: {%s}\n", settings, modules);
}

static const char *failure(const char *yaml) {
    sinew_sim *sim = load(yaml);
    cr_assert_eq(sinew_run(sim), SINEW_FAILED, "%s", sinew_error(sim));
    return sinew_error(sim);
}

// ---- Loops ----

Test(loops, a_linear_one_is_solved_unasked) {
    sinew_sim *sim = run(model("end: 2", "c: {type: PID, error: 1 - c.y, kp: 1, ki: 1}, b: {type: Body, m: 2},"
                                         "water: {type: Force, body: b, f: 5 - 0.5*b.a}"));
    NEAR(get(sim, "c.y"), 1 - exp(-1) / 2, 1e-8);
    NEAR(get(sim, "b.v"), 4, 1e-12);
}

// Each element is the mean of its neighbours, so they lie on a line.
Test(loops, one_may_run_through_a_whole_array) {
    sinew_sim *sim =
        run(model("end: 1, dt: 0.5", "e: {type: Equations, count: 500, vars: {y: \"(if(i > 0, e[i - 1].y, 0)"
                                     " + if(i < 499, e[i + 1].y, 501*t))/2\"}}"));
    NEAR(get(sim, "e[99].y"), 100, 1e-8);
}

Test(loops, an_initial_value_may_read_one) {
    sinew_sim *sim = run(model("end: 1", "e: {type: Equations, states: {x: y}, vars: {y: 3 - e.y/2}, der: {x: 0}}"));
    NEAR(get(sim, "e.x"), 2, 1e-14);
    CONTAINS(refusal(model("end: 1", "e: {type: Equations, states: {x: y}, vars: {y: 1 + 3*x - e.y/2}, der: {x: 0}}")),
             "do not settle");
}

Test(loops, others_are_refused_by_name) {
    const char *curved =
        refusal(model("end: 1", "a: {type: Equations, vars: {y: cos(b.y)}}, b: {type: Equations, vars: {y: a.y}}"));
    CONTAINS(curved, "a.y");
    CONTAINS(curved, "b.y");
    CONTAINS(curved, "unknowns");
    CONTAINS(refusal(model("end: 1", "c: {type: PID, error: 1 - c.y, kp: 1, max: 2}")), "not linear");
    CONTAINS(refusal(model("end: 1", "a: {type: Equations, vars: {y: z + 1, z: y}}")), "singular");
    CONTAINS(refusal(model("end: 1", "a: {type: Equations, vars: {y: k*a.y + 1, k: 1}}")), "singular");
    CONTAINS(failure(model("end: 2, dt: 0.25", "a: {type: Equations, vars: {y: t*a.y + 1}}")), "t = 1,");
}

// ---- Declared ones ----

Test(unknowns, a_root_is_followed_with_every_method) {
    static const char *const methods[] = {"rtol: 1e-9", "integrator: dopri5", "integrator: dop853", "dt: 0.01",
                                          "dt: 0.002, integrator: abm4"};
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
        sinew_sim *sim =
            run(model(format("end: 3, %s", methods[k]),
                      "e: {type: Equations, states: {x: 0}, unknowns: {r: -1}, zero: {r: r^2 - 1 - t}, der: {x: r}}"));
        NEAR(get(sim, "e.r"), -2, 1e-14);
        NEAR(get(sim, "e.x"), -14.0 / 3, 1e-7);
    }
}

Test(unknowns, the_digits_do_not_depend_on_the_scale) {
    for (int power = -12; power <= 12; power += 12) {
        sinew_sim *sim =
            run(format("params: {a: 1e%d}\n%s", power,
                       model("end: 1", "e: {type: Equations, unknowns: {u: a}, zero: {u: (u/a)^3 + u/a - 10*t}}")));
        NEAR(get(sim, "e.u/a"), 2, 1e-14);
    }
}

Test(unknowns, a_guess_may_be_where_the_slope_is_zero) {
    NEAR(get(run(model("end: 1", "e: {type: Equations, unknowns: {q: 0}, zero: {q: q*abs(q) + 4}}")), "e.q"), -2,
         1e-14);
}

Test(unknowns, vectors_components_and_arrays) {
    sinew_sim *sim =
        run("run: {end: 1}\n"
            "components: {Root: {params: {of: 1}, unknowns: {r: [1, -1]}, zero: {r: \"r*r - [of, 4*of]\"}}}\n"
            "modules: {e: {type: Root, count: 20, of: i + 1}}\n");
    NEAR(get(sim, "e[8].r[0]"), 3, 1e-14);
    NEAR(get(sim, "e[15].r[1]"), -8, 1e-14);
}

// A pendulum in Cartesian coordinates is back after 4 K(1/2), and its pull at the bottom is 3.
Test(unknowns, index_three) {
    sinew_sim *sim = load(model("end: 7.416298709205487",
                                "e: {type: Equations, states: {x: 1, y: 0, u: 0, v: 0}, unknowns: {pull: 0},"
                                "der: {x: u, y: v, u: -pull*x, v: -pull*y - 1}, zero: {pull: x^2 + y^2 - 1}}"));
    OK(sim, sinew_run_until(sim, 7.416298709205487 / 4));
    NEAR(get(sim, "e.pull"), 3, 1e-7);
    NEAR(get(run_to_end(sim), "e.x"), 1, 1e-7);
    NEAR(get(sim, "e.v"), 0, 1e-6);
}

// The position passes through another unknown, so no equation is free of unknowns to begin with.
Test(unknowns, index_three_behind_an_unknown) {
    sinew_sim *sim = run(model("end: 1", "e: {type: Equations, states: {x: 0, v: 1}, unknowns: {y: 0, f: 0},"
                                         "der: {x: v, v: f}, zero: {y: y - 2*x, f: y - 2*sin(t)}}"));
    NEAR(get(sim, "e.f"), -sin(1), 1e-12);
    NEAR(get(sim, "e.v"), cos(1), 1e-8);
}

// Robertson's reactions with their conservation law, against the Test Set for IVP Solvers' figures at 1e11.
Test(unknowns, a_stiff_model) {
    sinew_sim *sim =
        run(model("end: 1e11", "e: {type: Equations, states: {a: 1, b: 0}, unknowns: {c: 0}, zero: {c: a + b + c - 1},"
                               "der: {a: 1e4*b*c - 0.04*a, b: 0.04*a - 1e4*b*c - 3e7*b^2}}"));
    NEAR(get(sim, "e.a") / 0.2083340149701255e-7, 1, 1e-5);
}

Test(unknowns, mistakes_are_named) {
    CONTAINS(refusal(model("end: 1", "e: {type: Equations, unknowns: {a: 0, b: 0}, zero: {a: a - b}}")), "too few");
    CONTAINS(refusal(model("end: 1", "e: {type: Equations, unknowns: {a: 0}, zero: {a: a, b: a}}")), "too many");
    const char *twice =
        refusal(model("end: 1", "e: {type: Equations, unknowns: {a: 0, b: 0}, zero: {a: a - 1, b: a - 2}}"));
    CONTAINS(twice, "determine e.b");
    CONTAINS(twice, "e.zero.a and e.zero.b");
    CONTAINS(refusal(model("end: 1", "e: {type: Equations, states: {x: 0, v: 0, a: 0}, unknowns: {j: 0}, der: {x: v, "
                                     "v: a, a: j}, zero: {j: x}}")),
             "nothing can hold e.zero.j");
    CONTAINS(
        failure(model("end: 2",
                      "e: {type: Equations, states: {x: 0}, unknowns: {r: 1}, zero: {r: r^2 - 1 + t}, der: {x: r}}")),
        "no root could be found for e.r");
}

// ---- In C ----

SINEW_MODULE(Parabola, "Keeps a bead on y = x^2", UNKNOWN(real, lift, gap, "N", "upward push"),
             OUTPUT(real, gap, "m", "height above it", FROM(body.s)), LINK(body, READ(vec, s), ADD(vec, f)))

SINEW_UPDATE(Parabola) {
    const vec s = self->body.s;
    self->gap = s.y - s.x * s.x;
    push(&self->body.f, self->lift, vec_like(s, -2 * s.x, 1, 0));
}

// This file has no traces, so the law is differenced.
Test(unknowns, an_opaque_constraint_keeps_the_energy) {
    sinew_sim *sim = new_sim();
    OK(sim, sinew_register(sim, &sinew_type_Parabola));
    OK(sim, sinew_load_file(sim, write_file("model.yaml",
                                            "dimensions: 2\nrun: {end: 0.6, dt: 0.005}\nmodules: {g: {type: Gravity},"
                                            "b: {type: Body, m: 1, s: [1, 1]}, wire: {type: Parabola, body: b}}\n")));
    NEAR(get(run_to_end(sim), "b.kinetic + 9.81*b.s.y"), 9.81, 1e-5);
    NEAR(get(sim, "b.s.y - b.s.x^2"), 0, 1e-9);
    cr_assert(get(sim, "b.kinetic") > 9);
}

Test(unknowns, a_sampler_may_start_from_an_unknown) {
    sinew_sim *sim = run("run: {end: 0.25}\nmodules:\n"
                         "  root: {type: Equations, unknowns: {u: 1}, zero: {u: u^2 - 4 - t}}\n"
                         "  held: {type: Equations, every: 1, vars: {y: root.u}, states: {x: 0}, der: {x: y}}\n");
    NEAR(get(sim, "held.x"), 0.5, 1e-12);
}

// A loop anywhere has every update split, which must leave the other modules as they were.
static const char *const loop_elsewhere =
    "  loop: {type: Equations, vars: {y: 1 - z, z: y}, states: {x: 0}, der: {x: y}}\n";

Test(loops, one_elsewhere_leaves_a_rate_waiting_for_its_input) {
    sinew_sim *sim = run(format("run: {end: 1}\nmodules:\n%s"
                                "  lag: {type: StateSpace, A: [[0]], B: [1], C: [1], u: '1 - lag.y[0]'}\n",
                                loop_elsewhere));
    NEAR(get(sim, "lag.x[0]"), 1 - exp(-1), 1e-7);
}

Test(loops, one_elsewhere_leaves_a_floor_its_limit_on_the_step) {
    sinew_sim *sim = run(format("run: {end: 2 + pi/100}\nmodules:\n%s"
                                "  ball: {type: Body, m: 1, s: 1, v: -1}\n  floor: {type: Ground, k: 1e4}\n",
                                loop_elsewhere));
    NEAR(get(sim, "ball.s"), 1, 1e-6);
}

// ---- No derivative keeps these steps short ----

Test(roots, one_is_followed_between_the_steps) {
    run(model("end: 10", "e: {type: Equations, unknowns: {a: 1}, zero: {a: (a - 2*sin(t))^2 - 1}},"
                         "log: {type: Tracker, track: [e.a]}"));
    const table rows = read_table("log.csv");
    cr_assert_eq(rows.rows, 1001);
    for (long k = 0; k < 1001; k++) NEAR(cell(rows, k, "e.a"), 1 + 2 * sin(cell(rows, k, "t")), 1e-12);
}

Test(roots, an_event_sees_the_one_that_is_followed) {
    sinew_sim *sim = run(model("end: 1000", "e: {type: Equations, unknowns: {a: 0}, zero: {a: sin(a - t)}},"
                                            "k: {type: Event, when: e.a > 800, stop: true}"));
    NEAR(get(sim, "t"), 800, 1e-6);
}

Test(roots, an_island_shows_the_one_that_it_follows) {
    run(model("end: 10", "e: {type: Equations, states: {x: 0}, der: {x: 1}, unknowns: {a: 0}, zero: {a: sin(a - 3*x)}},"
                         "other: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -1e4*x}},"
                         "log: {type: Tracker, track: [e.a]}"));
    const table rows = read_table("log.csv");
    for (long k = 0; k < 1001; k++) NEAR(cell(rows, k, "e.a"), 3 * cell(rows, k, "t"), 1e-9);
}

// The upper roots of a^3 - 3a + c meet at c = 2. The lowest lives on, and must not stand in for them.
Test(roots, one_that_vanishes_fails_the_run_there) {
    const struct {
        const char *term;
        double time;
    } cases[] = {{"2.5*exp(-(x - 50)^2)", 50 - sqrt(log(1.25))}, {"x/10", 20}, {"x^2/50", 10}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *message = failure(model("end: 100", format("e: {type: Equations, states: {x: 0}, der: {x: 1},"
                                                               "unknowns: {a: 1.5}, zero: {a: a^3 - 3*a + %s}}",
                                                               cases[k].term)));
        CONTAINS(message, "no root could be found for e.a");
        NEAR(strtod(strstr(message, "at t = ") + 7, NULL), cases[k].time, 1e-6);
    }
}

Test(roots, an_equation_may_jump_and_an_event_may_come_before_the_end_of_a_root) {
    sinew_sim *sim =
        run(model("end: 9", "e: {type: Equations, states: {x: 0}, der: {x: 1}, unknowns: {a: 1},"
                            "zero: {a: a^2 - 4*(x > 1) - 3 + x}}, k: {type: Event, when: e.a < 0.1, stop: true}"));
    NEAR(get(sim, "t"), 6.99, 1e-6);
}

Test(roots, a_row_without_one_fails_a_run_of_fixed_steps) {
    CONTAINS(failure(model("end: 2, dt: 1", "e: {type: Equations, unknowns: {a: 1}, zero: {a: a^2 - cos(2*pi*t)}},"
                                            "log: {type: Tracker, every: 0.5, track: [e.a]}")),
             "at t = 0.5, no root could be found for e.a");
}
