// Random numbers that are functions of a hash, so that other modules and their order cannot change them.
#ifndef SINEW_MODEL_RANDOM_H
#define SINEW_MODEL_RANDOM_H

#include "base/hash.h"
#include "model/model.h"

#include <math.h>

static inline uint64_t sinew_mix_path(uint64_t hash, const sinew_array *array, uint32_t element) {
    if (array->whole) element = array->originals[element], array = array->whole;
    for (; array->parent; element = sinew_parent_element(array, element), array = array->parent)
        if (!array->is_members) hash = sinew_mix(sinew_mix_text(hash, array->name), sinew_index_of(array, element));
    return hash;
}

// By Box and Muller's transform.
static inline double sinew_normal_from(uint64_t hash) {
    return sqrt(-2 * log(sinew_uniform_from(hash))) * cos(2 * M_PI * sinew_uniform_from(sinew_mix(hash, 1)));
}

#endif
