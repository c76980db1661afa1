// Equilibria that need not be stable, steady speeds, and trimming.
#include "linear.h"

static const double G = 9.81;

static sinew_sim *model(int dimensions, const char *modules) {
    return load(format("dimensions: %d\nrun: {end: 1}\nparams: {p: 0}\nmodules:\n%s", dimensions, modules));
}

static sinew_sim *found(int dimensions, const char *modules, sinew_steady_request request) {
    sinew_sim *sim = model(dimensions, modules);
    OK(sim, sinew_find_equilibrium(sim, &request));
    return sim;
}

static const sinew_steady_request STABLE = {0}, NEAREST = {.nearest = true};

static double nearest_x(const char *equations) {
    return get(found(1, format("  e: {type: Equations, %s}", equations), NEAREST), "e.x");
}

// ---- The nearest ----

Test(nearest, is_the_nearest_root_and_not_the_one_that_newton_leaps_to) {
    for (int k = 0; k < 17; k++) {
        const double start = 0.37 * k - 3;
        NEAR(nearest_x(format("states: {x: %g, v: 0}, der: {x: v, v: sin(x)}", start)), M_PI * round(start / M_PI),
             1e-12);
        NEAR(nearest_x(format("states: {x: %g}, der: {x: x - x^3}", start / 4)), round(start / 4), 1e-12);
    }
    NEAR(nearest_x("states: {x: 0.55}, der: {x: x - x^3}"), 1, 1e-12);
}

Test(nearest, copes_with_a_singular_jacobian_and_keeps_what_is_conserved) {
    NEAR(fabs(nearest_x("states: {x: 0}, der: {x: x^2 - 4}")), 2, 1e-12);
    NEAR(nearest_x("states: {x: 1}, der: {x: x^3}"), 0, 1e-6);
    NEAR(nearest_x("states: {x: 1, y: 0}, der: {x: 2*x - y, y: y - 2*x}"), 1.0 / 3, 1e-10);
    NEAR(nearest_x("states: {x: 1, y: 0}, der: {x: 1e-6*(x - 3), y: 1e6*(x - y)}"), 3, 1e-12);
    for (int power = -12; power <= 12; power += 12)
        NEAR(nearest_x(format("vars: {u: 1e%d}, states: {x: 0}, der: {x: 'u*(exp(x/u) - 5)'}", power)) / pow(10, power),
             log(5), 1e-12);
}

Test(nearest, leaves_a_rod_standing_and_a_rigid_body_balanced) {
    sinew_sim *sim = found(2,
                           "  g: {type: Gravity}\n  a: {type: Body}\n  b: {type: Body, m: 1, s: [0.28, 0.96]}\n"
                           "  rod: {type: Spring, b0: a, b1: b, k: 1e3}",
                           NEAREST);
    NEAR(get(sim, "b.s.y"), 1 - G / 1e3, 1e-12);
    sim = found(3,
                "  g: {type: Gravity}\n  w: {type: Body}\n"
                "  b: {type: RigidBody, m: 1, inertia: [1, 2, 3], s: [0, 0, 1], q: [1, 0.1, 0.05, 0]}\n"
                "  tip: {type: Point, body: b, offset: [0, 0, -1]}\n"
                "  s: {type: Spring, b0: w, b1: tip, k: 1000, l0: 0}",
                NEAREST);
    NEAR(get(sim, "b.s.z"), 1 - G / 1000, 1e-10);
}

Test(nearest, falls_back_on_damping_and_fails_where_there_is_none) {
    sinew_sim *sim = found(1,
                           "  g: {type: Gravity}\n  floor: {type: Ground, k: 1e4}\n  air: {type: Drag, linear: 1}\n"
                           "  a: {type: Body, m: 2, s: 3}",
                           NEAREST);
    NEAR(get(sim, "a.s"), -2 * G / 1e4, 1e-12);
    sim = model(1, "  e: {type: Equations, states: {x: 1}, der: {x: 1 + x^2}}");
    cr_assert_eq(sinew_find_equilibrium(sim, &NEAREST), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "no equilibrium: e.x");
    NEAR(get(sim, "e.x"), 1, 0);
}

Test(nearest, passes_through_a_delay) {
    found(1,
          "  lag: {type: Delay, u: e.x^2, delay: 5}\n  e: {type: Equations, states: {x: 1}, der: {x: 2 - lag.y}}\n"
          "  out: {type: Tracker, track: [e.x, lag.y]}",
          NEAREST);
    NEAR(cell(read_table("out.csv"), 0, "e.x"), sqrt(2), 1e-14);
    NEAR(cell(read_table("out.csv"), 0, "lag.y"), 2, 1e-14);
}

