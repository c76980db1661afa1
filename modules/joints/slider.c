#include "joint.h"

SINEW_MODULE(Slider, "Lets one body move along an axis of another, without turning",
             INPUT(vec, axis, "1", "the direction, at the start", REQUIRED),
             UNKNOWN(real, force, lag, "N", "along the axis on b1, and back on b0; with a drive, what that takes",
                     ONLY_WITH(drive)),
             SINEW_TRAVEL_FIELDS("m", "N"), OUTPUT(real, position, "m", "travel since the start"),
             OUTPUT(real, speed, "m/s", "its rate"), OUTPUT(vec, f, "N", "total force on b1"),
             UNKNOWN(axial, torque, twist, "N m", "torque on b1 about its centre, in world axes"),
             UNKNOWN(vec, side_force, gap, "N", "force on b1 across the axis, in y and z"),
             OUTPUT(vec, gap, "m", "how far b1 is off the axis, in y and z"),
             OUTPUT(axial, twist, "rad", "how far it has turned"), OUTPUT(vec, rail, "1", "the axis, as it is now"),
             HELD(vec, along, "1", "the axis, in the axes of b0"), HELD(vec, across, "1", "likewise, the direction y"),
             HELD(vec, start, "m", "likewise, where b1 started"), HELD(quat, rest, "1", "its attitude there"),
             SINEW_JOINED(b0), SINEW_JOINED(b1))

SINEW_DRAW(Slider, DRAW_RAIL(b1.s, rail))

SINEW_INIT(Slider) {
    SINEW_FIND_PLAIN(self);
    const frame b0 = SINEW_FRAME(self, b0);
    self->along = to_body(b0, direction(self->axis));
    self->across = across_of(self->along);
    self->start = to_body(b0, sub(self->b1.s, b0.s));
    self->rest = attitude_between(b0, SINEW_FRAME(self, b1));
}

SINEW_CHECK(Slider) {
    if (norm(self->axis) == 0)
        sinew_fail(module, NULL, "the 'axis' of %s is zero, which is no direction", sinew_path(module));
    check_limits(module, self->min, self->max, self->k_stop);
}

SINEW_UPDATE(Slider) {
    const frame b0 = SINEW_FRAME(self, b0), b1 = SINEW_FRAME(self, b1);
    const vec arm = to_body(b0, sub(b1.s, b0.s)), moved = sub(arm, self->start);
    const vec third = has_axis(arm, 2) ? moment(self->along, self->across) : vec_like(arm, 0, 0, 0);
    self->position = dot(moved, self->along);
    self->speed = dot(sub(to_body(b0, sub(self->b1.v, self->b0.v)), swing(self->b0.omega, arm)), self->along);
    self->lag = self->position - self->drive;
    self->gap = vec_like(arm, 0, dot(moved, self->across), dot(moved, third));
    self->twist = twist_from(b0, b1, self->rest);
    self->rail = to_world(b0, self->along);

    vec force = scale(self->force + SINEW_PASSIVE_LOAD(self, self->position, self->speed), self->along);
    push(&force, self->side_force.y, self->across);
    push(&force, self->side_force.z, third);
    self->f = self->b1.f = to_world(b0, force);
    self->b0.f = scale(-1, self->f);
    self->b0.torque = sub(moment(force, arm), axial_to_body(b0, self->torque));
    self->b1.torque = axial_to_body(b1, self->torque);
}
