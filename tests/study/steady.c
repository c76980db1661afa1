#include "../support.h"

#include <math.h>
#include <sinew/linear.h>

static const double G = 9.81;

static sinew_sim *model(int dimensions, const char *modules) {
    return load(format("dimensions: %d\nrun: {end: 1}\nmodules:\n%s", dimensions, modules));
}

static sinew_sim *settled(int dimensions, const char *modules) {
    sinew_sim *sim = model(dimensions, modules);
    OK(sim, sinew_steady(sim));
    return sim;
}

static const char *failure(int dimensions, const char *modules, sinew_status expected) {
    sinew_sim *sim = model(dimensions, format("%s\n  log: {type: Tracker, track: [t]}", modules));
    write_file("log.csv", "earlier");
    cr_assert_eq(sinew_steady(sim), expected, "%s", sinew_error(sim));
    OK(sim, sinew_flush(sim));
    cr_assert_str_eq(read_file(scratch_path("log.csv")), "earlier");
    return sinew_error(sim);
}

// A hanging chain of 20 springs, by shooting on the horizontal tension.
static double catenary_sag(double rest, double k, double weight, double *tension) {
    double low = 1e-3, high = 1e3, sag = 0;
    for (int round = 0; round < 100; round++) {
        double half_span = sag = 0;
        *tension = (low + high) / 2;
        for (int link = 0; link < 10; link++) {
            const double lift = (link + 0.5) * weight, force = hypot(*tension, lift), length = rest + force / k;
            half_span += length * *tension / force;
            sag += length * lift / force;
        }
        *(half_span < 5 ? &low : &high) = *tension;
    }
    return sag;
}

Test(steady, a_straight_chain_and_an_arch_both_hang_as_a_catenary) {
    const char *shapes[] = {"from: [0, 0], to: [10, 0]", "through: [[0, 0], [5, 3], [10, 0]]"};
    for (int k = 0; k < 2; k++) {
        const double rest = k ? 0.6 : 0.5;
        sinew_sim *sim = settled(2, format("  g: {type: Gravity}\n"
                                           "  rope: {type: Chain, bodies: 21, %s, pin: i == 0 or i == last,\n"
                                           "         body: {m: 0.1}, spring: {k: 500, l0: %g}}\n"
                                           "  out: {type: Tracker, track: ['rope.body[10].s', 'rope.body[0].f']}",
                                           shapes[k], rest));
        double tension = 0;
        const table rows = read_table("out.csv");
        cr_assert_eq(rows.rows, 1);
        NEAR(cell(rows, 0, "rope.body[10].s.y"), -catenary_sag(rest, 500, 0.1 * G, &tension), 1e-9);
        NEAR(cell(rows, 0, "rope.body[0].f.x"), tension, 1e-8);
        OK(sim, sinew_run(sim));
        NEAR(get(sim, "rope.body[10].s.y"), cell(rows, 0, "rope.body[10].s.y"), 1e-6);
    }
}

Test(steady, an_inverted_pendulum_falls_however_stiff) {
    for (int power = 3; power <= 9; power += 3) {
        sinew_sim *sim = settled(3, format("  g: {type: Gravity}\n  a: {type: Body}\n"
                                           "  b: {type: Body, m: 1, s: [0, 0, 1]}\n"
                                           "  rod: {type: Spring, b0: a, b1: b, k: 1e%d}",
                                           power));
        NEAR(get(sim, "b.s.z"), -1 - G / pow(10, power), 1e-10);
    }
}

Test(steady, a_strut_buckles_to_the_side_that_it_leans_to) {
    for (int side = -1; side <= 1; side++) {
        sinew_sim *sim = settled(2, format("  r: {type: Chain, bodies: 3, from: [0, 0], to: [2, 0], pin: i != 1,\n"
                                           "      body: {m: 1}, spring: {k: 100, l0: 1.25}}\n"
                                           "set: {'r.body[1].s.y': %d*1e-3}",
                                           side));
        NEAR(get(sim, side ? "r.body[1].s.y" : "abs(r.body[1].s.y)"), side ? side * 0.75 : 0.75, 1e-10);
    }
}

// Without diagonals each column is a chain, whose springs carry the weights below them.
Test(steady, a_large_cloth_that_stands_on_its_edge_hangs_down) {
    sinew_sim *sim = settled(3, "  g: {type: Gravity}\n"
                                "  c: {type: Grid, rows: 12, cols: 12, spacing: 0.1, pin: row == 0,\n"
                                "      body: {m: 0.01, s: [layout.x, 0, layout.y]}, spring: {k: 50}}");
    NEAR(get(sim, "c.body[-1].s.z"), -1.1 - 66 * 0.01 * G / 50, 1e-9);
}

Test(steady, keeps_what_the_model_conserves) {
    sinew_sim *sim = settled(2, "  a: {type: Body, m: 1}\n  b: {type: Body, m: 3, s: [1.2, 1.6]}\n"
                                "  s: {type: Spring, b0: a, b1: b, k: 100, l0: 1}\n"
                                "  e: {type: Equations, states: {p: 1, q: 0}, der: {p: q - 2*p, q: 2*p - q}}");
    NEAR(get(sim, "a.s.x"), 0.75 * 0.6, 1e-9);
    NEAR(get(sim, "b.s.y"), 1.75 * 0.8, 1e-9);
    NEAR(get(sim, "e.p"), 1.0 / 3, 1e-10);
    NEAR(get(settled(1, "  a: {type: Body, m: 3, v: 2}\n  d: {type: Drag, linear: 0.5}"), "a.s"), 3 * 2 / 0.5, 1e-7);
    NEAR(get(settled(1, "  a: {type: Body, m: 3, s: 1, v: 2}"), "a.s"), 1, 0);
}

