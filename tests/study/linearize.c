#include "linear.h"

static double entry(sinew_matrix matrix, const char *row, const char *column) {
    for (const sinew_matrix_entry *each = matrix.entries; each < matrix.entries + matrix.entry_count; each++)
        if (strcmp(matrix.rows.names[each->row], row) == 0 && strcmp(matrix.columns.names[each->column], column) == 0)
            return each->value;
    return 0;
}

static const char *const LOOP = "params: {p: 100}\nmodules:\n  w: {type: Body}\n  a: {type: Body, m: 2, s: 1}\n"
                                "  s: {type: Spring, b0: w, b1: a, k: p, c: 3}\n  g: {type: Gravity}\n"
                                "  pid: {type: PID, error: 1 - a.s, kp: 10}\n  f: {type: Force, body: a, f: pid.y}";

Test(linearize, a_chain_between_walls_has_the_modes_of_the_closed_form) {
    const sinew_linear_model linear =
        linearized("modules:\n  c: {type: Chain, bodies: 7, from: 0, to: 1, pin: i == 0 or i == last, body: {m: 2},\n"
                   "      spring: {k: 100, c: 0.1}}",
                   (sinew_linear_request){.write_files = true});
    cr_assert_eq(linear.a.rows.count, 10);
    cr_assert_str_eq(linear.a.rows.names[2], "c.body[2].s");
    if (linear.why_no_modes) cr_skip_test("%s", linear.why_no_modes);
    const table modes = read_table("modes.csv");
    cr_assert_eq(modes.rows, 5);
    for (int k = 0; k < 5; k++) {
        const double rate = 2 * sqrt(50) * sin((k + 1) * M_PI / 12);
        NEAR(cell(modes, k, "frequency"), rate / (2 * M_PI), 1e-10);
        NEAR(cell(modes, k, "damping_ratio"), 0.1 / 100 * rate / 2, 1e-10);
    }
}

Test(linearize, disturbs_sums_wires_outputs_and_constants) {
    const sinew_linear_model linear =
        linearized(LOOP, (sinew_linear_request){.inputs = LIST("a.f", "f.f", "pid.y", "pid.error", "g.g", "s.l0"),
                                                .outputs = LIST("y=a.s^2", "f.f", "a,b=a.a"),
                                                .write_files = true});
    const double expected[] = {0.5, 0.5, 0.5, 5, -1, 50};
    for (size_t k = 0; k < 6; k++) NEAR(entry(linear.b, "a.v", linear.b.columns.names[k]), expected[k], 1e-9);
    NEAR(entry(linear.a, "a.v", "a.s"), -55, 1e-9);
    NEAR(entry(linear.c, "y", "a.s"), 2, 1e-9);
    NEAR(entry(linear.d, "f.f", "pid.error"), 10, 1e-9);
    NEAR(entry(linear.d, "f.f", "a.f"), 0, 0);
    CONTAINS(read_file(scratch_path("D.csv")), "name,a.f,f.f,pid.y,pid.error,g.g,s.l0\ny,0,");
    CONTAINS(read_file(scratch_path("D.csv")), "\n\"a,b\",");
}

Test(linearize, leaves_the_run_as_it_was) {
    const char *yaml = format("run: {dt: 0.01, end: 1}\n%s", LOOP);
    sinew_sim *sim = load(yaml);
    sinew_linear_model linear;
    OK(sim, sinew_step(sim, 10));
    OK(sim, sinew_linearize(sim, &(sinew_linear_request){.inputs = LIST("a.f", "f.f", "g.g")}, &linear));
    OK(sim, sinew_run(sim));
    NEAR(get(sim, "a.s"), get(run(yaml), "a.s"), 0);
}

Test(linearize, is_accurate_at_any_scale) {
    for (int power = -12; power <= 12; power += 3) {
        const sinew_linear_model linear =
            linearized(format("params: {u: 1e%d}\nmodules:\n  e: {type: Equations, states: {x: u, y: 0},\n"
                              "      der: {x: u*tanh(x/u), y: 5 + atan(y/u) + log(x/u)}}",
                              power),
                       (sinew_linear_request){0});
        NEAR(entry(linear.a, "e.x", "e.x") * cosh(1) * cosh(1), 1, 1e-7);
        NEAR(entry(linear.a, "e.y", "e.x") * pow(10, power), 1, 1e-7);
        NEAR(entry(linear.a, "e.y", "e.y") * pow(10, power), 1, 1e-7);
    }
}

Test(linearize, sees_a_contact_only_while_it_touches) {
    for (int side = -1; side <= 1; side += 2) {
        const char *modules = "modules:\n  a: {type: Body, m: 1, s: %d*1e-6}\n  floor: {type: Ground, k: 1e4}";
        NEAR(entry(linearized(format(modules, side), (sinew_linear_request){0}).a, "a.v", "a.s"), side < 0 ? -1e4 : 0,
             1e-4);
    }
}

