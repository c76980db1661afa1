#include "methods.h"

#include <stdlib.h>

Test(clocks, a_sampled_law_holds_between_ticks) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1,
                                  "modules:\n"
                                  "  p: {type: Equations, states: {x: 1}, der: {x: law.u}}\n"
                                  "  law: {type: Equations, every: 0.1, vars: {u: -2*p.x}}\n"
                                  "  out: {type: Tracker, every: 0.05, track: [p.x, law.u]}\n");
        CLOSE(sim, "p.x", pow(0.8, 10), 1e-9, *method);
        table rows = read_table("out.csv");
        for (int row = 0; row <= 20; row++) NEAR(cell(rows, row, "law.u"), -2 * pow(0.8, row >> 1), 1e-9);
        cr_assert(sinew_get_statistics(sim).events == 0);
    }
}

Test(clocks, states_stay_continuous_under_every) {
    sinew_sim *sim =
        run("run: {end: 1}\n"
            "modules:\n"
            "  p: {type: Equations, every: 0.25, states: {x: 0, y: 0}, vars: {u: t}, der: {x: u, y: t}}\n");
    NEAR(get(sim, "p.x"), 0.25 * (0 + 0.25 + 0.5 + 0.75), 1e-12);
    NEAR(get(sim, "p.y"), 0.5, 1e-12);
}

Test(clocks, no_tick_is_lost_and_the_grid_resumes) {
    sinew_sim *sim = run("run: {dt: 0.01, start: 0.1, end: 1.1}\n"
                         "modules:\n"
                         "  fast: {type: Event, every: 0.004}\n"
                         "  third: {type: Event, every: 1/3}\n");
    cr_assert(get(sim, "fast.fired") == 251 && get(sim, "third.fired") == 4);
    // The grid and the fast clock share every 0.02, and two of the thirds fall on neither.
    cr_assert(sinew_get_statistics(sim).steps == 100 + 250 - 50 + 2);
    cr_assert(sinew_get_statistics(sim).events == 255);
}

Test(clocks, ticks_run_in_dependency_order) {
    sinew_sim *sim = run("run: {end: 1}\n"
                         "modules:\n"
                         "  log: {type: Event, every: 0.5, set: {memory.y: \"cell[0].y\"}}\n"
                         "  memory: {type: Equations, vars: {y: 0}}\n"
                         "  cell: {type: Equations, count: 40, every: 0.1,\n"
                         "         vars: {y: x + 1, x: \"if(i == 39, gain.y, cell[i + 1].y)\"}}\n"
                         "  gain: {type: Equations, vars: {y: 2*spring.length}}\n"
                         "  wall: {type: Body}\n"
                         "  body: {type: Body, s: 1}\n"
                         "  spring: {type: Spring, b0: wall, b1: body, k: 1}\n"
                         "  move: {type: Event, every: 0.25, set: {body.s: source.y}}\n"
                         "  source: {type: Equations, every: 0.2, vars: {y: 10*t + offset}}\n"
                         "params: {offset: 1}\n");
    NEAR(get(sim, "memory.y"), 2 * 11 + 40, 1e-12);
}

Test(clocks, in_a_cycle_samples_go_first_and_events_read_old_values) {
    sinew_sim *sim = run("run: {end: 2}\n"
                         "modules:\n"
                         "  sum: {type: Equations, vars: {total: 0, a: 1, b: 2}}\n"
                         "  law: {type: Equations, every: 1, vars: {u: 0.5*e, e: 8 - sum.total}}\n"
                         "  add: {type: Event, every: 1, set: {sum.total: sum.total + law.u}}\n"
                         "  one: {type: Event, every: 1, set: {sum.a: sum.b}}\n"
                         "  two: {type: Event, every: 1, set: {sum.b: sum.a}}\n");
    cr_assert(get(sim, "sum.total") == 4 + 2 + 1);
    cr_assert(get(sim, "sum.a") == 2 && get(sim, "sum.b") == 1);
    CONTAINS(refusal("run: {end: 1}\n"
                     "modules:\n"
                     "  a: {type: Equations, every: 1, vars: {y: b.y}}\n"
                     "  b: {type: Equations, every: 1, vars: {y: a.y + 1}}\n"),
             "a cycle");
}

