#include <sinew/module.h>

#define GEARED(name)                                                                                                   \
    LINK(name, NEEDS("a Hinge or a Slider"), MAY_READ(real, angle), MAY_READ(real, position), ADD(real, geared))

SINEW_MODULE(Gear, "Makes one Hinge or Slider move in proportion to another",
             INPUT(real, ratio, "", "how far j1 moves for each unit of j0", REQUIRED),
             UNKNOWN(real, load, slip, "", "torque or force on j1"), OUTPUT(real, slip, "", "how far j1 is ahead"),
             GEARED(j0), GEARED(j1))

SINEW_UPDATE(Gear) {
    self->slip = self->j1.angle + self->j1.position - self->ratio * (self->j0.angle + self->j0.position);
    self->j0.geared = -self->ratio * self->load;
    self->j1.geared = self->load;
}
