// Gathering what goes into an FMU.
#include "export.h"

#include "base/hash.h"
#include "base/input.h"
#include "base/library.h"
#include "base/replace.h"
#include "zipper.h"

#include <ctype.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct package {
    sinew_sim *sim;
    sinew_arena *arena;
    sinew_recipe *recipe;
    const char *parts; // the folder of the binaries that were built with this command
    SINEW_LIST_OF(sinew_source) files;
} package;

static void add_bytes(package *work, const char *name, const char *bytes, size_t size) {
    SINEW_APPEND(work->arena, work->files, (sinew_source){name, bytes, size});
}

static void add_file(package *work, const char *name, const char *path) {
    const sinew_source *file = sinew_read_whole(work->arena, path, NULL, SIZE_MAX, &(struct stat){0});
    add_bytes(work, name, file->text, file->size);
}

// The last part of a path, in letters that every system takes. Those among `kept` stay too.
static char *plain_name(sinew_arena *arena, const char *path, const char *kept) {
    const char *slash = strrchr(path, '/');
    char *name = sinew_print(arena, "%.100s", slash ? slash + 1 : path);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(kept, *letter)) *letter = '_';
    return name;
}

// ---- The model's files ----

typedef struct stored_file {
    sinew_name entry;
    const char *path;
} stored_file;

// A file with two names is stored once, since an include must be known when it is met again.
static void add_model_files(package *work, size_t first) {
    sinew_name *stored = NULL;
    size_t index = 0;
    SINEW_EACH_NAMED(const sinew_name, input, sinew_files_inputs(work->sim->model.files)) {
        if (index++ < first) continue;
        const char *name = input->hh.key, *resolved = sinew_resolve_path(work->arena, name);
        struct stat about;
        if (stat(name, &about) == 0 && !S_ISREG(about.st_mode))
            sinew_refuse(work->arena->fault, NULL, "'%s' cannot go into an FMU: it is not a regular file", name);
        stored_file *file = sinew_names_find(stored, resolved);
        if (!file) {
            file = SINEW_NEW(work->arena, stored_file, 1);
            file->path = sinew_print(work->arena, "files/%zu-%s", index - first, plain_name(work->arena, name, ".-"));
            sinew_names_add(work->arena, &stored, &file->entry, resolved);
            add_file(work, sinew_print(work->arena, "resources/%s", file->path), name);
        }
        SINEW_APPEND(work->arena, work->recipe->files, (sinew_pair){name, file->path});
    }
}

// ---- Binaries ----

// They are found from where the command is now, so that a prefix can move.
static const char *find_parts(sinew_arena *arena) {
    static const char *const places[] = {"fmu", SINEW_FMU_PARTS};
    char *program = sinew_resolve_path(arena, "/proc/self/exe");
    *strrchr(program, '/') = '\0';
    for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
        const char *folder = sinew_print(arena, "%s/%s", program, places[k]);
        if (access(sinew_print(arena, "%s/fmi.so", folder), R_OK) == 0) return folder;
    }
    sinew_raise(arena->fault, SINEW_FAILED, NULL, "the binaries of an FMU were not found; they belong in %s/%s",
                program, SINEW_FMU_PARTS);
}

// Every host has its own of these, and must keep to it.
static bool comes_with_system(const char *name) {
    static const char *const stems[] = {"ld-",         "libc.",     "libm.",      "libmvec.",  "libdl.",
                                        "libpthread.", "librt.",    "libresolv.", "libutil.",  "libgcc_s.",
                                        "libasan.",    "libubsan.", "libtsan.",   "libstdc++."};
    for (size_t k = 0; k < sizeof stems / sizeof *stems; k++)
        if (strncmp(name, stems[k], strlen(stems[k])) == 0) return true;
    return false;
}

static bool has_file(const package *work, const char *name) {
    for (size_t k = 0; k < work->files.count; k++)
        if (sinew_same_text(work->files.items[k].name, name)) return true;
    return false;
}

