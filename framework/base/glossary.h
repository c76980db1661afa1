// The words of other tools, such as Simulink, Modelica, MuJoCo and SciPy, and what takes their place here.
#ifndef SINEW_BASE_GLOSSARY_H
#define SINEW_BASE_GLOSSARY_H

#include <stddef.h>

// Where a word stands.
typedef enum sinew_topic {
    SINEW_AS_SECTION = 1,
    SINEW_AS_RUN_KEY = 2,
    SINEW_AS_INTEGRATOR = 4,
    SINEW_AS_TYPE = 8,
    SINEW_AS_KEY = 16,      // of a module or a component
    SINEW_AS_VARIABLE = 32, // after a module's name
    SINEW_AS_NAME = 64,
    SINEW_AS_MODULE = 128,
    SINEW_AS_FUNCTION = 256,
} sinew_topic;

// Of the entries that apply, the first counts.
typedef struct sinew_glossary_entry {
    unsigned topics;
    const char *words; // parted by spaces, in lower case, and without '_'
    const char *meant; // the entry applies only where this name is valid; NULL for anywhere
    const char *hint;  // or NULL to suggest that name
} sinew_glossary_entry;

extern const sinew_glossary_entry sinew_glossary[];
extern const size_t sinew_glossary_size;

#endif
