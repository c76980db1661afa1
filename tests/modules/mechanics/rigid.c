// RigidBody and Point against closed forms and published values.
#include "../../event/methods.h"

#define PLANE "dimensions: 2\nmodules:\n"
#define SPACE "dimensions: 3\nmodules:\n"
#define BOX "  box: {type: RigidBody, m: 2, inertia: [0.2, 0.3, 0.4]"

static const char *refusal_of(const char *model) {
    return refusal(format("run: {end: 1}\n%s", model));
}

// NASA NESC six-degree-of-freedom check case 2.
Test(rigid_body, tumbles_as_published) {
    sinew_sim *sim = run_with("dt: 0.002", 30,
                              SPACE "  brick: {type: RigidBody, m: 1, omega: [10*deg, 20*deg, 30*deg],\n"
                                    "          inertia: [0.00189422, 0.006211019, 0.007194665]}\n");
    NEAR(get(sim, "norm(brick.omega/deg - [12.6183907757, -17.3974747619, 31.1195888868])"), 0, 1e-6);
}

// With moments (1, 1, 2) and omega.z = 3, the rest of omega circles at 3 rad/s, and the axis about the momentum at
// its length over the transverse moment.
Test(rigid_body, precesses_as_a_free_top) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1,
                                  SPACE "  top: {type: RigidBody, m: 1, inertia: [1, 1, 2], omega: [1, 0, 3]}\n"
                                        "  tip: {type: Point, body: top, offset: [0, 0, 1]}\n");
        CLOSE(sim, "norm(top.omega - [cos(3), sin(3), 3])", 0, 1e-6, *method);
        CLOSE(sim, "norm(tip.s - [6*(1 - cos(37^0.5)), -37^0.5*sin(37^0.5), 36 + cos(37^0.5)]/37)", 0, 1e-6, *method);
        CLOSE(sim, "top.kinetic", 9.5, 1e-6, *method);
    }
}

// The top above, in axes that are turned by R.
Test(rigid_body, takes_a_whole_tensor) {
    const char *top =
        "params: {R: \"[[2, -1, 2], [2, 2, -1], [-1, 2, 2]]/3\", D: [[1, 0, 0], [0, 1, 0], [0, 0, 2]]}\n" SPACE
        "  top: {type: RigidBody, m: 1, inertia: \"%s*dot(dot(R, D), transpose(R))\", omega: \"dot(R, [1, 0, 3])\"}\n"
        "  tip: {type: Point, body: top, offset: [0, 0, 1]}\n";
    for (int wired = 0; wired < 2; wired++) {
        sinew_sim *sim = run_with("rtol: 1e-10", 1, format(top, wired ? "(1 + 0*t)" : "1"));
        NEAR(get(sim, "norm(top.omega - dot(R, [cos(3), sin(3), 3]))"), 0, 1e-8);
        NEAR(get(sim, "top.kinetic"), 9.5, 1e-8);
        NEAR(get(sim, "norm(top.products - [-2, 4, -2]/9)"), 0, 1e-15);
        NEAR(get(sim, "tip.apparent_mass"), 1 / (1 + 2.5), 1e-15); // the trace of the inverse is 2.5
    }
}

Test(rigid_body, refuses_a_tensor_that_no_body_has) {
    const char *body = SPACE "  b: {type: RigidBody, m: 1, inertia: %s}\n";
    CONTAINS(refusal_of(format(body, "[[2, 0.1, 0], [0.2, 2, 0], [0, 0, 2]]")), "[0][1] is 0.1 and [1][0] is 0.2");
    CONTAINS(refusal_of(format(body, "[[2, 3, 0], [3, 2, 0], [0, 0, 4]]")), "principal moments must be positive");
    CONTAINS(refusal_of(format(body, "[[2, 1.5, 0], [1.5, 2, 0], [0, 0, 2]]")), "exceed the sum");
    CONTAINS(refusal_of(format(body, "[[2, 0], [0, 2]]")), "3 by 3 matrix, but this gives a 2 by 2 matrix");
    CONTAINS(refusal_of(format(body, "[2, 2, 2, 0, 0, 0]")), "3 by 3 matrix, but this gives 6 numbers");
    CONTAINS(refusal_of(format(body, "[[2, 0, 0], [0, 2, 0], [0, 0, 2]], products: 0")), "already gives 'products'");
}

