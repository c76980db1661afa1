#include "model/declare/registry.h"

#include "base/suggest.h"
#include "model/cells.h"
#include "model/declare/declare.h"

// The bytes are the least that an array and a character of its values take once they are bound.
enum { MOST_ARRAYS = 10000000, MOST_TEXT = 256 << 20, BYTES_FOR_ARRAY = 600, BYTES_FOR_CHARACTER = 8 };
static const size_t being_checked = SIZE_MAX;

static bool is_port(const sinew_field *field) {
    return field->role == SINEW_READ || field->role == SINEW_ADD;
}

const sinew_field *sinew_field_named(const sinew_type *type, const char *name) {
    for (size_t k = 0; type && k < type->field_count; k++)
        if (!is_port(&type->fields[k]) && sinew_same_text(type->fields[k].name, name)) return &type->fields[k];
    return NULL;
}

static const char *next_word(const char *text, size_t *length) {
    text += strspn(text, ", ");
    *length = strcspn(text, ", ");
    return text;
}

static bool word_names(const char *word, size_t length, const char *link, const char *name) {
    const char *first = link ? link : name;
    size_t prefix = strlen(first);
    if (length < prefix || strncmp(word, first, prefix) != 0) return false;
    if (length == prefix) return true;
    return link && word[prefix] == '.' && strlen(name) == length - prefix - 1 &&
           strncmp(word + prefix + 1, name, length - prefix - 1) == 0;
}

bool sinew_from_lists(const char *from, const char *link, const char *name) {
    size_t length = 0;
    for (const char *word = next_word(from, &length); length > 0; word = next_word(word + length, &length))
        if (word_names(word, length, link, name)) return true;
    return false;
}

static bool is_readable(const sinew_type *type, const char *word, size_t length) {
    const char *link = NULL;
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->role == SINEW_LINK) link = field->name;
        bool readable = field->role != SINEW_OUTPUT && field->role != SINEW_ADD && field->role != SINEW_SETTING;
        if (readable && word_names(word, length, is_port(field) ? link : NULL, field->name)) return true;
    }
    return length == 1 && *word == 't';
}

// What the compiler could not check in a field's declaration, or NULL.
static const char *fault_in(const sinew_type *type, const sinew_field *field) {
    if (sinew_same_text(field->name, "type") || sinew_same_text(field->name, "count") ||
        sinew_same_text(field->name, "run_before"))
        return "has a name that every module already uses";
    if (field->role <= SINEW_HELD && !field->doc) return "needs a unit and then a description";
    if (field->role == SINEW_STATE) {
        const sinew_field *rate = field->derivative ? sinew_field_named(type, field->derivative) : NULL;
        if (!rate || rate->role >= SINEW_SETTING || rate->shape != field->shape)
            return "needs a derivative of its own shape";
        if (rate->role == SINEW_STATE && rate < field)
            return "must be declared before the state that is its derivative";
    }
    if (field->role == SINEW_OUTPUT && field->from && sinew_has_group_update(type))
        return "has a FROM, but SINEW_UPDATE_GROUP gives all outputs at once";
    if (field->role == SINEW_OUTPUT && !sinew_has_update(type) && !sinew_has_group_update(type) &&
        !sinew_hook_of(type, SINEW_ON_DECLARE))
        return "is an output, but the type has no SINEW_UPDATE";
    if (field->timing == SINEW_STEP_SIZE && (field->role != SINEW_HELD || field->shape != SINEW_REAL))
        return "is a STEP_SIZE, so it must be a HELD real";
    if (field->seldom && field->role != SINEW_INPUT) return "is SELDOM, so it must be an INPUT";
    if (field->inferred && !sinew_hook_of(type, SINEW_ON_INIT)) return "is INFERRED, but the type has no SINEW_INIT";
    size_t length = 0;
    for (const char *word = next_word(field->from ? field->from : "", &length); length > 0;
         word = next_word(word + length, &length))
        if (!is_readable(type, word, length)) return "lists in FROM something that the module does not read";
    return NULL;
}

static const char *fault_in_port(const sinew_type *type, const sinew_field *port) {
    if (!port->opposes) return NULL;
    if (sinew_has_group_update(type)) return "is a REACT, which SINEW_UPDATE_GROUP cannot have";
    for (const sinew_field *other = type->fields; other < type->fields + type->field_count; other++)
        if (other->slot == port->opposes && other->role == SINEW_ADD && !other->opposes && other->shape == port->shape)
            return NULL;
    return "is a REACT, so the other link must have an ADD of that name and shape";
}

static void check_type(sinew_model *model, const sinew_type *type) {
    size_t member_links = 0, triggers = 0;
    for (const sinew_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *fault = is_port(field) ? fault_in_port(type, field) : fault_in(type, field);
        if (fault) sinew_refuse(&model->fault, NULL, "%s.%s %s", type->name, field->name, fault);
        member_links += field->role == SINEW_LINK && field->reach != SINEW_ONE;
        triggers += field->timing >= SINEW_EVERY && field->timing <= SINEW_WHEN;
    }
    if (sinew_hook_of(type, SINEW_ON_TICK) && !triggers)
        sinew_refuse(&model->fault, NULL, "%s has a SINEW_TICK, but no EVERY, AT or WHEN to make it tick", type->name);
    if (type->key && !sinew_field_named(type, type->key))
        sinew_refuse(&model->fault, NULL, "a form of %s has the key '%s', but no such field", type->name, type->key);
    if (sinew_has_group_update(type) && (!member_links || sinew_has_update(type)))
        sinew_refuse(&model->fault, NULL, "%s has a SINEW_UPDATE_GROUP, so it needs a link to many and no SINEW_UPDATE",
                     type->name);
    if (sinew_has_group_hooks(type) && !member_links)
        sinew_refuse(&model->fault, NULL, "%s has a hook for a group, such as SINEW_LIMIT_STEP, but no link to many",
                     type->name);
    if (member_links > 1) sinew_refuse(&model->fault, NULL, "%s has more than one link to many", type->name);
    if (member_links && (sinew_hook_of(type, SINEW_ON_DECLARE) || sinew_hook_of(type, SINEW_ON_BUILD) ||
                         sinew_hook_of(type, SINEW_ON_CONNECT)))
        sinew_refuse(&model->fault, NULL, "%s has a link to many, so it cannot declare, build or connect", type->name);
}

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
    check_type(model, type);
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

// ---- How far components expand. Each may hold several of the last, so a few lines can stand for any amount. ----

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
    sinew_named_type *named = type && type->text ? sinew_names_find(model->types, type->text) : NULL;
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
    SINEW_EACH_NAMED(sinew_named_type, named, model->types) {
        named->extent = (sinew_extent){0};
        any |= named->component != NULL;
    }
    if (!any) return;
    SINEW_EACH_NAMED(sinew_named_type, named, model->types)
        if (named->component) measure(model, named, &named->component->key_place, 0);
    sinew_extent total = {0};
    SINEW_EACH_NAMED(sinew_declaration, declaration, model->declarations) {
        if (!declaration->written) continue;
        const sinew_place *place = &declaration->written->key_place;
        total = add_module(model, total, declaration->written, 0);
        check_extent(model, total, "the model", place);
        sinew_check_beside(model, (double)(total.arrays * BYTES_FOR_ARRAY + total.text * BYTES_FOR_CHARACTER),
                           (double)total.arrays, "named modules", place);
    }
}

bool sinew_has_group_hooks(const sinew_type *type) {
    return type->step_limit && (*type->step_limit || *type->step_need || *type->group_check);
}
