// from_dlpack and Tensor.__dlpack__: their keywords become a dlg_request.
#include "protocol.h"

#include "import.h"
#include "request.h"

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
        return dlg_fail("TypeError", where, "want %s as a pair of ints, got %R", what, pair);
    }
    *first = (int32_t)values[0];
    *second = (int32_t)values[1];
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
        return dlg_fail("BufferError", where, "%R is not a DLPack device", device);
    }
    int truth = copy == Py_None ? DLG_COPY_IF_NEEDED : PyUnicode_Check(copy) ? -1 : PyObject_IsTrue(copy);
    if (truth < 0 && !PyErr_Occurred()) {
        PyErr_Format(PyExc_TypeError, "%U: want copy as True, False or None, got %R", where, copy);
    }
    request->copy = (uint32_t)truth;
    return truth < 0 ? -1 : 0;
}

PyObject *dlg_tensor_dlpack(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names) {
    PyObject *where = dlg_exchange->names[DLG_IN_DLPACK], *keywords[KEYWORDS];
    if (nargs) {
        return PyErr_Format(PyExc_TypeError, "__dlpack__() takes keyword arguments only");
    }
    dlg_request request = {0};
    int32_t major = 0, minor;
    if (read_keywords("__dlpack__", dlg_exchange->names, args, names, keywords) < 0 ||
        read_request(keywords, where, &request) < 0 ||
        (keywords[MAX_VERSION] != Py_None &&
         read_pair(keywords[MAX_VERSION], where, "max_version", &major, &minor) < 0)) {
        return NULL;
    }
    int versioned = major > 0;
    request.legacy = !versioned;
    dlg_shared *shared = dlg_shared_of(self), *prepared = NULL;
    if (!versioned && (shared->ref.flags & DLG_PADDED)) {
        return PyErr_Format(PyExc_BufferError,
                            "%U: a legacy capsule cannot say that elements are padded; "
                            "pass max_version=(1, 3)",
                            where);
    }
    if (!dlg_is_met(&shared->ref, &request)) {
        prepared = dlg_prepare(shared, &request, where);
        if (!prepared) {
            return NULL;
        }
        shared = prepared;
    }
    void *managed = dlg_export(shared, versioned, request.copied ? DLG_IS_COPIED : 0);
    if (prepared) {
        dlg_shared_release(prepared, 1);
    }
    return managed ? dlg_capsule_new(managed, versioned) : PyErr_NoMemory();
}

// take returns a reference to a checked ref. It leaves in request what the producer has not done.
static dlg_shared *take(PyObject *object, PyObject *const *keywords, dlg_request *request) {
    PyObject *where = dlg_exchange->names[DLG_IN_FROM_DLPACK];
    int64_t dims[DLG_DIMS];
    dlg_tensor_ref ref;
    if (dlg_import_requested(object, where, keywords[STREAM], keywords[DEVICE], keywords[COPY], &ref, dims) <
        0) {
        return NULL;
    }
    if (ref.owner.kind == DLG_OWNER_SHARED) {
        return (dlg_shared *)ref.owner.ref;
    }
    int copied = dlg_count_copy(object, &ref, request->copy, where);
    if (copied > 0 && request->copy == DLG_COPY_ALWAYS && !(ref.flags & DLG_READ_ONLY)) {
        request->copy = DLG_COPY_IF_NEEDED;
    }
    // A bare capsule was made for some stream, and only the caller can say which.
    if (PyCapsule_CheckExact(object) && request->stream_given && !dlg_is_host(ref.tensor.device.type)) {
        ref.stream = request->stream;
    }
    if (copied < 0 || dlg_ask(&(dlg_op){.code = DLG_OP_CHECK, .in = &ref}, where) < 0 ||
        !dlg_share(&ref, where)) {
        dlg_owner_release(&ref.owner, 1);
        return NULL;
    }
    return (dlg_shared *)ref.owner.ref;
}

static PyObject *from_dlpack(PyObject *Py_UNUSED(self), PyObject *const *args, Py_ssize_t nargs,
                             PyObject *names) {
    PyObject *where = dlg_exchange->names[DLG_IN_FROM_DLPACK];
    PyObject *keywords[KEYWORDS] = {Py_None, Py_None, Py_None, Py_None};
    dlg_request request = {.copy = DLG_COPY_IF_NEEDED, .keep_stream = 1};
    if (nargs != 1) {
        return PyErr_Format(PyExc_TypeError, "from_dlpack() takes 1 positional argument, got %zd", nargs);
    }
    if (!names) {
        dlg_shared *shared = take(args[0], keywords, &request);
        return shared ? dlg_tensor_new(shared) : NULL;
    }

    PyObject *const *all = dlg_exchange->names;
    PyObject *known[KEYWORDS] = {all[STREAM], NULL, all[DLG_NAME_DEVICE], all[COPY]};
    if (read_keywords("from_dlpack", known, args + 1, names, keywords) < 0) {
        return NULL;
    }
    keywords[DEVICE] = DLG_CALL(parse_device, "(OO)", keywords[DEVICE], where);
    if (!keywords[DEVICE]) {
        return NULL;
    }
    dlg_shared *shared = NULL, *prepared = NULL;
    if (read_request(keywords, where, &request) == 0) {
        shared = take(args[0], keywords, &request);
    }
    if (shared) {
        prepared = dlg_prepare(shared, &request, where);
        dlg_shared_release(shared, 1);
    }
    Py_DECREF(keywords[DEVICE]);
    return prepared ? dlg_tensor_new(prepared) : NULL;
}

static PyObject *stream_to_send(PyObject *Py_UNUSED(self), PyObject *args) {
    PyObject *where, *stream;
    dlg_request request = {0};
    if (!PyArg_ParseTuple(args, "U(ii)O", &where, &request.device.type, &request.device.id, &stream) ||
        dlg_parse_stream(stream, where, &request) < 0 ||
        dlg_ask(&(dlg_op){.code = DLG_OP_STREAM, .request = &request}, where) < 0) {
        return NULL;
    }
    if (!request.stream_given || request.stream.object) {
        return Py_NewRef(stream);
    }
    return PyLong_FromLongLong(request.stream.number);
}

PyMethodDef dlg_exchange_functions[] = {
    {"from_dlpack", DLG_METHOD(from_dlpack), METH_FASTCALL | METH_KEYWORDS,
     "from_dlpack($module, x, /, *, device=None, copy=None, stream=None)\n--\n\n"
     "Return a Tensor that shares the memory of x.\n\n"
     "x has a C exchange table, __dlpack__, a buffer or __cuda_array_interface__, or is a capsule.\n"
     "device is a (type, id) pair, 'cpu' or 'cuda:N'. copy=True always copies, and copy=False never.\n"
     "stream is the one on which the data will be used."},
    {"stream_to_send", stream_to_send, METH_VARARGS,
     "stream_to_send($module, where, device, stream, /)\n--\n\nCheck a stream, and return what to pass to "
     "__dlpack__."},
    {0},
};
