#include "base/text.h"

#include <locale.h>
#include <sinew/services.h>
#include <stdio.h>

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
