// Hands the sections of a model file, and the components of the files it includes, to the simulation.
#include "api/host.h"
#include "base/suggest.h"
#include "load/tree.h"

#include <sys/stat.h>

enum { MOST_BYTES = 256 << 20, DEEPEST_INCLUDE = 32 };

typedef enum section { DIMENSIONS, PARAMS, RUN, MODULES, SET, COMPONENTS, INCLUDE, SECTION_COUNT } section;

static const struct {
    const char *name, *example;
    sinew_status (*take)(sinew_sim *, const sinew_value *);
} sections[SECTION_COUNT] = {
    [DIMENSIONS] = {"dimensions", NULL, sinew_set_entry},
    [PARAMS] = {"params", "{k: 100}", sinew_param_entry},
    [RUN] = {"run", "{dt: 0.01, end: 1}", sinew_run_entry},
    [MODULES] = {"modules", "{ball: {type: Body, m: 1}}", sinew_module_entry},
    [SET] = {"set", "{ball.m: 2}", sinew_set_entry},
    [COMPONENTS] = {"components", "{Cart: {modules: ...}}", sinew_component_entry},
    [INCLUDE] = {"include", NULL, NULL},
};

typedef struct model_file {
    sinew_name identity;
    const char *name;
    const struct model_file *includer;
    size_t depth;
    sinew_value set, include; // these wait for the end of the file
} model_file;

typedef struct loader {
    sinew_sim *sim;
    const char *name, *text; // no text means that the name is a file's
    sinew_fault *fault;
    sinew_arena values, keys;
    sinew_reader reader;
    sinew_name *files;
    size_t bytes;
} loader;

static void hand_over(const loader *loader, section section, const sinew_value *entry) {
    if (sections[section].take(loader->sim, entry) != SINEW_OK) sinew_raise_again(loader->fault);
}

static void hand_over_each(const loader *loader, section section, const sinew_value *map) {
    if (map->kind != SINEW_MAP)
        sinew_refuse(loader->fault, &map->place, "'%s' must be a map, such as %s%s", map->key,
                     sections[section].example, map->kind == SINEW_LIST ? "; its entries take no '- ' and no [ ]" : "");
    for (size_t k = 0; k < map->count; k++) hand_over(loader, section, &map->items[k]);
}

static section find_section(const loader *loader, const sinew_value *entry) {
    sinew_suggestion suggestion = {.wanted = entry->key, .topic = SINEW_AS_SECTION};
    for (section k = 0; k < SECTION_COUNT; k++) {
        if (strcmp(entry->key, sections[k].name) == 0) return k;
        sinew_consider(&suggestion, sections[k].name);
    }
    sinew_refuse(loader->fault, &entry->key_place, "a model has no section '%.100s'%s", entry->key,
                 sinew_advice(&suggestion));
}

// Holds one entry at a time, so that a long list of modules is never in memory twice.
static void stream_modules(loader *loader, bool wanted) {
    sinew_reader *reader = &loader->reader;
    sinew_map_reader map = {.arena = &loader->keys};
    sinew_open_map(reader, &map);
    for (;;) {
        sinew_arena mark = loader->values;
        size_t kept = reader->kept;
        sinew_value entry;
        if (!sinew_next_key(reader, &map, &entry)) return;
        sinew_finish_entry(reader, &map, &entry);
        if (wanted) hand_over(loader, MODULES, &entry);
        if (reader->kept == kept) sinew_rewind(&loader->values, mark);
    }
}

static void read_section(loader *loader, model_file *file, const sinew_map_reader *top, sinew_value *entry) {
    section section = find_section(loader, entry);
    bool wanted = !file->includer || section == COMPONENTS || section == INCLUDE;
    if (section == MODULES && sinew_can_open(&loader->reader, top)) {
        stream_modules(loader, wanted);
        return;
    }
    sinew_finish_entry(&loader->reader, top, entry);
    if (!wanted) return;
    if (section == RUN) sinew_sim_set_origin(loader->sim, entry->key_place);
    switch (section) {
    case DIMENSIONS: hand_over(loader, section, entry); break;
    case SET: file->set = *entry; break;
    case INCLUDE: file->include = *entry; break;
    default: hand_over_each(loader, section, entry);
    }
}

