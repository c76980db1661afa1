// Names, scopes, arrays, components and `set`.
#include "support.h"

#include <math.h>

#define RUN "run: {dt: 0.5, end: 1}\n"
#define BODIES RUN "modules:\n  b: {type: Body, count: 5, m: 1 + i, s: 10*i}\n"

Test(values, selections_follow_python) {
    sinew_sim *sim = load(BODIES);
    const struct {
        const char *expression;
        double value;
    } cases[] = {{"sum(b[*].s)", 100},
                 {"sum(b[1:-1].s)", 60},
                 {"sum(b[:2].m)", 3},
                 {"sum(b[3:99].s)", 70},
                 {"sum(b[3:1].s)", 0},
                 {"b[-2].s", 30},
                 {"mean(b[1:].s - b[:-1].s)", 10},
                 {"max(b[*].s/b[*].m)", 8},
                 {"sum((b[*].s - mean(b[*].s))^2)", 1000},
                 {"sum(min(b[*].m, 2))", 9},
                 {"sum([1, 2, 3])", 6}};
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        NEAR(get(sim, cases[k].expression), cases[k].value, 1e-12);
}

Test(values, each_element_may_have_its_own_selection) {
    sinew_sim *sim = load(
        BODIES "  e: {type: Equations, count: 5, vars: {below: \"sum(b[0:i].m)\", pull: \"sum(b[*].s - b[i].s)\"}}\n");
    for (int k = 0; k < 5; k++) {
        NEAR(get(sim, format("e[%d].below", k)), k * (k + 1) / 2.0, 0);
        NEAR(get(sim, format("e[%d].pull", k)), 100 - 50 * k, 0);
    }
}

Test(values, set_applies_from_top_to_bottom) {
    sinew_sim *sim =
        load("dimensions: 2\nparams: {gain: [1, 2, 3]}\n" RUN "modules:\n  b: {type: Body, count: 4, m: 1}\n"
             "set:\n  b[*].s: [i, 1]\n  b[1:3].s.y: gain[i]\n  b[2].s: 0\n  gain[1]: 7\n  b.count: 5\n");
    double got[10], expected[] = {0, 1, 1, 7, 0, 0, 3, 1, 4, 1};
    OK(sim, sinew_get(sim, "b[*].s", got, 10));
    cr_assert_arr_eq(got, expected, sizeof got);
}

Test(values, the_innermost_name_wins_but_never_the_one_being_defined) {
    sinew_sim *sim =
        load("params: {k: 2, c: 3, mass: 4}\n" RUN
             "components:\n  Part: {params: {k: 10*k, c: k + 1}, vars: {y: k + c + mass}}\n"
             "modules:\n  mass: {type: Body, m: mass, s: 9}\n  p: {type: Part}\n  q: {type: Part, k: 5, c: k}\n"
             "  e: {type: Equations, vars: {k: 100*k, y: k + mass + mass.s}}\n");
    NEAR(get(sim, "p.y"), 20 + 21 + 4, 0);
    NEAR(get(sim, "q.y"), 5 + 2 + 4, 0);
    NEAR(get(sim, "e.y"), 200 + 4 + 9, 0);
}

Test(values, components_nest_with_counts_of_their_own) {
    sinew_sim *sim = run(
        RUN
        "components:\n"
        "  Row: {params: {n: 1, push: 0}, vars: {total: \"sum(b[*].m)\"},\n"
        "        modules: {b: {type: Body, count: n, m: 1 + i}, f: {type: Force, body: \"b[*]\", f: push*body.m}}}\n"
        "modules:\n  row: {type: Row, count: 4, n: i, push: 2*t}\nset: {\"row[3].b[-1].m\": 10}\n");
    double totals[4], expected[] = {0, 1, 3, 13};
    OK(sim, sinew_get(sim, "row[*].total", totals, 4));
    cr_assert_arr_eq(totals, expected, sizeof totals);
    NEAR(get(sim, "mean(row[*].b[*].v)"), 1, 1e-14);
}

Test(values, gravity_left_unlinked_covers_its_level_and_below) {
    const char *part = RUN "components:\n  Part: {modules: {b: {type: Body, m: 1}, g: {type: Gravity, g: 2}}}\n"
                           "modules:\n  b: {type: Body, m: 1}\n  p: {type: Part, count: 2}\n";
    sinew_sim *sim = load(part);
    NEAR(get(sim, "b.a"), 0, 0);
    NEAR(get(sim, "sum(p[*].b.a)"), -4, 0);
    NEAR(get(sim, "p[1].g.g"), 2, 0);
    CONTAINS(refusal(format("%s  g: {type: Gravity}\n", part)), "both act on p[0].b");
}

