#include "solve/stiff/newton.h"

#include "solve/stiff/implicit.h"

enum {
    WIDEST_ROW = 256,
    JACOBIAN_LIFE = 50,
    MOST_ITERATIONS = 4,
    WEAR = 8,                // of a structure's Jacobian's life, for each iteration after the second
    LARGE_FACTORS = 1000000, // numbers, past which a solve waits for the memory
};

// Rates of convergence that sparse factors for another gamma may cause: at any time, and until they have paid their
// way.
static const double SLIGHT_MISMATCH = 0.15, MOST_MISMATCH = 0.45;
// A structure's steps drop fourfold after a rejection, and soon come back. Its factors wait for that.
static const double PASSING_MISMATCH = 0.75;
static const double MOST_ROUNDING = 1e-3; // that single precision may cause
static const double LEAD = 1.5;           // of new factors over a gamma that grows fast
// What the iteration leaves is noise to the estimate of the error, and stiff springs amplify it. In a large structure
// the worst of it would set the step, so there the iteration aims for this share of the tolerance while it makes
// headway.
static const double AIM = 0.02;

static double size_of(const sinew_newton *newton, const double *values, const sinew_corrector *equation) {
    return sinew_weighted_size(newton->solver->problem.isa, values, equation->weights, newton->solver->count);
}

static bool is_structure(const sinew_newton *newton) {
    return newton->linear.dependents.count > 0;
}

// ---- The Jacobian ----

// By I - gamma J. What the pattern leaves out takes a difference, at the latest iterate.
static void multiply(void *context, const double *vector, double *product) {
    const sinew_newton *newton = context;
    const sinew_corrector *equation = &newton->equation;
    if (newton->jacobian.pattern.complete)
        sinew_multiply_jacobian(&newton->jacobian, vector, product);
    else
        sinew_apply_jacobian(&newton->jacobian, &(sinew_point){equation->time, newton->states, newton->slopes}, vector,
                             product);
    for (size_t k = 0, count = newton->solver->count; k < count; k++)
        product[k] = vector[k] - equation->gamma * product[k];
}

void sinew_make_newton(sinew_newton *newton, sinew_solver *solver) {
    *newton = (sinew_newton){.solver = solver, .jacobian = sinew_make_jacobian(solver, WIDEST_ROW)};
    newton->linear = sinew_make_linear(&newton->jacobian);
    if (!newton->linear.exact) sinew_make_krylov(&newton->krylov, &newton->linear, multiply, newton);
    sinew_sparse *sparse = &newton->linear.sparse;
    if (newton->linear.exact && sparse->value_count > LARGE_FACTORS)
        sparse->singles = SINEW_NEW(solver->problem.arena, float, sparse->value_count + SINEW_LOOK_AHEAD);
    double **vectors[] = {&newton->states,  &newton->slopes, &newton->residual,
                          &newton->earlier, &newton->change, &newton->noise};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) *vectors[k] = sinew_new_vector(solver);
}

