// Gathering what goes into an FMU.
#include "export.h"

#include "glibc.h"
#include "zipper.h"

#include <ctype.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct package {
    sinew_sim *sim;
    fmu_scope *scope;
    sinew_recipe *recipe;
    const char *parts; // the folder of the binaries that were built with this command
    FMU_LIST_OF(sinew_source) files;
} package;

static void add_bytes(package *work, const char *name, const char *bytes, size_t size) {
    FMU_APPEND(work->scope, work->files, (sinew_source){name, bytes, size});
}

static void add_file(package *work, const char *name, const char *path) {
    const sinew_source file = fmu_read_file(work->scope, path);
    add_bytes(work, name, file.text, file.size);
}

// The last part of a path, in letters that every system takes. Those among `kept` stay too.
static char *plain_name(fmu_scope *scope, const char *path, const char *kept) {
    const char *slash = strrchr(path, '/');
    char *name = fmu_print(scope, "%.100s", slash ? slash + 1 : path);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(kept, *letter)) *letter = '_';
    return name;
}

// ---- The model's files ----

// A file with two names is stored once, since an include must be known when it is met again.
static void add_model_files(package *work, size_t first) {
    sinew_keyed_texts stored = {0}; // where each is, and its path in resources/
    for (size_t index = first; sinew_input_at(work->sim, index); index++) {
        const char *name = sinew_input_at(work->sim, index), *path = NULL;
        struct stat about;
        if (stat(name, &about) == 0 && !S_ISREG(about.st_mode))
            fmu_refuse(work->scope, "'%s' cannot go into an FMU: it is not a regular file", name);
        const char *resolved = fmu_resolve(work->scope, name);
        for (size_t k = 0; k < stored.count; k++)
            if (strcmp(stored.items[k].key, resolved) == 0) path = stored.items[k].text;
        if (!path) {
            path = fmu_print(work->scope, "files/%zu-%s", index + 1 - first, plain_name(work->scope, name, ".-"));
            FMU_APPEND(work->scope, stored, (sinew_keyed_text){resolved, path});
            add_file(work, fmu_print(work->scope, "resources/%s", path), name);
        }
        FMU_APPEND(work->scope, work->recipe->files, (sinew_keyed_text){name, path});
    }
}

// ---- Binaries ----

// They are found from where the command is now, so that a prefix can move.
static const char *find_parts(fmu_scope *scope) {
    static const char *const places[] = {"fmu", SINEW_FMU_PARTS};
    char *program = fmu_resolve(scope, "/proc/self/exe");
    *strrchr(program, '/') = '\0';
    for (size_t k = 0; k < sizeof places / sizeof *places; k++) {
        const char *folder = fmu_print(scope, "%s/%s", program, places[k]);
        if (access(fmu_print(scope, "%s/fmi.so", folder), R_OK) == 0) return folder;
    }
    fmu_raise(scope, SINEW_FAILED, "the binaries of an FMU were not found; they belong in %s/%s", program,
              SINEW_FMU_PARTS);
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
        if (strcmp(work->files.items[k].name, name) == 0) return true;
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
    char *copy = memcpy(fmu_take(work->scope, object->size, 1), object->text, object->size);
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
        const char *stored = fmu_print(work->scope, "%s/%s%s", work->recipe->binaries, folder, name);
        if (has_file(work, stored)) continue;
        void *needed = strchr(name, '/') ? NULL : dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
        if (!needed)
            fmu_refuse(work->scope, "a plugin needs %s by its path, which an FMU cannot keep; link it with -l", name);
        dlclose(needed); // its user holds it still
        const sinew_source object = fmu_read_file(work->scope, map_of(needed)->l_name);
        add_object(work, stored, &object);
        add_libraries(work, needed, folder);
    }
}

static const char *add_part(package *work, const char *part, const char *folder, const char *name) {
    const char *path = fmu_print(work->scope, "%s/%s", work->parts, part);
    add_file(work, fmu_print(work->scope, "%s/%s%s", work->recipe->binaries, folder, name), path);
    return path;
}

static void add_engine(package *work, const char *identifier) {
    add_part(work, "fmi.so", "", fmu_print(work->scope, "%s.so", identifier));
    void *engine = dlopen(add_part(work, "sinew-engine.so", "", "sinew-engine.so"), RTLD_LAZY | RTLD_LOCAL);
    if (!engine) fmu_raise(work->scope, SINEW_FAILED, "cannot load the engine of an FMU: %s", dlerror());
    add_libraries(work, engine, "");
    dlclose(engine);
}

