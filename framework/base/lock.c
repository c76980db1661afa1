#include "base/lock.h"

#include "base/folder.h"
#include "base/hash.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// The kernel searches its locks one by one, but joins neighbours. So log[0].csv, log[1].csv and so on lie side by side.
static off_t byte_of(const char *name) {
    const char *bracket = strrchr(name, '[');
    char *rest = NULL;
    const uint64_t index = bracket ? strtoull(bracket + 1, &rest, 10) : 0;
    if (!bracket || bracket[1] < '0' || bracket[1] > '9' || index > UINT32_MAX)
        return (off_t)(sinew_mix_text(0, name) >> 2);
    const uint64_t before = sinew_mix_bytes(0, name, (size_t)(bracket - name));
    const uint64_t padding = bracket[1] == '0' ? (uint64_t)(rest - bracket) - 2 : 0;
    return (off_t)((sinew_mix_text(sinew_mix(before, padding), rest) >> 2) + index);
}

static bool set(const sinew_lock *lock, short type) {
    return fcntl(lock->folder, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = lock->byte, .l_len = 1}) == 0;
}

static bool another_has(const sinew_lock *lock) {
    struct flock asked = {.l_type = F_WRLCK, .l_start = lock->byte, .l_len = 1};
    return fcntl(lock->folder, F_OFD_GETLK, &asked) == 0 && asked.l_type != F_UNLCK;
}

// Returns -1 with errno set if it fails.
static int find_folder(sinew_lock_folders *folders, int parent) {
    struct stat status;
    if (fstat(parent, &status) != 0) return -1;
    for (size_t k = 0; k < folders->count; k++)
        if (folders->items[k].device == status.st_dev && folders->items[k].number == status.st_ino)
            return folders->items[k].descriptor;
    errno = EACCES;
    const int descriptor =
        folders->count < SINEW_MOST_LOCKED_FOLDERS ? openat(parent, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0) return -1;
    folders->items[folders->count].device = status.st_dev;
    folders->items[folders->count].number = status.st_ino;
    return folders->items[folders->count++].descriptor = descriptor;
}

// A folder takes only shared locks, so each comer marks the byte and then looks for other marks. Of two that meet,
// both step back, and one at least then finds the way clear.
int sinew_take_lock(sinew_lock_folders *folders, int folder, const char *name, sinew_lock *lock) {
    if (lock->held) return 0;
    const char *slash = strrchr(name, '/');
    const int parent = slash ? sinew_folder_open_parent(folder, name) : folder;
    if (parent < 0) return errno;
    *lock = (sinew_lock){.byte = byte_of(slash ? slash + 1 : name)};
    lock->folder = find_folder(folders, parent);
    const int error = errno;
    if (slash) close(parent);
    if (lock->folder < 0) return error == EACCES ? 0 : error;
    do {
        lock->held = set(lock, F_RDLCK);
        if (!another_has(lock)) return 0;
        sinew_drop_lock(lock);
    } while (!another_has(lock));
    return EBUSY;
}

void sinew_drop_lock(sinew_lock *lock) {
    if (lock->held) set(lock, F_UNLCK);
    lock->held = false;
}

void sinew_close_lock_folders(sinew_lock_folders *folders) {
    while (folders->count > 0) close(folders->items[--folders->count].descriptor);
}
