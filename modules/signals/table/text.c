#include "text.h"

#include <iconv.h>
#include <string.h>

// What a spreadsheet calls "Unicode text".
static void convert_utf16(sinew_module *module, sinew_source *source) {
    size_t left = source->size, room = 2 * left;
    char *text = sinew_scratch(module, room + 1, 1), *from = (char *)source->text, *to = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) sinew_fail(module, NULL, "'%s' is in UTF-16; save it as UTF-8", source->name);
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (left > 0) sinew_fail(module, NULL, "'%s' begins as UTF-16, but is cut short or damaged", source->name);
    *source = (sinew_source){source->name, text, (size_t)(to - text)};
}

// NULs fill up a field of fixed width. Anywhere else they may stand for what was lost.
static size_t padding_length(sinew_module *module, const sinew_source *source, const char *nul) {
    const char *after = nul, *end = source->text + source->size;
    while (after < end && !*after) after++;
    if (after < end && !strchr(",;\t\"\r\n", *after)) {
        sinew_place place = sinew_place_in(source, nul);
        sinew_fail(module, &place, "this is not a text file: it has a NUL byte; save it as text, in UTF-8");
    }
    return (size_t)(after - nul);
}

static size_t colour_length(const char *escape) {
    size_t length = escape[1] == '[' ? 2 + strspn(escape + 2, "0123456789;") : 0;
    return escape[length] == 'm' ? length + 1 : 0;
}

static void blank_out_controls(sinew_module *module, sinew_source *source) {
    char *copy = NULL;
    for (size_t at = 0; (at += strcspn(source->text + at, "\032\033")) < source->size;) {
        const char *control = source->text + at;
        size_t length = *control == '\032' ? control[1] == '\0' // as DOS ends a file
                        : *control         ? colour_length(control)
                                           : padding_length(module, source, control);
        if (!copy) copy = memcpy(sinew_scratch(module, source->size + 1, 1), source->text, source->size);
        memset(copy + at, ' ', length);
        at += length ? length : 1;
    }
    if (copy) source->text = copy;
}

const sinew_source *sinew_plain_text(sinew_module *module, const sinew_source *file) {
    sinew_source *plain = sinew_scratch(module, 1, sizeof *plain);
    *plain = *file;
    if (strncmp(plain->text, "\xFF\xFE", 2) == 0 || strncmp(plain->text, "\xFE\xFF", 2) == 0)
        convert_utf16(module, plain);
    if (strncmp(plain->text, "\xEF\xBB\xBF", 3) == 0) plain->text += 3, plain->size -= 3;
    blank_out_controls(module, plain);
    return plain;
}
