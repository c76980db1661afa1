// A C file has an entry in the cache for the way that it is compiled. ENTRY.d lists the files that the latest
// compilation read, and the object is ENTRY-DIGEST.so. So a hit needs no compiler run, and an edit to any header
// misses.
#include "native/plugin.h"

#include "base/hash.h"
#include "base/input.h"
#include "model/declare/registry.h"
#include "native/cache.h"
#include "native/object.h"
#include "native/temporary.h"
#include "native/tracing.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_REASON = 400 };

typedef struct opening {
    sinew_model *model;
    sinew_loaded_plugin *plugin;
    const char *name;  // as the user gave it
    const char *here;  // the current folder
    const char *entry; // or NULL
    sinew_compiler with;
    const char *sanitizers; // the flags for debugging, or NULL
} opening;

// ---- Shared objects ----

// A plugin finds the services by name. A host that loaded this library with RTLD_LOCAL, as Python does, has hidden
// them.
static void offer_services(void) {
    static const char here = 0;
    Dl_info library = {0};
    void *handle = dladdr(&here, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) : NULL;
    if (handle) dlclose(handle);
}

static void open_object(const opening *job, const char *path) {
    sinew_model *model = job->model;
    sinew_loaded_plugin *plugin = job->plugin;
    plugin->object =
        sinew_files_read(model->spec->files, &model->arena, path, NULL, SIZE_MAX); // so no output may replace it
    if (sinew_is_cut_short(plugin->object)) sinew_refuse(&model->fault, NULL, "the plugin %s is cut short", job->name);
    offer_services();
    // A symbol that is missing at its first call would end the process.
    plugin->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const char *problem = plugin->library ? NULL : sinew_print(&model->scratch, "%s", dlerror());
    if (problem) plugin->library = dlopen(path, RTLD_LAZY | RTLD_LOCAL); // in case its version is the cause
    const sinew_plugin *types = plugin->library ? dlsym(plugin->library, "sinew_plugin_types") : NULL;
    if (types && types->api_version != SINEW_API_VERSION)
        sinew_refuse(&model->fault, NULL,
                     "the plugin %s was built for API version %u, but this is version %d; rebuild it", job->name,
                     types->api_version, SINEW_API_VERSION);
    if (problem)
        sinew_refuse(&model->fault, NULL, "cannot load the plugin %s%s",
                     sinew_replace_text(&model->scratch, problem, path, job->name),
                     strstr(problem, "symbol: sinew_") ? "; a program that holds sinew must be linked with -rdynamic"
                                                       : "");
    if (!types || types->first == types->end)
        sinew_refuse(&model->fault, NULL, "the plugin %s defines no SINEW_MODULE", job->name);
    plugin->types = types;
}

// ---- What the compiler read ----

static const char *absolute(const opening *job, const char *path) {
    return *path == '/' ? sinew_print(&job->model->arena, "%s", path)
                        : sinew_print(&job->model->arena, "%s/%s", job->here, path);
}

// 0 if one cannot be read.
static uint64_t digest_of(sinew_arena *arena, sinew_words files) {
    uint64_t digest = 0;
    for (size_t k = 0; k < files.count; k++) {
        if (access(files.items[k], R_OK) != 0) return 0;
        sinew_arena mark = *arena;
        const sinew_source *file = sinew_read_whole(arena, files.items[k], NULL, SIZE_MAX, &(struct stat){0});
        digest = sinew_mix_bytes(sinew_mix_text(digest, files.items[k]), file->text, file->size);
        sinew_rewind(arena, mark);
    }
    return digest;
}

// Make's syntax: blanks part the names, a backslash continues a line or protects a blank or '#', and "$$" is '$'.
static char *part_names_by_lines(char *rule) {
    char *out = rule;
    for (const char *in = rule; *in; in++) {
        bool escape = (in[0] == '\\' && in[1] && strchr(" \t#\n", in[1])) || (in[0] == '$' && in[1] == '$');
        in += escape;
        *out++ = (char)(!escape && *in == ' ' ? '\n' : *in);
    }
    *out = '\0';
    return rule;
}

// The library's own sources, in a folder that begins with `ours`, are part of the compiler's identity.
static void read_rule(const opening *job, const char *rule, const char *ours) {
    sinew_arena *scratch = &job->model->scratch;
    sinew_words names = {0}, files = {0};
    const sinew_source *text = sinew_read_whole(scratch, rule, NULL, SIZE_MAX, &(struct stat){0});
    char *colon = strchr(sinew_copy_text(scratch, text->text, text->size), ':');
    if (colon) sinew_append_split(scratch, &names, part_names_by_lines(colon + 1), "\n");
    for (size_t k = 0; k < names.count; k++)
        if (strncmp(names.items[k], ours, strlen(ours)) != 0)
            SINEW_APPEND(&job->model->arena, files, absolute(job, names.items[k]));
    job->plugin->files = files;
    job->plugin->digest = digest_of(scratch, files);
}

