// Collide against closed forms, a loop over all pairs, and the laws of conservation.
#include "../../event/methods.h"

#include <stdlib.h>

static const char *const axes[] = {".x", ".y", ".z"};
static const char *const controlled[] = {"integrator: dopri5", "integrator: dop853", "integrator: bdf",
                                         "integrator: auto", NULL};

// ---- Two balls ----

static const char *const unequal = "dimensions: 3\nmodules:\n"
                                   "  a: {type: Body, m: 1, radius: 0.1, v: [2, 0, 0]}\n"
                                   "  b: {type: Body, m: 3, radius: 0.3, s: [1, 0, 0]}\n"
                                   "  contact: {type: Collide, k: 1e5}\n";

Test(collide, an_elastic_collision_under_every_integrator) {
    const char *const fixed[] = {"heun", "midpoint", "rk3", "rk4", "semi_implicit", "verlet", "abm4"};
    for (size_t k = 0; k < 11; k++) {
        const char *method = k < 7 ? format("integrator: %s, dt: 1e-5", fixed[k]) : controlled[k - 7];
        sinew_sim *sim = run_with(method, k < 7 ? 0.4 : 1000, unequal);
        CLOSE(sim, "a.v.x", 2 * (1 - 3) / 4.0, 1e-4, method);
        CLOSE(sim, "b.v.x", 2 * 2 / 4.0, 1e-4, method);
    }
}

// Hard spheres part along the line of their centres, which at a miss distance b has the sine b/(2r).
Test(collide, error_control_sees_a_graze_after_a_long_flight) {
    for (const char *const *method = controlled; *method; method++) {
        sinew_sim *sim = run_with(*method, 1e4,
                                  "dimensions: 2\nmodules:\n"
                                  "  a: {type: Body, m: 1, radius: 0.005, s: [-100, 0.00998], v: [1, 0]}\n"
                                  "  b: {type: Body, m: 1, radius: 0.005}\n"
                                  "  contact: {type: Collide, k: 1e12}\n");
        CLOSE(sim, "norm(b.v)", sqrt(1 - 0.998 * 0.998), 1e-3, *method);
        cr_assert_lt(sinew_get_statistics(sim).steps, 2000, "%s", *method);
    }
}

Test(collide, error_control_sees_a_ball_that_sets_off_from_rest) {
    for (const char *const *method = controlled; *method; method++) {
        sinew_sim *sim = run_with(*method, 52,
                                  "modules:\n"
                                  "  ball: {type: Body, m: 1, radius: 0.001, s: 10.002}\n"
                                  "  anvil: {type: Body, radius: 0.001}\n"
                                  "  pull: {type: Force, body: ball, f: -20*(t > 50)}\n"
                                  "  contact: {type: Collide, k: 1e12}\n");
        CLOSE(sim, "ball.s", 10.002, 1e-3, *method); // a second down, and a second up
    }
}

Test(collide, a_prescribed_point_strikes_like_a_wall) {
    for (const char *const *method = controlled; *method; method++) {
        sinew_sim *sim = run_with(*method, 100,
                                  "modules:\n"
                                  "  bat: {type: Point, s: t - 30, v: 1, radius: 0.01}\n"
                                  "  ball: {type: Body, m: 1, radius: 0.01}\n"
                                  "  contact: {type: Collide, k: 1e7}\n");
        CLOSE(sim, "ball.v", 2, 1e-4, *method);
    }
}

// They part when the force vanishes, which is before the overlap does.
Test(collide, damping_never_pulls) {
    const double zeta = 0.3, root = sqrt(1 - zeta * zeta);
    sinew_sim *sim = run_with("rtol: 1e-10", 2,
                              "modules:\n"
                              "  ball: {type: Body, m: 1, radius: 0.5, s: 1, v: -1}\n"
                              "  point: {type: Body}\n"
                              "  contact: {type: Collide, k: 1e4, c: 60}\n");
    NEAR(get(sim, "ball.v"), exp(-zeta / root * (M_PI - atan2(2 * zeta * root, 1 - 2 * zeta * zeta))), 1e-6);
}

Test(collide, coincident_centres_part_and_points_do_not_meet) {
    sinew_sim *sim = run_with("rtol: 1e-10", 1,
                              "dimensions: 3\nmodules:\n"
                              "  ball: {type: Body, count: 2, m: 1, radius: 0.5}\n"
                              "  dust: {type: Body, count: 2000, m: 1, s: [0, 9, 0]}\n"
                              "  contact: {type: Collide, k: 100}\n");
    NEAR(get(sim, "ball[0].kinetic + ball[1].kinetic"), 100 / 2.0, 1e-5);
    NEAR(get(sim, "sum(dust[*].kinetic)"), 0, 0);
}

