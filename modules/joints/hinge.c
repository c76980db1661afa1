#include "joint.h"

SINEW_MODULE(Hinge, "Pins two bodies together, so that one turns about an axis of the other",
             INPUT(vec, at, "m", "the pin, at the start", REQUIRED),
             INPUT(vec, axis, "1", "in three dimensions: its direction, at the start"),
             UNKNOWN(real, torque, lag, "N m", "about the axis on b1, and back on b0; with a drive, what that takes",
                     ONLY_WITH(drive)),
             SINEW_TRAVEL_FIELDS("rad", "N m"), OUTPUT(real, angle, "rad", "turn since the start"),
             OUTPUT(real, omega, "rad/s", "its rate"), UNKNOWN(vec, f, gap, "N", "force on b1"),
             UNKNOWN(axial, side_torque, tilt, "N m", "torque on b1 across the axis, in y and z"),
             OUTPUT(vec, s, "m", "where the pin is"), OUTPUT(vec, gap, "m", "from the pin of b0 to that of b1"),
             OUTPUT(axial, tilt, "rad", "of the axis of b1, about y and z"),
             HELD(vec, arm0, "m", "the pin, in the axes of b0"), HELD(vec, arm1, "m", "the pin, in the axes of b1"),
             HELD(vec, axis0, "1", "the axis, in the axes of b0"), HELD(vec, axis1, "1", "the axis, in the axes of b1"),
             HELD(vec, across, "1", "the direction y, in the axes of b0"),
             HELD(real, half_turns, "1",
                  "in three dimensions: how many it had made, to the nearest, at the latest step"),
             HELD(quat, rest, "1", "the attitude of b1 there"), HELD(quat, ahead, "1", "that, half a turn on"),
             SINEW_JOINED(b0), SINEW_JOINED(b1))

SINEW_DRAW(Hinge, DRAW_BALL(s), DRAW_ROD(b0.s, s), DRAW_ROD(b1.s, s))

SINEW_INIT(Hinge) {
    SINEW_FIND_PLAIN(self);
    const frame b0 = SINEW_FRAME(self, b0), b1 = SINEW_FRAME(self, b1);
    self->arm0 = to_body(b0, sub(self->at, b0.s));
    self->arm1 = to_body(b1, sub(self->at, b1.s));
    self->axis0 = to_body(b0, direction(self->axis));
    self->axis1 = to_body(b1, direction(self->axis));
    self->across = across_of(self->axis0);
    const quat half_turn = {0, self->axis0.x, self->axis0.y, self->axis0.z};
    self->rest = attitude_between(b0, b1);
    self->ahead = compose(half_turn, self->rest);
    self->half_turns = 0;
}

SINEW_CONNECT(Hinge) {
    sinew_need_steps(module, sinew_dimensions(module) == 3);
}

SINEW_CHECK(Hinge) {
    if (self->at.n == 1)
        sinew_fail(module, NULL, "nothing turns in one dimension, so %s needs 'dimensions: 2' or 3",
                   sinew_path(module));
    if (self->at.n == 3 && norm(self->axis) == 0)
        sinew_fail(module, NULL, "in three dimensions %s needs an 'axis', as in [0, 1, 0]", sinew_path(module));
    check_limits(module, self->min, self->max, self->k_stop);
}

// An attitude tells the angle only within a turn either way, so the count moves on with it.
SINEW_STEP(Hinge) {
    const real past = self->angle - SINEW_PI * self->half_turns, way = past < 0 ? -1 : 1;
    if (fabs(past) < 0.6 * SINEW_PI) return;
    const quat rest = self->rest, ahead = self->ahead;
    const quat new_rest = {way * ahead.w, way * ahead.x, way * ahead.y, way * ahead.z},
               new_ahead = {-way * rest.w, -way * rest.x, -way * rest.y, -way * rest.z};
    self->rest = new_rest, self->ahead = new_ahead;
    self->half_turns += way;
}

SINEW_UPDATE(Hinge) {
    const frame b0 = SINEW_FRAME(self, b0), b1 = SINEW_FRAME(self, b1);
    const quat between = attitude_between(b0, b1);
    const bool solid = has_axis(b0.s, 2);
    self->s = add(b0.s, to_world(b0, self->arm0));
    self->gap = sub(add(b1.s, to_world(b1, self->arm1)), self->s);
    self->angle = solid ? SINEW_PI * self->half_turns +
                              2 * sinew_atan2(overlap(between, self->ahead), overlap(between, self->rest))
                        : between.w - self->rest.w;
    self->omega = solid ? dot(self->b1.omega, self->axis1) - dot(self->b0.omega, self->axis0)
                        : self->b1.omega.x - self->b0.omega.x;
    self->lag = self->angle - self->drive;

    const real about_axis = self->torque + SINEW_PASSIVE_LOAD(self, self->angle, self->omega);
    axial couple = vec_like(self->side_torque, about_axis, 0, 0);
    if (solid) {
        const vec third = moment(self->axis0, self->across), pin = rotate(between, self->axis1);
        self->tilt = vec_like(pin, 0, -dot(pin, third), dot(pin, self->across));
        couple = add(scale(about_axis, self->axis0),
                     add(scale(self->side_torque.y, self->across), scale(self->side_torque.z, third)));
    }
    self->b0.f = scale(-1, self->f);
    self->b1.f = self->f;
    self->b0.torque = sub(moment(to_body(b0, self->f), self->arm0), couple);
    self->b1.torque =
        add(moment(self->arm1, to_body(b1, self->f)), solid ? rotate(conjugate(between), couple) : couple);
}
