#include "plots.h"

#include "pack.h"
#include "thinning.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_ROWS = 16, MOST_ROWS = 20000, MOST_EXACT_COLUMNS = 200, MOST_STATES = 12, LABEL_SIZE = 256 };

struct plots {
    const sinew_log *logs;
    thinned_rows *series;
    size_t count, precision;

    // The log that stands in for none.
    sinew_log states;
    size_t places[1 + MOST_STATES];
    const char *labels[1 + MOST_STATES], *units[1 + MOST_STATES];
    char label_text[1 + MOST_STATES][LABEL_SIZE];
};

void add_row(plots *all, size_t log, const double *row) {
    keep_row(&all->series[log], row);
}

// ---- States, for a scene without logs ----

static void label_state(char *label, const sinew_kind *kind, size_t row, const sinew_column *column, size_t axis) {
    size_t index = kind->instances ? kind->instances[row] : row;
    const sinew_naming *naming = kind->namings;
    for (; index >= naming->count; naming++) index -= naming->count;
    char subscript[32] = "", component[32] = "";
    if (naming->indexed) snprintf(subscript, sizeof subscript, "[%zu]", index);
    if (column->columns)
        snprintf(component, sizeof component, "[%u][%u]", (unsigned)(axis / column->columns),
                 (unsigned)(axis % column->columns));
    else if (column->width > 3 || column->shape == SINEW_ARRAY)
        snprintf(component, sizeof component, "[%zu]", axis);
    else if (column->width > 1)
        snprintf(component, sizeof component, ".%c", "xyz"[axis]);
    snprintf(label, LABEL_SIZE, "%.120s%s.%.60s%s", naming->path, subscript, column->name, component);
}

static void choose_states(plots *all, const sinew_kind *kind) {
    size_t *count = &all->states.columns;
    for (size_t row = 0; row < kind->rows && *count <= MOST_STATES; row++)
        for (const sinew_column *column = kind->columns; column < kind->columns + kind->column_count; column++)
            for (size_t axis = 0; column->role == SINEW_STATE && axis < column->width && *count <= MOST_STATES;
                 axis++) {
                label_state(all->label_text[*count], kind, row, column, axis);
                all->labels[*count] = all->label_text[*count];
                all->units[*count] = column->unit;
                all->places[(*count)++] = column->first + axis * column->stride + row;
            }
}

void add_states(plots *all, double time, const double *numbers) {
    double row[1 + MOST_STATES] = {time};
    for (size_t k = 1; k < all->states.columns; k++) row[k] = numbers[all->places[k]];
    add_row(all, 0, row);
}

// ---- The whole ----

static size_t adopt(plots *all, const sinew_scene *scene) {
    all->logs = scene->log_count ? scene->logs : &all->states;
    all->states = (sinew_log){"states", all->labels, all->units, 1};
    all->labels[0] = "t";
    all->units[0] = "s";
    for (size_t k = 0; !scene->log_count && k < scene->kind_count; k++) choose_states(all, &scene->kinds[k]);
    return scene->log_count ? scene->log_count : 1;
}

plots *make_plots(const sinew_scene *scene, size_t budget) {
    plots *all = zeroed(1, sizeof *all);
    all->count = adopt(all, scene);
    size_t columns = 1;
    for (size_t k = 0; k < all->count; k++) columns += all->logs[k].columns;
    all->precision = columns > MOST_EXACT_COLUMNS ? FINE : EXACT;
    const double capacity = fmin(fmax((double)budget / (double)(columns * all->precision), FEWEST_ROWS), MOST_ROWS);
    all->series = zeroed(all->count, sizeof *all->series);
    for (size_t k = 0; k < all->count; k++) all->series[k] = make_rows(all->logs[k].columns, (size_t)capacity);
    return all;
}

bool refit_plots(plots *all, const sinew_scene *scene) {
    bool fits = adopt(all, scene) == all->count;
    for (size_t k = 0; fits && k < all->count; k++) fits = all->logs[k].columns == all->series[k].columns;
    return fits;
}

void free_plots(plots *all) {
    if (!all) return;
    for (size_t k = 0; k < all->count; k++) free_rows(&all->series[k]);
    free(all->series);
    free(all);
}

// The first column, the time, is always exact.
void describe_numbers(json *out, const double *numbers, size_t rows, size_t columns, size_t precision) {
    unsigned char *bytes = zeroed(packed_size(rows, EXACT) + columns * packed_size(rows, precision), 1), *end = bytes;
    double *column = zeroed(rows, sizeof *column);
    for (size_t k = 0; k < columns; k++) {
        for (size_t row = 0; row < rows; row++) column[row] = numbers[row * columns + k];
        end = pack(end, column, rows, k == 0 ? EXACT : precision);
    }
    json_count(out, "rows", rows);
    json_count(out, "precision", precision);
    json_bytes(out, "data", bytes, (size_t)(end - bytes));
    free(column);
    free(bytes);
}

void describe_plots(json *out, const plots *all) {
    json_open(out, "tables", '[');
    for (size_t k = 0; k < all->count; k++) {
        const thinned_rows *kept = &all->series[k];
        json_open(out, NULL, '{');
        json_text(out, "name", all->logs[k].path);
        json_texts(out, "labels", all->logs[k].labels, kept->columns);
        json_texts(out, "units", all->logs[k].units, kept->columns);
        json_number(out, "seen", (double)kept->seen);
        json_flag(out, "lacksPeaks", kept->lacks_peaks);
        describe_numbers(out, kept->numbers, kept->count, kept->columns, all->precision);
        json_close(out, '}');
    }
    json_close(out, ']');
}
