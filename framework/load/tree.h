// YAML events as values, with aliases and merges resolved.
#ifndef SINEW_LOAD_TREE_H
#define SINEW_LOAD_TREE_H

#include "base/names.h"
#include "load/stream.h"

typedef struct sinew_reader {
    sinew_stream stream;
    sinew_arena *arena; // for values and anchors
    sinew_name *anchors;
    size_t kept;           // counts anchors and merges, whose values are needed again
    size_t depth, deepest; // now, and the most since the innermost anchor
    size_t weight;         // the values so far, with aliases expanded
    size_t repeated;       // the values that came from aliases, in this file and those before it
} sinew_reader;

// A map that is being read entry by entry. Start one as `{.arena = arena}`: its keys are kept there.
typedef struct sinew_map_reader {
    sinew_arena *arena;
    sinew_name *keys;
    const sinew_value *merges; // the maps after `<<` that are yet to be used
    size_t merge_count, merged;
    bool merging; // its own entries are done
    bool outer_flow;
    yaml_mark_t outer_bracket;
} sinew_map_reader;

// Enters the map that starts at the present event.
void sinew_open_map(sinew_reader *reader, sinew_map_reader *map);
// Starts the next entry, own ones before merged ones; after the last it leaves the map and returns false.
// Unless `map->merging`, the entry's value is still to be read.
bool sinew_next_key(sinew_reader *reader, sinew_map_reader *map, sinew_value *entry);
void sinew_finish_entry(sinew_reader *reader, const sinew_map_reader *map, sinew_value *entry);
// Whether the entry's value is a map that no alias can refer to, and so may be opened instead of finished.
bool sinew_can_open(const sinew_reader *reader, const sinew_map_reader *map);

#endif
