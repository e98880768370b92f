// Basic indexing of a Tensor. Both functions need the GIL.
#ifndef DLG_INDEX_H
#define DLG_INDEX_H

#include "exchange.h"

// dlg_tensor_subscript is tensor[key]: a view, or a number if key has an int for each axis and nothing else.
DLG_API PyObject *dlg_tensor_subscript(PyObject *self, PyObject *key);
DLG_API PyObject *dlg_tensor_item(PyObject *self, Py_ssize_t index);

#endif
