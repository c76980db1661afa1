// FMI export. An FMU holds the model's files as they were written, the library, and a recipe for putting them together.
//
//     modelDescription.xml               description.c, units.c
//     resources/recipe, resources/files/ this header; ports.c finds the variables
//     binaries/PLATFORM/NAME.so          fmi2.c and fmi3.c: the standard's functions, and no other name
//     binaries/PLATFORM/sinew-engine.so  the library, with instance.c, motion.c and snapshot.c
//     binaries/PLATFORM/pluginN/         a plugin and its libraries, and bridge.so, which meson.build explains
//
// The binaries are built with sinew and copied by package.c, so exporting needs no compiler.
#ifndef SINEW_FMU_RECIPE_H
#define SINEW_FMU_RECIPE_H

#include "api/sim.h"
#include "base/archive.h"

#include <float.h>

#define SINEW_FMU_INPUTS "_fmu_inputs"

typedef enum sinew_causality {
    SINEW_FMU_TIME,
    SINEW_FMU_PARAMETER,
    SINEW_FMU_CALCULATED, // a param that is made from others
    SINEW_FMU_INPUT,
    SINEW_FMU_OUTPUT,
} sinew_causality;

typedef struct sinew_fmu_variable {
    const char *name;
    sinew_causality causality;
    uint32_t first, width; // among the FMU's numbers; `first` is its value reference
    uint32_t source;       // which input it is, or which of the outputs' numbers
    // For the description alone.
    const char *unit, *doc;
    uint32_t cell;
    SINEW_LIST_OF(uint32_t) inputs[2]; // the references of those that it depends on: between steps, and at the start
} sinew_fmu_variable;

// FMI 2.0 forbids INF in a description, and importers of 3.0 refuse it too. So the host sees the largest double
// instead.
static inline double sinew_shown_start(double start) {
    return isinf(start) ? copysign(DBL_MAX, start) : start;
}

typedef struct sinew_pair {
    const char *key, *text;
} sinew_pair;

typedef SINEW_LIST_OF(sinew_pair) sinew_pairs;

typedef struct sinew_recipe {
    const char *version, *token;
    const char *model;    // the name of its file
    const char *binaries; // their folder in the FMU
    uint32_t fmi, threads, plugin_count;
    bool controlled;
    bool offers_states; // for the description alone
    double start, end, rtol;
    uint64_t labels; // a digest of the outputs' labels

    sinew_pairs files;   // the name that the model reads, and the path in resources/
    sinew_pairs sets;    // from the command line
    sinew_pairs helpers; // the name and type of each module that adds an input to a sum
    sinew_pairs wirings; // path and value, which connect the inputs
    sinew_pairs outputs; // the name, which may be empty, and the expression
    SINEW_LIST_OF(sinew_fmu_variable) variables;
    SINEW_LIST_OF(double) starts; // by number
} sinew_recipe;

// Saves it, or restores it into the archive's arena.
void sinew_transfer_recipe(sinew_archive *archive, sinew_recipe *recipe);
// Transfers a text and returns it.
const char *sinew_transfer_text(sinew_archive *archive, const char *text);

// ---- These raise the simulation's faults. ----

void sinew_insist(sinew_sim *sim, sinew_status status);
// `option` is the name that errors give for their place.
void sinew_apply_pairs(sinew_sim *sim, const sinew_pairs *pairs, const sinew_source *option);
// A value that reads back as exactly these numbers, in scratch memory.
sinew_value sinew_value_of(sinew_sim *sim, const char *key, const double *numbers, uint32_t count);
// Adds the modules and wires of the inputs, which begin with their `numbers`, and of the outputs. Then prepares.
void sinew_add_ports(sinew_sim *sim, const sinew_recipe *recipe, const double *numbers);
// Its watches are the outputs, in order.
sinew_declaration *sinew_outputs_module(sinew_sim *sim);
const char *sinew_output_label(sinew_sim *sim, sinew_watch *watch, size_t index);
uint64_t sinew_digest_labels(sinew_sim *sim);

static inline size_t sinew_numbers_in(const sinew_watch *watch) {
    return watch->probe.elements * watch->probe.width;
}

#endif
