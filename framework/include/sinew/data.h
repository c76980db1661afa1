// Private data: what does not fit in variables, and how it goes into checkpoints.
#ifndef SINEW_DATA_H
#define SINEW_DATA_H

#include <sinew/descriptor.h>

// `self->data` points to the instance's private data, of this type. Hooks may change it; the update only reads it.
#define DATA(type) (PRIVATE, type)
// A number that the module finds for itself: SINEW_CONNECT writes it through sinew_own(), and then it never changes.
#define FIXED(shape, name, ...) HELD(shape, name, __VA_ARGS__, SINEW_DOT(fixed) = true)

// Once every module exists: adds probes, claims files and asks to observe.
#define SINEW_CONNECT(Name) SINEW_DEFINE_HOOK(Name, connect, void)
// When a checkpoint is saved, and when it is resumed: passes the private data that change to sinew_keep().
#define SINEW_ARCHIVE(Name) SINEW_DEFINE_HOOK(Name, archive, void)
// Last, if the instance has private data, and even if another hook failed: frees what no service gave.
#define SINEW_RELEASE(Name) SINEW_DEFINE_HOOK(Name, release, void)

// For a type that calls code which keeps state in statics. A model that has it runs on one thread, and its update,
// which must still give one answer for one input, may then write statics.
#define SINEW_NOT_THREAD_SAFE(Name) SINEW_FULFIL(bool, Name##_not_thread_safe, true)

// ---- Memory: any hook ----

// The instance's private data: `size` zeroed bytes at the first call, and the same bytes afterwards.
SINEW_API void *sinew_data(sinew_module *module, size_t size);
// For when the module's own malloc() fails. It does not return.
SINEW_API __attribute__((noreturn)) void sinew_fail_for_memory(sinew_module *module);
// Zeroed memory that lives as long as the module.
SINEW_API void *sinew_allocate(sinew_module *module, size_t count, size_t size);
// Zeroed memory that lives until the hook returns.
SINEW_API void *sinew_scratch(sinew_module *module, size_t count, size_t size);
// Refuses the model at `place`, or at the module, unless `count` things of `size` bytes would fit in memory beside its
// instances. Call it before taking memory by a size that the user chose. `things` is for the message: "rows".
SINEW_API void sinew_check_room(sinew_module *module, size_t count, size_t size, const char *things,
                                const sinew_place *place);
// Where a number of one of the instance's variables is, until the hook returns. SINEW_CONNECT may write a FIXED one.
// SINEW_ARCHIVE, and a follower that is settling in for the first time, may write a state.
SINEW_API double *sinew_own(sinew_module *module, const char *variable, size_t component);

// ---- Checkpoints: SINEW_ARCHIVE ----
// The hook makes the same calls to save and to restore. It restores after SINEW_INIT, or in the middle of a run.

SINEW_API bool sinew_restoring(sinew_module *module);
// Copies `size` bytes, which hold no pointers, into the checkpoint or back out of it.
SINEW_API void sinew_keep(sinew_module *module, void *bytes, size_t size);
// Saves and returns `count`, or returns the count that was saved. The items, of `item_size` bytes each, must follow.
SINEW_API size_t sinew_keep_count(sinew_module *module, size_t count, size_t item_size);

#endif
