#include "body.h"

SINEW_MODULE(Body, "A point mass; without a mass, forces do not move it",
             INPUT(real, m, "kg", "mass", NOT_NEGATIVE, ZERO_MEANS("fixed")),
             INPUT(real, radius, "m", "size, for contact", NOT_NEGATIVE), SINEW_MOTION_FIELDS,
             OUTPUT(real, kinetic, "J", "kinetic energy"))

SINEW_DRAW(Body, DRAW_BALL(s, SIZED_BY(radius), WEIGHING(m)), SINEW_MOTION_MARKS)

SINEW_UPDATE(Body) {
    if (self->m != 0) self->a = scale(1 / self->m, on_rail(self->along, self->f));
    self->kinetic = self->m * dot(self->v, self->v) / 2;
}

SINEW_CONSTRAIN(Body) {
    self->v = on_rail(self->along, self->v);
}
