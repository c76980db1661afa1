#include "model/keep/records.h"

#include "base/hash.h"
#include "base/sort.h"
#include "model/hooks/hook.h"
#include "model/keep/carry.h"
#include "model/keep/pair_memory.h"
#include "model/nodes/watch.h"
#include "model/table.h"

#include <inttypes.h>
#include <math.h>

// ---- Numbers ----

// Puts `count` elements (all, for NULL) in their stored order: members by their targets' paths. Each key tells which
// instance it is, and each value where it stood among `elements`.
static const sinew_keyed *stored_order(const sinew_inventory *inventory, const sinew_array *array,
                                       const uint32_t *elements, size_t count) {
    sinew_arena *scratch = &inventory->model->scratch;
    sinew_keyed *order = SINEW_NEW(scratch, sinew_keyed, count);
    const sinew_ref *targets = sinew_member_targets(array);
    for (uint32_t k = 0; k < count; k++) {
        uint32_t element = elements ? elements[k] : k;
        order[k] = (sinew_keyed){element, k};
        if (targets)
            order[k].key = (uint64_t)sinew_parent_element(array, element) << 32 |
                           (inventory->firsts[targets[element].array] + targets[element].element);
    }
    if (targets) sinew_sort(scratch, order, count);
    return order;
}

// The numbers at `places` in `cells`. One stands for all if they are alike. Those that `origins` marks as wired are
// computed afresh, and so stored as zeros.
static void transfer_column(sinew_archive *archive, double *cells, const uint8_t *origins, const uint32_t *places,
                            size_t count) {
    sinew_arena mark = archive->arena;
    double *numbers = SINEW_NEW(&archive->arena, double, count);
    for (size_t k = 0; !archive->restoring && k < count; k++)
        if (!origins || origins[places[k]] != SINEW_WIRED) numbers[k] = cells[places[k]];
    bool alike = !archive->restoring && memcmp(numbers, numbers + 1, (count - 1) * sizeof *numbers) == 0;
    size_t stored = sinew_transfer_whole(archive, alike ? 1 : count);
    if (stored != 1 && stored != count) sinew_refuse_as_damaged(archive);
    sinew_transfer(archive, numbers, stored * sizeof *numbers);
    for (size_t k = 0; archive->restoring && k < count; k++) cells[places[k]] = numbers[stored == 1 ? 0 : k];
    sinew_rewind(&archive->arena, mark);
}

// The model's cells, or else `vector`, which holds the states alone.
static void transfer_variables(const sinew_inventory *inventory, sinew_archive *archive, const sinew_named_array *named,
                               const char *kind, double *vector) {
    sinew_model *model = inventory->model;
    const sinew_array *array = sinew_store_of(named->array);
    uint32_t *rows = NULL;
    SINEW_EACH_NAMED(sinew_variable, variable, array->table->variable_names) {
        if (array->count == 0 || !(vector ? variable->field.role == SINEW_STATE : sinew_is_carried(variable))) continue;
        if (!rows) {
            const sinew_keyed *order = stored_order(inventory, array, NULL, array->count);
            rows = SINEW_NEW(&model->scratch, uint32_t, array->count);
            for (size_t k = 0; k < array->count; k++) rows[k] = sinew_row_of(array, order[k].value);
        }
        const char *name = sinew_print(&model->scratch, "%s.%s", named->path, variable->field.name);
        // An input that its type has gained since the save keeps its default, and a count of assignments starts at 0.
        if (variable->field.role != SINEW_INPUT && variable->field.timing != SINEW_ASSIGNS)
            sinew_expect_record(archive, kind, name);
        else if (!sinew_open_record(archive, kind, name))
            continue;
        for (uint32_t component = 0; component < variable->width; component++) {
            uint32_t first = sinew_cell_of(variable, component, 0);
            transfer_column(archive, vector ? vector + (first - SINEW_FIRST_STATE) : model->state.cells + first,
                            vector ? NULL : model->graph->origins + first, rows, array->count);
        }
    }
}

// A call that only gave a state its first value is dropped by the next build, and so may be missing from the archive.
static void transfer_initial(const sinew_inventory *inventory, sinew_archive *archive, const sinew_named_array *named,
                             const sinew_initial *initial) {
    sinew_model *model = inventory->model;
    const sinew_node *node = initial->node;
    const sinew_keyed *order = stored_order(inventory, node->array, node->elements, node->count);
    uint32_t *places = SINEW_NEW(&model->scratch, uint32_t, node->count);
    uint64_t hash = sinew_mix(sinew_fingerprint_of(model, node->value), initial->ordinal);
    for (size_t k = 0; k < node->count; k++) {
        places[k] = node->targets[order[k].value];
        hash = sinew_mix(hash, order[k].key);
    }
    const char *name = sinew_print(&model->scratch, "%s.%s %016" PRIx64, named->path, node->key ? node->key : "", hash);
    if (!sinew_open_record(archive, "initial", name)) return;
    for (size_t component = 0; component < node->width; component++)
        transfer_column(archive, model->state.cells + component * node->stride, NULL, places, node->count);
}

