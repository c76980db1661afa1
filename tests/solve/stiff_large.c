// Sparsity, Jacobians and bdf on large models.
#include "solve/stiff/jacobian.h"
#include "stiff.h"

static sinew_sim *cloth(int side, const char *settings) {
    return load(format("dimensions: 2\nrun: {%s}\nmodules:\n  gravity: {type: Gravity}\n"
                       "  net: {type: Grid, rows: %d, cols: %d, spacing: 0.1, diagonals: true, pin: row == rows - 1,\n"
                       "        body: {m: 0.1, v: [0.01*sin(i), 0]}, spring: {k: 1e5, c: 1e3}}\n",
                       settings, side, side));
}

// The mean decays at 1/s, and all else at once.
static sinew_sim *averaging(int count) {
    return load(format("run: {end: 1}\nmodules:\n  all: {type: Equations, vars: {y: 'mean(p[*].y)'}}\n"
                       "  p: {type: Equations, count: %d, states: {y: 2*i/%d}, der: {y: 1e7*(all.y - y) - y}}\n",
                       count, count - 1));
}

static sinew_sim *star(int count) {
    return load(format("run: {end: 1}\nmodules:\n  hub: {type: Body, m: %d, v: 1}\n"
                       "  b: {type: Body, count: %d, m: 1, s: 1}\n"
                       "  s: {type: Spring, count: %d, b0: hub, b1: 'b[i]', k: 1e7 + 1e3*i, c: 1e6}\n",
                       count, count, count));
}

static sinew_jacobian jacobian_at_start(sinew_sim *sim, sinew_point *point) {
    OK(sim, sinew_prepare(sim));
    sinew_solver *solver = &sim->solver;
    double *states = sinew_new_vector(solver), *slopes = sinew_new_vector(solver);
    memcpy(states, solver->states, solver->count * sizeof *states);
    sinew_find_slopes(solver, 0, slopes);
    *point = (sinew_point){0, states, slopes};
    sinew_jacobian jacobian = sinew_make_jacobian(solver, 64);
    for (size_t k = 0; k < solver->count; k++) jacobian.increments[k] = 0x1p-25 * fmax(fabs(states[k]), 0.01);
    sinew_find_jacobian(&jacobian, point);
    return jacobian;
}

Test(sparsity, agrees_with_differences_of_the_whole_model) {
    sinew_point point;
    sinew_sim *sim = cloth(9, "end: 1");
    const sinew_jacobian jacobian = jacobian_at_start(sim, &point);
    const sinew_sparsity *pattern = &jacobian.pattern;
    cr_assert(pattern->complete);
    double *unit = sinew_new_vector(&sim->solver), *expected = sinew_new_vector(&sim->solver);
    for (size_t column = 0; column < pattern->count; column++) {
        if (column % (pattern->count / 4) >= 81) continue; // padding
        unit[column] = 1;
        sinew_apply_jacobian(&jacobian, &point, unit, expected);
        unit[column] = 0;
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++) {
            NEAR(jacobian.values[k], expected[pattern->rows[k]], 10); // of millions
            expected[pattern->rows[k]] = 0;
        }
        for (size_t row = 0; row < pattern->count; row++)
            cr_assert_eq(expected[row], 0, "row %zu, column %zu: %g", row, column, expected[row]);
    }
}

Test(sparsity, a_long_mean_is_held) {
    sinew_point point;
    const sinew_jacobian jacobian = jacobian_at_start(averaging(1000), &point);
    cr_assert_not(jacobian.pattern.complete);
    cr_assert_eq(jacobian.pattern.starts[jacobian.pattern.count], 1000);
    for (size_t k = 0; k < 1000; k++) NEAR(jacobian.values[k], -1e7 - 1, 0);
}

Test(sparsity, a_hub_keeps_its_own_states) {
    sinew_point point;
    const sinew_jacobian jacobian = jacobian_at_start(star(1000), &point);
    NEAR(jacobian.values[0], -(1e7 + 1e3 * 999 / 2), 1e-6); // its acceleration, by its position
    cr_assert_lt(jacobian.pattern.starts[jacobian.pattern.count], 6000);
}

