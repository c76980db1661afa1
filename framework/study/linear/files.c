// A linear model's files. The matrices are dense CSV with named rows and columns, or for a large model, Matrix Market
// with lists of names.
#include "study/linear/linearization.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

typedef struct sheet {
    FILE *file;
    const sinew_linear_model *result;
    char *room; // for any label
} sheet;

// ---- Cells ----

static void put_number(const sheet *out, const char *before, double number) {
    char text[SINEW_NUMBER_SIZE + 1] = "";
    if (!isnan(number)) *sinew_print_number(text, number + 0.0) = '\0';
    fputs_unlocked(before, out->file);
    fputs_unlocked(text, out->file);
}

static void put_row(const sheet *out, const double *numbers, size_t count) {
    for (size_t k = 0; k < count; k++) put_number(out, k > 0 ? "," : "\n", numbers[k]);
}

static void put_label(const sheet *out, const char *before, const char *label) {
    *sinew_print_label(out->room, label) = '\0';
    fputs(before, out->file);
    fputs(out->room, out->file);
}

// ---- Files, each with its place among its like ----

static const sinew_matrix *matrix_at(const sinew_linear_model *result, int which) {
    return (const sinew_matrix *[]){&result->a, &result->b, &result->c, &result->d}[which];
}

static void put_dense(const sheet *out, int which) {
    const sinew_matrix *matrix = matrix_at(out->result, which);
    fputs("name", out->file);
    for (size_t k = 0; k < matrix->columns.count; k++) put_label(out, ",", matrix->columns.names[k]);
    for (size_t row = 0, next = 0; row < matrix->rows.count; row++) {
        put_label(out, "\n", matrix->rows.names[row]);
        for (size_t column = 0; column < matrix->columns.count; column++) {
            const bool present = next < matrix->entry_count && matrix->entries[next].row == row &&
                                 matrix->entries[next].column == column;
            put_number(out, ",", present ? matrix->entries[next++].value : 0);
        }
    }
}

// Backwards from `end`. printf would take as long as finding the matrix.
static char *print_index(char *end, char before, uint32_t index) {
    for (index++; index > 0; index /= 10) *--end = (char)('0' + index % 10);
    *--end = before;
    return end;
}

static void put_sparse(const sheet *out, int which) {
    const sinew_matrix *matrix = matrix_at(out->result, which);
    fprintf(out->file, "%%%%MatrixMarket matrix coordinate real general\n%zu %zu %zu", matrix->rows.count,
            matrix->columns.count, matrix->entry_count);
    for (size_t k = 0; k < matrix->entry_count; k++) {
        const sinew_matrix_entry entry = matrix->entries[k];
        char line[2 * SINEW_NUMBER_SIZE], *middle = line + SINEW_NUMBER_SIZE - 1;
        const char *first = print_index(print_index(middle, ' ', entry.column), '\n', entry.row);
        *middle = ' ';
        fwrite_unlocked(first, 1, (size_t)(sinew_print_number(middle + 1, entry.value) - first), out->file);
    }
}

static void put_names(const sheet *out, int which) {
    const sinew_labels labels =
        (sinew_labels[]){out->result->a.rows, out->result->d.columns, out->result->d.rows}[which];
    fputs("index,name", out->file);
    for (size_t k = 0; k < labels.count; k++) {
        fprintf(out->file, "\n%zu", k + 1);
        put_label(out, ",", labels.names[k]);
    }
}

static void put_modes(const sheet *out, int which) {
    (void)which;
    fputs("real,imag,frequency,damping_ratio", out->file);
    for (size_t k = 0; k < out->result->mode_count; k++) {
        const sinew_mode *mode = &out->result->modes[k];
        put_row(out, (double[]){mode->real, mode->imaginary, mode->frequency, mode->damping_ratio}, 4);
    }
}

static void put_shapes(const sheet *out, int which) {
    const sinew_shapes *shapes = &out->result->shapes;
    const size_t width = shapes->columns.count;
    for (size_t k = 0; k < width; k++) put_label(out, k > 0 ? "," : "", shapes->columns.names[k]);
    for (size_t k = 0; k < shapes->count; k++)
        put_row(out, (which ? shapes->imaginary : shapes->real) + k * width, width);
}

static void put_response(const sheet *out, int which) {
    (void)which;
    const sinew_response *response = &out->result->response;
    const sinew_labels inputs = out->result->d.columns, outputs = out->result->d.rows;
    fputs("frequency,input,output,magnitude,phase", out->file);
    for (size_t k = 0; k < response->count * inputs.count * outputs.count; k++) {
        put_number(out, "\n", response->frequencies[k / outputs.count / inputs.count]);
        put_label(out, ",", inputs.names[k / outputs.count % inputs.count]);
        put_label(out, ",", outputs.names[k % outputs.count]);
        put_number(out, ",", response->magnitudes[k]);
        put_number(out, ",", response->phases[k]);
    }
}

