#include "support.h"

#include <math.h>
#include <sinew/linear.h>

static const char *scene(int dimensions, const char *settings, const char *modules) {
    return format("dimensions: %d\nrun: {%s}\nmodules: {wall: {type: Body}, %s}\n", dimensions, settings, modules);
}

// Of a pendulum that is let go level, for unit length and gravity: 4 K(1/2).
static const double period = 7.416298709205487;

Test(joints, a_bob_on_a_rod_comes_back_with_every_method) {
    static const char *const methods[] = {"rtol: 1e-8", "integrator: dop853", "dt: 0.01", "dt: 0.002, integrator: abm4",
                                          "dt: 0.0002, integrator: verlet"};
    for (size_t k = 0; k < sizeof methods / sizeof *methods; k++) {
        sinew_sim *sim = run(
            scene(2, format("end: %.16g/4, %s", period, methods[k]),
                  "g: {type: Gravity, g: 1}, bob: {type: Body, m: 2, s: [1, 0]}, rod: {type: Rod, b0: wall, b1: bob}"));
        NEAR(get(sim, "bob.s.x"), 0, k == 4 ? 1e-3 : 1e-7);
        NEAR(get(sim, "rod.f"), -6, k == 4 ? 1e-2 : 1e-6);
        NEAR(get(sim, "norm(bob.s)"), 1, 3e-9);
    }
}

// A bar about its end swings as a bob at two thirds of its length, here about a tilted axis, for a thousand at once.
Test(joints, bars_on_hinges_in_lanes) {
    sinew_sim *sim =
        run(scene(3, format("end: %.16g/2", period),
                  "g: {type: Gravity, g: 2/3/0.6}, bar: {type: RigidBody, count: 20, m: 1, inertia: [0.01, 1/12, "
                  "1/12], s: [0.5, i, 0]},"
                  "pin: {type: Hinge, count: 20, b0: wall, b1: \"bar[i]\", at: [0, i, 0], axis: [0, 0.6, 0.8]}"));
    NEAR(get(sim, "pin[13].angle"), M_PI, 1e-6);
    NEAR(get(sim, "bar[19].s.x"), -0.5, 1e-7);
}

Test(joints, a_hinge_counts_its_turns) {
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        sinew_sim *sim =
            run(scene(dimensions, "end: 4",
                      format("wheel: {type: RigidBody, m: 1, inertia: %s}, axle: {type: Hinge, b0: wall, b1: wheel, "
                             "at: 0, torque: -10%s}",
                             dimensions == 2 ? "2" : "[2, 2, 2]", dimensions == 2 ? "" : ", axis: [1, 2, 3]")));
        NEAR(get(sim, "axle.angle"), -40, 1e-6);
        NEAR(get(sim, "axle.omega"), -20, 1e-7);
    }
}

// The piston is at r cos(a) + sqrt(l^2 - r^2 sin(a)^2), and the drive supplies its power.
Test(joints, a_slider_crank_starts_at_speed_and_gives_its_loads) {
    sinew_sim *sim =
        run(scene(2, "end: pi/200",
                  "crank: {type: RigidBody, m: 1, inertia: 0.01}, bearing: {type: Hinge, b0: wall, b1: crank, at: 0, "
                  "drive: 100*t},"
                  "pin: {type: Point, body: crank, offset: [0.05, 0]}, piston: {type: Body, m: 2, s: [0.25, 0]},"
                  "bore: {type: Slider, b0: wall, b1: piston, axis: [1, 0]}, rod: {type: Rod, b0: pin, b1: piston}"));
    const double reach = sqrt(0.04 - 0.0025), acceleration = 1e4 * 0.0025 / reach;
    NEAR(get(sim, "bore.position"), reach - 0.25, 1e-9);
    NEAR(get(sim, "bore.speed"), -5, 1e-7);
    NEAR(get(sim, "bearing.f.x"), 2 * acceleration, 1e-5);
    NEAR(get(sim, "bearing.torque"), 2 * acceleration * -5 / 100, 1e-6);
}