static void add_plugins(package *work) {
    for (size_t k = 0; sinew_plugin_at(work->sim, k).object; k++) {
        const sinew_plugin_info plugin = sinew_plugin_at(work->sim, k);
        work->recipe->plugin_count++;
        const char *folder = fmu_print(work->scope, "plugin%zu/", k + 1);
        add_libraries(work, plugin.library, folder);
        add_object(work, fmu_print(work->scope, "%s/%splugin.so", work->recipe->binaries, folder), plugin.object);
        add_part(work, "bridge.so", folder, "bridge.so");
    }
}

// ---- The whole ----

// The token is a digest of all else, so that a state or a description fits only the FMU that it is from.
static void add_recipe(package *work) {
    work->recipe->token = "";
    sinew_source packed = sinew_pack_recipe(work->scope, work->recipe);
    uint64_t digest = sinew_fmu_digest(0, packed.text, packed.size);
    for (size_t k = 0; k < work->files.count; k++)
        digest = sinew_fmu_digest(digest, work->files.items[k].text, work->files.items[k].size);
    const char *digits =
        fmu_print(work->scope, "%016" PRIx64 "%016" PRIx64, digest, sinew_fmu_digest(digest, packed.text, packed.size));
    work->recipe->token =
        fmu_print(work->scope, "{%.8s-%.4s-%.4s-%.4s-%s}", digits, digits + 8, digits + 12, digits + 16, digits + 20);
    packed = sinew_pack_recipe(work->scope, work->recipe);
    add_bytes(work, packed.name, packed.text, packed.size);
}

// A name in C, from that of the file.
static const char *identifier_of(fmu_scope *scope, const char *path) {
    const char *stem = plain_name(scope, fmu_print(scope, "%.*s", (int)(strlen(path) - strlen(".fmu")), path), "");
    return isalpha((unsigned char)*stem) ? stem : fmu_print(scope, "model_%s", stem);
}

static sinew_zipper *load_zipper(const package *work) {
    void *library = dlopen(fmu_print(work->scope, "%s/zipper.so", work->parts), RTLD_LAZY | RTLD_NODELETE);
    void *address = library ? dlsym(library, "sinew_zip") : NULL;
    if (!address) fmu_raise(work->scope, SINEW_FAILED, "export needs libzip, which cannot be loaded: %s", dlerror());
    dlclose(library);
    sinew_zipper *zip = NULL;
    memcpy((void *)&zip, (const void *)&address, sizeof address);
    return zip;
}

// Returns the version of glibc that the binaries need.
static const char *add_needs(package *work) {
    const char *glibc = "2.0";
    for (const sinew_source *file = work->files.items; file < work->files.items + work->files.count; file++)
        if (strncmp(file->name, work->recipe->binaries, strlen(work->recipe->binaries)) == 0)
            glibc = sinew_glibc_needed(file->text, file->size, glibc);
    const char *needs = fmu_print(work->scope,
                                  "This FMU needs Linux with the GNU C library (glibc) %s or later, and libstdc++\n"
                                  "if a plugin uses it. Every other library is in its binaries folder.\n",
                                  glibc);
    add_bytes(work, "documentation/externalDependencies.txt", needs, strlen(needs));
    return glibc;
}

const char *sinew_package_fmu(fmu_scope *scope, sinew_sim *sim, sinew_recipe *recipe, size_t first_file,
                              const char *path) {
    package work = {.sim = sim, .scope = scope, .recipe = recipe, .parts = find_parts(scope)};
    sinew_zipper *zip = load_zipper(&work);
    const char *identifier = identifier_of(scope, path);
    recipe->version = sinew_version();
    recipe->binaries = recipe->fmi == 3 ? "binaries/" SINEW_FMI3_PLATFORM : "binaries/" SINEW_FMI2_PLATFORM;
    add_model_files(&work, first_file);
    add_engine(&work, identifier);
    add_plugins(&work);
    add_recipe(&work);
    const char *description = sinew_describe_fmu(scope, recipe, identifier);
    add_bytes(&work, "modelDescription.xml", description, strlen(description));
    const char *glibc = add_needs(&work);
    add_file(&work, "documentation/licenses/license.txt", fmu_print(scope, "%s/license.txt", work.parts));

    sinew_zipped zipped;
    zip(work.files.items, work.files.count, &zipped);
    if (!zipped.bytes) fmu_raise(scope, SINEW_FAILED, "cannot pack '%s': %s", path, zipped.error);
    const sinew_status status = sinew_write_file(sim, path, zipped.bytes, zipped.size);
    free(zipped.bytes);
    fmu_insist(scope, sim, status);
    return glibc;
}
