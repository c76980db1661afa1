// A hashed grid in layers. Each layer holds spheres within a factor of two in size, in cells as wide as the largest,
// and a sphere looks only in its own layer and the coarser ones. So no cell is crowded unless its spheres overlap.
// Spheres without a radius, which may well overlap, have layers of their own and never look in those.
#include "collide.h"

#include <sinew/elementary.h>
#include <string.h>

enum {
    LEVELS = 48,
    LAYERS = 2 * LEVELS, // the odd ones are for those without a radius
    LEAST_BUCKETS = 16,
    PART = 2048, // spheres for a thread to search from
};

typedef struct entry {
    real centre[3], extent;
    real owner; // NaN for none, which equals no other
    uint32_t member, layer;
} entry;

typedef struct grid_layer {
    size_t count;
    real extent, cells_in_metre;
    real low[3], high[3]; // bounds on the centres
    size_t first_bucket, bucket_count;
} grid_layer;

typedef struct sinew_sphere_grid {
    grid_layer layers[LAYERS];
    uint8_t used[LAYERS]; // the layers that are not empty
    size_t used_count;
    uint8_t *layer_of; // by member; LAYERS if it is left out
    uint32_t *bucket_of;
    uint32_t *bucket_starts; // in `entries`
    entry *entries;
    size_t entry_count;
    size_t most_in_part; // of the pairs, beyond which the search is given up
    sinew_pairs *found;  // by part; a count above the capacity asks for more room
    sinew_pairs unsorted;
    size_t *places; // by member, for sorting
} sinew_sphere_grid;

static size_t parts_for(size_t count) {
    return (count + PART - 1) / PART;
}

sinew_sphere_grid *sinew_new_grid(sinew_group *group) {
    const size_t count = group->count;
    sinew_sphere_grid *grid = sinew_group_allocate(group, 1, sizeof *grid);
    if (!grid) return NULL;
    grid->layer_of = sinew_group_allocate(group, count, 1);
    grid->bucket_of = sinew_group_allocate(group, count, sizeof(uint32_t));
    grid->bucket_starts =
        sinew_group_allocate(group, 4 * count + at_most(count, LAYERS) * LEAST_BUCKETS + 2, sizeof(uint32_t));
    grid->entries = sinew_group_allocate(group, count, sizeof(entry));
    grid->found = sinew_group_allocate(group, parts_for(count), sizeof(sinew_pairs));
    grid->places = sinew_group_allocate(group, count + 1, sizeof(size_t));
    return grid->layer_of && grid->bucket_of && grid->bucket_starts && grid->entries && grid->found && grid->places
               ? grid
               : NULL;
}

// ---- Cells ----

// Beyond 2^52 each double is a cell, so bodies that fly away stay apart and the cells stay in order.
SINEW_INLINE int64_t cell_at(const grid_layer *layer, real coordinate) {
    const real scaled = coordinate * layer->cells_in_metre;
    if (__builtin_expect(fabs(scaled) < 0x1p52, true)) return (int64_t)scaled - (scaled < 0);
    const int64_t far = (int64_t)(sinew_bits_of(fabs(scaled)) - sinew_bits_of(0x1p52)) + ((int64_t)1 << 52);
    return scaled < 0 ? -far - 1 : far;
}

// Neighbours along x get neighbouring buckets, so a row of cells is one run of entries.
SINEW_INLINE size_t bucket_at(const grid_layer *layer, int64_t x, int64_t y, int64_t z) {
    uint64_t row = (uint64_t)y * 0x9e3779b97f4a7c15 + (uint64_t)z * 0xc2b2ae3d27d4eb4f;
    row = (row ^ row >> 32) * 0xd6e8feb86659fd93 >> 32;
    return (row + (uint64_t)x) & (layer->bucket_count - 1);
}

// ---- Filling ----

static void choose_layers(sinew_sphere_grid *grid, const sinew_spheres *spheres, size_t count) {
    real largest = 0;
    for (size_t k = 0; k < count; k++) largest = larger(largest, spheres->extent[k]);
    for (size_t k = 0; k < grid->used_count; k++) grid->layers[grid->used[k]].count = 0;
    for (size_t k = 0; k < count; k++) {
        const real extent = spheres->extent[k];
        const size_t level = at_most((sinew_bits_of(largest) - sinew_bits_of(extent)) >> 52, LEVELS - 1);
        grid->layer_of[k] = extent > 0 ? (uint8_t)(2 * level + !(spheres->radius[k] > 0)) : LAYERS;
        if (grid->layer_of[k] == LAYERS) continue;
        grid_layer *layer = &grid->layers[grid->layer_of[k]];
        if (layer->count == 0)
            *layer = (grid_layer){.low = {DBL_MAX, DBL_MAX, DBL_MAX}, .high = {-DBL_MAX, -DBL_MAX, -DBL_MAX}};
        layer->count++;
        layer->extent = larger(layer->extent, extent);
        for (size_t axis = 0; axis < 3; axis++) {
            layer->low[axis] = smaller(layer->low[axis], spheres->centre[axis][k]);
            layer->high[axis] = larger(layer->high[axis], spheres->centre[axis][k]);
        }
    }
}

