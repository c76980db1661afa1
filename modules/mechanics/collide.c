#include "collide_real.h"

#include <stddef.h>
#include <string.h>

#define COLLIDE_FIELDS(...)                                                                                            \
    INPUT(real, k, "N/m", "stiffness of a contact", REQUIRED, NOT_NEGATIVE),                                           \
        INPUT(real, c, "N s/m", "damping of a contact", NOT_NEGATIVE),                                                 \
        LINK_ALL(body, READ(real, radius), READ(vec, s), READ(vec, v), MAY_READ(real, owner), MASS_PORTS, __VA_ARGS__)

SINEW_MODULE(Collide, "Pushes overlapping spheres apart", COLLIDE_FIELDS(ADD(vec, f)))

SINEW_FORM(RoughCollide, "Collide", 0, "friction", "Pushes overlapping spheres apart, with friction that sticks",
           COLLIDE_FIELDS(ADD(vec, f), ROLLING_PORTS),
           INPUT(real, friction, "1", "Coulomb's coefficient", REQUIRED, NOT_NEGATIVE))

// The rough form's columns begin as the smooth one's do, so that the two can share their code.
static Collide_columns smooth_part(const RoughCollide_columns *self) {
    _Static_assert(offsetof(RoughCollide_columns, body.spin) == sizeof(Collide_columns), "");
    Collide_columns part = {0};
    memcpy((void *)&part, self, sizeof part);
    return part;
}

typedef struct memory {
    sinew_near near, swept;
    struct sinew_contacts *contacts;
    real *speeds, *extents; // by member, for looking ahead
    sinew_pairs listed;     // those of the swept pairs that are near without their margins
} memory;

static memory *memory_of(sinew_group *group) {
    memory *own = sinew_group_data(group, sizeof *own);
    if (!own || own->contacts) return own;
    own->speeds = sinew_group_allocate(group, group->count, 2 * sizeof(real));
    if (!own->speeds) return NULL;
    own->extents = own->speeds + group->count;
    own->contacts = sinew_new_contacts(group);
    return own->contacts ? own : NULL;
}

SINEW_INLINE vec difference(const real *const *columns, sinew_pair pair) {
    return sub(vec_at(columns, pair.second), vec_at(columns, pair.first));
}

SINEW_INLINE real radii_of(const Collide_columns *self, sinew_pair pair) {
    return larger(self->body.radius[pair.first], 0) + larger(self->body.radius[pair.second], 0);
}

// ---- Forces ----

// NULL if memory ran out. While the pairs are held there is no need for a list.
static memory *list_near_pairs(const Collide_columns *self, sinew_group *group) {
    const sinew_spheres spheres = {self->body.s, self->body.radius, self->body.radius, self->body.owner, 0};
    memory *own = memory_of(group);
    return own && (group->held || sinew_update_near(&own->near, group, &spheres)) ? own : NULL;
}

// In the plane, a spin or a couple is the first of its columns, and is about z.
static size_t column_of_axis(const sinew_group *group, size_t axis) {
    return group->dimensions == 3 ? axis : 2 - axis;
}

static sinew_contact_columns contact_columns(const Collide_columns *self) {
    return (sinew_contact_columns){self->k,      self->c,      self->body.radius,        self->body.s,
                                   self->body.v, self->body.m, self->body.apparent_mass, .f = self->body.f};
}

static sinew_contact_columns rough_columns(const RoughCollide_columns *self, const Collide_columns *smooth,
                                           const sinew_group *group) {
    sinew_contact_columns all = contact_columns(smooth);
    all.friction = self->friction;
    for (size_t axis = 0; axis < 3; axis++) {
        all.spin[axis] = self->body.spin[column_of_axis(group, axis)];
        all.couple[axis] = self->body.couple[column_of_axis(group, axis)];
    }
    return all;
}

