#include "solve/stiff/collocation.h"

#include "solve/stiff/radau_table.h"

#include <float.h>
#include <math.h>

enum { MOST_ITERATIONS = 10 };

// Of a state, however loose the tolerance. What is left must not matter to the Jacobian, and that of a diode at 3 kV
// changes severalfold with a part in 100,000.
static const double LOOSEST_ITERATION = 3e-9;

// ---- The polynomial ----

static void find_shares(double part, double shares[STAGES]) {
    double before = part, after = 1;
    for (int k = 0; k < STAGES; k++) shares[k] = LAGRANGE[k] * before, before *= part - NODES[k];
    for (int k = STAGES; k-- > 0;) shares[k] *= after, after *= part - NODES[k];
}

static double combine(const double shares[STAGES], const double stages[STAGES]) {
    return (shares[0] * stages[0] + shares[1] * stages[1]) + (shares[2] * stages[2] + shares[3] * stages[3]) +
           shares[4] * stages[4];
}

void sinew_polynomial_at(const sinew_polynomial *curve, const sinew_endpoint *start, double part, size_t count,
                         double *states) {
    double shares[STAGES];
    find_shares(part, shares);
    for (size_t k = 0; k < count; k++) states[k] = start->states[k] + combine(shares, curve->stages[k]);
}

static void guess(sinew_polynomial *curve, const sinew_polynomial *previous, size_t count) {
    if (!previous) memset(curve->stages, 0, count * sizeof *curve->stages);
    for (int stage = 0; previous && stage < STAGES; stage++) {
        double shares[STAGES];
        find_shares(1 + NODES[stage] * (curve->length / previous->length), shares);
        shares[STAGES - 1] -= 1;
        for (size_t k = 0; k < count; k++) curve->stages[k][stage] = combine(shares, previous->stages[k]);
    }
}

// ---- Evaluating ----

static void find_slopes(const sinew_collocation *work, double time, double *slopes) {
    memset(slopes, 0, work->solver->count * sizeof *slopes); // for the states' padding
    sinew_note_move(work->solver);
    sinew_find_slopes(work->solver, time < work->solver->stride.to ? time : work->solver->stride.to, slopes);
}

static bool all_finite(sinew_collocation *work, const double *slopes) {
    const size_t found = sinew_first_not_finite(work->solver, slopes);
    work->not_finite = found < work->solver->count;
    if (work->not_finite) work->suspect = found;
    return !work->not_finite;
}

bool sinew_evaluate_endpoint(sinew_collocation *work, sinew_endpoint *at) {
    sinew_solver *solver = work->solver;
    sinew_set_states(solver, at->states);
    find_slopes(work, at->time, at->slopes);
    if (!all_finite(work, at->slopes)) return false;
    sinew_choose_increments(&work->jacobian, at->states, work->weights);
    sinew_find_jacobian(&work->jacobian, &(sinew_point){at->time, at->states, at->slopes});
    work->factored_length = 0;
    return true;
}

static bool factor_for(sinew_collocation *work, double length) {
    if (fabs(length - work->factored_length) <= 1e-6 * length) return true;
    work->factorings++;
    const sinew_complexes shifts = {EIGENVALUES.real * (1 / length), EIGENVALUES.imaginary * (1 / length)};
    work->factored_length = sinew_factor_shifted(&work->matrix, &shifts) ? length : 0;
    return work->factored_length > 0;
}

// Keeps the largest size so far, or a NaN, and the state that has it.
SINEW_INLINE void weigh(sinew_collocation *work, double *size, double part, size_t state) {
    if (part > *size || isnan(part)) *size = part, work->suspect = state;
}

// ---- Newton's method ----

