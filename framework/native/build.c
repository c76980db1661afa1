// An entry's object is ENTRY.so. ENTRY.clash says that its plugin cannot be compiled with the rest.
#include "native/build.h"

#include "base/hash.h"
#include "base/input.h"
#include "native/cache.h"
#include "native/object.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static const char *path_in_cache(const sinew_build *job, const char *ending) {
    return sinew_print(job->with.arena, "%s.%s", job->entry, ending);
}

// Lazily, since the hooks of a plugin may name what the program does not export.
static void *open_library(const char *path) {
    return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

// Through a link, so that its name never stands in the code.
static const char *offer_plugin(const sinew_build *job) {
    sinew_arena *arena = job->with.arena;
    const char *link = sinew_print(arena, "%s/plugin.c", job->with.folder);
    if (symlink(job->plugin->source, link) != 0)
        sinew_raise(arena->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", link, strerror(errno));
    return dirname(sinew_print(arena, "%s", job->plugin->source));
}

static void compile(void *context) {
    sinew_build *job = context;
    sinew_arena *arena = job->with.arena;
    const char *source = sinew_put_file(&job->with, "plan.c", job->code, strlen(job->code));
    const char *object = sinew_print(arena, "%s/plan.so", job->with.folder);
    const char *beside = job->plugin ? offer_plugin(job) : job->with.folder;
    // Pairing scalars into vectors only lengthens the chain from one stage to the next.
    const char *arguments[] = {"-O2",
                               "-ftree-vectorize",
                               "-fno-tree-slp-vectorize",
                               "-w",
                               "-pipe",
                               "-iquote",
                               beside,
                               "-shared",
                               "-nostartfiles",
                               "-o",
                               object,
                               source,
                               "-lm",
                               NULL};
    const bool compiled = sinew_run_compiler(&job->with, arguments);
    if (job->plugin && !sinew_is_unedited(arena, job->plugin)) return;
    if (!compiled && job->plugin && strstr(job->with.output, "plugin.c:")) {
        if (job->entry) rename(sinew_put_file(&job->with, "clash", "", 0), path_in_cache(job, "clash"));
        return;
    }
    if (!compiled)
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
    return job->library || access(path_in_cache(job, "clash"), F_OK) == 0;
}

static void compile_unless_built(void *context) {
    sinew_build *job = context;
    if (!sinew_find_built(job)) sinew_in_fresh_folder(&job->with, job->entry, compile, job);
}

void sinew_prepare_build(sinew_build *job, sinew_arena *arena) {
    job->with = sinew_find_compiler(arena, "the model");
    const uint64_t setting = sinew_mix(job->with.identity, job->plugin ? job->plugin->digest : 0);
    job->entry = sinew_cache_entry(arena, sinew_mix_bytes(setting, job->code, strlen(job->code)));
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
