// What the files of Collide share. The law is in collide_law.h.
#ifndef SINEW_COLLIDE_H
#define SINEW_COLLIDE_H

#include "contact.h"

// ---- Finding the spheres that may overlap, in time linear in their number ----

typedef struct sinew_spheres {
    const real *const *centre; // [axis][member]
    const real *extent;        // how far out to look
    const real *radius;        // two without one can never touch, however far they look
    const real *owner;         // nor can two with the same owner, unless that is 0
    size_t pairs_each;         // beyond about so many for each sphere they are too many; or 0 for no limit
} sinew_spheres;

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

// Brings the list up to date. Returns false if memory ran out, or there are too many pairs.
bool sinew_update_near(sinew_near *near, sinew_group *group, const sinew_spheres *spheres);
// The smallest positive one among `values` whose spheres have a radius, or INFINITY.
real sinew_least_of_solids(const real *values, const real *radius, size_t count);

// What it held is lost. Returns false if memory ran out.
bool sinew_make_room_for_pairs(sinew_group *group, sinew_pairs *pairs, size_t count);
// NULL if memory ran out.
struct sinew_sphere_grid *sinew_new_grid(sinew_group *group);
// Lists the pairs whose extents overlap. An extent of 0 leaves a sphere out. Returns false as above.
bool sinew_search_grid(struct sinew_sphere_grid *grid, sinew_group *group, const sinew_spheres *spheres,
                       sinew_pairs *pairs);

// ---- Their forces ----

// The columns of either form, or their changes. Spins and couples go by the axes of space.
typedef struct sinew_contact_columns {
    const real *k, *c, *radius, *const *s, *const *v, *m, *apparent_mass;
    const real *friction, *spin[3]; // NULL without friction
    real *const *f, *couple[3];
} sinew_contact_columns;

// NULL if memory ran out.
struct sinew_contacts *sinew_new_contacts(sinew_group *group);
// Gives the forces; the couples if some member `rolls`; and with friction the new records, if they are wanted. It is
// the quick way, but it can neither hold a switch nor give the rates of the records.
void sinew_find_forces(struct sinew_contacts *own, const sinew_contact_columns *self, const sinew_pairs *near,
                       bool rolls, sinew_group *group);

// Adds the forces and couples pair by pair, and gives the rates of the records. `near` is not read while they are held.
void sinew_add_contacts(const sinew_contact_columns *self, const sinew_pairs *near, const sinew_group *group);
sinew_pair_switches sinew_switch_contact(const sinew_contact_columns *self, const sinew_pair_record *record);
// The same for the changes in those, which go to `d`; and for the change in the first switching function.
void sinew_change_contacts(const sinew_contact_columns *self, const sinew_contact_columns *d, const sinew_pairs *near,
                           const sinew_group *group);
real sinew_change_switch(const sinew_contact_columns *self, const sinew_contact_columns *d, sinew_pair pair);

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
