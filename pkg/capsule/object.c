// Exceptions, attributes, and the names and texts of objects.
#include "capsule.h"

#include <string.h>

PyObject *dlg_take_exception(void) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback) {
        PyException_SetTraceback(value, traceback);
    }
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return value;
}

void dlg_raise(PyObject *exception) {
    PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(exception)), exception, PyException_GetTraceback(exception));
}

PyObject *dlg_getattr(PyObject *object, const char *name) {
    PyObject *interned = PyUnicode_InternFromString(name);
    PyObject *value = interned ? PyObject_GetAttr(object, interned) : NULL;
    Py_XDECREF(interned);
    return value;
}

int dlg_hasattr(PyObject *object, const char *name) {
    PyObject *value = dlg_getattr(object, name);
    if (!value) {
        PyErr_Clear();
    }
    Py_XDECREF(value);
    return value != NULL;
}

// give_text stores a copy of text, which it steals, as the job's result.
static int give_text(dlg_capsule_job *job, PyObject *text) {
    PyObject *bytes = text ? PyUnicode_AsEncodedString(text, "utf-8", "replace") : NULL;
    Py_XDECREF(text);
    if (!bytes) {
        return -1;
    }
    job->pointer = strdup(PyBytes_AsString(bytes));
    Py_DECREF(bytes);
    return 0;
}

int dlg_job_incref(void *object) {
    Py_IncRef(object);
    return 0;
}

int dlg_job_decref(void *object) {
    Py_DecRef(object);
    return 0;
}

int dlg_job_describe(void *arg) {
    dlg_capsule_job *job = arg;
    PyObject *name = PyType_GetName(Py_TYPE(job->object));
    PyObject *text = name ? PyUnicode_FromFormat("%U: %S", name, job->object) : NULL;
    Py_XDECREF(name);
    return give_text(job, text);
}

int dlg_job_type_name(void *arg) {
    dlg_capsule_job *job = arg;
    PyObject *name = PyType_GetName(Py_TYPE(job->object));
    PyObject *module = name ? dlg_getattr((PyObject *)Py_TYPE(job->object), "__module__") : NULL;
    PyObject *text = NULL;
    if (module && PyUnicode_Check(module) && PyUnicode_CompareWithASCIIString(module, "builtins") != 0) {
        text = PyUnicode_FromFormat("%U.%U", module, name);
    } else if (module) {
        text = Py_NewRef(name);
    }
    Py_XDECREF(module);
    Py_XDECREF(name);
    return give_text(job, text);
}
