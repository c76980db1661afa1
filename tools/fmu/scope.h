// Memory and errors, as inside the library: a scope frees what was taken from it, and an error jumps to its fmu_try().
#ifndef SINEW_FMU_SCOPE_H
#define SINEW_FMU_SCOPE_H

#include <setjmp.h>
#include <sinew/sinew.h>
#include <stdarg.h>

// Start one as `{0}`.
typedef struct fmu_scope {
    struct fmu_block *blocks; // a copy of this is a mark to release to
    jmp_buf *handler;
    sinew_status status;
    char message[4096];
} fmu_scope;

sinew_status fmu_try(fmu_scope *scope, void (*work)(void *), void *context);
_Noreturn __attribute__((format(printf, 3, 4))) void fmu_raise(fmu_scope *scope, sinew_status status,
                                                               const char *format, ...);
#define fmu_refuse(scope, ...) fmu_raise(scope, SINEW_INVALID, __VA_ARGS__)
// Words the error without raising it.
__attribute__((format(printf, 3, 0))) void fmu_record(fmu_scope *scope, sinew_status status, const char *format,
                                                      va_list arguments);
_Noreturn void fmu_raise_again(fmu_scope *scope);
// Records the simulation's error.
void fmu_keep_error(fmu_scope *scope, const sinew_sim *sim, sinew_status status);
// Raises it, unless the status is SINEW_OK.
void fmu_insist(fmu_scope *scope, const sinew_sim *sim, sinew_status status);

// Zeroed.
__attribute__((returns_nonnull)) void *fmu_take(fmu_scope *scope, size_t count, size_t size);
__attribute__((returns_nonnull)) void *fmu_make_room(fmu_scope *scope, void *items, size_t count, size_t *capacity,
                                                     size_t size);
__attribute__((returns_nonnull, format(printf, 2, 3))) char *fmu_print(fmu_scope *scope, const char *format, ...);
__attribute__((returns_nonnull, format(printf, 2, 0))) char *fmu_print_list(fmu_scope *scope, const char *format,
                                                                            va_list arguments);
sinew_source fmu_read_file(fmu_scope *scope, const char *path);
// The absolute path, with no symbolic link, of what exists.
__attribute__((returns_nonnull)) char *fmu_resolve(fmu_scope *scope, const char *path);
// Frees what was taken since the mark, or all if that is NULL.
void fmu_release(fmu_scope *scope, const struct fmu_block *mark);

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): the arguments are types, often pointers
#define FMU_NEW(scope, Type, count) ((Type *)fmu_take(scope, count, sizeof(Type)))
#define FMU_LIST_OF(Type)                                                                                              \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }
#define FMU_APPEND(scope, list, ...)                                                                                   \
    ((list).items = fmu_make_room(scope, (list).items, (list).count, &(list).capacity, sizeof *(list).items),          \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
// NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression)

#endif
