// The derivatives of contacts between spheres: their law again, in numbers that carry their changes.
#include "collide.h"

typedef struct dual {
    real x, d;
} dual;

typedef struct dual_vec {
    vec x, d;
} dual_vec;

static dual plus(dual a, real factor, dual b) {
    return (dual){a.x + factor * b.x, a.d + factor * b.d};
}

static dual times(dual a, dual b) {
    return (dual){a.x * b.x, a.d * b.x + a.x * b.d};
}

static dual over(dual a, dual b) {
    return (dual){a.x / b.x, (a.d - a.x / b.x * b.d) / b.x};
}

static dual part_of(real factor, dual a) {
    return (dual){factor * a.x, factor * a.d};
}

static dual_vec scaled(dual factor, dual_vec a) {
    return (dual_vec){scale(factor.x, a.x), add(scale(factor.d, a.x), scale(factor.x, a.d))};
}

// a + factor b.
static dual_vec pushed(dual_vec a, dual factor, dual_vec b) {
    b = scaled(factor, b);
    return (dual_vec){add(a.x, b.x), add(a.d, b.d)};
}

static dual dotted(dual_vec a, dual_vec b) {
    return (dual){dot(a.x, b.x), dot(a.d, b.x) + dot(a.x, b.d)};
}

static dual_vec crossed(dual_vec a, dual_vec b) {
    return (dual_vec){moment(a.x, b.x), add(moment(a.d, b.x), moment(a.x, b.d))};
}

static dual length_of(dual_vec a) {
    return (dual){norm(a.x), dot(a.x, a.d) / norm(a.x)};
}

static dual_vec across(dual_vec a, dual_vec u) {
    return pushed(a, part_of(-1, dotted(a, u)), u);
}

static const dual_vec none = {{0, 0, 0, 3}, {0, 0, 0, 3}};

// `a`, shortened so that `weight` times its length is within the limit.
static dual_vec cut_to(dual limit, dual weight, dual_vec a) {
    if (weight.x * norm(a.x) < limit.x) return a;
    return weight.x * norm(a.x) > 0 ? scaled(over(limit, times(weight, length_of(a))), a) : none;
}

// ---- One pair ----

typedef struct contact {
    const sinew_contact_columns *self, *d;
    sinew_pair pair;
    dual arms[2], radii, distance, closing, k, c, support;
    dual_vec u, v;
} contact;

static dual_vec vec_of(const real *const *columns, const real *const *changes, size_t member) {
    return (dual_vec){vec_at(columns, member), vec_at(changes, member)};
}

static dual_vec difference(const real *const *columns, const real *const *changes, sinew_pair pair) {
    return pushed(vec_of(columns, changes, pair.second), (dual){-1, 0}, vec_of(columns, changes, pair.first));
}

static dual in_series(const real *column, const real *changes, sinew_pair pair) {
    const dual a = {column[pair.first], changes[pair.first]}, b = {column[pair.second], changes[pair.second]};
    return a.x == b.x ? (dual){a.x, (a.d + b.d) / 2} : over(part_of(2, times(a, b)), plus(a, 1, b));
}

static dual arm_of(const contact *at, size_t member) {
    return at->self->radius[member] < 0 ? (dual){0, 0} : (dual){at->self->radius[member], at->d->radius[member]};
}

// Returns how much the square of the distance lacks of that of the radii, as the update finds it.
static real meet(contact *at) {
    const sinew_contact_columns *self = at->self, *d = at->d;
    const dual_vec gap = difference(self->s, d->s, at->pair);
    at->arms[0] = arm_of(at, at->pair.first), at->arms[1] = arm_of(at, at->pair.second);
    at->radii = plus(at->arms[0], 1, at->arms[1]);
    const real overlap = at->radii.x * at->radii.x - dot(gap.x, gap.x);
    if (!(overlap >= 0)) return overlap;
    at->distance = length_of(gap);
    at->u = scaled(over((dual){1, 0}, at->distance), gap);
    at->v = difference(self->v, d->v, at->pair);
    at->closing = part_of(-1, dotted(at->v, at->u));
    at->k = in_series(self->k, d->k, at->pair), at->c = in_series(self->c, d->c, at->pair);
    at->support = plus(times(at->k, plus(at->radii, -1, at->distance)), 1, times(at->c, at->closing));
    return overlap;
}

static void add_to(real *const *sums, size_t member, real sign, vec change) {
    sums[0][member] += sign * change.x, sums[1][member] += sign * change.y, sums[2][member] += sign * change.z;
}

