// Memory that is freed all at once. Running out raises a fault, so callers need no checks.
#ifndef SINEW_BASE_ARENA_H
#define SINEW_BASE_ARENA_H

#include "base/fault.h"

// Start one as `(sinew_arena){.fault = fault}`. A copy of it is a mark to rewind to.
typedef struct sinew_arena {
    sinew_fault *fault;
    struct sinew_chunk *chunks;
    char *next, *end;
    size_t chunk_size;
} sinew_arena;

// Zeroed, and aligned to 8 bytes. The pages of a large block cost nothing until they are written.
__attribute__((returns_nonnull)) void *sinew_take(sinew_arena *arena, size_t count, size_t size);
// The same, aligned to a cache line.
__attribute__((returns_nonnull)) void *sinew_take_aligned(sinew_arena *arena, size_t count, size_t size);
// The same for code that no fault may leave. If it gives NULL, the fault is raised at the next chance.
void *sinew_take_or_null(sinew_arena *arena, size_t count, size_t size);
__attribute__((returns_nonnull)) void *sinew_duplicate(sinew_arena *arena, const void *items, size_t count,
                                                       size_t size);
__attribute__((returns_nonnull)) char *sinew_copy_text(sinew_arena *arena, const char *text, size_t length);
__attribute__((returns_nonnull, format(printf, 2, 3))) char *sinew_print(sinew_arena *arena, const char *format, ...);
__attribute__((returns_nonnull, format(printf, 2, 0))) char *sinew_print_list(sinew_arena *arena, const char *format,
                                                                              va_list arguments);

// Frees what was taken since `mark` was copied from the arena.
void sinew_rewind(sinew_arena *arena, sinew_arena mark);
// Frees everything. The arena can be used again.
void sinew_clear(sinew_arena *arena);
// A hint for a large mapping: a sweep over many long columns would otherwise miss the TLB at every turn.
void sinew_prefer_huge_pages(void *mapping, size_t size);

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): the arguments are types, often pointers
#define SINEW_NEW(arena, Type, count) ((Type *)sinew_take(arena, count, sizeof(Type)))

// A list that grows in an arena. Growing moves its items.
#define SINEW_LIST_OF(Type)                                                                                            \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
typedef SINEW_LIST_OF(uint32_t) sinew_indices;
#define SINEW_APPEND(arena, list, ...)                                                                                 \
    ((list).items && (list).count < (list).capacity                                                                    \
         ? (void)0                                                                                                     \
         : (void)((list).items =                                                                                       \
                      sinew_make_room(arena, (list).items, (list).count, &(list).capacity, sizeof *(list).items)),     \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

__attribute__((returns_nonnull)) void *sinew_make_room(sinew_arena *arena, void *items, size_t count, size_t *capacity,
                                                       size_t size);

#endif
