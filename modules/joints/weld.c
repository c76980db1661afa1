#include "joint.h"

SINEW_MODULE(Weld, "Holds two bodies together as they are at the start", UNKNOWN(vec, f, gap, "N", "force on b1"),
             UNKNOWN(axial, torque, twist, "N m", "torque on b1 about its centre, in world axes"),
             OUTPUT(vec, gap, "m", "how far b1 is from its place"),
             OUTPUT(axial, twist, "rad", "how far it has turned"), HELD(vec, arm, "m", "that place, in the axes of b0"),
             HELD(quat, rest, "1", "its attitude there"), SINEW_JOINED(b0), SINEW_JOINED(b1))

SINEW_DRAW(Weld, DRAW_ROD(b0.s, b1.s))

SINEW_INIT(Weld) {
    SINEW_FIND_PLAIN(self);
    self->arm = to_body(SINEW_FRAME(self, b0), sub(self->b1.s, self->b0.s));
    self->rest = attitude_between(SINEW_FRAME(self, b0), SINEW_FRAME(self, b1));
}

SINEW_UPDATE(Weld) {
    const frame b0 = SINEW_FRAME(self, b0), b1 = SINEW_FRAME(self, b1);
    self->gap = sub(b1.s, add(b0.s, to_world(b0, self->arm)));
    self->twist = twist_from(b0, b1, self->rest);
    self->b0.f = scale(-1, self->f);
    self->b1.f = self->f;
    self->b0.torque = sub(moment(to_body(b0, self->f), self->arm), axial_to_body(b0, self->torque));
    self->b1.torque = axial_to_body(b1, self->torque);
}
