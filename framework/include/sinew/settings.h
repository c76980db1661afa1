// Settings: text, lists, maps and files that a model gives to a module, and that its hooks read.
#ifndef SINEW_SETTINGS_H
#define SINEW_SETTINGS_H

#include <sinew/descriptor.h>

// Text, a list, a map or an unevaluated expression, for sinew_setting(). It takes a description and options.
#define SETTING(name, ...) (SETTING, name, __VA_ARGS__)

// ---- Settings: SINEW_DECLARE, SINEW_BUILD and SINEW_CONNECT ----

// The value given to a SETTING, else its DEFAULT, else NULL.
SINEW_API const sinew_value *sinew_setting(sinew_module *module, const char *name);
// These evaluate a setting, or an item of one, which must be constant and finite.
SINEW_API double sinew_number(sinew_module *module, const sinew_value *value);
SINEW_API size_t sinew_whole_number(sinew_module *module, const sinew_value *value, size_t least);
// Whether sinew_number() would take it, for a setting that may also be a word.
SINEW_API bool sinew_is_number(sinew_module *module, const sinew_value *value);
// How many numbers a setting gives.
SINEW_API size_t sinew_count_numbers(sinew_module *module, const sinew_value *value);
// Gives `count` numbers; a lone 0 stands for all zeros.
SINEW_API void sinew_numbers(sinew_module *module, const sinew_value *value, double *numbers, size_t count);
SINEW_API const char *sinew_text(sinew_module *module, const sinew_value *value);
// The value as a SINEW_LIST. Text such as "[a, b]" is split, and anything else is a list of one.
SINEW_API const sinew_value *sinew_list(sinew_module *module, const sinew_value *value);
// The contents of the file that `value` names, relative to the model, until the hook returns. No output may overwrite
// it.
SINEW_API const sinew_source *sinew_read_input(sinew_module *module, const sinew_value *value);
// The line and column of a byte of the source's text, for sinew_fail().
SINEW_API sinew_place sinew_place_in(const sinew_source *source, const char *at);
// What `read` makes of that file. It runs once for all the modules that name the file, and what it takes from
// sinew_allocate() lives as long as the simulation. So it may depend on nothing but the file.
typedef const void *sinew_input_reader(sinew_module *module, const sinew_source *source);
SINEW_API const void *sinew_share_input(sinew_module *module, const sinew_value *value, sinew_input_reader *read);

// ---- Text: any hook ----

// Writes the fewest digits that read back as `number`, in any locale, with no NUL. Returns their end.
enum { SINEW_NUMBER_SIZE = 32 };
SINEW_API char *sinew_print_number(char text[SINEW_NUMBER_SIZE], double number);
// Reads a decimal number at `text`, in any locale. Returns its end, or `text` if there is none or it overflows.
SINEW_API const char *sinew_scan_number(const char *text, const char *end, double *number);
// Whether up to `most` bytes differ only in the case of A to Z. Unlike strncasecmp(), it ignores the locale.
SINEW_API bool sinew_same_letters(const char *a, const char *b, size_t most);

#endif
