// The law of a contact between two spheres.
//
// Along the line of their centres a spring and a damper push, and never pull. Across it, as in Cundall and Strack's
// law, a spring and a damper are in series with a slider. That spring's stretch is the shear.
//
// It is written for any kind of `number`: real ones give the forces, and complex ones their derivatives. The file that
// includes this one defines that type, and before it:
//
//     real value_of(number)                              its real part
//     number root_of(number)                             its square root
//     number number_at(values, changes, size_t member)   from two columns
//     real result_of(number)                             the part that is wanted
//     bool is_wanted(d, member)                          whether that part can be other than zero
//     real AT_KINK                                       what to add to it where a contact begins or ends
#ifndef SINEW_COLLIDE_LAW_H
#define SINEW_COLLIDE_LAW_H

#include "collide.h"

// Of a contact's own. With 2/7, solid balls vibrate across a contact as fast as along it.
static const real SHEAR_STIFFNESS = 2.0 / 7, SHEAR_DAMPING = 0.5;
// The slider of a contact with little damping would give in no time, which no differential equation can follow. So it
// takes at least this much of sqrt(m/k), as in Duvaut and Lions's law. That changes neither sticking nor steady
// sliding.
static const real LEAST_LAG = 0.01;

// ---- Vectors ----

typedef struct triple {
    number x, y, z;
} triple;

SINEW_INLINE triple triple_at(const real *const *values, const real *const *changes, size_t member) {
    return (triple){number_at(values[0], changes[0], member), number_at(values[1], changes[1], member),
                    number_at(values[2], changes[2], member)};
}

SINEW_INLINE triple times(number factor, triple a) {
    return (triple){factor * a.x, factor * a.y, factor * a.z};
}

// a + factor b.
SINEW_INLINE triple plus(triple a, number factor, triple b) {
    return (triple){a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z};
}

