// A module that follows some of its inputs through the steps.
#ifndef SINEW_MODEL_HOOKS_FOLLOWING_H
#define SINEW_MODEL_HOOKS_FOLLOWING_H

#include "model/model.h"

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

#endif
