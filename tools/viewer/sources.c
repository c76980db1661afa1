#include "sources.h"

#include "../cli/text.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <sinew/descriptor.h>
#include <sinew/pack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

// ---- Watching ----

static void watch(sources *files, const char *path) {
    files->watched = resized(files->watched, ++files->watched_count * sizeof *files->watched);
    watched_file *added = &files->watched[files->watched_count - 1];
    *added = (watched_file){.path = copy_of(path)};
    stat(path, &added->status);
}

static void forget_watched(sources *files) {
    while (files->watched_count > 0) free(files->watched[--files->watched_count].path);
}

void watch_model(sources *files, const char *path) {
    forget_watched(files);
    watch(files, path);
}

void watch_inputs(sources *files, const sinew_sim *sim) {
    for (size_t k = 0; sinew_input_at(sim, k); k++) watch(files, sinew_input_at(sim, k));
}

// An editor may remove a file for a moment as it saves.
static bool was_saved(const watched_file *file) {
    struct stat now;
    return stat(file->path, &now) == 0 && (now.st_ino != file->status.st_ino || now.st_size != file->status.st_size ||
                                           memcmp(&now.st_mtim, &file->status.st_mtim, sizeof now.st_mtim) != 0);
}

bool was_any_saved(const sources *files) {
    for (size_t k = 0; k < files->watched_count; k++)
        if (was_saved(&files->watched[k])) return true;
    return false;
}

// ---- Copies ----

static void drop_copies(sources *files) {
    while (files->copy_count > 0) {
        free(files->copies[--files->copy_count].name);
        close(files->copies[files->copy_count].descriptor);
    }
    while (files->plugin_count > 0) dlclose(files->plugins[--files->plugin_count]);
}

// One that cannot be copied is left out, and a loading that needs it then says so.
static void copy(sources *files, const char *name) {
    const int from = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK), to = memfd_create("sinew", MFD_CLOEXEC);
    ssize_t sent = from >= 0 && to >= 0 ? 1 : -1;
    while (sent > 0) sent = sendfile(to, from, NULL, 1 << 30);
    if (from >= 0) close(from);
    if (sent < 0 && to >= 0) close(to);
    if (sent < 0) return;
    files->copies = resized(files->copies, ++files->copy_count * sizeof *files->copies);
    files->copies[files->copy_count - 1] = (copied_file){copy_of(name), to};
}

void keep_copies(sources *files, const sinew_sim *sim) {
    drop_copies(files);
    for (size_t k = 0; sinew_input_at(sim, k); k++) copy(files, sinew_input_at(sim, k));
    for (size_t k = 0; sinew_plugin_at(sim, k).object; k++) {
        void *library = dlopen(sinew_plugin_at(sim, k).object->name, RTLD_NOW | RTLD_NOLOAD);
        files->plugins = resized((void *)files->plugins, (files->plugin_count + 1) * sizeof *files->plugins);
        if (library) files->plugins[files->plugin_count++] = library;
    }
}

sinew_status offer_copies(const sources *files, sinew_sim *sim) {
    sinew_status status = SINEW_OK;
    for (size_t k = 0; k < files->plugin_count; k++) {
        const sinew_plugin *plugin = dlsym(files->plugins[k], "sinew_plugin_types");
        for (const sinew_type *const *type = plugin->first; status == SINEW_OK && type < plugin->end; type++)
            status = sinew_register(sim, *type);
    }
    for (size_t k = 0; status == SINEW_OK && k < files->copy_count; k++) {
        char path[32];
        snprintf(path, sizeof path, "/proc/self/fd/%d", files->copies[k].descriptor);
        status = sinew_substitute_file(sim, files->copies[k].name, path);
    }
    return status;
}

void release_sources(sources *files) {
    forget_watched(files);
    drop_copies(files);
    free(files->watched);
    free(files->copies);
    free((void *)files->plugins);
}
