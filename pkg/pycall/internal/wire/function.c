// Bound functions: one C function that reads a signature and crosses into Go once.
#include "wire.h"

static int item_mode(const dlg_value *view) {
    int mode = view->kind == DLG_OBJECT ? ((dlg_object *)view->source)->go.item_mode : 0;
    return mode ? mode : DLG_MODE_PLAIN;
}

static int collect_one(dlg_frame *frame, const dlg_parameter *p, PyObject *object, dlg_value *value) {
    int read = 0;
    if (p->packing.size) {
        read = dlg_collect_structs(frame, object, p->packing, value);
    } else if (p->takes_column && !dlg_is_plain_scalar(object)) {
        read = dlg_collect_column(frame, object, p->mode, value);
    }
    if (read) {
        return read < 0 ? -1 : 0;
    }
    return dlg_collect(frame, object, p->mode == DLG_MODE_ITEMS ? item_mode(frame->args) : p->mode, p->where, value);
}

static int collect_all(dlg_signature *s, dlg_frame *frame, PyObject *const *fixed,
                       PyObject *const *rest, size_t count) {
    frame->args = dlg_frame_take(frame, ((size_t)s->fixed + 1 + count) * sizeof(dlg_value));
    if (!frame->args) {
        return -1;
    }
    frame->arity = (uint32_t)(s->fixed + s->variadic);
    dlg_parameter *p = s->parameters;
    for (int i = 0; i < s->fixed; i++, p++) {
        if (s->short_up_to && dlg_collect_simply(p, fixed[i], &frame->args[i])) {
            continue;
        }
        if (collect_one(frame, p, fixed[i], &frame->args[i]) < 0) {
            return -1;
        }
        if (s->short_up_to) {
            dlg_note_class(p, fixed[i], &frame->args[i]);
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

static int note_write_under(PyObject *object) {
    PyObject *array = dlg_array_under(object);
    int status = array ? dlg_note_write(array) : -1;
    Py_XDECREF(array);
    return status;
}

int dlg_job_note_write(void *arg) {
    dlg_write *write = arg;
    write->has_version = note_write_under(write->object);
    return write->has_version < 0 ? -1 : 0;
}

static int note_writes(const dlg_value *value) {
    if (value->kind == DLG_TENSOR) {
        if (value->flags & DLG_UNCHANGED || ((dlg_tensor_ref *)value->word)->flags & DLG_READ_ONLY) {
            return 0;
        }
        return value->class ? note_write_under(value->source) : dlg_note_write(value->source);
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
static int note_changes(const dlg_signature *s, const dlg_value *args) {
    for (int i = 0; i < s->fixed + s->variadic; i++) {
        if (s->parameters[i].written && note_writes(&args[i]) < 0) {
            return -1;
        }
    }
    return 0;
}

// copy_context saves the caller's context variables, if a goroutine may come to call Python for it.
static int copy_context(dlg_frame *frame) {
    if (!frame->has_python && __atomic_load_n(&dlg_pycall->kept, __ATOMIC_RELAXED) == 0) {
        return 0;
    }
    frame->context = dlg_pycall->contexts.copy_current();
    return frame->context ? 0 : -1;
}

// note_damage lets the objects that a failure has damaged keep its exception.
static void note_damage(dlg_frame *frame, PyObject *where) {
    PyObject *exception = dlg_take_exception();
    PyObject *damaged = dlg_convert(frame->damaged, where);
    if (!damaged || dlg_status(DLG_CALL(note_incident, "(ON)", exception, damaged)) < 0) {
        PyErr_Clear(); // the exception matters more
    }
    dlg_raise(exception);
}

// after_logs has Python handle Go's log records, and then returns a call's result, which is null if it has
// failed. Only an interrupt can take the place of either.
static PyObject *after_logs(PyObject *result) {
    PyObject *exception = result ? NULL : dlg_take_exception();
    if (dlg_status(DLG_CALL(deliver_logs, "()")) < 0) {
        Py_XDECREF(result);
        Py_XDECREF(exception);
        return NULL;
    }
    if (exception) {
        dlg_raise(exception);
    }
    return result;
}

static int is_short(const dlg_signature *s, const dlg_frame *frame) {
    int is = s->short_up_to && !frame->has_axes;
    for (uint32_t i = 0; is && i < frame->arity; i++) {
        is = dlg_is_small(&s->parameters[i], &frame->args[i], s->short_up_to);
    }
    return is;
}

// cross runs a frame whose arguments have been collected.
static int cross(const dlg_signature *s, dlg_frame *frame) {
    if (is_short(s, frame)) {
        dlg_cross_short(frame);
    } else if (copy_context(frame) == 0) {
        dlg_cross(frame);
    } else {
        return -1;
    }
    return 0;
}

// conclude returns the result of a frame that has run.
static PyObject *conclude(const dlg_signature *s, dlg_frame *frame) {
    PyObject *result = NULL;
    if (!frame->started || note_changes(s, frame->args) == 0) {
        result = dlg_finish(frame, s->label);
    }
    if (frame->damaged && !result) {
        note_damage(frame, s->label);
    }
    Py_XDECREF(frame->context);
    return result;
}

PyObject *dlg_call_bound(dlg_signature *s, PyObject *const *fixed, PyObject *const *rest, size_t count,
                         int *is_refused) {
    if (!dlg_is_entered(s)) {
        return NULL;
    }
    int no_copies = dlg_exchange->no_copies ? dlg_no_copies() : 0;
    if (no_copies < 0) {
        return NULL;
    }
    uint64_t arena[DLG_ARENA / sizeof(uint64_t)];
    dlg_frame frame;
    dlg_frame_start(&frame, arena, sizeof arena, s->number);
    frame.form = s->form;
    frame.no_copies = (uint32_t)no_copies;
    PyObject *result = NULL;
    if (collect_all(s, &frame, fixed, rest, count) == 0 && cross(s, &frame) == 0) {
        result = conclude(s, &frame);
    }
    if (!result && is_refused) {
        *is_refused = !frame.started;
    }
    dlg_frame_end(&frame, 1);
    return dlg_has_logs() ? after_logs(result) : result;
}

PyObject *dlg_call_function(dlg_function *function, PyObject *const *args, Py_ssize_t nargs, PyObject *names,
                      int *is_refused) {
    dlg_signature *s = dlg_signature_of(function);
    PyObject *bound[DLG_MAX_PARAMETERS], *const *fixed = args;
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
        if (dlg_bind(s, args, nargs, names, bound) < 0) {
            return NULL;
        }
        fixed = bound;
    }
    size_t rest = nargs > s->fixed ? (size_t)(nargs - s->fixed) : 0;
    return dlg_call_bound(s, fixed, args + s->fixed, rest, is_refused);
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
    PyObject *result = dlg_call_function(dlg_function_of(self), args + OWN_ARGUMENTS, nargs - OWN_ARGUMENTS, names, &is_refused);
    if (!is_refused || !PyErr_ExceptionMatches(PyExc_TypeError)) {
        return result;
    }
    PyObject *refusal = dlg_take_exception();
    result = PyObject_CallFunctionObjArgs(args[ON_REFUSAL], refusal, NULL);
    Py_DECREF(refusal);
    return result;
}
