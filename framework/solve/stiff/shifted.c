#include "solve/stiff/shifted.h"

#include <math.h>

sinew_shifted sinew_make_shifted(const sinew_jacobian *jacobian) {
    sinew_arena *build = jacobian->solver->problem.arena;
    const size_t size = jacobian->pattern.count;
    return (sinew_shifted){jacobian, sinew_take_aligned(build, size * size, sizeof(sinew_complexes)),
                           SINEW_NEW(build, uint32_t, size)};
}

SINEW_INLINE void swap(sinew_complexes *a, sinew_complexes *b) {
    const sinew_complexes first = {a->real, a->imaginary};
    a->real = b->real, a->imaginary = b->imaginary;
    b->real = first.real, b->imaginary = first.imaginary;
}

// The lanes share their pivots, so a candidate is as good as its least square.
SINEW_INLINE double worth_of(const sinew_complexes *entry) {
    const sinew_quad squares = entry->real * entry->real + entry->imaginary * entry->imaginary;
    const double a = squares[0] < squares[1] ? squares[0] : squares[1];
    const double b = squares[2] < squares[3] ? squares[2] : squares[3];
    return a < b ? a : b;
}

SINEW_INLINE void assemble(const sinew_shifted *matrix, const sinew_complexes *shifts) {
    const sinew_sparsity *pattern = &matrix->jacobian->pattern;
    const size_t size = pattern->count;
    memset(matrix->factors, 0, size * size * sizeof *matrix->factors);
    for (size_t column = 0; column < size; column++) {
        matrix->factors[column * size + column].real = shifts->real;
        matrix->factors[column * size + column].imaginary = shifts->imaginary;
        for (size_t k = pattern->starts[column]; k < pattern->starts[column + 1]; k++)
            matrix->factors[pattern->rows[k] * size + column].real -= matrix->jacobian->values[k];
    }
}

SINEW_INLINE bool factor(const sinew_shifted *matrix, const sinew_complexes *shifts) {
    const size_t size = matrix->jacobian->pattern.count;
    sinew_complexes *entries = matrix->factors;
    assemble(matrix, shifts);
    for (size_t k = 0; k < size; k++) {
        size_t best = k;
        double most = 0;
        for (size_t row = k; row < size; row++) {
            const double worth = worth_of(&entries[row * size + k]);
            if (worth > most) most = worth, best = row;
        }
        if (!isnormal(most)) return false;
        matrix->pivots[k] = (uint32_t)best;
        sinew_complexes *top = entries + k * size;
        for (size_t column = 0; best != k && column < size; column++)
            swap(&top[column], &entries[best * size + column]);
        const sinew_quad scale = 1 / (top[k].real * top[k].real + top[k].imaginary * top[k].imaginary);
        top[k].real *= scale;
        top[k].imaginary *= -scale;
        for (sinew_complexes *row = top + size; row < entries + size * size; row += size) {
            if (row[k].real[0] == 0 && row[k].real[1] == 0 && row[k].imaginary[1] == 0) continue;
            sinew_multiply_by(&row[k], &top[k]);
            const sinew_complexes multiple = {row[k].real, row[k].imaginary};
            for (size_t column = k + 1; column < size; column++)
                sinew_subtract_product(&row[column], &multiple, &top[column]);
        }
    }
    return true;
}

SINEW_INLINE void solve(const sinew_shifted *matrix, sinew_complexes *vector) {
    const size_t size = matrix->jacobian->pattern.count;
    for (size_t k = 0; k < size; k++) {
        if (matrix->pivots[k] != k) swap(&vector[k], &vector[matrix->pivots[k]]);
        sinew_complexes value = {vector[k].real, vector[k].imaginary};
        for (size_t column = 0; column < k; column++)
            sinew_subtract_product(&value, &matrix->factors[k * size + column], &vector[column]);
        vector[k].real = value.real, vector[k].imaginary = value.imaginary;
    }
    for (size_t k = size; k-- > 0;) {
        sinew_complexes value = {vector[k].real, vector[k].imaginary};
        for (size_t column = size - 1; column > k; column--)
            sinew_subtract_product(&value, &matrix->factors[k * size + column], &vector[column]);
        sinew_multiply_by(&value, &matrix->factors[k * size + k]);
        vector[k].real = value.real, vector[k].imaginary = value.imaginary;
    }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are attributes
#define KERNELS(unused, isa, attributes)                                                                               \
    attributes static bool factor_##isa(const sinew_shifted *matrix, const sinew_complexes *shifts) {                  \
        return factor(matrix, shifts);                                                                                 \
    }                                                                                                                  \
    attributes static void solve_##isa(const sinew_shifted *matrix, sinew_complexes *vector) {                         \
        solve(matrix, vector);                                                                                         \
    }
// NOLINTEND(bugprone-macro-parentheses)
SINEW_FOR_EACH_ISA(KERNELS, _)

bool sinew_factor_shifted(const sinew_shifted *matrix, const sinew_complexes *shifts) {
    static bool (*const kernels[SINEW_ISA_COUNT])(const sinew_shifted *, const sinew_complexes *) =
        SINEW_BY_ISA(SINEW_ISA_NAME, factor);
    return kernels[matrix->jacobian->solver->problem.isa](matrix, shifts);
}

void sinew_solve_shifted(const sinew_shifted *matrix, sinew_complexes *vector) {
    static void (*const kernels[SINEW_ISA_COUNT])(const sinew_shifted *, sinew_complexes *) =
        SINEW_BY_ISA(SINEW_ISA_NAME, solve);
    kernels[matrix->jacobian->solver->problem.isa](matrix, vector);
}
