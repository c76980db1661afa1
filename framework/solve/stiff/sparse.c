// Factoring and solving. U has a unit diagonal, and L's holds the inverses of the pivots. Above the diagonal, the
// panels hold numbers that mean nothing.
#include "solve/stiff/sparse.h"

#include "solve/stiff/quad.h"

#include <math.h>

enum { COLUMNS_AT_ONCE = 4 };

#define NONE UINT32_MAX
#define UNROLLED _Pragma("GCC unroll 4")

// Subtracts a quad of rows, or the fewer that are left, from each of some columns.
SINEW_INLINE void scatter(const uint32_t *local, const uint32_t *rows, size_t left, const sinew_quad *sums,
                          double *const *targets, size_t columns) {
    const size_t top = local[rows[0]];
    const bool consecutive = left >= SINEW_QUAD && local[rows[SINEW_QUAD - 1]] == top + SINEW_QUAD - 1;
    for (size_t column = 0; column < COLUMNS_AT_ONCE && column < columns; column++) {
        if (consecutive) SINEW_QUAD_AT(targets[column] + top) -= sums[column];
        for (size_t lane = 0; !consecutive && lane < SINEW_QUAD && lane < left; lane++)
            targets[column][local[rows[lane]]] -= sums[column][lane];
    }
}

// Some rows of the product of two panels, in COLUMNS_AT_ONCE columns. Either size adds in the same order.
typedef sinew_quad tile[4][COLUMNS_AT_ONCE];

SINEW_INLINE void multiply_two_quads(tile sums, const double *tall, const double *flat, size_t width, size_t height) {
    for (size_t column = 0; column < COLUMNS_AT_ONCE; column++) sums[0][column] = sums[1][column] = (sinew_quad){0};
    for (size_t at = 0; at < width * height; at += height)
        for (size_t column = 0; column < COLUMNS_AT_ONCE; column++) {
            sums[0][column] += SINEW_QUAD_AT(tall + at) * flat[at + column];
            sums[1][column] += SINEW_QUAD_AT(tall + at + SINEW_QUAD) * flat[at + column];
        }
}

SINEW_INLINE void multiply_four_quads(tile sums, const double *tall, const double *flat, size_t width, size_t height) {
    typedef double octet __attribute__((vector_size(2 * sizeof(sinew_quad)), aligned(8), may_alias));
    octet halves[2][COLUMNS_AT_ONCE] = {{{0}}};
    for (size_t at = 0; at < width * height; at += height)
        for (size_t column = 0; column < COLUMNS_AT_ONCE; column++) {
            halves[0][column] += ((const octet *)(tall + at))[0] * flat[at + column];
            halves[1][column] += ((const octet *)(tall + at))[1] * flat[at + column];
        }
    for (size_t half = 0; half < 2; half++)
        for (size_t column = 0; column < COLUMNS_AT_ONCE; column++) {
            const octet both = halves[half][column];
            sums[2 * half][column] = (sinew_quad){both[0], both[1], both[2], both[3]};
            sums[2 * half + 1][column] = (sinew_quad){both[4], both[5], both[6], both[7]};
        }
}

// Subtracts from one of `target`'s panels the product of `tall`, from row `source->done` on, and the rows of `flat`
// from there to `end`. Both are panels of `source`. `wide` says that a register holds two quads.
SINEW_INLINE void subtract_product(const sinew_sparse *matrix, const sinew_supernode *source, size_t end,
                                   const double *tall, const double *flat, const sinew_supernode *target, double *panel,
                                   bool wide) {
    const uint32_t *rows = matrix->rows + source->rows;
    const size_t height = source->height, width = source->width;
    for (size_t first = source->done; first < end; first += COLUMNS_AT_ONCE) {
        const size_t columns = end - first < COLUMNS_AT_ONCE ? end - first : COLUMNS_AT_ONCE;
        double *targets[COLUMNS_AT_ONCE];
        for (size_t column = 0; column < columns; column++)
            targets[column] = panel + (size_t)(rows[first + column] - target->first) * target->height;
        tile sums;
        size_t row = first;
        while (wide && row + 3 * SINEW_QUAD < height) {
            multiply_four_quads(sums, tall + row, flat + first, width, height);
            UNROLLED
            for (size_t k = 0; k < 4; k++, row += SINEW_QUAD)
                scatter(matrix->local, rows + row, height - row, sums[k], targets, columns);
        }
        for (; row < height; row += 2 * SINEW_QUAD) {
            multiply_two_quads(sums, tall + row, flat + first, width, height);
            scatter(matrix->local, rows + row, height - row, sums[0], targets, columns);
            if (height - row > SINEW_QUAD)
                scatter(matrix->local, rows + row + SINEW_QUAD, height - row - SINEW_QUAD, sums[1], targets, columns);
        }
    }
}

