// Watching a run and writing files, as a Tracker does.
#ifndef SINEW_OBSERVE_H
#define SINEW_OBSERVE_H

#include <sinew/descriptor.h>

// At the times that sinew_observe_every() asks for: reads probes.
#define SINEW_OBSERVE(Name) SINEW_DEFINE_HOOK(Name, observe, void)
// When a run returns, fails or is flushed, and before the module is removed: writes what is buffered.
#define SINEW_FLUSH(Name) SINEW_DEFINE_HOOK(Name, flush, void)

// ---- Observing: set up in SINEW_CONNECT, used in SINEW_OBSERVE ----

// A variable, selection or expression. Its numbers are `width` components for each of `elements`, element by element.
typedef struct sinew_probe {
    size_t elements, width;
    bool selection;   // it has `elements` because of a selection, even if that is 1
    const char *name; // as given, or else the expression's text
    const char *unit; // of a plain variable, else ""
} sinew_probe;

// `name` labels the columns. If it is NULL the expression must be a variable or a selection, labelled by its paths.
SINEW_API const sinew_probe *sinew_add_probe(sinew_module *module, const sinew_value *expression, const char *name);
// The label of one number, "rope.body[3].s.y", until the hook returns.
SINEW_API const char *sinew_probe_label(sinew_module *module, const sinew_probe *probe, size_t index);
// Stores elements * width numbers, all of them belonging to sinew_time().
SINEW_API void sinew_probe_read(sinew_module *module, const sinew_probe *probe, double *numbers);
// Asks for SINEW_OBSERVE at start + n*period, and when the run ends or stops. A NULL period means every step.
// It may also name a module that offers instants.
SINEW_API void sinew_observe_every(sinew_module *module, const sinew_value *period);
// Whether this observation is off the period, made only because the run ends or stops. A resumed run goes on as if it
// had not been made.
SINEW_API bool sinew_is_closing(const sinew_module *module);

typedef struct sinew_output sinew_output;

// Reserves a file in the output folder without touching it. Refused if it lies outside, is taken, or is an input.
SINEW_API sinew_output *sinew_claim_output(sinew_module *module, const char *name, const sinew_place *place);
// Returns a descriptor, which is closed after SINEW_RELEASE. The first call makes an empty file, which takes the place
// of the old one once the run is past its first step.
SINEW_API int sinew_open_output(sinew_module *module, sinew_output *output);
// Lets the framework close the descriptor if they are scarce. The next sinew_open_output() goes on at the file's end.
SINEW_API void sinew_rest_output(sinew_output *output);
SINEW_API const char *sinew_output_path(const sinew_output *output);
// In SINEW_ARCHIVE, a descriptor to read the file as it is, or -1 if it is missing or empty. sinew_open_output() will
// not empty it.
SINEW_API int sinew_examine_output(sinew_module *module, sinew_output *output);

// Why a spreadsheet would not keep a name as text, as "must start with a letter or '_'"; or NULL if it would.
SINEW_API const char *sinew_objection_to_label(const char *label);
// Writes a CSV cell at `end`, quoted if need be, and behind an apostrophe if a spreadsheet would take it for a formula
// or a date: at most twice the label's length and 3 bytes. Returns its end.
SINEW_API char *sinew_print_label(char *end, const char *label);

#endif