// ---- Steady speeds ----

Test(speeds, a_body_falls_at_its_terminal_velocity_unless_there_is_a_floor) {
    const char *falling = "  g: {type: Gravity}\n  a: {type: Body, m: 2, s: [1, 2, 300]}\n"
                          "  air: {type: Drag, quadratic: 0.5, wind: [3, 0, 0]}\n%s";
    for (int nearest = 0; nearest < 2; nearest++) {
        sinew_sim *sim = found(3, format(falling, ""), (sinew_steady_request){.nearest = nearest});
        NEAR(get(sim, "a.v.z"), -sqrt(4 * G), 1e-11);
        NEAR(get(sim, "a.v.x"), 3, 1e-11);
        NEAR(get(sim, "norm(a.s - [1, 2, 300])"), 0, 1e-9);
    }
    sinew_sim *sim = found(1,
                           "  g: {type: Gravity}\n  a: {type: Body, m: 2, s: 300}\n  air: {type: Drag, linear: 5}\n"
                           "  floor: {type: Ground, k: 1e4}",
                           STABLE);
    NEAR(get(sim, "a.v"), 0, 0);
}

// Each coupling pulls the drag of all the wagons behind it.
Test(speeds, a_train_of_any_length_cruises_with_its_couplings_stretched) {
    for (int count = 2; count <= 600; count *= 300) {
        sinew_sim *sim = found(1,
                               format("  c: {type: Chain, bodies: %d, from: 5, to: 5 - %d, body: {m: 1e3},\n"
                                      "      spring: {k: 1e6, c: 1e3}}\n  air: {type: Drag, linear: 10}\n"
                                      "  engine: {type: Force, body: 'c.body[0]', f: %d}",
                                      count, count - 1, 300 * count),
                               STABLE);
        NEAR(get(sim, "c.body[-1].v"), 30, 1e-7);
        NEAR(get(sim, "c.spring[0].length"), 1 + 300e-6 * (count - 1), 1e-10);
        NEAR(get(sim, "c.body[0].s"), 5, 1e-9);
    }
}

Test(speeds, geared_shafts_and_rotors_spin) {
    sinew_sim *sim = found(1,
                           "  e: {type: Equations, states: {a: 0, u: 0, b: 0, w: 0}, vars: {twist: 1e3*(a - 7*b)},\n"
                           "      der: {a: u, u: 2 - twist, b: w, w: 7*twist - 0.5*w}}",
                           STABLE);
    NEAR(get(sim, "e.w"), 28, 1e-8);
    NEAR(get(sim, "e.u"), 196, 1e-7);
    NEAR(get(sim, "e.a"), 0, 0);
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        const char *rotor = dimensions == 2 ? "  r: {type: RigidBody, m: 1, inertia: 3}\n"
                                              "  m: {type: Torque, body: r, torque: 4 - 0.01*r.omega^2}"
                                            : "  r: {type: RigidBody, m: 1, inertia: [2, 2, 3]}\n"
                                              "  m: {type: Torque, body: r, torque: [0, 0, 4 - 0.01*r.omega.z^2]}";
        NEAR(get(found(dimensions, rotor, STABLE), dimensions == 2 ? "r.omega" : "r.omega.z"), 20, 1e-10);
    }
}

// Speeds of 1 and 3 are stable, and 2 is not.
Test(speeds, the_speed_is_the_one_that_the_motion_reaches) {
    const char *car = "  a: {type: Body, m: 1, v: %g}\n  f: {type: Force, body: a, f: -(a.v - 1)*(a.v - 2)*(a.v - 3)}";
    NEAR(get(found(1, format(car, 1.9), STABLE), "a.v"), 1, 1e-12);
    NEAR(get(found(1, format(car, 2.1), STABLE), "a.v"), 3, 1e-12);
    NEAR(get(found(1, format(car, 2.1), NEAREST), "a.v"), 2, 1e-12);
}

Test(speeds, a_limited_controller_holds_one_and_each_car_has_its_own) {
    sinew_sim *sim = found(1,
                           "  car: {type: Body, m: 1000}\n  air: {type: Drag, body: car, quadratic: 0.4}\n"
                           "  pid: {type: PID, error: 30 - car.v, kp: 500, ki: 50, min: 0, max: 3000}\n"
                           "  engine: {type: Force, body: car, f: pid.y}\n  b: {type: Body, count: 9, m: 1000, v: 20}\n"
                           "  f: {type: Force, count: 9, body: 'b[i]', f: 100*(i - body.v)}",
                           STABLE);
    NEAR(get(sim, "car.v"), 30, 1e-11);
    NEAR(get(sim, "pid.y"), 360, 1e-8);
    for (int k = 1; k < 9; k++) NEAR(get(sim, format("b[%d].v", k)), k, 1e-12);
    NEAR(get(sim, "b[0].s"), 200, 1e-6);
}

