// The routes in and out. An import fills in a record, unchecked, and puts its shape and strides in dims. With
// lend, it may only borrow the descriptor, which is then good for the current call, or until dlg_share.
#pragma once

#include "routes.h"

// request.c

DLG_API int dlg_parse_stream(PyObject *stream, PyObject *where, dlg_request *request);
// dlg_prepare returns a reference to a record that meets the request: the one given, where it can.
DLG_API dlg_shared *dlg_prepare(dlg_shared *shared, dlg_request *request, PyObject *where);

// dlg_why_copy says why the consumer cannot take a tensor as it is, even on its own device, or returns null.
static inline const char *dlg_why_copy(const dlg_record *record, const dlg_request *request) {
    if (record->flags & DLG_READ_ONLY && request->legacy && !record->legacy) {
        return "the tensor is read-only, which a legacy capsule cannot say";
    }
    if (record->flags & DLG_READ_ONLY && request->needs_forward) {
        return "the tensor is read-only, which torch would ignore";
    }
    for (int32_t axis = 0; request->needs_forward && axis < record->tensor.ndim; axis++) {
        if (record->tensor.strides[axis] < 0) {
            return "the tensor has negative strides, which torch lacks";
        }
    }
    return NULL;
}

// dlg_is_met recognises the common requests that need nothing done, so that they do not enter Go.
static inline int dlg_is_met(const dlg_record *record, const dlg_request *request) {
    dlg_device device = record->tensor.device, wanted = request->device;
    return dlg_is_host(device.type) && !request->stream_given && request->copy != DLG_COPY_ALWAYS &&
           (!wanted.type || (wanted.type == device.type && wanted.id == device.id)) &&
           !dlg_why_copy(record, request);
}

// consume.c

DLG_API int dlg_take_managed(void *managed, int versioned, PyObject *where, dlg_record *record,
                             int64_t *dims);
DLG_API int dlg_table_stream(const dlg_exchange_api *table, dlg_device device, PyObject *where,
                             void **stream);
DLG_API int dlg_table_import(const dlg_route *route, PyObject *object, PyObject *where, int lend,
                             dlg_record *record, int64_t *dims);
// dlg_table_export makes an object of the table's type, ready on its current stream.
DLG_API PyObject *dlg_table_export(const dlg_route *route, dlg_shared *shared, PyObject *where);

// ndarray.c

// dlg_import_ndarray returns whether it could read the array.
DLG_API int dlg_import_ndarray(PyObject *array, dlg_record *record, int64_t *dims);
// dlg_ndarray_has_own_dtype is false for another library's dtype, which only NumPy's __dlpack__ may know.
DLG_API int dlg_ndarray_has_own_dtype(PyObject *array);
// dlg_export_ndarray returns an array on a Tensor's memory, or that Tensor if NumPy cannot have one.
DLG_API PyObject *dlg_export_ndarray(const dlg_route *route, PyObject *tensor);

// buffer.c

DLG_API int dlg_import_buffer(PyObject *object, PyObject *where, dlg_record *record, int64_t *dims);
DLG_API int dlg_tensor_get_buffer(PyObject *self, Py_buffer *view, int flags);
DLG_API void dlg_tensor_release_buffer(PyObject *self, Py_buffer *view);

// import.c

// dlg_import returns 0, -1, or DLG_NOT_A_TENSOR for an object that has no protocol.
enum { DLG_NOT_A_TENSOR = 1 };
DLG_API int dlg_import(const dlg_route *route, PyObject *object, PyObject *where, int lend,
                       dlg_record *record, int64_t *dims);
// dlg_import_requested takes from_dlpack's keywords, each None if absent, and refuses what is not a tensor.
DLG_API int dlg_import_requested(PyObject *object, PyObject *where, PyObject *stream, PyObject *device,
                                 PyObject *copy, dlg_record *record, int64_t *dims);
// dlg_count_copy returns whether the producer copied object for record, and fails if copy or no_copies()
// forbids that.
DLG_API int dlg_count_copy(PyObject *object, const dlg_record *record, uint32_t copy, PyObject *where);
// dlg_share makes the record's owner a shared record, unless it is one, and returns that.
DLG_API dlg_shared *dlg_share(dlg_record *record, PyObject *where);
