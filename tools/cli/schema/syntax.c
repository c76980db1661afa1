// Pieces of JSON, and its layout.
#include "schema.h"

#include "../json.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *text_from(json written) {
    const char *text = text_of("%.*s", (int)written.size, written.bytes);
    free(written.bytes);
    return text;
}

const char *quoted(const char *text) {
    json written = {0};
    json_text(&written, NULL, text);
    return text_from(written);
}

const char *list_of_quoted(words texts) {
    json written = {0};
    json_texts(&written, NULL, texts.items, texts.count);
    return text_from(written);
}

const char *all_of(words schemas) {
    if (schemas.count < 2) return schemas.count ? schemas.items[0] : "{}";
    return text_of("{\"allOf\": [%s]}", joined(schemas, ","));
}

// clang-format off
const char *if_type_is(const char *name, const char *schema) {
    return text_of(JSON({"if": {"required": ["type"], "properties": {"type": {"const": %s}}}, "then": %s}),
                   quoted(name), schema);
}
// clang-format on

// The character after the string, the brackets or the single character that start here.
static const char *after(const char *next) {
    if (*next == '"') {
        for (next++; *next != '"'; next++) next += *next == '\\';
    } else if (strchr("{[", *next)) {
        for (next++; !strchr("}]", *next);) next = after(next);
    }
    return next + 1;
}

static const char *print_laid_out(const char *start, int depth) {
    enum { LONGEST_ON_A_LINE = 100 };
    const char *end = after(start);
    if (!strchr("{[", *start)) {
        if (*start != ' ') printf("%.*s%s", (int)(end - start), start, *start == ':' ? " " : "");
        return end;
    }
    const bool broken = end - start > LONGEST_ON_A_LINE;
    for (const char *next = start; next < end - 1;) {
        if (next > start && *next != ',') {
            next = print_laid_out(next, depth + 1);
            continue;
        }
        putchar(*next++);
        if (broken || next > start + 1) printf("%s%*s", broken ? "\n" : "", broken ? 2 * (depth + 1) : 1, "");
    }
    printf("%s%*s%c", broken ? "\n" : "", broken ? 2 * depth : 0, "", end[-1]);
    return end;
}

void print_indented(const char *text) {
    print_laid_out(text, 0);
    putchar('\n');
}
