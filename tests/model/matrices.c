// Matrices as values.
#include "../support.h"

#include <math.h>

#define MODEL "params: {A: [[1, 2, 3], [4, 5, 6]], column: [[1], [2]]}\nrun: {end: 1}\nmodules:\n"

Test(matrices, are_indexed_scaled_and_multiplied) {
    sinew_sim *sim = run(MODEL "  e: {type: Equations, count: 2, vars: {row: \"A[i]\", moving: t*A}}\n");
    NEAR(get(sim, "A[1][0] + A[-1][-1] + A[1:][0][1] + column[1]"), 4 + 6 + 5 + 2, 0);
    NEAR(get(sim, "norm(e[1].row - [4, 5, 6])"), 0, 0);
    NEAR(get(sim, "norm(e[0].moving + A/2 - [[1.5, 3, 4.5], [6, 7.5, 9]])"), 0, 0);
    NEAR(get(sim, "norm(dot(A, [1, 0, -1]) - [-2, -2])"), 0, 0);
    NEAR(get(sim, "norm(dot([1, -1], A) - [-3, -3, -3])"), 0, 0);
    NEAR(get(sim, "norm(dot(A, transpose(A)) - [[14, 32], [32, 77]])"), 0, 0);
    NEAR(get(sim, "norm(dot(column, transpose(column)) - [[1, 2], [2, 4]])"), 0, 0);
    NEAR(get(sim, "sum(e[*].moving)[1][2]"), 12, 0);
}

Test(matrices, may_be_states) {
    sinew_sim *sim = run(MODEL "  e: {type: Equations, states: {R: [[1, 0], [0, 1]]}, vars: {W: [[0, -1], [1, 0]]},\n"
                               "      der: {R: \"dot(W, R)\"}}\n");
    NEAR(get(sim, "norm(e.R - [[cos(1), -sin(1)], [sin(1), cos(1)]])"), 0, 1e-7);
}

Test(matrices, refuse_what_does_not_fit) {
    const char *const cases[][2] = {
        {"A*[1, 2, 3]", "write dot(A, x)"},
        {"A^2", "takes no power"},
        {"A + transpose(A)", "a 2 by 3 matrix with a 3 by 2 matrix"},
        {"dot(A, [1, 2])", "cannot multiply a 2 by 3 matrix by 2 numbers"},
        {"[[1, 2], [3]]", "rows of one length"},
        {"[A, A]", "not a matrix"},
        {"A[2]", "has 2 elements"},
        {"A.x", "pick an entry"},
    };
    for (size_t k = 0; k < sizeof cases / sizeof *cases; k++)
        CONTAINS(refusal(format(MODEL "  e: {type: Equations, vars: {y: \"%s\"}}\n", cases[k][0])), cases[k][1]);
}

// ---- An index that changes ----

static const char *failure_of(const char *model) {
    sinew_sim *sim = load(model);
    cr_assert(sinew_run(sim) == SINEW_FAILED);
    return sinew_error(sim);
}

Test(running_index, picks_each_item_in_turn) {
    const char *methods[] = {"rtol: 1e-10", "dt: 0.3"};
    for (size_t k = 0; k < 2; k++) {
        sinew_sim *sim = run(format("params: {gain: [1, 2, 4, 8, 16, 32, 64], A: [[1, 2], [3, 4], [5, 6]]}\n"
                                    "run: {end: 6.5, %s}\nmodules:\n"
                                    "  e: {type: Equations, states: {x: 0, y: [0, 0]},\n"
                                    "      der: {x: \"gain[floor(t)]\", y: \"A[floor(t/3)]\"}}\n",
                                    methods[k]));
        NEAR(get(sim, "e.x"), 63 + 32, 1e-9);
        NEAR(get(sim, "norm(e.y - [14.5, 21])"), 0, 1e-9);
    }
}

// Each metre takes the inverse of its speed.
Test(running_index, follows_states_and_events) {
    sinew_sim *sim = run("params: {speed: [1, 2, 4, 8]}\nrun: {end: 1.8, rtol: 1e-10}\nmodules:\n"
                         "  f: {type: Equations, states: {x: 0}, der: {x: \"speed[floor(x)]\"}}\n"
                         "  box: {type: Equations, states: {x: 0}, vars: {gear: 0}, der: {x: \"[t, 3][gear]\"}}\n"
                         "  shift: {type: Event, at: 1, set: {box.gear: box.gear + 1}}\n");
    NEAR(get(sim, "f.x"), 3 + 8 * 0.05, 1e-7);
    NEAR(get(sim, "box.x"), 0.5 + 3 * 0.8, 1e-9);
}

Test(running_index, out_of_range_fails_the_run) {
    const char *model = "params: {gain: [1, 2, 4]}\nrun: {end: 5%s}\nmodules:\n  %s\n";
    const char *derivative = "e: {type: Equations, states: {x: 0}, der: {x: \"gain[floor(t)]\"}}";
    CONTAINS(failure_of(format(model, "", derivative)), "the index 3 in e.der.x is out of range, which is 0 to 2");
    CONTAINS(failure_of(format(model, ", dt: 0.1", derivative)), "out of range");
    CONTAINS(failure_of(format(model, "", "o: {type: Tracker, track: [y: \"gain[t]\"]}")), "not a whole number");
    CONTAINS(failure_of(format(model, "", "e: {type: Event, when: \"gain[floor(t)] > 5\"}")), "out of range");
    run(format(model, "", "o: {type: Tracker, track: [y: \"if(t < 3, gain[floor(t)], 0)\"]}"));
}
