// What every call does: keeping others out, letting go of the GIL, and raising errors.
#include "api/host.h"
#include "core.h"

bool enter(core *self) {
    if (!self->sim)
        PyErr_SetString(PyExc_ValueError, "the simulation is closed");
    else if (self->busy)
        PyErr_SetString(PyExc_RuntimeError, "the simulation is busy with another call; give each thread its own");
    else
        return self->busy = true;
    return false;
}

bool succeeded(const core *self, sinew_status status) {
    if (status == SINEW_OK) return true;
    PyObject *message = text_object(sinew_error(self->sim));
    if (message) PyErr_SetObject(status == SINEW_INVALID ? model_error : run_error, message);
    Py_XDECREF(message);
    return false;
}

PyObject *leave_with(core *self, sinew_status status) {
    return leave(self, succeeded(self, status) ? Py_NewRef(Py_None) : NULL);
}

void release_gil(core *self, PyObject *progress) {
    self->progress = progress == Py_None ? NULL : progress;
    self->interrupted = false;
    self->thread = PyEval_SaveThread();
}

bool regain_gil(core *self, sinew_status status) {
    PyEval_RestoreThread(self->thread);
    self->thread = NULL;
    if (self->interrupted) sinew_withdraw_stop(self->sim);
    if (self->interrupted || !succeeded(self, status)) return false;
    const char *lack = sinew_sim_lack(self->sim);
    if (!lack || lack == self->hinted) return true;
    return PyErr_WarnEx(PyExc_RuntimeWarning, self->hinted = lack, 1) == 0;
}

// The exception waits in the thread's state until the work has stopped.
static void call_back(core *self, void (*work)(const core *, double), double fraction) {
    if (self->interrupted || !self->thread) return;
    PyEval_RestoreThread(self->thread);
    work(self, fraction);
    self->interrupted = PyErr_Occurred() != NULL;
    self->thread = PyEval_SaveThread();
    if (self->interrupted) sinew_stop(self->sim);
}

static void tell_progress(const core *self, double fraction) {
    if (PyErr_CheckSignals() == 0 && self->progress) Py_XDECREF(PyObject_CallFunction(self->progress, "d", fraction));
}

void report_progress(void *context, double fraction) {
    call_back(context, tell_progress, fraction);
}

static void raise_memory_error(const core *self, double fraction) {
    (void)self, (void)fraction;
    PyErr_SetString(PyExc_MemoryError, "there is no memory for more rows");
}

void run_out_of_memory(core *self) {
    call_back(self, raise_memory_error, 0);
}
