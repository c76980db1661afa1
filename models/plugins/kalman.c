// An extended Kalman filter. It sees only how far a pendulum's bob is to the side, now and then and through noise, and
// finds the angle, its rate and the damping.
#include <sinew/matrix.h>
#include <sinew/module.h>

// clang-format off
SINEW_MODULE(PendulumFilter, "Estimates a pendulum's angle, rate and damping from the sine of its angle",
    INPUT(real, z, "1", "measured sine of the angle", REQUIRED),
    INPUT(real, g_over_l, "1/s^2", "gravity over length", REQUIRED, POSITIVE),
    INPUT(real, R, "1", "variance of a measurement", REQUIRED, POSITIVE),
    INPUT(matrix(3, 3), Q, "", "spectral density of the process noise"),
    STATE(array(3), x, x_rate, "", "estimates of the angle, its rate and the damping"),
    STATE(matrix(3, 3), P, P_rate, "", "their covariance", REQUIRED),
    OUTPUT(array(3), x_rate, "", "change of the estimates between measurements"),
    OUTPUT(matrix(3, 3), P_rate, "", "change of the covariance"),
    EVERY(every, "time between measurements", REQUIRED))
// clang-format on

// Predict: x' = f(x) and P' = F P + P F^T + Q.
SINEW_UPDATE(PendulumFilter) {
    const real *x = self->x, F[3][3] = {{0, 1, 0}, {-self->g_over_l * cosine(x[0]), -x[2], -x[1]}, {0, 0, 0}};
    real FP[3][3];
    self->x_rate[0] = x[1];
    self->x_rate[1] = -self->g_over_l * sine(x[0]) - x[2] * x[1];
    multiply(MATRIX(FP), MATRIX(F), MATRIX(self->P));
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) self->P_rate[i][j] = FP[i][j] + FP[j][i] + self->Q[i][j];
}

// Correct: K = P H^T / S with S = H P H^T + R, and then x += K (z - h(x)) and P -= K S K^T.
SINEW_TICK(PendulumFilter) {
    const real H[1][3] = {{cosine(self->x[0]), 0, 0}}, innovation[1] = {self->z - sine(self->x[0])};
    real PH[3], S[1] = {self->R};
    multiply(COLUMN(PH), MATRIX(self->P), transposed(MATRIX(H)));
    add_product(COLUMN(S), 1, MATRIX(H), COLUMN(PH));
    add_product(COLUMN(self->x), 1 / S[0], COLUMN(PH), COLUMN(innovation));
    add_product(MATRIX(self->P), -1 / S[0], COLUMN(PH), transposed(COLUMN(PH)));
}