static void read_sections(loader *loader, model_file *file, const sinew_source *source) {
    sinew_reader *reader = &loader->reader;
    *reader = (sinew_reader){.arena = &loader->values, .repeated = reader->repeated};
    sinew_stream_open(&reader->stream, sinew_sim_arena(loader->sim), source);
    sinew_place start = sinew_stream_place(&reader->stream);
    if (reader->stream.event.type != YAML_MAPPING_START_EVENT) {
        // A line that lacks its colon reads as text, and the error that follows says more.
        if (sinew_is_plain(&reader->stream.event)) sinew_stream_next(&reader->stream);
        sinew_refuse(loader->fault, &start, "a model is a map of sections, such as 'run:' and 'modules:'");
    }
    if (!file->includer) sinew_sim_set_origin(loader->sim, start);

    sinew_map_reader top = {.arena = &loader->keys};
    sinew_open_map(reader, &top);
    for (sinew_value entry; sinew_next_key(reader, &top, &entry);) read_section(loader, file, &top, &entry);
    sinew_stream_finish(&reader->stream);
    sinew_stream_close(&reader->stream);
}

// ---- Files ----

static const sinew_source *read_source(loader *loader, const char *path, const sinew_place *named_at) {
    const sinew_source *source =
        sinew_files_read(sinew_sim_files(loader->sim), sinew_sim_arena(loader->sim), path, named_at, MOST_BYTES);
    loader->bytes += source->size;
    if (loader->bytes > MOST_BYTES)
        sinew_refuse(loader->fault, named_at, "a model and its includes may hold only %d MiB", MOST_BYTES >> 20);
    return source;
}

// The same for every path to one file.
static const char *identity_of(loader *loader, const char *path) {
    struct stat status;
    const char *stand_in = sinew_files_stand_in(sinew_sim_files(loader->sim), path);
    if (stat(stand_in ? stand_in : path, &status) != 0) return path;
    return sinew_print(&loader->keys, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

static void refuse_cycle(loader *loader, const model_file *again, const model_file *includer,
                         const sinew_place *place) {
    const char *cycle = again->name;
    for (; includer; includer = includer->includer) {
        cycle = sinew_print(&loader->keys, "%s includes %s", includer->name, cycle);
        if (includer == again) sinew_refuse(loader->fault, place, "the includes form a cycle: %s", cycle);
    }
}

static void load_source(loader *loader, const sinew_source *source, const model_file *includer,
                        const sinew_place *place);

static void load_includes(loader *loader, const model_file *file) {
    bool several = file->include.kind == SINEW_LIST;
    for (size_t k = 0; k < (several ? file->include.count : 1); k++) {
        const sinew_value *path = several ? &file->include.items[k] : &file->include;
        if (path->kind != SINEW_TEXT)
            sinew_refuse(loader->fault, &path->place, "'include' takes a file's name, or a list of them");
        if (file->depth == DEEPEST_INCLUDE)
            sinew_refuse(loader->fault, &path->place, "includes may nest only %d deep", DEEPEST_INCLUDE);
        load_source(loader, read_source(loader, path->text, &path->place), file, &path->place);
    }
}

static void load_source(loader *loader, const sinew_source *source, const model_file *includer,
                        const sinew_place *place) {
    const char *identity = identity_of(loader, source->name);
    model_file *file = sinew_names_find(loader->files, identity);
    if (file) {
        refuse_cycle(loader, file, includer, place);
        return;
    }
    file = SINEW_NEW(&loader->keys, model_file, 1);
    *file = (model_file){.name = source->name, .includer = includer, .depth = includer ? includer->depth + 1 : 0};
    sinew_names_add(&loader->keys, &loader->files, &file->identity, identity);
    read_sections(loader, file, source);
    if (file->include.key) load_includes(loader, file);
    if (file->set.key) hand_over_each(loader, SET, &file->set);
}

static const sinew_source *copy_source(const loader *loader) {
    sinew_arena *arena = sinew_sim_arena(loader->sim);
    size_t size = strlen(loader->text);
    sinew_source source = {sinew_print(arena, "%s", loader->name), sinew_copy_text(arena, loader->text, size), size};
    return sinew_duplicate(arena, &source, 1, sizeof source);
}

static void load_model(void *context) {
    loader *loader = context;
    load_source(loader, loader->text ? copy_source(loader) : read_source(loader, loader->name, NULL), NULL, NULL);
}

static sinew_status load(sinew_sim *sim, const char *name, const char *text) {
    sinew_fault *fault = sinew_sim_arena(sim)->fault;
    loader loader = {
        .sim = sim, .name = name, .text = text, .fault = fault, .values.fault = fault, .keys.fault = fault};
    sinew_status status = sinew_try(fault, load_model, &loader);
    sinew_stream_close(&loader.reader.stream);
    sinew_clear(&loader.values);
    sinew_clear(&loader.keys);
    return status;
}

sinew_status sinew_load_file(sinew_sim *sim, const char *path) {
    return load(sim, path, NULL);
}

sinew_status sinew_load_text(sinew_sim *sim, const char *name, const char *yaml) {
    return load(sim, name, yaml ? yaml : "");
}
