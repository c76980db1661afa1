#include "solve/stiff/linear.h"

#include "solve/stiff/implicit.h"

// ---- Dense ----

static void swap(double *a, double *b) {
    const double first = *a;
    *a = *b;
    *b = first;
}

// With partial pivoting. The diagonal is left inverted.
static bool factor_dense(sinew_linear *linear) {
    const sinew_sparsity *pattern = &linear->jacobian->pattern;
    const size_t size = pattern->count;
    double *matrix = memset(linear->dense, 0, size * size * sizeof(double));
    for (size_t column = 0; column < size; column++) {
        matrix[column * size + column] = 1;
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            matrix[pattern->rows[k] * size + column] -= linear->gamma * linear->jacobian->values[k];
    }
    for (size_t k = 0; k < size; k++) {
        size_t best = k;
        for (size_t row = k + 1; row < size; row++)
            if (fabs(matrix[row * size + k]) > fabs(matrix[best * size + k])) best = row;
        linear->pivots[k] = (uint32_t)best;
        double *top = matrix + k * size;
        for (size_t column = 0; best != k && column < size; column++) swap(&top[column], &matrix[best * size + column]);
        top[k] = 1 / top[k];
        if (!isfinite(top[k]) || top[k] == 0) return false;
        for (double *row = top + size; row < matrix + size * size; row += size) {
            const double factor = row[k] *= top[k];
            for (size_t column = k + 1; factor != 0 && column < size; column++) row[column] -= factor * top[column];
        }
    }
    return true;
}

static void solve_dense(const sinew_linear *linear, double *vector) {
    const size_t size = linear->jacobian->pattern.count;
    for (size_t k = 0; k < size; k++) {
        const double *row = linear->dense + k * size;
        double value = vector[linear->pivots[k]];
        vector[linear->pivots[k]] = vector[k];
        for (size_t column = 0; column < k; column++) value -= row[column] * vector[column];
        vector[k] = value;
    }
    for (size_t k = size; k-- > 0;) {
        const double *row = linear->dense + k * size;
        double value = vector[k];
        for (size_t column = size - 1; column > k; column--) value -= row[column] * vector[column];
        vector[k] = value * row[k];
    }
}

// ---- Sparse ----

typedef enum part { PLAIN, LEADS, DEPENDS } part;

static const uint8_t *find_dependents(sinew_linear *linear, const sinew_problem *problem) {
    const sinew_sparsity *pattern = &linear->jacobian->pattern;
    uint32_t *lengths = SINEW_NEW(problem->scratch, uint32_t, pattern->count);
    uint8_t *parts = SINEW_NEW(problem->scratch, uint8_t, pattern->count);
    for (size_t k = 0; k < pattern->starts[pattern->count]; k++) lengths[pattern->rows[k]]++;
    for (uint32_t column = 0; column < pattern->count; column++)
        for (size_t k = pattern->starts[column]; parts[column] != DEPENDS && k < pattern->starts[column + 1]; k++) {
            const uint32_t row = pattern->rows[k];
            if (lengths[row] > 1 || row == column || parts[row] != PLAIN) continue;
            parts[row] = DEPENDS;
            parts[column] = LEADS;
            SINEW_APPEND(problem->arena, linear->dependents, (sinew_dependent){row, column, k});
        }
    return parts;
}

static void lay_out(sinew_linear *linear, const sinew_problem *problem, bool whole) {
    const sinew_sparsity *pattern = &linear->jacobian->pattern;
    const size_t count = pattern->count, entry_count = pattern->starts[count];
    const uint8_t *parts = find_dependents(linear, problem);
    uint32_t *unknowns = SINEW_NEW(problem->scratch, uint32_t, count), size = 0;
    for (size_t k = 0; k < count; k++)
        if (parts[k] != DEPENDS) unknowns[k] = size++;
    for (size_t k = 0; k < linear->dependents.count; k++)
        unknowns[linear->dependents.items[k].state] = unknowns[linear->dependents.items[k].leader];
    // A dependent's own entry lands on its leader's diagonal, and so adds nothing to the pattern.
    sinew_entry *entries = SINEW_NEW(problem->scratch, sinew_entry, entry_count);
    for (size_t column = 0; column < count; column++)
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            entries[k] = (sinew_entry){unknowns[pattern->rows[k]], unknowns[column]};

    const sinew_sparse *sparse = &linear->sparse;
    linear->sparse = sinew_lay_out_sparse(size, entries, entry_count, whole, linear->jacobian->solver->problem.isa,
                                          problem->arena, problem->scratch);
    linear->slots = SINEW_NEW(problem->arena, size_t, entry_count + size);
    for (size_t k = 0; k < entry_count; k++)
        linear->slots[k] =
            parts[pattern->rows[k]] == DEPENDS ? sparse->value_count : sinew_sparse_slot(sparse, entries[k]);
    for (uint32_t k = 0; k < size; k++) linear->slots[entry_count + k] = sinew_sparse_slot(sparse, (sinew_entry){k, k});
    linear->places = SINEW_NEW(problem->arena, uint32_t, count);
    linear->gains = SINEW_NEW(problem->arena, double, count);
    linear->reduced = SINEW_NEW(problem->arena, double, size + 1);
    for (size_t k = 0; k < count; k++) {
        linear->places[k] = parts[k] == DEPENDS ? size : sparse->position[unknowns[k]];
        linear->gains[k] = 1;
    }
}

