// The law of a contact in real numbers. They have no changes, so any column will do for those.
#ifndef SINEW_COLLIDE_REAL_H
#define SINEW_COLLIDE_REAL_H

#include "collide.h"

typedef real number;

static const real AT_KINK = 0;

#define root_of sqrt

SINEW_INLINE real value_of(real x) {
    return x;
}

SINEW_INLINE real result_of(real x) {
    return x;
}

SINEW_INLINE bool is_wanted(const sinew_contact_columns *d, size_t member) {
    (void)d, (void)member;
    return true;
}

SINEW_INLINE real number_at(const real *values, const real *changes, size_t member) {
    (void)changes;
    return values[member];
}

#include "collide_law.h"

#endif
