// Rows as comma-separated text. The file only ever grows by whole rows.
#include "format.h"
#include <errno.h>
#include <string.h>
#include <unistd.h>

// Narrow files get small buffers, because a model may have thousands of them.
enum { BATCH_PER_COLUMN = 4096, LARGEST_BATCH = 128 * 1024, SAMPLE = 64 * 1024 };

typedef struct csv_writer {
    sinew_output *output;
    size_t columns;
    const char *header;
    size_t header_length;
    char *text; // whole lines, not yet written; there is room for a row whenever `length` is below `batch`
    size_t length, batch;
    off_t file_size;
    bool started;
} csv_writer;

static void *create(sinew_module *module, const sinew_row_layout *layout) {
    size_t most = 0;
    for (size_t k = 0; k < layout->columns; k++) most += 2 * strlen(layout->labels[k]) + sizeof "\"\",";
    char *header = sinew_scratch(module, most, 1), *end = header;
    for (size_t k = 0; k < layout->columns; k++) {
        end = sinew_print_label(end, layout->labels[k]);
        *end++ = k + 1 < layout->columns ? ',' : '\n';
    }

    csv_writer *csv = sinew_allocate(module, 1, sizeof *csv);
    *csv = (csv_writer){.output = layout->output, .columns = layout->columns, .length = (size_t)(end - header)};
    csv->batch = csv->columns < LARGEST_BATCH / BATCH_PER_COLUMN ? csv->columns * BATCH_PER_COLUMN : LARGEST_BATCH;
    size_t room = csv->batch + csv->columns * (SINEW_NUMBER_SIZE + 1);
    csv->text = sinew_allocate(module, room > csv->length ? room : csv->length, 1);
    memcpy(csv->text, header, csv->length);
    csv->header = memcpy(sinew_allocate(module, csv->length, 1), header, csv->length);
    csv->header_length = csv->length;
    return csv;
}

static void drop_written(csv_writer *csv, size_t count) {
    csv->file_size += (off_t)count;
    csv->length -= count;
    memmove(csv->text, csv->text + count, csv->length);
}

// The rows that did not fit stay in the buffer, so a later flush can still save them.
static _Noreturn void fail_after(sinew_module *module, csv_writer *csv, int descriptor, size_t written) {
    const char *cause = strerror(errno);
    const char *last = memrchr(csv->text, '\n', written);
    drop_written(csv, last ? (size_t)(last + 1 - csv->text) : 0);
    if (ftruncate(descriptor, csv->file_size) != 0)
        cause = sinew_format(module, "%s; its last row may be cut short", cause);
    sinew_fail_to_write(module, csv->output, cause);
}

static void write_buffer(sinew_module *module, csv_writer *csv) {
    int descriptor = sinew_open_output(module, csv->output);
    for (size_t written = 0; written < csv->length;) {
        ssize_t count = pwrite(descriptor, csv->text + written, csv->length - written, csv->file_size + (off_t)written);
        if (count < 0 && errno != EINTR) fail_after(module, csv, descriptor, written);
        if (count > 0) written += (size_t)count;
    }
    drop_written(csv, csv->length);
    sinew_rest_output(csv->output);
}

static char *print_row(char *end, const double *row, size_t columns) {
    for (size_t k = 0; k < columns; k++) {
        end = sinew_print_number(end, row[k] + 0.0); // a force of -0 is just 0 to a reader
        *end++ = ',';
    }
    end[-1] = '\n';
    return end;
}

static void append(sinew_module *module, void *writer, const double *row) {
    csv_writer *csv = writer;
    // The header goes out at once, so that a file which cannot be written stops the run before it has cost anything.
    if (!csv->started || csv->length >= csv->batch) write_buffer(module, csv);
    csv->started = true;
    csv->length = (size_t)(print_row(csv->text + csv->length, row, csv->columns) - csv->text);
}

static void flush(sinew_module *module, void *writer) {
    csv_writer *csv = writer;
    if (csv->started && csv->length > 0) write_buffer(module, csv);
}

// ---- Checkpoints: lengths are in bytes, and a digest is of the first and the last SAMPLE of them ----

static uint64_t length_of(const void *writer) {
    const csv_writer *csv = writer;
    return (uint64_t)csv->file_size + csv->length;
}

static bool read_back(sinew_module *module, const csv_writer *csv, int descriptor, char *bytes, size_t size,
                      uint64_t offset) {
    ssize_t count = pread(descriptor, bytes, size, (off_t)offset);
    if (count < 0) sinew_fail(module, NULL, "cannot read '%s': %s", sinew_output_path(csv->output), strerror(errno));
    return count == (ssize_t)size;
}

static uint64_t digest(sinew_module *module, void *writer, int descriptor, uint64_t length) {
    size_t size = length < SAMPLE ? length : SAMPLE;
    char *ends = sinew_scratch(module, 2, size);
    bool whole = descriptor >= 0 && read_back(module, writer, descriptor, ends, size, 0) &&
                 read_back(module, writer, descriptor, ends + size, size, length - size);
    return whole ? sinew_digest(SINEW_EMPTY_DIGEST, ends, 2 * size) : 0;
}

static sinew_file_mark opening(sinew_module *module, void *writer, const double *row) {
    const csv_writer *csv = writer;
    char *text = sinew_scratch(module, csv->header_length + csv->columns * (SINEW_NUMBER_SIZE + 1), 1);
    size_t length = (size_t)(print_row(mempcpy(text, csv->header, csv->header_length), row, csv->columns) - text);
    size_t size = length < SAMPLE ? length : SAMPLE;
    return (sinew_file_mark){length,
                             sinew_digest(sinew_digest(SINEW_EMPTY_DIGEST, text, size), text + length - size, size)};
}

static void rewind_to(sinew_module *module, void *writer, uint64_t length) {
    csv_writer *csv = writer;
    if (ftruncate(sinew_open_output(module, csv->output), (off_t)length) != 0)
        sinew_fail_to_write(module, csv->output, strerror(errno));
    sinew_rest_output(csv->output);
    csv->file_size = (off_t)length;
    csv->started = length > 0;
    csv->length = csv->started ? 0 : csv->header_length;
    memcpy(csv->text, csv->header, csv->length);
}

const sinew_file_format sinew_csv_format = {create, append, flush, length_of, digest, opening, rewind_to};
