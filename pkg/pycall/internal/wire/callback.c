// What Go asks of Python in the middle of a call.
#include "wire.h"

#include <stdio.h>

// Each level of a recursion through goroutines takes a thread, and Go ends the process at 10,000 of them.
enum { MAX_DEPTH = 2000 };
// On one thread a level takes far more stack than Python allows for. Measuring is slow, so it starts at this
// level.
enum { MEASURED_LEVEL = 4, STACK_MARGIN = 96 << 10 };
enum { WHERE, METHOD };

// watch gives each item of a DLG_WATCHED value the object that was made from it as its source.
static int watch(dlg_frame *frame, dlg_value *value, PyObject *object) {
    size_t count;
    dlg_value *items = dlg_items(value, &count);
    PyObject *snapshot = dlg_frame_keep(frame, dlg_snapshot(object));
    if (!snapshot) {
        return -1;
    }
    for (size_t i = 0; i < count; i++) {
        items[i].source = PyTuple_GetItem(snapshot, (Py_ssize_t)i);
        if (items[i].flags & DLG_WATCHED && watch(frame, &items[i], items[i].source) < 0) {
            return -1;
        }
    }
    return 0;
}

// review collects again each DLG_WATCHED value, among these and inside them, that the callable has changed.
static int review(dlg_callback *callback, dlg_value *values, size_t count, PyObject *where) {
    for (dlg_value *value = values; value < values + count; value++) {
        if (!(value->flags & DLG_WATCHED)) {
            continue;
        }
        size_t n;
        dlg_value *items = dlg_items(value, &n), now;
        PyObject *snapshot = dlg_snapshot(value->source);
        int same = snapshot && (size_t)Py_SIZE(snapshot) == n;
        for (size_t i = 0; same && i < n; i++) {
            same = PyTuple_GetItem(snapshot, (Py_ssize_t)i) == items[i].source;
        }
        Py_XDECREF(snapshot);
        if (!snapshot || review(callback, items, n, where) < 0) {
            return -1;
        }
        if (!same) {
            if (dlg_collect(&callback->frame, value->source, callback->argument_mode, where, &now) < 0) {
                return -1;
            }
            items[n] = now;
        }
    }
    return 0;
}

// spread returns the arguments with the items of the last in its place.
static PyObject *spread(PyObject *args) {
    Py_ssize_t last = PyTuple_Size(args) - 1;
    PyObject *fixed = PyTuple_GetSlice(args, 0, last);
    PyObject *rest = fixed ? PySequence_Tuple(PyTuple_GetItem(args, last)) : NULL;
    PyObject *all = rest ? PySequence_Concat(fixed, rest) : NULL;
    Py_XDECREF(rest);
    Py_XDECREF(fixed);
    return all;
}

// call_in_context calls the callable in a copy of a context, since only one thread may be in each.
static PyObject *call_in_context(PyObject *context, PyObject *callable, PyObject *args) {
    const dlg_contexts *contexts = &dlg_pycall->contexts;
    PyObject *copy = contexts->copy(context), *returned = NULL;
    if (copy && contexts->enter(copy) == 0) {
        returned = PyObject_CallObject(callable, args);
        if (contexts->exit(copy) < 0) {
            Py_CLEAR(returned);
        }
    }
    Py_XDECREF(copy);
    return returned;
}

static PyObject *call(const dlg_callback *callback, PyObject *args) {
    PyObject *callable = *callback->method ? PyObject_GetAttr(callback->callable, callback->names[METHOD])
                                           : Py_NewRef(callback->callable);
    args = !callable ? NULL : callback->variadic ? spread(args) : Py_NewRef(args);
    PyObject *returned = !args               ? NULL
                         : callback->context ? call_in_context(callback->context, callable, args)
                                             : PyObject_CallObject(callable, args);
    Py_XDECREF(args);
    Py_XDECREF(callable);
    return returned;
}

// check_result raises what a callable has returned, if that says that it has failed or has not run.
static int check_result(const dlg_callback *callback, PyObject *returned, PyObject *where) {
    if (callback->fails && (PyExceptionInstance_Check(returned) || PyExceptionClass_Check(returned))) {
        PyErr_SetObject(PyType_Check(returned) ? returned : (PyObject *)Py_TYPE(returned),
                        PyType_Check(returned) ? NULL : returned);
        return -1;
    }
    PyTypeObject *type = Py_TYPE(returned);
    if (!PyType_GetSlot(type, Py_am_await) && !PyType_GetSlot(type, Py_am_anext)) {
        return 0;
    }
    return dlg_status(DLG_CALL(refuse_coroutine, "(OO)", returned, where));
}

