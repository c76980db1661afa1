// Products and solutions of small matrices, for updates and hooks. They have no branch on a value, so they are traced.
// module.h does not include this.
//
//     real product[2][2];
//     multiply(MATRIX(product), MATRIX(self->F), transposed(MATRIX(self->P)));
//
// A result may share no numbers with an operand. Where the sizes do not fit, it is all NaN.
#ifndef SINEW_MATRIX_H
#define SINEW_MATRIX_H

#include <sinew/vec.h>

// Numbers that are kept elsewhere. `down` and `across` are the steps to the next row and the next column.
typedef struct matrix_view {
    real *first;
    int rows, columns, down, across;
} matrix_view;

// For arrays that the model sizes: matrix_at(self->A[0], self->n, self->m), or matrix_at(self->x, self->n, 1).
SINEW_INLINE matrix_view matrix_at(const real *first, int rows, int columns) {
    matrix_view view = {(real *)first, rows, columns, columns, 1};
    return view;
}

// For those of a fixed size. An array of one index is a column.
#define SINEW_LENGTH(array) (int)(sizeof(array) / sizeof((array)[0]))
#define MATRIX(array) matrix_at((const real *)(array), SINEW_LENGTH(array), SINEW_LENGTH((array)[0]))
#define COLUMN(array) matrix_at(array, SINEW_LENGTH(array), 1)

SINEW_INLINE matrix_view transposed(matrix_view a) {
    matrix_view view = {a.first, a.columns, a.rows, a.across, a.down};
    return view;
}

SINEW_INLINE real *entry(matrix_view a, int row, int column) {
    return &a.first[row * a.down + column * a.across];
}

SINEW_INLINE void fill(matrix_view a, real number) {
    for (int i = 0; i < a.rows; i++)
        for (int j = 0; j < a.columns; j++) *entry(a, i, j) = number;
}

// sum += factor a b
SINEW_INLINE void add_product(matrix_view sum, real factor, matrix_view a, matrix_view b) {
    if (a.columns != b.rows || sum.rows != a.rows || sum.columns != b.columns) {
        fill(sum, NAN);
        return;
    }
    for (int i = 0; i < sum.rows; i++)
        for (int j = 0; j < sum.columns; j++) {
            real total = 0;
            for (int k = 0; k < a.columns; k++) total += *entry(a, i, k) * *entry(b, k, j);
            *entry(sum, i, j) += factor * total;
        }
}

// product = a b
SINEW_INLINE void multiply(matrix_view product, matrix_view a, matrix_view b) {
    fill(product, 0);
    add_product(product, 1, a, b);
}

SINEW_INLINE real sinew_dot_rows(matrix_view a, int i, matrix_view b, int j) {
    real total = 0;
    for (int k = 0; k < a.columns; k++) total += *entry(a, i, k) * *entry(b, j, k);
    return total;
}

SINEW_INLINE void sinew_add_row(matrix_view sum, int i, real factor, matrix_view a, int j) {
    for (int k = 0; k < a.columns; k++) *entry(sum, i, k) += factor * *entry(a, j, k);
}

// Finds x with a x = b, and overwrites a and b. With fewer rows than columns it finds the shortest x. A singular `a`
// gives numbers that are huge or not finite.
//
// The rows are made orthogonal by modified Gram-Schmidt, which unlike elimination needs no choice of pivots. A second
// pass removes what rounding left, which matters where the columns differ greatly in scale.
SINEW_INLINE void solve(matrix_view x, matrix_view a, matrix_view b) {
    const bool fits = a.rows <= a.columns && b.rows == a.rows && x.rows == a.columns && x.columns == b.columns;
    fill(x, fits ? 0 : NAN);
    if (!fits) return;
    for (int i = 1; i < a.rows; i++)
        for (int pass = 0; pass < 2; pass++)
            for (int k = 0; k < i; k++) {
                const real factor = -sinew_dot_rows(a, i, a, k) / sinew_dot_rows(a, k, a, k);
                sinew_add_row(a, i, factor, a, k);
                sinew_add_row(b, i, factor, b, k);
            }
    for (int k = a.rows - 1; k >= 0; k--)
        for (int j = 0; j < x.columns; j++) {
            const real missing = *entry(b, k, j) - sinew_dot_rows(a, k, transposed(x), j);
            sinew_add_row(transposed(x), j, missing / sinew_dot_rows(a, k, a, k), a, k);
        }
}

#endif
