// The package's state, and its ways into Go and into the Python in python/.
#include "exchange.h"

#include "_cgo_export.h"

static dlg_exchange_state state = {.ask_go = dlg_go_answer};
dlg_exchange_state *dlg_exchange = &state;

int dlg_exchange_init(void) {
    static const char *const keywords[] = {"stream", "max_version", "dl_device", "copy"};
    static const char *const labels[] = {"from_dlpack() argument 'x'", "Tensor.__dlpack__()"};
    if (dlg_exchange->tensor) {
        return 0;
    }
    for (int i = 0; i < 4; i++) {
        if (!(dlg_exchange->keywords[i] = PyUnicode_InternFromString(keywords[i])) ||
            (i < 2 && !(dlg_exchange->labels[i] = PyUnicode_FromString(labels[i])))) {
            return -1;
        }
    }
    PyObject *type = dlg_tensor_type_new();
    if (!type || dlg_offer_origin(type) < 0) {
        Py_XDECREF(type);
        return -1;
    }
    dlg_exchange->tensor = (PyTypeObject *)type;
    return 0;
}

static void ask(void *op) {
    dlg_exchange->ask_go(op);
}

int dlg_ask(dlg_op *op, PyObject *where) {
    if (dlg_go_ready() < 0) {
        return -1;
    }
    // A check is arithmetic. Releasing the GIL would cost more, and invite a switch of threads.
    if (op->code == DLG_OP_CHECK) {
        ask(op);
    } else {
        dlg_without_gil(ask, op);
    }
    if (!op->error) {
        return 0;
    }
    PyObject *class = dlg_python("error_class", "(s)", op->error_class);
    if (class) {
        PyErr_Format(class, "%U: %s", where, op->error);
        Py_DECREF(class);
    }
    free(op->error_class);
    free(op->error);
    return -1;
}

int dlg_no_copies(void) {
    if (!dlg_exchange->no_copies) {
        return 0;
    }
    PyObject *answer = PyObject_CallNoArgs(dlg_exchange->no_copies);
    int forbidden = answer ? answer == Py_True : -1;
    Py_XDECREF(answer);
    return forbidden;
}

static PyObject *stream_to_send(PyObject *self, PyObject *args) {
    (void)self;
    PyObject *where, *stream;
    dlg_request request = {0};
    if (!PyArg_ParseTuple(args, "U(ii)O", &where, &request.device.type, &request.device.id, &stream) ||
        dlg_parse_stream(stream, where, &request) < 0 ||
        dlg_ask(&(dlg_op){.code = DLG_OP_STREAM, .request = &request}, where) < 0) {
        return NULL;
    }
    if (!request.stream_given || request.stream.object) {
        return Py_NewRef(stream);
    }
    return PyLong_FromLongLong(request.stream.number);
}

static PyMethodDef stream_to_send_def = {"stream_to_send", stream_to_send, METH_VARARGS, NULL};

static PyObject *run_python(void) {
    PyObject *code = Py_CompileString(dlg_exchange->python_source, "<dlpackgo>", Py_file_input);
    PyObject *globals = code ? Py_BuildValue("{sssOsOsN}", "__name__", "dlpackgo", "Tensor",
                                             dlg_exchange->tensor, "__builtins__", PyEval_GetBuiltins(),
                                             "stream_to_send", PyCFunction_New(&stream_to_send_def, NULL))
                             : NULL;
    PyObject *result = globals ? PyEval_EvalCode(code, globals, globals) : NULL;
    if (!result) {
        Py_CLEAR(globals);
    }
    Py_XDECREF(result);
    Py_XDECREF(code);
    return globals;
}

// The source is compiled at first use, which keeps it out of the time that an import takes.
static PyObject *python_globals(void) {
    PyObject *globals = __atomic_load_n(&dlg_exchange->python, __ATOMIC_ACQUIRE);
    if (globals) {
        return globals;
    }
    PyObject *fresh = run_python();
    if (fresh && !__atomic_compare_exchange_n(&dlg_exchange->python, &globals, fresh, 0, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE)) {
        Py_DECREF(fresh);
        return globals;
    }
    return fresh;
}

PyObject *dlg_python(const char *function, const char *format, ...) {
    PyObject *globals = python_globals();
    if (!globals) {
        return NULL;
    }
    va_list values;
    va_start(values, format);
    PyObject *args = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *result = args ? PyObject_CallObject(PyDict_GetItemString(globals, function), args) : NULL;
    Py_XDECREF(args);
    return result;
}
