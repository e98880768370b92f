// The C exchange table, as its consumer.
#include "consume.h"

#include "origin.h"
#include "request.h"
#include "torch.h"

static int null_function(PyObject *where, const char *function) {
    return dlg_fail("BufferError", where, "the exchange table's %s function is null", function);
}

// failed makes sure that a table function's failure is an exception.
static int failed(PyObject *where, const char *function, int status) {
    if (!PyErr_Occurred()) {
        PyErr_Format(PyExc_BufferError,
                     status ? "%U: the exchange table's %s function failed with code %d and no exception"
                            : "%U: the exchange table's %s function gave a null result",
                     where, function, status);
    }
    return -1;
}

int dlg_take_managed(void *managed, int versioned, PyObject *where, dlg_tensor_ref *ref, int64_t *dims) {
    if (versioned) {
        dlg_versioned *tensor = managed;
        dlg_version version = tensor->version;
        if (version.major != DLG_MAJOR) {
            dlg_delete(managed, 1);
            return dlg_fail("BufferError", where, "want DLPack major version %d, got version %u.%u",
                            DLG_MAJOR, version.major, version.minor);
        }
        dlg_tensor_ref_describe(ref, &tensor->tensor, dims);
        ref->flags = tensor->flags & (DLG_READ_ONLY | DLG_IS_COPIED | DLG_PADDED);
    } else {
        // Nothing says that it may be written, and JAX's and Arrow's must not be.
        dlg_tensor_ref_describe(ref, &((dlg_legacy *)managed)->tensor, dims);
        ref->flags = DLG_READ_ONLY;
        ref->legacy = 1;
    }
    ref->owner.kind = versioned ? DLG_OWNER_VERSIONED : DLG_OWNER_LEGACY;
    ref->owner.ref = (uintptr_t)managed;
    return 0;
}

int dlg_table_stream(const dlg_exchange_api *table, dlg_device device, PyObject *where, void **stream) {
    if (!table->current_stream) {
        return null_function(where, "current-work-stream");
    }
    *stream = NULL;
    int status = table->current_stream(device.type, device.id, stream);
    return status ? failed(where, "current-work-stream", status) : 0;
}

static int take(const dlg_exchange_api *table, PyObject *object, PyObject *where, dlg_tensor_ref *ref,
                int64_t *dims) {
    if (!table->from_object) {
        return null_function(where, "managed-from-object");
    }
    dlg_versioned *managed = NULL;
    int status = table->from_object(object, &managed);
    if (status || !managed) {
        return failed(where, "managed-from-object", status);
    }
    return dlg_take_managed(managed, 1, where, ref, dims);
}

static int borrow(const dlg_exchange_api *table, PyObject *object, PyObject *where, dlg_tensor_ref *ref,
                  int64_t *dims) {
    ref->tensor = (dlg_tensor){.ndim = 0};
    int status = table->borrow(object, &ref->tensor);
    if (status) {
        return failed(where, "borrowed-from-object", status);
    }
    dlg_tensor_ref_describe(ref, &ref->tensor, dims);
    ref->owner.kind = DLG_OWNER_LENDER;
    ref->owner.ref = (uintptr_t)Py_NewRef(object);
    return 0;
}

int dlg_table_import(const dlg_route *route, PyObject *object, PyObject *where, int lend, dlg_tensor_ref *ref,
                     int64_t *dims) {
    // A subclass of torch.Tensor with a table of its own has torch's guards, but not this route.
    int is_torchs = route->route == DLG_ROUTE_TORCH;
    int status;
    if (route->torch && dlg_torch_check(route, object, where) < 0) {
        return -1;
    }
    if (lend && route->table->borrow) {
        // A borrowed descriptor has no flags, and only torch.Tensor is known never to be read-only.
        status = borrow(route->table, object, where, ref, dims);
        ref->flags = is_torchs ? 0 : DLG_READ_ONLY;
    } else if (is_torchs) {
        // set_() and assignment to .data free the storage of the exported tensor, but not of an alias.
        PyObject *alias = PyObject_CallFunctionObjArgs(route->torch->detach, object, NULL);
        status = alias ? take(route->table, alias, where, ref, dims) : -1;
        if (status == 0) {
            status = dlg_keep_alias(route->torch, alias, ref);
        }
        Py_XDECREF(alias);
    } else {
        status = take(route->table, object, where, ref, dims);
    }
    if (status < 0 && route->torch) {
        dlg_torch_explain(where);
    } else if (status == 0 && !is_torchs) {
        status = dlg_keep_origin(route, object, where, ref);
    }
    if (status == 0 && !dlg_is_host(ref->tensor.device.type)) {
        void *stream = NULL;
        status = dlg_table_stream(route->table, ref->tensor.device, where, &stream);
        ref->stream.number = (int64_t)(intptr_t)stream;
        ref->current = 1;
    }
    if (status < 0) {
        dlg_owner_release(&ref->owner, 1);
    }
    return status;
}

PyObject *dlg_table_export(const dlg_route *route, dlg_shared *shared, PyObject *where) {
    const dlg_exchange_api *table = route->table;
    if (!table->to_object) {
        null_function(where, "managed-to-object");
        return NULL;
    }
    // torch writes through the read-only flag, and has no negative strides.
    int torch = route->torch != NULL;
    dlg_request request = {.copy = DLG_COPY_IF_NEEDED, .needs_forward = (uint32_t)torch};
    dlg_device device = shared->ref.tensor.device;
    if (!dlg_is_host(device.type)) {
        void *stream;
        if (dlg_table_stream(table, device, where, &stream) < 0) {
            return NULL;
        }
        request.stream.number = (int64_t)(intptr_t)stream;
        request.stream_given = stream != NULL;
    }
    shared = dlg_prepare(shared, &request, where);
    if (!shared) {
        return NULL;
    }
    void *object = NULL;
    int status = dlg_export_to(table, shared, &object);
    PyObject *origin = dlg_origin_of(shared);
    if (status == 0 && object && torch && origin != Py_None) {
        object = DLG_CALL(share_version, "(NO)", object, PyTuple_GetItem(origin, 0));
    }
    dlg_shared_release(shared, 1);
    if (status || !object) {
        failed(where, "managed-to-object", status);
        if (torch) {
            dlg_torch_explain(where);
        }
        return NULL;
    }
    return object;
}
