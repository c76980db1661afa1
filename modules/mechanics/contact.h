// What Ground and Collide share: the steps of `steady` that see a contact, and the fixed ones that resolve it.
#ifndef SINEW_MECHANICS_CONTACT_H
#define SINEW_MECHANICS_CONTACT_H

#include <sinew/module.h>

#define MASS_PORTS MAY_READ(real, m), MAY_READ(real, apparent_mass)
#define ROLLING_PORTS MAY_READ(axial, spin), MAY_ADD(axial, couple)

SINEW_INLINE vec vec_at(const real *const *columns, size_t member) {
    vec result = {columns[0][member], columns[1][member], columns[2][member], 3};
    return result;
}

// Were the two sides to head straight for each other.
SINEW_INLINE real time_to_close(real gap, real overshoot, real speed) {
    return (larger(gap, 0) + overshoot) / speed;
}

// The longest fixed step for a contact whose sides' inverse masses add up to `mobility`: a bounce takes six or more.
SINEW_INLINE real resolving_step(real k, real c, real mobility) {
    return 1 / larger(2 * sqrt(k * mobility), c * mobility);
}

#endif
