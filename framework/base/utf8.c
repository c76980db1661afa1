#include "base/utf8.h"

#include <stdbool.h>

sinew_character sinew_decode(const char *text) {
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    const sinew_character invalid = {bytes[0], 0};
    if (bytes[0] < 0x80) return (sinew_character){bytes[0], 1};
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8) return invalid;
    int size = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t code = bytes[0] & (0x7FU >> size);
    for (int k = 1; k < size; k++) {
        if ((bytes[k] & 0xC0) != 0x80) return invalid;
        code = code << 6 | (bytes[k] & 0x3FU);
    }
    bool surrogate = code >= 0xD800 && code < 0xE000;
    return code < lowest[size] || surrogate || code > 0x10FFFF ? invalid : (sinew_character){code, size};
}
