#include "load/tree.h"

#include "base/suggest.h"
#include "load/traps.h"

enum {
    DEEPEST = 64, // libyaml's time is quadratic in the nesting
    MOST_REPEATED = 4000000,
    TEXT_PER_VALUE = 64, // long text weighs as much as the values that would fill its memory
};

typedef struct anchor {
    sinew_name name;
    const char *text;
    sinew_value value;
    size_t weight, height;
    bool complete;
} anchor;

typedef struct seen_key {
    sinew_name name;
    uint32_t line;
} seen_key;

// What a node's event says of it, whatever its kind.
typedef struct properties {
    const char *anchor;
    bool tagged, flow;
} properties;

static properties properties_of(const yaml_event_t *event) {
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (properties){(const char *)event->data.sequence_start.anchor, event->data.sequence_start.tag != NULL,
                            event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE};
    if (event->type == YAML_MAPPING_START_EVENT)
        return (properties){(const char *)event->data.mapping_start.anchor, event->data.mapping_start.tag != NULL,
                            event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE};
    return (properties){(const char *)event->data.scalar.anchor, event->data.scalar.tag != NULL, false};
}

static void read_node(sinew_reader *reader, sinew_value *value);

static void refuse_tag(const sinew_reader *reader) {
    sinew_place place = sinew_stream_place(&reader->stream);
    if (properties_of(&reader->stream.event).tagged) sinew_refuse(reader->arena->fault, &place, SINEW_TAG_ADVICE);
}

static void reach_depth(sinew_reader *reader, size_t depth) {
    sinew_place place = sinew_stream_place(&reader->stream);
    if (depth > DEEPEST) sinew_refuse(reader->arena->fault, &place, "lists and maps may nest only %d deep", DEEPEST);
    if (depth > reader->deepest) reader->deepest = depth;
}

// ---- Lists and maps ----

static void enter(sinew_reader *reader, bool *outer_flow, yaml_mark_t *outer_bracket) {
    sinew_stream *stream = &reader->stream;
    refuse_tag(reader);
    reach_depth(reader, ++reader->depth);
    *outer_flow = stream->in_flow;
    *outer_bracket = stream->bracket;
    stream->in_flow = properties_of(&stream->event).flow;
    // The map in `[name: value]` has no bracket of its own, and so no width.
    if (stream->event.end_mark.index > stream->event.start_mark.index) stream->bracket = stream->event.start_mark;
    sinew_stream_next(stream);
}

static void leave(sinew_reader *reader, bool outer_flow, yaml_mark_t outer_bracket) {
    reader->depth--;
    reader->stream.in_flow = outer_flow;
    reader->stream.bracket = outer_bracket;
    sinew_stream_next(&reader->stream);
}

static void read_list(sinew_reader *reader, sinew_value *value) {
    SINEW_LIST_OF(sinew_value) items = {0};
    bool outer_flow;
    yaml_mark_t outer_bracket;
    sinew_place place = sinew_stream_place(&reader->stream);
    bool nested = !value->key;
    enter(reader, &outer_flow, &outer_bracket);
    while (reader->stream.event.type != YAML_SEQUENCE_END_EVENT) {
        sinew_check_item(&reader->stream);
        SINEW_APPEND(reader->arena, items, (sinew_value){0});
        read_node(reader, &items.items[items.count - 1]);
    }
    if (items.count == 1) sinew_check_lone_item(&reader->stream, &place, nested);
    leave(reader, outer_flow, outer_bracket);
    *value = (sinew_value){.kind = SINEW_LIST, .count = (uint32_t)items.count, .items = items.items};
}

void sinew_open_map(sinew_reader *reader, sinew_map_reader *map) {
    enter(reader, &map->outer_flow, &map->outer_bracket);
}

// Returns the same key if the map has it already. Otherwise it adds the key, and points the entry at its own copy.
static const seen_key *add_key(sinew_map_reader *map, sinew_value *entry) {
    seen_key *key = sinew_names_find(map->keys, entry->key);
    if (key) return key;
    key = SINEW_NEW(map->arena, seen_key, 1);
    key->line = entry->key_place.line;
    entry->key = sinew_copy_text(map->arena, entry->key, strlen(entry->key));
    sinew_names_add(map->arena, &map->keys, &key->name, entry->key);
    return NULL;
}