Test(steady, a_rigid_body_turns_to_hang_below_its_pivot) {
    sinew_sim *sim = settled(3, "  g: {type: Gravity}\n  w: {type: Body}\n"
                                "  b: {type: RigidBody, m: 1, inertia: [1, 2, 3], s: [0, 0, 1]}\n"
                                "  p: {type: Point, body: b, offset: [0, 0, -1]}\n"
                                "  s: {type: Spring, b0: w, b1: p, k: 1000, l0: 0}");
    NEAR(get(sim, "b.s.z"), -1 - G / 1000, 1e-9);
    NEAR(get(sim, "norm(b.q)"), 1, 1e-14);
}

Test(steady, bodies_land_and_friction_holds) {
    sinew_sim *sim = settled(2, "  g: {type: Gravity}\n  floor: {type: Ground, k: 1e4, friction: 0.5}\n"
                                "  a: {type: Body, m: 2, s: [0, 3], radius: 0.1}");
    NEAR(get(sim, "a.s.y"), 0.1 - 2 * G / 1e4, 1e-12);
    sim = settled(2, "  g: {type: Gravity}\n  floor: {type: Ground, k: 1e4, friction: 0.5}\n"
                     "  a: {type: Body, m: 2, s: [0, -2*9.81/1e4]}\n  push: {type: Force, body: a, f: [5, 0]}");
    NEAR(get(sim, "a.s.x"), 5 / 1e4, 1e-10);
}

// Undamped, so that it is the relaxation that brings them down. Too long a step would blow them apart as they land.
Test(steady, many_stacks_of_balls_land_in_their_order) {
    sinew_sim *sim =
        settled(2, "  g: {type: Gravity}\n  floor: {type: Ground, k: 1e5}\n  touch: {type: Collide, k: 1e5}\n"
                   "  b: {type: Body, count: 120, m: 1, radius: 0.1, along: [0, 1],\n"
                   "      s: [floor(i/3), 0.3 + 0.4*(i % 3)]}");
    for (int i = 2; i < 120; i += 3) NEAR(get(sim, format("b[%d].s.y", i)), 0.5 - 6 * G / 1e5, 1e-9);
}

Test(steady, a_large_model_ends_on_the_same_bits_on_any_threads) {
    double heights[2];
    for (int k = 0; k < 2; k++) {
        sinew_sim *sim = model(2, "  g: {type: Gravity}\n"
                                  "  c: {type: Grid, rows: 8, cols: 800, spacing: 0.1, diagonals: true,\n"
                                  "      pin: row == 7, body: {m: 0.01}, spring: {k: 500}}");
        OK(sim, sinew_set_threads(sim, 1 + 2 * k));
        OK(sim, sinew_steady(sim));
        heights[k] = get(sim, "sum(c.body[*].s.y)");
    }
    cr_assert_eq(heights[0], heights[1]);
}

Test(steady, an_integrator_takes_up_the_load_and_statistics_stand_by) {
    sinew_sim *sim = settled(1, "  g: {type: Gravity}\n  a: {type: Body, m: 1}\n"
                                "  lag: {type: Delay, u: a.s, delay: 0}\n"
                                "  pid: {type: PID, error: 2 + t - lag.y, kp: 10, ki: 3, kd: 5, filter_time: 0.01}\n"
                                "  f: {type: Force, body: a, f: pid.y}\n  seen: {type: Stats, u: a.s}");
    NEAR(get(sim, "a.s"), 2, 1e-10);
    NEAR(get(sim, "pid.integral"), G / 3, 1e-9);
    NEAR(get(sim, "seen.integral"), 0, 0);
}

Test(steady, first_order_states_leave_an_unstable_root_and_reach_a_flat_one) {
    NEAR(get(settled(1, "  e: {type: Equations, states: {x: 0}, der: {x: x*(1 - x)}}"), "e.x"), 1, 1e-12);
    NEAR(get(settled(1, "  e: {type: Equations, states: {x: 1}, der: {x: -x^3}}"), "e.x"), 0, 1e-7);
}

Test(steady, no_equilibrium_is_a_failure_that_touches_nothing) {
    CONTAINS(failure(1, "  g: {type: Gravity}\n  a: {type: Body, m: 1}", SINEW_FAILED), "no equilibrium: a.s");
    CONTAINS(failure(1, "  a: {type: Body, v: 1}", SINEW_FAILED), "no force can stop it");
    CONTAINS(failure(1, "  e: {type: Equations, states: {x: 0}, der: {x: 1}}", SINEW_FAILED), "no equilibrium: e.x");
    CONTAINS(failure(3,
                     "  g: {type: Gravity}\n"
                     "  c: {type: Grid, rows: 9, cols: 9, spacing: 0.1, body: {m: 1}, spring: {k: 50}}",
                     SINEW_FAILED),
             "no equilibrium");
    CONTAINS(failure(1,
                     "  e: {type: Equations, states: {x: 0}, der: {x: 1 - x}}\n"
                     "  trip: {type: Event, when: e.x > 0.5, set: {e.x: 0}}",
                     SINEW_FAILED),
             "trip would fire");
}

Test(steady, a_limit_cycle_is_no_equilibrium_in_a_small_model_or_a_large) {
    for (int count = 1; count <= 300; count *= 300)
        CONTAINS(
            failure(1,
                    format("  e: {type: Equations, count: %d, states: {x: 1, v: 0}, der: {x: v, v: (1 - x^2)*v - x}}",
                           count),
                    SINEW_FAILED),
            "oscillation");
}

