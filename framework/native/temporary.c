#include "native/temporary.h"

#include "base/hash.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static const char prefix[] = "sinew-compiler-";

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void sinew_remove_tree(const char *path) {
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *sinew_temporary_stem(sinew_arena *arena, const char *parent) {
    return sinew_print(arena, "%s/%s", parent, prefix);
}

// Not by mkdtemp(), since the name must be locked before anyone can see it.
sinew_temporary_folder sinew_name_temporary_folder(sinew_arena *arena, const char *parent) {
    struct utsname system = {0};
    uname(&system);
    uint64_t drawn = 0;
    if (getrandom(&drawn, sizeof drawn, GRND_NONBLOCK) != sizeof drawn)
        drawn = sinew_mix((uint64_t)time(NULL), (uint64_t)gettid());
    const char *local = sinew_print(arena, "%s%08" PRIx32 "-", prefix, (uint32_t)sinew_mix_text(0, system.nodename));
    return (sinew_temporary_folder){
        .parent = parent, .path = sinew_print(arena, "%s/%s%016" PRIx64, parent, local, drawn), .local = local};
}

// Machines may share a home folder, but not their locks. So only its age tells that another's is abandoned.
static bool is_abandoned(sinew_temporary_folder *own, int parent, const char *name) {
    enum { DAY = 24 * 3600 };
    struct stat about;
    if (strncmp(name, prefix, strlen(prefix)) != 0 || fstatat(parent, name, &about, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISDIR(about.st_mode) || about.st_uid != geteuid())
        return false;
    sinew_lock lock = {0};
    if (sinew_take_lock(&own->locks, parent, name, &lock) != 0) return false;
    const bool unused = lock.held && strncmp(name, own->local, strlen(own->local)) == 0;
    sinew_drop_lock(&lock);
    return unused || time(NULL) - about.st_mtime > DAY;
}

static void remove_abandoned(sinew_temporary_folder *own, DIR *listing) {
    char path[PATH_MAX];
    for (const struct dirent *item; (item = readdir(listing));)
        if (is_abandoned(own, dirfd(listing), item->d_name) &&
            snprintf(path, sizeof path, "%s/%s", own->parent, item->d_name) < PATH_MAX)
            sinew_remove_tree(path);
}

int sinew_make_temporary_folder(sinew_temporary_folder *folder) {
    DIR *listing = opendir(folder->parent); // where that fails, nobody can find the folder to remove it
    int failure = 0;
    if (listing) {
        remove_abandoned(folder, listing);
        failure = sinew_take_lock(&folder->locks, dirfd(listing), strrchr(folder->path, '/') + 1, &(sinew_lock){0});
        closedir(listing);
    }
    if (!failure && mkdir(folder->path, S_IRWXU) != 0) failure = errno;
    if (failure) sinew_close_lock_folders(&folder->locks);
    return failure;
}

void sinew_remove_temporary_folder(sinew_temporary_folder *folder) {
    sinew_remove_tree(folder->path);
    sinew_close_lock_folders(&folder->locks);
}
