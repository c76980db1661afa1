#include "study/balance.h"

#include "base/components.h"

#include <limits.h>
#include <math.h>

enum { MOST_ITERATIONS = 100 };

// The entries within the blocks, whose states feed each other. Those between blocks do not bear on the eigenvalues.
typedef struct balancer {
    size_t count;
    SINEW_LIST_OF(sinew_matrix_entry) entries; // with the logarithms of their sizes
    double *squares;                           // of those as they are balanced
    double *logs, *step;                       // of the scales
    double *residual, *direction, *product, *diagonal;
} balancer;

// The sum of the squares, after this share of the step.
static double weigh(const balancer *work, double share) {
    double sum = 0;
    for (size_t k = 0; k < work->entries.count; k++) {
        const sinew_matrix_entry at = work->entries.items[k];
        const double tilt = work->logs[at.column] - work->logs[at.row];
        sum += work->squares[k] = exp(2 * (at.value + tilt + share * (work->step[at.column] - work->step[at.row])));
    }
    return sum;
}

// The residual's square, over the diagonal.
static double size_of_residual(const balancer *work) {
    double sum = 0;
    for (size_t k = 0; k < work->count; k++) sum += work->residual[k] * work->residual[k] / work->diagonal[k];
    return sum;
}

// Conjugate gradients. A little is added to the diagonal, since a block may be scaled as a whole.
static void find_step(const balancer *work, double total) {
    const double least = 1e-14 * total / (double)work->count;
    for (size_t k = 0; k < work->count; k++)
        work->step[k] = work->residual[k] = work->direction[k] = 0, work->diagonal[k] = least;
    for (size_t k = 0; k < work->entries.count; k++) {
        const sinew_matrix_entry at = work->entries.items[k];
        work->residual[at.row] += work->squares[k] / 2, work->residual[at.column] -= work->squares[k] / 2;
        work->diagonal[at.row] += work->squares[k], work->diagonal[at.column] += work->squares[k];
    }
    double size = size_of_residual(work), before = INFINITY;
    const double enough = fmax(1e-12 * size, 1e-24 * total);
    for (size_t round = 0; round < 2 * work->count && size > enough; round++) {
        for (size_t k = 0; k < work->count; k++) {
            work->direction[k] = work->residual[k] / work->diagonal[k] + size / before * work->direction[k];
            work->product[k] = least * work->direction[k];
        }
        for (size_t k = 0; k < work->entries.count; k++) {
            const sinew_matrix_entry at = work->entries.items[k];
            const double flow = work->squares[k] * (work->direction[at.row] - work->direction[at.column]);
            work->product[at.row] += flow, work->product[at.column] -= flow;
        }
        double curvature = 0;
        for (size_t k = 0; k < work->count; k++) curvature += work->direction[k] * work->product[k];
        for (size_t k = 0; k < work->count; k++) {
            work->step[k] += size / curvature * work->direction[k];
            work->residual[k] -= size / curvature * work->product[k];
        }
        before = size, size = size_of_residual(work);
    }
}

static void minimize(const balancer *work) {
    double total = weigh(work, 0);
    for (int round = 0; round < MOST_ITERATIONS && isnormal(total); round++) {
        find_step(work, total);
        double share = 1, moved = 0;
        while (share > 1e-3 && !(weigh(work, share) < total)) share /= 2;
        if (share < 1e-3) return;
        for (size_t k = 0; k < work->count; k++) {
            work->logs[k] += share * work->step[k];
            moved = fmax(moved, fabs(work->step[k]));
        }
        if (moved < 0.1) return;
        total = weigh(work, 0);
    }
}

// ---- Blocks ----

// Each edge leads from a column to a row.
static sinew_digraph graph_of(sinew_matrix a, sinew_arena *arena) {
    uint32_t *starts = SINEW_NEW(arena, uint32_t, a.rows.count + 2),
             *targets = SINEW_NEW(arena, uint32_t, a.entry_count);
    for (size_t k = 0; k < a.entry_count; k++) starts[a.entries[k].column + 2] += a.entries[k].value != 0;
    for (size_t k = 0; k < a.rows.count; k++) starts[k + 2] += starts[k + 1];
    for (size_t k = 0; k < a.entry_count; k++)
        if (a.entries[k].value != 0) targets[starts[a.entries[k].column + 1]++] = a.entries[k].row;
    return (sinew_digraph){(uint32_t)a.rows.count, starts, targets};
}

sinew_balancing sinew_balance_fully(sinew_matrix a, sinew_arena *arena) {
    const size_t count = a.rows.count;
    const sinew_digraph graph = graph_of(a, arena);
    const sinew_components blocks = sinew_find_components(arena, graph, NULL);
    uint32_t *block_of = SINEW_NEW(arena, uint32_t, count);
    for (uint32_t block = 0; block < blocks.count; block++)
        for (uint32_t k = blocks.starts[block]; k < blocks.starts[block + 1]; k++) block_of[blocks.vertices[k]] = block;

    balancer work = {.count = count, .squares = SINEW_NEW(arena, double, a.entry_count)};
    double **vectors[] = {&work.logs, &work.step, &work.residual, &work.direction, &work.product, &work.diagonal};
    for (size_t k = 0; k < sizeof vectors / sizeof *vectors; k++) *vectors[k] = SINEW_NEW(arena, double, count);
    for (const sinew_matrix_entry *at = a.entries; at < a.entries + a.entry_count; at++)
        if (at->value != 0 && at->row != at->column && block_of[at->row] == block_of[at->column])
            SINEW_APPEND(arena, work.entries, (sinew_matrix_entry){at->row, at->column, log(fabs(at->value))});
    minimize(&work);

    // Each block is scaled as a whole so that what it feeds to those before it does not grow.
    int *exponents = SINEW_NEW(arena, int, count);
    for (size_t k = 0; k < count; k++) exponents[k] = (int)lround(work.logs[k] / M_LN2);
    for (uint32_t block = 0; block < blocks.count; block++) {
        const uint32_t *first = blocks.vertices + blocks.starts[block],
                       *end = blocks.vertices + blocks.starts[block + 1];
        int growth = INT_MIN;
        for (const uint32_t *state = first; state < end; state++)
            for (uint32_t k = graph.starts[*state]; k < graph.starts[*state + 1]; k++)
                if (block_of[graph.targets[k]] != block && exponents[*state] - exponents[graph.targets[k]] > growth)
                    growth = exponents[*state] - exponents[graph.targets[k]];
        for (const uint32_t *state = first; growth != INT_MIN && state < end; state++) exponents[*state] -= growth;
    }
    return (sinew_balancing){exponents, blocks.vertices};
}

void sinew_unbalance_vector(const int *exponents, size_t count, double *real, double *imaginary) {
    double top = -INFINITY;
    for (size_t k = 0; k < count; k++)
        top = fmax(top, logb(hypot(real[k], imaginary ? imaginary[k] : 0)) + exponents[k]);
    for (size_t k = 0; isfinite(top) && k < count; k++) {
        real[k] = ldexp(real[k], exponents[k] - (int)top);
        if (imaginary) imaginary[k] = ldexp(imaginary[k], exponents[k] - (int)top);
    }
}
