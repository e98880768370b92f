// The routes in. An import, by whichever route, fills in a tensor ref, unchecked, and puts its shape and
// strides in dims. With lend, it may only borrow the descriptor, which is then good for the current call, or
// until dlg_share.
#pragma once

#include "state.h"

// dlg_import returns 0, -1, or DLG_NOT_A_TENSOR for an object that has no protocol.
enum { DLG_NOT_A_TENSOR = 1 };
DLG_API int dlg_import(const dlg_route *route, PyObject *object, PyObject *where, int lend,
                       dlg_tensor_ref *ref, int64_t *dims);
// dlg_import_requested takes from_dlpack's keywords, each None if absent, and refuses what is not a tensor.
DLG_API int dlg_import_requested(PyObject *object, PyObject *where, PyObject *stream, PyObject *device,
                                 PyObject *copy, dlg_tensor_ref *ref, int64_t *dims);
// dlg_count_copy returns whether the producer copied object for ref, and fails if copy or no_copies()
// forbids that.
DLG_API int dlg_count_copy(PyObject *object, const dlg_tensor_ref *ref, uint32_t copy, PyObject *where);
// dlg_share makes the tensor ref's owner a shared tensor ref, unless it is one, and returns that.
DLG_API dlg_shared *dlg_share(dlg_tensor_ref *ref, PyObject *where);
