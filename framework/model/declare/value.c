#include "model/declare/value.h"

enum { DEEPEST_VALUE = 200 };

static void copy_into(sinew_arena *arena, sinew_value *copy, const sinew_value *value, bool top_level, int depth) {
    if (depth > DEEPEST_VALUE) sinew_refuse(arena->fault, &value->place, "values nest over %d deep", DEEPEST_VALUE);
    *copy = *value;
    copy->top_level = top_level;
    if (value->key) copy->key = sinew_copy_text(arena, value->key, strlen(value->key));
    if (value->kind == SINEW_TEXT) {
        if (!value->text) sinew_refuse(arena->fault, &value->place, "a value has no text");
        copy->text = sinew_copy_text(arena, value->text, strlen(value->text));
        copy->count = 0;
        return;
    }
    sinew_value *items = SINEW_NEW(arena, sinew_value, value->count);
    for (size_t k = 0; k < value->count; k++) {
        if (value->kind == SINEW_MAP && !value->items[k].key)
            sinew_refuse(arena->fault, &value->place, "an entry of a map has no key");
        copy_into(arena, &items[k], &value->items[k], top_level, depth + 1);
    }
    copy->items = items;
    copy->text = NULL;
}

sinew_value *sinew_copy_value(sinew_arena *arena, const sinew_value *value, bool top_level) {
    sinew_value *copy = SINEW_NEW(arena, sinew_value, 1);
    copy_into(arena, copy, value, top_level, 0);
    return copy;
}

const sinew_value *sinew_entry_of(const sinew_value *map, const char *key) {
    for (size_t k = 0; map && k < map->count; k++)
        if (sinew_same_text(map->items[k].key, key)) return &map->items[k];
    return NULL;
}

void sinew_expect_map(sinew_fault *fault, const sinew_value *value, const char *example) {
    if (value && value->kind != SINEW_MAP)
        sinew_refuse(fault, &value->place, "'%s' must be a map, such as %s", value->key, example);
}

const char *sinew_expect_text(sinew_fault *fault, const sinew_value *value) {
    if (value->kind != SINEW_TEXT)
        sinew_refuse(fault, &value->place, "%s must be plain text, not a %s", value->key ? value->key : "this",
                     value->kind == SINEW_MAP ? "map" : "list");
    return value->text;
}

void sinew_check_name(sinew_fault *fault, const char *name, const sinew_place *place) {
    if (!sinew_is_name(name))
        sinew_refuse(fault, place,
                     "'%s' cannot be a name: use letters, digits and '_', starting with a letter, and not "
                     "'and', 'or' or 'not'",
                     name);
    if (sinew_same_text(name, "t")) sinew_refuse(fault, place, "the name 't' would hide the time; choose another");
}

static bool is_postfix(const sinew_syntax *syntax) {
    return syntax->kind == SINEW_SYNTAX_FIELD || syntax->kind == SINEW_SYNTAX_INDEX ||
           syntax->kind == SINEW_SYNTAX_SLICE;
}

size_t sinew_path_steps(sinew_arena *arena, const sinew_syntax *syntax, const sinew_syntax ***steps) {
    size_t count = 1;
    const sinew_syntax *head = syntax;
    for (; is_postfix(head); head = head->items[0]) count++;
    if (head->kind != SINEW_SYNTAX_NAME) return 0;
    *steps = SINEW_NEW(arena, const sinew_syntax *, count);
    for (size_t k = count - 1; k > 0; k--, syntax = syntax->items[0]) (*steps)[k] = syntax;
    (*steps)[0] = head;
    return count;
}

void sinew_refuse_at(sinew_model *model, const sinew_syntax *syntax, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *cause = sinew_print_list(&model->scratch, format, arguments);
    va_end(arguments);
    sinew_refuse_within(&model->fault, syntax->value, syntax->offset, cause);
}
