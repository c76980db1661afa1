// Gradients, and fitting.
#include "core.h"

#include <sinew/fit.h>

// ---- Gradients ----

static PyObject *run_gradient(core *self, const sinew_gradient_request *request, PyObject *progress) {
    sinew_derivatives found;
    release_gil(self, progress);
    if (!regain_gil(self, sinew_gradient(self->sim, request, &found))) return NULL;
    return Py_BuildValue("NNN", list_of_texts(found.by, found.by_count),
                         list_of_texts(found.measures, found.measure_count),
                         array_of(found.derivatives, found.by_count, found.measure_count));
}

PyObject *gradient(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    sinew_gradient_request request = {.context = self, .on_progress = report_progress};
    PyObject *progress = NULL, *result = NULL;
    if (PyArg_ParseTuple(arguments, "OO&O&", &progress, named_texts, &request.measure, texts, &request.by) &&
        enter(self))
        result = leave(self, run_gradient(self, &request, progress));
    discard(request.measure);
    discard((const void *)request.by);
    return result;
}

// ---- Fitting ----

// A converter for a tuple of pairs: a file, and the settings that hold for it.
static int records_of(PyObject *pairs, void *result) {
    const Py_ssize_t count = PyTuple_Size(pairs);
    sinew_fit_record *list = *(sinew_fit_record **)result = count < 0 ? NULL : PyMem_Calloc(count + 1, sizeof *list);
    if (!list) return count >= 0 && PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, k), "yO&", &list[k].file, named_texts, &list[k].with))
            return false;
    return true;
}

static PyObject *describe_estimates(const sinew_fit_result *found) {
    PyObject *list = PyList_New(0);
    for (const sinew_estimate *each = found->estimates; list && each < found->estimates + found->count; each++)
        add_item(&list, Py_BuildValue("sdddd", each->name, each->value, each->std_error, each->low, each->high));
    return list;
}

static PyObject *describe_residuals(const sinew_fit_result *found) {
    enum { WIDTH = 6 };
    double *numbers = NULL;
    PyObject *array = new_array(Py_BuildValue("ni", (Py_ssize_t)found->residual_count, WIDTH), &numbers);
    for (size_t k = 0; array && k < found->residual_count; k++) {
        const sinew_residual *each = &found->residuals[k];
        const double row[WIDTH] = {(double)each->record, each->time,  (double)each->column,
                                   each->measured,       each->model, each->sigma};
        memcpy(numbers + k * WIDTH, row, sizeof row);
    }
    return array;
}

static PyObject *run_fit(core *self, const sinew_fit_request *request, PyObject *progress) {
    sinew_fit_result found;
    release_gil(self, progress);
    if (!regain_gil(self, sinew_fit(self->sim, request, &found))) return NULL;
    return Py_BuildValue("NNN", describe_estimates(&found), describe_residuals(&found),
                         array_of(found.correlations, found.count, found.count));
}

PyObject *fit(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    sinew_fit_request request = {.context = self, .on_progress = report_progress};
    PyObject *progress = NULL, *result = NULL;
    if (PyArg_ParseTuple(arguments, "OO&O&O&O&O&", &progress, records_of, &request.data, named_texts, &request.match,
                         named_texts, &request.fit, named_texts, &request.sigma, count_of, &request.starts) &&
        enter(self))
        result = leave(self, run_fit(self, &request, progress));
    for (const sinew_fit_record *record = request.data; record && record->file; record++) discard(record->with);
    discard(request.data);
    discard(request.match);
    discard(request.fit);
    discard(request.sigma);
    return result;
}
