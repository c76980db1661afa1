// The arguments of studies. They come as tuples of texts, which cannot change while the GIL is let go.
#include "core.h"

#include <sinew/sweep.h>

int named_texts(PyObject *pairs, void *result) {
    const Py_ssize_t count = PyTuple_Size(pairs);
    sinew_named_text *list = *(sinew_named_text **)result = count < 0 ? NULL : PyMem_Calloc(count + 1, sizeof *list);
    if (!list) return count >= 0 && PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_ParseTuple(PyTuple_GetItem(pairs, k), "zs", &list[k].name, &list[k].text)) return false;
    return true;
}

int texts(PyObject *items, void *result) {
    const Py_ssize_t count = PyTuple_Size(items);
    const char **list = *(const char ***)result = count < 0 ? NULL : PyMem_Calloc(count + 1, sizeof *list);
    if (!list) return count >= 0 && PyErr_NoMemory();
    for (Py_ssize_t k = 0; k < count; k++)
        if (!PyArg_Parse(PyTuple_GetItem(items, k), "s", &list[k])) return false;
    return true;
}

int count_of(PyObject *number, void *result) {
    *(uint64_t *)result = PyLong_AsUnsignedLongLong(number);
    return !PyErr_Occurred();
}

void discard(const void *list) {
    PyMem_Free((void *)list);
}
