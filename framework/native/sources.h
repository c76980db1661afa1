// The source files that the library carries, so that it can compile plugins and plans wherever it is installed: the
// public headers, and what a compiled plan includes.
#ifndef SINEW_NATIVE_SOURCES_H
#define SINEW_NATIVE_SOURCES_H

#include <stddef.h>
#include <stdint.h>

typedef struct sinew_carried_source {
    const char *name; // "sinew/module.h"; NULL ends the list
    const unsigned char *text;
    size_t size;
} sinew_carried_source;

extern const sinew_carried_source sinew_sources[];
extern const uint64_t sinew_sources_checksum;

#endif
