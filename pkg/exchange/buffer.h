// The buffer protocol, in both directions.
#pragma once

#include "state.h"

DLG_API int dlg_import_buffer(PyObject *object, PyObject *where, dlg_tensor_ref *ref, int64_t *dims);
DLG_API int dlg_tensor_get_buffer(PyObject *self, Py_buffer *view, int flags);
DLG_API void dlg_tensor_release_buffer(PyObject *self, Py_buffer *view);
