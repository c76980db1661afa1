// sim[path], to read and to write. A path is looked up once, so that a loop pays only for a dictionary.
#include "core.h"

typedef struct place {
    sinew_handle handle;
    sinew_value_shape shape;
    const char *expression; // or NULL, if the handle serves
} place;

static bool is_one_number(sinew_value_shape shape) {
    return !shape.selection && shape.width == 1;
}

static size_t numbers_in(sinew_value_shape shape) {
    return shape.elements * shape.width;
}

static PyObject *array_for(sinew_value_shape shape, double **numbers) {
    const Py_ssize_t elements = (Py_ssize_t)shape.elements, width = (Py_ssize_t)shape.width;
    return new_array(is_one_number(shape)                  ? PyTuple_New(0)
                     : shape.selection && shape.width != 1 ? Py_BuildValue("nn", elements, width)
                                                           : PyLong_FromSsize_t(elements * width),
                     numbers);
}

// What is no path may still be read, as an expression.
static bool find_place(core *self, PyObject *key, bool to_write, place *found) {
    PyObject *kept = PyDict_GetItemWithError(self->places, key);
    if (kept) memcpy(found, PyBytes_AsString(kept), sizeof *found);
    if (kept || PyErr_Occurred()) return kept != NULL;
    const char *path = NULL;
    if (!PyUnicode_Check(key)) PyErr_SetString(PyExc_TypeError, "a variable is named by a str, as in sim['ball.s']");
    if (PyErr_Occurred() || !PyArg_Parse(key, "s", &path)) return false;
    *found = (place){0};
    const sinew_status status = sinew_find_all(self->sim, path, &found->handle, &found->shape);
    if (status == SINEW_INVALID && !to_write)
        return succeeded(self, sinew_get_shape(self->sim, found->expression = path, &found->shape));
    if (!succeeded(self, status)) return false;
    kept = PyBytes_FromStringAndSize((const char *)found, sizeof *found);
    const bool stored = kept && PyDict_SetItem(self->places, key, kept) == 0;
    Py_XDECREF(kept);
    return stored;
}

static bool read_numbers(const core *self, const place *at, double *numbers) {
    const size_t count = numbers_in(at->shape);
    return succeeded(self, at->expression ? sinew_get(self->sim, at->expression, numbers, count)
                                          : sinew_read_all(self->sim, at->handle, numbers, count));
}

PyObject *read_item(PyObject *object, PyObject *key) {
    core *self = (core *)object;
    place at;
    double number = 0, *numbers = NULL;
    if (!enter(self)) return NULL;
    if (!find_place(self, key, false, &at)) return leave(self, NULL);
    if (is_one_number(at.shape))
        return leave(self, read_numbers(self, &at, &number) ? PyFloat_FromDouble(number) : NULL);
    PyObject *array = array_for(at.shape, &numbers);
    if (array && !read_numbers(self, &at, numbers)) Py_CLEAR(array);
    return leave(self, array);
}

// NumPy converts the value and broadcasts it, or says why it cannot.
static bool write_value(core *self, const place *at, PyObject *value) {
    if (is_one_number(at->shape) && PyFloat_Check(value))
        return succeeded(self, sinew_write(self->sim, at->handle, PyFloat_AsDouble(value)));
    double *numbers = NULL;
    PyObject *array = array_for(at->shape, &numbers);
    const bool written = array && PyObject_SetItem(array, Py_Ellipsis, value) == 0 &&
                         succeeded(self, sinew_write_all(self->sim, at->handle, numbers, numbers_in(at->shape)));
    Py_XDECREF(array);
    return written;
}

int write_item(PyObject *object, PyObject *key, PyObject *value) {
    core *self = (core *)object;
    place at;
    if (!value) PyErr_SetString(PyExc_TypeError, "a variable cannot be deleted");
    if (!value || !enter(self)) return -1;
    const bool written = find_place(self, key, true, &at) && write_value(self, &at, value);
    if (written) self->was_written = true;
    leave(self, NULL);
    return written ? 0 : -1;
}
