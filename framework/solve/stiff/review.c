#include "solve/stiff/review.h"

#include "base/sets.h"
#include "solve/tolerance.h"

#include <complex.h>

enum { STEPS_FOR_GROWTH = 32 };

static const double RESOLVED = 1e4;     // in tolerances: a move that error control follows
static const double MOST_MISFIT = 0.01; // for two modes to account for a part's motion
// Of sqrt(rtol) times a state's peak, in a step; and of a rate's noise over a sample of it.
static const double RATE_SHARE = 0.1, RATE_NOISE_GAIN = 16;

// The inner products of three vectors over one part.
typedef struct sinew_products {
    double of[3][3];
} products;

sinew_review sinew_make_review(const sinew_jacobian *jacobian) {
    sinew_solver *solver = jacobian->solver;
    sinew_arena *arena = solver->problem.arena;
    const sinew_sparsity *pattern = &jacobian->pattern;
    sinew_review own = {.solver = solver, .parts = sinew_new_sets(arena, solver->count)};
    for (int k = 0; k < 3; k++) own.vectors[k] = sinew_new_vector(solver);
    for (uint32_t column = 0; column < solver->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            sinew_join_sets(own.parts, column, pattern->rows[k]);
    own.part_count = sinew_number_sets(own.parts, solver->count);
    own.products = SINEW_NEW(arena, products, own.part_count);
    if (!solver->problem.iterates) return own;
    own.rate_noise = sinew_new_vector(solver);
    bool *reads_itself = solver->tolerance->may_be_thrown = SINEW_NEW(arena, bool, solver->count);
    for (uint32_t column = 0; column < solver->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            reads_itself[column] |= pattern->rows[k] == column;
    return own;
}

double sinew_allowed_rate_error(const sinew_review *own, size_t state, double length, const double *weights) {
    const sinew_solver *solver = own->solver;
    const double size = sinew_peak_of(solver, state) + 1 / (solver->rtol * weights[state]);
    return RATE_SHARE * sqrt(solver->rtol) * size / length + own->rate_noise[state];
}

double sinew_allowed_rate_residual(const sinew_review *own, size_t state, double rate, const double *weights) {
    const sinew_solver *solver = own->solver;
    return RATE_SHARE * sqrt(solver->rtol) * fabs(rate) +
           sinew_allowed_rate_error(own, state, solver->problem.end - solver->problem.start, weights);
}

// ---- Noise ----

// Over a short stretch of the step, the third difference of the slopes is their rounding alone.
static void sample_noise(const sinew_review *own, const sinew_taken *step) {
    const double *before = step->before, *after = step->after;
    static const double weights[] = {0.5, -1.5, 1.5, -0.5};
    sinew_solver *solver = own->solver;
    const size_t count = solver->count, draw = solver->tolerance->steps;
    double *sample = memset(own->vectors[0], 0, count * sizeof *sample), *slopes = own->vectors[1];
    for (size_t point = 0; point < 4; point++) {
        const double back = (double)point * cbrt(solver->rtol) / 8;
        step->go_back(step->method, back);
        if (point > 0) sinew_jitter_states(solver, slopes, draw + point * count);
        sinew_note_move(solver);
        sinew_find_slopes(solver, step->time - back * step->length, memset(slopes, 0, count * sizeof *slopes));
        for (size_t k = 0; k < count; k++) sample[k] += step->gamma * weights[point] * slopes[k];
    }
    sinew_shake_followed(solver, 0, 0);
    if (sinew_first_not_finite(solver, sample) < count) memset(sample, 0, count * sizeof *sample);
    for (size_t k = 0; own->rate_noise && k < count; k++)
        own->rate_noise[k] = fmax(RATE_NOISE_GAIN * fabs(sample[k]) / step->gamma, own->rate_noise[k] / 4);
    step->resolve(step->method, sample);
    sinew_note_noise(solver, before, after, sample);
}

// ---- Modes that grow ----

// By S, the resolvent less the identity. Its eigenvalue for a mode λ is gamma λ/(1 - gamma λ).
static void multiply(const sinew_taken *step, size_t count, const double *from, double *to) {
    step->resolve(step->method, memcpy(to, from, count * sizeof *to));
    for (size_t k = 0; k < count; k++) to[k] -= from[k];
}

// Fits S²u = a Su + b u, or Su = a u if that will do. Gives S's eigenvalues, and returns the misfit.
static double fit_modes(const products *sums, double complex roots[2]) {
    const double uu = sums->of[0][0], uv = sums->of[0][1], vv = sums->of[1][1], uw = sums->of[0][2],
                 vw = sums->of[1][2], ww = sums->of[2][2];
    const double apart = 1 - uv / uu * (uv / vv);
    roots[0] = roots[1] = uv / uu;
    if (apart < 1e-10) return 1e-5;
    const double a = (vw / vv - uw / uu * (uv / vv)) / apart, b = (uw / uu - vw / vv * (uv / uu)) / apart;
    roots[0] = a / 2 + csqrt(a * a / 4 + b), roots[1] = a - roots[0];
    return sqrt(fabs(1 - (a * vw + b * uw) / ww) / apart) + 1e-5;
}

// The resolvent rids the step's move of stiff modes, and S of a steady drift.
static double find_growing(const sinew_review *own, const sinew_taken *step) {
    const double *before = step->before, *after = step->after;
    const sinew_solver *solver = own->solver;
    const size_t count = solver->count;
    double *const *powers = own->vectors, fastest = 0;
    for (size_t k = 0; k < count; k++) powers[1][k] = after[k] - before[k];
    step->resolve(step->method, powers[1]);
    multiply(step, count, powers[1], powers[0]);
    step->resolve(step->method, powers[0]);
    for (int k = 0; k < 2; k++) multiply(step, count, powers[k], powers[k + 1]);
    memset(own->products, 0, own->part_count * sizeof *own->products);
    for (size_t k = 0; k < count; k++) {
        const double weight = 1 / sinew_allowed_error(solver, k, before[k], after[k]);
        for (int i = 0; i < 3; i++)
            for (int j = i; j < 3; j++)
                own->products[own->parts[k]].of[i][j] += powers[i][k] * weight * (powers[j][k] * weight);
    }
    for (const products *sums = own->products; sums < own->products + own->part_count; sums++) {
        double complex roots[2];
        const double misfit = sums->of[2][2] > 0 ? fit_modes(sums, roots) : NAN;
        for (int k = 0; k < 2 && misfit < MOST_MISFIT; k++) {
            const double complex mode = roots[k] / (1 + roots[k]) / step->gamma;
            const double doubt = misfit / fmin(cabs(1 + roots[k]), 1); // a very stiff mode has a root near -1
            if (creal(mode) > 4 * doubt * cabs(mode) && creal(mode) * (solver->problem.end - step->time) > 1)
                fastest = fmax(fastest, cabs(mode));
        }
    }
    return fastest;
}

static bool has_faint_move(const sinew_solver *solver, const double *before, const double *after) {
    for (size_t k = 0; k < solver->count; k++)
        if (after[k] != before[k] &&
            fabs(after[k] - before[k]) < RESOLVED * sinew_allowed_error(solver, k, before[k], after[k]))
            return true;
    return false;
}

// Each mode is in plain view for some length of step, so there is a look whenever that has doubled.
void sinew_review_step(sinew_review *own, const sinew_taken *step) {
    const double *before = step->before, *after = step->after;
    sinew_solver *solver = own->solver;
    if (--own->wait <= 0 || step->length > 2 * own->checked_length) {
        own->growing = has_faint_move(solver, before, after) ? find_growing(own, step) : 0;
        own->checked_length = step->length;
        own->wait = STEPS_FOR_GROWTH;
    }
    const bool wanted = sinew_wants_noise(solver, step->length);
    sinew_accept_step(solver, before, after, step->length);
    if (wanted) sample_noise(own, step);
}