Test(collide, members_of_different_stiffness_act_in_series) {
    sinew_sim *sim = load("run: {end: 1}\nmodules:\n"
                          "  ball: {type: Body, count: 2, m: 1 + 2*i, radius: 1, s: 1.5*i}\n"
                          "  bystander: {type: Body, radius: 1}\n"
                          "  contact: {type: Collide, body: \"ball[*]\", k: 100*body.m}\n");
    NEAR(get(sim, "ball[1].f"), 0.5 / (1 / 200.0 + 1 / 600.0), 1e-12);
    NEAR(get(sim, "bystander.f"), 0, 0);
}

Test(collide, points_of_one_body_ignore_each_other) {
    sinew_sim *sim = load("dimensions: 2\nrun: {end: 1}\nmodules:\n"
                          "  bar: {type: RigidBody, count: 2, m: 1, inertia: 1, s: [0, 1.5*i]}\n"
                          "  left: {type: Point, count: 2, body: \"bar[i]\", radius: 1}\n"
                          "  right: {type: Point, body: \"bar[0]\", offset: [1.5, 0], radius: 1}\n"
                          "  contact: {type: Collide, k: 10}\n");
    NEAR(get(sim, "norm(right.f)"), 0, 0);
    NEAR(get(sim, "bar[1].f.y"), 10 * 0.5, 1e-12);
    NEAR(get(sim, "bar[0].f.y"), -10 * 0.5, 1e-12);
}

Test(collide, bad_values_are_refused_or_end_the_run) {
    const char *balls = "modules:\n  ball: {type: Body, count: 2, m: 1, radius: 1, s: 3*i}\n";
    CONTAINS(refusal(format("run: {end: 1}\n%s  c: {type: Collide}\n", balls)), "'k'");
    CONTAINS(refusal(format("run: {end: 1}\n%s  c: {type: Collide, k: -1}\n", balls)), "negative");
    CONTAINS(failure_with("dt: 0.1", 2,
                          format("%s  push: {type: Force, body: \"ball[0]\", f: sqrt(1 - t)}\n"
                                 "  c: {type: Collide, k: 1}\n",
                                 balls)),
             "ball[0]");
}

// ---- Random scenes ----

enum { BALLS = 400 };

typedef struct ball {
    double radius, s[3], v[3], f[3];
} ball;

static void read_balls(sinew_sim *sim, int dimensions, ball *balls) {
    double numbers[BALLS];
    OK(sim, sinew_get(sim, "ball[*].radius", numbers, BALLS));
    for (size_t k = 0; k < BALLS; k++) balls[k] = (ball){.radius = numbers[k]};
    for (int axis = 0; axis < dimensions; axis++)
        for (const char *name = "svf"; *name; name++) {
            OK(sim, sinew_get(sim, format("ball[*].%c%s", *name, dimensions > 1 ? axes[axis] : ""), numbers, BALLS));
            for (size_t k = 0; k < BALLS; k++)
                (*name == 's' ? balls[k].s : *name == 'v' ? balls[k].v : balls[k].f)[axis] = numbers[k];
        }
}

// Returns the energy in the contacts.
static double compare_with_all_pairs(const ball *balls, double k, double c) {
    double energy = 0;
    for (const ball *a = balls; a < balls + BALLS; a++) {
        double f[3] = {0}, size = 0;
        for (const ball *b = balls; b < balls + BALLS; b++) {
            const double distance = hypot(hypot(a->s[0] - b->s[0], a->s[1] - b->s[1]), a->s[2] - b->s[2]);
            const double overlap = a->radius + b->radius - distance;
            if (a == b || overlap <= 0) continue;
            double parting = 0;
            for (int j = 0; j < 3; j++) parting += (a->v[j] - b->v[j]) * (a->s[j] - b->s[j]) / distance;
            for (int j = 0; j < 3; j++) f[j] += fmax(k * overlap - c * parting, 0) * (a->s[j] - b->s[j]) / distance;
            size += k * (overlap + distance) + c * fabs(parting);
            energy += k * overlap * overlap / 4;
        }
        for (int j = 0; j < 3; j++)
            if (!(fabs(a->f[j] - f[j]) <= 1e-13 * size)) NEAR(a->f[j], f[j], 1e-13 * size);
    }
    return energy;
}

