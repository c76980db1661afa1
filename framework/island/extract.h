// An island is a model of its own, taken out of the built one in time proportional to its size. It has some of the
// rows, and the elements of the expressions that they need. Plans, solvers and events cannot tell it from a whole.
//
// Cells that it reads outside its rows lie among its intermediate results. Those that a source changes are its inputs.
#ifndef SINEW_ISLAND_EXTRACT_H
#define SINEW_ISLAND_EXTRACT_H

#include "base/sort.h"
#include "island/partition.h"

// A followed state is a polynomial in s = (t - from)*rate. These are its cells, with the lowest coefficient first.
enum {
    SINEW_FROM,
    SINEW_RATE,
    SINEW_ERROR,
    SINEW_OFFSET,
    SINEW_COEFFICIENTS,
    SINEW_CURVE_DEGREE = 8,
    SINEW_CURVE_SIZE = 13
};

typedef struct sinew_island_input {
    uint32_t cell;
    uint32_t source; // an island
    uint32_t curve;  // the first of those cells, which lie the border's `count` apart; 0 for a held value
} sinew_island_input;

typedef struct sinew_island_map {
    uint32_t *origins;    // by cell: the whole's, or 0
    sinew_indices shown;  // its memory that observers can read
    sinew_indices hidden; // the rest of its memory
    sinew_indices given;  // the constants that a program may write
    SINEW_LIST_OF(sinew_island_input) inputs;
} sinew_island_map;

typedef struct sinew_extractor sinew_extractor;

// In the whole's scratch memory.
sinew_extractor *sinew_make_extractor(const sinew_partition *partition);
// Fills in the graph of `island`, which has only its arenas, with the whole's present values.
sinew_island_map sinew_extract_island(sinew_extractor *job, size_t index, sinew_model *island);
// The same for a patch that leaves no trace in the whole. It lacks the rows that cannot be copied, and its map shows
// the memory on its seam.
sinew_island_map sinew_extract_trial(sinew_extractor *job, size_t index, sinew_model *island);

// ---- Between the files of this folder ----

struct sinew_extractor {
    const sinew_partition *partition;
    const sinew_work *work;
    sinew_model *whole, *island;
    uint32_t most_alternatives; // of any condition; the whole has room for more
    // What the whole's things are in the island. Only `cells` and `formulas` are cleared for the next.
    uint32_t *cells;
    uint32_t *taken, *places; // by vertex: the latest island to have it, from 1; and its row or element there
    uint32_t stamp;
    sinew_table **tables;
    sinew_node **nodes; // by node of the work
    sinew_formula **formulas;
    uint32_t *stepped, *on_seam; // by row: the latest patch that it is so in, by its stamp

    // Of the present island.
    const sinew_batch_of_parts *batch;
    bool is_trial;
    SINEW_LIST_OF(sinew_keyed) vertices;
    sinew_indices origins;
};

// The island's instance in a row of the whole.
sinew_ref sinew_extracted_ref(const sinew_extractor *job, const sinew_array *array, uint32_t element);
// Also the breaks and the followers.
void sinew_extract_triggers(sinew_extractor *job);

// Whether the vertex is a row on the boundary of a patch, which has none of its wires or triggers.
bool sinew_is_boundary(const sinew_extractor *job, uint32_t vertex);
// Whether another island has the real one.
bool sinew_is_ghost(const sinew_extractor *job, uint32_t vertex);
// Gives the ghosts copies of their private data.
void sinew_copy_private_data(const sinew_extractor *job);
// Such a copy, of an instance of the whole.
void *sinew_ghost_data(const sinew_extractor *job, const sinew_array *array, uint32_t element);
// Leaves in the map of a patch only the cells that it answers for.
void sinew_hide_ghosts(const sinew_extractor *job, sinew_island_map *map);

#endif
