// The package's state, and its ways into Go and into the runtime package.
#include "state.h"

#include <string.h>

#include "_cgo_export.h"

static dlg_exchange_state state = {.ask_go = dlg_go_answer};
dlg_exchange_state *dlg_exchange = &state;
dlg_format dlg_formats[DLG_FORMATS];

const dlg_format *dlg_format_of(dlg_dtype dtype) {
    for (int i = 0; i < DLG_NUMPY_TYPES; i++) {
        if (!memcmp(&dlg_formats[i].dtype, &dtype, sizeof dtype)) {
            return &dlg_formats[i];
        }
    }
    return NULL;
}

PyObject *dlg_tensor_new(dlg_shared *shared) {
    dlg_tensor_object *self = shared ? PyObject_New(dlg_tensor_object, dlg_exchange->tensor) : NULL;
    if (!self) {
        if (shared) {
            dlg_shared_release(shared, 1);
        }
        return PyErr_NoMemory();
    }
    self->shared = shared;
    self->weakrefs = NULL;
    return (PyObject *)self;
}

void dlg_ask_go(void *op) {
    uint64_t floats = dlg_floats_for_go();
    dlg_exchange->ask_go(op);
    dlg_floats_restore(floats);
}

int dlg_ask(dlg_op *op, PyObject *where) {
    if (dlg_go_ready() < 0) {
        return -1;
    }
    // A check is arithmetic. Releasing the GIL would cost more, and invite a switch of threads.
    if (op->code == DLG_OP_CHECK) {
        dlg_ask_go(op);
    } else {
        dlg_without_gil(dlg_ask_go, op);
    }
    if (!op->error) {
        return 0;
    }
    dlg_fail(op->error_class, where, "%s", op->error);
    free(op->error_class);
    free(op->error);
    return -1;
}

PyObject *dlg_where_new(const char *text, const char *argument) {
    PyObject *name = PyUnicode_InternFromString(argument);
    PyObject *where = name ? PyObject_CallFunction(dlg_exchange->where, "s", text) : NULL;
    if (where && PyObject_SetAttrString(where, "argument", name) < 0) {
        Py_CLEAR(where);
    }
    Py_XDECREF(name);
    return where;
}

PyObject *dlg_find_hooks(PyObject *runtime, int all) {
#define NAMES(module, function) #module, #function,
    static const char *const names[] = {DLG_HOOKS(NAMES)};
    PyObject *hooks = PyTuple_New(DLG_HOOK_COUNT);
    for (int i = 0; hooks && i < DLG_HOOK_COUNT; i++) {
        const char *module_name = names[2 * i], *function = names[2 * i + 1];
        PyObject *module = PyDict_GetItemString(runtime, module_name);
        PyObject *hook = module ? dlg_getattr(module, function)
                         : all  ? PyErr_Format(PyExc_ImportError, "the runtime package lacks %s", module_name)
                                : Py_NewRef(Py_None);
        if (!hook || PyTuple_SetItem(hooks, i, hook) < 0) {
            Py_CLEAR(hooks);
        }
    }
    return hooks;
}

PyObject *dlg_call_hook(int hook, const char *format, ...) {
    PyObject *hooks = __atomic_load_n(&dlg_exchange->hooks, __ATOMIC_ACQUIRE);
    PyObject *function = hooks ? PyTuple_GetItem(hooks, hook) : Py_None;
    if (function == Py_None) {
        return PyErr_Format(PyExc_TypeError,
                            "that needs the runtime package of a module that dlpackgo built");
    }
    va_list values;
    va_start(values, format);
    PyObject *args = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *result = args ? PyObject_CallObject(function, args) : NULL;
    Py_XDECREF(args);
    return result;
}

int dlg_read_fields(PyObject *dict, const char *format, const char *const *names, ...) {
    PyObject *empty = PyTuple_New(0);
    va_list places;
    va_start(places, names);
    int is_read = empty && PyArg_VaParseTupleAndKeywords(empty, dict, format, (char **)names, places);
    va_end(places);
    Py_XDECREF(empty);
    return is_read ? 0 : -1;
}

int dlg_status(PyObject *result) {
    Py_XDECREF(result);
    return result ? 0 : -1;
}

int dlg_fail(const char *class, PyObject *where, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *reason = PyUnicode_FromFormatV(format, values);
    va_end(values);
    PyObject *type = reason ? DLG_CALL(class_named, "(s)", class) : NULL;
    if (type) {
        PyErr_Format(type, "%U: %U", where, reason);
    }
    Py_XDECREF(type);
    Py_XDECREF(reason);
    return -1;
}

int dlg_no_copies(void) {
    if (!__atomic_load_n(&dlg_exchange->no_copies, __ATOMIC_RELAXED)) {
        return 0;
    }
    // Every call comes here, so this does without DLG_CALL's tuple of arguments.
    PyObject *answer = PyObject_CallNoArgs(PyTuple_GetItem(dlg_exchange->hooks, DLG_HOOK_is_forbidden));
    return dlg_status(answer) < 0 ? -1 : answer == Py_True;
}
