#include "base/arena.h"

#include "base/text.h"
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { GUARD = 16 };
#else
enum { GUARD = 0 };
#endif

// Each module has two arenas, so they start small and grow gently.
enum { FIRST_CHUNK = 320, LARGEST_CHUNK = 64000, MAPPED_FROM = 1 << 20, HUGE_FROM = 4 << 20, CACHE_LINE = 64 };

typedef struct sinew_chunk {
    struct sinew_chunk *older;
    size_t size;
} sinew_chunk;

// With the option `poison`, whatever is not promised to be zero reads as NaN.
static void spoil(void *start, size_t bytes) {
#ifdef SINEW_POISON
    ASAN_UNPOISON_MEMORY_REGION(start, bytes);
    memset(start, 0xFF, bytes);
#endif
    ASAN_POISON_MEMORY_REGION(start, bytes);
}

void sinew_prefer_huge_pages(void *mapping, size_t size) {
    if (size >= HUGE_FROM) madvise(mapping, size, MADV_HUGEPAGE);
}

// Large chunks are mapped, so that freeing one gives its memory back at once.
static char *add_chunk(sinew_arena *arena, size_t bytes) {
    size_t size = sizeof(sinew_chunk) + bytes;
    sinew_chunk *chunk = size < MAPPED_FROM
                             ? malloc(size)
                             : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!chunk || chunk == MAP_FAILED) sinew_out_of_memory(arena->fault);

    *chunk = (sinew_chunk){arena->chunks, size};
    arena->chunks = chunk;
    ASAN_POISON_MEMORY_REGION(chunk + 1, bytes);
    if (size < MAPPED_FROM) spoil(chunk + 1, bytes);
    return (char *)(chunk + 1);
}

void *sinew_take(sinew_arena *arena, size_t count, size_t size) {
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > PTRDIFF_MAX / 2) sinew_out_of_memory(arena->fault);
    size_t bytes = (wanted + 7) / 8 * 8 + GUARD;
    char *block;
    if (bytes > LARGEST_CHUNK / 4) {
        block = add_chunk(arena, bytes);
    } else {
        if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
            const size_t usual = arena->chunk_size ? arena->chunk_size : FIRST_CHUNK,
                         room = bytes > usual ? bytes : usual;
            arena->next = add_chunk(arena, room);
            arena->end = arena->next + room;
            arena->chunk_size = usual < LARGEST_CHUNK ? usual / 16 * 24 : usual;
        }
        block = arena->next;
        arena->next += bytes;
    }
    spoil(block + wanted, bytes - wanted);
    ASAN_UNPOISON_MEMORY_REGION(block, wanted);
    return bytes < MAPPED_FROM ? memset(block, 0, wanted) : block;
}

void *sinew_take_aligned(sinew_arena *arena, size_t count, size_t size) {
    const size_t spare = CACHE_LINE / size + 1;
    char *block = sinew_take(arena, count + spare, size);
    sinew_prefer_huge_pages(arena->chunks, count * size); // that large, it has the newest chunk to itself
    const size_t skipped = -(uintptr_t)block & (CACHE_LINE - 1);
    spoil(block, skipped);
    spoil(block + skipped + count * size, spare * size - skipped);
    return block + skipped;
}

typedef struct request {
    sinew_arena *arena;
    size_t count, size;
    void *memory;
} request;

static void take_requested(void *context) {
    request *wanted = context;
    wanted->memory = sinew_take_aligned(wanted->arena, wanted->count, wanted->size);
}

void *sinew_take_or_null(sinew_arena *arena, size_t count, size_t size) {
    request wanted = {arena, count, size, NULL};
    sinew_try(arena->fault, take_requested, &wanted);
    return wanted.memory;
}

void *sinew_duplicate(sinew_arena *arena, const void *items, size_t count, size_t size) {
    void *copy = sinew_take(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *sinew_copy_text(sinew_arena *arena, const char *text, size_t length) {
    return memcpy(sinew_take(arena, length + 1, 1), text, length);
}

char *sinew_print_list(sinew_arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = sinew_format_text(NULL, 0, format, again);
    va_end(again);
    if (length < 0) sinew_out_of_memory(arena->fault);
    char *text = sinew_take(arena, (size_t)length + 1, 1);
    sinew_format_text(text, (size_t)length + 1, format, arguments);
    return text;
}

char *sinew_print(sinew_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = sinew_print_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *sinew_make_room(sinew_arena *arena, void *items, size_t count, size_t *capacity, size_t size) {

    if (count < *capacity) return items;
    size_t larger = count ? 2 * count : size > CACHE_LINE ? 1 : 4;
    void *moved = sinew_take(arena, larger, size);
    *capacity = larger;
    return count ? memcpy(moved, items, count * size) : moved;
}

void sinew_rewind(sinew_arena *arena, sinew_arena mark) {
    if (mark.next) spoil(mark.next, (size_t)((arena->end == mark.end ? arena->next : mark.end) - mark.next));
    while (arena->chunks != mark.chunks) {
        sinew_chunk *chunk = arena->chunks;
        arena->chunks = chunk->older;
        ASAN_UNPOISON_MEMORY_REGION(chunk, chunk->size);
        if (chunk->size < MAPPED_FROM)
            free(chunk);
        else
            munmap(chunk, chunk->size);
    }
    *arena = mark;
}

void sinew_clear(sinew_arena *arena) {
    sinew_rewind(arena, (sinew_arena){.fault = arena->fault});
}
