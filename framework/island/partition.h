// Dividing a model into islands, which step apart.
//
// A part is a set of rows with memory that depend on each other. A part that many others only read is a source: it
// reads no other, and they follow its dense output. With few readers it is quicker to step them all as one part.
//
// Stepping parts together is always right, only slower. So like parts share an island, for the vector lanes.
//
// A large part with many events may be cut into patches, so that each event costs only its patch a step. A patch also
// steps ghosts: copies of the rows around its own, some layers deep. The rows beyond those are its boundary, which
// coasts on with the inputs that it began with. That is wrong, but the error takes time to get through the ghosts.
#ifndef SINEW_ISLAND_PARTITION_H
#define SINEW_ISLAND_PARTITION_H

#include "island/needs.h"
#include "plan/plan.h"

// In plain vertices: what a step costs beside the work on them, and the least that patches can gain on. Among many
// switches a vertex costs far more, and smaller parts gain too.
enum { SINEW_STEP_OVERHEAD = 1500, SINEW_LARGE_PART = 4000, SINEW_LEAST_CUT = 400 };

typedef struct sinew_batch_of_parts {
    sinew_indices rows; // those with memory
    size_t weight;      // in vertices, with the ghosts
    bool is_source;
    bool may_be_cut; // it is large or most of the model, and has events or switches

    bool is_patch;
    size_t own_weight;
    size_t copyable; // the first so many of the rows; nothing reads the others
    sinew_indices ghosts;
    sinew_indices seam; // the ghosts that its own rows read, and its own rows that other patches read
} sinew_batch_of_parts;

typedef struct sinew_division {
    bool with_fixtures;
    bool even_one;   // it is to have islands, though it would be best stepped whole
    int depth;       // of the ghosts, in layers; 0 for no patches
    double overhead; // of a step, in this model's vertices
} sinew_division;

// It is in the model's scratch memory.
typedef struct sinew_partition {
    sinew_work work;
    SINEW_LIST_OF(sinew_batch_of_parts) islands; // sources first; none if the model is best stepped whole
    uint32_t *island_of;                         // by row with memory
    uint32_t *patch_of; // by vertex: the island that has it for more than a ghost, from 1; or NULL without patches
    bool can_be_cut;    // though that may not pay
} sinew_partition;

sinew_partition sinew_make_partition(sinew_plan *plan, sinew_division how);

// ---- Between the files of this folder ----

typedef struct sinew_reading_of_source {
    uint32_t reader, source; // vertices
} sinew_reading_of_source;

typedef SINEW_LIST_OF(sinew_reading_of_source) sinew_readings;

// Joins each part, and marks what is needed. Returns how the parts' roots still read each other.
sinew_readings sinew_find_parts(sinew_work *work);
// Replaces an island by patches, unless its rows cannot be copied or too many of them would have to be.
void sinew_cut_into_patches(sinew_partition *partition, size_t island, sinew_division how);

#endif
