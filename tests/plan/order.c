// The order that the scheduler derives, and the cycles that it refuses.
#include "support.h"

#include <math.h>
#include <sinew/module.h>
#include <stdio.h>

#define RUN "run: {dt: 0.1, end: 0.2}\nmodules:\n"
#define PAIR RUN "  a: {type: Body}\n  b: {type: Body, m: 1, s: 1.5, v: 2}\n"

// Impure on purpose, to show the order of the updates.
static int calls, turns[8];

SINEW_MODULE(Ticket, "Notes its turn", INPUT(real, id, "1", "where"), OUTPUT(real, y, "1", "the same"))

SINEW_UPDATE(Ticket) {
    turns[(int)self->id] = ++calls;
    self->y = self->id;
}

// Its FROM list leaves out `late`, which `y` does use.
SINEW_MODULE(Liar, "Misdeclares an output", INPUT(real, early, "1", "declared"), INPUT(real, late, "1", "not declared"),
             OUTPUT(real, y, "1", "their sum", FROM(early)))

SINEW_UPDATE(Liar) {
    self->y = self->early + self->late;
}

static sinew_sim *with_types(const char *yaml) {
    sinew_sim *sim = load(yaml);
    OK(sim, sinew_register(sim, &sinew_type_Ticket));
    OK(sim, sinew_register(sim, &sinew_type_Liar));
    return sim;
}

static void evaluate(sinew_sim *sim, const char *output) {
    OK(sim, sinew_step(sim, 1));
    get(sim, output);
}

Test(order, run_before_orders_modules_of_one_type) {
    sinew_sim *sim = with_types(RUN "  a: {type: Ticket}\n  b: {type: Ticket, id: 1, run_before: a}\n"
                                    "  c: {type: Ticket, id: 2, run_before: [b]}\n  d: {type: Ticket, id: 3}\n");
    OK(sim, sinew_run_before(sim, "d", "c"));
    evaluate(sim, "a.y");
    cr_assert(0 < turns[3] && turns[3] < turns[2] && turns[2] < turns[1] && turns[1] < turns[0]);
}

Test(order, run_before_reaches_into_arrays_and_components) {
    evaluate(with_types("components:\n  Two: {params: {n: 0}, modules: {x: {type: Ticket, id: n},\n"
                        "        y: {type: Ticket, id: 3 + n, run_before: x}}}\n" RUN
                        "  end: {type: Ticket, count: 2, id: 6 + i}\n"
                        "  two: {type: Two, count: 3, n: i, run_before: \"end[*]\"}\n"),
             "end[0].y");
    for (int k = 0; k < 3; k++)
        cr_assert(0 < turns[3 + k] && turns[3 + k] < turns[k] && turns[k] < turns[6] && turns[k] < turns[7]);
}

Test(order, a_circle_of_run_before_is_named) {
    CONTAINS(refusal(RUN "  a: {type: Equations, run_before: b}\n  b: {type: Equations, run_before: a}\n"),
             ": a.run_before -> b.run_before -> a.run_before;");
}

Test(order, an_output_may_feed_the_inputs_that_it_does_not_use) {
    sinew_sim *sim = load(PAIR "  s: {type: Spring, b0: a, b1: b, l0: 1, k: 100*(1 + s.strain^2)}\n  f: {type: Force, "
                               "body: b, f: -b.kinetic}\n");
    NEAR(get(sim, "b.a"), -125 * 0.5 - 2, 1e-12);
    sim = load(PAIR "  s: {type: Spring, b0: a, b1: b, k: 100*(1 + s.strain^2)}\n");
    NEAR(get(sim, "s.l0"), 1.5, 0);
}

Test(order, a_true_loop_is_refused_with_its_members) {
    const char *message = refusal(PAIR "  s: {type: Spring, b0: a, b1: b, k: 1, l0: s.strain}\n");
    CONTAINS(message, "s.l0");
    CONTAINS(message, "s.strain");
    CONTAINS(refusal(RUN "  c: {type: Equations, count: 3, vars: {y: \"t + c[(i + 1) % 3].y\"}}\n"),
             "c[0].y, c[1].y and c[2].y is singular");
    CONTAINS(refusal(RUN "  a: {type: Body, s: b.s}\n  b: {type: Body, s: a.s}\n"), "initial values");
}

Test(order, a_wrong_from_list_cannot_give_a_stale_number) {
    sinew_sim *sim =
        with_types(RUN "  l: {type: Liar, early: 1, late: t}\n  e: {type: Equations, states: {x: 0}, der: {x: l.y}}\n");
    cr_assert_eq(sinew_run(sim), SINEW_FAILED);
}

Test(order, cycles_are_judged_element_by_element) {
    sinew_sim *sim = run(RUN "  c: {type: Equations, count: 3000, vars: {y: \"t + if(i == 2999, 0, c[i + 1].y)\"}}\n"
                             "  b: {type: Body, count: 40, s: \"if(i == 0, 5, b[i - 1].s + i)\"}\n");
    NEAR(get(sim, "c[0].y"), 600, 1e-9);
    NEAR(get(sim, "b[39].s"), 5 + 39 * 20, 0);

    // One body's acceleration drives another, though both are rows of one table.
    sim = load(
        PAIR
        "  c: {type: Body, m: 2}\n  push: {type: Force, body: b, f: 3}\n  copy: {type: Force, body: c, f: 4*b.a}\n");
    NEAR(get(sim, "c.a"), 6, 0);
}

Test(order, a_long_chain_of_modules_needs_no_deep_stack) {
    sinew_sim *sim = load(RUN "  e0: {type: Equations, vars: {y: t + 1}}\n");
    for (int k = 30000; k > 0; k--) {
        char name[16], path[32], value[32];
        snprintf(name, sizeof name, "e%d", k);
        snprintf(path, sizeof path, "e%d.vars.y", k);
        snprintf(value, sizeof value, "e%d.y + 1", k - 1);
        if (sinew_add(sim, name, "Equations") || sinew_set(sim, path, value)) cr_assert_fail("%s", sinew_error(sim));
    }
    NEAR(get(sim, "e30000.y"), 30001, 0);
}

Test(order, shuffling_the_modules_changes_only_rounding) {
    const char *lines[] = {"  a: {type: Body, m: 1, v: 1}\n",
                           "  b: {type: Body, m: 2, s: a.s + 1}\n",
                           "  c: {type: Body, m: 3, s: 3}\n",
                           "  s: {type: Spring, b0: a, b1: b, k: 10 + e.y}\n",
                           "  r: {type: Spring, b0: c, b1: b, k: 7}\n",
                           "  d: {type: Damper, b0: a, b1: c, c: abs(r.f)}\n",
                           "  g: {type: Gravity}\n",
                           "  e: {type: Equations, states: {x: 1}, vars: {y: x*r.length}, der: {x: b.a}}\n"};
    enum { COUNT = sizeof lines / sizeof *lines };
    uint64_t seed = 5;
    double first = NAN;
    for (int round = 0; round < 20; round++) {
        const char *yaml = RUN;
        for (size_t k = 0; k < COUNT; k++) {
            size_t other = k + (size_t)(next_random(&seed) * (double)(COUNT - k));
            const char *line = lines[other];
            lines[other] = lines[k];
            yaml = format("%s%s", yaml, lines[k] = line);
        }
        double result = get(run(yaml), "a.s + 2*b.s + 3*c.v + e.x");
        if (round == 0) first = result;
        NEAR(result, first, 1e-13);
    }
}
