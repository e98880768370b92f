// from_dlpack and Tensor.__dlpack__: their keywords become a dlg_request, which Go applies.
#include "exchange.h"

enum { STREAM, MAX_VERSION, DEVICE, COPY, KEYWORDS };

// read_keywords sorts values by the names given, where a null name matches nothing. Absent ones are None.
static int read_keywords(const char *function, PyObject *const *known, PyObject *const *values,
                         PyObject *names, PyObject **out) {
    for (int k = 0; k < KEYWORDS; k++) {
        out[k] = Py_None;
    }
    for (Py_ssize_t i = 0, count = names ? Py_SIZE(names) : 0; i < count; i++) {
        PyObject *name = PyTuple_GetItem(names, i);
        int k = 0;
        while (k < KEYWORDS && known[k] != name) {
            k++;
        }
        // Names that were not interned are equal without being identical.
        for (int j = 0; k == KEYWORDS && j < KEYWORDS; j++) {
            k = known[j] && PyUnicode_Compare(known[j], name) == 0 ? j : k;
        }
        if (k == KEYWORDS) {
            PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument '%U'", function, name);
            return -1;
        }
        out[k] = values[i];
    }
    return 0;
}

static int read_pair(PyObject *pair, PyObject *where, const char *what, int32_t *first, int32_t *second) {
    long values[2] = {0, 0};
    int fine = (PyTuple_CheckExact(pair) || PyTuple_Check(pair)) && Py_SIZE(pair) == 2;
    for (int i = 0; fine && i < 2; i++) {
        values[i] = PyLong_AsLong(PyTuple_GetItem(pair, i));
        fine = values[i] == (int32_t)values[i] && (values[i] != -1 || !PyErr_Occurred());
    }
    if (!fine) {
        PyErr_Clear();
        PyErr_Format(PyExc_TypeError, "%U: want %s as a pair of ints, got %R", where, what, pair);
        return -1;
    }
    *first = (int32_t)values[0];
    *second = (int32_t)values[1];
    return 0;
}

int dlg_parse_stream(PyObject *stream, PyObject *where, dlg_request *request) {
    request->stream_given = stream != Py_None;
    if (PyLong_Check(stream) && !PyBool_Check(stream)) {
        int overflow;
        request->stream.number = PyLong_AsLongLongAndOverflow(stream, &overflow);
        if (overflow) {
            PyErr_Format(PyExc_ValueError, "%U: stream %R is out of range", where, stream);
            return -1;
        }
    } else if (request->stream_given) {
        // The answer is kept for good, since records and Go code refer to it without counting.
        if (!(request->stream.object = dlg_python("intern_stream", "(O)", stream))) {
            return -1;
        }
        Py_DECREF(request->stream.object);
    }
    return 0;
}

static int read_request(PyObject *const *keywords, PyObject *where, dlg_request *request) {
    PyObject *device = keywords[DEVICE], *copy = keywords[COPY];
    if (keywords[STREAM] != Py_None && dlg_parse_stream(keywords[STREAM], where, request) < 0) {
        return -1;
    }
    if (device != Py_None &&
        read_pair(device, where, "a device", &request->device.type, &request->device.id) < 0) {
        return -1;
    }
    if (device != Py_None && request->device.type <= 0) {
        PyErr_Format(PyExc_BufferError, "%U: %R is not a DLPack device", where, device);
        return -1;
    }
    int truth = copy == Py_None ? DLG_COPY_IF_NEEDED : PyUnicode_Check(copy) ? -1 : PyObject_IsTrue(copy);
    if (truth < 0 && !PyErr_Occurred()) {
        PyErr_Format(PyExc_TypeError, "%U: want copy as True, False or None, got %R", where, copy);
    }
    request->copy = (uint32_t)truth;
    return truth < 0 ? -1 : 0;
}

// is_met recognises the common requests that need nothing done, so that they do not enter Go.
static int is_met(const dlg_record *record, const dlg_request *request) {
    dlg_device device = record->tensor.device;
    int readonly = (record->flags & DLG_READ_ONLY) != 0;
    return dlg_is_host(device.type) && !request->stream_given && request->copy != DLG_COPY_ALWAYS &&
           (!request->device.type ||
            (request->device.type == device.type && request->device.id == device.id)) &&
           !(request->legacy && readonly && !record->legacy) &&
           !(request->needs_forward && (readonly || dlg_has_negative_stride(&record->tensor)));
}

dlg_core *dlg_prepare(dlg_core *core, dlg_request *request, PyObject *where, int *copied) {
    *copied = 0;
    if (is_met(&core->record, request)) {
        return dlg_core_retain(core);
    }
    int no_copies = dlg_no_copies();
    if (no_copies < 0) {
        return NULL;
    }
    request->no_copies = (uint32_t)no_copies;
    int64_t dims[DLG_DIMS];
    dlg_record in, out = {0};
    dlg_record_of(&in, core);
    dlg_op op = {.code = DLG_OP_PREPARE, .in = &in, .out = &out, .dims = dims, .request = request};
    dlg_core *prepared = NULL;
    if (dlg_ask(&op, where) == 0 && !(prepared = dlg_core_new(&out))) {
        PyErr_NoMemory();
    }
    *copied = (int)op.copied;
    dlg_owner_release(&out.owner, 1);
    dlg_owner_release(&in.owner, 1);
    return prepared;
}