SINEW_INLINE number inner(triple a, triple b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SINEW_INLINE triple cross(triple a, triple b) {
    return (triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

SINEW_INLINE number length_of(triple a) {
    return root_of(inner(a, a));
}

// The part of `a` that is square to a unit vector.
SINEW_INLINE triple across(triple a, triple u) {
    return plus(a, -inner(a, u), u);
}

// ---- The law ----

// Each sphere is half of the contact, and the halves act in series.
SINEW_INLINE number combined(const real *values, const real *changes, sinew_pair pair) {
    const number a = number_at(values, changes, pair.first), b = number_at(values, changes, pair.second);
    return __builtin_expect(value_of(a) == value_of(b), true) ? (a + b) / 2 : 2 * a * b / (a + b);
}

typedef struct touch {
    triple u; // from the first centre to the second
    number distance, push;
    number lever; // the point of contact divides the distance as the radii do, so that angular momentum is kept
} touch;

// The spheres act on each other while both their overlap and the push are positive. Coincident centres give no
// direction, so they part along x.
SINEW_INLINE touch touch_of(triple gap, triple v, number radii, number k, number c) {
    const number square = inner(gap, gap), distance = root_of(square);
    const bool apart = __builtin_expect(!(value_of(square) < DBL_MIN), true);
    const triple along = times(1 / distance, gap), u = {apart ? along.x : 1, apart ? along.y : 0, apart ? along.z : 0};
    return (touch){u, distance, k * (radii - distance) - c * inner(v, u), distance / radii};
}

// `spin` is the sum of each side's times its radius.
SINEW_INLINE triple slip_of(triple v, triple spin, touch at) {
    return across(plus(v, -at.lever, cross(spin, at.u)), at.u);
}

// To a backward Euler step over the time that has `elapsed`, the spring is more damping.
SINEW_INLINE number shear_damping(number k, number c, real elapsed) {
    return SHEAR_DAMPING * c + elapsed * (SHEAR_STIFFNESS * k);
}

// The force on the second side that it would take to stick.
SINEW_INLINE triple sticking_of(triple shear, triple slip, number k, number damping) {
    return plus(times(-SHEAR_STIFFNESS * k, shear), -damping, slip);
}

typedef struct grip {
    triple force, shearing;
} grip;

// The slider holds a `share` of that force, and gives way to the rest. `yield` is the inverse of the damping.
SINEW_INLINE grip grip_of(triple sticking, triple slip, number share, number yield) {
    return (grip){times(share, sticking), plus(slip, (1 - share) * yield, sticking)};
}

// ---- One pair of members ----

typedef struct contact {
    sinew_pair pair;
    number arms[2], overlap, k, c;
    triple v;
    touch at;
    // With friction.
    triple shear, slip, sticking;
    number damping, limit;
} contact;

#define OF(column) self->column, d->column

SINEW_INLINE contact meet(const sinew_contact_columns *self, const sinew_contact_columns *d, sinew_pair pair) {
    const number arms[2] = {self->radius[pair.first] < 0 ? 0 : number_at(OF(radius), pair.first),
                            self->radius[pair.second] < 0 ? 0 : number_at(OF(radius), pair.second)};
    const number k = combined(OF(k), pair), c = combined(OF(c), pair);
    const triple gap = plus(triple_at(OF(s), pair.second), -1, triple_at(OF(s), pair.first)),
                 v = plus(triple_at(OF(v), pair.second), -1, triple_at(OF(v), pair.first));
    const touch at = touch_of(gap, v, arms[0] + arms[1], k, c);
    return (contact){pair, {arms[0], arms[1]}, arms[0] + arms[1] - at.distance, k, c, v, .at = at};
}

// To make lengths of forces. Without a spring any will do.
SINEW_INLINE number stiffness_of(const contact *own) {
    return value_of(own->k) > 0 ? own->k : 1;
}

// The first switching function: the overlap, less what the damper takes away while the spheres part.
SINEW_INLINE number depth_of(const contact *own) {
    const number felt = own->at.push / stiffness_of(own);
    return value_of(felt) < value_of(own->overlap) ? felt : own->overlap;
}

SINEW_INLINE void try_sticking(contact *own, const sinew_contact_columns *self, const sinew_contact_columns *d,
                               triple shear, real elapsed) {
    const triple spin = plus(times(own->arms[0], triple_at(OF(spin), own->pair.first)), own->arms[1],
                             triple_at(OF(spin), own->pair.second));
    own->shear = across(shear, own->at.u);
    own->slip = slip_of(own->v, spin, own->at);
    own->damping = shear_damping(own->k, own->c, elapsed);
    own->sticking = sticking_of(own->shear, own->slip, own->k, own->damping);
    own->limit = combined(OF(friction), own->pair) * own->at.push;
}

// Two that forces do not move count as 1 kg.
SINEW_INLINE number yield_of(const contact *own, const sinew_contact_columns *self, const sinew_contact_columns *d) {
    number mobility = 0;
    for (int side = 0; side < 2; side++) {
        const uint32_t member = side ? own->pair.second : own->pair.first;
        const number mass = number_at(OF(m), member) + number_at(OF(apparent_mass), member);
        if (value_of(mass) > 0) mobility += 1 / mass;
    }
    const number least = SHEAR_STIFFNESS * LEAST_LAG * root_of(value_of(mobility) > 0 ? own->k / mobility : own->k);
    const number damping = value_of(own->damping) > value_of(least) ? own->damping : least;
    return value_of(damping) > 0 ? 1 / damping : 0;
}

// ---- All pairs ----

SINEW_INLINE void add_to(real *const *sums, size_t member, number factor, triple a) {
    a = times(factor, a);
    sums[0][member] += result_of(a.x), sums[1][member] += result_of(a.y), sums[2][member] += result_of(a.z);
}

SINEW_INLINE triple shear_of(const sinew_group *group, size_t record) {
    if (record == group->record_count) return (triple){0, 0, 0};
    const real *values = group->records[record].numbers,
               *changes = group->record_changes ? group->record_changes[record] : (const real[3]){0};
    return (triple){number_at(values, changes, 0), number_at(values, changes, 1), number_at(values, changes, 2)};
}

// Returns the force across the contact. The shear turns with the line of the centres.
SINEW_INLINE triple rub_pair(contact *own, const sinew_contact_columns *self, const sinew_contact_columns *d,
                             const sinew_group *group, size_t record) {
    try_sticking(own, self, d, shear_of(group, record), group->elapsed);
    const number needed = length_of(own->sticking);
    const bool sticks = group->held ? group->held[record] : value_of(needed) < value_of(own->limit);
    const number share = sticks ? 1 : value_of(needed) > 0 ? own->limit / needed : 0;
    const grip along = grip_of(own->sticking, own->slip, share, yield_of(own, self, d));
    const triple turn = cross(along.force, own->at.u);
    add_to(d->couple, own->pair.first, own->arms[0] * own->at.lever, turn);
    add_to(d->couple, own->pair.second, own->arms[1] * own->at.lever, turn);
    if (!group->record_rates || record == group->record_count) return along.force;
    const number turning = value_of(own->at.distance) > 0 ? inner(own->shear, own->v) / own->at.distance : 0;
    real *rates = group->record_rates[record];
    add_to((real *[]){rates, rates + 1, rates + 2}, 0, 1, plus(along.shearing, -turning, own->at.u));
    return along.force;
}

// Most of the near pairs are, and this takes no root.
SINEW_INLINE bool are_clear(const sinew_contact_columns *self, sinew_pair pair) {
    const vec gap = sub(vec_at(self->s, pair.second), vec_at(self->s, pair.first));
    const real radii = larger(self->radius[pair.first], 0) + larger(self->radius[pair.second], 0);
    return dot(gap, gap) > (1 + 1e-9) * radii * radii;
}

// The results go to `d`.
static inline void add_contacts(const sinew_contact_columns *self, const sinew_contact_columns *d,
                                const sinew_pairs *near, const sinew_group *group) {
    const size_t count = group->held ? group->record_count : near->count;
    for (size_t k = 0, next = 0; k < count; k++) {
        const sinew_pair pair =
            group->held ? (sinew_pair){group->records[k].first, group->records[k].second} : near->items[k];
        if (!group->held && are_clear(self, pair)) continue;
        const size_t record = find_record(group->records, group->record_count, &next, pair);
        const triple shear = shear_of(group, record);
        if (!is_wanted(d, pair.first) && !is_wanted(d, pair.second) && result_of(shear.x) == 0 &&
            result_of(shear.y) == 0 && result_of(shear.z) == 0)
            continue;
        contact own = meet(self, d, pair);
        const real depth = group->held ? 1 : value_of(depth_of(&own));
        if (depth == 0)
            for (size_t axis = 0; axis < 3; axis++)
                d->f[axis][pair.first] += AT_KINK, d->f[axis][pair.second] += AT_KINK;
        if (!(depth > 0)) continue;
        const triple force =
            plus(self->friction ? rub_pair(&own, self, d, group, record) : (triple){0, 0, 0}, own.at.push, own.at.u);
        add_to(d->f, pair.first, -1, force);
        add_to(d->f, pair.second, 1, force);
    }
}

#undef OF

#endif