Test(sparsity, differences_turn_back_at_the_edge_of_the_domain) {
    sinew_point point;
    sinew_sim *sim = equations(routes, "end: 1", "states: {y: 1}, der: {y: 3*y + (1 - y)^2.5}", "");
    NEAR(jacobian_at_start(sim, &point).values[0], 3, 1e-6);
}

TestSuite(large, .init = need_bdf);

Test(large, the_heat_rod_matches_its_fourier_series) {
    sinew_sim *sim = load_example("heat_rod");
    OK(sim, sinew_set(sim, "n", "1999"));
    OK(sim, sinew_set(sim, "run.end", "300"));
    double expected = 60;
    for (int k = 1; k < 20; k++)
        expected -= 160 / (k * M_PI) * sin(k * M_PI / 2) * exp(-1.1e-4 * pow(k * M_PI / 0.5, 2) * 300);
    NEAR(get(solved(sim, 2000), "cell[999].T"), expected, 1e-4);
}

Test(large, a_cloth_moves_as_with_an_explicit_method) {
    sinew_sim *stiff = solved(cloth(12, "end: 0.05"), 1000);
    sinew_sim *explicit = solved(cloth(12, "end: 0.05, integrator: dop853"), 5000);
    NEAR(get(stiff, "net.body[3].s.y"), get(explicit, "net.body[3].s.y"), 1e-8);
    NEAR(get(stiff, "net.body[3].v.x"), get(explicit, "net.body[3].v.x"), 1e-8);
    cr_assert_gt(sinew_get_statistics(stiff).stiff_steps, 0);
    cr_assert_eq(sinew_get_statistics(stiff).linear_iterations, 0);
}

// So far from the origin, one rounding of a position shakes the velocities by more than `atol`.
Test(large, rounding_does_not_hold_the_steps_short) {
    sinew_sim *sim = load("run: {end: 10}\nmodules:\n  gravity: {type: Gravity}\n"
                          "  rope: {type: Chain, bodies: 41, from: 1000, to: 996, pin: i == 0, body: {m: 0.1},\n"
                          "         spring: {k: 1e9, c: 1e5}}\n");
    NEAR(get(solved(sim, 40000), "996 - rope.body[40].s"), 0.981e-9 * 40 * 41 / 2, 1e-10);
}

Test(large, threads_change_nothing) {
    double results[2];
    for (int k = 0; k < 2; k++) {
        sinew_sim *sim = cloth(50, "end: 1");
        OK(sim, sinew_set_threads(sim, k + 1));
        OK(sim, sinew_step(sim, 100));
        cr_assert_gt(sinew_get_statistics(sim).stiff_steps, 0);
        results[k] = get(sim, "net.body[3].v.x");
    }
    cr_assert_eq(results[0], results[1]);
}

Test(large, a_slow_mean_survives_stiff_coupling) {
    sinew_sim *sim = solved(averaging(2000), 500);
    NEAR(get(sim, "p[0].y"), exp(-1), 1e-6);
    cr_assert_gt(sinew_get_statistics(sim).linear_iterations, 0);
}

Test(large, a_hub_shares_its_momentum) {
    NEAR(get(solved(star(2000), 500), "hub.v"), 0.5, 1e-6);
}

// The wall's row is too wide for the Jacobian, and each `lag` leaves zero with no slope.
Test(large, states_that_leave_zero_do_not_hold_up_gmres) {
    sinew_sim *sim = load("run: {end: 1, integrator: bdf}\nmodules:\n  wall: {type: Body, s: -2}\n"
                          "  bob: {type: Body, count: 300, m: 1, s: -1, v: 0.5}\n"
                          "  tie: {type: Spring, count: 300, b0: wall, b1: 'bob[i]', k: 1}\n"
                          "  lag: {type: Equations, count: 300, states: {x: 0}, der: {x: 'tie[i].strain'}}\n");
    NEAR(get(solved(sim, 1000), "lag[7].x"), 0.5 * (1 - cos(1)), 1e-6);
    cr_assert_gt(sinew_get_statistics(sim).linear_iterations, 0);
}

