// Lists that arrive as text, from the C API or the command line.
#include "expr/letter.h"
#include "expr/syntax.h"

#include <string.h>

// Bytes of a value's text.
typedef struct extent {
    size_t first, end;
} extent;

static extent trimmed(const char *text, size_t first, size_t end) {
    while (first < end && sinew_is_space(text[first])) first++;
    while (first < end && sinew_is_space(text[end - 1])) end--;
    return (extent){first, end};
}

// The first `wanted` from `at` on that lies outside brackets, or else the end of the text.
static size_t find_outermost(const char *text, size_t at, char wanted) {
    for (long depth = 0; text[at] && (depth > 0 || text[at] != wanted); at++)
        depth += (text[at] == '(' || text[at] == '[') - (text[at] == ')' || text[at] == ']');
    return at;
}

static sinew_value part_of(sinew_arena *arena, const sinew_value *whole, extent part) {
    return (sinew_value){.text = sinew_copy_text(arena, whole->text + part.first, part.end - part.first),
                         .place = sinew_place_within(whole, part.first),
                         .top_level = whole->top_level,
                         .verbatim = whole->verbatim};
}

// So that the place of each item is found from that of the one before.
static void advance(sinew_value *rest, size_t bytes) {
    rest->place = sinew_place_within(rest, bytes);
    rest->text += bytes;
}

static sinew_value item_of(sinew_arena *arena, const sinew_value *whole, extent part) {
    sinew_value item = part_of(arena, whole, part);
    size_t colon = part.first + find_outermost(item.text, 0, ':');
    if (sinew_word_length(item.text) == 0 || colon == part.end) return item;
    size_t length = trimmed(whole->text, part.first, colon).end - part.first;

    sinew_value *entry = SINEW_NEW(arena, sinew_value, 1);
    *entry = part_of(arena, whole, trimmed(whole->text, colon + 1, part.end));
    entry->key = sinew_copy_text(arena, item.text, length);
    entry->key_place = item.place;
    return (sinew_value){
        .kind = SINEW_MAP, .count = 1, .items = entry, .place = item.place, .top_level = item.top_level};
}

static void split(sinew_arena *arena, const sinew_value *whole, sinew_value *list) {
    const char *text = whole->text;
    extent all = trimmed(text, 0, strlen(text));
    if (text[all.first] != '[' || find_outermost(text, all.first + 1, ']') != all.end - 1) return;

    SINEW_LIST_OF(sinew_value) items = {0};
    extent inside = trimmed(text, all.first + 1, all.end - 1);
    sinew_value rest = *whole;
    for (size_t at = inside.first; at < inside.end;) {
        size_t comma = find_outermost(text, at, ',');
        advance(&rest, (size_t)(text + at - rest.text));
        sinew_value item = item_of(arena, &rest, trimmed(rest.text, 0, (comma < inside.end ? comma : inside.end) - at));
        SINEW_APPEND(arena, items, item);
        at = comma + 1;
    }
    list->items = items.items;
    list->count = (uint32_t)items.count;
}

const sinew_value *sinew_as_list(sinew_arena *arena, const sinew_value *value) {
    if (value->kind == SINEW_LIST) return value;
    sinew_value *list = sinew_duplicate(arena, value, 1, sizeof *value);
    list->kind = SINEW_LIST;
    list->text = NULL;
    list->items = value;
    list->count = 1;
    if (value->kind == SINEW_TEXT) split(arena, value, list);
    return list;
}
