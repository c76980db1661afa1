#include "model/declare/registry.h"

#include "base/suggest.h"
#include "model/declare/type.h"
#include "model/declare/value.h"

// Built-in types are listed under names that no model can spell, which leaves the plain ones to the user.
static const char *built_in_key(sinew_arena *arena, const char *name) {
    return sinew_print(arena, " %s", name);
}

static sinew_named_type *built_in_named(sinew_model *model, const char *name) {
    const sinew_arena mark = model->scratch;
    sinew_named_type *found = sinew_names_find(model->spec->types, built_in_key(&model->scratch, name));
    sinew_rewind(&model->scratch, mark);
    return found;
}

static void hide_built_in(sinew_model *model, const char *name) {
    for (sinew_named_type *form = built_in_named(model, name); form; form = form->next_form) form->hidden = true;
}

static sinew_named_type *add_type(sinew_model *model, const char *key, const char *name, const sinew_place *place) {
    if (sinew_names_find(model->spec->types, key))
        sinew_refuse(&model->fault, place, "there is already a type named '%s'", name);
    sinew_named_type *named = SINEW_NEW(&model->arena, sinew_named_type, 1);
    named->name = name;
    sinew_names_add(&model->arena, &model->spec->types, &named->entry, key);
    named->built_in = !model->spec->has_built_ins;
    return named;
}

static bool forms_overlap(const sinew_type *a, const sinew_type *b) {
    return sinew_same_text(a->key ? a->key : "", b->key ? b->key : "") &&
           (!a->dimensions || !b->dimensions || a->dimensions == b->dimensions);
}

static bool overlaps_any(const sinew_named_type *form, const sinew_named_type *end, const sinew_type *type) {
    while (form != end && form->type && !forms_overlap(form->type, type)) form = form->next_form;
    return form != end;
}

sinew_named_type *sinew_register_type(sinew_model *model, const sinew_type *type) {
    if (type->api_version != SINEW_API_VERSION)
        sinew_refuse(&model->fault, NULL, "a module was built for API version %u, but this is version %d; rebuild it",
                     type->api_version, SINEW_API_VERSION);
    sinew_check_type(model, type);
    const char *key = model->spec->has_built_ins ? type->name : built_in_key(&model->arena, type->name);
    sinew_named_type *first = sinew_names_find(model->spec->types, key), *last = NULL;
    for (sinew_named_type *form = first; form && form->built_in != model->spec->has_built_ins; form = form->next_form)
        last = form;
    // Further forms too are listed under names that no model can spell.
    if (last && !overlaps_any(first, last->next_form, type))
        key = sinew_print(&model->arena, "%s\n", (const char *)last->entry.hh.key);
    sinew_named_type *named = add_type(model, key, type->name, NULL);
    named->type = type;
    model->spec->one_thread |= sinew_is_thread_bound(type);
    if (last) last->next_form = named;
    // A user's forms add to the built-in ones, unless one of them serves the same instances. Then they replace them
    // all.
    sinew_named_type *built_in = model->spec->has_built_ins ? built_in_named(model, type->name) : NULL;
    if (overlaps_any(built_in, NULL, type)) hide_built_in(model, type->name);
    if (built_in && !built_in->hidden) named->next_form = built_in;
    return named;
}

static void check_component_key(sinew_model *model, const sinew_value *item) {
    static const char *const keys[] = {"links", "params", "modules", "states", "der", "vars", "unknowns", "zero"};
    sinew_suggestion suggestion = {.wanted = item->key, .topic = SINEW_AS_KEY};
    for (size_t k = 0; k < sizeof keys / sizeof *keys; k++) {
        sinew_consider(&suggestion, keys[k]);
        if (!sinew_same_text(item->key, keys[k])) continue;
        if (k > 0) sinew_expect_map(&model->fault, item, "{name: value}");
        return;
    }
    sinew_refuse(&model->fault, &item->key_place, "a component has no '%s'%s", item->key, sinew_advice(&suggestion));
}

static sinew_named_type *add_component(sinew_model *model, const sinew_value *lasting) {
    sinew_named_type *named = add_type(model, lasting->key, lasting->key, &lasting->key_place);
    named->component = lasting;
    hide_built_in(model, lasting->key);
    return named;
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
    add_component(model, component);
}

void sinew_share_types(sinew_model *model, const sinew_spec *shared) {
    sinew_named_type *built_in = (sinew_named_type *)model->spec->types;
    SINEW_EACH_NAMED(const sinew_named_type, theirs, shared->types) {
        sinew_named_type *own = theirs->built_in ? built_in
                                : theirs->type   ? sinew_register_type(model, theirs->type)
                                                 : add_component(model, theirs->component);
        if (theirs->built_in) built_in = built_in->entry.hh.next;
        memcpy((void *)own->laws, (const void *)theirs->laws, sizeof own->laws);
        own->untraced = theirs->untraced;
        own->statics = theirs->statics;
    }
    model->spec->has_statics = shared->has_statics;
}

sinew_named_type *sinew_type_named_by(sinew_model *model, const sinew_named_type *author, const char *name,
                                      const sinew_place *place) {
    sinew_named_type *found = author->built_in ? built_in_named(model, name) : NULL;
    return found ? found : sinew_type_named(model, name, place);
}

sinew_named_type *sinew_type_named(sinew_model *model, const char *name, const sinew_place *place) {
    sinew_named_type *found = sinew_names_find(model->spec->types, name);
    if (!found) found = built_in_named(model, name);
    if (found) return found;
    sinew_suggestion suggestion = {.wanted = name, .topic = SINEW_AS_TYPE};
    SINEW_EACH_NAMED(sinew_named_type, known, model->spec->types)
        if (!known->next_form) sinew_consider(&suggestion, known->name);
    sinew_refuse(&model->fault, place, "unknown type '%s'%s", name,
                 *sinew_likely_advice(&suggestion)
                     ? suggestion.advice
                     : "; `sinew modules` lists the types, and one of your own needs --plugin");
}
