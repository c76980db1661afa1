#include "sheet.h"

#include <iconv.h>
#include <string.h>

enum { ABRUPT = 4 }; // a ratio of the gaps on the two sides of a row
enum { BYTES_FOR_CELL = 17, BYTES_FOR_COLUMN = 200 };

// What a spreadsheet calls "Unicode text".
static void convert_utf16(sinew_module *module, sinew_source *source) {
    size_t left = source->size, room = 2 * left;
    char *text = sinew_scratch(module, room + 1, 1), *from = (char *)source->text, *to = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1) sinew_fail(module, NULL, "'%s' is in UTF-16; save it as UTF-8", source->name);
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (left > 0) sinew_fail(module, NULL, "'%s' begins as UTF-16, but is cut short or damaged", source->name);
    *source = (sinew_source){source->name, text, (size_t)(to - text)};
}

const sinew_source *sinew_as_utf8(sinew_module *module, const sinew_source *source) {
    sinew_source *plain = sinew_scratch(module, 1, sizeof *plain);
    *plain = *source;
    if (strncmp(plain->text, "\xFF\xFE", 2) == 0 || strncmp(plain->text, "\xFE\xFF", 2) == 0)
        convert_utf16(module, plain);
    if (strncmp(plain->text, "\xEF\xBB\xBF", 3) == 0) plain->text += 3, plain->size -= 3;
    const char *nul = plain->text + strlen(plain->text);
    if (nul < plain->text + plain->size) {
        sinew_place place = sinew_place_in(plain, nul);
        sinew_fail(module, &place, "this is not a text file: it has a NUL byte; save it as CSV, in UTF-8");
    }
    return plain;
}

// A column is given up at the first row that is too short for it, so the text also bounds how many rows it can have.
static size_t room_in_column(size_t index, size_t lines, size_t bytes) {
    return 2 + (lines < bytes / (index + 1) ? lines : bytes / (index + 1));
}

void sinew_make_columns(const sinew_records *in, sinew_sheet *sheet) {
    const char *end = in->source->text + in->source->size;
    size_t lines = 0, bytes = (size_t)(end - in->next), cells = 0;
    for (const char *text = in->next; text < end; text++)
        lines += (*text == '\n') | ((*text == '\r') & (text[1] != '\n'));
    for (size_t k = 0; k < sheet->width; k++) cells += room_in_column(k, lines, bytes);
    sinew_check_room(in->module, sheet->width, BYTES_FOR_COLUMN, "columns", NULL);
    sinew_check_room(in->module, lines, cells / (lines + 2) * BYTES_FOR_CELL, "rows", NULL);
    sheet->columns = sinew_allocate(in->module, sheet->width, sizeof *sheet->columns);
    for (size_t k = 0; k < sheet->width; k++) {
        sheet->columns[k].room = room_in_column(k, lines, bytes);
        sheet->columns[k].values = sinew_allocate(in->module, sheet->columns[k].room, sizeof(double));
    }
}

static void find_steps(sinew_module *module, sinew_sheet *sheet) {
    const double *x = sheet->columns[0].values;
    size_t count = 0;
    for (size_t row = 1; row < sheet->rows; row++) count += x[row] == x[row - 1];
    double *steps = sinew_allocate(module, count, sizeof *steps);
    for (size_t row = 1; sheet->step_count < count; row++)
        if (x[row] == x[row - 1]) steps[sheet->step_count++] = x[row];
    sheet->steps = steps;
}

// Whether the curve changes between rising, level and falling at this row, or its rows abruptly change their spacing.
static bool is_corner(const sinew_sheet *sheet, const double *y, size_t row) {
    if (row == 0 || row + 1 >= sheet->rows) return row < sheet->rows;
    const double *x = sheet->columns[0].values, before = x[row] - x[row - 1], after = x[row + 1] - x[row];
    return (y[row] > y[row - 1]) != (y[row + 1] > y[row]) || (y[row] < y[row - 1]) != (y[row + 1] < y[row]) ||
           before > ABRUPT * after || after > ABRUPT * before;
}

// The corners and the rows beside them. Error control needs no help between these, however many rows there are.
static void find_landmarks(sinew_module *module, const sinew_sheet *sheet, sinew_sheet_column *column) {
    const double *x = sheet->columns[0].values;
    double *landmarks = sinew_allocate(module, sheet->rows, sizeof *landmarks);
    size_t count = 0;
    for (size_t row = 0, wanted_before = 2; row < sheet->rows; row++) {
        if (is_corner(sheet, column->values, row + 1)) wanted_before = row + 3;
        if (row < wanted_before && (count == 0 || landmarks[count - 1] < x[row])) landmarks[count++] = x[row];
    }
    column->landmarks = landmarks;
    column->landmark_count = count;
}

static const void *read_sheet(sinew_module *module, const sinew_source *file) {
    const sinew_source *source = sinew_as_utf8(module, file);
    if (!source->text[strspn(source->text, " \t\r\n")]) sinew_fail(module, NULL, "'%s' is empty", source->name);
    sinew_records in = {.module = module, .source = source, .next = source->text};
    sinew_sheet *sheet = sinew_allocate(module, 1, sizeof *sheet);
    if (sinew_is_rasp(in)) {
        sinew_read_rasp(&in, sheet);
    } else {
        sinew_find_layout(&in, sheet);
        sinew_read_rows(&in, sheet);
    }
    find_steps(module, sheet);
    for (size_t k = 1; k < sheet->width; k++)
        if (!sheet->columns[k].flaw) find_landmarks(module, sheet, &sheet->columns[k]);
    sheet->index = sinew_make_index(module, sheet->columns[0].values, sheet->rows);
    return sheet;
}

const sinew_sheet *sinew_open_sheet(sinew_module *module, const sinew_value *file) {
    return sinew_share_input(module, file, read_sheet);
}

void sinew_announce_rows(sinew_module *module, const sinew_sheet *sheet, const sinew_sheet_column *column,
                         const char *input) {
    sinew_break_at_values(module, SINEW_KINKS, input, sheet->columns[0].values, sheet->rows);
    sinew_break_at_values(module, SINEW_JUMPS, input, sheet->steps, sheet->step_count);
    sinew_break_at_values(module, SINEW_LANDMARKS, input, column->landmarks, column->landmark_count);
}