static void put_margins(const sheet *out, int which) {
    (void)which;
    const sinew_margins *margins = &out->result->margins;
    fputs("gain_margin,phase_margin,gain_margin_frequency,phase_margin_frequency", out->file);
    put_row(out, (double[]){margins->gain, margins->phase, margins->gain_frequency, margins->phase_frequency}, 4);
}

// ---- Which of them ----

typedef enum subject { DENSE, SPARSE, MODES, SHAPES, RESPONSE, MARGINS } subject;

static const struct {
    const char *name;
    void (*put)(const sheet *out, int which);
    subject subject;
    int which;
} files[] = {
    {"A.csv", put_dense, DENSE, 0},
    {"B.csv", put_dense, DENSE, 1},
    {"C.csv", put_dense, DENSE, 2},
    {"D.csv", put_dense, DENSE, 3},
    {"A.mtx", put_sparse, SPARSE, 0},
    {"B.mtx", put_sparse, SPARSE, 1},
    {"C.mtx", put_sparse, SPARSE, 2},
    {"D.mtx", put_sparse, SPARSE, 3},
    {"states.csv", put_names, SPARSE, 0},
    {"inputs.csv", put_names, SPARSE, 1},
    {"outputs.csv", put_names, SPARSE, 2},
    {"modes.csv", put_modes, MODES, 0},
    {"shapes.csv", put_shapes, SHAPES, 0},
    {"shapes_imag.csv", put_shapes, SHAPES, 1},
    {"response.csv", put_response, RESPONSE, 0},
    {"margins.csv", put_margins, MARGINS, 0},
};

enum { FILE_COUNT = sizeof files / sizeof *files };

sinew_output **sinew_claim_linear_files(const sinew_linearization *job) {
    const sinew_linear_request *request = job->request;
    const bool finite = !job->result->has_delays, large = job->kept.count > SINEW_MOST_MODAL_STATES;
    const bool wanted[] = {[DENSE] = finite && !large,
                           [SPARSE] = finite && large,
                           [MODES] = finite && (!large || request->modes > 0),
                           [SHAPES] = request->modes > 0,
                           [RESPONSE] = request->frequencies != NULL,
                           [MARGINS] = request->loop != NULL};
    sinew_files *all = job->sim->spec.files;
    sinew_output **outputs = SINEW_NEW(&job->sim->model.scratch, sinew_output *, FILE_COUNT);
    for (size_t k = 0; k < FILE_COUNT; k++)
        if (wanted[files[k].subject])
            outputs[k] = sinew_files_claim(all, files[k].name, NULL, "linearize", job->result);
    sinew_files_check(all);
    for (size_t k = 0; k < FILE_COUNT; k++)
        if (outputs[k]) sinew_files_lock_output(all, outputs[k]);
    return outputs;
}

static size_t longest_of(sinew_labels labels, size_t longest) {
    for (size_t k = 0; k < labels.count; k++)
        if (strlen(labels.names[k]) > longest) longest = strlen(labels.names[k]);
    return longest;
}

static void write_file(sinew_model *model, sinew_output *output, sheet out, size_t index) {
    const int copy = dup(sinew_files_open(model->spec->files, output));
    FILE *file = out.file = copy >= 0 ? fdopen(copy, "w") : NULL;
    if (file) files[index].put(&out, files[index].which), fputc('\n', file);
    bool written = file && fflush(file) == 0 && !ferror(file);
    int cause = errno;
    if (!file && copy >= 0) close(copy);
    if (file && fclose(file) != 0 && written) written = false, cause = errno;
    if (!written)
        sinew_raise(&model->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", sinew_output_path(output),
                    strerror(cause));
}

// No old file goes until all the new ones are whole.
void sinew_write_linear_files(const sinew_linearization *job, sinew_output *const *outputs) {
    sinew_model *model = &job->sim->model;
    sinew_linear_model *result = job->result;
    const size_t longest = longest_of(result->a.rows, longest_of(result->d.rows, longest_of(result->d.columns, 0)));
    const sheet out = {.result = result, .room = SINEW_NEW(&model->scratch, char, 2 * longest + sizeof "'\"\"")};
    const char **paths = SINEW_NEW(job->lasting, const char *, FILE_COUNT);
    result->files.names = paths;
    for (size_t k = 0; k < FILE_COUNT; k++) {
        if (!outputs[k] || (files[k].subject == MODES && result->why_no_modes)) continue;
        write_file(model, outputs[k], out, k);
        paths[result->files.count++] = sinew_print(job->lasting, "%s", sinew_output_path(outputs[k]));
    }
    for (size_t k = 0; k < FILE_COUNT; k++)
        if (outputs[k]) sinew_files_publish_output(model->spec->files, outputs[k], true);
}
