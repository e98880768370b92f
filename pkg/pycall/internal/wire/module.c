// The contents of the extension module. gopy's PyInit function calls dlg_module_init.
#include "wire.h"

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
static PyObject *kept(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none)) {
    return refuse_subinterpreter() < 0 ? NULL : Py_NewRef(namespaces);
}

static PyObject *connect_hooks(PyObject *Py_UNUSED(self), PyObject *runtime) {
    // Earlier hooks may be in use on another thread, so none are ever dropped.
    PyObject *hooks = dlg_find_hooks(runtime, 1);
    if (hooks) {
        dlg_pycall->per_process = (PyTypeObject *)Py_XNewRef(PyDict_GetItemString(runtime, "PerProcess"));
        __atomic_store_n(&dlg_exchange->hooks, hooks, __ATOMIC_RELEASE);
    }
    return hooks ? Py_NewRef(Py_None) : NULL;
}

static PyObject *watch_no_copies(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none)) {
    __atomic_store_n(&dlg_exchange->no_copies, 1, __ATOMIC_RELAXED);
    return Py_NewRef(Py_None);
}

static PyObject *counts(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none)) {
    return Py_BuildValue("LLL", __atomic_load_n(&dlg_core->live_imports, __ATOMIC_RELAXED),
                         __atomic_load_n(&dlg_core->live_exports, __ATOMIC_RELAXED),
                         __atomic_load_n(&dlg_core->copies, __ATOMIC_RELAXED));
}

static PyObject *is_go_running(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none)) {
    return PyBool_FromLong(dlg_go_is_running());
}

// meet_go waits for Go's package initialisers, and has Go take up the number of threads that was asked for.
static void meet_go(void) {
    PyThreadState *thread = PyEval_SaveThread();
    dlg_call_go(&(dlg_frame){.function = DLG_START_FUNCTION});
    PyEval_RestoreThread(thread);
}

static PyObject *ask_for_threads(PyObject *Py_UNUSED(self), PyObject *args) {
    dlg_threads wanted;
    if (!PyArg_ParseTuple(args, "ip", &wanted.count, &wanted.is_implied)) {
        return NULL;
    }
    dlg_pycall->threads = wanted;
    if (dlg_go_is_running()) {
        meet_go();
    }
    return Py_NewRef(Py_None);
}

static PyObject *signals_aside(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *function, *positional, *keywords;
    if (!PyArg_ParseTuple(args, "OO!O!", &function, &PyTuple_Type, &positional, &PyDict_Type, &keywords)) {
        return NULL;
    }
    dlg_signals_step_aside(1);
    PyObject *result = PyObject_Call(function, positional, keywords);
    dlg_signals_step_aside(0);
    return result;
}

static PyMethodDef methods[] = {
    {"function", dlg_function_new, METH_VARARGS,
     "function($module, key, doc='', module='', form=0, /)\n--\n\n"
     "Return the function registered under key. doc may start with a text signature."},
    {"attempt", DLG_METHOD(dlg_attempt), METH_FASTCALL | METH_KEYWORDS,
     "attempt($module, function, on_refusal, /, *args, **kwargs)\n--\n\n"
     "Call a bound function. If converting an argument raises a TypeError, so that the function does not "
     "start, return on_refusal(error)."},
    {"annotate", dlg_annotate, METH_VARARGS,
     "annotate($module, function, annotations, /)\n--\n\n"
     "Return what stands for a bound function, and shows annotations in its signature."},
    {"method", dlg_method, METH_VARARGS,
     "method($module, in_python, function, /)\n--\n\n"
     "Return what stands in a class for a method that only calls a bound function."},
    {"filling", dlg_filling, METH_VARARGS,
     "filling($module, in_python, zero, fields, /)\n--\n\n"
     "The same for an __init__ that calls zero and then sets fields. Those are a tuple of the name, the "
     "setter and "
     "the default of each."},
    {"making", dlg_making, METH_VARARGS,
     "making($module, in_python, make, finish, /)\n--\n\n"
     "The same for an __init__ that takes the struct which make returns. If that refuses, or returns "
     "something else, "
     "it calls finish(is_refused, outcome, self, *args)."},
    {"kept", kept, METH_NOARGS, "kept($module, /)\n--\n\n"},
    {"connect", connect_hooks, METH_O, "connect($module, runtime, /)\n--\n\n"},
    {"watch_no_copies", watch_no_copies, METH_NOARGS, "watch_no_copies($module, /)\n--\n\n"},
    {"counts", counts, METH_NOARGS, "counts($module, /)\n--\n\n"},
    {"is_go_running", is_go_running, METH_NOARGS, "is_go_running($module, /)\n--\n\n"},
    {"ask_for_threads", ask_for_threads, METH_VARARGS,
     "ask_for_threads($module, count, is_implied, /)\n--\n\n"},
    {"signals_aside", signals_aside, METH_VARARGS,
     "signals_aside($module, function, args, kwargs, /)\n--\n\n"},
    {"xla_handler", dlg_xla_handler, METH_NOARGS, "xla_handler($module, /)\n--\n\n"},
    {"arrow_capsule", dlg_arrow_capsule, METH_VARARGS, "arrow_capsule($module, name, /)\n--\n\n"},
    {"arrow_fill", dlg_arrow_fill, METH_VARARGS,
     "arrow_fill($module, schema, array, format, name, length, null_count, buffers, children, /)\n--\n\n"
     "Fill in two capsules. It uses up each buffer, which is None or a versioned DLPack capsule, and each "
     "child, which is a pair like those two."},
    {"arrow_fill_stream", dlg_arrow_fill_stream, METH_VARARGS,
     "arrow_fill_stream($module, stream, schema, array, /)\n--\n\n"
     "Fill in a stream that has one array, which it uses up."},
    {"unpack_strings", dlg_unpack_strings, METH_O,
     "unpack_strings($module, array, /)\n--\n\n"
     "Return the 64-bit offsets and the text of a vector of StringDType, and a bool for whether each is "
     "null."},
    {"pack_strings", dlg_pack_strings, METH_VARARGS,
     "pack_strings($module, array, offsets, text, /)\n--\n\n"
     "Fill in a new vector of StringDType. There must be one more 64-bit offset than it has strings."},
    {"arrow_address", dlg_arrow_address, METH_VARARGS,
     "arrow_address($module, capsule, name, filled, /)\n--\n\n"},
    {"arrow_read", dlg_arrow_read, METH_VARARGS, "arrow_read($module, stream, into, /)\n--\n\n"},
    {0},
};

