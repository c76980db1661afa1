#include "request.h"

#include "base/names.h"
#include "base/suggest.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 1000 };

const option_entry options[OPTION_COUNT] = {
    [OPTION_OUT] = {"--out", "DIR", "write files here, making it if need be (default: the current folder)"},
    [OPTION_SET] = {"--set", "PATH=VALUE", "change a value: a param, run.end, spring.k; may be repeated"},
    [OPTION_THREADS] = {"--threads", "N", "use at most N threads (default: every CPU, when that pays)"},
    [OPTION_PLUGIN] = {"--plugin", "FILE", "add the module types of a .c or .so file; may be repeated"},
    [OPTION_DEBUG] = {"--debug", NULL, "compile .c plugins with -O0 -g and sanitizers, and never the model"},
    [OPTION_NATIVE] = {"--native", NULL, "compile the model first, and fail if that cannot be done"},
    [OPTION_NO_NATIVE] = {"--no-native", NULL, "do not compile the model (default: in the background, when that pays)"},
    [OPTION_SAVE] = {"--save", "FILE", "write a checkpoint when the run ends or is interrupted"},
    [OPTION_RESUME] = {"--resume", "FILE", "go on from a checkpoint, continuing the Trackers' files"},
    [OPTION_NEW_CODE] = {"--new-code", NULL, "resume although a plugin has changed since the checkpoint"},
    [OPTION_REALTIME] = {"--realtime", NULL, "keep pace with the clock, writing rows as they happen"},
    [OPTION_VARY] = {"--vary", "PATH=LIST",
                     "try each of 'k=[1, 2, 5]' or 'k=linspace(1, 5, 9)'; several make a product"},
    [OPTION_DRAW] = {"--draw", "PATH=EXPR", "draw 'm=normal(1, 0.1)' anew for each case; may be repeated"},
    [OPTION_BY] = {"--by", "PATH", "differentiate by this param, constant or start value; may be repeated"},
    [OPTION_DATA] = {"--data", "FILE", "fit to these measurements, whose first column is the time; may be repeated"},
    [OPTION_WITH] = {"--with", "PATH=VALUE", "change a value for the --data before this; may be repeated"},
    [OPTION_MATCH] = {"--match", "COLUMN=EXPR", "say what a column of the data measures; may be repeated"},
    [OPTION_SIGMA] = {"--sigma", "COLUMN=VALUE", "give its standard deviation, or a column of those; may be repeated"},
    [OPTION_FIT] = {"--fit", "NAME=A:B", "find this value, as in k=10:150; fit needs no range; may be repeated"},
    [OPTION_STARTS] = {"--starts", "N", "start from the model's values, and from N - 1 points within the bounds"},
    [OPTION_MINIMIZE] = {"--minimize", "EXPR", "make this, at the end of a run, as small as can be"},
    [OPTION_MAXIMIZE] = {"--maximize", "EXPR", "or as large"},
    [OPTION_SAMPLES] = {"--samples", "N", "how many cases to draw, or to sample the ranges with"},
    [OPTION_MAX_RUNS] = {"--max-runs", "N", "fail if the last polish takes more (default: 2000 for each value)"},
    [OPTION_MEASURE] = {"--measure", "N=EXPR", "add the column N, from the end of each run; may be repeated"},
    [OPTION_TRACK] = {"--track", NULL, "write the Trackers' files for each case, in folders case_N"},
    [OPTION_HTML] = {"--html", "FILE", "also write a web page that shows the results, and works offline"},
    [OPTION_PORT] = {"--port", "N", "listen on this port of the loopback address (default: any that is free)"},
    [OPTION_INPUT] = {"--input", "PATH", "make an input at this variable or param; may be repeated"},
    [OPTION_OUTPUT] = {"--output", "NAME=EXPR", "make an output of this expression; may be repeated"},
    [OPTION_STEADY] = {"--steady", NULL, "work about the stable equilibrium, and not the start"},
    [OPTION_NEAREST] = {"--nearest", NULL, "take the equilibrium nearest the start, stable or not"},
    [OPTION_TRIM] = {"--trim", "PATH", "solve for this param or input, to meet a --target; may be repeated"},
    [OPTION_TARGET] = {"--target", "EXPR=VALUE", "what must hold at the equilibrium, as car.v=30; one for each --trim"},
    [OPTION_MODES] = {"--modes", "N", "find only the N lowest modes, with their shapes, at any size"},
    [OPTION_FREQUENCIES] = {"--frequencies", "LIST", "write the response at '[0.1, 1]' or 'geomspace(1, 100, 50)' Hz"},
    [OPTION_LOOP] = {"--loop", "PATH", "write the gain and phase margins of the loop through this variable"},
    [OPTION_FMU] = {"--fmu", "FILE", "write this FMU, for co-simulation"},
    [OPTION_FMI] = {"--fmi", "3.0|2.0", "follow this version of FMI (default: 3.0)"},
    [OPTION_MARKDOWN] = {"--markdown", NULL, "print a reference page"},
    [OPTION_HELP] = {"--help", NULL, "show this help"},
};

