#include "base/files.h"

#include "base/folder.h"
#include "base/input.h"
#include "base/ledger.h"
#include "base/replace.h"
#include <limits.h>
#include <stdio.h>

typedef struct output_group {
    sinew_name entry;
    sinew_output *first;
} output_group;

typedef struct input_file {
    sinew_name entry;
    const char *stand_in; // or NULL
} input_file;

sinew_files *sinew_files_create(sinew_arena *arena) {
    sinew_files *files = SINEW_NEW(arena, sinew_files, 1);
    *files = (sinew_files){.arena = arena, .folder = "", .folder_descriptor = -1};
    return files;
}

void sinew_files_destroy(sinew_files *files) {
    if (!files) return;
    for (size_t k = 0; k < files->claimed.count; k++) sinew_close_output(files, files->claimed.items[k]);
    sinew_close_lock_folders(&files->lock_folders);
    sinew_close_descriptor(&files->folder_descriptor);
}

sinew_disk_file *sinew_disk_file_of(sinew_files *files, const struct stat *status) {
    const uintmax_t key[] = {status->st_dev, status->st_ino};
    sinew_disk_file *file = sinew_names_make_bytes(files->arena, &files->disk_files, key, sizeof key, sizeof *file);
    file->device = status->st_dev;
    file->number = status->st_ino;
    return file;
}

const sinew_source *sinew_files_read(sinew_files *files, sinew_arena *arena, const char *path,
                                     const sinew_place *named_at, size_t limit) {
    struct stat status;
    const char *name = sinew_input_name(arena, path, named_at), *stand_in = sinew_files_stand_in(files, name);
    if (files->sealed && !stand_in) sinew_refuse(arena->fault, named_at, "'%s' was not packed with this model", name);
    sinew_source source = *sinew_read_whole(arena, stand_in ? stand_in : path, named_at, limit, &status);
    source.name = name;
    sinew_disk_file_of(files, &status)->is_input = true;
    sinew_names_make(files->arena, &files->inputs, name, sizeof(input_file));
    return sinew_duplicate(arena, &source, 1, sizeof source);
}

const sinew_name *sinew_files_inputs(const sinew_files *files) {
    return files->inputs;
}

void sinew_files_substitute(sinew_files *files, const char *name, const char *path) {
    input_file *input = sinew_names_make(files->arena, &files->inputs, name, sizeof *input);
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

// The files of a study are finished, and no longer claimed.
static bool has_begun_to_write(const sinew_files *files) {
    for (size_t k = 0; files->folder_descriptor >= 0 && k < files->claimed.count; k++)
        if (files->claimed.items[k]->written || files->claimed.items[k]->kept) return true;
    return files->has_discarded;
}

void sinew_files_set_folder(sinew_files *files, const char *folder) {
    size_t length = folder ? strlen(folder) : 0;
    if (has_begun_to_write(files))
        sinew_refuse(files->arena->fault, NULL, "the output folder cannot change once the run has begun to write");
    if (length + 1 >= PATH_MAX) sinew_refuse(files->arena->fault, NULL, "the output folder's path is too long");
    if (length == 0 || strcmp(folder, ".") == 0)
        files->folder = "";
    else
        files->folder = sinew_print(files->arena, "%s%s", folder, folder[length - 1] == '/' ? "" : "/");
    files->has_no_folder = !folder;
    if (files->folder_descriptor >= 0) sinew_files_start_afresh(files);
    files->locked = false;
    SINEW_EACH_NAMED(sinew_output, output, files->outputs) locate(files, output);
}

bool sinew_files_have_folder(const sinew_files *files) {
    return !files->has_no_folder;
}

void sinew_files_start_afresh(sinew_files *files) {
    SINEW_EACH_NAMED(sinew_output, output, files->outputs) {
        sinew_close_output(files, output);
        output->written = output->unconfirmed = false;
        output->kept = NULL;
        output->loss = 0;
    }
    files->locked = files->has_discarded = false;
    sinew_close_descriptor(&files->folder_descriptor);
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

static bool is_taken(const sinew_output *output) {
    return output && (output->claimed || output->written);
}

static sinew_output *output_named(sinew_files *files, const char *name) {
    sinew_output *output = sinew_names_make(files->arena, &files->outputs, name, sizeof *output);
    if (output->name) return output;
    output->name = output->entry.hh.key;
    output->descriptor = -1;
    locate(files, output);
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
    output_group *members =
        sinew_names_make_bytes(files->arena, &files->groups, (const void *)&group, sizeof group, sizeof *members);
    SINEW_APPEND(files->arena, files->claimed, output);
    output->index = files->claimed.count - 1;
    output->place = place ? *place : (sinew_place){0};
    output->claimed = true;
    output->kept = NULL;
    files->locked = false;
    output->next_in_group = members->first;
    members->first = output;
    return output;
}

void sinew_files_release(sinew_files *files, const void *group) {
    output_group *members = sinew_names_find_bytes(files->groups, (const void *)&group, sizeof group);
    if (!members) return;
    for (sinew_output *output = members->first; output; output = output->next_in_group) {
        sinew_close_output(files, output);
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

bool sinew_files_own_at(const sinew_files *files, size_t index) {
    const sinew_output *output = files->claimed.items[index];
    return output->written ? !output->is_draft : output->kept != NULL;
}

const char *sinew_output_path(const sinew_output *output) {
    return output->path;
}

// ---- Checking ----

void sinew_check_use(sinew_files *files, const sinew_output *output, const sinew_disk_file *file, sinew_status status) {
    const sinew_output *other = file->output;
    if (file->is_input)
        sinew_raise(files->arena->fault, status, &output->place,
                    "%s would overwrite '%s', which is an input of this model", output->owner, output->path);
    if (other && other != output && is_taken(other) && other->file == file)
        sinew_raise(files->arena->fault, status, &output->place,
                    "'%s' and '%s' are one file, which %s and %s both write", other->path, output->path, other->owner,
                    output->owner);
}

void sinew_attach_output(sinew_files *files, sinew_output *output, sinew_disk_file *file, sinew_status status) {
    sinew_check_use(files, output, file, status);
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
        if (status.st_mode) sinew_attach_output(files, output, sinew_disk_file_of(files, &status), SINEW_INVALID);
    } else if (!path[obstacle.length]) {
        sinew_refuse(fault, &output->place, "cannot write '%s': %s", path, obstacle.cause);
    } else {
        sinew_refuse(fault, &output->place, "cannot write '%s' because of '%.*s': %s", path,
                     obstacle.length ? (int)obstacle.length : 1, obstacle.length ? path : ".", obstacle.cause);
    }
}

void sinew_files_check(sinew_files *files) {
    if (sinew_files_go_nowhere(files)) return;
    sinew_output **outputs = files->claimed.items;
    for (size_t k = 0; k < files->claimed.count; k++)
        if (!outputs[k]->written) outputs[k]->file = NULL;
    for (size_t k = 0; k < files->claimed.count; k++) {
        if (outputs[k]->written)
            sinew_attach_output(files, outputs[k], outputs[k]->file, SINEW_INVALID);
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
    return stat(path, &status) == 0 && sinew_disk_file_of(files, &status)->is_input;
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
