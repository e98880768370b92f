// Matching a call's arguments with a function's parameters.
#include "wire.h"

static int bind_keyword(const dlg_signature *s, PyObject *name, PyObject *value, PyObject **bound) {
    for (int i = 0; i < s->fixed; i++) {
        if (s->parameters[i].name != name && PyUnicode_Compare(s->parameters[i].name, name) != 0) {
            continue;
        }
        if (bound[i]) {
            PyErr_Format(PyExc_TypeError, "%U got multiple values for argument '%U'", s->label, name);
            return -1;
        }
        bound[i] = value;
        return 0;
    }
    PyErr_Format(PyExc_TypeError, "%U got an unexpected keyword argument '%U'", s->label, name);
    return -1;
}

int dlg_bind(const dlg_signature *s, PyObject *const *args, Py_ssize_t nargs, PyObject *names,
             PyObject **bound) {
    if (nargs > s->fixed && !s->variadic) {
        PyErr_Format(PyExc_TypeError, "%U takes %d argument%s, got %zd", s->label, s->fixed,
                     s->fixed == 1 ? "" : "s", nargs);
        return -1;
    }
    for (int i = 0; i < s->fixed; i++) {
        bound[i] = i < nargs ? args[i] : NULL;
    }
    for (Py_ssize_t k = 0; names && k < Py_SIZE(names); k++) {
        if (bind_keyword(s, PyTuple_GetItem(names, k), args[nargs + k], bound) < 0) {
            return -1;
        }
    }
    for (int i = 0; i < s->fixed; i++) {
        if (!bound[i] && s->parameters[i].optional) {
            bound[i] = Py_None;
        } else if (!bound[i]) {
            PyErr_Format(PyExc_TypeError, "%U is missing argument '%U'", s->label, s->parameters[i].name);
            return -1;
        }
    }
    return 0;
}
