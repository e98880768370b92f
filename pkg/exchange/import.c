// Every route in ends in a dlg_tensor_ref, which Go then checks in one way.
#include "import.h"

#include "buffer.h"
#include "consume.h"
#include "ndarray.h"
#include "origin.h"
#include "request.h"
#include "routes.h"

static int import_capsule(PyObject *capsule, PyObject *where, dlg_tensor_ref *ref, int64_t *dims) {
    int versioned;
    void *managed = dlg_capsule_consume(capsule, where, &versioned);
    return managed ? dlg_take_managed(managed, versioned, where, ref, dims) : -1;
}

// The items of what _negotiate.take answers, which describes them. It is a tuple because every buffer comes
// this way, and names would add much to the time that one takes.
enum { TAKEN_SOURCE, TAKEN_KEEP, TAKEN_STREAM, TAKEN_IS_COPY };

static int read_numbers(PyObject *tuple, int32_t count, int64_t *into) {
    for (int32_t i = 0; i < count; i++) {
        into[i] = PyLong_AsLongLong(PyTuple_GetItem(tuple, i));
        if (into[i] == -1 && PyErr_Occurred()) {
            return -1;
        }
    }
    return 0;
}

// import_interface reads _negotiate.py's digest of a __cuda_array_interface__.
static int import_interface(PyObject *digest, PyObject *where, dlg_tensor_ref *ref, int64_t *dims) {
    static const char *const fields[] = {"address", "readonly", "dtype", "shape", "strides", NULL};
    unsigned long long address;
    int readonly;
    PyObject *shape, *strides;
    dlg_op op = {.code = DLG_OP_LOCATE, .in = ref};
    dlg_tensor *tensor = &ref->tensor;
    *tensor = (dlg_tensor){.device = {DLG_CUDA, 0}};
    if (dlg_read_fields(digest, "KpsO!O!", fields, &address, &readonly, &op.dtype, &PyTuple_Type, &shape,
                        &PyTuple_Type, &strides) < 0) {
        return -1;
    }
    tensor->data = (void *)(uintptr_t)address;
    tensor->ndim = (int32_t)PyTuple_Size(shape);
    ref->flags = readonly ? DLG_READ_ONLY : 0;
    if (tensor->ndim <= DLG_MAX_RANK) {
        tensor->shape = dims;
        tensor->strides = dims + tensor->ndim;
        if (read_numbers(shape, tensor->ndim, dims) < 0 ||
            read_numbers(strides, tensor->ndim, dims + tensor->ndim) < 0) {
            return -1;
        }
    }
    if (dlg_ask(&op, where) < 0) {
        return -1;
    }
    ref->owner.kind = DLG_OWNER_PYTHON;
    ref->owner.ref = (uintptr_t)Py_NewRef(digest);
    return 0;
}

// is_on tells a producer that has moved a tensor from one that ignored the request. device is a checked pair.
static int is_on(const dlg_tensor_ref *ref, PyObject *device) {
    return ref->tensor.device.type == PyLong_AsLong(PyTuple_GetItem(device, 0)) &&
           ref->tensor.device.id == PyLong_AsLong(PyTuple_GetItem(device, 1));
}

static int negotiate(const dlg_route *route, PyObject *object, PyObject *where, PyObject *stream,
                     PyObject *device, PyObject *copy, dlg_tensor_ref *ref, int64_t *dims) {
    PyObject *answer = DLG_CALL(take, "(OOOOO)", object, where, stream, device, copy);
    if (!answer) {
        return -1;
    }
    PyObject *source = PyTuple_GetItem(answer, TAKEN_SOURCE);
    PyObject *keep = PyTuple_GetItem(answer, TAKEN_KEEP);
    dlg_request sent = {0};
    int status;
    if (dlg_parse_stream(PyTuple_GetItem(answer, TAKEN_STREAM), where, &sent) < 0) {
        status = -1;
    } else if (source == Py_None) {
        status = DLG_NOT_A_TENSOR;
    } else if (source == object || PyMemoryView_Check(source)) {
        status = dlg_import_buffer(source, where, ref, dims);
    } else if (PyDict_CheckExact(source)) {
        status = import_interface(source, where, ref, dims);
    } else {
        status = import_capsule(source, where, ref, dims);
    }
    if (status == 0) {
        ref->stream = sent.stream;
        if (PyTuple_GetItem(answer, TAKEN_IS_COPY) == Py_True &&
            (PyMemoryView_Check(source) || is_on(ref, device))) {
            ref->flags |= DLG_IS_COPIED;
        }
        ref->owner.keep = keep == Py_None ? NULL : Py_NewRef(keep);
        status = dlg_keep_origin(route, object, where, ref);
    }
    Py_DECREF(answer);
    return status;
}

