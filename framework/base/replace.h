// Replacing a file whole: whatever fails or kills the process, the path holds either the old contents or the new.
#ifndef SINEW_BASE_REPLACE_H
#define SINEW_BASE_REPLACE_H

#include "base/arena.h"

// The absolute path with no symbolic link, "." or "..". Its last parts need not exist.
char *sinew_resolve_path(sinew_arena *arena, const char *path);
// What would stop a resolved path from being replaced, or NULL. It touches nothing.
const char *sinew_obstacle_to_replacing(sinew_arena *arena, const char *path);
// Returns 0 or an errno.
int sinew_write_whole(int file, const void *bytes, size_t size);
// Makes the folders that are missing, and replaces a link rather than what it leads to. Returns 0 once the new file is
// on the disk, or else an errno.
int sinew_replace_file(const char *path, const void *bytes, size_t size);

#endif