// In the coordinates of the eigenvectors, the stages' equations come apart. Returns the size of the change.
SINEW_INLINE double improve(sinew_collocation *work, const sinew_endpoint *start, sinew_polynomial *curve,
                            double slopes[STAGES][SINEW_FEW_STATES]) {
    const size_t count = work->solver->count;
    const sinew_complexes shifts = {EIGENVALUES.real * (1 / curve->length),
                                    EIGENVALUES.imaginary * (1 / curve->length)};
    sinew_complexes changes[SINEW_FEW_STATES];
    for (size_t k = 0; k < count; k++) {
        sinew_complexes residual = {{0}, {0}}, modes = {{0}, {0}};
        for (int stage = 0; stage < STAGES; stage++) {
            residual.real += TO_MODES[stage].real * slopes[stage][k];
            residual.imaginary += TO_MODES[stage].imaginary * slopes[stage][k];
            modes.real += TO_MODES[stage].real * curve->stages[k][stage];
            modes.imaginary += TO_MODES[stage].imaginary * curve->stages[k][stage];
        }
        sinew_subtract_product(&residual, &shifts, &modes);
        changes[k].real = residual.real, changes[k].imaginary = residual.imaginary;
    }
    sinew_solve_shifted(&work->matrix, changes);
    double size = 0, totals[SINEW_FEW_STATES], ends[SINEW_FEW_STATES];
    for (size_t k = 0; k < count; k++) {
        double total = 0;
        for (int stage = 0; stage < STAGES; stage++) {
            const sinew_quad parts =
                FROM_MODES[stage].real * changes[k].real - FROM_MODES[stage].imaginary * changes[k].imaginary;
            const double change = parts[0] + parts[1] + parts[2];
            curve->stages[k][stage] += change;
            total += fabs(change);
        }
        totals[k] = total * (1.0 / STAGES), ends[k] = start->states[k] + curve->stages[k][STAGES - 1];
    }
    sinew_find_weights(work->solver, start->states, ends, curve->length, work->weights);
    for (size_t k = 0; k < count; k++) weigh(work, &size, totals[k] * work->weights[k], k);
    return size;
}

#define IMPROVER(name, isa, attributes)                                                                                \
    attributes static double name##_##isa(sinew_collocation *work, const sinew_endpoint *start,                        \
                                          sinew_polynomial *curve, double slopes[STAGES][SINEW_FEW_STATES]) {          \
        return name(work, start, curve, slopes);                                                                       \
    }
SINEW_FOR_EACH_ISA(IMPROVER, improve)

// With the model's slopes at the end.
static bool rates_hold(const sinew_collocation *work, const sinew_polynomial *curve, const double *slopes) {
    for (size_t k = 0; work->review->rate_noise && k < work->solver->count; k++) {
        const double rate = combine(SLOPE_AT_END, curve->stages[k]) / curve->length;
        if (fabs(slopes[k] - rate) > sinew_allowed_rate_residual(work->review, k, rate, work->weights)) return false;
    }
    return true;
}

static double iterate(sinew_collocation *work, const sinew_endpoint *start, sinew_polynomial *curve) {
    static double (*const improvers[SINEW_ISA_COUNT])(sinew_collocation *, const sinew_endpoint *, sinew_polynomial *,
                                                      double[STAGES][SINEW_FEW_STATES]) =
        SINEW_BY_ISA(SINEW_ISA_NAME, improve);
    sinew_solver *solver = work->solver;
    double slopes[STAGES][SINEW_FEW_STATES];
    for (int stage = 0; stage < STAGES; stage++) {
        for (size_t k = 0; k < solver->count; k++) solver->states[k] = start->states[k] + curve->stages[k][stage];
        find_slopes(work, start->time + NODES[stage] * curve->length, slopes[stage]);
    }
    work->solves++;
    work->rates_hold = rates_hold(work, curve, slopes[STAGES - 1]);
    const double size = improvers[solver->problem.isa](work, start, curve, slopes);
    work->not_finite = false;
    for (int stage = 0; !isfinite(size) && stage < STAGES && all_finite(work, slopes[stage]);) stage++;
    return size;
}

