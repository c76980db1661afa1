// The writable variables of a plugin, which its hooks may write and its updates may not.
//
// They are hashed whenever control passes between the host, a hook and the rest of the library, so a change shows who
// made it. The variables belong to the process, and so does their record: every simulation and thread shares it, and
// a write by an update counts against the plugin for as long as that stays loaded.
#ifndef SINEW_MODEL_HOOKS_STATICS_H
#define SINEW_MODEL_HOOKS_STATICS_H

#include "base/arena.h"

#include <sinew/descriptor.h>

typedef struct sinew_static {
    const char *name;
    const void *address;
    size_t size;
} sinew_static;

typedef struct sinew_statics sinew_statics;

// NULL if there are none. Close them before the plugin is unloaded.
sinew_statics *sinew_open_statics(sinew_fault *fault, const sinew_plugin *plugin, const char *file,
                                  const sinew_static *list, size_t count);
void sinew_close_statics(sinew_statics *statics);

// Around a public call. Between calls, the host may write them. These two and the last take NULL.
void sinew_begin_watching(sinew_statics *statics);
void sinew_end_watching(sinew_statics *statics);
// Runs `work(context)`, which may write them, as a hook does.
void sinew_allow_writes(sinew_statics *statics, sinew_fault *fault, void (*work)(void *), void *context);
// Runs `work(context)`, which calls only the update of `type`, and blames that for any write.
void sinew_forbid_writes(sinew_statics *statics, const sinew_type *type, void (*work)(void *), void *context);

// "the update of Fuse in fuse.c is not pure: it writes …", or NULL if no update has written one.
const char *sinew_describe_write(sinew_statics *statics, sinew_arena *arena);

#endif