// A force that cannot be found is NaN, which the solver then rejects or reports.
static void push_apart(const Collide_columns *self, sinew_contact_columns all, bool rolls, sinew_group *group) {
    const memory *own = list_near_pairs(self, group);
    if (own && (group->held || group->record_rates))
        sinew_add_contacts(&all, &own->near.pairs, group);
    else if (own)
        sinew_find_forces(own->contacts, &all, &own->near.pairs, rolls, group);
    for (size_t k = 0; (!own || group->held || !own->near.all_finite) && k < group->count; k++)
        if (!own || !is_finite_sphere(vec_at(self->body.s, k), self->body.radius[k])) self->body.f[0][k] = NAN;
}

SINEW_UPDATE_GROUP(Collide) {
    push_apart(self, contact_columns(self), false, group);
}

SINEW_REMEMBERS_PAIRS(RoughCollide)

SINEW_UPDATE_GROUP(RoughCollide) {
    const Collide_columns smooth = smooth_part(self);
    const bool rolls = sinew_group_has(group, self->body.spin[0]) || sinew_group_has(group, self->body.couple[0]);
    push_apart(&smooth, rough_columns(self, &smooth, group), rolls, group);
}

// ---- Derivatives ----

static void change_contacts(const memory *own, sinew_contact_columns self, sinew_contact_columns d,
                            sinew_group *group) {
    for (size_t k = 0; !own && k < group->count; k++) d.f[0][k] = NAN;
    if (own) sinew_change_contacts(&self, &d, &own->near.pairs, group);
}

SINEW_TANGENT_GROUP(Collide) {
    change_contacts(list_near_pairs(self, group), contact_columns(self), contact_columns(d), group);
}

SINEW_TANGENT_GROUP(RoughCollide) {
    const Collide_columns smooth = smooth_part(self), change = smooth_part(d);
    change_contacts(list_near_pairs(&smooth, group), rough_columns(self, &smooth, group),
                    rough_columns(d, &change, group), group);
}

// ---- Switches ----

enum { TOO_MANY_PAIRS = 12 }; // for each sphere, unless their own size is the cause

// Each stays within its extent of a place that drifts as all do, since moving together brings no contact. Returns
// whether some extent is far beyond the sphere's own size.
static bool bound_spheres(const Collide_columns *self, const sinew_group *group, real *radii, real *extents) {
    const Collide_columns *drifts = group->drifts, *reaches = group->reaches;
    vec mean = {0, 0, 0, 3};
    for (size_t k = 0; k < group->count; k++) {
        push(&mean, 1 / (real)group->count, vec_at(drifts->body.s, k));
        radii[k] = larger(self->body.radius[k] + fabs(drifts->body.radius[k]) + reaches->body.radius[k], 0);
    }
    const real least = sinew_least_of_solids(radii, radii, group->count);
    bool wide = false;
    for (size_t k = 0; k < group->count; k++) {
        extents[k] = radii[k] + norm(sub(vec_at(drifts->body.s, k), mean)) + norm(vec_at(reaches->body.s, k));
        wide |= extents[k] > 2 * larger(radii[k], least);
    }
    return wide;
}

static const sinew_pair *list_pairs(const Collide_columns *self, sinew_group *group) {
    memory *own = memory_of(group);
    if (!own) return NULL;
    real *radii = own->speeds, *extents = own->extents;
    const size_t most = bound_spheres(self, group, radii, extents) ? TOO_MANY_PAIRS : 0;
    const sinew_pairs *swept = &own->swept.pairs;
    if (!sinew_update_near(&own->swept, group,
                           &(sinew_spheres){self->body.s, extents, radii, self->body.owner, most}) ||
        !sinew_make_room_for_pairs(group, &own->listed, swept->count))
        return NULL;
    group->near_count = 0;
    for (const sinew_pair *pair = swept->items; pair < swept->items + swept->count; pair++)
        if (norm(difference(self->body.s, *pair)) <= (1 + 1e-9) * (extents[pair->first] + extents[pair->second]))
            own->listed.items[group->near_count++] = *pair;
    return own->listed.items;
}

