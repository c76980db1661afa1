// The forces between many spheres, in vector lanes and on threads.
//
// Most of the work is fetching the two sides of each pair. So the spheres are first packed four numbers to a vector,
// which one load fetches, and their loads are summed likewise.
#include "collide_real.h"

#include <string.h>

enum {
    PART = 1024, // pairs for a thread to work on
    WAVE = 32,   // parts whose forces are added while they are still in the cache
    BATCH = 64,  // pairs that go through the law together
};

typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef real packed __attribute__((may_alias));

typedef struct sinew_contacts {
    // By member.
    quad *places;             // the centre, and then the radius
    quad *velocities, *spins; // the second are times the radius, and stay zero unless some member turns
    quad *forces, *couples;

    // Of one wave, in which each part has room for all its pairs.
    sinew_pair *touching;
    quad *pushes, *turns; // the force on the second side; the torque on either, for each unit of its radius
    size_t wave_size, counts[WAVE], starts[WAVE]; // of a part's contacts; where its records begin

    // Of the present evaluation.
    const sinew_contact_columns *self;
    const sinew_group *group;
    const sinew_pair *pairs;
    size_t pair_count;
    sinew_pair_record *records; // NULL unless they are wanted
    bool rolls, uniform;        // some member turns; all are of one material
} sinew_contacts;

sinew_contacts *sinew_new_contacts(sinew_group *group) {
    const size_t wave_size = at_most(8 * group->count, (size_t)WAVE * PART);
    sinew_contacts *own = sinew_group_allocate(group, 1, sizeof *own);
    // One block, so that no vector straddles two lines of the cache.
    char *block = sinew_group_allocate(group, 5 * group->count + 2 * wave_size + 2, sizeof(quad));
    if (!own || !block) return NULL;
    own->pushes = (quad *)(block + -(uintptr_t)block % (2 * sizeof(quad)));
    own->turns = own->pushes + wave_size, own->places = own->turns + wave_size;
    own->velocities = own->places + group->count, own->spins = own->velocities + group->count;
    own->forces = own->spins + group->count, own->couples = own->forces + group->count;
    own->wave_size = wave_size;
    own->touching = sinew_group_allocate(group, wave_size, sizeof(sinew_pair));
    return own->touching ? own : NULL;
}

// ---- Packing ----

SINEW_INLINE void set_quad(packed *to, triple a, real last) {
    to[0] = a.x, to[1] = a.y, to[2] = a.z, to[3] = last;
}

SINEW_INLINE triple triple_from(const packed *from) {
    return (triple){from[0], from[1], from[2]};
}

SINEW_INLINE void pack(sinew_contacts *own, size_t count) {
    const sinew_contact_columns self = *own->self;
    const real *const s[3] = {self.s[0], self.s[1], self.s[2]}, *const v[3] = {self.v[0], self.v[1], self.v[2]};
    packed *places = (packed *)own->places, *velocities = (packed *)own->velocities, *spins = (packed *)own->spins;
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++) {
        set_quad(places + 4 * k, triple_at(s, s, k), larger(self.radius[k], 0));
        set_quad(velocities + 4 * k, triple_at(v, v, k), 0);
    }
    memset(own->forces, 0, (own->rolls ? 2 : 1) * count * sizeof(quad));
    if (!own->rolls) return;
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++)
        set_quad(spins + 4 * k, times(larger(self.radius[k], 0), triple_at(self.spin, self.spin, k)), 0);
}

SINEW_INLINE void unpack_into(real *x, real *y, real *z, const packed *sums, size_t count) {
    SINEW_EACH_LANE
    for (size_t k = 0; k < count; k++) x[k] = sums[4 * k], y[k] = sums[4 * k + 1], z[k] = sums[4 * k + 2];
}

SINEW_INLINE void unpack(sinew_contacts *own, size_t count) {
    real *const *f = own->self->f, *const *couple = own->self->couple;
    unpack_into(f[0], f[1], f[2], (const packed *)own->forces, count);
    if (own->rolls) unpack_into(couple[0], couple[1], couple[2], (const packed *)own->couples, count);
}

// From the first centre to the second, and then the sum of the radii.
SINEW_INLINE void find_gap(const quad *places, sinew_pair pair, packed *gap) {
    *(quad *)gap = places[pair.second] + places[pair.first] * (quad){-1, -1, -1, 1};
}

