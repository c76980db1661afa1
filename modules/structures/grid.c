#include "structure.h"

SINEW_MODULE(Grid, "A lattice of bodies, joined to their neighbours by springs",
             SETTING(cols, "how many bodies along x; templates see col and cols", DEFAULT(1), POSITIVE),
             SETTING(rows, "how many bodies along y; templates see row and rows", DEFAULT(1), POSITIVE),
             SETTING(layers, "how many bodies along z; templates see layer and layers", DEFAULT(1), POSITIVE),
             SETTING(spacing, "the distance between neighbours, or a list with one for each axis", REQUIRED),
             SETTING(origin, "the position of the first body"),
             SETTING(diagonals, "whether springs also cross each face", DEFAULT(0)), SINEW_STRUCTURE_SETTINGS)

static const char *const size_names[3] = {"cols", "rows", "layers"};
static const char *const index_names[3] = {"col", "row", "layer"};

// A family of springs joins the same two corners of every cell. Families stay together in the array, so that
// consecutive springs join consecutive bodies, which is what the kernels run fastest.
typedef struct family {
    size_t from[3], to[3];
} family;

enum { STRAIGHT_FAMILIES = 3, ALL_FAMILIES = 9 };
static const family families[ALL_FAMILIES] = {
    {{0, 0, 0}, {1, 0, 0}}, {{0, 0, 0}, {0, 1, 0}}, {{0, 0, 0}, {0, 0, 1}}, // along x, y and z
    {{0, 0, 0}, {1, 1, 0}}, {{1, 0, 0}, {0, 1, 0}},                         // across xy faces
    {{0, 0, 0}, {1, 0, 1}}, {{1, 0, 0}, {0, 0, 1}},                         // across xz faces
    {{0, 0, 0}, {0, 1, 1}}, {{0, 1, 0}, {0, 0, 1}},                         // across yz faces
};

static size_t cells_along(const family *springs, const size_t sizes[3], int axis) {
    return sizes[axis] - (springs->from[axis] | springs->to[axis]);
}

static double count_cells(const family *springs, const size_t sizes[3]) {
    double count = 1;
    for (int axis = 0; axis < 3; axis++) count *= (double)cells_along(springs, sizes, axis);
    return count;
}

static size_t body_at(const size_t sizes[3], const size_t cell[3]) {
    return (cell[2] * sizes[1] + cell[1]) * sizes[0] + cell[0];
}

static void join_family(sinew_structure *grid, const family *springs, const size_t sizes[3]) {
    size_t from = body_at(sizes, springs->from), to = body_at(sizes, springs->to), cell[3];
    for (cell[2] = 0; cell[2] < cells_along(springs, sizes, 2); cell[2]++)
        for (cell[1] = 0; cell[1] < cells_along(springs, sizes, 1); cell[1]++)
            for (cell[0] = 0; cell[0] < cells_along(springs, sizes, 0); cell[0]++)
                sinew_join_bodies(grid, body_at(sizes, cell) + from, body_at(sizes, cell) + to);
}

static void place_bodies(sinew_structure *grid, const size_t sizes[3], vec origin, const double spacing[3]) {
    double *indices[3];
    for (int axis = 0; axis < 3; axis++) {
        indices[axis] = sinew_local(grid->bodies, index_names[axis], 1);
        sinew_borrow(grid->springs, index_names[axis], "b0", index_names[axis]);
        sinew_local_constant(grid->bodies, size_names[axis], (double)sizes[axis]);
        sinew_local_constant(grid->springs, size_names[axis], (double)sizes[axis]);
    }
    for (size_t layer = 0; layer < sizes[2]; layer++)
        for (size_t row = 0; row < sizes[1]; row++)
            for (size_t col = 0; col < sizes[0]; col++) {
                const double cell[3] = {(double)col, (double)row, (double)layer};
                for (int axis = 0; axis < 3; axis++) indices[axis][grid->placed] = cell[axis];
                sinew_place_body(grid, sinew_transform(origin, spacing, cell));
            }
}

static size_t read_size(sinew_module *module, int axis) {
    const sinew_value *value = sinew_setting(module, size_names[axis]);
    size_t size = sinew_whole_number(module, value, 1);
    if (size > 1 && axis >= sinew_dimensions(module))
        sinew_fail(module, &value->place, "%zu %s need 'dimensions: %d', but the model has %d", size, size_names[axis],
                   axis + 1, sinew_dimensions(module));
    return size;
}

static void read_spacing(sinew_module *module, double spacing[3]) {
    const sinew_value *value = sinew_setting(module, "spacing");
    sinew_expect_unit(module, value, "m");
    sinew_read_factors(module, value, spacing);
    for (int axis = 0; axis < 3; axis++)
        if (spacing[axis] <= 0) sinew_fail(module, &value->place, "'spacing' must be positive, not %g", spacing[axis]);
}

SINEW_BUILD(Grid) {
    size_t sizes[3];
    double spacing[3], bodies = 1, springs = 0;
    for (int axis = 0; axis < 3; axis++) {
        sizes[axis] = read_size(module, axis);
        bodies *= (double)sizes[axis];
    }
    read_spacing(module, spacing);
    int family_count = sinew_number(module, sinew_setting(module, "diagonals")) != 0 ? ALL_FAMILIES : STRAIGHT_FAMILIES;
    for (int k = 0; k < family_count; k++) springs += count_cells(&families[k], sizes);

    sinew_structure grid = sinew_begin_structure(module, bodies, springs, NULL);
    place_bodies(&grid, sizes, sinew_read_vector(module, sinew_setting(module, "origin")), spacing);
    for (int k = 0; k < family_count; k++) join_family(&grid, &families[k], sizes);
}
