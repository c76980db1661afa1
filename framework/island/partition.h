// Dividing a model into islands, which step apart.
//
// A part is a set of rows with memory that depend on each other. A part that many others only read is a source: it
// reads no other, and they follow its dense output. With few readers it is quicker to step them all as one part.
//
// Stepping parts together is always right, only slower. So like parts share an island, for the vector lanes.
#ifndef SINEW_ISLAND_PARTITION_H
#define SINEW_ISLAND_PARTITION_H

#include "island/needs.h"
#include "plan/plan.h"

typedef struct sinew_batch_of_parts {
    sinew_indices rows; // those with memory
    size_t weight;      // in vertices
    bool is_source;
} sinew_batch_of_parts;

// It is in the model's scratch memory.
typedef struct sinew_partition {
    sinew_work work;
    SINEW_LIST_OF(sinew_batch_of_parts) islands; // sources first; none if the model is best stepped whole
    uint32_t *island_of;                         // by row with memory
} sinew_partition;

sinew_partition sinew_make_partition(sinew_plan *plan, bool with_fixtures);

// ---- Between the files of this folder ----

typedef struct sinew_reading_of_source {
    uint32_t reader, source; // vertices
} sinew_reading_of_source;

typedef SINEW_LIST_OF(sinew_reading_of_source) sinew_readings;

// Joins each part, and marks what is needed. Returns how the parts' roots still read each other.
sinew_readings sinew_find_parts(sinew_work *work);

#endif
