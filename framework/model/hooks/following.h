// A module that follows some of its inputs through the steps.
#ifndef SINEW_MODEL_HOOKS_FOLLOWING_H
#define SINEW_MODEL_HOOKS_FOLLOWING_H

#include "model/table.h"

#include <sinew/follow.h>

typedef struct sinew_following {
    sinew_module module;
    const char **inputs;
    size_t count;
    sinew_follower *follower;
    void *data;
    bool done;
    const char *delayed; // the output, if it is a pure delay; or NULL
    bool *bypassed;
    SINEW_LIST_OF(sinew_echo) echoes;
} sinew_following;

static inline uint32_t sinew_cell_followed_by(const sinew_following *following, size_t input) {
    const sinew_array *array = following->module.array;
    return sinew_cell_of(sinew_variable_named(array->table, following->inputs[input]), 0,
                         sinew_row_of(array, following->module.element));
}

#endif
