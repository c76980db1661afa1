// The derivatives of contacts, by the complex step: each number carries its change as a tiny imaginary part. The square
// of that is lost in rounding, and nothing is subtracted, so they are exact.
#include "collide.h"

#include <complex.h>

typedef double complex number;

static const real STEP = 0x1p-300;

#define value_of creal
#define AT_KINK NAN // for differences to find

static real result_of(number x) {
    return cimag(x) / STEP;
}

// A length of zero has no slope.
static number root_of(number x) {
    const real root = sqrt(creal(x) > 0 ? creal(x) : 0);
    return root + I * (cimag(x) * inverse(2 * root));
}

static number number_at(const real *values, const real *changes, size_t member) {
    return values[member] + I * (STEP * changes[member]);
}

// A Jacobian changes one number at a time.
static bool is_wanted(const sinew_contact_columns *d, size_t member) {
    real size = fabs(d->radius[member]) + fabs(d->k[member]) + fabs(d->c[member]);
    for (size_t axis = 0; axis < 3; axis++)
        size += fabs(d->s[axis][member]) + fabs(d->v[axis][member]) + (d->friction ? fabs(d->spin[axis][member]) : 0);
    if (d->friction) size += fabs(d->friction[member]) + fabs(d->m[member]) + fabs(d->apparent_mass[member]);
    return size != 0;
}

#include "collide_law.h"

void sinew_change_contacts(const sinew_contact_columns *self, const sinew_contact_columns *d, const sinew_pairs *near,
                           const sinew_group *group) {
    add_contacts(self, d, near, group);
}

real sinew_change_switch(const sinew_contact_columns *self, const sinew_contact_columns *d, sinew_pair pair) {
    const contact own = meet(self, d, pair);
    return result_of(depth_of(&own));
}
