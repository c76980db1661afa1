#include "solve/stiff/jacobian.h"

#include "solve/stiff/implicit.h"

enum { POWER_ITERATIONS = 4 };

static const double INCREMENT = 0x1p-25; // relative

sinew_jacobian sinew_make_jacobian(sinew_solver *solver, size_t widest) {
    sinew_arena *build = solver->problem.arena;
    sinew_jacobian jacobian = {.solver = solver, .pattern = solver->problem.calls->find_sparsity(solver, widest)};
    jacobian.values = jacobian.pattern.values;
    jacobian.increments = sinew_new_vector(solver);
    jacobian.near = sinew_new_vector(solver);
    jacobian.direction = sinew_new_vector(solver);
    jacobian.columns = SINEW_NEW(build, uint32_t, solver->count);
    jacobian.mode = sinew_new_vector(solver);
    return jacobian;
}

// For the differences of opaque laws: a guide to how far a number may move.
static double least_size(const sinew_solver *solver) {
    return solver->atol > 0 ? fmin(solver->atol / solver->rtol, 1) + 1e-200 : 0.01;
}

void sinew_choose_increments(sinew_jacobian *jacobian, const double *states, const double *weights) {
    const sinew_solver *solver = jacobian->solver;
    for (size_t k = 0; k < solver->count; k++) {
        // A state that is held at zero must still move by enough to show beside the others.
        const double peak = sinew_peak_of(solver, k), most = fabs(states[k]) + least_size(solver);
        const double guide = 1 / (weights[k] * solver->rtol) + (peak > 0 ? 1e-3 * peak : states[k] == 0 ? most : 0);
        const double increment = INCREMENT * (guide < most ? guide : most);
        jacobian->increments[k] = states[k] < 0 ? -increment : increment;
    }
}

// Takes the columns that share no row with one taken before, and leaves the rest in the list.
static size_t choose_columns(const sinew_jacobian *jacobian, uint32_t *columns, size_t count, double *direction) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    double *taken = memset(jacobian->near, 0, pattern->count * sizeof(double));
    size_t left = 0;
    for (size_t k = 0; k < count; k++) {
        const uint32_t column = columns[k], *end = pattern->rows + pattern->starts[column + 1];
        const uint32_t *first = pattern->rows + pattern->starts[column], *row = first;
        while (row < end && taken[*row] == 0) row++;
        if (row < end) columns[left++] = column;
        if (row < end || first == end) continue;
        direction[column] = jacobian->increments[column];
        for (row = first; row < end; row++) taken[*row] = 1;
    }
    return left;
}

// Of the two slopes, the smaller stays. It leaves the direction turned round.
static void difference_along(sinew_jacobian *jacobian, const sinew_point *point, double *direction, bool first) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    sinew_apply_jacobian(jacobian, point, direction, jacobian->near);
    for (size_t column = 0; column < pattern->count; column++) {
        for (size_t k = pattern->starts[column]; direction[column] != 0 && k < pattern->starts[column + 1]; k++) {
            const double slope = jacobian->near[pattern->rows[k]] / direction[column];
            if (first || fabs(slope) < fabs(jacobian->values[k]) || isnan(jacobian->values[k]))
                jacobian->values[k] = slope;
            if (!first && !isfinite(jacobian->values[k])) jacobian->values[k] = 0;
        }
        direction[column] = -direction[column];
    }
}

// For when the model cannot give its Jacobian. The states move both ways, since one may pass a jump.
static void difference_columns(sinew_jacobian *jacobian, const sinew_point *point) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    uint32_t *columns = jacobian->columns;
    for (uint32_t k = 0; k < pattern->count; k++) columns[k] = k;
    for (size_t left = pattern->count; left > 0;) {
        double *direction = memset(jacobian->direction, 0, pattern->count * sizeof(double));
        left = choose_columns(jacobian, columns, left, direction);
        difference_along(jacobian, point, direction, true);
        difference_along(jacobian, point, direction, false);
    }
}

void sinew_find_jacobian(sinew_jacobian *jacobian, const sinew_point *point) {
    sinew_solver *solver = jacobian->solver;
    solver->statistics->jacobians++;
    sinew_set_states(solver, point->states);
    if (solver->problem.calls->find_jacobian(solver, point->time, &jacobian->pattern, least_size(solver))) return;
    difference_columns(jacobian, point);
    sinew_set_states(solver, point->states);
}

void sinew_multiply_jacobian(const sinew_jacobian *jacobian, const double *restrict vector, double *restrict product) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    memset(product, 0, pattern->count * sizeof *product);
    for (size_t column = 0; column < pattern->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            product[pattern->rows[k]] += jacobian->values[k] * vector[column];
}

void sinew_apply_jacobian(const sinew_jacobian *jacobian, const sinew_point *point, const double *vector,
                          double *product) {
    sinew_solver *solver = jacobian->solver;
    const size_t count = solver->count;
    double size = 0;
    for (size_t k = 0; k < count; k++) {
        const double part = fabs(vector[k] / jacobian->increments[k]);
        size = part > size ? part : size;
    }
    sinew_move_states(solver, point->states, size > 0 ? 1 / size : 0, vector);
    sinew_find_slopes(solver, point->time, jacobian->near);
    for (size_t k = 0; k < count; k++) product[k] = size * (jacobian->near[k] - point->slopes[k]);
}

// Power iteration, from the last answer and a little of everything. An oscillation trades position for velocity, so
// only the growth over an even number of rounds means anything.
void sinew_find_eigenvalue(sinew_jacobian *jacobian, const sinew_point *point, const double *weights) {
    const size_t count = jacobian->solver->count;
    double *mode = jacobian->mode, growths[2] = {0};
    for (size_t k = 0; k < count; k++) mode[k] += sinew_scatter(k) / 8 / weights[k];
    for (int round = 0; round < POWER_ITERATIONS; round++) {
        if (jacobian->pattern.complete)
            sinew_multiply_jacobian(jacobian, memcpy(jacobian->near, mode, count * sizeof *mode), mode);
        else
            sinew_apply_jacobian(jacobian, point, mode, mode);
        const double growth = growths[round % 2] =
            sinew_weighted_size(jacobian->solver->problem.isa, mode, weights, count);
        if (!isnormal(growth)) {
            memset(mode, 0, count * sizeof *mode);
            if (growth == 0) jacobian->eigenvalue = 0;
            return;
        }
        for (size_t k = 0; k < count; k++) mode[k] *= 1 / growth;
    }
    jacobian->solver->fastest = jacobian->eigenvalue = sqrt(growths[0]) * sqrt(growths[1]);
}