Test(joints, a_top_precesses) {
    sinew_sim *sim = run(
        scene(3, "end: 2",
              "g: {type: Gravity}, tip: {type: BallJoint, b0: wall, b1: top, at: 0},"
              "top: {type: RigidBody, m: 1, inertia: [0.02, 0.015, 0.015], s: [0.1, 0, 0], omega: [60, 0, 0.8175]}"));
    NEAR(get(sim, "top.s.y"), 0.1 * sin(2 * 0.8175), 1e-7);
    NEAR(get(sim, "tip.f.z"), 9.81, 1e-5);
}

Test(joints, a_weld_and_a_slider_carry_a_cantilever) {
    sinew_sim *sim = run(scene(
        3, "end: 1",
        "g: {type: Gravity, g: 10}, cart: {type: RigidBody, m: 1, inertia: [1, 1, 1], q: [1, 2, 3, 4]},"
        "tip: {type: RigidBody, m: 2, inertia: [1, 2, 2], s: [3, 0, 0], q: [4, 1, 0, 2]},"
        "arm: {type: Weld, b0: cart, b1: tip}, rail: {type: Slider, b0: wall, b1: cart, axis: [0, 2, 0], force: 6}"));
    NEAR(get(sim, "rail.position"), 1, 1e-12);
    NEAR(get(sim, "arm.f.y"), 4, 1e-11);
    NEAR(get(sim, "rail.f.z"), 30, 1e-11);
    NEAR(get(sim, "rail.torque.y"), -60, 1e-11);
    NEAR(get(sim, "rail.torque.z"), 12, 1e-11);
}

Test(joints, a_rack_and_pinion_with_a_spring) {
    sinew_sim *sim = run(scene(2, "end: 1",
                               "pinion: {type: RigidBody, m: 1, inertia: 1}, rack: {type: Body, m: 12},"
                               "axle: {type: Hinge, b0: wall, b1: pinion, at: 0, torque: 4}, guide: {type: Slider, b0: "
                               "wall, b1: rack, axis: [1, 0], k: 16},"
                               "mesh: {type: Gear, j0: axle, j1: guide, ratio: 0.5}"));
    NEAR(get(sim, "axle.angle"), 1 - cos(1), 1e-8);
}

Test(joints, a_stop_holds_the_load) {
    const char *model =
        "b: {type: Body, m: 1}, s: {type: Slider, b0: wall, b1: b, axis: [1, 0], force: -5, c: 5, min: -1%s}";
    NEAR(get(run(scene(2, "end: 10", format(model, ", k_stop: 1e3, c_stop: 1"))), "s.position"), -1.005, 1e-8);
    CONTAINS(refusal(scene(2, "end: 10", format(model, ""))), "k_stop");
}

// Its weight of 10 is shared evenly, though either hinge alone could carry it.
Test(joints, a_door_on_two_hinges_has_the_least_forces) {
    sinew_sim *sim =
        run(scene(3, "end: 2",
                  "g: {type: Gravity, g: 10}, door: {type: RigidBody, m: 1, inertia: [1, 1, 0.75], s: [0.5, 0, 1]},"
                  "h: {type: Hinge, count: 2, b0: wall, b1: door, at: [0, 0, 2*i], axis: [0, 0, 1], torque: 0.5}"));
    NEAR(get(sim, "h[0].angle"), 2, 1e-7);
    NEAR(get(sim, "h[0].f.z"), 5, 1e-9);
    NEAR(get(sim, "h[1].f.z"), 5, 1e-9);
}

