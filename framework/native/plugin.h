// Plugins: shared objects with module types, and C files that are first compiled into such.
#ifndef SINEW_NATIVE_PLUGIN_H
#define SINEW_NATIVE_PLUGIN_H

#include "model/hooks/statics.h"
#include "model/model.h"
#include "native/compiler.h"

typedef struct sinew_loaded_plugin {
    void *library;
    const sinew_plugin *types;
    const sinew_source *object; // the bytes of the shared object
    const char *remarks;        // the compiler's warnings, and ours about the cache; or empty
    sinew_statics *statics;     // or NULL
    // For one that came as C.
    sinew_words files; // all that the compiler read, by absolute path
    uint64_t digest;   // of those
} sinew_loaded_plugin;

typedef SINEW_LIST_OF(sinew_loaded_plugin) sinew_plugins;

// Adds it to the list, and its types to the model.
void sinew_open_plugin(sinew_model *model, sinew_plugins *plugins, const char *path);
void sinew_close_plugins(sinew_plugins *plugins);

#endif
