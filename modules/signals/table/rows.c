// Reads the rows of numbers. A bad cell spoils only its own column, unless that is the first.
#include "sheet.h"

#include <math.h>
#include <string.h>

enum { NAMING_ROWS = 2 }; // names, and units below them

// What the numbers of a column, or of the whole file, show of their spelling.
typedef struct spelling {
    bool decimal[SINEW_MARK_COUNT], thousands[SINEW_MARK_COUNT];
    bool in_order_as_thousands[SINEW_MARK_COUNT]; // of the first column, and not otherwise
    sinew_cell first_doubtful[SINEW_MARK_COUNT];
    uint8_t *doubtful; // by row, a sinew_mark
} spelling;

typedef struct reader {
    sinew_records *in;
    sinew_sheet *sheet;
    spelling *spellings;
} reader;

static void spoil(const reader *job, size_t index, const char *at, const char *flaw) {
    if (index == 0) SINEW_FAIL_AT(job->in, at, "%s", flaw);
    sinew_sheet_column *column = &job->sheet->columns[index];
    size_t size = strlen(flaw) + 1;
    column->flaw = memcpy(sinew_allocate(job->in->module, size, 1), flaw, size);
    column->flaw_offset = (size_t)(at - job->in->source->text);
}

static void spoil_by_cell(const reader *job, size_t index, sinew_cell cell) {
    sinew_module *module = job->in->module;
    const char *text = sinew_quote_cell(module, cell);
    spoil(job, index, cell.start,
          *text ? sinew_format(module, "'%s' in column %zu is not a finite number; mend it, or start the line with #",
                               text, index + 1)
                : sinew_format(module, "column %zu has no value in this row; fill it in, or start the line with #",
                               index + 1));
}

// A cell may repeat the unit of its column.
static bool read_with_unit(const reader *job, size_t index, sinew_cell cell, sinew_figure *figure) {
    const sinew_heading *heading = job->sheet->heading;
    for (int row = 0; heading && row < NAMING_ROWS; heading = heading->above, row++) {
        const char *name = sinew_name_in(heading, index);
        sinew_cell bare = sinew_drop_unit(cell, (sinew_cell){name, name + strlen(name)});
        if (sinew_read_figure(bare, job->in->separator, figure)) return true;
    }
    return false;
}

// As spreadsheets, R and pandas write one.
static bool is_gap(sinew_cell cell) {
    static const char *const words[] = {"", "-", "NA", "N/A", "#N/A", "NaN"};
    const size_t length = (size_t)(cell.end - cell.start);
    for (size_t k = 0; k < sizeof words / sizeof *words; k++)
        if (strlen(words[k]) == length && sinew_same_letters(cell.start, words[k], length)) return true;
    return false;
}

static void read_cell(const reader *job, size_t index) {
    const sinew_records *in = job->in;
    const char *row_end = in->cells[in->count - 1].end;
    // The first row of a grid is counted from its end, since its corner may take any number of cells.
    const bool is_axis = job->sheet->is_grid && job->sheet->rows == 0;
    if (is_axis && index == 0) return;
    const size_t place = is_axis ? in->count + index - job->sheet->width : index;
    sinew_cell cell = place < in->count ? in->cells[place] : (sinew_cell){row_end, row_end};
    sinew_figure figure;
    if (job->sheet->has_gaps && index > 0 && is_gap(cell)) {
        job->sheet->columns[index].values[job->sheet->rows] = NAN;
        return;
    }
    if (!sinew_read_figure(cell, in->separator, &figure) && !read_with_unit(job, index, cell, &figure)) {
        spoil_by_cell(job, index, cell);
        return;
    }
    spelling *seen = &job->spellings[index];
    job->sheet->columns[index].values[job->sheet->rows] = figure.value;
    seen->decimal[figure.decimal] = seen->thousands[figure.thousands] = true;
    if (!figure.doubtful) return;
    seen->doubtful[job->sheet->rows] = (uint8_t)figure.doubtful;
    if (!seen->first_doubtful[figure.doubtful].start) seen->first_doubtful[figure.doubtful] = cell;
}

// Where a comma or a space parts the cells, a row of another length may have its numbers in the wrong columns.
static void check_length(const reader *job) {
    const sinew_records *in = job->in;
    size_t width = job->sheet->width;
    for (size_t index = width; index < in->count; index++)
        if (sinew_is_figure(in, index))
            SINEW_FAIL_AT(in, in->cells[index].start, "this row has %zu cells, but the table has %zu columns%s",
                          in->count, width,
                          in->separator == ',' ? "; if its numbers hold commas, part the cells with semicolons" : "");
    bool shifts = in->separator == ' ' || (in->separator == ',' && !job->sheet->heading);
    if (shifts && in->count < width && in->count > 1 && in->cells[in->count - 1].end[0] != ',')
        SINEW_FAIL_AT(in, in->start,
                      "this row has %zu cells, but the table has %zu columns, and any may be the one "
                      "that is missing",
                      in->count, width);
}

// ---- 1.234 and 1,234 ----

static bool is_decimal(sinew_mark mark, const spelling *column, const spelling *file, char separator) {
    sinew_mark other = mark == SINEW_POINT ? SINEW_COMMA : SINEW_POINT;
    if (column->thousands[mark] || column->decimal[other]) return false;
    if (column->decimal[mark] || column->thousands[other]) return true;
    if (file->decimal[SINEW_POINT] || file->decimal[SINEW_COMMA]) return !file->decimal[other];
    return mark == (separator == ';' ? SINEW_COMMA : SINEW_POINT);
}

