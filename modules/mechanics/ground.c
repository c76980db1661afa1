// Friction is a spring and a damper in series with a slider. The spring's stretch, the shear, follows the body exactly
// while their force is under Coulomb's limit, so nothing creeps. Over the limit the slider gives, and the shear relaxes
// to what the limit allows: nothing, in the air. The law is continuous, so any integrator can follow it.
//
// There is a form for each number of dimensions, so that the solver carries no shear that cannot arise, and one for a
// plane at any slope.
#include "contact.h"

#define FLOOR_FIELDS                                                                                                   \
    INPUT(real, k, "N/m", "stiffness under each body", REQUIRED, NOT_NEGATIVE),                                        \
        INPUT(real, c, "N s/m", "damping coefficient", NOT_NEGATIVE),                                                  \
        INPUT(real, friction, "1", "Coulomb's coefficient", NOT_NEGATIVE),                                             \
        INPUT(real, height, "m", "level of the floor"),                                                                \
        INPUT(real, rise, "m/s", "derivative of a wired height; found from it if left out", RATE_OF(height))
#define SHEAR(axis)                                                                                                    \
    STATE(real, shear_##axis, shearing_##axis, "m", "how far the floor has yielded along " #axis),                     \
        OUTPUT(real, shearing_##axis, "m/s", "change of that")
#define SPHERE_PORTS READ(real, radius), READ(vec, s), READ(vec, v), ADD(vec, f), MASS_PORTS

// ---- The laws ----

// Multiplied, not chosen by a condition, or clang would load k and c in a branch and keep the loop scalar.
SINEW_INLINE real support_of(real k, real c, real depth, real rise) {
    return larger(k * depth - c * rise, 0) * (depth > 0 ? (real)1 : 0);
}

// A shear would decay for ever. It is not cut off by a comparison, so that the slope at zero is still one.
#define TINY_SHEAR 0x1p-99

// At rest on the floor it ends as rounding, which error control lets go.
SINEW_INLINE real rounded(real shear) {
    return (shear + 0x1.8p53 * TINY_SHEAR) - 0x1.8p53 * TINY_SHEAR;
}

// In the air error control would follow those stairs, so there it stays exact until it underflows.
SINEW_INLINE real flushed(real shear) {
    return shear * (DBL_MIN / TINY_SHEAR) * (TINY_SHEAR / DBL_MIN);
}

// Its vectors lie in the floor. If that is level, they have one dimension fewer than the model.
typedef struct contact {
    real k, c, mass, limit;
    vec shear, slip;
} contact;

typedef struct grip {
    vec force, shearing;
} grip;

// The damper has about half of critical damping, and the shear relaxes at about the rate at which the body bounces, so
// neither asks for a shorter step. Neither need be exact: any positive values stick, slide and dissipate.
SINEW_INLINE grip grip_of(contact at) {
    real square = larger(at.k * (at.mass > 0 ? at.mass : 1), at.mass > 0 ? 0 : at.c * at.c),
         inverse_damping = sinew_rough_inverse_root(square);
    vec shear = vec_like(at.shear, rounded(at.shear.x), rounded(at.shear.y), rounded(at.shear.z));
    vec sticking = add(scale(-at.k, shear), scale(-square * inverse_damping, at.slip)); // the force that it would take
    vec relaxing =
        scale(at.k * inverse_damping, vec_like(shear, flushed(at.shear.x), flushed(at.shear.y), flushed(at.shear.z)));
    real needed2 = dot(sticking, sticking) + DBL_MIN;
    real slipping = sqrt(needed2) * (at.limit / needed2), held = needed2 > at.limit * at.limit ? slipping : 1;
    return (grip){scale(held, sticking), sub(scale(held, add(at.slip, relaxing)), relaxing)};
}

// ---- Steps ----

// The columns that matter to the step, in any form. `spin` is NULL in one dimension, and `normal` for a level floor.
typedef struct approach {
    const real *k, *c, *height, *radius, *const *s, *const *v, *m, *apparent_mass, *const *spin, *const *normal;
    int up;
} approach;

#define APPROACH(of, spin, normal)                                                                                     \
    (approach) {                                                                                                       \
        (of)->k, (of)->c, (of)->height, (of)->body.radius, (of)->body.s, (of)->body.v, (of)->body.m,                   \
            (of)->body.apparent_mass, spin, normal, group->dimensions - 1                                              \
    }

// How far a position or a velocity is above a level.
static real above(const approach *at, const real *const *columns, real level, size_t body) {
    if (!at->normal) return columns[at->up][body] - level;
    const vec normal = vec_at(at->normal, body);
    return (dot(normal, vec_at(columns, body)) - level) / norm(normal);
}

// Of the rates, it is the rate of the gap.
static real gap_of(const approach *at, size_t body) {
    return above(at, at->s, at->height[body], body) - at->radius[body];
}

static real opening_of(const approach *at, const approach *rates, size_t body) {
    return rates ? gap_of(rates, body) : above(at, at->v, 0, body);
}

// For `steady`, which has no dense output to search. It sees for itself a body that touches. One in the air may go past
// touching for a small part of a bounce. A spot that goes round can be level at both ends of a step and dip between
// them, so it may only turn so far.
static real limit_step(const approach *at, size_t count) {
    real limit = INFINITY;
    for (size_t body = 0; body < count; body++) {
        const real gap = gap_of(at, body), speed = fabs(opening_of(at, NULL, body));
        if (gap < 0) continue;
        const real mass = at->m[body] + at->apparent_mass[body];
        const real moment = sqrt((mass > 0 ? mass : 1) / at->k[body]) / 4;
        real time = speed > 0 ? time_to_close(gap, speed * moment, speed) : (real)INFINITY;
        if (at->spin)
            time = smaller(
                time, 1 / (at->normal ? norm(vec_at(at->spin, body)) : hypot(at->spin[0][body], at->spin[1][body])));
        limit = smaller(limit, larger(time, moment));
    }
    return limit;
}

static real need_step(const approach *at, const approach *rates, sinew_group *group) {
    real need = INFINITY;
    for (size_t body = 0; body < group->count; body++) {
        if (isfinite(group->ahead) && gap_of(at, body) >= larger(-opening_of(at, rates, body), 0) * group->ahead)
            continue;
        const real step = resolving_step(at->k[body], at->c[body], inverse(at->m[body] + at->apparent_mass[body]));
        if (step < need) group->culprit = body;
        need = smaller(need, step);
    }
    return need;
}

static void check_rise(sinew_module *module, real c) {
    if (sinew_is_wired(module, "height") && !sinew_is_wired(module, "rise") && !sinew_given(module, "rise") &&
        (c != 0 || sinew_is_wired(module, "c") || sinew_is_assigned(module, "c")))
        sinew_fail(module, &sinew_given(module, "height")->place,
                   "the damper must know how fast this 'height' changes, which cannot be found from it; give that as "
                   "'rise', as in rise: road.slope*car.v.x for a Table");
}

#define HOOKS(Form, spin, normal)                                                                                      \
    SINEW_LIMIT_STEP(Form) {                                                                                           \
        return limit_step(&APPROACH(self, spin, normal), group->count);                                                \
    }                                                                                                                  \
    SINEW_NEED_STEP(Form) {                                                                                            \
        const Form##_columns *rates = group->rates;                                                                    \
        return need_step(&APPROACH(self, spin, normal), rates ? &APPROACH(rates, NULL, normal) : NULL, group);         \
    }

#define LEVEL_HOOKS(Form, spin)                                                                                        \
    SINEW_CHECK(Form) {                                                                                                \
        check_rise(module, self->c);                                                                                   \
    }                                                                                                                  \
    HOOKS(Form, spin, NULL)

// ---- The forms ----

SINEW_FORM(LineGround, "Ground", 1, NULL, "A compliant floor, which never pulls", FLOOR_FIELDS,
           LINK_ALL(body, SPHERE_PORTS))

SINEW_DRAW(LineGround, DRAW_FLOOR(height))

LEVEL_HOOKS(LineGround, NULL)

SINEW_UPDATE(LineGround) {
    self->body.f.x =
        support_of(self->k, self->c, self->height + self->body.radius - self->body.s.x, self->body.v.x - self->rise);
}

SINEW_FORM(FlatGround, "Ground", 2, NULL, "A compliant floor across y, with friction that sticks", FLOOR_FIELDS,
           SHEAR(x), LINK_ALL(body, SPHERE_PORTS, ROLLING_PORTS))

SINEW_DRAW(FlatGround, DRAW_FLOOR(height))

LEVEL_HOOKS(FlatGround, self->body.spin)

SINEW_INLINE bool is_above(const FlatGround *self) {
    return larger(self->height + self->body.radius - self->body.s.y, fabs(self->shear_x) - TINY_SHEAR) <= 0;
}

SINEW_UPDATE_UNLESS(FlatGround, is_above) {
    const real radius = self->body.radius;
    const real support =
        support_of(self->k, self->c, self->height + radius - self->body.s.y, self->body.v.y - self->rise);
    const grip level = grip_of((contact){self->k, self->c, self->body.m + self->body.apparent_mass,
                                         self->friction * support, .shear = {.x = self->shear_x, .n = 1},
                                         .slip = {.x = self->body.v.x + radius * self->body.spin.x, .n = 1}});
    self->shearing_x = level.shearing.x;
    self->body.f = vec_like(self->body.f, level.force.x, support, 0);
    self->body.couple.x = radius * level.force.x;
}

SINEW_FORM(SolidGround, "Ground", 3, NULL, "A compliant floor across z, with friction that sticks", FLOOR_FIELDS,
           SHEAR(x), SHEAR(y), LINK_ALL(body, SPHERE_PORTS, ROLLING_PORTS))

SINEW_DRAW(SolidGround, DRAW_FLOOR(height))

LEVEL_HOOKS(SolidGround, self->body.spin)

SINEW_INLINE bool is_out_of_play(const SolidGround *self) {
    const real shear = larger(fabs(self->shear_x), fabs(self->shear_y));
    return larger(self->height + self->body.radius - self->body.s.z, shear - TINY_SHEAR) <= 0;
}

SINEW_UPDATE_UNLESS(SolidGround, is_out_of_play) {
    const real radius = self->body.radius;
    const real support =
        support_of(self->k, self->c, self->height + radius - self->body.s.z, self->body.v.z - self->rise);
    const vec v = self->body.v, spin = self->body.spin;
    const grip level = grip_of((contact){self->k, self->c, self->body.m + self->body.apparent_mass,
                                         self->friction * support, .shear = {self->shear_x, self->shear_y, 0, 2},
                                         .slip = {v.x - radius * spin.y, v.y + radius * spin.x, 0, 2}});
    self->shearing_x = level.shearing.x;
    self->shearing_y = level.shearing.y;
    self->body.f = vec_like(v, level.force.x, level.force.y, support);
    self->body.couple = vec_like(v, radius * level.force.y, -radius * level.force.x, 0);
}

SINEW_FORM(SlopingGround, "Ground", 0, "normal", "A compliant plane at any slope, with friction that sticks",
           FLOOR_FIELDS, INPUT(vec, normal, "1", "points out of the plane normal.s = height", REQUIRED),
           STATE(vec, shear, shearing, "m", "how far the plane has yielded along itself"),
           OUTPUT(vec, shearing, "m/s", "change of that"), LINK_ALL(body, SPHERE_PORTS, ROLLING_PORTS))

SINEW_DRAW(SlopingGround, DRAW_WALL(height, normal))

HOOKS(SlopingGround, self->body.spin, self->normal)

SINEW_CHECK(SlopingGround) {
    if (sinew_is_wired(module, "normal"))
        sinew_fail(module, &sinew_given(module, "normal")->place,
                   "'normal' cannot be a wire, since a body would not feel the plane turn; to tilt a floor, wire the "
                   "'direction' of Gravity");
    if (!isnormal(dot(self->normal, self->normal)))
        sinew_fail(module, &sinew_given(module, "normal")->place, "'normal' must be a finite vector that is not zero");
    check_rise(module, self->c);
}

SINEW_INLINE real depth_in(const SlopingGround *self) {
    return self->body.radius + (self->height - dot(self->normal, self->body.s)) * inverse_norm(self->normal);
}

SINEW_INLINE bool is_clear_of(const SlopingGround *self) {
    return larger(depth_in(self), dot(self->shear, self->shear) - TINY_SHEAR * TINY_SHEAR) <= 0;
}

// An Event may have turned the plane under a shear, so only the part of that force which lies in it counts.
SINEW_UPDATE_UNLESS(SlopingGround, is_clear_of) {
    const real shrink = inverse_norm(self->normal);
    const vec up = scale(shrink, self->normal), arm = scale(-self->body.radius, up);
    const real leaving = dot(self->body.v, up),
               support = support_of(self->k, self->c, depth_in(self), leaving - shrink * self->rise);
    const vec slip = add(sub(self->body.v, scale(leaving, up)), swing(self->body.spin, arm));
    const grip along = grip_of((contact){self->k, self->c, self->body.m + self->body.apparent_mass,
                                         self->friction * support, self->shear, slip});
    self->shearing = along.shearing;
    self->body.f = add(along.force, scale(support - dot(along.force, up), up));
    self->body.couple = moment(arm, along.force);
}
