// Locking, opening and publishing the outputs that have been claimed, and learning whether the writes reached them.

#include "base/folder.h"
#include "base/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// Descriptors from PLENTIFUL on are given back between writes, since a process is often allowed only 1024.
enum { PLENTIFUL = 128 };

void sinew_close_descriptor(int *descriptor) {
    if (*descriptor >= 0) close(*descriptor);
    *descriptor = -1;
}

typedef struct opening {
    sinew_files *files;
    sinew_output *output;
} opening;

static _Noreturn void fail_to_open(const opening *job, const char *cause) {
    sinew_raise(job->files->arena->fault, SINEW_FAILED, &job->output->place, "cannot write '%s': %s", job->output->path,
                cause);
}

static int output_folder(const opening *job) {
    sinew_files *files = job->files;
    if (files->folder_descriptor < 0) files->folder_descriptor = sinew_folder_open(files->folder);
    if (files->folder_descriptor < 0) fail_to_open(job, strerror(errno));
    return files->folder_descriptor;
}

static const char *present_name(const sinew_output *output, char draft[SINEW_DRAFT_NAME_SIZE]) {
    return output->is_draft ? sinew_draft_name(draft, output->name) : output->name;
}

// Whether the name of a written output now leads to another file.
static bool is_displaced(const sinew_files *files, const sinew_output *output) {
    char draft[SINEW_DRAFT_NAME_SIZE];
    struct stat status;
    return fstatat(files->folder_descriptor, present_name(output, draft), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           (status.st_dev != output->file->device || status.st_ino != output->file->number);
}

// ---- Locks ----

static void check_lock(sinew_fault *fault, int error, const sinew_place *place, const char *path) {
    if (error == EBUSY)
        sinew_refuse(fault, place, "another run is writing '%s'; wait for it to end, or write somewhere else", path);
    if (error) sinew_raise(fault, SINEW_FAILED, place, "cannot write '%s': %s", path, strerror(error));
}

void sinew_files_lock_output(sinew_files *files, sinew_output *output) {
    const opening job = {files, output};
    if (sinew_files_go_nowhere(files) || output->lock.held) return;
    const int error = sinew_take_lock(&files->lock_folders, output_folder(&job), output->name, &output->lock);
    check_lock(files->arena->fault, error, &output->place, output->path);
    if (!output->written || !is_displaced(files, output)) return;
    sinew_drop_lock(&output->lock);
    fail_to_open(&job, "another file has taken its place");
}

void sinew_files_lock(sinew_files *files) {
    if (files->locked) return;
    for (size_t k = 0; k < files->claimed.count; k++) sinew_files_lock_output(files, files->claimed.items[k]);
    files->locked = true;
}

void sinew_files_lock_path(sinew_files *files, const char *path, sinew_lock *lock) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder_path[PATH_MAX];
    snprintf(folder_path, sizeof folder_path, "%.*s", (int)(name - path), path);
    const int folder = sinew_folder_open(folder_path);
    const int error = folder < 0 ? errno : sinew_take_lock(&files->lock_folders, folder, name, lock);
    if (folder >= 0) close(folder);
    check_lock(files->arena->fault, error, NULL, path);
}

void sinew_files_unlock(sinew_files *files) {
    for (size_t k = 0; k < files->claimed.count; k++) sinew_drop_lock(&files->claimed.items[k]->lock);
    files->locked = false;
}

// ---- Drafts ----

// The disk may have changed since the check, so the old file is identified again. Returns whether it holds anything.
static bool check_old_file(const opening *job) {
    struct stat status;
    if (fstatat(output_folder(job), job->output->name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno != ENOENT) fail_to_open(job, strerror(errno));
        return false;
    }
    if (!S_ISREG(status.st_mode)) fail_to_open(job, "it is not a regular file");
    if (status.st_size > 0)
        sinew_check_use(job->files, job->output, sinew_disk_file_of(job->files, &status), SINEW_FAILED);
    return status.st_size > 0;
}

