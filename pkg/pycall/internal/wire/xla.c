// The handler that XLA calls, on its own threads and without the GIL. xla.go reads the call.
#include "xla.h"
#include "wire.h"

static void *error_for(const dlg_xla_call *call, const char *message) {
    dlg_xla_error error = {.size = offsetof(dlg_xla_error, code) + sizeof error.code,
                           .message = message,
                           .code = DLG_XLA_UNKNOWN_ERROR};
    return call->api->create_error(&error);
}

static void *handle(dlg_xla_call *call) {
    if (call->extensions && call->extensions->kind == DLG_XLA_METADATA) {
        dlg_xla_metadata *ours = call->extensions->metadata;
        ours->version = (dlg_xla_version){sizeof ours->version, NULL, DLG_XLA_MAJOR, DLG_XLA_MINOR};
        ours->traits = 0;
        return NULL;
    }
    const char *failure = call->stage == DLG_XLA_EXECUTE ? dlg_restart_go() : "it can only be executed";
    if (failure) {
        return error_for(call, failure);
    }
    uint64_t arena[DLG_ARENA / sizeof(uint64_t)];
    dlg_frame frame;
    dlg_frame_start(&frame, arena, sizeof arena, DLG_XLA_FUNCTION);
    frame.args = (dlg_value *)call;
    frame.thread = (PyThreadState *)arena;
    dlg_call_go(&frame);
    void *error = frame.failed ? error_for(call, (const char *)frame.result.word) : NULL;
    dlg_frame_end(&frame, 0);
    return error;
}

PyObject *dlg_xla_handler(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(none)) {
    return PyCapsule_New((void *)handle, NULL, NULL);
}
