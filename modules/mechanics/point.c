// Point has three forms: prescribed, and attached to a body in two or in three dimensions.
#include "tensor.h"

#define CONTACT_FIELDS INPUT(real, radius, "m", "size, for contact", NOT_NEGATIVE), SUM(vec, f, "N", "total force")

// ---- Prescribed ----

SINEW_FORM(PrescribedPoint, "Point", 0, NULL, "A spot that moves as it is told, whatever the load on it",
           INPUT(vec, s, "m", "position"), INPUT(vec, v, "m/s", "velocity; required if s is a wire", RATE_OF(s)),
           CONTACT_FIELDS)

SINEW_DRAW(PrescribedPoint, DRAW_SUPPORT(s, SIZED_BY(radius)), DRAW_FORCE(s, f))

SINEW_CHECK(PrescribedPoint) {
    if (sinew_is_wired(module, "s") && !sinew_given(module, "v"))
        sinew_fail(module, &sinew_given(module, "s")->place,
                   "the 's' of %s moves, so it needs its 'v', the derivative of 's', which dampers and contacts feel",
                   sinew_path(module));
}

// ---- Attached ----

// The arguments are the ports that differ: the attitude that turns the offset, and the inertia.
#define ATTACHED_FIELDS(...)                                                                                           \
    INPUT(vec, offset, "m", "from the centre of mass, in body axes"), CONTACT_FIELDS,                                  \
        SUM(axial, couple, "N m", "total torque besides that of f, in world axes"), OUTPUT(vec, s, "m", "position"),   \
        OUTPUT(vec, v, "m/s", "velocity"), OUTPUT(axial, spin, "rad/s", "the body's angular velocity, in world axes"), \
        OUTPUT(real, apparent_mass, "kg", "the least mass that a push on its surface can meet"),                       \
        FIXED(real, owner, "1", "a number that the Points of one body share"),                                         \
        LINK(body, NEEDS("a body that can turn, such as a RigidBody"), READ(vec, s), READ(vec, v), READ(axial, omega), \
             MAY_READ(real, m), __VA_ARGS__, ADD(vec, f), ADD(axial, torque))

SINEW_INLINE real apparent_mass_of(real m, real least_moment, real reach) {
    return inverse(inverse(m) + reach * reach * inverse(least_moment));
}

SINEW_FORM(FlatPoint, "Point", 2, "body", "A spot on a rigid body, which passes on force and torque",
           ATTACHED_FIELDS(READ(vec, heading), MAY_READ(axial, inertia)))

SINEW_DRAW(FlatPoint, DRAW_BALL(s, SIZED_BY(radius)), DRAW_ROD(body.s, s))

SINEW_CONNECT(FlatPoint) {
    *sinew_own(module, "owner", 0) = sinew_identify_target(module, "body");
}

SINEW_UPDATE(FlatPoint) {
    const vec x = self->body.heading, offset = self->offset;
    const vec arm = vec_like(x, x.x * offset.x - x.y * offset.y, x.y * offset.x + x.x * offset.y, 0);
    self->s = add(self->body.s, arm);
    self->v = add(self->body.v, swing(self->body.omega, arm));
    self->spin = self->body.omega;
    self->apparent_mass = apparent_mass_of(self->body.m, self->body.inertia.x, norm(offset) + self->radius);
    self->body.f = self->f;
    self->body.torque = add(moment(arm, self->f), self->couple);
}

SINEW_FORM(SolidPoint, "Point", 3, "body", "A spot on a rigid body, which passes on force and torque",
           ATTACHED_FIELDS(READ(quat, q), MAY_READ(axial, inertia), MAY_READ(vec, products)))

SINEW_DRAW(SolidPoint, DRAW_BALL(s, SIZED_BY(radius)), DRAW_ROD(body.s, s))

SINEW_CONNECT(SolidPoint) {
    *sinew_own(module, "owner", 0) = sinew_identify_target(module, "body");
}

SINEW_UPDATE(SolidPoint) {
    const vec arm = rotate(self->body.q, self->offset);
    self->spin = rotate(self->body.q, self->body.omega);
    self->s = add(self->body.s, arm);
    self->v = add(self->body.v, swing(self->spin, arm));
    self->apparent_mass =
        apparent_mass_of(self->body.m, least_moment_of((tensor){self->body.inertia, self->body.products}),
                         norm(self->offset) + self->radius);
    self->body.f = self->f;
    self->body.torque = rotate(conjugate(self->body.q), add(moment(arm, self->f), self->couple));
}
