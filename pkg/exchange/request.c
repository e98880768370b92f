// Meeting a dlg_request. Go does it, where anything has to be done.
#include "request.h"

int dlg_parse_stream(PyObject *stream, PyObject *where, dlg_request *request) {
    request->stream_given = stream != Py_None;
    if (PyLong_Check(stream) && !PyBool_Check(stream)) {
        int overflow;
        request->stream.number = PyLong_AsLongLongAndOverflow(stream, &overflow);
        if (overflow) {
            return dlg_fail("ValueError", where, "stream %R is out of range", stream);
        }
    } else if (request->stream_given) {
        // The hook keeps its answer alive.
        request->stream.object = DLG_CALL(intern_stream, "(O)", stream);
        if (!request->stream.object) {
            return -1;
        }
        Py_DECREF(request->stream.object);
    }
    return 0;
}

dlg_shared *dlg_prepare(dlg_shared *shared, dlg_request *request, PyObject *where) {
    if (dlg_is_met(&shared->ref, request)) {
        return dlg_shared_retain(shared);
    }
    int no_copies = dlg_no_copies();
    if (no_copies < 0) {
        return NULL;
    }
    request->no_copies = (uint32_t)no_copies;
    request->why_copy = dlg_why_copy(&shared->ref, request);
    int64_t dims[DLG_DIMS];
    dlg_tensor_ref in, out = {0};
    dlg_tensor_ref_of(&in, shared);
    dlg_op op = {.code = DLG_OP_PREPARE, .in = &in, .out = &out, .dims = dims, .request = request};
    dlg_shared *prepared = NULL;
    if (dlg_ask(&op, where) == 0) {
        prepared = dlg_shared_new(&out);
        if (!prepared) {
            PyErr_NoMemory();
        }
    }
    dlg_owner_release(&out.owner, 1);
    dlg_owner_release(&in.owner, 1);
    return prepared;
}
