#include "solve/stiff/jacobian.h"

#include "solve/stiff/implicit.h"

enum { POWER_ITERATIONS = 4 };

static const double INCREMENT = 0x1p-25; // relative

sinew_jacobian sinew_make_jacobian(sinew_solver *solver, size_t widest) {
    sinew_arena *build = &solver->plan->model->build;
    sinew_jacobian jacobian = {.solver = solver, .pattern = sinew_find_sparsity(solver->plan, widest, build)};
    jacobian.values = SINEW_NEW(build, double, jacobian.pattern.starts[solver->count]);
    jacobian.increments = sinew_new_vector(solver);
    jacobian.near = sinew_new_vector(solver);
    jacobian.far = sinew_new_vector(solver);
    jacobian.mode = sinew_new_vector(solver);
    return jacobian;
}

void sinew_choose_increments(sinew_jacobian *jacobian, const double *states) {
    const sinew_solver *solver = jacobian->solver;
    const double least =
        (solver->atol < solver->rtol ? solver->atol / solver->rtol : 1) + 1e-200; // size that is a guide
    for (size_t k = 0; k < solver->count; k++) {
        const double size = fabs(states[k]), increment = INCREMENT * (size > least ? size : least);
        jacobian->increments[k] = states[k] < 0 ? -increment : increment;
    }
}

static void move_colour(sinew_jacobian *jacobian, const sinew_point *point, size_t colour, double distance) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    for (size_t k = pattern->colour_starts[colour]; k < pattern->colour_starts[colour + 1]; k++) {
        const uint32_t column = pattern->by_colour[k];
        jacobian->solver->states[column] = point->states[column] + distance * jacobian->increments[column];
    }
    jacobian->solver->plan->evaluated = false;
}

// The slope at 0 of the parabola through 0, a and b, which are the moves as they came out after rounding. Turned back,
// it fills only the gaps. Returns whether none is left.
static bool difference(sinew_jacobian *jacobian, const sinew_point *point, size_t colour, double direction) {
    const sinew_sparsity *pattern = &jacobian->pattern;
    move_colour(jacobian, point, colour, direction);
    sinew_find_slopes(jacobian->solver, point->time, jacobian->near);
    move_colour(jacobian, point, colour, 2 * direction);
    sinew_find_slopes(jacobian->solver, point->time, jacobian->far);
    move_colour(jacobian, point, colour, 0);
    bool finite = true;
    for (size_t k = pattern->colour_starts[colour]; k < pattern->colour_starts[colour + 1]; k++) {
        const uint32_t column = pattern->by_colour[k];
        const double state = point->states[column], move = direction * jacobian->increments[column];
        const double a = (state + move) - state, b = (state + 2 * move) - state;
        const double near_weight = b / (b - a) / a, far_weight = a / (b - a) / b;
        for (size_t entry = pattern->starts[column]; entry < pattern->starts[column + 1]; entry++) {
            if (direction < 0 && isfinite(jacobian->values[entry])) continue;
            const uint32_t row = pattern->rows[entry];
            const double value = near_weight * (jacobian->near[row] - point->slopes[row]) -
                                 far_weight * (jacobian->far[row] - point->slopes[row]);
            finite &= isfinite(value) != 0;
            jacobian->values[entry] = direction < 0 && !isfinite(value) ? 0 : value;
        }
    }
    return finite;
}

void sinew_find_jacobian(sinew_jacobian *jacobian, const sinew_point *point) {
    sinew_solver *solver = jacobian->solver;
    sinew_model *model = solver->plan->model;
    sinew_set_states(solver, point->states);
    if (!jacobian->pattern.complete) {
        sinew_find_slopes(solver, point->time, jacobian->near); // gives the reductions the values to hold
        model->held_beyond = jacobian->pattern.widest;
    }
    for (size_t colour = 0; colour < jacobian->pattern.colour_count; colour++)
        if (!difference(jacobian, point, colour, 1)) difference(jacobian, point, colour, -1);
    model->held_beyond = 0;
    solver->statistics->jacobians++;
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
        sinew_apply_jacobian(jacobian, point, mode, mode);
        const double growth = growths[round % 2] =
            sinew_weighted_size(jacobian->solver->plan->isa, mode, weights, count);
        if (!isnormal(growth)) {
            memset(mode, 0, count * sizeof *mode);
            if (growth == 0) jacobian->eigenvalue = 0;
            return;
        }
        for (size_t k = 0; k < count; k++) mode[k] *= 1 / growth;
    }
    jacobian->eigenvalue = sqrt(growths[0]) * sqrt(growths[1]);
}
