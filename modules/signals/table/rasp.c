// Reads a RASP thrust curve, as thrustcurve.org describes the format: comments after semicolons, a header of seven
// words, then a time and a thrust on each line. (0, 0) is implied. Copies in the wild may lack the header, or stop
// before the thrust is 0.
#include "sheet.h"

#include <string.h>

enum { DIAMETER, LENGTH, DELAYS, PROPELLANT, TOTAL, MAKER }; // the words after the name

static bool next_line(sinew_records *in) {
    if (!sinew_next_row(in)) return false;
    for (size_t k = 0; k < in->count; k++) {
        sinew_cell *word = &in->cells[k];
        const char *comment = memchr(word->start, ';', (size_t)(word->end - word->start));
        if (comment) word->end = comment, in->count = k + (comment > word->start);
    }
    return true;
}

// The name, diameter, length, delays, propellant mass, total mass and maker. Returns how many words the name has, or 0.
static size_t name_length(const sinew_records *in) {
    for (size_t k = 1; k + MAKER < in->count; k++)
        if (sinew_is_figure(in, k + DIAMETER) && sinew_is_figure(in, k + LENGTH) &&
            sinew_is_figure(in, k + PROPELLANT) && sinew_is_figure(in, k + TOTAL) && !sinew_is_figure(in, k + MAKER))
            return k;
    return 0;
}

static bool is_point(const sinew_records *in) {
    return in->count == 2 && sinew_is_figure(in, 0);
}

// A plain table may be called .eng too.
bool sinew_is_rasp(sinew_records in) {
    const char *extension = strrchr(in.source->name, '.');
    in.separator = ' ';
    if (!next_line(&in)) return false;
    if (extension && sinew_same_letters(extension, ".eng", SIZE_MAX)) return in.count > 2 || is_point(&in);
    return name_length(&in) == 1 && !sinew_is_figure(&in, 0) && next_line(&in) && in.count == 2;
}

static double read_number(const sinew_records *in, size_t index) {
    sinew_figure figure;
    if (!sinew_read_figure(in->cells[index], ' ', &figure) || figure.thousands || figure.doubtful == SINEW_COMMA)
        SINEW_FAIL_AT(in, in->cells[index].start, "'%s' is not a plain number",
                      sinew_quote_cell(in->module, in->cells[index]));
    return figure.value;
}

static void read_point(const sinew_records *in, sinew_sheet *sheet) {
    if (name_length(in)) SINEW_FAIL_AT(in, in->start, "a second motor begins here; give each a file of its own");
    if (in->count != 2) SINEW_FAIL_AT(in, in->start, "a line of a thrust curve holds a time and a thrust");
    double time = read_number(in, 0), thrust = read_number(in, 1), *times = sheet->columns[0].values;
    if (time < times[sheet->rows - 1])
        SINEW_FAIL_AT(in, in->cells[0].start, "the time goes back, from %.15g to %.15g", times[sheet->rows - 1], time);
    if (sheet->rows == 1 && time == 0 && thrust == 0) return;
    times[sheet->rows] = time;
    sheet->columns[1].values[sheet->rows++] = thrust;
}

static void read_header(const sinew_records *in, sinew_sheet *sheet) {
    const size_t name = name_length(in);
    if (name == 0)
        SINEW_FAIL_AT(in, in->start,
                      "a RASP file begins with the motor's name, diameter, length, delays, propellant mass, total "
                      "mass and maker, which is no number");
    sheet->propellant = read_number(in, name + PROPELLANT);
    if (sheet->propellant > read_number(in, name + TOTAL))
        SINEW_FAIL_AT(in, in->cells[name + PROPELLANT].start,
                      "the propellant's mass, %g, is more than the whole motor's, %g; both are in kg",
                      sheet->propellant, read_number(in, name + TOTAL));
}

void sinew_read_rasp(sinew_records *in, sinew_sheet *sheet) {
    sheet->separator = in->separator = ' ';
    sheet->width = 2;
    sheet->rows = 1;
    sheet->heading = sinew_allocate(in->module, 1, sizeof *sheet->heading);
    sheet->heading->names = sinew_allocate(in->module, sheet->width, sizeof(char *));
    sheet->heading->count = sheet->width;
    sheet->heading->names[0] = "time";
    sheet->heading->names[1] = "thrust";
    sinew_make_columns(in, sheet);

    next_line(in);
    const char *first = in->start;
    if (is_point(in))
        read_point(in, sheet);
    else
        read_header(in, sheet);
    while (next_line(in)) read_point(in, sheet);
    if (sheet->rows == 1) SINEW_FAIL_AT(in, first, "the thrust curve has no points");
    double *times = sheet->columns[0].values;
    if (sheet->columns[1].values[sheet->rows - 1] == 0) return;
    times[sheet->rows] = times[sheet->rows - 1]; // it burns out there
    sheet->columns[1].values[sheet->rows++] = 0;
}
