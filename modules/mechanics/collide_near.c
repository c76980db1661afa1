// Keeping the list of near pairs for as long as every sphere stays within its margin.
#include "collide.h"

#include <sinew/machinery.h>
#include <string.h>

enum {
    MAKING_COST = 64, // for each sphere, in tests of a pair
    CROWDED = 6,      // pairs for each sphere
};

static const real FIRST_MARGIN = 0.15, LEAST_MARGIN = 0.04, MOST_MARGIN = 2;
static const real LEAST_REACH = 1e-150, MOST_REACH = 1e150; // their squares are still numbers

static bool set_up(sinew_near *near, sinew_group *group) {
    real *columns = sinew_group_allocate(group, group->count, 6 * sizeof(real));
    near->grid = columns ? sinew_new_grid(group) : NULL;
    if (!near->grid) return false;
    for (size_t axis = 0; axis < 3; axis++) near->anchor[axis] = columns + axis * group->count;
    near->reach = columns + 3 * group->count;
    near->radius = columns + 4 * group->count;
    near->owner = columns + 5 * group->count;
    near->margin = FIRST_MARGIN;
    return true;
}

// Only most of the margin may be used, so that rounding cannot matter. NaN fails too.
SINEW_INLINE bool still_holds(const sinew_near *near, const sinew_spheres *spheres, size_t count) {
    const real *const *anchor = (const real *const *)near->anchor;
    int64_t strays = 0;
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++) {
        const vec moved = sub(vec_at(spheres->centre, k), vec_at(anchor, k));
        const real slack = 0.99 * (near->reach[k] - spheres->extent[k]);
        const real gained = near->radius[k] > 0 ? 0 : spheres->radius[k];
        const bool alike = (gained <= 0) & (spheres->owner[k] == near->owner[k]);
        strays |= ((dot(moved, moved) <= slack * fabs(slack)) & alike) ? 0 : 1;
    }
    return strays == 0;
}

#define HOLDER(name, isa, attributes)                                                                                  \
    attributes static bool name##_##isa(const sinew_near *near, const sinew_spheres *spheres, size_t count) {          \
        return name(near, spheres, count);                                                                             \
    }
SINEW_FOR_EACH_ISA(HOLDER, still_holds)
static bool (*const holders[SINEW_ISA_COUNT])(const sinew_near *, const sinew_spheres *,
                                              size_t) = SINEW_BY_ISA(SINEW_ISA_NAME, still_holds);

// A wider margin makes the list last longer, but leaves more pairs to test at each use.
static void tune_margin(sinew_near *near, size_t count) {
    const size_t tests = near->uses * near->pairs.count;
    if (tests > count * MAKING_COST * 4 || near->pairs.count > count * CROWDED * 2)
        near->margin = larger(near->margin / 1.4, LEAST_MARGIN);
    else if (near->uses > 0 && tests < count * MAKING_COST && near->pairs.count < count * CROWDED)
        near->margin = smaller(near->margin * 1.2, MOST_MARGIN);
}

real sinew_least_of_solids(const real *values, const real *radius, size_t count) {
    real least = INFINITY;
    for (size_t k = 0; k < count; k++)
        if (radius[k] > 0 && values[k] > 0) least = smaller(least, values[k]);
    return least;
}

static void drop_anchors(sinew_near *near, const sinew_spheres *spheres, size_t count) {
    const real least = smaller(sinew_least_of_solids(spheres->extent, spheres->radius, count), MOST_REACH);
    for (size_t axis = 0; axis < 3; axis++) memcpy(near->anchor[axis], spheres->centre[axis], count * sizeof(real));
    memcpy(near->radius, spheres->radius, count * sizeof(real));
    memcpy(near->owner, spheres->owner, count * sizeof(real));
    near->all_finite = true;
    for (size_t k = 0; k < count; k++) {
        const real extent = larger(spheres->extent[k], 0), reach = extent + near->margin * larger(extent, least);
        const bool finite = is_finite_sphere(vec_at(spheres->centre, k), extent);
        near->reach[k] = finite ? smaller(larger(reach, LEAST_REACH), MOST_REACH) : 0;
        near->all_finite &= finite;
    }
}

bool sinew_update_near(sinew_near *near, sinew_group *group, const sinew_spheres *spheres) {
    if (!near->grid && !set_up(near, group)) return false;
    const bool overdue = near->uses * near->pairs.count > group->count * MAKING_COST * 64;
    if (near->uses == 0 || overdue || !near->all_finite || !holders[group->isa](near, spheres, group->count)) {
        tune_margin(near, group->count);
        drop_anchors(near, spheres, group->count);
        near->uses = 0;
        const sinew_spheres widened = {spheres->centre, near->reach, spheres->radius, spheres->owner,
                                       spheres->pairs_each};
        if (!sinew_search_grid(near->grid, group, &widened, &near->pairs)) return false;
    }
    near->uses++;
    return true;
}