static void create_draft(void *context) {
    const opening *job = context;
    sinew_files *files = job->files;
    sinew_output *output = job->output;
    sinew_files_lock_output(files, output);
    check_old_file(job);
    output->descriptor = sinew_folder_create_draft(files->folder_descriptor, output->name);
    struct stat status;
    if (output->descriptor < 0 || fstat(output->descriptor, &status) != 0) fail_to_open(job, strerror(errno));
    output->file = sinew_disk_file_of(files, &status);
    output->file->output = output;
    output->file->is_input = false; // it may have the number of one that was deleted
    output->written = output->is_draft = true;
    files->drafts++;
}

bool sinew_files_have_drafts(const sinew_files *files) {
    return files->drafts > 0;
}

void sinew_files_publish_output(sinew_files *files, sinew_output *output, bool replacing) {
    const opening job = {files, output};
    if (!output->is_draft || (check_old_file(&job) && !replacing)) return;
    sinew_files_lock_output(files, output);
    if (sinew_folder_publish_draft(files->folder_descriptor, output->name) != 0) fail_to_open(&job, strerror(errno));
    output->is_draft = false;
    files->drafts--;
}

void sinew_files_publish(sinew_files *files, bool replacing) {
    for (size_t k = 0; files->drafts > 0 && k < files->claimed.count; k++)
        sinew_files_publish_output(files, files->claimed.items[k], replacing);
}

void sinew_close_output(sinew_files *files, sinew_output *output) {
    if (output->is_draft) {
        if (!is_displaced(files, output)) sinew_folder_discard_draft(files->folder_descriptor, output->name);
        output->written = output->is_draft = false;
        files->drafts--;
    }
    sinew_close_descriptor(&output->descriptor);
    sinew_drop_lock(&output->lock);
}

// ---- Writing ----

// For a file that was written or examined.
static void open_again(void *context) {
    const opening *job = context;
    sinew_files *files = job->files;
    sinew_output *output = job->output;
    char draft[SINEW_DRAFT_NAME_SIZE];
    if (!output->written) sinew_files_lock_output(files, output);
    output->descriptor = sinew_folder_open_file(output_folder(job), present_name(output, draft), O_RDWR);
    struct stat status;
    if (output->descriptor < 0 || fstat(output->descriptor, &status) != 0) fail_to_open(job, strerror(errno));
    sinew_disk_file *file = sinew_disk_file_of(files, &status);
    if (file != (output->written ? output->file : output->kept)) fail_to_open(job, "another file has taken its place");
    if (lseek(output->descriptor, 0, SEEK_END) < 0) fail_to_open(job, strerror(errno));
    if (!output->written) sinew_attach_output(files, output, file, SINEW_FAILED);
    output->written = true;
}

int sinew_files_open(sinew_files *files, sinew_output *output) {
    opening job = {files, output};
    if (!output->written) sinew_close_descriptor(&output->descriptor); // it was only examined
    if (sinew_files_go_nowhere(files) && (output->descriptor = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        fail_to_open(&job, strerror(errno));
    files->has_discarded |= files->has_no_folder;
    const bool anew = !output->written && !output->kept;
    if (output->descriptor < 0 && sinew_try(files->arena->fault, anew ? create_draft : open_again, &job) != SINEW_OK) {
        if (anew && output->descriptor >= 0) sinew_folder_discard_draft(files->folder_descriptor, output->name);
        sinew_close_descriptor(&output->descriptor);
        sinew_raise_again(files->arena->fault);
    }
    output->unconfirmed = !sinew_files_go_nowhere(files);
    return output->descriptor;
}

int sinew_files_examine(sinew_files *files, sinew_output *output) {
    if (output->written) return sinew_files_open(files, output);
    if (files->has_no_folder) return -1;
    const int flags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC | O_NOCTTY;
    sinew_close_descriptor(&output->descriptor);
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
    output->kept = status.st_size > 0 ? sinew_disk_file_of(files, &status) : NULL;
    if (!output->kept) sinew_close_descriptor(&output->descriptor);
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
