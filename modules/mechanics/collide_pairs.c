// Contacts one at a time, for error control: their forces, and their switching functions.
#include "collide_real.h"

void sinew_add_contacts(const sinew_contact_columns *self, const sinew_pairs *near, const sinew_group *group) {
    add_contacts(self, self, near, group);
}

static real size_of(const real *const *columns, sinew_pair pair) {
    real size = 0;
    for (size_t axis = 0; axis < 3; axis++) size += fabs(columns[axis][pair.first]) + fabs(columns[axis][pair.second]);
    return size;
}

// The second function is positive while the contact sticks. One that could only be zero is given as negative.
sinew_pair_switches sinew_switch_contact(const sinew_contact_columns *self, const sinew_pair_record *record) {
    const sinew_pair pair = {record->first, record->second};
    contact own = meet(self, self, pair);
    if (own.k == 0 && own.c == 0) return (sinew_pair_switches){.values = {-1, -1}};
    const real depth = depth_of(&own), k = stiffness_of(&own),
               friction = self->friction ? combined(self->friction, self->friction, pair) : 0;
    const real radii = own.arms[0] + own.arms[1], noise = 16 * DBL_EPSILON, lag = own.c / k;
    const real rounding = noise * (size_of(self->s, pair) + radii + lag * size_of(self->v, pair));
    sinew_pair_switches found = {{depth, -1}, {rounding, 0}, .jumps = own.at.push / k > depth + rounding};
    if (!self->friction || friction == 0) return found;
    try_sticking(&own, self, self, (triple){record->numbers[0], record->numbers[1], record->numbers[2]}, 0);
    found.values[1] = (own.limit - length_of(own.sticking)) / k;
    found.roundings[1] = (1 + friction) * rounding + noise * lag * radii * size_of(self->spin, pair);
    return found;
}
