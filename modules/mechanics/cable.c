#include <sinew/module.h>

SINEW_MODULE(Cable, "A spring that pulls, and never pushes", INPUT(real, k, "N/m", "stiffness", REQUIRED, NOT_NEGATIVE),
             INPUT(real, c, "N s/m", "damping coefficient", NOT_NEGATIVE),
             INPUT(real, l0, "m", "length at which it goes taut; the initial distance if left out", INFERRED),
             INPUT(real, payout, "m/s", "derivative of a wired l0; found from it if left out", RATE_OF(l0)),
             OUTPUT(real, f, "N", "force: minus the tension, as for a Spring"),
             OUTPUT(real, length, "m", "distance between its ends"),
             OUTPUT(real, strain, "1", "stretch over l0, or 0 if that is 0; negative while it is slack"),
             OUTPUT(real, potential, "J", "stored energy"), LINK(b0, READ(vec, s), READ(vec, v), REACT(vec, f, b1)),
             LINK(b1, READ(vec, s), READ(vec, v), ADD(vec, f)))

SINEW_DRAW(Cable, DRAW_ROD(b0.s, b1.s, COLOURED_BY(strain)))

SINEW_INIT(Cable) {
    self->l0 = norm(sub(self->b1.s, self->b0.s));
}

// Unlike a Spring it has no side in one dimension, and catches a body that passes the other end.
SINEW_UPDATE(Cable) {
    span line = span_between(self->b0.s, self->b1.s, side_of(self->b0.s, self->b1.s));
    real stretch = line.length - self->l0, taut = larger(stretch, 0);
    real tension = self->k * stretch + self->c * (part_along(line, sub(self->b1.v, self->b0.v)) - self->payout);
    self->f = smaller(0 - tension, 0) * (stretch > 0 ? (real)1 : 0);
    self->length = line.length;
    self->strain = stretch * inverse(self->l0);
    self->potential = self->k * taut * taut / 2;
    push_along(&self->b1.f, self->f, line);
}
