// Finds a number's place among ascending values in constant time, and remembers nothing between look-ups.
//
// The range is cut into equal buckets, each of which knows its first row. A crowded bucket is cut up again.
#ifndef SINEW_TABLE_INDEX_H
#define SINEW_TABLE_INDEX_H

#include <sinew/services.h>

typedef struct sinew_index {
    double origin, density, last_bucket;
    const uint32_t *firsts;           // by bucket, and one more
    const struct sinew_index **finer; // by bucket, for those with more than SINEW_CROWD rows; NULL to bisect them
} sinew_index;

enum { SINEW_CROWD = 8 };

// There must be at least one value.
sinew_index sinew_make_index(sinew_module *module, const double *values, size_t count);

// It never falls as `u` rises, rounding included, which is all that the search relies on.
static inline uint32_t sinew_bucket_of(const sinew_index *index, double u) {
    double place = (u - index->origin) * index->density;
    place = place > 0 ? place : 0;
    return (uint32_t)(place < index->last_bucket ? place : index->last_bucket);
}

// How many of the values are `u` or less.
static inline size_t sinew_count_up_to(const sinew_index *index, const double *values, double u) {
    size_t low = 0, high = 0;
    while (index) {
        uint32_t bucket = sinew_bucket_of(index, u);
        low = index->firsts[bucket];
        high = index->firsts[bucket + 1];
        index = high - low > SINEW_CROWD && index->finer ? index->finer[bucket] : NULL;
    }
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (values[middle] <= u)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static inline bool sinew_is_listed(const sinew_index *index, const double *values, double u) {
    const size_t count = sinew_count_up_to(index, values, u);
    return count > 0 && values[count - 1] == u;
}

#endif
