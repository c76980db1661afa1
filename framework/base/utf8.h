// Reading UTF-8, whatever the locale.
#ifndef SINEW_BASE_UTF8_H
#define SINEW_BASE_UTF8_H

#include <stdint.h>

typedef struct sinew_character {
    uint32_t code;
    int size; // in bytes; 0 if they are not UTF-8
} sinew_character;

sinew_character sinew_decode(const char *text);

#endif
