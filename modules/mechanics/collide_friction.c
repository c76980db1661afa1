// Cundall and Strack's law: a spring and a damper across each contact, in series with a slider. The spring's stretch,
// the shear, is recorded after each step, and within the next it grows by the slip.
//
// Most of the work is fetching the two sides of each pair. So the spheres are first packed four numbers to a vector,
// which one load fetches, and their loads are summed likewise.
#include "collide.h"

#include <string.h>

enum { BATCH = 64 };

typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef real number __attribute__((may_alias));

typedef struct motion {
    quad v, spin; // the second is times the radius
} motion;

// Of a contact, they are the force on the second side and the torque on either for each unit of its radius.
typedef struct load {
    quad force, turn;
} load;

typedef struct sinew_rubbing {
    // By member.
    quad *places; // the centre, and then the radius
    motion *motions;
    load *loads;

    // Of one wave, in which each part has room for all its pairs.
    sinew_pair *touching;
    load *pushes;
    size_t wave_size, counts[WAVE], starts[WAVE]; // of a part's contacts; where its records begin

    // Of the present evaluation.
    const sinew_contact_columns *self;
    const sinew_group *group;
    const sinew_pair *pairs;
    size_t pair_count;
    sinew_pair_record *records; // NULL unless they are wanted
    bool rolls, uniform;        // some member turns; all are of one material
} sinew_rubbing;

sinew_rubbing *sinew_new_rubbing(sinew_group *group, size_t wave_size) {
    sinew_rubbing *own = sinew_group_allocate(group, 1, sizeof *own);
    // One block, so that no vector straddles two lines of the cache.
    char *block = sinew_group_allocate(group, 5 * group->count + 2 * wave_size + 2, sizeof(quad));
    if (!own || !block) return NULL;
    own->pushes = (load *)(block + -(uintptr_t)block % sizeof(load));
    own->loads = own->pushes + wave_size;
    own->motions = (motion *)(own->loads + group->count);
    own->places = (quad *)(own->motions + group->count);
    own->wave_size = wave_size;
    own->touching = sinew_group_allocate(group, wave_size, sizeof(sinew_pair));
    return own->touching ? own : NULL;
}

// ---- Packing ----

SINEW_INLINE void set_quad(number *to, vec a, real last) {
    to[0] = a.x, to[1] = a.y, to[2] = a.z, to[3] = last;
}

SINEW_INLINE vec vec_from(const number *from) {
    return (vec){from[0], from[1], from[2], 3};
}

SINEW_INLINE void pack(sinew_rubbing *own, size_t count) {
    const sinew_contact_columns self = *own->self;
    const real *const s[3] = {self.s[0], self.s[1], self.s[2]}, *const v[3] = {self.v[0], self.v[1], self.v[2]};
    number *places = (number *)own->places, *motions = (number *)own->motions;
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++) {
        const real radius = larger(self.radius[k], 0);
        set_quad(places + 4 * k, vec_at(s, k), radius);
        set_quad(motions + 8 * k, vec_at(v, k), 0);
        set_quad(motions + 8 * k + 4, scale(radius, vec_at(self.spin, k)), 0);
    }
    memset(own->loads, 0, count * sizeof *own->loads);
}

SINEW_INLINE void unpack(sinew_rubbing *own, size_t count) {
    const sinew_contact_columns self = *own->self;
    real *const f[3] = {self.f[0], self.f[1], self.f[2]};
    const number *loads = (const number *)own->loads;
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++) {
        const vec force = vec_from(loads + 8 * k), couple = vec_from(loads + 8 * k + 4);
        f[0][k] = force.x, f[1][k] = force.y, f[2][k] = force.z;
        self.couple[0][k] = couple.x, self.couple[1][k] = couple.y, self.couple[2][k] = couple.z;
    }
}

// From the first centre to the second, and then the sum of the radii.
SINEW_INLINE void find_gap(const quad *places, sinew_pair pair, number *gap) {
    *(quad *)gap = places[pair.second] + places[pair.first] * (quad){-1, -1, -1, 1};
}