static const char *vector_of(int dimensions, const char *part) {
    return format(dimensions == 1 ? "\"%s\"" : dimensions == 2 ? "\"[%s, %s]\"" : "\"[%s, %s, %s]\"", part, part, part);
}

static sinew_sim *scene(int dimensions, int seed, const char *method, const char *radius, const char *place, double c) {
    return load(format("dimensions: %d\nrun: {end: 1, seed: %d, %s}\nmodules:\n"
                       "  ball: {type: Body, count: %d, m: \"uniform(1, 3)\", radius: \"%s\", s: %s, v: %s}\n"
                       "  contact: {type: Collide, k: 500, c: %g}\n",
                       dimensions, seed, method, BALLS, radius, vector_of(dimensions, place),
                       vector_of(dimensions, "normal(0, 1)"), c));
}

Test(collide, random_scenes_agree_with_all_pairs) {
    const char *const scenes[][2] = {
        {"0.05", "uniform(-1, 1)"},
        {"2^uniform(-12, 0)", "uniform(-2, 2)"},
        {"if(i == 7, 2, 0.02*(i % 2))", "uniform(-2, 2)"},
        {"0.1", "uniform(-1, 1) + 1e9*(i % 3 - 1) + 1e140*i*(i % 7 == 0)"},
        {"max(0, 0.2*sin(40*t + i))", "uniform(-1, 1)"},
    };
    ball balls[BALLS];
    for (int k = 0; k < 15; k++) {
        sinew_sim *sim = scene(1 + k % 3, k, "dt: 1e-3", scenes[k / 3][0], scenes[k / 3][1], 2);
        double energy = 0;
        for (int look = 0; look < 5; look++) {
            read_balls(sim, 1 + k % 3, balls);
            energy += compare_with_all_pairs(balls, 500, 2);
            OK(sim, sinew_step(sim, 13));
        }
        cr_assert_gt(energy, 0, "scene %d has no contact", k);
    }
}

Test(collide, random_scenes_keep_momentum_and_energy) {
    const char *const kept[] = {"sum(ball[*].m*ball[*].v.x)", "sum(ball[*].m*ball[*].v.y)",
                                "sum(ball[*].m*(ball[*].s.x*ball[*].v.y - ball[*].s.y*ball[*].v.x))"};
    ball balls[BALLS];
    for (int k = 0; k < 4; k++) {
        const int dimensions = 2 + k % 2, c = k < 2 ? 0 : 5;
        sinew_sim *sim =
            scene(dimensions, k, "integrator: verlet, dt: 5e-4", "uniform(0.05, 0.15)", "uniform(-1.5, 1.5)", c);
        double before[3], energy[2];
        for (size_t j = 0; j < 3; j++) before[j] = get(sim, kept[j]);
        for (size_t j = 0; j < 2; j++) {
            if (j == 1) OK(sim, sinew_run(sim));
            read_balls(sim, dimensions, balls);
            energy[j] = get(sim, "sum(ball[*].kinetic)") + compare_with_all_pairs(balls, 500, c);
        }
        for (size_t j = 0; j < 3; j++) NEAR(get(sim, kept[j]), before[j], c == 0 || j < 2 ? 1e-10 : 1e-6);
        cr_assert(c == 0 ? fabs(energy[1] / energy[0] - 1) < 1e-4 : energy[1] < 0.99 * energy[0], "%g, then %g",
                  energy[0], energy[1]);
    }
}

Test(collide, tumbling_dumbbells_keep_momentum_and_energy) {
    sinew_sim *sim = load(
        "dimensions: 2\nrun: {end: 3, rtol: 1e-10}\nmodules:\n"
        "  bar: {type: RigidBody, count: 12, m: 1, inertia: 0.1, s: [3*sin(i/2), 3*cos(i/2)],\n"
        "        v: [-2*sin(i/2), -2*cos(i/2)], angle: i, omega: \"normal(0, 2)\"}\n"
        "  end: {type: Point, count: 24, body: \"bar[floor(i/2)]\", offset: [0.4*(i % 2) - 0.2, 0], radius: 0.25}\n"
        "  contact: {type: Collide, k: 1e4}\n");
    const char *const kept[] = {"sum(bar[*].v.x)", "sum(bar[*].kinetic)",
                                "sum(bar[*].s.x*bar[*].v.y - bar[*].s.y*bar[*].v.x + 0.1*bar[*].omega)"};
    double before[3], spin = get(sim, "bar[0].omega");
    for (size_t k = 0; k < 3; k++) before[k] = get(sim, kept[k]);
    OK(sim, sinew_run_until(sim, 3));
    NEAR(get(sim, "max(norm(end[*].f))"), 0, 0);
    cr_assert_gt(fabs(get(sim, "bar[0].omega") - spin), 0.1);
    for (size_t k = 0; k < 3; k++) NEAR(get(sim, kept[k]), before[k], 1e-5);
}

