// At an instant, what jumps with the time reads as it would in exact decimal arithmetic.
#include "../support.h"

#include <stdio.h>
#include <stdlib.h>

enum { TICKS = 300 };

// Each expression at t = n/10, and the same in whole numbers.
// clang-format off
#define CASES(row) \
    row("t % 0.2 < 0.1", n % 2 == 0) row("t % 0.4 <= 0.1", n % 4 <= 1) row("t % 1 > 0.3", n % 10 > 3) \
    row("t % 0.7 >= 0.3", n % 7 >= 3) row("t % 0.3 == 0", n % 3 == 0) row("t % 0.3 != 0.1", n % 3 != 1) \
    row("t % 0.1", 0) row("fmod(-t, 0.1)", 0) row("(-t) % 0.2 < 0.1", n % 2 == 0) row("not (t % 0.3)", n % 3 == 0) \
    row("floor(t/0.1)", n) row("ceil(t/0.1)", n) row("trunc(-t/0.1)", -n) row("round(t/0.2)", (n + 1) / 2) \
    row("rint(t/0.2)", n / 2 + (n % 4 == 3)) row("sign(3*t - 2.1)", (n > 7) - (n < 7)) \
    row("t*t >= 0.49", n >= 7) row("t - 0.1 > 0.2", n > 3) row("t + 1000 - 1000 <= 0.7", n <= 7) \
    row("sin(10*pi*t) > 0", 0) row("floor(t/0.1) % 3", n % 3) row("min(t, inf) % 0.2 < 0.1", n % 2 == 0) \
    row("w.part < 0.25", n % 4 == 0) row("w.part <= 0.5", n % 4 <= 2) row("floor(4*w.cycles)", n) \
    row("t % w.period < 0.1", n % 4 == 0) row("held.phase < 0.1", n % 2 == 0)
// clang-format on
#define TEXT(text, exact) text,
#define EXACT(text, exact) exact,

static const char *const texts[] = {CASES(TEXT)};
enum { CASE_COUNT = sizeof texts / sizeof *texts };

static double exact(size_t index, int n) {
    const int answers[] = {CASES(EXACT)};
    return answers[index];
}

static const char *model_with(const char *settings, const char *modules) {
    return format("run: {end: %g, %s}\nmodules:\n%s"
                  "  w: {type: Equations, vars: {part: cycles %% 1, cycles: t/period, period: 0.4}}\n"
                  "  held: {type: Equations, every: 0.1, vars: {phase: t %% 0.2}}\n",
                  TICKS / 10.0, settings, modules);
}

static const char *const settings[] = {"integrator: auto", "dt: 0.1", "dt: 0.07"};

Test(snap, wires_samples_events_and_rows_agree_with_whole_numbers) {
    const char *const columns[] = {"wire.u", "sample.u", "target.u", "direct"};
    for (size_t s = 0; s < 3; s++)
        for (size_t k = 0; k < CASE_COUNT; k++) {
            const char *text = texts[k];
            run(model_with(
                settings[s],
                format("  wire: {type: Equations, vars: {u: \"%s\"}}\n"
                       "  sample: {type: Equations, every: 0.1, vars: {u: \"%s\"}}\n"
                       "  target: {type: Equations, vars: {u: 0}}\n"
                       "  tick: {type: Event, every: 0.1, set: {target.u: \"%s\"}}\n"
                       "  o: {type: Tracker, every: 0.1, track: [wire.u, sample.u, target.u, direct: \"%s\"]}\n",
                       text, text, text, text)));
            table rows = read_table("o.csv");
            for (int n = 1; n <= TICKS; n++)
                for (size_t c = 0; c < 4; c++)
                    cr_assert(cell(rows, n, columns[c]) == exact(k, n), "%s, %s, %s at tick %d", settings[s], text,
                              columns[c], n);
        }
}

Test(snap, sinew_get_agrees_with_whole_numbers) {
    sinew_sim *sim = load(model_with("dt: 0.1", ""));
    for (int n = 1; n <= TICKS; n++) {
        OK(sim, sinew_step(sim, 1));
        for (size_t k = 0; k < CASE_COUNT; k++)
            cr_assert(get(sim, texts[k]) == exact(k, n), "%s at tick %d", texts[k], n);
    }
}

Test(snap, a_sampled_square_wave_has_its_duty) {
    for (size_t s = 0; s < 3; s++) {
        sinew_sim *sim = run(model_with(
            settings[s], "  l: {type: Equations, every: 0.01, vars: {u: t % 1 < 0.3, p: t % 0.2, q: p < 0.1}}\n"
                         "  e: {type: Equations, states: {x: [0, 0, 0]}, der: {x: [l.u, l.q, held.phase < 0.1]}}\n"));
        NEAR(get(sim, "e.x[0]"), 0.3 * TICKS / 10, 1e-9);
        NEAR(get(sim, "e.x[1]"), 0.5 * TICKS / 10, 1e-9);
        NEAR(get(sim, "e.x[2]"), 0.5 * TICKS / 10, 1e-9);
    }
}