// Without a branch to mispredict, and in three loops, so that no test waits for the one before.
SINEW_INLINE void find_touching(sinew_rubbing *own, size_t part) {
    const quad *places = own->places;
    const size_t count = at_most(own->pair_count - part * PART, PART);
    sinew_pair *kept = own->touching + part * PART;
    size_t total = 0;
    for (size_t done = 0; done < count; done += BATCH) {
        const sinew_pair *pairs = own->pairs + part * PART + done;
        const size_t size = at_most(count - done, BATCH);
        _Alignas(64) real gaps[BATCH][4];
        int64_t touches[BATCH];
        for (size_t k = 0; k < size; k++) find_gap(places, pairs[k], gaps[k]);
        SINEW_EACH_LANE
        for (size_t k = 0; k < size; k++)
            touches[k] = dot(vec_from(gaps[k]), vec_from(gaps[k])) < gaps[k][3] * gaps[k][3];
        for (size_t k = 0; k < size; total += (size_t)touches[k++]) kept[total] = pairs[k];
    }
    own->counts[part] = total;
}

// ---- The law ----

// The rows of `before` and `after` are records, whose first number is the pair.
_Static_assert(sizeof(sinew_pair_record) == sizeof(quad), "");
typedef struct batch {
    _Alignas(64) real gap[BATCH][4];
    real v[BATCH][4], spin[BATCH][4], before[BATCH][4], after[BATCH][4];
    real k[BATCH], c[BATCH], friction[BATCH];
} batch;

// `a`, shortened so that `weight` times its length is within the limit.
SINEW_INLINE vec cut_to(real limit, real weight, vec a) {
    return scale(smaller(1, limit / (weight * norm(a))), a); // 0/0 leaves it whole
}

// The point of contact divides the distance as the radii do, so that angular momentum is kept.
SINEW_INLINE void rub(const batch *all, size_t count, real elapsed, number *records, number *pushes) {
    SINEW_EACH_LANE
    for (size_t lane = 0; lane < count; lane++) {
        const real radii = all->gap[lane][3];
        const touch at = touch_of(vec_from(all->gap[lane]), vec_from(all->v[lane]), radii, all->k[lane], all->c[lane]);
        const real share = at.distance / radii, k = SHEAR_STIFFNESS * all->k[lane],
                   limit = all->friction[lane] * at.support;
        const vec slip = slip_of(vec_from(all->v[lane]), vec_from(all->spin[lane]), at.u, share);
        vec shear = vec_from(all->before[lane] + 1);
        push(&shear, -dot(shear, at.u), at.u);
        shear = cut_to(limit, k, add(shear, scale(elapsed, slip)));
        const vec across = cut_to(limit, 1, sub(scale(-k, shear), scale(SHEAR_DAMPING * all->c[lane], slip)));
        set_quad(records + 4 * lane, (vec){all->before[lane][0], shear.x, shear.y, 3}, shear.z);
        set_quad(pushes + 8 * lane, add(across, scale(at.support, at.u)), 0);
        set_quad(pushes + 8 * lane + 4, scale(share, moment(across, at.u)), 0);
    }
}

// ---- Contacts ----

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

