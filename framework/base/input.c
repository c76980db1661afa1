#include "base/input.h"

#include "base/machine.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_ROOM = 4096, SURELY_FITS = 64 << 20 };

typedef struct reading {
    sinew_arena *arena;
    sinew_source *source;
    const sinew_place *named_at;
    struct stat *status;
    size_t limit;
    int descriptor;
} reading;

static _Noreturn void refuse_error(const reading *job) {
    sinew_refuse(job->arena->fault, job->named_at, "cannot read '%s': %s", job->source->name, strerror(errno));
}

static void check_size(const reading *job, uintmax_t size) {
    if (size > job->limit)
        sinew_refuse(job->arena->fault, job->named_at, "'%s' is too large: the limit is %zu bytes", job->source->name,
                     job->limit);
}

static void check_file(reading *job) {
    sinew_fault *fault = job->arena->fault;
    const struct stat *status = job->status;
    if (fstat(job->descriptor, job->status) != 0) refuse_error(job);
    if (S_ISDIR(status->st_mode)) sinew_refuse(fault, job->named_at, "'%s' is a folder, not a file", job->source->name);
    // A model must not make the run wait on a terminal, or read /dev/zero.
    if (job->named_at && (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode)))
        sinew_refuse(fault, job->named_at, "'%s' is a device, not a file", job->source->name);
    check_size(job, (uintmax_t)status->st_size);
    if (status->st_size > SURELY_FITS && (uintmax_t)status->st_size > sinew_machine_memory())
        sinew_refuse(fault, job->named_at, "'%s' is too large: it has %.3g GB, and there is %.3g GB of memory",
                     job->source->name, (double)status->st_size / 1e9, (double)sinew_machine_memory() / 1e9);
}

// The size is only a first guess: a pipe has none.
static void read_all(void *context) {
    reading *job = context;
    check_file(job);
    if (job->named_at) job->arena->fault->working_on = *job->named_at;
    size_t size = 0, room = job->status->st_size > 0 ? (size_t)job->status->st_size + 1 : FIRST_ROOM;
    char *text = sinew_take(job->arena, room, 1);
    for (;;) {
        text = sinew_make_room(job->arena, text, size, &room, 1);
        size_t wanted = room - size;
        if (wanted > job->limit - size) wanted = job->limit - size + 1;
        ssize_t count = read(job->descriptor, text + size, wanted);
        if (count == 0) break;
        if (count < 0) refuse_error(job);
        size += (size_t)count;
        check_size(job, size);
    }
    job->source->text = text;
    job->source->size = size;
}

const char *sinew_input_name(sinew_arena *arena, const char *path, const sinew_place *named_at) {
    const char *namer = named_at && named_at->source && *path != '/' ? named_at->source->name : "";
    const char *slash = strrchr(namer, '/');
    return sinew_print(arena, "%.*s%s", slash ? (int)(slash + 1 - namer) : 0, namer, path);
}

const sinew_source *sinew_read_whole(sinew_arena *arena, const char *path, const sinew_place *named_at, size_t limit,
                                     struct stat *status) {
    if (!*path) sinew_refuse(arena->fault, named_at, "the file name is empty");
    sinew_source *source = SINEW_NEW(arena, sinew_source, 1);
    source->name = sinew_input_name(arena, path, named_at);

    reading job = {arena, source, named_at, status, limit, open(source->name, O_RDONLY | O_CLOEXEC | O_NOCTTY)};
    if (job.descriptor < 0) refuse_error(&job);
    sinew_status outcome = sinew_try(arena->fault, read_all, &job);
    close(job.descriptor);
    if (outcome != SINEW_OK) sinew_raise_again(arena->fault);
    return source;
}
