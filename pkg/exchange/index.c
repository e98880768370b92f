// NumPy's basic indexing. A view lies within its tensor, which Go has checked, so it needs no check.
#include "index.h"

#include <string.h>

#include "origin.h"

// A selection is a view in the making.
typedef struct {
    const dlg_tensor *from;
    int32_t axis; // the next of from
    int32_t rank;
    uint64_t offset; // in elements; unsigned, since the strides of an empty tensor may be anything
    int64_t shape[DLG_MAX_RANK], strides[DLG_MAX_RANK];
} selection;

static int add_axis(selection *s, int64_t extent, int64_t stride) {
    if (s->rank == DLG_MAX_RANK) {
        PyErr_Format(PyExc_IndexError, "a Tensor has at most %d axes", DLG_MAX_RANK);
        return -1;
    }
    s->shape[s->rank] = extent;
    s->strides[s->rank] = stride;
    s->rank++;
    return 0;
}

static int keep_axes(selection *s, Py_ssize_t count) {
    for (; count > 0; count--) {
        if (add_axis(s, s->from->shape[s->axis], s->from->strides[s->axis]) < 0) {
            return -1;
        }
        s->axis++;
    }
    return 0;
}

static int cut_axis(selection *s, PyObject *part) {
    int32_t axis = s->axis;
    s->axis++;
    Py_ssize_t extent = s->from->shape[axis], start, stop, step;
    uint64_t stride = (uint64_t)s->from->strides[axis];
    if (PySlice_Check(part)) {
        if (PySlice_Unpack(part, &start, &stop, &step) < 0) {
            return -1;
        }
        extent = PySlice_AdjustIndices(extent, &start, &stop, step);
        s->offset += (uint64_t)start * stride;
        return add_axis(s, extent, (int64_t)(extent > 1 ? stride * (uint64_t)step : stride));
    }
    start = PyNumber_AsSsize_t(part, PyExc_IndexError);
    if (start == -1 && PyErr_Occurred()) {
        return -1;
    }
    if (start < -extent || start >= extent) {
        PyErr_Format(PyExc_IndexError, "index %zd is out of bounds for axis %d with size %zd", start, axis,
                     extent);
        return -1;
    }
    s->offset += (uint64_t)(start < 0 ? start + extent : start) * stride;
    return 0;
}

// Arrays have __index__ whatever they hold, and NumPy takes a bool for a mask.
static int is_basic(PyObject *part) {
    return part == Py_None || part == Py_Ellipsis || PySlice_Check(part) ||
           (PyIndex_Check(part) && !PyBool_Check(part) &&
            (PyLong_Check(part) || !dlg_hasattr(part, "__len__")));
}

// narrow makes a tensor ref describe the selection.
static int narrow(dlg_tensor_ref *ref, selection *s) {
    dlg_tensor *view = &ref->tensor;
    int64_t bits = view->dtype.bits * view->dtype.lanes, offset = (int64_t)s->offset;
    bits = ref->flags & DLG_PADDED ? (bits + 7) / 8 * 8 : bits;
    for (int32_t axis = 0; axis < s->rank; axis++) {
        offset = s->shape[axis] ? offset : 0;
    }
    if (offset % 8 * bits % 8) {
        PyErr_SetString(PyExc_IndexError, "a view of packed elements must start at a whole byte");
        return -1;
    }
    offset = offset / 8 * bits + offset % 8 * bits / 8;
    // data may be a handle, so it moves only if byte_offset cannot.
    if (offset < 0 && (uint64_t)-offset > view->byte_offset) {
        view->data = (void *)((uintptr_t)view->data + (uintptr_t)offset);
    } else {
        view->byte_offset += (uint64_t)offset;
    }
    view->ndim = s->rank;
    view->shape = s->shape;
    view->strides = s->strides;
    return 0;
}

