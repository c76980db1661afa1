// Under error control, Collide against closed forms and against its law written out as Equations, at the tolerance.
#include "../../event/methods.h"

#include <math.h>

static const char *const controlled[] = {"auto", "dopri5", "dop853", "bdf", NULL};

// ---- Finding them ----

// It overlaps by a hair for a few microseconds in a flight of 200 s, and so keeps its course. The push then grows and
// falls as a parabola, whose area is 2/3 of its height times its width.
Test(contact_switches, no_graze_is_too_thin) {
    for (const char *const *method = controlled; *method; method++)
        for (int digits = 6; digits <= 12; digits += 3) {
            const double depth = pow(10, -digits);
            sinew_sim *sim = run_with(format("integrator: %s", *method), 200,
                                      format("dimensions: 2\nmodules:\n  post: {type: Body, radius: 0.5}\n"
                                             "  ball: {type: Body, m: 1, radius: 0.5, s: [-77, 1 - %g], v: [1, 0]}\n"
                                             "  contact: {type: Collide, k: 1}\n",
                                             depth));
            const double impulse = 2.0 / 3 * depth * 2 * sqrt(2 * depth);
            CLOSE(sim, "ball.v.y", impulse, (1e-5 + 1e-14 / depth) * impulse, *method);
        }
}

// Wherever in a long step the two meet, and also if that is at its very start.
Test(contact_switches, no_bullet_passes_through) {
    for (int k = 0; k < 24; k++) {
        sinew_sim *sim = run_with("rtol: 1e-8", 2,
                                  format("modules:\n  wall: {type: Body, radius: 1e-9}\n"
                                         "  ball: {type: Body, m: 1, s: -1e-9 - %.17g}\n"
                                         "  gun: {type: Event, at: 1, set: {ball.v: 100}}\n"
                                         "  contact: {type: Collide, k: 1e24}\n",
                                         k ? 100 * pow(0.5, k) : 0));
        NEAR(get(sim, "ball.v"), -100, 0.01);
    }
}

Test(contact_switches, a_damped_bounce_is_right_at_the_tolerance_in_few_steps) {
    const double zeta = 0.3, root = sqrt(1 - zeta * zeta);
    sinew_sim *sim = run_with("rtol: 1e-12", 2,
                              "modules:\n  ball: {type: Body, m: 1, radius: 0.5, s: 1, v: -1}\n"
                              "  point: {type: Body}\n  contact: {type: Collide, k: 1e4, c: 60}\n");
    NEAR(get(sim, "ball.v"), exp(-zeta / root * (M_PI - atan2(2 * zeta * root, 1 - 2 * zeta * zeta))), 1e-11);
    cr_assert_lt(sinew_get_statistics(sim).steps, 40);
}

// Each pair has the one bounce above, at a time of its own. Steps that landed on all would number over 2,000.
Test(contact_switches, a_crowd_shares_its_steps) {
    sinew_sim *sim = run_with("rtol: 1e-3, atol: 1e-3", 0.1,
                              "dimensions: 2\nmodules:\n"
                              "  ball: {type: Body, count: 1000, m: 1, radius: 0.5, s: [1 + 5e-5*i, 2*i], v: [-1, 0]}\n"
                              "  post: {type: Body, count: 1000, radius: 0.5, s: [0, 2*i]}\n"
                              "  contact: {type: Collide, k: 1e4}\n");
    NEAR(get(sim, "max(abs(ball[*].v.x - 1))"), 0, 1e-2);
    cr_assert_lt(sinew_get_statistics(sim).steps, 200);
}

// ---- Friction ----

// A spinning disc strikes a post, and `e` is the same with one number for the shear.
static const char *spinning_disc(double c, double friction, double spin) {
    return format(
        "dimensions: 2\nparams: {k: 1e4, c: %g, mu: %g, spin: %g, r: 0.1, J: 0.005}\nmodules:\n"
        "  post: {type: Body, radius: r}\n"
        "  disc: {type: RigidBody, m: 1, inertia: J, s: [0.25, 0.05], v: [-1, 0], omega: spin}\n"
        "  skin: {type: Point, body: disc, radius: r}\n"
        "  contact: {type: Collide, k: k, c: c, friction: mu}\n"
        "  e:\n    type: Equations\n    states: {s: [0.25, 0.05], v: [-1, 0], omega: spin, shear: 0}\n"
        "    vars:\n      u: s/norm(s)\n      w: [-u.y, u.x]\n      arm: norm(s)/2\n"
        "      push: 'if(norm(s) < 2*r, max(k*(2*r - norm(s)) - c*dot(v, u), 0), 0)'\n"
        "      slip: dot(v, w) - arm*omega\n      sticking: -2*k/7*shear - c/2*slip\n"
        "      f: clamp(sticking, -mu*push, mu*push)\n"
        "      damping: max(c/2, 2/700*sqrt(k/(1 + r^2/J)))\n"
        "    der: {s: v, v: push*u + f*w, omega: -arm*f/J, shear: (push > 0)*(slip + (sticking - f)/damping)}\n",
        c, friction, spin);
}

