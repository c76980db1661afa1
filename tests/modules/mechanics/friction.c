// Friction between spheres, and sloping Grounds, against closed forms.
#include "../../support.h"

#include <math.h>

static const char *const methods[] = {"dt: 2e-4", "dt: 2e-4, integrator: verlet", "dt: 2e-4, integrator: semi_implicit",
                                      "rtol: 1e-5, atol: 1e-7"};

#define EACH_METHOD(method) for (const char *const *(method) = methods; (method) < methods + 4; (method)++)

static const char *logs(const char *method, double end, double friction) {
    return format("dimensions: 2\nrun: {%s, end: %g}\nmodules:\n  gravity: {type: Gravity}\n"
                  "  spare: {type: Body, radius: 0.1, s: [9, 9]}\n"
                  "  floor: {type: Ground, k: 1e6, c: 1e3, friction: 0.8}\n"
                  "  contact: {type: Collide, k: 1e6, c: 1e3, friction: %g}\n"
                  "  log: {type: RigidBody, count: 3, m: 2, circles: [[0, 0, 0.1]],\n"
                  "        s: [0.1*i, 0.1 + 0.1*sqrt(3)*(i == 1)]}\n",
                  method, end, friction);
}

// The least friction that holds them is 2 - sqrt(3), or 0.268.
Test(friction, three_logs_stand_only_above_the_limit_and_never_creep) {
    EACH_METHOD(method) {
        sinew_sim *sim = load(logs(*method, 1.5, 0.29));
        OK(sim, sinew_run_until(sim, 1));
        const double settled = get(sim, "log[1].s.y");
        NEAR(settled, 0.1 + 0.1 * sqrt(3), 2e-4);
        NEAR(get(run_to_end(sim), "log[1].s.y"), settled, 1e-7);
        NEAR(get(run(logs(*method, 1.5, 0.25)), "log[1].s.y"), 0.1, 2e-3);
    }
}

// While it slips throughout, the impulse across the contact is the friction times that along it.
Test(friction, a_spinning_ball_throws_another_aside) {
    sinew_sim *sim = run("dimensions: 3\nrun: {dt: 2e-6, end: 0.002}\nmodules:\n"
                         "  ball: {type: RigidBody, count: 2, m: 1, inertia: [0.004, 0.004, 0.004], s: [0.2*i, 0, 0],\n"
                         "         v: [1 - i, 0, 0], omega: [0, 0, 20 - 20*i]}\n"
                         "  skin: {type: Point, count: 2, body: 'ball[i]', radius: 0.1}\n"
                         "  contact: {type: Collide, k: 1e8, friction: 0.05}\n");
    NEAR(get(sim, "ball[1].v.x"), 1, 1e-3);
    NEAR(get(sim, "ball[1].v.y"), 0.05, 1e-3);
    NEAR(get(sim, "ball[1].omega.z"), -0.05 * 0.1 / 0.004, 0.01);
    NEAR(get(sim, "sum(cross(ball[*].s, ball[*].v).z + 0.004*ball[*].omega.z)"), 0.08, 1e-12);
}

// Two equal balls that stick throughout vibrate across the contact as fast as along it. So the slip is reversed with
// the approach, which a solid ball resists with 2/7 of its mass. That neglects the overlap, which is 1e-7 of the radii.
Test(friction, error_control_follows_the_shear_through_a_bounce) {
    sinew_sim *sim =
        run("dimensions: 2\nrun: {end: 1e-6}\nmodules:\n"
            "  ball: {type: RigidBody, count: 2, m: 1, inertia: 0.4, s: [2*i, 0], v: [1 - i, 0], omega: 1 - i}\n"
            "  skin: {type: Point, count: 2, body: 'ball[i]', radius: 1}\n"
            "  contact: {type: Collide, k: 1e14, friction: 1}\n");
    NEAR(get(sim, "ball[1].v.y"), 2.0 / 7, 1e-7);
}

// By its energy, a disc that has rolled through an angle on a fixed one has v^2 = 4/3 g R (1 - cos).
Test(friction, a_disc_rolls_on_another) {
    EACH_METHOD(method) {
        sinew_sim *sim = run(format("dimensions: 2\nrun: {%s, end: 0.8}\nmodules:\n  gravity: {type: Gravity}\n"
                                    "  hill: {type: Body, radius: 0.9}\n"
                                    "  disc: {type: RigidBody, m: 1, circles: [[0, 0, 0.1]], s: [sin(0.1), cos(0.1)]}\n"
                                    "  contact: {type: Collide, k: 1e6, c: 1e3, friction: 1}\n",
                                    *method));
        const double speed = get(sim, "norm(disc.v)");
        NEAR(speed, sqrt(4.0 / 3 * 9.81 * (cos(0.1) - get(sim, "disc.s.y"))), 2e-3);
        NEAR(get(sim, "disc.omega"), -speed / 0.1, 5e-3);
        cr_assert(speed > 0.5);
    }
}