Test(snap, conditions_fire_at_the_instant_and_set_sees_it) {
    for (size_t s = 0; s < 3; s++) {
        sinew_sim *sim = run(model_with(
            settings[s], "  sum: {type: Equations, vars: {direct: 0, wired: 0}}\n"
                         "  count: {type: Equations, vars: {n: floor(t/0.1)}}\n"
                         "  on: {type: Event, when: t % 0.3 == 0.1}\n"
                         "  past: {type: Event, when: t % 0.3 > 0.1,\n"
                         "         set: {sum.direct: sum.direct + ceil(t/0.1), sum.wired: sum.wired + count.n}}\n"));
        const double firings = TICKS / 3.0, total = firings + 3 * firings * (firings - 1) / 2;
        NEAR(get(sim, "on.fired"), firings, 0);
        NEAR(get(sim, "sum.direct"), total, 0);
        NEAR(get(sim, "sum.wired"), total, 0);
    }
}

Test(snap, each_element_reads_its_own_wire) {
    sinew_sim *sim =
        load(model_with("dt: 0.1", "  a: {type: Equations, count: 5, vars: {p: t % (0.1*(i + 2))}}\n"
                                   "  b: {type: Equations, count: 5, vars: {u: \"a[4 - i].p <= 0.1\"}}\n"));
    for (int n = 1; n <= TICKS; n++) {
        OK(sim, sinew_step(sim, 1));
        for (int k = 0; k < 5; k++) NEAR(get(sim, format("b[%d].u", k)), n % (6 - k) <= 1, 0);
    }
}

Test(snap, a_start_before_zero_counts_as_rounding) {
    sinew_sim *sim = load("run: {start: -0.3, end: 1, dt: 0.1}\nmodules:\n"
                          "  e: {type: Equations, vars: {after: t > 0, n: ceil(t/0.1)}}\n");
    OK(sim, sinew_step(sim, 3));
    NEAR(get(sim, "e.after"), 0, 0);
    NEAR(get(sim, "e.n"), 0, 0);
}

Test(snap, other_instants_and_states_are_left_alone) {
    sinew_sim *sim = run("run: {end: 0.3 - 1e-13}\nmodules:\n"
                         "  e: {type: Equations, states: {x: 0.3}, der: {x: 0}, vars: {n: floor(t/0.1)}}\n");
    NEAR(get(sim, "e.n"), 2, 0);
    NEAR(get(sim, "floor(e.x/0.1)"), 2, 0);
}

// In the pattern of a link, @ is the one before.
static const char *chain(int links, const char *first, const char *pattern, const char *result) {
    const size_t room = 64 * (size_t)links + 1;
    char *vars = calloc(room, 1), *next = vars;
    for (int k = 1; k <= links; k++) {
        next += snprintf(next, 64, "v%d: ", k);
        for (const char *at = pattern; *at; at++)
            next += *at == '@' ? snprintf(next, 16, "v%d", k - 1) : snprintf(next, 2, "%c", *at);
        next += snprintf(next, 3, ", ");
    }
    const char *model = format("run: {dt: 0.1, end: 0.3}\nmodules:\n  e: {type: Equations, states: {x: 0.25}, der: "
                               "{x: 0}, vars: {v0: %s, %sn: %s(v%d/0.1)}}\n",
                               first, vars, result, links);
    free(vars);
    return model;
}

Test(snap, holds_through_any_number_of_operations_or_refuses) {
    NEAR(get(run(chain(1200, "t", "-@", "floor")), "e.n"), 3, 0);
    NEAR(get(run(chain(40, "t", "(@ + @)/2", "floor")), "e.n"), 3, 0); // 2^40 ways down
    CONTAINS(refusal(chain(1600, "t", "-@", "floor")), "over 3000 operations in a row");
    NEAR(get(run(chain(1600, "x + t - t", "-@", "floor")), "e.n"), 2, 0);
}

Test(snap, holds_through_any_number_of_samples) {
    const char *model = "run: {dt: 0.1, end: 0.3}\nmodules:\n"
                        "  s: {type: Equations, count: 12, every: 0.1, vars: {y: \"if(i == 11, t, 0*t)\"}}\n"
                        "  e: {type: Equations, vars: {n: \"floor((%s)/0.1)\"}}\n",
               *sum = "s[0].y";
    for (int k = 1; k < 12; k++) sum = format("%s + s[%d].y", sum, k);
    NEAR(get(run(format(model, sum)), "e.n"), 3, 0);
}