static bool changed_since(sinew_words files, struct timespec moment) {
    for (size_t k = 0; k < files.count; k++) {
        struct stat about;
        if (stat(files.items[k], &about) != 0 || about.st_ctim.tv_sec > moment.tv_sec) return true;
        if (about.st_ctim.tv_sec == moment.tv_sec && about.st_ctim.tv_nsec > moment.tv_nsec) return true;
    }
    return false;
}

// ---- C files ----

static const char *kept_object(const opening *job) {
    return sinew_print(&job->model->scratch, "%s-%016" PRIx64 ".so", job->entry, job->plugin->digest);
}

// An entry keeps one object, so that editing a module does not grow the cache.
static void keep(const opening *job, const char *object, const char *rule) {
    sinew_arena *scratch = &job->model->scratch;
    const char *kept = kept_object(job), *stem = strrchr(job->entry, '/') + 1;
    const char *folder = sinew_copy_text(scratch, job->entry, (size_t)(stem - job->entry));
    if (rename(object, kept) != 0 || rename(rule, sinew_print(scratch, "%s.d", job->entry)) != 0) return;
    DIR *listing = opendir(folder);
    for (const struct dirent *item; listing && (item = readdir(listing));)
        if (strncmp(item->d_name, stem, strlen(stem)) == 0 && item->d_name[strlen(stem)] == '-' &&
            !sinew_same_text(item->d_name, kept + strlen(folder)))
            unlinkat(dirfd(listing), item->d_name, 0);
    if (listing) closedir(listing);
}

// AddressSanitizer needs its library in the process from the start. Without that the other checks can only trap.
static const char *debugging_flags(void) {
    const char *wanted = getenv("SINEW_DEBUG");
    if (!wanted || !*wanted || sinew_same_text(wanted, "0")) return NULL;
    return dlsym(RTLD_DEFAULT, "__asan_init") ? "-O0 -g -fsanitize=address,undefined -fno-sanitize-recover=all"
                                              : "-O0 -g -fsanitize=undefined -fsanitize-undefined-trap-on-error";
}

static void run_compiler(opening *job, const char *const *arguments) {
    sinew_arena *scratch = &job->model->scratch;
    sinew_words all = {0};
    sinew_append_split(scratch, &all, job->sanitizers ? job->sanitizers : "-O3", " ");
    do SINEW_APPEND(scratch, all, *arguments);
    while (*arguments++);
    if (!sinew_run_compiler(&job->with, all.items))
        sinew_refuse(&job->model->fault, NULL, "the plugin %s does not compile:\n%.*s", job->name,
                     (int)strlen(job->with.output) - 1, job->with.output);
    job->plugin->remarks = sinew_print(&job->model->arena, "%s%s", job->plugin->remarks, job->with.output);
}

// The object says itself why it has no trace, wherever it goes. The text is written as numbers, so that it stays text.
static const char *put_reason(const opening *job, const char *reason) {
    sinew_arena *scratch = &job->model->scratch;
    const char *code = "__attribute__((visibility(\"default\"))) const unsigned char sinew_untraced[] = {";
    for (size_t k = 0; reason[k] && k < LONGEST_REASON; k++)
        code = sinew_print(scratch, "%s%d,", code, (unsigned char)reason[k]);
    code = sinew_print(scratch, "%s0};\n", code);
    return sinew_put_file(&job->with, "untraced.c", code, strlen(code));
}

static void compile(void *context) {
    opening *job = context;
    sinew_arena *scratch = &job->model->scratch;
    const char *folder = job->with.folder, *object = sinew_print(scratch, "%s/plugin.so", folder);
    const char *rule = sinew_print(scratch, "%s/plugin.d", folder), *trace = sinew_print(scratch, "%s/trace.o", folder);
    const char *compiled = sinew_print(scratch, "%s/plugin.o", folder);
    // To a compiler a leading '-' makes an option, and '@' a file of options.
    const char *source = strchr("-@", *job->name) ? sinew_print(scratch, "./%s", job->name) : job->name;
    struct timespec started;
    clock_gettime(CLOCK_REALTIME, &started);
    run_compiler(job, (const char *[]){"-Wall", "-Werror=implicit-function-declaration", "-Werror=absolute-value",
                                       "-MD", "-MT", "plugin", "-MF", rule, "-c", "-o", compiled, source, NULL});
    const char *reason = sinew_compile_trace(&job->with, absolute(job, job->name), compiled, trace);
    run_compiler(job, (const char *[]){"-shared", "-nostartfiles", "-o", object, compiled,
                                       reason ? put_reason(job, reason) : trace, "-lm", NULL});
    read_rule(job, rule, folder);
    if (changed_since(job->plugin->files, started)) job->plugin->digest = 0;
    const bool keeps = job->entry && job->plugin->digest;
    // A debugger and a sanitizer read its symbols later, from where it was opened.
    const bool kept = keeps && job->sanitizers && link(object, kept_object(job)) == 0;
    open_object(job, kept ? kept_object(job) : object);
    if (keeps) keep(job, object, rule);
}

