// Each test runs in one, two and three dimensions, along a unit vector `u` that lies on no axis.
#include "../../support.h"

#include <math.h>

static const char *model(int dimensions, const char *modules) {
    const char *along[] = {"-1", "[0.6, -0.8]", "[2/7, -3/7, 6/7]"}, *up[] = {"1", "[0, 1]", "[0, 0, 1]"};
    return format("dimensions: %d\nparams: {u: %s, up: %s}\nrun: {dt: 1e-3, end: 1}\nmodules:\n%s", dimensions,
                  along[dimensions - 1], up[dimensions - 1], modules);
}

// Expects a vector to be `amount` times a unit vector.
#define ALONG(sim, vector, amount, unit)                                                                               \
    NEAR(get(sim, format("norm(%s - %.17g*%s)", vector, (double)(amount), unit)), 0, 1e-9)

// It coasts for 0.5 s, is caught, and leaves as fast as it came after half a period. It passes the hook unhindered.
Test(cable, catches_a_body_on_either_side) {
    const char *model =
        "run: {end: %.17g, rtol: 1e-10}\nmodules:\n  hook: {type: Body}\n"
        "  b: {type: Body, m: 1, s: 0.5, v: 1}\n  c: {type: Cable, b0: hook, b1: b, k: 100, l0: 1, c: %g}\n";
    NEAR(get(run(format(model, 0.5 + M_PI / 20, 0.0)), "c.f"), -10, 1e-7);
    NEAR(get(run(format(model, 0.5 + M_PI / 10 + 2 + M_PI / 20, 0.0)), "b.s"), -1.1, 1e-8);
    // Critically damped, the tension k x + c v is zero at 2/w, when v is -exp(-2). The damper does not push after that.
    NEAR(get(run(format(model, 2.0, 20.0)), "b.v"), -exp(-2), 1e-8);
}

// Hoisting at a steady speed, the stretch is that of the weight alone.
Test(cable, a_winch_does_not_load_the_damper) {
    sinew_sim *sim = run("run: {end: 1}\nmodules:\n  gravity: {type: Gravity}\n  top: {type: Body, s: 20}\n"
                         "  load: {type: Body, m: 100, s: -981/5e4, v: 1}\n"
                         "  rope: {type: Cable, b0: top, b1: load, k: 5e4, c: 2e3, l0: 20 - t}\n");
    NEAR(get(sim, "rope.length - rope.l0"), 981 / 5e4, 1e-9);
    NEAR(get(sim, "rope.f"), -981, 1e-4);
}

Test(body, coasts) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, m: 4, s: 2*u, v: 3*u}\n"));
        ALONG(sim, "b.s", 5, "u");
        NEAR(get(sim, "b.kinetic"), 18, 1e-12);
    }
}

Test(body, without_mass_sums_its_load_and_ignores_it) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, v: u}\n  one: {type: Force, body: b, f: 2*u}\n"
                                      "  two: {type: Force, body: b, f: 3*t*u}\n"));
        ALONG(sim, "b.f", 5, "u");
        ALONG(sim, "b.a", 0, "u");
        ALONG(sim, "b.s", 1, "u");
    }
}

Test(body, refuses_a_negative_mass) {
    const char *message = refusal(model(1, "  b: {type: Body, m: -1}\n"));
    CONTAINS(message, "model.yaml:5:");
    CONTAINS(message, "negative");
}

Test(spring, oscillates_and_reports_its_state) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  a: {type: Body}\n  b: {type: Body, m: 2, s: 2.5*u}\n"
                                      "  spring: {type: Spring, b0: a, b1: b, k: 18, l0: 2}\n"));
        double stretch = 0.5 * cos(3);
        ALONG(sim, "b.s", 2 + stretch, "u");
        ALONG(sim, "a.f", 18 * stretch, "u");
        NEAR(get(sim, "spring.f"), -18 * stretch, 1e-9);
        NEAR(get(sim, "spring.length"), 2 + stretch, 1e-9);
        NEAR(get(sim, "spring.strain"), stretch / 2, 1e-9);
        NEAR(get(sim, "spring.potential"), 9 * stretch * stretch, 1e-9);
    }
}

// The reduced mass is 1, so the separation obeys x'' + 2x' + 5x = 0.
Test(spring, damps_two_free_bodies_from_their_initial_distance) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  a: {type: Body, m: 3, s: u}\n  b: {type: Body, m: 1.5, s: 4*u, v: u}\n"
                                      "  spring: {type: Spring, b0: a, b1: b, k: 5, c: 2}\n"));
        ALONG(sim, "b.s - a.s", 3 + exp(-1) * sin(2) / 2, "u");
        ALONG(sim, "3*a.v + 1.5*b.v", 1.5, "u");
    }
}