PyObject *dlg_tensor_dlpack(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names) {
    PyObject *where = dlg_exchange->labels[1], *keywords[KEYWORDS];
    if (nargs) {
        return PyErr_Format(PyExc_TypeError, "__dlpack__() takes keyword arguments only");
    }
    dlg_request request = {0};
    int32_t major = 0, minor;
    if (read_keywords("__dlpack__", dlg_exchange->keywords, args, names, keywords) < 0 ||
        read_request(keywords, where, &request) < 0 ||
        (keywords[MAX_VERSION] != Py_None &&
         read_pair(keywords[MAX_VERSION], where, "max_version", &major, &minor) < 0)) {
        return NULL;
    }
    int versioned = major > 0, copied = 0;
    request.legacy = !versioned;
    dlg_core *core = dlg_core_of(self), *prepared = NULL;
    if (!versioned && (core->record.flags & DLG_PADDED)) {
        return PyErr_Format(PyExc_BufferError,
                            "%U: a legacy capsule cannot say that elements are padded; "
                            "pass max_version=(1, 3)",
                            where);
    }
    if (!is_met(&core->record, &request) &&
        !(core = prepared = dlg_prepare(core, &request, where, &copied))) {
        return NULL;
    }
    void *managed = dlg_export(core, versioned, copied ? DLG_IS_COPIED : 0);
    if (prepared) {
        dlg_core_release(prepared, 1);
    }
    return managed ? dlg_capsule_new(managed, versioned) : PyErr_NoMemory();
}

// take returns a reference to a checked core. It leaves in request what the producer has not done.
static dlg_core *take(PyObject *object, PyObject *const *keywords, dlg_request *request) {
    PyObject *where = dlg_exchange->labels[0];
    int64_t dims[DLG_DIMS];
    dlg_record record;
    int status = dlg_import_requested(object, where, keywords[STREAM], keywords[DEVICE], keywords[COPY],
                                      &record, dims);
    if (status == DLG_NOT_A_TENSOR) {
        Py_XDECREF(dlg_python("refuse_non_tensor", "(OO)", object, where));
    }
    if (status != 0) {
        return NULL;
    }
    if (record.owner.kind == DLG_OWNER_CORE) {
        return (dlg_core *)record.owner.ref;
    }
    if ((status = dlg_count_copy(object, &record, request->copy, where)) > 0) {
        status = 0;
        if (request->copy == DLG_COPY_ALWAYS && !(record.flags & DLG_READ_ONLY)) {
            request->copy = DLG_COPY_IF_NEEDED;
        }
    }
    // A bare capsule was made for some stream, and only the caller can say which.
    if (PyCapsule_CheckExact(object) && request->stream_given && !dlg_is_host(record.tensor.device.type)) {
        record.stream = request->stream;
    }
    dlg_core *core = NULL;
    if (status == 0 && dlg_ask(&(dlg_op){.code = DLG_OP_CHECK, .in = &record}, where) == 0 &&
        !(core = dlg_core_new(&record))) {
        PyErr_NoMemory();
    }
    dlg_owner_release(&record.owner, 1);
    return core;
}

PyObject *dlg_from_dlpack(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names) {
    (void)self;
    PyObject *where = dlg_exchange->labels[0];
    PyObject *keywords[KEYWORDS] = {Py_None, Py_None, Py_None, Py_None};
    dlg_request request = {.copy = DLG_COPY_IF_NEEDED, .keep_stream = 1};
    if (nargs != 1) {
        return PyErr_Format(PyExc_TypeError, "from_dlpack() takes 1 positional argument, got %zd", nargs);
    }
    if (!names) {
        dlg_core *core = take(args[0], keywords, &request);
        return core ? dlg_tensor_new(core) : NULL;
    }

    PyObject *name = PyUnicode_FromString("device"), *device = NULL, *tensor = NULL;
    PyObject *known[KEYWORDS] = {dlg_exchange->keywords[STREAM], NULL, name, dlg_exchange->keywords[COPY]};
    if (name && read_keywords("from_dlpack", known, args + 1, names, keywords) == 0 &&
        (keywords[DEVICE] = device = dlg_python("parse_device", "(OO)", keywords[DEVICE], where)) &&
        read_request(keywords, where, &request) == 0) {
        int copied;
        dlg_core *core = take(args[0], keywords, &request), *prepared = NULL;
        if (core) {
            prepared = dlg_prepare(core, &request, where, &copied);
            dlg_core_release(core, 1);
        }
        tensor = prepared ? dlg_tensor_new(prepared) : NULL;
    }
    Py_XDECREF(device);
    Py_XDECREF(name);
    return tensor;
}