// Three like cranks under one coupler, in a tilted plane, swing as one bob: 2.5 times 0.8 g over the inertia of 2.
Test(joints, a_parallelogram_with_a_crank_too_many) {
    sinew_sim *sim = run(
        scene(3, format("end: %.16g/8", period),
              "g: {type: Gravity, g: 1}, arm: {type: RigidBody, count: 3, m: 1, inertia: [1/12, 1/12, 1/12], s: [0.5, "
              "0.6*i, 0.8*i]},"
              "bar: {type: RigidBody, m: 1, inertia: [1, 1, 1], s: [1, 0.6, 0.8]},"
              "top: {type: Hinge, count: 3, b0: wall, b1: \"arm[i]\", at: [0, 0.6*i, 0.8*i], axis: [0, 0.8, -0.6]},"
              "low: {type: Hinge, count: 3, b0: \"arm[i]\", b1: bar, at: [1, 0.6*i, 0.8*i], axis: [0, 0.8, -0.6]}"));
    NEAR(get(sim, "cos(top[1].angle)"), sqrt(2 * sqrt(2) - 2), 1e-7);
}

Test(joints, a_blow_keeps_momentum) {
    sinew_sim *sim =
        run(scene(2, "end: 1, dt: 0.1",
                  "b: {type: Body, count: 2, m: 1 + 2*i, s: [i, 0]}, rod: {type: Rod, b0: \"b[0]\", b1: \"b[1]\"},"
                  "hit: {type: Event, at: 0.5, set: {\"b[0].v\": [4, 0]}}"));
    NEAR(get(sim, "b[1].s.x"), 1.5, 1e-14);
}

// The carriage starts and stops with a jerk, and each moves the rider only across its rail.
Test(joints, a_drive_may_have_a_kink) {
    sinew_sim *sim = run(scene(2, "end: 2",
                               "a: {type: Body, m: 1}, b: {type: Body, m: 1}, s: {type: Slider, b0: wall, b1: a, axis: "
                               "[1, 0], drive: \"min(t, 1)\"},"
                               "r: {type: Slider, b0: a, b1: b, axis: [1, 1]}"));
    NEAR(get(sim, "a.s.x"), 1, 1e-9);
    NEAR(get(sim, "b.s.x"), 0.5, 1e-7);
    NEAR(get(sim, "b.s.y"), -0.5, 1e-7);
}

// The wheel stops after 1/2, and then the friction carries the torque.
Test(joints, friction_in_a_hinge_sticks) {
    sinew_sim *sim = run(
        scene(2, "end: 3",
              "w: {type: RigidBody, m: 1, inertia: 1, s: [1, 0], omega: 1}, load: {type: Torque, body: w, torque: 1},"
              "h: {type: Hinge, b0: wall, b1: w, at: 0, torque: -3*sign(h.omega)}"));
    NEAR(get(sim, "h.angle"), 0.5, 1e-7);
    NEAR(get(sim, "h.torque"), -1, 1e-7);
}

Test(joints, a_checkpoint_resumes_to_the_same_bits) {
    const char *yaml =
        scene(3, "end: 3, dt: 0.02",
              "g: {type: Gravity}, b: {type: RigidBody, count: 2, m: 1, inertia: [1, 1, 1], s: [i + 0.5, 0.1, 0]},"
              "h: {type: Hinge, b0: wall, b1: \"b[0]\", at: 0, axis: [0, 1, 0], torque: 30},"
              "j: {type: BallJoint, b0: \"b[0]\", b1: \"b[1]\", at: [1, 0, 0]},"
              "e: {type: Equations, unknowns: {u: 0}, zero: {u: u^3 + u - h.angle}}");
    sinew_sim *first = load(yaml), *second = load(yaml);
    OK(first, sinew_step(first, 100));
    OK(first, sinew_save(first, scratch_path("half")));
    OK(second, sinew_resume(second, scratch_path("half")));
    NEAR(get(run_to_end(second), "e.u + b[1].s.x"), get(run_to_end(first), "e.u + b[1].s.x"), 0);
}

