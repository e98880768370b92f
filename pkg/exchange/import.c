// Every route in ends in a dlg_record, which Go then checks in one way.
#include "import.h"

#include "buffer.h"
#include "consume.h"
#include "ndarray.h"
#include "origin.h"
#include "request.h"
#include "routes.h"

static int import_capsule(PyObject *capsule, PyObject *where, dlg_record *record, int64_t *dims) {
    int versioned;
    void *managed = dlg_capsule_consume(capsule, where, &versioned);
    return managed ? dlg_take_managed(managed, versioned, where, record, dims) : -1;
}

// import_interface reads _negotiate.py's digest of a __cuda_array_interface__.
static int import_interface(PyObject *digest, PyObject *where, dlg_record *record, int64_t *dims) {
    unsigned long long address;
    int readonly;
    PyObject *extents;
    dlg_op op = {.code = DLG_OP_LOCATE, .in = record};
    dlg_tensor *tensor = &record->tensor;
    *tensor = (dlg_tensor){.device = {DLG_CUDA, 0}};
    if (!PyArg_ParseTuple(digest, "KpsO!", &address, &readonly, &op.dtype, &PyTuple_Type, &extents)) {
        return -1;
    }
    tensor->data = (void *)(uintptr_t)address;
    tensor->ndim = (int32_t)(PyTuple_Size(extents) / 2);
    record->flags = readonly ? DLG_READ_ONLY : 0;
    if (tensor->ndim <= DLG_MAX_RANK) {
        tensor->shape = dims;
        tensor->strides = dims + tensor->ndim;
        for (int32_t i = 0; i < 2 * tensor->ndim; i++) {
            dims[i] = PyLong_AsLongLong(PyTuple_GetItem(extents, i));
            if (dims[i] == -1 && PyErr_Occurred()) {
                return -1;
            }
        }
    }
    if (dlg_ask(&op, where) < 0) {
        return -1;
    }
    record->owner.kind = DLG_OWNER_PYTHON;
    record->owner.ref = (uintptr_t)Py_NewRef(digest);
    return 0;
}

// is_on tells a producer that has moved a tensor from one that ignored the request. device is a checked pair.
static int is_on(const dlg_record *record, PyObject *device) {
    return record->tensor.device.type == PyLong_AsLong(PyTuple_GetItem(device, 0)) &&
           record->tensor.device.id == PyLong_AsLong(PyTuple_GetItem(device, 1));
}

static int negotiate(const dlg_route *route, PyObject *object, PyObject *where, PyObject *stream,
                     PyObject *device, PyObject *copy, dlg_record *record, int64_t *dims) {
    PyObject *answer = DLG_CALL(take, "(OOOOO)", object, where, stream, device, copy);
    if (!answer) {
        return -1;
    }
    PyObject *source = PyTuple_GetItem(answer, 0), *keep = PyTuple_GetItem(answer, 1);
    dlg_request sent = {0};
    int status;
    if (dlg_parse_stream(PyTuple_GetItem(answer, 2), where, &sent) < 0) {
        status = -1;
    } else if (source == Py_None) {
        status = DLG_NOT_A_TENSOR;
    } else if (source == object || PyMemoryView_Check(source)) {
        status = dlg_import_buffer(source, where, record, dims);
    } else if (PyTuple_CheckExact(source)) {
        status = import_interface(source, where, record, dims);
    } else {
        status = import_capsule(source, where, record, dims);
    }
    if (status == 0) {
        record->stream = sent.stream;
        if (PyTuple_GetItem(answer, 3) == Py_True && (PyMemoryView_Check(source) || is_on(record, device))) {
            record->flags |= DLG_IS_COPIED;
        }
        record->owner.keep = keep == Py_None ? NULL : Py_NewRef(keep);
        status = dlg_keep_origin(route, object, where, record);
    }
    Py_DECREF(answer);
    return status;
}