Test(rigid_body, follows_wires_for_its_mass_and_inertia) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1,
                                  SPACE "  r: {type: RigidBody, m: 2 - t, inertia: [2, 2, 3 - t]}\n"
                                        "  side: {type: Point, count: 2, body: r, offset: [2*i - 1, 0, 0]}\n"
                                        "  jet: {type: Force, body: side, f: \""
                                        "cross([0, 0, 1], body.s - r.s) + [0, 0, 1]\"}\n");
        CLOSE(sim, "r.v.z", 2 * log(2), 1e-7, *method);
        CLOSE(sim, "r.omega.z", 2 * log(1.5), 1e-7, *method);
    }
}

// A torque of -sin(angle), about a pivot: the symplectic methods must not let its energy grow.
Test(rigid_body, swings_without_drift_under_symplectic_methods) {
    const char *models[] = {PLANE
                            "  b: {type: RigidBody, m: 0, inertia: 1, omega: 1}\n"
                            "  p: {type: Point, body: b, offset: [1, 0]}\n  f: {type: Force, body: p, f: [1, 0]}\n",
                            SPACE "  b: {type: RigidBody, m: 0, inertia: [3, 2, 1], omega: [0, 0, 1]}\n"
                                  "  p: {type: Point, body: b, offset: [1, 0, 0]}\n"
                                  "  f: {type: Force, body: p, f: [1, 0, 0]}\n"};
    for (int k = 0; k < 2; k++) {
        NEAR(get(run_with("integrator: semi_implicit, dt: 0.05", 1000, models[k]), "b.kinetic - p.s.x"), -0.5, 0.03);
        NEAR(get(run_with("integrator: verlet, dt: 0.05", 1000, models[k]), "b.kinetic - p.s.x"), -0.5, 1e-3);
    }
}

// It spins up about a principal axis, so it turns by t^2/2.
Test(rigid_body, turns_under_verlet_at_one_evaluation_a_step) {
    sinew_sim *sim = run_with("integrator: verlet, dt: 0.01", 1,
                              SPACE "  b: {type: RigidBody, count: 11, m: 1, inertia: [3, 2, 2]}\n"
                                    "  motor: {type: Torque, body: \"b[*]\", torque: [0, 0, 2]}\n");
    NEAR(get(sim, "min(b[*].q.z)"), sin(0.25), 1e-5);
    cr_assert_lt(sinew_get_statistics(sim).evaluations, 120);
}

Test(quaternion, has_unit_length_in_every_row_and_tracking_changes_nothing) {
    const char *methods[] = {"euler, dt: 0.02",         "rk4, dt: 0.1",       "abm4, dt: 0.05",
                             "semi_implicit, dt: 0.02", "verlet, dt: 0.1",    "auto, rtol: 1e-3",
                             "dopri5, rtol: 1e-3",      "dop853, rtol: 1e-3", "bdf, rtol: 1e-3"};
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
        const char *method = format("integrator: %s", methods[k]);
        const char *model = SPACE BOX ", q: [1, 2, 3, 4], omega: [3, 1, 2]}\n";
        sinew_sim *sim = run_with(
            method, 3, format("%s  out: {type: Tracker, every: 0.013, track: [box.q, {n: norm(box.q)}]}", model));
        table rows = read_table("out.csv");
        cr_assert_str_eq(rows.header, "t,box.q.w,box.q.x,box.q.y,box.q.z,n");
        NEAR(cell(rows, 0, "box.q.x"), 2 / sqrt(30), 1e-15);
        for (long row = 0; row < (long)rows.rows; row++) NEAR(cell(rows, row, "n"), 1, 2e-15);
        CLOSE(sim, "box.q.w", get(run_with(method, 3, model), "box.q.w"), 0, method);
    }
}

Test(quaternion, has_named_components_everywhere) {
    sinew_sim *sim = load_with("dt: 0.1", 1,
                               SPACE BOX "}\n  p: {type: Point, body: box, offset: [1, 0, 0]}\n"
                                         "  flip: {type: Event, at: 0.5, set: {box.q.w: 0}}\nset: {box.q.z: 1}\n");
    NEAR(get(sim, "norm(p.s - [0, 1, 0])"), 0, 1e-15);
    OK(sim, sinew_run_until(sim, 0.7));
    NEAR(get(sim, "box.q.z"), 1, 1e-15);
    write_number(sim, "box.q.w", -1);
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "box.q[0]"), -sqrt(0.5), 1e-15);
    NEAR(get(sim, "norm(p.s - [0, -1, 0])"), 0, 1e-15);
}

