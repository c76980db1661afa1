#include "native/cache.h"

#include "native/temporary.h"

#include <dirent.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

const char *sinew_cache_folder(sinew_arena *arena) {
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (base && *base == '/') return sinew_print(arena, "%s/sinew", base);
    return home && *home == '/' ? sinew_print(arena, "%s/.cache/sinew", home) : NULL;
}

// Whether no other user can write into the folder, or swap it for their own by renaming a folder above it.
static bool is_private(char *folder) {
    struct stat about;
    if (stat(folder, &about) != 0 || about.st_uid != geteuid() || (about.st_mode & (S_IWGRP | S_IWOTH))) return false;
    while (strcmp(folder, "/") != 0) {
        folder = dirname(folder);
        if (stat(folder, &about) != 0 || (about.st_uid != geteuid() && about.st_uid != 0)) return false;
        bool shared = (about.st_mode & S_IWOTH) || ((about.st_mode & S_IWGRP) && about.st_gid != getegid());
        if (shared && !(about.st_mode & S_ISVTX)) return false;
    }
    return true;
}

const char *sinew_cache_entry(sinew_arena *arena, uint64_t hash) {
    const char *wanted = sinew_cache_folder(arena);
    if (!wanted) return NULL;
    for (size_t length = 1; length <= strlen(wanted); length++)
        if (wanted[length] == '/' || wanted[length] == '\0') mkdir(sinew_copy_text(arena, wanted, length), S_IRWXU);
    char folder[PATH_MAX];
    if (!realpath(wanted, folder) || access(folder, W_OK) != 0 || !is_private(sinew_print(arena, "%s", folder)))
        return NULL;
    return sinew_print(arena, "%s/%016" PRIx64, folder, hash);
}

void sinew_prune_cache(sinew_arena *arena, const char *entry) {
    enum { MONTH = 30 * 24 * 3600, HASH_DIGITS = 16 };
    const char *folder = dirname(sinew_print(arena, "%s", entry));
    DIR *listing = opendir(folder);
    for (const struct dirent *item; listing && (item = readdir(listing));) {
        char path[PATH_MAX];
        struct stat about;
        if (strspn(item->d_name, "0123456789abcdef") == HASH_DIGITS &&
            snprintf(path, sizeof path, "%s/%s", folder, item->d_name) < PATH_MAX && lstat(path, &about) == 0 &&
            time(NULL) - about.st_mtime > MONTH)
            sinew_remove_tree(path);
    }
    if (listing) closedir(listing);
}
