// The base of GoIterator that takes its steps. A method in Python would add a fifth to each.
#include "wire.h"

static PyObject *step, *stop; // each is the __self__ of a bound function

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

static void finalize(PyObject *self) {
    const dlg_reference *go = &((dlg_object *)self)->go;
    if (!PyObject_TypeCheck(self, dlg_pycall->object) || !go->must_close ||
        go->handle.generation != dlg_core->generation) {
        return;
    }
    PyObject *type, *pending, *traceback;
    PyErr_Fetch(&type, &pending, &traceback);
    if (dlg_status(dlg_call(stop, &self, 1, NULL)) < 0) {
        PyErr_WriteUnraisable(self);
    }
    PyErr_Restore(type, pending, traceback);
}

static PyType_Slot slots[] = {
    {Py_tp_iter, PyObject_SelfIter}, {Py_tp_iternext, next}, {Py_tp_finalize, finalize}, {0}};

static PyType_Spec spec = {
    .name = "dlpackgo.Steps",
    .basicsize = sizeof(PyObject),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

static PyObject *builtin(PyObject *module, const char *name) {
    PyObject *function = PyObject_CallMethod(module, "function", "s", name);
    PyObject *self = function ? Py_NewRef(PyCFunction_GetSelf(function)) : NULL;
    Py_XDECREF(function);
    return self;
}

int dlg_iterator_init(PyObject *module) {
    static PyObject *type;
    if (!type) {
        step = builtin(module, ":next");
        stop = step ? builtin(module, ":close") : NULL;
        type = stop ? PyType_FromSpec(&spec) : NULL;
    }
    return PyModule_AddObjectRef(module, "Steps", type);
}
