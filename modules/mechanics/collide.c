#include "collide.h"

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

enum {
    PART = 1024, // pairs for a thread to work on
    WAVE = 32,   // parts whose forces are added while they are still in the cache
};

typedef struct contact {
    sinew_pair pair;
    real force[3]; // on the second
} contact;

typedef struct memory {
    sinew_near near, swept;
    contact *contacts; // of one wave, in which each part has room for all its pairs
    size_t wave_size;
    real (*turns)[3];       // likewise, where spheres roll: the torque on each side is its radius times this
    real *speeds, *extents; // by member, for the limit on the step
} memory;

static memory *memory_of(sinew_group *group) {
    memory *own = sinew_group_data(group, sizeof *own);
    if (!own || own->contacts) return own;
    own->speeds = sinew_group_allocate(group, group->count, 2 * sizeof(real));
    if (!own->speeds) return NULL;
    own->extents = own->speeds + group->count;
    own->wave_size = at_most(8 * group->count, (size_t)WAVE * PART);
    own->contacts = sinew_group_allocate(group, own->wave_size, sizeof(contact));
    return own->contacts ? own : NULL;
}

SINEW_INLINE vec difference(const real *const *columns, sinew_pair pair) {
    return sub(vec_at(columns, pair.second), vec_at(columns, pair.first));
}

SINEW_INLINE real radii_of(const Collide_columns *self, sinew_pair pair) {
    return larger(self->body.radius[pair.first], 0) + larger(self->body.radius[pair.second], 0);
}

// ---- Forces ----

// Each sphere is half of the contact, and the halves act in series.
SINEW_INLINE real combined(const real *column, sinew_pair pair) {
    const real a = column[pair.first], b = column[pair.second];
    return __builtin_expect(a == b, true) ? a : 2 * a * b / (a + b);
}

typedef struct touch {
    vec u; // from the first centre to the second
    real distance, support;
} touch;

// Coincident centres give no direction, so they part along x.
SINEW_INLINE touch touch_of(vec gap, vec v, real radii, real k, real c) {
    const real square = dot(gap, gap), distance = sqrt(square);
    const bool apart = __builtin_expect(!(square < DBL_MIN), true);
    const vec along = scale(1 / distance, gap),
              u = vec_like(gap, apart ? along.x : 1, apart ? along.y : 0, apart ? along.z : 0);
    return (touch){u, distance, larger(k * (radii - distance) - c * dot(v, u), 0)};
}

typedef struct wave {
    const Collide_columns *self;
    const sinew_pair *pairs;
    size_t count;
    contact *contacts;
    size_t counts[WAVE]; // of contacts, by part
} wave;

// Without a branch to mispredict, and in two loops, so that no test waits for the one before.
static size_t keep_touching(const Collide_columns *self, const sinew_pair *pairs, size_t count, sinew_pair *kept) {
    bool touching[PART];
    for (size_t k = 0; k < count; k++) {
        const vec gap = difference(self->body.s, pairs[k]);
        const real radii = radii_of(self, pairs[k]);
        touching[k] = dot(gap, gap) < radii * radii;
    }
    size_t total = 0;
    for (size_t k = 0; k < count; total += touching[k++]) kept[total] = pairs[k];
    return total;
}

static void find_contacts(void *context, size_t part) {
    wave *work = context;
    const Collide_columns self = *work->self;
    const size_t first = part * PART;
    contact *found = work->contacts + first;
    sinew_pair touching[PART];
    const size_t count = keep_touching(&self, work->pairs + first, at_most(work->count - first, PART), touching);
    for (size_t k = 0; k < count; k++) {
        const sinew_pair pair = touching[k];
        const touch at = touch_of(difference(self.body.s, pair), difference(self.body.v, pair), radii_of(&self, pair),
                                  combined(self.k, pair), combined(self.c, pair));
        const vec force = scale(at.support, at.u);
        found[k] = (contact){pair, {force.x, force.y, force.z}};
    }
    work->counts[part] = count;
}

