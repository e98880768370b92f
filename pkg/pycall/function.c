// Bound functions: one C function that reads a signature and crosses into Go once.
#include "pycall.h"

// A signature is the state of the function's __self__. That is a module, since CPython then names,
// pickles and inspects the function as it does any module's own.
typedef struct {
    dlg_function is;
    PyObject *owned;  // the tuple that keeps the rest alive
    PyObject *label;  // "blur()"
    PyObject *writes; // a note if it writes package variables, otherwise None
    int fixed;        // parameters, not counting a variadic one
    int variadic;
    int like;        // the parameter whose framework the results take, or -1
    dlg_field field; // that it only reads
    uint32_t noted;  // the generation, plus one, in which the note was filed
    struct parameter {
        PyObject *name, *where;
        int mode, written, optional;
        dlg_packing packing;
    } *parameters;
} signature;

enum { MAX_PARAMETERS = 128 };

static int bind_keyword(const signature *s, PyObject *name, PyObject *value, PyObject **bound) {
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

static int bind(const signature *s, PyObject *const *args, Py_ssize_t nargs, PyObject *names,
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

static int collect_all(const signature *s, dlg_frame *frame, PyObject *const *fixed, PyObject *const *rest,
                       size_t count) {
    if (!(frame->args = dlg_frame_take(frame, ((size_t)s->fixed + 1 + count) * sizeof(dlg_value)))) {
        return -1;
    }
    const struct parameter *p = s->parameters;
    for (int i = 0; i < s->fixed; i++, p++) {
        int packed = p->packing.size ? dlg_collect_structs(frame, fixed[i], p->packing, &frame->args[i]) : 0;
        if (packed < 0 || (!packed && dlg_collect(frame, fixed[i], p->mode, p->where, &frame->args[i]) < 0)) {
            return -1;
        }
    }
    dlg_value *items = &frame->args[s->fixed + 1];
    frame->args[s->fixed] = (dlg_value){.kind = DLG_VARARGS, .word = (uintptr_t)items, .count = count};
    for (size_t i = 0; i < count; i++) {
        if (dlg_collect(frame, rest[i], p->mode, p->where, &items[i]) < 0) {
            return -1;
        }
    }
    return 0;
}

// announce_fork warns, once in a forked child, about the package variables that started over.
static int announce_fork(void) {
    uint32_t generation = dlg_core->generation;
    if (__atomic_exchange_n(&dlg_pycall->announced, generation, __ATOMIC_ACQ_REL) == generation ||
        PySet_Size(dlg_pycall->writers) == 0) {
        return 0;
    }
    return dlg_status(DLG_CALL(variables_lost, "(O)", dlg_pycall->writers));
}

// enter does what is due before the first call of a process, or of a function that writes variables.
static int enter(signature *s) {
    if (dlg_go_ready() < 0 || announce_fork() < 0) {
        return -1;
    }
    if (s->writes != Py_None && PySet_Add(dlg_pycall->writers, s->writes) < 0) {
        return -1;
    }
    __atomic_store_n(&s->noted, dlg_core->generation + 1, __ATOMIC_RELEASE);
    return 0;
}

static int is_entered(signature *s) {
    return __atomic_load_n(&s->noted, __ATOMIC_ACQUIRE) == dlg_core->generation + 1 || enter(s) == 0;
}

static int note_writes(const dlg_value *value) {
    if (value->kind == DLG_TENSOR) {
        int skip = value->flags & DLG_UNCHANGED || ((dlg_record *)value->word)->flags & DLG_READ_ONLY;
        return skip ? 0 : dlg_note_write(value->source);
    }
    size_t count;
    const dlg_value *items = dlg_items(value, &count);
    for (size_t i = 0; i < count; i++) {
        if (note_writes(&items[i]) < 0) {
            return -1;
        }
    }
    return 0;
}

// note_changes tells the arguments that the function may have changed.
static int note_changes(const signature *s, const dlg_value *args) {
    for (int i = 0; i < s->fixed + s->variadic; i++) {
        if (s->parameters[i].written && note_writes(&args[i]) < 0) {
            return -1;
        }
    }
    // Fields and methods have a receiver, and any other function at least its empty variadic arguments.
    dlg_object *receiver = (dlg_object *)args[0].source;
    return args[0].flags & DLG_CHANGED && receiver->copy_of ? dlg_object_changed(receiver) : 0;
}

static void cross(dlg_frame *frame) {
    dlg_signals_watch();
    const dlg_callback *callback = dlg_running_callback();
    frame->depth = callback ? callback->frame.depth : 0;
    frame->thread = PyEval_SaveThread();
    dlg_pycall->call_go(frame);
    PyEval_RestoreThread(frame->thread);
}

// zero gives an object a new struct. It keeps the GIL, since no code of the user's runs and nothing waits.
static PyObject *zero(PyObject *self, PyObject *object) {
    signature *s = PyModule_GetState(self);
    if (!is_entered(s)) {
        return NULL;
    }
    uint64_t arena[32];
    dlg_frame frame = {.free = (char *)arena, .end = (char *)arena + sizeof arena, .function = s->is.number};
    dlg_pycall->call_go(&frame);
    PyObject *result = frame.failed ? dlg_finish(&frame, NULL, s->label)
                                    : dlg_object_init(object, (dlg_reference *)frame.result.word);
    dlg_frame_end(&frame, 1);
    return result;
}

static PyObject *call(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names) {
    signature *s = PyModule_GetState(self);
    PyObject *bound[MAX_PARAMETERS], *const *fixed = args, *result = NULL;
    if (s->field.format && nargs == 1 && !names) {
        PyObject *number = dlg_object_read(args[0], &s->field);
        if (number != Py_None) {
            return number;
        }
        Py_DECREF(number);
    }
    if (names || nargs != s->fixed) {
        if (bind(s, args, nargs, names, bound) < 0) {
            return NULL;
        }
        fixed = bound;
    }
    if (!is_entered(s)) {
        return NULL;
    }
    int no_copies = dlg_exchange->no_copies ? dlg_no_copies() : 0;
    if (no_copies < 0) {
        return NULL;
    }

    uint64_t arena[DLG_ARENA / sizeof(uint64_t)];
    dlg_frame frame = {.free = (char *)arena,
                       .end = (char *)arena + DLG_ARENA,
                       .function = s->is.number,
                       .no_copies = (uint32_t)no_copies};
    size_t rest = nargs > s->fixed ? (size_t)(nargs - s->fixed) : 0;
    if (collect_all(s, &frame, fixed, args + s->fixed, rest) == 0) {
        cross(&frame);
        PyObject *like = s->like < 0          ? frame.like
                         : s->like < s->fixed ? fixed[s->like]
                         : rest               ? args[s->fixed]
                                              : NULL;
        if (!frame.started || note_changes(s, frame.args) == 0) {
            result = dlg_finish(&frame, like, s->label);
        }
    }
    dlg_frame_end(&frame, 1);
    return result;
}

static void signature_free(void *module) {
    signature *s = PyModule_GetState(module);
    PyMem_Free(s->parameters);
    Py_XDECREF(s->owned);
}

static PyModuleDef signature_def = {
    PyModuleDef_HEAD_INIT,
    .m_name = "dlpackgo function",
    .m_size = sizeof(signature),
    .m_free = signature_free,
};

static int read_signature(signature *s, PyObject *args, PyObject **module) {
    PyObject *parameters, *field;
    dlg_dtype dtype = {.lanes = 1};
    int zeroes;
    if (!PyArg_ParseTuple(args, "UssIUO!piOpO", module, &s->is.def.ml_name, &s->is.def.ml_doc, &s->is.number,
                          &s->label, &PyTuple_Type, &parameters, &s->variadic, &s->like, &s->writes, &zeroes,
                          &field) ||
        (field != Py_None &&
         !PyArg_ParseTuple(field, "IIbb", &s->field.class, &s->field.offset, &dtype.code, &dtype.bits))) {
        return -1;
    }
    const dlg_format *format = field == Py_None ? NULL : dlg_format_of(dtype);
    s->field.format = format ? format->text[0] : 0;
    s->owned = Py_NewRef(args);
    s->is.def.ml_meth = zeroes ? zero : DLG_METHOD(call);
    s->is.def.ml_flags = zeroes ? METH_O : METH_FASTCALL | METH_KEYWORDS;
    __atomic_store_n(&dlg_pycall->call, DLG_METHOD(call), __ATOMIC_RELAXED);
    Py_ssize_t count = Py_SIZE(parameters);
    if (count > MAX_PARAMETERS) {
        PyErr_Format(PyExc_ValueError, "%U has more than %d parameters", s->label, MAX_PARAMETERS);
        return -1;
    }
    s->fixed = (int)count - s->variadic;
    if (!(s->parameters = PyMem_Calloc((size_t)count + 1, sizeof *s->parameters))) {
        PyErr_NoMemory();
        return -1;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        struct parameter *p = &s->parameters[i];
        if (!PyArg_ParseTuple(PyTuple_GetItem(parameters, i), "UUCppII", &p->name, &p->where, &p->mode,
                              &p->written, &p->optional, &p->packing.class, &p->packing.size)) {
            return -1;
        }
    }
    return 0;
}

PyObject *dlg_function_new(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *self_module = PyModule_Create(&signature_def), *module, *function = NULL;
    signature *s = self_module ? PyModule_GetState(self_module) : NULL;
    if (s && read_signature(s, args, &module) == 0) {
        function = PyCFunction_NewEx(&s->is.def, self_module, module);
    }
    Py_XDECREF(self_module);
    return function;
}
