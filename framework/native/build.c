// An entry's object is ENTRY.so.
#include "native/build.h"

#include "base/hash.h"
#include "base/input.h"
#include "native/cache.h"
#include "native/object.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static const char *path_in_cache(const sinew_build *job, const char *ending) {
    return sinew_print(job->with.arena, "%s.%s", job->entry, ending);
}

static void *open_library(const char *path) {
    return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

static void compile(void *context) {
    sinew_build *job = context;
    sinew_arena *arena = job->with.arena;
    const char *source = sinew_put_file(&job->with, "plan.c", job->code, strlen(job->code));
    const char *object = sinew_print(arena, "%s/plan.so", job->with.folder);
    // Pairing scalars into vectors only lengthens the chain from one stage to the next.
    const char *arguments[] = {"-O2",
                               "-funswitch-loops",
                               "-ftree-vectorize",
                               "-fno-tree-slp-vectorize",
                               "-w",
                               "-pipe",
                               "-shared",
                               "-nostartfiles",
                               "-o",
                               object,
                               source,
                               "-lm",
                               NULL};
    if (!sinew_run_compiler(&job->with, arguments))
        sinew_raise(arena->fault, SINEW_FAILED, NULL, "the C compiler '%s' failed on the model's plan:\n%s",
                    *job->with.command.items, job->with.output);
    const char *kept = job->entry ? path_in_cache(job, "so") : NULL;
    job->library = open_library(kept && rename(object, kept) == 0 ? kept : object);
    if (!job->library) sinew_raise(arena->fault, SINEW_FAILED, NULL, "cannot load the compiled plan %s", dlerror());
}

bool sinew_find_built(sinew_build *job) {
    if (!job->entry) return false;
    const char *kept = path_in_cache(job, "so");
    if (access(kept, R_OK) == 0 &&
        !sinew_is_cut_short(sinew_read_whole(job->with.arena, kept, NULL, SIZE_MAX, &(struct stat){0})))
        job->library = open_library(kept);
    return job->library != NULL;
}

static void compile_unless_built(void *context) {
    sinew_build *job = context;
    if (!sinew_find_built(job)) sinew_in_fresh_folder(&job->with, job->entry, compile, job);
}

void sinew_prepare_build(sinew_build *job, sinew_arena *arena) {
    job->with = sinew_find_compiler(arena, "the model");
    job->entry = sinew_cache_entry(arena, sinew_mix_bytes(job->with.identity, job->code, strlen(job->code)));
}

// The ranks of a sweep all want the same code at once. One compiles it, and the others wait.
static int lock_entry(const sinew_build *job, const char *path) {
    const int lock = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    while (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !sinew_is_dismissed(&job->with))
        poll(NULL, 0, SINEW_HEARING_MILLISECONDS);
    return lock;
}

void sinew_build_plan(sinew_build *job) {
    sinew_arena *arena = job->with.arena;
    if (!job->entry) sinew_in_fresh_folder(&job->with, NULL, compile, job);
    if (!job->entry || sinew_find_built(job)) return;
    sinew_prune_cache(arena, job->entry);
    const char *lock_path = path_in_cache(job, "lock");
    const int lock = lock_entry(job, lock_path);
    const sinew_status status = sinew_try(arena->fault, compile_unless_built, job);
    unlink(lock_path);
    if (lock >= 0) close(lock);
    if (status != SINEW_OK) sinew_raise_again(arena->fault);
}
