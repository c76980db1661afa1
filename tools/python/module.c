// The module and its type: making, describing, saving and closing a simulation.
#include "api/host.h"
#include "core.h"

PyObject *model_error, *run_error;

// ---- Life ----

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    core *self = (core *)PyType_GenericNew(type, arguments, keywords);
    if (!self) return NULL;
    self->places = PyDict_New();
    self->sim = sinew_create();
    if (!self->sim) PyErr_NoMemory();
    if (self->places && self->sim && succeeded(self, sinew_set_output_folder(self->sim, NULL))) {
        sinew_set_progress_callback(self->sim, report_progress, self);
        return (PyObject *)self;
    }
    Py_DECREF(self);
    return NULL;
}

static void destroy(core *self) {
    sinew_destroy(self->sim);
    self->sim = NULL;
    forget_model(self, true);
}

static void deallocate(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    destroy((core *)object);
    Py_XDECREF(((core *)object)->places);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

static PyObject *close_core(PyObject *object, PyObject *unused) {
    (void)unused;
    core *self = (core *)object;
    if (!self->sim) return Py_NewRef(Py_None);
    if (!enter(self)) return NULL;
    PyObject *result = leave_with(self, sinew_flush(self->sim));
    destroy(self);
    return result;
}

// ---- The model. A file's name comes as bytes. ----

// Ends a call that let go of the GIL, and may have changed the model.
static PyObject *leave_changed(core *self, sinew_status status) {
    const bool done = regain_gil(self, status);
    forget_model(self, false);
    return leave(self, done ? Py_NewRef(Py_None) : NULL);
}

// Returns the compiler's warnings.
static PyObject *load_plugin(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path) || !enter(self)) return NULL;
    release_gil(self, NULL);
    if (!regain_gil(self, sinew_load_plugin(self->sim, path))) return leave(self, NULL);
    const sinew_plugins *plugins = sinew_sim_plugins(self->sim);
    return leave(self, text_object(plugins->items[plugins->count - 1].remarks));
}

static PyObject *load(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    const char *name = NULL, *text = NULL;
    if (!PyArg_ParseTuple(arguments, "yz", &name, &text) || !enter(self)) return NULL;
    release_gil(self, NULL);
    return leave_changed(self, text ? sinew_load_text(self->sim, name, text) : sinew_load_file(self->sim, name));
}

static PyObject *set(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    const char *path = NULL, *text = NULL;
    if (!PyArg_ParseTuple(arguments, "ss", &path, &text) || !enter(self)) return NULL;
    release_gil(self, NULL);
    return leave_changed(self, sinew_sim_set_option(self->sim, path, text));
}

static PyObject *unset(PyObject *object, PyObject *key) {
    core *self = (core *)object;
    const char *path = NULL;
    if (!PyArg_Parse(key, "s", &path) || !enter(self)) return NULL;
    forget_model(self, false);
    return leave_with(self, sinew_unset(self->sim, path));
}

static PyObject *prepare(PyObject *object, PyObject *unused) {
    (void)unused;
    core *self = (core *)object;
    if (!enter(self)) return NULL;
    release_gil(self, NULL);
    return leave_changed(self, sinew_prepare(self->sim));
}

// `native` is None to compile when that pays.
static PyObject *configure(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    int threads = 0;
    PyObject *native = NULL;
    if (!PyArg_ParseTuple(arguments, "iO", &threads, &native) || !enter(self)) return NULL;
    sinew_set_auto_native(self->sim, native != Py_False);
    const sinew_status status = sinew_set_threads(self->sim, threads);
    return leave_with(self, status == SINEW_OK ? sinew_set_native(self->sim, native == Py_True) : status);
}

static PyObject *set_folder(PyObject *object, PyObject *path) {
    core *self = (core *)object;
    const char *folder = NULL;
    if ((path != Py_None && !PyArg_Parse(path, "y", &folder)) || !enter(self)) return NULL;
    const sinew_status status = sinew_set_output_folder(self->sim, folder);
    if (status == SINEW_OK) self->writes_files = folder != NULL;
    return leave_with(self, status);
}

