#include <sinew/matrix.h>
#include <sinew/module.h>

SINEW_MODULE(StateSpace, "A linear system: dx/dt = A x + B u, and y = C x + D u", GIVEN_SIZE(order, "how many states"),
             GIVEN_SIZE(inputs, "how many inputs", DEFAULT(1)), GIVEN_SIZE(outputs, "how many outputs", DEFAULT(1)),
             INPUT(sized_matrix(order, order), A, "any", "from the states to their rates", REQUIRED),
             INPUT(sized_matrix(order, inputs), B, "any", "from the inputs to those rates"),
             INPUT(sized_matrix(outputs, order), C, "any", "from the states to the outputs", REQUIRED),
             INPUT(sized_matrix(outputs, inputs), D, "any", "from the inputs to the outputs"),
             INPUT(sized_array(inputs), u, "any", "inputs"), STATE(sized_array(order), x, rate, "any", "states"),
             OUTPUT(sized_array(order), rate, "any", "rates of the states"),
             OUTPUT(sized_array(outputs), y, "any", "outputs"))

SINEW_UPDATE(StateSpace) {
    const int n = self->order, m = self->inputs, p = self->outputs;
    const matrix_view x = matrix_at(self->x, n, 1), u = matrix_at(self->u, m, 1), D = matrix_at(self->D[0], p, m);
    multiply(matrix_at(self->rate, n, 1), matrix_at(self->A[0], n, n), x);
    add_product(matrix_at(self->rate, n, 1), 1, matrix_at(self->B[0], n, m), u);
    multiply(matrix_at(self->y, p, 1), matrix_at(self->C[0], p, n), x);
    real direct = 0;
    for (int k = 0; k < p * m; k++) direct += fabs(D.first[k]);
    if (direct != 0) add_product(matrix_at(self->y, p, 1), 1, D, u); // the test lets a zero D break a loop
}
