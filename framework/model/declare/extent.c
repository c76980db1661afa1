// How far components expand. Each may hold several of the last, so a few lines can stand for any amount.

#include "model/cells.h"
#include "model/declare/registry.h"
#include "model/declare/value.h"

// The bytes are the least that an array and a character of its values take once they are bound.
enum { MOST_ARRAYS = 10000000, MOST_TEXT = 256 << 20, BYTES_FOR_ARRAY = 600, BYTES_FOR_CHARACTER = 8 };
static const size_t being_checked = SIZE_MAX;

static size_t text_size(const sinew_value *value) {
    size_t size = value->kind == SINEW_TEXT ? strlen(value->text) : 0;
    for (size_t k = 0; value->kind != SINEW_TEXT && k < value->count; k++) size += text_size(&value->items[k]) + 1;
    return size;
}

static void check_extent(sinew_model *model, sinew_extent extent, const char *subject, const sinew_place *place) {
    if (extent.arrays > MOST_ARRAYS)
        sinew_refuse(&model->fault, place, "%s expands to over %d named modules; use count", subject, MOST_ARRAYS);
    if (extent.text > MOST_TEXT)
        sinew_refuse(&model->fault, place, "%s expands to over %d MiB of values; use count", subject, MOST_TEXT >> 20);
}

static sinew_extent measure(sinew_model *model, sinew_named_type *named, const sinew_place *place, int depth);

static sinew_extent add_module(sinew_model *model, sinew_extent total, const sinew_value *written, int depth) {
    const sinew_value *type = sinew_entry_of(written, "type");
    sinew_named_type *named = type && type->text ? sinew_names_find(model->spec->types, type->text) : NULL;
    sinew_extent more = named && named->component ? measure(model, named, &type->place, depth) : (sinew_extent){1, 0};
    return (sinew_extent){total.arrays + more.arrays, total.text + more.text};
}

static sinew_extent measure(sinew_model *model, sinew_named_type *named, const sinew_place *place, int depth) {
    if (named->extent.arrays == being_checked)
        sinew_refuse(&model->fault, place, "the component %s holds itself", named->name);
    if (named->extent.arrays) return named->extent;
    if (depth > SINEW_DEEPEST_NESTING)
        sinew_refuse(&model->fault, place, "components nest over %d deep", SINEW_DEEPEST_NESTING);

    named->extent.arrays = being_checked;
    sinew_extent total = {1, text_size(named->component)};
    const sinew_value *modules = sinew_entry_of(named->component, "modules");
    for (size_t k = 0; modules && k < modules->count; k++)
        total = add_module(model, total, &modules->items[k], depth + 1);
    check_extent(model, total, sinew_print(&model->build, "the component %s", named->name), place);
    return named->extent = total;
}

void sinew_check_components(sinew_model *model) {
    bool any = false;
    SINEW_EACH_NAMED(sinew_named_type, named, model->spec->types) {
        named->extent = (sinew_extent){0};
        any |= named->component != NULL;
    }
    if (!any) return;
    SINEW_EACH_NAMED(sinew_named_type, named, model->spec->types)
        if (named->component) measure(model, named, &named->component->key_place, 0);
    sinew_extent total = {0};
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations) {
        if (!declaration->written) continue;
        const sinew_place *place = &declaration->written->key_place;
        total = add_module(model, total, declaration->written, 0);
        check_extent(model, total, "the model", place);
        sinew_check_beside(model, (double)(total.arrays * BYTES_FOR_ARRAY + total.text * BYTES_FOR_CHARACTER),
                           (double)total.arrays, "named modules", place);
    }
}
