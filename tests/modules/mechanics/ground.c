#include "../../support.h"

#include <math.h>

static const double g = 9.81;
static const char *const methods[] = {
    "integrator: rk4, dt: 2e-4",
    "integrator: heun, dt: 2e-4",
    "integrator: verlet, dt: 2e-4",
    "integrator: abm4, dt: 2e-4",
    "integrator: semi_implicit, dt: 2e-4",
    "integrator: dopri5",
    "integrator: dop853",
    "integrator: auto",
    "integrator: bdf",
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name to declare
#define EACH_METHOD(method)                                                                                            \
    for (const char *const *method = methods; method < methods + sizeof methods / sizeof *methods; method++)
// NOLINTEND(bugprone-macro-parentheses)

// `u` lies in the floor, on no axis if there is room. A body of 2 kg and radius 0.1 m rests at `rest`.
static const char *scene(int dimensions, const char *method, double end, const char *ground, const char *modules) {
    const char *along[] = {"0", "[-1, 0]", "[0.6, -0.8, 0]"}, *up[] = {"1", "[0, 1]", "[0, 0, 1]"};
    return format("dimensions: %d\nparams: {u: %s, up: %s, rest: (0.1 - 2*9.81/1e5)*up}\nrun: {%s, end: %.17g}\n"
                  "modules:\n  gravity: {type: Gravity}\n  ground: {type: Ground, k: 1e5, %s}\n%s",
                  dimensions, along[dimensions - 1], up[dimensions - 1], method, end, ground, modules);
}

Test(ground, holds_each_body_its_weight_over_k_deep) {
    for (int n = 1; n <= 3; n++)
        EACH_METHOD(method) {
            sinew_sim *sim = run(scene(n, *method, 1, "c: 500, friction: 1, height: 2",
                                       "  b: {type: Body, count: 19, m: 1 + i/9, radius: i/100, s: 2.2*up + i*u}\n"));
            for (int i = 0; i < 19; i++)
                NEAR(get(sim, format("dot(b[%d].s, up)", i)), 2 + i / 100.0 - (1 + i / 9.0) * g / 1e5, 1e-8);
        }
}

// The damper would pull before the body is out. It leaves instead where the force has fallen to zero.
Test(ground, never_pulls) {
    const double ratio = 0.3, root = sqrt(1 - ratio * ratio);
    sinew_sim *sim = run("run: {end: 1, rtol: 1e-10}\nmodules:\n  ground: {type: Ground, k: 1e4, c: 60}\n"
                         "  b: {type: Body, m: 1, s: 0.1, v: -1}\n");
    NEAR(get(sim, "b.v"), exp(-2 * ratio * acos(ratio) / root), 1e-7);
}

Test(ground, stops_a_block_where_coulomb_says) {
    for (int n = 2; n <= 3; n++)
        EACH_METHOD(method) {
            sinew_sim *sim = run(scene(n, *method, 1.5, "c: 500, friction: 0.5",
                                       "  b: {type: Body, m: 2, radius: 0.1, s: rest, v: 3*u}\n"));
            NEAR(get(sim, "norm(b.s - rest - 9/9.81*u)"), 0, 5e-4);
            NEAR(get(sim, "norm(b.v)"), 0, 1e-8);
        }
}

Test(ground, sticks_yielding_force_over_k) {
    for (int n = 2; n <= 3; n++)
        EACH_METHOD(method) {
            sinew_sim *sim = run(scene(n, *method, 3, "c: 0, friction: 0.5",
                                       "  b: {type: Body, m: 2, radius: 0.1, s: rest}\n"
                                       "  push: {type: Force, body: b, f: 9.7*(1 - exp(-10*t))*u}\n"));
            NEAR(get(sim, "dot(b.s, u)"), 9.7 / 1e5, 1e-7);
        }
}

Test(ground, does_not_ratchet_under_a_shaking_load) {
    sinew_sim *sim = run(scene(3, methods[0], 20, "c: 500, friction: 0.5",
                               "  b: {type: Body, m: 2, radius: 0.1, s: rest}\n"
                               "  push: {type: Force, body: b, f: (t < 19)*9*sin(5*pi*t)^2*u}\n"));
    NEAR(get(sim, "dot(b.s, u)"), 0, 1e-12);
}

Test(ground, gives_way_over_the_limit) {
    sinew_sim *sim = run(scene(3, "integrator: auto", 2, "c: 500, friction: 0.5",
                               "  b: {type: Body, m: 2, radius: 0.1, s: rest, v: u}\n"
                               "  push: {type: Force, body: b, f: 12*u}\n"));
    NEAR(get(sim, "dot(b.v, u)"), 1 + 2 * (12 - g) / 2, 1e-7);
}

// It is sheared almost to the limit, lifted, and set down straight. A remembered shear would move it by 9e-5 m.
Test(ground, forgets_its_anchor_in_the_air) {
    EACH_METHOD(method) {
        sinew_sim *sim = run(scene(2, *method, 2, "c: 500, friction: 0.5",
                                   "  b: {type: Body, m: 2, radius: 0.1, s: rest}\n"
                                   "  push: {type: Force, body: b, f: (t < 1)*9*t*u}\n"
                                   "  lift: {type: Event, at: 1, set: {b.s: 5*u + 0.2*up, b.v: 0}}\n"));
        NEAR(get(sim, "dot(b.s, u)"), 5, 1e-8);
    }
}

Test(ground, without_friction_leaves_level_motion_alone) {
    sinew_sim *sim = run(scene(3, methods[0], 1, "c: 100", "  b: {type: Body, m: 2, s: 0.1*up, v: 3*u}\n"));
    NEAR(get(sim, "dot(b.s, u)"), 3, 1e-11);
}

Test(ground, loads_a_body_without_mass) {
    sinew_sim *sim = run(scene(2, methods[0], 1, "friction: 0.5", "  b: {type: Body, s: -0.001*up, v: u}\n"));
    NEAR(get(sim, "norm(b.f - (100*up - 50*u))"), 0, 1e-9);
}

Test(ground, takes_values_from_each_body_and_only_those_listed) {
    sinew_sim *sim = run(scene(2, methods[0], 0.1, "c: 500, friction: body.s.x > 50, body: \"b[0:2]\"",
                               "  b: {type: Body, count: 3, m: 2, radius: 0.1, s: rest - 100*i*u, v: 3*u}\n"));
    NEAR(get(sim, "dot(b[0].v, u)"), 3, 1e-9);
    NEAR(get(sim, "dot(b[1].v, u)"), 3 - 0.1 * g, 1e-9);
    NEAR(get(sim, "b[2].v.y"), -0.1 * g, 1e-9);
}

Test(ground, refuses_negative_values) {
    const char *keys[] = {"c: -1", "friction: -0.1"};
    for (int k = 0; k < 2; k++)
        CONTAINS(refusal(scene(2, methods[0], 1, keys[k], "  b: {type: Body, m: 1}\n")), "negative");
}

// Sliding turns into rolling, and angular momentum about the line of contact is kept.
Test(ground, sets_a_disc_and_a_ball_rolling) {
    const char *bodies[] = {"inertia: 0.01", "inertia: [0.008, 0.008, 0.008], q: [0.5, 0.5, 0.5, 0.5]"};
    const double speeds[] = {3 * 2.0 / 3, 3 * 5.0 / 7};
    for (int n = 2; n <= 3; n++)
        EACH_METHOD(method) {
            sinew_sim *sim = run(scene(n, *method, 1, "friction: 0.5",
                                       format("  b: {type: RigidBody, count: 9, m: 2, %s, s: rest, v: 3*u}\n"
                                              "  rim: {type: Point, count: 9, body: \"b[i]\", radius: 0.1}\n"
                                              "  block: {type: Body, count: 9, m: 2, radius: 0.1, s: rest, v: 3*u}\n",
                                              bodies[n - 2])));
            NEAR(get(sim, format("max(norm(b[*].v - %.17g*u))", speeds[n - 2])), 0, 1e-6);
            NEAR(get(sim, "norm(b[8].omega)"), speeds[n - 2] / 0.1, 1e-5);
            NEAR(get(sim, "max(norm(block[*].v))"), 0, 1e-6);
        }
}

Test(ground, lets_a_pushed_disc_roll_without_slipping) {
    sinew_sim *sim = run(scene(2, "integrator: auto", 2, "c: 500, friction: 0.5",
                               "  b: {type: RigidBody, m: 2, circles: [[0, 0, 0.1]], s: rest}\n"
                               "  push: {type: Force, body: b, f: [6, 0]}\n"));
    NEAR(get(sim, "b.v.x"), 2 * 6 / 3.0, 1e-7);
    NEAR(get(sim, "b.s.x + 0.1*b.angle"), 2 / 1e5, 1e-8);
}

Test(ground, is_stable_under_light_and_heavy_bodies_at_the_step_that_their_bounce_needs) {
    const char *bodies[] = {"Body, m: m, radius: 0.1", "RigidBody, m: 3*m, circles: [[0, 0, 0.1]]"};
    for (int power = -4; power <= 4; power += 2)
        for (int k = 0; k < 2; k++) {
            sinew_sim *sim =
                run(format("dimensions: 2\nparams: {m: 1e%d}\nrun: {dt: 4e-3, end: 10}\nmodules:\n"
                           "  gravity: {type: Gravity}\n  ground: {type: Ground, k: 1e4*m, c: 50*m, friction: 1}\n"
                           "  b: {type: %s, s: [0, 0.1], v: [1, 0]}\n",
                           power, bodies[k]));
            NEAR(get(sim, "b.v.x"), k * 2 / 3.0, 1e-6);
        }
}

Test(ground, keeps_its_grip_across_a_checkpoint) {
    const char *model =
        scene(3, methods[0], 1, "c: 500, friction: 0.5",
              "  b: {type: Body, m: 2, radius: 0.1, s: rest}\n  push: {type: Force, body: b, f: 9*t*u}\n");
    sinew_sim *first = load(model), *second = load(model);
    OK(first, sinew_run_until(first, 0.9));
    OK(first, sinew_save(first, scratch_path("held.ckpt")));
    OK(second, sinew_resume(second, scratch_path("held.ckpt")));
    OK(first, sinew_run(first));
    OK(second, sinew_run(second));
    NEAR(get(second, "b.s.x"), get(first, "b.s.x"), 0);
    NEAR(get(second, "dot(b.s, u)"), 9 / 1e5, 1e-6);
}

// Enough bodies for whole batches to be in the air, which Ground skips, while others are down.
Test(ground, treats_a_crowd_as_it_does_each_alone) {
    const char *bodies = "  b: {type: Body, count: %d, m: 2, s: (i + %d)/2000*up, v: u}\n";
    sinew_sim *crowd = run(scene(3, methods[0], 0.4, "c: 100, friction: 0.5", format(bodies, 1100, 0)));
    for (int i = 0; i < 1100; i += 157) {
        sinew_sim *alone = run(scene(3, methods[0], 0.4, "c: 100, friction: 0.5", format(bodies, 1, i)));
        NEAR(get(crowd, format("b[%d].s.x", i)), get(alone, "b[0].s.x"), 0);
        NEAR(get(crowd, format("b[%d].v.z", i)), get(alone, "b[0].v.z"), 0);
    }
}

// A model this large skips idle rows, unless something reads their shear. The bodies land one batch after another, in
// the middle of steps, and bounce. The rows between steps need each step's first states.
Test(ground, skipping_the_bodies_in_the_air_changes_no_bit) {
    const char *bodies = "  b: {type: Body, count: 2603, m: 2, s: i/1e5*up, v: u - up}\n"
                         "  out: {type: Tracker, every: 0.0037, track: [x: 'sum(b[*].s.x)', y: sum(ground.shear_x)]}\n";
    const char *const runs[] = {"dt: 1e-3", "dt: 1e-3, integrator: verlet"};
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *skipping = run(scene(3, runs[k], 0.05, "friction: 0.5", bodies));
        const char *rows = read_file(scratch_path("out.csv"));
        cr_assert_lt(get(skipping, "max(b[*].v.x)"), 0.5);
        run(scene(3, runs[k], 0.05, "friction: 0.5",
                  format("%s  reader: {type: Equations, states: {x: 0}, der: {x: sum(ground.shear_y)}}\n", bodies)));
        cr_assert_str_eq(read_file(scratch_path("out.csv")), rows);
    }
}