Test(collide, each_component_has_its_own_even_as_the_model_changes) {
    sinew_sim *sim = load("run: {dt: 1e-4, end: 1}\ncomponents:\n  Lane:\n    modules:\n"
                          "      ball: {type: Body, count: 2, m: 1, radius: 0.1, s: i, v: 2 - 2*i}\n"
                          "      contact: {type: Collide, k: 1e4, run_before: [air]}\n"
                          "      air: {type: Drag}\n"
                          "modules:\n  lane: {type: Lane, count: 100}\n");
    OK(sim, sinew_run_until(sim, 0.1));
    write_number(sim, "lane[0].ball[1].radius", 0.5);
    OK(sim, sinew_run_until(sim, 0.3));
    NEAR(get(sim, "lane[0].ball[1].v"), 2, 1e-4);
    NEAR(get(sim, "lane[1].ball[1].v"), 0, 0);
    OK(sim, sinew_add(sim, "other", "Body"));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "mean(lane[*].ball[1].v)"), 2, 1e-4);
}

// Too many for a dense Jacobian.
Test(collide, stiff_methods_settle_a_long_stack) {
    for (int k = 0; k < 2; k++) {
        const char *method = k ? "integrator: auto, rtol: 1e-6" : "integrator: bdf, rtol: 1e-6";
        sinew_sim *sim = run_with(method, 3,
                                  "modules:\n"
                                  "  ball: {type: Body, count: 101, m: i > 0, radius: 0.5, s: i}\n"
                                  "  gravity: {type: Gravity, g: 10}\n"
                                  "  air: {type: Drag, linear: 30}\n"
                                  "  contact: {type: Collide, k: 1e6, c: 1e3}\n");
        CLOSE(sim, "ball[100].s", 100 - 10 * (100 * 101 / 2.0) / 1e6, 1e-4, method);
    }
}

// ---- The same bits ----

static const char *crowd(const char *method, int count, const char *more) {
    return format("dimensions: 2\nrun: {end: 0.05, %s}\nmodules:\n"
                  "  ball: {type: Body, count: %d, m: 1, radius: \"uniform(0.2, 0.6)\", s: %s, v: %s}\n"
                  "  gravity: {type: Gravity}\n  contact: {type: Collide, k: 1e3, c: 1}\n%s",
                  method, count, vector_of(2, format("uniform(0, %g)", sqrt(count))), vector_of(2, "normal(0, 5)"),
                  more);
}

static void expect_same(sinew_sim *a, sinew_sim *b, size_t count) {
    double *numbers = calloc(4 * count, sizeof *numbers);
    OK(a, sinew_run(a));
    OK(b, sinew_run(b));
    OK(a, sinew_get(a, "ball[*].v", numbers, 2 * count));
    OK(b, sinew_get(b, "ball[*].v", numbers + 2 * count, 2 * count));
    size_t differences = 0;
    for (size_t k = 0; k < 2 * count; k++) differences += numbers[k] != numbers[2 * count + k];
    free(numbers);
    cr_assert_eq(differences, 0);
}

static const char *const watching = "  out: {type: Tracker, every: 0.0013, track: [\"ball[0].f\"]}\n";

Test(collide, threads_tracking_and_resuming_change_no_bit) {
    enum { COUNT = 12000 };
    sinew_sim *plain = load(crowd("dt: 1e-3", COUNT, "")), *other = load(crowd("dt: 1e-3", COUNT, watching));
    OK(plain, sinew_set_threads(plain, 1));
    OK(other, sinew_set_threads(other, 3));
    expect_same(plain, other, COUNT);

    sinew_sim *first = load(crowd("dt: 1e-3", COUNT, "")), *second = load(crowd("dt: 1e-3", COUNT, ""));
    OK(first, sinew_step(first, 23));
    OK(first, sinew_save(first, scratch_path("half.ckpt")));
    OK(second, sinew_resume(second, scratch_path("half.ckpt")));
    expect_same(plain, second, COUNT);
}

Test(collide, tracking_changes_no_bit_under_error_control) {
    for (const char *const *method = controlled; *method; method++) {
        const char *loose = format("%s, rtol: 1e-4, atol: 1e-4", *method);
        expect_same(load(crowd(loose, 150, "")), load(crowd(loose, 150, watching)), 150);
    }
}
