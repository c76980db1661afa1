#include "../../support.h"

#include <math.h>

static const char *model_of(const char *plant) {
    return format("run: {end: 1, rtol: 1e-10}\nmodules:\n  p: {type: StateSpace, %s}\n", plant);
}

Test(state_space, takes_its_sizes_from_its_matrices) {
    sinew_sim *sim = run(model_of("A: [[-1, 0], [0, -2]], B: [[1, 0, 1], [0, 2, 0]], C: [[1, 1], [0, 3]],\n"
                                  "      D: [[0, 0, 0], [0, 0, 5]], u: [1, 1, t], x: [0, 4]"));
    const double second = 1 + 3 * exp(-2);
    NEAR(get(sim, "p.y[0]"), 1 + second, 1e-9);
    NEAR(get(sim, "p.y[1]"), 3 * second + 5, 1e-9);
}

// With unit feedback it is x'' = -x.
Test(state_space, breaks_a_loop_if_nothing_feeds_through) {
    NEAR(get(run(model_of("A: [[0, 1], [0, 0]], B: [0, 1], C: [1, 0], x: [1, 0], u: '-abs(p.y[0])'")), "p.y[0]"),
         cos(1), 1e-9);
    NEAR(get(run(model_of("A: 0, B: 1, C: 1, x: 1, order: 1, u: -p.y")), "p.y"), exp(-1), 1e-9);
}

Test(state_space, refuses_matrices_that_do_not_fit) {
    CONTAINS(refusal(model_of("A: [[0, 1], [0, 0]], B: [[0], [1], [2]], C: [1, 0]")), "'B' needs");
    CONTAINS(refusal(model_of("A: [[0, 1, 2], [0, 0, 2]], C: [1, 0]")),
             "a 2 by 2 matrix, but this gives a 2 by 3 matrix");
}
