#include "base/replace.h"

#include "base/folder.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *sinew_resolve_path(sinew_arena *arena, const char *path) {
    char real[PATH_MAX], *rest = NULL;
    char *resolved = sinew_print(arena, "%s", *path == '/' || !realpath(".", real) ? "" : real);
    for (const char *part = strtok_r(sinew_print(arena, "%s", path), "/", &rest); part;
         part = strtok_r(NULL, "/", &rest)) {
        char *slash = strrchr(resolved, '/');
        if (strcmp(part, "..") == 0 && slash) *slash = '\0';
        if (strcmp(part, "..") == 0 || strcmp(part, ".") == 0) continue;
        resolved = sinew_print(arena, "%s/%s", resolved, part);
        if (realpath(resolved, real)) resolved = sinew_print(arena, "%s", real);
    }
    return *resolved ? resolved : sinew_print(arena, "/");
}

const char *sinew_obstacle_to_replacing(sinew_arena *arena, const char *path) {
    size_t length = strlen(path), folder_length = (size_t)(strrchr(path, '/') + 1 - path);
    if (length >= PATH_MAX || length - folder_length > NAME_MAX) return strerror(ENAMETOOLONG);
    struct stat status = {0};
    sinew_obstacle obstacle = sinew_folder_foresee(path, length, &status);
    if (obstacle.cause && obstacle.length < length)
        return sinew_print(arena, "'%.*s': %s", (int)obstacle.length, path, obstacle.cause);
    return obstacle.cause;
}

int sinew_write_whole(int file, const void *bytes, size_t size) {
    for (size_t written = 0; written < size;) {
        ssize_t count = write(file, (const char *)bytes + written, size - written);
        if (count < 0 && errno != EINTR) return errno;
        if (count > 0) written += (size_t)count;
    }
    return 0;
}

// So that the new name outlasts a power cut. Not every folder allows it, and the file is whole either way.
static void sync_folder(int folder) {
    int readable = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (readable < 0) return;
    fsync(readable);
    close(readable);
}

static int replace_in(int folder, const char *name, const void *bytes, size_t size) {
    struct stat old;
    bool exists = fstatat(folder, name, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode);
    char draft[64];
    int file = -1;
    for (unsigned attempt = 0; file < 0; attempt++) {
        snprintf(draft, sizeof draft, "sinew-%ld-%u.part", (long)getpid(), attempt);
        file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
        if (file < 0 && errno != EEXIST) return errno;
    }
    if (exists) fchmod(file, old.st_mode & 0777);
    int error = sinew_write_whole(file, bytes, size);
    if (!error && fsync(file) != 0) error = errno;
    if (close(file) != 0 && !error) error = errno;
    if (!error && renameat(folder, draft, folder, name) != 0) error = errno;
    if (error)
        unlinkat(folder, draft, 0);
    else
        sync_folder(folder);
    return error;
}

int sinew_replace_file(const char *path, const void *bytes, size_t size) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder_path[PATH_MAX];
    snprintf(folder_path, sizeof folder_path, "%.*s", (int)(name - path), path);
    int folder = sinew_folder_open(folder_path);
    if (folder < 0) return errno;
    int error = replace_in(folder, name, bytes, size);
    close(folder);
    return error;
}