// It slides throughout; slides, sticks and slides again; and the same with damping.
Test(contact_switches, friction_agrees_with_its_equations) {
    const double cases[][3] = {{0, 0.1, 30}, {0, 0.5, 12}, {20, 0.5, 12}, {20, 1, -3}};
    for (size_t k = 0; k < 4; k++) {
        const char *model = spinning_disc(cases[k][0], cases[k][1], cases[k][2]);
        sinew_sim *exact = run_with("rtol: 1e-12", 0.15, model);
        const double omega = get(exact, "e.omega");
        cr_assert_gt(fabs(omega - cases[k][2]), 1);
        NEAR(get(exact, "disc.omega"), omega, 1e-9);
        NEAR(get(exact, "norm(disc.v - e.v)"), 0, 1e-10);
        for (const char *const *method = controlled; *method; method++)
            CLOSE(run_with(format("integrator: %s", *method), 0.15, model), "disc.omega", omega, 1e-5, *method);
    }
}

// The shear of a ball that spins about the line of its flight turns with the contact. Fixed steps turn it by projection
// alone, and their error halves with the step.
Test(contact_switches, friction_in_space_is_the_limit_of_fixed_steps) {
    const char *model = "dimensions: 3\nmodules:\n  post: {type: Body, radius: 0.1}\n"
                        "  ball: {type: RigidBody, m: 1, inertia: [0.004, 0.004, 0.004], s: [0.19, 0, 0],\n"
                        "         v: [0, 0.5, 0], omega: [9, 2, 3]}\n"
                        "  skin: {type: Point, body: ball, radius: 0.1}\n"
                        "  contact: {type: Collide, k: 1e3, c: 5, friction: 0.4}\n";
    sinew_sim *sim = run_with("rtol: 1e-10", 0.1, model), *coarse = run_with("dt: 4e-5", 0.1, model),
              *fine = run_with("dt: 2e-5", 0.1, model);
    for (const char *axis = "xyz"; *axis; axis++) {
        const char *part = format("ball.omega.%c", *axis);
        NEAR(get(sim, part), 2 * get(fine, part) - get(coarse, part), 2e-6);
    }
}

// The ball keeps the shear that holds it up, so nothing moves when one that is far away leaves.
Test(contact_switches, the_shear_outlives_a_checkpoint_and_a_change) {
    const char *model =
        "dimensions: 2\nrun: {end: 0.3, rtol: 1e-9, atol: 1e-12}\nmodules:\n  gravity: {type: Gravity}\n"
        "  spare: {type: Body, radius: 0.1, s: [9, 9]}\n  post: {type: Body, radius: 0.1}\n"
        "  ball: {type: Body, m: 1, radius: 0.1, s: [0.2*sin(0.2), 0.2*cos(0.2)]}\n"
        "  contact: {type: Collide, k: 1e5, c: 400, friction: 0.5}\n"
        "  other: {type: Equations, states: {x: 1}, der: {x: -x}}\n";
    sinew_sim *first = load(model), *second = load(model);
    OK(first, sinew_run_until(first, 0.25));
    const double place = get(first, "ball.s.x");
    NEAR(get(first, "norm(ball.f)"), 0, 1e-6);
    OK(first, sinew_save(first, scratch_path("saved")));
    OK(second, sinew_resume(second, scratch_path("saved")));
    OK(first, sinew_remove(first, "spare"));
    NEAR(get(first, "norm(ball.f)"), 0, 1e-6);
    NEAR(get(run_to_end(first), "ball.s.x"), place, 1e-10);
    NEAR(get(run_to_end(second), "ball.s.x"), place, 1e-10);
}

Test(contact_switches, the_shear_passes_between_fixed_steps_and_error_control_but_not_a_reset) {
    sinew_sim *sim =
        load("dimensions: 2\nrun: {end: 1, dt: 1e-3, integrator: auto}\nmodules:\n  gravity: {type: Gravity}\n"
             "  post: {type: Body, radius: 0.1}\n"
             "  ball: {type: Body, m: 1, radius: 0.1, s: [0.2*sin(0.2), 0.2*cos(0.2)]}\n"
             "  contact: {type: Collide, k: 1e5, c: 400, friction: 0.5}\n");
    OK(sim, sinew_run_until(sim, 0.25));
    const double place = get(sim, "ball.s.x");
    for (int k = 0; k < 2; k++) {
        OK(sim, sinew_set(sim, "run.integrator", k ? "auto" : "rk4"));
        OK(sim, sinew_run_until(sim, 0.3 + 0.05 * k));
        NEAR(get(sim, "ball.s.x"), place, 1e-9);
    }
    OK(sim, sinew_reset(sim));
    OK(sim, sinew_run_until(sim, 0.25));
    NEAR(get(sim, "ball.s.x"), place, 0);
}

Test(contact_switches, spheres_all_in_one_heap_need_fixed_steps_to_rub) {
    CONTAINS(failure_with("rtol: 1e-6", 1,
                          "dimensions: 2\nmodules:\n  ball: {type: Body, count: 12, m: 1, radius: 1, s: [i/12, 0]}\n"
                          "  contact: {type: Collide, k: 1, friction: 1}\n"),
             "give run.dt");
}
