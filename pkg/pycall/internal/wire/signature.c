// What Go has registered about a bound function. It is fetched at the first call, since a large package has
// thousands, of which a program uses a few.
#include "signature.h"

#include <string.h>

#include "cross.h"

// The state of a function's __self__. That is a module, since CPython then names, pickles and inspects the
// function as it does any module's own.
static dlg_function *state_of(PyObject *self) {
    return PyModule_GetState(self);
}

static void signature_free(dlg_signature *s) {
    if (!s) {
        return;
    }
    for (int i = 0; i < s->fixed + s->variadic; i++) {
        Py_XDECREF(s->parameters[i].name);
        Py_XDECREF(s->parameters[i].where);
        Py_XDECREF((PyObject *)s->parameters[i].usual_type);
    }
    Py_XDECREF(s->label);
    PyMem_Free(s->zeros);
    PyMem_Free(s);
}

static int set_parameter(dlg_parameter *p, const dlg_parameter_description *from) {
    p->mode = from->mode;
    p->written = from->written;
    p->optional = from->optional;
    p->is_count = from->is_count;
    p->takes_column = from->takes_column;
    p->packing = from->packing;
    p->name = PyUnicode_InternFromString(from->name);
    p->where = p->name ? dlg_where_new(from->where, from->name) : NULL;
    return p->where ? 0 : -1;
}

static int set_signature(dlg_signature *s, const dlg_description *from) {
    s->number = from->number;
    s->variadic = from->variadic;
    s->fixed = from->count - from->variadic;
#ifndef Py_GIL_DISABLED // where nothing would keep other threads from what a short call takes for its own
    s->short_up_to = from->short_up_to;
#endif
    const dlg_format *format = from->field_dtype.bits ? dlg_format_of(from->field_dtype) : NULL;
    s->field = from->field;
    s->field.format = format ? format->text[0] : 0;
    for (int i = 0; i < from->count; i++) {
        if (set_parameter(&s->parameters[i], &from->parameters[i]) < 0) {
            return -1;
        }
        s->writes |= from->parameters[i].written;
    }
    if (from->is_constructor) {
        s->zeros = PyMem_Calloc(1, sizeof *s->zeros);
        if (!s->zeros) {
            PyErr_NoMemory();
            return -1;
        }
    }
    s->label = PyUnicode_FromString(from->label);
    return s->label ? 0 : -1;
}

static dlg_signature *signature_new(const dlg_description *from) {
    if (from->count > DLG_MAX_PARAMETERS) {
        PyErr_Format(PyExc_ValueError, "%s has more than %d parameters", from->label, DLG_MAX_PARAMETERS);
        return NULL;
    }
    // The spare parameter is what a function that is not variadic has for the rest of its arguments.
    dlg_signature *s = PyMem_Calloc(1, sizeof *s + ((size_t)from->count + 1) * sizeof *s->parameters);
    if (!s) {
        PyErr_NoMemory();
        return NULL;
    }
    if (set_signature(s, from) < 0) {
        signature_free(s);
        return NULL;
    }
    return s;
}

static dlg_signature *ask_go(const char *key) {
    if (dlg_go_ready() < 0) {
        return NULL;
    }
    dlg_value argument = {.kind = DLG_STR, .word = (uintptr_t)key, .count = strlen(key)};
    dlg_frame frame = {.args = &argument, .function = DLG_DESCRIBE_FUNCTION};
    dlg_cross(&frame);
    dlg_signature *s = NULL;
    if (frame.failed) {
        dlg_finish(&frame, Py_None); // which raises
    } else {
        s = signature_new((const dlg_description *)frame.result.word);
    }
    dlg_frame_end(&frame, 1);
    return s;
}

dlg_signature *dlg_signature_fetch(dlg_function *function) {
    dlg_signature *s = ask_go(function->key);
    if (!s) {
        return NULL;
    }
    s->form = function->form;
    dlg_signature *first = NULL;
    if (__atomic_compare_exchange_n(&function->signature, &first, s, 0, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
        return s;
    }
    signature_free(s);
    return first; // another thread's
}

int dlg_enter(dlg_signature *s) {
    if (dlg_go_ready() < 0) {
        return -1;
    }
    __atomic_store_n(&s->noted, dlg_core->generation + 1, __ATOMIC_RELEASE);
    return 0;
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
    if (!PyArg_ParseTuple(args, "s|sUI", &key, &doc, &home, &form)) {
        return NULL;
    }
    home = home ? Py_NewRef(home) : PyModule_GetNameObject(extension);
    if (!home) {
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