// join_signals finds the table of the modules that came before, in the interpreter's dict, or leaves ours
// there.
static int join_signals(void) {
    PyObject *dict = PyInterpreterState_GetDict(PyInterpreterState_Get());
    PyObject *found = dict ? PyDict_GetItemString(dict, DLG_SIGNALS_TABLE) : NULL;
    dlg_pycall->signals = dlg_signals_join(found ? PyCapsule_GetPointer(found, DLG_SIGNALS_TABLE) : NULL);
    if (found || !dict || !dlg_pycall->signals) {
        return 0;
    }
    PyObject *capsule = PyCapsule_New(dlg_pycall->signals, DLG_SIGNALS_TABLE, NULL);
    int status = capsule ? PyDict_SetItemString(dict, DLG_SIGNALS_TABLE, capsule) : -1;
    Py_XDECREF(capsule);
    return status;
}

// The interpreter's dict has this key once a runtime has started that must be the only one of its kind.
static const char ALONE[] = "dlpackgo.alone";

// refuse_company must come before anything enters Go.
static int refuse_company(void) {
    PyObject *dict = PyInterpreterState_GetDict(PyInterpreterState_Get());
    const char *why = dlg_why_alone();
    if (!why || !dict ||
        !(PyDict_GetItemString(dict, ALONE) || PyDict_GetItemString(dict, DLG_SIGNALS_TABLE))) {
        return 0;
    }
    PyErr_Format(PyExc_ImportError,
                 "another Go module has been imported, and %s; build the packages into one wheel", why);
    return -1;
}

static int note_if_alone(void) {
    PyObject *dict = PyInterpreterState_GetDict(PyInterpreterState_Get());
    return dict && dlg_why_alone() ? PyDict_SetItemString(dict, ALONE, Py_True) : 0;
}

// prepare_callables finds what it takes to look at a callable, and to call it in a context.
static int prepare_callables(void) {
    dlg_contexts *c = &dlg_pycall->contexts;
    *c = (dlg_contexts){dlg_symbol("PyContext_CopyCurrent"), dlg_symbol("PyContext_Copy"),
                        dlg_symbol("PyContext_Enter"), dlg_symbol("PyContext_Exit")};
    dlg_pycall->bind_method = dlg_symbol("PyMethod_New");
    dlg_pycall->vectorcall = dlg_symbol("PyObject_Vectorcall");
    if (!c->copy_current || !c->copy || !c->enter || !c->exit || !dlg_pycall->bind_method ||
        !dlg_pycall->vectorcall) {
        PyErr_SetString(PyExc_ImportError,
                        "this Python does not export its functions for context variables and calls");
        return -1;
    }
    dlg_pycall->function = dlg_symbol("PyFunction_Type");
    dlg_pycall->code = PyUnicode_InternFromString("__code__");
    dlg_pycall->flags = dlg_pycall->code ? PyUnicode_InternFromString("co_flags") : NULL;
    dlg_pycall->greenlet = dlg_pycall->flags ? PyUnicode_InternFromString("greenlet") : NULL;
    return dlg_pycall->greenlet ? 0 : -1;
}

static int make_tables(void) {
    namespaces = PyDict_New();
    dlg_pycall->classes = namespaces ? PyList_New(0) : NULL;
    dlg_pycall->numbers = dlg_pycall->classes ? PyDict_New() : NULL;
    dlg_pycall->wheres = dlg_pycall->numbers ? PyDict_New() : NULL;
    return dlg_pycall->wheres ? 0 : -1;
}

static int start(void) {
    if (refuse_company() < 0) {
        return -1;
    }
    meet_go();
    if (note_if_alone() < 0 || prepare_callables() < 0) {
        return -1;
    }
    dlg_pycall->callback = PyThread_tss_alloc();
    if (!dlg_pycall->callback || PyThread_tss_create(dlg_pycall->callback) != 0 || dlg_survive_forks() < 0) {
        PyErr_NoMemory();
        return -1;
    }
    if (make_tables() < 0 || join_signals() < 0) {
        return -1;
    }
    dlg_pycall->fillable = (PyTypeObject *)dlg_fillable_type_new();
    dlg_pycall->annotated = dlg_pycall->fillable ? (PyTypeObject *)dlg_annotated_type_new() : NULL;
    dlg_pycall->method = dlg_pycall->annotated ? (PyTypeObject *)dlg_method_type_new() : NULL;
    if (!dlg_pycall->method) {
        return -1;
    }
    dlg_pycall->call = DLG_METHOD(dlg_call);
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
        dlg_exchange_init(module) < 0 || dlg_iterator_init(module) < 0 || dlg_run_init(module) < 0 ||
        PyModule_AddObjectRef(module, "numbers", dlg_pycall->numbers) < 0 ||
        PyModule_AddObjectRef(module, "Handle", (PyObject *)dlg_pycall->object) < 0) {
        return -1;
    }
    return PyModule_AddObjectRef(module, "classes", dlg_pycall->classes);
}
