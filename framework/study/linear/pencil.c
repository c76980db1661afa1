#include "study/linear/pencil.h"

#include <math.h>
#include <string.h>

enum { BALANCING_ROUNDS = 12 };

static void pair_up(sinew_pencil *pencil) {
    const sinew_matrix_entry *first = pencil->a.entries;
    for (size_t k = 0; k < pencil->a.entry_count; k++) {
        const uint32_t row = first[k].row, column = first[k].column;
        const bool alone =
            (k == 0 || first[k - 1].row != row) && (k + 1 == pencil->a.entry_count || first[k + 1].row != row);
        if (!alone || first[k].value != 1 || row == column || pencil->position_of[row] != row ||
            pencil->position_of[column] != column || pencil->is_position[column])
            continue;
        pencil->is_position[row] = true;
        pencil->position_of[column] = row;
    }
}

sinew_pencil sinew_make_pencil(sinew_matrix a, sinew_arena *arena) {
    const size_t count = a.rows.count;
    sinew_pencil pencil = {.a = a,
                           .places = SINEW_NEW(arena, uint32_t, count),
                           .position_of = SINEW_NEW(arena, uint32_t, count),
                           .is_position = SINEW_NEW(arena, bool, count),
                           .terms = SINEW_NEW(arena, sinew_entry, a.entry_count + count),
                           .term_count = a.entry_count + count};
    for (uint32_t k = 0; k < count; k++) pencil.position_of[k] = k;
    pair_up(&pencil);
    for (uint32_t k = 0; k < count; k++)
        if (pencil.position_of[k] == k) pencil.places[k] = (uint32_t)pencil.size++;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t place = pencil.places[k] = pencil.places[pencil.position_of[k]];
        pencil.terms[a.entry_count + k] = (sinew_entry){place, place};
    }
    for (size_t k = 0; k < a.entry_count; k++) {
        const sinew_matrix_entry entry = a.entries[k];
        pencil.terms[k] = (sinew_entry){pencil.places[entry.row], pencil.places[entry.column]};
        if (pencil.position_of[entry.column] != entry.column && !pencil.is_position[entry.row])
            SINEW_APPEND(arena, pencil.damping,
                         (sinew_matrix_entry){pencil.places[entry.row], pencil.position_of[entry.column], entry.value});
    }
    return pencil;
}

double complex sinew_pencil_term(const sinew_pencil *pencil, const double complex *diagonal, size_t term) {
    const bool of_a = term < pencil->a.entry_count;
    const size_t row = of_a ? pencil->a.entries[term].row : term - pencil->a.entry_count;
    const size_t column = of_a ? pencil->a.entries[term].column : row, position = pencil->position_of[column];
    if (pencil->is_position[row]) return 0;
    const double complex value = of_a ? -pencil->a.entries[term].value : diagonal[row];
    return position == column ? value : value * diagonal[position];
}

void sinew_reduce_vector(const sinew_pencil *pencil, const double complex *diagonal, const double complex *vector,
                         double complex *reduced) {
    for (size_t k = 0; k < pencil->a.rows.count; k++) {
        const size_t position = pencil->position_of[k];
        if (!pencil->is_position[k])
            reduced[pencil->places[k]] = position == k ? vector[k] : vector[k] + diagonal[k] * vector[position];
    }
    const sinew_matrix_entry *entries = pencil->damping.items;
    for (size_t k = 0; k < pencil->damping.count;) {
        const uint32_t row = entries[k].row;
        double complex sum = 0;
        for (; k < pencil->damping.count && entries[k].row == row; k++)
            sum += entries[k].value * vector[entries[k].column];
        reduced[row] -= sum;
    }
}

void sinew_expand_vector(const sinew_pencil *pencil, const double complex *diagonal, const double complex *reduced,
                         double complex *vector) {
    for (size_t k = 0; k < pencil->a.rows.count; k++) {
        if (pencil->is_position[k]) continue;
        const size_t position = pencil->position_of[k];
        const double complex value = reduced[pencil->places[k]];
        if (position != k) vector[k] = diagonal[position] * value - vector[position];
        vector[position] = value;
    }
}

void sinew_add_product(sinew_matrix matrix, const double complex *vector, double complex *sum) {
    for (size_t k = 0; k < matrix.entry_count; k++)
        sum[matrix.entries[k].row] += matrix.entries[k].value * vector[matrix.entries[k].column];
}

// Osborne's iteration, for all the unknowns at once and so by half steps.
double sinew_balance(sinew_matrix a, double *scales, sinew_arena *scratch) {
    const sinew_arena mark = *scratch;
    const size_t count = a.rows.count;
    double *rows = SINEW_NEW(scratch, double, 2 * count), *columns = rows + count, bound = INFINITY;
    for (size_t k = 0; k < count; k++) scales[k] = 1;
    for (int round = 0; round < BALANCING_ROUNDS; round++) {
        memset(rows, 0, 2 * count * sizeof *rows);
        for (size_t k = 0; k < a.entry_count; k++) {
            const sinew_matrix_entry entry = a.entries[k];
            const double size = fabs(entry.value) * scales[entry.column] / scales[entry.row];
            rows[entry.row] += size, columns[entry.column] += size;
        }
        double largest = 0;
        for (size_t k = 0; k < count; k++) {
            if (columns[k] > 0) largest = fmax(largest, rows[k]); // what nothing reads adds only a zero
            if (rows[k] > 0 && columns[k] > 0) scales[k] *= sqrt(sqrt(rows[k] / columns[k]));
        }
        bound = fmin(bound, largest);
    }
    sinew_rewind(scratch, mark);
    return bound;
}
