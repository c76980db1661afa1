// libyaml says which token it could not use. The text around that token says what the author was after.
#include "load/traps.h"

typedef struct scene {
    const sinew_stream *stream;
    const char *start;   // of the file
    const char *at;      // where libyaml gave up
    const char *context; // where the thing that it was reading began
} scene;

static _Noreturn void blame(const scene *scene, const char *at, const char *message) {
    sinew_place place = sinew_place_in(scene->stream->source, at);
    sinew_refuse(scene->stream->arena->fault, &place, "%s", message);
}

static bool says(const char *text, const char *part) {
    return text && strstr(text, part);
}

static bool problem_is(const scene *scene, const char *part) {
    return says(scene->stream->parser.problem, part);
}

static bool was_reading(const scene *scene, const char *part) {
    return says(scene->stream->parser.context, part);
}

static bool is_one_of(char byte, const char *bytes) {
    return byte && strchr(bytes, byte);
}

static const char *line_start(const scene *scene, const char *at) {
    while (at > scene->start && !is_one_of(at[-1], "\r\n")) at--;
    return at;
}

static const char *first_word(const scene *scene, const char *at) {
    const char *line = line_start(scene, at);
    return line + strspn(line, " \t");
}

// The last byte before `at` on its line that is not blank; a newline if there is none.
static const char *before(const scene *scene, const char *at) {
    if (at <= first_word(scene, at)) return "\n";
    do at--;
    while (is_one_of(*at, " \t"));
    return at;
}

// The first word of the nearest line above that holds more than a comment, or NULL.
static const char *line_above(const scene *scene, const char *at) {
    for (at = line_start(scene, at); at > scene->start; at = line_start(scene, at - 1)) {
        const char *word = first_word(scene, at - 1);
        if (!is_one_of(*word, "#\r\n")) return word;
    }
    return NULL;
}

static void explain_glued_colon(const scene *scene, const char *at) {
    for (at = line_start(scene, at); *at && !is_one_of(*at, "#\"'\r\n"); at += strcspn(at, "{,#\"'\r\n")) {
        at += strspn(at, "{,- \t");
        const char *colon = sinew_glued_colon(at);
        if (colon) blame(scene, colon, SINEW_GLUED_ADVICE);
    }
}

static void explain_quotes(const scene *scene) {
    static const char unclosed[] = "this quote is never closed; end the value with another";
    if (problem_is(scene, "escape") || problem_is(scene, "hexdecimal"))
        blame(scene, scene->at,
              "a backslash starts an escape inside double quotes; use single quotes, or '/' in a path");
    if (was_reading(scene, "quoted scalar")) blame(scene, scene->context, unclosed);

    const yaml_event_t *last = &scene->stream->previous;
    if (last->type != YAML_SCALAR_EVENT) return;
    const char *opening = sinew_text_at(scene->stream->source, last->start_mark);
    const char *end = sinew_text_at(scene->stream->source, last->end_mark);
    if (!is_one_of(*opening, "\"'") || is_one_of(end[strspn(end, " \t")], ",]}#:\r\n") || !*end) return;
    if (last->end_mark.line > last->start_mark.line) blame(scene, opening, unclosed);
    blame(scene, opening,
          "more follows the closing quote; put one pair of quotes around the whole value, and a comma between values");
}

// The '[' on this line that is still open at `at`, or that `at` closes.
static const char *opening_of(const scene *scene, const char *at) {
    const char *line = line_start(scene, at);
    for (size_t depth = 1; at-- > line && !is_one_of(*at, "\"'");) {
        if (*at == ']') depth++;
        if (*at == '[' && --depth == 0) return at;
        if (at == line) break;
    }
    return NULL;
}

static void explain_subscript(const scene *scene, const char *bracket) {
    if (bracket && *bracket == '[' && !is_one_of(*before(scene, bracket), ":,[{\n"))
        blame(scene, bracket,
              "inside { } or [ ], YAML reads this '[' as the start of a list; put the whole value in "
              "quotes, as in \"body[3].s\"");
}

static void explain_brackets(const scene *scene) {
    const char *at = was_reading(scene, "alias") ? scene->context : scene->at, *last = before(scene, at);
    const char *closed = *last == ']' ? opening_of(scene, last) : NULL;
    bool lacks_comma = *at == '[' ? is_one_of(*last, "]}") : closed && at > last + 1 && sinew_is_name_part(*at);
    if (lacks_comma && scene->stream->in_flow) blame(scene, at, "a comma is missing before this");
    explain_subscript(scene, at);
    explain_subscript(scene, closed);
    if (closed && is_one_of(*at, "*/+-^%.<>=!["))
        blame(scene, closed,
              "YAML reads a value that starts with '[' as a list, which nothing may follow; put the "
              "whole expression in quotes, as in \"[0, 1]*x\"");
    if (is_one_of(*at, "*:") || was_reading(scene, "plain scalar")) explain_subscript(scene, opening_of(scene, at));
}

static bool is_closed(const char *bracket) {
    char closing = *bracket == '[' ? ']' : '}';
    size_t depth = 0;
    for (const char *at = bracket; *at; at++) {
        if (*at == '#' && is_one_of(at[-1], " \t\r\n")) at += strcspn(at, "\r\n") - 1;
        if (*at == *bracket) depth++;
        if (*at == closing && --depth == 0) return true;
    }
    return false;
}

