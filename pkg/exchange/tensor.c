// The Python Tensor type. A built module's runtime package adds the methods that know about frameworks.
#include "tensor.h"

#include <stddef.h>
#include <structmember.h>

PyObject *dlg_tensor_new(dlg_core *core) {
    dlg_tensor_object *self = core ? PyObject_New(dlg_tensor_object, dlg_exchange->tensor) : NULL;
    if (!self) {
        if (core) {
            dlg_core_release(core, 1);
        }
        return PyErr_NoMemory();
    }
    self->core = core;
    self->weakrefs = NULL;
    return (PyObject *)self;
}

static void dealloc(PyObject *self) {
    PyObject *type = (PyObject *)Py_TYPE(self);
    dlg_core *core = dlg_core_of(self);
    if (((dlg_tensor_object *)self)->weakrefs) {
        PyObject_ClearWeakRefs(self);
    }
    PyObject_Free(self);
    dlg_core_release(core, 1);
    Py_DECREF(type);
}

static PyObject *label; // of a Tensor in messages

int dlg_tensor_record(PyObject *self, dlg_record *record) {
    return dlg_import_own(self, label, record);
}

static const dlg_tensor *tensor_of(PyObject *self) {
    return &dlg_core_of(self)->record.tensor;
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

static PyObject *stream_of(dlg_core *core) {
    dlg_record record;
    dlg_record_of(&record, core);
    dlg_owner_release(&record.owner, 1);
    return record.stream.object ? Py_NewRef(record.stream.object) : PyLong_FromLongLong(record.stream.number);
}

enum { SHAPE, STRIDES, NDIM, SIZE, DEVICE, IS_READONLY, CONTIGUOUS, DATA_PTR, ELEMENT, STREAM };

static PyObject *get(PyObject *self, void *which) {
    dlg_core *core = dlg_core_of(self);
    const dlg_tensor *tensor = &core->record.tensor;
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
        return PyBool_FromLong(core->record.flags & DLG_READ_ONLY);
    case CONTIGUOUS:
        return PyBool_FromLong(is_contiguous(tensor));
    case DATA_PTR:
        return PyLong_FromUnsignedLongLong(size_of(tensor) ? (uintptr_t)tensor->data + tensor->byte_offset
                                                           : 0);
    case ELEMENT:
        return tuple_of((int64_t[]){tensor->dtype.code, tensor->dtype.bits, tensor->dtype.lanes,
                                    (core->record.flags & DLG_PADDED) != 0},
                        4);
    }
    return stream_of(core);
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
    {"_stream", get, NULL, "Where the data is ready: 0 for the default stream, -1 if unknown.",
     (void *)STREAM},
    {0},
};

static PyObject *dlpack_device(PyObject *self, PyObject *unused) {
    (void)unused;
    return get(self, (void *)DEVICE);
}

static PyObject *as_type(PyObject *self, PyObject *args) {
    PyObject *type, *where;
    dlg_route route;
    if (!PyArg_ParseTuple(args, "O!U", &PyType_Type, &type, &where) ||
        dlg_route_of((PyTypeObject *)type, &route) < 0) {
        return NULL;
    }
    return route.table ? dlg_table_export(&route, dlg_core_of(self), where) : Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"__dlpack__", DLG_METHOD(dlg_tensor_dlpack), METH_FASTCALL | METH_KEYWORDS,
     "__dlpack__($self, /, *, stream=None, max_version=None, dl_device=None, copy=None)\n--\n\n"
     "Export the tensor as a DLPack capsule, ready on the consumer's stream."},
    {"__dlpack_device__", dlpack_device, METH_NOARGS,
     "__dlpack_device__($self, /)\n--\n\nReturn the DLPack device type and id."},
    {"_as_type", as_type, METH_VARARGS,
     "_as_type($self, cls, where, /)\n--\n\nConvert through the exchange table of cls; None if it has none."},
    {0},
};

static Py_ssize_t length(PyObject *self) {
    if (tensor_of(self)->ndim == 0) {
        PyErr_SetString(PyExc_TypeError, "len() of a 0-d Tensor");
        return -1;
    }
    return tensor_of(self)->shape[0];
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
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

PyObject *dlg_tensor_type_new(void) {
    label = PyUnicode_FromString("Tensor");
    PyObject *type = label ? PyType_FromSpec(&spec) : NULL;
    PyObject *table = type ? PyCapsule_New((void *)&dlg_own_table, "dlpack_exchange_api", NULL) : NULL;
    if (!table || PyObject_SetAttrString(type, "__dlpack_c_exchange_api__", table) < 0) {
        Py_CLEAR(type);
    }
    Py_XDECREF(table);
    return type;
}