SINEW_INLINE void update(const sinew_sparse *matrix, const sinew_supernode *source, size_t end,
                         const sinew_supernode *target, bool wide) {
    const double *lower = matrix->values + source->lower, *upper = matrix->values + source->upper;
    subtract_product(matrix, source, end, lower, upper, target, matrix->values + target->lower, wide);
    subtract_product(matrix, source, end, upper, lower, target, matrix->values + target->upper, wide);
}

SINEW_INLINE void subtract_multiple(double *restrict to, const double *restrict from, double factor, size_t count) {
    for (size_t k = 0; k < count; k++) to[k] -= factor * from[k];
}

// A few columns at a time, which the columns before them update as an earlier supernode would.
SINEW_INLINE bool factor_panels(const sinew_sparse *matrix, const sinew_supernode *node, bool wide) {
    double *lower = matrix->values + node->lower, *upper = matrix->values + node->upper;
    const size_t width = node->width, height = node->height;
    bool sound = true;
    for (size_t pivot = 0; pivot < width; pivot++) {
        const size_t at = pivot * height + pivot, count = height - pivot, within = pivot % COLUMNS_AT_ONCE;
        if (within == 0 && pivot > 0) {
            sinew_supernode finished = *node;
            finished.width = finished.done = (uint32_t)pivot;
            update(matrix, &finished, pivot + COLUMNS_AT_ONCE < width ? pivot + COLUMNS_AT_ONCE : width, node, wide);
        }
        for (size_t earlier = at - within * height; earlier < at; earlier += height) {
            subtract_multiple(lower + at, lower + earlier, upper[earlier], count);
            subtract_multiple(upper + at, upper + earlier, lower[earlier], count);
        }
        const double inverse = lower[at] = isfinite(1 / lower[at]) ? 1 / lower[at] : 0;
        sound &= inverse != 0;
        for (size_t k = 1; k < count; k++) upper[at + k] *= inverse;
    }
    return sound;
}

// Lists a factored supernode with the next one that it updates.
SINEW_INLINE void pass_on(sinew_sparse *matrix, uint32_t index, uint32_t done) {
    sinew_supernode *node = &matrix->nodes[index];
    if ((node->done = done) == node->height) return;
    sinew_supernode *target = &matrix->nodes[matrix->node_of[matrix->rows[node->rows + done]]];
    node->next = target->waiting;
    target->waiting = index;
}

SINEW_INLINE bool factor(sinew_sparse *matrix, bool wide) {
    for (size_t k = 0; k < matrix->node_count; k++) matrix->nodes[k].waiting = NONE;
    bool sound = true;
    for (uint32_t index = 0; index < matrix->node_count; index++) {
        const sinew_supernode *node = &matrix->nodes[index];
        for (uint32_t k = 0; k < node->height; k++) matrix->local[matrix->rows[node->rows + k]] = k;
        for (uint32_t waiting = node->waiting, next; waiting != NONE; waiting = next) {
            const sinew_supernode *source = &matrix->nodes[waiting];
            uint32_t end = source->done;
            while (end < source->height && matrix->rows[source->rows + end] < node->first + node->width) end++;
            update(matrix, source, end, node, wide);
            next = source->next;
            pass_on(matrix, waiting, end);
        }
        sound &= factor_panels(matrix, node, wide);
        pass_on(matrix, index, node->width);
    }
    return sound;
}

// ---- Solving ----

// The factors are read in either precision, and the arithmetic is double.
typedef struct reader {
    const double *doubles;
    const float *singles;
    bool is_single;
} reader;

SINEW_INLINE double entry_at(reader from, size_t at) {
    return from.is_single ? from.singles[at] : from.doubles[at];
}

#define QUAD_OF(from, at)                                                                                              \
    ((from).is_single ? (sinew_quad){(from).singles[at], (from).singles[(at) + 1], (from).singles[(at) + 2],           \
                                     (from).singles[(at) + 3]}                                                         \
                      : SINEW_QUAD_AT((from).doubles + (at)))

// Large factors come from beyond the cache, and the short loops over them hide the stream from the processor.
SINEW_INLINE void fetch_ahead(reader from, size_t column, size_t height) {
    for (size_t at = column + SINEW_LOOK_AHEAD; at < column + SINEW_LOOK_AHEAD + height;
         at += SINEW_LANES << from.is_single)
        __builtin_prefetch(from.is_single ? (const void *)(from.singles + at) : from.doubles + at);
}