static const struct link_map *map_of(void *library) {
    struct link_map *map = NULL;
    dlinfo(library, RTLD_DI_LINKMAP, (void *)&map);
    return map;
}

// The loader asks an object's own run path before the bridge's, or in place of it, and that leads out of the FMU.
static void drop_run_paths(char *object, size_t size) {
    ElfW(Ehdr) header;
    memcpy(&header, object, sizeof header);
    for (size_t k = 0; k < header.e_phnum && header.e_phoff + (k + 1) * sizeof(ElfW(Phdr)) <= size; k++) {
        ElfW(Phdr) segment;
        memcpy(&segment, object + header.e_phoff + k * sizeof segment, sizeof segment);
        if (segment.p_type != PT_DYNAMIC || segment.p_offset + segment.p_filesz > size) continue;
        char *entries = object + segment.p_offset, *kept = entries;
        for (size_t index = 0; index < segment.p_filesz / sizeof(ElfW(Dyn)); index++) {
            ElfW(Dyn) entry;
            memcpy(&entry, entries + index * sizeof entry, sizeof entry);
            if (entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH) kept = mempcpy(kept, &entry, sizeof entry);
        }
    }
}

// For one that has been loaded, and so is sound.
static void add_object(package *work, const char *name, const sinew_source *object) {
    char *copy = sinew_duplicate(work->arena, object->text, object->size, 1);
    if (object->size >= sizeof(ElfW(Ehdr))) drop_run_paths(copy, object->size);
    add_bytes(work, name, copy, object->size);
}

// Adds the libraries that a loaded one needs to a folder of the binaries.
static void add_libraries(package *work, void *library, const char *folder) {
    const struct link_map *map = map_of(library);
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    if (names < map->l_addr) names += map->l_addr; // not every loader relocates it
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++) {
        const char *name =
            (const char *)(names + entry->d_un.d_val); // NOLINT(performance-no-int-to-ptr): as ELF has it
        if (entry->d_tag != DT_NEEDED || comes_with_system(name)) continue;
        const char *stored = sinew_print(work->arena, "%s/%s%s", work->recipe->binaries, folder, name);
        if (has_file(work, stored)) continue;
        void *needed = strchr(name, '/') ? NULL : dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
        if (!needed)
            sinew_refuse(work->arena->fault, NULL,
                         "a plugin needs %s by its path, which an FMU cannot keep; link it with -l", name);
        dlclose(needed); // its user holds it still
        add_object(work, stored,
                   sinew_read_whole(work->arena, map_of(needed)->l_name, NULL, SIZE_MAX, &(struct stat){0}));
        add_libraries(work, needed, folder);
    }
}

static const char *add_part(package *work, const char *part, const char *folder, const char *name) {
    const char *path = sinew_print(work->arena, "%s/%s", work->parts, part);
    add_file(work, sinew_print(work->arena, "%s/%s%s", work->recipe->binaries, folder, name), path);
    return path;
}

static void add_engine(package *work, const char *identifier) {
    add_part(work, "fmi.so", "", sinew_print(work->arena, "%s.so", identifier));
    void *engine = dlopen(add_part(work, "sinew-engine.so", "", "sinew-engine.so"), RTLD_LAZY | RTLD_LOCAL);
    if (!engine) sinew_raise(work->arena->fault, SINEW_FAILED, NULL, "cannot load the engine of an FMU: %s", dlerror());
    add_libraries(work, engine, "");
    dlclose(engine);
}

static void add_plugins(package *work) {
    const sinew_plugins *plugins = sinew_sim_plugins(work->sim);
    work->recipe->plugin_count = (uint32_t)plugins->count;
    for (size_t k = 0; k < plugins->count; k++) {
        const sinew_loaded_plugin *plugin = &plugins->items[k];
        const char *folder = sinew_print(work->arena, "plugin%zu/", k + 1);
        add_libraries(work, plugin->library, folder);
        add_object(work, sinew_print(work->arena, "%s/%splugin.so", work->recipe->binaries, folder), plugin->object);
        add_part(work, "bridge.so", folder, "bridge.so");
    }
}

