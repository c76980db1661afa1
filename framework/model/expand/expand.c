#include "model/expand/expand.h"

#include "model/bind/bind.h"
#include "model/cells.h"
#include "model/declare/declare.h"
#include "model/declare/registry.h"
#include "model/declare/value.h"
#include "model/expand/definition.h"
#include "model/expand/form.h"
#include "model/expand/override.h"
#include "model/expand/template.h"
#include "model/hooks/hook.h"
#include "model/prototype.h"
#include "model/table.h"

#include <math.h>

sinew_array *sinew_new_child(sinew_array *parent, const char *name, const sinew_value *written) {
    sinew_arena *arena = &parent->declaration->expansion;
    sinew_array *child = SINEW_NEW(arena, sinew_array, 1);
    *child = (sinew_array){.name = name, .written = written, .declaration = parent->declaration, .parent = parent};
    if (sinew_names_find(parent->children, name))
        sinew_refuse(arena->fault, &written->key_place, "there is already a module named '%s'", name);
    sinew_names_add(arena, &parent->children, &child->entry, name);
    return child;
}

void sinew_index_parents(sinew_arena *arena, sinew_array *array) {
    array->parents = array->parent->count != 1 ? SINEW_NEW(arena, uint32_t, array->count) : NULL;
    for (uint32_t parent = 0; array->parents && parent < array->parent->count; parent++)
        for (uint32_t element = array->starts[parent]; element < array->starts[parent + 1]; element++)
            array->parents[element] = parent;
}

static void find_type(sinew_model *model, sinew_array *array, const sinew_value *type) {
    if (!type && array->template && !*array->template->type)
        sinew_refuse(&model->fault, sinew_place_of(array), "'%s' needs a 'type', such as one from a plugin",
                     array->name);
    if (!type && !array->template) {
        const char *hint = "";
        for (size_t k = 0; k < array->written->count; k++)
            if (sinew_same_letters(array->written->items[k].key, "type", SIZE_MAX)) hint = "; keys are in lower case";
        sinew_refuse(&model->fault, sinew_place_of(array), "%s needs a 'type', such as Body%s", array->name, hint);
    }
    array->type = type ? sinew_type_named(model, sinew_expect_text(&model->fault, type), &type->place)
                       : sinew_type_named_by(model, array->parent->type, array->template->type, sinew_place_of(array));
    array->type = sinew_choose_form(model, array, array->type);
    int depth = 0;
    for (const sinew_array *outer = array->parent; outer->parent; outer = outer->parent, depth++)
        if (outer->type == array->type && array->type->component)
            sinew_refuse(&model->fault, sinew_place_of(array), "the component %s holds itself", array->type->name);
    if (depth > SINEW_DEEPEST_NESTING)
        sinew_refuse(&model->fault, sinew_place_of(array), "modules nest over %d deep", SINEW_DEEPEST_NESTING);
}

// `count` is written inside the parent, and may differ between the parent's elements.
static void count_elements(sinew_model *model, sinew_array *array, const sinew_value *count) {
    sinew_array *parent = array->parent;
    sinew_arena mark = model->scratch;
    sinew_binder binder = sinew_binder_for(model, parent, "count");
    binder.inside = !(count && count->top_level);
    const sinew_term *counts =
        count ? sinew_bind_constant(&binder, count, 1, "1").at[0] : sinew_number_term(&binder, 1);
    const sinew_place *place = count ? &count->place : sinew_place_of(array);
    double total = 0;
    if (parent->count != 1) array->starts = SINEW_NEW(&array->declaration->expansion, uint32_t, parent->count + 1);
    for (size_t k = 0; k < parent->count; k++) {
        double number = sinew_constant_at(counts, k), whole = round(number);
        if (!(number >= 0 && fabs(number - whole) <= whole * SINEW_ROUNDING))
            sinew_refuse(&model->fault, place, "'count' must be a whole number, 0 or more, not %.15g", number);
        total += whole;
        if (array->starts) array->starts[k + 1] = (uint32_t)fmin(total, UINT32_MAX);
    }
    sinew_reserve_instances(model, array, total, place);
    array->count = (uint32_t)total;
    array->counted = count != NULL;
    sinew_rewind(&model->scratch, mark);
}

static void give_shape(sinew_model *model, sinew_array *array, const sinew_value *type, const sinew_value *count) {
    find_type(model, array, type);
    if (array->template && count)
        sinew_refuse(&model->fault, &count->key_place, "a template takes no 'count': the structure decides it");
    if (!array->template) count_elements(model, array, count);
    sinew_index_parents(&array->declaration->expansion, array);
    array->serial = ++model->spec->serials;
}