Test(steady, refuses_delays_and_sampled_blocks) {
    const char *plant = "  e: {type: Equations, states: {x: 0}, der: {x: b.y}}\n  b: {type: %s}";
    CONTAINS(failure(1, format(plant, "Delay, u: 1 - e.x, delay: 2"), SINEW_INVALID), "b remembers the past");
    CONTAINS(failure(1, format(plant, "PID, error: 1 - e.x, kp: 1, every: 0.1"), SINEW_INVALID), "b samples");
}

Test(steady, a_linear_model_can_be_taken_about_it) {
    sinew_sim *sim = model(2, "  g: {type: Gravity}\n  a: {type: Body}\n  b: {type: Body, m: 1, s: [1, 0]}\n"
                              "  rod: {type: Spring, b0: a, b1: b, k: 1000}");
    sinew_linear_model linear;
    OK(sim, sinew_linearize(sim, &(sinew_linear_request){.steady = true}, &linear));
    if (linear.why_no_modes) cr_skip_test("%s", linear.why_no_modes);
    cr_assert_eq(linear.mode_count, 2);
    NEAR(linear.modes[0].imaginary, sqrt(G / (1 + G / 1000)), 1e-8);
    NEAR(linear.modes[1].imaginary, sqrt(1000), 1e-8);
}

static double resting_x(const char *equations) {
    return get(settled(1, format("  e: {type: Equations, %s}", equations)), "e.x");
}

Test(steady, a_resting_point_that_depends_on_the_path_is_that_of_a_run) {
    NEAR(resting_x("states: {x: 0, y: 1}, der: {x: y^2, y: -y}"), 0.5, 1e-8);
    NEAR(resting_x("states: {a: 1, x: 0}, der: {a: -a-5*a^2, x: 5*a^2}"), 1 - log(6) / 5, 1e-8);
    const double spared = resting_x("states: {x: 0.99, y: 0.01}, der: {x: -3*x*y, y: 3*x*y-y}");
    NEAR(log(spared / 0.99), 3 * (spared - 1), 1e-7);
    cr_assert_lt(spared, 1.0 / 3);
    NEAR(get(settled(1, "  b: {type: Body, m: 1, v: 10}\n  d: {type: Drag, linear: 0.5, quadratic: 0.5}"), "b.s"),
         2 * log(11), 1e-7);
}

Test(steady, a_path_that_matters_is_followed_or_else_is_a_failure) {
    const char *modules = "  e: {type: Equations, count: 300, states: {x: 0, y: 1}, der: {x: y^2, y: -y}}\n"
                          "  o: {type: Equations, states: {x: 1, v: 0}, der: {x: v, v: -1e8*x}}";
    NEAR(get(settled(1, modules), "e[7].x"), 0.5, 1e-7);
    const char *shaken = "  e: {type: Equations, states: {x: 0, y: 1, s: 1, v: 0},\n"
                         "      der: {x: y^2*(1 + s^2), y: -y, s: v, v: -1e8*s}}";
    CONTAINS(failure(1, shaken, SINEW_FAILED), "depends on its path");
}

// Each of these has many equilibria, and so would show any change in the way to them.
Test(steady, a_part_ends_on_the_same_bits_beside_anything) {
    const char *const parts[] = {
        "  p: {type: Body, m: 1, v: [1, 0]}\n  d: {type: Drag, body: p, linear: 0.1, quadratic: 0.2}\n",
        "  p: {type: Equations, states: {s: 2.3, v: 0}, der: {s: v, v: s - s^3 - 0.05*v}}\n",
        "  p: {type: Equations, states: {s: 2.3, v: 0}, der: {s: v, v: -sin(9*s) - s/4}}\n",
        "  p: {type: Equations, states: {s: 0.99, y: 0.01}, der: {s: -3*s*y, y: 3*s*y - y}}\n"};
    const char *const neighbours[] = {"  n: {type: Body, count: 3000, m: 1}",
                                      "  n: {type: Equations, states: {z: 1e9}, der: {z: 0}}",
                                      "  n: {type: Equations, count: 40, states: {z: 0}, der: {z: 1e6*(1 - z^3)}}",
                                      "  n: {type: Equations, states: {z: 1e3, v: 0}, der: {z: v, v: -1e8*z}}"};
    for (size_t k = 0; k < sizeof parts / sizeof *parts; k++) {
        const char *name = k == 0 ? "p.s.x" : "p.s";
        const double alone = get(settled(2, parts[k]), name);
        for (size_t j = 0; j < sizeof neighbours / sizeof *neighbours; j++)
            NEAR(get(settled(2, format("%s%s", parts[k], neighbours[j])), name), alone, 0);
    }
}

// The momentum of the one that is struck is all spent against the drag, however the springs ring.
Test(steady, a_chain_of_any_length_coasts_to_where_its_drag_stops_it) {
    for (int count = 2; count <= 20000; count *= 100) {
        sinew_sim *sim = settled(1, format("  c: {type: Chain, bodies: %d, from: 0, to: %d, spring: {k: 1e6},\n"
                                           "      body: {m: 1, v: %d*(i == 0)}}\n  d: {type: Drag, linear: 0.1}",
                                           count, count - 1, count));
        NEAR(get(sim, "c.body[0].s"), 10, 1e-5);
    }
}

// The derivative of a switch is zero, so the Jacobian shows no link. x gains 1 for each of ln 2 seconds.
Test(steady, a_switch_joins_a_part) {
    sinew_sim *sim = settled(1, "  a: {type: Equations, states: {y: 1}, der: {y: -y}}\n"
                                "  b: {type: Equations, states: {x: 0}, der: {x: a.y > 0.5}}");
    NEAR(get(sim, "b.x"), log(2), 1e-6);
}

