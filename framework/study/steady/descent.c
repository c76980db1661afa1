#include "study/steady/descent.h"

#include "plan/constrain.h"
#include "solve/stiff/implicit.h"

enum { WIDEST_ROW = 600 };

static const double INCREMENT = 0x1p-22; // relative to a scale

void sinew_make_descent(sinew_descent *descent, sinew_frozen *frozen) {
    *descent = (sinew_descent){.frozen = frozen, .count = frozen->count};
    double **vectors[] = {&descent->states, &descent->slopes, &descent->scales,     &descent->weights,
                          &descent->move,   &descent->trial,  &descent->correction, &descent->mode};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) *vectors[k] = sinew_new_vector(&frozen->solver);
    for (size_t k = 0; k < frozen->count; k++) descent->moving += sinew_is_moving(frozen, k);
    descent->has_bodies = memchr(frozen->kinds, SINEW_VELOCITY, frozen->count) != NULL;
    descent->jacobian = sinew_make_jacobian(&frozen->solver, WIDEST_ROW);
    descent->linear = sinew_make_sparse_linear(&descent->jacobian);
    if (!descent->linear.exact) descent->krylov = sinew_make_krylov(&descent->linear);
}

void sinew_start_descent(sinew_descent *descent, const double *states) {
    memcpy(descent->states, states, descent->count * sizeof *states);
    memset(descent->scales, 0, descent->count * sizeof *states);
    descent->rate = descent->reach = 1;
    descent->trusts_pivots = true;
    for (size_t k = 0; k < descent->count; k++)
        if (descent->frozen->kinds[k] == SINEW_POSITION) descent->reach = fmax(descent->reach, fabs(states[k]));
    sinew_widen_scales(descent, states);
}

// ---- Scales ----

// Below `faint`, a scale says little about where the model's laws bend. A body that has fallen far is no larger for it.
static void derive_from_scales(sinew_descent *descent) {
    const sinew_frozen *frozen = descent->frozen;
    const double faint = fmin(1, 0.1 * frozen->solver.atol / frozen->solver.rtol);
    for (size_t k = 0; k < descent->count; k++) {
        const bool velocity = frozen->kinds[k] == SINEW_VELOCITY;
        const double scale = descent->scales[k];
        double size = fmax(scale, velocity || scale == 0 ? faint : fmin(faint, 1e3 * scale));
        if (frozen->kinds[k] == SINEW_POSITION) size = fmin(size, fmax(descent->reach, 0x1p-18 * scale));
        if (frozen->kinds[k] == SINEW_FIRST_ORDER)
            size = fmin(size, fmax(1e3 * fabs(descent->states[k]), scale > 0 ? 1e-3 * size : size));
        descent->jacobian.increments[k] = copysign(INCREMENT * size, descent->states[k]);
        const size_t gauge = velocity ? frozen->partners[k] : k;
        const double measure = velocity && gauge == k ? 1 : fmax(descent->scales[gauge], 1e-3 * faint);
        descent->weights[k] = 1 / (velocity ? measure * descent->rate : measure);
    }
}

void sinew_widen_scales(sinew_descent *descent, const double *states) {
    const sinew_model *model = descent->frozen->model;
    for (size_t region = 0; region < model->regions.count; region++) {
        const sinew_variable *variable = model->regions.items[region].variable;
        if (!variable || variable->field.role != SINEW_STATE) continue;
        const size_t first = variable->cell - SINEW_FIRST_STATE;
        const size_t end = first + (size_t)variable->width * variable->table->stride;
        double scale = descent->scales[first];
        for (size_t k = first; k < end; k++) scale = fabs(states[k]) > scale ? fabs(states[k]) : scale;
        for (size_t k = first; k < end; k++) descent->scales[k] = scale;
    }
    derive_from_scales(descent);
}

double sinew_relative_size(const sinew_descent *descent, const double *change) {
    return sinew_weighted_size(descent->frozen->solver.plan->isa, change, descent->weights, descent->count);
}

void sinew_move_descent(sinew_descent *descent, const double *change, double factor) {
    sinew_solver *solver = &descent->frozen->solver;
    sinew_move_states(solver, descent->states, factor, change);
    sinew_normalise_quaternions(solver->plan);
    memcpy(descent->states, solver->states, descent->count * sizeof(double));
    sinew_widen_scales(descent, descent->states);
}

// ---- The linear system of a step ----

static sinew_point point_of(const sinew_descent *descent) {
    return (sinew_point){descent->frozen->sim->time, descent->states, descent->slopes};
}

void sinew_find_rate(sinew_descent *descent) {
    sinew_frozen *frozen = descent->frozen;
    sinew_jacobian *jacobian = &descent->jacobian;
    const sinew_point point = point_of(descent);
    sinew_set_states(&frozen->solver, descent->states);
    sinew_find_slopes(&frozen->solver, point.time, descent->slopes);
    sinew_find_eigenvalue(jacobian, &point, descent->weights);
    if (isnormal(jacobian->eigenvalue)) descent->rate = jacobian->eigenvalue;
    derive_from_scales(descent);
}

void sinew_examine_descent(sinew_descent *descent) {
    sinew_frozen *frozen = descent->frozen;
    sinew_jacobian *jacobian = &descent->jacobian;
    const sinew_point point = point_of(descent);
    sinew_find_rate(descent);
    sinew_find_jacobian(jacobian, &point);
    if (!memchr(frozen->kinds, SINEW_TALLY, descent->count)) return;
    for (size_t k = 0; k < jacobian->pattern.starts[descent->count]; k++)
        if (frozen->kinds[jacobian->pattern.rows[k]] == SINEW_TALLY) jacobian->values[k] = 0;
    sinew_frozen_slopes(frozen, descent->states, descent->slopes);
}

bool sinew_factor_step(sinew_descent *descent, double step) {
    descent->step = step;
    return sinew_factor_linear(&descent->linear, step);
}

bool sinew_solve_step(sinew_descent *descent, double *vector) {
    if (descent->linear.exact) {
        sinew_solve_linear(&descent->linear, vector);
        return true;
    }
    const sinew_point point = point_of(descent);
    const double tolerance = 1e-4 * sinew_relative_size(descent, vector);
    const bool solved =
        sinew_solve_krylov(&descent->krylov, &point, descent->step, descent->weights, tolerance, vector);
    for (size_t k = 0; k < descent->count; k++)
        if (descent->frozen->kinds[k] == SINEW_TALLY) vector[k] = 0;
    return solved;
}
