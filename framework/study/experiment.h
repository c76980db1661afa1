// An experiment: a model, the paths that its cases set, and what they measure. It is constant once the cases begin.
#ifndef SINEW_STUDY_EXPERIMENT_H
#define SINEW_STUDY_EXPERIMENT_H

#include "api/sim.h"
#include "model/bind/term.h"
#include "study/selection.h"
#include <sinew/sweep.h>

typedef struct sinew_input {
    sinew_value given;        // its path is the key
    const sinew_value *texts; // if its values are not plain numbers, their list; a case then holds a place in it
    sinew_dimension unit;     // of its values
    bool is_element;          // of a selection
    bool tuned;               // a gradient is by it. A case in which it is NaN leaves it as the model has it.
} sinew_input;

// A case is a row of numbers: the inputs, the measures, and last whether it ran to its end.
typedef struct sinew_experiment {
    sinew_sim *sim;     // the original, which is only read
    sinew_arena *arena; // for the calling thread
    SINEW_LIST_OF(sinew_input) inputs;
    SINEW_LIST_OF(sinew_selection) selections; // that were taken apart into inputs
    SINEW_LIST_OF(sinew_value) measures;
    SINEW_LIST_OF(const char *) columns; // the names of the inputs, and of every number that is measured
    sinew_name *taken;                   // names of columns
    bool track;
    uint32_t lanes;       // the most cases to run side by side; 0 if they cannot
    int threads_for_case; // at least 1
    uint64_t cases;       // in all, or 0 if that is not known
    int threads;          // that share those
    uint64_t fingerprint; // of all that the results depend on
} sinew_experiment;

static inline size_t sinew_row_length(const sinew_experiment *experiment) {
    return experiment->columns.count + 1;
}

static inline bool sinew_case_ok(const sinew_experiment *experiment, const double *row) {
    return row[experiment->columns.count] != 0;
}

// `reserved` names the study's own columns, up to a NULL.
void sinew_begin_experiment(sinew_experiment *experiment, sinew_sim *sim, const char *const *reserved);
// Lets later columns have the names of those so far, but none of `reserved`.
void sinew_free_names(sinew_experiment *experiment, const char *const *reserved);
// "k" for "params.k".
const char *sinew_without_section(const char *path);
// Errors in these blame `option`, such as "--vary".
sinew_value sinew_option_value(sinew_experiment *experiment, const char *option, sinew_named_text given);
sinew_input *sinew_add_input(sinew_experiment *experiment, const char *option, sinew_named_text given);
// Adds an input for each element that the path names, or else one for the path. Returns how many.
size_t sinew_add_element_inputs(sinew_experiment *experiment, const char *option, sinew_named_text given);
// Binds values for an input, which may use params. They must agree in their unit with any before them.
sinew_terms sinew_bind_input(sinew_model *model, sinew_input *input, const sinew_syntax *syntax);
double sinew_input_number(sinew_model *model, sinew_input *input, const sinew_syntax *syntax);
void sinew_add_measure(sinew_experiment *experiment, const char *option, sinew_named_text given);
// Names the measured columns and chooses the lanes, from a sample of the cases: `count` rows of inputs alone.
// Refuses the experiment if the model takes none of them, or none with one of an input's texts.
void sinew_dry_run_experiment(sinew_experiment *experiment, const double *samples, size_t count);

// The threads that the user allows, or else one for each of these CPUs.
int sinew_threads_allowed(const sinew_experiment *experiment, int cpus);
// The path of a file in the output folder, or NULL if there is none. Refuses an input, or what cannot be written.
const char *sinew_findings_path(const sinew_experiment *experiment, const char *name);
// Takes the request that sinew_stop() has left, if any.
bool sinew_take_stop(const sinew_experiment *experiment);
// The text as a field of a CSV file.
const char *sinew_csv_field(sinew_arena *arena, const char *text);
// "k=2, c=0.5".
const char *sinew_describe_case(const sinew_experiment *experiment, const double *row);
// Raises, with `before` in front of it, an error of another simulation.
_Noreturn void sinew_quote_error(const sinew_experiment *experiment, const char *before, const char *message);

#endif