Test(linearize, a_large_model_gets_matrix_market_and_no_modes) {
    const sinew_linear_model linear = linearized(
        "modules:\n  c: {type: Chain, bodies: 1101, from: 0, to: 1100, pin: i == 0, body: {m: 1}, spring: {k: 4}}",
        (sinew_linear_request){.outputs = LIST("c.body[-1].s"), .write_files = true});
    CONTAINS(linear.why_no_modes, "2200 states");
    CONTAINS(read_file(scratch_path("A.mtx")),
             format("%%%%MatrixMarket matrix coordinate real general\n2200 2200 %d\n1 2 1\n", 1100 + 3 * 1100 - 2));
    CONTAINS(read_file(scratch_path("C.mtx")), "\n1 2200 1\n1 2199 1\n");
    CONTAINS(read_file(scratch_path("states.csv")), "index,name\n1,c.body[1].s\n2,c.body[1].v\n");
    cr_assert_null(read_file(scratch_path("modes.csv")));
}

// The bodies are at 0, 1, 4, 9 and so on, so their mean is (n - 1)(2n - 1)/6 and the last spring is the longest.
Test(linearize, outputs_may_read_all_of_a_large_model) {
    const int n = 1200;
    const sinew_linear_model linear = linearized(
        format("modules:\n  c: {type: Chain, bodies: %d, from: 0, to: 1, body: {m: 2, s: i^2, v: 3}, spring: {k: 4}}",
               n),
        (sinew_linear_request){.outputs = LIST("c.spring[*].length", "mean=mean(c.body[*].s)",
                                               "root=sqrt(sum(c.body[*].kinetic))", "most=max(c.spring[*].length)",
                                               "spread=sum((c.body[0:3].s - mean(c.body[0:3].s))^2)",
                                               "kink=if(c.body[0].s > 0, c.body[0].s, 0)", "seven=7",
                                               "gone=c.body[5].s - initial(c.body[5].s)")});
    cr_assert_eq(linear.c.entry_count, (size_t)(2 * (n - 1) + n + n + 2 + 3 + 1 + 1));
    NEAR(entry(linear.c, "c.spring[700].length", "c.body[700].s"), -1, 1e-9);
    NEAR(entry(linear.c, "mean", "c.body[33].s") * n, 1, 1e-7);
    NEAR(entry(linear.c, "root", "c.body[900].v") * sqrt(n), 1, 1e-7);
    NEAR(entry(linear.c, "most", "c.body[1199].s"), 1, 1e-7);
    NEAR(entry(linear.c, "spread", "c.body[2].s"), 2 * (4 - 5.0 / 3), 1e-7);
    NEAR(entry(linear.c, "kink", "c.body[0].s"), 0.5, 1e-9);
    NEAR(entry(linear.c, "gone", "c.body[5].s"), 1, 1e-9);
}

static const char *objection(const char *modules, const char *input, const char *output, sinew_status expected) {
    return refusal_of(modules, (sinew_linear_request){.inputs = LIST(input), .outputs = LIST(output)}, expected);
}

Test(linearize, refuses_what_has_no_linear_model) {
    CONTAINS(objection(LOOP, "a.ff", NULL, SINEW_INVALID), "did you mean 'f'");
    CONTAINS(objection(LOOP, "a.s", NULL, SINEW_INVALID), "is a state");
    CONTAINS(objection(LOOP, "p", NULL, SINEW_INVALID), "is a param");
    CONTAINS(objection(LOOP, NULL, "y=b.s", SINEW_INVALID), "'b'");
    CONTAINS(objection(LOOP, NULL, "a.s>=1", SINEW_INVALID), "needs a name");
    CONTAINS(objection(LOOP, NULL, "@y=a.s", SINEW_INVALID), "must start with a letter");
    CONTAINS(objection(LOOP, NULL, "y=sign(a.v)", SINEW_FAILED), "y jumps");
    CONTAINS(objection(format("%s\n  lag: {type: Delay, u: a.s, delay: 1}", LOOP), NULL, NULL, SINEW_INVALID),
             "lag remembers the past");
}

static double slope_at_zero(const char *rate) {
    const char *model = format("modules: {e: {type: Equations, states: {x: 0, y: 0}, der: {x: '%s', y: 0}}}", rate);
    return entry(linearized(model, (sinew_linear_request){0}).a, "e.x", "e.x");
}

Test(linearize, sees_through_a_guard_but_not_a_dead_zone) {
    NEAR(slope_at_zero("if(x == 0, 0, (cos(x) - 1)/x)"), -0.5, 1e-7);
    NEAR(slope_at_zero("if(x == 0, 0, 1e6*(sin(x) - x)/x^2)"), -1e6 / 6, 1);
    NEAR(slope_at_zero("if(hypot(x, y) > 1e-12, -2*x*tanh(hypot(x, y))/hypot(x, y), 0)"), -2, 1e-7);
    NEAR(slope_at_zero("if(sqrt(x^2 + y^2) > 1e-8, -2e3*x, 0)"), -2e3, 1e-4);
    NEAR(slope_at_zero("-x - 1e6*sign(x)*max(abs(x) - 1e-8, 0)"), -1, 1e-7);
    NEAR(slope_at_zero("-x - if(abs(x) > 1e-3, x, 0)"), -1, 1e-7);
}

