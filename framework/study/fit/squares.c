#include "study/fit/squares.h"

#include "base/library.h"

#include <cminpack.h>
#include <math.h>
#include <string.h>

#define FUNCTIONS(X) X(lmder) X(qrfac) X(covar) X(enorm)
#define POINTER(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
#define SYMBOL(name) {#name, offsetof(sinew_minpack, name)},

struct sinew_minpack {
    FUNCTIONS(POINTER)
};

enum { RUNS_FOR_VALUE = 500, MOST_POLISHES = 40, MOST_RETREATS = 6 };

static const double FIRST_REACH = 1;    // of the first step, against the scaled values
static const double LEAST_REACH = 1e-3; // likewise, against the misfit
static const double FAR_WORSE = 1e150;

typedef struct search {
    sinew_squares *problem;
    sinew_arena *arena;
    double *trial, *residuals, *jacobian;
    double *scales; // by free value: what a unit of it weighs in the length of a step
    size_t *free, free_count;
    bool *held; // at a bound
    size_t runs_left;
    bool clipped, stuck, called_off; // why a descent was cut short: a bound, no Jacobian, or the caller
} search;

const sinew_minpack *sinew_load_minpack(sinew_arena *arena) {
    static const sinew_symbol symbols[] = {FUNCTIONS(SYMBOL){0}};
    sinew_minpack *minpack = SINEW_NEW(arena, sinew_minpack, 1);
    sinew_load_library(arena->fault, "fit needs CMinpack", "libcminpack.so.1", symbols, minpack);
    return minpack;
}

static double dot(const double *a, const double *b, size_t count) {
    double sum = 0;
    for (size_t k = 0; k < count; k++) sum += a[k] * b[k];
    return sum;
}

// ---- Trials ----

static bool try_values(search *work, bool with_jacobian) {
    const sinew_squares *problem = work->problem;
    const sinew_evaluation outcome =
        problem->evaluate(problem->context, work->trial, work->residuals, with_jacobian ? work->jacobian : NULL);
    work->runs_left -= work->runs_left > 0;
    work->called_off |= outcome == SINEW_CALLED_OFF;
    return outcome == SINEW_EVALUATED && dot(work->residuals, work->residuals, problem->residual_count) < FAR_WORSE;
}

static void accept_trial(search *work) {
    sinew_squares *problem = work->problem;
    double *const residuals = problem->residuals, *const jacobian = problem->jacobian;
    memcpy(problem->values, work->trial, problem->count * sizeof(double));
    problem->residuals = work->residuals, problem->jacobian = work->jacobian;
    work->residuals = residuals, work->jacobian = jacobian;
    problem->cost = dot(problem->residuals, problem->residuals, problem->residual_count);
}

// Returns whether a bound cut it short.
static bool set_trial(search *work, const double *free_values) {
    const sinew_squares *problem = work->problem;
    bool clipped = false;
    memcpy(work->trial, problem->values, problem->count * sizeof(double));
    for (size_t k = 0; k < work->free_count; k++) {
        const sinew_fitted *range = &problem->ranges[work->free[k]];
        clipped |= (work->trial[work->free[k]] = fmin(fmax(free_values[k], range->low), range->high)) != free_values[k];
    }
    return clipped;
}

static bool is_at_bound(const sinew_squares *problem, size_t index) {
    return problem->values[index] == problem->ranges[index].low ||
           problem->values[index] == problem->ranges[index].high;
}

// Those at a bound that the slope presses on, or with `all` every one that is at a bound. Returns whether it let one
// go.
static bool choose_free(search *work, bool all) {
    const sinew_squares *problem = work->problem;
    bool released = false;
    work->free_count = 0;
    for (size_t k = 0; k < problem->count; k++) {
        const double slope =
            dot(problem->jacobian + k * problem->residual_count, problem->residuals, problem->residual_count);
        const bool pressed = problem->values[k] == problem->ranges[k].low ? slope >= 0 : slope <= 0;
        const bool held = is_at_bound(problem, k) && (all || pressed);
        released |= work->held[k] && !held;
        if (!(work->held[k] = held)) work->free[work->free_count++] = k;
    }
    return released;
}

