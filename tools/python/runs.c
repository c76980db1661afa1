// Running, and keeping the rows that the Trackers see.
#include "core.h"

#include <math.h>

// ---- Rows ----

static void drop_rows(core *self) {
    while (self->log_count > 0) free(self->logs[--self->log_count].numbers);
    free(self->logs);
    self->logs = NULL;
}

void forget_model(core *self, bool rows_too) {
    if (self->places) PyDict_Clear(self->places);
    self->logs_known = false;
    if (rows_too) drop_rows(self);
}

// The rows so far stay for as long as the model has their columns.
static bool fit_logs(core *self, const sinew_log **logs) {
    size_t count = 0;
    if (!succeeded(self, sinew_list_logs(self->sim, logs, &count))) return false;
    bool fits = count == self->log_count;
    for (size_t k = 0; fits && k < count; k++) fits = (*logs)[k].columns == self->logs[k].columns;
    if (!fits) {
        drop_rows(self);
        self->logs = calloc(count + 1, sizeof *self->logs);
        if (!self->logs) return PyErr_NoMemory() != NULL;
        for (; self->log_count < count; self->log_count++)
            self->logs[self->log_count].columns = (*logs)[self->log_count].columns;
    }
    return self->logs_known = true;
}

PyObject *get_rows(PyObject *object, PyObject *unused) {
    (void)unused;
    core *self = (core *)object;
    const sinew_log *logs = NULL;
    if (!enter(self)) return NULL;
    PyObject *list = fit_logs(self, &logs) ? PyList_New((Py_ssize_t)self->log_count) : NULL;
    for (size_t k = 0; list && k < self->log_count; k++) {
        PyObject *log = Py_BuildValue("sNNN", logs[k].path, list_of_texts(logs[k].labels, logs[k].columns),
                                      list_of_texts(logs[k].units, logs[k].columns), array_of_table(&self->logs[k]));
        if (!log || PyList_SetItem(list, (Py_ssize_t)k, log) != 0) Py_CLEAR(list);
    }
    return leave(self, list);
}

static void take_row(void *context, size_t log, const double *numbers) {
    core *self = context;
    if (!append_row(&self->logs[log], numbers, self->logs[log].columns)) run_out_of_memory(self);
    if (self->record) replay_spectator(self).row(self->record, log, numbers);
}

static double take_frame(void *context, double time) {
    const core *self = context;
    return replay_spectator(self).frame(self->record, time);
}

// ---- Running ----

bool begin_run(core *self, PyObject *progress) {
    const sinew_log *logs = NULL;
    if (!self->logs_known && !fit_logs(self, &logs)) return false;
    sinew_spectate(self->sim, (sinew_spectator){self->record ? take_frame : NULL, take_row, self, !self->writes_files});
    self->has_run = true;
    release_gil(self, progress);
    return true;
}

bool end_run(core *self, sinew_status status) {
    sinew_spectate(self->sim, (sinew_spectator){0});
    return regain_gil(self, status);
}

PyObject *step(PyObject *object, PyObject *const *arguments, Py_ssize_t count) {
    core *self = (core *)object;
    if (count > 1) return PyErr_Format(PyExc_TypeError, "step() takes one argument at most");
    const long long steps = count ? PyLong_AsLongLong(arguments[0]) : 1;
    if (steps < 0) return PyErr_Occurred() ? NULL : PyErr_Format(PyExc_ValueError, "a run cannot step backwards");
    if (!enter(self)) return NULL;
    const bool ran = begin_run(self, NULL) && end_run(self, sinew_step(self->sim, (uint64_t)steps));
    return leave(self, ran ? Py_NewRef(Py_None) : NULL);
}

PyObject *advance(PyObject *object, PyObject *arguments, PyObject *keywords) {
    core *self = (core *)object;
    double time = 0;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "d:advance", (char *[]){"to", NULL}, &time) || !enter(self))
        return NULL;
    const double now = sinew_get_progress(self->sim).time;
    if (time < now - 1e-9 * fabs(now)) // a span, most likely
        return leave(self,
                     PyErr_Format(PyExc_ValueError, "advance() takes the time to run to, and the run is past it"));
    const bool ran = begin_run(self, NULL) && end_run(self, sinew_run_until(self->sim, time));
    return leave(self, ran ? Py_NewRef(Py_None) : NULL);
}

// With a title it returns the replay page.
PyObject *run(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    PyObject *progress = NULL;
    const char *title = NULL;
    if (!PyArg_ParseTuple(arguments, "Oz", &progress, &title) || !enter(self)) return NULL;
    if (title && !begin_replay(self)) return leave(self, NULL);
    const bool ran = begin_run(self, progress) && end_run(self, sinew_run(self->sim));
    if (title) return leave(self, end_replay(self, ran ? title : NULL));
    return leave(self, ran ? Py_NewRef(Py_None) : NULL);
}