static PyObject *describe(PyObject *object, PyObject *unused) {
    (void)unused;
    core *self = (core *)object;
    const char *text = NULL;
    if (!enter(self)) return NULL;
    return leave(self, succeeded(self, sinew_describe(self->sim, &text)) ? text_object(text) : NULL);
}

// ---- Where the run is ----

static PyObject *reset(PyObject *object, PyObject *unused) {
    (void)unused;
    core *self = (core *)object;
    if (!enter(self)) return NULL;
    const sinew_status status = sinew_reset(self->sim);
    if (status == SINEW_OK) forget_model(self, true);
    if (status == SINEW_OK) self->has_run = self->was_written = false;
    return leave_with(self, status);
}

static PyObject *stop(PyObject *object, PyObject *unused) {
    (void)unused;
    const core *self = (core *)object;
    if (self->thread) sinew_stop(self->sim);
    return Py_NewRef(Py_None);
}

static PyObject *get_time(PyObject *object, void *unused) {
    (void)unused;
    core *self = (core *)object;
    return enter(self) ? leave(self, PyFloat_FromDouble(sinew_get_progress(self->sim).time)) : NULL;
}

static PyObject *get_done(PyObject *object, void *unused) {
    (void)unused;
    core *self = (core *)object;
    if (!enter(self)) return NULL;
    const sinew_progress at = sinew_get_progress(self->sim);
    return leave(self, PyBool_FromLong(at.finished || at.stopped));
}

static PyObject *get_statistics(PyObject *object, void *unused) {
    (void)unused;
    core *self = (core *)object;
    if (!enter(self)) return NULL;
    const sinew_statistics counts = sinew_get_statistics(self->sim);
#define COUNT(name) #name, (unsigned long long)counts.name
    return leave(self, Py_BuildValue("{sKsKsKsKsKsKsK}", COUNT(steps), COUNT(rejected_steps), COUNT(evaluations),
                                     COUNT(stiff_steps), COUNT(jacobians), COUNT(linear_iterations), COUNT(events)));
}

static PyObject *get_flag(PyObject *object, void *offset) {
    return PyBool_FromLong(*((const bool *)object + (size_t)offset));
}

// ---- Checkpoints and files ----

// With no path it returns the bytes.
static PyObject *save(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    const char *path = NULL;
    void *bytes = NULL;
    size_t size = 0;
    if (!PyArg_ParseTuple(arguments, "|y", &path) || !enter(self)) return NULL;
    release_gil(self, NULL);
    const bool saved =
        regain_gil(self, path ? sinew_save(self->sim, path) : sinew_save_to_memory(self->sim, &bytes, &size));
    PyObject *result = saved ? Py_BuildValue("y#", bytes, (Py_ssize_t)size) : NULL;
    free(bytes);
    return leave(self, result);
}

static PyObject *resume(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    const char *source = NULL;
    Py_ssize_t size = 0;
    int is_path = 0, new_code = 0;
    if (!PyArg_ParseTuple(arguments, "y#pp", &source, &size, &is_path, &new_code) || !enter(self)) return NULL;
    if (new_code) sinew_accept_new_code(self->sim);
    release_gil(self, NULL);
    if (!regain_gil(self, is_path ? sinew_resume(self->sim, source)
                                  : sinew_resume_from_memory(self->sim, source, (size_t)size)))
        return leave(self, NULL);
    forget_model(self, true);
    self->has_run = true;
    return leave(self, Py_NewRef(Py_None));
}

// With no contents it only checks that they could be written.
static PyObject *write_file(PyObject *object, PyObject *arguments) {
    core *self = (core *)object;
    const char *path = NULL, *bytes = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "y|y#", &path, &bytes, &size) || !enter(self)) return NULL;
    return leave_with(self, bytes ? sinew_write_file(self->sim, path, bytes, (size_t)size)
                                  : sinew_check_file(self->sim, path));
}

// ---- The module ----

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