SINEW_INLINE void add_forces(real *const *sums, const contact *contacts, size_t count) {
    for (size_t k = 0; k < count; k++) {
        const contact next = contacts[k];
        for (size_t axis = 0; axis < 3; axis++) {
            sums[axis][next.pair.first] -= next.force[axis];
            sums[axis][next.pair.second] += next.force[axis];
        }
    }
}

// Threads find the forces, but they are added in the order of the list.
static void push_apart(const Collide_columns *self, sinew_group *group, const memory *own) {
    const sinew_pairs *list = &own->near.pairs;
    for (size_t first = 0; first < list->count; first += own->wave_size) {
        wave work = {self, list->items + first, at_most(list->count - first, own->wave_size), own->contacts, {0}};
        const size_t parts = (work.count + PART - 1) / PART;
        sinew_group_share(group, parts, find_contacts, &work);
        for (size_t part = 0; part < parts; part++)
            add_forces(self->body.f, own->contacts + part * PART, work.counts[part]);
    }
}

// NULL if memory ran out.
static memory *list_near_pairs(const Collide_columns *self, sinew_group *group) {
    const sinew_spheres spheres = {self->body.s, self->body.radius, self->body.radius, self->body.owner};
    memory *own = memory_of(group);
    return own && sinew_update_near(&own->near, group, &spheres) ? own : NULL;
}

// A force that cannot be found is NaN, which the solver then rejects or reports.
static void mark_unknown_forces(const Collide_columns *self, const sinew_group *group, const memory *own) {
    for (size_t k = 0; !(own && own->near.all_finite) && k < group->count; k++)
        if (!own || !is_finite_sphere(vec_at(self->body.s, k), self->body.radius[k])) self->body.f[0][k] = NAN;
}

SINEW_UPDATE_GROUP(Collide) {
    const memory *own = list_near_pairs(self, group);
    if (own) push_apart(self, group, own);
    mark_unknown_forces(self, group, own);
}

// ---- Friction ----
// Cundall and Strack's law: a spring and a damper across each contact, in series with a slider. The spring's stretch,
// the shear, is recorded after each step, and within the next it grows by the slip.

SINEW_REMEMBERS_PAIRS(RoughCollide)

enum { BATCH = 64 };

// Contacts in columns, so that their law vectorises. `spin` is the sum of each side's times its radius.
typedef struct batch {
    real gap[3][BATCH], v[3][BATCH], spin[3][BATCH], radii[BATCH], k[BATCH], c[BATCH], friction[BATCH];
    real shear[3][BATCH], force[3][BATCH], turn[3][BATCH];
} batch;

SINEW_INLINE vec lane_of(real (*columns)[BATCH], size_t lane) {
    return (vec){columns[0][lane], columns[1][lane], columns[2][lane], 3};
}

SINEW_INLINE void set_lane(real (*columns)[BATCH], size_t lane, vec a) {
    columns[0][lane] = a.x, columns[1][lane] = a.y, columns[2][lane] = a.z;
}

// `a`, shortened so that `weight` times its length is within the limit.
SINEW_INLINE vec cut_to(real limit, real weight, vec a) {
    return scale(smaller(1, limit / (weight * norm(a))), a); // 0/0 leaves it whole
}

// The point of contact divides the distance as the radii do, so that angular momentum is kept.
SINEW_INLINE void rub(batch *all, size_t count, real elapsed) {
    SINEW_EACH_LANE
    for (size_t lane = 0; lane < count; lane++) {
        const touch at =
            touch_of(lane_of(all->gap, lane), lane_of(all->v, lane), all->radii[lane], all->k[lane], all->c[lane]);
        const real share = at.distance / all->radii[lane], k = SHEAR_STIFFNESS * all->k[lane],
                   limit = all->friction[lane] * at.support;
        vec slip = sub(lane_of(all->v, lane), scale(share, moment(lane_of(all->spin, lane), at.u))),
            shear = lane_of(all->shear, lane);
        push(&slip, -dot(slip, at.u), at.u);
        push(&shear, -dot(shear, at.u), at.u);
        shear = cut_to(limit, k, add(shear, scale(elapsed, slip)));
        const vec across = cut_to(limit, 1, sub(scale(-k, shear), scale(SHEAR_DAMPING * all->c[lane], slip)));
        set_lane(all->shear, lane, shear);
        set_lane(all->force, lane, add(across, scale(at.support, at.u)));
        set_lane(all->turn, lane, scale(share, moment(across, at.u)));
    }
}

