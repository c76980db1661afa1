#include "native/workshop.h"

#include "base/hash.h"
#include "native/build.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

// It has memory and a fault of its own, so that its thread shares nothing with a simulation.
typedef struct sinew_commission {
    sinew_workshop *shop;
    sinew_fault fault;
    sinew_arena arena;
    sinew_build build;
    uint64_t hash;
    pthread_t thread;
    pid_t process; // the child of a fork() lacks the thread
} sinew_commission;

typedef struct request {
    sinew_workshop *shop;
    sinew_build build;
    sinew_urgency urgency;
    uint64_t hash;
    sinew_delivery delivery;
} request;

static sinew_delivery shelve(sinew_workshop *shop, uint64_t hash, void *library) {
    shop->shapes[shop->shape_count].hash = hash;
    shop->shapes[shop->shape_count].library = library;
    shop->shape_count++;
    shop->missing = 0;
    return (sinew_delivery){library, true};
}

// ---- In the background ----

static void build(void *job) {
    sinew_build_plan(job);
}

static void *fulfil(void *context) {
    sinew_commission *job = context;
    sinew_workshop *shop = job->shop;
    const bool built = sinew_try(&job->fault, build, &job->build) == SINEW_OK;
    pthread_mutex_lock(&shop->lock);
    if (built) shelve(shop, job->hash, job->build.library);
    if (!built && !shop->dismissed) shop->failed = true;
    pthread_mutex_unlock(&shop->lock);
    shop->busy = false;
    return NULL;
}

static void discard(sinew_commission *job) {
    sinew_clear(&job->arena);
    free(job);
}

static void join(sinew_workshop *shop) {
    if (!shop->commission) return;
    if (shop->commission->process == getpid()) {
        pthread_join(shop->commission->thread, NULL);
        discard(shop->commission);
    }
    shop->busy = false;
    shop->commission = NULL;
}

static void copy_request(void *context) {
    sinew_commission *job = context;
    job->build.code = sinew_print(&job->arena, "%s", job->build.code);
    sinew_prepare_build(&job->build, &job->arena);
    job->build.with.dismissed = &job->shop->dismissed;
}

static bool commission(const request *asked) {
    sinew_workshop *shop = asked->shop;
    join(shop);
    sinew_commission *job = calloc(1, sizeof *job);
    if (!job) return false;
    *job = (sinew_commission){.shop = shop, .arena.fault = &job->fault, .build = asked->build, .hash = asked->hash};
    job->process = getpid();
    sigset_t all, before; // signals are for the program's own threads
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    shop->dismissed = false;
    shop->busy =
        sinew_try(&job->fault, copy_request, job) == SINEW_OK && pthread_create(&job->thread, NULL, fulfil, job) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (shop->busy)
        shop->commission = job;
    else
        discard(job);
    return shop->busy;
}

void sinew_dismiss_compiler(sinew_workshop *shop) {
    shop->dismissed = true;
    join(shop);
}

// ---- Asking ----

static void serve(void *context) {
    request *asked = context;
    sinew_workshop *shop = asked->shop;
    for (size_t k = 0; k < shop->shape_count; k++)
        if (shop->shapes[k].hash == asked->hash) asked->delivery = (sinew_delivery){shop->shapes[k].library, true};
    asked->delivery.final |= shop->shape_count == SINEW_MOST_SHAPES;
    if (asked->delivery.final || shop->busy) return;
    sinew_prepare_build(&asked->build, asked->build.with.arena);
    if (asked->urgency == SINEW_COMPILE_NOW) sinew_build_plan(&asked->build);
    if (asked->urgency == SINEW_COMPILE_NOW || sinew_find_built(&asked->build))
        asked->delivery = shelve(shop, asked->hash, asked->build.library);
    else if (asked->urgency == SINEW_DO_WITHOUT)
        shop->missing = strlen(asked->build.code);
    else if (!commission(asked))
        shop->failed = true;
}

sinew_delivery sinew_ask_workshop(sinew_workshop *shop, sinew_arena *scratch, const char *code, sinew_urgency urgency) {
    request asked = {.shop = shop,
                     .build = {.with.arena = scratch, .code = code},
                     .urgency = urgency,
                     .hash = sinew_mix_bytes(0, code, strlen(code))};
    pthread_mutex_lock(&shop->lock);
    const sinew_status status = sinew_try(scratch->fault, serve, &asked);
    pthread_mutex_unlock(&shop->lock);
    if (status == SINEW_OK) return asked.delivery;
    if (urgency == SINEW_COMPILE_NOW || scratch->fault->exhausted) sinew_raise_again(scratch->fault);
    *scratch->fault->message = '\0';
    shop->failed = true;
    return asked.delivery;
}

void sinew_close_workshop(sinew_workshop *shop) {
    sinew_dismiss_compiler(shop);
    for (size_t k = 0; k < shop->shape_count; k++) dlclose(shop->shapes[k].library);
    pthread_mutex_destroy(&shop->lock);
}
