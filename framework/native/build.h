// From the C of a plan to a loaded library, through the cache.
#ifndef SINEW_NATIVE_BUILD_H
#define SINEW_NATIVE_BUILD_H

#include "native/compiler.h"

typedef struct sinew_build {
    const char *code;
    sinew_compiler with;
    const char *entry; // in the cache, or NULL
    void *library;
} sinew_build;

// Finds the compiler and the entry for the code. The others need this first.
void sinew_prepare_build(sinew_build *job, sinew_arena *arena);
// Loads the library if the cache has it.
bool sinew_find_built(sinew_build *job);
void sinew_build_plan(sinew_build *job);

#endif