// ---- The whole ----

static void pack_recipe(package *work, sinew_source *packed) {
    sinew_archive archive = {.arena = {.fault = work->arena->fault}};
    sinew_begin_saving(&archive);
    sinew_transfer_recipe(&archive, work->recipe);
    sinew_finish_saving(&archive);
    *packed = (sinew_source){"resources/recipe", sinew_duplicate(work->arena, archive.written, archive.position, 1),
                             archive.position};
    sinew_free_archive(&archive);
}

// The token is a digest of all else, so that a state or a description fits only the FMU that it is from.
static void add_recipe(package *work) {
    sinew_source packed;
    work->recipe->token = "";
    pack_recipe(work, &packed);
    uint64_t digest = sinew_mix_bytes(0, packed.text, packed.size);
    for (size_t k = 0; k < work->files.count; k++)
        digest = sinew_mix_bytes(digest, work->files.items[k].text, work->files.items[k].size);
    const char *digits = sinew_print(work->arena, "%016" PRIx64 "%016" PRIx64, digest, sinew_mix(digest, 0));
    work->recipe->token =
        sinew_print(work->arena, "{%.8s-%.4s-%.4s-%.4s-%s}", digits, digits + 8, digits + 12, digits + 16, digits + 20);
    pack_recipe(work, &packed);
    add_bytes(work, packed.name, packed.text, packed.size);
}

// A name in C, from that of the file.
static const char *identifier_of(sinew_arena *arena, const char *path) {
    const char *stem = plain_name(arena, sinew_copy_text(arena, path, strlen(path) - strlen(".fmu")), "");
    return isalpha((unsigned char)*stem) ? stem : sinew_print(arena, "model_%s", stem);
}

void sinew_package_fmu(sinew_sim *sim, sinew_recipe *recipe, size_t first_file, const char *path) {
    static const char needs[] =
        "This FMU needs Linux with the GNU C library, no older than where it was exported, and\n"
        "libstdc++ if a plugin uses it. Every other library is in its binaries folder.\n";
    static const sinew_symbol symbols[] = {{"sinew_zip", 0}, {NULL, 0}};
    sinew_arena *arena = &sim->model.arena;
    package work = {.sim = sim, .arena = arena, .recipe = recipe, .parts = find_parts(arena)};
    sinew_zipper *zip = NULL;
    sinew_load_library(arena->fault, "export needs libzip", sinew_print(arena, "%s/zipper.so", work.parts), symbols,
                       (void *)&zip);
    const char *identifier = identifier_of(arena, path);
    recipe->version = sinew_version();
    recipe->binaries = recipe->fmi == 3 ? "binaries/" SINEW_FMI3_PLATFORM : "binaries/" SINEW_FMI2_PLATFORM;
    add_model_files(&work, first_file);
    add_engine(&work, identifier);
    add_plugins(&work);
    add_recipe(&work);
    const char *description = sinew_describe_fmu(sim, recipe, identifier);
    add_bytes(&work, "modelDescription.xml", description, strlen(description));
    add_bytes(&work, "documentation/externalDependencies.txt", needs, strlen(needs));
    add_file(&work, "documentation/licenses/license.txt", sinew_print(arena, "%s/license.txt", work.parts));

    sinew_zipped zipped;
    zip(work.files.items, work.files.count, &zipped);
    if (!zipped.bytes) sinew_raise(arena->fault, SINEW_FAILED, NULL, "cannot pack '%s': %s", path, zipped.error);
    const sinew_status status = sinew_write_file(sim, path, zipped.bytes, zipped.size);
    free(zipped.bytes);
    sinew_insist(sim, status);
}
