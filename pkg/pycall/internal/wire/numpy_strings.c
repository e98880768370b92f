// NumPy's StringDType to and from Arrow's large strings. Only NumPy's C functions can reach that text without
// making a Python object of each string.
#include "wire.h"

#include <string.h>

#include "../../../exchange/ndarray.h"

// The number of the dtype, and the places of its functions in the table of NumPy 2.
enum { STRING_DTYPE = 2056, LOAD = 313, PACK = 314, ACQUIRE = 316, RELEASE = 318 };

typedef struct {
    size_t size;
    const char *start;
} text;

// A strings is a vector whose allocator has been acquired. No Python code may run until that is released.
typedef struct {
    const dlg_ndarray *array;
    void **numpy, *allocator;
} strings;

static int acquire(PyObject *object, strings *out) {
    dlg_route route;
    if (dlg_route_of(Py_TYPE(object), &route) < 0) {
        return -1;
    }
    const dlg_ndarray *array = (dlg_ndarray *)object;
    if (!route.numpy || array->dtype->number != STRING_DTYPE || array->rank != 1) {
        PyErr_SetString(PyExc_TypeError, "want a vector of NumPy 2's StringDType");
        return -1;
    }
    *out = (strings){array, route.numpy, ((void *(*)(void *))route.numpy[ACQUIRE])(array->dtype)};
    return 0;
}

static void release(const strings *s) {
    ((void (*)(void *))s->numpy[RELEASE])(s->allocator);
}

static void *element(const strings *s, Py_ssize_t i) {
    return s->array->data + i * s->array->strides[0];
}

// load returns 1 for a null, whose text is empty, and -1 if it fails.
static int load(const strings *s, Py_ssize_t i, text *out) {
    return ((int (*)(void *, void *, text *))s->numpy[LOAD])(s->allocator, element(s, i), out);
}

// measure fills in the offsets, and a bool for each string that says whether it is a null.
static int measure(const strings *s, int64_t *offsets, char *nulls) {
    offsets[0] = 0;
    for (Py_ssize_t i = 0; i < s->array->shape[0]; i++) {
        text found;
        int is_null = load(s, i, &found);
        if (is_null < 0) {
            return -1;
        }
        nulls[i] = (char)is_null;
        offsets[i + 1] = offsets[i] + (int64_t)found.size;
    }
    return 0;
}

static void join(const strings *s, char *data) {
    for (Py_ssize_t i = 0; i < s->array->shape[0]; i++) {
        text found;
        if (load(s, i, &found) == 0 && found.size > 0) {
            memcpy(data, found.start, found.size);
            data += found.size;
        }
    }
}

PyObject *dlg_unpack_strings(PyObject *Py_UNUSED(self), PyObject *array) {
    strings s;
    if (acquire(array, &s) < 0) {
        return NULL;
    }
    Py_ssize_t count = s.array->shape[0];
    PyObject *offsets = PyByteArray_FromStringAndSize(NULL, (count + 1) * (Py_ssize_t)sizeof(int64_t));
    PyObject *nulls = offsets ? PyByteArray_FromStringAndSize(NULL, count) : NULL, *data = NULL;
    int64_t *ends = nulls ? (int64_t *)PyByteArray_AsString(offsets) : NULL;
    if (ends && measure(&s, ends, PyByteArray_AsString(nulls)) == 0) {
        data = PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)ends[count]);
    }
    if (data) {
        join(&s, PyByteArray_AsString(data));
    }
    release(&s);
    if (data) {
        return Py_BuildValue("NNN", offsets, data, nulls);
    }
    Py_XDECREF(offsets);
    Py_XDECREF(nulls);
    return PyErr_NoMemory(); // which is how NumPy reports a string that it cannot load, too
}

static int pack(const strings *s, const int64_t *offsets, const char *data) {
    int (*pack_one)(void *, void *, const char *, size_t) = s->numpy[PACK];
    for (Py_ssize_t i = 0; i < s->array->shape[0]; i++) {
        size_t size = (size_t)(offsets[i + 1] - offsets[i]);
        if (pack_one(s->allocator, element(s, i), size ? data + offsets[i] : "", size) < 0) {
            return -1;
        }
    }
    return 0;
}

PyObject *dlg_pack_strings(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *array;
    Py_buffer offsets, data;
    if (!PyArg_ParseTuple(args, "Oy*y*", &array, &offsets, &data)) {
        return NULL;
    }
    strings s;
    int status = acquire(array, &s);
    if (status == 0) {
        status = pack(&s, offsets.buf, data.buf);
        release(&s);
    }
    PyBuffer_Release(&offsets);
    PyBuffer_Release(&data);
    if (status < 0) {
        return PyErr_Occurred() ? NULL : PyErr_NoMemory();
    }
    return Py_NewRef(Py_None);
}
