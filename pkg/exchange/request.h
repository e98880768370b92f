// Meeting a dlg_request.
#pragma once

#include "state.h"

DLG_API int dlg_parse_stream(PyObject *stream, PyObject *where, dlg_request *request);
// dlg_prepare returns a reference to a tensor ref that meets the request: the one given, where it can.
DLG_API dlg_shared *dlg_prepare(dlg_shared *shared, dlg_request *request, PyObject *where);

// dlg_why_copy says why the consumer cannot take a tensor as it is, even on its own device, or returns null.
static inline const char *dlg_why_copy(const dlg_tensor_ref *ref, const dlg_request *request) {
    if (ref->flags & DLG_READ_ONLY && request->legacy && !ref->legacy) {
        return "the tensor is read-only, which a legacy capsule cannot say";
    }
    if (ref->flags & DLG_READ_ONLY && request->needs_forward) {
        return "the tensor is read-only, which torch would ignore";
    }
    for (int32_t axis = 0; request->needs_forward && axis < ref->tensor.ndim; axis++) {
        if (ref->tensor.strides[axis] < 0) {
            return "the tensor has negative strides, which torch lacks";
        }
    }
    return NULL;
}

// dlg_is_met recognises the common requests that need nothing done, so that they do not enter Go.
static inline int dlg_is_met(const dlg_tensor_ref *ref, const dlg_request *request) {
    dlg_device device = ref->tensor.device, wanted = request->device;
    return dlg_is_host(device.type) && !request->stream_given && request->copy != DLG_COPY_ALWAYS &&
           (!wanted.type || (wanted.type == device.type && wanted.id == device.id)) &&
           !dlg_why_copy(ref, request);
}