// Neighbours at random would fill the factors. Each cell has as many takers as givers, so the mean decays alone.
Test(large, a_tangled_network_is_solved_in_clusters) {
    sinew_sim *sim = load("params: {n: 20011}\nrun: {end: 1e-3, integrator: bdf, rtol: 1e-4, atol: 1e-6}\nmodules:\n"
                          "  p: {type: Equations, count: n, states: {y: 1 + sin(2*pi*i/n)}, der: {y: "
                          "'1e3*(p[(137*i + 1) % n].y + p[(4099*i + 5) % n].y - 2*y) - 1e3*y'}}\n");
    NEAR(get(solved(sim, 200), "mean(p[*].y)"), exp(-1), 1e-3);
    cr_assert_gt(sinew_get_statistics(sim).linear_iterations, 0);
}

Test(large, quiet_states_do_not_dilute_the_error) {
    const char *keys = "states: {x: i == 0, v: 0}, der: {x: v, v: -x}";
    sinew_sim *alone = solved(equations(&(route){"bdf", 1}, "end: 10", keys, ""), 1000);
    sinew_sim *crowd = solved(equations(&(route){"bdf", 3000}, "end: 10", keys, ""), 1000);
    cr_assert_lt(fabs(get(crowd, "p[0].x") - cos(10)), 3 * fabs(get(alone, "p[0].x") - cos(10)));
}

// It swings out of its plane, so the stiff directions turn and each Jacobian soon ages.
Test(large, a_swinging_cloth_is_not_held_up_by_its_own_iteration) {
    const char *model = "dimensions: 3\nrun: {end: 0.2, integrator: %s}\nmodules:\n  gravity: {type: Gravity}\n"
                        "  net: {type: Grid, rows: 6, cols: 6, spacing: 0.1, diagonals: true, pin: row == 0,\n"
                        "        body: {m: 0.1}, spring: {k: 1e6, c: 1e4}}\n";
    sinew_sim *stiff = solved(load(format(model, "bdf")), 1000);
    sinew_sim *explicit = solved(load(format(model, "dop853")), 50000);
    NEAR(get(stiff, "net.body[35].s.z"), get(explicit, "net.body[35].s.z"), 1e-7);
}

// Stability allows 500 steps or so, but in one of those a rounding of x moves v by several times `atol`.
Test(rounding, does_not_hold_explicit_steps_short) {
    sinew_sim *sim = load("run: {end: 0.1, integrator: dop853}\nmodules:\n"
                          "  p: {type: Equations, count: 200, states: {x: 30 + i/7, v: 0},\n"
                          "      der: {x: v, v: 1e9*(30 + i/7 + 1e-6*t^2 - x) - 1e4*v}}\n");
    solved(sim, 4000);
    NEAR(get(sim, "p[7].v"), 2e-6 * (0.1 - 1e-5), 1e-8);
}

// The first term is zero, but any shake would make it jump.
Test(rounding, a_jump_is_not_taken_for_noise) {
    double errors[2];
    for (int jump = 0; jump < 2; jump++) {
        sinew_sim *sim = load(format("run: {end: 300, integrator: dop853, rtol: 1e-13}\nmodules:\n"
                                     "  p: {type: Equations, count: 40, states: {a: 1, x: 1, v: 0},\n"
                                     "      der: {a: 0, x: v, v: %d*sign(a - 1) - x}}\n",
                                     1000 * jump));
        errors[jump] = fabs(get(solved(sim, 10000), "p[0].x") - cos(300));
    }
    cr_assert_lt(errors[1], 1.1 * errors[0]);
}

