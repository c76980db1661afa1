// The command: finds the verb, and gives it a simulation that knows the plugins' types.
#include "api/host.h"
#include "debug.h"
#include "lack.h"
#include "request.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#define NATIVE_OPTIONS (TAKES(OPTION_NATIVE) | TAKES(OPTION_NO_NATIVE) | TAKES(OPTION_DEBUG))
#define MODEL_OPTIONS                                                                                                  \
    (TAKES(OPTION_OUT) | TAKES(OPTION_SET) | TAKES(OPTION_THREADS) | TAKES(OPTION_PLUGIN) | NATIVE_OPTIONS)
#define SWEEP_OPTIONS                                                                                                  \
    (MODEL_OPTIONS | TAKES(OPTION_VARY) | TAKES(OPTION_DRAW) | TAKES(OPTION_SAMPLES) | TAKES(OPTION_MEASURE) |         \
     TAKES(OPTION_TRACK) | TAKES(OPTION_HTML))
#define OPTIMIZE_OPTIONS                                                                                               \
    (MODEL_OPTIONS | TAKES(OPTION_FIT) | TAKES(OPTION_MINIMIZE) | TAKES(OPTION_MAXIMIZE) | TAKES(OPTION_SAMPLES) |     \
     TAKES(OPTION_MAX_RUNS))
#define RUN_OPTIONS                                                                                                    \
    (MODEL_OPTIONS | TAKES(OPTION_SAVE) | TAKES(OPTION_RESUME) | TAKES(OPTION_NEW_CODE) | TAKES(OPTION_REALTIME) |     \
     TAKES(OPTION_HTML))
#define EXPORT_OPTIONS                                                                                                 \
    ((MODEL_OPTIONS & ~NATIVE_OPTIONS) | TAKES(OPTION_FMU) | TAKES(OPTION_FMI) | TAKES(OPTION_INPUT) |                 \
     TAKES(OPTION_OUTPUT))
#define VIEW_OPTIONS (MODEL_OPTIONS | TAKES(OPTION_PORT))
#define STEADY_OPTIONS (MODEL_OPTIONS | TAKES(OPTION_NEAREST) | TAKES(OPTION_TRIM) | TAKES(OPTION_TARGET))
#define LINEARIZE_OPTIONS                                                                                              \
    (STEADY_OPTIONS | TAKES(OPTION_INPUT) | TAKES(OPTION_OUTPUT) | TAKES(OPTION_STEADY) | TAKES(OPTION_MODES) |        \
     TAKES(OPTION_FREQUENCIES) | TAKES(OPTION_LOOP) | TAKES(OPTION_HTML))

const verb verbs[] = {
    {"run", "MODEL", "Run a model and write what it tracks", 1, 1, RUN_OPTIONS, run_model},
    {"view", "MODEL", "Watch a model live in a browser, and change it as it runs", 1, 1, VIEW_OPTIONS, view_model},
    {"check", "MODEL", "Validate a model; show its counts, run order and inferred values", 1, 1, MODEL_OPTIONS,
     check_model},
    {"sweep", "MODEL", "Run a model over lists of values or random draws, and measure each case", 1, 1, SWEEP_OPTIONS,
     sweep_model},
    {"optimize", "MODEL", "Find the values that make an expression least or greatest", 1, 1, OPTIMIZE_OPTIONS,
     optimize_model},
    {"gradient", "MODEL", "Find the derivatives of a run's results by the model's values", 1, 1,
     MODEL_OPTIONS | TAKES(OPTION_MEASURE) | TAKES(OPTION_BY), differentiate_model},
    {"fit", "MODEL", "Fit values to measurements by least squares, with their standard errors", 1, 1,
     MODEL_OPTIONS | TAKES(OPTION_DATA) | TAKES(OPTION_WITH) | TAKES(OPTION_MATCH) | TAKES(OPTION_SIGMA) |
         TAKES(OPTION_FIT) | TAKES(OPTION_STARTS) | TAKES(OPTION_HTML),
     fit_model},
    {"steady", "MODEL", "Find an equilibrium, or trim for one; each Tracker writes that row", 1, 1, STEADY_OPTIONS,
     find_steady_state},
    {"linearize", "MODEL", "Write a linear model: its matrices, modes, frequency response and margins", 1, 1,
     LINEARIZE_OPTIONS, linearize_model},
    {"export", "MODEL", "Write an FMU, which other simulation tools can run", 1, 1, EXPORT_OPTIONS, export_model},
    {"modules", "[TYPE]", "List the module types, or the variables and links of one", 0, 1,
     TAKES(OPTION_PLUGIN) | TAKES(OPTION_MARKDOWN), show_modules},
    {"new", "module NAME", "Write NAME.c, a working module, and NAME.yaml, a model that uses it", 2, 2,
     TAKES(OPTION_OUT), write_new_module},
    {"schema", "[MODEL]", "Print a JSON Schema for editors; with a model, of its components too", 0, 1,
     TAKES(OPTION_PLUGIN), print_schema},
    {"completion", "bash|zsh|fish", "Print a script that makes the shell complete this command", 1, 1, 0,
     print_completion},
    {"manual", "", "Print the man page, in roff", 0, 0, 0, print_manual},
    {0},
};

