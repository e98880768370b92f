// The general path of a call: any arguments, and no GIL while Go runs. short.c shares its parts.
#include "wire.h"

static int item_mode(const dlg_value *view) {
    int mode = view->kind == DLG_OBJECT ? ((dlg_object *)view->source)->go.item_mode : 0;
    return mode ? mode : DLG_MODE_PLAIN;
}

int dlg_collect_argument(dlg_frame *frame, const dlg_parameter *p, PyObject *object, dlg_value *value) {
    int read = 0;
    if (p->packing.size) {
        read = dlg_collect_structs(frame, object, p->packing, value);
    } else if (p->takes_column && !dlg_is_plain_scalar(object)) {
        read = dlg_collect_column(frame, object, p->mode, value);
    }
    if (read) {
        return read < 0 ? -1 : 0;
    }
    return dlg_collect(frame, object, p->mode == DLG_MODE_ITEMS ? item_mode(frame->args) : p->mode, p->where,
                       value);
}

static int collect_all(const dlg_signature *s, dlg_frame *frame, PyObject *const *fixed,
                       PyObject *const *rest, size_t count) {
    frame->args = dlg_frame_take(frame, ((size_t)s->fixed + 1 + count) * sizeof(dlg_value));
    if (!frame->args) {
        return -1;
    }
    frame->arity = (uint32_t)(s->fixed + s->variadic);
    const dlg_parameter *p = s->parameters;
    for (int i = 0; i < s->fixed; i++, p++) {
        if (dlg_collect_argument(frame, p, fixed[i], &frame->args[i]) < 0) {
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

int dlg_cross_in_context(dlg_frame *frame) {
    if (frame->has_python || __atomic_load_n(&dlg_pycall->kept, __ATOMIC_RELAXED)) {
        frame->context = dlg_pycall->contexts.copy_current();
        if (!frame->context) {
            return -1;
        }
    }
    dlg_cross(frame);
    return 0;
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

PyObject *dlg_after_logs(PyObject *result) {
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

PyObject *dlg_conclude(const dlg_signature *s, dlg_frame *frame) {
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

PyObject *dlg_call_general(const dlg_signature *s, PyObject *const *fixed, PyObject *const *rest,
                           size_t count, int *is_refused) {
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
    if (collect_all(s, &frame, fixed, rest, count) == 0 && dlg_cross_in_context(&frame) == 0) {
        result = dlg_conclude(s, &frame);
    }
    if (!result && is_refused) {
        *is_refused = !frame.started;
    }
    dlg_frame_end(&frame, 1);
    return dlg_has_logs() ? dlg_after_logs(result) : result;
}
