#include "oscillator.h"

#include <sinew/fit.h>

#define BY(...) ((const char *const[]){__VA_ARGS__, NULL})
#define STATES(states, rates) "modules:\n  e: {type: Equations, states: {" states "}, der: {" rates "}}\n"

static sinew_derivatives differentiate(const char *yaml, const char *measure, const char *const *by) {
    sinew_sim *sim = load(yaml);
    sinew_derivatives found;
    OK(sim, sinew_gradient(sim, &(sinew_gradient_request){.measure = LIST({"y", measure}), .by = by}, &found));
    return found;
}

static void expect_failure(const char *yaml, const char *measure, const char *by, sinew_status status,
                           const char *words) {
    sinew_sim *sim = load(yaml);
    const sinew_gradient_request request = {.measure = LIST({"y", measure}), .by = BY(by)};
    cr_assert_eq(sinew_gradient(sim, &request, &(sinew_derivatives){0}), status, "%s", sinew_error(sim));
    cr_assert(strstr(sinew_error(sim), words), "%s", sinew_error(sim));
    cr_assert_null(read_file(scratch_path("gradient.csv")));
}

Test(gradient, of_an_oscillator_by_params_constants_and_start_values) {
    const sinew_derivatives found = differentiate(OSCILLATOR, "b.s", BY("k", "spring.c", "b.v"));
    NEAR(found.values[0], position_at(1, 100, 1), 1e-9);
    NEAR(found.derivatives[0], (position_at(1, 100.001, 1) - position_at(1, 99.999, 1)) / 0.002, 1e-9);
    NEAR(found.derivatives[1], (position_at(1, 100, 1.0001) - position_at(1, 100, 0.9999)) / 0.0002, 1e-8);
    NEAR(found.derivatives[2], position_at(1, 100, 1) - 1, 1e-9);
    cr_assert(strstr(read_file(scratch_path("gradient.csv")), "name,y\nk,"));
}

