// FMI export. An FMU holds the model's files as they were written, the library, and a recipe for putting them together.
//
//     modelDescription.xml               description.c, units.c
//     resources/recipe, resources/files/ this header; ports.c finds the variables
//     binaries/PLATFORM/NAME.so          fmi2.c and fmi3.c: the standard's functions, and no other name
//     binaries/PLATFORM/sinew-engine.so  the library, with instance.c, motion.c, derivatives.c and snapshot.c
//     binaries/PLATFORM/pluginN/         a plugin and its libraries, and bridge.so, which meson.build explains
//
// All of it uses the library's public headers alone. The binaries are built with sinew and copied by package.c, so
// exporting needs no compiler.
#ifndef SINEW_FMU_RECIPE_H
#define SINEW_FMU_RECIPE_H

#include "scope.h"

#include <float.h>
#include <math.h>
#include <sinew/couple.h>
#include <sinew/pack.h>
#include <sinew/services.h>
#include <string.h>

typedef enum sinew_causality {
    SINEW_FMU_TIME,
    SINEW_FMU_PARAMETER,
    SINEW_FMU_CALCULATED, // a param that is made from others
    SINEW_FMU_INPUT,
    SINEW_FMU_OUTPUT,
} sinew_causality;

// The time has the reference 0, and the vector of inputs follows it.
enum { SINEW_FMU_FIRST_INPUT = 1 };

typedef struct sinew_fmu_variable {
    const char *name;
    sinew_causality causality;
    uint32_t first, width; // among the FMU's numbers; `first` is its value reference
    uint32_t source;       // of an output: its place in the library's vector of them
    // For the description alone.
    const char *unit, *doc;
    sinew_feed_through inputs;
} sinew_fmu_variable;

// FMI 2.0 forbids INF in a description, and importers of 3.0 refuse it too. So the host sees the largest double
// instead.
static inline double sinew_shown_start(double start) {
    return isinf(start) ? copysign(DBL_MAX, start) : start;
}

typedef struct sinew_keyed_text {
    const char *key, *text;
} sinew_keyed_text;

typedef FMU_LIST_OF(sinew_keyed_text) sinew_keyed_texts;

typedef struct sinew_recipe {
    const char *version, *token;
    const char *model;    // the name of its file
    const char *binaries; // their folder in the FMU
    uint32_t fmi, plugin_count, output_count;
    uint32_t indirect_outputs; // they rule out derivatives
    sinew_settings run;
    const sinew_type *unsaved; // rules out states; for the description alone
    uint64_t labels;           // a digest of the outputs' labels

    sinew_keyed_texts files; // the name that the model reads, and the path in resources/
    sinew_keyed_texts sets;  // from the command line
    FMU_LIST_OF(sinew_input_port) inputs;
    FMU_LIST_OF(sinew_output_port) outputs;
    FMU_LIST_OF(sinew_fmu_variable) variables;
    FMU_LIST_OF(double) starts; // by number
} sinew_recipe;

// The bytes of resources/recipe, and back. Both take their memory from the scope.
sinew_source sinew_pack_recipe(fmu_scope *scope, sinew_recipe *recipe);
void sinew_unpack_recipe(fmu_scope *scope, sinew_source file, sinew_recipe *recipe);

// For noticing damage and change, not forgery.
uint64_t sinew_fmu_digest(uint64_t digest, const void *bytes, size_t size);
uint64_t sinew_digest_labels(const sinew_output_info *outputs, size_t count);

#endif
