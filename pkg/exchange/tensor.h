// The Tensor type and from_dlpack.
#pragma once

#include "import.h"

// produce.c

DLG_API extern const dlg_exchange_api dlg_own_table;

// index.c

// dlg_number_at reads a bool, an integer, a float or a double by its format, and returns None for any other.
DLG_API PyObject *dlg_number_at(const char *address, char format);
// dlg_tensor_subscript is tensor[key]: a view, or a number if key has an int for each axis and nothing else.
DLG_API PyObject *dlg_tensor_subscript(PyObject *self, PyObject *key);
DLG_API PyObject *dlg_tensor_item(PyObject *self, Py_ssize_t index);

// protocol.c

DLG_API PyObject *dlg_tensor_dlpack(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names);
DLG_API extern PyMethodDef dlg_exchange_functions[];

// tensor.c

// dlg_exchange_init adds the Tensor type, and what else the runtime package needs of us, to a module.
DLG_API int dlg_exchange_init(PyObject *module);
