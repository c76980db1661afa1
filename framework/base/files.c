#include "base/files.h"

#include "base/folder.h"
#include "base/input.h"
#include "base/names.h"
#include "base/replace.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

// Descriptors from PLENTIFUL on are given back between writes, since a process is often allowed only 1024.
enum { PLENTIFUL = 128, KEY_SIZE = 40 };

// Outputs and the records below are reused, so rebuilding a model again and again costs little memory.
struct sinew_output {
    sinew_name entry;
    const char *name, *path, *owner;
    sinew_place place;
    sinew_output *next_in_group;
    struct disk_file *file; // what the name led to, when last checked or opened
    struct disk_file *kept; // one that was examined, and is to be continued
    size_t index;           // among the claimed
    int descriptor;
    int loss; // the errno that told of a lost write, or 0
    bool claimed, written;
    bool unconfirmed; // opened for writing since sinew_files_confirm()
};

// A file that exists, whatever its names.
typedef struct disk_file {
    sinew_name entry;
    sinew_output *output;
    bool is_input;
} disk_file;

typedef struct output_group {
    sinew_name entry;
    sinew_output *first;
} output_group;

typedef struct input_file {
    sinew_name entry;
    const char *stand_in; // or NULL
} input_file;

struct sinew_files {
    sinew_arena *arena;
    const char *folder;    // empty, or ending in a slash
    const char *subfolder; // or NULL
    int folder_descriptor; // held, so that the program may change its current folder during a run
    sinew_name *outputs, *groups, *disk_files, *inputs;
    SINEW_LIST_OF(sinew_output *) claimed;
    bool muted, sealed;
};

sinew_files *sinew_files_create(sinew_arena *arena) {
    sinew_files *files = SINEW_NEW(arena, sinew_files, 1);
    *files = (sinew_files){.arena = arena, .folder = "", .folder_descriptor = -1};
    return files;
}

static void close_descriptor(int *descriptor) {
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
}

void sinew_files_destroy(sinew_files *files) {
    if (!files) return;
    for (size_t k = 0; k < files->claimed.count; k++) close_descriptor(&files->claimed.items[k]->descriptor);
    close_descriptor(&files->folder_descriptor);
}

static void *find_or_add(sinew_files *files, sinew_name **table, const char *key, size_t size) {
    sinew_name *entry = sinew_names_find(*table, key);
    return entry ? entry : sinew_names_make(files->arena, table, key, size);
}

static disk_file *disk_file_of(sinew_files *files, const struct stat *status) {
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%jx:%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    return find_or_add(files, &files->disk_files, key, sizeof(disk_file));
}

const sinew_source *sinew_files_read(sinew_files *files, sinew_arena *arena, const char *path,
                                     const sinew_place *named_at, size_t limit) {
    struct stat status;
    const char *name = sinew_input_name(arena, path, named_at), *stand_in = sinew_files_stand_in(files, name);
    if (files->sealed && !stand_in) sinew_refuse(arena->fault, named_at, "'%s' was not packed with this model", name);
    sinew_source source = *sinew_read_whole(arena, stand_in ? stand_in : path, named_at, limit, &status);
    source.name = name;
    disk_file_of(files, &status)->is_input = true;
    find_or_add(files, &files->inputs, name, sizeof(input_file));
    return sinew_duplicate(arena, &source, 1, sizeof source);
}

const sinew_name *sinew_files_inputs(const sinew_files *files) {
    return files->inputs;
}

void sinew_files_substitute(sinew_files *files, const char *name, const char *path) {
    input_file *input = find_or_add(files, &files->inputs, name, sizeof *input);
    input->stand_in = sinew_copy_text(files->arena, path, strlen(path));
    files->sealed = true;
}

const char *sinew_files_stand_in(const sinew_files *files, const char *name) {
    const input_file *input = sinew_names_find(files->inputs, name);
    return input ? input->stand_in : NULL;
}

// ---- Claiming ----

static void locate(sinew_files *files, sinew_output *output) {
    output->path = sinew_print(files->arena, "%s%s", files->folder, output->name);
}