// Riding a floor that climbs steadily, a body rests m g/k deep, as on a still one.
Test(ground, the_damper_feels_the_velocity_relative_to_a_moving_floor) {
    static const char *const floors[] = {"height: 0.1*t", "height: 'lift[0].s'", "height: e.level",
                                         "height: 'mean(lift[*].s)'", "height: pid.y, rise: 0.1"};
    for (size_t k = 0; k < 2 * sizeof floors / sizeof *floors; k++) {
        sinew_sim *sim =
            run(format("run: {end: 5%s}\nmodules:\n  gravity: {type: Gravity, g: 10, body: ball}\n"
                       "  ball: {type: Body, m: 1}\n  lift: {type: Body, count: 2, v: 0.1}\n"
                       "  e: {type: Equations, states: {x: 0}, der: {x: 0.1}, vars: {level: '2*x - lift[0].s'}}\n"
                       "  pid: {type: PID, error: t, kp: 0.1}\n"
                       "  ground: {type: Ground, body: ball, k: 1e4, c: 200, %s}\n",
                       k % 2 ? ", dt: 1e-3" : "", floors[k / 2]));
        NEAR(get(sim, "ball.s"), 0.499, 1e-8);
    }
}

Test(ground, the_rise_is_the_derivative_of_the_height) {
    static const char *const heights[] = {
        "sin(2*t)*cos(t)",          "exp(-t)/(1 + t^2)",
        "sqrt(t + 1) - log(t + 2)", "tan(t) + atan(t) + tanh(t) + sinh(t)*cosh(t)",
        "abs(0.2 - t) + t % 0.3",   "max(t, 0.1) + min(3*t, 1) + clamp(2*t, 0, 5) + floor(t) + if(t > 0.1, -t, 0)"};
    for (size_t k = 0; k < sizeof heights / sizeof *heights; k++) {
        const char *model = "run: {end: %.9f}\nmodules:\n  ball: {type: Body, s: 99}\n"
                            "  ground: {type: Ground, k: 1, c: 1, height: '%s'}\n";
        const double change = get(run(format(model, 0.70001, heights[k])), "sum(ground.height)") -
                              get(run(format(model, 0.69999, heights[k])), "sum(ground.height)");
        NEAR(get(run(format(model, 0.7, heights[k])), "sum(ground.rise)"), change / 2e-5, 1e-8);
    }
}