Test(joints, a_start_is_assembled_only_from_near) {
    const char *model = "bob: {type: Body, m: 2, s: [101, 0], v: [%s, 1]}, hook: {type: Body, s: [100, 0]}, stay: "
                        "{type: Rod, b0: hook, b1: bob, l0: %s}";
    NEAR(get(load(scene(2, "end: 1", format(model, "0.001", "0.995"))), "bob.s.x + bob.v.x"), 100.995, 1e-12);
    CONTAINS(refusal(scene(2, "end: 1", format(model, "0", "0.98"))), "stay.gap must be 0, but is 0.02");
    CONTAINS(refusal(scene(2, "end: 1", format(model, "0.5", "1"))), "bob.v.x is given as 0.5");
    CONTAINS(
        refusal(scene(2, "end: 1",
                      "b: {type: Body, m: 1}, s: {type: Slider, b0: wall, b1: b, axis: [1, 0], drive: t, force: 1}")),
        "leave out one");
}

Test(joints, a_linkage_that_is_driven_past_its_reach_says_when) {
    for (int fixed = 0; fixed < 2; fixed++) {
        sinew_sim *sim = load(scene(2, fixed ? "end: 2, dt: 0.003" : "end: 2",
                                    "a: {type: Body, m: 1, s: [0.5, 0]}, b: {type: Body, m: 1, s: [0, sqrt(0.75)]}, "
                                    "rod: {type: Rod, b0: a, b1: b},"
                                    "x: {type: Slider, b0: wall, b1: a, axis: [1, 0], drive: t}, y: {type: Slider, b0: "
                                    "wall, b1: b, axis: [0, 1]}"));
        cr_assert_eq(sinew_run(sim), SINEW_FAILED);
        CONTAINS(sinew_error(sim), "lock");
        NEAR(get(sim, "t"), 0.5, 0.01);
    }
}

// `tail` has the widest gap, and `other` the next, but either would close.
Test(joints, a_linkage_that_cannot_be_assembled_names_the_joints_that_conflict) {
    const char *model = "c: {type: Body, m: 1, s: [1, %g]}, post: {type: Body, s: [2, 0]}, "
                        "d: {type: Body, m: 1, s: [1, -10]}, e: {type: Body, m: 1, s: [0, 5]},\n"
                        "other: {type: Rod, b0: wall, b1: e, l0: 5.03}, tail: {type: Rod, b0: c, b1: d, l0: %g},\n"
                        "left: {type: Rod, b0: wall, b1: c%s}, right: {type: Rod, b0: post, b1: c%s}%s";
    const char *too_short = refusal(scene(2, "end: 1", format(model, 0.05, 10.12, ", l0: 0.999", ", l0: 0.998", "")));
    CONTAINS(too_short, "model.yaml:5:");
    CONTAINS(too_short, "makes left.gap and right.gap all 0");
    CONTAINS(too_short, "is off by about 0.003");
    const char *third = ", hook: {type: Body, s: [1, 3]}, top: {type: Rod, b0: hook, b1: c, l0: 2.002}";
    CONTAINS(refusal(scene(2, "end: 1", format(model, 1.0, 11.09, "", "", third))),
             "makes left.gap, right.gap and top.gap all 0");
}

// Let go from the horizontal, it is at the other side after half a period, which is 2 K(1/2)/sqrt(g).
Test(joints, the_drift_of_a_rod_does_not_keep_restarting_bdf) {
    if (sinew_prepare(load("run: {end: 1, integrator: bdf}")) != SINEW_OK) cr_skip_test("built without SUNDIALS");
    sinew_sim *sim =
        load(scene(2, "end: 2*1.8540746773013719/sqrt(9.81), integrator: bdf",
                   "g: {type: Gravity}, b: {type: Body, m: 1, s: [1, 0]}, r: {type: Rod, b0: wall, b1: b}"));
    OK(sim, sinew_step(sim, 1000));
    cr_assert(sinew_get_progress(sim).finished);
    NEAR(get(sim, "b.s.x"), -1, 1e-6);
    NEAR(get(sim, "b.v.y"), 0, 1e-5);
}

