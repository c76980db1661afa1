#include "../support.h"

#include <math.h>

// The modules must make an oscillator of 1 rad/s whose `energy` starts at 0.5. The methods conserve a nearby quantity,
// which keeps that within h/(4 - 2h) or h^2/(8 - 2h^2) for ever. Without their pairs it would grow or decay.
static void expect_bounded_energy(const char *modules, const char *energy) {
    const char *names[] = {"semi_implicit", "verlet"};
    const double bounds[] = {0.2 / 3.6, 0.04 / 7.92};
    for (size_t k = 0; k < 2; k++) {
        run(format("run: {integrator: %s, dt: 0.2, end: 4000}\nmodules:\n%s\n"
                   "  out: {type: Tracker, every: 20, track: [{energy: '%s'}]}",
                   names[k], modules, energy));
        table rows = read_table("out.csv");
        for (long row = 0; row < 201; row++) NEAR(cell(rows, row, "energy"), 0.5, bounds[k] + 1e-9);
    }
}

#define BODY_ON_SPRING                                                                                                 \
    "  wall: {type: Body}\n  b: {type: Body, m: 1, s: 5, v: 1}\n  spring: {type: Spring, b0: wall, b1: b, k: 1}\n"

Test(symplectic, bodies) {
    expect_bounded_energy(BODY_ON_SPRING, "b.kinetic + spring.potential");
}

Test(symplectic, a_wire_that_copies_a_state) {
    expect_bounded_energy("  p: {type: Equations, states: {v: 1, x: 0}, der: {v: -x, x: v}}", "(p.x^2 + p.v^2)/2");
}

Test(symplectic, a_velocity_reached_through_another_module) {
    expect_bounded_energy("  a: {type: Equations, count: 20, states: {x: 0}, vars: {w: 'b[19 - i].v'}, der: {x: w}}\n"
                          "  b: {type: Equations, count: 20, states: {v: 1}, der: {v: '-a[19 - i].x'}}",
                          "(a[3].x^2 + b[16].v^2)/2");
}

Test(symplectic, momentum_over_mass) {
    expect_bounded_energy(
        "  p: {type: Equations, states: {x: [0, 0], p: [1.2, 1.6]}, vars: {m: 4}, der: {x: p/m, p: -4*x}}",
        "2*dot(p.x, p.x) + dot(p.p, p.p)/8");
}

Test(symplectic, a_velocity_is_found_through_any_number_of_wires) {
    expect_bounded_energy("  p: {type: Equations, states: {x: 0, p: 2}, der: {x: 'w[99].y', p: -4*x}}\n"
                          "  w: {type: Equations, count: 100, vars: {y: 'if(i == 0, p.p/4, w[max(i - 1, 0)].y)'}}",
                          "2*p.x^2 + p.p^2/8");
}

Test(symplectic, integrating_a_position_leaves_it_one) {
    expect_bounded_energy("  a: {type: Equations, states: {total: 0}, der: {total: b.s}}\n" BODY_ON_SPRING,
                          "b.kinetic + spring.potential");
    expect_bounded_energy("  p: {type: Equations, states: {total: 0, x: 0, p: 2}, der: {total: x, x: p/4, p: -4*x}}",
                          "2*p.x^2 + p.p^2/8");
}

static double error_with_momentum(double dt) {
    sinew_sim *sim = run(format("run: {integrator: verlet, dt: %g, end: 1}\n"
                                "modules: {p: {type: Equations, states: {x: 0, p: 1}, der: {x: p^2, p: x - 1/2}}}",
                                dt));
    return fabs(pow(get(sim, "p.p"), 3) / 3 - pow(get(sim, "p.x") - 0.5, 2) / 2 - (1.0 / 3 - 1.0 / 8));
}

Test(symplectic, verlet_is_of_second_order_in_a_nonlinear_velocity) {
    NEAR(log2(error_with_momentum(0.02) / error_with_momentum(0.01)), 2, 0.05);
}

Test(symplectic, verlet_keeps_angular_momentum) {
    sinew_sim *sim =
        run("run: {integrator: verlet, dt: 0.01, end: 100}\n"
            "modules: {p: {type: Equations, states: {s: [1, 0], v: [0, 1.2]}, der: {s: v, v: -s/norm(s)^3}}}");
    NEAR(get(sim, "p.s.x*p.v.y - p.s.y*p.v.x"), 1.2, 1e-12);
}