// call_watching calls the callable. What it changed in its arguments counts even if it then raised.
static PyObject *call_watching(dlg_callback *callback, PyObject *args, PyObject *where) {
    dlg_value *given = &callback->frame.result;
    if (!(given->flags & DLG_WATCHED)) {
        return call(callback, args);
    }
    if (watch(&callback->frame, given, args) < 0) {
        return NULL;
    }
    PyObject *returned = call(callback, args);
    PyObject *raised = returned ? NULL : dlg_take_exception();
    if (review(callback, (dlg_value *)given->word, given->count, where) < 0) {
        Py_CLEAR(returned);
    }
    if (raised) {
        dlg_raise(raised);
    }
    return returned;
}

static PyObject *convert_and_call(dlg_callback *callback, PyObject *where) {
    enum { FEW = 8 };
    dlg_value *given = &callback->frame.result;
    if (given->count > FEW || given->flags & DLG_WATCHED || *callback->method || callback->variadic ||
        callback->context) {
        PyObject *args = dlg_convert(given, where);
        PyObject *returned = args ? call_watching(callback, args, where) : NULL;
        Py_XDECREF(args);
        return returned;
    }
    // Any other call needs no tuple.
    PyObject *args[FEW];
    size_t made = 0;
    for (; made < given->count; made++) {
        args[made] = dlg_convert((dlg_value *)given->word + made, where);
        if (!args[made]) {
            break;
        }
    }
    PyObject *returned =
        made == given->count ? dlg_pycall->vectorcall(callback->callable, args, made, NULL) : NULL;
    while (made > 0) {
        Py_DECREF(args[--made]);
    }
    return returned;
}

static int run_callback(dlg_callback *callback, PyObject *where) {
    dlg_frame *frame = &callback->frame;
    uint32_t generation = dlg_core->generation;
    PyObject *returned = convert_and_call(callback, where);
    if (generation != dlg_core->generation) {
        // Below this frame lies a Go runtime that did not survive the fork. Returning would hang.
        fputs("dlpackgo: a callback forked, and the child cannot return into Go; use spawn\n", stderr);
        _Exit(70);
    }
    // A frame that owns nothing ends without another wait for the GIL.
    if (returned && (PyFloat_CheckExact(returned) || PyLong_CheckExact(returned) || PyBool_Check(returned) ||
                     returned == Py_None)) {
        Py_XDECREF(callback->number);
        callback->number = returned;
    } else if (!dlg_frame_keep(frame, returned) || check_result(callback, returned, where) < 0) {
        return -1;
    }
    frame->args = dlg_frame_take(frame, sizeof *frame->args);
    if (!frame->args) {
        return -1;
    }
    return dlg_collect(frame, returned, callback->mode, where, frame->args);
}

// find_greenlet notes the current greenlet. Its address serves, since it outlives its own stack frames.
static int find_greenlet(dlg_callback *callback) {
    callback->greenlet = NULL;
    if (!PyDict_GetItemWithError(PyImport_GetModuleDict(), dlg_pycall->greenlet)) {
        return PyErr_Occurred() ? -1 : 0;
    }
    PyObject *greenlet = DLG_CALL(greenlet, "()");
    callback->greenlet = greenlet == Py_None ? NULL : greenlet;
    Py_XDECREF(greenlet);
    return greenlet ? 0 : -1;
}

// is_stack_short reports whether this thread's stack may not hold another level of callbacks.
static int is_stack_short(dlg_callback *callback, const dlg_callback *outer) {
    callback->level = outer ? outer->level + 1 : 0;
    callback->stack_end = callback->level == MEASURED_LEVEL ? dlg_stack_end()
                          : outer                           ? outer->stack_end
                                                            : NULL;
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)callback->stack_end < STACK_MARGIN;
}

// admit refuses a callback that Go could not survive. outer is the one that this thread is already in.
static int admit(dlg_callback *callback, const dlg_callback *outer, PyObject *where) {
    if (!callback->knows_greenlet && find_greenlet(callback) < 0) {
        return -1;
    }
    // Greenlets share a thread's Go stack, on which calls must end in the order opposite to their start.
    if (outer && outer->greenlet != callback->greenlet) {
        return dlg_fail("RuntimeError", where,
                        "another greenlet of this thread has switched away inside a callback, and Go cannot "
                        "interleave two; make the call in a real thread, such as one of gevent's threadpool");
    }
    if (is_stack_short(callback, outer)) {
        PyErr_Format(PyExc_RecursionError,
                     "%U: maximum recursion depth exceeded: %u callbacks have filled the stack", where,
                     callback->level);
        return -1;
    }
    // Python counts each thread's recursion by itself.
    uint32_t depth = outer ? outer->frame.depth : callback->frame.depth + 1;
    callback->frame.depth = depth;
    if (depth > MAX_DEPTH || depth > (uint32_t)Py_GetRecursionLimit()) {
        PyErr_Format(PyExc_RecursionError,
                     "%U: maximum recursion depth exceeded: callbacks nest across %u threads", where,
                     depth - 1);
        return -1;
    }
    return 0;
}

