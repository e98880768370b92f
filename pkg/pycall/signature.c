// What Go has registered about a bound function. It is fetched at the first call, since a large package has
// thousands, of which a program uses a few.
#include "pycall.h"

#include <string.h>

// The state of a function's __self__. That is a module, since CPython then names, pickles and inspects the
// function as it does any module's own.
static dlg_function *state_of(PyObject *self) {
    return PyModule_GetState(self);
}

static void signature_free(dlg_signature *s) {
    if (s) {
        Py_XDECREF(s->owned);
        PyMem_Free(s->zeros);
        PyMem_Free(s);
    }
}

static int parse(dlg_signature *s, PyObject *description) {
    PyObject *parameters, *field;
    dlg_dtype dtype = {.lanes = 1};
    int zeroes;
    if (!PyArg_ParseTuple(description, "O!IUppO", &PyTuple_Type, &parameters, &s->number, &s->label,
                          &s->variadic, &zeroes, &field) ||
        (field != Py_None &&
         !PyArg_ParseTuple(field, "IIbb", &s->field.class, &s->field.offset, &dtype.code, &dtype.bits))) {
        return -1;
    }
    const dlg_format *format = field == Py_None ? NULL : dlg_format_of(dtype);
    s->field.format = format ? format->text[0] : 0;
    s->fixed = (int)Py_SIZE(parameters) - s->variadic;
    if (Py_SIZE(parameters) > DLG_MAX_PARAMETERS) {
        PyErr_Format(PyExc_ValueError, "%U has more than %d parameters", s->label, DLG_MAX_PARAMETERS);
        return -1;
    }
    if (zeroes && !(s->zeros = PyMem_Calloc(1, sizeof *s->zeros))) {
        PyErr_NoMemory();
        return -1;
    }
    for (Py_ssize_t i = 0; i < Py_SIZE(parameters); i++) {
        dlg_parameter *p = &s->parameters[i];
        if (!PyArg_ParseTuple(PyTuple_GetItem(parameters, i), "UUCppII", &p->name, &p->where, &p->mode,
                              &p->written, &p->optional, &p->packing.class, &p->packing.size)) {
            return -1;
        }
    }
    return 0;
}

static PyObject *describe(const char *key) {
    if (dlg_go_ready() < 0) {
        return NULL;
    }
    dlg_value argument = {.kind = DLG_STR, .word = (uintptr_t)key, .count = strlen(key)};
    dlg_frame frame = {.args = &argument, .function = DLG_DESCRIBE_FUNCTION};
    dlg_cross(&frame);
    PyObject *description = dlg_finish(&frame, Py_None);
    dlg_frame_end(&frame, 1);
    return description;
}

dlg_signature *dlg_signature_fetch(dlg_function *function) {
    PyObject *description = describe(function->key);
    if (!description) {
        return NULL;
    }
    size_t count = (size_t)Py_SIZE(PyTuple_GetItem(description, 0)) + 1;
    dlg_signature *s = PyMem_Calloc(1, sizeof *s + count * sizeof *s->parameters), *first = NULL;
    if (!s) {
        Py_DECREF(description);
        PyErr_NoMemory();
        return NULL;
    }
    s->owned = description;
    s->form = function->form;
    if (parse(s, description) == 0 &&
        __atomic_compare_exchange_n(&function->signature, &first, s, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        return s;
    }
    signature_free(s);
    return first; // another thread's, unless this failed
}

static void function_free(void *self) {
    signature_free(state_of(self)->signature);
    Py_XDECREF(state_of(self)->owned);
}

static PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "dlpackgo function",
    .m_size = sizeof(dlg_function),
    .m_free = function_free,
};

PyObject *dlg_function_new(PyObject *extension, PyObject *args) {
    const char *key, *doc = NULL;
    PyObject *home = NULL;
    uint32_t form = DLG_FORM_NONE;
    if (!PyArg_ParseTuple(args, "s|sUI", &key, &doc, &home, &form) ||
        !(home = home ? Py_NewRef(home) : PyModule_GetNameObject(extension))) {
        return NULL;
    }
    PyObject *self = PyModule_Create(&definition), *function = NULL;
    if (self) {
        const char *name = strchr(key, ':');
        *state_of(self) = (dlg_function){
            .def = {name ? name + 1 : key, dlg_pycall->call, METH_FASTCALL | METH_KEYWORDS, doc},
            .key = key,
            .form = form,
            .owned = Py_NewRef(args),
        };
        function = PyCFunction_NewEx(&state_of(self)->def, self, home);
    }
    Py_XDECREF(self);
    Py_DECREF(home);
    return function;
}