Test(linearize, refuses_a_damper_that_has_no_direction) {
    const char *model = "dimensions: 2\nmodules:\n  w: {type: Body}\n  b: {type: Body, m: 1}\n"
                        "  j: {type: Spring, b0: w, b1: b, k: 4, c: %d}";
    CONTAINS(refusal_of(format(model, 1), (sinew_linear_request){0}, SINEW_FAILED), "no one finite slope");
    NEAR(entry(linearized(format(model, 0), (sinew_linear_request){0}).a, "b.v.y", "b.s.y"), -4, 1e-7);
}

Test(linearize, a_star_has_a_full_row_and_column) {
    const sinew_linear_model linear =
        linearized("modules:\n  hub: {type: Body, m: 4}\n  tip: {type: Body, count: 400, m: 2, s: 1 + i/7}\n"
                   "  spoke: {type: Spring, count: 400, b0: hub, b1: 'tip[i]', k: 10 + i, c: 3}\n"
                   "  e: {type: Equations, states: {x: 1}, der: {x: 'x*mean(tip[*].s^2) + max(tip[*].s)'}}",
                   (sinew_linear_request){.outputs = LIST("hub.f", "y=sum(spoke[*].length)")});
    NEAR(entry(linear.a, "hub.v", "hub.s"), -(10 * 400 + 399 * 200) / 4.0, 1e-4);
    NEAR(entry(linear.a, "e.x", "tip[399].s"), 1 + 58 / 200.0, 1e-7);
    for (int k = 0; k < 399; k += 57) {
        const char *s = format("tip[%d].s", k), *v = format("tip[%d].v", k);
        NEAR(entry(linear.a, s, v), 1, 1e-12);
        NEAR(entry(linear.a, v, s), -(10 + k) / 2.0, 1e-6);
        NEAR(entry(linear.a, v, "hub.v"), 3 / 2.0, 1e-7);
        NEAR(entry(linear.a, "hub.v", s), (10 + k) / 4.0, 1e-6);
        NEAR(entry(linear.a, "e.x", s), (1 + k / 7.0) / 200, 1e-8);
        NEAR(entry(linear.c, "hub.f", v), 3, 1e-7);
        NEAR(entry(linear.c, "y", s), 1, 1e-7);
    }
}

Test(linearize, says_when_it_is_not_at_an_equilibrium) {
    const char *hung = "modules:\n  g: {type: Gravity}\n  w: {type: Body}\n  a: {type: Body, m: 3, s: %s, v: %g}\n"
                       "  s: {type: Spring, b0: w, b1: a, k: 70, l0: 1}";
    const sinew_linear_request plain = {0};
    sinew_linear_model linear = linearized(format(hung, "-1", 0.0), plain);
    cr_assert_str_eq(linear.unsteady, "a.v");
    NEAR(linear.residual, -9.81, 1e-12);
    cr_assert_null(linearized(format(hung, "-1 - 3*9.81/70", 0.0), plain).unsteady);
    linear = linearized(format(hung, "-1 - 3*9.81/70", 2.0), plain);
    cr_assert_str_eq(linear.unsteady, "a.s");
    NEAR(linear.residual, 2, 0);
    cr_assert_null(linearized("modules:\n  a: {type: Body, m: 1, v: 30}\n"
                              "  f: {type: Force, body: a, f: 30 - a.v}",
                              plain)
                       .unsteady);
}

// A box on one spring keeps its six modes, and three of a rail's four states cannot ring.
Test(linearize, constraints_add_no_modes) {
    const char *box = "dimensions: 3\nmodules:\n  b: {type: RigidBody, m: 1, inertia: [2, 3, 4], q: [1, 2, 3, 4]}\n"
                      "  f: {type: Force, body: b, f: -4*b.s}";
    sinew_linear_model linear = linearized(box, (sinew_linear_request){0});
    if (linear.why_no_modes) cr_skip_test("%s", linear.why_no_modes);
    cr_assert_eq(linear.a.rows.count, 13);
    cr_assert_eq(linear.mode_count, 6 + 3);
    NEAR(linear.modes[5].frequency, 0, 1e-12);
    NEAR(linear.modes[6].imaginary, 2, 1e-12);
    linear = linearized("dimensions: 2\nmodules:\n  b: {type: Body, m: 1, along: [3, 4]}\n"
                        "  f: {type: Force, body: b, f: -9*b.s}",
                        (sinew_linear_request){0});
    cr_assert_eq(linear.mode_count, 2); // the distance from the rail never changes
    NEAR(linear.modes[1].imaginary, 3, 1e-9);
}
