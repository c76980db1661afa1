// The services that read a module's input files.
#include "base/hash.h"
#include "model/model.h"

#include <inttypes.h>

static const size_t largest_input = (size_t)4 << 30;

typedef struct shared_input {
    sinew_name entry;
    uint64_t hash; // of the file
    const void *result;
} shared_input;

static const sinew_source *read_file(sinew_module *module, const sinew_value *value) {
    return sinew_files_read(module->model->spec->files, &module->model->scratch, sinew_text(module, value),
                            &value->place, largest_input);
}

static void note_contents(sinew_array *array, const void *bytes, size_t size) {
    if (!array->declaration->running) // DECLARE runs again at every build
        array->inputs_hash = sinew_mix_bytes(array->inputs_hash, bytes, size);
}

const sinew_source *sinew_read_input(sinew_module *module, const sinew_value *value) {
    const sinew_source *source = read_file(module, value);
    note_contents(module->array, source->text, source->size);
    return source;
}

static shared_input *remember(sinew_arena *arena, sinew_name **table, const char *key, uint64_t hash,
                              const void *result) {
    shared_input *input = sinew_names_make(arena, table, key, sizeof *input);
    input->hash = hash;
    input->result = result;
    return input;
}

// A later build reads the file again, since it may have changed, but takes no more memory unless it has.
static const shared_input *read_shared(sinew_module *module, const sinew_value *value, sinew_input_reader *read) {
    sinew_model *model = module->model;
    const sinew_source *source = read_file(module, value);
    uint64_t hash = sinew_mix_bytes(0, source->text, source->size);
    const char *key = sinew_format(module, "%" PRIxPTR " %" PRIx64 " %s", (uintptr_t)read, hash, source->name);
    const shared_input *known = sinew_names_find(model->spec->shared_inputs, key);
    if (known) return known;
    sinew_module reader = *module;
    reader.lasting = &model->arena;
    return remember(&model->arena, &model->spec->shared_inputs, key, hash, read(&reader, source));
}

const void *sinew_share_input(sinew_module *module, const sinew_value *value, sinew_input_reader *read) {
    sinew_model *model = module->model;
    const char *key = sinew_format(module, "%" PRIxPTR " %p %s", (uintptr_t)read, (const void *)value->place.source,
                                   sinew_text(module, value));
    sinew_name **seen = model->spec->muted ? &model->spec->inputs_kept : &model->inputs_seen;
    const shared_input *input = sinew_names_find(*seen, key);
    if (!input) {
        input = read_shared(module, value, read);
        remember(model->spec->muted ? &model->arena : &model->build, seen, key, input->hash, input->result);
    }
    note_contents(module->array, &input->hash, sizeof input->hash);
    return input->result;
}
