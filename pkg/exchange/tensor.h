// What the Tensor type's own files share. All of it needs the GIL.
#ifndef DLG_TENSOR_H
#define DLG_TENSOR_H

#include "exchange.h"

// tensor.c

// dlg_tensor_record makes record a claim on a Tensor's memory, unless that is known to be gone.
DLG_API int dlg_tensor_record(PyObject *self, dlg_record *record);

// index.c

// dlg_tensor_subscript is tensor[key]: a view, or a number if key has an int for each axis and nothing else.
DLG_API PyObject *dlg_tensor_subscript(PyObject *self, PyObject *key);
DLG_API PyObject *dlg_tensor_item(PyObject *self, Py_ssize_t index);

#endif
