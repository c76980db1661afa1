#include "study/findings.h"

#include "base/replace.h"

#include <math.h>

void sinew_open_findings(sinew_findings *file, const sinew_experiment *experiment, const char *name) {
    file->arena = experiment->arena;
    file->path = sinew_findings_path(experiment, name);
    if (file->path) sinew_files_lock_path(experiment->sim->spec.files, file->path, &file->lock);
}

static void put_cell(sinew_findings *file, const char *text) {
    for (; *text; text++) SINEW_APPEND(file->arena, file->text, *text);
    SINEW_APPEND(file->arena, file->text, ',');
}

static void put_label(sinew_findings *file, const char *label) {
    put_cell(file, sinew_csv_field(file->arena, label));
}

void sinew_put_number(sinew_findings *file, double number) {
    char text[SINEW_NUMBER_SIZE + 1] = "";
    if (!isnan(number)) *sinew_print_number(text, number + 0.0) = '\0';
    put_cell(file, text);
}

void sinew_end_with_labels(sinew_findings *file, const char *first, const char *const *labels, size_t count) {
    if (first) put_label(file, first);
    for (size_t k = 0; k < count; k++) put_label(file, labels[k]);
    file->text.items[file->text.count - 1] = '\n';
}

void sinew_end_with_numbers(sinew_findings *file, const char *first, const double *numbers, size_t count) {
    if (first) put_label(file, first);
    for (size_t k = 0; k < count; k++) sinew_put_number(file, numbers[k]);
    file->text.items[file->text.count - 1] = '\n';
}

void sinew_write_findings(const sinew_findings *file) {
    const int error = file->path ? sinew_replace_file(file->path, file->text.items, file->text.count) : 0;
    if (error)
        sinew_raise(file->arena->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", file->path, strerror(error));
}
