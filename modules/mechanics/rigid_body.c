// RigidBody has three forms: flat, flat and made of circles, and solid.
#include "body.h"
#include "tensor.h"

#include <sinew/units.h>

#define MASS(...) INPUT(real, m, "kg", "mass", NOT_NEGATIVE, ZERO_MEANS("pivoted"), __VA_ARGS__)

// ---- In two dimensions ----

#define FLAT_FIELDS                                                                                                    \
    SINEW_MOTION_FIELDS, STATE(real, angle, omega, "rad", "angle, anticlockwise"),                                     \
        STATE(real, omega, alpha, "rad/s", "angular velocity"),                                                        \
        SUM(real, torque, "N m", "total torque about the centre of mass"),                                             \
        OUTPUT(real, alpha, "rad/s^2", "angular acceleration"),                                                        \
        OUTPUT(vec, heading, "1", "the body's x axis: the cosine and sine of its angle"),                              \
        OUTPUT(real, kinetic, "J", "kinetic energy")

#define FLAT_LAWS(Form)                                                                                                \
    SINEW_UPDATE(Form) {                                                                                               \
        self->a = scale(inverse(self->m), on_rail(self->along, self->f));                                              \
        self->alpha = is_rail(self->along) ? 0 : self->torque / self->inertia;                                         \
        self->heading = vec_like(self->s, cosine(self->angle), sine(self->angle), 0);                                  \
        self->kinetic = (self->m * dot(self->v, self->v) + self->inertia * self->omega * self->omega) / 2;             \
    }                                                                                                                  \
    SINEW_CONSTRAIN(Form) {                                                                                            \
        self->v = on_rail(self->along, self->v);                                                                       \
        if (is_rail(self->along)) self->omega = 0;                                                                     \
    }

SINEW_FORM(FlatBody, "RigidBody", 2, NULL, "A body that moves and turns in the plane", MASS(REQUIRED),
           INPUT(real, inertia, "kg m^2", "moment of inertia about the centre of mass", REQUIRED, POSITIVE),
           FLAT_FIELDS)

SINEW_DRAW(FlatBody, DRAW_SOLID(s, WEIGHING(m), SIZED_BY(inertia), TURNED_BY(angle)), SINEW_MOTION_MARKS)

FLAT_LAWS(FlatBody)

// ---- Made of circles ----

SINEW_FORM(CompoundBody, "RigidBody", 2, "circles", "A body made of discs, each of which is a Point",
           SETTING(circles, "a list of [x, y, r]; their centre of mass is placed at s", REQUIRED),
           TEMPLATE(circle, Point, "a template for the Points, which sees layout (the offset) and size (the radius)",
                    SUPPLIES(body, offset, radius)),
           INPUT(real, density, "kg/m^2", "mass for each unit of area; overlaps count twice", NOT_NEGATIVE),
           MASS(DEFAULT(density *area)),
           INPUT(real, inertia, "kg m^2", "moment of inertia about the centre of mass", POSITIVE,
                 DEFAULT(m *gyration ^ 2)),
           FIXED(real, area, "m^2", "of all the discs"), FIXED(real, gyration, "m", "radius of gyration"), FLAT_FIELDS)

SINEW_DRAW(CompoundBody, DRAW_BALL(s, WEIGHING(m), TURNED_BY(angle)), SINEW_MOTION_MARKS)

FLAT_LAWS(CompoundBody)

typedef struct circle {
    double x, y, r;
} circle;

typedef struct outline {
    double area, gyration;
} outline;

static const circle *read_circles(sinew_module *module, size_t *count) {
    const sinew_value *given = sinew_setting(module, "circles"), *list = sinew_list(module, given);
    if (list->count == 0) sinew_fail(module, &given->place, "'circles' needs at least one [x, y, r]");
    circle *circles = (circle *)sinew_scratch(module, list->count, sizeof *circles);
    for (size_t k = 0; k < list->count; k++) {
        double numbers[3];
        sinew_expect_unit(module, &list->items[k], "m");
        sinew_numbers(module, &list->items[k], numbers, 3);
        circles[k] = (circle){numbers[0], numbers[1], numbers[2]};
        if (circles[k].r <= 0)
            sinew_fail(module, &list->items[k].place, "a circle is [x, y, r] with r positive, as in [[0, 0, 1]]");
    }
    *count = list->count;
    return circles;
}

static void check_mass_is_given_once(sinew_module *module) {
    const sinew_value *density = sinew_given(module, "density"), *m = sinew_given(module, "m");
    if (!density && !m) sinew_fail(module, NULL, "'circles' give only the shape; add a 'density', or the mass 'm'");
    if (density && m) sinew_fail(module, &m->key_place, "'density' already gives the mass; leave out one of the two");
    const sinew_value *mass = m ? m : density;
    if (!sinew_given(module, "inertia") && sinew_is_number(module, mass) && sinew_number(module, mass) == 0)
        sinew_fail(module, &mass->place,
                   "with no mass the body is pivoted, and 'circles' cannot give its inertia; add an 'inertia'");
}

