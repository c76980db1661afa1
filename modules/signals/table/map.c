#include "sheet.h"

#include <sinew/module.h>
#include <sinew/units.h>
#include <string.h>

// The places of the rows or of the columns, ascending.
typedef struct axis {
    const double *places;
    size_t count;
    bool reversed; // in the file
    sinew_index index;
    const char *unit; // or NULL
} axis;

typedef struct grid {
    axis u, v;
    const sinew_sheet_column *columns; // as in the file: the first row and column are the axes
} grid;

SINEW_MODULE(Map, "Interpolates bilinearly in a file with two inputs, and holds the edges beyond it",
             SETTING(file, "a CSV or similar file, with u down its first column and v along its first row", REQUIRED),
             INPUT(real, u, "any", "the place down the first column", REQUIRED),
             INPUT(real, v, "any", "the place along the first row", REQUIRED),
             OUTPUT(real, y, "any", "the value there"), DATA(grid))

// ---- Reading ----

// `in` stands before the first row.
static axis read_axis(sinew_records in, const sinew_sheet *sheet, bool across) {
    const size_t count = (across ? sheet->width : sheet->rows) - 1;
    double *places = (double *)sinew_allocate(in.module, count, sizeof *places);
    for (size_t k = 0; k < count; k++) places[k] = sheet->columns[across ? k + 1 : 0].values[across ? 0 : k + 1];
    const bool falling = count > 1 && places[1] < places[0];
    for (size_t k = 1; k < count; k++) {
        if (falling ? places[k] < places[k - 1] : places[k] > places[k - 1]) continue;
        for (size_t row = 0; row <= (across ? 0 : k + 1); row++) sinew_next_row(&in);
        SINEW_FAIL_AT(&in, in.cells[across ? in.count - count + k : 0].start,
                      "%.15g follows %.15g in the first %s, which must only rise or only fall", places[k],
                      places[k - 1], across ? "row" : "column");
    }
    if (falling) sinew_reverse(places, count);
    return (axis){places, count, falling, sinew_make_index(in.module, places, count), NULL};
}

// The one in brackets, or else the last word, as in "speed_rpm" or "load/bar". A bare word counts only if it is not SI,
// and is no likely symbol of a quantity, as h, dT and Ts are.
static const char *unit_of_axis(sinew_module *module, sinew_cell name) {
    const char *unit = sinew_unit_in_name(module, name);
    if (unit) return unit;
    name = sinew_trim(name);
    for (const char *start = name.start; start + 1 < name.end; start++) {
        if (start > name.start && !strchr(" _/,", start[-1])) continue;
        const size_t length = (size_t)(name.end - start);
        char *word = (char *)memcpy(sinew_scratch(module, length + 1, 1), start, length);
        sinew_conversion read;
        if (strchr(word, ' ') || (length == 2 && strchr("adpyzEPTYZ", *word)) || !sinew_read_unit(word, &read))
            continue;
        return sinew_is_si(&read) ? NULL : (char *)memcpy(sinew_allocate(module, length + 1, 1), word, length);
    }
    return NULL;
}

// A corner such as "speed [rpm] \ load [bar]" converts nothing, but a value in SI must not meet it unawares.
static void read_corner(sinew_records in, grid *whole) {
    sinew_next_row(&in);
    if (in.count <= whole->v.count) return;
    const char *start = in.cells[0].start, *end = in.cells[in.count - whole->v.count - 1].end;
    const char *parting = memchr(start, '\\', (size_t)(end - start));
    if (!parting) return;
    const char *left_end = parting;
    while (left_end > start && left_end[-1] == ' ') left_end--;
    whole->u.unit = unit_of_axis(in.module, (sinew_cell){start, left_end});
    whole->v.unit = unit_of_axis(in.module, (sinew_cell){parting + 1, end});
}

