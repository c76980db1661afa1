#include "debug.h"

#include "text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Holds the user's LD_PRELOAD while the command starts again.
static const char kept[] = "SINEW_OUTER_PRELOAD";

// Or NULL. clang's comes first, since clang finds gcc's too; and a compiler repeats a name that it does not find.
static const char *find_sanitizer(void) {
    // NOLINTNEXTLINE(cert-env33-c): the text is fixed, and the shell only splits $CC at its blanks
    FILE *names = popen("set -f; for name in libclang_rt.asan.so libclang_rt.asan-$(uname -m).so libasan.so; do\n"
                        "${CC:-cc} -print-file-name=$name; done 2>/dev/null",
                        "r");
    const char *found = NULL;
    for (char line[PATH_MAX]; names && fgets(line, sizeof line, names);) {
        line[strcspn(line, "\n")] = '\0';
        if (!found && *line == '/' && access(line, R_OK) == 0) found = text_of("%s", line);
    }
    if (names) pclose(names);
    return found;
}

static const char *environment(const char *name) {
    const char *value = getenv(name);
    return text_of("%s", value ? value : "");
}

static void start_again(char *const *arguments) {
    const char *sanitizer = find_sanitizer();
    if (!sanitizer) return;
    setenv(kept, environment("LD_PRELOAD"), 1);
    setenv("LD_PRELOAD", text_of("%s %s", sanitizer, environment(kept)), 1);
    // The search for leaks cannot run under a debugger.
    setenv("ASAN_OPTIONS", text_of("detect_leaks=0:%s", environment("ASAN_OPTIONS")), 1);
    execv("/proc/self/exe", arguments);
}

void begin_debugging(char *const *arguments) {
    const bool sanitized = dlsym(RTLD_DEFAULT, "__asan_init") != NULL;
    setenv("SINEW_DEBUG", "1", 1);
    if (!sanitized && !getenv(kept)) start_again(arguments);
    if (getenv(kept)) setenv("LD_PRELOAD", environment(kept), 1); // so that the compiler runs without it
    if (!sanitized) fputs("sinew: warning: the C compiler has no AddressSanitizer, so memory goes unchecked\n", stderr);
}