// Each has a closed form, by its one param p.
Test(gradient, matches_closed_forms) {
    const double fall = sqrt(2 / 9.81);
    const struct {
        const char *what, *yaml, *measure;
        double expected;
    } cases[] = {
        {"a value of zero", "params: {p: 0}\nrun: {end: 2}\n" STATES("x: 1", "x: -p*x"), "e.x", -2},
        {"no states", "params: {p: 2}\nrun: {end: 1}\nmodules: {e: {type: Equations, vars: {y: exp(-p*t)}}}\n", "e.y",
         -exp(-2)},
        {"a level that moves with the time",
         "params: {p: 1.3}\nrun: {end: 4}\n" STATES("x: 0, y: 0", "x: p, y: x > t/2 + 1"), "e.y", 1 / (0.8 * 0.8)},
        {"sliding over a kink in the time",
         "params: {p: 0.5}\nrun: {end: 2}\n" STATES("x: 0, y: 0", "x: '-5*sign(x - min(sin(t), p))', y: x"), "e.y",
         2 - M_PI / 6},
        {"stiffness", "params: {p: 1}\nrun: {end: 3}\n" STATES("x: 1, y: 1", "x: -p*x, y: 1e9*(x - y)"), "e.y",
         -3 * exp(-3)},
        {"a wire of many chunks",
         "params: {p: 2}\nrun: {end: 1}\nmodules: {e: {type: Equations, count: 3000, states: {x: 1}, der: {x: "
         "-0.5*p*x}}}",
         "e[7].x", -exp(-1) / 2},
        {"bodies at rest, under drags that are alike in pairs",
         "dimensions: 2\nparams: {p: 0}\nrun: {end: 1}\nmodules:\n  b: {type: Body, count: 4, m: 1, v: [p, 0]}\n"
         "  d: {type: Drag, count: 4, body: 'b[i]', linear: 1 + floor(i/2)}\n",
         "sum(b[*].v.x)", 2 * exp(-1) + 2 * exp(-2)},
        {"the end", "params: {p: 2}\nrun: {end: p}\n" STATES("x: 1", "x: -x"), "e.x", -exp(-2)},
        {"a switch in time", "params: {p: 0.4}\nrun: {end: 1}\n" STATES("x: 0", "x: 'if(t > p, 1, 0) - x'"), "e.x",
         -exp(-0.6)},
        {"a switch on a state", "params: {p: 0.4}\nrun: {end: 1}\n" STATES("x: 0", "x: 'if(x > p, 3, 1)'"), "e.x", -2},
        {"friction that stops", "params: {p: 2}\nrun: {end: 1}\n" STATES("x: 0, v: 1", "x: v, v: -p*sign(v)"), "e.x",
         -1.0 / 8},
        {"a stop exactly on a jump", "params: {p: 2}\nrun: {end: 1}\n" STATES("x: 0, v: p", "x: v, v: -2*(v > p/2)"),
         "e.x", 0.75},
        {"a stop on a jump at zero", "params: {p: 2}\nrun: {end: 1}\n" STATES("x: 0, v: 1", "x: v, v: -p*(v > 0)"),
         "e.x", -1.0 / 8},
        {"a rest on a jump that moves along",
         "params: {p: 2}\nrun: {end: 1}\n" STATES("x: 0, v: p", "x: v, v: -(v > p)"), "e.x", 1},
        {"friction that lets go", "params: {p: 0.5}\nrun: {end: 2}\n" STATES("v: 0", "v: t - p*sign(v)"), "e.v", -1.5},
        {"a clutch", "params: {p: 2}\nrun: {end: 3}\n" STATES("a: 1, b: 0", "a: -sign(a - b), b: sign(a - b)/p"), "e.a",
         -1.0 / 9},
        {"a timed event",
         "params: {p: 0.4}\nrun: {end: 1}\n" STATES("x: 0", "x: -x") "  kick: {type: Event, at: p, set: {e.x: 1}}\n",
         "e.x", exp(-0.6)},
        {"a stop",
         "params: {p: 2}\nrun: {end: 9}\n" STATES("x: 1",
                                                  "x: -p*x") "  low: {type: Event, when: e.x < 0.5, stop: true}\n",
         "t", -log(2) / 4},
        {"bounces that come to rest",
         "params: {p: 0.5}\nrun: {end: 3}\n" STATES("area: 0",
                                                    "area: b.s") "  b: {type: Body, m: 1, s: 1}\n"
                                                                 "  g: {type: Force, body: b, f: -9.81}\n  hit: {type: "
                                                                 "Event, when: b.s < 0, set: {b.v: -p*b.v}}\n",
         "e.area", 4 * fall * 0.25 / (0.875 * 0.875)},
        {"the length of a delay",
         "params: {p: 0.7}\nrun: {end: 1}\n" STATES("x: 1", "x: -d.y") "  d: {type: Delay, u: e.x, delay: p}\n", "e.x",
         1},
        {"a loop through a delay",
         "params: {p: 1}\nrun: {end: 2.5}\n" STATES("x: 1", "x: -p*d.y") "  d: {type: Delay, u: e.x, delay: 1}\n",
         "e.x", -1.5 + 0.25},
        {"a delay of whole ticks",
         "params: {p: 1}\nrun: {end: 0.75}\nmodules:\n  c: {type: Equations, every: 0.1, vars: {y: p*(1 + t)}}\n"
         "  d: {type: Delay, u: c.y, delay: 0.2}\n  f: {type: Equations, every: 0.1, vars: {y: d.y}}\n",
         "f.y", 1.5},
        {"a delay that a state bends", // z = 2 - T, where T = 0.3 + 0.2 sin(p T)
         "params: {p: 1}\nrun: {end: 2}\n" STATES(
             "x: 0, z: 0", "x: p, z: d.y") "  d: {type: Delay, u: 1, delay: 0.3 + 0.2*sin(e.x)}\n",
         "e.z", -0.2 * 0.372855184 * cos(0.372855184) / (1 - 0.2 * cos(0.372855184))},
        // z = 2 - exp(S - 3) - exp(T - 3), where S = 0.515 + 0.206 sin(p S) and T = S + 0.366 + 0.2 cos(p T)
        {"two such delays in a row",
         "params: {p: 1}\nrun: {end: 3}\nmodules:\n"
         "  e: {type: Equations, states: {x: 0, z: 0}, der: {x: p + 0*d.y, z: d.y + h.y - z}}\n"
         "  d: {type: Delay, u: 1, delay: 0.515 + 0.206*sin(e.x)}\n"
         "  h: {type: Delay, u: d.y, delay: 0.366 + 0.2*cos(e.x)}\n",
         "e.z", -0.00328759997},
        {"a direction that reverses",
         "dimensions: 2\nparams: {p: 1}\nrun: {end: 2}\nmodules:\n  b: {type: Body, m: 1, v: [p, 0]}\n"
         "  f: {type: Force, body: b, f: '[-1, 0] - 0.5*b.v/norm(b.v)'}\n",
         "b.v.x", 1.0 / 3},
        {"a direction that reverses within a fixed step",
         "dimensions: 2\nparams: {p: 1}\nrun: {end: 2, dt: 0.1}\nmodules:\n  b: {type: Body, m: 1, v: [p, 0]}\n"
         "  f: {type: Force, body: b, f: '[-1, 0] - 0.5*b.v/norm(b.v)'}\n",
         "b.v.x", 1.0 / 3},
        {"the cut of atan2", "params: {p: 1}\nrun: {end: 4}\n" STATES("a: 0, z: 0", "a: p, z: 'atan2(sin(a), cos(a))'"),
         "e.z", 8 - 2 * M_PI * M_PI},
        {"the edge of a domain", "params: {p: -0.8}\nrun: {end: 1.5}\n" STATES("x: p, z: 0", "x: 1, z: isnan(sqrt(x))"),
         "e.z", -1},
        {"a sampled gain",
         "params: {p: 2}\nrun: {end: 1}\n" STATES("x: 1",
                                                  "x: law.y") "  law: {type: PID, error: -e.x, kp: p, every: 0.1}\n",
         "e.x", -pow(0.8, 9)},
        {"a clock's period",
         "params: {p: 0.4}\nrun: {end: 1}\n" STATES("x: 0",
                                                    "x: law.u") "  law: {type: Equations, every: p, vars: {u: t}}\n",
         "e.x", 2 - 6 * 0.4},
        {"a past extreme",
         "params: {p: 2}\nrun: {end: 3}\n" STATES("x: 0, v: 1", "x: v, v: -p^2*x") "  m: {type: Stats, u: e.x}\n",
         "m.max", -0.25},
        {"a transfer function",
         "params: {p: 2}\nrun: {end: 1}\nmodules: {f: {type: TransferFunction, u: 1, num: [p], den: [1, p]}}\n", "f.y",
         exp(-2)},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const double found = *differentiate(cases[k].yaml, cases[k].measure, BY("p")).derivatives;
        cr_expect(fabs(found / cases[k].expected - 1) < 1e-5, "%s: %.9g, not %.9g", cases[k].what, found,
                  cases[k].expected);
    }
}

