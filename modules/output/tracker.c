// Tracker: turns `track` into columns, and hands each row to a file format.
#include "format.h"
#include <sinew/module.h>
#include <string.h>

#define uthash_malloc(size) sinew_scratch(module, 1, size)
#define uthash_free(pointer, size) (void)(pointer)
#include <uthash.h>

SINEW_MODULE(Tracker, "Writes variables and expressions to a CSV or HDF5 file as the run goes",
             SETTING(track, "a list of variables, selections and 'name: expression' entries", REQUIRED),
             SETTING(every,
                     "the time between rows, or a Table; by default dt for fixed steps, else a thousandth of the run",
                     POSITIVE),
             SETTING(file, "the file, in the output folder: .csv, .txt, .dat, .h5 or .hdf5; <name>.csv if left out"))

enum { BYTES_FOR_COLUMN = 110 }; // its label, its place in a row and its text

typedef struct tracker {
    const sinew_file_format *format;
    void *writer;
    const sinew_probe **probes;
    size_t probe_count, columns;
    sinew_output *output;
    uint64_t labels_digest;

    // A checkpoint leaves out closing rows, so that the resumed file is that of a run which never stopped.
    double *row;          // the latest on the period
    sinew_file_mark mark; // just after it; brought up to date only when needed
    bool at_mark;         // no closing row has followed
    bool resumed;         // and no row has been written since
    uint64_t kept_length; // of the resumed file; 0 if it is to be made, and then it starts with `row`
    bool owes_row;        // one is being taken, or else that failed
} tracker;

// ---- Entries ----

static bool is_time(const sinew_value *value) {
    if (value->kind != SINEW_TEXT) return false;
    const char *text = value->text + strspn(value->text, " ");
    return *text == 't' && text[1 + strspn(text + 1, " ")] == '\0';
}

static void check_name(sinew_module *module, const char *name, const sinew_place *place) {
    const char *objection = sinew_objection_to_label(name);
    if (objection) sinew_fail(module, place, "the column name '%s' %s", name, objection);
}

static size_t numbers_of(const sinew_probe *probe) {
    return probe->elements * probe->width;
}

static sinew_tracked track(sinew_module *module, sinew_row_layout *layout, const sinew_value *item, const char *name) {
    const sinew_place *place = name ? &item->key_place : &item->place;
    if (name) check_name(module, name, place);
    const sinew_probe *probe = sinew_add_probe(module, item, name);
    layout->columns += numbers_of(probe);
    sinew_check_room(module, layout->columns, BYTES_FOR_COLUMN, "columns", place);
    return (sinew_tracked){probe, name ? name : probe->name, place};
}

static void add_entries(sinew_module *module, sinew_row_layout *layout) {
    const sinew_value *list = sinew_list(module, sinew_setting(module, "track"));
    size_t most = 0, count = 0;
    for (size_t k = 0; k < list->count; k++) most += list->items[k].kind == SINEW_MAP ? list->items[k].count : 1;
    sinew_tracked *entries = sinew_scratch(module, most, sizeof *entries);
    layout->columns = 1;
    for (size_t index = 0; index < list->count; index++) {
        const sinew_value *item = &list->items[index];
        if (item->kind == SINEW_LIST)
            sinew_fail(module, &item->place, "a list inside 'track' needs a name, as in {position: [a.s, b.s]}");
        if (item->kind == SINEW_TEXT && !is_time(item)) entries[count++] = track(module, layout, item, NULL);
        for (size_t k = 0; item->kind == SINEW_MAP && k < item->count; k++) {
            const sinew_value *named = &item->items[k];
            if (strcmp(named->key, "t") != 0 || !is_time(named))
                entries[count++] = track(module, layout, named, named->key);
        }
    }
    layout->entries = entries;
    layout->entry_count = count;
}

// ---- Columns ----

typedef struct used_name {
    UT_hash_handle hh;
} used_name;

// NOLINTNEXTLINE(readability-function-cognitive-complexity,readability-function-size): uthash's macros
static void use_name(sinew_module *module, used_name **used, const char *name, const sinew_place *place) {
    used_name *entry = NULL;
    size_t length = strlen(name);
    HASH_FIND(hh, *used, name, length, entry);
    if (entry) sinew_fail(module, place, "'%s' is tracked twice; each column needs a name of its own", name);
    entry = sinew_scratch(module, 1, sizeof *entry);
    HASH_ADD_KEYPTR(hh, *used, name, length, entry);
}

static void label_columns(sinew_module *module, sinew_row_layout *layout) {
    const char **label = (const char **)sinew_scratch(module, layout->columns, sizeof *label);
    layout->labels = label;
    *label++ = "t";

    used_name *labels = NULL, *names = NULL;
    use_name(module, &labels, "t", NULL);
    use_name(module, &names, "t", NULL);
    for (size_t k = 0; k < layout->entry_count; k++) {
        const sinew_tracked *entry = &layout->entries[k];
        use_name(module, &names, entry->name, entry->place);
        for (size_t index = 0; index < numbers_of(entry->probe); index++, label++) {
            *label = sinew_probe_label(module, entry->probe, index);
            use_name(module, &labels, *label, entry->place);
        }
    }
}

// ---- The file ----