static PyMethodDef methods[] = {
    {"step", METHOD(step), METH_FASTCALL,
     "step($self, count=1, /)\n--\n\nTake `count` steps, or fewer at `run.end` or a stop."},
    {"advance", METHOD(advance), METH_VARARGS | METH_KEYWORDS,
     "advance($self, to)\n--\n\nRun to the time `to`, and at most to `run.end`."},
    {"stop", stop, METH_NOARGS,
     "stop($self)\n--\n\nEnd the run or study that is under way, from another thread or a progress function."},
    {"describe", describe, METH_NOARGS,
     "describe($self)\n--\n\nThe model's counts, run order and inferred values, as `sinew check` prints them."},
    {"close", close_core, METH_NOARGS, "close($self)\n--\n\nFinish the files and free the memory."},
    {"_configure", configure, METH_VARARGS, NULL},
    {"_fit", fit, METH_VARARGS, NULL},
    {"_get_rows", get_rows, METH_NOARGS, NULL},
    {"_gradient", gradient, METH_VARARGS, NULL},
    {"_linearize", linearize, METH_VARARGS, NULL},
    {"_load", load, METH_VARARGS, NULL},
    {"_load_plugin", load_plugin, METH_VARARGS, NULL},
    {"_optimize", optimize, METH_VARARGS, NULL},
    {"_prepare", prepare, METH_NOARGS, NULL},
    {"_reset", reset, METH_NOARGS, NULL},
    {"_resume", resume, METH_VARARGS, NULL},
    {"_run", run, METH_VARARGS, NULL},
    {"_save", save, METH_VARARGS, NULL},
    {"_set", set, METH_VARARGS, NULL},
    {"_set_folder", set_folder, METH_O, NULL},
    {"_steady", steady, METH_VARARGS, NULL},
    {"_sweep", sweep, METH_VARARGS, NULL},
    {"_unset", unset, METH_O, NULL},
    {"_write_file", write_file, METH_VARARGS, NULL},
    {0},
};

// NOLINTBEGIN(performance-no-int-to-ptr): a getter is told which member to read by a pointer
static PyGetSetDef properties[] = {
    {"t", get_time, NULL, "The present time.", NULL},
    {"done", get_done, NULL, "Whether the run has reached `run.end`, or its latest call ended at a stop.", NULL},
    {"statistics", get_statistics, NULL, "The solver's counts since the start.", NULL},
    {"_has_run", get_flag, NULL, NULL, (void *)offsetof(core, has_run)},
    {"_was_written", get_flag, NULL, NULL, (void *)offsetof(core, was_written)},
    {0},
};
// NOLINTEND(performance-no-int-to-ptr)

static PyType_Slot slots[] = {
    {Py_tp_new, __extension__(void *) create},
    {Py_tp_dealloc, __extension__(void *) deallocate},
    {Py_mp_subscript, __extension__(void *) read_item},
    {Py_mp_ass_subscript, __extension__(void *) write_item},
    {Py_tp_methods, methods},
    {Py_tp_getset, properties},
    {0},
};

// The module keeps the reference.
static PyObject *add(PyObject *module, const char *name, PyObject *value) {
    const bool added = value && PyModule_AddObjectRef(module, name, value) == 0;
    Py_XDECREF(value);
    return added ? value : NULL;
}

static PyObject *add_error(PyObject *module, const char *name, const char *summary, PyObject *base) {
    PyObject *error = add(module, strchr(name, '.') + 1, PyErr_NewExceptionWithDoc(name, summary, base, NULL));
    return Py_XNewRef(error);
}

// NOLINTNEXTLINE(readability-identifier-naming): Python's name for it
PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "sinew._core", .m_size = -1};
    static PyType_Spec type = {"sinew._core.Core", sizeof(core), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    PyObject *module = import_numpy() ? PyModule_Create(&definition) : NULL;
    if (module)
        model_error = add_error(module, "sinew.ModelError", "The model or the call is wrong.", PyExc_ValueError);
    if (model_error)
        run_error = add_error(module, "sinew.RunError", "The run or the study failed.", PyExc_RuntimeError);
    if (run_error && add(module, "Core", PyType_FromSpec(&type)) &&
        add(module, "version", text_object(sinew_version())) && add(module, "has_viewer", PyBool_FromLong(has_viewer)))
        return module;
    Py_XDECREF(module);
    return NULL;
}
