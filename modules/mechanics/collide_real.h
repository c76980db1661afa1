// The law of a contact in real numbers. They have no changes, so any column will do for those.
#ifndef SINEW_COLLIDE_REAL_H
#define SINEW_COLLIDE_REAL_H

#include "collide.h"

typedef real number;

#define value_of(x) (x)
#define result_of(x) (x)
#define root_of sqrt
#define is_wanted(d, member) true
#define AT_KINK 0

SINEW_INLINE real number_at(const real *values, const real *changes, size_t member) {
    (void)changes;
    return values[member];
}

#include "collide_law.h"

#endif