static void explain_unclosed(const scene *scene) {
    if (!scene->stream->in_flow) return;
    const char *bracket = sinew_text_at(scene->stream->source, scene->stream->bracket);
    bracket += strcspn(bracket, "[{"); // past an anchor
    if (!*bracket || is_closed(bracket)) return;
    blame(scene, bracket,
          *bracket == '[' ? "this '[' is never closed; add its ']'" : "this '{' is never closed; add its '}'");
}

static void explain_symbol(const scene *scene) {
    const char *at = scene->at;
    if (was_reading(scene, "a tag")) blame(scene, scene->context, SINEW_TAG_ADVICE);
    if (was_reading(scene, "alias"))
        blame(scene, scene->context, "YAML reads a leading '*' as an alias, as in *name; " SINEW_ALIAS_ADVICE);
    if (*at == '-' && is_one_of(at[1], " \t") && at != first_word(scene, at))
        blame(scene, at,
              "YAML reads '- ' as the start of a list item; drop the space, as in -k*x, or put the value in quotes");
    if (strncmp(at, "```", 3) == 0) blame(scene, at, "this is a Markdown code fence, not YAML; delete the line");
    bool reserved = problem_is(scene, "cannot start any token");
    if (was_reading(scene, "directive"))
        blame(scene, scene->context,
              "YAML reads a line that starts with '%' as a directive; a comment starts with '#'");
    if (reserved || was_reading(scene, "anchor") || was_reading(scene, "block scalar"))
        blame(scene, scene->context,
              "this character means something to YAML at the start of a value; put the value in quotes");
    if (is_one_of(*at, "]}") && !scene->stream->in_flow) blame(scene, at, "this bracket closes nothing; remove it");
}

static void explain_flow(const scene *scene) {
    if (problem_is(scene, "unexpected ':'"))
        blame(scene, scene->at,
              is_one_of(scene->at[1], ",]}") ? "this key has no value; give it one, or remove it" : SINEW_GLUED_ADVICE);
    if (!was_reading(scene, "flow")) return;
    if (*scene->at == ':')
        blame(scene, scene->at,
              "a comma is missing before this key; if the colon is part of a value, put the value in quotes");
    if (*scene->at == ',') blame(scene, scene->at, "nothing comes before this comma; remove it");
    if (*scene->at == '-') blame(scene, scene->at, "inside { } or [ ], items take commas between them, and no '- '");
    blame(scene, scene->at, "a comma or a closing bracket is missing before this");
}

static void explain_layout(const scene *scene) {
    static const char no_colon[] = "this line has no colon; write 'key: value', or start a comment with '#'";
    const char *at = scene->at, *word = first_word(scene, at);
    if (was_reading(scene, "simple key")) {
        explain_glued_colon(scene, scene->context);
        blame(scene, scene->context, no_colon);
    }
    if (problem_is(scene, "mapping values")) {
        if (memchr(word, ':', (size_t)(at - word)))
            blame(scene, at,
                  "a second colon on one line; give each key its own line, write {a: 1, b: 2}, or put the value in "
                  "quotes");
        const char *above = line_above(scene, at);
        if (above) explain_glued_colon(scene, above);
        if (above && *above != '-' && above[strcspn(above, ":\r\n")] != ':') blame(scene, above, no_colon);
        at = word;
    }
    if (at == word) blame(scene, at, "this line's indentation fits nothing above it; line it up with its neighbours");
    if (*at == ',') blame(scene, at, "a comma belongs only inside { } or [ ]; remove it");
    if (is_one_of(*before(scene, at), "]}"))
        blame(scene, at, "the value ended at the bracket before this; move this inside it, or to a line of its own");
}

// The source is cut at the bad byte, so that the message is itself good UTF-8.
static _Noreturn void explain_bytes(const sinew_stream *stream) {
    const yaml_parser_t *parser = &stream->parser;
    const sinew_source *good =
        sinew_decode_source(stream->arena, stream->file, parser->problem_offset, parser->encoding);
    sinew_place place = sinew_place_in(good, good->text + good->size);
    sinew_fault *fault = stream->arena->fault;
    if (says(parser->problem, "control"))
        sinew_refuse(fault, &place,
                     "a control character (U+%04X) is here; delete it, or save the file as plain UTF-8 text",
                     (unsigned)parser->problem_value);
    sinew_refuse(fault, &place, "the text here is not valid %s; save the file as UTF-8",
                 parser->encoding == YAML_UTF8_ENCODING ? "UTF-8 (it may be Latin-1)" : "UTF-16");
}

void sinew_explain(const sinew_stream *stream) {
    const yaml_parser_t *parser = &stream->parser;
    if (parser->error == YAML_READER_ERROR) explain_bytes(stream);
    if (!parser->problem) sinew_out_of_memory(stream->arena->fault);
    const sinew_source *source = stream->source;
    scene scene = {stream, sinew_text_at(source, (yaml_mark_t){0}), sinew_text_at(source, parser->problem_mark),
                   sinew_text_at(source, parser->context_mark)};
    if (*scene.at == '\t') blame(&scene, scene.at, "YAML does not allow a tab here; indent with spaces");
    explain_glued_colon(&scene, scene.at);
    explain_quotes(&scene);
    explain_brackets(&scene);
    explain_unclosed(&scene);
    explain_symbol(&scene);
    explain_flow(&scene);
    explain_layout(&scene);
    sinew_place place = sinew_place_in(source, scene.at);
    sinew_refuse(stream->arena->fault, &place, "this is not valid YAML: %s", parser->problem);
}
