// What the Go API asks of Python.
#pragma once

#include "tensor.h"

enum {
    DLG_JOB_IMPORT,   // object, stream -> ref
    DLG_JOB_BORROW,   // object -> ref
    DLG_JOB_EXPORT,   // ref, object or null -> result
    DLG_JOB_ALLOCATE, // object, ref as the prototype -> ref
    DLG_JOB_STREAM,   // object, ref's device -> stream
};

typedef struct {
    const char *standalone; // the program of that name in exchange.go
    PyObject *object, *result;
    dlg_tensor_ref ref;
    dlg_stream stream;
    int kind;
    int no_table; // out: the job needs a table and the object's type has none
    int64_t dims[DLG_DIMS];
} dlg_job;

// dlg_job_run is a dlg_task on a dlg_job.
DLG_API int dlg_job_run(void *job);
