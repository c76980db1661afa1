#include "joint.h"

SINEW_MODULE(BallJoint, "Pins two bodies together at a point, and leaves them free to turn",
             INPUT(vec, at, "m", "the point, at the start", REQUIRED), UNKNOWN(vec, f, gap, "N", "force on b1"),
             OUTPUT(vec, s, "m", "where the point is"), OUTPUT(vec, gap, "m", "from the point of b0 to that of b1"),
             HELD(vec, arm0, "m", "the point, in the axes of b0"), HELD(vec, arm1, "m", "the point, in the axes of b1"),
             SINEW_JOINED(b0), SINEW_JOINED(b1))

SINEW_DRAW(BallJoint, DRAW_BALL(s), DRAW_ROD(b0.s, s), DRAW_ROD(b1.s, s))

SINEW_INIT(BallJoint) {
    SINEW_FIND_PLAIN(self);
    self->arm0 = to_body(SINEW_FRAME(self, b0), sub(self->at, self->b0.s));
    self->arm1 = to_body(SINEW_FRAME(self, b1), sub(self->at, self->b1.s));
}

SINEW_UPDATE(BallJoint) {
    const frame b0 = SINEW_FRAME(self, b0), b1 = SINEW_FRAME(self, b1);
    self->s = add(b0.s, to_world(b0, self->arm0));
    self->gap = sub(add(b1.s, to_world(b1, self->arm1)), self->s);
    self->b0.f = scale(-1, self->f);
    self->b1.f = self->f;
    self->b0.torque = moment(to_body(b0, self->f), self->arm0);
    self->b1.torque = moment(self->arm1, to_body(b1, self->f));
}
