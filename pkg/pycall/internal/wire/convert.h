// Go's results become Python objects.
#pragma once

#include "reference.h"

// dlg_convert makes the Python object for a result.
DLG_API PyObject *dlg_convert(dlg_value *value, PyObject *where);
// dlg_finish applies a frame's updates, and returns its result or raises its failure.
DLG_API PyObject *dlg_finish(dlg_frame *frame, PyObject *where);
