// What one instance of a group keeps of pairs: the sides of their switches, and what it remembers of them. That follows
// its members, by their paths, across a new build and through a checkpoint.
//
// Under error control the numbers are states. Pairs come and go, so each member has a few *slots* of hidden states, and
// a pair has one for as long as it acts. The records then only mirror the slots.
#ifndef SINEW_MODEL_KEEP_PAIR_MEMORY_H
#define SINEW_MODEL_KEEP_PAIR_MEMORY_H

#include "model/model.h"

enum { SINEW_PAIR_NUMBERS = 3, SINEW_NO_SLOT = INT32_MAX };

typedef double sinew_pair_numbers[SINEW_PAIR_NUMBERS];

typedef struct sinew_pair_memory {
    sinew_arena arena; // of its own, since islands step on threads
    double time;       // of the records; NaN before the first
    SINEW_LIST_OF(sinew_pair_record) records, spare;
    SINEW_LIST_OF(uint64_t) members; // a hash of the path of each

    // Under error control, by record.
    SINEW_LIST_OF(uint32_t) slots;
    SINEW_LIST_OF(bool) sides[2]; // whether each function was positive
    SINEW_LIST_OF(sinew_pair_numbers) rates;
    const sinew_model *holder; // whose step holds the switches on those sides, or NULL
} sinew_pair_memory;

// A memory as one model sees it. An island shares the whole's, but has slots of its own.
typedef struct sinew_pair_store {
    sinew_model *model;
    sinew_pair_memory *memory; // NULL if the type has no switches between pairs
    const sinew_array *members;
    uint32_t instance, first, count; // the last two of its members
    const sinew_variable *slots;     // or NULL
} sinew_pair_store;

sinew_pair_store sinew_pair_store_of(sinew_model *model, const sinew_array *members, uint32_t instance);

static inline uint32_t sinew_slot_count(const sinew_pair_store *store) {
    return store->slots ? store->slots->width / SINEW_PAIR_NUMBERS * store->count : 0;
}

// The variable is the slots or their derivative.
static inline uint32_t sinew_slot_cell(const sinew_pair_store *store, const sinew_variable *variable, uint32_t slot,
                                       uint32_t number) {
    return sinew_cell_of(variable, slot / store->count * SINEW_PAIR_NUMBERS + number,
                         sinew_row_of(store->members, store->first + slot % store->count));
}

// Brings the records up to date.
void sinew_read_pair_slots(const sinew_pair_store *store);

typedef struct sinew_listed_pair {
    sinew_pair_record record;
    uint32_t slot; // that it keeps
    bool sides[2];
} sinew_listed_pair;

// Replaces the records with these, which ascend, and gives them slots. One that does not act is kept only if a slot is
// left for it. Returns whether any state has changed.
bool sinew_list_pairs(const sinew_pair_store *store, sinew_listed_pair *pairs, size_t count);

// Once the model is linked.
void sinew_size_pair_slots(sinew_model *model);
// Makes the memories of new arrays, and renumbers those of the rest.
void sinew_match_pair_memories(sinew_model *model);
// Before they are saved or the cells are dropped.
void sinew_update_pair_memories(sinew_model *model);
// Into or out of the archive's open record.
void sinew_archive_pair_memories(sinew_model *model, sinew_array *array, struct sinew_archive *archive);
// The spare records become the present ones.
void sinew_adopt_spare_records(sinew_pair_memory *memory);
void sinew_free_pair_memories(sinew_array *array);

#endif