Test(values, named_variables_take_the_length_of_their_values) {
    sinew_sim *sim = run("dimensions: 2\nrun: {dt: 0.01, end: 1}\nmodules:\n"
                         "  e: {type: Equations, states: {s: 0, v: 0}, der: {s: v, v: \"[1, -2] - 0*v\"}, vars: {far: "
                         "norm(s), turn: \"cross(s, [0, 1])\"}}\n");
    NEAR(get(sim, "e.s.y"), -1, 1e-13);
    NEAR(get(sim, "e.far"), hypot(0.5, 1), 1e-13);
    NEAR(get(sim, "e.turn"), 0.5, 1e-13);
}

Test(values, initial_values_may_read_outputs) {
    sinew_sim *sim =
        run(RUN "modules:\n  a: {type: Body}\n  b: {type: Body, m: 1, s: 2, v: 1}\n  s: {type: Spring, b0: a, b1: b, "
                "k: 0, l0: 1}\n"
                "  e: {type: Equations, states: {x: s.length}, der: {x: 0}, vars: {gone: b.s - initial(b.s + t)}}\n");
    NEAR(get(sim, "e.x"), 2, 0);
    NEAR(get(sim, "e.gone"), 1, 1e-14);
}

Test(values, a_draw_depends_on_the_seed_and_its_path_alone) {
    const char *b = "  b: {type: Body, count: 3, s: \"uniform(0, 1) - uniform(0, 1)\", v: \"normal(0, 1)\"}\n";
    sinew_sim *one = load(format(RUN "modules:\n%s", b));
    sinew_sim *more = load(format(RUN "modules:\n  a: {type: Body, s: \"uniform(0, 1)\"}\n%sset: {b.count: 9}\n", b));
    sinew_sim *reseeded = load(format("run: {dt: 1, end: 1, seed: 1}\nmodules:\n%s", b));
    NEAR(get(more, "b[2].s + b[2].v"), get(one, "b[2].s + b[2].v"), 0);
    cr_assert_neq(get(one, "b[2].s"), 0);
    cr_assert_neq(get(one, "b[2].v"), get(one, "b[1].v"));
    cr_assert_neq(get(one, "b[2].v"), get(reseeded, "b[2].v"));
}

Test(values, arrays_may_be_empty) {
    sinew_sim *sim = run(RUN "modules:\n  b: {type: Body, count: 0}\n  s: {type: Spring, count: 0, b0: \"b[i]\", b1: "
                             "\"b[i]\", k: t}\n  g: {type: Gravity}\n"
                             "  e: {type: Equations, vars: {y: \"1 + sum(b[*].m) + sum(s[*].b0.s)\"}}\n  out: {type: "
                             "Tracker, track: [\"b[*].s\", e.y]}\n");
    NEAR(get(sim, "e.y"), 1, 0);
    cr_assert_str_eq(read_table("out.csv").header, "t,e.y");
}

