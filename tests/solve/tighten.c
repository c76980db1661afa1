#include "../support.h"
#include "api/sim.h"

#include <math.h>

static const char *random_expression(uint64_t *seed, int depth, int helpers) {
    static const char *const leaves[] = {"x", "y", "z", "t", "2", "0.5", "h0", "h1", "h2"};
    static const char *const forms[] = {"(%s + %s)",     "(%s - %s)",     "(%s*%s)",          "(%s - %s)^2",
                                        "%s/(1 + %s^2)", "atan2(%s, %s)", "if(x < y, %s, %s)"};
    if (depth == 0) return leaves[(int)(next_random(seed) * (6 + helpers))];
    const char *form = forms[(int)(next_random(seed) * 7)], *first = random_expression(seed, depth - 1, helpers);
    return format(form, first, random_expression(seed, depth / 2, helpers));
}

static size_t instructions_in(const sinew_program *program) {
    size_t count = 0;
    for (size_t k = 0; k < program->count; k++)
        if (program->items[k].run == sinew_run_scalar_program)
            count += ((const sinew_scalar_program *)program->items[k].data)->count;
    return count;
}

// The full program is left as it was written, so it can judge the minimal one.
Test(tighten, keeps_every_bit_with_fewer_instructions) {
    uint64_t seed = 1;
    for (int round = 0; round < 20; round++) {
        sinew_sim *sim = load("run: {start: 0.3, dt: 1, end: 2}\n"
                              "modules: {p: {type: Equations, states: {x: 0.7, y: -1.3, z: 0.1}}}");
        const char *const paths[] = {"vars.h0", "vars.h1", "vars.h2", "der.x", "der.y", "der.z"};
        for (int k = 0; k < 6; k++)
            OK(sim, sinew_set(sim, format("p.%s", paths[k]),
                              random_expression(&seed, k < 3 ? k : 4 + round, k < 3 ? k : 3)));
        OK(sim, sinew_prepare(sim));
        double minimal[3], full[3];
        sim->plan.evaluated = false;
        sinew_find_slopes(&sim->solver, 0.3, minimal);
        sinew_evaluate(&sim->plan);
        sinew_find_slopes(&sim->solver, 0.3, full);
        for (int k = 0; k < 3; k++) cr_assert_eq(minimal[k], full[k]);
        cr_assert(round < 3 || instructions_in(&sim->plan.minimal.calls) < instructions_in(&sim->plan.full.calls));
    }
}

Test(tighten, a_power_of_one_and_a_half_agrees_with_pow) {
    sinew_sim *sim = load("run: {end: 1}\nmodules: {p: {type: Equations, states: {x: 0.7}, der: {x: 0}}}");
    NEAR(get(sim, "p.x^1.5"), pow(0.7, 1.5), 2e-16);
}

// A model this large gives each subdomain a time of its own, which is 0 when the plan is made.
Test(tighten, does_not_take_the_time_for_a_constant) {
    sinew_sim *sim = run("run: {dt: 0.5, end: 1}\n"
                         "modules:\n"
                         "  crowd: {type: Body, count: 12000, m: 1}\n"
                         "  p: {type: Equations, states: {x: 0}, der: {x: 't + (x < 0)'}}");
    NEAR(get(sim, "p.x"), 0.5, 1e-15);
}
