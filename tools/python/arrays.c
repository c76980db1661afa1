// Numbers and texts as Python objects. NumPy is reached through the buffer protocol, so any version of it will do.
#include "core.h"

static PyObject *numpy_empty;

bool import_numpy(void) {
    PyObject *numpy = PyImport_ImportModule("numpy");
    numpy_empty = numpy ? PyObject_GetAttrString(numpy, "empty") : NULL;
    Py_XDECREF(numpy);
    return numpy_empty != NULL;
}

PyObject *new_array(PyObject *shape, double **numbers) {
    PyObject *array = shape ? PyObject_CallFunctionObjArgs(numpy_empty, shape, NULL) : NULL;
    Py_XDECREF(shape);
    Py_buffer view;
    if (!array || PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) != 0) {
        Py_XDECREF(array);
        return NULL;
    }
    *numbers = view.buf;
    PyBuffer_Release(&view);
    return array;
}

// The row is `count` numbers, and then room for the caller's own.
bool append_row(table *rows, const double *numbers, size_t count) {
    if (rows->rows == rows->capacity) {
        const size_t capacity = rows->capacity + rows->capacity / 2 + 16;
        double *larger = reallocarray(rows->numbers, capacity, rows->columns * sizeof *larger);
        if (!larger) return false;
        rows->numbers = larger;
        rows->capacity = capacity;
    }
    memcpy(rows->numbers + rows->rows++ * rows->columns, numbers, count * sizeof *numbers);
    return true;
}

PyObject *array_of(const double *numbers, size_t rows, size_t columns) {
    double *copy = NULL;
    PyObject *array = new_array(Py_BuildValue("nn", (Py_ssize_t)rows, (Py_ssize_t)columns), &copy);
    if (array && rows * columns > 0) memcpy(copy, numbers, rows * columns * sizeof *copy);
    return array;
}

PyObject *array_of_table(const table *rows) {
    return array_of(rows->numbers, rows->rows, rows->columns);
}

PyObject *text_object(const char *text) {
    return PyUnicode_DecodeUTF8(text ? text : "", text ? (Py_ssize_t)strlen(text) : 0, "replace");
}

PyObject *list_of_texts(const char *const *texts, size_t count) {
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (size_t k = 0; list && k < count; k++) {
        PyObject *text = text_object(texts[k]);
        if (!text || PyList_SetItem(list, (Py_ssize_t)k, text) != 0) Py_CLEAR(list);
    }
    return list;
}

void add_item(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}
