#include "model/keep/pair_memory.h"

#include "base/sort.h"
#include "model/keep/carry.h"
#include "model/random.h"

#include <stdlib.h>

// What it held is lost.
#define RESIZE(memory, list, size)                                                                                     \
    do {                                                                                                               \
        if ((size) > (list).capacity)                                                                                  \
            (list).items = sinew_take(&(memory)->arena, 2 * (size), sizeof *(list).items),                             \
            (list).capacity = 2 * (size);                                                                              \
        (list).count = (size);                                                                                         \
    } while (0)

sinew_pair_memory *sinew_pair_memory_of(const sinew_array *array, uint32_t element) {
    if (array->whole) return sinew_pair_memory_of(array->whole, array->originals[element]);
    return array->pair_memories ? &array->pair_memories[element] : NULL;
}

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
    const sinew_arena mark = model->scratch;
    const size_t first = sinew_first_child(array->members, element),
                 count = sinew_first_child(array->members, element + 1) - first;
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
    sinew_rewind(&model->scratch, mark);
}

void sinew_match_pair_memories(sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (!array->members || !sinew_remembers_pairs(array->table->type)) continue;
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
