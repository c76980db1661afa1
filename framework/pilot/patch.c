#include "pilot/patch.h"

#include "base/sort.h"
#include "model/nodes/node.h"

enum { LARGEST_PATCH = 256 };

// What the lookouts of a patch have in common: the instance that they come from, or the cells that move them.
typedef enum bond { INSTANCE, BOTH_CELLS, LOWEST_CELL, HIGHEST_CELL, NOTHING, BOND_COUNT } bond;

typedef struct cell_range {
    uint32_t lowest, highest;
} cell_range;

typedef struct sewing {
    sinew_signals *signals;
    sinew_patches patches;
    cell_range *movers; // by signal
    uint32_t *patch_of; // by lookout: the latest that has it, from 1
    uint32_t *found;    // the signals of the patch in hand
    uint32_t found_count;
    bool parted;
    size_t total; // of signals in all patches
} sewing;

static cell_range *find_movers(const sinew_signals *signals) {
    cell_range *movers = SINEW_NEW(&signals->model->scratch, cell_range, signals->all.count);
    for (size_t k = 0; k < signals->all.count; k++) {
        const sinew_signal *signal = &signals->all.items[k];
        const bool mover = signal->kind == SINEW_CELL_SIGNAL && signal->moving;
        movers[k] = mover ? (cell_range){signal->detail, signal->detail} : (cell_range){UINT32_MAX, 0};
        for (size_t j = 0; j < sinew_operand_count(signal); j++) {
            const cell_range other = movers[signal->operands[j]];
            if (other.lowest < movers[k].lowest) movers[k].lowest = other.lowest;
            if (other.highest > movers[k].highest) movers[k].highest = other.highest;
        }
    }
    return movers;
}

static uint64_t key_of(const sewing *work, const sinew_lookout *lookout, bond by) {
    const cell_range cells = work->movers[lookout->signal];
    const sinew_node *wire = lookout->source.wire;
    if (by == NOTHING) return lookout->signal;
    if (by == BOTH_CELLS) return (uint64_t)cells.lowest << 32 | cells.highest;
    if (by != INSTANCE) return by == LOWEST_CELL ? cells.lowest : cells.highest;
    if (!wire || wire->kind != SINEW_WIRE_NODE) return lookout->source.element;
    return (uint64_t)wire->array->id << 32 | wire->elements[lookout->source.element];
}

static void gather(sewing *work, uint32_t index) {
    sinew_signal *signal = &work->signals->all.items[index];
    if (signal->stamp == work->signals->stamp || signal->kind == SINEW_NUMBER_SIGNAL) return;
    signal->stamp = work->signals->stamp;
    for (size_t k = 0; k < sinew_operand_count(signal); k++) gather(work, signal->operands[k]);
    work->found[work->found_count++] = index;
}

static void add_patch(sewing *work, const sinew_keyed *members, size_t count) {
    sinew_arena *build = &work->signals->model->build;
    uint32_t *lookouts = SINEW_NEW(build, uint32_t, count);
    work->signals->stamp++;
    work->found_count = 0;
    for (size_t k = 0; k < count; k++) {
        lookouts[k] = members[k].value;
        work->patch_of[lookouts[k]] = (uint32_t)work->patches.count + 1;
        gather(work, work->signals->lookouts.items[lookouts[k]].signal);
    }
    work->total += work->found_count;
    SINEW_APPEND(build, work->patches,
                 (sinew_patch){lookouts, sinew_duplicate(build, work->found, work->found_count, sizeof *work->found),
                               (uint32_t)count, work->found_count});
}

static bool share_a_patch(const sewing *work, const sinew_keyed *members, size_t count) {
    const uint32_t patch = work->patch_of[members->value];
    for (size_t k = 1; k < count; k++)
        if (work->patch_of[members[k].value] != patch) return false;
    return patch != 0;
}

// Returns false if the patches repeat so much that one for all costs less.
static bool add_patches(sewing *work, sinew_keyed *members, bond by) {
    const size_t count = work->signals->lookouts.count;
    for (uint32_t k = 0; k < count; k++)
        members[k] = (sinew_keyed){key_of(work, &work->signals->lookouts.items[k], by), k};
    sinew_sort(&work->signals->model->scratch, members, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && members[end].key == members[first].key) end++;
        if (end - first > (by == BOTH_CELLS ? LARGEST_PATCH : SINEW_CROWD)) // as through a wall that all of them read
            work->parted |= by == BOTH_CELLS;
        else if (!share_a_patch(work, members + first, end - first))
            add_patch(work, members + first, end - first);
        if (work->total > 32 * work->signals->all.count) return false;
    }
    return true;
}

sinew_patches sinew_make_patches(sinew_signals *signals, bool *whole) {
    sinew_arena *scratch = &signals->model->scratch, mark = *scratch;
    const size_t count = signals->lookouts.count;
    sewing work = {.signals = signals,
                   .movers = find_movers(signals),
                   .patch_of = SINEW_NEW(scratch, uint32_t, count),
                   .found = SINEW_NEW(scratch, uint32_t, signals->all.count)};
    sinew_keyed *members = SINEW_NEW(scratch, sinew_keyed, count);
    bool apart = count > SINEW_CROWD;
    for (bond by = 0; by < BOND_COUNT && apart; by++) apart = add_patches(&work, members, by);
    if (!apart && count > 0) {
        work.patches.count = 0;
        for (uint32_t k = 0; k < count; k++) members[k].value = k;
        add_patch(&work, members, count);
    }
    *whole &= !(apart && work.parted);
    sinew_rewind(scratch, mark);
    return work.patches;
}