void sinew_archive_values(const sinew_inventory *inventory, sinew_archive *archive) {
    for (const sinew_named_array *named = inventory->items; named < inventory->items + inventory->count; named++) {
        sinew_arena mark = inventory->model->scratch;
        transfer_variables(inventory, archive, named, "value", NULL);
        for (const sinew_array *array = named->array; array; array = array->members)
            for (const sinew_initial *initial = array->initials; initial; initial = initial->next)
                transfer_initial(inventory, archive, named, initial);
        sinew_rewind(&inventory->model->scratch, mark);
    }
}

void sinew_archive_like_states(const sinew_inventory *inventory, sinew_archive *archive, const char *kind,
                               double *vector) {
    for (size_t k = 0; k < inventory->count; k++) {
        sinew_arena mark = inventory->model->scratch;
        transfer_variables(inventory, archive, &inventory->items[k], kind, vector);
        sinew_rewind(&inventory->model->scratch, mark);
    }
}

// ---- Private data ----

static sinew_archive *archive_of(sinew_module *module, const char *service) {
    sinew_expect_moment(module, SINEW_ON_ARCHIVE, service);
    return module->model->archive;
}

bool sinew_restoring(sinew_module *module) {
    return archive_of(module, __func__)->restoring;
}

static void check_left(sinew_module *module, const sinew_archive *archive, size_t count, size_t size) {
    if (archive->restoring && size > 0 && count > (archive->end - archive->position) / size)
        sinew_fail(module, NULL, "%s holds less private data than this type restores", archive->name);
}

void sinew_keep(sinew_module *module, void *bytes, size_t size) {
    sinew_archive *archive = archive_of(module, __func__);
    check_left(module, archive, 1, size);
    sinew_transfer(archive, bytes, size);
}

size_t sinew_keep_count(sinew_module *module, size_t count, size_t item_size) {
    uint64_t kept = count;
    sinew_keep(module, &kept, sizeof kept);
    check_left(module, module->model->archive, kept, item_size);
    return kept;
}

static void transfer_data(sinew_model *model, sinew_archive *archive, const sinew_named_array *named) {
    sinew_array *array = named->array;
    if (array->members || !sinew_hook_of(array->table->type, SINEW_ON_ARCHIVE)) return;
    sinew_expect_record(archive, "data", named->path);
    model->archive = archive;
    sinew_call_hook_for_each(model, array, SINEW_ON_ARCHIVE);
    if (archive->restoring && archive->position != archive->end)
        sinew_refuse(&model->fault, sinew_place_of(array), "%s holds more private data for %s than its type restores",
                     archive->name, named->path);
}

// An array's observers stand together in their declaration's list.
static void transfer_observers(sinew_model *model, sinew_archive *archive, const sinew_declaration *declaration) {
    sinew_observer *const *observers = declaration->observers.items;
    for (size_t k = 0; k < declaration->observers.count; k++) {
        if (k == 0 || observers[k]->array != observers[k - 1]->array)
            sinew_expect_record(archive, "observed", sinew_array_path(&model->scratch, observers[k]->array));
        // The resumed run makes the closing observation again only if it too ends there.
        double latest = observers[k]->closing ? NAN : observers[k]->latest;
        sinew_transfer(archive, &latest, sizeof latest);
        if (!archive->restoring) continue;
        observers[k]->latest = latest;
        observers[k]->closing = false;
    }
}

void sinew_archive_modules(const sinew_inventory *inventory, sinew_archive *archive) {
    sinew_model *model = inventory->model;
    if (!archive->restoring) sinew_update_pair_memories(model);
    for (const sinew_named_array *named = inventory->items; named < inventory->items + inventory->count; named++) {
        transfer_data(model, archive, named);
        if (named->array->pair_memories && sinew_remembers_pairs(named->array->table->type)) {
            sinew_expect_record(archive, "pairs", named->path);
            sinew_archive_pair_memories(model, named->array, archive);
        }
        if (named->array->parent == &model->graph->root) transfer_observers(model, archive, named->array->declaration);
    }
}

bool sinew_would_lose_data(const sinew_type *type) {
    for (sinew_moment moment = SINEW_ON_STEP; moment < SINEW_ON_FLUSH; moment++)
        if (sinew_hook_of(type, moment)) return !sinew_hook_of(type, SINEW_ON_ARCHIVE);
    return false;
}

const sinew_array *sinew_find_unarchivable(const sinew_model *model) {
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        const sinew_array *array = model->graph->arrays.items[id];
        if (array->data && sinew_would_lose_data(array->table->type)) return array;
    }
    return NULL;
}

void sinew_check_archivable(sinew_model *model) {
    const sinew_array *array = sinew_find_unarchivable(model);
    if (array)
        sinew_refuse(&model->fault, sinew_place_of(array),
                     "%s cannot be saved: its type has private data but no SINEW_ARCHIVE(%s) hook, which may be "
                     "empty if they never change",
                     sinew_array_path(&model->scratch, array), array->table->type->name);
}
