// A file of measurements, read into columns that all the Tables on it share.
#ifndef SINEW_TABLE_SHEET_H
#define SINEW_TABLE_SHEET_H

#include "index.h"
#include "records.h"
#include "text.h"

// A row above the numbers, with a cell for each column of their first row.
typedef struct sinew_heading {
    struct sinew_heading *above;
    const char **names;
    size_t count;
    size_t offset; // in the text
} sinew_heading;

static inline const char *sinew_name_in(const sinew_heading *heading, size_t index) {
    return index < heading->count ? heading->names[index] : "";
}

typedef struct sinew_sheet_column {
    double *values;
    size_t room;
    const double *landmarks; // the places in the first column that outline its bumps
    size_t landmark_count;
    const char *unit;           // that its numbers are in, or NULL if the header gives none that is understood
    const char *converted_from; // the header's, if they were brought to SI; else NULL
    bool rescaled;              // that changed them, so a unit of the wrong kind has made them wrong
    // What is wrong with its first bad cell, or NULL. It matters only to a Table that asks for this column.
    const char *flaw;
    size_t flaw_offset;
} sinew_sheet_column;

typedef struct sinew_sheet {
    size_t rows, width;
    sinew_sheet_column *columns;
    sinew_heading *heading; // the lowest, or NULL
    size_t counters;        // columns of row numbers that the file has before these
    bool short_header;      // the text above the numbers has a cell for all the columns but one
    bool is_grid;           // the first row has numbers too, after a corner that is passed over
    size_t first_row;       // its offset in the text
    char separator;
    bool has_gaps;     // a cell with no value is NaN, and the rows stay in the order of the file
    double propellant; // in kg, from the header of a RASP file; else 0

    // The rest is known only if the first column is in order.
    bool ascends, reversed;
    const double *steps; // the values that the first column repeats
    size_t step_count;
    sinew_index index;
} sinew_sheet;

typedef struct sinew_sheet_curve {
    const sinew_sheet *sheet;         // whose first column is `x`
    const sinew_sheet_column *column; // that has `y`
    const double *x, *y;
} sinew_sheet_curve;

#define SINEW_CONVERT_DOC "whether to convert from the header's units to SI; if left out, only those in square brackets"

// The curve that the module's settings `file`, `by`, `column` and `convert` choose. With a `period`, it spans that.
sinew_sheet_curve sinew_open_curve(sinew_module *module, const sinew_value *period);
// Has steps land where that input crosses a row.
void sinew_announce_curve(sinew_module *module, sinew_sheet_curve chosen, const char *input);

// ---- Between the readers ----

typedef enum sinew_converting { SINEW_CONVERT_NONE, SINEW_CONVERT_SQUARE, SINEW_CONVERT_ALL } sinew_converting;

// The sheet in the file that `file` names.
const sinew_sheet *sinew_open_sheet(sinew_module *module, const sinew_value *file, sinew_converting which);
const sinew_sheet *sinew_open_sheet_with_gaps(sinew_module *module, const sinew_value *file);
// Refuses an empty file.
sinew_records sinew_start_records(sinew_module *module, const sinew_source *file);
// The one in brackets at its end, if that is understood; else NULL.
const char *sinew_unit_in_name(sinew_module *module, sinew_cell name);
// Notes each column's unit, and converts those in the brackets chosen.
void sinew_apply_units(sinew_module *module, sinew_sheet *sheet, sinew_converting which);
void sinew_reverse(double *values, size_t count);
// The index of the sound column that `choice` names or numbers, or `otherwise` if that is NULL.
size_t sinew_choose_column(sinew_module *module, const sinew_sheet *sheet, const sinew_value *file,
                           const sinew_value *choice, size_t otherwise);
// Makes the first column ascend and prepares for look-ups, unless it turns back.
void sinew_arrange_sheet(sinew_module *module, sinew_sheet *sheet);
// Makes `width` columns, with room for all the rows that are left and two more.
void sinew_make_columns(const sinew_records *in, sinew_sheet *sheet);

// Finds the separator, the headings and the width, and leaves `in` before the first row of numbers.
void sinew_find_layout(sinew_records *in, sinew_sheet *sheet);
// The same for a grid, whose first row of numbers is its heading.
void sinew_find_grid_layout(sinew_records *in, sinew_sheet *sheet);
void sinew_read_rows(sinew_records *in, sinew_sheet *sheet);

bool sinew_is_rasp(sinew_records in);
void sinew_read_rasp(sinew_records *in, sinew_sheet *sheet);

#endif