static sinew_pair_switches switch_pair(sinew_contact_columns all, const Collide_columns *self,
                                       const sinew_group *group) {
    sinew_pair_switches found = sinew_switch_contact(&all, group->pair);
    if (!group->rates) return found;
    const sinew_contact_columns smooth = contact_columns(self), rates = contact_columns(group->rates);
    found.rate = sinew_change_switch(&smooth, &rates, (sinew_pair){group->pair->first, group->pair->second});
    return found;
}

SINEW_SWITCH_PAIR(Collide) {
    return switch_pair(contact_columns(self), self, group);
}

SINEW_SWITCH_PAIR(RoughCollide) {
    const Collide_columns smooth = smooth_part(self);
    return switch_pair(rough_columns(self, &smooth, group), &smooth, group);
}

// ---- The limit on the step, for `steady`, which has no dense output to search ----

enum {
    MOST_DOUBLINGS = 40,
    MANY_PAIRS = 4, // for each sphere
};

// How far two spheres may move past touching within a step, as a share of their radii.
static const real OVERSHOOT = 1.0 / 32;

// Where there are wires, the spheres may move otherwise than their `v` says, and may grow.
static const real *const *motion_of(const Collide_columns *self, const sinew_group *group) {
    const Collide_columns *rates = group->rates;
    return rates ? rates->body.s : self->body.v;
}

static real growth_of(const sinew_group *group, size_t member) {
    const Collide_columns *rates = group->rates;
    return rates ? fabs(rates->body.radius[member]) : 0;
}

// Against the mean velocity, since moving together brings no contact. Returns the least time to cover one's own size.
static real find_speeds(const Collide_columns *self, const sinew_group *group, real *speeds) {
    const size_t count = group->count;
    const real *const *motion = motion_of(self, group);
    const real least = sinew_least_of_solids(self->body.radius, self->body.radius, count);
    vec mean = {0, 0, 0, 3};
    for (size_t k = 0; k < count; k++) push(&mean, 1 / (real)count, vec_at(motion, k));
    real time = INFINITY;
    for (size_t k = 0; k < count; k++) {
        speeds[k] = norm(sub(vec_at(motion, k), mean)) + growth_of(group, k);
        time = smaller(time, larger(self->body.radius[k], least) / speeds[k]);
    }
    return time;
}

// Lists the pairs that may meet in that time, at the speeds found. Returns false if memory ran out.
static bool sweep(const Collide_columns *self, sinew_group *group, memory *own, real ahead) {
    for (size_t k = 0; k < group->count; k++)
        own->extents[k] = larger(self->body.radius[k], 0) + own->speeds[k] * ahead;
    return sinew_update_near(&own->swept, group,
                             &(sinew_spheres){self->body.s, own->extents, self->body.radius, self->body.owner, 0});
}

// Among the pairs whose extents overlap, which it counts.
static real soonest_contact(const Collide_columns *self, const sinew_group *group, const memory *own, size_t *count) {
    real soonest = INFINITY;
    for (size_t k = 0; k < own->swept.pairs.count; k++) {
        const sinew_pair pair = own->swept.pairs.items[k];
        const real distance = norm(difference(self->body.s, pair)), radii = radii_of(self, pair);
        if (radii == 0 || distance >= own->extents[pair.first] + own->extents[pair.second]) continue;
        ++*count;
        const real speed = norm(difference(motion_of(self, group), pair)) + growth_of(group, pair.first) +
                           growth_of(group, pair.second);
        soonest = smaller(soonest, time_to_close(distance - radii, OVERSHOOT * radii, speed));
    }
    return soonest;
}

