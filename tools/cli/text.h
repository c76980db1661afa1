// Text and messages. The command is short-lived, so its text lives until it exits; running out of memory ends it.
#ifndef SINEW_CLI_TEXT_H
#define SINEW_CLI_TEXT_H

#include <sinew/sinew.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

// A list that starts as `{0}`. Once it has items, a NULL follows them.
typedef struct words {
    const char **items;
    size_t count;
} words;

// As realloc() and calloc(), but they never fail.
__attribute__((returns_nonnull)) void *resized(void *block, size_t size);
__attribute__((returns_nonnull)) void *zeroed(size_t count, size_t size);
// For free().
__attribute__((returns_nonnull)) char *copy_of(const char *text);
// Zeroed memory that is never freed.
__attribute__((returns_nonnull)) void *lasting(size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *text_of(const char *format, ...);
void append(words *list, const char *word);
void append_once(words *list, const char *word);
void append_split(words *list, const char *text, const char *separators);
__attribute__((returns_nonnull)) const char *joined(words list, const char *separator);
bool ends_with(const char *text, const char *ending);

// Prints an error and returns `status`.
__attribute__((format(printf, 2, 3))) sinew_status complain(sinew_status status, const char *format, ...);
// Prints the library's error unless `status` is SINEW_OK, and returns `status`.
sinew_status reported(const sinew_sim *sim, sinew_status status);
// A sinew_logger, for the standard error.
void print_logged(void *context, const char *line);

#endif
