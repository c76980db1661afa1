// Components that are written one by one run as an array of them does.
#include "../support.h"
#include "api/sim.h"

#include <math.h>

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

// So that the springs between two parts read and add along consecutive rows.
Test(batches, put_the_copies_of_a_part_side_by_side) {
    const char *text = "components:\n  Pair:\n    params: {k: 1}\n    modules:\n      a: {type: Body}\n"
                       "      b: {type: Body, m: 1, s: 2}\n      spring: {type: Spring, b0: a, b1: b, k: k, l0: 1}\n"
                       "run: {end: 1, dt: 0.001}\nmodules:\n";
    for (int k = 0; k < COUNT; k++) text = format("%s  c%d: {type: Pair, k: %d}\n", text, k, k + 1);
    sinew_sim *sim = run(text);
    for (int k = 0; k < COUNT; k++) {
        const uint32_t *first = NULL, *own = NULL;
        sinew_find_cells(sim, "c0.b.s", &first, &(size_t){0});
        sinew_find_cells(sim, format("c%d.b.s", k), &own, &(size_t){0});
        cr_assert_eq(*own, *first + (uint32_t)k);
        NEAR(get(sim, format("c%d.b.s", k)), 1 + cos(sqrt(k + 1)), 1e-10);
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
