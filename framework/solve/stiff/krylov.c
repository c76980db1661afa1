#include "solve/stiff/krylov.h"

#include <math.h>

// The least-squares problem over the basis so far, kept triangular by plane rotations.
typedef struct projection {
    double columns[SINEW_MOST_DIRECTIONS][SINEW_MOST_DIRECTIONS + 1];
    double cosines[SINEW_MOST_DIRECTIONS], sines[SINEW_MOST_DIRECTIONS];
    double goal[SINEW_MOST_DIRECTIONS + 1]; // ends in the residual's length
    size_t size;
} projection;

sinew_krylov sinew_make_krylov(const sinew_linear *linear) {
    sinew_krylov krylov = {.linear = linear, .trial = sinew_new_vector(linear->jacobian->solver)};
    for (size_t k = 0; k <= SINEW_MOST_DIRECTIONS; k++) krylov.basis[k] = sinew_new_vector(linear->jacobian->solver);
    return krylov;
}

static double dot(const double *a, const double *b, size_t count) {
    double parts[SINEW_LANES] = {0}, sum = 0;
    size_t k = 0;
    for (; k + SINEW_LANES <= count; k += SINEW_LANES)
        for (size_t lane = 0; lane < SINEW_LANES; lane++) parts[lane] += a[k + lane] * b[k + lane];
    for (; k < count; k++) sum += a[k] * b[k];
    for (size_t lane = 0; lane < SINEW_LANES; lane++) sum += parts[lane];
    return sum;
}

static void add_multiple(double *restrict to, const double *restrict from, double factor, size_t count) {
    for (size_t k = 0; k < count; k++) to[k] += factor * from[k];
}

// Returns the length that it had.
static double normalise(double *vector, size_t count) {
    const double length = sqrt(dot(vector, vector, count)), inverse = length > 0 ? 1 / length : 0;
    for (size_t k = 0; k < count; k++) vector[k] *= inverse;
    return length;
}

void sinew_orthonormalise(double *const *basis, size_t index, size_t count, double *parts) {
    for (size_t k = 0; k < index; k++) {
        parts[k] = dot(basis[index], basis[k], count);
        add_multiple(basis[index], basis[k], -parts[k], count);
    }
    parts[index] = normalise(basis[index], count);
}

static void rotate(double *pair, double cosine, double sine) {
    const double first = pair[0];
    pair[0] = cosine * first + sine * pair[1];
    pair[1] = cosine * pair[1] - sine * first;
}

// Takes the next vector of the basis, making it orthogonal to the others.
static void extend(const sinew_krylov *krylov, projection *small, size_t count) {
    const size_t last = small->size++;
    double *column = small->columns[last];
    sinew_orthonormalise(krylov->basis, last + 1, count, column);
    for (size_t k = 0; k < last; k++) rotate(column + k, small->cosines[k], small->sines[k]);
    const double length = hypot(column[last], column[last + 1]);
    small->cosines[last] = column[last] / length;
    small->sines[last] = column[last + 1] / length;
    column[last] = length;
    rotate(small->goal + last, small->cosines[last], small->sines[last]);
}

static void precondition(const sinew_krylov *krylov, const double *scaled, const double *weights, double *result) {
    for (size_t k = 0, count = krylov->linear->jacobian->solver->count; k < count; k++)
        result[k] = scaled[k] / weights[k];
    sinew_solve_linear(krylov->linear, result);
}

bool sinew_solve_krylov(const sinew_krylov *krylov, const sinew_point *point, double gamma, const double *weights,
                        double tolerance, double *vector) {
    const sinew_jacobian *jacobian = krylov->linear->jacobian;
    const size_t count = jacobian->solver->count;
    for (size_t k = 0; k < count; k++) krylov->basis[0][k] = vector[k] * weights[k];
    projection small = {.goal = {normalise(krylov->basis[0], count)}};
    if (small.goal[0] == 0) return true;
    do {
        double *next = krylov->basis[small.size + 1];
        precondition(krylov, krylov->basis[small.size], weights, krylov->trial);
        sinew_apply_jacobian(jacobian, point, krylov->trial, next);
        for (size_t k = 0; k < count; k++) next[k] = (krylov->trial[k] - gamma * next[k]) * weights[k];
        extend(krylov, &small, count);
    } while (fabs(small.goal[small.size]) > tolerance && small.size < SINEW_MOST_DIRECTIONS);
    jacobian->solver->statistics->linear_iterations += small.size;
    if (!(fabs(small.goal[small.size]) <= tolerance)) return false;

    memset(vector, 0, count * sizeof *vector);
    for (size_t k = small.size; k-- > 0;) {
        const double share = small.goal[k] / small.columns[k][k];
        add_multiple(small.goal, small.columns[k], -share, k);
        add_multiple(vector, krylov->basis[k], share, count);
    }
    precondition(krylov, vector, weights, vector);
    return true;
}
