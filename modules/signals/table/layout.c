// Works out how a file is laid out: what parts its cells, where its numbers begin, and which rows name its columns.
#include "sheet.h"

#include <string.h>

enum { SAMPLE_ROWS = 100, SEPARATOR_COUNT = 4 };

// The earlier wins a tie, since a comma may be a decimal mark and a space may lie inside a cell.
static const char separators[SEPARATOR_COUNT] = {'\t', ';', ' ', ','};

static bool is_empty(sinew_cell cell) {
    return cell.start >= cell.end;
}

// The number of cells up to the last that is a number.
static size_t numeric_width(const sinew_records *in) {
    size_t width = in->count;
    while (width > 0 && !sinew_is_figure(in, width - 1)) width--;
    return width;
}

// 2 for a row that opens with two numbers, 1 if text comes between them, else 0.
static int likeness_to_data(const sinew_records *in) {
    if (in->comment || !sinew_is_figure(in, 0) || numeric_width(in) < 2) return 0;
    size_t second = 1;
    while (is_empty(in->cells[second])) second++;
    return sinew_is_figure(in, second) ? 2 : 1;
}

static int score(sinew_records *in, const char *from, char separator, int rows) {
    in->next = from;
    in->separator = separator;
    int total = 0;
    for (int row = 0; row < rows && sinew_next_record(in); row++) total += likeness_to_data(in);
    return total;
}

// The separator that makes the most data of some rows, or 0 if none makes any.
static char best_separator(sinew_records *in, const char *from, int rows) {
    char best = 0;
    for (int k = 0, most = 0; k < SEPARATOR_COUNT; k++) {
        int total = score(in, from, separators[k], rows);
        if (total > most) best = separators[k], most = total;
    }
    return best;
}

static __attribute__((noreturn)) void refuse_row(sinew_records *in, const char *row) {
    const char *at = row, *cause = "";
    for (const char *separator = "\t;, "; *separator && !*cause; separator++) {
        in->next = row;
        in->separator = *separator;
        if (!sinew_next_record(in) || in->count < 2) continue;
        size_t index = sinew_is_figure(in, 0);
        at = in->cells[index].start;
        const char *text = sinew_quote_cell(in->module, in->cells[index]);
        cause = *text ? sinew_format(in->module, "'%s' in column %zu is not a number, and ", text, index + 1)
                      : sinew_format(in->module, "column %zu is empty here, and ", index + 1);
    }
    SINEW_FAIL_AT(in, at,
                  "%sthe file has no row of numbers: a Table needs two or more at the start of a row, "
                  "parted by commas, semicolons, tabs or spaces; the first may not be a date or a clock time, and a "
                  "unit belongs in the header, in brackets",
                  cause);
}

static char find_separator(sinew_records *in) {
    const char *last = in->next;
    for (const char *line = last; *line; line = in->next) {
        if (best_separator(in, line, 1)) return best_separator(in, line, SAMPLE_ROWS);
        if (in->count > 0 && !in->comment) last = line;
    }
    refuse_row(in, last);
}

// ---- Above the numbers ----

typedef struct preamble {
    const char *data;  // the first row of numbers
    const char *last;  // the last row of text, or NULL
    size_t widest;     // of the rows of text
    bool under_header; // `last` comes straight after a row of as many words, and straight before the numbers
    size_t width;      // of the first full row of numbers
} preamble;

static preamble read_preamble(sinew_records *in) {
    preamble found = {0};
    for (size_t words_above = 0; sinew_next_record(in);) {
        if (in->comment) continue;
        if (in->count == 0) {
            found.under_header &= found.data != NULL;
        } else if (sinew_is_figure(in, 0)) { // if text follows, this was only part of a title
            if (!found.data) found.data = in->start;
            if (likeness_to_data(in)) break;
        } else {
            size_t widest = in->count > found.widest ? in->count : found.widest;
            found = (preamble){.last = in->start, .widest = widest, .under_header = words_above == in->count};
            words_above = numeric_width(in) == 0 ? in->count : 0;
        }
    }
    found.width = numeric_width(in);
    return found;
}

static bool stands_for_number(sinew_cell cell) {
    static const char *const words[] = {"nan",  "na",   "n/a",     "n.a.", "inf",   "infinity",
                                        "null", "none", "missing", "nil",  "error", "err"};
    size_t length = (size_t)(cell.end - cell.start), letters = 0;
    for (size_t k = 0; k < sizeof words / sizeof *words; k++)
        if (strlen(words[k]) == length && sinew_same_letters(cell.start, words[k], length)) return true;
    for (const char *c = cell.start; c < cell.end; c++) {
        if (sinew_is_digit(*c)) return true;
        letters += (*c | ' ') >= 'a' && (*c | ' ') <= 'z';
    }
    return letters == 0 || strchr("#+-", *cell.start);
}