SINEW_INLINE void rub_part(sinew_rubbing *own, size_t part) {
    const sinew_group *group = own->group;
    const sinew_contact_columns *self = own->self;
    const quad *places = own->places;
    const motion *motions = own->motions;
    const size_t count = own->counts[part];
    const sinew_pair *pairs = own->touching + part * PART;
    const sinew_pair_record *records = group->records;
    const size_t record_count = group->record_count;
    size_t next = count > 0 ? count_records_before(group, *pairs) : 0;
    batch all;
    for (size_t done = 0; done < count; done += BATCH, pairs += BATCH) {
        const size_t size = at_most(count - done, BATCH);
        for (size_t lane = 0; lane < size; lane++) {
            const sinew_pair pair = pairs[lane];
            find_gap(places, pair, all.gap[lane]);
            *(quad *)all.v[lane] = motions[pair.second].v - motions[pair.first].v;
            *(quad *)all.spin[lane] = motions[pair.first].spin + motions[pair.second].spin;
            const size_t record = find_record(records, record_count, &next, pair);
            if (record < record_count)
                *(quad *)all.before[lane] = *(const quad *)&records[record];
            else
                memcpy(all.before[lane], &(sinew_pair_record){pair.first, pair.second, {0}}, sizeof(quad));
        }
        for (size_t lane = 0; (done == 0 || !own->uniform) && lane < size; lane++) {
            all.k[lane] = combined(self->k, pairs[lane]);
            all.c[lane] = combined(self->c, pairs[lane]);
            all.friction[lane] = combined(self->friction, pairs[lane]);
        }
        rub(&all, size, group->elapsed, own->records ? (number *)(own->records + own->starts[part] + done) : *all.after,
            (number *)(own->pushes + part * PART + done));
    }
}

SINEW_INLINE void add_loads(sinew_rubbing *own, size_t part) {
    const quad *places = own->places;
    const sinew_pair *pairs = own->touching + part * PART;
    const load *pushes = own->pushes + part * PART;
    load *loads = own->loads;
    const bool rolls = own->rolls;
    for (size_t k = 0, count = own->counts[part]; k < count; k++) {
        const sinew_pair pair = pairs[k];
        const quad force = pushes[k].force, turn = pushes[k].turn;
        loads[pair.first].force -= force;
        loads[pair.second].force += force;
        if (!rolls) continue;
        loads[pair.first].turn += places[pair.first][3] * turn;
        loads[pair.second].turn += places[pair.second][3] * turn;
    }
}

// ---- All of them ----

typedef void task(void *own, size_t index);

#define TASK(name, isa, attributes)                                                                                    \
    attributes static void name##_##isa(void *own, size_t index) {                                                     \
        name(own, index);                                                                                              \
    }
#define FOR_EACH_ISA(name)                                                                                             \
    SINEW_FOR_EACH_ISA(TASK, name)                                                                                     \
    static task *const name##_by_isa[SINEW_ISA_COUNT] = SINEW_BY_ISA(SINEW_ISA_NAME, name);

FOR_EACH_ISA(pack)
FOR_EACH_ISA(find_touching)
FOR_EACH_ISA(rub_part)
FOR_EACH_ISA(add_loads)
FOR_EACH_ISA(unpack)

static bool is_uniform(const real *column, size_t count) {
    return memcmp(column, column + 1, (count - 1) * sizeof *column) == 0;
}

// Threads find the forces, but they are added in the order of the list.
void sinew_rub_spheres(sinew_rubbing *own, const sinew_contact_columns *self, const sinew_pairs *near, bool rolls,
                       sinew_group *group) {
    const size_t count = group->count;
    own->records = sinew_new_records(group, near->count);
    if (near->count == 0) return;
    own->self = self, own->group = group, own->rolls = rolls;
    own->uniform = is_uniform(self->k, count) && is_uniform(self->c, count) && is_uniform(self->friction, count);
    pack_by_isa[group->isa](own, count);
    for (size_t first = 0; first < near->count; first += own->wave_size) {
        own->pairs = near->items + first;
        own->pair_count = at_most(near->count - first, own->wave_size);
        const size_t parts = (own->pair_count + PART - 1) / PART;
        sinew_group_share(group, parts, find_touching_by_isa[group->isa], own);
        for (size_t part = 0; own->records && part < parts; group->new_record_count += own->counts[part++])
            own->starts[part] = group->new_record_count;
        sinew_group_share(group, parts, rub_part_by_isa[group->isa], own);
        for (size_t part = 0; part < parts; part++) add_loads_by_isa[group->isa](own, part);
    }
    unpack_by_isa[group->isa](own, count);
}
