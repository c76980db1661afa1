#include "recipe.h"

// ---- Digests ----

// FNV-1a's prime on whole words, with a shift that brings the high bits down again.
static uint64_t stir(uint64_t digest, uint64_t word) {
    digest = (digest ^ word) * 0x100000001B3U;
    return digest ^ digest >> 29;
}

uint64_t sinew_fmu_digest(uint64_t digest, const void *bytes, size_t size) {
    uint64_t word = 0, rest = 0;
    size_t done = 0;
    for (; size - done >= sizeof word; done += sizeof word) {
        memcpy(&word, (const char *)bytes + done, sizeof word);
        digest = stir(digest, word);
    }
    memcpy(&rest, (const char *)bytes + done, size - done);
    return stir(stir(digest, rest), size);
}

uint64_t sinew_digest_labels(const sinew_output_info *outputs, size_t count) {
    uint64_t digest = 0;
    for (size_t k = 0; k < count; k++) digest = sinew_fmu_digest(digest, outputs[k].label, strlen(outputs[k].label));
    return digest;
}

// ---- Storing. The same calls pack and unpack, so that the two cannot drift apart. ----

typedef struct stream {
    fmu_scope *scope;
    const sinew_source *from; // NULL when packing
    char *to;                 // NULL while the size is being measured
    size_t position;
} stream;

static void expect_bytes(const stream *file, size_t size) {
    if (file->from && size > file->from->size - file->position)
        fmu_refuse(file->scope, "'%s' is cut short or damaged", file->from->name);
}

static void transfer(stream *file, void *bytes, size_t size) {
    expect_bytes(file, size);
    if (file->from && size > 0) memcpy(bytes, file->from->text + file->position, size);
    if (file->to && size > 0) memcpy(file->to + file->position, bytes, size);
    file->position += size;
}

// NOLINTNEXTLINE(bugprone-sizeof-expression): the size of a field, which is never a pointer
#define TRANSFER(file, field) transfer(file, &(field), sizeof(field))

// A count is checked against what is left, before anything is allocated for it.
static void *transfer_room(stream *file, void *items, size_t *count, size_t size) {
    transfer(file, count, sizeof *count);
    expect_bytes(file, *count);
    return file->from ? fmu_take(file->scope, *count + 1, size) : items;
}

// NOLINTNEXTLINE(bugprone-sizeof-expression)
#define TRANSFER_ROOM(file, list)                                                                                      \
    ((list).items = transfer_room(file, (list).items, &(list).count, sizeof *(list).items))

// NULL comes back as "".
static void transfer_text(stream *file, const char **text) {
    size_t length = file->from || !*text ? 0 : strlen(*text);
    char *bytes = transfer_room(file, (char *)*text, &length, 1);
    transfer(file, bytes, length);
    *text = bytes;
}

static void transfer_pairs(stream *file, sinew_keyed_texts *pairs) {
    TRANSFER_ROOM(file, *pairs);
    for (size_t k = 0; k < pairs->count; k++) {
        transfer_text(file, &pairs->items[k].key);
        transfer_text(file, &pairs->items[k].text);
    }
}

static void transfer_ports(stream *file, sinew_recipe *recipe) {
    TRANSFER_ROOM(file, recipe->inputs);
    for (size_t k = 0; k < recipe->inputs.count; k++) {
        sinew_input_port *port = &recipe->inputs.items[k];
        transfer_text(file, &port->path);
        transfer_text(file, &port->sum);
        if (port->sum && !*port->sum) port->sum = NULL;
        TRANSFER(file, port->width);
    }
    TRANSFER_ROOM(file, recipe->outputs);
    for (size_t k = 0; k < recipe->outputs.count; k++) {
        transfer_text(file, &recipe->outputs.items[k].name);
        transfer_text(file, &recipe->outputs.items[k].expression);
    }
}

static void transfer_variables(stream *file, sinew_recipe *recipe) {
    TRANSFER_ROOM(file, recipe->variables);
    for (size_t k = 0; k < recipe->variables.count; k++) {
        sinew_fmu_variable *variable = &recipe->variables.items[k];
        transfer_text(file, &variable->name);
        TRANSFER(file, variable->causality);
        TRANSFER(file, variable->first);
        TRANSFER(file, variable->width);
        TRANSFER(file, variable->source);
    }
    TRANSFER_ROOM(file, recipe->starts);
    transfer(file, recipe->starts.items, recipe->starts.count * sizeof(double));
}

static void transfer_recipe(stream *file, sinew_recipe *recipe) {
    transfer_text(file, &recipe->version);
    if (strcmp(recipe->version, sinew_version()) != 0)
        fmu_refuse(file->scope, "this FMU is from sinew %s, but the host has bound it to sinew %s", recipe->version,
                   sinew_version());
    transfer_text(file, &recipe->token);
    transfer_text(file, &recipe->model);
    transfer_text(file, &recipe->binaries);
    TRANSFER(file, recipe->fmi);
    TRANSFER(file, recipe->plugin_count);
    TRANSFER(file, recipe->output_count);
    TRANSFER(file, recipe->indirect_outputs);
    TRANSFER(file, recipe->labels);
    TRANSFER(file, recipe->run.start);
    TRANSFER(file, recipe->run.end);
    TRANSFER(file, recipe->run.rtol);
    TRANSFER(file, recipe->run.controlled);
    TRANSFER(file, recipe->run.threads);
    transfer_pairs(file, &recipe->files);
    transfer_pairs(file, &recipe->sets);
    transfer_ports(file, recipe);
    transfer_variables(file, recipe);
}

// It begins with a digest of the rest.
sinew_source sinew_pack_recipe(fmu_scope *scope, sinew_recipe *recipe) {
    uint64_t digest = 0;
    stream measured = {.scope = scope, .position = sizeof digest};
    transfer_recipe(&measured, recipe);
    stream file = {.scope = scope, .to = FMU_NEW(scope, char, measured.position), .position = sizeof digest};
    transfer_recipe(&file, recipe);
    digest = sinew_fmu_digest(0, file.to + sizeof digest, file.position - sizeof digest);
    memcpy(file.to, &digest, sizeof digest);
    return (sinew_source){"resources/recipe", file.to, file.position};
}

void sinew_unpack_recipe(fmu_scope *scope, sinew_source file, sinew_recipe *recipe) {
    uint64_t digest = 0;
    stream in = {.scope = scope, .from = &file};
    TRANSFER(&in, digest);
    if (digest != sinew_fmu_digest(0, file.text + in.position, file.size - in.position))
        fmu_refuse(scope, "'%s' is cut short or damaged", file.name);
    transfer_recipe(&in, recipe);
}