// ---- Levenberg-Marquardt ----

static double norm_of_column(const sinew_squares *problem, size_t index) {
    return problem->minpack->enorm((int)problem->residual_count, problem->jacobian + index * problem->residual_count);
}

// Each value weighs by the largest norm that its column has had. MINPACK would put 1 for a column of zeros, and for the
// length of a start at zero, whatever the size of the data. Returns the length of the first step over that of the
// start, or if that is zero, the length itself.
static double choose_scales(const search *work) {
    const sinew_squares *problem = work->problem;
    const double misfit = sqrt(problem->cost);
    double length = 0;
    for (size_t k = 0; k < work->free_count; k++) {
        const double norm = norm_of_column(problem, work->free[k]), size = fabs(problem->values[work->free[k]]);
        work->scales[k] = norm > 0 ? norm : fmax(size > 0 ? LEAST_REACH * misfit / size : 0, 1 / FAR_WORSE);
        length = hypot(length, work->scales[k] * size);
    }
    return length > 0 ? fmax(1, LEAST_REACH * misfit / length) : fmax(misfit, 1 / FAR_WORSE);
}

// MINPACK asks for a Jacobian only where it has accepted a step. A trial that fails is one far too long.
static int evaluate_for_minpack(void *context, int rows, int columns, const double *free_values, double *residuals,
                                double *jacobian, int stride, int wanted) {
    search *work = context;
    const sinew_squares *problem = work->problem;
    const size_t size = (size_t)rows * sizeof(double);
    const bool clipped = set_trial(work, free_values);
    const bool known = memcmp(work->trial, problem->values, problem->count * sizeof(double)) == 0;
    const bool usable = known || try_values(work, wanted == 2);
    if (wanted == 1) {
        for (int k = 0; !usable && k < rows; k++) residuals[k] = FAR_WORSE;
        if (usable) memcpy(residuals, known ? problem->residuals : work->residuals, size);
        return work->called_off || work->runs_left == 0 ? -1 : 0;
    }
    if (usable && !known) accept_trial(work);
    for (int k = 0; k < columns; k++) {
        memcpy(jacobian + (size_t)k * (size_t)stride, problem->jacobian + work->free[k] * (size_t)rows, size);
        work->scales[k] = fmax(work->scales[k], norm_of_column(problem, work->free[k]));
    }
    work->stuck = !usable, work->clipped = clipped;
    return usable && !clipped ? 0 : -1;
}

static void descend(search *work, double reach) {
    const sinew_squares *problem = work->problem;
    const sinew_arena mark = *work->arena;
    const size_t rows = problem->residual_count, count = work->free_count;
    double *values = SINEW_NEW(work->arena, double, 6 * count),
           *spare = SINEW_NEW(work->arena, double, rows *(count + 2));
    for (size_t k = 0; k < count; k++) values[k] = problem->values[work->free[k]];
    int runs = 0, jacobians = 0;
    work->scales = values + count;
    reach *= choose_scales(work);
    const int outcome = problem->minpack->lmder(
        evaluate_for_minpack, work, (int)rows, (int)count, values, spare, spare + 2 * rows, (int)rows,
        fmin(problem->rtol, 1e-6), fmin(problem->rtol, 1e-6), 0, (int)work->runs_left + 1, work->scales, 2, reach, 0,
        &runs, &jacobians, SINEW_NEW(work->arena, int, count), values + 2 * count, values + 3 * count,
        values + 4 * count, values + 5 * count, spare + rows);
    if (outcome > 0) evaluate_for_minpack(work, (int)rows, 0, values, NULL, NULL, 0, 2);
    sinew_rewind(work->arena, mark);
}

// Tries one value elsewhere, with the Jacobian.
static bool try_one(search *work, size_t index, double value) {
    const sinew_squares *problem = work->problem;
    memcpy(work->trial, problem->values, problem->count * sizeof(double));
    work->trial[index] = fmin(fmax(value, problem->ranges[index].low), problem->ranges[index].high);
    return work->trial[index] != problem->values[index] && try_values(work, true);
}

