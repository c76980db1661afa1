#include "native/compiler.h"

#include "base/folder.h"
#include "base/hash.h"
#include "base/input.h"
#include "base/replace.h"
#include "native/sources.h"
#include "native/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

// They follow those of $CC, so that no flag there changes a result.
static const char kernel_flags[] = "-std=gnu11 -fno-fast-math " SINEW_KERNEL_FLAGS " -fPIC -fvisibility=hidden";
// One slip inside SINEW_MODULE would otherwise give thousands of lines. The last is for a wrapper around either.
// clang's `flatten` goes only one call deep, so it is told to inline the helpers of an update's helpers too.
static const char *const own_flags[][2] = {
    {"gcc", "-fmax-errors=1 -ftrack-macro-expansion=0"},
    {"clang", "-ferror-limit=1 -fmacro-backtrace-limit=1 -mllvm -inline-threshold=5000"}};
static const char any_brevity[] = "-Wfatal-errors";

void sinew_append_split(sinew_arena *arena, sinew_words *list, const char *text, const char *separators) {
    char *rest = sinew_print(arena, "%s", text);
    for (const char *word; (word = strsep(&rest, separators));)
        if (*word) SINEW_APPEND(arena, *list, word);
}

const char *sinew_replace_text(sinew_arena *arena, const char *text, const char *part, const char *replacement) {
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at += strlen(part)) count++;
    char *result = sinew_take(arena, strlen(text) + count * strlen(replacement) + 1, 1), *end = result;
    for (const char *at; (at = strstr(text, part)); text = at + strlen(part))
        end = stpcpy(mempcpy(end, text, (size_t)(at - text)), replacement);
    stpcpy(end, text);
    return result;
}

// ---- Finding it ----

static const char *environment(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

// The real path of a program, or NULL.
static const char *find_program(sinew_arena *arena, const char *name) {
    sinew_words folders = {0};
    if (!strchr(name, '/')) sinew_append_split(arena, &folders, environment("PATH", "/bin:/usr/bin"), ":");
    for (size_t k = 0; k < folders.count || k == 0; k++) {
        const char *path = folders.count ? sinew_print(arena, "%s/%s", folders.items[k], name) : name;
        char resolved[PATH_MAX];
        if (access(path, X_OK) == 0 && realpath(path, resolved)) return sinew_print(arena, "%s", resolved);
    }
    return NULL;
}

// Any word may name a program, as in "ccache gcc". Returns the flags for that kind of compiler.
static const char *identify(sinew_compiler *found) {
    static const char *const variables[] = {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "COMPILER_PATH",
                                            "GCC_EXEC_PREFIX"};
    struct utsname system = {0};
    uname(&system); // machines may share a home folder
    uint64_t hash = sinew_mix_text(sinew_mix_text(sinew_sources_checksum, system.machine), kernel_flags);
    for (size_t k = 0; k < sizeof variables / sizeof *variables; k++)
        hash = sinew_mix_text(hash, environment(variables[k], ""));
    const char *brief = any_brevity;
    for (size_t k = 0; k < found->command.count; k++) {
        const char *word = found->command.items[k], *program = find_program(found->arena, word);
        struct stat about;
        hash = sinew_mix_text(hash, word);
        if (!program || stat(program, &about) != 0) continue;
        hash = sinew_mix(sinew_mix(sinew_mix_text(hash, program), (uint64_t)about.st_size), (uint64_t)about.st_mtime);
        for (size_t j = 0; j < sizeof own_flags / sizeof *own_flags; j++)
            if (strstr(strrchr(program, '/'), own_flags[j][0])) brief = own_flags[j][1];
    }
    found->identity = hash;
    return brief;
}

sinew_compiler sinew_find_compiler(sinew_arena *arena, const char *what) {
    sinew_compiler found = {.arena = arena};
    sinew_append_split(arena, &found.command, environment("CC", ""), " \t");
    if (found.command.count == 0) SINEW_APPEND(arena, found.command, "cc");
    if (!find_program(arena, found.command.items[0]))
        sinew_raise(arena->fault, SINEW_FAILED, NULL,
                    "cannot compile %s: the C compiler '%s' was not found; install gcc or clang, or set CC", what,
                    found.command.items[0]);
    const char *brief = identify(&found);
    sinew_append_split(arena, &found.command, kernel_flags, " ");
    sinew_append_split(arena, &found.command, brief, " ");
    return found;
}

// ---- Its folder ----

const char *sinew_put_file(const sinew_compiler *with, const char *name, const void *text, size_t size) {
    const char *path = sinew_print(with->arena, "%s/%s", with->folder, name);
    const int folder = sinew_folder_open(with->folder);
    const int file = folder < 0 ? -1 : sinew_folder_open_file(folder, name, O_WRONLY | O_CREAT | O_TRUNC);
    int error = file < 0 ? errno : sinew_write_whole(file, text, size);
    if (file >= 0 && close(file) != 0 && !error) error = errno;
    if (folder >= 0) close(folder);
    if (error) sinew_raise(with->arena->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", path, strerror(error));
    return path;
}

static void put_sources(void *with) {
    for (const sinew_carried_source *source = sinew_sources; source->name; source++)
        sinew_put_file(with, source->name, source->text, source->size);
}

void sinew_in_fresh_folder(sinew_compiler *with, const char *entry, void (*work)(void *), void *context) {
    sinew_fault *fault = with->arena->fault;
    const char *temporary = environment("TMPDIR", "");
    const char *parent = entry               ? dirname(sinew_print(with->arena, "%s", entry))
                         : *temporary == '/' ? temporary
                                             : "/tmp";
    sinew_temporary_folder folder = sinew_name_temporary_folder(with->arena, parent);
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGINT), sigaddset(&held, SIGTERM), sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    const int cause = sinew_make_temporary_folder(&folder);
    with->folder = folder.path;
    sinew_status status = cause ? SINEW_FAILED : sinew_try(fault, put_sources, with);
    if (status == SINEW_OK) status = sinew_try(fault, work, context);
    if (!cause) sinew_remove_temporary_folder(&folder);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause)
        sinew_raise(fault, SINEW_FAILED, NULL, "cannot make the folder '%s' to compile in: %s", folder.path,
                    strerror(cause));
    if (status != SINEW_OK) sinew_raise_again(fault);
}