static bool factor_sparse(sinew_linear *linear) {
    const sinew_sparsity *pattern = &linear->jacobian->pattern;
    const double *slopes = linear->jacobian->values;
    double *values = memset(linear->sparse.values, 0, linear->sparse.value_count * sizeof(double));
    for (size_t k = 0; k < linear->dependents.count; k++)
        linear->gains[linear->dependents.items[k].state] = linear->gamma * slopes[linear->dependents.items[k].entry];
    for (size_t k = 0; k < linear->sparse.size; k++) values[linear->slots[pattern->starts[pattern->count] + k]] = 1;
    for (size_t column = 0; column < pattern->count; column++) {
        const double factor = linear->gamma * linear->gains[column];
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            values[linear->slots[k]] -= factor * slopes[k];
    }
    return sinew_factor_sparse(&linear->sparse);
}

static void solve_sparse(const sinew_linear *linear, bool rounded, double *vector) {
    const sinew_sparsity *pattern = &linear->jacobian->pattern;
    const sinew_dependent *dependents = linear->dependents.items;
    const uint32_t *places = linear->places;
    double *reduced = linear->reduced;
    // No dependent depends on another, so these sums leave the dependents as they are.
    for (size_t k = 0; k < linear->dependents.count; k++) {
        const uint32_t column = dependents[k].state;
        const double factor = linear->gamma * vector[column];
        for (size_t entry = pattern->starts[column]; entry < pattern->starts[column + 1]; entry++)
            vector[pattern->rows[entry]] += factor * linear->jacobian->values[entry];
    }
    for (size_t k = 0; k < pattern->count; k++) reduced[places[k]] = vector[k];
    (rounded ? sinew_solve_rounded : sinew_solve_sparse)(&linear->sparse, reduced);
    for (size_t k = 0; k < pattern->count; k++)
        if (places[k] < linear->sparse.size) vector[k] = reduced[places[k]];
    for (size_t k = 0; k < linear->dependents.count; k++)
        vector[dependents[k].state] += linear->gains[dependents[k].state] * vector[dependents[k].leader];
}

bool sinew_is_column_cut(const sinew_linear *linear, size_t state) {
    const sinew_sparsity *pattern = &linear->jacobian->pattern;
    for (size_t k = pattern->starts[state]; !linear->sparse.complete && k < pattern->starts[state + 1]; k++)
        if (linear->slots[k] == linear->sparse.value_count && linear->places[pattern->rows[k]] < linear->sparse.size)
            return true;
    return false;
}

bool sinew_is_pivot_positive(const sinew_linear *linear, size_t state) {
    const sinew_sparse *sparse = &linear->sparse;
    const uint32_t pivot = linear->places[state];
    if (pivot == sparse->size) return true;
    const sinew_supernode *node = &sparse->nodes[sparse->node_of[pivot]];
    return sparse->values[node->lower + (size_t)(pivot - node->first) * (node->height + 1)] > 0;
}

// ---- Either ----

sinew_linear sinew_make_sparse_linear(const sinew_jacobian *jacobian, bool whole) {
    const sinew_problem *problem = &jacobian->solver->problem;
    const double entries = (double)jacobian->pattern.starts[jacobian->pattern.count];
    sinew_linear linear = {.jacobian = jacobian, .arena = problem->arena, .exact = jacobian->pattern.complete};
    const sinew_arena mark = *problem->scratch;
    lay_out(&linear, problem, whole);
    sinew_rewind(problem->scratch, mark);
    const double nodes = (double)linear.sparse.node_count, values = (double)linear.sparse.value_count;
    linear.exact &= linear.sparse.complete;
    linear.factor_work = linear.sparse.products / 8 + 2 * values + entries + 20 * nodes;
    linear.solve_work = values / 3 + entries / 3 + 8 * nodes;
    return linear;
}

sinew_linear sinew_make_linear(const sinew_jacobian *jacobian) {
    const sinew_problem *problem = &jacobian->solver->problem;
    const size_t count = jacobian->pattern.count;
    const double size = (double)count;
    if (count > SINEW_FEW_STATES) return sinew_make_sparse_linear(jacobian, false);
    return (sinew_linear){.jacobian = jacobian,
                          .arena = problem->arena,
                          .exact = jacobian->pattern.complete,
                          .dense = SINEW_NEW(problem->arena, double, count *count),
                          .pivots = SINEW_NEW(problem->arena, uint32_t, count),
                          .factor_work = size * size * (size / 8 + 2),
                          .solve_work = size * (size / 2 + 5)};
}

bool sinew_factor_linear(sinew_linear *linear, double gamma) {
    linear->gamma = gamma;
    return linear->dense ? factor_dense(linear) : factor_sparse(linear);
}

void sinew_solve_linear(const sinew_linear *linear, double *vector) {
    linear->dense ? solve_dense(linear, vector) : solve_sparse(linear, false, vector);
}

void sinew_solve_roughly(const sinew_linear *linear, double *vector) {
    solve_sparse(linear, true, vector);
}
