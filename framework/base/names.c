// uthash allocates from the caller's arena. When memory runs out it takes the entry back, and a fault is raised.
#define HASH_NONFATAL_OOM 1
#define uthash_nonfatal_oom(entry) sinew_out_of_memory(arena->fault)
#define uthash_malloc(size) sinew_take_or_null(arena, 1, size)
#define uthash_free(pointer, size) (void)(pointer)

#define HASH_FUNCTION HASH_FNV // quicker than the default on short names

#include "base/names.h"

// Most tables hold a few names, and a model may have a table for each module.
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS 8U
#define HASH_INITIAL_NUM_BUCKETS_LOG2 3U

// NOLINTBEGIN(readability-function-cognitive-complexity,readability-function-size): uthash's macros
void sinew_names_add_bytes(sinew_arena *arena, sinew_name **table, sinew_name *entry, const void *key, size_t size) {
    sinew_name *head = *table;
    HASH_ADD_KEYPTR(hh, head, key, size, entry);
    *table = head;
}

void sinew_names_remove(sinew_name **table, sinew_name *entry) {
    HASH_DELETE(hh, *table, entry);
}

void *sinew_names_find_bytes(sinew_name *table, const void *key, size_t size) {
    sinew_name *found = NULL;
    HASH_FIND(hh, table, key, size, found);
    return found;
}
// NOLINTEND(readability-function-cognitive-complexity,readability-function-size)

void sinew_names_add(sinew_arena *arena, sinew_name **table, sinew_name *entry, const char *text) {
    sinew_names_add_bytes(arena, table, entry, text, strlen(text));
}

void *sinew_names_find(sinew_name *table, const char *text) {
    return sinew_names_find_bytes(table, text, strlen(text));
}

const char *sinew_find_assignment(const char *text) {
    const char *sign = strchr(text, '=');
    return sign && sign[1] != '=' && (sign == text || !strchr("<>!", sign[-1])) ? sign : NULL;
}

void *sinew_names_make_bytes(sinew_arena *arena, sinew_name **table, const void *key, size_t key_size, size_t size) {
    sinew_name *entry = sinew_names_find_bytes(*table, key, key_size);
    if (entry) return entry;
    entry = sinew_take(arena, 1, size);
    sinew_names_add_bytes(arena, table, entry, sinew_copy_text(arena, key, key_size), key_size);
    return entry;
}

void *sinew_names_make(sinew_arena *arena, sinew_name **table, const char *text, size_t size) {
    return sinew_names_make_bytes(arena, table, text, strlen(text), size);
}
