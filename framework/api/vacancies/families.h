// Sorting a model's modules into families, and those that can come and go into kinds.
#ifndef SINEW_API_VACANCIES_FAMILIES_H
#define SINEW_API_VACANCIES_FAMILIES_H

#include "model/nodes/node.h"

// It stays with its rows, as their occupants come and go.
typedef struct sinew_family {
    SINEW_LIST_OF(sinew_array *) arrays;  // in the order of their declarations
    SINEW_LIST_OF(sinew_row_ref) members; // the rows with which Gravity and its like act on it
    uint64_t shape, wiring;               // hashes of its arrays and links, and of its wires
    struct sinew_family_kind *kind;       // NULL if it cannot come and go
    bool bound, vacant;                   // `bound`: it cannot, even if others are like it
} sinew_family;

typedef SINEW_LIST_OF(sinew_family *) sinew_families;

// Families that differ only in their numbers.
typedef struct sinew_family_kind {
    sinew_families all, vacant;
    size_t following; // how many of the vacant are copies of the twin
    sinew_family *twin, *newest;
    size_t arrivals;
    bool full; // an arrival has found no room
} sinew_family_kind;

typedef struct sinew_family_index {
    sinew_model *model;
    uint32_t array_count; // any further arrays are those of a family that has no rows yet
    uint32_t *places;     // by array: in its family
    SINEW_LIST_OF(sinew_family_kind *) kinds;
} sinew_family_index;

sinew_family_index *sinew_index_families(sinew_model *model);

// These add to the family's hashes, or find it bound.
void sinew_describe_arrays(const sinew_family_index *index, sinew_family *family);
void sinew_describe_wire(const sinew_family_index *index, sinew_family *family, const sinew_node *wire);

// NULL for the time, a param and an intermediate result.
const sinew_family *sinew_family_at(const sinew_model *model, uint32_t cell);
// Whether it is the members of a link that finds them by itself, as Gravity's does.
bool sinew_finds_members(const sinew_array *array);

#endif
