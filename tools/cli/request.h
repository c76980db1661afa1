// What the command line asks for, and the verbs that answer it.
#ifndef SINEW_CLI_REQUEST_H
#define SINEW_CLI_REQUEST_H

#include "text.h"

typedef enum option_id {
    OPTION_OUT,
    OPTION_SET,
    OPTION_THREADS,
    OPTION_PLUGIN,
    OPTION_SAVE,
    OPTION_RESUME,
    OPTION_REALTIME,
    OPTION_VARY,
    OPTION_DRAW,
    OPTION_FIT,
    OPTION_MINIMIZE,
    OPTION_MAXIMIZE,
    OPTION_SAMPLES,
    OPTION_MAX_RUNS,
    OPTION_MEASURE,
    OPTION_TRACK,
    OPTION_HTML,
    OPTION_PORT,
    OPTION_INPUT,
    OPTION_OUTPUT,
    OPTION_STEADY,
    OPTION_MARKDOWN,
    OPTION_HELP,
    OPTION_COUNT,
} option_id;

#define TAKES(option) (1U << (option))

typedef struct request {
    words operands;
    words options[OPTION_COUNT]; // every value that each was given, in order
} request;

typedef struct verb {
    const char *name, *operands, *summary;
    size_t least_operands, most_operands;
    unsigned options;
    // `sim` knows the plugins' types. The verb prints its own errors.
    sinew_status (*perform)(sinew_sim *sim, const request *asked);
} verb;

// Reads the arguments after the verb, up to a NULL.
sinew_status parse_request(const verb *chosen, char *const *arguments, request *asked);
// The option's last value, or NULL.
const char *option_value(const request *asked, option_id option);
bool asks_for_help(const char *argument);
void print_verb_help(const verb *chosen);
// "; did you mean 'run'?", or the choices.
const char *advice(const char *wanted, words names);

sinew_status load_plugins(sinew_sim *sim, const request *asked);
// Loads the model that the first operand names, applies the options to it, and prepares it.
sinew_status open_model(sinew_sim *sim, const request *asked);

// Refuses an --html file that cannot be written, or that is an input or another output.
sinew_status check_html(sinew_sim *sim, const request *asked);
// Parts of a verb's last line: the files that modules wrote, "3 steps", and the solver's counts in parentheses.
const char *files_written(const sinew_sim *sim, const char *page);
const char *counted(uint64_t count, const char *thing, const char *plural);
const char *solver_work(sinew_statistics before, sinew_statistics after);

sinew_status run_model(sinew_sim *sim, const request *asked);
sinew_status view_model(sinew_sim *sim, const request *asked);
sinew_status check_model(sinew_sim *sim, const request *asked);
sinew_status sweep_model(sinew_sim *sim, const request *asked);
sinew_status optimize_model(sinew_sim *sim, const request *asked);
sinew_status find_steady_state(sinew_sim *sim, const request *asked);
sinew_status linearize_model(sinew_sim *sim, const request *asked);
sinew_status show_modules(sinew_sim *sim, const request *asked);
sinew_status write_new_module(sinew_sim *sim, const request *asked);

#endif
