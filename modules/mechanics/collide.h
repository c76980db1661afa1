// Finding the spheres that may overlap, in time linear in their number.
#ifndef SINEW_COLLIDE_H
#define SINEW_COLLIDE_H

#include "contact.h"

typedef struct sinew_spheres {
    const real *const *centre; // [axis][member]
    const real *extent;        // how far out to look
    const real *radius;        // two without one can never touch, however far they look
    const real *owner;         // nor can two with the same owner, unless that is 0
} sinew_spheres;

typedef struct sinew_pair {
    uint32_t first, second; // members; the first is the lower
} sinew_pair;

typedef struct sinew_pairs {
    sinew_pair *items;
    size_t count, capacity;
} sinew_pairs;

// A list of the pairs that overlap, or did so within a margin when it was made. It starts zeroed.
typedef struct sinew_near {
    sinew_pairs pairs; // distinct and ascending, so those that overlap are in the same order whenever it was made
    bool all_finite;   // spheres that are not finite are in no pair

    struct sinew_sphere_grid *grid;
    real *anchor[3], *reach, *radius, *owner; // the spheres when it was made; `reach` is the extent and its margin
    real margin;                              // as a share of the extent
    size_t uses;
} sinew_near;

// Brings the list up to date. Returns false if memory ran out.
bool sinew_update_near(sinew_near *near, sinew_group *group, const sinew_spheres *spheres);
// The smallest positive one among `values` whose spheres have a radius, or INFINITY.
real sinew_least_of_solids(const real *values, const real *radius, size_t count);

// NULL if memory ran out.
struct sinew_sphere_grid *sinew_new_grid(sinew_group *group);
// Lists the pairs whose extents overlap. An extent of 0 leaves a sphere out. Returns false if memory ran out.
bool sinew_search_grid(struct sinew_sphere_grid *grid, sinew_group *group, const sinew_spheres *spheres,
                       sinew_pairs *pairs);

// Of a contact's own. With 2/7, solid balls vibrate across a contact as fast as along it.
static const real SHEAR_STIFFNESS = 2.0 / 7, SHEAR_DAMPING = 0.5;

// The columns of either form, or their changes. Spins and couples go by the axes of space.
typedef struct sinew_contact_columns {
    const real *t, *k, *c, *radius, *const *s, *const *v;
    const real *friction, *spin[3]; // NULL without friction
    real *const *f, *couple[3];
} sinew_contact_columns;

// Adds the changes in the forces and couples to `d`, and gives those of the new records if they are wanted.
void sinew_change_contacts(const sinew_contact_columns *self, const sinew_contact_columns *d, const sinew_pairs *near,
                           sinew_group *group);

SINEW_INLINE bool is_finite_sphere(vec centre, real radius) {
    return isfinite(centre.x) && isfinite(centre.y) && isfinite(centre.z) && isfinite(radius);
}

SINEW_INLINE size_t at_most(size_t count, size_t most) {
    return count < most ? count : most;
}

#endif
