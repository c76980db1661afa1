// From the C of a plan to a loaded library, through the cache.
#ifndef SINEW_NATIVE_BUILD_H
#define SINEW_NATIVE_BUILD_H

#include "native/plugin.h"

// `plugin` is what the code includes as "plugin.c", or NULL. If that cannot be compiled with the rest, as when they
// share a name, the result is NULL.
void *sinew_build_plan(sinew_arena *scratch, const char *code, const sinew_loaded_plugin *plugin);

#endif
