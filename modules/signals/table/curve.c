// One column of a sheet against another, which must be in order.
#include "sheet.h"

enum { ABRUPT = 4 }; // a ratio of the gaps on the two sides of a row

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

// ---- Order ----

static void reverse(double *values, size_t count) {
    for (size_t low = 0, high = count - 1; low < high; low++, high--) {
        double kept = values[low];
        values[low] = values[high];
        values[high] = kept;
    }
}

// The first row at which the values turn back, or `count`.
static size_t find_turn(const double *x, size_t count, bool *falling) {
    size_t row = 1;
    while (row < count && x[row] == x[0]) row++;
    *falling = row < count && x[row] < x[0];
    while (row < count && (*falling ? x[row] <= x[row - 1] : x[row] >= x[row - 1])) row++;
    return row;
}

void sinew_arrange_sheet(sinew_module *module, sinew_sheet *sheet) {
    bool falling;
    sheet->ascends = find_turn(sheet->columns[0].values, sheet->rows, &falling) == sheet->rows;
    if (!sheet->ascends) return;
    sheet->reversed = falling;
    for (size_t k = 0; falling && k < sheet->width; k++)
        if (!sheet->columns[k].flaw) reverse(sheet->columns[k].values, sheet->rows);
    find_steps(module, sheet);
    for (size_t k = 1; k < sheet->width; k++)
        if (!sheet->columns[k].flaw) find_landmarks(module, sheet, &sheet->columns[k]);
    sheet->index = sinew_make_index(module, sheet->columns[0].values, sheet->rows);
}

// Another column may be the one that is meant.
static const char *advice_on_order(sinew_module *module, const sinew_sheet *sheet) {
    for (size_t index = 0; index < sheet->width; index++) {
        const double *y = sheet->columns[index].values;
        if (!sheet->columns[index].flaw && find_turn(y, sheet->rows, &(bool){false}) == sheet->rows &&
            y[0] != y[sheet->rows - 1])
            return sinew_format(module, ", as column %zu does; to look up by that one, give it as 'by'",
                                sheet->counters + index + 1);
    }
    return "";
}

// `x` is the column `index`, in the order of the file.
static __attribute__((noreturn)) void refuse_order(sinew_module *module, const sinew_sheet *sheet, size_t index,
                                                   const double *x) {
    bool falling;
    const size_t row = find_turn(x, sheet->rows, &falling), position = sheet->counters + index;
    const sinew_value *file = sinew_setting(module, "file");
    const sinew_source *source = sinew_plain_text(module, sinew_read_input(module, file)); // again, to show the line
    sinew_records in = {.module = module,
                        .source = source,
                        .next = source->text + (sheet->first_row < source->size ? sheet->first_row : source->size),
                        .separator = sheet->separator,
                        .width = sheet->counters + sheet->width};
    for (size_t k = 0; k <= row; k++) sinew_next_row(&in);
    const sinew_place place = position < in.count ? sinew_place_in(source, in.cells[position].start) : file->place;
    const char *which = index > 0         ? sinew_format(module, "column %zu", position + 1)
                        : sheet->counters ? "the first column after the unnamed row numbers"
                                          : "the first column";
    sinew_fail(module, &place, "%s %s until here, but %.15g follows %.15g; it must only rise or only fall%s", which,
               falling ? "falls" : "rises", x[row], x[row - 1], advice_on_order(module, sheet));
}

// ---- Curves ----

// A sheet of the module's own, with just these two columns.
static const sinew_sheet *extract(sinew_module *module, const sinew_sheet *sheet, const size_t indices[2]) {
    sinew_sheet *pair = sinew_allocate(module, 1, sizeof *pair);
    *pair = (sinew_sheet){.rows = sheet->rows, .width = 2, .propellant = sheet->propellant};
    pair->columns = sinew_allocate(module, pair->width, sizeof *pair->columns);
    for (size_t k = 0; k < pair->width; k++) {
        const double *values = sheet->columns[indices[k]].values;
        double *copy = pair->columns[k].values = sinew_allocate(module, pair->rows, sizeof *copy);
        for (size_t row = 0; row < pair->rows; row++) copy[row] = values[sheet->reversed ? pair->rows - 1 - row : row];
    }
    sinew_arrange_sheet(module, pair);
    return pair;
}

sinew_sheet_curve sinew_open_curve(sinew_module *module) {
    const sinew_value *file = sinew_setting(module, "file");
    const sinew_sheet *sheet = sinew_open_sheet(module, file);
    const size_t x = sinew_choose_column(module, sheet, file, sinew_setting(module, "by"), 0);
    const size_t y = sinew_choose_column(module, sheet, file, sinew_setting(module, "column"), x == 0);
    const sinew_sheet *own = x == 0 ? sheet : extract(module, sheet, (size_t[]){x, y});
    if (!own->ascends) refuse_order(module, sheet, x, own->columns[0].values);

    const sinew_sheet_column *column = &own->columns[x == 0 ? y : 1];
    sinew_break_at_values(module, SINEW_KINKS, "u", own->columns[0].values, own->rows);
    sinew_break_at_values(module, SINEW_JUMPS, "u", own->steps, own->step_count);
    sinew_break_at_values(module, SINEW_LANDMARKS, "u", column->landmarks, column->landmark_count);
    return (sinew_sheet_curve){own, own->columns[0].values, column->values};
}
