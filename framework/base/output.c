// Opening the outputs that have been claimed, and learning whether the writes reached them.

#include "base/folder.h"
#include "base/ledger.h"

#include <errno.h>
#include <fcntl.h>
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

    sinew_disk_file *file = sinew_disk_file_of(files, &status);
    if (output->written || output->kept) {
        if (file != (output->written ? output->file : output->kept))
            fail_to_open(job, "another file has taken its place");
        if (lseek(output->descriptor, 0, SEEK_END) < 0) fail_to_open(job, strerror(errno));
        if (!output->written) sinew_attach_output(files, output, file, SINEW_FAILED);
        output->written = true;
        return;
    }
    if (status.st_size == 0) { // a new file may have the number of one that was deleted
        file->is_input = false;
        if (file->output && file->output->descriptor < 0) file->output = NULL;
    }
    sinew_attach_output(files, output, file, SINEW_FAILED);
    if (status.st_nlink > 1) {
        sinew_close_descriptor(&output->descriptor);
        if (sinew_folder_unlink(files->folder_descriptor, output->name) != 0) fail_to_open(job, strerror(errno));
        open_output(context);
        return;
    }
    if (status.st_size > 0 && ftruncate(output->descriptor, 0) != 0) fail_to_open(job, strerror(errno));
    output->written = true;
}

int sinew_files_open(sinew_files *files, sinew_output *output) {
    opening job = {files, output};
    if (!output->written) sinew_close_descriptor(&output->descriptor); // it was only examined
    if (files->muted && (output->descriptor = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        fail_to_open(&job, strerror(errno));
    if (output->descriptor < 0 && sinew_try(files->arena->fault, open_output, &job) != SINEW_OK) {
        sinew_close_descriptor(&output->descriptor);
        sinew_raise_again(files->arena->fault);
    }
    output->unconfirmed = !files->muted;
    return output->descriptor;
}

int sinew_files_examine(sinew_files *files, sinew_output *output) {
    if (output->written) return sinew_files_open(files, output);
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
