#include "model/keep/pair_memory.h"

#include "base/archive.h"
#include "base/sort.h"
#include "model/keep/carry.h"
#include "model/random.h"
#include "model/table.h"

#include <stdlib.h>

// What it held is lost. It is never left without items, since NULL tells an update that there is no such list.
#define RESIZE(memory, list, size)                                                                                     \
    do {                                                                                                               \
        if ((size) > (list).capacity || !(list).items)                                                                 \
            (list).items = sinew_take(&(memory)->arena, 2 * (size) + 1, sizeof *(list).items),                         \
            (list).capacity = 2 * (size);                                                                              \
        (list).count = (size);                                                                                         \
    } while (0)

static sinew_pair_memory *memory_of(const sinew_array *array, uint32_t element) {
    if (array->whole) return memory_of(array->whole, array->originals[element]);
    return array->pair_memories ? &array->pair_memories[element] : NULL;
}

sinew_pair_store sinew_pair_store_of(sinew_model *model, const sinew_array *members, uint32_t instance) {
    const uint32_t first = sinew_first_child(members, instance);
    sinew_pair_memory *memory = memory_of(members->parent, instance);
    return (sinew_pair_store){.model = model,
                              .memory = memory,
                              .members = members,
                              .instance = instance,
                              .first = first,
                              .count = sinew_first_child(members, instance + 1) - first,
                              .slots = memory ? sinew_variable_named(members->table, SINEW_PAIR_SLOTS) : NULL};
}

// ---- Slots ----

// Spheres that barely overlap have at most 3 contacts each in the plane and 7 in space, counting each contact once.
void sinew_size_pair_slots(sinew_model *model) {
    const uint32_t most = model->dimensions == 3 ? 8 : 4;
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        sinew_variable *slots = array->is_members ? sinew_variable_named(array->table, SINEW_PAIR_SLOTS) : NULL;
        for (uint32_t instance = 0; slots && instance < array->parent->count; instance++) {
            const uint32_t for_all = (sinew_first_child(array, instance + 1) - sinew_first_child(array, instance)) / 2;
            const uint32_t width = SINEW_PAIR_NUMBERS * (for_all < most ? for_all : most);
            if (width > slots->width) slots->width = slots->derivative->width = width;
        }
    }
}

void sinew_read_pair_slots(const sinew_pair_store *store) {
    const sinew_pair_memory *memory = store->memory;
    for (size_t k = 0; store->slots && k < memory->records.count; k++)
        for (uint32_t number = 0; number < SINEW_PAIR_NUMBERS; number++)
            memory->records.items[k].numbers[number] =
                store->model->state.cells[sinew_slot_cell(store, store->slots, memory->slots.items[k], number)];
}

// Returns whether any state changes.
static bool fill_slot(const sinew_pair_store *store, uint32_t slot, const double *numbers) {
    bool changed = false;
    for (uint32_t number = 0; number < SINEW_PAIR_NUMBERS; number++) {
        double *cell = &store->model->state.cells[sinew_slot_cell(store, store->slots, slot, number)];
        changed |= *cell != numbers[number];
        *cell = numbers[number];
    }
    return changed;
}

enum { VACANT, VACATED, TAKEN };

static _Noreturn void fail_for_room(const sinew_pair_store *store) {
    sinew_model *model = store->model;
    sinew_raise(
        &model->fault, SINEW_FAILED, sinew_place_of(store->members->parent),
        "at t = %.9g over %u pairs act in %s, and error control has no room for what it remembers of more; give "
        "run.dt, for fixed steps",
        model->state.cells[SINEW_TIME_CELL], sinew_slot_count(store),
        sinew_instance_path(&model->scratch, store->members->parent, store->instance));
}

