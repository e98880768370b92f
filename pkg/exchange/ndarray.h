// numpy.ndarray, in and out.
#pragma once

#include "state.h"

// dlg_import_ndarray returns whether it could read the array.
DLG_API int dlg_import_ndarray(PyObject *array, dlg_tensor_ref *ref, int64_t *dims);
// dlg_ndarray_has_own_dtype is false for another library's dtype, which only NumPy's __dlpack__ may know.
DLG_API int dlg_ndarray_has_own_dtype(PyObject *array);
// dlg_ndarray_has_numbers reports whether its elements are NumPy's own numbers or bools.
DLG_API int dlg_ndarray_has_numbers(PyObject *array);
// dlg_export_ndarray returns an array on a Tensor's memory, or that Tensor if NumPy cannot have one.
DLG_API PyObject *dlg_export_ndarray(const dlg_route *route, PyObject *tensor);
