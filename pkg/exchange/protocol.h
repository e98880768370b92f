// from_dlpack and Tensor.__dlpack__.
#pragma once

#include "state.h"

DLG_API PyObject *dlg_tensor_dlpack(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names);
DLG_API extern PyMethodDef dlg_exchange_functions[];