static void add_force(const contact *at, vec change) {
    add_to(at->d->f, at->pair.first, -1, change);
    add_to(at->d->f, at->pair.second, 1, change);
}

// Returns the change in the new shear.
static vec rub(const contact *at, dual_vec shear, dual elapsed) {
    const sinew_contact_columns *self = at->self, *d = at->d;
    const uint32_t members[2] = {at->pair.first, at->pair.second};
    const dual share = over(at->distance, at->radii), k = part_of(SHEAR_STIFFNESS, at->k),
               limit = times(in_series(self->friction, d->friction, at->pair), at->support);
    dual_vec spin = none;
    for (int side = 0; side < 2; side++)
        spin = pushed(spin, at->arms[side], vec_of(self->spin, d->spin, members[side]));
    const dual_vec slip = across(pushed(at->v, part_of(-1, share), crossed(spin, at->u)), at->u);
    shear = cut_to(limit, k, pushed(across(shear, at->u), elapsed, slip));
    const dual_vec force =
        cut_to(limit, (dual){1, 0}, pushed(scaled(part_of(-1, k), shear), part_of(-SHEAR_DAMPING, at->c), slip));
    add_force(at, force.d);
    for (int side = 0; side < 2; side++)
        add_to(d->couple, members[side], 1, scaled(times(at->arms[side], share), crossed(force, at->u)).d);
    return shear.d;
}

// ---- All pairs ----

static bool is_changed(const sinew_contact_columns *d, size_t member) {
    real size = fabs(d->radius[member]) + fabs(d->k[member]) + fabs(d->c[member]);
    for (size_t axis = 0; axis < 3; axis++)
        size += fabs(d->s[axis][member]) + fabs(d->v[axis][member]) + (d->friction ? fabs(d->spin[axis][member]) : 0);
    return size != 0 || (d->friction && d->friction[member] != 0);
}

static vec vec_in(const real *numbers) {
    return (vec){numbers[0], numbers[1], numbers[2], 3};
}

// Error control may creep over a first touch in steps so short that their records are only rounding.
static bool is_new(const contact *at, real depth, const sinew_group *group, size_t record) {
    const real rounding = 1e-12 * (norm(vec_at(at->self->s, at->pair.first)) + at->radii.x);
    const real in_this_step = record < group->record_count ? 0 : 2 * at->closing.x * group->elapsed;
    return at->closing.x > 0 && depth < rounding + in_this_step;
}

// The update lets a new contact slip for the whole of its first step. In truth it has slipped since the spheres met,
// and a gradient needs to know how that time moves.
static vec rub_since_record(const contact *at, const sinew_group *group, size_t record) {
    const dual depth = plus(at->radii, -1, at->distance);
    if (group->record_changes && is_new(at, depth.x, group, record)) return rub(at, none, over(depth, at->closing));
    dual_vec shear = none;
    if (record < group->record_count) shear.x = vec_in(group->records[record].numbers);
    if (record < group->record_count && group->record_changes) shear.d = vec_in(group->record_changes[record].numbers);
    return rub(at, shear, (dual){group->elapsed, *at->d->t});
}

// Where a contact begins or ends the change is NaN, for differences to find; but those cannot follow the records.
void sinew_change_contacts(const sinew_contact_columns *self, const sinew_contact_columns *d, const sinew_pairs *near,
                           sinew_group *group) {
    const bool followed = group->record_changes != NULL;
    sinew_pair_record *records = sinew_new_records(group, near->count);
    for (size_t k = 0, next = 0; k < near->count; k++) {
        contact at = {.self = self, .d = d, .pair = near->items[k]};
        if (!followed && !is_changed(d, at.pair.first) && !is_changed(d, at.pair.second)) continue;
        const real overlap = meet(&at);
        if (!followed && overlap >= 0 && at.support.x >= 0 && overlap * at.support.x == 0)
            add_force(&at, (vec){NAN, NAN, NAN, 3});
        if (!(overlap > 0)) continue;
        if (at.support.x <= 0) at.support = (dual){0, 0};
        add_force(&at, scaled(at.support, at.u).d);
        if (!self->friction) continue;
        const vec shear =
            rub_since_record(&at, group, find_record(group->records, group->record_count, &next, at.pair));
        if (records)
            records[group->new_record_count++] =
                (sinew_pair_record){at.pair.first, at.pair.second, {shear.x, shear.y, shear.z}};
    }
}
