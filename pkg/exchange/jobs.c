#include "jobs.h"

#include <stdio.h>

typedef int (*job_body)(dlg_job *job, const dlg_route *route, PyObject *where);

static int run(dlg_job *job, const char *name, job_body body) {
    dlg_route route = {0};
    if (dlg_exchange_init() < 0 || (job->object && dlg_route_of(Py_TYPE(job->object), &route) < 0)) {
        return -1;
    }
    PyObject *where = PyUnicode_FromString(name);
    int status = where ? body(job, &route, where) : -1;
    Py_XDECREF(where);
    return status;
}

// share leaves the record with a claim on a core, which is what Go can hold.
static int share(dlg_job *job, PyObject *where, int status) {
    if (status == DLG_NOT_A_TENSOR) {
        Py_XDECREF(dlg_python("refuse_non_tensor", "(OO)", job->object, where));
    }
    if (status != 0 || dlg_count_copy(job->object, &job->record, DLG_COPY_IF_NEEDED, where) < 0) {
        return -1;
    }
    // A lent descriptor stays lent: its core holds only the object.
    if (job->record.owner.kind == DLG_OWNER_LENDER) {
        job->record.owner.kind = DLG_OWNER_PYTHON;
    }
    return dlg_share(&job->record, where) ? 0 : -1;
}

static int import(dlg_job *job, const dlg_route *route, PyObject *where) {
    (void)route;
    PyObject *stream = job->stream.object   ? Py_NewRef(job->stream.object)
                       : job->stream.number ? PyLong_FromLongLong(job->stream.number)
                                            : Py_NewRef(Py_None);
    if (!stream) {
        return -1;
    }
    int status = dlg_import_requested(job->object, where, stream, Py_None, Py_None, &job->record, job->dims);
    Py_DECREF(stream);
    return share(job, where, status);
}

static int borrow(dlg_job *job, const dlg_route *route, PyObject *where) {
    if (route->route != DLG_ROUTE_TABLE && route->route != DLG_ROUTE_TORCH) {
        return import(job, route, where);
    }
    return share(job, where, dlg_table_import(route, job->object, where, 1, &job->record, job->dims));
}

static int export(dlg_job *job, const dlg_route *route, PyObject *where) {
    if ((job->no_table = job->object && !route->table)) {
        return 0;
    }
    dlg_core *core = dlg_core_new(&job->record);
    if (!job->object || !core) {
        job->result = dlg_tensor_new(core);
    } else {
        job->result = dlg_table_export(route, core, where);
        dlg_core_release(core, 1);
    }
    return job->result ? 0 : -1;
}

typedef struct {
    char kind[64], message[512];
} allocation_error;

static void set_error(void *context, const char *kind, const char *message) {
    allocation_error *error = context;
    snprintf(error->kind, sizeof error->kind, "%s", kind ? kind : "");
    snprintf(error->message, sizeof error->message, "%s", message ? message : "");
}

static int allocate(dlg_job *job, const dlg_route *route, PyObject *where) {
    if ((job->no_table = !route->table)) {
        return 0;
    }
    allocation_error error = {"BufferError", "the exchange table's allocator is null"};
    dlg_versioned *managed = NULL;
    int status = -1;
    if (route->table->allocate) {
        set_error(&error, "BufferError", "the exchange table's allocator failed without a reason");
        status = route->table->allocate(&job->record.tensor, &managed, &error, set_error);
    }
    if (status == 0 && managed) {
        status = dlg_take_managed(managed, 1, where, &job->record, job->dims);
        job->record.flags &= ~(uint64_t)DLG_IS_COPIED; // new memory is a copy of nothing
        return share(job, where, status);
    }
    if (status == 0) {
        set_error(&error, "BufferError", "the exchange table's allocator gave a null result");
    }
    PyObject *class = PyDict_GetItemString(PyEval_GetBuiltins(), error.kind);
    PyErr_Format(class && PyExceptionClass_Check(class) ? class : PyExc_RuntimeError, "%U: %s", where,
                 error.message);
    return -1;
}

static int stream(dlg_job *job, const dlg_route *route, PyObject *where) {
    if ((job->no_table = !route->table)) {
        return 0;
    }
    void *handle = NULL;
    int status = dlg_table_stream(route->table, job->record.tensor.device, where, &handle);
    job->stream.number = (int64_t)(intptr_t)handle;
    return status;
}

int dlg_job_import(void *job) {
    return run(job, "exchange.Import", import);
}

int dlg_job_borrow(void *job) {
    return run(job, "exchange.Borrow", borrow);
}

int dlg_job_export(void *job) {
    return run(job, "exchange.Export", export);
}

int dlg_job_allocate(void *job) {
    return run(job, "exchange.AllocateLike", allocate);
}

int dlg_job_stream(void *job) {
    return run(job, "exchange.CurrentStream", stream);
}