Test(circles, give_the_mass_and_the_points) {
    sinew_sim *sim = load_with("dt: 0.1", 1,
                               PLANE "  b: {type: RigidBody, count: 2, density: 3, s: [1, 1], angle: pi/2,\n"
                                     "      circles: [[10, 7, 2], [15, 7, 1 + i]]}\n"
                                     "  c: {type: RigidBody, m: 4, circles: [[5, 5, 3]]}\n"
                                     "  soak: {type: Event, at: 0.5, set: {\"b[0].density\": 6}}\n");
    NEAR(get(sim, "b[0].m"), 15 * M_PI, 1e-12);
    NEAR(get(sim, "b[0].inertia"), 3 * M_PI * (4 * (2 + 1) + (0.5 + 16)), 1e-12);
    NEAR(get(sim, "norm(b[0].circle[1].s - [1, 5])"), 0, 1e-12);
    NEAR(get(sim, "norm(b[1].circle[0].s - [1, -1.5])"), 0, 1e-12);
    NEAR(get(sim, "b[1].circle[1].radius"), 2, 0);
    NEAR(get(sim, "c.inertia"), 18, 1e-12);
    cr_assert(
        get(sim, "b[0].circle[0].owner == b[0].circle[1].owner and b[0].circle[0].owner != b[1].circle[0].owner"));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "b[0].inertia"), 6 * M_PI * 28.5, 1e-12);
}

// x'' + 2x' + 50x = 50u + 2u', started on its steady response.
Test(point, shakes_a_mass) {
    const double gap = 50 - 16, size = gap * gap + 64, in_phase = (50 * gap + 64) / size, ahead = 8 * (gap - 50) / size;
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 2,
                                  format("modules:\n  base: {type: Point, s: sin(4*t), v: 4*cos(4*t)}\n"
                                         "  b: {type: Body, m: 1, s: 5 + %.17g, v: %.17g}\n"
                                         "  spring: {type: Spring, b0: base, b1: b, k: 50, c: 2, l0: 5}\n",
                                         ahead, 4 * in_phase));
        CLOSE(sim, "b.s", 5 + in_phase * sin(8) + ahead * cos(8), 2e-6, *method);
        CLOSE(sim, "base.f + b.f", 0, 1e-12, *method);
    }
}

Test(point, takes_its_form_from_set_too) {
    sinew_sim *sim = load_with("dt: 1", 1, SPACE BOX ", s: [1, 2, 3]}\n  p: {type: Point}\nset: {p.body: box}\n");
    NEAR(get(sim, "p.s.z"), 3, 0);
}

Test(rigid_body, takes_one_inertia_for_every_axis) {
    sinew_sim *sim = run_with("dt: 0.1", 1,
                              SPACE "  b: {type: RigidBody, m: 1, inertia: 0.5}\n"
                                    "  turn: {type: Torque, body: b, torque: [1, 2, 3]}\n");
    NEAR(get(sim, "norm(b.omega - [2, 4, 6])"), 0, 1e-12);
}

// A contact never pulls, so it ends a little before the spring is back at its length.
Test(rigid_body, rebounds_as_the_manual_says) {
    for (int k = 0; k < 3; k++) {
        const double zeta = 0.05 * pow(4, k);
        sinew_sim *sim = run_with("rtol: 1e-9", 1,
                                  format("modules:\n  a: {type: Body, m: 1, radius: 0.1, s: 10, v: 1}\n"
                                         "  b: {type: Body, m: 3, radius: 0.1, s: 10.5}\n"
                                         "  hit: {type: Collide, k: 1e4, c: %g*2*sqrt(1e4*0.75)}\n"
                                         "  d: {type: Body, m: 2, s: 0.2, v: -1}\n"
                                         "  floor: {type: Ground, k: 1e4, c: %g*2*sqrt(1e4*2)}\n",
                                         zeta, zeta));
        const double restitution = exp(-2 * zeta * acos(zeta) / sqrt(1 - zeta * zeta));
        NEAR(get(sim, "b.v - a.v"), restitution, 1e-6);
        NEAR(get(sim, "d.v"), restitution, 1e-6);
    }
}