Test(clocks, a_tick_sees_the_timed_event_of_its_instant) {
    sinew_sim *sim = run("run: {dt: 0.1, end: 0.3}\n"
                         "modules:\n"
                         "  law: {type: Equations, every: 0.1, vars: {goal: 0, u: 2*goal}}\n"
                         "  step: {type: Event, at: 3*0.1, set: {law.goal: 4}}\n");
    cr_assert(get(sim, "law.u") == 8);
}

Test(clocks, times_come_in_any_order_and_rows_follow_them) {
    EACH_METHOD(method) {
        sinew_sim *sim = run_with(*method, 1,
                                  "modules:\n"
                                  "  p: {type: Equations, states: {x: 0}, der: {x: -x}}\n"
                                  "  kick: {type: Event, at: [0.5, 0, 0.1234, -1, 7, inf], set: {p.x: p.x + 1}}\n"
                                  "  out: {type: Tracker, every: 0.5, track: [p.x, kick.fired]}\n");
        CLOSE(sim, "p.x", exp(-1) + exp(-0.5) + exp(0.1234 - 1), 1e-7, *method);
        table rows = read_table("out.csv");
        cr_assert(rows.rows == 3 && cell(rows, 0, "p.x") == 1 && cell(rows, 1, "kick.fired") == 3);
        cr_assert(get(sim, "kick.time") == 0.5);
    }
}

Test(clocks, each_element_has_its_own_time_and_period) {
    sinew_sim *sim = run("run: {dt: 1, end: 1}\n"
                         "modules:\n"
                         "  sum: {type: Equations, vars: {total: 0}}\n"
                         "  once: {type: Event, count: 20000, at: i/20000, set: {sum.total: sum.total + i}}\n"
                         "  clock: {type: Event, count: 300, every: 1/(i + 1)}\n");
    cr_assert(get(sim, "sum.total") == 20000.0 * 19999 / 2);
    cr_assert(get(sim, "sum(clock[*].fired)") == 300.0 * 301 / 2 + 300);
}

Test(clocks, a_new_build_neither_repeats_nor_loses_a_tick) {
    sinew_sim *sim = load("run: {dt: 0.1, end: 1}\n"
                          "modules:\n"
                          "  law: {type: Equations, every: 0.25, vars: {u: t}}\n"
                          "  once: {type: Event, at: 0.5}\n"
                          "  edge: {type: Event, when: t <= 0.5}\n"
                          "  clock: {type: Event, every: 0.25}\n");
    OK(sim, sinew_run_until(sim, 0.5));
    OK(sim, sinew_add(sim, "late", "Event"));
    OK(sim, sinew_set(sim, "late.every", "0.5"));
    OK(sim, sinew_run_until(sim, 0.6));
    OK(sim, sinew_add(sim, "body", "Body"));
    cr_assert(get(sim, "law.u") == 0.5);
    OK(sim, sinew_run(sim));
    cr_assert(get(sim, "clock.fired") == 5 && get(sim, "once.fired") == 1 && get(sim, "late.fired") == 2);
    cr_assert(get(sim, "law.u") == 1 && get(sim, "edge.fired") == 1);
}

