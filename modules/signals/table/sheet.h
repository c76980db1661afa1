// A file of measurements, read into columns that all the Tables on it share.
#ifndef SINEW_TABLE_SHEET_H
#define SINEW_TABLE_SHEET_H

#include "index.h"
#include "records.h"

// A row above the numbers, with a cell for each column of their first row.
typedef struct sinew_heading {
    struct sinew_heading *above;
    const char **names;
    size_t count;
} sinew_heading;

static inline const char *sinew_name_in(const sinew_heading *heading, size_t index) {
    return index < heading->count ? heading->names[index] : "";
}

typedef struct sinew_sheet_column {
    double *values;
    size_t room;
    const double *landmarks; // the places in the first column that outline its bumps
    size_t landmark_count;
    // What is wrong with its first bad cell, or NULL. It matters only to a Table that asks for this column.
    const char *flaw;
    size_t flaw_offset;
} sinew_sheet_column;

typedef struct sinew_sheet {
    size_t rows, width;
    sinew_sheet_column *columns; // the first one ascends
    sinew_heading *heading;      // the lowest, or NULL
    size_t counters;             // columns of row numbers that the file has before these
    bool short_header;           // the text above the numbers has a cell for all the columns but one
    const double *steps;         // the values that the first column repeats
    size_t step_count;
    sinew_index index;
    double propellant; // in kg, from the header of a RASP file; else 0
} sinew_sheet;

// The sheet in the file that `file` names.
const sinew_sheet *sinew_open_sheet(sinew_module *module, const sinew_value *file);
// The column that `choice` names or numbers; the second if it is NULL.
const sinew_sheet_column *sinew_choose_column(sinew_module *module, const sinew_sheet *sheet, const sinew_value *file,
                                              const sinew_value *choice);
// Has steps land where the module's `input` crosses a row.
void sinew_announce_rows(sinew_module *module, const sinew_sheet *sheet, const sinew_sheet_column *column,
                         const char *input);

// ---- Between the readers ----

// The file in UTF-8, with no byte-order mark.
const sinew_source *sinew_as_utf8(sinew_module *module, const sinew_source *source);
// Makes `width` columns, with room for all the rows that are left and one more.
void sinew_make_columns(const sinew_records *in, sinew_sheet *sheet);

// Finds the separator, the headings and the width, and leaves `in` before the first row of numbers.
void sinew_find_layout(sinew_records *in, sinew_sheet *sheet);
void sinew_read_rows(sinew_records *in, sinew_sheet *sheet);

bool sinew_is_rasp(sinew_records in);
void sinew_read_rasp(sinew_records *in, sinew_sheet *sheet);

#endif