static void read_key(sinew_reader *reader, sinew_map_reader *map, sinew_value *entry) {
    sinew_fault *fault = reader->arena->fault;
    sinew_value key = {0};
    sinew_check_key(&reader->stream);
    read_node(reader, &key);
    if (key.kind != SINEW_TEXT) sinew_refuse(fault, &key.place, "a key must be a name, not a list or a map");
    *entry = (sinew_value){.key = key.text, .key_place = key.place};
    const seen_key *earlier = add_key(map, entry);
    if (earlier)
        sinew_refuse(fault, &key.place, "the key '%.100s' is repeated from line %u; %s", key.text, earlier->line,
                     strcmp(key.text, "<<") ? "remove or rename one" : "merge several maps with <<: [*a, *b]");
}

static void read_merges(sinew_reader *reader, sinew_map_reader *map, sinew_value *entry) {
    sinew_finish_entry(reader, map, entry);
    reader->kept++;
    bool several = entry->kind == SINEW_LIST;
    map->merges = several ? entry->items : sinew_duplicate(reader->arena, entry, 1, sizeof *entry);
    map->merge_count = several ? entry->count : 1;
    for (size_t k = 0; k < map->merge_count; k++)
        if (map->merges[k].kind != SINEW_MAP)
            sinew_refuse(reader->arena->fault, &entry->key_place,
                         "'<<' merges a map or a list of maps, as in <<: *name or <<: [*a, *b]");
}

static bool next_merged(sinew_map_reader *map, sinew_value *entry) {
    for (; map->merge_count > 0; map->merge_count--, map->merges++, map->merged = 0)
        while (map->merged < map->merges->count) {
            *entry = map->merges->items[map->merged++];
            if (!add_key(map, entry)) return true;
        }
    return false;
}

bool sinew_next_key(sinew_reader *reader, sinew_map_reader *map, sinew_value *entry) {
    while (!map->merging && reader->stream.event.type != YAML_MAPPING_END_EVENT) {
        read_key(reader, map, entry);
        if (strcmp(entry->key, "<<") != 0) return true;
        read_merges(reader, map, entry);
    }
    map->merging = true;
    if (next_merged(map, entry)) return true;
    leave(reader, map->outer_flow, map->outer_bracket);
    return false;
}

void sinew_finish_entry(sinew_reader *reader, const sinew_map_reader *map, sinew_value *entry) {
    if (map->merging) return;
    sinew_value value = *entry;
    sinew_check_value(&reader->stream, entry);
    read_node(reader, &value);
    value.key = entry->key;
    value.key_place = entry->key_place;
    *entry = value;
}

bool sinew_can_open(const sinew_reader *reader, const sinew_map_reader *map) {
    const yaml_event_t *event = &reader->stream.event;
    return !map->merging && event->type == YAML_MAPPING_START_EVENT && !properties_of(event).anchor;
}

static void read_map(sinew_reader *reader, sinew_value *value) {
    SINEW_LIST_OF(sinew_value) entries = {0};
    sinew_map_reader map = {.arena = reader->arena};
    sinew_open_map(reader, &map);
    for (sinew_value entry; sinew_next_key(reader, &map, &entry);) {
        sinew_finish_entry(reader, &map, &entry);
        SINEW_APPEND(reader->arena, entries, entry);
    }
    *value = (sinew_value){.kind = SINEW_MAP, .count = (uint32_t)entries.count, .items = entries.items};
}

// ---- Scalars, anchors and aliases ----