Test(clocks, bad_triggers_are_refused) {
    static const char *const cases[][2] = {
        {"", "needs one of"},
        {", at: 1, every: 1", "not several"},
        {", every: 0", "positive"},
        {", every: p.x", "constant"},
        {", at: p.x", "constant"},
        {", when: [p.x, 1]", "one condition"},
        {", at: 1, set: 3", "maps paths to values"},
        {", at: 1, set: {p.wire: 1}", "p.wire is a wire"},
        {", at: 1, set: {law.u: 1}", "law.u is a wire"},
        {", at: 1, set: {k: 1}", "k is a param"},
        {", at: 1, set: {b.a: 1}", "b.a is computed"},
        {", at: 1, set: {e.fired: 1}", "e.fired is computed"},
        {", at: 1, set: {t: 1}", "not a variable"},
        {", at: 1, set: {p.x + 1: 1}", "not a path"},
        {", at: 1, set: {p.wyre: 1}", "wire"},
        {", at: 1, set: {p.x: [1, 2]}", "needs 1 number"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        const char *message = refusal(format("run: {end: 1}\nparams: {k: 1}\nmodules:\n"
                                             "  p: {type: Equations, states: {x: 1}, der: {x: 1}, vars: {wire: t}}\n"
                                             "  law: {type: Equations, every: 1, vars: {u: t}}\n"
                                             "  b: {type: Body}\n"
                                             "  e: {type: Event%s}\n",
                                             cases[k][0]));
        CONTAINS(message, cases[k][1]);
        CONTAINS(message, "model.yaml:7:");
    }
}

#define DRAWS                                                                                                          \
    "modules:\n  e: {type: Equations, count: 2, vars: {u: 0, n: 0, squares: 0, once: 0}}\n"                            \
    "  toss:\n    type: Event\n    count: 2\n    every: 1\n    set:\n"                                                 \
    "      e[i].u: e[i].u + (uniform(2, 6) < 3)\n      e[i].n: e[i].n + normal(1, 2)\n"                                \
    "      e[i].squares: e[i].squares + normal(0, 2)^2\n      e[i].once: e[i].once + (initial(uniform(0, 1)) < 0.5)\n"

// Within four standard errors.
Test(clocks, each_firing_draws_anew) {
    sinew_sim *sim = run_with("dt: 1", 9999, DRAWS);
    NEAR(get(sim, "e[0].u") / 1e4, 0.25, 4 * sqrt(0.25 * 0.75) / 100);
    NEAR(get(sim, "e[0].n") / 1e4, 1, 4 * 2.0 / 100);
    NEAR(get(sim, "e[0].squares") / 1e4, 4, 4 * 4 * M_SQRT2 / 100);
    NEAR(get(sim, "e[0].once % 1e4"), 0, 0);
    cr_assert_neq(get(sim, "e[0].n"), get(sim, "e[1].n"));
}

Test(clocks, draws_depend_on_the_seed_the_path_and_the_firing_alone) {
    const double whole = get(run_with("dt: 1", 20, DRAWS), "e[1].n");
    cr_assert_neq(get(run_with("dt: 1, seed: 1", 20, DRAWS), "e[1].n"), whole);
    NEAR(get(run_with("integrator: auto", 20, DRAWS "  other: {type: Event, every: 0.3}\n"), "e[1].n"), whole, 0);
    sinew_sim *first = run_with("dt: 1", 7, DRAWS), *second = load_with("dt: 1", 20, DRAWS);
    OK(first, sinew_save(first, scratch_path("run.ckpt")));
    OK(second, sinew_resume(second, scratch_path("run.ckpt")) || sinew_run_until(second, 12));
    OK(second, sinew_add(second, "late", "Body"));
    NEAR(get(run_to_end(second), "e[1].n"), whole, 0);
}

Test(clocks, bounces_of_random_strength_come_to_rest) {
    sinew_sim *sim = run("run: {end: 10}\nmodules:\n  g: {type: Gravity}\n  ball: {type: Body, m: 1, s: 1}\n"
                         "  hit: {type: Event, when: ball.s < 0, set: {ball.v: '-uniform(0.3, 0.7)*ball.v'}}\n");
    NEAR(get(sim, "abs(ball.s) + abs(ball.v)"), 0, 1e-9);
}
