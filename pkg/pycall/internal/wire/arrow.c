// The capsules of Arrow's PyCapsule interface. arrow-go reads and fills them, but for those of a Tensor.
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

static const char SCHEMA[] = "arrow_schema", ARRAY[] = "arrow_array", STREAM[] = "arrow_array_stream";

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

static void release_schema(dlg_arrow_schema *schema) {
    free(schema->format);
    schema->release = NULL;
}

static void release_array(dlg_arrow_array *array) {
    dlg_delete(array->private_data, 1);
    free(array->buffers);
    array->release = NULL;
}

PyObject *dlg_arrow_fill(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *for_schema, *for_array, *values, *where;
    const char *format;
    long long length;
    if (!PyArg_ParseTuple(args, "OOsLOU", &for_schema, &for_array, &format, &length, &values, &where)) {
        return NULL;
    }
    dlg_arrow_schema *schema = PyCapsule_GetPointer(for_schema, SCHEMA);
    dlg_arrow_array *array = schema ? PyCapsule_GetPointer(for_array, ARRAY) : NULL;
    int versioned;
    dlg_versioned *managed = array ? dlg_capsule_consume(values, where, &versioned) : NULL;
    if (!managed) {
        return NULL;
    }
    *schema = (dlg_arrow_schema){
        .format = strdup(format), .name = "", .flags = DLG_ARROW_NULLABLE, .release = release_schema};
    *array = (dlg_arrow_array){.length = length,
                               .n_buffers = 2, // there are no nulls, so the first stays null
                               .buffers = calloc(2, sizeof(void *)),
                               .release = release_array,
                               .private_data = managed};
    if (!schema->format || !array->buffers) {
        return PyErr_NoMemory();
    }
    array->buffers[1] = managed->tensor.data;
    return Py_NewRef(Py_None);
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
