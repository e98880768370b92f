// Bound functions whose signatures have annotations. help() shows those, and DuckDB takes its types from
// them.
//
// A built-in function can have none, and one written in Python would add a fifth to a short call. So this
// object calls as the built-in one does, has a __signature__, and leaves every other attribute to that.
#include "wire.h"

#include <structmember.h>

static PyObject *vectorcall(PyObject *self, PyObject *const *args, size_t count, PyObject *names) {
    return dlg_call_function(((dlg_annotated *)self)->bound, args, DLG_ARGUMENT_COUNT(count), names, NULL);
}

static PyObject *call(PyObject *self, PyObject *args, PyObject *keywords) {
    return PyObject_Call(((dlg_annotated *)self)->function, args, keywords);
}

static PyObject *attribute(PyObject *object, PyObject *name) {
    dlg_annotated *self = (dlg_annotated *)object;
    if (PyUnicode_CompareWithASCIIString(name, "__signature__") == 0) {
        return DLG_CALL(signature_of, "(OO)", self->function, self->annotations);
    }
    return PyObject_GetAttr(self->function, name);
}

static int set_attribute(PyObject *object, PyObject *name, PyObject *value) {
    return PyObject_SetAttr(((dlg_annotated *)object)->function, name, value);
}

// pydoc reads this one past the function above.
static PyObject *doc(PyObject *self, void *Py_UNUSED(closure)) {
    return PyObject_GetAttrString(((dlg_annotated *)self)->function, "__doc__");
}

static PyObject *repr(PyObject *self) {
    return PyObject_Repr(((dlg_annotated *)self)->function);
}

// The annotations are built-in types and texts, so it is in no cycle.
static void dealloc(PyObject *object) {
    dlg_annotated *self = (dlg_annotated *)object;
    PyTypeObject *type = Py_TYPE(object);
    PyObject_ClearWeakRefs(object);
    Py_DECREF(self->function);
    Py_DECREF(self->annotations);
    PyObject_Free(object);
    Py_DECREF((PyObject *)type);
}

static PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(dlg_annotated, vectorcall), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(dlg_annotated, weak_references), READONLY, NULL},
    {0},
};

static PyGetSetDef getters[] = {{"__doc__", doc, NULL, NULL, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_getset, getters},     {Py_tp_call, call},
    {Py_tp_getattro, attribute}, {Py_tp_setattro, set_attribute},
    {Py_tp_repr, repr},          {Py_tp_dealloc, dealloc},
    {Py_tp_members, members},    {0},
};

static PyType_Spec spec = {
    .name = "dlpackgo.function",
    .basicsize = sizeof(dlg_annotated),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION |
             DLG_HAVE_VECTORCALL,
    .slots = slots,
};

PyObject *dlg_annotated_type_new(void) {
    return PyType_FromSpec(&spec);
}

PyObject *dlg_annotate(PyObject *Py_UNUSED(extension), PyObject *args) {
    PyObject *function, *annotations;
    if (!PyArg_ParseTuple(args, "OO!", &function, &PyDict_Type, &annotations)) {
        return NULL;
    }
    if (!dlg_self_of(function)) {
        return PyErr_Format(PyExc_TypeError, "annotate() takes a bound function");
    }
    dlg_annotated *self = (dlg_annotated *)PyType_GenericAlloc(dlg_pycall->annotated, 0);
    if (self) {
        self->vectorcall = vectorcall;
        self->function = Py_NewRef(function);
        self->annotations = Py_NewRef(annotations);
        self->self = dlg_self_of(function);
        self->bound = dlg_function_of(self->self);
    }
    return (PyObject *)self;
}