Test(speeds, a_bumpy_road_has_none) {
    sinew_sim *sim = model(1, "  a: {type: Body, m: 1}\n  f: {type: Force, body: a, f: 5 - a.v - cos(a.s)}");
    cr_assert_eq(sinew_steady(sim), SINEW_FAILED);
}

// ---- Trimming ----

Test(trim, finds_the_throttle_for_a_speed_and_a_run_keeps_it) {
    sinew_sim *sim = found(1,
                           "  car: {type: Body, m: 1000, s: 7}\n  air: {type: Drag, quadratic: 0.4}\n"
                           "  engine: {type: Force, body: car, f: 3000*tanh(p) - 100}",
                           (sinew_steady_request){.trim = LIST("p"), .targets = LIST("car.v=30")});
    NEAR(get(sim, "p"), atanh(460.0 / 3000), 1e-12);
    NEAR(get(run_to_end(sim), "car.s"), 37, 1e-9);
    cr_assert_eq(sinew_find_equilibrium(sim, &(sinew_steady_request){.trim = LIST("p"), .targets = LIST("car.v=3")}),
                 SINEW_INVALID);
    OK(sim, sinew_reset(sim));
    OK(sim, sinew_find_equilibrium(sim, &(sinew_steady_request){.trim = LIST("p"), .targets = LIST("car.v=10")}));
    NEAR(get(sim, "p"), atanh(140.0 / 3000), 1e-12);
}

// Without the right thrust it has no equilibrium at all.
Test(trim, holds_a_hover_and_pulls_a_pendulum_aside) {
    sinew_sim *sim =
        found(2,
              "  g: {type: Gravity}\n  drone: {type: Body, m: 2}\n"
              "  lift: {type: Force, body: drone, f: [0, 0]}\n"
              "  hook: {type: Body}\n  bob: {type: Body, m: 1, s: [0, -1]}\n"
              "  rod: {type: Spring, b0: hook, b1: bob, k: 1e4}\n  pull: {type: Force, body: bob, f: [p, 0]}",
              (sinew_steady_request){.trim = LIST("p", "lift.f.y"),
                                     .targets = LIST("drone.s.y = 10", "atan2(bob.s.x, -bob.s.y)=0.6")});
    NEAR(get(sim, "lift.f.y"), 2 * G, 1e-12);
    NEAR(get(sim, "drone.s.y"), 10, 1e-10);
    NEAR(get(sim, "p"), G * tan(0.6), 1e-9);
}

Test(trim, gives_the_operating_point_of_a_linear_model) {
    const sinew_linear_model linear =
        linearized("modules:\n  tank: {type: Equations, vars: {inflow: 1}, states: {h: 1}, der: {h: inflow - sqrt(h)}}",
                   (sinew_linear_request){.inputs = LIST("tank.inflow"),
                                          .search = {.trim = LIST("tank.inflow"), .targets = LIST("tank.h=25")}});
    NEAR(linear.a.entries->value, -0.1, 1e-13);
}

Test(trim, says_why_it_cannot_and_leaves_the_model_as_it_was) {
    const struct {
        sinew_steady_request request;
        const char *message;
    } cases[] = {{{.trim = LIST("p")}, "as many inputs as targets"},
                 {{.targets = LIST("e.x=1")}, "as many inputs as targets"},
                 {{.trim = LIST("e.x"), .targets = LIST("e.x=1")}, "is a state"},
                 {{.trim = LIST("p"), .targets = LIST("e.x")}, "EXPR=VALUE"},
                 {{.trim = LIST("p"), .targets = LIST("e.y=1")}, "'y'"},
                 {{.trim = LIST("p", "p"), .targets = LIST("e.x=1", "e.x=1")}, "twice"},
                 {{.trim = LIST("p"), .targets = LIST("e.x=2")}, "out of reach"},
                 {{.trim = LIST("e.idle"), .targets = LIST("e.x=0.5")}, "not depend"}};
    sinew_sim *sim = model(1, "  e: {type: Equations, vars: {idle: 4}, states: {x: 3}, der: {x: tanh(p) - x}}");
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        cr_assert_neq(sinew_find_equilibrium(sim, &cases[k].request), SINEW_OK);
        CONTAINS(sinew_error(sim), cases[k].message);
    }
    NEAR(get(run_to_end(sim), "e.x + p + e.idle"), 3 / M_E + 4, 1e-5);
}
