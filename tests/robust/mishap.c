#undef _FORTIFY_SOURCE // it would define some of these calls too
#include "mishap.h"

#include "base/arena.h"
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
// The allocator is called before the sanitizer is ready.
#define EARLY __attribute__((no_sanitize("address", "undefined")))
#define CALLER ((uintptr_t)__builtin_return_address(0))

enum { MOST_SPARED = 64, MOST_DESCRIPTORS = 1024 };

static mishap *current;
static struct { uintptr_t first, end; } spared[MOST_SPARED];
static size_t spared_count;
static bool unconfirmed[MOST_DESCRIPTORS]; // written, and neither synced nor closed since

static int note_if_spared(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size, (void)context;
    static const char *const names[] = {"/libc.so",     "/ld-",      "/libasan",     "/libhdf5",
                                        "/libsundials", "/libnlopt", "/libcminpack", "/libstdc++",
                                        "blas",         "lapack",    "fortran"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        for (size_t j = 0; strstr(library->dlpi_name, names[k]) && j < library->dlpi_phnum; j++) {
            const ElfW(Phdr) *part = &library->dlpi_phdr[j];
            if (part->p_type != PT_LOAD || !(part->p_flags & PF_X) || spared_count == MOST_SPARED) continue;
            spared[spared_count].first = library->dlpi_addr + part->p_vaddr;
            spared[spared_count++].end = library->dlpi_addr + part->p_vaddr + part->p_memsz;
        }
    return 0;
}

void arrange_mishap(mishap *plan) {
    spared_count = 0;
    dl_iterate_phdr(note_if_spared, NULL);
    current = plan;
}

EARLY static bool is_watched(uintptr_t caller) {
    for (size_t k = 0; current && k < spared_count; k++)
        if (caller >= spared[k].first && caller < spared[k].end) return false;
    return current;
}

EARLY static bool happens(mishap_kind kind, uint64_t site, int error) {
    if (!current || current->kind != kind) return false;
    const size_t chance = current->chances++;
    if (current->sites && chance < MOST_CHANCES) current->sites[chance] = site;
    if (chance != current->at && !(current->lasting && chance > current->at)) return false;
    errno = error;
    return true;
}

// ---- Memory ----

#define ALLOCATOR(Result, name, ...)                                                                                   \
    Result __libc_##name(__VA_ARGS__);                                                                                 \
    __attribute__((weak)) Result __interceptor_##name(__VA_ARGS__)
#define ALLOCATE(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
ALLOCATOR(void *, malloc, size_t size);
ALLOCATOR(void *, calloc, size_t count, size_t size);
ALLOCATOR(void *, realloc, void *block, size_t size);
ALLOCATOR(void *, memalign, size_t alignment, size_t size);
ALLOCATOR(void, free, void *block);

// A block may be freed by another library than took it, so those that count are listed.
static void *_Atomic blocks[1 << 14];

EARLY static bool swap_block(const void *block, void *from, void *to) {
    for (size_t k = 0, first = (uintptr_t)block * 0x9E3779B97F4A7C15U >> 40; k < 32; k++) {
        void *expected = from;
        void *_Atomic *slot = &blocks[(first + k) % (sizeof blocks / sizeof *blocks)];
        if (*slot == from && atomic_compare_exchange_strong(slot, &expected, to)) return true;
    }
    return false;
}

EARLY static void *hold(uintptr_t caller, void *block) {
    if (block && is_watched(caller) && swap_block(block, NULL, block)) current->held++;
    return block;
}

EARLY static void *let_go(void *block) {
    if (block && current && swap_block(block, block, NULL)) current->held--;
    return block;
}

#define REFUSED (is_watched(CALLER) && happens(NO_MEMORY, CALLER, ENOMEM))

EARLY void *malloc(size_t size) {
    return REFUSED ? NULL : hold(CALLER, ALLOCATE(malloc)(size));
}

EARLY void *calloc(size_t count, size_t size) {
    return REFUSED ? NULL : hold(CALLER, ALLOCATE(calloc)(count, size));
}

EARLY void *realloc(void *block, size_t size) {
    return REFUSED ? NULL : hold(CALLER, ALLOCATE(realloc)(let_go(block), size));
}

EARLY void *aligned_alloc(size_t alignment, size_t size) {
    return REFUSED ? NULL : hold(CALLER, ALLOCATE(memalign)(alignment, size));
}

EARLY void free(void *block) {
    ALLOCATE(free)(let_go(block));
}

// The sanitizer forgives the loader's blocks only when the loader calls it directly.
const char *__lsan_default_suppressions(void) {
    return "leak:/ld-linux";
}

// Wraps a call of the product's. `refusal` may return.
#define WRAP(Result, name, parameters, arguments, refusal)                                                             \
    Result __real_##name parameters;                                                                                   \
    Result __wrap_##name parameters {                                                                                  \
        refusal;                                                                                                       \
        return __real_##name arguments;                                                                                \
    }
// Most of what an arena hands out needs no new chunk, but any of it might.
#define WRAP_ARENA(Result, name, parameters, arguments)                                                                \
    WRAP(Result, name, parameters, arguments, if (REFUSED) sinew_out_of_memory(arena->fault))