int dlg_import(const dlg_route *route, PyObject *object, PyObject *where, int lend, dlg_record *record,
               int64_t *dims) {
    dlg_record_clear(record);
    switch (route->route) {
    case DLG_ROUTE_TENSOR:
        return dlg_import_own(object, where, record);
    case DLG_ROUTE_NDARRAY:
        if (dlg_import_ndarray(object, record, dims)) {
            return 0;
        }
        if (dlg_ndarray_has_own_dtype(object)) {
            return dlg_import_buffer(object, where, record, dims); // which says what is wrong
        }
        break;
    case DLG_ROUTE_TABLE:
        // Only the owning import tells whether the tensor may be written.
        return dlg_table_import(route, object, where, 0, record, dims);
    case DLG_ROUTE_TORCH:
        return dlg_table_import(route, object, where, lend, record, dims);
    case DLG_ROUTE_CAPSULE:
        return import_capsule(object, where, record, dims);
    }
    return negotiate(route, object, where, Py_None, Py_None, Py_None, record, dims);
}

int dlg_import_requested(PyObject *object, PyObject *where, PyObject *stream, PyObject *device,
                         PyObject *copy, dlg_record *record, int64_t *dims) {
    dlg_route route;
    if (dlg_route_of(Py_TYPE(object), &route) < 0) {
        return -1;
    }
    int asks = stream != Py_None || device != Py_None || copy != Py_None;
    int status = 0;
    if (!asks || route.route == DLG_ROUTE_TENSOR || !dlg_hasattr(object, "__dlpack__")) {
        status = dlg_import(&route, object, where, 0, record, dims);
    } else {
        dlg_record_clear(record);
        // NumPy can do nothing for a plain array that we cannot, and each version refuses in its own way.
        if (route.route != DLG_ROUTE_NDARRAY || !dlg_import_ndarray(object, record, dims)) {
            status = negotiate(&route, object, where, stream, device, copy, record, dims);
        }
    }
    PyObject *name = status == DLG_NOT_A_TENSOR ? PyType_GetName(Py_TYPE(object)) : NULL;
    if (name) {
        dlg_fail(
            "NotATensorError", where,
            "want an object with __dlpack__, a DLPack capsule or a buffer, got %U; pass numpy.asarray(x)",
            name);
        Py_DECREF(name);
    }
    return status ? -1 : 0;
}

int dlg_count_copy(PyObject *object, const dlg_record *record, uint32_t copy, PyObject *where) {
    // The copy in a bare capsule was made before we were asked.
    if (!(record->flags & DLG_IS_COPIED) || PyCapsule_CheckExact(object)) {
        return 0;
    }
    dlg_count(&dlg_core->copies, 1);
    int forbidden = copy == DLG_COPY_IF_NEEDED ? dlg_no_copies() : copy == DLG_COPY_NEVER;
    if (forbidden > 0) {
        dlg_fail("ExchangeError", where, "the producer made a copy, which copy=False and no_copies() forbid");
    }
    return forbidden ? -1 : 1;
}

// own gives a borrowed descriptor an owner that outlives the call, by importing its object again.
static int own(dlg_record *record, PyObject *where) {
    int64_t dims[DLG_DIMS];
    dlg_record owned;
    PyObject *lender = (PyObject *)record->owner.ref;
    if (dlg_import_requested(lender, where, Py_None, Py_None, Py_None, &owned, dims) != 0) {
        return -1;
    }
    if ((uintptr_t)owned.tensor.data + owned.tensor.byte_offset !=
        (uintptr_t)record->tensor.data + record->tensor.byte_offset) {
        dlg_owner_release(&owned.owner, 1);
        return dlg_fail("BufferError", where, "an argument's memory was replaced during the call");
    }
    dlg_owner_release(&record->owner, 1);
    owned.owner.next = record->owner.next;
    record->owner = owned.owner;
    return 0;
}

dlg_shared *dlg_share(dlg_record *record, PyObject *where) {
    if (record->owner.kind == DLG_OWNER_LENDER && own(record, where) < 0) {
        return NULL;
    }
    if (record->owner.kind != DLG_OWNER_SHARED) {
        dlg_shared *shared = dlg_shared_new(record);
        if (!shared) {
            PyErr_NoMemory();
            return NULL;
        }
        record->owner.kind = DLG_OWNER_SHARED;
        record->owner.ref = (uintptr_t)shared;
    }
    return (dlg_shared *)record->owner.ref;
}
