// Arrow's structs over the memory of DLPack capsules. Releasing one needs neither the GIL nor Go.
#include "arrow.h"
#include "wire.h"

#include <errno.h>
#include <string.h>

// What is released may have been filled in only partly, and a consumer may have moved some of its children.

static void release_schema(dlg_arrow_schema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) {
            schema->children[i]->release(schema->children[i]);
        }
        free(schema->children[i]);
    }
    free(schema->children);
    free(schema->format);
    free(schema->name);
    schema->release = NULL;
}

// An array's private data is the managed tensor of each buffer, or null.
static void release_array(dlg_arrow_array *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) {
            array->children[i]->release(array->children[i]);
        }
        free(array->children[i]);
    }
    dlg_versioned **managed = array->private_data;
    for (int64_t i = 0; i < array->n_buffers; i++) {
        if (managed[i]) {
            dlg_delete(managed[i], 1);
        }
    }
    free(array->children);
    free(array->buffers);
    free(managed);
    array->release = NULL;
}

// start_schema fills in a schema with room for some children. Like the next, it returns -1 if it runs out of
// memory, and sets no exception.
static int start_schema(dlg_arrow_schema *schema, const char *format, const char *name, size_t room) {
    *schema = (dlg_arrow_schema){.format = strdup(format),
                                 .name = strdup(name),
                                 .flags = DLG_ARROW_NULLABLE,
                                 .children = calloc(room + 1, sizeof(void *)),
                                 .release = release_schema};
    return schema->format && schema->name && schema->children ? 0 : -1;
}

static int copy_schema(const dlg_arrow_schema *from, dlg_arrow_schema *to) {
    int status = start_schema(to, from->format, from->name, (size_t)from->n_children);
    for (int64_t i = 0; status == 0 && i < from->n_children; i++) {
        to->children[i] = malloc(sizeof *to);
        if (!to->children[i]) {
            return -1;
        }
        to->n_children++;
        status = copy_schema(from->children[i], to->children[i]);
    }
    return status;
}

static int add_buffer(dlg_arrow_array *array, PyObject *capsule) {
    static uint64_t nothing; // some consumers want an address for an empty buffer too
    int64_t i = array->n_buffers++;
    if (capsule == Py_None) {
        return 0;
    }
    int versioned;
    PyObject *where = PyUnicode_FromString("arrow_fill()");
    dlg_versioned *managed = where ? dlg_capsule_consume(capsule, where, &versioned) : NULL;
    Py_XDECREF(where);
    if (!managed) {
        return -1;
    }
    ((dlg_versioned **)array->private_data)[i] = managed;
    array->buffers[i] = managed->tensor.data ? managed->tensor.data : &nothing;
    return 0;
}

// read_pair finds the structs in the capsules of a schema and of an array.
static int read_pair(PyObject *for_schema, PyObject *for_array, dlg_arrow_schema **schema,
                     dlg_arrow_array **array) {
    *schema = PyCapsule_GetPointer(for_schema, DLG_ARROW_SCHEMA);
    *array = *schema ? PyCapsule_GetPointer(for_array, DLG_ARROW_ARRAY) : NULL;
    return *array ? 0 : -1;
}

// add_child moves the structs out of a pair of capsules.
static int add_child(dlg_arrow_schema *schema, dlg_arrow_array *array, PyObject *pair) {
    PyObject *for_schema, *for_array;
    dlg_arrow_schema *its_schema;
    dlg_arrow_array *its_array;
    if (!PyArg_ParseTuple(pair, "OO", &for_schema, &for_array) ||
        read_pair(for_schema, for_array, &its_schema, &its_array) < 0) {
        return -1;
    }
    dlg_arrow_schema *moved_schema = malloc(sizeof *moved_schema);
    dlg_arrow_array *moved_array = malloc(sizeof *moved_array);
    if (!moved_schema || !moved_array) {
        free(moved_schema);
        free(moved_array);
        PyErr_NoMemory();
        return -1;
    }
    *moved_schema = *its_schema;
    *moved_array = *its_array;
    its_schema->release = NULL;
    its_array->release = NULL;
    schema->children[schema->n_children++] = moved_schema;
    array->children[array->n_children++] = moved_array;
    return 0;
}

