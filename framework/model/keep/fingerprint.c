#include "model/keep/fingerprint.h"

#include "base/hash.h"
#include "model/expand/definition.h"
#include "model/table.h"

#include <stdlib.h>

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const sinew_named_array *)a)->path, ((const sinew_named_array *)b)->path);
}

sinew_inventory sinew_take_inventory(sinew_model *model) {
    sinew_inventory all = {model, SINEW_NEW(&model->scratch, sinew_named_array, model->graph->arrays.count), 0,
                           SINEW_NEW(&model->scratch, uint32_t, model->graph->arrays.count)};
    for (size_t id = 1; id < model->graph->arrays.count; id++) {
        sinew_array *array = model->graph->arrays.items[id];
        if (array->parent && !array->is_members)
            all.items[all.count++] = (sinew_named_array){sinew_array_path(&model->scratch, array), array};
    }
    qsort(all.items, all.count, sizeof *all.items, compare_paths);
    for (uint32_t k = 0, first = 0; k < all.count; first += all.items[k++].array->count)
        all.firsts[all.items[k].array->id] = first;
    return all;
}

// ---- Values ----

static uint64_t of_number(double number) {
    return sinew_mix_bytes(0, &number, sizeof number);
}

// The name is kept beside a param's numbers, because something nearer may hide the param.
static uint64_t of_name(const sinew_model *model, const char *name) {
    const sinew_variable *param = sinew_variable_named(model->graph->root.table, name);
    uint64_t hash = sinew_mix_text(0, name);
    return param && param->constant ? sinew_mix_bytes(hash, param->constant, param->width * sizeof(double)) : hash;
}

static uint64_t of_syntax(const sinew_model *model, const sinew_syntax *syntax) {
    static const char *const marks[] = {[SINEW_SYNTAX_FIELD] = ".",
                                        [SINEW_SYNTAX_INDEX] = "[]",
                                        [SINEW_SYNTAX_SLICE] = "[:]",
                                        [SINEW_SYNTAX_CALL] = "()",
                                        [SINEW_SYNTAX_LIST] = "[,]"};
    if (!syntax) return 0;
    if (syntax->kind == SINEW_SYNTAX_NUMBER) return of_number(syntax->number);
    if (syntax->kind == SINEW_SYNTAX_NAME) return of_name(model, syntax->name);
    uint64_t hash = sinew_mix_text(0, syntax->kind == SINEW_SYNTAX_OPERATION ? sinew_operations[syntax->opcode].name
                                                                             : marks[syntax->kind]);
    if (syntax->unit) hash = sinew_mix_text(hash, syntax->unit_text);
    if (syntax->name) hash = sinew_mix_text(hash, syntax->name);
    for (size_t k = 0; k < syntax->count; k++) hash = sinew_mix(hash, of_syntax(model, syntax->items[k]));
    return hash;
}

typedef struct reading {
    sinew_model *model;
    const sinew_value *value;
    uint64_t hash;
} reading;

static void read_expression(void *context) {
    reading *text = context;
    text->hash = of_syntax(text->model, sinew_parse(&text->model->scratch, text->value));
}

// From C, a setting may be a list in one text, with named items.
static void read_list(void *context) {
    reading *text = context;
    const sinew_value *list = sinew_as_list(&text->model->scratch, text->value);
    if (list->count != 1 || list->items[0].kind != SINEW_TEXT) text->hash = sinew_fingerprint_of(text->model, list);
}

// A setting need not be an expression, and then it counts letter by letter.
static uint64_t of_text(sinew_model *model, const sinew_value *value) {
    sinew_arena mark = model->scratch;
    reading text = {model, value, sinew_mix_text(1, value->text)};
    if (!sinew_succeeds(mark.fault, read_expression, &text) && *value->text == '[')
        sinew_succeeds(mark.fault, read_list, &text);
    sinew_rewind(&model->scratch, mark);
    return text.hash;
}

uint64_t sinew_fingerprint_of(sinew_model *model, const sinew_value *value) {
    if (value->kind == SINEW_TEXT) return of_text(model, value);
    uint64_t hash = sinew_mix_text(0, value->kind == SINEW_LIST ? "[,]" : "{}");
    for (const sinew_value *item = value->items; item < value->items + value->count; item++) {
        uint64_t inner = sinew_fingerprint_of(model, item);
        hash = value->kind == SINEW_LIST ? sinew_mix(hash, inner) : hash + sinew_mix_text(inner, item->key);
    }
    return hash;
}

// ---- Keys ----

typedef struct tally {
    const char *fallback;
    int component;
    uint64_t hash;
} tally;

// A sum over the elements, so that it does not matter which line gave each its value.
static void add_piece(void *context, const sinew_definition *definition, sinew_binder *binder) {
    tally *total = context;
    if (total->fallback && definition->value->text == total->fallback) return;
    uint64_t hash = sinew_fingerprint_of(binder->model, definition->value);
    hash = sinew_mix(sinew_mix(hash, (uint64_t)total->component + 1), definition->component >= 0);
    for (size_t k = 0; k < binder->count; k++) total->hash += sinew_mix(hash, binder->elements[k]);
}