// Beside data that dwarf the model, a step that changes the misfit at all would throw a rate far off. So each value in
// which the model is linear, as an amplitude or an offset, is first fitted alone.
static void rise_to_data(search *work) {
    const sinew_squares *problem = work->problem;
    const size_t rows = problem->residual_count;
    for (size_t k = 0; k < problem->count; k++)
        if (norm_of_column(problem, k) * fabs(problem->values[k]) > LEAST_REACH * sqrt(problem->cost)) return;
    for (size_t k = 0; k < problem->count && !work->called_off; k++) {
        const double *column = problem->jacobian + k * rows, *other = work->jacobian + k * rows;
        const double square = dot(column, column, rows);
        if (square == 0 || !try_one(work, k, 2 * problem->values[k])) continue;
        const double change = square - 2 * dot(column, other, rows) + dot(other, other, rows);
        if (change < 1e-8 * square &&
            try_one(work, k, problem->values[k] - dot(column, problem->residuals, rows) / square) &&
            dot(work->residuals, work->residuals, rows) < problem->cost)
            accept_trial(work);
    }
}

// A value that a step takes to a bound stays there until the others have converged.
static void descend_within_bounds(search *work) {
    double reach = FIRST_REACH;
    choose_free(work, false);
    for (size_t round = 0, retreats = 0; round < 20 + 10 * work->problem->count; round++) {
        work->clipped = work->stuck = false;
        if (work->free_count > 0) descend(work, reach);
        if (work->called_off || work->runs_left == 0 || (work->stuck && ++retreats == MOST_RETREATS)) return;
        reach = work->stuck ? reach / 10 : FIRST_REACH;
        if (!choose_free(work, work->clipped && !work->stuck) && !work->clipped && !work->stuck) return;
    }
}

// ---- Factors ----

// Of some columns of the Jacobian, each scaled to a length of 1.
typedef struct factors {
    size_t rows, count, rank;
    double *matrix;   // R above the diagonal, and Householder's vectors from it down
    double *diagonal; // of R
    double *norms;    // by column as given
    int *pivots;      // from 1
} factors;

static factors factor(const sinew_squares *problem, const size_t *columns, size_t count, sinew_arena *arena) {
    const size_t rows = problem->residual_count;
    factors found = {rows,
                     count,
                     0,
                     SINEW_NEW(arena, double, rows *count),
                     SINEW_NEW(arena, double, count),
                     SINEW_NEW(arena, double, count),
                     SINEW_NEW(arena, int, count)};
    for (size_t k = 0; k < count; k++) {
        const double *column = problem->jacobian + columns[k] * rows;
        const double norm = found.norms[k] = norm_of_column(problem, columns[k]);
        for (size_t row = 0; norm > 0 && row < rows; row++) found.matrix[k * rows + row] = column[row] / norm;
    }
    double *spare = SINEW_NEW(arena, double, 2 * count);
    problem->minpack->qrfac((int)rows, (int)count, found.matrix, (int)rows, 1, found.pivots, (int)count, found.diagonal,
                            spare, spare + count);
    const double least = fmin(10 * problem->rtol, 1e-5) + 1e-9;
    while (found.rank < count && fabs(found.diagonal[found.rank]) > least) found.rank++;
    return found;
}

// In place, with the leading block of R.
static void substitute_back(const factors *found, double *vector) {
    for (size_t k = found->rank; k-- > 0;) {
        vector[k] /= found->diagonal[k];
        for (size_t row = 0; row < k; row++) vector[row] -= found->matrix[k * found->rows + row] * vector[k];
    }
}

// ---- Gauss-Newton ----

// Sets the trial to the end of a step, and returns the norm of what that should take off the residuals.
static double find_step(search *work) {
    const sinew_squares *problem = work->problem;
    const sinew_arena mark = *work->arena;
    choose_free(work, false);
    const factors found = factor(problem, work->free, work->free_count, work->arena);
    double *vector = sinew_duplicate(work->arena, problem->residuals, found.rows, sizeof *vector);
    for (size_t k = 0; k < found.rank; k++) {
        const double *reflection = found.matrix + k * found.rows + k;
        const double part = dot(reflection, vector + k, found.rows - k) / *reflection;
        for (size_t row = 0; row < found.rows - k; row++) vector[k + row] -= part * reflection[row];
    }
    const double gain = sqrt(dot(vector, vector, found.rank));
    substitute_back(&found, vector);
    double *values = SINEW_NEW(work->arena, double, found.count);
    for (size_t k = 0; k < found.count; k++) {
        const size_t column = (size_t)found.pivots[k] - 1;
        values[column] = problem->values[work->free[column]] - (k < found.rank ? vector[k] / found.norms[column] : 0);
    }
    set_trial(work, values);
    sinew_rewind(work->arena, mark);
    return gain;
}

