// Reaching files inside a folder without ever leaving it. The folder may be a symbolic link; nothing inside it may.
// A `name` is relative, and has no empty, "." or ".." part. Every path is shorter than PATH_MAX.
#ifndef SINEW_BASE_FOLDER_H
#define SINEW_BASE_FOLDER_H

#include <limits.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct sinew_obstacle {
    const char *cause; // NULL if there is no obstacle
    size_t length;     // of the part of the path that is at fault; 0 for the current folder
} sinew_obstacle;

// Looks for what would stop `path` from being written, and touches nothing. The name starts at `path[inside]`.
// If the way is clear, `status` describes the file, or is zeroed when there is none yet.
sinew_obstacle sinew_folder_foresee(const char *path, size_t inside, struct stat *status);

// These make the folders that are missing, and return a descriptor, or -1 with errno set.
int sinew_folder_open(const char *path);
int sinew_folder_open_file(int folder, const char *name, int flags);
// The folder that holds `name`.
int sinew_folder_open_parent(int folder, const char *name);

// A draft lies beside the file that it is to replace, with that file's permissions. Its name follows from the file's,
// so one that a kill has left goes with the next.
enum { SINEW_DRAFT_NAME_SIZE = PATH_MAX + 32 };
const char *sinew_draft_name(char draft[SINEW_DRAFT_NAME_SIZE], const char *name);
// These take the file's name, and return -1 with errno set if they fail.
int sinew_folder_create_draft(int folder, const char *name);
// Puts it in the file's place. Other names of the old file, which may lie outside the folder, keep the old contents.
int sinew_folder_publish_draft(int folder, const char *name);
int sinew_folder_discard_draft(int folder, const char *name);

#endif
