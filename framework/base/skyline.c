#include "base/skyline.h"

#include <math.h>

typedef struct sinew_skyline_entry {
    size_t row, column;
    double value;
} entry;

// An entry of the lower factor, and its mirror image in the upper.
typedef struct sinew_skyline_pair {
    double lower, upper;
} pair;

void sinew_begin_skyline(sinew_skyline *matrix, size_t size) {
    matrix->rows.count = matrix->entries.count = 0;
    for (size_t k = 0; k < size; k++) SINEW_APPEND(matrix->arena, matrix->rows, (sinew_skyline_row){.first = k});
}

void sinew_add_to_skyline(sinew_skyline *matrix, size_t row, size_t column, double value) {
    sinew_skyline_row *later = &matrix->rows.items[row > column ? row : column];
    const size_t earlier = row > column ? column : row;
    if (earlier < later->first) later->first = earlier;
    if (row == column)
        later->pivot += value;
    else
        SINEW_APPEND(matrix->arena, matrix->entries, (entry){row, column, value});
}

static pair *pair_at(const sinew_skyline *matrix, size_t row, size_t column) {
    return &matrix->pairs.items[matrix->rows.items[row].start + column - matrix->rows.items[row].first];
}

static void spread_entries(sinew_skyline *matrix) {
    matrix->pairs.count = 0;
    for (size_t row = 0; row < matrix->rows.count; row++) {
        matrix->rows.items[row].start = matrix->pairs.count;
        for (size_t k = matrix->rows.items[row].first; k < row; k++)
            SINEW_APPEND(matrix->arena, matrix->pairs, (pair){0});
    }
    for (const entry *own = matrix->entries.items; own && own < matrix->entries.items + matrix->entries.count; own++)
        if (own->row > own->column)
            pair_at(matrix, own->row, own->column)->lower += own->value;
        else
            pair_at(matrix, own->column, own->row)->upper += own->value;
}

// Doolittle's method.
static bool factor_row(sinew_skyline *matrix, size_t row) {
    sinew_skyline_row *rows = matrix->rows.items;
    const double diagonal = rows[row].pivot;
    for (size_t column = rows[row].first; column < row; column++) {
        pair *own = pair_at(matrix, row, column);
        for (size_t k = rows[row].first > rows[column].first ? rows[row].first : rows[column].first; k < column; k++) {
            own->lower -= pair_at(matrix, row, k)->lower * pair_at(matrix, column, k)->upper;
            own->upper -= pair_at(matrix, column, k)->lower * pair_at(matrix, row, k)->upper;
        }
        own->lower /= rows[column].pivot;
        rows[row].pivot -= own->lower * own->upper;
    }
    if (fabs(rows[row].pivot) > 1e-10 * fabs(diagonal)) return true;
    rows[row].pivot = INFINITY;
    return false;
}

bool sinew_factor_skyline(sinew_skyline *matrix) {
    bool regular = true;
    spread_entries(matrix);
    for (size_t row = 0; row < matrix->rows.count; row++) regular &= factor_row(matrix, row);
    return regular;
}

void sinew_solve_skyline(sinew_skyline *matrix) {
    sinew_skyline_row *rows = matrix->rows.items;
    for (size_t row = 0; row < matrix->rows.count; row++)
        for (size_t k = rows[row].first; k < row; k++)
            rows[row].value -= pair_at(matrix, row, k)->lower * rows[k].value;
    for (size_t row = matrix->rows.count; row-- > 0;) {
        rows[row].value /= rows[row].pivot;
        for (size_t k = rows[row].first; k < row; k++)
            rows[k].value -= pair_at(matrix, row, k)->upper * rows[row].value;
    }
}
