// One column of a sheet against another, which must be in order.
#include "sheet.h"

#include <math.h>
#include <sinew/units.h>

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

void sinew_reverse(double *values, size_t count) {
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
        if (!sheet->columns[k].flaw) sinew_reverse(sheet->columns[k].values, sheet->rows);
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

// A sheet of the module's own, with just these two columns, not yet arranged. It has room for one more row.
static sinew_sheet *extract(sinew_module *module, const sinew_sheet *sheet, const size_t indices[2], bool reversed) {
    sinew_sheet *pair = sinew_allocate(module, 1, sizeof *pair);
    *pair = (sinew_sheet){.rows = sheet->rows, .width = 2, .propellant = sheet->propellant};
    pair->columns = sinew_allocate(module, pair->width, sizeof *pair->columns);
    for (size_t k = 0; k < pair->width; k++) {
        const sinew_sheet_column *column = &sheet->columns[indices[k]];
        double *copy = sinew_allocate(module, pair->rows + 1, sizeof *copy);
        for (size_t row = 0; row < pair->rows; row++) copy[row] = column->values[reversed ? pair->rows - 1 - row : row];
        pair->columns[k] = (sinew_sheet_column){.values = copy, .unit = column->unit, .rescaled = column->rescaled};
    }
    return pair;
}

static sinew_sheet_curve curve_of(const sinew_sheet *sheet, size_t y) {
    return (sinew_sheet_curve){sheet, &sheet->columns[y], sheet->columns[0].values, sheet->columns[y].values};
}

// Where the file stops short of the period, a last row leads back to the first value.
static sinew_sheet_curve span_period(sinew_module *module, sinew_sheet_curve open, const sinew_value *period) {
    const sinew_sheet_column *by = open.sheet->columns;
    sinew_expect_unit(module, period, by->unit);
    const double length = sinew_number(module, period), first = open.x[0], last = open.x[open.sheet->rows - 1];
    const double gap = length - (last - first), rounding = 1e-14 * (fabs(first) + fabs(last));
    if (length <= 0 || gap < -rounding)
        sinew_fail(module, &period->place,
                   "'period' is %.15g, but must be positive and cover the file, which spans %.15g", length,
                   last - first);
    if (gap <= rounding) return open;
    sinew_sheet *closed = extract(module, open.sheet, (size_t[]){0, (size_t)(open.column - by)}, false);
    closed->columns[0].values[closed->rows] = first + length;
    closed->columns[1].values[closed->rows++] = open.y[0];
    sinew_arrange_sheet(module, closed);
    return curve_of(closed, 1);
}

sinew_sheet_curve sinew_open_curve(sinew_module *module, const sinew_value *period) {
    const sinew_value *file = sinew_setting(module, "file"), *convert = sinew_setting(module, "convert");
    const sinew_sheet *sheet = sinew_open_sheet(module, file,
                                                !convert                             ? SINEW_CONVERT_SQUARE
                                                : sinew_number(module, convert) != 0 ? SINEW_CONVERT_ALL
                                                                                     : SINEW_CONVERT_NONE);
    const size_t x = sinew_choose_column(module, sheet, file, sinew_setting(module, "by"), 0);
    const size_t y = sinew_choose_column(module, sheet, file, sinew_setting(module, "column"), x == 0);
    sinew_sheet *own = x == 0 ? NULL : extract(module, sheet, (size_t[]){x, y}, sheet->reversed);
    if (own) sinew_arrange_sheet(module, own);
    const sinew_sheet_curve chosen = own ? curve_of(own, 1) : curve_of(sheet, y);
    if (!chosen.sheet->ascends) refuse_order(module, sheet, x, chosen.x);
    return period ? span_period(module, chosen, period) : chosen;
}

void sinew_announce_curve(sinew_module *module, sinew_sheet_curve chosen, const char *input) {
    sinew_break_at_values(module, SINEW_KINKS, input, chosen.x, chosen.sheet->rows);
    sinew_break_at_values(module, SINEW_JUMPS, input, chosen.sheet->steps, chosen.sheet->step_count);
    sinew_break_at_values(module, SINEW_LANDMARKS, input, chosen.column->landmarks, chosen.column->landmark_count);
}
