// Sweeps, and optimising.
#include "core.h"

#include <sinew/sweep.h>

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
    for (size_t k = 0; columns && usable && k < found->column_count; k++)
        add_item(&columns, describe_column(&found->columns[k]));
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