SINEW_BUILD(CompoundBody) {
    check_mass_is_given_once(module);
    size_t count = 0;
    const circle *circles = read_circles(module, &count);
    double total = 0, x = 0, y = 0, spread = 0; // each weighted by r^2
    for (const circle *each = circles; each < circles + count; each++) {
        total += each->r * each->r;
        x += each->r * each->r * each->x;
        y += each->r * each->r * each->y;
    }
    sinew_children *points = sinew_add_children(module, "circle", count);
    double *layout = sinew_local(points, "layout", 2), *sizes = sinew_local(points, "size", 1);
    for (size_t k = 0; k < count; k++) {
        const double dx = layout[2 * k] = circles[k].x - x / total, dy = layout[2 * k + 1] = circles[k].y - y / total;
        const double r = sizes[k] = circles[k].r;
        spread += r * r * (r * r / 2 + dx * dx + dy * dy);
    }
    sinew_join_parent(points, "body");
    sinew_default(points, "offset", "layout");
    sinew_default(points, "radius", "size");
    *(outline *)sinew_data(module, sizeof(outline)) = (outline){M_PI * total, sqrt(spread / total)};
}

SINEW_CONNECT(CompoundBody) {
    const outline *shape = sinew_data(module, sizeof *shape);
    *sinew_own(module, "area", 0) = shape->area;
    *sinew_own(module, "gyration", 0) = shape->gyration;
}

// ---- In three dimensions ----

SINEW_FORM(SolidBody, "RigidBody", 3, NULL, "A body that moves and turns in space", MASS(REQUIRED),
           INPUT(vec, inertia, "kg m^2",
                 "moments of inertia about the body's axes, one for all, or the whole 3 by 3 tensor", REQUIRED,
                 POSITIVE, OFF_DIAGONAL(products)),
           INPUT(vec, products, "kg m^2", "the tensor's entries yz, zx and xy"), SINEW_MOTION_FIELDS,
           STATE(quat, q, q_rate, "1", "attitude, from body to world", DEFAULT([ 1, 0, 0, 0 ])),
           STATE(axial, omega, alpha, "rad/s", "angular velocity, in body axes"),
           SUM(axial, torque, "N m", "total torque about the centre of mass, in body axes"),
           OUTPUT(axial, alpha, "rad/s^2", "angular acceleration, in body axes"),
           OUTPUT(quat, q_rate, "1/s", "rate of change of the attitude"), OUTPUT(real, kinetic, "J", "kinetic energy"))

SINEW_DRAW(SolidBody, DRAW_SOLID(s, WEIGHING(m), SIZED_BY(inertia), TURNED_BY(q)), SINEW_MOTION_MARKS)

static bool is_positive(tensor a) {
    return a.diagonal.x > 0 && cofactors_of(a).diagonal.z > 0 && determinant_of(a) > 0;
}

// A flat plate is on the limit, so there is room for moments rounded to two figures: each principal moment must be
// under 1.1 times the sum of the other two, and so under 1.1/2.1 of the trace.
SINEW_CHECK(SolidBody) {
    const vec d = self->inertia, p = self->products;
    const real trace = d.x + d.y + d.z, most = 1.1 / 2.1;
    const tensor whole = {scale(1 / trace, d), scale(1 / trace, p)};
    const tensor margin = {sub((vec){most, most, most, 3}, whole.diagonal), scale(-1, whole.products)};
    if (isinf(trace) || (is_positive(margin) && is_positive(whole))) return;
    if (is_diagonal(whole))
        sinew_fail(module, NULL,
                   "no body has the 'inertia' of %s, [%g, %g, %g]: one moment cannot exceed the sum of the other two",
                   sinew_path(module), d.x, d.y, d.z);
    sinew_fail(module, NULL,
               "no body has the 'inertia' of %s: its principal moments must be positive, and none can exceed the sum "
               "of the other two",
               sinew_path(module));
}

SINEW_UPDATE(SolidBody) {
    const tensor inertia = {self->inertia, self->products};
    const axial omega = self->omega, momentum = tensor_times(inertia, omega);
    const axial net = scale(is_rail(self->along) ? 0 : 1, sub(self->torque, moment(omega, momentum)));
    self->a = scale(inverse(self->m), on_rail(self->along, self->f));
    self->alpha = tensor_solve(inertia, net);
    self->q_rate = attitude_rate(self->q, omega);
    self->kinetic = (self->m * dot(self->v, self->v) + dot(omega, momentum)) / 2;
}

SINEW_CONSTRAIN(SolidBody) {
    self->v = on_rail(self->along, self->v);
    if (is_rail(self->along)) self->omega = scale(0, self->omega);
}