// The Jacobian leaves out a mean of over 600.
Test(steady, a_sum_too_wide_for_the_jacobian_changes_no_answer) {
    const struct {
        const char *equations;
        double x;
    } cases[] = {{"states: {x: 0}, der: {x: '2*mean(e[*].x) - x - x^3'}", 1},
                 {"states: {x: 2*(i % 2)}, der: {x: '1e6*(mean(e[*].x) - x)'}", 1},
                 {"states: {x: 0}, der: {x: '1e4*(mean(e[*].x) - x) + 1e-3*(1 - x^3)'}", 1},
                 {"states: {x: 0, v: 2*(i % 2)}, der: {x: v, v: '100*(mean(e[*].x) - x) - 0.1*v'}", 10}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        for (int count = 20; count < 1000; count += 590)
            NEAR(get(settled(1, format("  e: {type: Equations, count: %d, %s}", count, cases[k].equations)), "e[0].x"),
                 cases[k].x, 1e-5);
}

Test(steady, takes_components_too) {
    sinew_sim *sim = load("run: {end: 1}\ncomponents:\n  Lag: {params: {u: 0}, states: {y: 0}, der: {y: u - y}}\n"
                          "modules:\n  a: {type: Lag, u: 3}\n  b: {type: Lag, u: a.y^2}");
    OK(sim, sinew_steady(sim));
    NEAR(get(sim, "b.y"), 9, 1e-12);
}

Test(steady, ends_alike_at_any_scale) {
    for (int power = -12; power <= 12; power += 12) {
        const char *modules = format("  e: {type: Equations, vars: {u: 1e%d}, states: {x: 0, y: 1e%d, w: 1e%d/3},\n"
                                     "      der: {x: y^2/u, y: -y, w: w*(1 - (w/u)^2) + y - y}}",
                                     power, power, power);
        sinew_sim *sim = settled(1, modules);
        NEAR(get(sim, "e.x") / pow(10, power), 0.5, 1e-8);
        NEAR(get(sim, "e.w") / pow(10, power), 1, 1e-12);
    }
}

// The rivals start near the ridge between the two winners, and the bodies swing from well to well before they stay.
Test(steady, the_basin_is_that_of_a_run_at_any_size) {
    const char *kinds[] = {"states: {x: 0.03 + 0.02*sin(i), y: 0.1}, der: {x: 2*x*(1-x-2*y), y: y*(1-y-2*x)}",
                           "states: {x: 2 + sin(i), v: 0}, der: {x: v, v: x - x^3 - 0.3*v}"};
    for (int k = 0; k < 4; k++) {
        const int count = k < 2 ? 1 : 300;
        const char *modules = format("  e: {type: Equations, count: %d, %s}", count, kinds[k % 2]);
        sinew_sim *long_run = run(format("run: {end: 200}\nmodules:\n%s", modules)), *sim = settled(1, modules);
        for (int i = 0; i < count; i++) NEAR(get(sim, format("e[%d].x", i)), get(long_run, format("e[%d].x", i)), 1e-6);
    }
}

// The origin is stable, but the start is outside a cycle of radius 0.1 that repels, and ends on one of radius 1.
Test(steady, an_equilibrium_that_the_motion_never_nears_is_a_failure) {
    const char *modules = "  e: {type: Equations, states: {x: %g, y: 0}, der: {x: g*x + 9*y, y: g*y - 9*x},\n"
                          "      vars: {g: -(x^2 + y^2 - 0.01)*(x^2 + y^2 - 1)}}";
    NEAR(get(settled(1, format(modules, 0.05)), "e.x"), 0, 1e-9);
    CONTAINS(failure(1, format(modules, 1.0), SINEW_FAILED), "did not settle");
}

// Each starts at rest, so no motion shows it. In the first, one of many grows by 0.03% in a period. The second is a
// chain whose slowest mode, at 2 sin(pi/404) rad/s, grows at half the excess of the push over the dampers' 2.419e-4.
Test(steady, the_faintest_growth_shows_in_a_large_model) {
    const char *many = "  e: {type: Equations, count: 300, states: {x: 0, v: 0},\n"
                       "      der: {x: v, v: 'if(i == 77, 1e-4, -1e-4)*v - (1 + i/300)*x'}}";
    const char *chain = "  c: {type: Chain, bodies: 203, from: 0, to: 202, pin: i == 0 or i == last, body: {m: 1},\n"
                        "      spring: {k: 1, c: 1}}\n  push: {type: Force, body: 'c.body[*]', f: %g*body.v}";
    settled(1, format(chain, 1e-5));
    sinew_sim *probe = model(1, "  b: {type: Body, m: 1}");
    sinew_linear_model linear;
    OK(probe, sinew_linearize(probe, NULL, &linear));
    if (linear.why_no_modes) cr_skip_test("%s", linear.why_no_modes);
    CONTAINS(failure(1, many, SINEW_FAILED), "grows at a rate of 5e-05/s");
    CONTAINS(failure(1, format(chain, 2.519e-4), SINEW_FAILED), "e-06/s, at 0.00248 Hz");
}

Test(steady, a_failure_says_that_events_are_ignored) {
    const char *modules = "  e: {type: Equations, states: {x: 1}, der: {x: -1}}\n"
                          "  bounce: {type: Event, when: e.x < 0, set: {e.x: 1}}";
    cr_assert(strstr(failure(1, modules, SINEW_FAILED), "ignores Events"));
}

// The floor pushes only once the load has risen, so the lists of what feels it grow during the search.
Test(steady, a_push_of_rest_may_begin_on_the_way) {
    sinew_sim *sim = settled(1, "  ball: {type: Body, m: 1}\n"
                                "  load: {type: Equations, states: {x: 0}, der: {x: 1 - x}}\n"
                                "  press: {type: Force, body: ball, f: -load.x}\n"
                                "  floor: {type: Event, when: ball.s <= 0, set: {ball.v: -0.5*ball.v}}\n"
                                "  meter: {type: Equations, count: 8000, states: {y: 1}, der: {y: ball.a - y}}");
    NEAR(get(sim, "ball.f"), -1, 1e-9);
    NEAR(get(sim, "ball.a"), 0, 1e-9);
    NEAR(get(sim, "max(abs(meter[*].y))"), 0, 1e-9);
}

// Each body swings over the ridge once. Stopped at its first peak of speed, it would stay on the side where it began.
Test(steady, a_connected_part_of_any_size_ends_in_the_basin_of_a_run) {
    for (int count = 2; count <= 8000; count *= 4000) {
        const char *modules =
            format("  c: {type: Chain, bodies: %d, from: 0, to: %d, body: {m: 1}, spring: {k: 0.1}}\n"
                   "  w: {type: Equations, count: %d, vars: {x: 'c.body[i].s - i + 1.7'}}\n"
                   "  f: {type: Force, count: %d, body: 'c.body[i]', f: 'w[i].x - w[i].x^3 - 0.3*body.v'}",
                   count, count - 1, count, count);
        if (count == 2) NEAR(get(run(format("run: {end: 200}\nmodules:\n%s", modules)), "w[0].x"), -1, 1e-5);
        NEAR(get(settled(1, modules), "w[-1].x"), -1, 1e-10);
    }
}

// Every mode of the ring grows at 5e-5/s, and they lie between 1 and 2.24 rad/s. One element that is pushed hard makes
// a mode of its own grow. Past 400 states the eigenvalues are the last resort.
Test(steady, growth_shows_among_modes_of_nearly_one_frequency) {
    const char *ring = "  e: {type: Equations, count: %1$d, states: {x: 0, v: 0},\n"
                       "      der: {x: v, v: '(%2$s)*v - 3*x + e[(i + 1) %% %1$d].x + e[(i + %1$d - 1) %% %1$d].x'}}";
    const char *pushes[] = {"1e-4", "if(i == 7, 0.7, -0.002)"};
    for (int count = 21; count <= 201; count += 180) {
        for (size_t k = 0; k < 2; k++) CONTAINS(failure(1, format(ring, count, pushes[k]), SINEW_FAILED), "grows");
        NEAR(get(settled(1, format(ring, count, "0")), "e[7].x"), 0, 0);
    }
}

// Each stage is stable, and passes on 1.7 times what it gets at its resonance.
Test(steady, a_cascade_that_amplifies_is_stable_at_any_length) {
    const char *modules = "  e: {type: Equations, count: %d, states: {x: 0, v: 0},\n"
                          "      der: {x: v, v: '(i > 0)*e[max(i - 1, 0)].x - x - 0.6*v'}}";
    for (int count = 150; count <= 300; count *= 2) NEAR(get(settled(1, format(modules, count)), "e[-1].x"), 0, 0);
}

// It crosses the ridge for several swings. The bodies move as one, so the short chain's run serves for both.
Test(steady, a_part_that_rings_long_ends_in_the_basin_of_a_run_at_any_size) {
    const char *modules =
        "  c: {type: Chain, bodies: %1$d, from: 0, to: %1$d - 1, body: {m: 1}, spring: {k: 0.1, c: 1}}\n"
        "  w: {type: Equations, count: %1$d, vars: {x: 'c.body[i].s - i + 1.6'}}\n"
        "  f: {type: Force, count: %1$d, body: 'c.body[i]', f: 'w[i].x - w[i].x^3 - 0.015*body.v'}";
    NEAR(get(run(format("run: {end: 2000}\nmodules:\n%s", format(modules, 2))), "w[0].x"), -1, 1e-5);
    for (int count = 2; count <= 200; count *= 100) NEAR(get(settled(1, format(modules, count)), "w[-1].x"), -1, 1e-10);
}

// The first ball of each pair strikes the second. Together they go as far as their momentum takes them against the
// drag. The Jacobian leaves out a Collide of over 600.
Test(steady, colliding_bodies_coast_alike_in_any_number) {
    const char *modules =
        "  air: {type: Drag, linear: 0.5}\n  c: {type: Collide, k: 1e4, c: 20}\n"
        "  b: {type: Body, count: %d, m: 1, radius: 0.1, s: [i %% 2, floor(i/2)], v: [i %% 2 == 0, 0]}";
    const double struck =
        get(run(format("dimensions: 2\nrun: {end: 60}\nmodules:\n%s", format(modules, 2))), "b[1].s.x");
    for (int count = 2; count <= 602; count *= 301) {
        sinew_sim *sim = settled(2, format(modules, count));
        NEAR(get(sim, "b[0].s.x + b[1].s.x"), 1 + 1 / 0.5, 1e-6);
        NEAR(get(sim, "b[1].s.x"), struck, 1e-3);
    }
}

// At the first impacts the steps that follow the motion shrink to nothing, which is not rest. The floor bears it all.
Test(steady, a_heap_that_is_still_falling_is_not_taken_for_settled) {
    sinew_sim *sim = load_example("pile");
    OK(sim, sinew_set(sim, "wide", "12"));
    OK(sim, sinew_set(sim, "deep", "6"));
    OK(sim, sinew_set(sim, "floor.friction", "0"));
    OK(sim, sinew_steady(sim));
    NEAR(get(sim, "3000*sum(max(ball[*].radius - ball[*].s.z, 0))"), 864 * 0.01 * G, 1e-6);
    cr_assert_lt(sinew_get_statistics(sim).jacobians, 20);
}

// The damper's force jumps as each foot lands, and there the foot's shear leaves zero.
Test(steady, a_frame_that_lands_on_a_rough_floor_stops_where_a_run_does) {
    const char *modules = "  g: {type: Gravity}\n  floor: {type: Ground, k: 5e3, c: 20, friction: 0.8}\n"
                          "  a: {type: Body, m: 0.05, s: [0, 0.01]}\n  b: {type: Body, m: 0.05, s: [1, 0.02]}\n"
                          "  c: {type: Body, m: 1, s: [0.4, 0.5]}\n  r: {type: Rod, b0: c, b1: a}\n"
                          "  q: {type: Rod, b0: c, b1: b}\n  p: {type: Rod, b0: a, b1: b}";
    sinew_sim *landed = run(format("dimensions: 2\nrun: {end: 3}\nmodules:\n%s", modules));
    NEAR(get(settled(2, modules), "c.s.x"), get(landed, "c.s.x"), 1e-5);
}

// The springs start strained and ring 300 times as fast as the bodies swing over the ridge. Their mean moves as one
// body.
Test(steady, a_stiff_part_that_rings_ends_in_the_basin_of_a_run_at_any_size) {
    const char *modules =
        "  c: {type: Chain, bodies: %1$d, from: 0, to: %1$d - 1, spring: {k: 1e5, l0: 1}, body: {m: 1, v: (-1)^i/3}}\n"
        "  w: {type: Equations, count: %1$d, vars: {x: 'c.body[i].s - i + 1.7'}}\n"
        "  f: {type: Force, count: %1$d, body: 'c.body[i]', f: 'w[i].x - w[i].x^3 - 0.3*body.v'}";
    NEAR(get(run(format("run: {end: 80, dt: 2e-3}\nmodules:\n%s", format(modules, 2))), "w[0].x"), -1, 1e-4);
    for (int count = 2; count <= 400; count *= 200) NEAR(get(settled(1, format(modules, count)), "w[-1].x"), -1, 1e-9);
}

// The walls are far stiffer than anything that the ball feels between them.
Test(steady, a_ball_between_walls_of_the_models_own_stops_where_a_run_does) {
    const char *modules = "  b: {type: Body, count: 8, m: 1, v: [1 + i, 4 - i/2]}\n  air: {type: Drag, linear: 0.5}\n"
                          "  walls: {type: Force, body: 'b[*]', f: ['1e5*(clamp(body.s.x, -1, 1) - body.s.x)',\n"
                          "                                         '1e5*(clamp(body.s.y, -1, 1) - body.s.y)']}";
    sinew_sim *long_run = run(format("dimensions: 2\nrun: {end: 40}\nmodules:\n%s", modules)),
              *sim = settled(2, modules);
    for (int i = 0; i < 8; i++) NEAR(get(sim, format("b[%d].s.x", i)), get(long_run, format("b[%d].s.x", i)), 1e-3);
}

// The coupling of the velocities does no work, so the ring is stable, but its damping is not symmetric.
Test(steady, a_stability_that_nothing_can_decide_is_a_failure) {
    const char *ring = "  e: {type: Equations, count: %1$d, states: {x: 0, v: 0}, der: {x: v,\n"
                       "      v: 'e[(i + 1) %% %1$d].v - e[(i + %1$d - 1) %% %1$d].v - x - %2$g*v'}}";
    settled(1, format(ring, 21, 0.0));
    settled(1, format(ring, 1501, 1.0));
    CONTAINS(failure(1, format(ring, 1501, 0.0), SINEW_FAILED), "cannot tell whether it is stable: 3002 states");
}

// On the way there, its last state passes 1e29.
Test(steady, a_cascade_that_amplifies_its_start_ends_at_zero) {
    for (int start = 0; start < 2; start++) {
        sinew_sim *sim = settled(1, format("  e: {type: Equations, count: 100, states: {u: 1, x: %d},\n"
                                           "      der: {u: -u, x: 'if(i == 0, u, 2*e[i - 1].x) - x'}}",
                                           start));
        NEAR(get(sim, "e[-1].x"), 0, 1e-12);
    }
}

// Past a ratio of 1e16 the Jacobian cannot hold the slow rate, and then a failure is right too.
Test(steady, follows_a_slow_leak_from_a_fast_exchange) {
    for (int power = 2; power <= 10; power += 2)
        for (int variant = 0; variant < 4; variant++) {
            const int collected = variant % 2;
            sinew_sim *sim =
                model(1, format("  e: {type: Equations, states: {a: 1, b: 0, c: 0}, vars: {r: 1e9*(a - b)},\n"
                                "      der: {a: -r, b: r - 1e-%d*b, c: %d*1e-%d*b}}",
                                power, collected, power));
            const sinew_status status = sinew_find_equilibrium(sim, &(sinew_steady_request){.nearest = variant >= 2});
            if (status == SINEW_FAILED && power > 6) continue;
            OK(sim, status);
            NEAR(get(sim, "e.a"), 0, power > 6 ? 1e-5 : 1e-9);
            NEAR(get(sim, "e.c"), collected, power > 6 ? 1e-5 : 1e-9);
        }
}

Test(steady, slides_to_rest_on_a_switch) {
    sinew_sim *sim = settled(1, "  e: {type: Equations, states: {T: 10, wall: 0}, vars: {heat: 5*(T < 20)},\n"
                                "      der: {T: heat - 0.1*T - (T - wall), wall: T - 1.1*wall}}");
    NEAR(get(sim, "e.T"), 20, 1e-12);
    NEAR(get(sim, "e.heat"), 22 - 20 / 1.1, 1e-10);
    sim = settled(1, "  e: {type: Equations, states: {a: 1, b: 0}, der: {a: -sign(a - b), b: sign(a - b)/2}}\n"
                     "  f: {type: Equations, states: {v: 1}, der: {v: 0.3 - sign(v)}}");
    NEAR(get(sim, "e.b"), 1.0 / 3, 1e-9);
    NEAR(get(sim, "f.v"), 0, 1e-15);
}

// Its modes are -3 + 2i sqrt(10) cos(k pi/121), but rounding alone would make some of them grow.
Test(steady, a_flow_through_many_states_is_seen_to_be_stable) {
    settled(1, "  e: {type: Equations, count: 120, states: {x: 0},\n"
               "      der: {x: 'if(i > 0, 10*e[i - 1].x, 0) - 3*x - if(i < 119, e[i + 1].x, 0)'}}");
}

// A drag that pushes, or a wind along a flag, feeds it with no law of the user's own.
Test(steady, a_built_in_law_that_feeds_an_oscillation_shows_at_any_size) {
    const char *pushed =
        "  c: {type: Chain, bodies: %1$d, from: 0, to: %1$d - 1, pin: i == 0, body: {m: 1}, spring: {k: 1}}\n"
        "  air: {type: Drag, linear: -0.2}";
    const char *flag = "  c: {type: Chain, bodies: %1$d, from: [0, 0], to: [%1$d - 1, 0], pin: i == 0, body: {m: 1}, "
                       "spring: {k: 1e3}}\n"
                       "  f: {type: Fin, count: %1$d - 1, b0: 'c.body[i]', b1: 'c.body[i + 1]', c_normal: 1,\n"
                       "      c_tangential: 1e-3, wind: [2, 0]}";
    for (int count = 8; count <= 240; count *= 30) {
        CONTAINS(failure(1, format(pushed, count), SINEW_FAILED), "grows");
        CONTAINS(failure(2, format(flag, (count + 8) / 2), SINEW_FAILED), "grows");
    }
}

// A random network fills its factors, so that at 4,000 bodies they leave out most of it. Its springs cancel in the sum,
// and those to the wall bear the load.
Test(steady, a_network_that_is_dear_to_factor_settles_as_exactly_as_a_small_one) {
    const char *modules = "  b: {type: Body, count: %1$d, m: 1, s: i + 1}\n  wall: {type: Body}\n"
                          "  s: {type: Spring, count: 10*%1$d, k: 1, b0: 'b[i %% %1$d]',\n"
                          "      b1: 'b[(i + 1 + (i*i + floor(i/7)) %% 100003 %% (%1$d - 1)) %% %1$d]'}\n"
                          "  tie: {type: Spring, count: %1$d, k: 10, b0: wall, b1: 'b[i]'}\n"
                          "  load: {type: Force, body: 'b[7]', f: 3}";
    for (int count = 40; count <= 4000; count *= 100)
        NEAR(get(settled(1, format(modules, count)), "sum(b[*].s - tie[*].l0)"), 0.3, 1e-7);
}

// One damper is negative, and the other outweighs it. Most modes hardly fade, so only the pivots of the whole damping
// can prove that none grows.
Test(steady, a_network_that_is_dear_to_factor_is_factored_whole_for_a_proof, .disabled = SANITIZED) {
    sinew_sim *sim = settled(1, "  b: {type: Body, count: 3700, m: 1, s: i + 1}\n  wall: {type: Body}\n"
                                "  s: {type: Spring, count: 37000, k: 1, b0: 'b[i % 3700]',\n"
                                "      b1: 'b[(i + 1 + (i*i + floor(i/7)) % 100003 % 3699) % 3700]'}\n"
                                "  tie: {type: Spring, count: 3700, k: 10, b0: wall, b1: 'b[i]'}\n"
                                "  d: {type: Damper, count: 2, b0: wall, b1: 'b[7]', c: 2 - 3*i}");
    NEAR(get(sim, "b[7].s"), 8, 1e-9);
}

// They fly for long between impacts, and ring on for thousands of the steps that the floor would allow to leapfrog.
Test(steady, discs_that_skid_stop_near_where_a_run_does) {
    sinew_sim *sim = load_example("discs"), *long_run = load_example("discs");
    OK(long_run, sinew_set(long_run, "run.end", "60"));
    OK(long_run, sinew_set(long_run, "run.dt", "5e-4"));
    OK(long_run, sinew_remove(long_run, "motion"));
    OK(long_run, sinew_run(long_run));
    OK(sim, sinew_steady(sim));
    NEAR(get(sim, "discs.circle[0].s.x"), get(long_run, "discs.circle[0].s.x"), 0.02);
}

// Every span rings for hundreds of periods, and sags as one alone does in a run with a heavy drag. The softer one
// swings too far to be linear at first.
Test(steady, a_truss_that_rings_on_is_not_followed_closely_to_the_end) {
    const char *modules =
        "  g: {type: Gravity}\n"
        "  truss: {type: Grid, cols: %d, rows: 3, %s spacing: 0.1, diagonals: true, pin: col %% 12 == 0,\n"
        "      body: {m: 0.1}, spring: {k: %g, c: 1}}\n%s";
    for (int dimensions = SANITIZED ? 3 : 2; dimensions <= 3; dimensions++) {
        const char *layers = dimensions == 3 ? "layers: 2," : "",
                   *lowest = dimensions == 3 ? "min(truss.body[*].s.z)" : "min(truss.body[*].s.y)";
        const double k = dimensions == 3 ? 1e4 : 2e3;
        sinew_sim *span = run(format("dimensions: %d\nrun: {end: 3, dt: 2e-3}\nmodules:\n%s", dimensions,
                                     format(modules, 13, layers, k, "  air: {type: Drag, linear: 2}")));
        sinew_sim *sim = settled(dimensions, format(modules, SANITIZED ? 25 : 61, layers, k, ""));
        NEAR(get(sim, lowest), get(span, lowest), 1e-9);
        cr_assert_lt(sinew_get_statistics(sim).evaluations, 25000);
    }
}

// It ends at its momentum over its drag, after ten million radians of its springs. Undamped, those ring all the way.
Test(steady, the_lightest_drag_is_not_taken_for_none) {
    const char *modules =
        "  c: {type: Chain, bodies: 4, from: 0, to: 3, spring: {k: 1e6, c: %g}, body: {m: 1, v: 4*(i == 0)}}\n"
        "  d: {type: Drag, linear: 1e-4}";
    NEAR(get(settled(1, format(modules, 10.0)), "c.body[0].s"), 1e4, 1e-2);
    if (!SANITIZED) CONTAINS(failure(1, format(modules, 0.0), SINEW_FAILED), "depends on its path");
}

// A spring holds the row together, and it would coast for 1,000 km.
Test(steady, a_large_jam_that_coasts_too_far_to_follow_is_a_failure, .disabled = SANITIZED) {
    const char *modules = "  air: {type: Drag, linear: 1e-6}\n  c: {type: Collide, k: 1e4, c: 20}\n"
                          "  b: {type: Body, count: 602, m: 1, radius: 0.1, s: 0.199*i, v: 1}\n"
                          "  tie: {type: Spring, b0: 'b[0]', b1: 'b[-1]', k: 100, l0: 119.499}";
    CONTAINS(failure(1, modules, SINEW_FAILED), "depends on its path");
}

// Each flag has over 400 states, and a joint, a floor with friction or a body that turns.
Test(steady, flutter_shows_whatever_else_a_large_part_has) {
    const char *flag =
        "  c: {type: Chain, bodies: 70, from: [0, 0, 0], to: [69, 0, 0], pin: i == 0, body: {m: 1}, spring: {k: 1e3}}\n"
        "  f: {type: Fin, count: 69, b0: 'c.body[i]', b1: 'c.body[i + 1]', c_normal: 1,\n"
        "      c_tangential: 1e-3, wind: [2, 0, 0]}\n"
        "  air: {type: Drag, body: tail, linear: 0.01, wind: [2, 0, 0]}\n%s";
    const char *const others[] = {
        "  tail: {type: Body, m: 1, s: [70, 0, 0]}\n  r: {type: Rod, b0: 'c.body[-1]', b1: tail}",
        "  tail: {type: Body, m: 1, s: [70, 0, 0]}\n  s: {type: Spring, b0: 'c.body[-1]', b1: tail, k: 1e3}\n"
        "  floor: {type: Ground, k: 1e3, friction: 0.5, height: -1000}",
        "  tail: {type: RigidBody, m: 1, inertia: [1, 1, 1], s: [70, 0, 0]}\n  p: {type: Point, body: tail}\n"
        "  s: {type: Spring, b0: 'c.body[-1]', b1: p, k: 1e3}"};
    for (size_t k = 0; k < (SANITIZED ? 1 : 3); k++)
        CONTAINS(failure(3, format(flag, others[k]), SINEW_FAILED), "grows");
}

Test(steady, a_negative_damper_shows_between_moving_bodies) {
    const char *modules =
        "  c: {type: Chain, bodies: 240, from: 0, to: 239, pin: i == 0, body: {m: 1}, spring: {k: 1}}\n"
        "  d: {type: Damper, b0: 'c.body[7]', b1: 'c.body[8]', c: -0.2}";
    CONTAINS(failure(1, modules, SINEW_FAILED), "grows");
}

// The motion of the first ball fades, and touches no other. The tenth is pushed round its place, and so would spiral
// out at half the excess of that push over its drag.
Test(steady, a_crowd_whose_motion_has_faded_may_still_be_unstable) {
    const char *modules = "  air: {type: Drag, linear: 0.01}\n  c: {type: Collide, k: 1e4, c: 20, friction: 0.5}\n"
                          "  b: {type: Body, count: 102, m: 1, radius: 0.1, s: [i, 0], v: [i == 0, 0]}\n"
                          "  hold: {type: Force, count: 102, body: 'b[i]',\n"
                          "         f: ['i - body.s.x + (i == 9)*%1$g*body.s.y - (i == 0)*body.v.x',\n"
                          "             '-body.s.y - (i == 9)*%1$g*(body.s.x - i)']}";
    sinew_sim *probe = model(1, "  b: {type: Body, m: 1}");
    sinew_linear_model linear;
    OK(probe, sinew_linearize(probe, NULL, &linear));
    if (linear.why_no_modes) cr_skip_test("%s", linear.why_no_modes);
    CONTAINS(failure(2, format(modules, 0.0102), SINEW_FAILED), "grows at a rate of 0.0001/s");
    if (!SANITIZED) NEAR(get(settled(2, format(modules, 0.0098)), "b[0].s.x"), 0, 1e-6);
}

// Some contacts end at the limit of their friction, which is no sign of growth. The walls bear no weight.
Test(steady, a_rough_heap_between_walls_of_the_models_own_is_stable) {
    sinew_sim *sim =
        settled(2, "  g: {type: Gravity}\n  air: {type: Drag, linear: 0.05}\n"
                   "  b: {type: Body, count: 60, m: 0.01, radius: 'uniform(0.007, 0.01)',\n"
                   "      s: '0.021*[i % 10, floor(i/10) + 0.5]', v: ['normal(0, 0.05)', 0]}\n"
                   "  floor: {type: Ground, k: 3000, c: 3, friction: 0.5}\n"
                   "  touch: {type: Collide, k: 3000, c: 2, friction: 0.5}\n"
                   "  walls: {type: Force, body: 'b[*]', f: ['3000*(clamp(body.s.x, 0, 0.21) - body.s.x)', 0]}");
    NEAR(get(sim, "3000*sum(max(b[*].radius - b[*].s.y, 0))"), 60 * 0.01 * G, 1e-6);
}