#define RUB(name, isa, attributes)                                                                                     \
    attributes static void name##_##isa(batch *all, size_t count, real elapsed) {                                      \
        name(all, count, elapsed);                                                                                     \
    }
SINEW_FOR_EACH_ISA(RUB, rub)
static void (*const rubs[SINEW_ISA_COUNT])(batch *, size_t, real) = SINEW_BY_ISA(SINEW_ISA_NAME, rub);

typedef struct rough_wave {
    wave smooth;
    const real *friction, *spin[3];
    const sinew_group *group;
    real (*turns)[3];           // NULL unless some member rolls
    sinew_pair_record *records; // NULL unless they are wanted
} rough_wave;

SINEW_INLINE uint64_t rank_of(uint32_t first, uint32_t second) {
    return (uint64_t)first << 32 | second;
}

static size_t count_records_before(const sinew_group *group, sinew_pair pair) {
    size_t low = 0, high = group->record_count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (rank_of(group->records[middle].first, group->records[middle].second) < rank_of(pair.first, pair.second))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Pairs must be asked for in ascending order.
SINEW_INLINE vec recall(const sinew_group *group, size_t *next, sinew_pair pair) {
    const uint64_t rank = rank_of(pair.first, pair.second);
    for (; *next < group->record_count; ++*next) {
        const sinew_pair_record *record = &group->records[*next];
        const uint64_t found = rank_of(record->first, record->second);
        if (found > rank) break;
        if (found < rank) continue;
        ++*next;
        return (vec){record->numbers[0], record->numbers[1], record->numbers[2], 3};
    }
    return (vec){0, 0, 0, 3};
}

static void fill_batch(const rough_wave *work, const sinew_pair *pairs, size_t count, batch *restrict all) {
    const Collide_columns self = *work->smooth.self;
    for (size_t lane = 0; lane < count; lane++) {
        const sinew_pair pair = pairs[lane];
        set_lane(all->gap, lane, difference(self.body.s, pair));
        set_lane(all->v, lane, difference(self.body.v, pair));
        all->radii[lane] = radii_of(&self, pair);
        all->k[lane] = combined(self.k, pair);
        all->c[lane] = combined(self.c, pair);
        all->friction[lane] = combined(work->friction, pair);
    }
    if (!work->turns) memset(all->spin, 0, sizeof all->spin);
    for (size_t lane = 0; work->turns && lane < count; lane++) {
        const size_t first = pairs[lane].first, second = pairs[lane].second;
        set_lane(all->spin, lane,
                 add(scale(larger(self.body.radius[first], 0), vec_at(work->spin, first)),
                     scale(larger(self.body.radius[second], 0), vec_at(work->spin, second))));
    }
}

static void empty_batch(const rough_wave *work, const sinew_pair *pairs, size_t count, const batch *restrict all,
                        size_t first) {
    for (size_t lane = 0; lane < count; lane++)
        work->smooth.contacts[first + lane] =
            (contact){pairs[lane], {all->force[0][lane], all->force[1][lane], all->force[2][lane]}};
    for (size_t lane = 0; work->turns && lane < count; lane++)
        for (size_t axis = 0; axis < 3; axis++) work->turns[first + lane][axis] = all->turn[axis][lane];
    for (size_t lane = 0; work->records && lane < count; lane++)
        work->records[first + lane] = (sinew_pair_record){
            pairs[lane].first, pairs[lane].second, {all->shear[0][lane], all->shear[1][lane], all->shear[2][lane]}};
}

static void find_rough_contacts(void *context, size_t part) {
    rough_wave *work = context;
    const sinew_group *group = work->group;
    const size_t first = part * PART;
    const Collide_columns self = *work->smooth.self;
    sinew_pair touching[PART];
    const size_t count =
        keep_touching(&self, work->smooth.pairs + first, at_most(work->smooth.count - first, PART), touching);
    size_t next = count > 0 ? count_records_before(group, touching[0]) : 0;
    for (size_t done = 0; done < count; done += BATCH) {
        const size_t size = at_most(count - done, BATCH);
        batch all;
        fill_batch(work, touching + done, size, &all);
        for (size_t lane = 0; lane < size; lane++)
            set_lane(all.shear, lane, recall(group, &next, touching[done + lane]));
        rubs[group->isa](&all, size, group->elapsed);
        empty_batch(work, touching + done, size, &all, first + done);
    }
    work->smooth.counts[part] = count;
}

// In the plane, a spin or a couple is the first of its columns, and is about z.
static size_t column_of_axis(const sinew_group *group, size_t axis) {
    return group->dimensions == 3 ? axis : 2 - axis;
}

static void add_couples(const RoughCollide_columns *self, const rough_wave *work, size_t part) {
    real *couples[3];
    for (size_t axis = 0; axis < 3; axis++) couples[axis] = self->body.couple[column_of_axis(work->group, axis)];
    for (size_t k = part * PART; k < part * PART + work->smooth.counts[part]; k++) {
        const sinew_pair pair = work->smooth.contacts[k].pair;
        const real arms[2] = {larger(self->body.radius[pair.first], 0), larger(self->body.radius[pair.second], 0)};
        for (size_t axis = 0; axis < 3; axis++) {
            const real turn = work->turns[k][axis];
            couples[axis][pair.first] += arms[0] * turn;
            couples[axis][pair.second] += arms[1] * turn;
        }
    }
}

static void rub_wave(const RoughCollide_columns *self, sinew_group *group, rough_wave *work) {
    const size_t parts = (work->smooth.count + PART - 1) / PART;
    sinew_group_share(group, parts, find_rough_contacts, work);
    for (size_t part = 0, kept = 0; part < parts; part++) {
        const size_t count = work->smooth.counts[part];
        add_forces(self->body.f, work->smooth.contacts + part * PART, count);
        if (work->turns) add_couples(self, work, part);
        if (!work->records) continue;
        memmove(work->records + kept, work->records + part * PART, count * sizeof *work->records);
        kept += count;
        group->new_record_count += count;
    }
}

SINEW_UPDATE_GROUP(RoughCollide) {
    const Collide_columns smooth = smooth_part(self);
    memory *own = list_near_pairs(&smooth, group);
    const bool rolls = sinew_group_has(group, self->body.spin[0]) || sinew_group_has(group, self->body.couple[0]);
    if (own && rolls && !own->turns) own->turns = sinew_group_allocate(group, own->wave_size, sizeof *own->turns);
    if (own && rolls && !own->turns) own = NULL;
    const size_t count = own ? own->near.pairs.count : 0;
    sinew_pair_record *records = sinew_new_records(group, count);
    for (size_t first = 0; first < count; first += own->wave_size) {
        rough_wave work = {
            {&smooth, own->near.pairs.items + first, at_most(count - first, own->wave_size), own->contacts, {0}},
            self->friction,
            {0},
            group,
            own->turns,
            records ? records + group->new_record_count : NULL};
        for (size_t axis = 0; axis < 3; axis++) work.spin[axis] = self->body.spin[column_of_axis(group, axis)];
        rub_wave(self, group, &work);
    }
    mark_unknown_forces(&smooth, group, own);
}

// ---- Derivatives ----

static sinew_contact_columns contact_columns(const Collide_columns *self) {
    return (sinew_contact_columns){self->t,      self->k,      self->c,          self->body.radius,
                                   self->body.s, self->body.v, .f = self->body.f};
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

// ---- The limit on the step ----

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
                             &(sinew_spheres){self->body.s, own->extents, self->body.radius, self->body.owner});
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
        const real step = resolving_step(combined(self->k, pair), combined(self->c, pair), first + second);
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

// ---- The hooks of both forms ----

#define HOOKS(Form, smooth)                                                                                            \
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
