#include <Python.h>

#include "_cgo_export.h"

static PyObject *take(PyObject *Py_UNUSED(self), PyObject *object) {
    PyThreadState *thread = PyEval_SaveThread();
    PyObject *result = byhand_take(object);
    PyEval_RestoreThread(thread);
    return result;
}

static PyMethodDef methods[] = {{"take", take, METH_O, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "byhand", .m_methods = methods};

PyMODINIT_FUNC PyInit_byhand(void) {
    return PyModule_Create(&definition);
}
