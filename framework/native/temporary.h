// Private folders to compile in. Each is locked while it is in use, and the lock ends with the process. So whoever
// makes one can tell which of its neighbours a kill has left behind, and removes them.
#ifndef SINEW_NATIVE_TEMPORARY_H
#define SINEW_NATIVE_TEMPORARY_H

#include "base/arena.h"
#include "base/lock.h"

typedef struct sinew_temporary_folder {
    const char *parent, *path;
    const char *local; // how the names of this machine's begin
    sinew_lock_folders locks;
} sinew_temporary_folder;

// How the paths of all those in `parent` begin.
const char *sinew_temporary_stem(sinew_arena *arena, const char *parent);
sinew_temporary_folder sinew_name_temporary_folder(sinew_arena *arena, const char *parent);
// These raise nothing. The first returns an errno, and needs the second only after a success.
int sinew_make_temporary_folder(sinew_temporary_folder *folder);
void sinew_remove_temporary_folder(sinew_temporary_folder *folder);

void sinew_remove_tree(const char *path);

#endif