// The velocities of what is locked are only rounding, which error control must neither follow nor take for jumps.
Test(joints, a_locked_frame_does_not_hold_the_steps_back) {
    const char *pinned = "g: {type: Gravity}, b: {type: RigidBody, m: 2.653, s: [0.87, 0.121], inertia: 0.398},"
                         "p: {type: BallJoint, b0: wall, b1: b, at: [1.176, 0.703]},"
                         "q: {type: Hinge, b0: b, b1: wall, at: [2.74, 1.92]}";
    sinew_sim *sim = load(scene(2, "end: 100, integrator: bdf", pinned));
    if (sinew_prepare(load("run: {end: 1, integrator: bdf}")) != SINEW_OK) cr_skip_test("built without SUNDIALS");
    OK(sim, sinew_step(sim, 300));
    NEAR(get(sim, "t"), 100, 0);
    NEAR(get(sim, "b.s.y"), 0.121, 1e-8);
    sim = load(scene(3, "end: 0.5, integrator: dopri5",
                     "g: {type: Gravity, g: 3}, b: {type: RigidBody, count: 2, m: 1 + i/3, inertia: [0.3, 0.5, 0.4],"
                     "  s: [sin(i + 1), cos(3*i + 1), 1.9 - i], q: [0.9, 0.3*i, -0.2, 0.1]},"
                     "rail: {type: Slider, b0: wall, b1: 'b[0]', axis: [0.957, -0.171, 0.231]},"
                     "p: {type: Hinge, b0: 'b[0]', b1: 'b[1]', at: [-0.5, -1.08, 0.817], axis: [0.2, 0.179, 0.963]},"
                     "q: {type: Hinge, b0: 'b[1]', b1: wall, at: [-0.549, 1.091, 2.7], axis: [0.186, 0.946, 0.263]},"
                     "bob: {type: RigidBody, m: 2, inertia: [0.5, 0.5, 0.4], s: [-0.548, 1.945, 1.844]},"
                     "hook: {type: BallJoint, b0: 'b[0]', b1: bob, at: [1.094, 0.02, 2.913]}"));
    OK(sim, sinew_step(sim, 600));
    NEAR(get(sim, "t"), 0.5, 0);
    NEAR(get(sim, "rail.position"), 0, 1e-8);
}

static const char *parallelogram(int dimensions, const char *drive) {
    const char *y = dimensions == 3 ? "0, " : "", *axis = dimensions == 3 ? ", axis: [0, 1, 0]" : "";
    const char *mass = dimensions == 3 ? "m: 1, inertia: [0.1, 0.1, 0.1]" : "m: 1, inertia: 0.1";
    return scene(dimensions, "end: 1",
                 format("g: {type: Gravity}, arm: {type: RigidBody, count: 2, %s, s: [i + 0.3, %s-0.4]},"
                        "seat: {type: RigidBody, %s, s: [1.1, %s-0.8]},"
                        "left: {type: Hinge, b0: wall, b1: \"arm[0]\", at: [0, %s0]%s%s},"
                        "right: {type: Hinge, b0: wall, b1: \"arm[1]\", at: [1, %s0]%s},"
                        "low: {type: Hinge, count: 2, b0: \"arm[i]\", b1: seat, at: [i + 0.6, %s-0.8]%s}",
                        mass, y, mass, y, y, axis, drive, y, axis, y, axis));
}

// In three dimensions, three of its constraints are redundant.
Test(joints, a_closed_loop_comes_to_rest) {
    for (int dimensions = 2; dimensions <= 3; dimensions++) {
        sinew_sim *sim = load(parallelogram(dimensions, ""));
        OK(sim, sinew_steady(sim));
        NEAR(get(sim, "seat.s.x"), 0.5, 1e-10);
        NEAR(get(sim, dimensions == 3 ? "seat.s.z" : "seat.s.y"), -1, 1e-10);
    }
}

