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

// NULL if memory ran out.
struct sinew_contacts *sinew_new_contacts(sinew_group *group);
// Gives the forces; the couples if some member `rolls`; and with friction the new records, if they are wanted.
void sinew_find_forces(struct sinew_contacts *own, const sinew_contact_columns *self, const sinew_pairs *near,
                       bool rolls, sinew_group *group);

// Each sphere is half of the contact, and the halves act in series.
SINEW_INLINE real combined(const real *column, sinew_pair pair) {
    const real a = column[pair.first], b = column[pair.second];
    return __builtin_expect(a == b, true) ? a : 2 * a * b / (a + b);
}

typedef struct touch {
    vec u; // from the first centre to the second
    real distance, support;
} touch;

// Coincident centres give no direction, so they part along x.
SINEW_INLINE touch touch_of(vec gap, vec v, real radii, real k, real c) {
    const real square = dot(gap, gap), distance = sqrt(square);
    const bool apart = __builtin_expect(!(square < DBL_MIN), true);
    const vec along = scale(1 / distance, gap),
              u = vec_like(gap, apart ? along.x : 1, apart ? along.y : 0, apart ? along.z : 0);
    return (touch){u, distance, larger(k * (radii - distance) - c * dot(v, u), 0)};
}

// `spin` is the sum of each side's times its radius, and `share` is the distance over the sum of the radii.
SINEW_INLINE vec slip_of(vec v, vec spin, vec u, real share) {
    vec slip = sub(v, scale(share, moment(spin, u)));
    push(&slip, -dot(slip, u), u);
    return slip;
}

SINEW_INLINE uint64_t rank_of(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

// The place of its record, or else their count. Pairs must be asked for in ascending order.
SINEW_INLINE size_t find_record(const sinew_pair_record *records, size_t count, size_t *next, sinew_pair pair) {
    for (; *next < count; ++*next) {
        const sinew_pair_record *record = &records[*next];
        if (record->first == pair.first && record->second == pair.second) return (*next)++;
        if (rank_of(record->first, record->second) > rank_of(pair.first, pair.second)) break;
    }
    return count;
}

SINEW_INLINE bool is_finite_sphere(vec centre, real radius) {
    return isfinite(centre.x) && isfinite(centre.y) && isfinite(centre.z) && isfinite(radius);
}

SINEW_INLINE size_t at_most(size_t count, size_t most) {
    return count < most ? count : most;
}

#endif