SINEW_INLINE void solve_lower(const sinew_sparse *matrix, reader from, const sinew_supernode *node, double *vector) {
    const size_t width = node->width, height = node->height;
    const uint32_t *rows = matrix->rows + node->rows;
    double *own = vector + node->first, *below = matrix->workspace;
    size_t column = node->lower;
    if (width == 1) {
        const double value = *own *= entry_at(from, column);
        for (size_t row = 1; row < height; row++) vector[rows[row]] -= entry_at(from, column + row) * value;
        return;
    }
    for (size_t row = width; row < height; row += SINEW_QUAD) SINEW_QUAD_AT(below + row - width) = (sinew_quad){0};
    for (size_t k = 0; k < width; k++, column += height) {
        fetch_ahead(from, column, height);
        const double value = own[k] *= entry_at(from, column + k);
        for (size_t row = k + 1; row < width; row++) own[row] -= entry_at(from, column + row) * value;
        for (size_t row = width; row < height; row += SINEW_QUAD)
            SINEW_QUAD_AT(below + row - width) += QUAD_OF(from, column + row) * value;
    }
    for (size_t row = width; row < height; row++) vector[rows[row]] -= below[row - width];
}

SINEW_INLINE void solve_upper(const sinew_sparse *matrix, reader from, const sinew_supernode *node, double *vector) {
    const size_t width = node->width, height = node->height, upper = node->upper;
    const uint32_t *rows = matrix->rows + node->rows;
    double *own = vector + node->first, *below = matrix->workspace;
    if (width == 1) {
        double value = *own;
        for (size_t row = 1; row < height; row++) value -= entry_at(from, upper + row) * vector[rows[row]];
        *own = value;
        return;
    }
    for (size_t row = width; row < height; row++) below[row - width] = vector[rows[row]];
    SINEW_QUAD_AT(below + height - width) = (sinew_quad){0};
    for (size_t k = 0; k < width; k++) {
        fetch_ahead(from, upper + k * height, height);
        sinew_quad sums = {0};
        for (size_t row = width; row < height; row += SINEW_QUAD)
            sums += QUAD_OF(from, upper + k * height + row) * SINEW_QUAD_AT(below + row - width);
        own[k] -= (sums[0] + sums[2]) + (sums[1] + sums[3]);
    }
    for (size_t k = width - 1; k-- > 0;) {
        double value = own[k];
        for (size_t row = width - 1; row > k; row--) value -= entry_at(from, upper + k * height + row) * own[row];
        own[k] = value;
    }
}

SINEW_INLINE void solve(const sinew_sparse *matrix, bool is_single, double *vector) {
    const reader from = {matrix->values, matrix->singles, is_single};
    for (size_t k = 0; k < matrix->node_count; k++) solve_lower(matrix, from, &matrix->nodes[k], vector);
    for (size_t k = matrix->node_count; k-- > 0;) solve_upper(matrix, from, &matrix->nodes[k], vector);
}

enum { IS_WIDE_baseline, IS_WIDE_avx2 = 0, IS_WIDE_avx512 };
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are attributes
#define KERNELS(unused, isa, attributes)                                                                               \
    attributes static bool factor_##isa(sinew_sparse *matrix) {                                                        \
        return factor(matrix, IS_WIDE_##isa);                                                                          \
    }                                                                                                                  \
    attributes static void solve_##isa(const sinew_sparse *matrix, bool is_single, double *vector) {                   \
        is_single ? solve(matrix, true, vector) : solve(matrix, false, vector);                                        \
    }
// NOLINTEND(bugprone-macro-parentheses)
SINEW_FOR_EACH_ISA(KERNELS, _)

bool sinew_factor_sparse(sinew_sparse *matrix) {
    static bool (*const kernels[SINEW_ISA_COUNT])(sinew_sparse *) = SINEW_BY_ISA(SINEW_ISA_NAME, factor);
    matrix->values[matrix->value_count] = 0;
    return kernels[matrix->isa](matrix);
}

static void (*const solvers[SINEW_ISA_COUNT])(const sinew_sparse *, bool, double *) = SINEW_BY_ISA(SINEW_ISA_NAME,
                                                                                                   solve);

void sinew_solve_sparse(const sinew_sparse *matrix, double *vector) {
    solvers[matrix->isa](matrix, false, vector);
}

void sinew_round_sparse(sinew_sparse *matrix) {
    for (size_t k = 0; k < matrix->value_count; k++) matrix->singles[k] = (float)matrix->values[k];
}

void sinew_solve_rounded(const sinew_sparse *matrix, double *vector) {
    solvers[matrix->isa](matrix, true, vector);
}
