// Types with every shape of field. This file is traced.
#include <sinew/matrix.h>
#include <sinew/module.h>

// clang-format off
SINEW_MODULE(Pair, "x' = A x, of a fixed size",
    INPUT(matrix(2, 2), A, "1/s", "the system", REQUIRED),
    STATE(array(2), x, rate, "1", "state"),
    OUTPUT(array(2), rate, "1/s", "its derivative"),
    SUM(array(2), push, "1/s", "added to that"))

SINEW_UPDATE(Pair) {
    multiply(COLUMN(self->rate), MATRIX(self->A), COLUMN(self->x));
    for (int i = 0; i < 2; i++) self->rate[i] += self->push[i];
}

SINEW_MODULE(Leak, "Evens out the states of two Pairs",
    LINK(a, READ(array(2), x), ADD(array(2), push)),
    LINK(b, READ(array(2), x), REACT(array(2), push, a)))

SINEW_UPDATE(Leak) {
    for (int i = 0; i < 2; i++) self->a.push[i] = self->b.x[i] - self->a.x[i];
}

SINEW_MODULE(WideLeak, "A Leak whose size makes it run by its fields",
    GIVEN_SIZE(n, "copies", DEFAULT(3)),
    OUTPUT(sized_matrix(n, 2), gaps, "1", "the difference, times the row"),
    LINK(a, READ(array(2), x), ADD(array(2), push)),
    LINK(b, READ(array(2), x), REACT(array(2), push, a)))

SINEW_UPDATE(WideLeak) {
    for (int i = 0; i < 2; i++) {
        self->a.push[i] = self->b.x[i] - self->a.x[i];
        for (int k = 0; k < self->n; k++) self->gaps[k][i] = k * self->a.push[i];
    }
}

SINEW_MODULE(Plant, "x' = A x + B u, of any size",
    GIVEN_SIZE(n, "number of states"),
    GIVEN_SIZE(m, "number of inputs", DEFAULT(1)),
    INPUT(sized_matrix(n, n), A, "1/s", "the system"),
    INPUT(sized_matrix(n, m), B, "1/s", "the effect of the inputs"),
    INPUT(sized_array(m), u, "1", "inputs", DEFAULT(3)),
    STATE(sized_array(n), x, rate, "1", "state"),
    OUTPUT(sized_array(n), rate, "1/s", "its derivative"),
    HELD(sized_array(n), sample, "1", "x at the latest tick"),
    HELD(int, samples, "1", "how many ticks there were"),
    HELD(bool, odd, "1", "whether that is odd"),
    EVERY(every, "time between ticks"))

SINEW_UPDATE(Plant) {
    const matrix_view rate = matrix_at(self->rate, self->n, 1);
    multiply(rate, matrix_at(self->A[0], self->n, self->n), matrix_at(self->x, self->n, 1));
    add_product(rate, 1, matrix_at(self->B[0], self->n, self->m), matrix_at(self->u, self->m, 1));
}

SINEW_INIT(Plant) {
    self->samples = 100;
}

SINEW_TICK(Plant) {
    for (int i = 0; i < self->n; i++) self->sample[i] = self->x[i];
    self->odd = ++self->samples % 2;
    sinew_log_message(module, "sample %d", self->samples);
}

SINEW_MODULE(Shaper, "Applies one of three functions",
    INPUT(choice(plain, square, sine), kind, "1", "the function"),
    INPUT(bool, negated, "1", "whether to change the sign"),
    INPUT(int, times, "1", "a factor", DEFAULT(1), NOT_NEGATIVE),
    INPUT(real, u, "1", "argument", DEFAULT(t)),
    OUTPUT(real, y, "1", "result"),
    OUTPUT(bool, large, "1", "whether that is over 1"),
    OUTPUT(choice(idle, busy), mood, "1", "whether the factor is 0"))

SINEW_UPDATE(Shaper) {
    switch (self->kind) {
    case Shaper_kind_square: self->y = self->u * self->u; break;
    case Shaper_kind_sine: self->y = sine(self->u); break;
    default: self->y = self->u;
    }
    self->y *= self->times * 1.0;
    if (self->negated) self->y = -self->y;
    self->large = self->y > 1;
    self->mood = self->times == 0 ? Shaper_mood_idle : Shaper_mood_busy;
}
// clang-format on
