// Bound functions whose signatures have annotations. help() shows those, and DuckDB takes its types from
// them.
//
// A built-in function can have none, and one written in Python would add a fifth to a short call. So this
// object calls as the built-in one does, has a __signature__, and leaves every other attribute to that.
#include "wire.h"

static PyObject *vectorcall(PyObject *self, PyObject *const *args, size_t count, PyObject *names) {
    return dlg_call_function(((dlg_wrapper *)self)->bound, args, DLG_ARGUMENT_COUNT(count), names, NULL);
}

static PyObject *attribute(PyObject *object, PyObject *name) {
    dlg_annotated *self = (dlg_annotated *)object;
    if (PyUnicode_CompareWithASCIIString(name, "__signature__") == 0) {
        return DLG_CALL(signature_of, "(OO)", self->wrapper.wrapped, self->annotations);
    }
    return PyObject_GetAttr(self->wrapper.wrapped, name);
}

// The annotations are built-in types and texts, so it is in no cycle.
static void dealloc(PyObject *object) {
    dlg_annotated *self = (dlg_annotated *)object;
    PyTypeObject *type = Py_TYPE(object);
    PyObject_ClearWeakRefs(object);
    Py_DECREF(self->wrapper.wrapped);
    Py_DECREF(self->annotations);
    PyObject_Free(object);
    Py_DECREF((PyObject *)type);
}

static PyType_Slot slots[] = {{Py_tp_getattro, attribute}, {Py_tp_dealloc, dealloc}, {0}};

PyObject *dlg_annotated_type_new(void) {
    return dlg_wrapper_type_new((PyType_Spec){
        .name = "dlpackgo.function",
        .basicsize = sizeof(dlg_annotated),
        .slots = slots,
    });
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
        self->wrapper.call = vectorcall;
        self->wrapper.wrapped = Py_NewRef(function);
        self->annotations = Py_NewRef(annotations);
        self->self = dlg_self_of(function);
        self->wrapper.bound = dlg_function_of(self->self);
    }
    return (PyObject *)self;
}