static void take_jacobian(sinew_newton *newton, const sinew_point *point, const sinew_corrector *equation) {
    sinew_solver *solver = newton->solver;
    sinew_jacobian *jacobian = &newton->jacobian;
    const sinew_sparsity *pattern = &jacobian->pattern;
    sinew_choose_increments(jacobian, point->states, equation->weights);
    sinew_find_jacobian(jacobian, point);
    memset(newton->noise, 0, solver->count * sizeof(double));
    for (size_t column = 0; column < solver->count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            newton->noise[pattern->rows[k]] += 4 * DBL_EPSILON * fabs(jacobian->values[k] * point->states[column]);
    sinew_find_eigenvalue(jacobian, point, equation->weights);
    newton->work += 3 * (double)pattern->starts[solver->count];
    newton->life = JACOBIAN_LIFE;
    newton->linear.gamma = 0;
}

// ---- The factors ----

// How many times too large they make the change in the fastest mode. Its rate is only an estimate, and so is doubled.
static double excess_of(const sinew_newton *newton, double gamma) {
    const double time = 0.5 / newton->jacobian.eigenvalue;
    return isnormal(time) ? (time + gamma) / (time + newton->linear.gamma) : gamma / newton->linear.gamma;
}

// The share of the error that an iteration leaves on that account.
static double mismatch_of(const sinew_newton *newton, double gamma) {
    const double excess = excess_of(newton, gamma);
    return fabs(excess - 1) / (excess + 1);
}

// A solid's factors cost as much as 60 solves. Ones that fit badly, or whose Jacobian is old, about double the solves.
// So they are kept until that has cost as much as new ones would.
static bool are_factors_paid(const sinew_newton *newton) {
    return newton->linear.dense || newton->work - newton->factored_at >= 2 * newton->linear.factor_work;
}

// The iteration mends what single precision leaves, unless the matrix is very ill conditioned or its numbers are out of
// range. A trial on a little of everything shows that.
static bool round_factors(sinew_newton *newton, const sinew_corrector *equation) {
    const size_t count = newton->solver->count;
    double *exact = newton->change, *rough = newton->jacobian.direction;
    sinew_round_sparse(&newton->linear.sparse);
    for (size_t k = 0; k < count; k++) exact[k] = rough[k] = sinew_scatter(k) / equation->weights[k];
    sinew_solve_linear(&newton->linear, exact);
    sinew_solve_roughly(&newton->linear, rough);
    for (size_t k = 0; k < count; k++) rough[k] -= exact[k];
    return size_of(newton, rough, equation) <= MOST_ROUNDING * size_of(newton, exact, equation);
}

// Factors that the steps outgrew before they had paid are followed by ones for a longer step.
static bool renew_factors(sinew_newton *newton, const sinew_corrector *equation) {
    const double gamma = equation->gamma;
    sinew_linear *linear = &newton->linear;
    const bool paid = are_factors_paid(newton);
    const double most = paid                                            ? SLIGHT_MISMATCH
                        : gamma < linear->gamma && is_structure(newton) ? PASSING_MISMATCH
                                                                        : MOST_MISMATCH;
    if (linear->dense ? gamma == linear->gamma : linear->gamma > 0 && mismatch_of(newton, gamma) <= most) return true;
    const bool outgrown = !paid && linear->gamma > 0 && gamma > linear->gamma;
    newton->factored_at = newton->work += linear->factor_work;
    newton->rate = 1;
    const bool sound = sinew_factor_linear(linear, outgrown ? LEAD * gamma : gamma);
    newton->rounds = sound && linear->sparse.singles && round_factors(newton, equation);
    return sound;
}

// ---- Iterating ----

// Fails if a slope is not finite.
static bool find_residual(sinew_newton *newton, const sinew_corrector *equation, const double *correction) {
    sinew_solver *solver = newton->solver;
    const size_t count = solver->count;
    double *restrict states = newton->states, *restrict placed = solver->states, *restrict residual = newton->earlier;
    for (size_t k = 0; k < count; k++) placed[k] = states[k] = equation->predicted[k] + correction[k];
    sinew_note_move(solver);
    sinew_find_slopes(solver, equation->time, newton->slopes);
    const double gamma = equation->gamma, share = equation->share, *slopes = newton->slopes;
    for (size_t k = 0; k < count; k++) residual[k] = gamma * slopes[k] - share * equation->history[k] - correction[k];
    newton->earlier = newton->residual;
    newton->residual = residual;
    newton->not_finite = !isfinite(size_of(newton, residual, equation));
    const size_t found = newton->not_finite ? sinew_first_not_finite(solver, residual) : 0;
    if (newton->not_finite) newton->suspect = found < count ? found : 0;
    return !newton->not_finite;
}

// A Jacobian from a stiffer time, before a contact opened say, smothers the changes, which then pass for convergence.
// So does a fresh one from far up an exponential, as of a diode: each change is then as small as the last, however far
// off the root is. The sign is a residual that a change did not cut well. Among many states some do that by chance, so
// only the worst counts.
static bool is_smothered(const sinew_newton *newton, const sinew_corrector *equation) {
    const double *rate_noise = equation->review->rate_noise;
    double worst = 0;
    bool stuck = false;
    for (size_t k = 0, count = newton->solver->count; k < count; k++) {
        const double size = fabs(newton->residual[k]);
        const double noise = newton->noise[k] + (rate_noise ? rate_noise[k] : 0);
        const double excess = (size - equation->gamma * noise) * equation->weights[k];
        if (excess <= equation->tolerance || excess <= worst) continue;
        const double left = newton->residual[k] / newton->earlier[k];
        stuck = left > 0.25 && left < 4.0 / 3;
        if (count > SINEW_FEW_STATES)
            worst = excess;
        else if (stuck)
            break;
    }
    return stuck;
}

static bool rates_hold(const sinew_newton *newton, const sinew_corrector *equation) {
    for (size_t k = 0; equation->review->rate_noise && k < newton->solver->count; k++)
        if (fabs(newton->residual[k]) >
            equation->gamma * sinew_allowed_rate_residual(equation->review, k, newton->slopes[k], equation->weights))
            return false;
    return true;
}

// The prediction was no guide to the size of some state, as when it leaves zero.
static bool outweighs_states(const sinew_newton *newton, double size) {
    return size * newton->solver->rtol > 0.1;
}

// Returns whether `change` is of use. GMRES works in units of the weights, which a state that leaves zero makes absurd;
// the preconditioner's answer then gives that state its size.
static bool solve_inexactly(sinew_newton *newton, const sinew_corrector *equation, double *change) {
    const size_t count = newton->solver->count;
    const uint64_t *counter = &newton->solver->statistics->linear_iterations, before = *counter;
    const bool solved = sinew_solve_krylov(&newton->krylov, equation->weights, equation->tolerance, change);
    const double rounds = (double)(*counter - before) + 1;
    newton->work += rounds * (newton->linear.solve_work + (double)count * (3 + rounds / 3));
    if (solved) return true;
    sinew_solve_linear(&newton->linear, memcpy(change, newton->residual, count * sizeof *change));
    return outweighs_states(newton, size_of(newton, change, equation));
}

// Factors for another gamma make a change that suits slow modes whole, and stiff ones if it is scaled. What the
// prediction misses in a structure is mostly slow, so there each kind gets a round of its own before they share.
static double scale_of(const sinew_newton *newton, double gamma, int round) {
    const double excess = excess_of(newton, gamma);
    if (round > 1 || !is_structure(newton) || mismatch_of(newton, gamma) <= SLIGHT_MISMATCH) return 2 / (1 + excess);
    return round == 0 ? 1 : 1 / excess;
}

// Returns the size of the change, or NaN.
static double improve(sinew_newton *newton, const sinew_corrector *equation, int round, double *correction) {
    const size_t count = newton->solver->count;
    const sinew_linear *linear = &newton->linear;
    double *change = memcpy(newton->change, newton->residual, count * sizeof(double)), scale = 1;
    if (linear->exact) {
        (newton->rounds ? sinew_solve_roughly : sinew_solve_linear)(linear, change);
        scale = scale_of(newton, equation->gamma, round);
        newton->work += linear->solve_work / (1 + newton->rounds);
    } else if (!solve_inexactly(newton, equation, change)) {
        scale = NAN;
    }
    for (size_t k = 0; k < count; k++) correction[k] += scale * change[k];
    const double size = scale * size_of(newton, change, equation);
    if (!outweighs_states(newton, size)) return size;
    double *corrected = newton->solver->states;
    for (size_t k = 0; k < count; k++) corrected[k] = equation->predicted[k] + correction[k];
    sinew_find_weights(newton->solver, equation->before, corrected, equation->length, equation->weights);
    return scale * size_of(newton, change, equation);
}

static bool iterate(sinew_newton *newton, const sinew_corrector *equation, double *correction) {
    const sinew_point point = {equation->time, newton->states, newton->slopes};
    sinew_linear *linear = &newton->linear;
    memset(correction, 0, newton->solver->count * sizeof *correction);
    sinew_find_weights(newton->solver, equation->before, equation->predicted, equation->length, equation->weights);
    if (!find_residual(newton, equation, correction)) return false;
    if (newton->life <= 0) take_jacobian(newton, &point, equation);
    if (!renew_factors(newton, equation)) return false;
    const double least_rate = linear->exact ? mismatch_of(newton, equation->gamma) : 0;
    const int rounds = least_rate > SLIGHT_MISMATCH ? 2 * MOST_ITERATIONS : MOST_ITERATIONS;
    const bool structure = is_structure(newton);
    double previous = 0;
    for (int round = 0; round < rounds; round++) {
        const double size = improve(newton, equation, round, correction);
        if (!isfinite(size) || (round > 0 && size > 2 * previous && size > equation->tolerance)) break;
        if (round > 0) newton->rate = size >= previous ? 1 : fmax(0.3 * newton->rate, size / previous);
        if (round >= rounds / 2 && structure) newton->life -= WEAR;
        const bool settles = !structure || round == rounds - 1 || (round > 0 && size > previous / 2);
        const double error = size * (newton->rate > least_rate ? newton->rate : least_rate);
        const bool close = error <= (settles || !linear->exact ? 1 : AIM) * equation->tolerance;
        if (!find_residual(newton, equation, correction)) return false;
        if (close && !is_smothered(newton, equation) && rates_hold(newton, equation)) return true;
        previous = size;
    }
    newton->suspect = sinew_heaviest_state(newton->change, equation->weights, newton->solver->count);
    return false;
}

bool sinew_correct(sinew_newton *newton, const sinew_corrector *equation, double *correction) {
    newton->equation = *equation;
    for (bool fresh = false; !fresh; newton->life = 0) {
        fresh = newton->life <= 0;
        if (!iterate(newton, equation, correction)) continue;
        if (--newton->life <= 0 && !are_factors_paid(newton)) newton->life = 1;
        return true;
    }
    return false;
}

void sinew_resolve_newton(sinew_newton *newton, double *vector) {
    const sinew_corrector *equation = &newton->equation;
    newton->work += newton->linear.solve_work;
    if (newton->linear.exact)
        sinew_solve_linear(&newton->linear, vector);
    else if (!sinew_solve_krylov(&newton->krylov, equation->weights, 0.01 * size_of(newton, vector, equation), vector))
        memset(vector, 0, newton->solver->count * sizeof *vector);
}
