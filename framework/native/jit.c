#include "native/jit.h"

#include "base/hash.h"
#include "base/thread.h"
#include "native/build.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

// It has memory and a fault of its own, so that its thread shares nothing with a simulation.
typedef struct sinew_compilation {
    sinew_jit *jit;
    sinew_fault fault;
    sinew_arena arena;
    sinew_build build;
    uint64_t hash;
    pthread_t thread;
    pid_t process; // the child of a fork() lacks the thread
} sinew_compilation;

typedef struct request {
    sinew_jit *jit;
    sinew_build build;
    sinew_urgency urgency;
    uint64_t hash;
    sinew_delivery delivery;
} request;

static sinew_delivery shelve(sinew_jit *jit, uint64_t hash, void *library) {
    jit->shapes[jit->shape_count].hash = hash;
    jit->shapes[jit->shape_count].library = library;
    jit->shape_count++;
    jit->missing = 0;
    return (sinew_delivery){library, true};
}

// ---- In the background ----

static void build(void *job) {
    sinew_build_plan(job);
}

static void *fulfil(void *context) {
    sinew_compilation *job = context;
    sinew_jit *jit = job->jit;
    const bool built = sinew_try(&job->fault, build, &job->build) == SINEW_OK;
    pthread_mutex_lock(&jit->lock);
    if (built) shelve(jit, job->hash, job->build.library);
    if (!built && !jit->dismissed) jit->failed = true;
    pthread_mutex_unlock(&jit->lock);
    jit->busy = false;
    return NULL;
}

static void discard(sinew_compilation *job) {
    sinew_clear(&job->arena);
    free(job);
}

static void join(sinew_jit *jit) {
    if (!jit->compilation) return;
    if (jit->compilation->process == getpid()) {
        pthread_join(jit->compilation->thread, NULL);
        discard(jit->compilation);
    }
    jit->busy = false;
    jit->compilation = NULL;
}

static void copy_request(void *context) {
    sinew_compilation *job = context;
    job->build.code = sinew_print(&job->arena, "%s", job->build.code);
    sinew_prepare_build(&job->build, &job->arena);
    job->build.with.dismissed = &job->jit->dismissed;
}

static bool start_compilation(const request *asked) {
    sinew_jit *jit = asked->jit;
    join(jit);
    sinew_compilation *job = calloc(1, sizeof *job);
    if (!job) return false;
    *job = (sinew_compilation){.jit = jit, .arena.fault = &job->fault, .build = asked->build, .hash = asked->hash};
    job->process = getpid();
    jit->dismissed = false;
    jit->busy =
        sinew_try(&job->fault, copy_request, job) == SINEW_OK && sinew_start_thread(&job->thread, fulfil, job) == 0;
    if (jit->busy)
        jit->compilation = job;
    else
        discard(job);
    return jit->busy;
}

void sinew_dismiss_compiler(sinew_jit *jit) {
    jit->dismissed = true;
    join(jit);
}

// ---- Asking ----

static void serve(void *context) {
    request *asked = context;
    sinew_jit *jit = asked->jit;
    for (size_t k = 0; k < jit->shape_count; k++)
        if (jit->shapes[k].hash == asked->hash) asked->delivery = (sinew_delivery){jit->shapes[k].library, true};
    asked->delivery.final |= jit->shape_count == SINEW_MOST_SHAPES;
    if (asked->delivery.final || jit->busy) return;
    sinew_prepare_build(&asked->build, asked->build.with.arena);
    if (asked->urgency == SINEW_COMPILE_NOW) sinew_build_plan(&asked->build);
    if (asked->urgency == SINEW_COMPILE_NOW || sinew_find_built(&asked->build))
        asked->delivery = shelve(jit, asked->hash, asked->build.library);
    else if (asked->urgency == SINEW_DO_WITHOUT)
        jit->missing = strlen(asked->build.code);
    else if (!start_compilation(asked))
        jit->failed = true;
}

sinew_delivery sinew_ask_jit(sinew_jit *jit, sinew_arena *scratch, const char *code, sinew_urgency urgency) {
    request asked = {.jit = jit,
                     .build = {.with.arena = scratch, .code = code},
                     .urgency = urgency,
                     .hash = sinew_mix_bytes(0, code, strlen(code))};
    pthread_mutex_lock(&jit->lock);
    const sinew_status status = sinew_try(scratch->fault, serve, &asked);
    pthread_mutex_unlock(&jit->lock);
    if (status == SINEW_OK) return asked.delivery;
    if (urgency == SINEW_COMPILE_NOW || scratch->fault->exhausted) sinew_raise_again(scratch->fault);
    *scratch->fault->message = '\0';
    jit->failed = true;
    return asked.delivery;
}

void sinew_close_jit(sinew_jit *jit) {
    sinew_dismiss_compiler(jit);
    for (size_t k = 0; k < jit->shape_count; k++) dlclose(jit->shapes[k].library);
    pthread_mutex_destroy(&jit->lock);
}