PyObject *dlg_arrow_fill(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *for_schema, *for_array, *buffers, *children;
    const char *format, *name;
    long long length, null_count;
    dlg_arrow_schema *schema;
    dlg_arrow_array *array;
    if (!PyArg_ParseTuple(args, "OOssLLO!O!", &for_schema, &for_array, &format, &name, &length, &null_count,
                          &PyTuple_Type, &buffers, &PyTuple_Type, &children) ||
        read_pair(for_schema, for_array, &schema, &array) < 0) {
        return NULL;
    }
    size_t n_buffers = (size_t)Py_SIZE(buffers), n_children = (size_t)Py_SIZE(children);
    *array = (dlg_arrow_array){.length = length,
                               .null_count = null_count,
                               .buffers = calloc(n_buffers + 1, sizeof(void *)),
                               .children = calloc(n_children + 1, sizeof(void *)),
                               .release = release_array,
                               .private_data = calloc(n_buffers + 1, sizeof(void *))};
    if (start_schema(schema, format, name, n_children) < 0 || !array->buffers || !array->children ||
        !array->private_data) {
        return PyErr_NoMemory();
    }
    int status = 0;
    for (Py_ssize_t i = 0; status == 0 && i < Py_SIZE(buffers); i++) {
        status = add_buffer(array, PyTuple_GetItem(buffers, i));
    }
    for (Py_ssize_t i = 0; status == 0 && i < Py_SIZE(children); i++) {
        status = add_child(schema, array, PyTuple_GetItem(children, i));
    }
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

// A one_chunk is the private data of a stream.
typedef struct {
    dlg_arrow_schema schema;
    dlg_arrow_array array; // marked as released once it has been given, which is how a stream ends
} one_chunk;

static int get_schema(dlg_arrow_stream *stream, dlg_arrow_schema *out) {
    if (copy_schema(&((one_chunk *)stream->private_data)->schema, out) == 0) {
        return 0;
    }
    out->release(out);
    return ENOMEM;
}

static int get_next(dlg_arrow_stream *stream, dlg_arrow_array *out) {
    one_chunk *chunk = stream->private_data;
    *out = chunk->array;
    chunk->array.release = NULL;
    return 0;
}

static const char *get_last_error(dlg_arrow_stream *Py_UNUSED(stream)) {
    return NULL;
}

static void release_stream(dlg_arrow_stream *stream) {
    one_chunk *chunk = stream->private_data;
    chunk->schema.release(&chunk->schema);
    if (chunk->array.release) {
        chunk->array.release(&chunk->array);
    }
    free(chunk);
    stream->release = NULL;
}

PyObject *dlg_arrow_fill_stream(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *for_stream, *for_schema, *for_array;
    dlg_arrow_schema *schema;
    dlg_arrow_array *array;
    if (!PyArg_ParseTuple(args, "OOO", &for_stream, &for_schema, &for_array) ||
        read_pair(for_schema, for_array, &schema, &array) < 0) {
        return NULL;
    }
    dlg_arrow_stream *stream = PyCapsule_GetPointer(for_stream, DLG_ARROW_STREAM);
    if (!stream) {
        return NULL;
    }
    one_chunk *chunk = malloc(sizeof *chunk);
    if (!chunk) {
        return PyErr_NoMemory();
    }
    *chunk = (one_chunk){*schema, *array};
    schema->release = NULL;
    array->release = NULL;
    *stream = (dlg_arrow_stream){get_schema, get_next, get_last_error, release_stream, chunk};
    return Py_NewRef(Py_None);
}