// The pairs that act come first. They avoid a slot that has just been left, which a gradient has yet to clear.
static bool allot_slots(const sinew_pair_store *store, sinew_listed_pair *pairs, size_t count) {
    const sinew_pair_memory *memory = store->memory;
    const uint32_t slots = sinew_slot_count(store);
    uint8_t *uses = SINEW_NEW(&store->model->scratch, uint8_t, slots);
    bool changed = false;
    for (size_t k = 0; k < memory->slots.count; k++) uses[memory->slots.items[k]] = VACATED;
    for (size_t k = 0; k < count; k++)
        if (pairs[k].slot != SINEW_NO_SLOT) uses[pairs[k].slot] = TAKEN;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (uses[slot] != TAKEN) changed |= fill_slot(store, slot, (sinew_pair_numbers){0});
    for (int round = 0; round < 3; round++) {
        const bool of_acting = round < 2;
        uint32_t slot = 0;
        for (sinew_listed_pair *pair = pairs; pair < pairs + count; pair++) {
            if (pair->slot != SINEW_NO_SLOT || pair->sides[0] != of_acting) continue;
            while (slot < slots && uses[slot] > (round == 0 ? VACANT : VACATED)) slot++;
            if (slot == slots && round == 1) fail_for_room(store);
            if (slot < slots) uses[pair->slot = slot] = TAKEN;
        }
    }
    return changed;
}

bool sinew_list_pairs(const sinew_pair_store *store, sinew_listed_pair *pairs, size_t count) {
    sinew_pair_memory *memory = store->memory;
    const bool changed = store->slots && allot_slots(store, pairs, count);
    size_t kept = 0;
    memory->arena.fault = &store->model->fault;
    RESIZE(memory, memory->records, count);
    RESIZE(memory, memory->slots, count);
    RESIZE(memory, memory->sides[0], count);
    RESIZE(memory, memory->sides[1], count);
    RESIZE(memory, memory->rates, count);
    for (const sinew_listed_pair *pair = pairs; pair < pairs + count; pair++) {
        if (store->slots ? pair->slot == SINEW_NO_SLOT : !pair->sides[0]) continue;
        memory->records.items[kept] = pair->record;
        memory->slots.items[kept] = pair->slot;
        for (int k = 0; k < 2; k++) memory->sides[k].items[kept] = pair->sides[k];
        kept++;
    }
    memory->records.count = memory->slots.count = kept;
    return changed;
}

// After a build or a restoration, when the records alone are known.
static void fill_slots(const sinew_pair_store *store) {
    const sinew_pair_memory *memory = store->memory;
    sinew_listed_pair *pairs = SINEW_NEW(&store->model->scratch, sinew_listed_pair, memory->records.count);
    size_t count = 0;
    for (size_t k = 0; k < memory->records.count; k++) {
        const sinew_pair_record record = memory->records.items[k];
        if (record.numbers[0] != 0 || record.numbers[1] != 0 || record.numbers[2] != 0)
            pairs[count++] = (sinew_listed_pair){record, SINEW_NO_SLOT, {true, true}};
    }
    sinew_list_pairs(store, pairs, count);
    for (size_t k = 0; k < count; k++) fill_slot(store, pairs[k].slot, pairs[k].record.numbers);
}

void sinew_update_pair_memories(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        for (uint32_t element = 0; array->pair_memories && element < array->count; element++) {
            const sinew_pair_store store = sinew_pair_store_of(model, array->members, element);
            sinew_read_pair_slots(&store);
            if (store.slots) store.memory->time = model->state.cells[SINEW_TIME_CELL];
        }
    }
}

// ---- Across builds and checkpoints ----

static int compare_keys(const void *a, const void *b) {
    const uint64_t first = ((const sinew_keyed *)a)->key, second = ((const sinew_keyed *)b)->key;
    return (first > second) - (first < second);
}

static int compare_records(const void *a, const void *b) {
    const sinew_pair_record *one = a, *other = b;
    if (one->first != other->first) return one->first < other->first ? -1 : 1;
    return (one->second > other->second) - (one->second < other->second);
}

// The records of members that are gone are dropped.
static void renumber(sinew_pair_memory *memory, sinew_keyed *present, size_t count, sinew_arena *scratch) {
    sinew_sort(scratch, present, count);
    size_t kept = 0;
    for (size_t k = 0; k < memory->records.count; k++) {
        sinew_pair_record record = memory->records.items[k];
        const uint32_t before[2] = {record.first, record.second};
        const sinew_keyed *now[2];
        for (int side = 0; side < 2; side++)
            now[side] = bsearch(&(sinew_keyed){.key = memory->members.items[before[side]]}, present, count,
                                sizeof *present, compare_keys);
        if (!now[0] || !now[1]) continue;
        const bool swapped = now[0]->value > now[1]->value;
        record.first = now[swapped]->value;
        record.second = now[!swapped]->value;
        for (int axis = 0; swapped && axis < 3; axis++) record.numbers[axis] *= -1;
        memory->records.items[kept++] = record;
    }
    memory->records.count = kept;
    if (kept > 0) qsort(memory->records.items, kept, sizeof *memory->records.items, compare_records);
}