WRAP_ARENA(void *, sinew_take, (sinew_arena * arena, size_t count, size_t size), (arena, count, size))
WRAP_ARENA(void *, sinew_take_aligned, (sinew_arena * arena, size_t count, size_t size), (arena, count, size))
WRAP_ARENA(char *, sinew_copy_text, (sinew_arena * arena, const char *text, size_t length), (arena, text, length))
WRAP_ARENA(void *, sinew_duplicate, (sinew_arena * arena, const void *items, size_t count, size_t size),
           (arena, items, count, size))
WRAP_ARENA(void *, sinew_make_room, (sinew_arena * arena, void *items, size_t count, size_t *capacity, size_t size),
           (arena, items, count, capacity, size))

WRAP(void *, sinew_take_or_null, (sinew_arena * arena, size_t count, size_t size), (arena, count, size),
     if (REFUSED) count = SIZE_MAX / 2)

char *__wrap_sinew_print(sinew_arena *arena, const char *format, ...) {
    if (REFUSED) sinew_out_of_memory(arena->fault);
    va_list arguments;
    va_start(arguments, format);
    char *text = sinew_print_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

WRAP(void *, mmap64, (void *at, size_t size, int rights, int flags, int file, off_t offset),
     (at, size, rights, flags, file, offset), if (REFUSED) return MAP_FAILED;
     if (current) current->held++)
WRAP(void *, mremap, (void *at, size_t size, size_t wanted, int flags), (at, size, wanted, flags),
     if (REFUSED) return MAP_FAILED)
WRAP(int, munmap, (void *at, size_t size), (at, size), if (current) current->held--)

// ---- Threads ----

WRAP(int, pthread_create, (pthread_t * thread, const pthread_attr_t *options, void *(*work)(void *), void *context),
     (thread, options, work, context), if (happens(NO_THREAD, CALLER, EAGAIN)) return EAGAIN;
     if (current) current->held++)
WRAP(int, pthread_join, (pthread_t thread, void **result), (thread, result), if (current) current->held--)

// ---- Files ----

static bool disk_fails(uint64_t site) {
    if (happens(KILLED, site, 0)) _exit(KILLED_STATUS);
    return happens(BAD_DISK, site, EIO);
}

static bool *is_unconfirmed(int file) {
    return &unconfirmed[(unsigned)file % MOST_DESCRIPTORS];
}

// Every write is cut short, as a system may do, so that a failure can also come in the middle of a row.
static size_t part_to_write(int file, size_t size) {
    *is_unconfirmed(file) = current;
    return current && size > 200 ? size / 2 + 1 : size;
}

// As a network's file system does, a close or a sync may report that an earlier write was lost.
static bool confirming_fails(int file, uint64_t site) {
    const bool fails = *is_unconfirmed(file) && disk_fails(site);
    *is_unconfirmed(file) = false;
    if (fails) current->lost_data = true;
    return fails;
}

#define WRAP_DISK(Result, name, parameters, arguments, failure)                                                        \
    WRAP(Result, name, parameters, arguments, if (disk_fails(CALLER)) return (failure))

WRAP_DISK(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode), -1)
WRAP_DISK(int, openat64, (int folder, const char *path, int flags, mode_t mode), (folder, path, flags, mode), -1)
WRAP_DISK(int, mkdirat, (int folder, const char *path, mode_t mode), (folder, path, mode), -1)
WRAP_DISK(int, renameat, (int from, const char *old, int to, const char *name), (from, old, to, name), -1)
WRAP_DISK(int, fstat64, (int file, struct stat *status), (file, status), -1)
WRAP_DISK(int, ftruncate64, (int file, off_t size), (file, size), -1)
WRAP_DISK(FILE *, fdopen, (int file, const char *mode), (file, mode), NULL)
WRAP_DISK(ssize_t, read, (int file, void *bytes, size_t size), (file, bytes, size), -1)
WRAP_DISK(ssize_t, pread64, (int file, void *bytes, size_t size, off_t at), (file, bytes, size, at), -1)
WRAP_DISK(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, part_to_write(file, size)), -1)
WRAP_DISK(ssize_t, pwrite64, (int file, const void *bytes, size_t size, off_t at),
          (file, bytes, part_to_write(file, size), at), -1)

int __wrap_dup(int file) {
    const int copy = disk_fails(CALLER) ? -1 : fcntl(file, F_DUPFD, 0);
    if (copy >= 0) *is_unconfirmed(copy) = *is_unconfirmed(file), *is_unconfirmed(file) = false;
    return copy;
}

int __wrap_close(int file) {
    const bool fails = confirming_fails(file, CALLER);
    const int result = (int)syscall(SYS_close, file);
    return fails ? -1 : result;
}

// A real sync would only slow the tests.
int __wrap_fsync(int file) {
    return confirming_fails(file, CALLER) ? -1 : 0;
}

int __wrap_fdatasync(int file) {
    return confirming_fails(file, CALLER) ? -1 : 0;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
