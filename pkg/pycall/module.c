// The contents of the extension module. gopy's PyInit function calls dlg_module_init.
#include "pycall.h"

#include "_cgo_export.h"

static dlg_pycall_state state = {.call_go = dlg_go_call};
dlg_pycall_state *dlg_pycall = &state;

// Go's threads reach Python through PyGILState, which knows the main interpreter only.
static int refuse_subinterpreter(void) {
    if (PyInterpreterState_GetID(PyInterpreterState_Get()) == 0) {
        return 0;
    }
    PyErr_SetString(PyExc_ImportError, "a module built by dlpackgo cannot be imported in a subinterpreter; "
                                       "use the main interpreter, a thread or another process");
    return -1;
}

static PyObject *namespaces; // of runtime/_once.py

// Every import calls this, whereas CPython skips dlg_module_init once it has a copy of the module.
static PyObject *kept(PyObject *self, PyObject *unused) {
    (void)self;
    (void)unused;
    return refuse_subinterpreter() < 0 ? NULL : Py_NewRef(namespaces);
}

static PyObject *connect_hooks(PyObject *self, PyObject *hooks) {
    (void)self;
    dlg_pycall->hooks = Py_NewRef(hooks);
    return Py_NewRef(Py_None);
}

PyObject *dlg_hook(const char *name, PyObject *args) {
    PyObject *function = args ? dlg_getattr(dlg_pycall->hooks, name) : NULL;
    PyObject *result = function ? PyObject_CallObject(function, args) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(args);
    return result;
}

static PyObject *watch_no_copies(PyObject *self, PyObject *getter) {
    (void)self;
    // An earlier getter may be in use on another thread, so none is ever dropped.
    if (dlg_exchange->no_copies != getter) {
        __atomic_store_n(&dlg_exchange->no_copies, Py_NewRef(getter), __ATOMIC_RELEASE);
    }
    return Py_NewRef(Py_None);
}

static PyObject *counts(PyObject *self, PyObject *unused) {
    (void)self;
    (void)unused;
    return Py_BuildValue("lll", __atomic_load_n(&dlg_cores->live_imports, __ATOMIC_RELAXED),
                         __atomic_load_n(&dlg_cores->live_exports, __ATOMIC_RELAXED),
                         __atomic_load_n(&dlg_cores->copies, __ATOMIC_RELAXED));
}

static PyObject *error_class(PyObject *self, PyObject *name) {
    (void)self;
    return dlg_python("error_class", "(O)", name);
}

static PyMethodDef methods[] = {
    {"from_dlpack", DLG_METHOD(dlg_from_dlpack), METH_FASTCALL | METH_KEYWORDS,
     "from_dlpack($module, x, /, *, device=None, copy=None, stream=None)\n--\n\n"
     "Return a Tensor that shares the memory of x.\n\n"
     "x has a C exchange table, __dlpack__, a buffer or __cuda_array_interface__, or is a capsule.\n"
     "device is a (type, id) pair, 'cpu' or 'cuda:N'. copy=True always copies, and copy=False never.\n"
     "stream is the one on which the data will be used."},
    {"function", dlg_function_new, METH_VARARGS,
     "function($module, module, name, doc, number, label, parameters, variadic, like, writes, /)\n--\n\n"},
    {"kept", kept, METH_NOARGS, "kept($module, /)\n--\n\n"},
    {"connect", connect_hooks, METH_O, "connect($module, hooks, /)\n--\n\n"},
    {"watch_no_copies", watch_no_copies, METH_O, "watch_no_copies($module, getter, /)\n--\n\n"},
    {"counts", counts, METH_NOARGS, "counts($module, /)\n--\n\n"},
    {"error_class", error_class, METH_O, "error_class($module, name, /)\n--\n\n"},
    {"signals_aside", dlg_signals_aside, METH_VARARGS,
     "signals_aside($module, function, args, kwargs, /)\n--\n\n"},
    {0},
};

static int start(void) {
    // The first crossing waits for Go's package initialisers, and function 0 does nothing else.
    dlg_frame frame = {0};
    PyThreadState *thread = PyEval_SaveThread();
    dlg_pycall->call_go(&frame);
    PyEval_RestoreThread(thread);
    if (dlg_exchange_init() < 0 || !(namespaces = PyDict_New()) || !(dlg_pycall->classes = PyList_New(0)) ||
        !(dlg_pycall->writers = PySet_New(NULL)) || dlg_signals_init() < 0 || dlg_fork_init() < 0) {
        return -1;
    }
    dlg_pycall->object = (PyTypeObject *)dlg_object_type_new();
    return dlg_pycall->object ? 0 : -1;
}

DLG_API int dlg_module_init(PyObject *module) {
    if (refuse_subinterpreter() < 0) {
        return -1;
    }
#ifdef Py_GIL_DISABLED
    if (PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED) < 0) {
        return -1;
    }
#endif
    if ((!dlg_pycall->object && start() < 0) || PyModule_AddFunctions(module, methods) < 0 ||
        PyModule_AddObjectRef(module, "Tensor", (PyObject *)dlg_exchange->tensor) < 0 ||
        PyModule_AddObjectRef(module, "Handle", (PyObject *)dlg_pycall->object) < 0) {
        return -1;
    }
    return PyModule_AddObjectRef(module, "classes", dlg_pycall->classes);
}