static void match(sinew_model *model, const sinew_array *array, uint32_t element) {
    sinew_pair_memory *memory = &array->pair_memories[element];
    memory->holder = NULL;
    memory->slots.count = 0;
    if (!sinew_remembers_pairs(array->table->type)) {
        memory->records.count = 0;
        return;
    }
    const sinew_arena mark = model->scratch;
    const sinew_pair_store store = sinew_pair_store_of(model, array->members, element);
    const size_t first = store.first, count = store.count;
    const sinew_ref *targets = sinew_member_targets(array->members);
    sinew_keyed *present = SINEW_NEW(&model->scratch, sinew_keyed, count);
    for (uint32_t k = 0; k < count; k++) {
        const sinew_ref target = targets[first + k];
        present[k] = (sinew_keyed){sinew_mix_path(0, model->graph->arrays.items[target.array], target.element), k};
    }
    if (memory->records.count > 0) renumber(memory, present, count, &model->scratch);
    memory->arena.fault = &model->fault;
    RESIZE(memory, memory->members, count);
    for (size_t k = 0; k < count; k++) memory->members.items[present[k].value] = present[k].key;
    if (store.slots) fill_slots(&store);
    sinew_rewind(&model->scratch, mark);
}

void sinew_match_pair_memories(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (!array->members || !sinew_switches_pairs(array->table->type)) continue;
        const bool is_new = !array->pair_memories;
        if (is_new) array->pair_memories = SINEW_NEW(&array->declaration->expansion, sinew_pair_memory, array->count);
        for (uint32_t element = 0; element < array->count; element++) {
            if (is_new) array->pair_memories[element].time = NAN;
            match(model, array, element);
        }
    }
}

static size_t transfer_count(sinew_archive *archive, size_t count, size_t size) {
    count = sinew_transfer_whole(archive, count);
    if (archive->restoring && count > (archive->end - archive->position) / size) sinew_refuse_as_damaged(archive);
    return count;
}

void sinew_archive_pair_memories(sinew_model *model, sinew_array *array, sinew_archive *archive) {
    for (uint32_t element = 0; element < array->count; element++) {
        sinew_pair_memory *memory = &array->pair_memories[element];
        size_t records = memory->records.count;
        if (archive->restoring) memory->records.count = 0; // until they are known to be sound
        memory->arena.fault = &model->fault;
        sinew_transfer(archive, &memory->time, sizeof memory->time);
        const size_t members = transfer_count(archive, memory->members.count, sizeof(uint64_t));
        if (members != memory->members.count) sinew_refuse_as_damaged(archive);
        if (members > 0) sinew_transfer(archive, memory->members.items, members * sizeof(uint64_t));
        records = transfer_count(archive, records, sizeof(sinew_pair_record));
        if (archive->restoring) RESIZE(memory, memory->spare, records);
        sinew_pair_record *items = archive->restoring ? memory->spare.items : memory->records.items;
        if (records > 0) sinew_transfer(archive, items, records * sizeof *items);
        if (!archive->restoring) continue;
        for (size_t k = 0; k < records; k++)
            if (items[k].first >= items[k].second || items[k].second >= members) sinew_refuse_as_damaged(archive);
        sinew_adopt_spare_records(memory);
        match(model, array, element);
    }
}

void sinew_adopt_spare_records(sinew_pair_memory *memory) {
    const __typeof__(memory->records) old = memory->records;
    memory->records = memory->spare;
    memory->spare = old;
}

void sinew_free_pair_memories(sinew_array *array) {
    for (uint32_t element = 0; array->pair_memories && element < array->count; element++)
        sinew_clear(&array->pair_memories[element].arena);
    array->pair_memories = NULL;
}
