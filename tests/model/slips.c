// Slips that would make a model of something else are refused. What a param may rightly do is not.
#include "../support.h"

static const char *model_of(const char *params, const char *rest) {
    return format("%s\nrun: {end: 1}\nmodules:\n%s\n", params, rest);
}

static const char *chain_with(const char *params, const char *pin) {
    return model_of(params, format("  c: {type: Chain, bodies: 4, from: 0, to: 0.3, pin: '%s', body: {m: 1}, "
                                   "spring: {k: 1}}",
                                   pin));
}

Test(slips, a_pin_that_picks_no_body) {
    CONTAINS(refusal(chain_with("", "i > last")), "'pin' holds for no element of c.body");
    CONTAINS(refusal(chain_with("params: {n: 4}", "i == n")), "holds for no element");
    CONTAINS(refusal(chain_with("params: {n: 4}", "layout == 0.15 or i == -1")), "holds for no element");
    NEAR(get(run(chain_with("", "false")), "sum(c.body[*].m)"), 4, 0);
    NEAR(get(run(chain_with("", "i % 7 == 5")), "sum(c.body[*].m)"), 4, 0);
    const char *const switched_off[] = {"n", "n == 1", "n and i == 0", "i < n"};
    for (size_t k = 0; k < 4; k++)
        NEAR(get(run(chain_with("params: {n: 0}", switched_off[k])), "sum(c.body[*].m)"), 4, 0);
}

Test(slips, a_slice_that_sets_nothing) {
    const char *balls = "  b: {type: Body, count: %s, m: 1}\nset:\n  b[%s].m: 2", *params = "params: {n: 3}";
    CONTAINS(refusal(model_of(params, format(balls, "3", "3:"))), "picks no element of b");
    CONTAINS(refusal(model_of(params, format(balls, "n", "2:1"))), "picks no element");
    NEAR(get(run(model_of(params, format(balls, "n", "3:"))), "sum(b[*].m)"), 3, 0);
    NEAR(get(run(model_of(params, format(balls, "3", "n:"))), "sum(b[*].m)"), 3, 0);
    NEAR(get(run(model_of("", format(balls, "0", "*"))), "sum(b[*].m)"), 0, 0);
}

Test(slips, a_spring_from_a_body_to_itself) {
    CONTAINS(refusal(model_of("", "  a: {type: Body, m: 1}\n  s: {type: Spring, b0: a, b1: a, k: 1}")),
             "'b0' and 'b1' are both a");
    const char *ring = "  a: {type: Body, count: n, m: 1, v: 1}\n"
                       "  s: {type: Spring, count: n, b0: 'a[i]', b1: 'a[(i + 1) % n]', k: 1}";
    NEAR(get(run(model_of("params: {n: 1}", ring)), "a[0].s"), 1, 1e-12);
}

Test(slips, a_draw_with_its_arguments_mixed_up) {
    CONTAINS(refusal(model_of("", "  a: {type: Body, m: 'uniform(1, 0.1)'}")), "the lower one first");
    CONTAINS(refusal(model_of("", "  a: {type: Body, s: 'normal(1, -0.1)'}")), "not negative");
    NEAR(get(run(model_of("params: {x: -1}", "  a: {type: Body, s: 'uniform(0, x)'}")), "a.s"), -0.5, 0.5);
}

Test(slips, a_minus_that_yaml_takes_for_a_dash) {
    const char *decay = "  e:\n    type: Equations\n    states: {x: 1}\n    der:\n      x:\n        - x";
    CONTAINS(refusal(model_of("", decay)), "not as a minus");
    const char *force = "  a: {type: Body, m: 1}\n  f:\n    type: Force\n    body: a\n    f:\n      - pi";
    CONTAINS(refusal(model_of("", force)), "not as a minus");
    NEAR(get(run(model_of("params:\n  gain:\n    - 5", "  a: {type: Body, s: 'gain[0]'}")), "a.s"), 5, 0);
}

Test(slips, an_integrator_by_its_name_elsewhere) {
    CONTAINS(refusal("run: {end: 1, integrator: RK45}\nmodules: {}"), "did you mean 'dopri5'");
}
