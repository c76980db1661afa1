// What modules must be given.
#include "schema.h"

#include "model/declare/registry.h"
#include "model/declare/type.h"
#include <string.h>

static bool supplies(const sinew_field *template, const char *key) {
    return template && template->supplies && sinew_from_lists(template->supplies, NULL, key);
}

static bool same_key(const sinew_type *a, const sinew_type *b) {
    return strcmp(a->key ? a->key : "", b->key ? b->key : "") == 0;
}

// Whether the form's key makes `key` needed, whatever the model's dimensions.
static bool needs(const family *type, const sinew_type *form, const char *key, const sinew_field *template) {
    bool insisted = template && template->insists_on && strcmp(template->insists_on, key) == 0;
    EACH_FORM(twin, type) {
        const sinew_field *field = given_field(*twin, key);
        if (same_key(*twin, form) && !(field && (field->required || insisted))) return false;
    }
    return !supplies(template, key);
}

// clang-format off
static const char *requirement(const char *key) {
    return text_of(JSON({"required": [%s]}), quoted(key));
}

// Applies a schema to the modules that the form serves.
static const char *if_form_is(const family *type, const sinew_type *form, const sinew_field *template, const char *schema) {
    words conditions = {0};
    EACH_FORM(other, type) {
        if (!(*other)->key) continue;
        const char *given = supplies(template, (*other)->key) ? "{}" : requirement((*other)->key);
        append_once(&conditions, same_key(*other, form) ? given : text_of(JSON({"not": %s}), given));
    }
    return conditions.count ? text_of(JSON({"if": %s, "then": %s}), all_of(conditions), schema) : schema;
}

// A form's key is needed by the values that no other form takes.
static void demand_key_of_form(words *rules, const family *type, const sinew_type *form) {
    EACH_FIELD(field, form) {
        bool own = is_given(field) && strcmp(field->name, form->key) != 0;
        EACH_FORM(other, type) own &= same_key(*other, form) || !given_field(*other, field->name);
        if (own) append_once(rules, text_of(JSON({"dependencies": {%s: [%s]}}), quoted(field->name), quoted(form->key)));
    }
}

static words demand_of_type(catalogue types, const family *type, const char *key, const sinew_field *template);

static void demand_of_template(words *rules, catalogue types, const char *key, const sinew_field *template) {
    words inner = {0};
    EACH_FAMILY(child, types) {
        words own = demand_of_type(types, child, key, template);
        if (own.count == 0) continue;
        append(&inner, if_type_is(child->name, all_of(own)));
        if (strcmp(child->name, template->child_type) != 0) continue;
        append(&inner, text_of(JSON({"if": {"not": %s}, "then": %s}), requirement("type"), all_of(own)));
        for (size_t k = 0; !template->optional && k < own.count; k++)
            if (strcmp(own.items[k], requirement(key)) == 0) append(rules, requirement(template->name));
    }
    if (inner.count) append(rules, text_of(JSON({"properties": {%s: %s}}), quoted(template->name), all_of(inner)));
}

// The rules about one key, for a module of the type, or for a template that names the type.
static words demand_of_type(catalogue types, const family *type, const char *key, const sinew_field *template) {
    words all = {0};
    EACH_FORM(form, type) {
        words rules = {0};
        if ((*form)->key && strcmp((*form)->key, key) == 0) {
            if (!supplies(template, key)) demand_key_of_form(&all, type, *form);
        } else if (needs(type, *form, key, template)) {
            append(&rules, requirement(key));
        }
        EACH_FIELD(field, *form)
            if (field->child_type && !template) demand_of_template(&rules, types, key, field);
        if (rules.count) append_once(&all, if_form_is(type, *form, template, all_of(rules)));
    }
    return all;
}

static const char *of_each_module(const char *schema) {
    const char *modules = text_of(JSON("modules": {"additionalProperties": %s}), schema);
    return text_of(JSON({"properties": {%s, "components": {"additionalProperties": {"properties": {%s}}}}}), modules, modules);
}

static const char *unless_set(const char *pattern, const char *schema) {
    return text_of(JSON({"if": {"properties": {"set": {"propertyNames": {"not": {"type": "string", "pattern": %s}}}}}, "then": %s}),
                   quoted(pattern), schema);
}

static const char *demand_key(catalogue types, const char *key) {
    words rules = {0};
    EACH_FAMILY(type, types) {
        words own = demand_of_type(types, type, key, NULL);
        if (own.count) append(&rules, if_type_is(type->name, all_of(own)));
    }
    return unless_set(text_of("\\. *%s *($|[.\\[])", key), of_each_module(all_of(rules)));
}

// A schema cannot read the names of components, so it knows every type only in a model that has none.
static const char *demand_known_types(catalogue types) {
    words names = {0}, rules = {0};
    EACH_FAMILY(type, types) append(&names, type->name);
    const char *known = text_of(JSON({"properties": {"type": {"enum": %s}}}), list_of_quoted(names));
    append(&rules, known);
    EACH_FAMILY(type, types)
        EACH_FORM(form, type)
            EACH_FIELD(field, *form)
                if (field->child_type)
                    append_once(&rules, if_type_is(type->name, text_of(JSON({"properties": {%s: %s}}), quoted(field->name), known)));
    return text_of(JSON({"if": {"propertyNames": {"not": {"enum": ["components", "include"]}}},
                         "then": {"properties": {"modules": {"additionalProperties": %s}}}}), all_of(rules));
}

// A file of components, which others include, need not run.
static const char *demand_end(void) {
    return unless_set("^ *run *\\. *end *$", JSON({
        "if": {"anyOf": [{"required": ["modules"]}, {"propertyNames": {"not": {"enum": ["components", "include"]}}}]},
        "then": {"required": ["run"], "properties": {"run": {"required": ["end"]}}}}));
}

const char *make_demands(catalogue types) {
    words keys = {0}, deciding = {0}; // the latter choose a form, or hold the values of children
    EACH_FAMILY(type, types)
        EACH_FORM(form, type)
            EACH_FIELD(field, *form) {
                bool chooses = is_given(field) && (*form)->key && strcmp((*form)->key, field->name) == 0;
                if (field->required || chooses) append_once(&keys, field->name);
                if (field->insists_on) append_once(&keys, field->insists_on);
                if (field->child_type || chooses) append_once(&deciding, field->name);
            }
    words demands = {0}, typed = {0};
    for (size_t k = 0; k < keys.count; k++) append(&demands, demand_key(types, keys.items[k]));
    append(&typed, of_each_module(JSON({"required": ["type"], "allOf": [{"$ref": "#/definitions/keys"}]})));
    append(&typed, demand_known_types(types));
    append(&typed, unless_set(text_of("\\. *(%s) *$", joined(deciding, "|")), all_of(demands)));
    return text_of(JSON({"allOf": [%s, %s]}), demand_end(), unless_set("\\. *type *$", all_of(typed)));
}
// clang-format on
