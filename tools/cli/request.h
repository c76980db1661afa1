// What the command line asks for, and the verbs that answer it.
#ifndef SINEW_CLI_REQUEST_H
#define SINEW_CLI_REQUEST_H

#include "progress.h"
#include "text.h"
#include <sinew/descriptor.h>
#include <sinew/sweep.h>

typedef enum option_id {
    OPTION_OUT,
    OPTION_SET,
    OPTION_THREADS,
    OPTION_PLUGIN,
    OPTION_DEBUG,
    OPTION_NATIVE,
    OPTION_NO_NATIVE,
    OPTION_SAVE,
    OPTION_RESUME,
    OPTION_NEW_CODE,
    OPTION_REALTIME,
    OPTION_VARY,
    OPTION_DRAW,
    OPTION_BY,
    OPTION_DATA,
    OPTION_WITH,
    OPTION_MATCH,
    OPTION_SIGMA,
    OPTION_FIT,
    OPTION_STARTS,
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
    OPTION_NEAREST,
    OPTION_TRIM,
    OPTION_TARGET,
    OPTION_MODES,
    OPTION_FREQUENCIES,
    OPTION_LOOP,
    OPTION_FMU,
    OPTION_FMI,
    OPTION_MARKDOWN,
    OPTION_HELP,
    OPTION_COUNT,
} option_id;

#define TAKES(option) (UINT64_C(1) << (option))

typedef struct request {
    words operands;
    words options[OPTION_COUNT]; // every value that each was given, in order
    words order;                 // the names in `options` of those with a value, as they came
} request;

typedef struct verb {
    const char *name, *operands, *summary;
    size_t least_operands, most_operands;
    uint64_t options;
    // `sim` knows the plugins' types. The verb prints its own errors.
    sinew_status (*perform)(sinew_sim *sim, const request *asked);
} verb;

typedef struct option_entry {
    const char *name, *value, *summary; // `value` names what follows it, or is NULL
} option_entry;

// The help, the man page and the completions are all made from these. A verb with no name ends the first.
extern const verb verbs[];
extern const option_entry options[OPTION_COUNT];
extern const char exit_statuses[];

bool takes(const verb *chosen, option_id option);

// Reads the arguments after the verb, up to a NULL.
sinew_status parse_request(const verb *chosen, char *const *arguments, request *asked);
// The option's last value, or NULL.
const char *option_value(const request *asked, option_id option);
// Leaves `count` as it is if `text` is NULL.
sinew_status read_count(const char *text, const char *option, uint64_t *count);
// Each at its '='. `form` is what the option takes, or NULL if its names may be left out.
sinew_status split_entries(words given, const char *option, const char *form, const sinew_named_text **list);
bool asks_for_help(const char *argument);
void print_verb_help(const verb *chosen);
// "; did you mean 'run'?", or the choices.
const char *advice(const char *wanted, words names);

sinew_status load_plugins(sinew_sim *sim, const request *asked);
// Loads the model that the first operand names, applies the options to it, and prepares it.
sinew_status open_model(sinew_sim *sim, const request *asked);
// Keeps other runs from writing the file that the option names, if it was given.
sinew_status reserve_option(sinew_sim *sim, const request *asked, option_id option);

// Refuses an --html file that cannot be written, or that is an input or another output.
sinew_status check_html(sinew_sim *sim, const request *asked);
// The same for a study, which has yet to claim its own files. It also reserves the page.
sinew_status check_study_page(sinew_sim *sim, const request *asked);
// Parts of a verb's last line: the files that modules wrote, "3 steps", and the solver's counts in parentheses.
const char *files_written(sinew_sim *sim, const char *page);
const char *counted(uint64_t count, const char *thing, const char *plural);
const char *solver_work(const sinew_sim *sim, sinew_statistics before);

// "RigidBody with circles in 2D", and a field's meaning, unit and default in one line.
const char *title_of(const sinew_type *type);
const char *describe_field(const sinew_type *type, const sinew_field *field);

sinew_status run_model(sinew_sim *sim, const request *asked);
sinew_status view_model(sinew_sim *sim, const request *asked);
sinew_status check_model(sinew_sim *sim, const request *asked);
sinew_status sweep_model(sinew_sim *sim, const request *asked);
sinew_status optimize_model(sinew_sim *sim, const request *asked);
sinew_status differentiate_model(sinew_sim *sim, const request *asked);
sinew_status fit_model(sinew_sim *sim, const request *asked);
sinew_status find_steady_state(sinew_sim *sim, const request *asked);
sinew_status linearize_model(sinew_sim *sim, const request *asked);
sinew_status export_model(sinew_sim *sim, const request *asked);
sinew_status show_modules(sinew_sim *sim, const request *asked);
sinew_status write_new_module(sinew_sim *sim, const request *asked);
sinew_status print_schema(sinew_sim *sim, const request *asked);
sinew_status print_manual(sinew_sim *sim, const request *asked);
sinew_status print_completion(sinew_sim *sim, const request *asked);

#endif
