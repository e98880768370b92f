// numpy.ndarray, in and out. The fields and functions used here are part of NumPy's C ABI, which 1.x and 2.x
// share this far; the buffer protocol formats a string on every request, and takes several times as long.
#include "ndarray.h"

#include <stddef.h>

// A broadcast result is writable for now but warns, and NumPy exports it as read-only.
static const unsigned writable = 0x0400, warns_on_write = 1u << 31;

int dlg_import_ndarray(PyObject *object, dlg_tensor_ref *ref, int64_t *dims) {
    const dlg_ndarray *array = (dlg_ndarray *)object;
    unsigned number = (unsigned)array->dtype->number;
    char order = array->dtype->byte_order;
    int rank = array->rank;
    if (number >= DLG_NUMPY_TYPES || !dlg_formats[number].dtype.bits || (order != '=' && order != '|') ||
        rank > DLG_MAX_RANK) {
        return 0;
    }
    int shift = __builtin_ctz(dlg_formats[number].dtype.bits / 8);
    for (int axis = 0; axis < rank; axis++) {
        if (array->strides[axis] & ((1 << shift) - 1)) {
            return 0;
        }
        dims[axis] = array->shape[axis];
        dims[rank + axis] = array->strides[axis] >> shift;
    }
    ref->tensor = (dlg_tensor){.data = array->data,
                               .device = {DLG_CPU, 0},
                               .ndim = rank,
                               .dtype = dlg_formats[number].dtype,
                               .shape = dims,
                               .strides = dims + rank};
    ref->flags = (array->flags & (writable | warns_on_write)) == writable ? 0 : DLG_READ_ONLY;
    ref->owner.kind = DLG_OWNER_PYTHON;
    ref->owner.ref = (uintptr_t)Py_NewRef(object);
    return 1;
}

int dlg_ndarray_has_own_dtype(PyObject *array) {
    return (unsigned)((dlg_ndarray *)array)->dtype->number < DLG_NUMPY_TYPES;
}

int dlg_ndarray_has_numbers(PyObject *array) {
    return dlg_ndarray_has_own_dtype(array) && dlg_formats[((dlg_ndarray *)array)->dtype->number].dtype.bits;
}

PyObject *dlg_export_ndarray(const dlg_route *route, PyObject *tensor) {
    enum { DTYPE_FROM_NUMBER = 45, NEW_FROM_DTYPE = 94, SET_BASE = 282, ARRAY_TYPE = 2 };
    dlg_tensor view = dlg_shared_view(dlg_shared_of(tensor));
    const dlg_format *format = dlg_format_of(view.dtype);
    if (!format || !dlg_is_host(view.device.type)) {
        return Py_NewRef(tensor);
    }
    if (!route->numpy) {
        return PyObject_CallMethod(tensor, "numpy", NULL);
    }
    if (!view.data) {
        static max_align_t nothing; // given no data, NumPy would allocate
        view.data = &nothing;
    }
    int64_t strides[DLG_MAX_RANK];
    for (int32_t axis = 0; axis < view.ndim; axis++) {
        strides[axis] = (int64_t)((uint64_t)view.strides[axis] * (view.dtype.bits / 8));
    }
    PyObject *(*dtype_from_number)(int) = route->numpy[DTYPE_FROM_NUMBER];
    PyObject *(*new_from_dtype)(void *, PyObject *, int, int64_t *, int64_t *, void *, int, PyObject *) =
        route->numpy[NEW_FROM_DTYPE];
    int (*set_base)(PyObject *, PyObject *) = route->numpy[SET_BASE];
    int flags = dlg_shared_of(tensor)->ref.flags & DLG_READ_ONLY ? 0 : (int)writable;
    PyObject *array = new_from_dtype(route->numpy[ARRAY_TYPE], dtype_from_number((int)(format - dlg_formats)),
                                     view.ndim, view.shape, strides, view.data, flags, NULL);
    if (array && set_base(array, Py_NewRef(tensor)) < 0) {
        Py_CLEAR(array);
    }
    return array;
}
