// Keeping two runs from writing one file. A lock is on the file's name, as a byte of its folder that the kernel holds
// for us. So it needs no file, outlasts a rename, and ends with the process however that ends.
#ifndef SINEW_BASE_LOCK_H
#define SINEW_BASE_LOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum { SINEW_MOST_LOCKED_FOLDERS = 64 }; // each takes a descriptor

// Start these zeroed.
typedef struct sinew_lock_folders {
    struct {
        dev_t device;
        ino_t number;
        int descriptor;
    } items[SINEW_MOST_LOCKED_FOLDERS];
    size_t count;
} sinew_lock_folders;

typedef struct sinew_lock {
    bool held;
    int folder;
    off_t byte;
} sinew_lock;

// Locks `name` in `folder`, as sinew_folder_open_file() takes them. Returns 0, EBUSY if another has it, or an errno.
// A folder that may not be read, or that is one too many, goes unguarded.
int sinew_take_lock(sinew_lock_folders *folders, int folder, const char *name, sinew_lock *lock);
void sinew_drop_lock(sinew_lock *lock);
// Drops every lock in them.
void sinew_close_lock_folders(sinew_lock_folders *folders);

#endif
