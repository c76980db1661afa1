#include "base/fault.h"

#include "base/text.h"
#include <sinew/services.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_BEFORE = 100, SHOWN_AFTER = 60, MESSAGE_LIMIT = 2000 };

sinew_status sinew_try(sinew_fault *fault, void (*work)(void *), void *context) {
    jmp_buf handler;
    jmp_buf *outer = fault->handler;
    const sinew_place outer_work = fault->working_on;
    sinew_status status = SINEW_OK;
    fault->handler = &handler;
    if (setjmp(handler)) {
        if (fault->exhausted) sinew_note_exhaustion(fault);
        status = fault->status;
    } else {
        work(context);
        sinew_check_memory(fault);
    }
    fault->handler = outer;
    fault->working_on = outer_work;
    return status;
}

bool sinew_succeeds(sinew_fault *fault, void (*work)(void *), void *context) {
    char message[sizeof fault->message];
    const size_t size = strlen(fault->message) + 1;
    const sinew_status before = fault->status;
    memcpy(message, fault->message, size);
    const sinew_status status = sinew_try(fault, work, context);
    sinew_check_memory(fault);
    memcpy(fault->message, message, size);
    fault->status = before;
    return status == SINEW_OK;
}

void sinew_raise_again(sinew_fault *fault) {
    longjmp(*fault->handler, 1);
}

static void record_failure(sinew_fault *fault, ...) {
    const sinew_place place = fault->working_on;
    va_list none;
    va_start(none, fault);
    sinew_record(fault, SINEW_FAILED, &place, "out of memory", none);
    va_end(none);
}

// The first message is the one that knows the place.
void sinew_note_exhaustion(sinew_fault *fault) {
    if (!fault->exhausted || !strstr(fault->message, "error: out of memory")) record_failure(fault);
    fault->exhausted = true;
    if (fault->whole) fault->whole->exhausted = true;
    fault->status = SINEW_FAILED;
}

void sinew_out_of_memory(sinew_fault *fault) {
    sinew_note_exhaustion(fault);
    sinew_raise_again(fault);
}

static bool continues_character(char byte) {
    return ((unsigned char)byte & 0xC0) == 0x80;
}

static const char *skip_characters(const char *text, size_t count) {
    for (; count > 0 && *text && *text != '\n' && *text != '\r'; count--) {
        text++;
        while (continues_character(*text)) text++;
    }
    return text;
}

static const char *line_of(const sinew_place *place) {
    const char *line = place->source->text;
    if (strncmp(line, "\xEF\xBB\xBF", 3) == 0) line += 3;
    for (uint32_t number = 1; number < place->line; number++) {
        line += strcspn(line, "\r\n");
        if (*line) line += line[0] == '\r' && line[1] == '\n' ? 2 : 1;
    }
    return line;
}

// A file's text must not reach a terminal as control codes, nor a caller as broken UTF-8.
static void make_printable(char *text, bool keep_lines) {
    char *out = text;
    while (*text) {
        sinew_character character = sinew_decode(text);
        bool control = character.code < ' ' || (character.code >= 0x7F && character.code < 0xA0);
        if (character.size == 0)
            *out++ = '?';
        else if (control && !(keep_lines && *text == '\n'))
            *out++ = ' ';
        else
            out = (char *)memmove(out, text, (size_t)character.size) + character.size;
        text += character.size ? character.size : 1;
    }
    *out = '\0';
}

static void show_line(char *text, size_t size, const sinew_place *place) {
    size_t before = place->column > 0 ? place->column - 1 : 0;
    size_t hidden = before > SHOWN_BEFORE ? before - SHOWN_BEFORE : 0;
    const char *first = skip_characters(line_of(place), hidden);
    const char *end = skip_characters(first, before - hidden + SHOWN_AFTER);
    char line[(SHOWN_BEFORE + SHOWN_AFTER) * 4 + 1];
    snprintf(line, sizeof line, "%.*s", (int)(end - first), first);
    make_printable(line, false);
    if (*line) snprintf(text, size, "\n    %s\n    %*s^", line, (int)(before - hidden), "");
}

void sinew_record(sinew_fault *fault, sinew_status status, const sinew_place *place, const char *format,
                  va_list arguments) {
    char cause[MESSAGE_LIMIT];
    sinew_format_text(cause, sizeof cause, format, arguments);
    const sinew_source *source = place ? place->source : NULL;
    char *text = fault->message;
    if (!source)
        snprintf(text, sizeof fault->message, "error: %s", cause);
    else if (place->line == 0)
        snprintf(text, sizeof fault->message, "%.1000s: error: %s", source->name, cause);
    else
        snprintf(text, sizeof fault->message, "%.1000s:%u:%u: error: %s", source->name, place->line, place->column,
                 cause);
    make_printable(text, true);
    size_t length = strlen(text);
    if (source && place->line > 0) show_line(text + length, sizeof fault->message - length, place);
    fault->status = status;
}

void sinew_raise(sinew_fault *fault, sinew_status status, const sinew_place *place, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sinew_record(fault, status, place, format, arguments);
    va_end(arguments);
    sinew_raise_again(fault);
}

sinew_place sinew_place_in(const sinew_source *source, const char *at) {
    sinew_place place = {source, 1, 1};
    for (const char *text = line_of(&place); text < at; text++) {
        if (*text == '\n' || (*text == '\r' && text[1] != '\n'))
            place = (sinew_place){source, place.line + 1, 1};
        else
            place.column += !continues_character(*text);
    }
    return place;
}

sinew_place sinew_place_within(const sinew_value *value, size_t offset) {
    sinew_place place = value->place;
    if (!place.source || place.column == 0 || value->kind != SINEW_TEXT) return place;
    if (!value->verbatim && strncmp(skip_characters(line_of(&place), place.column - 1), value->text, offset) != 0)
        return place;
    for (size_t k = 0; k < offset && value->text[k]; k++) place.column += !continues_character(value->text[k]);
    return place;
}

void sinew_refuse_within(sinew_fault *fault, const sinew_value *value, size_t offset, const char *cause) {
    sinew_place place = sinew_place_within(value, offset);
    if (place.line == 0 && value->text) sinew_refuse(fault, &place, "in \"%.200s\": %s", value->text, cause);
    sinew_refuse(fault, &place, "%s", cause);
}
