#include <sinew/module.h>

SINEW_MODULE(Gravity, "Pulls bodies down the last axis, or in a given direction",
             INPUT(real, g, "m/s^2", "acceleration of free fall", DEFAULT(9.81)),
             INPUT(vec, direction, "any", "which way it pulls, of any length; 0 for down the last axis"),
             LINK_ALL_ONCE(body, READ(real, m), ADD(vec, f)))

SINEW_UPDATE(Gravity) {
    const real weight = self->body.m * self->g;
    self->body.f = upward(self->body.f, -weight);
    if (norm(self->direction) != 0) self->body.f = scale(weight, direction(self->direction));
}