const char exit_statuses[] = "0 done, 1 the run failed, 2 the command line or the model is wrong.";

static void print_help(FILE *stream) {
    fputs("usage: sinew COMMAND [OPTIONS]\n\n", stream);
    for (const verb *each = verbs; each->name; each++)
        fprintf(stream, "  %-26s%s\n", text_of("%s %s", each->name, each->operands), each->summary);
    fprintf(stream,
            "\n'sinew COMMAND --help' lists a command's options, and 'sinew --version' gives the version.\n"
            "Exit status: %s\n",
            exit_statuses);
    if (*lacking_features) fprintf(stream, "Built without: %s\n", lacking_features);
}

static char *const *command_line;

static sinew_status perform(const verb *chosen, char *const *arguments) {
    request asked = {0};
    sinew_status status = parse_request(chosen, arguments, &asked);
    if (status != SINEW_OK) return status;
    if (option_value(&asked, OPTION_HELP)) {
        print_verb_help(chosen);
        return SINEW_OK;
    }
    if (option_value(&asked, OPTION_DEBUG)) begin_debugging(command_line);
    sinew_sim *sim = sinew_create();
    if (!sim) return complain(SINEW_FAILED, "out of memory");
    sinew_set_logger(sim, print_logged, NULL);
    status = *sinew_error(sim) ? reported(sim, SINEW_FAILED) : load_plugins(sim, &asked);
    if (status == SINEW_OK) status = chosen->perform(sim, &asked);
    heed_lack(sinew_sim_lack(sim), NULL);
    sinew_destroy(sim);
    return status;
}

static sinew_status perform_named(const char *name, char *const *arguments) {
    words names = {0};
    for (const verb *each = verbs; each->name; each++) {
        if (strcmp(name, each->name) == 0) return perform(each, arguments);
        append(&names, each->name);
    }
    if (ends_with(name, ".yaml") || ends_with(name, ".yml"))
        return complain(SINEW_INVALID, "a command comes first; did you mean 'sinew run %s'?", name);
    append_split(&names, "--help --version", " ");
    return complain(SINEW_INVALID, "unknown command '%s'%s", name, advice(name, names));
}

static sinew_status dispatch(char *const *arguments) {
    const char *first = arguments[0];
    if (!first) {
        print_help(stderr);
        return SINEW_INVALID;
    }
    if (strcmp(first, "help") == 0 && arguments[1]) return perform_named(arguments[1], (char *[]){"--help", NULL});
    if (strcmp(first, "help") == 0 || asks_for_help(first))
        print_help(stdout);
    else if (strcmp(first, "--version") == 0)
        printf("sinew %s\n", sinew_version());
    else
        return perform_named(first, arguments + 1);
    return SINEW_OK;
}

int main(int count, char **arguments) {
    // These would kill the process inside a row. Ignored, they become failed writes, which Tracker can undo.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
#ifdef M_TRIM_THRESHOLD
    // A study builds its model anew for each case. By default glibc would return those pages, and fault them in again.
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    command_line = arguments;
    sinew_status status = dispatch(arguments + (count > 0));
    // A reader that has seen enough, such as `head`, is no failure.
    if (fflush(stdout) != 0 && errno != EPIPE && status == SINEW_OK)
        status = complain(SINEW_FAILED, "cannot write to the standard output: %s", strerror(errno));
    return (int)(awaits_provider() ? call_provider(arguments + 1) : status);
}