static void read_scalar(sinew_reader *reader, sinew_value *value) {
    const yaml_event_t *event = &reader->stream.event;
    const char *text = (const char *)event->data.scalar.value, *name = properties_of(event).anchor;
    size_t length = event->data.scalar.length;
    yaml_scalar_style_t style = event->data.scalar.style;
    sinew_place place = sinew_stream_place(&reader->stream);
    refuse_tag(reader);
    if (strlen(text) != length) sinew_refuse(reader->arena->fault, &place, "text cannot hold a NUL character");
    if (name) place.column += (uint32_t)(strlen(name) + strlen("& "));
    const bool quoted = style == YAML_SINGLE_QUOTED_SCALAR_STYLE || style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    place.column += quoted;
    *value = (sinew_value){.text = sinew_copy_text(reader->arena, text, length), .place = place, .verbatim = true};
    // An escape is longer than what it stands for.
    const yaml_mark_t end = reader->stream.event.end_mark;
    value->verbatim = end.line + 1 == place.line && sinew_place_within(value, length).column + quoted == end.column + 1;
    reader->weight += length / TEXT_PER_VALUE;
    sinew_stream_next(&reader->stream);
}

static void read_content(sinew_reader *reader, sinew_value *value) {
    yaml_event_type_t type = reader->stream.event.type;
    sinew_place place = sinew_stream_place(&reader->stream);
    reader->weight++;
    if (type == YAML_SCALAR_EVENT) {
        read_scalar(reader, value);
        return;
    }
    const bool dashed = type == YAML_SEQUENCE_START_EVENT &&
                        reader->stream.event.data.sequence_start.style == YAML_BLOCK_SEQUENCE_STYLE;
    (type == YAML_SEQUENCE_START_EVENT ? read_list : read_map)(reader, value);
    value->place = place;
    value->dashed = dashed;
}

static void read_anchored(sinew_reader *reader, sinew_value *value, const char *name) {
    anchor *older = sinew_names_find(reader->anchors, name), *named = SINEW_NEW(reader->arena, anchor, 1);
    if (older) sinew_names_remove(&reader->anchors, &older->name);
    named->text = sinew_copy_text(reader->arena, name, strlen(name));
    sinew_names_add(reader->arena, &reader->anchors, &named->name, named->text);
    reader->kept++;

    size_t weight = reader->weight, deepest = reader->deepest;
    reader->deepest = reader->depth;
    read_content(reader, value);
    named->value = *value;
    named->weight = reader->weight - weight;
    named->height = reader->deepest - reader->depth;
    named->complete = true;
    reach_depth(reader, deepest);
}

static _Noreturn void refuse_alias(const sinew_reader *reader, const char *name, const sinew_place *place) {
    sinew_suggestion suggestion = {.wanted = name};
    SINEW_EACH_NAMED(anchor, other, reader->anchors) sinew_consider(&suggestion, other->text);
    const char *advice = sinew_advice(&suggestion);
    sinew_refuse(reader->arena->fault, place,
                 "YAML reads '*%.100s' as an alias, but no anchor '&%.100s' comes before it%s", name, name,
                 *advice ? advice : "; " SINEW_ALIAS_ADVICE);
}

// An alias shares its anchor's items here, but the model will copy them.
static void read_alias(sinew_reader *reader, sinew_value *value) {
    sinew_fault *fault = reader->arena->fault;
    const char *name = (const char *)reader->stream.event.data.alias.anchor;
    sinew_place place = sinew_stream_place(&reader->stream);
    const anchor *named = sinew_names_find(reader->anchors, name);
    if (!named) refuse_alias(reader, name, &place);
    if (!named->complete)
        sinew_refuse(fault, &place, "the alias '*%.100s' is inside the value that it stands for", name);
    reach_depth(reader, reader->depth + named->height);
    reader->weight += named->weight;
    reader->repeated += named->weight;
    if (reader->repeated > MOST_REPEATED)
        sinew_refuse(fault, &place, "aliases may repeat only %d values in all; use 'count' or a component",
                     MOST_REPEATED);
    *value = named->value;
    sinew_stream_next(&reader->stream);
}

// Reads the node that starts at the present event, and moves past it. `value` comes with its key, if any.
static void read_node(sinew_reader *reader, sinew_value *value) {
    const yaml_event_t *event = &reader->stream.event;
    if (event->type == YAML_ALIAS_EVENT)
        read_alias(reader, value);
    else if (properties_of(event).anchor)
        read_anchored(reader, value, properties_of(event).anchor);
    else
        read_content(reader, value);
}
