// Picks a sheet's column by its name or number.
#include "sheet.h"

#include <string.h>

enum { MOST_LISTED = 12 };

typedef bool name_test(const char *name, const char *wanted);

static bool is_same(const char *name, const char *wanted) {
    return strcmp(name, wanted) == 0;
}

// In any case, and with or without a unit in brackets: "Height (m)" for "height". They may be full-width.
static bool is_like(const char *name, const char *wanted) {
    size_t length = strlen(wanted);
    if (!sinew_same_letters(name, wanted, length)) return false;
    const char *rest = name + length + strspn(name + length, " ");
    return *rest == '\0' || *rest == '(' || *rest == '[' || strstr(rest, "\uFF08") == rest ||
           strstr(rest, "\uFF3B") == rest;
}

static bool is_same_but_for_unit(const char *name, const char *wanted) {
    return is_like(name, wanted) && strncmp(name, wanted, strlen(wanted)) == 0;
}

static bool is_same_number(const char *name, const char *wanted) {
    sinew_figure a, b;
    return sinew_read_figure((sinew_cell){name, name + strlen(name)}, ' ', &a) &&
           sinew_read_figure((sinew_cell){wanted, wanted + strlen(wanted)}, ' ', &b) && a.value == b.value;
}

// Counts from 1; 0 if there is none.
static size_t find_name(sinew_module *module, const sinew_sheet *sheet, const sinew_value *choice, name_test *fits) {
    size_t found = 0;
    for (const sinew_heading *heading = sheet->heading; heading; heading = heading->above)
        for (size_t number = 1; number <= heading->count; number++) {
            if (!fits(heading->names[number - 1], choice->text) || found == number) continue;
            if (found)
                sinew_fail(module, &choice->place, "'%s' names both column %zu and column %zu; give its number",
                           choice->text, found, number);
            found = number;
        }
    return found;
}

static const char *list_names(sinew_module *module, const sinew_sheet *sheet) {
    const char *list = "";
    int rows = 0;
    for (const sinew_heading *heading = sheet->heading; heading && rows++ < 2; heading = heading->above) {
        const char *row = "";
        for (size_t k = 0; k < sheet->width && k < MOST_LISTED; k++)
            row = sinew_format(module, "%s%s'%s'", row, k ? ", " : "", sinew_name_in(heading, k));
        list = sinew_format(module, "%s%s%s%s", row, sheet->width > MOST_LISTED ? " and more" : "",
                            *list ? ", above " : "", list);
    }
    return list;
}

static size_t by_position(sinew_module *module, const sinew_sheet *sheet, const char *file, const sinew_value *choice) {
    size_t number = sinew_whole_number(module, choice, 1);
    if (sheet->counters && number != 2)
        sinew_fail(module, &choice->place,
                   "'%s' begins with row numbers, which column %zu may or may not count; give its name, one of %s",
                   file, number, list_names(module, sheet));
    return number;
}

// Digits may be a column's name as well as its position.
static size_t by_digits(sinew_module *module, const sinew_sheet *sheet, const char *file, const sinew_value *choice) {
    size_t named = find_name(module, sheet, choice, is_same_number);
    if (!named) return by_position(module, sheet, file, choice);
    double position = sinew_number(module, choice);
    if (position >= 1 && position <= (double)sheet->width && position != (double)named)
        sinew_fail(module, &choice->place,
                   "in '%s', %s is both a column's number and the name of column %zu; a number in brackets is never a "
                   "name, so write (%s) or (%zu)",
                   file, choice->text, named, choice->text, named);
    return named;
}

static size_t column_number(sinew_module *module, const sinew_sheet *sheet, const char *file,
                            const sinew_value *choice) {
    const char *text = sinew_text(module, choice);
    if (text[strspn(text, "0123456789")] == '\0') return by_digits(module, sheet, file, choice);
    size_t number = find_name(module, sheet, choice, is_same);
    if (!number) number = find_name(module, sheet, choice, is_same_but_for_unit);
    if (!number) number = find_name(module, sheet, choice, is_like);
    if (!number) number = find_name(module, sheet, choice, is_same_number);
    if (number) return number;
    if (!sheet->has_gaps && sinew_is_number(module, choice)) return by_position(module, sheet, file, choice);
    if (!sheet->heading)
        sinew_fail(module, &choice->place,
                   "'%s' has no header with a name for each of its %zu columns; give the column's number", file,
                   sheet->width);
    sinew_fail(module, &choice->place, "'%s' has no column '%s'; it has %s", file, text, list_names(module, sheet));
}

size_t sinew_choose_column(sinew_module *module, const sinew_sheet *sheet, const sinew_value *file,
                           const sinew_value *choice, size_t otherwise) {
    size_t number = choice ? column_number(module, sheet, file->text, choice) : otherwise + 1;
    if (choice && number > sheet->width)
        sinew_fail(module, &choice->place, "'%s' has %zu columns, so there is no column %zu", file->text, sheet->width,
                   number);
    const sinew_sheet_column *column = &sheet->columns[number - 1];
    if (!column->flaw) return number - 1;
    const sinew_source *source = sinew_plain_text(module, sinew_read_input(module, file)); // again, to show the line
    if (column->flaw_offset > source->size) sinew_fail(module, &file->place, "%s", column->flaw);
    sinew_place place = sinew_place_in(source, source->text + column->flaw_offset);
    sinew_fail(module, &place, "%s", column->flaw);
}