// The start of a state is the derived value, so the gradient is that value's own derivative.
Test(gradient, through_derived_values_of_any_scale) {
    const struct {
        const char *p, *k;
        double expected;
    } cases[] = {
        {"101325.125", "sqrt(p - 101325)", sqrt(2)},
        {"101326", "sqrt(p - 101325)", 0.5},
        {"101325", "tanh(10*(p - 101325))", 10},
        {"0.05001", "1/(p - 0.05)^3", -3e20},
        {"0", "p/(p + 1e-9)", 1e9},
        {"1e-11", "1 + p", 1},
        {"1e-30", "1 + p", 1},
        {"0", "1e12 + p", 1},
        {"1", "1 + 1e-12*p", 1e-12},
        {"1e-11", "exp(p) - 1", 1},
        {"0", "(101325 + p) - 101325", 1},
        {"2e-12", "1/p", -2.5e23},
        {"0", "abs(p)", 0},
        {"0", "1 + p^4", 0},
        {"0", "p^4", 0},
        {"0", "max(p, 1e-9)", 0},
        {"5e-13", "max(p, 1e-12)", 0},
        {"1.0000001", "max(p, 1)", 1},
        {"0.9999999", "max(p, 1)", 0},
        {"1.5", "floor(p)", 0},
        {"0.3", "(p + 0.1) - p", 0},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *yaml =
            format("params: {p: %s, k: '%s'}\nrun: {end: 1}\n" STATES("x: k", "x: 0"), cases[k].p, cases[k].k);
        const double found = *differentiate(yaml, "e.x", BY("p")).derivatives, expected = cases[k].expected;
        cr_expect(fabs(found - expected) <= (expected == 0 ? 1e-12 : 1e-7 * fabs(expected)), "%s at %s: %.9g, not %.9g",
                  cases[k].k, cases[k].p, found, expected);
    }
}

