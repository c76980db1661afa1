// The keys that each type takes. A type with several forms takes those of any.
#include "schema.h"

#include <sinew/services.h>
#include <string.h>

// clang-format off
static const char *reference_to(const char *type) {
    return text_of(JSON({"$ref": %s}), quoted(text_of("#/definitions/type.%s", type)));
}

static const char *shape_of(const sinew_field *field) {
    static const char *const bounds[] = {
        [SINEW_ANY] = "", [SINEW_NOT_NEGATIVE] = JSON(, "minimum": 0), [SINEW_POSITIVE] = JSON(, "exclusiveMinimum": 0)};
    if (field->child_type)
        return text_of(JSON("allOf": [{"$ref": "#/definitions/module"}, {"$ref": "#/definitions/keys"},
                                      {"propertyNames": {"not": {"const": "count"}}},
                                      {"if": {"not": {"required": ["type"]}}, "then": %s}]),
                       *field->child_type ? reference_to(field->child_type) : "false");
    if (field->role == SINEW_SETTING)
        return text_of(JSON("type": ["string", "number", "boolean", "array", "object"] %s),
                       bounds[field->timing == SINEW_EVERY ? SINEW_POSITIVE : field->bound]);
    bool single = field->role == SINEW_LINK ? field->reach == SINEW_ONE : field->shape == SINEW_REAL || sinew_is_whole(field->shape);
    return text_of(JSON("type": ["string", "number", "boolean" %s] %s), single ? "" : JSON(, "array"), bounds[field->bound]);
}

// Editors write this in as they complete the key.
static const char *default_member(const sinew_field *field) {
    const char *text = field->fallback ? field->fallback : "", *end = text + strlen(text);
    char digits[SINEW_NUMBER_SIZE + 1] = "";
    double number = 0;
    if (text == end || sinew_scan_number(text, end, &number) != end) return "";
    sinew_print_number(digits, number);
    return text_of(JSON(, "default": %s), digits);
}

static const char *define_key(const family *type, const char *key) {
    words meanings = {0}, titled = {0}, shapes = {0};
    EACH_FORM(form, type) {
        const sinew_field *field = given_field(*form, key);
        if (!field) continue;
        append_once(&meanings, describe_field(*form, field));
        append(&titled, text_of("%s: %s", title_of(*form), describe_field(*form, field)));
        append_once(&shapes, text_of("%s%s", shape_of(field), default_member(field)));
    }
    bool alike = meanings.count == 1 && titled.count == type->count;
    return text_of(JSON(%s: {"description": %s, %s}), quoted(key), quoted(joined(alike ? meanings : titled, "\n")),
                   shapes.count == 1 ? joined(shapes, "") : text_of(JSON("anyOf": [{%s}]), joined(shapes, "}, {")));
}

static const char *purpose_of(const family *type) {
    words docs = {0};
    EACH_FORM(form, type) append_once(&docs, (*form)->doc);
    return quoted(joined(docs, "\n"));
}

static const char *define_type(const family *type) {
    words keys = {0}, members = {0};
    EACH_FORM(form, type)
        EACH_FIELD(field, *form)
            if (is_given(field)) append_once(&keys, field->name);
    append(&members, JSON("type": true, "count": true, "run_before": true));
    for (size_t k = 0; k < keys.count; k++) append(&members, define_key(type, keys.items[k]));
    return text_of(JSON(%s: {"description": %s, "properties": {%s}, "additionalProperties": false}),
                   quoted(text_of("type.%s", type->name)), purpose_of(type), joined(members, ","));
}

const char *define_keys(catalogue types) {
    words names = {0}, choices = {0}, definitions = {0};
    EACH_FAMILY(type, types) {
        append(&names, text_of(JSON({"const": %s, "description": %s}), quoted(type->name), purpose_of(type)));
        append(&choices, if_type_is(type->name, reference_to(type->name)));
        append(&definitions, define_type(type));
    }
    return text_of(JSON(
        "module": {"type": "object", "properties": {
            "type": {"description": "A built-in type, a plugin's, or a component", "anyOf": [%s, {"type": "string"}]},
            "count": {"description": "Makes an array of this many; its values see the index i",
                      "type": ["string", "integer", "boolean"], "minimum": 0},
            "run_before": {"description": "Modules that this one finishes before",
                           "allOf": [{"$ref": "#/definitions/value"}]}}},
        "keys": %s,
        %s),
        joined(names, ","), all_of(choices), joined(definitions, ","));
}
// clang-format on
