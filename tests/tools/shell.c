#include "shell.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t start_shell(const char *script, const char *terminal) {
    cr_assert(getenv("SINEW_BUILT"), "run these tests through meson");
    setenv("XDG_CACHE_HOME", scratch_path("cache"), 1);
    signal(SIGINT, SIG_DFL); // a runner in the background ignores these, and the command would too
    signal(SIGHUP, SIG_DFL);
    int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, scratch_path(""));
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "stdout", flags, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, terminal ? terminal : "stderr", flags, 0600);
    pid_t child = 0;
    char *arguments[] = {"sh", "-ec", (char *)script, NULL};
    cr_assert_eq(posix_spawn(&child, "/bin/sh", &actions, NULL, arguments, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

const char *shell(int expected_status, const char *script) {
    int status = 0;
    cr_assert(waitpid(start_shell(script, NULL), &status, 0) > 0);
    const char *output = format("%s%s", read_file(scratch_path("stdout")), read_file(scratch_path("stderr")));
    cr_assert(WIFEXITED(status) && WEXITSTATUS(status) == expected_status, "`%s` ended with %#x, not status %d:\n%s",
              script, (unsigned)status, expected_status, output);
    return output;
}

void copy_example(void) {
    write_file("model.yaml", read_file(source_path("models/spring_damper.yaml")));
}

bool exists(const char *name) {
    return access(scratch_path(name), F_OK) == 0;
}

const char *guide_command(const char *mark) {
    const char *start = NULL;
    for (const char **page = (const char *[]){"studies", "sweeps", "fitting", "equilibrium", "linear", NULL};
         *page && !start; page++)
        start = strstr(read_file(source_path(format("docs/%s.md", *page))), mark);
    cr_assert(start, "the guide has no '%s'", mark);
    const char *end = start;
    while (*end != '\n' || end[-1] == '\\') end++;
    shell(0, "ln -sfn \"$SINEW_SOURCE/models\" models");
    return format("%.*s", (int)(end - start), start);
}
