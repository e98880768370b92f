// The base of generated classes. The handle is out of Python's reach, so it cannot be forged, shared
// or released twice.
#include "pycall.h"

PyObject *dlg_object_new(PyObject *class, dlg_owner *handle) {
    if (!class) {
        return NULL;
    }
    if (!PyType_Check(class) || !PyType_IsSubtype((PyTypeObject *)class, dlg_pycall->object)) {
        return PyErr_Format(PyExc_TypeError, "%R is not a generated class", class);
    }
    dlg_object *self = (dlg_object *)PyType_GenericAlloc((PyTypeObject *)class, 0);
    if (self) {
        self->handle = *handle;
        handle->kind = DLG_OWNER_NONE;
    }
    return (PyObject *)self;
}

static dlg_object *whole_of(dlg_object *copy) {
    while (!PyUnicode_Check(copy->copy_of)) {
        copy = (dlg_object *)copy->copy_of;
    }
    return copy;
}

void dlg_object_used(dlg_object *copy) {
    __atomic_store_n(&whole_of(copy)->unused, 0, __ATOMIC_RELAXED);
}

int dlg_object_changed(dlg_object *copy) {
    dlg_object *whole = whole_of(copy);
    int alone = Py_REFCNT((PyObject *)whole) == 1;
    for (dlg_object *part = copy; part != whole; part = (dlg_object *)part->copy_of) {
        alone = alone && Py_REFCNT((PyObject *)part) == 1;
    }
    PyObject *warned = alone ? DLG_CALL(warn_if_unnamed, "(OO)", whole->copy_of, copy) : Py_NewRef(Py_False);
    __atomic_store_n(&whole->unused, warned == Py_False, __ATOMIC_RELAXED);
    Py_XDECREF(warned);
    return warned ? 0 : -1;
}

static int warn_lost(void *field) {
    if (dlg_status(DLG_CALL(warn_lost, "(O)", field)) < 0) {
        PyErr_WriteUnraisable(field);
    }
    return 0;
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    dlg_object dead = *(dlg_object *)self;
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    dlg_owner_release(&dead.handle, 1);
    if (dead.unused) {
        dlg_with_gil(warn_lost, dead.copy_of, NULL);
    }
    Py_XDECREF(dead.copy_of);
    Py_DECREF((PyObject *)type);
}

static PyObject *swap(PyObject *self, PyObject *other) {
    if (!PyObject_TypeCheck(other, dlg_pycall->object)) {
        return PyErr_Format(PyExc_TypeError, "want a Go object, got %R", Py_TYPE(other));
    }
    DLG_LOCK();
    dlg_owner mine = ((dlg_object *)self)->handle;
    ((dlg_object *)self)->handle = ((dlg_object *)other)->handle;
    ((dlg_object *)other)->handle = mine;
    DLG_UNLOCK();
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"_swap", swap, METH_O, "_swap($self, other, /)\n--\n\nExchange Go values with another object."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "A handle on a Go value."},
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    .name = "dlpackgo.Handle",
    .basicsize = sizeof(dlg_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

PyObject *dlg_object_type_new(void) {
    return PyType_FromSpec(&spec);
}
