// The base of GoIterator that takes its steps. A method in Python would add a fifth to each.
#include "pycall.h"

static PyObject *step; // the __self__ of the bound function

// A callable's StopIteration would pass for the end of the sequence. It becomes what it does in a generator.
static void replace_stop_iteration(void) {
    PyObject *stray = dlg_take_exception();
    PyErr_SetString(PyExc_RuntimeError, "a callable raised StopIteration inside a Go sequence");
    PyObject *error = dlg_take_exception();
    PyException_SetCause(error, stray);
    dlg_raise(error);
}

static PyObject *next(PyObject *self) {
    // A loop in C, such as that of sum(), never looks for signals itself.
    if (PyErr_CheckSignals() < 0) {
        return NULL;
    }
    PyObject *found = dlg_call(step, &self, 1, NULL);
    if (!found && PyErr_ExceptionMatches(PyExc_StopIteration)) {
        replace_stop_iteration();
    }
    PyObject *item = found && found != Py_None ? Py_NewRef(PyTuple_GetItem(found, 0)) : NULL;
    Py_XDECREF(found);
    return item;
}

static PyType_Slot slots[] = {{Py_tp_iter, PyObject_SelfIter}, {Py_tp_iternext, next}, {0}};

static PyType_Spec spec = {
    .name = "dlpackgo.Steps",
    .basicsize = sizeof(PyObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

int dlg_iterator_init(PyObject *module) {
    static PyObject *type;
    if (!type) {
        PyObject *function = PyObject_CallMethod(module, "function", "s", ":next");
        step = function ? Py_NewRef(PyCFunction_GetSelf(function)) : NULL;
        Py_XDECREF(function);
        type = step ? PyType_FromSpec(&spec) : NULL;
    }
    return PyModule_AddObjectRef(module, "Steps", type);
}
