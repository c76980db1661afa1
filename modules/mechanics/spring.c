#include <sinew/module.h>

SINEW_MODULE(Spring, "A linear spring between two bodies, with optional damping",
             INPUT(real, k, "N/m", "stiffness", REQUIRED), INPUT(real, c, "N s/m", "damping coefficient"),
             INPUT(real, l0, "m", "rest length; the initial distance if left out", INFERRED),
             OUTPUT(real, f, "N", "force, positive pushing apart"), OUTPUT(real, length, "m", "present length"),
             OUTPUT(real, strain, "1", "stretch over the present rest length, or 0 if that is 0"),
             OUTPUT(real, potential, "J", "stored energy"),
             HELD(real, side, "1", "in one dimension, the sign of the initial separation"),
             LINK(b0, READ(vec, s), READ(vec, v), REACT(vec, f, b1)), LINK(b1, READ(vec, s), READ(vec, v), ADD(vec, f)))

SINEW_DRAW(Spring, DRAW_COIL(b0.s, b1.s, COLOURED_BY(strain)))

SINEW_INIT(Spring) {
    self->side = side_of(self->b0.s, self->b1.s);
    self->l0 = norm(sub(self->b1.s, self->b0.s));
}

SINEW_UPDATE(Spring) {
    span line = span_between(self->b0.s, self->b1.s, self->side);
    real stretch = line.length - self->l0;
    real damping = self->c * part_along(line, sub(self->b0.v, self->b1.v));
    self->f = (self->c != 0 ? damping : 0) - self->k * stretch; // the test lets compiled code drop the damper
    self->length = line.length;
    self->strain = stretch * inverse(self->l0);
    self->potential = self->k * stretch * stretch / 2;
    push_along(&self->b1.f, self->f, line);
}

// ---- A Muscle is a Spring whose rest length beats. It is here so that it can call that law. ----

SINEW_MODULE(Muscle, "A spring whose rest length is l0 (1 + amplitude sin(2 pi frequency t + phase))",
             INPUT(real, k, "N/m", "stiffness", REQUIRED), INPUT(real, c, "N s/m", "damping coefficient"),
             INPUT(real, l0, "m", "rest length; the initial distance if left out", INFERRED),
             INPUT(real, amplitude, "1", "swing of the rest length, as a share of l0", REQUIRED),
             INPUT(real, frequency, "Hz", "beats in a second", REQUIRED),
             INPUT(real, phase, "rad", "place in the beat at t = 0"),
             OUTPUT(real, f, "N", "force, positive pushing apart"), OUTPUT(real, length, "m", "present length"),
             OUTPUT(real, strain, "1", "stretch over the present rest length, or 0 if that is 0"),
             OUTPUT(real, potential, "J", "stored energy"),
             HELD(real, side, "1", "in one dimension, the sign of the initial separation"),
             LINK(b0, READ(vec, s), READ(vec, v), REACT(vec, f, b1)), LINK(b1, READ(vec, s), READ(vec, v), ADD(vec, f)))

SINEW_DRAW(Muscle, DRAW_SPINDLE(b0.s, b1.s, SIZED_BY(amplitude), COLOURED_BY(strain)))

SINEW_INIT(Muscle) {
    self->side = side_of(self->b0.s, self->b1.s);
    self->l0 = norm(sub(self->b1.s, self->b0.s));
}

SINEW_CHECK(Muscle) {
    if (fabs(self->amplitude) > 1)
        sinew_fail(module, NULL,
                   "the 'amplitude' of %s is %g, which would make its rest length negative; it is a share of l0, as in "
                   "0.2 for 20%%",
                   sinew_path(module), self->amplitude);
}

SINEW_UPDATE(Muscle) {
    real turns = self->frequency * self->t + self->phase * (0.5 / SINEW_PI);
    Spring spring = {.k = self->k,
                     .c = self->c,
                     .l0 = self->l0 * (1 + self->amplitude * sine_of_turns(turns)),
                     .side = self->side,
                     .b0 = {self->b0.s, self->b0.v, self->b0.f},
                     .b1 = {self->b1.s, self->b1.v, self->b1.f}};
    Spring_update(&spring);
    self->f = spring.f;
    self->length = spring.length;
    self->strain = spring.strain;
    self->potential = spring.potential;
    self->b1.f = spring.b1.f;
}
