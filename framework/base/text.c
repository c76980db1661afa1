#include "base/text.h"

#include <locale.h>
#include <sinew/services.h>
#include <stdio.h>
#include <string.h>

// The C library keeps the "C" locale ready, so this allocates nothing.
int sinew_format_text(char *text, size_t size, const char *format, va_list arguments) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
    int length = vsnprintf(text, size, format, arguments);
    uselocale(before);
    if (plain) freelocale(plain);
    return length;
}

static int in_lower_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool sinew_same_letters(const char *a, const char *b, size_t most) {
    for (; most > 0 && (*a || *b); most--)
        if (in_lower_case(*a++) != in_lower_case(*b++)) return false;
    return true;
}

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

// ---- The names of rows and columns in CSV files ----

static bool starts_formula(const char *text) {
    text += strspn(text, " \t\r\n\"");
    return *text && strchr("=+-@", *text);
}

// An apostrophe of the label's own gets another, so that a reader can always drop the first.
static bool needs_apostrophe(const char *label) {
    const char *end = label + strlen(label);
    if (sinew_scan_number(label, end, &(double){0}) == end) return false;
    return *label == '\'' || starts_formula(label) || label + strspn(label, "0123456789 ./-:%()") == end;
}

// Where the list separator is a semicolon, a cell starts after each, whatever the quotes.
char *sinew_print_label(char *end, const char *label) {
    const bool quoted = strpbrk(label, ",\"");
    if (quoted) *end++ = '"';
    if (needs_apostrophe(label)) *end++ = '\'';
    for (; *label; label++) {
        if (*label == '"') *end++ = '"';
        *end++ = *label;
        if (*label == ';' && starts_formula(label + 1)) *end++ = '\'';
    }
    if (quoted) *end++ = '"';
    return end;
}

// A spreadsheet takes a cell that starts otherwise for a number or a formula, and may start a cell at a semicolon.
const char *sinew_objection_to_label(const char *label) {
    unsigned char first = (unsigned char)*label;
    if (!(first == '_' || first >= 0x80 || (first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z')))
        return "must start with a letter or '_'";
    for (const char *byte = label; *byte; byte++)
        if ((unsigned char)*byte < ' ' || *byte == 0x7F || *byte == ';')
            return "cannot hold a semicolon, a line break or a control character";
    return NULL;
}