Test(gradient, by_a_small_value_that_is_added_to_a_large_one) {
    const char *const small = "params: {p: 1e-11, k: 1 + p}\nrun: {end: 2}\n";
    const struct {
        const char *modules, *measure;
        double expected;
    } cases[] = {
        {STATES("x: 1", "x: -k*x"), "e.x", -2 * exp(-2)},
        {STATES("x: 1", "x: 1 - x + p*sin(50*t)"), "e.x", (sin(100) - 50 * cos(100) + 50 * exp(-2)) / 2501},
        {STATES("x: 0", "x: -x") "  kick: {type: Event, at: 1 + p, set: {e.x: 1}}\n", "e.x", exp(-1)},
        {"modules: {f: {type: TransferFunction, u: 1, num: [1], den: [1, 1 + p]}}\n", "f.y", 3 * exp(-2) - 1},
        {STATES("x: 1, v: 0", "x: 1 - x + p*t, v: 0.5 - sign(v)"), "e.x", 1 + exp(-2)},
        {STATES("x: 0, v: 0", "x: k, v: 0.5 - sign(v)"), "e.x", 2},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        NEAR(*differentiate(format("%s%s", small, cases[k].modules), cases[k].measure, BY("p")).derivatives,
             cases[k].expected, 1e-6);
}

Test(gradient, refuses_a_derived_value_that_jumps_however_little) {
    const char *const values[] = {"floor(p)", "1e-15*(p > 1)", "sqrt(p - 1)"};
    for (size_t k = 0; k < 3; k++)
        expect_failure(format("params: {p: 1, k: '%s'}\nrun: {end: 1}\n" STATES("x: k", "x: 0"), values[k]), "e.x", "p",
                       SINEW_FAILED, "k jumps");
}

// An elastic collision lasts pi*sqrt(m/k) for the reduced mass, and the struck ball loses half of that.
Test(gradient, through_an_opaque_law) {
    const sinew_derivatives found =
        differentiate("run: {end: 2}\nmodules:\n  a: {type: Body, m: 1, radius: 0.1, v: 1}\n"
                      "  b: {type: Body, m: 1, radius: 0.1, s: 1}\n  hit: {type: Collide, k: 200}\n",
                      "b.s", BY("hit.k", "b.radius"));
    NEAR(found.derivatives[0], acos(-1) * sqrt(0.5 / 200) / (4 * 200), 1e-8);
    NEAR(found.derivatives[1], 1, 1e-5);
}

// Its slope jumps at each row, in a model that has not yet moved.
Test(gradient, over_the_rows_of_a_table) {
    write_file("road.csv", "x,y\n0,0\n5,0\n6,1\n");
    const sinew_derivatives found =
        differentiate("params: {p: 15}\nrun: {end: 1}\n" STATES(
                          "x: 0, v: 0", "x: v, v: p*road.slope") "  road: {type: Table, file: road.csv, u: p*t}\n",
                      "e.x", BY("p"));
    NEAR(*found.derivatives, 5.5 / 225, 1e-7);
}

// A step ends a rounding error short of the middle row. The speed is the table's value, so a later start loses its
// last.
Test(gradient, over_a_row_that_a_step_barely_misses) {
    write_file("road.csv", "x,y\n0,0\n0.3,1\n0.7,0.5\n");
    const sinew_derivatives found =
        differentiate("params: {p: 2.599, s: 0.945}\nrun: {end: 2}\n" STATES(
                          "x: 0, v: 0", "x: v, v: p*road.slope") "  road: {type: Table, file: road.csv, u: p*t - s}\n",
                      "e.x", BY("s"));
    NEAR(*found.derivatives, -0.5 / 2.599, 1e-6);
}

Test(gradient, leaves_fixed_steps_that_would_hide_a_jump) {
    const sinew_derivatives found = differentiate(
        "params: {p: 0.4}\nrun: {dt: 0.03, end: 1}\n" STATES("x: 0", "x: 'if(x > p, 3, 1)'"), "e.x", BY("p"));
    cr_assert(found.left_fixed_steps);
    NEAR(*found.derivatives, -2, 1e-6);
}

Test(gradient, says_where_there_is_none) {
    expect_failure("params: {p: 1}\nrun: {end: 3}\n" STATES(
                       "x: 0, v: p", "x: v, v: -x") "  top: {type: Event, when: e.x > 1, set: {e.v: 5}}\n",
                   "e.x", "p", SINEW_FAILED, "top only grazes");
    expect_failure("params: {p: 1}\nrun: {end: 1}\n" STATES("x: 0", "x: floor(p)"), "e.x", "p", SINEW_FAILED,
                   "no derivative by p");
    expect_failure("params: {p: 1}\nrun: {end: 1}\n" STATES("x: 0, v: p", "x: v > 1, v: 0"), "e.x", "p", SINEW_FAILED,
                   "the least change makes the rate of e.x jump");
    expect_failure("params: {p: 1}\nrun: {end: 1}\n" STATES("x: 0, v: p", "x: (v > p) + (v == 1), v: 0"), "e.x", "p",
                   SINEW_FAILED, "the least change makes the rate of e.x jump");
}

Test(gradient, refuses_what_is_no_value) {
    expect_failure(OSCILLATOR, "b.s", "b.a", SINEW_INVALID, "b.a is computed");
    expect_failure(OSCILLATOR, "b.s", "2*k", SINEW_INVALID, "2*k");
    expect_failure(OSCILLATOR, "b.x", "k", SINEW_INVALID, "--measure");
}

// A ball meets a fixed sphere that is as good as a plane, after 0.01 s. It rings at 100 rad/s along the normal.
#define BALL_ON_SPHERE(across, friction)                                                                               \
    "dimensions: 2\nparams: {h: 0.01, mu: " friction ", k: 1e4, late: 0.02}\nrun: {end: 0.025, dt: 2e-5}\nmodules:\n"  \
    "  earth: {type: Body, radius: 1e4, s: [0, -1e4]}\n"                                                               \
    "  ball: {type: Body, m: 1, radius: 0.1, s: [0, 0.1 + h], v: [" across ", -1]}\n"                                  \
    "  hit: {type: Collide, k: k, friction: mu}\n"

// It loses mu times the impulse, which is 1 - cos(w (t - h)).
Test(gradient, through_spheres_that_slide) {
    const sinew_derivatives found = differentiate(BALL_ON_SPHERE("3", "0.2"), "ball.v.x", BY("mu", "h", "k"));
    NEAR(found.derivatives[0], cos(1.5) - 1, 1e-4);
    NEAR(found.derivatives[1], 0.2 * 100 * sin(1.5), 1e-2);
    NEAR(found.derivatives[2] * 1e4, -0.2 * sin(1.5) * 1.5 / 2, 1e-4);
}

// It rings across the contact too, from the time that they meet.
Test(gradient, through_spheres_that_stick) {
    const double w = 100 * sqrt(2.0 / 7), phase = w * 0.015;
    const sinew_derivatives found = differentiate(BALL_ON_SPHERE("0.1", "1"), "ball.v.x", BY("mu", "h", "k"));
    NEAR(found.derivatives[0], 0, 1e-9);
    NEAR(found.derivatives[1], 0.1 * w * sin(phase), 1e-4);
    NEAR(found.derivatives[2] * 1e4, -0.1 * sin(phase) * phase / 2, 1e-6);
}

#define DISCS                                                                                                          \
    "  a: {type: RigidBody, m: 1, circles: [[0, 0, r]], v: [2, 0], omega: 5}\n"                                        \
    "  b: {type: RigidBody, m: 2, circles: [[0, 0, 0.1]], s: [0.2, y]}\n"

// Wherever the steps fall, the damper's jump and the start of the slip move with the time that they meet.
Test(gradient, of_a_collision_does_not_hang_on_the_steps) {
    const char *const laws[] = {"c: 5", "c: 5, friction: 0.3", "friction: 0.3"}, *const steps[] = {"1.3e-4", "2e-4",
                                                                                                   "7e-5"};
    for (size_t law = 0; law < 3; law++) {
        double first = 0;
        for (size_t k = 0; k < 3; k++) {
            const char *yaml =
                format("dimensions: 2\nparams: {r: 0.1, y: 0.08}\nrun: {end: 0.02, dt: %s}\nmodules:\n" DISCS
                       "  hit: {type: Collide, k: 1e4, %s}\n",
                       steps[k], laws[law]);
            const double slope = differentiate(yaml, "b.v.x", BY("r")).derivatives[0];
            if (k == 0) first = slope;
            NEAR(slope, first, 1e-6 * fabs(first));
        }
    }
}

Test(gradient, through_discs_that_rub_and_turn) {
    const char *yaml =
        "dimensions: 2\nparams: {mu: 0.3, y: 0.08, c: 5, r: 0.1}\nrun: {end: 0.05, rtol: 1e-11}\nmodules:\n" DISCS
        "  hit: {type: Collide, k: 1e4, c: c, friction: mu}\n";
    const char *const *by = BY("mu", "y", "c", "r");
    const sinew_derivatives found = differentiate(yaml, "b.omega", by);
    for (size_t k = 0; by[k]; k++) {
        double sides[2], step = 0;
        for (int side = 0; side < 2; side++) {
            sinew_sim *sim = load(yaml);
            step = 1e-4 * get(sim, by[k]);
            OK(sim, sinew_set_number(sim, by[k], get(sim, by[k]) + (side ? step : -step)));
            sides[side] = get(run_to_end(sim), "b.omega");
        }
        const double slope = (sides[1] - sides[0]) / (2 * step);
        NEAR(found.derivatives[k], slope, 1e-5 * fabs(slope));
    }
}

// By the kick the stretch is 0.1 sin(w (late - h))/w, and it rings on from there.
Test(gradient, through_friction_and_a_kick_whose_time_moves) {
    const char *yaml = BALL_ON_SPHERE("0.1", "1") "  kick: {type: Event, at: late, set: {ball.v.x: 0.2}}\n";
    const double w = 100 * sqrt(2.0 / 7), before = 0.01 * w, after = 0.005 * w;
    const sinew_derivatives found = differentiate(yaml, "ball.v.x", BY("late", "h"));
    NEAR(found.derivatives[0], 0.2 * w * sin(after) + 0.1 * w * sin(before - after), 1e-4);
    NEAR(found.derivatives[1], 0.1 * w * cos(before) * sin(after), 1e-4);
}

// The balls start touching, so several contacts begin together. Speeds depend on the damping only through c/sqrt(k).
Test(gradient, through_a_row_of_balls_that_touch) {
    const sinew_derivatives found =
        differentiate("run: {end: 0.2}\nmodules:\n  hit: {type: Collide, k: 1e6, c: 100}\n"
                      "  ball: {type: Body, count: 4, m: 1, radius: 0.5, s: i - 0.1*(i == 0), v: 1*(i == 0)}\n",
                      "ball[3].v", BY("hit.k", "hit.c", "ball[0].v"));
    cr_assert_lt(found.derivatives[1], -1e-4);
    NEAR(1e6 * found.derivatives[0], -100 * found.derivatives[1] / 2, 1e-7);
    NEAR(found.derivatives[2], found.values[0], 1e-7);
}

// Which it meets first hangs on y, but without a damper no force jumps.
Test(gradient, through_two_rough_contacts_that_begin_together) {
    const char *yaml = "dimensions: 2\nparams: {y: 0}\nrun: {end: 0.3, rtol: 1e-11}\nmodules:\n"
                       "  cue: {type: Body, m: 1, radius: 0.1, s: [-0.3, y], v: [1, 0]}\n"
                       "  b: {type: Body, count: 2, m: 1, radius: 0.1, s: [0, 0.24*i - 0.12]}\n"
                       "  hit: {type: Collide, k: 1e4, friction: 0.3}\n";
    sinew_sim *aside = run(format("%sset: {y: 1e-6}\n", yaml));
    NEAR(*differentiate(yaml, "b[0].v.x", BY("y")).derivatives, get(aside, "b[0].v.x - b[1].v.x") / 2e-6, 1e-3);
}