Test(values, each_mistake_is_named) {
    const char *cases[][2] = {
        {"  x: {type: Body, s: b.s}\n", "'b' is an array"},
        {"  x: {type: Body, s: \"b[*].s\"}\n", "use sum()"},
        {"  x: {type: Body, s: \"b[1]\"}\n", "is a module, not a value"},
        {"  x: {type: Body, s: \"b[0.5].s\"}\n", "not a whole number"},
        {"  x: {type: Body, s: \"b[t].s\"}\n", "constant"},
        {"  x: {type: Body, s: \"b[0].ss\"}\n", "did you mean 's'"},
        {"  x: {type: Body, s: \"sum(b[1:].s + b[*].s)\"}\n", "selects 5"},
        {"  x: {type: Body, s: \"mean(b[1:1].s)\"}\n", "empty selection"},
        {"  x: {type: Body, s: i}\n", "'count'"},
        {"  x: {type: Body, s: sqrt(-1)}\n", "must be a number"},
        {"  x: {type: Body, s: sine(1)}\n", "did you mean 'sin'"},
        {"  x: {type: Body, m: [2]}\n", "a number, not a list"},
        {"  x: {type: Body, m: t - 1}\n", "must not be negative"},
        {"  x: {type: Body, a: 1}\n", "computes 'a'"},
        {"  x: {type: Body, count: 1.5}\n", "whole number"},
        {"  x: {type: Body, count: 1e15}\n", "too large"},
        {"  x: {type: Body, count: \"b[0].m\"}\n", "must be constant"},
        {"  x: {type: Body, s: e.y}\n  e: {type: Equations, vars: {y: t > 1}}\n", "depends on t"},
        {"  x: {type: Equations, count: 2, vars: {i: 1}}\n", "hide the index"},
        {"  x: {type: Equations, vars: {t: 1}}\n", "hide the time"},
        {"  x: {type: Equations, states: {y: 1}}\n", "no derivative"},
        {"  x: {type: Equations, states: {y: 1}, der: {y: [1, 2]}}\n", "needs 1 number"},
        {"  x: {type: Force, body: [\"b[0]\", \"b[0:2]\"], f: 1}\n", "listed twice"},
        {"  x: {type: Spring, b0: b, b1: \"b[0]\", k: 1}\n", "links to one module"},
        {"  x: {type: Force, body: y, f: 1}\n  y: {type: Equations, vars: {f: 1}}\n", "no sum 'f'"},
        {"  x: {type: Chain, bodies: 3, from: 0, to: 1, body: {m: 1}, spring: {k: 1, b0: \"b[0]\"}}\n",
         "links 'b0' itself"},
        {"set: {\"b[5].m\": 1}\n", "out of range"},
        {"set: {c.m: 1}\n", "no param or module"},
        {"params: {p: q, q: p}\n", "depend on each other"},
        {"params: {p: t}\n", "must be constant"},
        {"components: {A: {modules: {x: {type: B}}}, B: {modules: {x: {type: A}}}}\n", "holds itself"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *message = refusal(format(BODIES "%s", cases[k][0]));
        CONTAINS(message, cases[k][1]);
        CONTAINS(message, "model.yaml:4:");
    }
}

Test(values, a_component_sees_other_modules_only_through_links) {
    CONTAINS(refusal(BODIES "  x: {type: A}\ncomponents: {A: {vars: {y: \"b[0].s\"}}}\n"),
             "only through one of its links");
}

Test(values, a_mass_that_turns_negative_ends_the_run) {
    sinew_sim *sim = load("run: {dt: 0.25, end: 2}\nmodules:\n  b: {type: Body, m: 1.1 - t}\n");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
    CONTAINS(sinew_error(sim), "b.m must not be negative");
    CONTAINS(sinew_error(sim), "t = 1.25");
}

Test(values, a_link_may_choose_its_target) {
    sinew_sim *sim = load(RUN "components: {H: {links: [top], modules: {bob: {type: Body, s: top.s - 1}}}}\n"
                              "modules:\n  roof: {type: Body, s: 9}\n"
                              "  h: {type: H, count: 4, top: \"if(i == 0, roof, h[i - 1].bob)\"}\n");
    NEAR(get(sim, "h[-1].bob.s"), 5, 0);
}

Test(values, a_pin_must_be_a_condition) {
    CONTAINS(
        refusal(RUN "modules:\n  c: {type: Chain, bodies: 5, from: 0, to: 1, pin: 3, body: {m: 1}, spring: {k: 1}}\n"),
        "such as i == 3");
}

Test(values, wide_reductions_are_shared_only_if_they_are_the_same) {
    const char *sums[] = {"sum(b[*].s)",   "sum(b[*].s)",   "max(b[*].s)",  "sum(b[*].v)",
                          "sum(2*b[*].s)", "sum(3*b[*].s)", "sum(b[1:].s)", "sum(2*b[*].s)"};
    const char *yaml = "run: {dt: 1, end: 1}\nmodules:\n  b: {type: Body, count: 40, s: i, v: 1}\n";
    for (size_t k = 0; k < 8; k++) yaml = format("%s  e%zu: {type: Equations, vars: {y: '%s'}}\n", yaml, k, sums[k]);
    sinew_sim *sim = run(yaml);
    const double total = 40.0 * 41 / 2, expected[] = {total, total, 40, 40, 2 * total, 3 * total, total - 1, 2 * total};
    for (size_t k = 0; k < 8; k++) NEAR(get(sim, format("e%zu.y", k)), expected[k], 1e-12);
    OK(sim, sinew_remove(sim, "e0"));
    NEAR(get(sim, "e1.y"), total, 1e-12);
}

Test(values, reductions_that_are_too_long_to_share_are_each_computed) {
    const char *term = "b[*].s";
    for (int k = 0; k < 40; k++) term = format("%s + 1", term);
    sinew_sim *sim = run(format("run: {dt: 1, end: 0}\nmodules:\n  b: {type: Body, count: 40, s: i}\n"
                                "  e: {type: Equations, vars: {y: 'sum(%s)', z: 'sum(%s + 1)'}}\n",
                                term, term));
    NEAR(get(sim, "e.y"), 780 + 40 * 40, 0);
    NEAR(get(sim, "e.z"), 780 + 40 * 41, 0);
}

Test(values, many_set_lines_reach_the_settings_of_their_elements) {
    const char *yaml =
        "run: {dt: 1, end: 0}\nmodules:\n  f: {type: TransferFunction, count: 50, u: 1, num: 1, den: 1}\n"
        "  e: {type: Equations, vars: {y3: 0}}\nset:\n";
    for (int k = 0; k < 40; k++) yaml = format("%s  f[%d].num: %d\n  e.vars.y%d: %d\n", yaml, k, k + 2, k, k);
    sinew_sim *sim = load(format("%s  f[5:7].num: -1\n", yaml));
    for (int k = 0; k < 50; k++) NEAR(get(sim, format("f[%d].y", k)), k == 5 || k == 6 ? -1 : k < 40 ? k + 2 : 1, 0);
    for (int k = 0; k < 40; k++) NEAR(get(sim, format("e.y%d", k)), k, 0);
}

Test(values, an_item_of_a_quoted_list_is_blamed_at_its_column) {
    const char *start = "run: {end: 1}\nmodules:\n  é: {type: Body}\n  f: {type: Force, f: 1, body: ";
    CONTAINS(refusal(format("%s'[é, é, lost]'}\n", start)), "model.yaml:4:40:");
    CONTAINS(refusal(format("%s\"[\\u00e9, lost]\"}\n", start)), "model.yaml:4:34:");
}

Test(values, a_hub_takes_the_sum_of_its_spokes) {
    for (int dimensions = 1; dimensions <= 3; dimensions++) {
        const char *place = (const char *[]){"2 + i", "[0, '2 + i']", "[0, 0, '2 + i']"}[dimensions - 1];
        sinew_sim *sim = load(format("dimensions: %d\n" RUN "modules:\n  hub: {type: Body}\n"
                                     "  tip: {type: Body, count: 301, s: %s}\n"
                                     "  spoke: {type: Spring, count: 301, b0: hub, b1: 'tip[i]', k: 1, l0: 1}\n",
                                     dimensions, place));
        NEAR(get(sim, "norm(hub.f)"), 301.0 * 302 / 2, 1e-9);
    }
}

Test(values, own_names_win_over_built_in_ones) {
    sinew_sim *sim = run("params: {pi: 3, sin: 5, inf: 7, if: 11, max: [1, 2], deg: 13}\n"
                         "components:\n  Body: {params: {exp: 2}, vars: {y: exp*exp(0)*pi*sin*inf*if*max(max)*deg}}\n"
                         "run: {end: 1}\nmodules:\n  mine: {type: Body}\n");
    NEAR(get(sim, "mine.y"), 2 * 3 * 5 * 7 * 11 * 2 * 13, 0);
}

// A ring, whose width enters at one place. Each name is a place in it, and `order` gives them as they are written.
static const char *ring(int count, int (*order)(int k, int count)) {
    const char *vars = "";
    for (int k = 0; k < count; k++) {
        const int place = order(k, count);
        vars = format("%sv%d: 'v%d/2 + %s', ", vars, place, (place + 1) % count, place == 0 ? "[1, 2]" : "0");
    }
    return format(RUN "modules:\n  e: {type: Equations, vars: {%s}}\n", vars);
}

static int in_order(int k, int count) {
    return (void)count, k;
}

static int reversed(int k, int count) {
    return (count - k) % count;
}

static int to_and_fro(int k, int count) {
    return k <= count / 2 ? 2 * k : 2 * (count - k) - 1;
}

Test(values, widths_settle_round_a_long_ring_or_it_is_refused) {
    int (*const orders[])(int, int) = {in_order, reversed, to_and_fro};
    for (int k = 0; k < 3; k++) NEAR(get(load(ring(31, orders[k])), "e.v1[1]"), 0x1p-29 / (1 - 0x1p-31), 1e-20);
    NEAR(get(load(ring(301, in_order)), "e.v0[1]"), 2, 1e-15);
    CONTAINS(refusal(ring(301, to_and_fro)), "have not settled after 100 passes");
}