static void open_kept(void *context) {
    open_object(context, kept_object(context));
}

static bool is_kept(opening *job) {
    const char *rule = sinew_print(&job->model->scratch, "%s.d", job->entry);
    if (access(rule, R_OK) != 0) return false;
    sinew_arena *scratch = &job->model->scratch;
    read_rule(job, rule, sinew_temporary_stem(scratch, dirname(sinew_print(scratch, "%s", job->entry))));
    return access(kept_object(job), R_OK) == 0 && sinew_try(&job->model->fault, open_kept, job) == SINEW_OK;
}

static void open_source(opening *job) {
    sinew_model *model = job->model;
    sinew_arena *scratch = &model->scratch;
    char here[PATH_MAX];
    sinew_files_read(model->spec->files, scratch, job->name, NULL, SIZE_MAX);
    job->here = getcwd(here, sizeof here) ? sinew_print(scratch, "%s", here) : ".";
    job->with = sinew_find_compiler(scratch, job->name);
    job->sanitizers = debugging_flags();
    const uint64_t way = sinew_mix_text(job->with.identity, job->sanitizers ? job->sanitizers : "");
    job->entry = sinew_cache_entry(scratch, sinew_mix_text(sinew_mix_text(way, job->here), job->name));
    if (!job->entry && sinew_cache_folder(scratch))
        job->plugin->remarks = sinew_print(
            &model->arena, "sinew: warning: compiling without a cache, since %s is not writable by you alone\n",
            sinew_cache_folder(scratch));
    if (!job->entry || !is_kept(job)) sinew_in_fresh_folder(&job->with, job->entry, compile, job);
}

static sinew_statics *find_statics(sinew_model *model, const sinew_loaded_plugin *plugin, const char *path) {
    const sinew_symbols symbols = sinew_list_symbols(&model->scratch, plugin->object);
    struct link_map *loaded = NULL;
    SINEW_LIST_OF(sinew_static) statics = {0};
    dlinfo(plugin->library, RTLD_DI_LINKMAP, &loaded);
    for (const sinew_symbol *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives the address as a number
        const sinew_static found = {symbol->name, (const void *)(loaded->l_addr + symbol->offset), symbol->size};
        if (symbol->kind == SINEW_VARIABLE) SINEW_APPEND(&model->scratch, statics, found);
    }
    return sinew_open_statics(&model->fault, plugin->types, path, statics.items, statics.count);
}

void sinew_open_plugin(sinew_model *model, sinew_plugins *plugins, const char *path) {
    if (access(path, R_OK) != 0)
        sinew_refuse(&model->fault, NULL, "cannot read the plugin %s: %s", path, strerror(errno));
    SINEW_APPEND(&model->arena, *plugins, (sinew_loaded_plugin){.remarks = ""});
    opening job = {.model = model, .plugin = &plugins->items[plugins->count - 1], .name = path};
    const char *ending = strrchr(path, '.');
    if (ending && sinew_same_text(ending, ".c"))
        open_source(&job);
    else // with no slash, dlopen would search the system's folders
        open_object(&job, strchr(path, '/') ? path : sinew_print(&model->scratch, "./%s", path));
    const sinew_plugin *types = job.plugin->types;
    job.plugin->statics = find_statics(model, job.plugin, path);
    model->spec->has_statics |= job.plugin->statics != NULL;
    for (const sinew_type *const *type = types->first; type < types->end; type++) {
        sinew_named_type *named = sinew_register_type(model, *type);
        named->untraced = dlsym(job.plugin->library, "sinew_untraced");
        named->statics = job.plugin->statics;
    }
}

void sinew_close_plugins(sinew_plugins *plugins) {
    for (size_t k = 0; k < plugins->count; k++) {
        sinew_close_statics(plugins->items[k].statics);
        if (plugins->items[k].library) dlclose(plugins->items[k].library);
    }
}
