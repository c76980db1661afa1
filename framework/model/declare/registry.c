#include "model/declare/registry.h"

#include "base/suggest.h"
#include "model/declare/type.h"
#include "model/declare/value.h"

static sinew_named_type *add_type(sinew_model *model, const char *name, const sinew_place *place) {
    if (sinew_names_find(model->types, name))
        sinew_refuse(&model->fault, place, "there is already a type named '%s'", name);
    sinew_named_type *named = SINEW_NEW(&model->arena, sinew_named_type, 1);
    named->name = name;
    sinew_names_add(&model->arena, &model->types, &named->entry, name);
    return named;
}

static bool forms_overlap(const sinew_type *a, const sinew_type *b) {
    return sinew_same_text(a->key ? a->key : "", b->key ? b->key : "") &&
           (!a->dimensions || !b->dimensions || a->dimensions == b->dimensions);
}

void sinew_register_type(sinew_model *model, const sinew_type *type) {
    if (type->api_version != SINEW_API_VERSION)
        sinew_refuse(&model->fault, NULL, "a module was built for API version %u, but this is version %d; rebuild it",
                     type->api_version, SINEW_API_VERSION);
    sinew_check_type(model, type);
    sinew_named_type *first = sinew_names_find(model->types, type->name), *last = NULL;
    for (sinew_named_type *form = first; form; last = form, form = form->next_form)
        if (!form->type || forms_overlap(form->type, type)) first = NULL;
    // Further forms are listed under names that no model can spell.
    sinew_named_type *named = add_type(
        model, first ? sinew_print(&model->arena, "%s\n", (const char *)last->entry.hh.key) : type->name, NULL);
    named->type = type;
    named->name = type->name;
    if (last) last->next_form = named;
}

static void check_component_key(sinew_model *model, const sinew_value *item) {
    static const char *const keys[] = {"links", "params", "modules", "states", "der", "vars"};
    sinew_suggestion suggestion = {.wanted = item->key};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
        sinew_consider(&suggestion, keys[k]);
        if (!sinew_same_text(item->key, keys[k])) continue;
        if (k > 0) sinew_expect_map(&model->fault, item, "{name: value}");
        return;
    }
    sinew_refuse(&model->fault, &item->key_place, "a component has no '%s'%s", item->key, sinew_advice(&suggestion));
}

void sinew_register_component(sinew_model *model, const sinew_value *entry) {
    sinew_check_name(&model->fault, entry->key, &entry->key_place);
    sinew_expect_map(&model->fault, entry, "{params: {...}, modules: {...}}");
    const sinew_value *component = sinew_copy_value(&model->arena, entry, false);
    for (size_t k = 0; k < component->count; k++) check_component_key(model, &component->items[k]);
    const sinew_value *modules = sinew_entry_of(component, "modules");
    for (size_t k = 0; modules && k < modules->count; k++) {
        sinew_check_name(&model->fault, modules->items[k].key, &modules->items[k].key_place);
        sinew_expect_map(&model->fault, &modules->items[k], "{type: Body, m: 1}");
    }
    add_type(model, component->key, &component->key_place)->component = component;
}

sinew_named_type *sinew_type_named(sinew_model *model, const char *name, const sinew_place *place) {
    sinew_named_type *found = sinew_names_find(model->types, name);
    if (found) return found;
    sinew_suggestion suggestion = {.wanted = name};
    SINEW_EACH_NAMED(sinew_named_type, known, model->types)
        if (!known->next_form) sinew_consider(&suggestion, known->name);
    sinew_refuse(&model->fault, place, "unknown type '%s'%s", name,
                 suggestion.best ? sinew_advice(&suggestion)
                                 : "; `sinew modules` lists the types, and one of your own needs --plugin");
}
