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
// dlg_run_callback_as is for the thread that has made the call, whose state is known.
DLG_API int dlg_run_callback_as(uintptr_t callback, uintptr_t thread);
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

// bind.c

// dlg_bind stores the argument for each fixed parameter in bound, or raises TypeError.
DLG_API int dlg_bind(const dlg_signature *s, PyObject *const *args, Py_ssize_t nargs, PyObject *names,
                     PyObject **bound);

// general.c

DLG_API int dlg_collect_argument(dlg_frame *frame, const dlg_parameter *p, PyObject *object,
                                 dlg_value *value);
// dlg_cross_in_context is dlg_cross, but first saves the caller's context variables if a goroutine may come
// to call Python for it.
DLG_API int dlg_cross_in_context(dlg_frame *frame);
// dlg_conclude returns the result of a frame that has run.
DLG_API PyObject *dlg_conclude(const dlg_signature *s, dlg_frame *frame);
// dlg_after_logs has Python handle Go's log records, and then returns a call's result, which is null if it
// has failed. Only an interrupt can take the place of either.
DLG_API PyObject *dlg_after_logs(PyObject *result);
DLG_API PyObject *dlg_call_general(const dlg_signature *s, PyObject *const *fixed, PyObject *const *rest,
                                   size_t count, int *is_refused);

// A dlg_write is one to a tensor argument whose call has returned.
typedef struct {
    PyObject *object;
    int has_version; // as dlg_note_write answers
} dlg_write;

DLG_API int dlg_job_note_write(void *write);

// short.c

DLG_API PyObject *dlg_call_short(dlg_signature *s, PyObject *const *args, int *is_refused);

// dlg_call_bound takes the arguments for the fixed parameters, and count further ones. It sets is_refused,
// unless that is null, if it fails to convert them.
static inline PyObject *dlg_call_bound(dlg_signature *s, PyObject *const *fixed, PyObject *const *rest,
                                       size_t count, int *is_refused) {
    if (!dlg_is_entered(s)) {
        return NULL;
    }
    return s->short_up_to ? dlg_call_short(s, fixed, is_refused)
                          : dlg_call_general(s, fixed, rest, count, is_refused);
}

// function.c

// dlg_bind_and_call takes the arguments of a vectorcall. If they do not fit, it passes them to a function
// that will say why, unless that is null.
DLG_API PyObject *dlg_bind_and_call(dlg_signature *s, PyObject *const *args, Py_ssize_t nargs,
                                    PyObject *names, PyObject *explain, int *is_refused);
// dlg_call_function binds the arguments of a vectorcall first.
DLG_API PyObject *dlg_call_function(dlg_function *function, PyObject *const *args, Py_ssize_t nargs,
                                    PyObject *names, int *is_refused);
// dlg_call is the C function of every bound one.
DLG_API PyObject *dlg_call(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names);
// dlg_attempt is the extension's attempt(), which module.c describes.
DLG_API PyObject *dlg_attempt(PyObject *extension, PyObject *const *args, Py_ssize_t nargs, PyObject *names);

// Python 3.11 has these too, though its stable ABI does not name them.
#define DLG_HAVE_VECTORCALL (1UL << 11)
#define DLG_ARGUMENT_COUNT(nargsf) ((Py_ssize_t)((nargsf) << 1 >> 1))

// wrapper.c

// dlg_wrapper_type_new adds the slots and the flags of every dlg_wrapper to a spec of up to ten slots.
DLG_API PyObject *dlg_wrapper_type_new(PyType_Spec spec);

// annotated.c

DLG_API PyObject *dlg_annotated_type_new(void);
// dlg_annotate is the extension's annotate(), which module.c describes.
DLG_API PyObject *dlg_annotate(PyObject *extension, PyObject *args);

// method.c: the extension's functions of these names, which module.c describes

DLG_API PyObject *dlg_method_type_new(void);
DLG_API PyObject *dlg_method(PyObject *extension, PyObject *args);
DLG_API PyObject *dlg_filling(PyObject *extension, PyObject *args);
DLG_API PyObject *dlg_making(PyObject *extension, PyObject *args);

// iterator.c

DLG_API int dlg_iterator_init(PyObject *module);

// run.c

DLG_API int dlg_run_init(PyObject *module);
