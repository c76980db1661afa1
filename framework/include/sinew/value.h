// Statuses, and the unevaluated values that describe a model. Both sinew.h and module.h include this.
#ifndef SINEW_VALUE_H
#define SINEW_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SINEW_API extern "C" __attribute__((visibility("default")))
#else
#define SINEW_API extern __attribute__((visibility("default")))
#endif

// The numbers are the command's exit statuses.
typedef enum sinew_status {
    SINEW_OK = 0,
    SINEW_FAILED = 1,  // the run went wrong: it blew up, a write failed, memory ran out
    SINEW_INVALID = 2, // the model or the call is wrong
} sinew_status;

// A file's name and contents, kept so that an error can show its line. `text` ends in a NUL.
typedef struct sinew_source {
    const char *name;
    const char *text;
    size_t size;
} sinew_source;

// Lines and columns count from 1, columns in characters. All zero means "not from a file".
typedef struct sinew_place {
    const sinew_source *source;
    uint32_t line, column;
} sinew_place;

typedef enum sinew_value_kind { SINEW_TEXT, SINEW_LIST, SINEW_MAP } sinew_value_kind;

// A value as it was written: the text of an expression, a list of values, or a map of them.
typedef struct sinew_value {
    const char *key;  // for an entry of a map
    const char *text; // for SINEW_TEXT
    sinew_value_kind kind;
    uint32_t count; // of items
    const struct sinew_value *items;
    sinew_place place; // of the text's first character, inside any quotes
    sinew_place key_place;
    bool top_level; // the framework's mark on a value from `set`, whose names are the model's wherever it lands
    bool verbatim;  // the loader's mark on text that stands at its place as it is, with no escape or line break
    bool dashed;    // a list that the file writes with a dash before each item
} sinew_value;

#endif
