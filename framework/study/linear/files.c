// A linear model's files: dense CSV with named rows and columns, or for a large one, Matrix Market with lists of names.
#include "study/linear/matrices.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum { MATRICES = 4, MOST_FILES = 7 };

static const char *const dense_names[] = {"A.csv", "B.csv", "C.csv", "D.csv", "modes.csv", NULL};
static const char *const sparse_names[] = {"A.mtx",      "B.mtx",      "C.mtx",       "D.mtx",
                                           "states.csv", "inputs.csv", "outputs.csv", NULL};

static bool is_large(const sinew_linear_model *result) {
    return result->a.rows.count > SINEW_MOST_MODAL_STATES;
}

sinew_output **sinew_claim_linear_files(sinew_model *model, const sinew_linear_model *result) {
    sinew_output **outputs = SINEW_NEW(&model->scratch, sinew_output *, MOST_FILES + 1);
    const char *const *names = is_large(result) ? sparse_names : dense_names;
    for (size_t k = 0; names[k]; k++)
        outputs[k] = sinew_files_claim(model->spec->files, names[k], NULL, "linearize", result);
    sinew_files_check(model->spec->files);
    for (size_t k = 0; names[k]; k++) sinew_files_lock_output(model->spec->files, outputs[k]);
    return outputs;
}

static void put_number(FILE *file, const char *before, double number) {
    char text[SINEW_NUMBER_SIZE + 1];
    *sinew_print_number(text, number + 0.0) = '\0';
    fputs(before, file);
    fputs(text, file);
}

static void put_label(FILE *file, const char *before, const char *label, char *room) {
    *sinew_print_label(room, label) = '\0';
    fputs(before, file);
    fputs(room, file);
}

static void put_dense(FILE *file, const sinew_matrix *matrix, char *room) {
    fputs("name", file);
    for (size_t k = 0; k < matrix->columns.count; k++) put_label(file, ",", matrix->columns.names[k], room);
    for (size_t row = 0, next = 0; row < matrix->rows.count; row++) {
        put_label(file, "\n", matrix->rows.names[row], room);
        for (size_t column = 0; column < matrix->columns.count; column++) {
            const bool present = next < matrix->entry_count && matrix->entries[next].row == row &&
                                 matrix->entries[next].column == column;
            put_number(file, ",", present ? matrix->entries[next++].value : 0);
        }
    }
}

static void put_sparse(FILE *file, const sinew_matrix *matrix) {
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%zu %zu %zu", matrix->rows.count,
            matrix->columns.count, matrix->entry_count);
    for (size_t k = 0; k < matrix->entry_count; k++) {
        fprintf(file, "\n%u %u", matrix->entries[k].row + 1, matrix->entries[k].column + 1);
        put_number(file, " ", matrix->entries[k].value);
    }
}

static void put_names(FILE *file, sinew_labels labels, char *room) {
    fputs("index,name", file);
    for (size_t k = 0; k < labels.count; k++) {
        fprintf(file, "\n%zu", k + 1);
        put_label(file, ",", labels.names[k], room);
    }
}

static void put_modes(FILE *file, const sinew_linear_model *result) {
    fputs("real,imag,frequency,damping_ratio", file);
    for (const sinew_mode *mode = result->modes; mode < result->modes + result->mode_count; mode++) {
        put_number(file, "\n", mode->real);
        put_number(file, ",", mode->imaginary);
        put_number(file, ",", mode->frequency);
        put_number(file, ",", mode->damping_ratio);
    }
}

static void put_file(FILE *file, const sinew_linear_model *result, size_t index, char *room) {
    const sinew_matrix *matrices[MATRICES] = {&result->a, &result->b, &result->c, &result->d};
    const sinew_labels lists[] = {result->a.rows, result->d.columns, result->d.rows};
    if (index < MATRICES && is_large(result))
        put_sparse(file, matrices[index]);
    else if (index < MATRICES)
        put_dense(file, matrices[index], room);
    else if (is_large(result))
        put_names(file, lists[index - MATRICES], room);
    else
        put_modes(file, result);
    fputc('\n', file);
}

static size_t longest_of(sinew_labels labels, size_t longest) {
    for (size_t k = 0; k < labels.count; k++)
        if (strlen(labels.names[k]) > longest) longest = strlen(labels.names[k]);
    return longest;
}

static void write_file(sinew_model *model, sinew_output *output, const sinew_linear_model *result, size_t index,
                       char *room) {
    const int copy = dup(sinew_files_open(model->spec->files, output));
    FILE *file = copy >= 0 ? fdopen(copy, "w") : NULL;
    if (file) put_file(file, result, index, room);
    bool written = file && fflush(file) == 0 && !ferror(file);
    int cause = errno;
    if (!file && copy >= 0) close(copy);
    if (file && fclose(file) != 0 && written) written = false, cause = errno;
    if (!written)
        sinew_raise(&model->fault, SINEW_FAILED, NULL, "cannot write '%s': %s", sinew_output_path(output),
                    strerror(cause));
}

// No old file goes until all the new ones are whole.
void sinew_write_linear_files(sinew_model *model, sinew_output *const *outputs, sinew_linear_model *result,
                              sinew_arena *lasting) {
    const size_t longest = longest_of(result->a.rows, longest_of(result->d.rows, longest_of(result->d.columns, 0)));
    char *room = SINEW_NEW(&model->scratch, char, 2 * longest + sizeof "\"\"");
    const char **paths = SINEW_NEW(lasting, const char *, MOST_FILES);
    result->files.names = paths;
    for (size_t k = 0; outputs[k]; k++) {
        if (k == MATRICES && !is_large(result) && result->why_no_modes) continue;
        write_file(model, outputs[k], result, k, room);
        paths[result->files.count++] = sinew_print(lasting, "%s", sinew_output_path(outputs[k]));
    }
    for (size_t k = 0; outputs[k]; k++) sinew_files_publish_output(model->spec->files, outputs[k], true);
}