// Returns how many there are in all.
static size_t share_out_buckets(sinew_sphere_grid *grid) {
    size_t total = 0;
    grid->used_count = grid->entry_count = 0;
    for (size_t k = 0; k < LAYERS; k++) {
        grid_layer *layer = &grid->layers[k];
        if (layer->count == 0) continue;
        grid->used[grid->used_count++] = (uint8_t)k;
        grid->entry_count += layer->count;
        const bool sought = k % 2 == 0 && layer[1].count > 0; // by those of its level without a radius
        layer->cells_in_metre = 0.5 / larger(layer->extent, sought ? layer[1].extent : 0);
        layer->first_bucket = total;
        for (layer->bucket_count = LEAST_BUCKETS; layer->bucket_count < 2 * layer->count;) layer->bucket_count *= 2;
        total += layer->bucket_count;
    }
    return total;
}

static void fill(sinew_sphere_grid *grid, const sinew_spheres *spheres, size_t count) {
    choose_layers(grid, spheres, count);
    const size_t bucket_count = share_out_buckets(grid);
    uint32_t *starts = memset(grid->bucket_starts, 0, (bucket_count + 2) * sizeof *starts);
    for (size_t k = 0; k < count; k++) {
        if (grid->layer_of[k] == LAYERS) continue;
        const grid_layer *layer = &grid->layers[grid->layer_of[k]];
        const vec at = vec_at(spheres->centre, k);
        grid->bucket_of[k] = (uint32_t)(layer->first_bucket + bucket_at(layer, cell_at(layer, at.x),
                                                                        cell_at(layer, at.y), cell_at(layer, at.z)));
        starts[grid->bucket_of[k] + 2]++;
    }
    for (size_t k = 0; k < bucket_count; k++) starts[k + 2] += starts[k + 1];
    for (uint32_t k = 0; k < count; k++) {
        if (grid->layer_of[k] == LAYERS) continue;
        const vec at = vec_at(spheres->centre, k);
        grid->entries[starts[grid->bucket_of[k] + 1]++] =
            (entry){{at.x, at.y, at.z},
                    spheres->extent[k],
                    spheres->owner[k] == 0 ? (real)NAN : spheres->owner[k],
                    k,
                    grid->layer_of[k]};
    }
}

// ---- Searching ----

// Lists those in some buckets that overlap `own`, from the member `least` up. No branch depends on a distance.
SINEW_INLINE void scan(const sinew_sphere_grid *grid, const entry own, size_t first_bucket, size_t end_bucket,
                       uint32_t least, sinew_pairs *found) {
    const entry *other = grid->entries + grid->bucket_starts[first_bucket],
                *end = grid->entries + grid->bucket_starts[end_bucket];
    size_t count = found->count;
    for (; other < end; other++) {
        const vec gap = {other->centre[0] - own.centre[0], other->centre[1] - own.centre[1],
                         other->centre[2] - own.centre[2], 3};
        const real reach = own.extent + other->extent;
        found->items[at_most(count, found->capacity)] = (sinew_pair){own.member, other->member};
        count += (dot(gap, gap) < reach * reach) & (other->owner != own.owner) & (other->member >= least) &
                 (other->member != own.member);
    }
    found->count = count;
}

// In its own layer a sphere looks only at the later rows, and at the later members of its own row.
SINEW_INLINE void search_layer(const sinew_sphere_grid *grid, const entry own, size_t index, sinew_pairs *found) {
    const grid_layer *layer = &grid->layers[index];
    const real reach = own.extent + layer->extent;
    int64_t low[3], high[3];
    for (size_t axis = 0; axis < 3; axis++) {
        const real from = larger(own.centre[axis] - reach, layer->low[axis]),
                   to = smaller(own.centre[axis] + reach, layer->high[axis]);
        if (from > to) return;
        low[axis] = cell_at(layer, from);
        high[axis] = cell_at(layer, to);
    }
    const bool at_home = index == own.layer;
    const int64_t own_y = cell_at(layer, own.centre[1]), own_z = cell_at(layer, own.centre[2]);
    const size_t base = layer->first_bucket, size = layer->bucket_count;
    for (int64_t z = at_home ? own_z : low[2]; z <= high[2]; z++)
        for (int64_t y = at_home && z == own_z ? own_y : low[1]; y <= high[1]; y++) {
            const uint32_t least = at_home && z == own_z && y == own_y ? own.member + 1 : 0;
            const size_t first = bucket_at(layer, low[0], y, z), last = bucket_at(layer, high[0], y, z);
            scan(grid, own, base + first, base + (last < first ? size : last + 1), least, found);
            if (last < first) scan(grid, own, base, base + last + 1, least, found);
        }
}

