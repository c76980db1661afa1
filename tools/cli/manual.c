// `sinew manual`: the man page, from the tables of verbs and options.
#include "request.h"

#include <stdio.h>

// Text that roff prints as it is, with hyphens that can be pasted into a shell.
static const char *plain(const char *text) {
    words parts = {0};
    append(&parts, "\\&");
    for (; *text; text++)
        append(&parts, *text == '-' ? "\\-" : *text == '\'' ? "\\(aq" : *text == '\\' ? "\\e" : text_of("%c", *text));
    return joined(parts, "");
}

static void print_entry(const char *term, const char *operands, const char *meaning) {
    printf(".TP\n\\fB%s\\fR%s\n%s\n", plain(term), operands && *operands ? text_of(" \\fI%s\\fR", plain(operands)) : "",
           plain(meaning));
}

static void print_verbs(void) {
    puts(".SH COMMANDS");
    for (const verb *each = verbs; each->name; each++) {
        words names = {0};
        for (option_id option = 0; option < OPTION_HELP; option++)
            if (takes(each, option)) append(&names, text_of("\\%%\\fB%s\\fR", plain(options[option].name)));
        print_entry(each->name, each->operands, text_of("%s.", each->summary));
        if (names.count) printf(".br\nOptions: %s.\n", joined(names, ",\n"));
    }
}

static void print_examples(void) {
    static const char *const examples[][2] = {
        {"Run an example with a stiffer spring:",
         "sinew run " SINEW_EXAMPLES "/spring_damper.yaml --set spring.k=3000"},
        {"Start a module of your own:", "sinew new module Tether\nsinew run Tether.yaml --plugin Tether.c"},
    };
    puts(".SH EXAMPLES");
    for (size_t k = 0; k < LENGTH(examples); k++)
        printf("%s%s\n.IP\n.EX\n%s\n.EE\n", k ? ".PP\n" : "", examples[k][0], plain(examples[k][1]));
}

sinew_status print_manual(sinew_sim *sim, const request *asked) {
    (void)sim, (void)asked;
    printf(".TH SINEW 1 \"\" \"sinew %s\"\n.nh\n.ad l\n", sinew_version());
    puts(".SH NAME\nsinew \\- simulate a system of linked modules\n"
         ".SH SYNOPSIS\n\\fBsinew\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n.br\n"
         "\\fBsinew \\-\\-help\\fR | \\fB\\-\\-version\\fR\n"
         ".SH DESCRIPTION\nA \\fIMODEL\\fR is a YAML file of modules that link to each other.\n"
         "sinew orders their work, integrates their states, and writes what the Trackers list.\n"
         "A model is data: it cannot load code, and it writes only inside the output folder.\n"
         "A plugin is native code, and runs with your rights.");
    print_verbs();
    puts(".SH OPTIONS\nOptions go anywhere after the command, and a value may follow a blank or an equals sign.");
    for (option_id option = 0; option < OPTION_COUNT; option++)
        print_entry(options[option].name, options[option].value, options[option].summary);
    printf(".SH ENVIRONMENT\n");
    print_entry("CC", NULL, "The C compiler, with any flags; by default cc.");
    print_entry("XDG_CACHE_HOME", NULL, "Compiled code is kept in its folder sinew; by default ~/.cache/sinew.");
    print_entry("SINEW_ISA", NULL, "Narrows the instruction set to baseline or avx2.");
    print_entry("SINEW_PROVIDER", NULL,
                "A program that adds a feature that the build lacks, and runs the command again; tools/dev is one.");
    puts(".SH FILES");
    print_entry(SINEW_EXAMPLES, NULL, "Example models.");
    print_entry(SINEW_DOCUMENTS, NULL, "The manual; start with README.md.");
    printf(".SH EXIT STATUS\n%s\n", exit_statuses);
    print_examples();
    return SINEW_OK;
}
