// Bound functions: one C function that reads a signature, and takes the path that it names.
#include "wire.h"

// This is not inlined, since its array would slow down the calls that need none.
__attribute__((noinline)) PyObject *dlg_bind_and_call(dlg_signature *s, PyObject *const *args,
                                                      Py_ssize_t nargs, PyObject *names, PyObject *explain,
                                                      int *is_refused) {
    PyObject *bound[DLG_MAX_PARAMETERS];
    if (dlg_bind(s, args, nargs, names, bound) < 0) {
        if (!explain) {
            return NULL;
        }
        PyErr_Clear();
        return dlg_pycall->vectorcall(explain, args, (size_t)nargs, names);
    }
    return dlg_call_bound(s, bound, args + s->fixed, nargs > s->fixed ? (size_t)(nargs - s->fixed) : 0,
                          is_refused);
}

PyObject *dlg_call_function(dlg_function *function, PyObject *const *args, Py_ssize_t nargs, PyObject *names,
                            int *is_refused) {
    dlg_signature *s = dlg_signature_of(function);
    if (!s) {
        return NULL;
    }
    if (s->field.format && nargs == 1 && !names) {
        PyObject *number = dlg_object_read(args[0], &s->field);
        if (number != Py_None) {
            return number;
        }
        Py_DECREF(number);
    } else if (s->zeros) {
        if (nargs != 1) {
            return PyErr_Format(PyExc_TypeError, "%U takes the object", s->label);
        }
        return dlg_is_entered(s) ? dlg_zero(s, args[0]) : NULL;
    }
    if (names || nargs != s->fixed) {
        return dlg_bind_and_call(s, args, nargs, names, NULL, is_refused);
    }
    return dlg_call_bound(s, args, NULL, 0, is_refused);
}

PyObject *dlg_call(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names) {
    return dlg_call_function(dlg_function_of(self), args, nargs, names, NULL);
}

PyObject *dlg_attempt(PyObject *Py_UNUSED(extension), PyObject *const *args, Py_ssize_t nargs,
                      PyObject *names) {
    enum { FUNCTION, ON_REFUSAL, OWN_ARGUMENTS };
    PyObject *self = nargs < OWN_ARGUMENTS ? NULL : dlg_self_of(args[FUNCTION]);
    if (!self) {
        return PyErr_Format(PyExc_TypeError,
                            "attempt() takes a bound function, and what to call if that refuses");
    }
    int is_refused = 0;
    PyObject *result = dlg_call_function(dlg_function_of(self), args + OWN_ARGUMENTS, nargs - OWN_ARGUMENTS,
                                         names, &is_refused);
    if (!is_refused || !PyErr_ExceptionMatches(PyExc_TypeError)) {
        return result;
    }
    PyObject *refusal = dlg_take_exception();
    result = PyObject_CallFunctionObjArgs(args[ON_REFUSAL], refusal, NULL);
    Py_DECREF(refusal);
    return result;
}
