// What Body and RigidBody share: how the centre of mass moves, freely or on a rail.
#ifndef SINEW_MECHANICS_BODY_H
#define SINEW_MECHANICS_BODY_H

#include <sinew/module.h>

#define SINEW_MOTION_FIELDS                                                                                            \
    INPUT(vec, along, "any", "the direction of a straight rail, or 0 for none"), STATE(vec, s, v, "m", "position"),    \
        STATE(vec, v, a, "m/s", "velocity"), SUM(vec, f, "N", "total force"), OUTPUT(vec, a, "m/s^2", "acceleration")

#define SINEW_MOTION_MARKS DRAW_RAIL(s, along), DRAW_VELOCITY(s, v), DRAW_FORCE(s, f)

// Unlike the length, this neither overflows nor underflows.
SINEW_INLINE real largest_part(vec a) {
    return larger(fabs(a.x), larger(fabs(a.y), fabs(a.z)));
}

SINEW_INLINE bool is_rail(vec along) {
    return largest_part(along) != 0;
}

// The part of `a` that lies along the rail, or all of it if there is none.
SINEW_INLINE vec on_rail(vec along, vec a) {
    const bool held = is_rail(along);
    const vec u = scale(1 / largest_part(along), along), part = scale(dot(a, u) / dot(u, u), u);
    return vec_like(a, held ? part.x : a.x, held ? part.y : a.y, held ? part.z : a.z);
}

#endif
