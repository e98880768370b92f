// What the objects of annotated.c and method.c have in common. Each stands for a function, takes its calls by
// a way of its own, and leaves the rest to it.
#include "wire.h"

#include <structmember.h>

static PyObject *wrapped(PyObject *self) {
    return ((dlg_wrapper *)self)->wrapped;
}

static PyObject *call(PyObject *self, PyObject *args, PyObject *keywords) {
    return PyObject_Call(wrapped(self), args, keywords);
}

static int set_attribute(PyObject *self, PyObject *name, PyObject *value) {
    return PyObject_SetAttr(wrapped(self), name, value);
}

// pydoc reads this attribute without the type's tp_getattro.
static PyObject *doc(PyObject *self, void *Py_UNUSED(closure)) {
    return PyObject_GetAttrString(wrapped(self), "__doc__");
}

static PyObject *repr(PyObject *self) {
    return PyObject_Repr(wrapped(self));
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(dlg_wrapper, call), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(dlg_wrapper, weak_references), READONLY, NULL},
    {0},
};

static PyGetSetDef getters[] = {{"__doc__", doc, NULL, NULL, NULL}, {0}};

PyObject *dlg_wrapper_type_new(PyType_Spec spec) {
    enum { ROOM = 16 };
    PyType_Slot slots[ROOM] = {
        {Py_tp_call, call},       {Py_tp_setattro, set_attribute}, {Py_tp_repr, repr},
        {Py_tp_members, members}, {Py_tp_getset, getters},
    };
    PyType_Slot *vacant = slots;
    while (vacant->slot) {
        vacant++;
    }
    for (int i = 0; spec.slots[i].slot; i++) {
        vacant[i] = spec.slots[i];
    }
    spec.slots = slots;
    spec.flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION |
                  DLG_HAVE_VECTORCALL;
    return PyType_FromSpec(&spec);
}
