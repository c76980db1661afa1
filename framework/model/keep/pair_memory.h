// What one instance of a group has recorded of pairs. It follows its members, by their paths, across a new build and
// through a checkpoint.
#ifndef SINEW_MODEL_KEEP_PAIR_MEMORY_H
#define SINEW_MODEL_KEEP_PAIR_MEMORY_H

#include "base/archive.h"
#include "model/model.h"

typedef struct sinew_pair_memory {
    sinew_arena arena; // of its own, since islands step on threads
    double time;       // of the records; NaN before the first
    SINEW_LIST_OF(sinew_pair_record) records, spare;
    SINEW_LIST_OF(uint64_t) members; // a hash of the path of each
} sinew_pair_memory;

// The array may be an island's. NULL if its type remembers none.
sinew_pair_memory *sinew_pair_memory_of(const sinew_array *array, uint32_t element);
// Makes the memories of new arrays, and renumbers those of the rest.
void sinew_match_pair_memories(sinew_model *model);
// Into or out of the archive's open record.
void sinew_archive_pair_memories(sinew_model *model, sinew_array *array, sinew_archive *archive);
// The spare records become the present ones.
void sinew_adopt_spare_records(sinew_pair_memory *memory);
void sinew_free_pair_memories(sinew_array *array);

#endif
