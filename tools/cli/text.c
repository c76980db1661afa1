#include "text.h"

#include "lack.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *block) {
    if (!block) exit(complain(SINEW_FAILED, "out of memory"));
    return block;
}

void *resized(void *block, size_t size) {
    return checked(realloc(block, size ? size : 1));
}

void *zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

char *copy_of(const char *text) {
    return checked(strdup(text));
}

typedef struct block {
    struct block *previous;
    void *contents[];
} block;

// Chained so that leak checkers see that the memory is kept on purpose.
static block *latest_block;

void *lasting(size_t size) {
    block *fresh = zeroed(1, sizeof *fresh + size);
    fresh->previous = latest_block;
    latest_block = fresh;
    return fresh->contents;
}

char *text_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = lasting(size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void append(words *list, const char *word) {
    bool full = (list->count & (list->count - 1)) == 0; // the room doubles at each power of two
    if (full) {
        const char **items = lasting((2 * list->count + 2) * sizeof *items);
        if (list->count) memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->items[list->count++] = word;
}

void append_once(words *list, const char *word) {
    for (size_t k = 0; k < list->count; k++)
        if (strcmp(list->items[k], word) == 0) return;
    append(list, word);
}

void append_split(words *list, const char *text, const char *separators) {
    char *rest = text_of("%s", text);
    for (const char *word; (word = strsep(&rest, separators));)
        if (*word) append(list, word);
}

const char *joined(words list, const char *separator) {
    size_t size = 1;
    for (size_t k = 0; k < list.count; k++) size += strlen(separator) + strlen(list.items[k]);
    char *text = lasting(size), *end = text;
    for (size_t k = 0; k < list.count; k++) end = stpcpy(stpcpy(end, k ? separator : ""), list.items[k]);
    return text;
}

bool ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) && strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

sinew_status complain(sinew_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("sinew: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return status;
}

void print_logged(void *context, const char *line) {
    (void)context;
    fprintf(stderr, "%s%s\n", isatty(STDERR_FILENO) ? "\r\033[K" : "", line); // over the progress bar
}

sinew_status reported(const sinew_sim *sim, sinew_status status) {
    if (status == SINEW_OK) return status;
    const char *message = sinew_error(sim);
    if (leave_to_provider(message)) return status;
    fprintf(stderr, "%s%s\n", strncmp(message, "error:", strlen("error:")) == 0 ? "sinew: " : "", message);
    return status;
}