// ---- Running it ----

// The compiler's temporary files go into its folder too, since one that is killed leaves them behind.
static char **environment_of(const sinew_compiler *with) {
    sinew_words list = {0};
    SINEW_APPEND(with->arena, list, sinew_print(with->arena, "TMPDIR=%s", with->folder));
    for (char **each = environ; *each; each++)
        if (strncmp(*each, "TMPDIR=", strlen("TMPDIR=")) != 0) SINEW_APPEND(with->arena, list, *each);
    SINEW_APPEND(with->arena, list, NULL);
    return (char **)list.items;
}

// Returns an errno. The caller holds Ctrl-C back, but the compiler should stop at once. One with a `lifeline` leads a
// process group of its own, in which every process inherits that file.
static int start(pid_t *child, const char *const *command, char **variables, const char *log, int lifeline) {
    enum { LIFELINE = STDERR_FILENO + 1 };
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (lifeline >= 0 ? POSIX_SPAWN_SETPGROUP : 0));
    posix_spawn_file_actions_init(&actions);
    int failure = lifeline >= 0 ? posix_spawn_file_actions_adddup2(&actions, lifeline, LIFELINE) : 0;
    if (!failure) failure = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!failure) failure = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    if (!failure) failure = posix_spawnp(child, *command, &actions, &attributes, (char **)command, variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

// The child is left to be reaped, so that the number of its group stays its own.
static bool is_running(pid_t child) {
    siginfo_t about = {0};
    return waitid(P_PID, (id_t)child, &about, WEXITED | WNOHANG | WNOWAIT) == 0 && about.si_pid == 0;
}

// Returns an errno once the compiler has ended or been killed. Only its own parent can wait for a process, but the pipe
// hangs up when the last of them is gone, and then none can write into the folder any more.
static int supervise(const sinew_compiler *with, pid_t *child, const char *const *command, const char *log) {
    enum { DYING_MILLISECONDS = 200 };
    char **variables = environment_of(with);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return errno;
    const int failure = start(child, command, variables, log, ends[1]);
    close(ends[1]);
    while (!failure && is_running(*child) && !sinew_is_dismissed(with)) poll(NULL, 0, SINEW_HEARING_MILLISECONDS);
    if (!failure && kill(-*child, SIGKILL) == 0) poll(&(struct pollfd){.fd = ends[0]}, 1, DYING_MILLISECONDS);
    close(ends[0]);
    return failure;
}

bool sinew_run_compiler(sinew_compiler *with, const char *const *arguments) {
    sinew_arena *arena = with->arena;
    const char *inside = sinew_print(arena, "%s/", with->folder), *log = sinew_print(arena, "%slog", inside);
    sinew_words command = {0};
    for (size_t k = 0; k < with->command.count; k++) SINEW_APPEND(arena, command, with->command.items[k]);
    SINEW_APPEND(arena, command, sinew_print(arena, "-I%s", with->folder));
    do SINEW_APPEND(arena, command, *arguments);
    while (*arguments++);

    pid_t child = 0;
    int status = 0, failure = with->dismissed ? supervise(with, &child, command.items, log)
                                              : start(&child, command.items, environment_of(with), log, -1);
    while (!failure && waitpid(child, &status, 0) != child) failure = errno == EINTR ? 0 : errno;
    if (failure)
        sinew_raise(arena->fault, SINEW_FAILED, NULL, "cannot run the C compiler '%s': %s", *command.items,
                    strerror(failure));
    const sinew_source *printed = sinew_read_whole(arena, log, NULL, SIZE_MAX, &(struct stat){0});
    with->output = sinew_replace_text(arena, sinew_copy_text(arena, printed->text, printed->size), inside, "");
    return status == 0;
}
