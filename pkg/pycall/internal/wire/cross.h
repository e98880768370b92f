// Crossing into Go, perhaps from inside a callback.
#pragma once

#include "state.h"

// A dlg_callback is one call of a Python callable.
typedef struct {
    // Its result holds the arguments, args gets what the callable returned, and depth is the caller's.
    dlg_frame frame;
    PyObject *callable;
    char *where;
    char *method;       // of callable, to call in its place; or empty
    int renamed;        // those two have changed since names was made
    PyObject *names[2]; // the same, as strings
    PyObject *number;   // the last that a callable returned, which it does no harm to keep
    PyObject *raised;
    PyObject *context;       // of variables, in a copy of which it runs; or null
    int fails;               // its func has an error result
    int variadic;            // the last argument is a sequence of further ones
    int mode, argument_mode; // for what it returns, and for what it puts in a DLG_WATCHED argument
    int interrupted;         // it raised what is no Exception, such as KeyboardInterrupt
    PyObject *greenlet;      // on which it runs; null for a thread's main one
    int knows_greenlet;      // an earlier callback of the same call has found that
    uint32_t level;          // how many others this thread is in
    void *stack_end;         // the lowest address of the thread's stack, once it is known
    uint64_t arena[DLG_ARENA / 4 / sizeof(uint64_t)];
} dlg_callback;

// dlg_running_callback returns this thread's innermost callback, or null.
static inline const dlg_callback *dlg_running_callback(void) {
    return __atomic_load_n(&dlg_pycall->has_callbacks, __ATOMIC_RELAXED)
               ? PyThread_tss_get(dlg_pycall->callback)
               : NULL;
}

static inline void dlg_prepare_crossing(dlg_frame *frame) {
    dlg_signals_watch();
    const dlg_callback *callback = dlg_running_callback();
    frame->depth = callback ? callback->frame.depth : 0;
}

// dlg_cross_short runs a frame's function with the GIL, which Go may yet release through dlg_release_gil.
static inline void dlg_cross_short(dlg_frame *frame) {
    dlg_prepare_crossing(frame);
    frame->thread = PyThreadState_Get();
    frame->has_gil = 1;
    dlg_call_go(frame);
    if (!frame->has_gil) {
        PyEval_RestoreThread(frame->thread);
    }
}

static inline void dlg_release_gil(dlg_frame *frame) {
    frame->has_gil = 0;
    PyEval_SaveThread();
}

// dlg_cross runs a frame's function, without the GIL.
static inline void dlg_cross(dlg_frame *frame) {
    dlg_prepare_crossing(frame);
#ifndef Py_GIL_DISABLED
    frame->cached_call = !dlg_pycall->cached_call_in_use;
    dlg_pycall->cached_call_in_use = 1;
#endif
    frame->thread = PyEval_SaveThread();
    dlg_call_go(frame);
    PyEval_RestoreThread(frame->thread);
    if (frame->cached_call) {
        dlg_pycall->cached_call_in_use = 0;
    }
}
