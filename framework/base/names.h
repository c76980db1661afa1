// Tables of named things, in the order they were added.
#ifndef SINEW_BASE_NAMES_H
#define SINEW_BASE_NAMES_H

#include "base/arena.h"
#include <uthash.h>

// The first member of whatever is named, so that a pointer to one is a pointer to the other.
// A table is a pointer to its first entry, and NULL when empty.
typedef struct sinew_name {
    UT_hash_handle hh;
} sinew_name;

// The entry and its text must outlive the table, whose own memory comes from `arena`.
void sinew_names_add(sinew_arena *arena, sinew_name **table, sinew_name *entry, const char *text);
// Returns the entry of that name. If there is none, it adds a zeroed one of `size` bytes, under a copy of the text.
void *sinew_names_make(sinew_arena *arena, sinew_name **table, const char *text, size_t size);
void sinew_names_remove(sinew_name **table, sinew_name *entry);
void *sinew_names_find(sinew_name *table, const char *text);
// The same with other keys than text.
void sinew_names_add_bytes(sinew_arena *arena, sinew_name **table, sinew_name *entry, const void *key, size_t size);
void *sinew_names_make_bytes(sinew_arena *arena, sinew_name **table, const void *key, size_t key_size, size_t size);
void *sinew_names_find_bytes(sinew_name *table, const void *key, size_t size);

// The sign in NAME=VALUE; or NULL if there is none, or the first is part of a comparison.
const char *sinew_find_assignment(const char *text);

#define SINEW_EACH_NAMED(Type, item, table)                                                                            \
    for (Type *item = (Type *)(table); item; item = ((sinew_name *)item)->hh.next) // NOLINT(bugprone-macro-parentheses)

#endif
