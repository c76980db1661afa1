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
                 "e.x has gone astray");
    }
}

Test(audit, a_larger_state_hides_no_instability) {
    const char *decay = "modules:\n  e: {type: Equations, states: {x: 1, y: 1e30}, der: {x: -290*x, y: 0}}";
    const char *swing = "modules:\n  e: {type: Equations, states: {x: 1, v: 0, y: 1e30}, der: {x: v, v: -1e5*x, y: 0}}";
    for (size_t m = 0; m < FIXED_COUNT; m++) {
        CONTAINS(failure_with(step_of(m), 0.4, decay), "e.x has gone astray");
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

static const char *equations(const char *text) {
    return format("modules:\n  e: {type: Equations, %s}\n  far: {type: Equations, states: {y: 1e9}, der: {y: -y}}",
                  text);
}

// Each has a mode of 400/s or more where it would rest, and laws that keep the steps' nonsense bounded.
Test(audit, growth_that_saturates_fails_too) {
    const char *const models[] = {
        "states: {x: 1}, der: {x: -1000*tanh(x)}", "states: {x: 1e-12}, der: {x: -1e-9*tanh(1e12*x)}",
        "states: {x: 0}, der: {x: 400*sin(1 - x)}", "states: {x: 1}, der: {x: '-500*clamp(x - cos(t), -1, 1)'}",
        "states: {x: 0.1, v: 0}, der: {x: v, v: -2e5*tanh(x) - 10*v}"};
    for (size_t m = 0; m < FIXED_COUNT; m++)
        for (size_t k = 0; k < sizeof models / sizeof *models; k++)
            CONTAINS(failure_with(step_of(m), 2, equations(models[k])), "is too long");
    // Here rk4 has a fixed point of its own, at which the model's rate is within its stability.
    CONTAINS(failure_with("dt: 0.01", 2, equations("states: {x: 0.5}, der: {x: 300*x*(1 - x)}")), "is too long");
}

// The first steps throw it so far that the later ones leap over the part of the law where it vibrates at 447/s.
Test(audit, a_vibration_that_is_thrown_out_of_its_steep_part_fails) {
    const char *const laws[] = {"tanh(x)", "clamp(x, -1, 1)", "x/sqrt(1 + x^2)", "atan(x)"};
    for (size_t m = 0; m < FIXED_COUNT; m++)
        for (size_t k = 0; k < sizeof laws / sizeof *laws; k++) {
            const char *model = format("states: {x: 0.1, v: 0}, der: {x: v, v: '-2e5*%s'}", laws[k]);
            CONTAINS(failure_with(step_of(m), 20, equations(model)), "is too long");
            CONTAINS(failure_with(step_of(m), 2, equations(format("count: 3000, %s", model))), "is too long");
        }
}

// One step throws it over many wells, or out of the only one, and no later step shows a fast mode.
Test(audit, a_vibration_that_is_thrown_clear_at_its_start_or_by_a_kick_fails) {
    const char *const laws[] = {"sin(x)", "x/(1 + x^2)", "x*exp(-x^2)"};
    const char *const starts[] = {"states: {x: 0.1, v: 0}, der: {x: v, v: '-2e5*%s'}",
                                  "states: {x: 0, v: 0}, der: {x: v, v: '1e6*(0.1*(t > 5) - %s)'}"};
    for (size_t m = 0; m < FIXED_COUNT; m++)
        for (size_t k = 0; k < sizeof laws / sizeof *laws; k++)
            for (size_t j = 0; j < 2; j++)
                CONTAINS(failure_with(step_of(m), 20, equations(format(starts[j], laws[k]))), "is too long");
}

// The limits on step*rate for a decay, from each method's characteristic equation.
Test(audit, each_method_is_held_to_its_own_region) {
    const double limits[FIXED_COUNT] = {2, 2, 2, 2.5127, 2.7853, 2, 1, 1.2848};
    const char *decay = "states: {x: 1}, der: {x: -%g*x}";
    for (size_t m = 0; m < FIXED_COUNT; m++) {
        NEAR(get(run_with(step_of(m), 20, equations(format(decay, 98 * limits[m]))), "e.x"), 0, 1e-6);
        CONTAINS(failure_with(step_of(m), 20, equations(format(decay, 102 * limits[m]))), "is too long");
    }
    // Between the axes rk4's region is narrower than on either: |R(z)| = 1 at |z| = 2.62, 120 degrees round.
    const char *spiral = "states: {x: 1, v: 0}, der: {x: v, v: -w*w*x - w*v}, vars: {w: %g}";
    NEAR(get(run_with("dt: 0.01", 20, equations(format(spiral, 258.0))), "e.x"), 0, 1e-6);
    CONTAINS(failure_with("dt: 0.01", 20, equations(format(spiral, 268.0))), "is too long");
}

// Two unit masses on a spring vibrate at sqrt(2k), and a cell between two at zero decays at 2k. These lie on a seam
// between tiles, in models that are checked whole and in models that are checked around the one state.
Test(audit, a_large_model_is_held_to_the_same_edge) {
    const char *const models[] = {
        "params: {n: %d}\nmodules:\n  c: {type: Chain, bodies: n, from: 0, to: n - 1, body: {m: 1, v: i == 511},\n"
        "      spring: {k: 'if(i == 511, %g^2/2, 1)'}}",
        "params: {n: %d}\nmodules:\n  c: {type: Equations, count: n, states: {x: i == 512},\n"
        "      vars: {k: 'if(i == 512, %g/2, 1e-3)'},\n"
        "      der: {x: 'k*(c[max(i - 1, 0)].x - 2*x + c[min(i + 1, n - 1)].x)'}}"};
    const double edges[] = {282.8, 278.5};
    for (size_t k = 0; k < 2; k++) {
        const int large = k == 0 ? 10001 : 20001;
        const char *message = failure_with("dt: 0.01", 1, format(models[k], large, 1.02 * edges[k]));
        CONTAINS(message, "such as 0.002");
        cr_assert_str_eq(message, failure_with("dt: 0.01", 1, format(models[k], 600, 1.02 * edges[k])));
        cr_assert_eq(sinew_get_statistics(run_with("dt: 0.01", 0.3, format(models[k], large, 0.98 * edges[k]))).steps,
                     30);
    }
}

Test(audit, a_stiff_mode_that_does_no_harm_is_let_be) {
    const char *const models[] = {
        "states: {x: 1, y: 2}, der: {x: -x, y: 1e4*(2 - y)}",
        "states: {x: 1, y: 1}, der: {x: 1e4*(y - x) - x, y: 1e4*(x - y) - y}",
        "states: {x: 1, y: 1}, der: {x: -x, y: 'if(t > 1 and t < 1.1, 300, 100)*(1 + 1e-4*x - y)'}",
        "states: {x: 1, y: 1}, der: {x: -x, y: '-2*tanh(y/5e-3)'}"};
    for (size_t k = 0; k < sizeof models / sizeof *models; k++)
        NEAR(get(run_with("dt: 0.01", 2, equations(models[k])), "e.x"), exp(-2), 1e-9);
}

// The step is stable, and the symmetry leaves the speeds across the beam at rounding. Its tip falls freely at first.
Test(audit, rounding_is_no_mode) {
    for (int columns = 3; columns <= 14; columns++) {
        const char *model = format("dimensions: 3\nmodules:\n  gravity: {type: Gravity}\n"
                                   "  beam: {type: Grid, cols: %d, rows: 4, layers: 4, spacing: 0.1, diagonals: true,\n"
                                   "         pin: col == 0, body: {m: 0.1}, spring: {k: 1e4, c: 1}}\n",
                                   columns);
        NEAR(get(run_with("dt: 1e-3", 1e-3, model), "beam.body[-1].v.z"), -9.81e-3, 1e-4);
        cr_assert_eq(sinew_get_statistics(run_with("dt: 1e-3", 0.02, model)).steps, 20);
    }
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

// The check moves the time a little, and a body at rest has the model evaluated right after it.
Test(audit, checking_a_velocity_changes_no_bit) {
    const char *model =
        "modules:\n  e: {type: Equations, states: {x: 0, h: 0, v: 0}, der: {x: sin(5*t), h: v, v: -9}}\n"
        "  hit: {type: Event, when: e.h < 0, set: {e.v: -0.2*e.v}}\n%s";
    const char *checked = "  base: {type: Point, s: sin(t), v: cos(t)}\n  b: {type: Body, m: 1, s: 2}\n"
                          "  s: {type: Spring, b0: base, b1: b, k: 4, c: 1}\n";
    cr_assert_eq(get(run_with("dt: 0.01", 1, format(model, checked)), "e.x"),
                 get(run_with("dt: 0.01", 1, format(model, "")), "e.x"));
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
