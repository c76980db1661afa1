// Rows as HDF5: one dataset for each entry. The file is opened for each chunk and closed again, so that thousands of
// Trackers hold no HDF5 caches.
#include "format.h"
#include "hdf5_driver.h"
#include <string.h>

enum {
    MAX_RANK = 3,
    MOST_CHUNK_ROWS = 2048,
    SAMPLED_ROWS = 16,
    BATCH_BYTES = 1 << 20,
    DATASET_BYTES = 16384, // that take about as long to write as a dataset takes to open
};

typedef struct dataset {
    const char *name, *unit;
    int rank;
    hsize_t shape[MAX_RANK]; // with no rows yet
    size_t first, columns;
} dataset;

typedef struct hdf5_writer {
    sinew_hdf5 library;
    sinew_output *output;
    dataset *datasets;
    size_t dataset_count, columns;
    size_t chunk_rows, written_rows, buffered_rows;
    double *rows, *picked; // the buffer, and one dataset's part of it
    bool started;
} hdf5_writer;

// ---- Setting up ----

static const char *keep_text(sinew_module *module, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(sinew_allocate(module, size, 1), text, size);
}

static dataset describe(sinew_module *module, const sinew_tracked *entry) {
    const sinew_probe *probe = entry->probe;
    if (strchr(entry->name, '/'))
        sinew_fail(module, entry->place, "'%s' cannot name an HDF5 dataset, as it holds a '/'; give it another name",
                   entry->name);
    dataset set = {keep_text(module, entry->name), keep_text(module, probe->unit), .rank = 1,
                   .columns = probe->elements * probe->width};
    if (probe->selection || probe->elements != 1) set.shape[set.rank++] = probe->elements;
    if (probe->width != 1) set.shape[set.rank++] = probe->width;
    return set;
}

static void *create(sinew_module *module, const sinew_row_layout *layout) {
    hdf5_writer *writer = sinew_allocate(module, 1, sizeof *writer);
    sinew_hdf5_load(module, layout->file_place, &writer->library);
    writer->output = layout->output;
    writer->columns = layout->columns;
    writer->dataset_count = layout->entry_count + 1;
    writer->datasets = sinew_allocate(module, writer->dataset_count, sizeof *writer->datasets);
    writer->datasets[0] = (dataset){"t", "s", .rank = 1, .columns = 1};
    for (size_t k = 0; k < layout->entry_count; k++) writer->datasets[k + 1] = describe(module, &layout->entries[k]);

    size_t row_bytes = layout->columns * sizeof(double);
    size_t rows = (BATCH_BYTES + writer->dataset_count * DATASET_BYTES) / row_bytes + 1;
    writer->chunk_rows = rows < MOST_CHUNK_ROWS ? rows : MOST_CHUNK_ROWS;
    size_t widest = 0, first = 0;
    for (dataset *set = writer->datasets; set < writer->datasets + writer->dataset_count; first += set++->columns) {
        set->first = first;
        if (set->columns > widest) widest = set->columns;
    }
    // In one block and row by row, so that a short run touches little of it.
    writer->rows = sinew_allocate(module, writer->chunk_rows, row_bytes);
    writer->picked = sinew_allocate(module, writer->chunk_rows * widest, sizeof(double));
    return writer;
}

// ---- Calls to HDF5, under sinew_hdf5_visit() ----

static void add_units(const sinew_hdf5 *hdf5, hid_t file, const dataset *set) {
    hid_t target = hdf5->H5Dopen2(file, set->name, H5P_DEFAULT);
    hid_t text = hdf5->H5Tcopy(*hdf5->H5T_C_S1_g);
    hdf5->H5Tset_size(text, H5T_VARIABLE);
    hdf5->H5Tset_cset(text, H5T_CSET_UTF8);
    hid_t scalar = hdf5->H5Screate(H5S_SCALAR);
    hid_t attribute = hdf5->H5Acreate2(target, "units", text, scalar, H5P_DEFAULT, H5P_DEFAULT);
    hdf5->H5Awrite(attribute, text, (const void *)&set->unit);
    hdf5->H5Idec_ref(attribute);
    hdf5->H5Idec_ref(scalar);
    hdf5->H5Idec_ref(text);
    hdf5->H5Dclose(target);
}

