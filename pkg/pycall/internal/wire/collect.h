// Python objects become dlg_values.
#pragma once

#include "signature.h"

// dlg_snapshot returns a tuple of what a sequence or a dict holds now, in the order of dlg_items.
DLG_API PyObject *dlg_snapshot(PyObject *container);
DLG_API int dlg_collect(dlg_frame *frame, PyObject *object, int mode, PyObject *where, dlg_value *value);
// dlg_array_under returns a reference to the array that a view lies over, or else to the object itself.
DLG_API PyObject *dlg_array_under(PyObject *object);
// dlg_collect_structs returns 1 if it could read a list as DLG_STRUCTS, and 0 if that is for dlg_collect.
DLG_API int dlg_collect_structs(dlg_frame *frame, PyObject *list, dlg_packing packing, dlg_value *value);
// dlg_is_plain_scalar tells the commonest arguments, which are neither arrays nor columns, without a call.
static inline int dlg_is_plain_scalar(PyObject *object) {
    return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyUnicode_CheckExact(object);
}
// dlg_collect_column returns 1 if it could read an object as a DLG_COLUMN, and 0 if that is for dlg_collect.
DLG_API int dlg_collect_column(dlg_frame *frame, PyObject *object, int mode, dlg_value *value);

// A dlg_hook_call asks a hook to take an argument apart, and collects its answer into the frame.
typedef struct {
    dlg_frame *frame;
    int hook, mode;
    PyObject *object;
    char *where, *argument; // as for dlg_where_new; the second is null if the object is no argument
    dlg_value detail;
    dlg_value *answer;
} dlg_hook_call;

DLG_API int dlg_job_call_hook(void *call);
