#include "base/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// O_PATH, because writing into a folder does not need the right to list it.
enum { FOLDER_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC };

static const char *start_of(char part[PATH_MAX], const char *path, size_t length) {
    snprintf(part, PATH_MAX, "%.*s", (int)length, path);
    return length ? part : ".";
}

static sinew_obstacle check_access(const char *path, size_t length, int mode) {
    char part[PATH_MAX];
    bool allowed = faccessat(AT_FDCWD, start_of(part, path, length), mode, AT_EACCESS) == 0;
    return (sinew_obstacle){allowed ? NULL : strerror(errno), length};
}

static const char *wrong_kind(mode_t mode, bool last) {
    if (S_ISLNK(mode)) return "it is a symbolic link, which could lead out of the output folder";
    if (!last) return S_ISDIR(mode) ? NULL : "it is not a folder";
    if (S_ISDIR(mode)) return "it is a folder";
    return S_ISREG(mode) ? NULL : "it is not a regular file";
}

sinew_obstacle sinew_folder_foresee(const char *path, size_t inside, struct stat *status) {
    char part[PATH_MAX];
    size_t reached = strspn(path, "/");
    while (path[reached]) {
        size_t end = reached + strspn(path + reached, "/");
        end += strcspn(path + end, "/");
        if (fstatat(AT_FDCWD, start_of(part, path, end), status, end > inside ? AT_SYMLINK_NOFOLLOW : 0) != 0) {
            if (errno != ENOENT) return (sinew_obstacle){strerror(errno), end};
            *status = (struct stat){0};
            return check_access(path, reached, W_OK | X_OK);
        }
        const char *cause = wrong_kind(status->st_mode, !path[end]);
        if (cause) return (sinew_obstacle){cause, end};
        reached = end;
    }
    return check_access(path, reached, W_OK);
}

static void close_keeping_errno(int descriptor) {
    int error = errno;
    close(descriptor);
    errno = error;
}

// Opens the folder that the first `length` bytes of `path` name, one part at a time.
static int descend(int from, const char *path, size_t length, int flags) {
    char parts[PATH_MAX], *rest = NULL;
    start_of(parts, path, length);
    int folder = openat(from, *path == '/' ? "/" : ".", FOLDER_FLAGS);
    for (char *part = strtok_r(parts, "/", &rest); part && folder >= 0; part = strtok_r(NULL, "/", &rest)) {
        int inner = openat(folder, part, FOLDER_FLAGS | flags);
        if (inner < 0 && errno == ENOENT && (mkdirat(folder, part, 0777) == 0 || errno == EEXIST))
            inner = openat(folder, part, FOLDER_FLAGS | flags);
        close_keeping_errno(folder);
        folder = inner;
    }
    return folder;
}

int sinew_folder_open(const char *path) {
    return descend(AT_FDCWD, path, strlen(path), 0);
}

int sinew_folder_open_file(int folder, const char *name, int flags) {
    flags |= O_NOFOLLOW | O_CLOEXEC | O_NOCTTY;
    const char *slash = strrchr(name, '/');
    if (!slash) return openat(folder, name, flags, 0666);
    int parent = descend(folder, name, (size_t)(slash - name), O_NOFOLLOW);
    if (parent < 0) return -1;
    int file = openat(parent, slash + 1, flags, 0666);
    close_keeping_errno(parent);
    return file;
}

int sinew_folder_unlink(int folder, const char *name) {
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    int parent = descend(folder, name, (size_t)(last - name), O_NOFOLLOW);
    if (parent < 0) return -1;
    int outcome = unlinkat(parent, last, 0);
    close_keeping_errno(parent);
    return outcome;
}