// Without a branch to mispredict, and in three loops, so that no test waits for the one before.
SINEW_INLINE void find_touching(sinew_contacts *own, size_t part) {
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
            touches[k] = inner(triple_from(gaps[k]), triple_from(gaps[k])) < gaps[k][3] * gaps[k][3];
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
    real k[BATCH], c[BATCH], friction[BATCH], yields[BATCH];
} batch;

SINEW_INLINE void press(const batch *all, size_t count, packed *forces) {
    SINEW_EACH_LANE
    for (size_t lane = 0; lane < count; lane++) {
        const touch at = touch_of(triple_from(all->gap[lane]), triple_from(all->v[lane]), all->gap[lane][3],
                                  all->k[lane], all->c[lane]);
        set_quad(forces + 4 * lane, times(larger(at.push, 0), at.u), 0);
    }
}

SINEW_INLINE triple lane_of(real (*columns)[BATCH], size_t lane) {
    return (triple){columns[0][lane], columns[1][lane], columns[2][lane]};
}

SINEW_INLINE void set_lane(real (*columns)[BATCH], size_t lane, triple a) {
    columns[0][lane] = a.x, columns[1][lane] = a.y, columns[2][lane] = a.z;
}

// No loop has more than one root, so that the next lanes can start while it is being taken.
SINEW_INLINE void rub(const batch *all, size_t count, real elapsed, packed *records, packed *pushes, packed *turns) {
    _Alignas(64) real normals[3][BATCH], slips[3][BATCH], shears[3][BATCH], stickings[3][BATCH], levers[BATCH],
        supports[BATCH], shares[BATCH];
    SINEW_EACH_LANE
    for (size_t lane = 0; lane < count; lane++) {
        const triple v = triple_from(all->v[lane]);
        const touch at = touch_of(triple_from(all->gap[lane]), v, all->gap[lane][3], all->k[lane], all->c[lane]);
        levers[lane] = at.lever;
        supports[lane] = larger(at.push, 0);
        set_lane(normals, lane, at.u);
        set_lane(slips, lane, slip_of(v, triple_from(all->spin[lane]), at));
    }
    SINEW_EACH_LANE
    for (size_t lane = 0; lane < count; lane++) {
        const real k = all->k[lane];
        const triple shear = across(triple_from(all->before[lane] + 1), lane_of(normals, lane)),
                     sticking = sticking_of(shear, lane_of(slips, lane), k, shear_damping(k, all->c[lane], elapsed));
        shares[lane] = smaller(1, all->friction[lane] * supports[lane] / length_of(sticking)); // 0/0 leaves it whole
        set_lane(shears, lane, shear);
        set_lane(stickings, lane, sticking);
    }
    SINEW_EACH_LANE
    for (size_t lane = 0; lane < count; lane++) {
        const triple u = lane_of(normals, lane), shear = lane_of(shears, lane);
        const grip along = grip_of(lane_of(stickings, lane), lane_of(slips, lane), shares[lane], all->yields[lane]);
        const triple after = times(supports[lane] > 0 ? (real)1 : 0, plus(shear, elapsed, along.shearing));
        set_quad(records + 4 * lane, (triple){all->before[lane][0], after.x, after.y}, after.z);
        set_quad(pushes + 4 * lane, plus(along.force, supports[lane], u), 0);
        set_quad(turns + 4 * lane, times(levers[lane], cross(along.force, u)), 0);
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

// The part of a batch that only friction needs. What is the same for all pairs is filled in for the `first` batch
// alone.
SINEW_INLINE void fill_rough(const sinew_contacts *own, const sinew_pair *pairs, size_t count, bool first, size_t *next,
                             batch *all) {
    const sinew_pair_record *records = own->group->records;
    const size_t record_count = own->group->record_count;
    const quad *spins = own->spins;
    for (size_t lane = 0; lane < count; lane++) {
        const sinew_pair pair = pairs[lane];
        const size_t record = find_record(records, record_count, next, pair);
        if (record < record_count)
            *(quad *)all->before[lane] = *(const quad *)&records[record];
        else
            memcpy(all->before[lane], &(sinew_pair_record){pair.first, pair.second, {0}}, sizeof(quad));
    }
    for (size_t lane = 0; (first || own->rolls) && lane < count; lane++)
        *(quad *)all->spin[lane] = spins[pairs[lane].first] + spins[pairs[lane].second];
    for (size_t lane = 0; (first || !own->uniform) && lane < count; lane++) {
        all->friction[lane] = combined(own->self->friction, own->self->friction, pairs[lane]);
        all->yields[lane] = inverse(shear_damping(all->k[lane], all->c[lane], own->group->elapsed));
    }
}

SINEW_INLINE void find_pushes(sinew_contacts *own, size_t part) {
    const sinew_contact_columns *self = own->self;
    const quad *places = own->places, *velocities = own->velocities;
    const size_t count = own->counts[part];
    size_t next = count > 0 ? count_records_before(own->group, own->touching[part * PART]) : 0;
    batch all;
    for (size_t done = 0; done < count; done += BATCH) {
        const size_t size = at_most(count - done, BATCH), first = part * PART + done;
        const sinew_pair *pairs = own->touching + first;
        for (size_t lane = 0; lane < size; lane++) {
            const sinew_pair pair = pairs[lane];
            find_gap(places, pair, all.gap[lane]);
            *(quad *)all.v[lane] = velocities[pair.second] - velocities[pair.first];
        }
        for (size_t lane = 0; (done == 0 || !own->uniform) && lane < size; lane++)
            all.k[lane] = combined(self->k, self->k, pairs[lane]),
            all.c[lane] = combined(self->c, self->c, pairs[lane]);
        if (!self->friction) {
            press(&all, size, (packed *)(own->pushes + first));
            continue;
        }
        fill_rough(own, pairs, size, done == 0, &next, &all);
        rub(&all, size, own->group->elapsed,
            own->records ? (packed *)(own->records + own->starts[part] + done) : (packed *)all.after,
            (packed *)(own->pushes + first), (packed *)(own->turns + first));
    }
}

SINEW_INLINE void add_loads(sinew_contacts *own, size_t part) {
    const quad *places = own->places;
    const sinew_pair *pairs = own->touching + part * PART;
    const quad *pushes = own->pushes + part * PART, *turns = own->turns + part * PART;
    quad *forces = own->forces, *couples = own->couples;
    const bool rolls = own->rolls;
    for (size_t k = 0, count = own->counts[part]; k < count; k++) {
        const sinew_pair pair = pairs[k];
        const quad force = pushes[k];
        forces[pair.first] -= force;
        forces[pair.second] += force;
        if (!rolls) continue;
        const quad turn = turns[k];
        couples[pair.first] += places[pair.first][3] * turn;
        couples[pair.second] += places[pair.second][3] * turn;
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
FOR_EACH_ISA(find_pushes)
FOR_EACH_ISA(add_loads)
FOR_EACH_ISA(unpack)

static bool is_uniform(const real *column, size_t count) {
    return memcmp(column, column + 1, (count - 1) * sizeof *column) == 0;
}

// Threads find the forces, but they are added in the order of the list.
void sinew_find_forces(sinew_contacts *own, const sinew_contact_columns *self, const sinew_pairs *near, bool rolls,
                       sinew_group *group) {
    const size_t count = group->count;
    own->records = self->friction ? sinew_new_records(group, near->count) : NULL;
    if (near->count == 0) return;
    own->self = self, own->group = group, own->rolls = rolls;
    own->uniform = is_uniform(self->k, count) && is_uniform(self->c, count) &&
                   (!self->friction || is_uniform(self->friction, count));
    pack_by_isa[group->isa](own, count);
    for (size_t first = 0; first < near->count; first += own->wave_size) {
        own->pairs = near->items + first;
        own->pair_count = at_most(near->count - first, own->wave_size);
        const size_t parts = (own->pair_count + PART - 1) / PART;
        sinew_group_share(group, parts, find_touching_by_isa[group->isa], own);
        for (size_t part = 0; own->records && part < parts; group->new_record_count += own->counts[part++])
            own->starts[part] = group->new_record_count;
        sinew_group_share(group, parts, find_pushes_by_isa[group->isa], own);
        for (size_t part = 0; part < parts; part++) add_loads_by_isa[group->isa](own, part);
    }
    unpack_by_isa[group->isa](own, count);
}
