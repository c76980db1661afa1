#include <sinew/module.h>

SINEW_MODULE(Damper, "Resists motion along the line between two bodies",
             INPUT(real, c, "N s/m", "damping coefficient", REQUIRED),
             OUTPUT(real, f, "N", "force, positive pushing apart"),
             HELD(real, side, "1", "in one dimension, the sign of the initial separation"),
             LINK(b0, READ(vec, s), READ(vec, v), REACT(vec, f, b1)), LINK(b1, READ(vec, s), READ(vec, v), ADD(vec, f)))

SINEW_DRAW(Damper, DRAW_DASHPOT(b0.s, b1.s))

SINEW_INIT(Damper) {
    self->side = side_of(self->b0.s, self->b1.s);
}

SINEW_UPDATE(Damper) {
    span line = span_between(self->b0.s, self->b1.s, self->side);
    self->f = self->c * part_along(line, sub(self->b0.v, self->b1.v));
    push_along(&self->b1.f, self->f, line);
}
