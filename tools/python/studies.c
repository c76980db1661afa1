// The studies. Requests come as tuples of texts, which cannot change while the GIL is let go.
#include "core.h"

#include <sinew/linear.h>
#include <sinew/sweep.h>

// ---- Requests ----

// Converters for "O&". Each list is freed with PyMem_Free(), whether or not the parsing succeeded.
static int named_texts(PyObject *pairs, void *result) {
    const Py_ssize_t count = PyTuple_Size(pairs);
    sinew_named_text *list = *(sinew_named_text **)result = count < 0 ? NULL : PyMem_Calloc(count + 1, sizeof *list);
    if (!list) return count >= 0 && PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, k), "zs", &list[k].name, &list[k].text)) return false;
    return true;
}

static int texts(PyObject *items, void *result) {
    const Py_ssize_t count = PyTuple_Size(items);
    const char **list = *(const char ***)result = count < 0 ? NULL : PyMem_Calloc(count + 1, sizeof *list);
    if (!list) return count >= 0 && PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_Parse(PyTuple_GetItem(items, k), "s", &list[k])) return false;
    return true;
}

static int count_of(PyObject *number, void *result) {
    *(uint64_t *)result = PyLong_AsUnsignedLongLong(number);
    return !PyErr_Occurred();
}

static void discard(const void *list) {
    PyMem_Free((void *)list);
}

// Appends an item that may be NULL after an error, and gives up the list then.
static void add_item(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}

// ---- Sweeps ----

typedef struct sweeping {
    core *self;
    sinew_sweep_result result;
    table cases; // the last column says whether each ran to its end
} sweeping;

static void report_sweep(void *context, double fraction) {
    report_progress(((sweeping *)context)->self, fraction);
}

static void take_case(void *context, uint64_t index, const double *numbers, bool ok) {
    (void)index;
    sweeping *job = context;
    job->cases.columns = job->result.column_count + 1;
    if (append_row(&job->cases, numbers, job->result.column_count))
        job->cases.numbers[job->cases.rows * job->cases.columns - 1] = ok;
    else
        run_out_of_memory(job->self);
}

// Its name, and the texts whose places it gives.
static PyObject *describe_column(const sinew_sweep_column *column) {
    PyObject *values = PyList_New(0);
    for (size_t k = 0; values && column->values && k < column->values->count; k++)
        add_item(&values, text_object(column->values->items[k].text));
    return Py_BuildValue("NN", text_object(column->name), values);
}

// A sweep in which some cases failed has a result, and the message goes with it.
static PyObject *run_sweep(core *self, sinew_sweep_request request, PyObject *progress) {
    sweeping job = {self, {0}, {0}};
    request.context = &job;
    request.on_progress = report_sweep;
    request.on_case = take_case;
    release_gil(self, progress);
    const sinew_status status = sinew_run_sweep(self->sim, &request, &job.result);
    const sinew_sweep_result *found = &job.result;
    const bool usable = found->columns && found->done == found->cases && found->failed < found->cases;
    PyObject *columns = regain_gil(self, usable ? SINEW_OK : status) ? PyList_New(0) : NULL;
    for (size_t k = 0; columns && usable && k < found->column_count; k++) add_item(&columns, describe_column(&found->columns[k]));
    PyObject *result = columns ? Py_BuildValue("NNN", columns, array_of_table(&job.cases),
                                               text_object(status == SINEW_OK ? "" : sinew_error(self->sim)))
                               : NULL;
    free(job.cases.numbers);
    return result;
}

PyObject *sweep(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    sinew_sweep_request request = {0};
    PyObject *progress = NULL, *result = NULL;
    int track = 0;
    if (PyArg_ParseTuple(arguments, "OO&O&O&O&p", &progress, named_texts, &request.vary, named_texts, &request.draw,
                         count_of, &request.samples, named_texts, &request.measure, &track) &&
        enter(self)) {
        request.track = track;
        result = leave(self, run_sweep(self, request, progress));
    }
    discard(request.vary);
    discard(request.draw);
    discard(request.measure);
    return result;
}

// ---- Optimising ----

static PyObject *run_optimize(core *self, const sinew_optimize_request *request, PyObject *progress) {
    sinew_optimum optimum;
    release_gil(self, progress);
    PyObject *values = regain_gil(self, sinew_optimize(self->sim, request, &optimum)) ? PyList_New(0) : NULL;
    for (size_t k = 0; values && k < optimum.count; k++)
        add_item(&values, Py_BuildValue("sd", optimum.fitted[k].name, optimum.fitted[k].value));
    if (values) add_item(&values, Py_BuildValue("sd", "objective", optimum.objective));
    return values;
}

PyObject *optimize(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    sinew_optimize_request request = {.context = self, .on_progress = report_progress};
    PyObject *progress = NULL, *result = NULL;
    int maximize = 0;
    if (PyArg_ParseTuple(arguments, "OO&zpO&O&", &progress, named_texts, &request.fit, &request.objective, &maximize,
                         count_of, &request.samples, count_of, &request.most_runs) &&
        enter(self)) {
        request.maximize = maximize;
        result = leave(self, run_optimize(self, &request, progress));
    }
    discard(request.fit);
    return result;
}

// ---- Equilibrium and linear models ----

PyObject *steady(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    PyObject *progress = NULL;
    if (!PyArg_ParseTuple(arguments, "O", &progress) || !enter(self)) return NULL;
    const bool found = begin_run(self, progress) && end_run(self, sinew_steady(self->sim));
    return leave(self, found ? Py_NewRef(Py_None) : NULL);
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

static PyObject *run_linearize(core *self, const sinew_linear_request *request, PyObject *progress) {
    sinew_linear_model linear;
    release_gil(self, progress);
    if (!regain_gil(self, sinew_linearize(self->sim, request, &linear))) return NULL;
    self->was_written |= request->steady;
    return Py_BuildValue("(NNNN)NN", describe_matrix(&linear.a), describe_matrix(&linear.b), describe_matrix(&linear.c),
                         describe_matrix(&linear.d), describe_modes(&linear), text_object(linear.why_no_modes));
}

PyObject *linearize(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    sinew_linear_request request = {.write_files = self->writes_files};
    PyObject *progress = NULL, *result = NULL;
    int at_equilibrium = 0;
    if (PyArg_ParseTuple(arguments, "OO&O&p", &progress, texts, &request.inputs, texts, &request.outputs,
                         &at_equilibrium) &&
        enter(self)) {
        request.steady = at_equilibrium;
        result = leave(self, run_linearize(self, &request, progress));
    }
    discard((const void *)request.inputs);
    discard((const void *)request.outputs);
    return result;
}
