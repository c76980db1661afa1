// Text that is the same whatever locale the program has chosen. services.h declares the rest of text.c.
#ifndef SINEW_BASE_TEXT_H
#define SINEW_BASE_TEXT_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// vsnprintf(), with a point for the decimal mark.
__attribute__((format(printf, 3, 0))) int sinew_format_text(char *text, size_t size, const char *format,
                                                            va_list arguments);

typedef struct sinew_character {
    uint32_t code;
    int size; // in bytes; 0 if they are not UTF-8
} sinew_character;

// The first character of UTF-8 text.
sinew_character sinew_decode(const char *text);

#endif
