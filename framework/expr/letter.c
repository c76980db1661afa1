#include "expr/letter.h"

// Unicode's spaces, punctuation and symbols, by block and in order. The rest counts as letters, which lets in accents,
// subscripts and every script without a table of them all.
static const struct {
    uint32_t first, last;
} not_letters[] = {
    {0x0080, 0x00A9}, {0x00AB, 0x00B4}, {0x00B6, 0x00B9}, {0x00BB, 0x00BF},   {0x00D7, 0x00D7},    {0x00F7, 0x00F7},
    {0x02C2, 0x02DF}, {0x037E, 0x037E}, {0x0387, 0x0387}, {0x0600, 0x060F},   {0x061B, 0x061F},    {0x066A, 0x066D},
    {0x1680, 0x1680}, {0x180E, 0x180E}, {0x2000, 0x207F}, {0x208A, 0x208E},   {0x20A0, 0x20CF},    {0x2103, 0x2103},
    {0x2109, 0x2109}, {0x2122, 0x2122}, {0x2150, 0x215F}, {0x2190, 0x2BFF},   {0x2E00, 0x2E7F},    {0x3000, 0x3004},
    {0x3008, 0x3020}, {0x30FB, 0x30FB}, {0x3200, 0x33FF}, {0xD800, 0xF8FF},   {0xFE00, 0xFE6F},    {0xFEFF, 0xFF20},
    {0xFF3B, 0xFF40}, {0xFF5B, 0xFF65}, {0xFFE0, 0xFFFF}, {0x1F000, 0x1FBFF}, {0xE0000, 0x1FFFFF},
};

static size_t letter_size(const char *text) {
    unsigned char byte = (unsigned char)*text;
    if (byte < 0x80) return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_';
    sinew_character character = sinew_decode(text);
    for (size_t k = 0; k < sizeof not_letters / sizeof *not_letters && not_letters[k].first <= character.code; k++)
        if (character.code <= not_letters[k].last) return 0;
    return (size_t)character.size;
}

size_t sinew_word_length(const char *text) {
    size_t length = 0;
    for (size_t size = letter_size(text); size > 0;
         size = sinew_is_digit(text[length]) ? 1 : letter_size(text + length))
        length += size;
    return length;
}
