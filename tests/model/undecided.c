// Conditions that are NaN.
#include "../support.h"

#include <math.h>

// Its level is 1 - t.
#define TANK "  tank: {type: Equations, states: {h: 1}, der: {h: -1}}\n"

static const char *const settings[] = {"dt: 0.03", "integrator: auto", "integrator: dopri5"};
enum { SETTINGS = sizeof settings / sizeof *settings };

static sinew_sim *beside_tank(size_t setting, const char *modules) {
    return load(format("run: {end: 2, %s}\nmodules:\n" TANK "  %s\n", settings[setting], modules));
}

Test(undecided, the_run_fails_where_a_condition_turns_nan) {
    static const char *const cases[][2] = {
        {"e: {type: Equations, states: {x: 0}, der: {x: 'if(sqrt(tank.h) > 0.1, 1, 2)'}}", "e.der.x"},
        {"e: {type: Equations, states: {x: 0}, vars: {wet: sqrt(tank.h) > 0.1}, der: {x: wet}}", "e.wet"},
        {"e: {type: Equations, states: {x: 0}, der: {x: not sqrt(1 - t)}}", "e.der.x"},
        {"e: {type: Equations, count: 9, states: {x: 0}, der: {x: i == 7 and sqrt(tank.h) < 5}}", "e[7].der.x"},
        {"e: {type: Equations, vars: {wet: sqrt(tank.h) > 0.1}}\n  log: {type: Tracker, track: [e.wet]}", "e.wet"},
        {"log: {type: Tracker, track: [wet: sqrt(tank.h) > 0.1]}", "log.wet"},
        {"e: {type: Event, when: sqrt(tank.h) > 5}", "e.when"},
        {"e: {type: Event, when: sqrt(tank.h) < 5}", "e.when"},
        {"e: {type: Event, when: sqrt(1 - t) != 5}", "e.when"},
        {"e: {type: Event, when: 'sqrt((t - 1)*(t - 1.2)) > 5'}", "e.when"},
        {"e: {type: Event, at: 1.01, stop: sqrt(tank.h) > 5}", "e.stop"},
    };
    for (size_t setting = 0; setting < SETTINGS; setting++)
        for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
            sinew_sim *sim = beside_tank(setting, cases[k][0]);
            cr_assert(sinew_run(sim) == SINEW_FAILED, "%s, %s", settings[setting], cases[k][0]);
            CONTAINS(sinew_error(sim), "model.yaml:4:");
            const char *text = format("a condition in %s is NaN at t = ", cases[k][1]);
            CONTAINS(sinew_error(sim), text);
            NEAR(strtod(strstr(sinew_error(sim), text) + strlen(text), NULL), 1, 0.06);
        }
}

Test(undecided, ticks_and_requirements_fail_too) {
    static const char *const cases[][2] = {
        {"e: {type: Equations, every: 0.3, vars: {wet: sqrt(tank.h) > 0.1}}", "e.wet must be a number"},
        {"e: {type: Event, at: 1.5, set: {tank.h: 'if(sqrt(tank.h) > 1, 1, 2)'}}", "e sets it to nan"},
        {"e: {type: Require, that: not sqrt(tank.h) > 5, message: too full}", "too full (the condition is NaN)"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++) {
        sinew_sim *sim = beside_tank(0, cases[k][0]);
        cr_assert(sinew_run(sim) == SINEW_FAILED, "%s", cases[k][0]);
        CONTAINS(sinew_error(sim), cases[k][1]);
    }
}

Test(undecided, constants_are_refused) {
    CONTAINS(refusal("run: {end: 1}\nmodules:\n  b: {type: Body, m: 'if(sqrt(-1) > 0, 1, 2)'}\n"),
             "b.m must be a number");
    CONTAINS(refusal("run: {end: 1}\nmodules:\n  b: {type: Body}\n"
                     "  push: {type: Damper, c: 1, b0: b, b1: 'if(sqrt(-1) > 0, b, b)'}\n"),
             "the condition of a link is NaN");
}

Test(undecided, a_branch_that_is_not_taken_does_no_harm) {
    for (size_t setting = 1; setting < SETTINGS; setting++) {
        sinew_sim *sim = run_to_end(beside_tank(
            setting, "e:\n    type: Equations\n    states: {x: 0, y: 0}\n"
                     "    der: {x: 'if(tank.h > 0, sqrt(tank.h) > 0.5, 0)', y: tank.h <= 0 or sqrt(tank.h) < 0.5}\n"
                     "  low: {type: Event, when: tank.h > 0 and sqrt(tank.h) < 0.5}\n"
                     "  never: {type: Event, when: low.fired > 1 and sqrt(tank.h) > 5}\n"
                     "  log: {type: Tracker, track: [e.x, root: sqrt(tank.h), same: never.time == never.time + 1]}"));
        NEAR(get(sim, "e.x"), 0.75, 1e-6);
        NEAR(get(sim, "e.y"), 1.25, 1e-6);
        NEAR(get(sim, "low.time"), 0.75, 1e-9);
        NEAR(cell(read_table("log.csv"), -1, "same"), 1, 0);
    }
}

Test(undecided, what_a_step_overshoots_does_no_harm) {
    for (size_t setting = 0; setting < SETTINGS; setting++) {
        sinew_sim *sim =
            run_to_end(beside_tank(setting, "fill: {type: Event, when: sqrt(tank.h) < 0.01, set: {tank.h: 5}}"));
        NEAR(get(sim, "fill.time"), 0.9999, 1e-9);
    }
    // Long trial steps take this below zero.
    sinew_sim *sim = run("run: {end: 30, rtol: 1e-3, atol: 1e-3, integrator: dopri5}\nmodules:\n"
                         "  e: {type: Equations, states: {x: 1}, der: {x: 'if(sqrt(x) < 2, -x, 0)'}}\n");
    cr_assert(sinew_get_statistics(sim).rejected_steps > 0);
    NEAR(get(sim, "e.x"), 0, 1e-3);
}
