#include "refused.h"

#define RUN "run: {dt: 0.5, end: 1}\n"

Test(anchors, own_keys_win_then_earlier_merges) {
    sinew_sim *sim = load(RUN "modules:\n"
                              "  a: &a {type: Body, m: 1, v: &speed 7}\n"
                              "  plain: {type: Body}\n"
                              "  b: &b {type: Body, m: 2, s: 3}\n"
                              "  c: {v: 4, <<: [*a, *b]}\n"
                              "  d: {<<: *b, m: *speed}\n"
                              "  e: *a\n");
    NEAR(get(sim, "100*c.m + 10*c.s + c.v"), 134, 0);
    NEAR(get(sim, "10*d.m + d.s"), 73, 0);
    NEAR(get(sim, "e.v"), 7, 0);
}

Test(anchors, sections_merge_and_take_anchors) {
    sinew_sim *sim = load("<<: {run: {dt: 1, end: 1}}\n"
                          "components:\n"
                          "  Pair: {modules: &pair {a: {type: Body, s: 1}, b: {type: Body, s: 2}}}\n"
                          "modules:\n"
                          "  <<: [*pair, {c: {type: Body, s: 4}}]\n"
                          "  a: {type: Body, s: 3}\n"
                          "  pair: {type: Pair}\n");
    NEAR(get(sim, "1000*pair.a.s + 100*a.s + 10*b.s + c.s"), 1324, 0);
    NEAR(get(load(RUN "modules: &all {a: {type: Body, s: 5}}"), "a.s"), 5, 0);
}

Test(anchors, an_alias_takes_the_latest_anchor_of_its_name) {
    NEAR(get(load(RUN "params: {a: &x 1, b: *x, c: &x 2, d: *x}"), "10*b + d"), 12, 0);
}

Test(anchors, misuse) {
    static const refused cases[] = {
        {"params: {a: &loop [1, *loop]}", "1:23", "inside the value"},
        {"params: {a: &heavy 1, b: *hevy}", "1:26", "did you mean 'heavy'"},
        {"params: {a: &x 1, <<: *x}", "1:19", "merges a map"},
        {"params: {<<: {a: 1}, <<: {b: 1}}", "1:22", "[*a, *b]"},
    };
    EXPECT_REFUSED(cases);
}
