#include "native/tracing.h"

#include "base/input.h"
#include "expr/operation.h"
#include "native/object.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static sinew_symbols symbols_in(sinew_arena *arena, const char *path) {
    return sinew_list_symbols(arena, sinew_read_whole(arena, path, NULL, SIZE_MAX, &(struct stat){0}));
}

// Any other function might be handed a recorded number, and take it for NaN. libm's are only called with plain ones.
static bool is_harmless(const char *name) {
    static const char *const stems[] = {"mem",    "_GLOBAL_", "__tls_",  "__stack_chk", "__mem",  "__asan",
                                        "__tsan", "__ubsan",  "__gcov_", "__start_",    "__stop_"};
    for (size_t k = 0; k < sizeof stems / sizeof *stems; k++)
        if (strncmp(name, stems[k], strlen(stems[k])) == 0) return true;
    return sinew_find_operation(name, 0) < sinew_operation_count;
}

// A mangled name has the function's own after its length, and after the namespace's if it is in one. An L marks a
// static one.
static const char *plain_name(sinew_arena *arena, const char *name) {
    if (strncmp(name, "__assert", strlen("__assert")) == 0) return "assert";
    if (strncmp(name, "_Z", 2) != 0) return name;
    const char *inner = strstr(name, "_GLOBAL__N_1");
    char *start = NULL;
    const size_t length = strtoul(inner ? inner + strlen("_GLOBAL__N_1") : name + 2 + (name[2] == 'L'), &start, 10);
    return sinew_copy_text(arena, start, strnlen(start, length));
}

static const char *first_error(sinew_arena *arena, const char *output, const char *source) {
    const char *error = strstr(output, "error: "), *line = error ? error : output;
    while (line > output && line[-1] != '\n') line--;
    return sinew_replace_text(arena, sinew_copy_text(arena, line, strcspn(line, "\n")), "traced.c", source);
}

static bool compile(sinew_compiler *with, const char *source, const char *trace, bool hooks) {
    static const char wrapper[] = "#include <sinew/trace.h>\nnamespace {\n#include \"traced.c\"\n}\n";
    sinew_arena *arena = with->arena;
    const char *rest[] = {"-iquote",
                          dirname(sinew_print(arena, "%s", source)),
                          "-c",
                          sinew_put_file(with, "trace.cpp", wrapper, sizeof wrapper - 1),
                          "-o",
                          trace,
                          hooks ? "-DSINEW_TRACE_HOOKS" : NULL,
                          NULL};
    sinew_words arguments = {0};
    sinew_append_split(arena, &arguments, SINEW_TRACE_FLAGS, " ");
    // So that a message names the function that was called, and not the `puts` that the compiler would make of it.
    sinew_append_split(arena, &arguments,
                       "-fno-builtin-printf -fno-builtin-fprintf -fno-builtin-fputs -U_FORTIFY_SOURCE", " ");
    for (size_t k = 0; k < sizeof rest / sizeof *rest; k++) SINEW_APPEND(arena, arguments, rest[k]);
    sinew_compiler cpp = *with; // which must not be told which C it is
    cpp.command = (sinew_words){0};
    for (size_t k = 0; k < with->command.count; k++)
        if (strncmp(with->command.items[k], "-std=", 5) != 0) SINEW_APPEND(arena, cpp.command, with->command.items[k]);
    const bool compiled = sinew_run_compiler(&cpp, arguments.items);
    with->output = cpp.output;
    return compiled;
}

static const char *obstacle_to_trace(sinew_compiler *with, const char *source, const char *trace, bool hooks) {
    sinew_arena *arena = with->arena;
    if (!compile(with, source, trace, hooks))
        return sinew_print(arena, "does not compile as C++: %s",
                           first_error(arena, with->output, strrchr(source, '/') + 1));
    const sinew_symbols symbols = symbols_in(arena, trace);
    for (const sinew_symbol *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++)
        if (symbol->kind == SINEW_UNDEFINED && !is_harmless(symbol->name))
            return sinew_print(arena, "uses '%s', which is defined elsewhere", plain_name(arena, symbol->name));
    return NULL;
}

const char *sinew_compile_trace(sinew_compiler *with, const char *source, const char *compiled, const char *trace) {
    sinew_arena *arena = with->arena;
    const sinew_symbols symbols = symbols_in(arena, compiled);
    // The trace would have a copy of its own, which no hook writes.
    for (const sinew_symbol *symbol = symbols.items; symbol < symbols.items + symbols.count; symbol++)
        if (symbol->kind != SINEW_UNDEFINED) return sinew_print(arena, "may read the variable '%s'", symbol->name);
    // Through a link, so that the file's name never stands in code.
    const char *link = sinew_print(arena, "%s/traced.c", with->folder);
    if (symlink(source, link) != 0)
        sinew_raise(arena->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", link, strerror(errno));
    // A hook that cannot be traced must not cost the update its trace.
    return obstacle_to_trace(with, source, trace, true) ? obstacle_to_trace(with, source, trace, false) : NULL;
}
