#include "jobs.h"

#include <stdio.h>

// load_embedded gives a hand-written extension the Tensor type and the hooks, which an import gives a built
// one.
static int load_embedded(const char *program) {
    PyObject *extension = PyModule_New("dlpackgo");
    PyObject *globals = extension && dlg_exchange_init(extension) == 0
                            ? Py_BuildValue("{sssO}", "__name__", "dlpackgo", "extension", extension)
                            : NULL;
    PyObject *code = globals ? Py_CompileString(program, "<dlpackgo>", Py_file_input) : NULL;
    int ran = code && dlg_status(PyEval_EvalCode(code, globals, globals)) == 0;
    PyObject *hooks = ran ? dlg_find_hooks(PyDict_GetItemString(globals, "runtime"), 0) : NULL;
    PyObject *none = NULL;
    if (hooks && !__atomic_compare_exchange_n(&dlg_exchange->hooks, &none, hooks, 0, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE)) {
        Py_DECREF(hooks); // another thread was first
    }
    Py_XDECREF(code);
    Py_XDECREF(globals);
    Py_XDECREF(extension);
    return hooks ? 0 : -1;
}

// share finishes an import that returned status. Go can open only a tensor ref whose owner is a shared one.
static int share(dlg_job *job, PyObject *where, int status) {
    if (status < 0 || dlg_count_copy(job->object, &job->ref, DLG_COPY_IF_NEEDED, where) < 0) {
        return -1;
    }
    // A borrowed descriptor is not imported again: its owner is only the object.
    if (job->ref.owner.kind == DLG_OWNER_LENDER) {
        job->ref.owner.kind = DLG_OWNER_PYTHON;
    }
    return dlg_share(&job->ref, where) ? 0 : -1;
}

static int import(dlg_job *job, const dlg_route *Py_UNUSED(route), PyObject *where) {
    PyObject *stream = job->stream.object   ? Py_NewRef(job->stream.object)
                       : job->stream.number ? PyLong_FromLongLong(job->stream.number)
                                            : Py_NewRef(Py_None);
    if (!stream) {
        return -1;
    }
    int status = dlg_import_requested(job->object, where, stream, Py_None, Py_None, &job->ref, job->dims);
    Py_DECREF(stream);
    return share(job, where, status);
}

static int borrow(dlg_job *job, const dlg_route *route, PyObject *where) {
    if (route->route != DLG_ROUTE_TABLE && route->route != DLG_ROUTE_TORCH) {
        return import(job, route, where);
    }
    return share(job, where, dlg_table_import(route, job->object, where, 1, &job->ref, job->dims));
}

static int export(dlg_job *job, const dlg_route *route, PyObject *where) {
    dlg_shared *shared = dlg_shared_new(&job->ref);
    if (!job->object || !shared) {
        job->result = dlg_tensor_new(shared);
    } else {
        job->result = dlg_table_export(route, shared, where);
        dlg_shared_release(shared, 1);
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
    allocation_error error = {"BufferError", "the exchange table's allocator is null"};
    dlg_versioned *managed = NULL;
    int status = -1;
    if (route->table->allocate) {
        set_error(&error, "BufferError", "the exchange table's allocator failed without a reason");
        status = route->table->allocate(&job->ref.tensor, &managed, &error, set_error);
    }
    if (status == 0 && managed) {
        status = dlg_take_managed(managed, 1, where, &job->ref, job->dims);
        job->ref.flags &= ~(uint64_t)DLG_IS_COPIED; // new memory is a copy of nothing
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
    void *handle = NULL;
    int status = dlg_table_stream(route->table, job->ref.tensor.device, where, &handle);
    job->stream.number = (int64_t)(intptr_t)handle;
    return status;
}

int dlg_job_run(void *arg) {
    static const struct {
        const char *name;
        int (*run)(dlg_job *job, const dlg_route *route, PyObject *where);
        int needs_table;
    } kinds[] = {
        [DLG_JOB_IMPORT] = {"exchange.Import", import, 0},
        [DLG_JOB_BORROW] = {"exchange.Borrow", borrow, 0},
        [DLG_JOB_EXPORT] = {"exchange.Export", export, 1},
        [DLG_JOB_ALLOCATE] = {"exchange.AllocateLike", allocate, 1},
        [DLG_JOB_STREAM] = {"exchange.CurrentStream", stream, 1},
    };
    dlg_job *job = arg;
    dlg_route route = {0};
    if (!__atomic_load_n(&dlg_exchange->hooks, __ATOMIC_ACQUIRE) && load_embedded(job->standalone) < 0) {
        return -1;
    }
    if (job->object && dlg_route_of(Py_TYPE(job->object), &route) < 0) {
        return -1;
    }
    job->no_table = kinds[job->kind].needs_table && job->object && !route.table;
    if (job->no_table) {
        return 0;
    }
    PyObject *where = PyUnicode_FromString(kinds[job->kind].name);
    int status = where ? kinds[job->kind].run(job, &route, where) : -1;
    Py_XDECREF(where);
    return status;
}
