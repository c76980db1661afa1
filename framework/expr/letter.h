// Which characters make names. No locale is consulted, so a model means the same everywhere.
#ifndef SINEW_EXPR_LETTER_H
#define SINEW_EXPR_LETTER_H

#include "base/text.h"
#include <stdbool.h>
#include <stddef.h>

// The bytes of the word that starts `text`: a letter or '_', then those and digits. 0 if there is none.
size_t sinew_word_length(const char *text);

static inline bool sinew_is_digit(char byte) {
    return byte >= '0' && byte <= '9';
}

static inline bool sinew_is_space(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

#endif
