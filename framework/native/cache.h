// Where compiled code is kept between runs. An entry is the start of a few paths, and is named by a hash.
#ifndef SINEW_NATIVE_CACHE_H
#define SINEW_NATIVE_CACHE_H

#include "base/arena.h"

// The folder that the environment asks for, or NULL.
const char *sinew_cache_folder(sinew_arena *arena);
// Makes the folder. NULL if there is none, or another user could write to it.
const char *sinew_cache_entry(sinew_arena *arena, uint64_t hash);
// Removes from the entry's cache what was made long ago.
void sinew_prune_cache(sinew_arena *arena, const char *entry);

#endif
