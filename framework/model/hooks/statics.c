#include "model/hooks/statics.h"

#include "base/hash.h"
#include "model/declare/type.h"

#include <pthread.h>
#include <stdlib.h>

// A large table must not slow every hook and call, so it is watched only until that has taken about 0.1 s.
enum { ALWAYS_WATCHED = 256, MOST_HASHED = 256 << 20 }; // bytes

typedef struct watched {
    sinew_static variable;
    uint64_t digest;
    size_t hashed; // bytes, so far
} watched;

struct sinew_statics {
    sinew_statics *next;
    const sinew_plugin *plugin;
    const char *file;
    size_t users;
    bool are_work_space; // of a type that is not safe on threads
    pthread_mutex_t lock;
    size_t calls, hooks;       // under way, on any thread
    const char *written;       // the first that an update wrote, or NULL
    const sinew_type *culprit; // if that is known
    size_t count;
    watched items[]; // and then the texts
};

static sinew_statics *all;
static pthread_mutex_t all_lock = PTHREAD_MUTEX_INITIALIZER;

// ---- The record ----

static const char *put_text(char **next, const char *text) {
    const char *copy = *next;
    *next = stpcpy(*next, text) + 1;
    return copy;
}

// No arena lasts as long.
static sinew_statics *make(const sinew_plugin *plugin, const char *file, const sinew_static *list, size_t count) {
    size_t size = sizeof(sinew_statics) + count * sizeof(watched) + strlen(file) + 1;
    for (size_t k = 0; k < count; k++) size += strlen(list[k].name) + 1;
    sinew_statics *own = calloc(1, size);
    if (!own) return NULL;
    char *texts = (char *)(own->items + count);
    own->next = all, own->plugin = plugin, own->file = put_text(&texts, file), own->count = count;
    pthread_mutex_init(&own->lock, NULL);
    for (size_t k = 0; k < count; k++)
        own->items[k].variable = (sinew_static){put_text(&texts, list[k].name), list[k].address, list[k].size};
    for (const sinew_type *const *type = plugin->first; type < plugin->end; type++)
        own->are_work_space |= sinew_is_thread_bound(*type);
    return all = own;
}

// Takes new digests, and returns the first variable that has changed, or NULL. A hook may be writing any of them.
static const char *find_changed(sinew_statics *own) {
    const char *changed = NULL;
    for (watched *each = own->items; own->hooks == 0 && each < own->items + own->count; each++) {
        if (each->variable.size > ALWAYS_WATCHED && each->hashed > MOST_HASHED) continue;
        const uint64_t digest = sinew_mix_bytes(0, each->variable.address, each->variable.size);
        if (!changed && each->hashed > 0 && digest != each->digest) changed = each->variable.name;
        each->digest = digest;
        each->hashed += each->variable.size;
    }
    return changed;
}

sinew_statics *sinew_open_statics(sinew_fault *fault, const sinew_plugin *plugin, const char *file,
                                  const sinew_static *list, size_t count) {
    if (count == 0) return NULL;
    pthread_mutex_lock(&all_lock);
    sinew_statics *own = all;
    while (own && own->plugin != plugin) own = own->next;
    if (!own) own = make(plugin, file, list, count);
    if (own) own->users++;
    pthread_mutex_unlock(&all_lock);
    if (!own) sinew_out_of_memory(fault);
    return own;
}

void sinew_close_statics(sinew_statics *statics) {
    if (!statics) return;
    pthread_mutex_lock(&all_lock);
    if (--statics->users == 0) {
        sinew_statics **link = &all;
        while (*link != statics) link = &(*link)->next;
        *link = statics->next;
        pthread_mutex_destroy(&statics->lock);
        free(statics);
    }
    pthread_mutex_unlock(&all_lock);
}

// ---- Who has written ----

static void blame_updates(sinew_statics *own) {
    if (!own->written && !own->are_work_space) own->written = find_changed(own);
}

static void excuse_changes(sinew_statics *own) {
    if (!own->are_work_space) find_changed(own);
}

void sinew_begin_watching(sinew_statics *statics) {
    if (!statics) return;
    pthread_mutex_lock(&statics->lock);
    if (statics->calls++ == 0) excuse_changes(statics);
    pthread_mutex_unlock(&statics->lock);
}

void sinew_end_watching(sinew_statics *statics) {
    if (!statics) return;
    pthread_mutex_lock(&statics->lock);
    if (--statics->calls == 0) blame_updates(statics);
    pthread_mutex_unlock(&statics->lock);
}

void sinew_allow_writes(sinew_statics *statics, sinew_fault *fault, void (*work)(void *), void *context) {
    pthread_mutex_lock(&statics->lock);
    if (statics->calls > 0) blame_updates(statics);
    statics->hooks++;
    pthread_mutex_unlock(&statics->lock);
    const sinew_status status = sinew_try(fault, work, context);
    pthread_mutex_lock(&statics->lock);
    statics->hooks--;
    excuse_changes(statics);
    pthread_mutex_unlock(&statics->lock);
    if (status != SINEW_OK && fault->handler) sinew_raise_again(fault); // a simulation that is being freed has none
}

void sinew_forbid_writes(sinew_statics *statics, const sinew_type *type, void (*work)(void *), void *context) {
    pthread_mutex_lock(&statics->lock);
    blame_updates(statics);
    find_changed(statics); // as work space, they may have changed
    work(context);
    if (!statics->written && (statics->written = find_changed(statics))) statics->culprit = type;
    pthread_mutex_unlock(&statics->lock);
}

const char *sinew_describe_write(sinew_statics *statics, sinew_arena *arena) {
    if (!statics) return NULL;
    pthread_mutex_lock(&statics->lock);
    blame_updates(statics);
    const char *written = statics->written, *suspects = "";
    const sinew_type *culprit = statics->culprit;
    pthread_mutex_unlock(&statics->lock);
    if (!written) return NULL;
    for (const sinew_type *const *type = statics->plugin->first; type < statics->plugin->end; type++)
        if (culprit ? *type == culprit : sinew_has_law(*type))
            suspects = sinew_print(arena, "%s%s%s", suspects, *suspects ? " or " : "", (*type)->name);
    return sinew_print(arena, "the update of %s in %s is not pure: it writes the static variable '%s'", suspects,
                       statics->file, written);
}
