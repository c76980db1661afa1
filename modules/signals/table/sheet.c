#include "sheet.h"

#include <string.h>

enum { BYTES_FOR_CELL = 17, BYTES_FOR_COLUMN = 200 };

// Without gaps, a column is given up at the first row that is too short for it, so the text also bounds its rows.
static size_t room_in_column(const sinew_sheet *sheet, size_t index, size_t lines, size_t bytes) {
    return 3 + (lines < bytes / (index + 1) || sheet->has_gaps ? lines : bytes / (index + 1));
}

void sinew_make_columns(const sinew_records *in, sinew_sheet *sheet) {
    const char *end = in->source->text + in->source->size;
    size_t lines = 0, bytes = (size_t)(end - in->next), cells = 0;
    for (const char *text = in->next; text < end; text++)
        lines += (*text == '\n') | ((*text == '\r') & (text[1] != '\n'));
    for (size_t k = 0; k < sheet->width; k++) cells += room_in_column(sheet, k, lines, bytes);
    sinew_check_room(in->module, sheet->width, BYTES_FOR_COLUMN, "columns", NULL);
    sinew_check_room(in->module, lines, cells / (lines + 2) * BYTES_FOR_CELL, "rows", NULL);
    sheet->columns = sinew_allocate(in->module, sheet->width, sizeof *sheet->columns);
    for (size_t k = 0; k < sheet->width; k++) {
        sheet->columns[k].room = room_in_column(sheet, k, lines, bytes);
        sheet->columns[k].values = sinew_allocate(in->module, sheet->columns[k].room, sizeof(double));
    }
}

sinew_records sinew_start_records(sinew_module *module, const sinew_source *file) {
    const sinew_source *source = sinew_plain_text(module, file);
    if (!source->text[strspn(source->text, " \t\r\n")])
        sinew_fail(module, &(sinew_place){source, 1, 1}, "this file is empty");
    return (sinew_records){.module = module, .source = source, .next = source->text};
}

static sinew_sheet *read_columns(sinew_module *module, const sinew_source *file, sinew_converting which,
                                 bool has_gaps) {
    sinew_records in = sinew_start_records(module, file);
    sinew_sheet *sheet = sinew_allocate(module, 1, sizeof *sheet);
    sheet->has_gaps = has_gaps;
    if (sinew_is_rasp(in)) {
        sinew_read_rasp(&in, sheet);
    } else {
        sinew_find_layout(&in, sheet);
        sinew_read_rows(&in, sheet);
        sinew_apply_units(module, sheet, which);
    }
    return sheet;
}

static const void *read_sheet(sinew_module *module, const sinew_source *file, sinew_converting which) {
    sinew_sheet *sheet = read_columns(module, file, which, false);
    sinew_arrange_sheet(module, sheet);
    return sheet;
}

// Modules share what one reader makes of a file, so each way of converting has its own.
static const void *read_unconverted(sinew_module *module, const sinew_source *file) {
    return read_sheet(module, file, SINEW_CONVERT_NONE);
}

static const void *read_converting_square(sinew_module *module, const sinew_source *file) {
    return read_sheet(module, file, SINEW_CONVERT_SQUARE);
}

static const void *read_converting_all(sinew_module *module, const sinew_source *file) {
    return read_sheet(module, file, SINEW_CONVERT_ALL);
}

const sinew_sheet *sinew_open_sheet(sinew_module *module, const sinew_value *file, sinew_converting which) {
    static sinew_input_reader *const readers[] = {read_unconverted, read_converting_square, read_converting_all};
    return sinew_share_input(module, file, readers[which]);
}

static const void *read_sheet_with_gaps(sinew_module *module, const sinew_source *file) {
    return read_columns(module, file, SINEW_CONVERT_ALL, true);
}

const sinew_sheet *sinew_open_sheet_with_gaps(sinew_module *module, const sinew_value *file) {
    return sinew_share_input(module, file, read_sheet_with_gaps);
}