// A disc rolls on at two thirds of its speed. Its floor's shear fades, down to the rounding of the slip.
Test(rounding, does_not_hold_a_rolling_disc_to_explicit_steps) {
    sinew_sim *sim = load("dimensions: 2\nrun: {end: 1000}\nmodules:\n  gravity: {type: Gravity}\n"
                          "  ground: {type: Ground, k: 1e5, c: 500, friction: 0.5}\n"
                          "  block: {type: Body, m: 2, radius: 0.1, s: [0, 0.1], v: [3, 0]}\n"
                          "  disc: {type: RigidBody, m: 2, circles: [[0, 0, 0.1]], s: [0, 0.1], v: [3, 0]}\n");
    // A contact at a Point caps the step at a thousandth of the run. Explicit steps would number over 30,000.
    NEAR(get(solved(sim, 2000), "disc.v.x"), 2, 1e-6);
}

// Rounding ahead of the wave from the pins must not be followed as if it were a state dying away.
Test(stiff_large, a_cloth_that_starts_from_rest_keeps_its_long_steps) {
    sinew_sim *sim =
        load("dimensions: 2\nrun: {end: 10}\nmodules:\n  gravity: {type: Gravity}\n"
             "  net: {type: Grid, rows: 50, cols: 50, spacing: 0.1, diagonals: true, pin: row == rows - 1,\n"
             "        body: {m: 0.1}, spring: {k: 1e6, c: 1e4}}\n");
    OK(sim, sinew_step(sim, 1500));
    cr_assert(sinew_get_progress(sim).finished);
}

// Each derivative reads all the states before it, so GMRES takes over, and often finds a small residual.
Test(stiff_large, a_corrector_that_starts_within_its_tolerance_still_corrects) {
    static const char model[] = "run: {end: 0.26, integrator: %s}\nmodules:\n  wall: {type: Body, s: -2}\n  bob: "
                                "{type: Body, m: 1.91, s: 3.738, v: 1}\n"
                                "  gravity: {type: Gravity, g: 2}\n"
                                "  tie: {type: Spring, b0: wall, b1: bob, k: '18*(2 + sin(sin(5*t)))', c: 0.24}\n"
                                "  e: {type: Equations, count: 257, states: {x: 0}, der: {x: cos(u)},\n"
                                "      vars: {u: 'if(i == 0, tie.length/100, e[i - 1].u/2) + x'}}\n";
    sinew_sim *sim = run(format(model, "bdf"));
    NEAR(get(sim, "e[-1].x"), get(run(format(model, "dop853")), "e[-1].x"), 1e-6);
    cr_assert_lt(sinew_get_statistics(sim).rejected_steps, 20);
}

// Past a million numbers the factors are read in single precision, but not if their range is too wide for that. Heat
// flows round a torus, in which every other cell has another unit. It starts in a mode, which decays at a known rate.
Test(bdf, large_factors_give_the_same_digits_in_any_units) {
    need_bdf();
    const char *modules = "  u: {type: Equations, count: 3000, vars: {unit: 'if(i %% 2, 1e%d, 1)'}}\n"
                          "  c: {type: Equations, count: 3000, states: {y: 'u[i].unit*(2 + cos(2*pi*i/3000))'},\n"
                          "      vars: {T: 'y/u[i].unit'}, der: {y: 'u[i].unit*1e3*(%s - 8*T)'}}";
    const int strides[] = {1, 7, 53, 401};
    const char *sum = "0";
    double rate = 0;
    for (size_t k = 0; k < 4; k++) {
        sum = format("%s + c[(i + %d) %% 3000].T + c[(i + %d) %% 3000].T", sum, strides[k], 3000 - strides[k]);
        rate += 2e3 * (1 - cos(2 * M_PI * strides[k] / 3000));
    }
    for (int power = 0; power <= 60; power += 60) {
        sinew_sim *sim =
            load(format("run: {integrator: bdf, end: 1e-4, rtol: 1e-6}\nmodules:\n%s", format(modules, power, sum)));
        NEAR(get(solved(sim, 100), "c[0].T"), 2 + exp(-rate * 1e-4), 2e-5);
    }
}
