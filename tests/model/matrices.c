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