bool takes(const verb *chosen, option_id option) {
    return option == OPTION_HELP || (chosen->options & TAKES(option));
}

const char *advice(const char *wanted, words names) {
    sinew_suggestion suggestion = {.wanted = wanted};
    for (size_t k = 0; k < names.count; k++) sinew_consider(&suggestion, names.items[k]);
    return text_of("%s", sinew_advice(&suggestion));
}

bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

// Prints an error and returns OPTION_COUNT if the verb has no such option.
static option_id find_option(const verb *chosen, const char *name) {
    if (asks_for_help(name)) return OPTION_HELP;
    words names = {0};
    for (option_id option = 0; option < OPTION_COUNT; option++) {
        if (!takes(chosen, option)) continue;
        if (strcmp(name, options[option].name) == 0) return option;
        append(&names, options[option].name);
    }
    complain(SINEW_INVALID, "'%s' has no option '%s'%s", chosen->name, name, advice(name, names));
    return OPTION_COUNT;
}

// Reads "--name", "--name=value" or "--name value". Returns how many arguments that took, or 0 after an error.
static size_t parse_option(const verb *chosen, char *const *arguments, request *asked) {
    char *attached = text_of("%s", arguments[0]);
    const char *name = strsep(&attached, "=");
    option_id option = find_option(chosen, name);
    if (option == OPTION_COUNT) return 0;
    if (!options[option].value) {
        append(&asked->options[option], name);
        if (attached) complain(SINEW_INVALID, "%s takes no value", name);
        return attached ? 0 : 1;
    }
    const char *value = attached ? attached : arguments[1];
    if (!value || !*value || (!attached && strncmp(value, "--", 2) == 0)) {
        complain(SINEW_INVALID, "%s needs a value: %s %s", name, name, options[option].value);
        return 0;
    }
    append(&asked->options[option], value);
    append(&asked->order, options[option].name);
    return attached ? 1 : 2;
}

static const char *usage_of(const verb *chosen) {
    return text_of("usage: sinew %s%s%s [OPTIONS]", chosen->name, *chosen->operands ? " " : "", chosen->operands);
}

static sinew_status check_operands(const verb *chosen, words operands) {
    const char *usage = usage_of(chosen);
    if (operands.count < chosen->least_operands) return complain(SINEW_INVALID, "an argument is missing; %s", usage);
    if (operands.count > chosen->most_operands)
        return complain(SINEW_INVALID, "unexpected argument '%s'; %s", operands.items[chosen->most_operands], usage);
    return SINEW_OK;
}

sinew_status parse_request(const verb *chosen, char *const *arguments, request *asked) {
    bool options_ended = false;
    for (size_t taken; *arguments; arguments += taken) {
        taken = 1;
        if (options_ended || **arguments != '-')
            append(&asked->operands, *arguments);
        else if (strcmp(*arguments, "--") == 0)
            options_ended = true;
        else
            taken = parse_option(chosen, arguments, asked);
        if (taken == 0) return SINEW_INVALID;
    }
    return option_value(asked, OPTION_HELP) ? SINEW_OK : check_operands(chosen, asked->operands);
}

const char *option_value(const request *asked, option_id option) {
    words values = asked->options[option];
    return values.count ? values.items[values.count - 1] : NULL;
}

sinew_status read_count(const char *text, const char *option, uint64_t *count) {
    if (!text) return SINEW_OK;
    char *end = NULL;
    const double number = strtod(text, &end);
    if (*end || !(number >= 1 && number <= 0x1p53) || number != (double)(uint64_t)number)
        return complain(SINEW_INVALID, "%s takes a whole number from 1 up, not '%s'", option, text);
    *count = (uint64_t)number;
    return SINEW_OK;
}

sinew_status split_entries(words given, const char *option, const char *form, const sinew_named_text **list) {
    if (given.count > MOST_ENTRIES)
        return complain(SINEW_INVALID, "%s can be given at most %d times", option, MOST_ENTRIES);
    sinew_named_text *entries = lasting((given.count + 1) * sizeof *entries);
    *list = entries;
    for (size_t k = 0; k < given.count; k++) {
        char *name = text_of("%s", given.items[k]), *sign = (char *)sinew_find_assignment(name);
        entries[k] = (sinew_named_text){NULL, name};
        if (!sign && !form) continue;
        if (sign) entries[k] = (sinew_named_text){name, sign + 1};
        while (sign && sign > name && sign[-1] == ' ') sign--;
        if (!sign || sign == name || !*entries[k].text)
            return complain(SINEW_INVALID, "%s takes %s, not '%s'", option, form ? form : "NAME=EXPR", given.items[k]);
        *sign = '\0';
    }
    return SINEW_OK;
}

void print_verb_help(const verb *chosen) {
    printf("%s\n\n%s.\n\n", usage_of(chosen), chosen->summary);
    for (option_id option = 0; option < OPTION_COUNT; option++) {
        const char *form = text_of("%s %s", options[option].name, options[option].value ? options[option].value : "");
        if (takes(chosen, option)) printf("  %-22s%s\n", form, options[option].summary);
    }
}
