// sinew._core: the C API as a Python type. The package beside it gives the calls their Python form.
//
// A call lies between enter() and leave(), which keep every other out, whatever its thread. Work that may last lets go
// of the GIL, and its callbacks touch no Python object unless they take the GIL again.
#ifndef SINEW_PYTHON_CORE_H
#define SINEW_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <sinew/inspect.h>
#include <stdlib.h>
#include <string.h>

// Numbers, row after row.
typedef struct table {
    double *numbers;
    size_t columns, rows, capacity;
} table;

typedef struct core {
    PyObject ob_base;
    sinew_sim *sim;   // NULL once closed
    PyObject *places; // by path: its handle and shape, as bytes
    table *logs;      // what the Trackers have seen since the start
    size_t log_count;
    bool logs_known;    // they are those of the present model
    bool writes_files;  // there is an output folder
    bool has_run;       // since the start, so a file would lack its beginning
    bool was_written;   // since the start, through a handle
    const char *hinted; // the latest lack that was warned of

    // Of the present call.
    bool busy;
    PyThreadState *thread; // while the GIL is let go
    PyObject *progress;    // borrowed, or NULL
    bool interrupted;      // a callback has set an exception
    struct recording *record;
} core;

extern PyObject *model_error, *run_error;

// ---- calls.c ----

bool enter(core *self);
// Ends the call, and returns `result`.
static inline PyObject *leave(core *self, PyObject *result) {
    self->busy = false;
    return result;
}
// Raises the library's error unless `status` is SINEW_OK.
bool succeeded(const core *self, sinew_status status);
// Ends a call that has no result.
PyObject *leave_with(core *self, sinew_status status);

// `progress` is NULL, None, or a function that takes the part that is done.
void release_gil(core *self, PyObject *progress);
// Takes the GIL again. Then as succeeded(), but an exception from a callback comes first.
bool regain_gil(core *self, sinew_status status);
// A sinew_progress_callback, which also answers Ctrl-C.
void report_progress(void *context, double fraction);
// For a callback, without the GIL: stops the work with a MemoryError.
void run_out_of_memory(core *self);

// ---- arrays.c ----

bool import_numpy(void);
// An array of doubles that are not yet set, which last as long as it does. It takes the reference to `shape`.
PyObject *new_array(PyObject *shape, double **numbers);
bool append_row(table *rows, const double *numbers, size_t count);
PyObject *array_of(const double *numbers, size_t rows, size_t columns);
PyObject *array_of_table(const table *rows);
// A file's name and a message may hold any bytes.
PyObject *text_object(const char *text);
PyObject *list_of_texts(const char *const *texts, size_t count);
// Takes an item, which may be NULL after an error, and gives up the list then.
void add_item(PyObject **list, PyObject *item);

// ---- variables.c ----

PyObject *read_item(PyObject *object, PyObject *key);
int write_item(PyObject *object, PyObject *key, PyObject *value);

// ---- runs.c ----

// Call it when the model has changed, or with `rows_too` when it starts again.
void forget_model(core *self, bool rows_too);
// These lie around any call that makes rows, and let go of the GIL between them.
bool begin_run(core *self, PyObject *progress);
bool end_run(core *self, sinew_status status);
PyObject *step(PyObject *object, PyObject *const *arguments, Py_ssize_t count);
PyObject *advance(PyObject *object, PyObject *arguments, PyObject *keywords);
PyObject *run(PyObject *object, PyObject *arguments);
PyObject *get_rows(PyObject *object, PyObject *unused);

// ---- replay.c, or replay_absent.c in a build without the viewer ----

extern const bool has_viewer;
// After begin_replay() has succeeded, end_replay() must follow. It returns the page as bytes, or with no title NULL.
bool begin_replay(core *self);
sinew_spectator replay_spectator(const core *self);
PyObject *end_replay(core *self, const char *title);

// ---- requests.c: converters for "O&". Each list is discarded, whether or not the parsing succeeded. ----

int named_texts(PyObject *pairs, void *result);
int texts(PyObject *items, void *result);
int count_of(PyObject *number, void *result);
void discard(const void *list);

// ---- sweep.c, fit.c and linear.c ----

PyObject *sweep(PyObject *object, PyObject *arguments);
PyObject *optimize(PyObject *object, PyObject *arguments);
PyObject *gradient(PyObject *object, PyObject *arguments);
PyObject *fit(PyObject *object, PyObject *arguments);
PyObject *steady(PyObject *object, PyObject *arguments);
PyObject *linearize(PyObject *object, PyObject *arguments);

#endif
