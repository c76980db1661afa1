// Equilibrium, and linear models.
#include "core.h"

#include <sinew/linear.h>

// A converter for the tuple (nearest, trim, targets).
static int search_of(PyObject *choices, void *result) {
    sinew_steady_request *search = result;
    int nearest = 0;
    const int parsed = PyArg_ParseTuple(choices, "pO&O&", &nearest, texts, &search->trim, texts, &search->targets);
    search->nearest = nearest;
    return parsed;
}

static void discard_search(const sinew_steady_request *search) {
    discard((const void *)search->trim);
    discard((const void *)search->targets);
}

static PyObject *run_steady(core *self, const sinew_steady_request *search, PyObject *progress) {
    const bool had_run = self->has_run;
    if (begin_run(self, progress) && end_run(self, sinew_find_equilibrium(self->sim, search)))
        return Py_NewRef(Py_None);
    self->has_run = had_run;
    return NULL;
}

PyObject *steady(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    sinew_steady_request search = {0};
    PyObject *progress = NULL, *result = NULL;
    if (PyArg_ParseTuple(arguments, "OO&", &progress, search_of, &search) && enter(self))
        result = leave(self, run_steady(self, &search, progress));
    discard_search(&search);
    return result;
}

// The names of its rows and columns, and the bytes of its entries.
static PyObject *describe_matrix(const sinew_matrix *matrix) {
    return Py_BuildValue("NNy#", list_of_texts(matrix->rows.names, matrix->rows.count),
                         list_of_texts(matrix->columns.names, matrix->columns.count),
                         matrix->entry_count ? (const char *)matrix->entries : "",
                         (Py_ssize_t)(matrix->entry_count * sizeof *matrix->entries));
}

static PyObject *describe_modes(const sinew_linear_model *linear) {
    PyObject *modes = PyList_New(0);
    for (const sinew_mode *mode = linear->modes; modes && mode < linear->modes + linear->mode_count; mode++)
        add_item(&modes, Py_BuildValue("dddd", mode->real, mode->imaginary, mode->frequency, mode->damping_ratio));
    return modes;
}

static PyObject *describe_shapes(const sinew_shapes *shapes) {
    const sinew_labels columns = shapes->columns;
    return Py_BuildValue("NNN", list_of_texts(columns.names, columns.count),
                         array_of(shapes->real, shapes->count, columns.count),
                         array_of(shapes->imaginary, shapes->count, columns.count));
}

// A row for each frequency, and a column for each pair of an input and an output.
static PyObject *describe_response(const sinew_response *response, size_t pairs) {
    return Py_BuildValue("NNN", array_of(response->frequencies, response->count, 1),
                         array_of(response->magnitudes, response->count, pairs),
                         array_of(response->phases, response->count, pairs));
}

static PyObject *run_linearize(core *self, const sinew_linear_request *request, PyObject *progress) {
    sinew_linear_model linear;
    release_gil(self, progress);
    if (!regain_gil(self, sinew_linearize(self->sim, request, &linear))) return NULL;
    self->was_written |= request->steady;
    const sinew_margins *margins = &linear.margins;
    return Py_BuildValue("{s(NNNN)sNsNsNsNsNs(dddd)sN}", "matrices", describe_matrix(&linear.a),
                         describe_matrix(&linear.b), describe_matrix(&linear.c), describe_matrix(&linear.d),
                         "has_delays", PyBool_FromLong(linear.has_delays), "modes", describe_modes(&linear),
                         "why_no_modes", text_object(linear.why_no_modes), "shapes", describe_shapes(&linear.shapes),
                         "response", describe_response(&linear.response, linear.d.rows.count * linear.d.columns.count),
                         "margins", margins->gain, margins->phase, margins->gain_frequency, margins->phase_frequency,
                         "unsteady", text_object(linear.unsteady));
}

PyObject *linearize(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    sinew_linear_request request = {.write_files = self->writes_files};
    PyObject *progress = NULL, *result = NULL;
    int at_equilibrium = 0;
    uint64_t modes = 0;
    if (PyArg_ParseTuple(arguments, "OO&O&pO&zzO&", &progress, texts, &request.inputs, texts, &request.outputs,
                         &at_equilibrium, count_of, &modes, &request.frequencies, &request.loop, search_of,
                         &request.search) &&
        enter(self)) {
        request.steady = at_equilibrium;
        request.modes = modes;
        result = leave(self, run_linearize(self, &request, progress));
    }
    discard((const void *)request.inputs);
    discard((const void *)request.outputs);
    discard_search(&request.search);
    return result;
}