Test(ground, the_rise_is_found_through_a_long_chain_of_wires) {
    const char *vars = "v0: t*t";
    for (int k = 1; k <= 600; k++) vars = format("%s, v%d: v%d + t", vars, k, k - 1);
    sinew_sim *sim = run(format("run: {dt: 1, end: 2}\nmodules:\n  ball: {type: Body, s: 1e4}\n"
                                "  e: {type: Equations, vars: {%s}}\n"
                                "  ground: {type: Ground, k: 1, c: 1, height: e.v600}\n",
                                vars));
    NEAR(get(sim, "sum(ground.rise)"), 604, 0);
}

Test(ground, a_damped_floor_asks_for_a_rise_that_cannot_be_found) {
    const char *model = "run: {end: 1}\nmodules:\n  ball: {type: Body, m: 1}\n  pid: {type: PID, error: t, kp: 0.1}\n"
                        "  ground: {type: Ground, k: 1e4, c: %d, height: pid.y}\n";
    CONTAINS(refusal(format(model, 1)), "give that as 'rise'");
    run(format(model, 0));
}

// The rod's ends begin to slip as a high power of the time, which the dense output gives only as rounding.
Test(ground, bears_a_rod_that_starts_just_touching_it) {
    sinew_sim *sim = run("dimensions: 3\nrun: {end: 3}\nmodules:\n  gravity: {type: Gravity}\n"
                         "  ground: {type: Ground, k: 574.196, c: 25.939}\n"
                         "  heavy: {type: Body, m: 2.628, s: [0.012, -0.099, 0.3], radius: 0.3}\n"
                         "  light: {type: Body, m: 0.444, s: [0.731, -0.095, 0.3], radius: 0.3}\n"
                         "  rod: {type: Rod, b0: heavy, b1: light}\n");
    NEAR(get(sim, "heavy.s.z"), 0.3 - 2.628 * g / 574.196, 1e-6);
}