void sinew_files_set_folder(sinew_files *files, const char *folder) {
    size_t length = strlen(folder);
    if (files->folder_descriptor >= 0)
        sinew_refuse(files->arena->fault, NULL, "the output folder cannot change once a file has been written");
    if (length + 1 >= PATH_MAX) sinew_refuse(files->arena->fault, NULL, "the output folder's path is too long");
    if (length == 0 || strcmp(folder, ".") == 0)
        files->folder = "";
    else
        files->folder = sinew_print(files->arena, "%s%s", folder, folder[length - 1] == '/' ? "" : "/");
    SINEW_EACH_NAMED(sinew_output, output, files->outputs) locate(files, output);
}

void sinew_files_set_subfolder(sinew_files *files, const char *name) {
    files->subfolder = sinew_print(files->arena, "%s", name);
}

const char *sinew_files_folder(const sinew_files *files) {
    return files->folder;
}

void sinew_files_mute(sinew_files *files) {
    files->muted = true;
}

// Gives every spelling of a name one form. Returns what is wrong with the name, or NULL.
static const char *normalise(const char *name, char normal[PATH_MAX]) {
    if (*name == '/') return "is an absolute path, but a model writes only inside the output folder";
    if (strlen(name) >= PATH_MAX) return "is too long";
    for (const char *byte = name; *byte; byte++)
        if ((unsigned char)*byte < ' ' || *byte == 0x7F) return "holds a control character";
    char *end = normal;
    for (;; name++) {
        size_t length = strcspn(name, "/");
        bool only_dots = strspn(name, ".") == length;
        if (only_dots && length == 2) return "has '..' in it, but a model writes only inside the output folder";
        if (length > NAME_MAX) return "is too long";
        bool skipped = only_dots && length < 2;
        if (!skipped) end += snprintf(end, length + 2, "%.*s%s", (int)length, name, name[length] ? "/" : "");
        name += length;
        if (!*name) return skipped ? "does not end in the name of a file" : NULL;
    }
}

static output_group *group_of(sinew_files *files, const void *tag, bool add) {
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%p", tag);
    return add ? find_or_add(files, &files->groups, key, sizeof(output_group)) : sinew_names_find(files->groups, key);
}

static bool is_taken(const sinew_output *output) {
    return output && (output->claimed || output->written);
}

static sinew_output *output_named(sinew_files *files, const char *name) {
    sinew_output *output = sinew_names_find(files->outputs, name);
    if (output) return output;
    output = SINEW_NEW(files->arena, sinew_output, 1);
    output->name = sinew_copy_text(files->arena, name, strlen(name));
    output->descriptor = -1;
    locate(files, output);
    sinew_names_add(files->arena, &files->outputs, &output->entry, output->name);
    return output;
}

sinew_output *sinew_files_claim(sinew_files *files, const char *name, const sinew_place *place, const char *owner,
                                const void *group) {
    sinew_fault *fault = files->arena->fault;
    char normal[PATH_MAX];
    const char *flaw = normalise(name, normal);
    if (flaw) sinew_refuse(fault, place, "the file name '%.300s' %s", name, flaw);
    sinew_output *output =
        output_named(files, files->subfolder ? sinew_print(files->arena, "%s/%s", files->subfolder, normal) : normal);
    if (output->claimed)
        sinew_refuse(fault, place, "%s and %s both write '%s'; give one another file", output->owner, owner, normal);
    if (output->written)
        sinew_refuse(fault, place, "'%s' holds what %s wrote earlier in this run; give %s another file", normal,
                     output->owner, owner);

    if (!output->owner || strcmp(output->owner, owner) != 0)
        output->owner = sinew_copy_text(files->arena, owner, strlen(owner));
    output_group *members = group_of(files, group, true);
    SINEW_APPEND(files->arena, files->claimed, output);
    output->index = files->claimed.count - 1;
    output->place = place ? *place : (sinew_place){0};
    output->claimed = true;
    output->kept = NULL;
    output->next_in_group = members->first;
    members->first = output;
    return output;
}

void sinew_files_release(sinew_files *files, const void *group) {
    output_group *members = group_of(files, group, false);
    if (!members) return;
    for (sinew_output *output = members->first; output; output = output->next_in_group) {
        close_descriptor(&output->descriptor);
        output->claimed = false;
        sinew_output *last = files->claimed.items[--files->claimed.count];
        files->claimed.items[output->index] = last;
        last->index = output->index;
    }
    members->first = NULL;
}