// For a mark that is not taken for a decimal one.
static bool parts_thousands(sinew_mark mark, const spelling *column, const spelling *file, char separator) {
    if (column->decimal[mark]) return false;
    if (column->thousands[mark] || column->in_order_as_thousands[mark]) return true;
    // A program that wrote decimal commas would not also part the cells with commas, and write decimal points.
    bool among_points = mark == SINEW_COMMA && separator == ',' && file->decimal[SINEW_POINT];
    return !file->decimal[mark] && (file->thousands[mark] || among_points);
}

static void settle_mark(const reader *job, size_t index, sinew_mark mark, const spelling *file) {
    const spelling *seen = &job->spellings[index];
    sinew_sheet_column *column = &job->sheet->columns[index];
    sinew_cell first = seen->first_doubtful[mark];
    if (!first.start || column->flaw || is_decimal(mark, seen, file, job->in->separator)) return;
    if (parts_thousands(mark, seen, file, job->in->separator)) {
        for (size_t row = 0; row < job->sheet->rows; row++)
            if (seen->doubtful[row] == mark) column->values[row] = round(1000 * column->values[row]);
        return;
    }
    const char *text = sinew_quote_cell(job->in->module, first);
    spoil(job, index, first.start,
          sinew_format(job->in->module,
                       "the %s in '%s' may mark decimals or thousands; write '%s0' for decimals, or save the file "
                       "with no marks between thousands",
                       mark == SINEW_POINT ? "point" : "comma", text, text));
}

// Whether the first column would only rise or only fall, if its numbers with that doubtful mark were scaled.
static bool is_in_order(const reader *job, sinew_mark mark, double scale) {
    bool rises = false, falls = false;
    double before = NAN;
    for (size_t row = job->sheet->is_grid; row < job->sheet->rows; row++) {
        double x = job->sheet->columns[0].values[row] * (job->spellings[0].doubtful[row] == mark ? scale : 1);
        rises |= x > before;
        falls |= x < before;
        before = x;
    }
    return !rises || !falls;
}

static void settle_marks(const reader *job) {
    spelling *first = job->spellings, file = {0};
    for (sinew_mark mark = SINEW_POINT; mark <= SINEW_COMMA; mark++) {
        if (!first->first_doubtful[mark].start) continue;
        bool as_decimals = is_in_order(job, mark, 1), as_thousands = is_in_order(job, mark, 1000);
        first->decimal[mark] |= as_decimals && !as_thousands;
        first->in_order_as_thousands[mark] = as_thousands && !as_decimals;
    }
    for (size_t index = 0; index < job->sheet->width; index++)
        for (int mark = SINEW_POINT; mark <= SINEW_COMMA && !job->sheet->columns[index].flaw; mark++) {
            file.decimal[mark] |= job->spellings[index].decimal[mark];
            file.thousands[mark] |= job->spellings[index].thousands[mark];
        }
    for (size_t index = 0; index < job->sheet->width; index++) {
        settle_mark(job, index, SINEW_POINT, &file);
        settle_mark(job, index, SINEW_COMMA, &file);
    }
}

// ---- Row numbers, as pandas and R write them ----

static bool first_is_unnamed(const sinew_sheet *sheet) {
    for (const sinew_heading *heading = sheet->heading; heading; heading = heading->above) {
        const char *name = sinew_name_in(heading, 0);
        if (*name && strncmp(name, "Unnamed: ", strlen("Unnamed: ")) != 0) return false;
    }
    return sheet->heading != NULL;
}

static bool starts_with_counter(const reader *job, const char *first_row) {
    const sinew_sheet *sheet = job->sheet;
    bool unnamed = first_is_unnamed(sheet);
    if (!unnamed && !sheet->short_header) return false;
    const double *x = sheet->columns[0].values;
    bool whole = true, counts = x[0] == 1 || (x[0] == 0 && unnamed);
    for (size_t row = 0; row < sheet->rows; row++) {
        whole &= x[row] >= 0 && x[row] == floor(x[row]);
        counts &= x[row] == x[0] + (double)row;
    }
    if (unnamed && counts && sheet->width > 2) return true;
    if (unnamed ? counts || (whole && sheet->width > 2) : counts && !sheet->heading)
        SINEW_FAIL_AT(job->in, first_row,
                      "the first column has no name and may hold row numbers; if so, save the file without them "
                      "(index=False in pandas, row.names=FALSE in R), and if not, name every column");
    return false;
}

static void drop_counter(reader *job) {
    sinew_sheet *sheet = job->sheet;
    sheet->counters++;
    sheet->width--;
    sheet->columns++;
    job->spellings++;
    for (sinew_heading *heading = sheet->heading; heading; heading = heading->above)
        if (heading->count > 0) heading->names++, heading->count--;
    if (sheet->columns->flaw)
        SINEW_FAIL_AT(job->in, job->in->source->text + sheet->columns->flaw_offset, "%s", sheet->columns->flaw);
}

void sinew_read_rows(sinew_records *in, sinew_sheet *sheet) {
    const char *first_row = in->next;
    sheet->separator = in->separator;
    sheet->first_row = (size_t)(first_row - in->source->text);
    sinew_make_columns(in, sheet);
    reader job = {in, sheet, sinew_scratch(in->module, sheet->width, sizeof(spelling))};
    for (size_t index = 0; index < sheet->width; index++)
        job.spellings[index].doubtful = sinew_scratch(in->module, sheet->columns[index].room, 1);
    for (size_t live = sheet->width; sinew_next_row(in); sheet->rows++) {
        for (size_t index = 0; index < live; index++)
            if (!sheet->columns[index].flaw) read_cell(&job, index);
        while (sheet->columns[live - 1].flaw) live--; // or one wide row would slow all the rest
        if (in->count != sheet->width && !(sheet->is_grid && sheet->rows == 0)) check_length(&job);
    }
    while (starts_with_counter(&job, first_row)) drop_counter(&job);
    settle_marks(&job);
}
