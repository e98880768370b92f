// The guards against torch tensors that would export wrongly.
#pragma once

#include "state.h"

DLG_API const dlg_torch *dlg_torch_guards(void);
// dlg_torch_check refuses a tensor that requires grad, or whose values differ from those in its memory.
DLG_API int dlg_torch_check(const dlg_route *route, PyObject *object, PyObject *where);
DLG_API int dlg_torch_note_write(const dlg_torch *torch, PyObject *object);
// dlg_torch_storage gives the address of a dense tensor's storage, and returns whether a lazy clone has it.
DLG_API int dlg_torch_storage(const dlg_torch *torch, PyObject *object, unsigned long long *address);
// dlg_torch_explain replaces a pending error, with torch's pages of C++ trace, by a short one.
DLG_API void dlg_torch_explain(PyObject *where);
