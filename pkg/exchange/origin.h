// The torch tensor behind some memory.
#pragma once

#include "state.h"

// dlg_origin_of returns a borrowed reference to a tensor ref's origin, or to None.
DLG_API PyObject *dlg_origin_of(const dlg_shared *shared);
// dlg_import_own imports this module's Tensor, unless torch has moved its memory. It is read-only while its
// origin has a lazy clone.
DLG_API int dlg_import_own(PyObject *tensor, PyObject *where, dlg_tensor_ref *ref);
// dlg_keep_origin completes the import of an object that may have an origin. On failure it releases the
// owner.
DLG_API int dlg_keep_origin(const dlg_route *route, PyObject *object, PyObject *where, dlg_tensor_ref *ref);
// dlg_keep_alias makes a plain torch tensor, to which nobody else has a reference, the tensor ref's origin.
DLG_API int dlg_keep_alias(const dlg_torch *torch, PyObject *alias, dlg_tensor_ref *ref);
// dlg_note_write tells the producer of a tensor argument that it has been written in place. That bumps the
// version of a torch tensor, or of the one behind a Tensor, and returns 1. For any other object it does
// nothing, and returns 0. No exception may be pending.
DLG_API int dlg_note_write(PyObject *object);