static void create_dataset(const hdf5_writer *writer, hid_t file, const dataset *set) {
    const sinew_hdf5 *hdf5 = &writer->library;
    hsize_t chunk[MAX_RANK] = {writer->chunk_rows}, largest[MAX_RANK] = {H5S_UNLIMITED};
    // A selection may be empty, but a chunk may not.
    for (int axis = 1; axis < set->rank; axis++) chunk[axis] = largest[axis] = set->shape[axis] ? set->shape[axis] : 1;
    hid_t space = hdf5->H5Screate_simple(set->rank, set->shape, largest);
    hid_t options = hdf5->H5Pcreate(*hdf5->H5P_CLS_DATASET_CREATE_ID_g);
    hdf5->H5Pset_chunk(options, set->rank, chunk);
    hdf5->H5Pset_obj_track_times(options, false); // the same run gives the same bytes
    hid_t made =
        hdf5->H5Dcreate2(file, set->name, *hdf5->H5T_NATIVE_DOUBLE_g, space, H5P_DEFAULT, options, H5P_DEFAULT);
    hdf5->H5Dclose(made);
    hdf5->H5Idec_ref(options);
    hdf5->H5Idec_ref(space);
}

static const double *pick(const hdf5_writer *writer, const dataset *set) {
    double *to = writer->picked;
    for (size_t row = 0; row < writer->buffered_rows; row++)
        for (size_t k = 0; k < set->columns; k++) *to++ = writer->rows[row * writer->columns + set->first + k];
    return writer->picked;
}

static void resize_dataset(const hdf5_writer *writer, hid_t file, const dataset *set) {
    const sinew_hdf5 *hdf5 = &writer->library;
    const hsize_t first[MAX_RANK] = {writer->written_rows};
    const hsize_t added[MAX_RANK] = {writer->buffered_rows, set->shape[1], set->shape[2]};
    const hsize_t whole[MAX_RANK] = {first[0] + added[0], set->shape[1], set->shape[2]};
    hid_t target = hdf5->H5Dopen2(file, set->name, H5P_DEFAULT);
    hdf5->H5Dset_extent(target, whole);
    if (set->columns > 0 && writer->buffered_rows > 0) {
        hid_t from = hdf5->H5Screate_simple(set->rank, added, NULL),
              to = hdf5->H5Screate_simple(set->rank, whole, NULL);
        hdf5->H5Sselect_hyperslab(to, H5S_SELECT_SET, first, NULL, added, NULL);
        hdf5->H5Dwrite(target, *hdf5->H5T_NATIVE_DOUBLE_g, from, to, H5P_DEFAULT, pick(writer, set));
        hdf5->H5Idec_ref(from);
        hdf5->H5Idec_ref(to);
    }
    hdf5->H5Dclose(target);
}

// The units come last, so that their text does not part the datasets' headers.
static void create_datasets(void *context, hid_t file) {
    const hdf5_writer *writer = context;
    for (size_t k = 0; k < writer->dataset_count; k++) create_dataset(writer, file, &writer->datasets[k]);
    for (size_t k = 0; k < writer->dataset_count; k++) add_units(&writer->library, file, &writer->datasets[k]);
}

// Leaves each with the written rows and then the buffered ones.
static void resize_datasets(void *context, hid_t file) {
    const hdf5_writer *writer = context;
    for (size_t k = 0; k < writer->dataset_count; k++) resize_dataset(writer, file, &writer->datasets[k]);
}

// ---- Writing ----

static void change_file(sinew_module *module, hdf5_writer *writer, sinew_hdf5_purpose purpose) {
    const sinew_hdf5_failure failure =
        sinew_hdf5_visit(module, &writer->library, sinew_open_output(module, writer->output), purpose,
                         purpose == SINEW_HDF5_CREATE ? create_datasets : resize_datasets, writer);
    if (failure.cause) sinew_fail_to_write(module, writer->output, failure.cause);
    sinew_rest_output(writer->output);
    writer->started = true;
    writer->written_rows += writer->buffered_rows;
    writer->buffered_rows = 0;
}

