// The capsules of Arrow's PyCapsule interface. arrow-go or arrow_export.c fills them.
#include "arrow.h"
#include "wire.h"

#include <string.h>

typedef struct {
    union {
        dlg_arrow_schema schema;
        dlg_arrow_array array;
        dlg_arrow_stream stream;
    };
    uint32_t generation; // of the Go runtime that may have filled it
} arrow_struct;

static const char SCHEMA[] = DLG_ARROW_SCHEMA, ARRAY[] = DLG_ARROW_ARRAY, STREAM[] = DLG_ARROW_STREAM;

static void destroy(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    arrow_struct *s = PyCapsule_GetPointer(capsule, name);
    if (s->generation == dlg_core->generation) {
        if (name == SCHEMA && s->schema.release) {
            s->schema.release(&s->schema);
        } else if (name == ARRAY && s->array.release) {
            s->array.release(&s->array);
        } else if (name == STREAM && s->stream.release) {
            s->stream.release(&s->stream);
        }
    }
    free(s);
}

PyObject *dlg_arrow_capsule(PyObject *Py_UNUSED(self), PyObject *args) {
    const char *name;
    if (!PyArg_ParseTuple(args, "s", &name)) {
        return NULL;
    }
    arrow_struct *s = calloc(1, sizeof *s);
    if (!s) {
        return PyErr_NoMemory();
    }
    s->generation = dlg_core->generation;
    PyObject *capsule = PyCapsule_New(s,
                                      !strcmp(name, SCHEMA)  ? SCHEMA
                                      : !strcmp(name, ARRAY) ? ARRAY
                                                             : STREAM,
                                      destroy);
    if (!capsule) {
        free(s);
    }
    return capsule;
}

// unreleased returns the struct in a capsule of that name, or raises.
static arrow_struct *unreleased(PyObject *capsule, const char *name) {
    arrow_struct *s = PyCapsule_GetPointer(capsule, name);
    if (s && (!strcmp(name, SCHEMA)  ? !s->schema.release
              : !strcmp(name, ARRAY) ? !s->array.release
                                     : !s->stream.release)) {
        PyErr_Format(PyExc_ValueError, "the %s capsule has been used already", name);
        return NULL;
    }
    return s;
}

PyObject *dlg_arrow_address(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *capsule;
    const char *name;
    int filled;
    if (!PyArg_ParseTuple(args, "Osp", &capsule, &name, &filled)) {
        return NULL;
    }
    void *address = filled ? unreleased(capsule, name) : PyCapsule_GetPointer(capsule, name);
    return address ? PyLong_FromVoidPtr(address) : NULL;
}

static const char *why_failed(dlg_arrow_stream *stream, int code) {
    const char *why = stream->get_last_error(stream);
    return why ? why : strerror(code);
}

const char *dlg_arrow_next(dlg_arrow_stream *stream, dlg_arrow_array *out) {
    int failed = stream->get_next(stream, out);
    dlg_floats_for_go(); // Python code may have run
    return failed ? why_failed(stream, failed) : NULL;
}

PyObject *dlg_arrow_read(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *from, *to;
    if (!PyArg_ParseTuple(args, "OO", &from, &to)) {
        return NULL;
    }
    dlg_arrow_stream *stream = (dlg_arrow_stream *)unreleased(from, STREAM);
    int is_schema = PyCapsule_IsValid(to, SCHEMA);
    arrow_struct *out = stream ? PyCapsule_GetPointer(to, is_schema ? SCHEMA : ARRAY) : NULL;
    if (!out) {
        return NULL;
    }
    PyThreadState *thread = PyEval_SaveThread();
    int failed = is_schema ? stream->get_schema(stream, &out->schema) : stream->get_next(stream, &out->array);
    PyEval_RestoreThread(thread);
    if (failed) {
        return PyErr_Format(PyExc_OSError, "reading an Arrow stream: %s", why_failed(stream, failed));
    }
    return PyBool_FromLong(is_schema || out->array.release);
}