// The row above the numbers may be one of them, with a bad first cell. Otherwise it must have room for them all.
static void check_last_text(sinew_records *in, const preamble *above) {
    in->next = above->last;
    sinew_next_record(in);
    bool has_numbers = numeric_width(in) >= 2 && (in->separator != ' ' || numeric_width(in) >= above->width);
    if (has_numbers && (above->under_header || stands_for_number(in->cells[0])))
        SINEW_FAIL_AT(in, in->cells[0].start,
                      "this row has numbers, but its first cell, '%s', is not one; mend it, or start the line with #",
                      sinew_quote_cell(in->module, in->cells[0]));
    if (in->separator == ',' && in->count >= 2 && above->widest < above->width)
        SINEW_FAIL_AT(in, above->data,
                      "this row has %zu cells, but the header has %zu; if its numbers hold commas, part the cells "
                      "with semicolons, and if the line above is no header, start it with #",
                      above->width, in->count);
}

static const char *copy_name(sinew_module *module, sinew_cell cell) {
    char *name = sinew_allocate(module, (size_t)(cell.end - cell.start) + 1, 1), *out = name;
    for (const char *c = cell.start; c < cell.end; c++) {
        if (*c == '\r' || (*c == '"' && c + 1 < cell.end && c[1] == '"')) continue;
        *out++ = (char)(*c == '\n' ? ' ' : *c);
    }
    return name;
}

// Only a row with a cell for each column can say which is which. Spaces may part a title into any number of words.
static bool is_heading(const sinew_records *in, size_t width, size_t first_row_cells) {
    if (in->separator == ' ' || in->comment) return in->count == first_row_cells;
    return in->count >= width;
}

void sinew_find_layout(sinew_records *in, sinew_sheet *sheet) {
    const char *top = in->next;
    in->separator = find_separator(in);
    in->next = top;
    preamble above = read_preamble(in);
    if (above.width < 2) SINEW_FAIL_AT(in, top, "a quote that opens above the numbers encloses all of them");
    size_t first_row_cells = in->count;
    if (above.last) check_last_text(in, &above);
    sheet->short_header = above.last && above.width > 2 && in->count + 1 == above.width;

    sheet->width = above.width;
    for (in->next = top; in->next < above.data && sinew_next_record(in);) {
        if (!is_heading(in, above.width, first_row_cells)) continue;
        if (in->count > sheet->width) sheet->width = in->count;
        sinew_heading *heading = sinew_allocate(in->module, 1, sizeof *heading);
        *heading = (sinew_heading){sheet->heading, sinew_allocate(in->module, in->count, sizeof(char *)), in->count,
                                   (size_t)(in->start - top)};
        for (size_t k = 0; k < in->count; k++) heading->names[k] = copy_name(in->module, in->cells[k]);
        sheet->heading = heading;
    }
    in->width = sheet->width;
}

// ---- Grids ----

static size_t count_figures(const sinew_records *in) {
    size_t count = 0;
    for (size_t k = 0; k < in->count; k++) count += sinew_is_figure(in, k);
    return count;
}

// Between spaces the corner may be missing, or be several words.
void sinew_find_grid_layout(sinew_records *in, sinew_sheet *sheet) {
    const char *top = in->next;
    in->separator = find_separator(in);
    size_t names = 0;
    for (in->next = top; sinew_next_row(in) && count_figures(in) < 2;) names = in->count;
    const char *first_row = in->start;
    const size_t cells = in->count, figures = count_figures(in);
    const bool bare_corner = sinew_is_figure(in, 0);
    if (figures < 2 || !sinew_next_row(in))
        SINEW_FAIL_AT(in, first_row,
                      "a Map needs a first row with two or more values of v, and rows of numbers below it");
    sheet->width = in->width = in->count;
    sheet->is_grid = true;
    const bool fits = in->separator == ' ' ? figures + 1 == in->count || (figures == cells && cells == in->count)
                                           : cells == in->count;
    if (!fits)
        SINEW_FAIL_AT(in, first_row,
                      "this row has %zu cells, but the next has %zu; it must hold a corner and a value of v for each "
                      "column, or else start with #",
                      cells, in->count);
    if (bare_corner && names == cells && in->separator != ' ')
        SINEW_FAIL_AT(in, first_row,
                      "the row above names the columns, but a Map needs their values of v there; if this row holds "
                      "those, start that one with #");
    in->next = first_row;
}
