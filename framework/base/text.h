// Text that is the same whatever locale the program has chosen. services.h declares sinew_same_letters().
#ifndef SINEW_BASE_TEXT_H
#define SINEW_BASE_TEXT_H

#include <stdarg.h>
#include <stddef.h>

// vsnprintf(), with a point for the decimal mark.
__attribute__((format(printf, 3, 0))) int sinew_format_text(char *text, size_t size, const char *format,
                                                            va_list arguments);

#endif
