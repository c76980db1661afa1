#include <sinew/module.h>

SINEW_MODULE(Rod, "Keeps two bodies a fixed distance apart",
             INPUT(real, l0, "m", "length; the initial distance if left out", INFERRED, POSITIVE),
             UNKNOWN(real, f, gap, "N", "force, positive pushing apart"),
             OUTPUT(real, gap, "m", "the distance less the length"), LINK(b0, READ(vec, s), REACT(vec, f, b1)),
             LINK(b1, READ(vec, s), ADD(vec, f)))

SINEW_DRAW(Rod, DRAW_ROD(b0.s, b1.s, COLOURED_BY(f)))

SINEW_INIT(Rod) {
    self->l0 = norm(sub(self->b1.s, self->b0.s));
}

SINEW_CHECK(Rod) {
    if (self->l0 == 0)
        sinew_fail(module, NULL, "the ends of %s start in one place; to pin them, use a Hinge or a BallJoint",
                   sinew_path(module));
}

SINEW_UPDATE(Rod) {
    const vec line = sub(self->b1.s, self->b0.s);
    self->gap = norm(line) - self->l0;
    push(&self->b1.f, self->f, direction(line));
}