const char *sinew_files_output_at(const sinew_files *files, size_t index) {
    return index < files->claimed.count ? files->claimed.items[index]->path : NULL;
}

const char *sinew_output_path(const sinew_output *output) {
    return output->path;
}

// ---- Checking ----

// Ties an output to the file that its name leads to, unless that file has another use.
static void attach(sinew_files *files, sinew_output *output, disk_file *file, sinew_status status) {
    const sinew_output *other = file->output;
    if (file->is_input)
        sinew_raise(files->arena->fault, status, &output->place,
                    "%s would overwrite '%s', which is an input of this model", output->owner, output->path);
    if (other && other != output && is_taken(other) && other->file == file)
        sinew_raise(files->arena->fault, status, &output->place,
                    "'%s' and '%s' are one file, which %s and %s both write", other->path, output->path, other->owner,
                    output->owner);
    file->output = output;
    output->file = file;
}

static void check_subfolders(sinew_files *files, const sinew_output *output) {
    char folder[PATH_MAX];
    for (const char *slash = strchr(output->name, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - output->name), output->name);
        const sinew_output *other = sinew_names_find(files->outputs, folder);
        if (is_taken(other))
            sinew_refuse(files->arena->fault, &output->place, "%s needs '%s' as a folder, but %s writes it as a file",
                         output->owner, folder, other->owner);
    }
}

static void check_unwritten(sinew_files *files, sinew_output *output) {
    sinew_fault *fault = files->arena->fault;
    const char *path = output->path;
    if (strlen(path) >= PATH_MAX)
        sinew_refuse(fault, &output->place, "the path of %s's file is too long", output->owner);
    check_subfolders(files, output);
    struct stat status;
    sinew_obstacle obstacle = sinew_folder_foresee(path, strlen(files->folder), &status);
    if (!obstacle.cause) {
        if (status.st_mode) attach(files, output, disk_file_of(files, &status), SINEW_INVALID);
    } else if (!path[obstacle.length]) {
        sinew_refuse(fault, &output->place, "cannot write '%s': %s", path, obstacle.cause);
    } else {
        sinew_refuse(fault, &output->place, "cannot write '%s' because of '%.*s': %s", path,
                     obstacle.length ? (int)obstacle.length : 1, obstacle.length ? path : ".", obstacle.cause);
    }
}

void sinew_files_check(sinew_files *files) {
    if (files->muted) return;
    sinew_output **outputs = files->claimed.items;
    for (size_t k = 0; k < files->claimed.count; k++)
        if (!outputs[k]->written) outputs[k]->file = NULL;
    for (size_t k = 0; k < files->claimed.count; k++) {
        if (outputs[k]->written)
            attach(files, outputs[k], outputs[k]->file, SINEW_INVALID);
        else
            check_unwritten(files, outputs[k]);
    }
}

// Whether one path is the other, or a folder on the way to it.
static bool overlap(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return (!*a && (!*b || *b == '/')) || (!*b && *a == '/');
}

bool sinew_files_is_input(sinew_files *files, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && disk_file_of(files, &status)->is_input;
}

const char *sinew_files_use_of(sinew_files *files, sinew_arena *arena, const char *path) {
    if (sinew_files_is_input(files, path)) return "it is an input of this model";
    const char *folder = sinew_resolve_path(arena, files->folder);
    for (size_t k = 0; k < files->claimed.count; k++) {
        const sinew_output *output = files->claimed.items[k];
        if (overlap(path, sinew_print(arena, "%s/%s", folder[1] ? folder : "", output->name)))
            return sinew_print(arena, "%s writes '%s'", output->owner, output->path);
    }
    return NULL;
}

// ---- Opening ----

typedef struct opening {
    sinew_files *files;
    sinew_output *output;
} opening;

static _Noreturn void fail_to_open(const opening *job, const char *cause) {
    sinew_raise(job->files->arena->fault, SINEW_FAILED, &job->output->place, "cannot write '%s': %s", job->output->path,
                cause);
}