int dlg_import(const dlg_route *route, PyObject *object, PyObject *where, int lend, dlg_tensor_ref *ref,
               int64_t *dims) {
    dlg_tensor_ref_clear(ref);
    switch (route->route) {
    case DLG_ROUTE_TENSOR:
        return dlg_import_own(object, where, ref);
    case DLG_ROUTE_NDARRAY:
        if (dlg_import_ndarray(object, ref, dims)) {
            return 0;
        }
        if (dlg_ndarray_has_own_dtype(object)) {
            return dlg_import_buffer(object, where, ref, dims); // which says what is wrong
        }
        break;
    case DLG_ROUTE_TABLE:
        // Only the owning import tells whether the tensor may be written.
        return dlg_table_import(route, object, where, 0, ref, dims);
    case DLG_ROUTE_TORCH:
        return dlg_table_import(route, object, where, lend, ref, dims);
    case DLG_ROUTE_CAPSULE:
        return import_capsule(object, where, ref, dims);
    }
    return negotiate(route, object, where, Py_None, Py_None, Py_None, ref, dims);
}

int dlg_import_requested(PyObject *object, PyObject *where, PyObject *stream, PyObject *device,
                         PyObject *copy, dlg_tensor_ref *ref, int64_t *dims) {
    dlg_route route;
    if (dlg_route_of(Py_TYPE(object), &route) < 0) {
        return -1;
    }
    int asks = stream != Py_None || device != Py_None || copy != Py_None;
    int status = 0;
    if (!asks || route.route == DLG_ROUTE_TENSOR || !dlg_hasattr(object, "__dlpack__")) {
        status = dlg_import(&route, object, where, 0, ref, dims);
    } else {
        dlg_tensor_ref_clear(ref);
        // NumPy can do nothing for a plain array that we cannot, and each version refuses in its own way.
        if (route.route != DLG_ROUTE_NDARRAY || !dlg_import_ndarray(object, ref, dims)) {
            status = negotiate(&route, object, where, stream, device, copy, ref, dims);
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

int dlg_count_copy(PyObject *object, const dlg_tensor_ref *ref, uint32_t copy, PyObject *where) {
    // The copy in a bare capsule was made before we were asked.
    if (!(ref->flags & DLG_IS_COPIED) || PyCapsule_CheckExact(object)) {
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
static int own(dlg_tensor_ref *ref, PyObject *where) {
    int64_t dims[DLG_DIMS];
    dlg_tensor_ref owned;
    PyObject *lender = (PyObject *)ref->owner.ref;
    if (dlg_import_requested(lender, where, Py_None, Py_None, Py_None, &owned, dims) != 0) {
        return -1;
    }
    if ((uintptr_t)owned.tensor.data + owned.tensor.byte_offset !=
        (uintptr_t)ref->tensor.data + ref->tensor.byte_offset) {
        dlg_owner_release(&owned.owner, 1);
        return dlg_fail("BufferError", where, "an argument's memory was replaced during the call");
    }
    dlg_owner_release(&ref->owner, 1);
    owned.owner.next = ref->owner.next;
    ref->owner = owned.owner;
    return 0;
}

dlg_shared *dlg_share(dlg_tensor_ref *ref, PyObject *where) {
    if (ref->owner.kind == DLG_OWNER_LENDER && own(ref, where) < 0) {
        return NULL;
    }
    if (ref->owner.kind != DLG_OWNER_SHARED) {
        dlg_shared *shared = dlg_shared_new(ref);
        if (!shared) {
            PyErr_NoMemory();
            return NULL;
        }
        ref->owner.kind = DLG_OWNER_SHARED;
        ref->owner.ref = (uintptr_t)shared;
    }
    return (dlg_shared *)ref->owner.ref;
}
