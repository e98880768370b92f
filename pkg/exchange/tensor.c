// The Python Tensor type. A built module's runtime package adds the methods of _tensor/_methods.py.
#include "tensor.h"

#include <stddef.h>
#include <structmember.h>

static void dealloc(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    dlg_shared *shared = dlg_shared_of(self);
    if (((dlg_tensor_object *)self)->weakrefs) {
        PyObject_ClearWeakRefs(self);
    }
    ((freefunc)PyType_GetSlot((PyTypeObject *)type, Py_tp_free))(self);
    dlg_shared_release(shared, 1);
    Py_DECREF(type);
}

static PyObject *tuple_of(const int64_t *values, int32_t count) {
    PyObject *tuple = PyTuple_New(count);
    for (int32_t i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(values[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0) {
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

// Go has checked that this fits, unless it wraps around before a zero.
static uint64_t size_of(const dlg_tensor *tensor) {
    uint64_t size = 1;
    for (int32_t axis = 0; axis < tensor->ndim; axis++) {
        size *= (uint64_t)tensor->shape[axis];
    }
    return size;
}

static int is_contiguous(const dlg_tensor *tensor) {
    int64_t packed = 1;
    for (int32_t axis = size_of(tensor) ? tensor->ndim - 1 : -1; axis >= 0; axis--) {
        if (tensor->shape[axis] != 1 && tensor->strides[axis] != packed) {
            return 0;
        }
        packed *= tensor->shape[axis];
    }
    return 1;
}

static PyObject *stream_of(dlg_shared *shared) {
    dlg_tensor_ref ref;
    dlg_tensor_ref_of(&ref, shared);
    dlg_owner_release(&ref.owner, 1);
    return ref.stream.object ? Py_NewRef(ref.stream.object) : PyLong_FromLongLong(ref.stream.number);
}

enum { SHAPE, STRIDES, NDIM, SIZE, DEVICE, IS_READONLY, CONTIGUOUS, DATA_PTR, ELEMENT, ORIGIN, STREAM };

static PyObject *get(PyObject *self, void *which) {
    dlg_shared *shared = dlg_shared_of(self);
    const dlg_tensor *tensor = &shared->ref.tensor;
    switch ((intptr_t)which) {
    case SHAPE:
        return tuple_of(tensor->shape, tensor->ndim);
    case STRIDES:
        return tuple_of(tensor->strides, tensor->ndim);
    case NDIM:
        return PyLong_FromLong(tensor->ndim);
    case SIZE:
        return PyLong_FromUnsignedLongLong(size_of(tensor));
    case DEVICE:
        return tuple_of((int64_t[]){tensor->device.type, tensor->device.id}, 2);
    case IS_READONLY:
        return PyBool_FromLong(shared->ref.flags & DLG_READ_ONLY);
    case CONTIGUOUS:
        return PyBool_FromLong(is_contiguous(tensor));
    case DATA_PTR:
        return PyLong_FromUnsignedLongLong(size_of(tensor) ? (uintptr_t)tensor->data + tensor->byte_offset
                                                           : 0);
    case ORIGIN:
        return Py_NewRef(dlg_origin_of(shared));
    case ELEMENT:
        return tuple_of((int64_t[]){tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes,
                                    (shared->ref.flags & DLG_PADDED) != 0},
                        4);
    }
    return stream_of(shared);
}

static PyGetSetDef attributes[] = {
    {"shape", get, NULL, "The extent of each axis.", (void *)SHAPE},
    {"strides", get, NULL, "The step along each axis, in elements.", (void *)STRIDES},
    {"ndim", get, NULL, "The number of axes.", (void *)NDIM},
    {"size", get, NULL, "The number of elements.", (void *)SIZE},
    {"device", get, NULL, "The DLPack device type and id.", (void *)DEVICE},
    {"readonly", get, NULL, "Whether the memory must not be written.", (void *)IS_READONLY},
    {"is_contiguous", get, NULL, "Whether the elements are packed in row-major order.", (void *)CONTIGUOUS},
    {"data_ptr", get, NULL, "The address of the first element, or 0 if there is none.", (void *)DATA_PTR},
    {"_element", get, NULL, "The dtype's code, bits and lanes, and whether it is padded.", (void *)ELEMENT},
    {"_dlpackgo_origin", get, NULL, "The origin of the memory, for other modules.", (void *)ORIGIN},
    {"_stream", get, NULL, "Where the data is ready: 0 for the default stream, -1 if unknown.",
     (void *)STREAM},
    {0},
};

static PyObject *dlpack_device(PyObject *self, PyObject *Py_UNUSED(none)) {
    return get(self, (void *)DEVICE);
}

static PyObject *for_torch(PyObject *self, PyObject *args) {
    PyObject *type, *where;
    dlg_route route;
    if (!PyArg_ParseTuple(args, "O!U", &PyType_Type, &type, &where) ||
        dlg_route_of((PyTypeObject *)type, &route) < 0) {
        return NULL;
    }
    if (route.table) {
        return dlg_table_export(&route, dlg_shared_of(self), where);
    }
    dlg_request request = {.copy = DLG_COPY_IF_NEEDED, .needs_forward = 1, .keep_stream = 1};
    dlg_shared *prepared = dlg_prepare(dlg_shared_of(self), &request, where);
    return prepared ? dlg_tensor_new(prepared) : NULL;
}

static PyObject *as_class(PyObject *self, PyObject *class) {
    if (!PyType_Check(class) || !PyType_IsSubtype((PyTypeObject *)class, dlg_exchange->tensor)) {
        return PyErr_Format(PyExc_TypeError, "%R is not derived from Tensor", class);
    }
    dlg_tensor_object *twin = (dlg_tensor_object *)PyType_GenericAlloc((PyTypeObject *)class, 0);
    if (twin) {
        twin->shared = dlg_shared_retain(dlg_shared_of(self));
    }
    return (PyObject *)twin;
}

static PyMethodDef methods[] = {
    {"_as", as_class, METH_O,
     "_as($self, cls, /)\n--\n\nReturn the same tensor as an instance of a derived class."},
    {"__dlpack__", DLG_METHOD(dlg_tensor_dlpack), METH_FASTCALL | METH_KEYWORDS,
     "__dlpack__($self, /, *, stream=None, max_version=None, dl_device=None, copy=None)\n--\n\n"
     "Export the tensor as a DLPack capsule, ready on the consumer's stream."},
    {"__dlpack_device__", dlpack_device, METH_NOARGS,
     "__dlpack_device__($self, /)\n--\n\nReturn the DLPack device type and id."},
    {"_for_torch", for_torch, METH_VARARGS,
     "_for_torch($self, cls, where, /)\n--\n\nConvert through the table of cls, or else give a Tensor that "
     "torch can take."},
    {0},
};

static Py_ssize_t length(PyObject *self) {
    const dlg_tensor *tensor = &dlg_shared_of(self)->ref.tensor;
    if (tensor->ndim == 0) {
        PyErr_SetString(PyExc_TypeError, "len() of a 0-d Tensor");
        return -1;
    }
    return tensor->shape[0];
}

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(dlg_tensor_object, weakrefs), READONLY, NULL},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "A tensor's memory, shared and not copied. Make one with from_dlpack()."},
    {Py_tp_dealloc, dealloc},
    {Py_tp_getset, attributes},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {Py_mp_length, length},
    {Py_mp_subscript, dlg_tensor_subscript},
    // pandas takes what has __float__ for a scalar, unless it has this slot. With Py_sq_length too, torch
    // would read a list of Tensors as Python numbers, and narrow float64.
    {Py_sq_item, dlg_tensor_item},
    {Py_bf_getbuffer, dlg_tensor_get_buffer},
    {Py_bf_releasebuffer, dlg_tensor_release_buffer},
    {0},
};

static PyType_Spec spec = {
    .name = "dlpackgo.Tensor",
    .basicsize = sizeof(dlg_tensor_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

static int make_names(void) {
    dlg_exchange->where =
        PyObject_CallFunction((PyObject *)&PyType_Type, "s(O){sss(s)}", "Where", &PyUnicode_Type,
                              "__module__", "dlpackgo", "__slots__", "argument");
    if (!dlg_exchange->where) {
        return -1;
    }
    static const char *const names[DLG_NAMES] = {"stream",
                                                 "max_version",
                                                 "dl_device",
                                                 "copy",
                                                 "device",
                                                 "ndim",
                                                 "_dlpackgo_origin",
                                                 "_current_level",
                                                 "from_dlpack() argument 'x'",
                                                 "Tensor.__dlpack__()",
                                                 "Tensor"};
    for (int i = 0; i < DLG_NAMES; i++) {
        dlg_exchange->names[i] =
            i == DLG_IN_FROM_DLPACK ? dlg_where_new(names[i], "x") : PyUnicode_InternFromString(names[i]);
        if (!dlg_exchange->names[i]) {
            return -1;
        }
    }
    return 0;
}

static int start(void) {
    if (make_names() < 0) {
        return -1;
    }
    PyObject *type = PyType_FromSpec(&spec);
    PyObject *table = type ? PyCapsule_New((void *)&dlg_own_table, "dlpack_exchange_api", NULL) : NULL;
    if (!table || PyObject_SetAttrString(type, "__dlpack_c_exchange_api__", table) < 0) {
        Py_CLEAR(type);
    }
    Py_XDECREF(table);
    dlg_exchange->table = &dlg_own_table;
    dlg_exchange->tensor = (PyTypeObject *)type;
    return type ? 0 : -1;
}

int dlg_exchange_init(PyObject *module) {
    if (dlg_watch_shutdown() < 0) {
        return -1;
    }
    if (!dlg_exchange->tensor && start() < 0) {
        return -1;
    }
    if (PyModule_AddFunctions(module, dlg_exchange_functions) < 0 ||
        PyModule_AddIntConstant(module, "host_devices", (long)dlg_host_devices) < 0) {
        return -1;
    }
    return PyModule_AddObjectRef(module, "Tensor", (PyObject *)dlg_exchange->tensor);
}
