// Finite nonsense ends the run: an unstable fixed step, and a rate that is not one.
#include "../event/methods.h"

static const char *const fixed[] = {"euler", "heun", "midpoint", "rk3", "rk4", "semi_implicit", "verlet", "abm4"};
enum { FIXED_COUNT = sizeof fixed / sizeof *fixed };

static const char *step_of(size_t method) {
    return format("integrator: %s, dt: 0.01", fixed[method]);
}

static const char *spring_of(double k) {
    return format("modules:\n  a: {type: Body}\n  b: {type: Body, m: 1, s: 1, v: 1}\n"
                  "  s: {type: Spring, b0: a, b1: b, k: %g}\n",
                  k);
}

Test(audit, an_unstable_step_fails_long_before_it_overflows) {
    for (size_t m = 0; m < FIXED_COUNT; m++) {
        CONTAINS(failure_with(step_of(m), 0.4, spring_of(1e5)), "run.dt = 0.01 is too long");
        CONTAINS(failure_with(step_of(m), 0.4, "modules:\n  e: {type: Equations, states: {x: 1}, der: {x: -300*x}}"),
                 "e.x has grown");
    }
}

Test(audit, a_larger_state_hides_no_instability) {
    const char *decay = "modules:\n  e: {type: Equations, states: {x: 1, y: 1e30}, der: {x: -290*x, y: 0}}";
    const char *swing = "modules:\n  e: {type: Equations, states: {x: 1, v: 0, y: 1e30}, der: {x: v, v: -1e5*x, y: 0}}";
    for (size_t m = 0; m < FIXED_COUNT; m++) {
        CONTAINS(failure_with(step_of(m), 0.4, decay), "e.x has grown");
        CONTAINS(failure_with(step_of(m), 0.4, swing), "run.dt = 0.01 is too long");
    }
}

// rk4 is stable up to a rate of 2.785/dt, and 2.828/dt for a vibration.
Test(audit, the_edge_of_stability_is_where_it_should_be) {
    const char *decay = "modules:\n  e: {type: Equations, states: {x: 1}, der: {x: -%g*x}}";
    NEAR(get(run_with("dt: 0.01", 20, format(decay, 277.0)), "e.x"), 0, 1e-9);
    CONTAINS(failure_with("dt: 0.01", 20, format(decay, 280.0)), "such as 0.002");
    NEAR(get(run_with("dt: 0.01", 20, spring_of(282 * 282)), "b.s"), 1, 1e-9);
    CONTAINS(failure_with("dt: 0.01", 20, spring_of(284 * 284)), "too long");
}

Test(audit, honest_growth_and_chatter_go_on) {
    const char *model = "modules:\n  e: {type: Equations, states: {x: 1e-9, y: 0}, der: {x: '%s', y: '%s'}}";
    NEAR(log(get(run_with("dt: 0.01", 10, format(model, "10*x", "250*(x - y)")), "e.x")), 100 + log(1e-9), 1e-3);
    NEAR(get(run_with("dt: 0.01", 10, format(model, "1", "0.5 - tanh(y/1e-4)")), "e.x"), 10, 1e-6);
    NEAR(get(run_with("dt: 0.01", 10, format(model, "0", "t*(0.3 - sign(y))")), "e.y"), 0, 0.2);
}

static const char *shaken(const char *base, double damping) {
    return format("modules:\n  e: {type: Equations, states: {x: 0, u: 1}, der: {x: u, u: -x}}\n"
                  "  base: {type: Point, %s}\n  b: {type: Body, m: 1, s: 2}\n"
                  "  s: {type: Spring, b0: base, b1: b, k: 4, c: %g}\n",
                  base, damping);
}

Test(audit, a_velocity_that_is_not_the_rate_of_its_position_fails) {
    const char *const slips[] = {"s: sin(4*t), v: cos(4*t)", "s: cos(t), v: sin(t)", "s: e.x, v: -e.u",
                                 "s: 'min(t, 1)', v: 1", "s: sin(t), v: 0"};
    EACH_METHOD(method)
        for (size_t k = 0; k < sizeof slips / sizeof *slips; k++)
            CONTAINS(failure_with(*method, 3, shaken(slips[k], 1)), "base.v must be the derivative of base.s");
}

Test(audit, true_velocities_jumps_and_belts_go_on) {
    const char *const sound[] = {"s: e.x, v: e.u",
                                 "s: 1 - cos(t), v: sin(t)",
                                 "s: t^5/100, v: t^4/20",
                                 "s: 1e6 + 1e-3*sin(t), v: 1e-3*cos(t)",
                                 "s: sin(2*pi*t), v: 6.28*cos(2*pi*t)",
                                 "s: 'min(t, 1)', v: t < 1",
                                 "s: t % 0.5, v: 1",
                                 "s: abs(e.x - 0.5), v: sign(e.x - 0.5)*e.u",
                                 "s: t > 1, v: 0",
                                 "s: t > 1, v: 3"};
    EACH_METHOD(method) {
        for (size_t k = 0; k < sizeof sound / sizeof *sound; k++)
            CLOSE(run_with(*method, 3, shaken(sound[k], 1)), "e.x", sin(3), 1e-6, sound[k]);
        // Nothing feels the velocity: b'' = 4 (sin t + 2 - b).
        CLOSE(run_with(*method, 3, shaken("s: sin(t), v: 0", 0)), "b.s", 2 + 4 * sin(3) / 3 - 2 * sin(6) / 3, 1e-6,
              *method);
    }
}