Test(friction, its_memory_outlives_a_checkpoint_and_a_change) {
    const char *model = logs("dt: 2e-4", 0.6, 0.3);
    sinew_sim *first = load(model), *second = load(model), *changed = load(model);
    OK(first, sinew_run_until(first, 0.5));
    OK(first, sinew_save(first, scratch_path("saved")));
    OK(second, sinew_resume(second, scratch_path("saved")));
    OK(changed, sinew_run_until(changed, 0.5));
    OK(changed, sinew_remove(changed, "spare"));
    const double height = get(run_to_end(first), "log[1].s.y");
    NEAR(get(run_to_end(second), "log[1].s.y"), height, 0);
    NEAR(get(run_to_end(changed), "log[1].s.y"), height, 1e-12);
}

Test(friction, gives_the_same_bits_on_any_threads) {
    double heights[2];
    for (int k = 0; k < 2; k++) {
        sinew_sim *sim = load("dimensions: 2\nrun: {dt: 1e-4, end: 0.002, integrator: verlet}\nmodules:\n"
                              "  ball: {type: Body, count: 2500, m: 1, radius: 0.51, s: [i % 50, floor(i/50)],\n"
                              "         v: ['normal(0, 1)', 'normal(0, 1)']}\n"
                              "  contact: {type: Collide, k: 1e5, c: 10, friction: 0.3}\n");
        OK(sim, sinew_set_threads(sim, 1 + 2 * k));
        heights[k] = get(run_to_end(sim), "sum(ball[*].kinetic)");
    }
    NEAR(heights[0], heights[1], 0);
}

// ---- Sloping Grounds ----

static sinew_sim *on_slope(double friction, const char *body) {
    return run(format("dimensions: 3\nparams: {up: '[2, 1, 2]/3'}\nrun: {end: 1, dt: 1e-4}\nmodules:\n"
                      "  gravity: {type: Gravity}\n"
                      "  hill: {type: Ground, normal: 3*up, height: 6, k: 1e6, c: 1e3, friction: %g}\n%s\n",
                      friction, body));
}

// The slope's cosine is 2/3.
Test(sloping_ground, bodies_slide_stick_and_roll) {
    const double pull = 9.81 * sqrt(5) / 3;
    const char *block = "  b: {type: Body, m: 1, radius: 0.1, s: 2.1*up}";
    NEAR(get(on_slope(0.5, block), "norm(b.v)"), pull - 0.5 * 9.81 * 2 / 3, 1e-3);
    NEAR(get(on_slope(1.2, block), "norm(b.v)"), 0, 1e-9);
    sinew_sim *sim = on_slope(1, "  b: {type: RigidBody, m: 1, inertia: [0.004, 0.004, 0.004], s: 2.1*up}\n"
                                 "  skin: {type: Point, body: b, radius: 0.1}");
    NEAR(get(sim, "norm(b.v)"), pull * 5 / 7, 1e-3);
    NEAR(get(sim, "dot(b.s, up)"), 2.1 - 9.81 * 2 / 3 / 1e6, 1e-9);
}

Test(sloping_ground, walls_are_never_stepped_through) {
    sinew_sim *sim = run("run: {end: 100, rtol: 1e-10}\nmodules:\n  b: {type: Body, m: 1, v: 1}\n"
                         "  wall: {type: Ground, count: 2, normal: 1 - 2*i, height: -10, k: 1e6}\n");
    NEAR(get(sim, "b.s"), 5 * M_PI / 1000, 1e-5);
    NEAR(get(sim, "b.v"), -1, 1e-6);
}

Test(sloping_ground, needs_a_steady_normal) {
    const char *model = "dimensions: 2\nrun: {end: 1}\nmodules:\n  b: {type: Body, m: 1}\n"
                        "  wall: {type: Ground, normal: %s, k: 1}\n";
    CONTAINS(refusal(format(model, "0")), "not zero");
    CONTAINS(refusal(format(model, "[t, 1]")), "cannot be a wire");
}

// Its spin about the vertical is only rounding, from the first touch on. Rolling keeps 5/7 of its speed.
Test(friction, a_ball_that_bounces_askew_does_not_shrink_the_steps) {
    sinew_sim *sim =
        load("dimensions: 3\nrun: {end: 0.02}\nmodules:\n  gravity: {type: Gravity}\n"
             "  ball: {type: RigidBody, m: 0.01, inertia: [4e-7, 4e-7, 4e-7], s: [0, 0, 0.0101], v: [0.03, 0.04, 0]}\n"
             "  skin: {type: Point, body: ball, radius: 0.01}\n  floor: {type: Ground, k: 3000, c: 10, friction: 1}\n");
    OK(sim, sinew_step(sim, 250));
    cr_assert(sinew_get_progress(sim).finished);
    NEAR(get(sim, "(5*ball.v.x + 2*0.01*ball.omega.y)/7"), 0.03 * 5 / 7, 1e-9);
}
