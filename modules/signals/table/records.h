// Splitting text into rows of cells, and reading a cell as a number.
#ifndef SINEW_TABLE_RECORDS_H
#define SINEW_TABLE_RECORDS_H

#include <sinew/services.h>

// Without its quotes and the blanks around it.
typedef struct sinew_cell {
    const char *start, *end;
} sinew_cell;

static inline sinew_cell sinew_trim(sinew_cell cell) {
    while (cell.end > cell.start && (cell.end[-1] == ' ' || cell.end[-1] == '\t')) cell.end--;
    return cell;
}

// A cursor over the rows of a file. A copy may go its own way, but shares `cells`.
typedef struct sinew_records {
    sinew_module *module;
    const sinew_source *source;
    const char *next;
    char separator; // ' ' stands for any run of spaces and tabs
    size_t width;   // the table's, or 0 until that is known

    // The latest row.
    const char *start;
    sinew_cell *cells;
    size_t count, room; // `count` leaves out empty cells at the end, so it is 0 for a blank row
    bool comment;       // if so, its cells are what follows the marker
} sinew_records;

// False at the end of the file.
bool sinew_next_record(sinew_records *in);
// The same, but it passes over blank rows and comments.
bool sinew_next_row(sinew_records *in);

typedef enum sinew_mark { SINEW_NO_MARK, SINEW_POINT, SINEW_COMMA, SINEW_MARK_COUNT } sinew_mark;

typedef struct sinew_figure {
    double value;
    sinew_mark decimal, thousands; // the marks that it shows beyond doubt
    sinew_mark doubtful;           // the mark of 1.234 or 1,234, which `value` takes for a decimal one
} sinew_figure;

// False if the cell is not a finite number.
bool sinew_read_figure(sinew_cell cell, char separator, sinew_figure *figure);
// The cell less a unit at its end that `heading` gives in brackets.
sinew_cell sinew_drop_unit(sinew_cell cell, sinew_cell heading);
// Whether a cell of the latest row passes for a number, while the headings are not yet known.
bool sinew_is_figure(const sinew_records *in, size_t index);

// The cell's text, cut short for a message, until the hook returns.
const char *sinew_quote_cell(sinew_module *module, sinew_cell cell);

#define SINEW_FAIL_AT(in, at, ...)                                                                                     \
    do {                                                                                                               \
        sinew_place place = sinew_place_in((in)->source, at);                                                          \
        sinew_fail((in)->module, &place, __VA_ARGS__);                                                                 \
    } while (0)

static inline bool sinew_is_digit(char c) {
    return c >= '0' && c <= '9';
}

#endif
