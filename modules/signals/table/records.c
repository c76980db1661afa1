// A CSV library would not do here: errors need each cell's position, and runs of blanks must separate cells too.
#include "records.h"

#include <string.h>

enum { LONGEST_QUOTE = 40 };

static bool ends_line(char c) {
    return c == '\n' || c == '\r' || c == '\0';
}

static bool is_blank(char c, char separator) {
    return c == ' ' || (c == '\t' && separator != '\t');
}

static const char *after_blanks(const char *text, char separator) {
    while (is_blank(*text, separator)) text++;
    return text;
}

static bool ends_cell(char c, char separator) {
    return c == separator || ends_line(c) || (separator == ' ' && c == '\t');
}

// A spreadsheet writes #N/A, #DIV/0! or #### in place of a number. Taken for a comment, the row would vanish.
static bool is_spreadsheet_error(const char *text, char separator) {
    size_t hashes = strspn(text, "#");
    if (hashes > 1) return separator != ' ' && text[hashes] == separator;
    size_t length = strcspn(text, ",; \t\r\n");
    bool capital = text[1] >= 'A' && text[1] <= 'Z';
    return capital && (text[length - 1] == '!' || text[length - 1] == '?' || text[2] == '/');
}

static size_t comment_marker_length(const char *text, char separator) {
    if (*text == '#') return is_spreadsheet_error(text, separator) ? 0 : strspn(text, "#");
    if (*text == '%' || (*text == ';' && separator != ';')) return 1;
    if (*text == '/') return text[1] == '/' ? 2 : 0;
    return *text == '`' ? strspn(text, "`") : 0;
}

// Returns the end of the cell, or NULL if the quote at `text` does not enclose all of it.
static const char *read_quoted(const char *text, char separator, sinew_cell *cell) {
    const char *close = strchr(text + 1, '"');
    while (close && close[1] == '"') close = strchr(close + 2, '"');
    if (!close) return NULL;
    const char *end = separator == ' ' ? close + 1 : after_blanks(close + 1, separator);
    *cell = (sinew_cell){after_blanks(text + 1, ' '), close};
    return ends_cell(*end, separator) ? end : NULL;
}

static bool has_later_digits(const char *cell_end) {
    return sinew_is_digit(cell_end[strcspn(cell_end, "0123456789\r\n")]);
}

// Where " # " begins a remark in this cell, or NULL. It is the cell's own text if the table's numbers go on after it.
static const char *find_remark(const sinew_records *in, size_t index, sinew_cell cell) {
    const char *mark = cell.start;
    while (mark < cell.end && !(*mark == '#' && is_blank(mark[-1], ' ') && is_blank(mark[1], ' '))) mark++;
    if (mark == cell.end) return NULL;
    if (in->separator == ' ' || !has_later_digits(cell.end)) return mark;
    if (in->width > 0) return index + 1 >= in->width ? mark : NULL;
    sinew_cell before = sinew_trim((sinew_cell){cell.start, mark});
    return mark == cell.start || sinew_read_figure(before, in->separator, &(sinew_figure){0}) ? mark : NULL;
}

static const char *read_bare(const sinew_records *in, size_t index, const char *text, bool among_numbers,
                             sinew_cell *cell) {
    const char *end = text;
    bool has_hash = false;
    for (; !ends_cell(*end, in->separator); end++) has_hash |= *end == '#';
    bool unit_follows = !among_numbers && *end == ' ' && (end[1] == '(' || end[1] == '[');
    if (unit_follows) end += 1 + strcspn(end + 1, " \t\r\n");
    const char *remark = among_numbers && has_hash ? find_remark(in, index, (sinew_cell){text, end}) : NULL;
    *cell = (sinew_cell){text, remark ? remark : end};
    return remark ? end + strcspn(end, "\r\n") : end;
}

static void append(sinew_records *in, size_t index, sinew_cell cell) {
    if (index == in->room) {
        in->room = 2 * in->room + 16;
        sinew_check_room(in->module, index, 8 * sizeof cell, "cells in a row", NULL); // with the rooms outgrown
        sinew_cell *cells = sinew_scratch(in->module, in->room, sizeof *cells);
        in->cells = index ? memcpy(cells, in->cells, index * sizeof *cells) : cells;
    }
    in->cells[index] = cell = sinew_trim(cell);
    if (cell.end > cell.start) in->count = index + 1;
}

bool sinew_next_record(sinew_records *in) {
    if (!*in->next) return false;
    const char separator = in->separator;
    const char *text = after_blanks(in->start = in->next, separator);
    const bool numbers = sinew_is_digit(*text) || *text == '-' || *text == '+' || *text == '.';
    size_t marker = numbers ? 0 : comment_marker_length(text, separator);
    in->comment = marker > 0;
    in->count = 0;
    text += marker;
    for (size_t index = 0;; index++, text++) {
        text = after_blanks(text, separator);
        sinew_cell cell;
        const char *end = *text == '"' && !in->comment ? read_quoted(text, separator, &cell) : NULL;
        text = end ? end : read_bare(in, index, text, numbers, &cell);
        append(in, index, cell);
        if (ends_line(*text)) break;
    }
    in->next = text + (text[0] == '\r' && text[1] == '\n' ? 2 : text[0] != '\0');
    return true;
}

bool sinew_next_row(sinew_records *in) {
    while (sinew_next_record(in))
        if (in->count > 0 && !in->comment) return true;
    return false;
}

const char *sinew_quote_cell(sinew_module *module, sinew_cell cell) {
    const char *end = cell.start;
    while (end < cell.end && !ends_line(*end) && (end - cell.start < LONGEST_QUOTE || (*end & 0xC0) == 0x80)) end++;
    return sinew_format(module, "%.*s%s", (int)(end - cell.start), cell.start, end < cell.end ? "..." : "");
}