static void search_part(void *context, size_t part) {
    const sinew_sphere_grid *grid = context;
    sinew_pairs found = {grid->found[part].items, 0, grid->found[part].capacity};
    for (size_t k = part * PART; k < at_most((part + 1) * PART, grid->entry_count) && found.count <= grid->most_in_part;
         k++) {
        const entry own = grid->entries[k];
        for (size_t j = 0; j < grid->used_count && grid->used[j] <= own.layer; j++)
            if (grid->used[j] % 2 == 0 || own.layer % 2 == 0) search_layer(grid, own, grid->used[j], &found);
    }
    grid->found[part].count = found.count;
}

// With one spare item, and enough to spare that a run seldom comes back.
bool sinew_make_room_for_pairs(sinew_group *group, sinew_pairs *pairs, size_t count) {
    if (pairs->items && count <= pairs->capacity) return true;
    pairs->capacity = 2 * count;
    pairs->items = sinew_group_allocate(group, pairs->capacity + 1, sizeof(sinew_pair));
    return pairs->items != NULL;
}

static bool search(sinew_sphere_grid *grid, sinew_group *group, size_t *total) {
    const size_t parts = parts_for(grid->entry_count), usual = 4 * at_most(group->count, PART);
    for (bool fitted = false; !fitted;) {
        for (sinew_pairs *found = grid->found; found < grid->found + parts; found++)
            if (!sinew_make_room_for_pairs(group, found, found->count > usual ? found->count : usual)) return false;
        sinew_group_share(group, parts, search_part, grid);
        fitted = true;
        *total = 0;
        for (const sinew_pairs *found = grid->found; found < grid->found + parts; found++) {
            if (found->count > grid->most_in_part) return false;
            fitted &= found->count <= found->capacity;
            *total += found->count;
        }
    }
    return true;
}

// ---- Sorting ----

static sinew_pair in_order(sinew_pair pair) {
    return (sinew_pair){pair.first < pair.second ? pair.first : pair.second,
                        pair.first < pair.second ? pair.second : pair.first};
}

// A stable counting sort of some lists into one, by either member.
SINEW_INLINE void sort_by(bool first, const sinew_pairs *lists, size_t list_count, size_t *places, size_t members,
                          sinew_pairs *sorted) {
    memset(places, 0, (members + 1) * sizeof *places);
    for (const sinew_pairs *list = lists; list < lists + list_count; list++)
        for (size_t k = 0; k < list->count; k++) {
            const sinew_pair pair = in_order(list->items[k]);
            places[(first ? pair.first : pair.second) + 1]++;
        }
    for (size_t k = 0; k < members; k++) places[k + 1] += places[k];
    sorted->count = places[members];
    for (const sinew_pairs *list = lists; list < lists + list_count; list++)
        for (size_t k = 0, count = list->count; k < count; k++) {
            const sinew_pair pair = in_order(list->items[k]);
            sorted->items[places[first ? pair.first : pair.second]++] = pair;
        }
}

// Rows whose buckets coincide give a pair twice.
static void drop_repeats(sinew_pairs *pairs) {
    size_t kept = 0;
    sinew_pair latest = {0, 0};
    for (size_t k = 0; k < pairs->count; k++) {
        const sinew_pair pair = pairs->items[kept] = pairs->items[k];
        kept += (pair.first != latest.first) | (pair.second != latest.second);
        latest = pair;
    }
    pairs->count = kept;
}

bool sinew_search_grid(sinew_sphere_grid *grid, sinew_group *group, const sinew_spheres *spheres, sinew_pairs *pairs) {
    size_t total = 0;
    fill(grid, spheres, group->count);
    // One sphere may well be near all the others.
    grid->most_in_part =
        spheres->pairs_each ? spheres->pairs_each * at_most(group->count, PART) + group->count : SIZE_MAX;
    if (!search(grid, group, &total)) return false;
    if (total < 4 * group->count) total = 4 * group->count;
    if (!sinew_make_room_for_pairs(group, &grid->unsorted, total) || !sinew_make_room_for_pairs(group, pairs, total))
        return false;
    sort_by(false, grid->found, parts_for(grid->entry_count), grid->places, group->count, &grid->unsorted);
    sort_by(true, &grid->unsorted, 1, grid->places, group->count, pairs);
    drop_repeats(pairs);
    return true;
}
