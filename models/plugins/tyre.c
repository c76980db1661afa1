// A tyre's force along the road, by Pacejka's Magic Formula.
#include <sinew/math.h>
#include <sinew/module.h>

// clang-format off
SINEW_MODULE(Tyre, "Drives or brakes a car through the slip of its wheel",
    INPUT(choice(dry, wet, snow, ice), road, "", "the surface"),
    INPUT(real, load, "N", "vertical force", REQUIRED, NOT_NEGATIVE),
    INPUT(real, rim, "m/s", "the wheel's spin times its radius", REQUIRED),
    INPUT(real, creep, "m/s", "speed below which the slip is eased", DEFAULT(0.1), POSITIVE),
    OUTPUT(real, slip, "1", "slip ratio"),
    OUTPUT(real, force, "N", "forward force on the car"),
    LINK(car, READ(vec, v), ADD(vec, f)))
// clang-format on

// Stiffness, shape, peak and curvature: typical values for each surface.
static const real factors[][4] = {{10, 1.9, 1, 0.97}, {12, 2.3, 0.82, 1}, {5, 2, 0.3, 1}, {4, 2, 0.1, 1}};

SINEW_UPDATE(Tyre) {
    const real *of = factors[self->road], B = of[0], C = of[1], D = of[2], E = of[3], speed = self->car.v.x;
    self->slip = (self->rim - speed) / sqrt(speed * speed + self->creep * self->creep);
    const real x = B * self->slip;
    self->car.f.x = self->force = self->load * D * sin(C * atan(x - E * (x - atan(x))));
}
