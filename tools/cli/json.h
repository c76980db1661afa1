// Writing JSON that is also safe inside a <script> element. Running out of memory ends the command.
#ifndef SINEW_CLI_JSON_H
#define SINEW_CLI_JSON_H

#include "text.h"

// Start one as `{0}`, and pass `bytes` to free().
typedef struct json {
    char *bytes;
    size_t size, capacity;
} json;

void json_raw(json *out, const char *text);

// Each of these writes a member of an object, or with a NULL `key` an item of a list. Commas come by themselves.
void json_open(json *out, const char *key, char bracket);
void json_close(json *out, char bracket);
// NULL is written as null.
void json_text(json *out, const char *key, const char *text);
void json_texts(json *out, const char *key, const char *const *texts, size_t count);
// A number that is not finite is written as null.
void json_number(json *out, const char *key, double number);
void json_count(json *out, const char *key, size_t count);
void json_flag(json *out, const char *key, bool flag);
// In base 64.
void json_bytes(json *out, const char *key, const void *bytes, size_t size);

#endif
