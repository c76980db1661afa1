#include "solve/stiff/sparse.h"
#include "stiff.h"

// A cube of 10 by 10 by 10 points with three unknowns each, beside a row that stands alone. Minimum degree would take
// over 2e8 products.
Test(sparse, a_solid_is_dissected) {
    enum { SIDE = 10, SIZE = 3 * SIDE * SIDE * SIDE };
    sinew_sim *sim = load("run: {end: 1}\nmodules: {b: {type: Body}}");
    sinew_arena *arena = &sim->model.build;
    SINEW_LIST_OF(sinew_entry) entries = {0};
    for (int row = 0; row < SIZE; row += 3)
        for (int column = 0; column < SIZE; column += 3) {
            bool near = true;
            for (int unit = 3; unit < SIZE; unit *= SIDE) near &= abs(row / unit % SIDE - column / unit % SIDE) <= 1;
            for (int k = 0; near && k < 9; k++)
                SINEW_APPEND(arena, entries, (sinew_entry){row + k / 3, column + k % 3});
        }
    sinew_sparse matrix =
        sinew_lay_out_sparse(SIZE + 1, entries.items, entries.count, false, 0, arena, &sim->model.scratch);
    cr_assert(matrix.complete);
    cr_assert_lt(matrix.products, 1.6e8);
    double *vector = SINEW_NEW(arena, double, SIZE + 1);
    for (uint32_t k = 0; k <= SIZE; k++) {
        matrix.values[sinew_sparse_slot(&matrix, (sinew_entry){k, k})] = 100;
        vector[matrix.position[k]] = 100.0 * k;
    }
    for (const sinew_entry *at = entries.items; at < entries.items + entries.count; at++) {
        const double value = at->row < at->column ? -1 : 0.5;
        matrix.values[sinew_sparse_slot(&matrix, *at)] += value;
        vector[matrix.position[at->row]] += value * at->column;
    }
    cr_assert(sinew_factor_sparse(&matrix));
    sinew_solve_sparse(&matrix, vector);
    for (uint32_t k = 0; k <= SIZE; k++) NEAR(vector[matrix.position[k]], k, 1e-9);
}