Test(spring, with_coincident_ends_stays_finite) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  a: {type: Body}\n  b: {type: Body, m: 1, v: u}\n"
                                      "  spring: {type: Spring, b0: a, b1: b, k: 4}\n"));
        ALONG(sim, "b.s", sin(2) / 2, "u");
        NEAR(get(sim, "spring.strain"), 0, 0);
    }
}

Test(spring, in_one_dimension_stays_linear_as_its_ends_cross) {
    sinew_sim *sim = run(model(1, "  a: {type: Body}\n  b: {type: Body, m: 1, s: -1, v: 6}\n"
                                  "  spring: {type: Spring, b0: a, b1: b, k: 4}\n"));
    NEAR(get(sim, "b.s"), 3 * sin(2) - 1, 1e-9);
    NEAR(get(sim, "spring.length"), 1 - 3 * sin(2), 1e-9);
}

Test(spring, holds_a_circular_orbit) {
    sinew_sim *sim = run(model(2, "  a: {type: Body}\n  b: {type: Body, m: 1, s: [2, 0], v: [0, 6]}\n"
                                  "  spring: {type: Spring, b0: a, b1: b, k: 18, c: 5, l0: 1}\n"));
    NEAR(get(sim, "norm(b.s - [2*cos(3), 2*sin(3)])"), 0, 1e-9);
}

Test(damper, slows_motion_along_its_line) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  a: {type: Body}\n  b: {type: Body, m: 2, s: u, v: 3*u}\n"
                                      "  damper: {type: Damper, b0: a, b1: b, c: 4}\n"));
        ALONG(sim, "b.v", 3 * exp(-2), "u");
        ALONG(sim, "a.f", 12 * exp(-2), "u");
        NEAR(get(sim, "damper.f"), -12 * exp(-2), 1e-9);
    }
}

Test(damper, ignores_motion_across_its_line) {
    sinew_sim *sim = load(model(3, "  a: {type: Body}\n  b: {type: Body, m: 2, s: u, v: [3, 2, 0]}\n"
                                   "  damper: {type: Damper, b0: a, b1: b, c: 4}\n"));
    NEAR(get(sim, "norm(b.f)"), 0, 1e-14);
}

Test(gravity, pulls_every_mass_down_the_last_axis) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, count: 20, m: i, v: u}\n  gravity: {type: Gravity}\n"));
        ALONG(sim, "b[0].s", 1, "u");
        for (int k = 1; k < 20; k++) ALONG(sim, format("b[%d].s - u", k), -9.81 / 2, "up");
    }
}

Test(gravity, acts_only_on_the_bodies_named) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, count: 4, m: 3}\n"
                                      "  moon: {type: Gravity, g: 1.62, body: 'b[1:3]'}\n"));
        for (int k = 0; k < 4; k++) ALONG(sim, format("b[%d].v", k), k % 3 ? -1.62 : 0, "up");
    }
}

Test(drag, linear_brings_a_body_to_the_speed_of_the_wind) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, m: 2}\n  air: {type: Drag, linear: 3, wind: 5*u}\n"));
        ALONG(sim, "b.v", 5 * (1 - exp(-1.5)), "u");
    }
}

Test(drag, quadratic_opposes_the_whole_velocity) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, m: 2, v: 4*u}\n  air: {type: Drag, quadratic: 1}\n"));
        ALONG(sim, "b.v", 4.0 / 3, "u");
        ALONG(sim, "b.s", 2 * log(3), "u");
    }
}

Test(drag, limits_a_fall) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, m: 1}\n  gravity: {type: Gravity, g: 8}\n"
                                      "  air: {type: Drag, quadratic: 0.5}\n"));
        ALONG(sim, "b.v", -4 * tanh(2), "up");
    }
}

Test(force, may_vary_with_time) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, m: 2}\n  push: {type: Force, body: b, f: 6*cos(3*t)*u}\n"));
        ALONG(sim, "b.v", sin(3), "u");
    }
}

Test(force, may_read_each_body_that_it_acts_on) {
    for (int n = 1; n <= 3; n++) {
        sinew_sim *sim = run(model(n, "  b: {type: Body, count: 11, m: 1 + i, s: u}\n"
                                      "  tether: {type: Force, body: 'b[*]', f: -4*body.s}\n"));
        for (int k = 0; k < 11; k++) ALONG(sim, format("b[%d].s", k), cos(2 / sqrt(1 + k)), "u");
    }
}