PyObject *dlg_number_at(const char *address, char format) {
#define READ(letter, type, convert)                                                                          \
    case letter: {                                                                                           \
        type number;                                                                                         \
        memcpy(&number, address, sizeof number);                                                             \
        return convert(number);                                                                              \
    }
    switch (format) {
        READ('b', int8_t, PyLong_FromLong)
        READ('h', int16_t, PyLong_FromLong)
        READ('i', int32_t, PyLong_FromLong)
        READ('l', long, PyLong_FromLong)
        READ('q', long long, PyLong_FromLongLong)
        READ('B', uint8_t, PyLong_FromLong)
        READ('H', uint16_t, PyLong_FromLong)
        READ('I', uint32_t, PyLong_FromUnsignedLong)
        READ('L', unsigned long, PyLong_FromUnsignedLong)
        READ('Q', unsigned long long, PyLong_FromUnsignedLongLong)
        READ('f', float, PyFloat_FromDouble)
        READ('d', double, PyFloat_FromDouble)
        READ('?', uint8_t, PyBool_FromLong)
    }
#undef READ
    return Py_NewRef(Py_None);
}

// common_number reads a 0-d tensor without a call of Go. It returns None for what it leaves to tolist().
static PyObject *common_number(const dlg_tensor *from) {
    const dlg_format *format = from->device.type == DLG_CPU ? dlg_format_of(from->dtype) : NULL;
    return dlg_number_at((const char *)from->data + from->byte_offset, format ? format->text[0] : 0);
}

static PyObject *result_of(PyObject *self, selection *s, int as_number) {
    dlg_tensor_ref ref;
    if (dlg_import_own(self, dlg_exchange->names[DLG_IN_TENSOR], &ref) < 0) {
        return NULL;
    }
    PyObject *result = NULL;
    if (narrow(&ref, s) == 0) {
        result = as_number ? common_number(&ref.tensor) : Py_NewRef(Py_None);
    }
    if (result == Py_None) {
        Py_DECREF(result);
        result = dlg_tensor_new(dlg_shared_new(&ref));
        if (result && as_number) {
            result = DLG_CALL(tolist, "(N)", result);
        }
    }
    dlg_owner_release(&ref.owner, 1);
    return result;
}

static PyObject *part_of(PyObject *key, Py_ssize_t i) {
    return PyTuple_Check(key) ? PyTuple_GetItem(key, i) : key;
}

PyObject *dlg_tensor_subscript(PyObject *self, PyObject *key) {
    selection s; // too large to clear
    s.from = &dlg_shared_of(self)->ref.tensor;
    s.axis = 0;
    s.rank = 0;
    s.offset = 0;
    Py_ssize_t parts = PyTuple_Check(key) ? PyTuple_Size(key) : 1;
    Py_ssize_t cuts = 0, ellipses = 0;
    for (Py_ssize_t i = 0; i < parts; i++) {
        PyObject *part = part_of(key, i);
        if (!is_basic(part)) {
            return DLG_CALL(select, "(OO)", self, key);
        }
        ellipses += part == Py_Ellipsis;
        cuts += part != Py_Ellipsis && part != Py_None;
    }
    if (ellipses > 1) {
        return PyErr_Format(PyExc_IndexError, "an index can have only one ellipsis");
    }
    if (cuts > s.from->ndim) {
        return PyErr_Format(PyExc_IndexError, "too many indices for a %d-d Tensor: %zd", s.from->ndim, cuts);
    }
    for (Py_ssize_t i = 0; i < parts; i++) {
        PyObject *part = part_of(key, i);
        int status = part == Py_None       ? add_axis(&s, 1, 0)
                     : part == Py_Ellipsis ? keep_axes(&s, s.from->ndim - cuts)
                                           : cut_axis(&s, part);
        if (status < 0) {
            return NULL;
        }
    }
    if (keep_axes(&s, s.from->ndim - s.axis) < 0) {
        return NULL;
    }
    return result_of(self, &s, !s.rank && !ellipses);
}

PyObject *dlg_tensor_item(PyObject *self, Py_ssize_t index) {
    PyObject *key = PyLong_FromSsize_t(index);
    PyObject *item = key ? dlg_tensor_subscript(self, key) : NULL;
    Py_XDECREF(key);
    return item;
}