static double scatter_of(const sinew_squares *problem) {
    return sqrt(problem->cost / fmax((double)problem->residual_count - (double)problem->count, 1));
}

// Returns whether what is left of a step is small beside the standard errors, or beside the noise.
static bool polish(search *work) {
    const sinew_squares *problem = work->problem;
    double gain = find_step(work);
    for (int k = 0; k < MOST_POLISHES && gain > 1e-6 * scatter_of(problem) && gain > 1e-3 * problem->noise; k++) {
        const double allowed = sqrt(problem->cost) + problem->noise, before = gain;
        if (!try_values(work, true) ||
            dot(work->residuals, work->residuals, problem->residual_count) > allowed * allowed)
            break;
        accept_trial(work);
        if ((gain = find_step(work)) > 0.9 * before) break;
    }
    return gain <= 0.3 * scatter_of(problem) || gain <= 100 * problem->noise;
}

sinew_convergence sinew_solve_squares(sinew_squares *problem, sinew_arena *arena) {
    const size_t count = problem->count, rows = problem->residual_count;
    problem->residuals = SINEW_NEW(arena, double, rows);
    problem->jacobian = SINEW_NEW(arena, double, rows *count);
    search work = {.problem = problem,
                   .arena = arena,
                   .trial = sinew_duplicate(arena, problem->values, count, sizeof(double)),
                   .residuals = SINEW_NEW(arena, double, rows),
                   .jacobian = SINEW_NEW(arena, double, rows *count),
                   .free = SINEW_NEW(arena, size_t, count),
                   .held = SINEW_NEW(arena, bool, count),
                   .runs_left = RUNS_FOR_VALUE * (count + 1)};
    problem->cost = INFINITY;
    if (!try_values(&work, true)) return SINEW_NO_START;
    accept_trial(&work);
    rise_to_data(&work);
    descend_within_bounds(&work);
    return !work.called_off && polish(&work) ? SINEW_CONVERGED : SINEW_UNCONVERGED;
}

// ---- The covariance ----

// Each column beyond the rank is made of some before it, and none of those is determined either.
static void mark_dependent(const factors *found, bool *undetermined, sinew_arena *arena) {
    for (size_t k = found->rank; k < found->count; k++) {
        double *shares = sinew_duplicate(arena, found->matrix + k * found->rows, found->rank, sizeof *shares);
        substitute_back(found, shares);
        undetermined[found->pivots[k] - 1] = true;
        for (size_t j = 0; j < found->rank; j++) undetermined[found->pivots[j] - 1] |= fabs(shares[j]) > 1e-3;
    }
}

void sinew_find_covariance(const sinew_squares *problem, const double *sizes, double *covariance, bool *undetermined,
                           sinew_arena *arena) {
    const size_t count = problem->count;
    size_t *columns = SINEW_NEW(arena, size_t, count);
    for (size_t k = 0; k < count; k++) columns[k] = k;
    const factors found = factor(problem, columns, count, arena);
    for (size_t k = 0; k < count; k++) undetermined[k] = !(found.norms[k] * sizes[k] > 1e-2 * problem->noise);
    mark_dependent(&found, undetermined, arena);
    if (memchr(undetermined, true, count)) return;
    for (size_t k = 0; k < count; k++) found.matrix[k * found.rows + k] = found.diagonal[k];
    problem->minpack->covar((int)count, found.matrix, (int)found.rows, found.pivots, 0, found.diagonal);
    for (size_t k = 0; k < count * count; k++)
        covariance[k] =
            found.matrix[k / count * found.rows + k % count] / found.norms[k / count] / found.norms[k % count];
}