// The disk may have changed since the check, so the file is identified before it is emptied. One that has other names
// too, which may lie outside the folder, is left to them.
static void open_output(void *context) {
    const opening *job = context;
    sinew_files *files = job->files;
    sinew_output *output = job->output;
    if (files->folder_descriptor < 0) files->folder_descriptor = sinew_folder_open(files->folder);
    if (files->folder_descriptor < 0) fail_to_open(job, strerror(errno));
    int flags = O_RDWR | (output->written || output->kept ? 0 : O_CREAT);
    output->descriptor = sinew_folder_open_file(files->folder_descriptor, output->name, flags);
    struct stat status;
    if (output->descriptor < 0 || fstat(output->descriptor, &status) != 0) fail_to_open(job, strerror(errno));
    if (!S_ISREG(status.st_mode)) fail_to_open(job, "it is not a regular file");

    disk_file *file = disk_file_of(files, &status);
    if (output->written || output->kept) {
        if (file != (output->written ? output->file : output->kept))
            fail_to_open(job, "another file has taken its place");
        if (lseek(output->descriptor, 0, SEEK_END) < 0) fail_to_open(job, strerror(errno));
        if (!output->written) attach(files, output, file, SINEW_FAILED);
        output->written = true;
        return;
    }
    if (status.st_size == 0) { // a new file may have the number of one that was deleted
        file->is_input = false;
        if (file->output && file->output->descriptor < 0) file->output = NULL;
    }
    attach(files, output, file, SINEW_FAILED);
    if (status.st_nlink > 1) {
        close_descriptor(&output->descriptor);
        if (sinew_folder_unlink(files->folder_descriptor, output->name) != 0) fail_to_open(job, strerror(errno));
        open_output(context);
        return;
    }
    if (status.st_size > 0 && ftruncate(output->descriptor, 0) != 0) fail_to_open(job, strerror(errno));
    output->written = true;
}

int sinew_files_open(sinew_files *files, sinew_output *output) {
    opening job = {files, output};
    if (!output->written) close_descriptor(&output->descriptor); // it was only examined
    if (files->muted && (output->descriptor = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        fail_to_open(&job, strerror(errno));
    if (output->descriptor < 0 && sinew_try(files->arena->fault, open_output, &job) != SINEW_OK) {
        close_descriptor(&output->descriptor);
        sinew_raise_again(files->arena->fault);
    }
    output->unconfirmed = !files->muted;
    return output->descriptor;
}

int sinew_files_examine(sinew_files *files, sinew_output *output) {
    if (output->written) return sinew_files_open(files, output);
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | O_NOCTTY;
    close_descriptor(&output->descriptor);
    output->descriptor = files->folder_descriptor >= 0 ? openat(files->folder_descriptor, output->name, flags)
                                                       : open(output->path, flags);
    struct stat status = {0};
    if (output->descriptor < 0 ? errno != ENOENT : fstat(output->descriptor, &status) != 0)
        sinew_refuse(files->arena->fault, &output->place, "cannot read '%s': %s", output->path, strerror(errno));
    if (status.st_size > 0 && status.st_nlink > 1)
        sinew_refuse(files->arena->fault, &output->place,
                     "cannot continue '%s': it has another name (a hard link), which would change too; put a copy in "
                     "its place",
                     output->path);
    output->kept = status.st_size > 0 ? disk_file_of(files, &status) : NULL;
    if (!output->kept) close_descriptor(&output->descriptor);
    return output->descriptor;
}

void sinew_files_confirm(sinew_files *files) {
    for (size_t k = 0; k < files->claimed.count; k++) {
        sinew_output *output = files->claimed.items[k];
        if (output->unconfirmed && output->descriptor >= 0) {
            const int copy = dup(output->descriptor);
            if (copy < 0) fail_to_open(&(opening){files, output}, strerror(errno));
            if (close(copy) != 0) output->loss = errno;
        }
        output->unconfirmed = false;
        if (output->loss) fail_to_open(&(opening){files, output}, strerror(output->loss));
    }
}

void sinew_files_sync(sinew_files *files) {
    for (size_t k = 0; k < files->claimed.count; k++) {
        sinew_output *output = files->claimed.items[k];
        if (!output->written) continue;
        if (fdatasync(sinew_files_open(files, output)) != 0 && errno != EINVAL) output->loss = errno;
        sinew_rest_output(output);
    }
    sinew_files_confirm(files);
}

void sinew_rest_output(sinew_output *output) {
    if (output->descriptor < PLENTIFUL) return;
    if (close(output->descriptor) != 0) output->loss = errno;
    output->descriptor = -1;
}