Test(joints, a_driven_loop_has_no_rest) {
    sinew_sim *sim = load(parallelogram(2, ", drive: t"));
    cr_assert_eq(sinew_steady(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "a drive holds");
}

static const char *pendulum(const char *hinge) {
    return scene(2, "end: 1",
                 format("g: {type: Gravity, g: 10}, bar: {type: RigidBody, m: 1, inertia: 0.01, s: [0.5, 0]},"
                        "pin: {type: Hinge, b0: wall, b1: bar, at: [0, 0], %s}",
                        hinge));
}

// Where it starts there is no stiffness to tell the size of a step.
Test(joints, a_level_pendulum_with_no_damping_hangs_a_quarter_turn_down) {
    sinew_sim *sim = load(pendulum("torque: 0"));
    OK(sim, sinew_steady(sim));
    NEAR(get(sim, "pin.angle"), -M_PI / 2, 1e-10);
}

Test(joints, a_response_is_right_or_refused) {
    static const char *const asked[] = {"0", "1e-9", "1e-7", "1e-5", "1e-3"};
    for (size_t k = 0; k < sizeof asked / sizeof *asked; k++) {
        sinew_sim *sim = load(parallelogram(2, ", torque: 0, c: 0.1"));
        sinew_linear_model linear;
        const sinew_linear_request request = {.steady = true,
                                              .inputs = (const char *[]){"left.torque", NULL},
                                              .outputs = (const char *[]){"left.angle", NULL},
                                              .frequencies = asked[k]};
        if (sinew_linearize(sim, &request, &linear) == SINEW_OK)
            NEAR(*linear.response.magnitudes, 1 / (2 * 9.81), 1e-5);
        else
            cr_assert(k < 3 && strstr(sinew_error(sim), "lost in rounding"), "%s", sinew_error(sim));
    }
}

Test(joints, a_drive_is_no_input_of_a_linear_model) {
    sinew_sim *sim = load(pendulum("drive: 0"));
    const sinew_linear_request request = {.inputs = (const char *[]){"pin.drive", NULL}};
    cr_assert_eq(sinew_linearize(sim, &request, &(sinew_linear_model){0}), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "its rate acts too");
}

Test(joints, a_drive_that_jumps_fails_however_late) {
    static const char *const tests[] = {"t >", "t >="};
    for (int k = 0; k < 4; k++) {
        const double late = k < 2 ? 1 : 1e7;
        sinew_sim *sim = load(scene(2, format("end: 2*%g", late),
                                    format("g: {type: Gravity}, arm: {type: RigidBody, m: 1, inertia: 0.1, s: [1, 0]},"
                                           "pin: {type: Hinge, b0: wall, b1: arm, at: [0, 0], drive: 0.3*(%s %g)}",
                                           tests[k % 2], late)));
        cr_assert_eq(sinew_run(sim), SINEW_FAILED, "%s %g", tests[k % 2], late);
        CONTAINS(sinew_error(sim), "a drive jumps");
    }
}

// The push is cancelled, so it changes nothing but what rounding might do in so long a run.
Test(joints, a_long_run_under_bdf_keeps_its_constraint_between_steps) {
    run("run: {end: 1e6, integrator: bdf, rtol: 1e-7}\nmodules:\n"
        "  e: {type: Equations, states: {x: 1, y: 0, u: 0, v: 3e-4}, unknowns: {pull: 0}, zero: {pull: x^2 + y^2 - "
        "1},\n"
        "      der: {x: u, y: v, u: (10 - pull)*x, v: (10 - pull)*y}}\n"
        "  log: {type: Tracker, every: 1e4, track: [gap: e.x^2 + e.y^2 - 1]}\n");
    const table rows = read_table("log.csv");
    for (size_t row = 0; row < rows.rows; row++) NEAR(cell(rows, (long)row, "gap"), 0, 3e-5);
}
