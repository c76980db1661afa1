#include "model/prototype.h"

#include "base/hash.h"

// ---- The shape ----

// The text is shared, so what the case has not set has the same address.
static bool same_definitions(const sinew_definition *a, const sinew_definition *b) {
    while (a && b && a->value->text == b->value->text && a->value->items == b->value->items) a = a->older, b = b->older;
    return !a && !b;
}

static bool same_run(const sinew_model *model, const sinew_model *prototype) {
    return model->dimensions == prototype->dimensions && model->run.start == prototype->run.start &&
           model->controlled == prototype->controlled &&
           (model->run.seed == prototype->run.seed || !prototype->graph->seed_shapes);
}

static bool same_elements(const sinew_array *a, const sinew_array *b) {
    return a->written->key == b->written->key && a->type->type == b->type->type &&
           a->type->component == b->type->component && a->count == b->count &&
           (!a->starts || memcmp(a->starts, b->starts, (a->parent->count + 1) * sizeof *a->starts) == 0);
}

// A BUILD hook may read whatever its module is given.
static bool same_shaping_values(const sinew_array *own, const sinew_array *theirs) {
    const sinew_table *table = theirs->table;
    const bool builds = sinew_hook_of(table->type, SINEW_ON_BUILD);
    if (own->table->variables.count != table->variables.count) return false;
    for (size_t k = 0; k < table->variables.count; k++)
        if ((builds || table->variables.items[k]->shapes) && !same_definitions(own->values[k], theirs->values[k]))
            return false;
    const bool keys_shape = builds || sinew_hook_of(table->type, SINEW_ON_DECLARE) || table->links.count > 0;
    return !keys_shape || same_definitions(own->definitions, theirs->definitions);
}

// As the module that holds a study's measures.
static bool only_observes(const sinew_array *array) {
    return array->table->type && array->table->variables.count == 0 && array->table->links.count == 0 &&
           !sinew_hook_of(array->table->type, SINEW_ON_BUILD);
}

void sinew_compare_with_prototype(sinew_model *model, const sinew_array *array) {
    const sinew_model *prototype = model->prototype;
    if (!array->parent)
        model->sharing =
            prototype && prototype->graph->shareable && !model->running && !model->cases && same_run(model, prototype);
    const sinew_array *theirs = sinew_counterpart_of(model, array);
    if (theirs)
        model->sharing = (!array->parent || same_elements(array, theirs)) && same_shaping_values(array, theirs);
    else
        model->sharing = model->sharing && only_observes(array);
}

// In a model that is running, the arrays have kept their shapes from an earlier build, and no param has been asked.
void sinew_mark_shaping_params(sinew_model *model) {
    model->graph->shareable = !model->running;
    for (size_t k = 0; k < model->graph->tables.count; k++)
        SINEW_EACH_NAMED(sinew_variable, variable, model->graph->tables.items[k]->variable_names)
            variable->shapes = variable->field.role == SINEW_PARAM && variable->settling == SINEW_SETTLED;
}

// ---- The rows ----

// Tables are merged by the widths and units of their values, which a case may change.
bool sinew_share_arrangement(sinew_model *model) {
    sinew_model_graph *graph = model->graph;
    const sinew_model_graph *shared = model->prototype->graph;
    for (size_t id = 1; id < shared->arrays.count; id++)
        if (graph->arrays.items[id]->table->id != shared->arrays.items[id]->table->id) return false;
    graph->tile_count = shared->tile_count;
    for (size_t id = 0; id < graph->tables.count; id++) {
        sinew_table *table = graph->tables.items[id];
        if (id >= shared->tables.count) {
            table->tile_of = SINEW_NEW(&model->build, uint32_t, table->rows);
            continue;
        }
        const sinew_table *theirs = shared->tables.items[id];
        if (table->rows != theirs->rows) return false;
        table->row_of = theirs->row_of;
        table->instance_of = theirs->instance_of;
        table->tile_of = theirs->tile_of;
        table->hubs = theirs->hubs;
        for (size_t k = 0; k < table->links.count; k++) table->links.items[k].targets = theirs->links.items[k].targets;
    }
    return true;
}

// ---- Constant blocks ----

enum { LEAST_SHARED = 1024, SAMPLES = 32 }; // bytes; words

typedef struct block {
    sinew_name entry;
    uint64_t key[2]; // its size, and a hash of some of its words
    const void *bytes;
} block;

const void *sinew_keep_constant(sinew_model *model, const void *items, size_t count, size_t size) {
    const size_t bytes = count * size;
    if (bytes < LEAST_SHARED) return sinew_duplicate(&model->build, items, count, size);
    block wanted = {.key = {bytes}};
    for (size_t k = 0; k < SAMPLES; k++)
        wanted.key[1] = sinew_mix_bytes(wanted.key[1], (const char *)items + k * (bytes / SAMPLES), sizeof(uint64_t));
    const block *own = sinew_names_find_bytes(model->graph->constants, wanted.key, sizeof wanted.key),
                *shared = model->prototype ? sinew_names_find_bytes(model->prototype->graph->constants, wanted.key,
                                                                    sizeof wanted.key)
                                           : NULL;
    if (shared && memcmp(shared->bytes, items, bytes) == 0) return shared->bytes;
    if (own && memcmp(own->bytes, items, bytes) == 0) return own->bytes;
    wanted.bytes = sinew_duplicate(&model->build, items, count, size);
    if (own) return wanted.bytes;
    block *kept = sinew_duplicate(&model->build, &wanted, 1, sizeof wanted);
    sinew_names_add_bytes(&model->build, &model->graph->constants, &kept->entry, kept->key, sizeof kept->key);
    return kept->bytes;
}
