#include "base/folder.h"

#include "base/hash.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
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
    size_t reached = strspn(path, "/"), parent = reached;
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
        parent = reached;
        reached = end;
    }
    const sinew_obstacle obstacle = check_access(path, reached, W_OK);
    return obstacle.cause ? obstacle : check_access(path, parent, W_OK | X_OK); // for its replacement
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

static const char *last_part(const char *name) {
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

int sinew_folder_open_parent(int folder, const char *name) {
    return descend(folder, name, (size_t)(last_part(name) - name), O_NOFOLLOW);
}

// Calls `act` with the folder that holds `name`, and the last part of that.
static int in_parent(int folder, const char *name, int (*act)(int parent, const char *last, int flags), int flags) {
    if (!strchr(name, '/')) return act(folder, name, flags);
    int parent = sinew_folder_open_parent(folder, name);
    if (parent < 0) return -1;
    int outcome = act(parent, last_part(name), flags);
    close_keeping_errno(parent);
    return outcome;
}

static int open_file(int parent, const char *last, int flags) {
    return openat(parent, last, flags | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY, 0666);
}

int sinew_folder_open_file(int folder, const char *name, int flags) {
    return in_parent(folder, name, open_file, flags);
}

// ---- Drafts ----

const char *sinew_draft_name(char draft[SINEW_DRAFT_NAME_SIZE], const char *name) {
    const char *last = last_part(name);
    snprintf(draft, SINEW_DRAFT_NAME_SIZE, "%.*ssinew-%016" PRIx64 ".part", (int)(last - name), name,
             sinew_mix_text(0, last));
    return draft;
}

static int discard_draft(int parent, const char *last, int flags) {
    char draft[SINEW_DRAFT_NAME_SIZE];
    return unlinkat(parent, sinew_draft_name(draft, last), flags);
}

static int create_draft(int parent, const char *last, int flags) {
    char name[SINEW_DRAFT_NAME_SIZE];
    discard_draft(parent, last, 0);
    const int draft = open_file(parent, sinew_draft_name(name, last), flags | O_CREAT | O_EXCL);
    struct stat old;
    if (draft >= 0 && fstatat(parent, last, &old, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(old.st_mode))
        fchmod(draft, old.st_mode & 0777);
    return draft;
}

static int publish_draft(int parent, const char *last, int flags) {
    (void)flags;
    char draft[SINEW_DRAFT_NAME_SIZE];
    return renameat(parent, sinew_draft_name(draft, last), parent, last);
}

int sinew_folder_create_draft(int folder, const char *name) {
    return in_parent(folder, name, create_draft, O_RDWR);
}

int sinew_folder_publish_draft(int folder, const char *name) {
    return in_parent(folder, name, publish_draft, 0);
}

int sinew_folder_discard_draft(int folder, const char *name) {
    return in_parent(folder, name, discard_draft, 0);
}