// Zero for a key that the model leaves to its default.
static uint64_t of_key(sinew_model *model, sinew_array *array, const sinew_definition *list, const sinew_field *field,
                       uint32_t width) {
    if (!list) return 0;
    bool singly = false;
    for (const sinew_definition *each = list; each && width > 0; each = each->older) singly |= each->component >= 0;
    tally total = {.fallback = field->fallback};
    for (total.component = singly ? 0 : -1; total.component < (singly ? (int)width : 0); total.component++) {
        sinew_arena mark = model->scratch;
        sinew_each_piece(model, array, list, field->name, total.component, add_piece, &total);
        sinew_rewind(&model->scratch, mark);
    }
    return total.hash;
}

// ---- Comparing ----

static _Noreturn void refuse_other(sinew_archive *archive, const sinew_place *place, const char *name,
                                   const char *difference) {
    sinew_refuse(archive->arena.fault, place, "%s is of another model: %s %s; only run.end may change on resuming",
                 archive->name, name, difference);
}

static void compare(sinew_archive *archive, const sinew_place *place, const char *name, uint64_t hash) {
    if (!sinew_open_record(archive, "model", name)) refuse_other(archive, place, name, "was not in that one");
    if (sinew_transfer_whole(archive, hash) != hash) refuse_other(archive, place, name, "has changed");
}

static void compare_key(sinew_model *model, sinew_archive *archive, const sinew_named_array *named,
                        const sinew_definition *list, const sinew_field *field, uint32_t width) {
    uint64_t hash = of_key(model, named->array, list, field, width);
    if (hash == 0) return;
    const char *kind = field->role == SINEW_SETTING ? "the setting " : "";
    compare(archive, &sinew_first_with_key(list, field->name)->value->place,
            sinew_print(&model->scratch, "%s%s.%s", kind, named->path, field->name), hash);
}

static void compare_array(sinew_model *model, sinew_archive *archive, const sinew_named_array *named) {
    const sinew_array *array = named->array;
    const sinew_table *table = array->table;
    uint64_t shape = sinew_mix(sinew_mix_text(0, table->name), array->count);
    if (array->starts) shape = sinew_mix_bytes(shape, array->starts, array->parent->count * sizeof *array->starts);
    compare(archive, sinew_place_of(array), sinew_print(&model->scratch, "the module %s", named->path), shape);

    SINEW_EACH_NAMED(sinew_variable, variable, table->variable_names)
        compare_key(model, archive, named, array->values[variable->index], &variable->field, variable->width);
    for (size_t k = 0; k < table->links.count; k++)
        compare_key(model, archive, named, array->definitions, &table->links.items[k].field, 0);
    for (size_t k = 0; table->type && k < table->type->field_count; k++) {
        const sinew_field *field = &table->type->fields[k];
        // A template counts through the values of its children.
        if (field->role == SINEW_SETTING && !sinew_child_named(model, array, field->name))
            compare_key(model, archive, named, array->definitions, field, 0);
    }
    if (array->inputs_hash)
        compare(archive, sinew_place_of(array), sinew_print(&model->scratch, "the input file of %s", named->path),
                array->inputs_hash);
}

static void compare_run(const sinew_model *model, sinew_archive *archive, const char *integrator) {
    const sinew_run_settings *run = &model->run;
    const struct {
        const char *name;
        uint64_t hash;
    } settings[SINEW_RUN_KEY_COUNT] = {
        [SINEW_RUN_START] = {"the run's start", of_number(run->start)},
        [SINEW_RUN_DT] = {"the run's dt", of_number(run->dt)},
        [SINEW_RUN_INTEGRATOR] = {"the run's integrator", sinew_mix_text(0, integrator)},
        [SINEW_RUN_RTOL] = {"the run's rtol", of_number(run->rtol)},
        [SINEW_RUN_ATOL] = {"the run's atol", of_number(run->atol)},
        [SINEW_RUN_SEED] = {"the run's seed", run->seed},
    };
    compare(archive, NULL, "the number of dimensions", (uint64_t)model->dimensions);
    for (size_t key = 0; key < SINEW_RUN_KEY_COUNT; key++)
        if (settings[key].name)
            compare(archive, model->spec->run_values[key] ? &model->spec->run_values[key]->place : NULL,
                    settings[key].name, settings[key].hash);
}

void sinew_archive_fingerprints(const sinew_inventory *inventory, sinew_archive *archive, const char *integrator) {
    sinew_model *model = inventory->model;
    for (size_t k = 0; k < inventory->count; k++) {
        sinew_arena mark = model->scratch;
        compare_array(model, archive, &inventory->items[k]);
        sinew_rewind(&model->scratch, mark);
    }
    compare_run(model, archive, integrator);
    const char *dropped = sinew_unopened_record(archive, "model");
    if (dropped) refuse_other(archive, NULL, dropped, "was in that one, and is not in this");
}
