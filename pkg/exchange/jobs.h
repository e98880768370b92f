// What the Go API asks of Python. Each function is a dlg_task on a dlg_job.
#ifndef DLG_JOBS_H
#define DLG_JOBS_H

#include "exchange.h"

typedef struct {
    PyObject *object, *result;
    dlg_record record;
    dlg_stream stream;
    int no_table; // out: the job needs a table and the object's type has none
    int64_t dims[DLG_DIMS];
} dlg_job;

DLG_API int dlg_job_import(void *job);   // object, stream -> record
DLG_API int dlg_job_borrow(void *job);   // object -> record
DLG_API int dlg_job_export(void *job);   // record, object or null -> result
DLG_API int dlg_job_allocate(void *job); // object, record as the prototype -> record
DLG_API int dlg_job_stream(void *job);   // object, record's device -> stream

#endif
