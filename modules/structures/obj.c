// Reads Wavefront OBJ in two passes. The first counts, so that the second needs no spare memory and can check an index
// that refers to a later vertex.
#include "../signals/table/text.h"
#include "wireframe.h"

#include <string.h>

enum { LONGEST_QUOTE = 40, BYTES_FOR_VERTEX = 36, BYTES_FOR_CORNER = 16 }; // here, and while welding

typedef struct word {
    const char *start, *end;
} word;

typedef struct reader {
    sinew_module *module;
    const sinew_source *source;
    const char *next;
    size_t vertex_total;
    bool keeps_polygons;
    sinew_wireframe frame;
} reader;

typedef enum statement { OTHER, VERTEX, FACE, LINE } statement;

// ---- Words ----

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static bool is_blank(char c) {
    return (unsigned char)c <= ' ' && !ends_line(c);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static const char *after_line_end(const char *text) {
    return text + (text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != '\0');
}

// The start of the next line if `text` is a backslash that ends this one, else NULL.
static const char *continuation(const char *text) {
    if (*text++ != '\\') return NULL;
    while (is_blank(*text)) text++;
    return ends_line(*text) ? after_line_end(text) : NULL;
}

// False at the end of the statement.
static inline bool next_word(reader *in, word *found) {
    const char *text, *line = in->next;
    do {
        for (text = line; is_blank(*text);) text++;
    } while ((line = continuation(text)));
    if (*text == '#') text += strcspn(text, "\r\n");
    found->start = text;
    while ((unsigned char)*text > ' ' && *text != '#' && !continuation(text)) text++;
    in->next = found->end = text;
    return text > found->start;
}

// Returns how many words were left.
static size_t finish_statement(reader *in) {
    size_t count = 0;
    for (word rest; next_word(in, &rest);) count++;
    in->next = after_line_end(in->next);
    return count;
}

static size_t length_of(word text) {
    return (size_t)(text.end - text.start);
}

static bool is(word text, const char *wanted) {
    return length_of(text) == strlen(wanted) && memcmp(text.start, wanted, length_of(text)) == 0;
}

// ---- Errors ----

static bool continues_character(char c) {
    return ((unsigned char)c & 0xC0) == 0x80;
}

__attribute__((noreturn)) static void refuse(const reader *in, word culprit, const char *reason) {
    sinew_place place = sinew_place_in(in->source, culprit.start);
    size_t length = length_of(culprit) < LONGEST_QUOTE ? length_of(culprit) : LONGEST_QUOTE;
    while (length > 0 && continues_character(culprit.start[length])) length--;
    sinew_fail(in->module, &place, "'%.*s' %s", (int)length, culprit.start, reason);
}

// What the spelling of a bad word gives away.
static const char *advice(word text) {
    if (memchr(text.start, ',', length_of(text))) return "; OBJ has decimal points, and spaces between its numbers";
    for (const char *c = text.start; c < text.end; c++)
        if ((unsigned char)*c > 0x7F) return "; it holds a character that is not ASCII";
    return "";
}

__attribute__((noreturn)) static void refuse_as(const reader *in, word culprit, const char *expected) {
    refuse(in, culprit, sinew_format(in->module, "is not %s%s", expected, advice(culprit)));
}

// ---- Statements ----

static statement classify(word keyword) {
    if (is(keyword, "v")) return VERTEX;
    if (is(keyword, "f") || is(keyword, "fo")) return FACE;
    return is(keyword, "l") ? LINE : OTHER;
}

// Exporters add statements of their own, so any name may be skipped, unless geometry would be lost with it.
static void check_skipped(const reader *in, word keyword) {
    static const char *const free_form[] = {"curv", "curv2", "surf", "bsp", "bzp", "cdc", "cdp"};
    for (size_t k = 0; k < sizeof free_form / sizeof *free_form; k++)
        if (is(keyword, free_form[k])) refuse(in, keyword, "is free-form geometry; export it as polygons or polylines");
    if (is(keyword, "call")) refuse(in, keyword, "would read another file; export everything as one");
    bool name = is_letter(keyword.start[0]);
    for (const char *c = keyword.start; c < keyword.end; c++) name = name && (is_letter(*c) || is_digit(*c));
    if (strchr("vflVFL", keyword.start[0]) && !is_letter(keyword.start[1]))
        refuse_as(in, keyword, "an OBJ statement: v, f and l are lower case, with a space after them");
    if (!name) refuse_as(in, keyword, "an OBJ statement");
}

static void check_flat(const reader *in, word coordinate, size_t axis, double number) {
    double plane = in->frame.points[0][axis];
    if (axis >= (size_t)sinew_dimensions(in->module) && number != plane)
        refuse(in, coordinate,
               sinew_format(in->module, "differs from the first vertex's %c, %g, so the model needs 'dimensions: %zu'",
                            "xyz"[axis], plane, axis + 1));
}

static void read_vertex(reader *in, word keyword) {
    double *point = in->frame.points[in->frame.point_count++];
    size_t count = 0;
    for (word text; next_word(in, &text); count++) {
        double number = 0;
        if (sinew_scan_number(text.start, text.end, &number) != text.end) refuse_as(in, text, "a finite number");
        if (count >= 3) continue;
        point[count] = number;
        check_flat(in, text, count, number);
    }
    if (count < 3 || count == 5 || count > 7)
        refuse(in, keyword,
               sinew_format(in->module, "takes x, y and z, then perhaps a weight or a colour, but has %zu number%s",
                            count, count == 1 ? "" : "s"));
}

// Reads "7", "7/2", "7//3" or "7/2/3", of which only the first number matters. Negative ones count back from here.
static uint32_t read_corner(const reader *in, word text) {
    bool backward = *text.start == '-';
    const char *digits = text.start + (backward || *text.start == '+'), *c = digits;
    uint64_t number = 0;
    for (; is_digit(*c); c++)
        if (number <= UINT32_MAX) number = number * 10 + (uint64_t)(*c - '0');
    bool numbered = c > digits;
    for (int part = 0; part < 2 && *c == '/'; part++)
        for (c += c[1] == '-' ? 2 : 1; is_digit(*c);) c++;
    if (!numbered || c != text.end) refuse_as(in, text, "a vertex number");

    size_t limit = backward ? in->frame.point_count : in->vertex_total;
    if (number == 0) refuse(in, text, "is out of range: vertices count from 1");
    if (number > limit)
        refuse(in, text,
               sinew_format(in->module, "is out of range: the file has %zu %s%s", limit,
                            limit == 1 ? "vertex" : "vertices", backward ? " before this line" : ""));
    return (uint32_t)(backward ? limit - number : number - 1);
}

static void add_edge(sinew_wireframe *frame, uint32_t from, uint32_t to) {
    frame->edges[frame->edge_count][0] = from;
    frame->edges[frame->edge_count++][1] = to;
}

static void read_element(reader *in, word keyword, bool closed) {
    uint32_t first = 0, previous = 0;
    size_t count = 0;
    for (word text; next_word(in, &text); count++) {
        uint32_t corner = read_corner(in, text);
        if (count == 0)
            first = corner;
        else
            add_edge(&in->frame, previous, corner);
        previous = corner;
        if (closed && in->keeps_polygons) in->frame.corners[in->frame.corner_count++] = corner;
    }
    if (count < (closed ? 3 : 2))
        refuse(in, keyword, closed ? "needs at least 3 vertices" : "needs at least 2 vertices");
    if (closed) add_edge(&in->frame, previous, first);
    if (closed && in->keeps_polygons)
        in->frame.polygons[in->frame.polygon_count++] = (sinew_polygon){(uint32_t)count, keyword.start, NULL};
}

// ---- The two passes ----

static void reserve(reader *in) {
    size_t corners = 0, faces = 0;
    for (in->next = in->source->text; *in->next;) {
        word keyword;
        statement kind = next_word(in, &keyword) ? classify(keyword) : OTHER;
        size_t words = finish_statement(in);
        in->vertex_total += kind == VERTEX;
        faces += kind == FACE;
        if (words > 0 && (kind == FACE || kind == LINE)) corners += words - (kind == LINE);
    }
    size_t text_for_each = in->source->size / (in->vertex_total + corners + 1);
    sinew_check_room(in->module, in->vertex_total, BYTES_FOR_VERTEX + text_for_each, "vertices", NULL);
    sinew_check_room(in->module, corners, BYTES_FOR_CORNER + text_for_each, "edges", NULL);
    in->frame.points = sinew_scratch(in->module, in->vertex_total, sizeof *in->frame.points);
    in->frame.edges = sinew_scratch(in->module, corners, sizeof *in->frame.edges);
    if (!in->keeps_polygons) return;
    in->frame.corners = sinew_scratch(in->module, corners, sizeof *in->frame.corners);
    in->frame.polygons = sinew_scratch(in->module, faces, sizeof *in->frame.polygons);
}

static void read_statements(reader *in) {
    for (in->next = in->source->text; *in->next; finish_statement(in)) {
        word keyword;
        if (!next_word(in, &keyword)) continue;
        switch (classify(keyword)) {
        case VERTEX: read_vertex(in, keyword); break;
        case FACE: read_element(in, keyword, true); break;
        case LINE: read_element(in, keyword, false); break;
        case OTHER: check_skipped(in, keyword); break;
        }
    }
}

sinew_wireframe sinew_read_obj(sinew_module *module, const sinew_source *source, bool polygons) {
    const sinew_place file = {.source = source};
    reader in = {.module = module, .source = sinew_plain_text(module, source), .keeps_polygons = polygons};
    in.frame.source = in.source;
    reserve(&in);
    read_statements(&in);
    if (in.vertex_total == 0) sinew_fail(module, &file, "there are no vertices ('v x y z'); is this an OBJ file?");
    return in.frame;
}
