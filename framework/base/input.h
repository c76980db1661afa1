// Reading a whole file.
#ifndef SINEW_BASE_INPUT_H
#define SINEW_BASE_INPUT_H

#include "base/arena.h"
#include <sys/stat.h>

// As sinew_files_read(), but it reports which file it read in `status` instead of remembering it.
const sinew_source *sinew_read_whole(sinew_arena *arena, const char *path, const sinew_place *named_at, size_t limit,
                                     struct stat *status);
// The name under which it reads `path`.
const char *sinew_input_name(sinew_arena *arena, const char *path, const sinew_place *named_at);

#endif
