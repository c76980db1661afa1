// Components that are written one by one run as an array of them does.
#include "../support.h"
#include "api/sim.h"

enum { COUNT = 12 };

static const char *model(const char *run, bool singly, const char *more) {
    const char *text = format("components:\n"
                              "  Stage:\n"
                              "    params: {k: 1, gains: [1, 2], u: 0}\n"
                              "    states: {x: 1, v: 0}\n"
                              "    vars: {y: \"gains[1]*x + 0.5*u\", root: sqrt(k)}\n"
                              "    der: {x: v, v: \"if(t < 0.1*k, u, 0) - k*y\"}\n"
                              "    modules:\n"
                              "      bob: {type: Body, m: k}\n"
                              "      push: {type: Force, body: bob, f: root*x - bob.v^3}\n"
                              "run: {%s}\nmodules:\n",
                              run);
    if (!singly)
        text = format(
            "%s  c: {type: Stage, count: %d, k: i + 1, gains: [0, 1 + i/8], u: \"if(i > 0, c[i - 1].y, c[0].x)\"}\n",
            text, COUNT);
    for (int k = 0; singly && k < COUNT; k++)
        text = format("%s  c%d: {type: Stage, k: %d, gains: [0, %g], u: %s}\n", text, k, k + 1, 1 + k / 8.0,
                      k ? format("c%d.y", k - 1) : "c0.x");
    return format("%s%s", text, more);
}

Test(batches, give_what_an_array_does_with_as_few_nodes) {
    static const char *const runs[] = {"end: 2, dt: 0.01", "end: 2, rtol: 1e-10"};
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *singly = run(model(runs[k], true, "")), *array = run(model(runs[k], false, ""));
        for (int j = 0; j < COUNT; j++) {
            NEAR(get(singly, format("c%d.bob.s", j)), get(array, format("c[%d].bob.s", j)), k ? 1e-8 : 0);
            NEAR(get(singly, format("c%d.gains[1]", j)), 1 + j / 8.0, 0);
        }
        cr_assert_eq(singly->graph.tables.count, array->graph.tables.count);
        cr_assert_lt(singly->graph.nodes.count, array->graph.nodes.count + COUNT + 2); // `root` is given once for each
    }
}

Test(batches, keep_their_names_and_places) {
    static const char *const runs[] = {"end: 2, dt: 0.01", "end: 2"};
    for (size_t j = 0; j < 2; j++) {
        const char *text = format("run: {%s}\nmodules:\n  b: {type: Body, m: 1, count: %d}\n", runs[j], COUNT);
        for (int k = 0; k < COUNT; k++)
            text = format("%s  f%d: {type: Force, body: \"b[%d]\", f: sqrt(%d - t)}\n", text, k, k, k == 7 ? 1 : 3);
        sinew_sim *sim = load(text);
        cr_assert_eq(sinew_run(sim), SINEW_FAILED);
        CONTAINS(sinew_error(sim), format("where f7.f is NaN (%s:11)", scratch_path("model.yaml")));
    }
}