// The least time for any pair to close its gap, were they to head straight for each other. It looks ever further
// ahead, until it finds that pair or would have too many to look at.
static real limit_step(const Collide_columns *self, sinew_group *group) {
    memory *own = memory_of(group);
    if (!own) return INFINITY; // the forces are NaN
    real ahead = find_speeds(self, group, own->speeds) / 4;
    for (int round = 0; isfinite(ahead); round++) {
        if (!sweep(self, group, own, ahead)) return OVERSHOOT * ahead;
        size_t count = 0;
        const real soonest = soonest_contact(self, group, own, &count);
        if (soonest <= ahead || count > MANY_PAIRS * group->count || round == MOST_DOUBLINGS)
            return smaller(soonest, ahead);
        ahead *= 2;
    }
    return ahead;
}

// ---- The need for a short fixed step ----

static real mobility_of(const Collide_columns *self, size_t member) {
    return inverse(self->body.m[member] + self->body.apparent_mass[member]);
}

static real need_of_any_pair(const Collide_columns *self, size_t count) {
    real k = 0, c = 0, most = 0, next = 0;
    for (size_t member = 0; member < count; member++) {
        const real mobility = mobility_of(self, member);
        k = larger(k, self->k[member]);
        c = larger(c, self->c[member]);
        next = larger(next, smaller(most, mobility));
        most = larger(most, mobility);
    }
    return resolving_step(k, c, most + next);
}

static bool will_touch(const Collide_columns *self, const sinew_group *group, sinew_pair pair) {
    const real ahead = group->ahead, growth = growth_of(group, pair.first) + growth_of(group, pair.second);
    const vec gap = difference(self->body.s, pair), v = difference(motion_of(self, group), pair);
    const real nearest = smaller(larger(-dot(gap, v) * inverse(dot(v, v)), 0), ahead);
    return norm(add(gap, scale(nearest, v))) < radii_of(self, pair) + growth * ahead;
}

static real need_step(const Collide_columns *self, sinew_group *group) {
    if (isinf(group->ahead)) return need_of_any_pair(self, group->count);
    memory *own = memory_of(group);
    if (own) find_speeds(self, group, own->speeds);
    if (!own || !sweep(self, group, own, group->ahead)) return INFINITY;
    real need = INFINITY;
    for (size_t k = 0; k < own->swept.pairs.count; k++) {
        const sinew_pair pair = own->swept.pairs.items[k];
        if (!will_touch(self, group, pair)) continue;
        const real first = mobility_of(self, pair.first), second = mobility_of(self, pair.second);
        const real step =
            resolving_step(combined(self->k, self->k, pair), combined(self->c, self->c, pair), first + second);
        if (step < need) group->culprit = first >= second ? pair.first : pair.second;
        need = smaller(need, step);
    }
    return need;
}

static const char *check_radii(const Collide_columns *self, const sinew_group *group) {
    if (group->count < 2 || isfinite(sinew_least_of_solids(self->body.radius, self->body.radius, group->count)))
        return NULL;
    return "has nothing to push apart, since none of its bodies has a 'radius'";
}

// ---- The hooks ----

#define HOOKS(Form, smooth)                                                                                            \
    SINEW_NEAR_PAIRS(Form) {                                                                                           \
        const Collide_columns part = smooth;                                                                           \
        return list_pairs(&part, group);                                                                               \
    }                                                                                                                  \
    SINEW_LIMIT_STEP(Form) {                                                                                           \
        const Collide_columns part = smooth;                                                                           \
        return limit_step(&part, group);                                                                               \
    }                                                                                                                  \
    SINEW_NEED_STEP(Form) {                                                                                            \
        const Collide_columns part = smooth;                                                                           \
        return need_step(&part, group);                                                                                \
    }                                                                                                                  \
    SINEW_CHECK_GROUP(Form) {                                                                                          \
        const Collide_columns part = smooth;                                                                           \
        return check_radii(&part, group);                                                                              \
    }

HOOKS(Collide, *self)

HOOKS(RoughCollide, smooth_part(self))
