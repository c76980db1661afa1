// The breaks that modules announce in their own laws, for steps to land on.
#ifndef SINEW_MODEL_HOOKS_BREAKS_H
#define SINEW_MODEL_HOOKS_BREAKS_H

#include "model/model.h"

#include <sinew/services.h>

typedef struct sinew_breaks {
    sinew_array *array;
    uint32_t element;
    sinew_break_kind kind;
    const char *input; // or NULL for the time
    const double *values;
    size_t count;
    sinew_next_break *next; // instead of the values
    void *data;
    const char *gap; // instead of either: an expression, at whose zero the law switches
} sinew_breaks;

// The index of the first value that is NaN or less than the one before, or else `count`.
size_t sinew_first_out_of_order(sinew_module *module, const double *values, size_t count);

#endif