// Any other ending would promise a format that the file does not have.
static const sinew_file_format *format_of(sinew_module *module, const char *name, const sinew_place *place) {
    static const struct {
        const char *ending;
        const sinew_file_format *format;
    } known[] = {{".csv", &sinew_csv_format},
                 {".txt", &sinew_csv_format},
                 {".dat", &sinew_csv_format},
                 {".h5", &sinew_hdf5_format},
                 {".hdf5", &sinew_hdf5_format}};
    const char *ending = strrchr(name, '.');
    for (size_t k = 0; ending && k < sizeof known / sizeof *known; k++)
        if (sinew_same_letters(ending, known[k].ending, SIZE_MAX)) return known[k].format;
    sinew_fail(module, place,
               "cannot tell the format of '%s': end it in .csv, .txt or .dat for CSV, or in .h5 or "
               ".hdf5 for HDF5",
               name);
}

SINEW_CONNECT(Tracker) {
    tracker *data = sinew_data(module, sizeof *data);
    const sinew_value *file = sinew_setting(module, "file");
    const char *name = file ? sinew_text(module, file) : sinew_format(module, "%s.csv", sinew_path(module));
    sinew_row_layout layout = {.file_place = file ? &file->place : NULL};
    layout.output = sinew_claim_output(module, name, layout.file_place);
    data->format = format_of(module, name, layout.file_place);
    add_entries(module, &layout);
    label_columns(module, &layout);

    data->probe_count = layout.entry_count;
    data->probes = (const sinew_probe **)sinew_allocate(module, layout.entry_count, sizeof(const sinew_probe *));
    for (size_t k = 0; k < layout.entry_count; k++) data->probes[k] = layout.entries[k].probe;
    data->output = layout.output;
    data->columns = layout.columns;
    for (size_t k = 0; k < layout.columns; k++)
        data->labels_digest = sinew_digest(data->labels_digest, layout.labels[k], strlen(layout.labels[k]) + 1);
    data->row = sinew_allocate(module, layout.columns, sizeof *data->row);
    data->writer = data->format->create(module, &layout);
    sinew_observe_every(module, sinew_setting(module, "every"));
}

// ---- Rows ----

static void take_up_file(sinew_module *module, tracker *data) {
    data->format->rewind(module, data->writer, data->kept_length);
    if (data->kept_length == 0 && data->mark.length > 0) data->format->append(module, data->writer, data->row);
    data->at_mark = data->mark.length > 0;
    data->resumed = false;
}

static void update_mark(tracker *data) {
    if (data->at_mark) data->mark.length = data->format->length(data->writer);
}

static void check_no_gap(sinew_module *module, const tracker *data) {
    if (data->owes_row)
        sinew_fail(module, NULL, "'%s' lacks a row since an earlier failure, so the run cannot go on from here",
                   sinew_output_path(data->output));
}

SINEW_OBSERVE(Tracker) {
    tracker *data = sinew_data(module, sizeof *data);
    bool closing = sinew_is_closing(module);
    check_no_gap(module, data);
    data->owes_row = true;
    if (data->resumed) take_up_file(module, data);
    if (closing) update_mark(data);
    data->at_mark = !closing;
    double *row = closing ? sinew_scratch(module, data->columns, sizeof *row) : data->row, *number = row;
    *number++ = sinew_time(module);
    for (size_t k = 0; k < data->probe_count; k++) {
        sinew_probe_read(module, data->probes[k], number);
        number += numbers_of(data->probes[k]);
    }
    data->format->append(module, data->writer, row);
    data->owes_row = false;
}

SINEW_FLUSH(Tracker) {
    const tracker *data = sinew_data(module, sizeof *data);
    if (data->writer) data->format->flush(module, data->writer);
}

// ---- Checkpoints ----

static bool holds(sinew_module *module, const tracker *data, int descriptor, sinew_file_mark mark) {
    return mark.digest != 0 && data->format->digest(module, data->writer, descriptor, mark.length) == mark.digest;
}

// A file that begins with the checkpoint's last row was started by an earlier resumption, and goes on from that row.
static void examine_file(sinew_module *module, tracker *data) {
    int descriptor = sinew_examine_output(module, data->output);
    if (descriptor < 0) return;
    const sinew_file_mark opening = data->format->opening(module, data->writer, data->row);
    if (holds(module, data, descriptor, data->mark))
        data->kept_length = data->mark.length;
    else if (holds(module, data, descriptor, opening))
        data->kept_length = opening.length;
    sinew_rest_output(data->output);
    if (data->kept_length == 0)
        sinew_fail(module, NULL,
                   "'%s' does not hold the rows that had been written when the checkpoint was saved; move it away, or "
                   "resume into another output folder",
                   sinew_output_path(data->output));
}

static void mark_file(sinew_module *module, tracker *data) {
    update_mark(data);
    if (data->mark.length == 0) return;
    data->mark.digest =
        data->format->digest(module, data->writer, sinew_examine_output(module, data->output), data->mark.length);
    sinew_rest_output(data->output);
}

SINEW_ARCHIVE(Tracker) {
    tracker *data = sinew_data(module, sizeof *data);
    uint64_t labels_digest = data->labels_digest;
    sinew_keep(module, &labels_digest, sizeof labels_digest);
    if (labels_digest != data->labels_digest)
        sinew_fail(module, NULL, "its columns are not those of the checkpoint, or not in their order");
    if (!sinew_restoring(module)) check_no_gap(module, data);
    if (!sinew_restoring(module) && !data->resumed) mark_file(module, data);
    sinew_keep(module, &data->mark, sizeof data->mark);
    sinew_keep(module, data->row, data->columns * sizeof *data->row);
    if (!sinew_restoring(module)) return;
    data->resumed = true;
    data->kept_length = 0;
    data->owes_row = false;
    if (data->mark.length > 0) examine_file(module, data);
}
