// Dry friction in joints.
#include "../support.h"

#include <math.h>

// It lets go when 10 t reaches a quarter of its weight.
Test(joint_friction, may_grow_with_the_load) {
    const char *const forces[] = {"0.25*abs(way.f.y)*sign(way.speed)",
                                  "limit.size*sign(way.speed)",
                                  "if(way.speed > 0, limit.size, -limit.size)",
                                  "copysign(1, way.speed)*limit.a",
                                  "if(way.speed > 0, limit.size, if(way.speed < 0, -limit.size, 0))",
                                  "limit.size*(2*(way.speed > 0) - 1)*(t < 5)"};
    for (size_t k = 0; k < sizeof forces / sizeof *forces; k++) {
        sinew_sim *sim = run(format("dimensions: 2\nrun: {end: 1}\nmodules:\n  gravity: {type: Gravity}\n"
                                    "  frame: {type: Body}\n  block: {type: Body, m: 2}\n"
                                    "  way: {type: Slider, b0: frame, b1: block, axis: [1, 0], force: '10*t - %s'}\n"
                                    "  limit: {type: Equations, vars: {a: b, b: c, c: d, d: e, e: f, f: size,\n"
                                    "                                  size: 0.25*abs(way.f.y)}}\n",
                                    forces[k]));
        NEAR(get(sim, "way.speed"), 2.5 * pow(1 - 0.4905, 2), 1e-8);
        cr_assert_lt(sinew_get_statistics(sim).steps, 100, "%s", forces[k]);
    }
}

// The force is -2 until the mass stops, at t = 1/2. Written one by one, the wires are joined into one.
Test(joint_friction, slides_in_a_loop_of_wires) {
    const char *modules = "";
    for (int k = 0; k < 9; k++) modules = format("%s  m%d: {type: Mass}\n", modules, k);
    sinew_sim *sim = run(format("run: {end: 2}\ncomponents:\n  Mass: {states: {x: 0, v: 1}, der: {x: v, v: f},\n"
                                "         vars: {f: 'g/2 - if(v > 0, 1, -1)', g: f}}\nmodules:\n%s",
                                modules));
    NEAR(get(sim, "m8.x"), 0.25, 1e-8);
    NEAR(get(sim, "m0.v"), 0, 1e-8);
}

// v' = -sqrt(v) - 1 from 1 stops after 2 - 2 ln 2, and the branch has no value beyond that.
Test(joint_friction, may_have_a_branch_that_ends_at_its_switch) {
    sinew_sim *sim = run("run: {end: 1}\nmodules:\n  e: {type: Equations, states: {v: 1}, unknowns: {n: 0, f: 0},\n"
                         "      zero: {n: n - 1, f: 'f + if(v > 0, n*sqrt(v), 0) + n'}, der: {v: f}}\n");
    NEAR(get(sim, "e.v"), 1 - 2 * log(2), 1e-6);
}

// The load on a tilted rail has a part of the friction in it, so the wire is a loop. The block sticks and slips in
// turn.
Test(joint_friction, may_feed_its_own_load) {
    const char *const forces[] = {"0.25*way.f.y*sign(way.speed)", "if(way.speed > 0, 0.25*way.f.y, -0.25*way.f.y)"};
    double ends[2];
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim =
            run(format("dimensions: 2\nrun: {end: 7}\nmodules:\n  gravity: {type: Gravity}\n"
                       "  frame: {type: Body}\n  block: {type: Body, m: 2}\n"
                       "  way: {type: Slider, b0: frame, b1: block, axis: [1, 0.1], force: '8*sin(t) - %s'}\n",
                       forces[k]));
        ends[k] = get(sim, "way.position");
    }
    NEAR(ends[1], ends[0], 1e-6);
}

// Neither its gap nor its loads give a light wheel at the origin a scale for its rounding.
Test(joint_friction, does_not_hold_back_a_light_wheel) {
    if (sinew_prepare(load("run: {end: 1, integrator: bdf}")) != SINEW_OK) cr_skip_test("built without SUNDIALS");
    sinew_sim *sim =
        load("dimensions: 2\nrun: {end: 1, integrator: bdf}\nmodules:\n  gravity: {type: Gravity}\n"
             "  frame: {type: Body}\n  wheel: {type: RigidBody, m: 2.7e-6, inertia: 1e-8, omega: 10}\n"
             "  axle: {type: Hinge, b0: frame, b1: wheel, at: [0, 0], torque: -0.001*norm(axle.f)*sin(axle.angle)}\n");
    OK(sim, sinew_step(sim, 1000));
    NEAR(get(sim, "t"), 1, 0);
    NEAR(get(sim, "wheel.omega^2/2 + 2.7*0.981*(1 - cos(axle.angle))"), 50, 1e-4);
}

Test(joint_friction, slows_a_wheel_at_the_origin) {
    sinew_sim *sim = run("dimensions: 2\nrun: {end: 0.4}\nmodules:\n  gravity: {type: Gravity}\n  frame: {type: Body}\n"
                         "  wheel: {type: RigidBody, m: 2, inertia: 0.01, omega: 10}\n"
                         "  axle: {type: Hinge, b0: frame, b1: wheel, at: [0, 0], torque: -0.01*norm(axle.f)}\n");
    NEAR(get(sim, "wheel.omega"), 10 - 2 * 9.81 * 0.4, 1e-8);
}

// Until it breaks away, every velocity is rounding.
Test(joint_friction, holds_a_spatial_linkage_while_a_motor_starts) {
    sinew_sim *sim =
        run("dimensions: 3\nrun: {end: 0.01}\nmodules:\n  gravity: {type: Gravity}\n  frame: {type: Body}\n"
            "  motor: {type: Equations, states: {i: 0, work: 0}, der: {i: (6 - i - 0.5*shaft.omega)/2e-3,\n"
            "          work: shaft.torque*shaft.omega + rock.torque*rock.omega}}\n"
            "  crank: {type: RigidBody, m: 0.5, inertia: [2e-3, 2e-3, 3e-3]}\n"
            "  shaft: {type: Hinge, b0: frame, b1: crank, at: [0, 0, 0], axis: [0, 0, 1], torque: 0.5*motor.i}\n"
            "  rod: {type: RigidBody, m: 0.2, inertia: [1e-3, 1e-3, 1e-3], s: [0.05, 0.15, 0.05]}\n"
            "  rocker: {type: RigidBody, m: 0.4, inertia: [2e-3, 2e-3, 1e-3], s: [0.05, 0.3, 0.175]}\n"
            "  near: {type: BallJoint, b0: crank, b1: rod, at: [0.05, 0, 0]}\n"
            "  far: {type: BallJoint, b0: rod, b1: rocker, at: [0.05, 0.3, 0.1]}\n"
            "  rock: {type: Hinge, b0: frame, b1: rocker, at: [0.05, 0.3, 0.25], axis: [1, 0, 0],\n"
            "         torque: -0.05*sign(rock.omega)}\n");
    cr_assert_lt(sinew_get_statistics(sim).steps, 2000);
    cr_assert(get(sim, "motor.work") > 0.01);
    NEAR(get(sim,
             "crank.kinetic + rod.kinetic + rocker.kinetic + 9.81*(0.2*(rod.s.z - 0.05) + 0.4*(rocker.s.z - 0.175))"),
         get(sim, "motor.work"), 1e-7);
}