// The step's end is far more accurate than its inside, which the tolerances are for. So the iteration aims well below
// them, though it settles for less where rounding stops it.
static bool converge(sinew_collocation *work, const sinew_endpoint *start, sinew_polynomial *curve) {
    const double goal = fmin(0.003, LOOSEST_ITERATION / work->solver->rtol) + 4 * DBL_EPSILON / work->solver->rtol,
                 enough = 10 * goal;
    double previous = INFINITY;
    work->caution = sqrt(work->caution + DBL_EPSILON);
    for (work->iterations = 1; work->iterations <= MOST_ITERATIONS; work->iterations++) {
        const double size = iterate(work, start, curve), rate = size / previous;
        if (!(rate < 0.6)) {
            work->caution = 1;
            return size <= enough && previous <= enough && work->rates_hold;
        }
        if (work->iterations > 1) work->caution = rate / (1 - rate);
        if (size * work->caution <= goal && work->rates_hold) return true;
        previous = size;
    }
    return false;
}

// ---- Errors ----

// How far the states are off, where the model's slopes and the curve's differ by two sets of defects. For a slow state
// that is the defect times a part of the step; for a stiff one, the move that would cancel it. The real eigenvalue's
// lane does both sets at once, as real and imaginary parts.
static double error_of(sinew_collocation *work, sinew_complexes *defects) {
    const double *weights = work->weights;
    double size = 0;
    work->solves++;
    sinew_solve_shifted(&work->matrix, defects);
    for (size_t k = 0; k < work->solver->count; k++) {
        weigh(work, &size, fabs(defects[k].real[0]) * weights[k], k);
        weigh(work, &size, fabs(defects[k].imaginary[0]) * weights[k], k);
    }
    return size;
}

// The usual estimate, from the start alone, would let a stiff state take steps that are right only at their nodes.
double sinew_collocate(sinew_collocation *work, const sinew_endpoint *start, const sinew_polynomial *previous,
                       sinew_polynomial *curve) {
    sinew_solver *solver = work->solver;
    guess(curve, previous, solver->count);
    if (!factor_for(work, curve->length) || !converge(work, start, curve)) return NAN;
    double slopes[SINEW_FEW_STATES];
    sinew_complexes defects[SINEW_FEW_STATES];
    sinew_polynomial_at(curve, start, 1, solver->count, solver->states);
    sinew_ease_weights(solver, start->states, solver->states, curve->length, work->weights);
    sinew_polynomial_at(curve, start, MIDDLE, solver->count, solver->states);
    find_slopes(work, start->time + MIDDLE * curve->length, slopes);
    if (!all_finite(work, slopes)) return NAN;
    for (size_t k = 0; k < solver->count; k++) {
        defects[k].real = (sinew_quad){start->slopes[k] - combine(SLOPE_AT_START, curve->stages[k]) / curve->length};
        defects[k].imaginary = (sinew_quad){slopes[k] - combine(SLOPE_AT_MIDDLE, curve->stages[k]) / curve->length};
    }
    double rates = 0;
    for (size_t k = 0; work->review->rate_noise && k < solver->count; k++)
        rates = fmax(rates, fabs(defects[k].imaginary[0]) /
                                sinew_allowed_rate_error(work->review, k, curve->length, work->weights));
    const double states = error_of(work, defects);
    return rates > states ? rates : states;
}

double sinew_end_error(sinew_collocation *work, const sinew_endpoint *end, const sinew_polynomial *curve,
                       double next_length) {
    sinew_complexes defects[SINEW_FEW_STATES];
    if (!factor_for(work, next_length)) return NAN;
    for (size_t k = 0; k < work->solver->count; k++) {
        defects[k].real = (sinew_quad){end->slopes[k] - combine(SLOPE_AT_END, curve->stages[k]) / curve->length};
        defects[k].imaginary = (sinew_quad){0};
    }
    return error_of(work, defects);
}

double sinew_gamma_of(const sinew_collocation *work) {
    return work->factored_length / EIGENVALUES.real[0];
}

void sinew_resolve_collocation(sinew_collocation *work, double *vector) {
    sinew_complexes lanes[SINEW_FEW_STATES];
    for (size_t k = 0; k < work->solver->count; k++)
        lanes[k].real = (sinew_quad){vector[k]}, lanes[k].imaginary = (sinew_quad){0};
    work->solves++;
    sinew_solve_shifted(&work->matrix, lanes);
    for (size_t k = 0; k < work->solver->count; k++) vector[k] = lanes[k].real[0] / sinew_gamma_of(work);
}
