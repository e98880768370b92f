// Indexing a Tensor.
#pragma once

#include "state.h"

// dlg_number_at reads a bool, an integer, a float or a double by its format, and returns None for any other.
DLG_API PyObject *dlg_number_at(const char *address, char format);
// dlg_tensor_subscript is tensor[key]: a view, or a number if key has an int for each axis and nothing else.
DLG_API PyObject *dlg_tensor_subscript(PyObject *self, PyObject *key);
DLG_API PyObject *dlg_tensor_item(PyObject *self, Py_ssize_t index);
