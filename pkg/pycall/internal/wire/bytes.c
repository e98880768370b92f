// What Go needs of bytes objects beyond a plain copy.
#include "reference.h"

#include <string.h>

// Nothing in a func's type tells whether a callable is to read a []byte or to fill it. So it gets bytes whose
// buffer is writable, and Go takes back what has changed.

// The byte after the contents and their terminator is set once Go has taken them back, and a write would be
// lost.
static int is_over(PyObject *self) {
    return PyBytes_AsString(self)[PyBytes_Size(self) + 1];
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, self, PyBytes_AsString(self), PyBytes_Size(self), is_over(self), flags);
}

static int set_item(PyObject *self, PyObject *key, PyObject *value) {
    PyObject *view = PyMemoryView_FromObject(self);
    if (!view) {
        return -1;
    }
    int status = value ? PyObject_SetItem(view, key, value) : PyObject_DelItem(view, key);
    Py_DECREF(view);
    return status;
}

static PyObject *plain_copy(PyObject *self) {
    return PyBytes_FromStringAndSize(PyBytes_AsString(self), PyBytes_Size(self));
}

// The base would remember its hash across a write.
static Py_hash_t hash(PyObject *self) {
    PyObject *plain = plain_copy(self);
    Py_hash_t result = plain ? PyObject_Hash(plain) : -1;
    Py_XDECREF(plain);
    return result;
}

// A type that has its own hash inherits no comparison.
static PyObject *compare(PyObject *self, PyObject *other, int operator) {
    richcmpfunc inherited = PyType_GetSlot(&PyBytes_Type, Py_tp_richcompare);
    return inherited(self, other, operator);
}

static PyObject *reduce(PyObject *self, PyObject *Py_UNUSED(none)) {
    return Py_BuildValue("O(N)", &PyBytes_Type, plain_copy(self));
}

static PyMethodDef methods[] = {{"__reduce__", reduce, METH_NOARGS, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_doc, "Bytes that Go has passed to a callable, which may fill them before it returns."},
    {Py_bf_getbuffer, get_buffer},
    {Py_mp_ass_subscript, set_item},
    {Py_tp_hash, hash},
    {Py_tp_richcompare, compare},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    .name = "dlpackgo.FillableBytes",
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = slots,
};

PyObject *dlg_fillable_type_new(void) {
    return PyType_FromSpecWithBases(&spec, (PyObject *)&PyBytes_Type);
}

PyObject *dlg_fillable_new(dlg_fillable *fillable, size_t size) {
    PyObject *object = PyType_GenericAlloc(dlg_pycall->fillable, (Py_ssize_t)size + 1);
    if (object) {
        Py_SET_SIZE((PyVarObject *)object, (Py_ssize_t)size);
        fillable->now = memcpy(PyBytes_AsString(object), fillable->before, size);
        fillable->object.kind = DLG_OWNER_PYTHON;
        fillable->object.ref = (uintptr_t)Py_NewRef(object);
    }
    return object;
}

int dlg_job_blank_bytes(void *arg) {
    dlg_blank *blank = arg;
    blank->object = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)blank->size);
    if (!blank->object) {
        return -1;
    }
    blank->contents = PyBytes_AsString(blank->object);
    return 0;
}