Test(rigid_body, refuses_bad_input) {
    const char *cases[][2] = {
        {PLANE "  b: {type: RigidBody, m: 1, inertia: 0}", "b.inertia must be positive"},
        {SPACE "  b: {type: RigidBody, m: 1, inertia: [1, -1, 1]}", "b.inertia.y must be positive"},
        {PLANE "  b: {type: RigidBody, m: 1}", "needs 'inertia'"},
        {SPACE BOX ", q: 0}", "box.q is a zero quaternion"},
        {SPACE BOX ", angle: 1}", "RigidBody has no 'angle'"},
        {"modules:\n  b: {type: RigidBody, m: 1, inertia: 1}", "needs 'dimensions' to be 2 or 3, but it is 1"},
        {SPACE "  b: {type: RigidBody, density: 1, circles: [[0, 0, 1]]}",
         "with 'circles', needs 'dimensions' to be 2"},
        {PLANE "  b: {type: RigidBody, circles: [[0, 0, 1]]}", "add a 'density'"},
        {PLANE "  b: {type: RigidBody, m: 1, density: 1, circles: [[0, 0, 1]]}", "already gives the mass"},
        {PLANE "  b: {type: RigidBody, density: 0, circles: [[0, 0, 1]]}", "add an 'inertia'"},
        {PLANE "  b: {type: RigidBody, density: 1, circles: [[0, 0, 0]]}", "r positive"},
        {PLANE "  b: {type: RigidBody, density: 1, circles: []}", "at least one"},
        {PLANE "  b: {type: Body}\n  p: {type: Point, body: b}", "a body that can turn"},
        {"modules:\n  b: {type: Body}\n  p: {type: Point, body: b}", "a body that can turn"},
        {SPACE BOX "}\n  p: {type: Point, body: box, s: 0}", "Point computes 's'"},
        {PLANE "  p: {type: Point, s: [0, t]}", "needs its 'v'"},
        {PLANE "  p: {type: Point, offset: [0, 1]}", "only with 'body'"},
        {PLANE "  b: {type: RigidBody, density: 1}", "only with 'circles'"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        CONTAINS(refusal_of(cases[k][0]), cases[k][1]);
        CONTAINS(refusal_of(cases[k][0]), "model.yaml:");
    }
}

Test(rigid_body, fails_on_bad_values_in_the_run) {
    CONTAINS(failure_with("dt: 0.1", 1, SPACE BOX "}\n  e: {type: Event, at: 0.5, set: {box.q: 0}}"),
             "zero quaternion");
    CONTAINS(failure_with("dt: 0.1", 1, PLANE "  b: {type: RigidBody, m: 1, inertia: 0.52 - t}"), "must be positive");
}

Test(torque, spins_bodies_up) {
    sinew_sim *flat = run_with("dt: 0.1", 2,
                               PLANE "  wheel: {type: RigidBody, count: 2, m: 1, inertia: 1 + i}\n"
                                     "  motor: {type: Torque, body: wheel, torque: 3}\n");
    NEAR(get(flat, "wheel[1].omega"), 3, 1e-12);
    sinew_sim *solid = run_with(
        "dt: 0.01", 2, SPACE BOX ", q: [1, 1, 0, 0]}\n  motor: {type: Torque, body: box, torque: [0, 0, 0.2]}\n");
    NEAR(get(solid, "norm(box.omega - [0, 0, 1])"), 0, 1e-12);
    CONTAINS(refusal_of(PLANE "  b: {type: RigidBody, m: 1, inertia: 1, torque: 2}\n"), "Torque");
}

Test(rigid_body, refuses_an_inertia_that_cannot_be) {
    CONTAINS(refusal_of(SPACE "  b: {type: RigidBody, m: 1, inertia: [1, 1, 10]}\n"), "sum of the other two");
    CONTAINS(refusal_of(PLANE "  b: {type: RigidBody, m: 0, circles: [[0, 0, 1]]}\n"), "add an 'inertia'");
}
