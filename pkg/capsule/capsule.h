// The GIL, exceptions and DLPack capsules.
#pragma once

// This is the one way in which our C includes CPython: the 3.11 stable ABI, which free-threaded builds lack.
#include <pyconfig.h>
#ifdef Py_GIL_DISABLED
#define DLG_FREE_THREADED 1
#else
#define DLG_FREE_THREADED 0
#define Py_LIMITED_API 0x030B0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

// Headers from 3.12 on drop the reference that 3.11 needs from these macros.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE

// DLG_METHOD casts a function of any calling convention for a PyMethodDef.
#define DLG_METHOD(function) ((PyCFunction)(void (*)(void))(function))

#include <stdlib.h>

#include "../dlpack/dlpack_abi.h"
#include "../internal/process/process.h"

// dlg_attached reports whether this thread holds the GIL of an interpreter that is still running.
DLG_API int dlg_attached(void);

// dlg_without_gil calls run(arg) with the GIL released, whether or not this thread holds it.
DLG_API void dlg_without_gil(void (*run)(void *), void *arg);

// dlg_watch_shutdown makes it safe for Go's threads to take the GIL while the interpreter exits.
// It needs the GIL, and returns 0, or -1 with an exception set.
DLG_API int dlg_watch_shutdown(void);

// dlg_hold_guests makes the threads that have no state wait in dlg_with_gil, until it is given 0 or Python
// has shut down. dlg_guests counts those that are past that point. Neither needs the GIL.
DLG_API void dlg_hold_guests(int holds);
DLG_API int dlg_guests(void);

// dlg_enlist_thread must precede anything that may take the GIL on one of Go's threads.
DLG_API void dlg_enlist_thread(void);

// A dlg_task runs with the GIL, and returns 0, or -1 with an exception set.
typedef int (*dlg_task)(void *arg);

// dlg_with_gil runs task from any thread and leaves a pending exception as it was. It returns the task's
// result and, on failure, stores its exception in *raised: null if the interpreter is gone.
DLG_API int dlg_with_gil(dlg_task task, void *arg, PyObject **raised);

// dlg_run_for_go is dlg_with_gil for Go's threads.
DLG_API int dlg_run_for_go(dlg_task task, void *arg, PyObject **raised);

// dlg_take_exception returns the pending exception, with its traceback, and clears it.
DLG_API PyObject *dlg_take_exception(void);

// dlg_raise makes exception the pending one. It steals the reference.
DLG_API void dlg_raise(PyObject *exception);

// dlg_getattr and dlg_hasattr intern the name, unlike CPython's own, whose every lookup leaves one more
// string in the type cache.
DLG_API PyObject *dlg_getattr(PyObject *object, const char *name);
DLG_API int dlg_hasattr(PyObject *object, const char *name);

// dlg_decref drops a reference from any thread. After shutdown it does nothing.
DLG_API void dlg_decref(PyObject *object);

// dlg_delete runs the deleter, if any, of a managed tensor, from any thread.
DLG_API void dlg_delete(void *managed, int versioned);

// dlg_capsule_new wraps a managed tensor, and deletes it on failure.
DLG_API PyObject *dlg_capsule_new(void *managed, int versioned);

// dlg_capsule_consume marks a capsule used and returns its managed tensor, now the caller's.
// Messages start with where.
DLG_API void *dlg_capsule_consume(PyObject *capsule, PyObject *where, int *versioned);

// dlg_counted returns a managed tensor to use in place of the one given, which counts as a live import or
// export until it is deleted. It does not need the GIL.
DLG_API void *dlg_counted(void *managed, int versioned, int imported);

// dlg_count_managed keeps those counts. It is null in a program that has no stats().
DLG_API extern void (*dlg_count_managed)(int imported, long delta);

// What the Go side of this package asks of Python. Each is a dlg_task.
typedef struct {
    PyObject *object;
    void *pointer;
    int versioned;
} dlg_capsule_job;

DLG_API int dlg_job_incref(void *object);
DLG_API int dlg_job_decref(void *object);
DLG_API int dlg_job_describe(void *job);  // object, an exception -> pointer, a string to free
DLG_API int dlg_job_type_name(void *job); // object -> pointer, a string to free
DLG_API int dlg_job_wrap(void *job);      // pointer, versioned -> object
DLG_API int dlg_job_consume(void *job);   // object -> pointer, versioned