static const void *read_grid(sinew_module *module, const sinew_source *file) {
    sinew_records in = sinew_start_records(module, file);
    sinew_sheet sheet = {0};
    sinew_find_grid_layout(&in, &sheet);
    const char *first_row = in.next;
    sinew_read_rows(&in, &sheet);
    for (const sinew_sheet_column *column = sheet.columns; column < sheet.columns + sheet.width; column++)
        if (column->flaw) SINEW_FAIL_AT(&in, in.source->text + column->flaw_offset, "%s", column->flaw);
    in.next = first_row;
    grid *whole = (grid *)sinew_allocate(module, 1, sizeof *whole);
    whole->v = read_axis(in, &sheet, true);
    whole->u = read_axis(in, &sheet, false);
    whole->columns = sheet.columns;
    read_corner(in, whole);
    return whole;
}

static const grid *open_grid(sinew_module *module) {
    return (const grid *)sinew_share_input(module, sinew_setting(module, "file"), read_grid);
}

static void declare_axis(sinew_module *module, const char *input, const char *unit) {
    sinew_conversion read;
    sinew_declare_unit(module, input, unit, unit && sinew_read_unit(unit, &read) && !sinew_is_si(&read));
}

SINEW_BUILD(Map) {
    const grid *whole = open_grid(module);
    declare_axis(module, "u", whole->u.unit);
    declare_axis(module, "v", whole->v.unit);
}

SINEW_CONNECT(Map) {
    grid *data = sinew_data(module, sizeof *data);
    *data = *open_grid(module);
    sinew_break_at_values(module, SINEW_KINKS, "u", data->u.places, data->u.count);
    sinew_break_at_values(module, SINEW_KINKS, "v", data->v.places, data->v.count);
    sinew_break_at_values(module, SINEW_LANDMARKS, "u", data->u.places, data->u.count);
    sinew_break_at_values(module, SINEW_LANDMARKS, "v", data->v.places, data->v.count);
}

// ---- Looking up ----

// The rows or columns of the file on either side of a place. Beyond an edge they are one.
typedef struct bracket {
    size_t sides[2];
    double share, density; // of the way from one to the other, and its derivative
} bracket;

static bracket bracket_of(const axis *along, double place) {
    const size_t above = sinew_count_up_to(&along->index, along->places, place);
    const size_t low = above > 0 ? above - 1 : 0, high = above < along->count ? above : low;
    bracket found = {
        {along->reversed ? along->count - low : low + 1, along->reversed ? along->count - high : high + 1}, 0, 0};
    if (low == high) return found;
    found.density = 1 / (along->places[high] - along->places[low]);
    found.share = (place - along->places[low]) / (along->places[high] - along->places[low]);
    return found;
}

typedef struct reading {
    double y, by_u, by_v;
} reading;

// In halves, whose difference cannot overflow.
static double between(double from, double to, double share) {
    return 2 * (from / 2 + share * (to / 2 - from / 2));
}

static __attribute__((noinline)) reading look_up(const grid *data, double u, double v) {
    if (isnan(u) || isnan(v)) return (reading){NAN, NAN, NAN};
    const bracket row = bracket_of(&data->u, u), column = bracket_of(&data->v, v);
    double values[2], rises[2];
    for (int side = 0; side < 2; side++) {
        const double *cells = data->columns[column.sides[side]].values;
        rises[side] = cells[row.sides[1]] - cells[row.sides[0]];
        values[side] = between(cells[row.sides[0]], cells[row.sides[1]], row.share);
    }
    return (reading){between(values[0], values[1], column.share),
                     row.density * (rises[0] + column.share * (rises[1] - rises[0])),
                     column.density * (values[1] - values[0])};
}

SINEW_UPDATE(Map) {
    self->y = look_up(self->data, self->u, self->v).y;
}

// NaN across a row or a column, where the slope jumps.
static double change_along(const axis *along, double place, double slope, double change) {
    return change == 0 ? 0 : sinew_is_listed(&along->index, along->places, place) ? (double)NAN : slope * change;
}

SINEW_TANGENT(Map) {
    const reading found = look_up(self->data, self->u, self->v);
    d->y = change_along(&self->data->u, self->u, found.by_u, d->u) +
           change_along(&self->data->v, self->v, found.by_v, d->v);
}