static void make_children(sinew_model *model, sinew_array *array) {
    const sinew_value *modules = sinew_entry_of(array->type->component, "modules");
    for (size_t k = 0; modules && k < modules->count; k++)
        sinew_new_child(array, modules->items[k].key, &modules->items[k]);
    if (sinew_member_link(array->table)) {
        array->members = SINEW_NEW(&array->declaration->expansion, sinew_array, 1);
        *array->members = (sinew_array){.name = array->name,
                                        .written = array->written,
                                        .declaration = array->declaration,
                                        .parent = array,
                                        .type = array->type,
                                        .serial = ++model->spec->serials,
                                        .is_members = true};
    }
    if (!sinew_share_templates(model, array)) sinew_call_hook_for_each(model, array, SINEW_ON_BUILD);
}

static void begin_build(sinew_model *model, sinew_array *array) {
    array->id = (uint32_t)model->graph->arrays.count;
    array->definitions = NULL;
    array->targets = NULL;
    array->initials = NULL;
    array->choices = NULL;
    array->streams = NULL;
    array->given_units = NULL;
    array->order_cell = 0;
    SINEW_APPEND(&model->build, model->graph->arrays, array);
}

static void check_required_settings(sinew_model *model, const sinew_array *array) {
    const sinew_type *type = array->table->type;
    for (size_t k = 0; type && k < type->field_count; k++) {
        const sinew_field *field = &type->fields[k];
        if (field->role == SINEW_SETTING && field->required && !sinew_first_with_key(array->definitions, field->name))
            sinew_refuse_missing(model, array, field);
    }
}

static void expand(sinew_model *model, sinew_array *array) {
    bool is_new = array->serial == 0;
    model->fault.working_on = *sinew_place_of(array);
    begin_build(model, array);
    const sinew_value *type = sinew_early_value(model, array, "type"),
                      *count = sinew_early_value(model, array, "count");
    if (is_new) give_shape(model, array, type, count);
    sinew_assign_table(model, array);
    if (!sinew_member_link(array->table)) sinew_add_rows(model, array);
    sinew_define(model, array);
    check_required_settings(model, array);
    sinew_compare_with_prototype(model, array);
    if (is_new) make_children(model, array);
    if (array->members) {
        begin_build(model, array->members);
        array->members->table = array->table;
    }
    SINEW_EACH_NAMED(sinew_array, child, array->children) child->pending = NULL;
    sinew_route_to_children(model, array);
    SINEW_EACH_NAMED(sinew_array, child, array->children) expand(model, child);
}

void sinew_expand_alone(sinew_model *model, sinew_declaration *declaration) {
    sinew_collapse(model, declaration);
    sinew_route_overrides(model, declaration);
    expand(model, &declaration->array);
}

void sinew_expand_root(sinew_model *model) {
    static const sinew_value nothing = {.key = "", .kind = SINEW_MAP};
    sinew_array *root = &model->graph->root;
    *root = (sinew_array){.name = "the model", .written = &nothing, .count = model->cases ? model->cases : 1};
    SINEW_APPEND(&model->build, model->graph->arrays, NULL);
    begin_build(model, root);
    sinew_assign_table(model, root);
    sinew_add_rows(model, root);
    SINEW_EACH_NAMED(sinew_param_slot, param, model->spec->params)
        sinew_add_named_variable(model, root, SINEW_PARAM, param->value);

    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        if (!declaration->running) sinew_collapse(model, declaration);
    sinew_drop_spent_overrides(model);
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations) {
        declaration->array.pending = NULL;
        memset(&declaration->users, 0, sizeof *declaration - offsetof(sinew_declaration, users));
        sinew_route_overrides(model, declaration);
    }
    sinew_define(model, root);
}

void sinew_expand_modules(sinew_model *model) {
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->spec->declarations)
        if (declaration->written) expand(model, &declaration->array);
    model->sharing = model->sharing && model->graph->arrays.count >= model->prototype->graph->arrays.count;
}

void sinew_collapse(sinew_model *model, sinew_declaration *declaration) {
    if (declaration->array.serial) {
        sinew_release_data(model, &declaration->array);
        sinew_files_release(model->spec->files, declaration);
    }
    sinew_free_templates(&declaration->array);
    sinew_clear(&declaration->expansion);
    memset(&declaration->watches, 0, sizeof declaration->watches);
    memset(&declaration->observers, 0, sizeof declaration->observers);
    memset(&declaration->followings, 0, sizeof declaration->followings);
    memset(&declaration->breaks, 0, sizeof declaration->breaks);
    declaration->array = (sinew_array){.name = declaration->name,
                                       .written = declaration->written,
                                       .declaration = declaration,
                                       .parent = &model->graph->root};
}
