// What the joints share: the two bodies as frames, in two or three dimensions.
#ifndef SINEW_JOINTS_JOINT_H
#define SINEW_JOINTS_JOINT_H

#include <sinew/module.h>

// A Body has no attitude, so it reads as zero and counts as unturned.
#define SINEW_JOINED(name)                                                                                             \
    HELD(real, name##_is_plain, "1", "1 if " #name " cannot turn"),                                                    \
        LINK(name, NEEDS("a RigidBody, or a Body for one that does not turn"), READ(real, m), READ(vec, s),            \
             READ(vec, v), MAY_READ(axial, omega), MAY_READ(real, angle), MAY_READ(vec, heading), MAY_READ(quat, q),   \
             ADD(vec, f), MAY_ADD(axial, torque))

// For a joint that leaves one motion free, with the units of that and of the load along it.
#define SINEW_TRAVEL_FIELDS(travel, load)                                                                              \
    INPUT(real, k, load "/" travel, "stiffness of a spring towards 0"),                                                \
        INPUT(real, c, load " s/" travel, "damping coefficient"),                                                      \
        INPUT(real, min, travel, "the lower limit", DEFAULT(-inf)),                                                    \
        INPUT(real, max, travel, "the upper limit", DEFAULT(inf)),                                                     \
        INPUT(real, k_stop, load "/" travel, "stiffness of the stops at the limits", NOT_NEGATIVE),                    \
        INPUT(real, c_stop, "s/" travel, "their push is 1 + c_stop times the speed into them as large", NOT_NEGATIVE), \
        INPUT(real, drive, travel, "prescribes the motion"), OUTPUT(real, lag, travel, "the motion less the drive"),   \
        SUM(real, geared, load, "what Gears apply")

// What the spring, the damper, the stops and Gears apply.
#define SINEW_PASSIVE_LOAD(self, travel, rate)                                                                         \
    ((self)->geared - (self)->k * (travel) - (self)->c * (rate) +                                                      \
     (self)->k_stop * (push_of_stop(larger((self)->min, travel) - (travel), -(self)->c_stop * (rate)) -                \
                       push_of_stop((travel)-smaller((self)->max, travel), (self)->c_stop * (rate))))

// Hunt and Crossley's: it sets in without a jump, and never pulls.
SINEW_INLINE real push_of_stop(real depth, real damping) {
    return depth * larger(1 + damping, 0);
}

static inline void check_limits(sinew_module *module, real min, real max, real k_stop) {
    if (min > max) sinew_fail(module, NULL, "the 'min' of %s is above its 'max'", sinew_path(module));
    if ((isfinite(min) || isfinite(max)) && k_stop == 0)
        sinew_fail(module, NULL, "%s has a limit, so it needs 'k_stop', the stiffness of the stop there",
                   sinew_path(module));
}

typedef struct frame {
    vec s, heading;
    real angle;
    quat q;
} frame;

SINEW_INLINE frame frame_with(real is_plain, vec s, vec heading, real angle, quat q) {
    const frame result = {s, vec_like(s, heading.x + is_plain, heading.y, 0), angle, {q.w + is_plain, q.x, q.y, q.z}};
    return result;
}

#define SINEW_FRAME(self, name)                                                                                        \
    frame_with((self)->name##_is_plain, (self)->name.s, (self)->name.heading, (self)->name.angle, (self)->name.q)

SINEW_INLINE real overlap(quat a, quat b) {
    return a.w * b.w + a.x * b.x + a.y * b.y + a.z * b.z;
}

#define SINEW_FIND_PLAIN(self)                                                                                         \
    ((self)->b0_is_plain = overlap((self)->b0.q, (self)->b0.q) + norm((self)->b0.heading) == 0 ? 1 : 0,                \
     (self)->b1_is_plain = overlap((self)->b1.q, (self)->b1.q) + norm((self)->b1.heading) == 0 ? 1 : 0)

SINEW_INLINE vec to_world(frame body, vec a) {
    const vec x = body.heading;
    return has_axis(a, 2) ? rotate(body.q, a) : vec_like(a, x.x * a.x - x.y * a.y, x.y * a.x + x.x * a.y, 0);
}

SINEW_INLINE vec to_body(frame body, vec a) {
    body.heading.y = -body.heading.y;
    body.q = conjugate(body.q);
    return to_world(body, a);
}

// In a plane, turning changes no axial vector.
SINEW_INLINE axial axial_to_body(frame body, axial a) {
    return has_axis(body.s, 2) ? to_body(body, a) : a;
}

// The rotation `b`, and then `a`.
SINEW_INLINE quat compose(quat a, quat b) {
    const quat result = {a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                         a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z, a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x};
    return result;
}

// The attitude of `b` in the axes of `a`. In a plane, its `w` is the angle between them.
SINEW_INLINE quat attitude_between(frame a, frame b) {
    const quat flat = {b.angle - a.angle, 0, 0, 0};
    return has_axis(a.s, 2) ? compose(conjugate(a.q), b.q) : flat;
}

// How far `b` has turned from that attitude, if only a little, in world axes.
SINEW_INLINE axial twist_from(frame a, frame b, quat rest) {
    const quat turn = compose(b.q, conjugate(compose(a.q, rest)));
    const axial flat = {b.angle - a.angle - rest.w, 0, 0, 1};
    return has_axis(a.s, 2) ? vec_like(a.s, 2 * turn.x, 2 * turn.y, 2 * turn.z) : flat;
}

// A unit vector at right angles to one, and to its left in a plane.
SINEW_INLINE vec across_of(vec axis) {
    const bool upright = has_axis(axis, 2) && fabs(axis.z) > fabs(axis.x);
    return direction(upright ? vec_like(axis, 0, -axis.z, axis.y) : vec_like(axis, -axis.y, axis.x, 0));
}

#endif