static void append(sinew_module *module, void *context, const double *row) {
    hdf5_writer *writer = context;
    bool ends_chunk =
        writer->buffered_rows > 0 && (writer->written_rows + writer->buffered_rows) % writer->chunk_rows == 0;
    if (!writer->started) change_file(module, writer, SINEW_HDF5_CREATE);
    if (ends_chunk) change_file(module, writer, SINEW_HDF5_EXTEND);
    memcpy(writer->rows + writer->buffered_rows++ * writer->columns, row, writer->columns * sizeof *row);
}

static void flush(sinew_module *module, void *context) {
    hdf5_writer *writer = context;
    if (writer->buffered_rows > 0) change_file(module, writer, SINEW_HDF5_EXTEND);
}

// ---- Checkpoints: lengths are in rows, and a digest is of some spread evenly from the first to the last ----

typedef struct sampling {
    const hdf5_writer *writer;
    uint64_t length, digest;
    double *numbers;
} sampling;

static void sample_dataset(sampling *sample, hid_t file, const dataset *set) {
    const sinew_hdf5 *hdf5 = &sample->writer->library;
    const hsize_t row[MAX_RANK] = {1, set->shape[1], set->shape[2]};
    const uint64_t count = sample->length < SAMPLED_ROWS ? sample->length : SAMPLED_ROWS;
    hid_t source = hdf5->H5Dopen2(file, set->name, H5P_DEFAULT);
    hid_t from = hdf5->H5Dget_space(source), to = hdf5->H5Screate_simple(set->rank, row, NULL);
    for (uint64_t k = 0; set->columns > 0 && k < count && hdf5->H5Sget_simple_extent_ndims(from) == set->rank; k++) {
        const hsize_t first[MAX_RANK] = {k == 0 ? 0 : k * (sample->length - 1) / (count - 1)};
        hdf5->H5Sselect_hyperslab(from, H5S_SELECT_SET, first, NULL, row, NULL);
        hdf5->H5Dread(source, *hdf5->H5T_NATIVE_DOUBLE_g, to, from, H5P_DEFAULT, sample->numbers);
        sample->digest = sinew_digest(sample->digest, sample->numbers, set->columns * sizeof(double));
    }
    hdf5->H5Idec_ref(from);
    hdf5->H5Idec_ref(to);
    hdf5->H5Dclose(source);
}

static void sample_file(void *context, hid_t file) {
    sampling *sample = context;
    for (size_t k = 0; k < sample->writer->dataset_count; k++)
        sample_dataset(sample, file, &sample->writer->datasets[k]);
}

static uint64_t length_of(const void *context) {
    const hdf5_writer *writer = context;
    return writer->written_rows + writer->buffered_rows;
}

static uint64_t digest(sinew_module *module, void *context, int descriptor, uint64_t length) {
    hdf5_writer *writer = context;
    sampling sample = {writer, length, SINEW_EMPTY_DIGEST, sinew_scratch(module, writer->columns, sizeof(double))};
    if (descriptor < 0) return 0;
    const sinew_hdf5_failure failure =
        sinew_hdf5_visit(module, &writer->library, descriptor, SINEW_HDF5_READ, sample_file, &sample);
    if (failure.of_system)
        sinew_fail(module, NULL, "cannot read '%s': %s", sinew_output_path(writer->output), failure.cause);
    return failure.cause ? 0 : sample.digest;
}

static sinew_file_mark opening(sinew_module *module, void *context, const double *row) {
    (void)module;
    const hdf5_writer *writer = context;
    return (sinew_file_mark){1, sinew_digest(SINEW_EMPTY_DIGEST, row, writer->columns * sizeof *row)};
}

static void rewind_to(sinew_module *module, void *context, uint64_t length) {
    hdf5_writer *writer = context;
    writer->written_rows = length;
    writer->buffered_rows = 0;
    if (length > 0 || writer->started) change_file(module, writer, SINEW_HDF5_SHRINK);
}

const sinew_file_format sinew_hdf5_format = {create, append, flush, length_of, digest, opening, rewind_to};
