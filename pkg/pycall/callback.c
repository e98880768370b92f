// What Go asks of Python in the middle of a call.
#include "pycall.h"

#include <stdio.h>
#include <unistd.h>

static int run_callback(dlg_callback *callback, PyObject *where) {
    dlg_frame *frame = &callback->frame;
    uint32_t generation = dlg_cores->generation;
    PyObject *args = dlg_convert(&frame->result, NULL, where);
    PyObject *returned = args ? PyObject_CallObject(callback->callable, args) : NULL;
    Py_XDECREF(args);
    if (generation != dlg_cores->generation) {
        // Below this frame lies a Go runtime that did not survive the fork. Returning would hang.
        fputs("dlpackgo: a callback forked, and the child cannot return into Go; use spawn\n", stderr);
        _exit(70);
    }
    struct {
        dlg_owner owner;
        dlg_value value;
    } *held = returned ? dlg_frame_take(frame, sizeof *held) : NULL;
    if (!held) {
        Py_XDECREF(returned);
        return -1;
    }
    held->owner = (dlg_owner){.kind = DLG_OWNER_PYTHON, .ref = (uintptr_t)returned};
    dlg_frame_hold(frame, &held->owner);
    frame->args = &held->value;
    return dlg_collect(frame, returned, callback->mode, where, frame->args);
}

int dlg_job_callback(void *arg) {
    dlg_callback *callback = arg;
    PyObject *where = PyUnicode_FromString(callback->where);
    int status = where ? run_callback(callback, where) : -1;
    Py_XDECREF(where);
    return status;
}

int dlg_job_end_frame(void *frame) {
    dlg_frame_end(frame, 1);
    return 0;
}

int dlg_job_check_signals(void *unused) {
    (void)unused;
    return PyErr_CheckSignals();
}

int dlg_job_unraisable(void *exception) {
    dlg_raise(exception);
    PyErr_WriteUnraisable(NULL);
    return 0;
}
