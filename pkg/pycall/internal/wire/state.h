// The package's state, and its way into Go.
#pragma once

#include "frame.h"

// A dlg_dropped is a ring of handles that Python has dropped, and Go has yet to release. package handles says
// when.
enum { DLG_DROPPED_ROOM = 256 };
typedef struct {
    uint32_t listed, released; // how many, so far
    uint32_t wanted;           // Go is sure to look again
    uint64_t handles[DLG_DROPPED_ROOM];
} dlg_dropped;

// Every CPython exports its functions for context variables, but the stable ABI does not promise them.
typedef struct {
    PyObject *(*copy_current)(void), *(*copy)(PyObject *);
    int (*enter)(PyObject *), (*exit)(PyObject *);
} dlg_contexts;

typedef PyObject *(*dlg_vectorcall)(PyObject *callable, PyObject *const *args, size_t count, PyObject *names);

// A dlg_threads is the latest request for a number of threads. It stands in C, so that it reaches a forked
// child's runtime and does not have to start that.
typedef struct {
    int count;      // 0 if there has been none
    int is_implied; // it was made of another library, so the variable GOMAXPROCS overrides it
} dlg_threads;

typedef struct {
    void (*call_go)(dlg_frame *frame);
    PyTypeObject *object;                // the base of generated classes
    PyTypeObject *per_process;           // the class that stands for an object in each process
    PyTypeObject *annotated;             // the bound functions that have annotations
    PyTypeObject *method;                // the methods and constructors of generated classes
    PyTypeObject *fillable;              // the bytes that a callable can write
    PyObject *array_types[DLG_FORM_JAX]; // NumPy's and torch's, by form, once they are needed
    PyObject *classes; // a list, by class number: the type of its handles, or None until that is needed
    PyObject *numbers; // a dict: the number of each class of plain values, negated for one written in Python
    PyObject *wheres;  // a dict of those that Go has passed to hooks, by their text
    PyCFunction call;  // of every bound function
    int cached_call_in_use; // a frame that has the cached Call has yet to return
    long long kept;         // how many callables Go keeps
    void *settings;         // Go's notes on its package variables, for a forked child
    Py_tss_t *callback;     // each thread's innermost dlg_callback
    int has_callbacks;      // one has run; before that, a call need not look for one
    PyObject *greenlet;     // the name of that module
    PyObject *code, *flags; // the names of a function's attribute, and of one of that
    PyTypeObject *function; // the type of Python's own
    PyObject *(*bind_method)(PyObject *function, PyObject *self); // PyMethod_New
    dlg_vectorcall vectorcall;                                    // PyObject_Vectorcall
    dlg_contexts contexts;
    void *signals;      // the table that routes signals
    uintptr_t activity; // the address of objlock.Activity
    uintptr_t changes;  // the address of objlock.Changes
    dlg_dropped dropped;
    dlg_threads threads;
    uint32_t has_logs; // Go has records that Python has yet to handle
} dlg_pycall_state;

DLG_API extern dlg_pycall_state *dlg_pycall;

// dlg_call_go runs a frame's function.
static inline void dlg_call_go(dlg_frame *frame) {
    uint64_t floats = dlg_floats_for_go();
    dlg_pycall->call_go(frame);
    dlg_floats_restore(floats);
}

// dlg_has_logs tells whether Go has log records, and the runtime package is there to handle them.
static inline int dlg_has_logs(void) {
    return __atomic_load_n(&dlg_pycall->has_logs, __ATOMIC_RELAXED) &&
           __atomic_load_n(&dlg_exchange->hooks, __ATOMIC_ACQUIRE);
}

// dlg_survive_forks makes a forked child start a fresh Go runtime when it first needs one. It sets no
// exception.
DLG_API int dlg_survive_forks(void);