static int make_names(dlg_callback *callback) {
    const char *texts[] = {[WHERE] = callback->where, [METHOD] = callback->method};
    for (int i = WHERE; i <= METHOD; i++) {
        Py_XDECREF(callback->names[i]);
        callback->names[i] = PyUnicode_InternFromString(texts[i]);
        if (!callback->names[i]) {
            return -1;
        }
    }
    callback->renamed = 0;
    return 0;
}

static int job_callback(void *arg) {
    dlg_callback *callback = arg;
    const dlg_callback *outer = dlg_running_callback();
    __atomic_store_n(&dlg_pycall->has_callbacks, 1, __ATOMIC_RELAXED);
    int status =
        callback->renamed && make_names(callback) < 0 ? -1 : admit(callback, outer, callback->names[WHERE]);
    if (status == 0) {
        PyThread_tss_set(dlg_pycall->callback, callback);
        status = run_callback(callback, callback->names[WHERE]);
        PyThread_tss_set(dlg_pycall->callback, (void *)outer);
    }
    callback->interrupted = status < 0 && !PyErr_ExceptionMatches(PyExc_Exception);
    return status;
}

int dlg_run_callback(uintptr_t callback) {
    return dlg_run_for_go(job_callback, (void *)callback, &((dlg_callback *)callback)->raised);
}

typedef struct {
    dlg_callback *callback;
    PyThreadState *thread;
    int status;
} callers_job;

static void run_as_caller(void *arg) {
    callers_job *job = arg;
    PyEval_RestoreThread(job->thread);
    job->status = job_callback(job->callback);
    if (job->status < 0) {
        job->callback->raised = dlg_take_exception();
    }
    job->callback->knows_greenlet = job->status == 0;
    PyEval_SaveThread();
}

int dlg_run_callback_as(uintptr_t callback, uintptr_t thread) {
    callers_job job = {(dlg_callback *)callback, (PyThreadState *)thread, -1};
    if (Py_IsInitialized()) {
        dlg_sleep_if_ended(run_as_caller, &job);
    }
    dlg_floats_for_go(); // Python code may have changed the mode
    return job.status;
}

int dlg_job_raise_again(void *arg) {
    dlg_callback *callback = arg;
    PyObject *raised = callback->raised;
    callback->raised = NULL;
    if (raised) {
        dlg_raise(raised);
    }
    return raised ? -1 : 0;
}

int dlg_job_free_callback(void *arg) {
    dlg_callback *callback = arg;
    Py_XDECREF(callback->names[WHERE]);
    Py_XDECREF(callback->names[METHOD]);
    Py_XDECREF(callback->number);
    free(callback->where);
    free(callback->method);
    free(callback);
    return 0;
}

int dlg_job_end_frame(void *frame) {
    dlg_frame_end(frame, 1);
    return 0;
}

int dlg_job_check_signals(void *Py_UNUSED(none)) {
    return PyErr_CheckSignals();
}

int dlg_job_unraisable(void *exception) {
    dlg_raise(exception);
    PyErr_WriteUnraisable(NULL);
    return 0;
}

int dlg_job_unclaimed(void *frame) {
    dlg_finish(frame, Py_None);
    if (dlg_status(DLG_CALL(report_unclaimed, "(N)", dlg_take_exception())) < 0) {
        PyErr_WriteUnraisable(NULL);
    }
    return 0;
}

int dlg_job_deliver_logs(void *Py_UNUSED(none)) {
    if (dlg_has_logs() && dlg_status(DLG_CALL(deliver_logs, "()")) < 0) {
        PyErr_WriteUnraisable(NULL);
    }
    return 0;
}

int dlg_job_add_references(void *arg) {
    const dlg_references *references = arg;
    for (size_t i = 0; i < references->count; i++) {
        if (references->delta > 0) {
            Py_INCREF(references->objects[i]);
        } else {
            Py_DECREF(references->objects[i]);
        }
    }
    return 0;
}
