// The compiler that the command starts in the background. Each test waits for what it expects, never for a set time.
#include "shell.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// It never ends, ignores polite signals, has a child that does likewise, and leaves a temporary file.
static void use_stubborn_compiler(void) {
    copy_example();
    const char *script = format("#!/bin/sh\ntrap '' INT TERM HUP\nmktemp\nsleep 600 &\n"
                                "cd '%s'\necho $$ $! >numbers\nmv numbers compilers\nwait\n",
                                scratch_path(""));
    chmod(write_file("stubborn-cc", script), 0700);
    setenv("CC", scratch_path("stubborn-cc"), 1);
    mkdir(scratch_path("temporary"), 0700);
    setenv("TMPDIR", scratch_path("temporary"), 1);
}

TestSuite(compiling, .init = use_stubborn_compiler);

// The limit on CPU time ends the command if the test itself dies.
static pid_t start_compiling(const char *command) {
    const pid_t child =
        start_shell(format("ulimit -t 60; exec %s --set run.end=1e9 --set b0vsb1.every=1e4", command), NULL);
    for (; !exists("compilers"); usleep(2000))
        cr_assert_eq(waitpid(child, NULL, WNOHANG), 0, "no compiler was started");
    return child;
}

// A process that is dying or has not been reaped has no command line.
static void expect_nothing_left(void) {
    cr_assert_str_empty(shell(0, "for each in $(cat compilers); do cat /proc/$each/cmdline 2>/dev/null || true; done\n"
                                 "find temporary cache/sinew -mindepth 1 2>/dev/null || true; rm compilers"));
}

static void interrupt(const char *command, int number) {
    const pid_t child = start_compiling(command);
    int status = 0;
    kill(child, number);
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == number, "the status is %#x", (unsigned)status);
    cr_assert_null(strstr(read_file(scratch_path("stderr")), "compil"));
    expect_nothing_left();
}

Test(compiling, an_interrupted_command_takes_its_compiler_along) {
    interrupt("sinew run model.yaml", SIGINT);
    interrupt("sinew run model.yaml", SIGTERM);
    interrupt("sinew sweep model.yaml --vary 'spring.k=linspace(1, 9, 64)' --measure body1.s --threads 2", SIGHUP);
    interrupt("sinew optimize model.yaml --fit spring.k=1:9 --minimize body1.s", SIGINT);
}

Test(compiling, also_where_there_is_no_cache) {
    write_file("cache", "");
    interrupt("sinew run model.yaml", SIGTERM);
}

static void kill_outright(pid_t command) {
    kill(command, SIGKILL);
    cr_assert_eq(waitpid(command, NULL, 0), command);
}

// The second command finds the folder of the first in use, and the third finds both abandoned.
static void expect_folders_cleared(const char *parent) {
    const char *count = format("kill -KILL $(cat compilers); rm compilers; ls -d %s/sinew-compiler-* | wc -l", parent);
    const pid_t first = start_compiling("sinew run model.yaml");
    cr_assert_eq(rename(scratch_path("compilers"), scratch_path("earlier")), 0);
    kill_outright(start_compiling("sinew run model.yaml --set run.integrator=heun --out second"));
    kill_outright(first);
    cr_assert_str_eq(shell(0, format("kill -KILL $(cat earlier); %s", count)), "2\n");
    shell(1, "CC=false sinew run model.yaml --native");
    cr_assert_str_empty(shell(0, format("find %s -mindepth 1 -type d", parent)));
}

Test(compiling, the_next_compilation_removes_the_folders_that_kills_have_left) {
    expect_folders_cleared("cache/sinew");
    shell(0, "rm -r cache; touch cache");
    expect_folders_cleared("temporary");
}

// A limit on the size of files makes it fail, once the compiler is at work.
Test(compiling, so_does_one_that_fails) {
    const char *output = shell(1, "ulimit -t 60; sinew run model.yaml --set run.end=1e9 --set b0vsb1.every=100 &\n"
                                  "until test -e compilers; do kill -0 $!; sleep 0.01; done\n"
                                  "prlimit --pid $! --fsize=200; wait $!");
    CONTAINS(output, "File too large");
    expect_nothing_left();
}

Test(compiling, a_short_run_starts_none_and_nor_does_one_that_is_told_not_to) {
    shell(0, "sinew run model.yaml");
    shell(0, "ulimit -t 60; sinew run model.yaml --set run.end=1e9 --set b0vsb1.every=1e3 --no-native --out long &\n"
             "until test -s long/b0vsb1.csv; do kill -0 $!; sleep 0.01; done; kill $!; wait");
    cr_assert_not(exists("compilers"));
    CONTAINS(shell(2, "sinew run model.yaml --native --no-native"), "not both");
}
