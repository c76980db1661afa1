#include "load/source.h"

#include <iconv.h>

const sinew_source *sinew_decode_source(sinew_arena *arena, const sinew_source *file, size_t size,
                                        yaml_encoding_t encoding) {
    size_t room = 2 * size;
    sinew_source *source = SINEW_NEW(arena, sinew_source, 1);
    char *text = sinew_take(arena, room + 1, 1), *end = text, *bytes = (char *)file->text;
    iconv_t decoder = iconv_open("UTF-8", encoding == YAML_UTF8_ENCODING ? "UTF-8" : "UTF-16");
    if ((intptr_t)decoder == -1) sinew_refuse(arena->fault, NULL, "cannot decode %s; save it as UTF-8", file->name);
    iconv(decoder, &bytes, &size, &end, &room);
    iconv_close(decoder);
    *source = (sinew_source){file->name, text, (size_t)(end - text)};
    return source;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *first_character(const sinew_source *source) {
    return source->text + (starts_with(source->text, "\uFEFF") ? strlen("\uFEFF") : 0);
}

static const char *next_character(const char *at) {
    do at++;
    while (((unsigned char)*at & 0xC0) == 0x80);
    return at;
}

const char *sinew_text_at(const sinew_source *source, yaml_mark_t mark) {
    const char *at = first_character(source);
    for (size_t k = 0; k < mark.index && *at; k++) at = next_character(at);
    return at;
}

static const struct lookalike {
    const char *characters, *complaint;
    bool ends_comments;
} lookalikes[] = {
    {"\xC2\x85\u2028\u2029", "an invisible line separator; delete it, or start a new line", true},
    {"\u00A0\u2007\u202F", "a non-breaking space; type an ordinary space", false},
    {"\u2002\u2003\u2009\u3000", "a typographic space; type an ordinary space", false},
    {"\u200B\u2060\uFEFF", "an invisible character of no width; delete it", false},
    // Not the right single quote, which is the apostrophe of many a file's name.
    {"\u201C\u201D\u201E\u2018", "a curly quote; type straight quotes, \" or '", false},
    {"\uFF1A\uFF0C", "a full-width colon or comma; type a plain ':' or ','", false},
};

static void check_character(sinew_fault *fault, const sinew_source *source, const char *at, bool in_comment) {
    size_t length = (size_t)(next_character(at) - at);
    if (length < 2) return; // not UTF-8, as libyaml will say
    for (size_t k = 0; k < sizeof lookalikes / sizeof *lookalikes; k++) {
        const struct lookalike *kind = &lookalikes[k];
        if (in_comment && !kind->ends_comments) continue;
        if (!memmem(kind->characters, strlen(kind->characters), at, length)) continue;
        sinew_place place = sinew_place_in(source, at);
        sinew_refuse(fault, &place, "this is %s", kind->complaint);
    }
}

void sinew_refuse_lookalikes(sinew_fault *fault, const sinew_source *source) {
    bool in_comment = false;
    for (const char *at = first_character(source); *at; at++) {
        if (*at == '#') in_comment = true;
        if (*at == '\n' || *at == '\r') in_comment = false;
        if ((unsigned char)*at >= 0xC0) check_character(fault, source, at, in_comment);
    }
}
