#include "scope.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// ---- Errors ----

sinew_status fmu_try(fmu_scope *scope, void (*work)(void *), void *context) {
    jmp_buf handler, *outer = scope->handler;
    scope->handler = &handler;
    if (setjmp(handler) == 0) {
        work(context);
        scope->status = SINEW_OK;
    }
    scope->handler = outer;
    return scope->status;
}

// A host's locale may have a decimal comma.
__attribute__((format(printf, 3, 0))) static size_t format_plainly(char *text, size_t size, const char *format,
                                                                   va_list arguments) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
    const int length = vsnprintf(text, size, format, arguments);
    uselocale(before);
    if (plain) freelocale(plain);
    return length < 0 ? 0 : (size_t)length;
}

void fmu_record(fmu_scope *scope, sinew_status status, const char *format, va_list arguments) {
    char *cause = stpcpy(scope->message, "error: ");
    format_plainly(cause, sizeof scope->message - strlen(scope->message), format, arguments);
    scope->status = status;
}

void fmu_raise(fmu_scope *scope, sinew_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fmu_record(scope, status, format, arguments);
    va_end(arguments);
    fmu_raise_again(scope);
}

void fmu_raise_again(fmu_scope *scope) {
    longjmp(*scope->handler, 1);
}

void fmu_insist(fmu_scope *scope, const sinew_sim *sim, sinew_status status) {
    if (status == SINEW_OK) return;
    fmu_keep_error(scope, sim, status);
    fmu_raise_again(scope);
}

void fmu_keep_error(fmu_scope *scope, const sinew_sim *sim, sinew_status status) {
    snprintf(scope->message, sizeof scope->message, "%s", sinew_error(sim));
    scope->status = status;
}

// ---- Memory ----

typedef struct fmu_block {
    struct fmu_block *older;
    max_align_t room[];
} fmu_block;

void *fmu_take(fmu_scope *scope, size_t count, size_t size) {
    fmu_block *block = size > 0 && count > PTRDIFF_MAX / size ? NULL : calloc(1, sizeof *block + count * size);
    if (!block) fmu_raise(scope, SINEW_FAILED, "out of memory");
    block->older = scope->blocks;
    scope->blocks = block;
    return block->room;
}

void *fmu_make_room(fmu_scope *scope, void *items, size_t count, size_t *capacity, size_t size) {
    if (items && count < *capacity) return items;
    *capacity = 2 * count + 8;
    void *room = fmu_take(scope, *capacity, size);
    return items ? memcpy(room, items, count * size) : room;
}

char *fmu_print_list(fmu_scope *scope, const char *format, va_list arguments) {
    va_list trial;
    va_copy(trial, arguments);
    const size_t size = format_plainly(NULL, 0, format, trial) + 1;
    va_end(trial);
    char *text = fmu_take(scope, size, 1);
    format_plainly(text, size, format, arguments);
    return text;
}

char *fmu_print(fmu_scope *scope, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = fmu_print_list(scope, format, arguments);
    va_end(arguments);
    return text;
}

void fmu_release(fmu_scope *scope, const fmu_block *mark) {
    while (scope->blocks != mark) {
        fmu_block *block = scope->blocks;
        scope->blocks = block->older;
        free(block);
    }
}

// ---- Files ----

static _Noreturn void refuse_file(fmu_scope *scope, const char *path, const char *cause) {
    fmu_refuse(scope, "cannot read '%s': %s", path, cause);
}

sinew_source fmu_read_file(fmu_scope *scope, const char *path) {
    struct stat about;
    if (stat(path, &about) != 0) refuse_file(scope, path, strerror(errno));
    const size_t size = (size_t)about.st_size;
    char *text = fmu_take(scope, size + 1, 1);
    FILE *file = fopen(path, "re");
    if (!file) refuse_file(scope, path, strerror(errno));
    const bool whole = fread(text, 1, size, file) == size;
    const char *cause = ferror(file) ? strerror(errno) : "it has shrunk";
    fclose(file);
    if (!whole) refuse_file(scope, path, cause);
    return (sinew_source){path, text, size};
}

char *fmu_resolve(fmu_scope *scope, const char *path) {
    char resolved[PATH_MAX];
    if (!realpath(path, resolved)) refuse_file(scope, path, strerror(errno));
    return fmu_print(scope, "%s", resolved);
}
