// numpy.ndarray, in and out.
#pragma once

#include "state.h"

// How NumPy's dtypes and arrays start, in 1.x and in 2.x.
typedef struct {
    PyObject_HEAD PyObject *scalar_type;
    char kind, code, byte_order, unused;
    int number;
} dlg_numpy_dtype;

typedef struct {
    PyObject_HEAD char *data;
    int rank;
    Py_ssize_t *shape, *strides;
    PyObject *base;
    dlg_numpy_dtype *dtype;
    unsigned flags;
} dlg_ndarray;

// dlg_import_ndarray returns whether it could read the array.
DLG_API int dlg_import_ndarray(PyObject *array, dlg_tensor_ref *ref, int64_t *dims);
// dlg_ndarray_has_own_dtype is false for another library's dtype, which only NumPy's __dlpack__ may know.
DLG_API int dlg_ndarray_has_own_dtype(PyObject *array);
// dlg_ndarray_has_numbers reports whether its elements are NumPy's own numbers or bools.
DLG_API int dlg_ndarray_has_numbers(PyObject *array);
// dlg_export_ndarray returns an array on a Tensor's memory, or that Tensor if NumPy cannot have one.
DLG_API PyObject *dlg_export_ndarray(const dlg_route *route, PyObject *tensor);
