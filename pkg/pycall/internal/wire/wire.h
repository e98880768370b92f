// The call path: Python values become dlg_values in a frame, Go runs once, and the way back.
//
// The headers build on each other in the order value.h, frame.h, state.h, cross.h, reference.h, convert.h,
// signature.h and collect.h. This one adds the rest. A C file calls only those that are declared before it,
// with state.c first and module.c last.
#pragma once

#include "collect.h"
#include "cross.h"

// callback.c: dlg_tasks that Go runs

// dlg_run_callback is for Go's threads. After a failure, dlg_job_raise_again raises the exception, if any.
DLG_API int dlg_run_callback(uintptr_t callback);
DLG_API int dlg_job_raise_again(void *callback);
DLG_API int dlg_job_free_callback(void *callback);
DLG_API int dlg_job_end_frame(void *frame);
DLG_API int dlg_job_check_signals(void *unused);
DLG_API int dlg_job_unraisable(void *exception); // steals it
DLG_API int dlg_job_unclaimed(void *frame);
DLG_API int dlg_job_deliver_logs(void *unused);

typedef struct {
    PyObject **objects;
    size_t count;
    int delta; // 1 or -1
} dlg_references;

DLG_API int dlg_job_add_references(void *references);

// arrow.c

DLG_API PyObject *dlg_arrow_capsule(PyObject *self, PyObject *args);
DLG_API PyObject *dlg_arrow_address(PyObject *self, PyObject *args);
DLG_API PyObject *dlg_arrow_read(PyObject *self, PyObject *args);

// arrow_export.c

DLG_API PyObject *dlg_arrow_fill(PyObject *self, PyObject *args);
DLG_API PyObject *dlg_arrow_fill_stream(PyObject *self, PyObject *args);

// numpy_strings.c

DLG_API PyObject *dlg_unpack_strings(PyObject *self, PyObject *array);
DLG_API PyObject *dlg_pack_strings(PyObject *self, PyObject *args);

// xla.c

DLG_API PyObject *dlg_xla_handler(PyObject *self, PyObject *none);

// function.c

// dlg_call is the C function of every bound one.
DLG_API PyObject *dlg_call(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names);
// dlg_attempt is the extension's attempt(), which module.c describes.
DLG_API PyObject *dlg_attempt(PyObject *extension, PyObject *const *args, Py_ssize_t nargs, PyObject *names);

// A dlg_write is one to a tensor argument whose call has returned.
typedef struct {
    PyObject *object;
    int has_version; // as dlg_note_write answers
} dlg_write;

DLG_API int dlg_job_note_write(void *write);

// annotated.c

DLG_API PyObject *dlg_annotated_type_new(void);
// dlg_annotate is the extension's annotate(), which module.c describes.
DLG_API PyObject *dlg_annotate(PyObject *extension, PyObject *args);

// iterator.c

DLG_API int dlg_iterator_init(PyObject *module);

// run.c

DLG_API int dlg_run_init(PyObject *module);
